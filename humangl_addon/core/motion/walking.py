"""Walks or runs from one stand to another: turning on the spot, setting off, taking the ground as it comes, braking."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from math import ceil

import numpy as np

from ..math import rotations as rot
from ..math.arrays import ModelVectors, Scalars, Seconds, Signal
from ..math.easing import arch, ease, monotone_spline
from ..math.headings import forwards, heading_of
from ..math.signals import envelope
from ..pose.pose import Pose
from .footholds import footholds
from .footing import Plan
from .footsteps import Footsteps
from .gaits import Cycle
from .ground import Footprint
from .mover import GRAVITY, Mover, Settings
from .moves import AT_EASE, RELAXED_SINK, STANCE_WIDTH, Move, Stage, State
from .terrain import EDGE, RESOLUTION, Terrain, survey
from .track import Track

# The most that one foot turns out from the other, and the most that a walk turns as it sets off.
TURNING_STEP, TURN_IN_STRIDE = np.radians(56), np.radians(20)
# In legs: nearer than this, it is there already.
ARRIVED = 0.01
# In cycles: leaning before the first foot leaves, and settling after the last one lands. In the time of a
# walk's step: how long those take, and how long the closing step and a turning one do.
LEAD_IN, SETTLE = 0.25, 0.35
LEAD_IN_TIME, SETTLE_TIME, CLOSING_TIME, TURNING_TIME = 0.5, 0.8, 0.95, 0.85
# For each leg's length of rise: how much longer a step takes, and how much of its cycle a foot gains on the ground.
CLIMB_TIME, CLIMB_STANCE = 1.9, 0.1
# The share of a rise that the hips have made when the foot lands.
HIPS_CLIMBED = 0.3
# Degrees of lean for each metre a second that is gained in a second, and for the steepest of slopes.
STARTING_LEAN, CLIMBING_LEAN = 2.5, 14
# Of a running step: a leap's length, and the steps that it takes to stop after it. Its seconds in the air.
LEAP, BRAKING, LEAP_FLIGHT = 1.9, (0.85, 0.6, 0.4), 0.42
# Of a walk's step: the lengths between which a step becomes a run's.
RUNNING_FROM = (0.85, 1.3)
# In legs: how much further from straight the knees keep on uneven ground.
KNEE_SLACK = 0.012
# In legs: how far a swinging foot clears an edge, and the most that it is raised to.
EDGE_CLEARANCE, MOST_CLEARANCE = 0.03, 0.35
# Prints that stand for the feet before and after, so that every phase has a swing to belong to.
PADDING = 3
SMOOTHING_RATE = 24
MOST_HURRY = 1.6


@dataclass(frozen=True)
class Step:
    """Where one foot is put down, by the body's middle."""

    side: int
    distance: float
    heading: float
    width: float = STANCE_WIDTH
    is_leap: bool = False


@dataclass(frozen=True)
class Journey:
    move: Move
    state: State
    # Seconds from its start, for a run that ends in a leap.
    take_off: float = 0.0


def turn(stage: Stage, state: State, heading: float) -> Journey:
    steps = _turning(state.heading, heading, 0.0, None)
    return _walked(stage, _cycle(stage.mover, "WALK"), state, Track.straight(state.place, heading), steps, None)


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
    mover, cycle = stage.mover, _cycle(stage.mover, motion)
    points = np.concatenate([state.place[None], line]) * (1, 1, 0)
    if rot.length(np.diff(points, axis=0)).sum() < ARRIVED * mover.leg:
        return turn(stage, state, state.heading if facing is None else facing)
    track, length = _track_through(points, mover.leg)
    step = cycle.stride / 2 * float(np.clip(np.sqrt(hurry), 0.45, 1.1))
    after = length + step * np.cumsum((LEAP, *BRAKING)) if leaps else np.zeros(0)
    terrain = survey(stage, track, after[-1] if leaps else length, float(state.place[2]))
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
    return _walked(stage, cycle, state, track, steps, terrain)


def natural_speed(stage: Stage, motion: str) -> float:
    cycle = _cycle(stage.mover, motion)
    return cycle.stride / cycle.period


@lru_cache(maxsize=4)
def _cycle(mover: Mover, motion: str) -> Cycle:
    return Cycle.fitted(replace(mover, settings=Settings(motion)))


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
    inside = int(angle < 0)
    steps = [
        Step(side, distance, start + angle * pair / pairs)
        for pair in range(1, pairs + 1)
        for side in (inside, 1 - inside)
    ]
    # The feet take turns, so the wrong one lets its turn go by.
    return [Step(1 - inside, distance, start)] * (bool(steps) and next_side == 1 - inside) + steps


