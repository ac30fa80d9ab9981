"""Finds the part of a figure that moves the character's skin under a ray."""

from typing import Any

import numpy as np
from bpy.types import Context, Object, SpaceView3D
from mathutils import Vector

from ...core.math.arrays import WorldVectors
from .. import figure_cache
from ..figure import characters


def nearest_part(
    context: Context, space: SpaceView3D, root: Object, eye: WorldVectors, sight: WorldVectors
) -> tuple[float, Object | None]:
    """Returns the distance along the ray to the skin, and the box of the part that moves it there."""
    armature, depsgraph = characters.character_of(root), context.evaluated_depsgraph_get()
    if armature is None:
        return np.inf, None
    hits = []
    for obj in characters.meshes_of(armature):
        if obj.visible_get(viewport=space) and not obj.hide_select:
            skin = obj.evaluated_get(depsgraph)
            to_local = skin.matrix_world.inverted_safe()
            is_hit, point, _, face = skin.ray_cast(
                to_local @ Vector(eye.tolist()), to_local.to_3x3() @ Vector(sight.tolist())
            )
            if is_hit:
                hits.append((float((np.array(skin.matrix_world @ point) - eye) @ sight), skin, face))
    if not hits:
        return np.inf, None
    distance, skin, face = min(hits, key=lambda hit: hit[0])
    boxes = figure_cache.shown_figure(root).boxes
    box = boxes.get(_heaviest_part(armature, skin, face))
    return distance if box else np.inf, box


def _heaviest_part(armature: Object, skin: Any, face: int) -> str:
    weights: dict[str, float] = {}
    if skin.original.parent_type == "BONE":
        weights[characters.part_of_bone(armature, skin.parent_bone)] = 0
    for index in skin.data.polygons[face].vertices:
        for each in skin.data.vertices[index].groups:
            if part := characters.part_of_bone(armature, skin.vertex_groups[each.group].name):
                weights[part] = weights.get(part, 0) + each.weight
    return max(weights, key=weights.__getitem__, default="")
