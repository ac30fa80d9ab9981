"""Keys that are set by hand over a performance. They add to it, and neutral keys on either side ease them out."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..animation import actions, keyframes
from ..bulk_access import NEUTRAL
from . import beat_strips

EASE = 0.5  # seconds


def exist(joints: Iterable[Object]) -> bool:
    return any(beat_strips.takes_corrections(joint) and beat_strips.has_keys(joint) for joint in joints)


@contextmanager
def eased(joints: Iterable[Object], frame: float) -> Iterator[None]:
    """Around keying these joints on that frame. Blender works out what each key must add."""
    joints = list(joints)
    # A correction that is posed again keeps its easing, which the user may have changed.
    known = {
        _name_of(joint, curve) for joint in joints for curve in actions.curves_of(joint) if _is_keyed(curve, frame)
    }
    yield
    render = bpy.context.scene.render
    ease = max(round(EASE * render.fps / render.fps_base), 1)
    for joint in joints:
        performed = {curve.data_path for curve in actions.curves_in(beat_strips.strip_of(joint))}
        for curve in actions.curves_of(joint):
            is_new = frame in keyframes.frames_of(curve) and _name_of(joint, curve) not in known
            if is_new and curve.data_path in performed:
                _guard(curve, frame, ease)


def _name_of(joint: Object, curve: Any) -> tuple[Object, str, int]:
    return joint, curve.data_path, curve.array_index


def _is_keyed(curve: Any, frame: float) -> bool:
    return frame in keyframes.frames_of(curve)[keyframes.read(curve, "type")[:, 0] != keyframes.GENERATED]


def _guard(curve: Any, frame: float, ease: int) -> None:
    """Corrections whose eases would overlap run straight into each other."""
    points = curve.keyframe_points
    key = points[int(np.searchsorted(keyframes.frames_of(curve), frame))]
    if key.type == "GENERATED":
        key.type = "KEYFRAME"
    for side in (-1, 1):
        away = side * (keyframes.frames_of(curve) - frame)
        is_guard = keyframes.read(curve, "type")[:, 0] == keyframes.GENERATED
        neighbour = away[(away > 0) & ~is_guard].min(initial=np.inf)
        between = np.flatnonzero((away > 0) & (away < neighbour))
        doomed = between if neighbour <= 2 * ease else between[away[between] < ease]
        for number in reversed(doomed.tolist()):
            points.remove(points[number])
        if neighbour > 2 * ease:
            points.insert(frame + side * ease, NEUTRAL[curve.data_path][curve.array_index], keyframe_type="GENERATED")
    curve.update()
