"""A figure's floor, place and heading are its root's transform, times the parent inverse of its top joint.

That parent inverse is the identity until the root is changed under the figure, as Ctrl+A does. Blender then
rewrites the top joint's channels but not its keys, and forgets where the root was. So the selected roots are
watched, and the old placement goes into the parent inverse: the root stays applied, and channels and keys stay true.
"""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.app import handlers
from bpy.types import Depsgraph, Object, Scene, ViewLayer
from mathutils import Matrix

from .. import app_handlers
from ..animation import timeline
from . import figures
from .figures import JOINT, ROOT


@dataclass
class _Seen:
    root: Object
    top: Object
    # In the world, at the last update.
    root_world: Matrix
    floor: Matrix
    top_world: Matrix
    # At the update before that.
    earlier_floor: Matrix

    @classmethod
    def now(cls, root: Object, top: Object, earlier_floor: Matrix | None = None) -> "_Seen":
        floor = floor_of(top)
        return cls(root, top, root.matrix_world.copy(), floor, top.matrix_world.copy(), earlier_floor or floor)


_watched: dict[int, _Seen] = {}
_watched_scene = 0
# Blender stores its undo step before we get to repair it. By root: the top joint's channels then, and the floor.
_repairs: dict[int, tuple[Matrix, Matrix]] = {}


def floor_of(top: Object) -> Matrix:
    """From the space of the top joint's channels to the world."""
    return top.parent.matrix_world @ top.matrix_parent_inverse


def earlier_floor(top: Object) -> Matrix:
    """Before this update. Only a selected root can have been applied."""
    seen = _watched.get(top.parent.session_uid)
    return seen.earlier_floor if seen else floor_of(top)


def move_floor(top: Object, floor: Matrix) -> None:
    """The figure stays where it is."""
    basis = floor.inverted_safe() @ floor_of(top) @ top.matrix_basis
    top.matrix_parent_inverse = top.parent.matrix_world.inverted_safe() @ floor
    set_basis(top, basis)


def set_basis(obj: Object, basis: Matrix) -> None:
    """Without the rounding noise that would otherwise count as the user's own move or scale."""
    noise = 1e-5 * max(1, obj.matrix_world.translation.length, obj.delta_location.length)
    obj.matrix_basis = basis
    obj.location = [0 if abs(at) < noise else at for at in obj.location[:]]
    obj.scale = [1 if abs(factor - 1) < 1e-5 else factor for factor in obj.scale[:]]


def is_close(a: Matrix, b: Matrix) -> bool:
    return a == b or bool(np.allclose(np.array(a), np.array(b), atol=1e-5 * max(1, a.translation.length)))


def _watch_selection(layer: ViewLayer) -> None:
    global _watched_scene
    _watched_scene = layer.id_data.original.session_uid
    roots = [obj for obj in layer.objects.selected if figures.role(obj) == ROOT and obj.is_editable]
    known = {root.session_uid: _watched[root.session_uid] for root in roots if root.session_uid in _watched}
    _watched.clear()
    _watched.update(known)
    if len(known) < len(roots):
        children = figures.children_by_parent()
        for root in roots:
            if top := next((child for child in children.get(root, ()) if figures.role(child) == JOINT), None):
                _watched.setdefault(root.session_uid, _Seen.now(root, top))


def _look(may_repair: bool) -> None:
    for uid, seen in list(_watched.items()):
        try:
            top, is_attached = seen.top, seen.top.parent == seen.root
        except ReferenceError:  # the user has deleted it
            is_attached = False
        if not is_attached:
            del _watched[uid]
            continue
        # Even where there is nothing to apply, Blender leaves the top joint's channels describing the world.
        is_applied = seen.root.matrix_world != seen.root_world or is_close(floor_of(top), Matrix())
        has_stayed = is_applied and is_close(top.matrix_world, seen.top_world)
        if may_repair and has_stayed and not top.constraints and not is_close(floor_of(top), seen.floor):
            _repairs[uid] = top.matrix_basis.copy(), seen.floor
            move_floor(top, seen.floor)
        _watched[uid] = _Seen.now(seen.root, top, seen.floor)


def _after_update(_scene: Scene, depsgraph: Depsgraph) -> None:
    _look(may_repair=True)
    if depsgraph.id_type_updated("SCENE"):
        _watch_selection(depsgraph.view_layer)


def _after_frame_change(scene: Scene, *_: Any) -> None:
    # An export plays many frames in scenes of its own, which move none of these.
    if scene.original.session_uid == _watched_scene:
        _look(may_repair=False)


def _after_undo(*_: Any) -> None:
    _watch_selection(bpy.context.view_layer)
    due = [
        (_watched[uid].top, floor)
        for uid, (unrepaired, floor) in _repairs.items()
        if uid in _watched and _watched[uid].top.matrix_basis == unrepaired
    ]
    if due:
        timeline.keep_unkeyed_poses(bpy.context)
    for top, floor in due:
        move_floor(top, floor)


def _forget(*_: Any) -> None:
    _watched.clear()


HANDLERS: Any = [
    (handlers.depsgraph_update_post, _after_update),
    (handlers.frame_change_post, _after_frame_change),
    *((events, _forget) for events in (handlers.load_pre, handlers.undo_pre, handlers.redo_pre)),
    *((events, _after_undo) for events in (handlers.load_post, handlers.undo_post, handlers.redo_post)),
]


def register() -> None:
    app_handlers.add(HANDLERS)


def unregister() -> None:
    app_handlers.remove(HANDLERS)
    _forget()
