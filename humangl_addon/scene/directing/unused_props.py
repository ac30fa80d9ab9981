"""Puts a prop back when no beat moves it any more."""

from collections.abc import Container

import bpy
from bpy.types import Object

from ...core.actions.script import PROP_KINDS
from ..figure import figures
from ..figure.figures import data
from ..world.scene_set import SceneSet
from . import bake_record, copied_joints, prop_tracks


def put_back(scene_set: SceneSet, known: Container[int], in_undo_step: bool) -> None:
    """`known` has the session ids of the props that figures have moved in this session.

    Any other prop with a track, such as one that was appended without its figure, is left alone, unless it is a copy.
    """
    props = [each for each in scene_set.moved_props if each.session_uid in known or copied_joints.is_copy(each)]
    if props := [each for each in props if not (each.library or each.override_library)]:
        used = _used_props()
        prop_tracks.put_back((each for each in props if each not in used), in_undo_step)


def _used_props() -> set[Object]:
    """A figure whose beats have failed keeps its last motion, and so do the props of that motion."""
    used: set[Object] = set()
    for root in bpy.data.objects:
        if root.type == "EMPTY" and figures.role(root) == figures.ROOT and data(root).beats and root.users_collection:
            used.update(row.target for row in data(root).beats if row.kind in (*PROP_KINDS, "SIT"))
            used.update(bake_record.objects_named(record.props) if (record := bake_record.stored_on(root)) else ())
    return used
