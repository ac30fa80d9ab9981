"""Collects the selected objects as the targets of a rotation."""

from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Context, Object

from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.rotate.channel_rotation import Subjects, invert
from ..bulk_access import BulkAccess, for_objects
from ..figure import figures
from ..transforms import parent_space_matrix
from .targets import Targets, uses_individual_origins


def joint_or_self(obj: Object) -> Object:
    """Returns the object to rotate when `obj` is selected: the joint for a figure's box, or else `obj` itself."""
    return figures.joint_of(obj) or obj


def is_movable(obj: Object) -> bool:
    return obj.is_editable and not (obj.override_library and obj.override_library.is_system_override)


def from_selection(context: Context, with_neighbours: bool = False) -> Targets:
    selected = context.selected_objects
    if not selected:
        raise HumanGLError("Select something to rotate")
    movable = [obj for obj in selected if is_movable(obj)] if bpy.data.libraries else selected
    if not movable:
        raise HumanGLError("The selection is linked from another file: make it local or override it first")
    neighbours = _neighbours_of(context, movable) if with_neighbours else []
    return from_subset(context, movable, context.view_layer.objects.active, neighbours)


def _neighbours_of(context: Context, selected: Sequence[Object]) -> list[Object]:
    """Returns the unselected objects that proportional editing may rotate.

    A figure takes part only through its root, because it would otherwise come apart.
    """
    chosen = set(map(joint_or_self, selected)).union(selected)
    candidates = [obj for obj in context.selectable_objects if is_movable(obj)]
    candidates = [obj for obj in candidates if not obj.parent or figures.role(obj) in (None, figures.ROOT)]
    if uses_individual_origins(context):
        return [obj for obj in candidates if obj not in chosen]
    # As in Blender, children of selected objects count as unselected, and ancestors of the selection are left out.
    topmost = {obj for obj in chosen if chosen.isdisjoint(figures.ancestors(obj))}
    excluded = topmost.union(parent for obj in topmost for parent in figures.ancestors(obj))
    return [obj for obj in candidates if obj not in excluded]


def from_subset(
    context: Context, selected: Sequence[Object], active: Object | None, neighbours: Sequence[Object] = ()
) -> Targets:
    """Returns the targets for `selected`, which is the whole selection or a part of it."""
    # One pass over a large selection costs as much as all the maths, so further passes visit only parented objects.
    stand_ins = {obj: joint_or_self(obj) for obj in selected if obj.parent}
    objects = list(dict.fromkeys(map(stand_ins.get, selected, selected)) if stand_ins else selected)
    chosen, children = set(objects), {obj for obj in stand_ins.values() if obj.parent}
    if children and not uses_individual_origins(context):
        moved_by_parent = {obj for obj in children if not chosen.isdisjoint(figures.ancestors(obj))}
        objects = [obj for obj in objects if obj not in moved_by_parent]

    objects += neighbours
    parented = children.union(obj for obj in neighbours if obj.parent)
    targets = _from_access(for_objects(objects), active and joint_or_self(active), chosen, parented)
    targets.in_centre[len(objects) - len(neighbours) :] = False
    # Like a connected bone, a limb that is selected by its box stays in its socket, whatever the pivot is.
    selected_by_box = children.difference(selected) if children else ()
    if in_sockets := {joint for joint in selected_by_box if figures.role(joint.parent) == figures.JOINT}:
        targets.subjects.locks.location[[obj in in_sockets for obj in objects]] = True
    return replace(targets, neighbour_count=len(neighbours))


def from_objects(objects: Sequence[Object]) -> Targets:
    return _from_access(BulkAccess(objects), objects[0], set(objects), {obj for obj in objects if obj.parent})


def _from_access(access: BulkAccess, active: Object | None, chosen: set[Object], children: set[Object]) -> Targets:
    """Reads the targets' channels and parent spaces. `children` holds the objects that have a parent."""
    objects, channels = access.items, access.channels()
    origins, frames = access.matrices("matrix_world")[:, :3, 3], np.tile(np.eye(3), (len(objects), 1, 1))
    constrained = [row for row, obj in enumerate(objects) if obj.constraints]
    parented = [row for row, obj in enumerate(objects) if obj in children] if children else []
    rows_with_frames = sorted({*constrained, *parented})
    if rows_with_frames:
        parents = np.array([parent_space_matrix(objects[row]) for row in rows_with_frames])
        frames[rows_with_frames] = parents[:, :3, :3]
        for row in constrained:
            parent = parents[np.searchsorted(rows_with_frames, row)]
            origins[row] = parent[:3, :3] @ channels[np.array([row])].translation()[0] + parent[:3, 3]
    subjects = Subjects(channels, access.locks(), origins, frames, invert(frames))
    all_rows = np.ones(len(objects), bool)
    if active is None:
        return Targets(access, subjects, all_rows, constrained=constrained)
    active_row = objects.index(active) if active in chosen and active in objects else None
    world = np.array(active.matrix_world)
    axes = rot.nearest_rotation(world[:3, :3]) if active in chosen else None
    origin = world[:3, 3] if active_row is None else origins[active_row]
    return Targets(access, subjects, all_rows, active_row, origin, axes, constrained)
