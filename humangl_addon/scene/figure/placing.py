"""Moves what has just been added out of whatever stands at the cursor."""

import numpy as np
from bpy.types import Context, Object

from ...core.gl import layout
from ...core.gl.layout import Bounds
from . import figures, scene_cache

GAP = 0.35  # of the height of what steps aside
SOLID_TYPES = {"MESH", "CURVE", "SURFACE", "META", "FONT", "CURVES", "POINTCLOUD", "VOLUME"}


def figure_bounds(context: Context) -> dict[Object, Bounds]:
    """By root, around the boxes that show. A walker is where it has got to."""
    figure_arrays = scene_cache.for_scene(context.scene).figure_arrays
    shown = np.array([box.visible_get() for box in figure_arrays.boxes], bool)
    if not shown.any():
        return {}
    roots, bounds = layout.bounds_by_owner(figure_arrays.blender_matrices()[shown], figure_arrays.root_of_box[shown])
    return {figure_arrays.roots[root]: each for root, each in zip(roots, bounds)}


def scenery_bounds(context: Context) -> list[Bounds]:
    """Around each visible thing that is no part of a figure, instances included."""
    found = []
    for instance in context.evaluated_depsgraph_get().object_instances:
        obj = instance.object
        if obj.type in SOLID_TYPES and (instance.is_instance or not figures.role(obj.original)):
            matrix = np.array(instance.matrix_world)
            corners = np.array(obj.bound_box) @ matrix[:3, :3].T + matrix[:3, 3]
            found.append(np.array([corners.min(0), corners.max(0)]))
    return found


def step_aside(context: Context, roots: list[Object]) -> None:
    """If other figures stand where these do."""
    others = figure_bounds(context)
    if own := [others.pop(root) for root in roots if root in others]:
        move_to_room(context, roots, layout.around(np.array(own)), list(others.values()))


def move_to_room(context: Context, roots: list[Object], wanted: Bounds, obstacles: list[Bounds]) -> None:
    distance = layout.distance_to_room(wanted, np.reshape(obstacles, (-1, 2, 3)), GAP * np.ptp(wanted[:, 2]))
    for root in roots:
        root.location.x += distance
    context.view_layer.update()
