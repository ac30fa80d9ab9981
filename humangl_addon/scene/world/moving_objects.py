"""Finds out which objects are animated, so that a performance does not depend on the current frame."""

from typing import Any

from bpy.types import Object
from mathutils import Matrix

from ..animation import actions, timeline
from ..figure.figures import ancestors, data, role
from ..transforms import needs_evaluation, world_matrix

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
    # An exporter may make our action the active one for a moment.
    curve_groups = [
        () if block.animation_data.action == prop_action_of(block) else actions.curves_of(block),
        block.animation_data.drivers,
        *map(actions.curves_in, _strips_of_the_user(block)),
    ]
    return [curve for each in curve_groups for curve in each if curve.data_path.startswith(path_starts)]


def prop_action_of(obj: Any) -> Any:
    """Returns the action in which HumanGL moves a prop. To the rest of the code, such a prop is still."""
    # Merely reading `humangl`, or a pointer in it, would store something on the user's own objects.
    has_pointer = (
        isinstance(obj, Object) and obj.is_property_set("humangl") and data(obj).is_property_set("beats_action")
    )
    return data(obj).beats_action if has_pointer and not role(obj) else None


def resting_matrix(obj: Object) -> Matrix:
    """Works like `world_matrix`, but leaves out the motion that HumanGL keys on a prop's delta transform."""
    if needs_evaluation(obj) or not any(map(prop_action_of, (obj, *ancestors(obj)))):
        return world_matrix(obj)
    basis = obj.matrix_basis
    if prop_action_of(obj):
        rotation: Any = (
            obj.rotation_quaternion.normalized() if obj.rotation_mode == "QUATERNION" else obj.rotation_euler
        )
        basis = Matrix.LocRotScale(obj.location, rotation, obj.scale * obj.delta_scale)
    return resting_matrix(obj.parent) @ obj.matrix_parent_inverse @ basis if obj.parent else basis


def _strips_of_the_user(block: Any) -> list[Any]:
    own = prop_action_of(block)
    return [strip for strip in actions.strips_of(block) if own is None or strip.action != own]


def movers_of(obj: Object) -> set[Object]:
    """Returns the animated objects that this object's transform depends on, which may include the object itself."""
    return {each for each in timeline.with_dependencies([obj]) if placing_curves(each) or _is_simulated(each)}


def _is_simulated(obj: Object) -> bool:
    return bool(obj.rigid_body and obj.rigid_body.type == "ACTIVE")


def is_keyed_in_place(obj: Object) -> bool:
    """Returns whether all the keys that could move the object hold it in one place, as a single key does."""
    if _is_simulated(obj) or obj.type == "CURVE" or _strips_of_the_user(obj):
        return False
    for curve in placing_curves(obj):
        if curve.driver or len(curve.modifiers) or len({key.co.y for key in curve.keyframe_points}) > 1:
            return False
    return True
