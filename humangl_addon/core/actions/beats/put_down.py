"""The Put Down beat: the figure rests its newest prop on a surface, on an Empty's place, or in front of itself."""

from itertools import product

import numpy as np

from ...errors import HumanGLError
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import ModelVectors
from ...math.headings import forwards
from ...world.marks import Mark
from ...world.outlines import Outline
from .. import going
from ..handling import holding, reaching
from ..handling.grips import PropGrip
from ..handling.reaching import ReachFrames
from ..progress import Ensemble, Progress
from ..timing import TooLittleTime

# The figure likes to put a prop down this far from its hips.
EASY_DISTANCE = 0.55  # leg lengths
# A surface is searched on a grid of this spacing, up to this far from its nearest point.
GRID_SPACING = 0.12  # leg lengths
SEARCH_DISTANCE = 1.5  # leg lengths
# A prop keeps this far from an edge and from other things.
MARGIN = 0.06  # leg lengths
MAX_UNEVENNESS = 0.012  # leg lengths
# This many places are tried, each at least this far from the others.
MAX_PLACES = 6
PLACE_SPACING = 0.4  # leg lengths
# An Empty marks the surface below it, or one that is at most this far above it.
MAX_MARK_DEPTH = 0.15  # leg lengths
# Rays find the highest point under this middle part of the prop's underside.
UNDERSIDE = np.array([(x, y, 0) for x, y in product((-0.7, 0, 0.7), repeat=2)])


def direct(ensemble: Ensemble, me: Progress) -> None:
    held, stage = holding.newest(me), going.crowded_stage(ensemble, me)
    mark = me.beat.mark and going.moved_mark(ensemble, me, me.beat.mark)
    name, failures = mark.name if mark else held.name, []
    for base in _bases(stage, me, held.grip, mark):
        try:
            heading = reaching.go_within_reach(ensemble, me, stage, name, base, lambda _heading: held.grip)
            break
        except TooLittleTime:
            raise
        except HumanGLError as error:
            failures.append(error)
    else:
        raise (
            failures[0]
            if failures
            else HumanGLError(f'"{name}" has no free, level place for "{held.name}": make room on it')
        )
    under = base + rot.rotate(rot.about(rot.Z, heading), UNDERSIDE * held.grip.bounds[1])
    levels = stage.world.levels_under(under + MAX_UNEVENNESS * me.performer.leg_length * rot.Z)
    base, frames = np.append(base[:2], max(levels.max(), base[2])), ReachFrames.of(me, me.frame)
    reaching.lean(stage, me, held.grip.wrists(base, heading), held.grip.sides, frames, name)
    reaching.let_go(me, held.grip, base, heading, frames)
    reaching.glance_at(me, base, frames)
    ensemble.props[held.name].put_down(frames.touch, holding.displacement_of(me, me.held.pop(), base, heading))
    me.end_beat()


def _bases(stage: Stage, me: Progress, grip: PropGrip, mark: Mark | None) -> list[ModelVectors]:
    leg, hips = me.performer.leg_length, reaching.hips_of(me)
    if mark and mark.corners is not None:
        return _places_on(stage, mark, hips, grip)
    if mark:
        above = mark.points[:1] + MAX_MARK_DEPTH * leg * rot.Z
    else:
        heading = me.seated.pose.heading() if me.seated else me.state.heading
        # Something may be in the way ahead, so the other directions follow.
        directions = forwards(heading + np.pi * np.array([0, -0.25, 0.25, -0.5, 0.5, 1]))
        above = hips + leg / 2 * rot.Z + (EASY_DISTANCE * leg + grip.bounds[1, 1]) * directions
    levels = np.maximum(stage.world.levels_under(above), stage.world.lowest)
    return list(above * (1, 1, 0) + np.outer(levels, rot.Z))


def _places_on(stage: Stage, mark: Mark, hips: ModelVectors, grip: PropGrip) -> list[ModelVectors]:
    """Returns the free and level places on top of a solid mark, nearest first."""
    assert mark.corners is not None
    leg, outline = stage.performer.leg_length, Outline.of_corners(mark.corners)
    radius = float(grip.bounds[1, :2].max())
    steps = np.arange(-SEARCH_DISTANCE, SEARCH_DISTANCE, GRID_SPACING) * leg
    grid = outline.nearest(hips) + np.array(list(product(steps, steps))) @ outline.axes
    points = np.unique(outline.nearest(grid, radius + MARGIN * leg).round(4), axis=0)
    top, bottom = mark.corners[:, 2].max() + grip.bounds[1, 2], mark.corners[:, 2].min() - MAX_UNEVENNESS * leg
    # A prop that is larger than the surface needs only its middle on it.
    for reach in (radius + MARGIN * leg / 2, radius / 4):
        around = reach * np.concatenate([np.zeros((1, 3)), outline.axes, -outline.axes])
        hits = stage.world.raycast((points[:, None] + around + top * rot.Z).reshape(-1, 3), -rot.Z, top - bottom)
        levels = np.maximum(top - hits.distances, bottom).reshape(len(points), -1)
        is_own = np.reshape([name in mark.pieces for name in hits.names], levels.shape).all(1)
        if (is_free := is_own & (np.ptp(levels, axis=1) < MAX_UNEVENNESS * leg)).any():
            break
    free, chosen = (points + levels[:, :1] * rot.Z)[is_free], list[ModelVectors]()
    for point in free[
        np.argsort(np.abs(rot.length((free - hips)[:, :2]) - EASY_DISTANCE * leg - radius), kind="stable")
    ]:
        if len(chosen) < MAX_PLACES and all(rot.length(point - other) > PLACE_SPACING * leg for other in chosen):
            chosen.append(point)
    return chosen
