"""The generated keys that hold a foot between two keyed poses."""

from typing import Any

import numpy as np

from ...core.math.arrays import Signal
from ..animation import keyframes

# An easing does nothing to a linear key. This one tells ours from the generated keys of a converted rotation.
MARK, PLAIN_EASING, PLAIN_TYPE, BEZIER = 3, 0, 0, 2


def clear(curve: Any, kept_frames: Signal) -> Signal:
    """Returns their frames. Those on `kept_frames` are part of a keyed pose, and become plain keys."""
    is_ours = (keyframes.read(curve, "easing")[:, 0] == MARK) & (
        keyframes.read(curve, "type")[:, 0] == keyframes.GENERATED
    )
    if not is_ours.any():
        return np.zeros(0)
    fields = {name: keyframes.read(curve, name) for name in keyframes.KEY_FIELDS}
    fields["easing"][is_ours], fields["type"][is_ours], fields["interpolation"][is_ours] = (
        PLAIN_EASING,
        PLAIN_TYPE,
        BEZIER,
    )
    stays = ~is_ours | np.isin(fields["co"][:, 0], kept_frames)
    curve.keyframe_points.clear()
    curve.keyframe_points.add(int(stays.sum()))
    for name, column in fields.items():
        curve.keyframe_points.foreach_set(name, column[stays].ravel())
    curve.update()
    return np.asarray(fields["co"][is_ours, 0])


def write(curve: Any, frames: Signal, values: Signal) -> None:
    keyframes.write(curve, frames, values)
    is_new = np.isin(keyframes.frames_of(curve), frames)
    for name, value in (("easing", MARK), ("type", keyframes.GENERATED)):
        column = keyframes.read(curve, name)
        column[is_new] = value
        curve.keyframe_points.foreach_set(name, column.ravel())
