"""Gives the demonstration and its twin room of their own, and brings them into view."""

import numpy as np
from bpy.types import Context, Object
from mathutils import Euler

from ...core.gl import layout
from ...core.gl.layout import Bounds
from .. import figure_cache, view_framing
from ..figure import figures
from ..figure_editing import placing
from ..viewport import Pane
from . import comparison, twins

# What the moving figure and its twin sweep, in heights from the root. It starts above any floor.
STAGE = np.array([(-0.85, -0.55, 0.05), (2.4, 0.55, 1.3)])
# Below the floor, where the first Steps are drawn.
PIT = 0.4
VIEW = Euler((1.4, 0, 0.15)).to_quaternion()


def _stage(root: Object) -> Bounds:
    return np.asarray(STAGE * figures.data(root).height + root.location[:])


def find_room(context: Context, root: Object) -> None:
    """Clear of the scenery, the other figures and their twins."""
    others = placing.figure_bounds(context)
    others.pop(root, None)
    obstacles = placing.scenery_bounds(context)
    cache = figure_cache.for_scene(context.scene)
    figure_arrays = cache.figure_arrays
    if others:
        shown = cache.evaluated() & (figure_arrays.root_of_box != figure_arrays.index[root])
        shifts = twins.shifts(comparison.by_formula(cache, "NESTED"), shown)
        for other, bounds in others.items():
            obstacles.append(layout.around(np.array([bounds, bounds + shifts[figure_arrays.index[other]]])))
    placing.move_to_room(context, [root], _stage(root), obstacles)


def frame(pane: Pane, root: Object) -> None:
    """From the front, in the part of the view that the toolbar and the sidebar leave free."""
    bounds = _stage(root)
    bounds[0, 2] -= PIT * figures.data(root).height
    view_framing.frame(pane, bounds, VIEW)
