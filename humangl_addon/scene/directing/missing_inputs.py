"""Finds out whether something that a performance needs is unavailable. In that case the last motion is kept."""

import bpy
from bpy.types import Object

from ...core.actions.script import PROP_KINDS
from ..figure.figures import data
from ..world import scenery
from ..world.scene_set import SceneSet
from . import bake_record
from .bake_record import BakeRecord


def cause(scene_set: SceneSet, root: Object, record: BakeRecord) -> str:
    """Returns a message about what is missing, or an empty string.

    Deleting an object is an edit, and does not count.
    """
    scene, stored = scene_set.context.scene, data(root)
    targets = [row.target for row in (*stored.beats, *stored.gestures) if row.target]
    used = bake_record.objects_named(record.objects)
    for library in bpy.data.libraries:
        if library.is_missing and library.name in record.libraries:
            return f'The linked file "{library.name}" is missing'
    for block in (block for obj in (*targets, *used) for block in bake_record.datablocks_in(obj)):
        if block.is_missing:
            return f'"{block.name}" is missing from the linked file "{block.library.name}"'
    for obj in (*targets, *used):
        if scenery.has_surface(obj) and scene_set.visibility.is_excluded(obj):
            return f'"{obj.name}" is in an excluded collection'
    for prop in (row.target for row in stored.beats if row.kind in PROP_KINDS and row.target):
        pieces = [each for each in (prop, *scene_set.descendants_of(prop)) if scene_set.rows_of([each])]
        if pieces and not any(scene_set.visibility.renders_or_shows(each, stored.start_frame) for each in pieces):
            return f'"{prop.name}" is hidden in both the viewport and the render: show it in one'
    for other in (each for each in bpy.data.scenes if each != scene and root.name in each.objects):
        if record.timing == bake_record.timing_of(other) != bake_record.timing_of(scene):
            return f'The scene "{other.name}" plays the same keys, at another frame rate or Unit Scale'
        for obj in used:
            if not scene_set.visibility.is_in_scene(obj) and obj.name in other.objects:
                return f'"{obj.name}" is in the scene "{other.name}", but not in this one'
    return ""
