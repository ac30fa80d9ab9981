"""Finds free space for the demo figure and its twin, and brings them into view."""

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

# In figure heights from the root. The moving figure and its twin stay in these bounds, which start above the floor.
STAGE_BOUNDS = np.array([(-0.85, -0.55, 0.05), (2.4, 0.55, 1.3)])
# In figure heights. The view also shows this much below the floor, where the first Steps are drawn.
DEPTH_BELOW_FLOOR = 0.4
VIEW_ROTATION = Euler((1.4, 0, 0.15)).to_quaternion()  # from Euler angles in radians


def _stage_bounds(root: Object) -> Bounds:
    return np.asarray(STAGE_BOUNDS * figures.data(root).height + root.location[:])


def find_room(context: Context, root: Object) -> None:
    """Moves the figure clear of the scenery, the other figures and their twins."""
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
    placing.move_to_room(context, [root], _stage_bounds(root), obstacles)


def frame(pane: Pane, root: Object) -> None:
    """Shows the demo from the front, in the part of the view that the toolbar and the sidebar do not cover."""
    bounds = _stage_bounds(root)
    bounds[0, 2] -= DEPTH_BELOW_FLOOR * figures.data(root).height
    view_framing.frame(pane, bounds, VIEW_ROTATION)