def _walked(
    stage: Stage, cycle: Cycle, state: State, track: Track, steps: list[Step], terrain: Terrain | None
) -> Journey:
    if not steps:
        return Journey(Move(0.0, lambda times: stage.standing(state, len(times))), state)
    mover, count = stage.mover, len(steps)
    prints = _footprints(stage, state, track, steps, terrain)
    standing = [Step((steps[0].side + back) % 2, 0.0, state.heading) for back in range(-PADDING, 0)]
    rows = [*standing, *steps, *(steps[-2:] * PADDING)]
    prints = [*(state.feet[step.side] for step in standing), *prints, *(prints[-2:] * PADDING)]
    distances, headings = np.array([(step.distance, step.heading) for step in rows]).T
    places = np.array([each.place for each in prints])
    real = slice(PADDING, PADDING + count)
    lengths, rises = np.diff(distances, prepend=0), np.diff(places[:, 2], prepend=places[0, 2])
    moves = np.append(
        (np.abs(distances[2:] - distances[:-2]) + np.abs(headings[2:] - headings[:-2])) > 1e-6, [False] * 2
    )
    is_leap = np.array([step.is_leap for step in rows])

    # How far each step is a run's. Short ones are a walk's.
    walk, gait = _cycle(mover, "WALK"), cycle.gait
    running = ease(lengths / (walk.stride / 2), *RUNNING_FROM) * (gait is not walk.gait)
    shares = np.where(lengths > 0, 1 + CLIMB_TIME * np.abs(rises) / mover.leg, TURNING_TIME)
    shares[(lengths == 0) & (np.roll(lengths, 1) > 0)] = CLOSING_TIME
    shares[2:][~moves[:-2]] = 0.2
    pace = np.maximum(running, 0.6 * (lengths > 0))
    durations = shares * (walk.period + (cycle.period - walk.period) * pace) / 2
    stances = walk.gait.stance + (gait.stance - walk.gait.stance) * np.roll(running, -1)
    stances += CLIMB_STANCE * np.abs(np.roll(rises, -1)) / mover.leg
    flight = LEAP_FLIGHT / mover.tempo
    for leap in np.flatnonzero(is_leap):
        durations[leap] = gait.stance * cycle.period + flight
        stances[leap - 1] = (1 - flight / durations[leap]) / 2

    first = steps[0].side - PADDING
    strikes = LEAD_IN_TIME * walk.period / 2 + np.cumsum(durations[real])
    times = np.concatenate(
        [[0, strikes[0] - durations[PADDING]], strikes, [strikes[-1] + SETTLE_TIME * walk.period / 2]]
    )
    struck = (first + np.arange(PADDING - 1, PADDING + count)) / 2
    phases = np.concatenate([[struck[0] - LEAD_IN], struck, [struck[-1] + SETTLE]])
    footsteps = Footsteps(
        first,
        places,
        np.array([each.heading for each in prints]),
        stances,
        moves * 1.0,
        moves * 1.0,
        moves * 1.0,
        np.zeros(len(rows), bool),
        np.zeros(len(rows)),
        np.array([each.tilt for each in prints]),
    )
    footsteps = _over_the_ground(mover, footsteps, distances, terrain)
    end = State((prints[-2], prints[-1]) if prints[-1].side else (prints[-1], prints[-2]))

    def through(values: Scalars, start: float, finish: float, lead_in: float = 0.0) -> Callable[[Seconds], Signal]:
        return partial(
            monotone_spline, knots=times, values=np.concatenate([[start, start + lead_in], values[real], [finish]])
        )

    behind = 2 * (walk.gait.lead * walk.gait.stance * (1 - running) + gait.lead * gait.stance * running)
    lag = np.where(is_leap, 0.15, behind) * lengths + 0.06 * np.roll(lengths, 1) * (lengths == 0)
    distance_at = through(distances - lag, 0, distances[-1], 0.04 * lengths[PADDING])
    heading_at = through(headings - np.diff(headings, prepend=headings[0]) / 2, state.heading, end.heading)
    lower = np.minimum(places[:, 2], np.roll(places[:, 2], 1))
    level_at = through(lower + HIPS_CLIMBED * np.abs(rises) * (lengths > 0), state.place[2], end.place[2])
    efforts = np.minimum((lengths + np.roll(lengths, -1)) / cycle.stride, 1.15)
    effort_at = through(np.maximum(efforts, 0.12), 0, 0, 0.1)
    grade_at = through(np.clip(rises / np.maximum(lengths, 0.3 * mover.leg), -0.2, 0.7) * (lengths > 0), 0, 0)
    presence_at = through(np.maximum(np.minimum(1.6 * efforts, 1), 0.3 * (gait is walk.gait)), 0, 0, 0.1)
    landing = float(strikes[is_leap[real]].sum())

    def planned(at: Seconds) -> Plan:
        distance, phase = distance_at(at), np.interp(at, times, phases)
        points = track.at(distance)[0] + level_at(at)[:, None] * rot.Z
        gain = (distance_at(at + 0.4) - 2 * distance_at(at + 0.1) + distance_at(at - 0.2)) / 0.3**2
        ends = ease(at, 0, times[1]) * ease(times[-1] - at, 0, times[-1] - times[-2])
        lean = ends * (np.clip(STARTING_LEAN * gain, -5, 9) + CLIMBING_LEAN * grade_at(at))
        plan = cycle.plan(phase, footsteps, points, heading_at(at), effort_at(at), lean, ends)
        at_ease = mover.pose(points, heading_at(at), 0, np.full(len(at), -RELAXED_SINK * mover.leg), **AT_EASE)
        presence = np.maximum(presence_at(at), 0)
        rotations = rot.blend(at_ease.rotations, plan.pose.rotations, presence[:, None])
        shift = plan.pose.shift + (at_ease.shift - plan.pose.shift) * np.outer(1 - presence, rot.Z)
        hop = (GRAVITY * flight**2 / 8 * arch(at, landing - flight, landing) * is_leap.any())[:, None] * rot.Z
        left, right = (replace(foot, print=foot.print + hop) for foot in plan.feet)
        return Plan(Pose(plan.pose.body, rotations, shift + hop), (left, right))

    # Where a leg would not reach, the hips sink smoothly instead of all at once.
    seconds = float(times[-1])
    grid = np.linspace(0, seconds, ceil(seconds * SMOOTHING_RATE * mover.tempo) + 1)
    coarse, slack = planned(grid), KNEE_SLACK * mover.leg * (np.ptp(places[:, 2]) > 1e-4)
    room = np.minimum(*(leg.headroom(coarse.pose, foot) for leg, foot in zip(mover.legs, coarse.feet)))
    sinks = envelope(np.maximum(slack - room, 0), SMOOTHING_RATE)
    sinks *= ease(grid, 0, times[1]) * ease(seconds - grid, 0, (seconds - times[-2]) / 2)

    def sunk(at: Seconds) -> Plan:
        plan = planned(at)
        return replace(plan, pose=plan.pose.moved(-np.interp(at, grid, sinks)[:, None] * rot.Z))

    made = [each for each, has_moved in zip(prints[real], moves[PADDING - 2 :]) if has_moved]
    return Journey(Move(seconds, sunk, MOST_HURRY, not is_leap.any(), made), end, max(landing - flight, 0))


