"""Places figures by their roots: clear of whatever stands at the cursor, or upright."""

import numpy as np
from bpy.types import Context, Object

from ...core.gl import layout
from ...core.gl.layout import Bounds
from ...core.math import rotations as rot
from ...core.math.headings import heading_by_left
from .. import figure_cache
from ..animation import actions
from ..animation.rotation_modes import rotation_values
from ..bulk_access import BulkAccess
from ..figure import figures
from ..keying import auto_keying
from ..world.scenery import is_scenery
from ..world.solids import Solids

# In heights of what steps aside: the room that it leaves, each step of its search, and how far it searches.
GAP = 0.35
STRIDE = 0.1
FURTHEST = 10
# Of the height. Anything lower is ground.
KNEE = 0.2
SOLID_TYPES = {"MESH", "CURVE", "SURFACE", "META", "FONT", "CURVES", "POINTCLOUD", "VOLUME"}


def figure_bounds(context: Context) -> dict[Object, Bounds]:
    """By root, around the boxes that show. A walker is where it has got to."""
    figure_arrays = figure_cache.for_scene(context.scene).figure_arrays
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
    """If other figures stand where these do, or if a single one stands in something solid."""
    others = figure_bounds(context)
    if not (own := [others.pop(root) for root in roots if root in others]):
        return
    wanted, obstacles = layout.around(np.array(own)), np.reshape(list(others.values()), (-1, 2, 3))
    height, solids = float(np.ptp(wanted[:, 2])), Solids.shown(context, is_scenery)
    distance = clear_of_figures = layout.distance_to_room(wanted, obstacles, GAP * height)
    margin = 0.0
    while len(roots) == 1 and _meets_a_surface(solids, wanted + distance * rot.X, margin):
        distance, margin = distance + STRIDE * height, GAP * height
        distance += layout.distance_to_room(wanted + distance * rot.X, obstacles, GAP * height)
        if distance > clear_of_figures + FURTHEST * height:
            distance = clear_of_figures
            break
    _move(context, roots, distance)


def _meets_a_surface(solids: Solids, bounds: Bounds, margin: float) -> bool:
    """By rays through the body above the knees, since a room or a hill around the figure is no reason to move."""
    low, high = bounds[0] - margin * rot.X, bounds[1]
    low[2] += KNEE * (high[2] - low[2])
    shares = np.stack(np.meshgrid(*[np.linspace(0, 1, 4)] * 3), axis=-1).reshape(-1, 3)
    for axis in np.eye(3):
        starts = low + np.unique(shares * (1 - axis), axis=0) * (high - low)
        if np.isfinite(solids.cast(starts, axis * (high - low), 1.0).distances).any():
            return True
    return False


def stand_upright(context: Context, roots: list[Object]) -> None:
    """Takes the tilt out of each root's own rotation, and keeps its heading."""
    for root in roots:
        rotation = BulkAccess([root]).channels().rotation()
        # Seen from above, the figure's left keeps its direction.
        upright = rot.about(rot.Z, heading_by_left(rot.rotate(rotation, rot.X)))
        if rot.rotate(rotation, rot.Z)[0, 2] < 1 - 1e-9 and not any(root.lock_rotation):
            path = actions.rotation_channel(root)
            with auto_keying.editing(context, [root], path):
                setattr(root, path, rotation_values(root, upright, np.array(getattr(root, path)))[0].tolist())


def move_to_room(context: Context, roots: list[Object], wanted: Bounds, obstacles: list[Bounds]) -> None:
    distance = layout.distance_to_room(wanted, np.reshape(obstacles, (-1, 2, 3)), GAP * np.ptp(wanted[:, 2]))
    _move(context, roots, distance)


def _move(context: Context, roots: list[Object], distance: float) -> None:
    for root in roots:
        root.location.x += distance
    context.view_layer.update()
