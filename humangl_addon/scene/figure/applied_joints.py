"""Refits a keyed figure as soon as Ctrl+A has been used on its joints.

Blender rewrites their channels but not their keys, so the next change of frame would tear the figure apart.
"""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.app import handlers
from bpy.types import Depsgraph, Object, Scene

from .. import app_handlers
from ..animation import keying, timeline
from . import figures, refitting, versioning
from .figures import JOINT, Figure

# The first update after an undo plays the keys over the channels that a refit must read.
_is_undoing = False


def _at_risk(objects: Iterable[Object]) -> list[Figure]:
    joints = [obj for obj in objects if figures.role(obj) == JOINT and obj.select_get()]
    return [
        figure
        for figure in figures.figures_of(joints)
        if not versioning.refusal(figure.root)
        and figure.is_whole
        and not refitting.is_seated(figure)
        and keying.is_keyed(figure)
        and not any(member.library or member.override_library for member in figure.members)
    ]


def _after_update(_scene: Scene, depsgraph: Depsgraph) -> None:
    if _is_undoing:
        return
    # Ctrl+A reports new geometry even on an Empty, which moving or turning one does not.
    changed = (update.id for update in depsgraph.updates if update.is_updated_geometry)
    for figure in _at_risk(each.original for each in changed if isinstance(each, Object) and each.type == "EMPTY"):
        refitting.refit(figure)


def _before_undo(*_: Any) -> None:
    global _is_undoing
    _is_undoing = True


def _after_undo(*_: Any) -> None:
    """Blender stores its undo step before the refit."""
    global _is_undoing
    if torn := _at_risk(bpy.context.view_layer.objects.selected):
        timeline.keep_unkeyed_poses(bpy.context)
    _is_undoing = False
    for figure in torn:
        refitting.refit(figure)


# These come after those of `floor_frame`, which first put the floor back.
HANDLERS: Any = [
    (handlers.depsgraph_update_post, _after_update),
    *((events, _before_undo) for events in (handlers.undo_pre, handlers.redo_pre)),
    *((events, _after_undo) for events in (handlers.undo_post, handlers.redo_post)),
]


def register() -> None:
    app_handlers.add(HANDLERS)


def unregister() -> None:
    app_handlers.remove(HANDLERS)
