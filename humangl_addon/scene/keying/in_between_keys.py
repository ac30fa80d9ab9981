"""Writes and removes the generated keys that keep a foot planted between two keyed poses."""

from typing import Any

import numpy as np

from ...core.math.arrays import Signal
from ..animation import keyframes

# An easing has no effect on a linear key, so this one can mark our keys. It tells them apart from the keys of
# a converted rotation mode, which have the type Generated too.
MARKER_EASING = keyframes.EASE_IN_OUT


def clear(curve: Any, kept_frames: Signal) -> Signal:
    """Removes our in-between keys from the curve, and returns the frames that had one.

    Keys on `kept_frames` are part of a keyed pose, so they become ordinary keys instead.
    """
    has_marker = keyframes.read(curve, "easing")[:, 0] == MARKER_EASING
    is_generated = keyframes.read(curve, "type")[:, 0] == keyframes.GENERATED
    is_ours = has_marker & is_generated
    if not is_ours.any():
        return np.zeros(0)
    fields = {name: keyframes.read(curve, name) for name in keyframes.KEY_FIELDS}
    fields["easing"][is_ours] = keyframes.AUTO_EASING
    fields["type"][is_ours] = keyframes.KEYFRAME
    fields["interpolation"][is_ours] = keyframes.BEZIER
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
    for name, value in (("easing", MARKER_EASING), ("type", keyframes.GENERATED)):
        column = keyframes.read(curve, name)
        column[is_new] = value
        curve.keyframe_points.foreach_set(name, column.ravel())
