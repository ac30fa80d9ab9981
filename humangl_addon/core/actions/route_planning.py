"""Joins the ways of some stretches into one smooth track that keeps clear of the set."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from ..locomotion import routes
from ..locomotion.course import Course
from ..locomotion.footstep_planner import ARRIVAL_DISTANCE, Ending, survey_for
from ..locomotion.gait_fitting import estimated_gait
from ..locomotion.segments import MotionState
from ..locomotion.stage import Stage
from ..locomotion.terrain import Blocked, Terrain, free_levels_along
from ..math import rotations as rot
from ..math.arrays import ModelVectors, Scalars
from ..math.easing import ease
from ..world import path_relaxing
from ..world.dead_ends import NoWay
from ..world.nav_grid import NavGrid, points_along
from ..world.track import Track
from .stretches import Stretch, gait_choice_of

# A track may move sideways freely at this distance from a mark or from its start.
PIN_DISTANCE = 0.35  # leg lengths
DISPLACEMENT_ROUNDING = 0.25  # leg lengths
# A track is too tight where it has this much less clearance than the way that it was made from.
CLEARANCE_TOLERANCE = 0.05  # metres
# Each point of the track is compared with the tightest point of the way within this distance.
COMPARISON_RADIUS = 0.35  # metres


@dataclass(frozen=True)
class Route:
    stretches: list[Stretch]
    course: Course
    ending: Ending
    terrain: Terrain


def find_route(stage: Stage, state: MotionState, stretches: list[Stretch]) -> Route:
    """Finds a clear route through the stretches, or through the first few of them.

    If the track is blocked or too tight, the figure stops on an earlier mark, or turns on the spot instead of starting
    in an arc.
    """
    starts_in_a_curve = True
    while True:
        course, ending = _course_of(stage, state, stretches, starts_in_a_curve), _ending_of(stretches[-1])
        has_fallback = len(stretches) > 1 or (starts_in_a_curve and not state.stride)
        course, trouble = _with_clearance(stage, state, stretches, course)
        if trouble is None or not has_fallback:
            try:
                return Route(stretches, course, ending, survey_for(stage, state, course, ending))
            except Blocked as blocked:
                if not has_fallback:
                    raise NoWay(str(blocked), _floor_up_to(stage, state, course, blocked.distance)) from None
                trouble = blocked.distance
        if len(stretches) > 1:
            stretches = stretches[: np.clip(np.searchsorted(course.ends, trouble), 1, len(stretches) - 1)]
        else:
            starts_in_a_curve = False


def _course_of(stage: Stage, state: MotionState, stretches: list[Stretch], starts_in_a_curve: bool) -> Course:
    first, leg_length = stretches[0], stage.performer.leg_length
    gaits = [estimated_gait(stage.performer, gait_choice_of(stretch.beat)) for stretch in stretches]
    turns_first = len(first.curve) or first.beat.style.is_backwards or first.beat.turns_first
    starts_along_heading = state.stride or (starts_in_a_curve and not turns_first)
    track, ends = routes.track_through(
        state.place,
        [stretch.line for stretch in stretches],
        [gait.speed for gait in gaits],
        leg_length,
        state.heading if starts_along_heading else None,
        state.stride.speed if state.stride else 0.0,
    )
    if ends[-1] < ARRIVAL_DISTANCE * leg_length:
        track, ends = Track.straight(state.place, state.heading), np.full(len(ends), ARRIVAL_DISTANCE * leg_length)
    return Course(track, gaits, ends, leg_length)


def _ending_of(last: Stretch) -> Ending:
    return Ending(last.final_heading, last.entry.place if last.entry else None, leaps=last.leaps)


def _with_clearance(
    stage: Stage, state: MotionState, stretches: list[Stretch], course: Course
) -> tuple[Course, float | None]:
    """Pushes the track away from the corners that its rounding has cut.

    Also returns the first distance at which the track is still too tight, or None.
    """
    grids = [stretch.way.grid for stretch in stretches if stretch.way.grid]
    if not grids or len(course.track.distances) == 1:
        return course, None
    grid, wanted = max(grids, key=lambda each: each.max_step), stage.performer.agent.walking_clearance
    distances = np.linspace(0, course.length, round(course.length / path_relaxing.SPACING) + 2)
    points, clearances = stage.paths.floor_along(grid, course.track.at(distances)[0], state.place[2])
    freedom = _freedom(stretches, course, distances)
    moved = path_relaxing.relaxed(partial(stage.paths.clearances, grid=grid), points, wanted, freedom)
    if moved is not None:
        old = course.track
        track = old.displaced(distances, (moved - points) * (1, 1, 0), DISPLACEMENT_ROUNDING * course.leg_length)
        distances, ends = (np.interp(each, old.distances, track.distances) for each in (distances, course.ends))
        course = replace(course, track=track, ends=ends)
        points, clearances = stage.paths.floor_along(grid, track.at(distances)[0], state.place[2])
    (tight,) = np.nonzero(clearances < wanted - CLEARANCE_TOLERANCE)
    if len(tight):
        tight = tight[
            clearances[tight] < _way_clearances(stage, state, stretches, grid, points[tight]) - CLEARANCE_TOLERANCE
        ]
    return course, float(distances[tight[0]]) if len(tight) else None


def _freedom(stretches: list[Stretch], course: Course, distances: Scalars) -> Scalars:
    """Returns how freely each point of the track may move. The start, the marks and a drawn curve must stay."""
    gaps = distances
    for stretch, end in zip(stretches, course.ends):
        curve_length = rot.length(np.diff([stretch.way.points[-1], *stretch.curve], axis=0)[:, :2]).sum()
        gaps = np.minimum(gaps, np.maximum(end - curve_length - distances, distances - end))
    return ease(gaps, 0, PIN_DISTANCE * course.leg_length)


def _way_clearances(
    stage: Stage, state: MotionState, stretches: list[Stretch], grid: NavGrid, points: ModelVectors
) -> Scalars:
    """Returns the least clearance of the unrounded way near each point. It is infinite if the way is not near."""
    corners = [state.place, *np.concatenate([stretch.line for stretch in stretches])]
    line = np.concatenate([points_along(start, end) for start, end in pairwise(corners)])
    line, clearances = stage.paths.floor_along(grid, line, state.place[2])
    return np.array([clearances[rot.length(line - point) < COMPARISON_RADIUS].min(initial=np.inf) for point in points])


def _floor_up_to(stage: Stage, state: MotionState, course: Course, distance: float) -> ModelVectors:
    distances = np.linspace(0, distance, round(distance / path_relaxing.SPACING) + 2)
    points = course.track.at(distances)[0]
    points[:, 2] = free_levels_along(stage, points, float(state.place[2]))
    return points
