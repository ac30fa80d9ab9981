"""Puts a motion together: where it starts, what it does, and how it joins what came before."""

from dataclasses import dataclass

import numpy as np

from ..math import rotations as rot
from ..math.arrays import ModelVectors, Seconds
from ..pose.floor_contact import hands_off_the_floor
from ..pose.pose import Pose
from . import cycles, footing, jumping, standing, transition
from .footing import MOST_SLIP, Plan
from .gaits import GAITS, Cycle
from .mover import GRAVITY, Mover
from .track import Track
from .transition import Entry

# In legs. A figure that is further than this from its curve does not walk over to it.
NEAR_THE_TRACK = 0.7
QUEUE_GAP = 1.6
# Ways to join two motions, tried until one is firm and smooth: a nudge to the phase that fits best,
# and how much of one foot's step the other waits for.
FIRM, SMOOTH, JOLT = 0.0018, 18.0, 1.6 * GRAVITY  # metres of slip, radians a second of any joint, and the hips' m/s²
JOINS = ((0.0, 1.0), (0.04, 0.6), (-0.04, 0.3), (0.09, 0.0), (-0.09, 0.0), (0.15, 0.0))


@dataclass(frozen=True)
class Take:
    clip: Pose
    warnings: list[str]


def perform(mover: Mover, times: Seconds, before: Pose | None, curve: Track | None, number: int) -> Take:
    """`before` is the last two frames of what came before, and `number` the figure's place in a crowd."""
    entry = Entry.after(mover.legs, before, times[1]) if before else None
    track, start = Track.straight(entry.hips, entry.heading) if entry else Track.straight(np.zeros(3), 0), 0.0
    warnings = []
    if curve:
        track, start = curve, curve.nearest(entry.hips) if entry else -QUEUE_GAP * mover.leg * number
        if entry and rot.length((curve.at(np.array(start))[0] - entry.hips)[:2]) > NEAR_THE_TRACK * mover.leg:
            entry, start = None, 0.0
            warnings.append("Earlier keys leave the figure far from the curve, so it jumps to the curve's start")

    offset, results = phase_of(number), []
    cycle = cycles.fitted(mover) if mover.settings.motion in GAITS else None
    for nudge, patience in JOINS if entry else JOINS[:1]:
        if cycle:
            plan = _gait_plan(cycle, times, track, start, entry, offset, nudge)
        else:
            plan = _standing_plan(mover, times, track, start, entry, offset)
        if entry:
            plan = transition.join(mover, entry, plan, times, patience)
            pose = footing.solve(mover.legs, plan, transition.as_it_was(times))
        else:
            pose = footing.solve(mover.legs, plan)
        pose = hands_off_the_floor(mover.skeleton, pose)
        pose = transition.match(mover, entry, pose, times) if entry else pose
        slip = 0.0 if mover.settings.in_place else footing.slip(mover.legs, pose)
        results.append((max(slip, FIRM), max(_roughness(mover, pose, times), 1), pose))
        if results[-1][:2] == (FIRM, 1):
            break
    slip, _, pose = min(results, key=lambda result: result[:2])

    # A whole step can fall between two frames that are far apart.
    if slip > MOST_SLIP and mover.has_ankles and times[1] < transition.STEP_TIME / mover.tempo:
        warnings.append(f"A foot slips by up to {slip * 1000:.0f} mm")
    if entry and mover.settings.in_place:
        warnings.append("The motion goes on from earlier keys, so it does not loop")
    if (
        curve
        and not curve.is_closed
        and start + rot.length(np.diff(pose.shift[:, :2], axis=0)).sum() > 1.05 * curve.distances[-1]
    ):
        warnings.append("The curve ends before the last frame, so the figure goes straight on")
    return Take(pose, warnings)


def phase_of(number: int) -> float:
    """The golden ratio spreads any number of phases evenly."""
    return number * 0.618034 % 1


def _roughness(mover: Mover, pose: Pose, times: Seconds) -> float:
    """Of the start, where 1 is the most that passes for smooth."""
    opening, heights = pose.rotations[times <= max(1, times[1])], pose.shift[times <= transition.BODY_TIME, 2]
    turn = 2 * np.arccos(min(np.abs(rot.dot(opening[1:], opening[:-1])).min(), 1)) / times[1]
    return float(max(turn / mover.tempo / SMOOTH, np.abs(np.diff(heights, 2)).max(initial=0) / times[1] ** 2 / JOLT))


def _standing_plan(
    mover: Mover, times: Seconds, track: Track, start: float, entry: Entry | None, offset: float
) -> Plan:
    settling = transition.BODY_TIME / mover.tempo if entry else 0.0
    # It takes some room to stop.
    start += entry.speed * settling / 2.6 if entry else 0.0
    if mover.settings.motion == "IDLE":
        return standing.idle(mover, times, offset, track, start)
    return jumping.jump(mover, times, 0.0 if entry else offset, track, start, (0.8 + offset) * settling)


def _gait_plan(
    cycle: Cycle, times: Seconds, track: Track, start: float, entry: Entry | None, offset: float, nudge: float
) -> Plan:
    mover, settings = cycle.mover, cycle.mover.settings
    first_speed, dawdle = None, 0.0
    if entry:
        # In place, a gait goes on at its own pace.
        first_speed = cycle.stride / cycle.period if settings.in_place else entry.speed
        # A crowd that sets off from a stand does so on either foot, and each at their own pace.
        other_foot, dawdle = divmod(2 * offset, 1) if first_speed < 0.2 * mover.leg else (0, 0.0)
        offset = cycle.phase_like(entry.hips, [foot.last() for foot in entry.feet], entry.heading, first_speed)
        offset += nudge + other_foot / 2
    pace = cycle.pace(first_speed, 0.7 * dawdle).starting_at(offset, start)
    phases = pace.phase(times)
    plan = cycle.steady(phases, track, pace.distance)
    if not settings.in_place:
        return plan
    points = track.at(pace.distance(phases))[0]
    return _held(plan, points - points[0])


def _held(plan: Plan, travel: ModelVectors) -> Plan:
    """As on a treadmill."""
    left, right = (footing.Foot(foot.print - travel, foot.heading, foot.pitch, foot.lift) for foot in plan.feet)
    return Plan(plan.pose.moved(-travel), (left, right))
