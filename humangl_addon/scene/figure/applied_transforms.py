"""Keeps a figure whole, and in its place, when Ctrl+A is used on its root or its joints.

Apply Transform clears an object's channels and rewrites those of its children, but no keys. The next change of frame
would therefore move the figure or tear it apart. Until the update that follows, the world matrices still hold the pose.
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
from .joint_sockets import Sighting

# In radians. Blender cannot keep a shear in channels, so an applied root's top joint may be turned this much.
SHEAR_ALLOWANCE = 0.5


@dataclass
class _Watch:
    """Apply Transform acts on the selection. It leaves its trace on the children, so each has one as a witness."""

    # For each selected root and joint.
    witnesses: dict[Object, Object] = field(default_factory=dict)
    # Of those roots and joints and their witnesses, from before the update.
    objects: list[Object] = field(default_factory=list)
    parent_inverses: Matrices = field(default_factory=lambda: np.empty((0, 4, 4)))
    worlds: WorldMatrices | None = None


_watch = _Watch()
# Blender stores its undo step before the repair. By root, for each state that Ctrl+A has left: how to repair it.
_repairs: dict[int, dict[Hashable, Sighting]] = {}


def before_update() -> None:
    try:
        _watch.worlds = _read(_watch.objects, "matrix_world") if _watch.objects else None
    except ReferenceError:  # the user has deleted one
        forget_objects()


def after_update(update: Update) -> None:
    if _watch.worlds is not None and not (update.is_playback or update.is_after_undo):
        _repair([obj for obj in update.reshaped if obj in _watch.witnesses])
    if update.is_structural or update.depsgraph.id_type_updated("SCENE"):
        watch_selection(update.depsgraph.view_layer)
    elif _watch.objects and not update.is_playback:
        _watch.parent_inverses = _read(_watch.objects, "matrix_parent_inverse")


def after_undo() -> None:
    """This must come before Blender plays the keys over the channels that the step holds."""
    roots = [obj for obj in bpy.data.objects if obj.session_uid in _repairs] if _repairs else []
    for figure in filter(_is_repairable, figures.figures_of(roots)):
        if seen := _repairs[figure.root.session_uid].get(_state_of(figure)):
            joint_sockets.restore(figure, seen)


def watch_selection(layer: ViewLayer) -> None:
    global _watch
    selected = [obj for obj in layer.objects.selected if obj and obj.type == "EMPTY" and figures.role(obj)]
    children = figures.children_by_parent() if selected else {}
    found = {obj: next(filter(figures.role, children.get(obj, ())), None) for obj in selected}
    witnesses = {obj: child for obj, child in found.items() if child}
    objects = list(dict.fromkeys([*witnesses, *witnesses.values()]))
    _watch = _Watch(witnesses, objects, _read(objects, "matrix_parent_inverse")) if objects else _Watch()


def forget_objects() -> None:
    global _watch
    _watch = _Watch()


def forget() -> None:
    _repairs.clear()


def _read(objects: list[Object], name: str) -> Matrices:
    return bulk_access.for_objects(objects).matrices(name)


def _repair(flagged: list[Object]) -> None:
    """Setting a property flags an Empty too, so only a change to its witness counts as evidence."""
    if not flagged:
        return
    rows = {obj: row for row, obj in enumerate(_watch.objects)}

    def old_world(obj: Object) -> Matrix:
        return Matrix(_watch.worlds[rows[obj]].tolist())

    def old_floor(top: Object) -> Matrix:
        if top.parent not in rows:
            return floor_frame.floor_of(top)
        return old_world(top.parent) @ Matrix(_watch.parent_inverses[rows[top]].tolist())

    def has_new_parent_inverse(obj: Object) -> bool:
        return not np.array_equal(np.array(obj.matrix_parent_inverse), _watch.parent_inverses[rows[obj]])

    def was_applied(obj: Object) -> bool:
        witness = _watch.witnesses[obj]
        if witness.parent != obj:
            return False
        if figures.role(obj) == ROOT:
            return _holds_its_world_matrix(witness, old_world(witness), old_floor(witness))
        return has_new_parent_inverse(witness)

    for figure in filter(_is_repairable, figures.figures_of(filter(was_applied, flagged))):
        poses = {name: old_world(joint) for name, joint in figure.joints.items() if joint in rows}
        seen = Sighting(old_floor(figure.joints[figure.body.top]), poses)
        _repairs.setdefault(figure.root.session_uid, {})[_state_of(figure)] = seen
        joint_sockets.restore(figure, seen)


def _holds_its_world_matrix(top: Object, old_world: Matrix, old_floor: Matrix) -> bool:
    """Whether the top joint's channels, which were relative to the floor, now describe its place in the world."""
    basis, old_basis = top.matrix_basis, old_floor.inverted_safe() @ old_world
    if figures.role(top) != JOINT or top.constraints or floor_frame.is_close(floor_frame.floor_of(top), old_floor):
        return False
    has_same_place = floor_frame.is_close(*(Matrix.Translation(each.translation) for each in (basis, old_world)))
    has_same_turn = abs(basis.to_quaternion().dot(old_world.to_quaternion())) > np.cos(SHEAR_ALLOWANCE / 2)
    return has_same_place and has_same_turn and not floor_frame.is_close(basis, old_basis)


def _is_repairable(figure: Figure) -> bool:
    is_linked = any(member.library or member.override_library for member in figure.members)
    return figure.is_whole and not is_linked and not versioning.refusal(figure.root)


def _state_of(figure: Figure) -> Hashable:
    """What Ctrl+A clears ends up in the channels of the top joint and of the boxes, or in the boxes' vertices."""
    top = figure.joints[figure.body.top]
    boxes: Any = figure.boxes.values()
    matrices: list[Any] = [figure.root.matrix_basis, top.matrix_parent_inverse, top.matrix_basis]
    matrices += [matrix for box in boxes for matrix in (box.matrix_parent_inverse, box.matrix_basis)]
    vertices = (vertex.co[:] for box in boxes for vertex in box.data.vertices[:3])
    return *(row[:] for matrix in matrices for row in matrix), *vertices
