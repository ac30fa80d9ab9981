"""Finds out which objects are animated, so that a performance does not depend on the current frame."""

from typing import Any

from bpy.types import Object

from ..animation import actions, timeline

# An F-curve can move an object if its data path starts with one of these.
TRANSFORM_PATHS = ("location", "rotation", "scale", "delta_", "pose.", "constraints")


def placing_curves(obj: Object) -> list[Any]:
    """Returns the F-curves that can move the object, from its action, its strips and its drivers.

    For a curve object this includes Evaluation Time, which moves the objects that follow the path.
    """
    of_path = curves_on(obj.data, ("eval_time",)) if obj.type == "CURVE" else []
    return curves_on(obj, TRANSFORM_PATHS) + of_path


def curves_on(block: Any, path_starts: tuple[str, ...]) -> list[Any]:
    if not block.animation_data:
        return []
    curve_groups = [
        actions.curves_of(block),
        block.animation_data.drivers,
        *map(actions.curves_in, actions.strips_of(block)),
    ]
    return [curve for each in curve_groups for curve in each if curve.data_path.startswith(path_starts)]


def movers_of(obj: Object) -> set[Object]:
    """Returns the animated objects that this object's transform depends on, which may include the object itself."""
    return {each for each in timeline.with_dependencies([obj]) if placing_curves(each) or _is_simulated(each)}


def _is_simulated(obj: Object) -> bool:
    return bool(obj.rigid_body and obj.rigid_body.type == "ACTIVE")


def is_keyed_in_place(obj: Object) -> bool:
    """Returns whether all the keys that could move the object hold it in one place, as a single key does."""
    if _is_simulated(obj) or obj.type == "CURVE" or actions.strips_of(obj):
        return False
    for curve in placing_curves(obj):
        if curve.driver or len(curve.modifiers) or len({key.co.y for key in curve.keyframe_points}) > 1:
            return False
    return True
