"""Lists the Edit Modes in which the Fixed and View methods work, and reads the selection in them."""

from collections.abc import Callable
from typing import Any

from bpy.types import Context, Object
from mathutils import Quaternion

from ....core.errors import HumanGLError
from ....core.rotate.proportional import Proportional
from ..targets import uses_individual_origins
from .drawings import DrawingPoints
from .edit_bones import BonePoints
from .lattices import LatticePoints
from .meshes import MeshPoints
from .metaballs import MetaballPoints
from .points import EditedPoints
from .splines import SplinePoints
from .turn import EditTurn

# Each mode has the class that reads an object's points, and the words for what the user selects in that mode.
MODES: dict[str, tuple[Callable[[Context, Object, bool], EditedPoints], str]] = {
    "EDIT_MESH": (MeshPoints, "vertices, edges or faces"),
    "EDIT_CURVE": (SplinePoints, "control points"),
    "EDIT_SURFACE": (SplinePoints, "control points"),
    "EDIT_LATTICE": (LatticePoints, "points"),
    "EDIT_ARMATURE": (BonePoints, "bones"),
    "EDIT_METABALL": (MetaballPoints, "elements"),
    "EDIT_GREASE_PENCIL": (DrawingPoints, "points or strokes"),
}


def selection(context: Context, include_unselected: bool = False) -> list[EditedPoints]:
    """Returns the points of each edited object, with the active object first. Linked duplicates count once.

    The list is empty if nothing is selected. Proportional editing needs `include_unselected`.
    """
    objects = [obj for obj in _edited_objects(context) if include_unselected or _may_have_selection(obj)]
    parts = [MODES[context.mode][0](context, obj, include_unselected) for obj in objects]
    return [part for part in parts if len(part.starts)] if any(part.is_selected.any() for part in parts) else []


def has_selection(context: Context) -> bool:
    if context.mode == "EDIT_MESH":
        return any(map(_may_have_selection, _edited_objects(context)))
    return bool(selection(context))


def begin(context: Context, view: Quaternion, proportional: Proportional | None) -> EditTurn:
    if not (parts := selection(context, include_unselected=proportional is not None)):
        raise HumanGLError(f"Select {MODES[context.mode][1]} to rotate")
    # If only one control point or its handles are selected, they rotate about that control point.
    splines = [part for part in parts if isinstance(part, SplinePoints)]
    is_lone = sum(part.point_count for part in splines) == 1
    if is_lone and context.scene.tool_settings.transform_pivot_point != "CURSOR":
        splines[0].turns_about_points = True
        return EditTurn(context, parts, view, proportional, is_individual=True)
    return EditTurn(context, parts, view, proportional, uses_individual_origins(context))


def obstacle(context: Context) -> str | None:
    """Returns a message if the edited objects cannot be rotated."""
    if context.mode == "EDIT_MESH" and context.scene.tool_settings.use_transform_correct_face_attributes:
        return "Correct Face Attributes is not supported: turn it off under Options"
    for obj in filter(_may_have_selection, _edited_objects(context)):
        if (key := obj.active_shape_key) and key.lock_shape:
            return f'The shape key "{key.name}" of "{obj.name}" is locked: unlock it in the Shape Keys panel'
    return None


def _edited_objects(context: Context) -> list[Any]:
    return list(context.objects_in_mode_unique_data or [context.view_layer.objects.active])


def _may_have_selection(obj: Any) -> bool:
    """Only a mesh counts its selected points, so any other type may have a selection."""
    return bool(obj.type != "MESH" or obj.data.total_vert_sel)
