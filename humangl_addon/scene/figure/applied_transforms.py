"""Repairs a figure after Apply Transform (Ctrl+A) on its root or its joints, so that it stays whole and in place.

Apply Transform clears an object's channels and rewrites those of its children, but it changes no keys. The next frame
change would therefore move the figure or tear it apart. The repair reads the pose from the world matrices, which keep
their old values until the next depsgraph update.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, ViewLayer
from mathutils import Matrix

from ...core.math.arrays import Matrices, WorldMatrices
from .. import bulk_access
from ..updates import Update
from . import figures, floor_frame, joint_sockets, versioning
from .figures import JOINT, ROOT, Figure
from .joint_sockets import WorldSnapshot

# In radians. Channels cannot hold a shear, so Ctrl+A on a root may change the top joint's rotation by this much.
MAX_SHEAR_ANGLE = 0.5
# This many vertices of each box go into the key that identifies a figure's state.
STATE_KEY_VERTICES = 3


@dataclass
class _WatchedSelection:
    """Apply Transform acts on the selection and changes its children, so one child of each object is watched."""

    # The watched child of each selected root and joint.
    watched_children: dict[Object, Object] = field(default_factory=dict)
    # Those roots and joints and their watched children. The arrays hold their matrices from before the update.
    objects: list[Object] = field(default_factory=list)
    parent_inverses: Matrices = field(default_factory=lambda: np.empty((0, 4, 4)))
    world_matrices: WorldMatrices | None = None


_watch = _WatchedSelection()
# Blender stores its undo step before the repair, so an undo can bring the broken figure back. This holds the snapshot
# that repairs it, by the root's session id and then by the key of the broken state.
_repairs: dict[int, dict[Hashable, WorldSnapshot]] = {}


def before_update() -> None:
    try:
        _watch.world_matrices = _read_matrices(_watch.objects, "matrix_world") if _watch.objects else None
    except ReferenceError:  # the user has deleted one
        forget_objects()


def after_update(update: Update) -> None:
    if _watch.world_matrices is not None and not (update.is_playback or update.is_after_undo):
        _repair([obj for obj in update.reshaped if obj in _watch.watched_children])
    if update.is_structural or update.depsgraph.id_type_updated("SCENE"):
        watch_selection(update.depsgraph.view_layer)
    elif _watch.objects and not update.is_playback:
        _watch.parent_inverses = _read_matrices(_watch.objects, "matrix_parent_inverse")


def after_undo() -> None:
    """Repeats a repair that the undo step lacks. It must run before Blender's keys overwrite the restored channels."""
    roots = [obj for obj in bpy.data.objects if obj.session_uid in _repairs] if _repairs else []
    for figure in filter(_is_repairable, figures.figures_of(roots)):
        if snapshot := _repairs[figure.root.session_uid].get(_state_key(figure)):
            joint_sockets.restore(figure, snapshot)


def watch_selection(layer: ViewLayer) -> None:
    global _watch
    selected = [obj for obj in layer.objects.selected if obj and obj.type == "EMPTY" and figures.role(obj)]
    children = figures.children_by_parent() if selected else {}
    found = {obj: next(filter(figures.role, children.get(obj, ())), None) for obj in selected}
    watched_children = {obj: child for obj, child in found.items() if child}
    objects = list(dict.fromkeys([*watched_children, *watched_children.values()]))
    _watch = (
        _WatchedSelection(watched_children, objects, _read_matrices(objects, "matrix_parent_inverse"))
        if objects
        else _WatchedSelection()
    )


def forget_objects() -> None:
    global _watch
    _watch = _WatchedSelection()


def forget() -> None:
    _repairs.clear()


def _read_matrices(objects: list[Object], name: str) -> Matrices:
    return bulk_access.for_objects(objects).matrices(name)


def _repair(flagged: list[Object]) -> None:
    """Repairs the figures in which a flagged object had its transform applied.

    Blender also flags an Empty when a property is set, so only a change to the watched child proves a Ctrl+A.
    """
    if not flagged:
        return
    rows = {obj: row for row, obj in enumerate(_watch.objects)}

    def old_world(obj: Object) -> Matrix:
        return Matrix(_watch.world_matrices[rows[obj]].tolist())

    def old_floor(top: Object) -> Matrix:
        if top.parent not in rows:
            return floor_frame.floor_of(top)
        return old_world(top.parent) @ Matrix(_watch.parent_inverses[rows[top]].tolist())

    def has_new_parent_inverse(obj: Object) -> bool:
        return not np.array_equal(np.array(obj.matrix_parent_inverse), _watch.parent_inverses[rows[obj]])

    def was_applied(obj: Object) -> bool:
        child = _watch.watched_children[obj]
        if child.parent != obj:
            return False
        if figures.role(obj) == ROOT:
            return _holds_its_world_matrix(child, old_world(child), old_floor(child))
        return has_new_parent_inverse(child)

    for figure in filter(_is_repairable, figures.figures_of(filter(was_applied, flagged))):
        poses = {name: old_world(joint) for name, joint in figure.joints.items() if joint in rows}
        snapshot = WorldSnapshot(old_floor(figure.joints[figure.body.top]), poses)
        _repairs.setdefault(figure.root.session_uid, {})[_state_key(figure)] = snapshot
        joint_sockets.restore(figure, snapshot)


def _holds_its_world_matrix(top: Object, old_world: Matrix, old_floor: Matrix) -> bool:
    """Returns whether the top joint's channels, which were relative to the floor, now hold its world transform."""
    basis, old_basis = top.matrix_basis, old_floor.inverted_safe() @ old_world
    if figures.role(top) != JOINT or top.constraints or floor_frame.is_close(floor_frame.floor_of(top), old_floor):
        return False
    has_same_location = floor_frame.is_close(*(Matrix.Translation(each.translation) for each in (basis, old_world)))
    has_same_rotation = abs(basis.to_quaternion().dot(old_world.to_quaternion())) > np.cos(MAX_SHEAR_ANGLE / 2)
    return has_same_location and has_same_rotation and not floor_frame.is_close(basis, old_basis)


def _is_repairable(figure: Figure) -> bool:
    is_linked = any(member.library or member.override_library for member in figure.members)
    return figure.is_whole and not is_linked and not versioning.refusal(figure.root)


def _state_key(figure: Figure) -> Hashable:
    """Returns a key that identifies the state in which Ctrl+A has left the figure.

    The transform that Ctrl+A clears moves into the top joint, the boxes or the boxes' vertices, so the key holds those.
    """
    top = figure.joints[figure.body.top]
    boxes: Any = figure.boxes.values()
    matrices: list[Any] = [figure.root.matrix_basis, top.matrix_parent_inverse, top.matrix_basis]
    matrices += [matrix for box in boxes for matrix in (box.matrix_parent_inverse, box.matrix_basis)]
    vertices = (vertex.co[:] for box in boxes for vertex in box.data.vertices[:STATE_KEY_VERTICES])
    return *(row[:] for matrix in matrices for row in matrix), *vertices
