"""Gives the demonstration and its twin room of their own, and brings them into view."""

import numpy as np
from bpy.types import Context, Object
from mathutils import Euler, Vector

from ...core.gl import layout
from ...core.gl.layout import Bounds
from ..figure import figures, placing, scene_cache
from ..viewport import Pane
from . import comparison, twins

# What the moving figure and its twin sweep, in heights from the root. It starts above any floor.
STAGE = np.array([(-0.85, -0.55, 0.05), (2.4, 0.55, 1.3)])
# Below the floor, where the first Steps are drawn.
PIT = 0.4
VIEW = Euler((1.4, 0, 0.15)).to_quaternion()
# The width that a viewport's focal length refers to, in millimetres.
SENSOR = 72


def _stage(root: Object) -> Bounds:
    return np.asarray(STAGE * figures.data(root).height + root.location[:])


def find_room(context: Context, root: Object) -> None:
    """Clear of the scenery, the other figures and their twins."""
    others = placing.figure_bounds(context)
    others.pop(root, None)
    obstacles = placing.scenery_bounds(context)
    cache = scene_cache.for_scene(context.scene)
    figure_arrays = cache.figure_arrays
    if others:
        shown = cache.evaluated() & (figure_arrays.root_of_box != figure_arrays.index[root])
        shifts = twins.shifts(comparison.by_formula(cache, "NESTED"), shown)
        for other, bounds in others.items():
            obstacles.append(layout.around(np.array([bounds, bounds + shifts[figure_arrays.index[other]]])))
    placing.move_to_room(context, [root], _stage(root), obstacles)


def frame(pane: Pane, root: Object) -> None:
    """From the front, in the part of the view that the toolbar and the sidebar leave free."""
    region, view = pane.region, pane.view
    left, right = free_span(pane)
    low, high = _stage(root)
    low[2] -= PIT * figures.data(root).height
    width, depth, height = high - low
    focal = pane.space.lens / SENSOR * max(region.width, region.height)
    distance = focal * max(width / max(right - left, 1), height / (0.8 * region.height)) + depth / 2
    off_centre = ((left + right) / 2 - region.width / 2) * distance / focal
    if view.view_perspective == "CAMERA":
        view.view_perspective = "PERSP"
    view.view_rotation, view.view_distance = VIEW, distance
    view.view_location = Vector((low + high) / 2) - VIEW @ Vector((off_centre, 0, 0))


def free_span(pane: Pane) -> tuple[int, int]:
    """The pixels across the view that no toolbar or sidebar lies on."""
    region = pane.region
    left, right = 0, region.width
    for bar in pane.area.regions:
        if bar.type in ("TOOLS", "UI") and bar.width > 1:
            if bar.alignment == "LEFT":
                left = max(left, bar.x + bar.width - region.x)
            else:
                right = min(right, bar.x - region.x)
    return left, right
