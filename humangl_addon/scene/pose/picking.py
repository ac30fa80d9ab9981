"""Finds the part of a figure that is under the cursor."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object
from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d
from mathutils import Vector

from ...core.body.humanoid import FEET, HANDS
from ...core.math import cube
from ...core.math import rotations as rot
from ...core.math.arrays import WorldVectors
from .. import figure_cache
from ..figure import figures
from ..figure.figure_arrays import FigureArrays
from ..figure_cache import Moment
from ..viewport import Pane
from ..world.solids import Solids

# In pixels: the length of a palm or a foot from which its digits can be picked.
SMALLEST_HAND = 60


@dataclass(frozen=True)
class PartHit:
    box: Object
    point: WorldVectors


def ray(pane: Pane, mouse: Vector) -> tuple[WorldVectors, WorldVectors]:
    """`mouse` is in the pane's own pixels."""
    eye = region_2d_to_origin_3d(pane.region, pane.view, mouse)
    sight = region_2d_to_vector_3d(pane.region, pane.view, mouse)
    if pane.view.is_perspective:
        # Blender's goes through a point by the near plane, which is pixels out in a scene in centimetres.
        lens = np.array(pane.view.window_matrix)
        on_screen = 2 * np.array(mouse) / (pane.region.width, pane.region.height) - 1
        seen = Vector((*(on_screen + lens[:2, 2]) / lens.diagonal()[:2], -1))
        sight = pane.view.view_matrix.to_3x3().inverted() @ seen
    # For an orthographic camera, Blender starts the ray halfway through the clipping range.
    if pane.camera and not pane.view.is_perspective:
        eye -= (eye - pane.camera.matrix_world.translation).project(sight)
    return np.array(eye, float), rot.unit(np.array(sight, float))


def under_the_mouse(pane: Pane, mouse: Vector, depth_of: WorldVectors) -> WorldVectors:
    """At the same depth in the view as that point."""
    (eye, sight), depth = ray(pane, mouse), np.array(pane.view.view_matrix)[2, :3]
    return np.asarray(eye + sight * ((depth_of - eye) @ depth) / (sight @ depth))


def pick(context: Context, pane: Pane, mouse: Vector) -> PartHit | None:
    """From cached arrays, where Scene.ray_cast would walk the whole scene. A wall hides what is behind it."""
    cache = figure_cache.for_picking(context.scene)
    boxes = cache.figure_arrays.boxes
    if not boxes:
        return None
    pickable, (eye, sight) = cache.pickable(), ray(pane, mouse)
    nearest, found = np.inf, None
    for row, entry in cube.hits_in_order(
        pickable.matrices, cache.visible(context, pane.space) & pickable.selectable, eye, sight
    ):
        if entry < nearest and (distance := _distance_to(boxes[row], eye, sight)) < nearest:
            nearest, found = distance, boxes[row]
    if found is None or _is_behind_a_wall(context, pane, cache.moment, eye, sight, nearest):
        return None
    point = eye + sight * nearest
    return PartHit(_within_reach(found, cache.figure_arrays, pane, mouse, point), point)


def _within_reach(box: Object, arrays: FigureArrays, pane: Pane, mouse: Vector, point: WorldVectors) -> Object:
    """From afar, fingers and toes are too small to be meant, and stand for their hand or foot."""
    for joint in figures.ancestors(box):
        if figures.role(joint) == figures.JOINT and figures.data(joint).part in (*HANDS, *FEET):
            end = next((each for each in arrays.children.get(joint, ()) if figures.role(each) == figures.BOX), box)
            aside = mouse + Vector((SMALLEST_HAND * bpy.context.preferences.system.ui_scale, 0))
            span = Vector((under_the_mouse(pane, aside, point) - point).tolist())
            return end if max(end.dimensions[:]) < span.length else box
    return box


def _distance_to(box: Object, eye: WorldVectors, sight: WorldVectors) -> float:
    """To its real shape."""
    back = box.matrix_world.inverted_safe()
    solid: Any = box
    is_hit, point, *_ = solid.ray_cast(back @ Vector(eye.tolist()), back.to_3x3() @ Vector(sight.tolist()))
    return float((np.array(box.matrix_world @ point) - eye) @ sight) if is_hit else np.inf


def _is_behind_a_wall(
    context: Context, pane: Pane, moment: Moment, eye: WorldVectors, sight: WorldVectors, distance: float
) -> bool:
    shading = pane.space.shading
    if shading.type == "WIREFRAME" or (shading.type == "SOLID" and shading.show_xray) or pane.space.local_view:
        return False
    if moment.walls is None:
        moment.walls = Solids.shown(context, lambda obj: not figures.role(obj))
    return bool(moment.walls.cast(eye[None], sight).distances[0] < distance)
