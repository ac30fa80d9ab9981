"""Starts a turn, which is a rotation in progress.

A turn remembers the scene as it was at the mouse press, and computes every step from that state.
"""

from typing import Protocol

from bpy.types import Context
from mathutils import Quaternion, Vector

from ...core.errors import HumanGLError
from ...core.rotate.drag import FRONT_VIEW, Drag
from ...core.rotate.proportional import Proportional
from ..viewport import Pane
from . import bone_targets, object_targets, orbits
from .editing import modes
from .held_children import HeldChildren
from .mirrored_bones import MirroredBones
from .target_turn import TargetTurn
from .targets import uses_individual_origins


class Turn(Protocol):
    pivot: Vector
    # These are the view's rotation at the mouse press, and the orientation that gives the local axes.
    view: Quaternion
    axes: Quaternion

    def apply(self, context: Context, drag: Drag) -> Vector:
        """Applies the whole drag so far, and returns it as a rotation vector in world space."""

    def restore(self) -> None: ...

    def commit(self, context: Context) -> bool:
        """Confirms the turn. Returns whether the scene has changed and needs an undo step."""


def obstacle(context: Context, method: str) -> str | None:
    """Returns a message if this method cannot run now."""
    if method == "ORBIT":
        return None
    if context.mode == "POSE":
        return bone_targets.obstacle(context)
    if context.mode in modes.MODES:
        return modes.obstacle(context)
    if context.mode != "OBJECT":
        return "Only Orbit works in this mode: use Orbit, or switch to Object Mode"
    if context.scene.tool_settings.use_transform_data_origin:
        return "Affect Only Origins is not supported: turn it off under Options"
    return None


def scene_proportional(context: Context) -> Proportional | None:
    """Returns the header's proportional editing settings, or None if it is off. Blender has none for bones."""
    settings = context.scene.tool_settings
    size, falloff = settings.proportional_distance, settings.proportional_edit_falloff
    if context.mode == "OBJECT":
        return Proportional(size, falloff) if settings.use_proportional_edit_objects else None
    if context.mode not in modes.MODES or context.mode == "EDIT_ARMATURE" or not settings.use_proportional_edit:
        return None
    return Proportional(size, falloff, settings.use_proportional_connected, settings.use_proportional_projected)


def begin(
    context: Context,
    method: str,
    orbit: str,
    pane: Pane | None,
    view: Quaternion | None = None,
    proportional: Proportional | None = None,
) -> Turn:
    """Starts the turn that suits the method and the mode. `view` replaces the pane's rotation when a drag is redone."""
    if reason := obstacle(context, method):
        raise HumanGLError(reason)
    context.view_layer.update()
    if method == "ORBIT":
        return orbits.begin(context, orbit, pane)
    if view is None:
        view = pane.rotation if pane else FRONT_VIEW
    if context.mode in modes.MODES:
        return modes.begin(context, view, proportional)
    if context.mode == "POSE":
        targets = bone_targets.from_selection(context)
    else:
        targets = object_targets.from_selection(context, with_neighbours=proportional is not None)
    settings = context.scene.tool_settings
    turn = TargetTurn(targets, view, Vector(targets.pivot(context).tolist()), proportional)
    turn.is_individual = uses_individual_origins(context)
    turn.only_locations = settings.use_transform_pivot_point_align
    if context.mode == "POSE":
        turn.mirrored = MirroredBones(targets.access.items)
    elif settings.use_transform_skip_children:
        turn.held = HeldChildren(context, targets.access.items)
    return turn
