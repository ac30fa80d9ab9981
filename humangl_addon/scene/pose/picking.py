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
from ..figure import figures, measurements
from ..figure.figure_arrays import FigureArrays
from ..figure_cache import SceneCache, TransformCache
from ..viewport import Pane
from ..world.ray_casting import Solids
from . import skin_picking

# Fingers and toes can be picked only when their palm or foot is at least this long on screen.
MIN_HAND_SIZE = 60  # pixels at a UI scale of 1


@dataclass(frozen=True)
class PartHit:
    box: Object
    point: WorldVectors
    # The point is on a prop that this box's hand holds.
    is_on_a_prop: bool = False


def ray(pane: Pane, mouse: Vector) -> tuple[WorldVectors, WorldVectors]:
    """Returns the origin and direction of the ray under the mouse. `mouse` is in the pane's own pixels."""
    eye = region_2d_to_origin_3d(pane.region, pane.view, mouse)
    sight = region_2d_to_vector_3d(pane.region, pane.view, mouse)
    if pane.view.is_perspective:
        # Blender computes the direction from a point by the near plane. In a scene in centimetres that is wrong by
        # whole pixels, so it is computed again here.
        projection = np.array(pane.view.window_matrix)
        on_screen = 2 * np.array(mouse) / (pane.region.width, pane.region.height) - 1
        seen = Vector((*(on_screen + projection[:2, 2]) / projection.diagonal()[:2], -1))
        sight = pane.view.view_matrix.to_3x3().inverted() @ seen
    # For an orthographic camera, Blender starts the ray halfway through the clipping range.
    if pane.camera and not pane.view.is_perspective:
        eye -= (eye - pane.camera.matrix_world.translation).project(sight)
    return np.array(eye, float), rot.unit(np.array(sight, float))


def under_the_mouse(pane: Pane, mouse: Vector, depth_of: WorldVectors) -> WorldVectors:
    """Returns the point under the mouse that has the same depth in the view as `depth_of`."""
    (eye, sight), depth = ray(pane, mouse), np.array(pane.view.view_matrix)[2, :3]
    return np.asarray(eye + sight * ((depth_of - eye) @ depth) / (sight @ depth))


def pick(context: Context, pane: Pane, mouse: Vector) -> PartHit | None:
    """Returns the part under the mouse, unless another object hides it.

    It uses cached arrays, because `Scene.ray_cast` would search the whole scene.
    """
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
    for root in cache.figure_arrays.roots_with_characters:
        distance, box = skin_picking.nearest_part(context, pane.space, root, eye, sight)
        if distance < nearest:
            nearest, found = distance, box
    if held := _held_prop_hit(context, cache, eye, sight, nearest):
        return held
    if found is None or _is_behind_a_wall(context, pane, cache.transform_cache, eye, sight, nearest):
        return None
    point = eye + sight * nearest
    return PartHit(_intended_box(found, cache.figure_arrays, pane, mouse, point), point)


def _intended_box(box: Object, arrays: FigureArrays, pane: Pane, mouse: Vector, point: WorldVectors) -> Object:
    """Returns the hand or foot in place of a finger or toe that is too small on screen to be picked on purpose."""
    for joint in figures.ancestors(box):
        if figures.role(joint) == figures.JOINT and figures.data(joint).part in (*HANDS, *FEET):
            end = next((each for each in arrays.children.get(joint, ()) if figures.role(each) == figures.BOX), box)
            aside = mouse + Vector((MIN_HAND_SIZE * bpy.context.preferences.system.ui_scale, 0))
            span = Vector((under_the_mouse(pane, aside, point) - point).tolist())
            return (
                end
                if max((end.parent.matrix_world @ measurements.unit_cube_in_joint(end)).to_scale()[:]) < span.length
                else box
            )
    return box


def _distance_to(box: Object, eye: WorldVectors, sight: WorldVectors) -> float:
    """Returns the distance along the ray to the box's real mesh, or infinity if the ray misses it."""
    to_local = box.matrix_world.inverted_safe()
    solid: Any = box
    is_hit, point, *_ = solid.ray_cast(to_local @ Vector(eye.tolist()), to_local.to_3x3() @ Vector(sight.tolist()))
    return float((np.array(box.matrix_world @ point) - eye) @ sight) if is_hit else np.inf


def _is_behind_a_wall(
    context: Context,
    pane: Pane,
    transform_cache: TransformCache,
    eye: WorldVectors,
    sight: WorldVectors,
    distance: float,
) -> bool:
    shading = pane.space.shading
    if shading.type == "WIREFRAME" or (shading.type == "SOLID" and shading.show_xray) or pane.space.local_view:
        return False
    return bool(_walls(context, transform_cache).cast(eye[None], sight).distances[0] < distance)


def _walls(context: Context, transform_cache: TransformCache) -> Solids:
    if transform_cache.walls is None:
        transform_cache.walls = Solids.shown(context, lambda obj: not figures.member_for(obj))
    return transform_cache.walls


def _held_prop_hit(
    context: Context, cache: SceneCache, eye: WorldVectors, sight: WorldVectors, distance: float
) -> PartHit | None:
    """Returns a hit for the hand that holds the first object on the ray, if that is nearer than `distance`."""
    hands = cache.figure_arrays.hands_with_props
    if not hands:
        return None
    hits = _walls(context, cache.transform_cache).cast(eye[None], sight, distance)
    prop = hits.objects[0]
    box = next(filter(None, map(hands.get, figures.ancestors(prop))), None) if prop else None
    return PartHit(box, eye + sight * hits.distances[0], is_on_a_prop=True) if box else None
