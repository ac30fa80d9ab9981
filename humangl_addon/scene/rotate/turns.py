"""A turn in progress: it remembers the scene at the press, and every step starts from there."""

from typing import Protocol

from bpy.types import Context
from mathutils import Quaternion, Vector

from ...core.errors import HumanGLError
from ...core.rotate.drag import FRONT_VIEW, Drag
from ..viewport import Pane
from . import bone_targets, mesh_turn, object_targets, orbits
from .held_children import HeldChildren
from .mirrored_bones import MirroredBones
from .target_turn import TargetTurn
from .targets import Targets, uses_individual_origins


class Turn(Protocol):
    pivot: Vector
    # The view at the press, and the orientation that local axes belong to.
    view: Quaternion
    axes: Quaternion

    def apply(self, context: Context, drag: Drag) -> Vector:
        """Returns the turn as a rotation vector in the world."""

    def restore(self) -> None: ...

    def commit(self, context: Context) -> bool:
        """Returns whether the scene has changed, so that an undo step is due."""


def obstacle(context: Context, method: str) -> str | None:
    """Why this method cannot run now."""
    if method == "ORBIT":
        return None
    if context.mode == "POSE":
        return bone_targets.obstacle(context)
    if context.mode == "EDIT_MESH":
        return mesh_turn.obstacle(context)
    if context.mode != "OBJECT":
        return "Only Orbit works in this mode: Fixed and View need Object Mode, Pose Mode or a mesh's Edit Mode"
    if context.scene.tool_settings.use_transform_data_origin:
        return "Affect Only Origins is not supported: turn it off under Options"
    return None


def begin(context: Context, method: str, orbit: str, pane: Pane | None, view: Quaternion | None = None) -> Turn:
    """`view` stands in for the pane's, when a drag is redone."""
    if reason := obstacle(context, method):
        raise HumanGLError(reason)
    context.view_layer.update()
    if method == "ORBIT":
        return orbits.begin(context, orbit, pane)
    if view is None:
        view = pane.rotation if pane else FRONT_VIEW
    if context.mode == "EDIT_MESH":
        return mesh_turn.MeshTurn(context, view)
    targets, settings = _selection(context), context.scene.tool_settings
    turn = TargetTurn(targets, view, Vector(targets.pivot(context).tolist()))
    turn.is_individual = uses_individual_origins(context)
    turn.only_locations = settings.use_transform_pivot_point_align
    if context.mode == "POSE":
        turn.mirrored = MirroredBones(targets.access.items)
    elif settings.use_transform_skip_children:
        turn.held = HeldChildren(context, targets.access.items)
    return turn


def _selection(context: Context) -> Targets:
    return bone_targets.from_selection(context) if context.mode == "POSE" else object_targets.from_selection(context)
