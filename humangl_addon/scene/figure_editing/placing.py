"""Places figures by their roots: it moves a new figure clear of obstacles, or stands a figure upright."""

import numpy as np
from bpy.types import Context, Object

from ...core.gl import layout
from ...core.gl.layout import Bounds
from ...core.math import rotations as rot
from ...core.math.channels import transform_points
from ...core.math.headings import heading_by_left
from .. import figure_cache
from ..animation import actions
from ..animation.rotation_modes import rotation_values
from ..bulk_access import BulkAccess
from ..figure import figures
from ..keying import auto_keying
from ..world.ray_casting import Solids
from ..world.scenery import is_scenery

# These four are in heights of the figures that are being placed.
GAP = 0.35  # the space that is left beside an obstacle
SEARCH_STEP = 0.1  # one step of the search for free space
MAX_SEARCH_DISTANCE = 10  # the search gives up beyond this distance
KNEE_HEIGHT = 0.2  # anything lower than this counts as ground
RAYS_PER_SIDE = 4  # the collision test casts a square grid of rays along each axis
UPRIGHT_TOLERANCE = 1e-9  # a root is upright if the cosine of its tilt is this close to 1
SOLID_TYPES = {"MESH", "CURVE", "SURFACE", "META", "FONT", "CURVES", "POINTCLOUD", "VOLUME"}


def figure_bounds(context: Context) -> dict[Object, Bounds]:
    """Returns the bounds of each figure's visible boxes on the current frame, by root."""
    figure_arrays = figure_cache.for_scene(context.scene).figure_arrays
    shown = np.array([box.visible_get() for box in figure_arrays.boxes], bool)
    if not shown.any():
        return {}
    roots, bounds = layout.bounds_by_owner(figure_arrays.blender_matrices()[shown], figure_arrays.root_of_box[shown])
    return {figure_arrays.roots[root]: each for root, each in zip(roots, bounds)}


def scenery_bounds(context: Context) -> list[Bounds]:
    """Returns the bounds of each visible object or instance that is not part of a figure."""
    found = []
    for instance in context.evaluated_depsgraph_get().object_instances:
        obj = instance.object
        if obj.type in SOLID_TYPES and (instance.is_instance or not figures.role(obj.original)):
            matrix = np.array(instance.matrix_world)
            corners = transform_points(matrix, np.array(obj.bound_box))
            found.append(np.array([corners.min(0), corners.max(0)]))
    return found


def step_aside(context: Context, roots: list[Object]) -> None:
    """Moves these figures along X if they overlap other figures. A single figure also moves out of solid scenery."""
    others = figure_bounds(context)
    if not (own_bounds := [others.pop(root) for root in roots if root in others]):
        return
    wanted, obstacles = layout.around(np.array(own_bounds)), np.reshape(list(others.values()), (-1, 2, 3))
    height, solids = float(np.ptp(wanted[:, 2])), Solids.shown(context, is_scenery)
    distance = clear_of_figures = layout.distance_to_free_space(wanted, obstacles, GAP * height)
    margin = 0.0
    while len(roots) == 1 and _meets_a_surface(solids, wanted + distance * rot.X, margin):
        distance, margin = distance + SEARCH_STEP * height, GAP * height
        distance += layout.distance_to_free_space(wanted + distance * rot.X, obstacles, GAP * height)
        if distance > clear_of_figures + MAX_SEARCH_DISTANCE * height:
            distance = clear_of_figures
            break
    _move(context, roots, distance)


def _meets_a_surface(solids: Solids, bounds: Bounds, margin: float) -> bool:
    """Returns whether any surface passes through the bounds above knee height.

    It casts rays instead of comparing bounds, because a room or a hill around the figure is no reason to move.
    """
    low, high = bounds[0] - margin * rot.X, bounds[1]
    low[2] += KNEE_HEIGHT * (high[2] - low[2])
    unit_grid = np.stack(np.meshgrid(*[np.linspace(0, 1, RAYS_PER_SIDE)] * 3), axis=-1).reshape(-1, 3)
    for axis in np.eye(3):
        starts = low + np.unique(unit_grid * (1 - axis), axis=0) * (high - low)
        if np.isfinite(solids.cast(starts, axis * (high - low), 1.0).distances).any():
            return True
    return False


def stand_upright(context: Context, roots: list[Object]) -> None:
    """Removes the tilt from each root's own rotation, and keeps its heading."""
    for root in roots:
        rotation = BulkAccess([root]).channels().rotation()
        # Seen from above, the figure's left-right axis keeps its direction.
        upright = rot.about(rot.Z, heading_by_left(rot.rotate(rotation, rot.X)))
        if rot.rotate(rotation, rot.Z)[0, 2] < 1 - UPRIGHT_TOLERANCE and not any(root.lock_rotation):
            path = actions.rotation_channel(root)
            with auto_keying.editing(context, [root], path):
                setattr(root, path, rotation_values(root, upright, np.array(getattr(root, path)))[0].tolist())


def move_to_room(context: Context, roots: list[Object], wanted: Bounds, obstacles: list[Bounds]) -> None:
    """Moves the roots along X until the bounds `wanted` overlap no obstacle."""
    distance = layout.distance_to_free_space(wanted, np.reshape(obstacles, (-1, 2, 3)), GAP * np.ptp(wanted[:, 2]))
    _move(context, roots, distance)


def _move(context: Context, roots: list[Object], distance: float) -> None:
    for root in roots:
        root.location.x += distance
    context.view_layer.update()