def _footprints(
    stage: Stage, state: State, track: Track, steps: Sequence[Step], terrain: Terrain | None
) -> list[Footprint]:
    made = []
    for side in (0, 1):
        distances, headings, widths = np.array([(s.distance, s.heading, s.width) for s in steps if s.side == side]).T
        levels = terrain.high_at(side, distances) if terrain else np.full(len(distances), state.place[2])
        made.append(iter(stage.footprints(side, track.at(distances)[0] + np.outer(levels, rot.Z), headings, widths)))
    return [next(made[step.side]) for step in steps]


def _over_the_ground(mover: Mover, footsteps: Footsteps, distances: Scalars, terrain: Terrain | None) -> Footsteps:
    """Lifts each swing over whatever lies between its prints."""
    places, leaving = footsteps.places, np.arange(len(distances) - 2)
    is_turning = distances[2:] == distances[:-2]
    crosses, clearances = np.zeros(len(distances), bool), np.zeros(len(distances))
    crosses[:-2] = is_turning & (np.abs(places[2:, 2] - places[:-2, 2]) > 2 * EDGE * mover.leg)
    if terrain is None or np.ptp(terrain.high) < 1e-4:
        return replace(footsteps, crosses_edge=crosses)
    swing = np.linspace(0.06, 0.94, 45)
    for side, leg in enumerate(mover.legs):
        rows = leaving[((leaving + footsteps.first) % 2 == side) & ~is_turning]
        sole = np.linspace(
            -leg.corners[:, 1].max() - RESOLUTION * leg.length, -leg.corners[:, 1].min() + RESOLUTION * leg.length, 9
        )
        starts, ends = distances[rows], distances[rows + 2]
        crosses[rows] = terrain.edges_between(side, starts, ends + sole[-1])
        covered, height = replace(footsteps, crosses_edge=crosses).swung(rows[:, None], swing)
        along = (starts[:, None] + (ends - starts)[:, None] * covered)[..., None] + sole
        assert footsteps.tilts is not None
        normals = rot.rotate(footsteps.tilts, rot.Z)
        grades = -rot.dot(normals, forwards(footsteps.headings)) / normals[:, 2]
        grade = grades[rows, None] + (grades[rows + 2] - grades[rows])[:, None] * covered
        # The survey is of a strip that is wider than the foot, so on a side slope it reads high.
        reads_high = [
            np.where(crosses[rows], 0, terrain.high_at(side, distances[at]) - places[at, 2]) for at in (rows, rows + 2)
        ]
        allowance = reads_high[0][:, None] * (1 - covered) + reads_high[1][:, None] * covered
        needs = (terrain.high_at(side, along) - grade[..., None] * sole).max(-1) - height - allowance
        clearances[rows] = np.clip(
            (needs / arch(swing)).max(-1) + EDGE_CLEARANCE * leg.length * crosses[rows], 0, MOST_CLEARANCE * leg.length
        )
    # On stairs a foot comes down flat.
    return replace(footsteps, crosses_edge=crosses, clearances=clearances, strikes=footsteps.strikes * ~crosses)
