"""Turns strides into a trip. It lowers the pelvis where a leg cannot reach, and slows down where a knee would snap."""

from dataclasses import dataclass, field, replace
from math import ceil

import numpy as np

from ..ik import leg_ik
from ..ik.leg_ik import Plan
from ..math import rotations as rot
from ..math.arrays import Seconds, Signal
from ..math.signals import envelope
from .segments import MotionState, Segment
from .step_timing import PADDING, Strides

# The pelvis drop and the speed of the knees are measured at this rate.
SAMPLE_RATE = 30  # samples per second, for an adult
# On uneven ground, the hips stay this much lower than the legs could hold them.
KNEE_SLACK = 0.012  # leg lengths
# A trip whose footprints differ less in height is level.
LEVEL_TRIP_TOLERANCE = 1e-4  # metres
# The ground at a step is level if that step and its two neighbours rise and fall less than this in all.
LEVEL_STEP_TOLERANCE = 1e-3  # metres
# Only a walking knee is paced. A gait whose `running` is below this counts as a walk.
RUNNING_THRESHOLD = 0.1
# A walk slows down where a knee would be faster than this. On level ground, the gait may allow more.
COMFORTABLE_KNEE_SPEED = np.radians(570)  # per second
# A trip can be sped up until a knee reaches this speed, and by no more than `MAX_SPEEDUP` times.
MAX_KNEE_SPEED = np.radians(720)  # per second
MAX_SPEEDUP = 1.3
# The next segment may replace this last part of the settling. The last foot is flat by then.
SKIPPABLE_SETTLING = 0.62  # share of the settling time


@dataclass(frozen=True)
class Trip:
    """Any number of steps as one segment, with the state in which they leave the figure."""

    segment: Segment
    end_state: MotionState
    # In seconds from the start: when the hips pass each mark except the last, and when a leap takes off.
    mark_times: Seconds = field(default_factory=lambda: np.zeros(0))
    take_off: float = 0.0

    def reversed(self, end_state: MotionState) -> "Trip":
        segment = replace(self.segment.reversed(), footprints=[*self.segment.footprints[-3::-1], *end_state.feet[::-1]])
        return Trip(segment, end_state, self.segment.seconds - self.mark_times[::-1])


def trip_of(strides: Strides, starts_in_stride: bool = False) -> Trip:
    """Makes one segment of the strides. If it `starts_in_stride`, the run-up before the distance 0 is cut off."""
    seconds, spacing = float(strides.times[-1]), 1 / (SAMPLE_RATE * strides.performer.tempo)
    # `grid` has sample times on the strides' own clock. `paced` has the same moments after the slowdown.
    grid = np.append(spacing * np.arange(max(ceil(seconds / spacing - 0.5), 1)), seconds)
    coarse = strides.plan(grid)
    drops = envelope(_pelvis_drops(strides, coarse), SAMPLE_RATE) * strides.under_way(grid, 0.5)
    paced, max_speedup = _knee_pacing(strides, coarse.moved(-np.outer(drops, rot.Z)), grid)

    def planned(times: Seconds) -> Plan:
        at = np.interp(times, paced, grid)
        return strides.plan(at).moved(-np.outer(np.interp(at, grid, drops), rot.Z))

    start = float(np.interp(strides.time_at(np.zeros(())), grid, paced)) if starts_in_stride else 0.0
    settling = SKIPPABLE_SETTLING * (paced[-1] - np.interp(strides.times[-2], grid, paced)) / paced[-1]
    footprints = [
        each for each, distance in zip(strides.prints[Strides.REAL], strides.distances[PADDING:]) if distance >= 0
    ]
    whole = Segment(float(paced[-1]), planned, max_speedup, not strides.landing, footprints, float(settling))
    mark_times = np.interp(strides.time_at(strides.course.ends[:-1]), grid, paced) - start
    take_off = float(np.interp(strides.landing - strides.flight, grid, paced)) - start
    return Trip(whole.part(start, whole.seconds), strides.end_state, mark_times, take_off)


def _pelvis_drops(strides: Strides, plan: Plan) -> Signal:
    """Returns how far the hips must sink on each frame of the plan, so that the legs reach the feet."""
    legs = strides.performer.legs
    if np.ptp(strides.levels) < LEVEL_TRIP_TOLERANCE:
        return np.maximum(-leg_ik.headroom(legs, plan), 0)
    room = np.minimum(*(leg.headroom(plan.pose, foot) for leg, foot in zip(legs, plan.feet)))
    return np.asarray(np.maximum(KNEE_SLACK * strides.performer.leg_length - room, 0))


def _knee_pacing(strides: Strides, plan: Plan, grid: Seconds) -> tuple[Seconds, float]:
    """Slows the walk smoothly wherever a knee is too fast. `plan` is sampled at the times in `grid`.

    Returns the new time of each sample, and the largest factor by which the result may be sped up.
    """
    legs, gait = strides.performer.legs, strides.course.gait_at(strides.hip_distances(grid[1:]))
    # On uneven ground, a foot without toes can bend its ankle to the limit, which only the exact solve accounts for.
    strains_ankles = bool(np.ptp(strides.levels) > LEVEL_TRIP_TOLERANCE and not legs[0].toes)
    knee_speeds = leg_ik.knee_speeds(legs, plan, grid, strains_ankles) * (gait.running < RUNNING_THRESHOLD)

    nearby_rises = np.convolve(np.abs(strides.rises), np.ones(3), "same")[PADDING - 1 : -2 * PADDING]
    is_level = np.interp(grid[1:], strides.times[1:-1], nearby_rises) < LEVEL_STEP_TOLERANCE
    allowed_speeds = np.maximum(np.where(is_level, gait.knee_speed, 0), COMFORTABLE_KNEE_SPEED)
    slowdown = envelope(np.maximum(knee_speeds / allowed_speeds, 1), SAMPLE_RATE)
    paced = np.append(0, np.cumsum(np.diff(grid) * slowdown))
    peak_knee_speed = max((knee_speeds / slowdown).max(), rot.TINY)
    return paced, float(np.clip(MAX_KNEE_SPEED / peak_knee_speed, 1, MAX_SPEEDUP))
