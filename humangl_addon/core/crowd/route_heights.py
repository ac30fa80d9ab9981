"""Fits a route to the ground. A person's soles lie on one plane, which on stairs rests on the edges of the steps."""

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Mask, Scalars, Vectors
from ..world.world import World
from .plots import Plot
from .routes import FOOT_OFFSET, ClosedRoute, Walker

# The ground is measured at these points along each foot's line. It takes more of them to find the edge of a step.
SLOPE_POINTS = np.linspace(-0.4, 0.4, 5)  # lengths of a body in full step
STEP_POINTS = np.linspace(-0.52, 0.52, 25)  # lengths of a body in full step
# Ground that differs from a plane by more than this has a step in it.
MIN_STEP_HEIGHT = 0.06  # metres
# On curved ground the plane may be this far below the highest sample, so that it floats less above the lowest.
SOLE_GIVE = 0.015  # metres


def on_the_ground(route: ClosedRoute, plot: Plot, world: World, walker: Walker) -> tuple[Vectors, Vectors]:
    """Returns the route's points at the height of the plane, and the plane's slope along X and Y."""
    widest, lefts = FOOT_OFFSET + route.aside, route.lefts
    sides, axes = np.linspace(-widest, widest, 4 if route.aside else 2), np.stack([lefts, rot.cross(lefts, rot.Z)], 1)

    def offsets_at(along: Scalars, rows: Mask | slice) -> Vectors:
        return np.asarray(np.array([(side, at * walker.length) for side in sides for at in along]) @ axes[rows])

    offsets = offsets_at(SLOPE_POINTS, slice(None))
    heights, uphill = plot.planes_under(world, route.points, offsets)
    uphill = (np.roll(uphill, 1, axis=0) + 2 * uphill + np.roll(uphill, -1, axis=0)) / 4
    sample_levels = heights - _rises(offsets, uphill[:, None])
    unevenness = np.ptp(sample_levels, axis=1)
    levels = sample_levels.max(1) - np.minimum(unevenness / 2, SOLE_GIVE)

    is_at_a_step = np.max([np.roll(unevenness, shift) for shift in range(-2, 3)], axis=0) > MIN_STEP_HEIGHT
    if is_at_a_step.any():
        offsets = offsets_at(STEP_POINTS, is_at_a_step)
        heights = plot.planes_under(world, route.points[is_at_a_step], offsets)[0]
        # The edge of a step lies somewhere between two samples.
        margins = rot.length(uphill[is_at_a_step]) * (STEP_POINTS[1] - STEP_POINTS[0]) * walker.length / 2
        levels[is_at_a_step] = (heights - _rises(offsets, uphill[is_at_a_step, None])).max(1) + margins

    # Each level is smoothed with its neighbours, which are first carried along the slope to its own point.
    # Smoothing must not lower it, or the feet would sink into the top of a ramp.
    before, after = (
        np.roll(levels, shift) + _rises(route.points - np.roll(route.points, shift, axis=0), uphill)
        for shift in (1, -1)
    )
    smooth = (before + 2 * levels + after) / 4
    return route.points + np.maximum(smooth, levels)[:, None] * rot.Z, uphill


def _rises(offsets: Vectors, uphill: Vectors) -> Scalars:
    return np.asarray((offsets[..., :2] * uphill).sum(-1))
