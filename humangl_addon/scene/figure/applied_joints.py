"""Refits a figure as soon as Ctrl+A has been used on its joints.

Blender clears their channels but not their keys, so the next change of frame would tear the figure apart. Until the
update that follows, their world matrices still hold the pose.
"""

from collections.abc import Hashable
from typing import Any

import bpy
import numpy as np
from bpy.app import handlers
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix

from ...core.math.arrays import WorldMatrices
from .. import app_handlers, bulk_access
from ..animation import timeline
from . import figures, floor_frame, refitting, versioning
from .figures import JOINT, Figure
from .refitting import Sighting

# The selected joints, and where they were before this update.
_joints: list[Object] = []
_worlds: WorldMatrices = np.empty((0, 4, 4))
# Blender stores its undo step before the refit. For each state that Ctrl+A has left: where the parts had been.
_sightings: dict[Hashable, Sighting] = {}
# The first update after an undo plays the keys over the channels that a refit must read.
_is_undoing = False


def _torn(joints: list[Object]) -> list[Figure]:
    return [
        figure
        for figure in figures.figures_of(joints)
        if not versioning.refusal(figure.root)
        and figure.is_whole
        and not refitting.is_seated(figure)
        and not any(member.library or member.override_library for member in figure.members)
    ]


def _state(figure: Figure) -> Hashable:
    """What Ctrl+A clears from a joint ends up in its box's channels or in its vertices."""
    boxes: Any = figure.boxes.values()
    rows = (row for box in boxes for row in (*box.matrix_basis, *(vertex.co for vertex in box.data.vertices[:3])))
    return figure.root.session_uid, *(row[:] for row in rows)


def _joints_among(blocks: Any) -> list[Object]:
    return [obj for obj in blocks if isinstance(obj, Object) and obj.type == "EMPTY" and figures.role(obj) == JOINT]


def _before_update(*_: Any) -> None:
    global _worlds
    try:
        _worlds = bulk_access.for_objects(_joints).matrices("matrix_world") if _joints else _worlds[:0]
    except ReferenceError:  # the user has deleted one
        _joints.clear()


def _after_update(_scene: Scene, depsgraph: Depsgraph) -> None:
    # Ctrl+A reports new geometry even on an Empty, which moving or turning one does not.
    changed = (update.id.original for update in depsgraph.updates if update.is_updated_geometry)
    if not _is_undoing and (applied := [joint for joint in _joints_among(changed) if joint.select_get()]):
        were = dict(zip(_joints, _worlds))
        for figure in _torn(applied):
            pose = {name: Matrix(were[joint].tolist()) for name, joint in figure.joints.items() if joint in were}
            floor = floor_frame.earlier_floor(figure.joints[figure.body.top])
            seen = _sightings[_state(figure)] = Sighting(floor, pose)
            refitting.refit(figure, seen)
    if depsgraph.id_type_updated("SCENE"):
        _joints[:] = _joints_among(depsgraph.view_layer.objects.selected)


def _before_undo(*_: Any) -> None:
    global _is_undoing
    _is_undoing = True
    _joints.clear()


def _after_undo(*_: Any) -> None:
    global _is_undoing
    _joints[:] = _joints_among(bpy.context.view_layer.objects.selected)
    torn = _torn(_joints if _sightings else [])
    due = [(figure, seen) for figure in torn if (seen := _sightings.get(_state(figure)))]
    if due:
        timeline.keep_unkeyed_poses(bpy.context)
    _is_undoing = False
    for figure, seen in due:
        refitting.refit(figure, seen)


def _forget(*_: Any) -> None:
    _joints.clear()
    _sightings.clear()


# These come after those of `floor_frame`, which first put the floor back.
HANDLERS: Any = [
    (handlers.depsgraph_update_pre, _before_update),
    (handlers.depsgraph_update_post, _after_update),
    (handlers.load_pre, _forget),
    *((events, _before_undo) for events in (handlers.undo_pre, handlers.redo_pre)),
    *((events, _after_undo) for events in (handlers.load_post, handlers.undo_post, handlers.redo_post)),
]


def register() -> None:
    app_handlers.add(HANDLERS)


def unregister() -> None:
    app_handlers.remove(HANDLERS)
    _forget()
