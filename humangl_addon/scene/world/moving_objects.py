"""Tells what moves from what stands still, so that a performance does not depend on the current frame."""

from typing import Any

from bpy.types import Object

from ..animation import actions, timeline

PLACING = ("location", "rotation", "scale", "delta_", "pose.", "constraints")


def placing_curves(obj: Object) -> list[Any]:
    """Those of its keys, strips and drivers that can move it. A path's Evaluation Time moves what follows the path."""
    of_path = curves_on(obj.data, ("eval_time",)) if obj.type == "CURVE" else []
    return curves_on(obj, PLACING) + of_path


def curves_on(block: Any, path_starts: tuple[str, ...]) -> list[Any]:
    if not block.animation_data:
        return []
    held = [actions.curves_of(block), block.animation_data.drivers, *map(actions.curves_in, actions.strips_of(block))]
    return [curve for each in held for curve in each if curve.data_path.startswith(path_starts)]


def movers_of(obj: Object) -> set[Object]:
    """The animated objects that its place depends on, itself included."""
    return {each for each in timeline.with_dependencies([obj]) if placing_curves(each) or _is_simulated(each)}


def _is_simulated(obj: Object) -> bool:
    return bool(obj.rigid_body and obj.rigid_body.type == "ACTIVE")
