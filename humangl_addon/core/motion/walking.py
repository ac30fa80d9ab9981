"""Chooses the steps from one stand to another: turning on the spot, setting off, and stopping on a mark."""

from dataclasses import replace
from math import ceil

import numpy as np

from ..math import rotations as rot
from ..math.arrays import ModelVectors
from ..math.headings import heading_of
from .cycles import natural_cycle
from .footholds import footholds
from .moves import STANCE_WIDTH, Stage, State
from .stepping import Journey, Step, stepped
from .terrain import survey
from .track import Track

# The most that one foot turns out from the other, and the most that a walk turns as it sets off.
TURNING_STEP, TURN_IN_STRIDE = np.radians(91), np.radians(20)
# Of the stance at rest: how much wider a foot steps for each radian that it opens, so that the heels do not meet.
OPENING_WIDTH = 0.4
# In legs: nearer than this, it is there already.
ARRIVED = 0.01
# Of a running step: a leap's length, and the steps that it takes to stop after it.
LEAP, BRAKING = 1.9, (0.85, 0.6, 0.4)


def turn(stage: Stage, state: State, heading: float) -> Journey:
    steps = _turning(state.heading, heading, 0.0, None)
    return stepped(stage, natural_cycle(stage.mover, "WALK"), state, Track.straight(state.place, heading), steps, None)


def travel(
    stage: Stage,
    state: State,
    motion: str,
    line: ModelVectors,
    hurry: float = 1.0,
    facing: float | None = None,
    leaps: bool = False,
) -> Journey:
    """Along a line of points, from where it stands. `hurry` is its speed against the natural one."""
    mover, cycle = stage.mover, natural_cycle(stage.mover, motion)
    points = np.concatenate([state.place[None], line]) * (1, 1, 0)
    if rot.length(np.diff(points, axis=0)).sum() < ARRIVED * mover.leg:
        return turn(stage, state, state.heading if facing is None else facing)
    track, length = _track_through(points, mover.leg)
    step = cycle.stride / 2 * float(np.clip(np.sqrt(hurry), 0.45, 1.1))
    after = length + step * np.cumsum((LEAP, *BRAKING)) if leaps else np.zeros(0)
    leapt = np.array([length, after[0]]) if leaps else after
    terrain = survey(stage, track, after[-1] if leaps else length, float(state.place[2]), leapt)
    # The whole turns that the figure has made so far are kept, so that its keys do not spin.
    start = state.heading + float(rot.wrap(track.headings[0] - state.heading))
    track = replace(track, headings=track.headings + start - track.headings[0])
    steps = _turning(state.heading, start, 0.0, None, TURN_IN_STRIDE)
    side = 1 - steps[-1].side if steps else int(start < state.heading)
    distances = np.append(footholds(mover, terrain, length, step, side, not leaps), after)
    for number, (distance, heading) in enumerate(zip(distances, track.at(distances)[1])):
        width = STANCE_WIDTH if distance == distances[-1] else cycle.gait.width
        steps.append(Step((side + number) % 2, distance, heading, width, leaps and distance == after[0]))
    steps.append(replace(steps[-1], side=1 - steps[-1].side, is_leap=False))
    if facing is not None:
        steps += _turning(steps[-1].heading, facing, steps[-1].distance, 1 - steps[-1].side)
    return stepped(stage, cycle, state, track, steps, terrain)


def natural_speed(stage: Stage, motion: str) -> float:
    cycle = natural_cycle(stage.mover, motion)
    return float(cycle.stride / cycle.period)


def _track_through(points: ModelVectors, leg: float) -> tuple[Track, float]:
    """Rounding its corners leaves its ends where they are."""
    chord = points[-1] - points[0]
    if len(points) == 2 or rot.length(np.diff(points, axis=0)).sum() < leg / 2:
        return Track.straight(points[0], float(heading_of(chord))), float(rot.length(chord))
    track = Track.along(points, False, 0.8 * leg)
    return track, float(track.distances[-1])


def _turning(start: float, end: float, distance: float, next_side: int | None, spare: float = 0.0) -> list[Step]:
    """The foot on the inside of the turn opens, and the other joins it, so that they never cross."""
    angle = float(rot.wrap(end - start))
    pairs = ceil((abs(angle) - max(spare, 1e-3)) / TURNING_STEP)
    angle = np.copysign(min(abs(angle), pairs * TURNING_STEP), angle)
    inside, wider = int(angle < 0), OPENING_WIDTH * abs(angle) / max(pairs, 1)
    steps = [
        Step(side, distance, start + angle * pair / pairs, STANCE_WIDTH + wider * (side == inside and pair < pairs))
        for pair in range(1, pairs + 1)
        for side in (inside, 1 - inside)
    ]
    # The feet take turns, so the wrong one lets its turn go by.
    return [Step(1 - inside, distance, start)] * (bool(steps) and next_side == 1 - inside) + steps
