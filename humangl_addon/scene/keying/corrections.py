"""Handles corrections, which are keys that the user sets on top of a performance.

A correction adds to the performance. Generated keys with neutral values on both sides ease it in and out.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..animation import actions, keyframes
from ..bulk_access import CHANNEL_DEFAULTS
from . import beat_strips

EASE_TIME = 0.5  # seconds


def exist(joints: Iterable[Object]) -> bool:
    return any(beat_strips.takes_corrections(joint) and beat_strips.has_keys(joint) for joint in joints)


@contextmanager
def eased(joints: Iterable[Object], frame: float) -> Iterator[None]:
    """Eases the keys that the `with` block sets on this frame. Blender works out the offset that each key holds."""
    joints = list(joints)
    # A correction that is posed again keeps its easing, which the user may have changed.
    already_keyed = {
        _curve_id(joint, curve) for joint in joints for curve in actions.curves_of(joint) if _has_user_key(curve, frame)
    }
    yield
    render = bpy.context.scene.render
    ease_frames = max(round(EASE_TIME * render.fps / render.fps_base), 1)
    for joint in joints:
        baked_paths = {curve.data_path for curve in actions.curves_in(beat_strips.strip_of(joint))}
        for curve in actions.curves_of(joint):
            is_new = frame in keyframes.frames_of(curve) and _curve_id(joint, curve) not in already_keyed
            if is_new and curve.data_path in baked_paths:
                _add_neutral_keys(curve, frame, ease_frames)


def _curve_id(joint: Object, curve: Any) -> tuple[Object, str, int]:
    return joint, curve.data_path, curve.array_index


def _has_user_key(curve: Any, frame: float) -> bool:
    return frame in keyframes.frames_of(curve)[keyframes.read(curve, "type")[:, 0] != keyframes.GENERATED]


def _add_neutral_keys(curve: Any, frame: float, ease_frames: int) -> None:
    """Adds a neutral key on each side of a new correction.

    Where the eases of two corrections would overlap, the curve goes straight from one correction to the next.
    """
    points = curve.keyframe_points
    key = points[int(np.searchsorted(keyframes.frames_of(curve), frame))]
    if key.type == "GENERATED":
        key.type = "KEYFRAME"
    for side in (-1, 1):
        distances = side * (keyframes.frames_of(curve) - frame)
        is_neutral = keyframes.read(curve, "type")[:, 0] == keyframes.GENERATED
        to_next_correction = distances[(distances > 0) & ~is_neutral].min(initial=np.inf)
        between = np.flatnonzero((distances > 0) & (distances < to_next_correction))
        to_remove = between if to_next_correction <= 2 * ease_frames else between[distances[between] < ease_frames]
        for index in reversed(to_remove.tolist()):
            points.remove(points[index])
        if to_next_correction > 2 * ease_frames:
            points.insert(
                frame + side * ease_frames,
                CHANNEL_DEFAULTS[curve.data_path][curve.array_index],
                keyframe_type="GENERATED",
            )
    curve.update()
