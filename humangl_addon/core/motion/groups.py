"""Figures that only repeat a cycle from their roots. Solving those cycles side by side is many times as fast."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from ..math.arrays import Indices, Scalars
from ..math.headings import forwards
from ..pose.floor_contact import hands_off_the_floor
from ..pose.pose import Pose
from ..pose.skeleton import Skeleton
from . import cycles, footing, jumping, standing
from .footing import MOST_SLIP
from .gaits import GAITS, SAMPLES
from .mover import Mover
from .perform import Take, phase_of
from .track import Track

# More figures at once would no longer fit the processor's cache.
TOGETHER = 34
MOST_SAMPLES = TOGETHER * len(SAMPLES)

# The poses that were solved, by figure and sample, and what makes one figure's frames from them.
Solved = tuple[Pose, Callable[[Pose, int], Pose]]


def set_off(movers: Mapping[int, Mover], count: int, fps: float) -> dict[int, Take]:
    """`count` frames for each, by its place in the group. Those whose feet would slip are left out."""
    takes: dict[int, Take] = {}
    for _, group in groupby(movers, lambda number: id(movers[number].skeleton.body)):
        alike = list(group)
        for numbers in (alike[start : start + TOGETHER] for start in range(0, len(alike), TOGETHER)):
            crowd, phases = _abreast([movers[n] for n in numbers]), np.array([[phase_of(n)] for n in numbers])
            travels = crowd.settings.motion in GAITS and not crowd.settings.in_place
            solve = _jumps if crowd.settings.motion == "JUMP" else _straight_ahead if travels else _on_the_spot
            clips, played = solve(crowd, phases, np.arange(count), fps)
            clips = hands_off_the_floor(crowd.skeleton, clips)
            for figure in np.flatnonzero(footing.slip(crowd.legs, clips) <= MOST_SLIP).tolist():
                takes[numbers[figure]] = Take(played(clips, figure), [])
    return takes


def _abreast(movers: Sequence[Mover]) -> Mover:
    settings = replace(movers[0].settings, speed=np.array([[mover.settings.speed] for mover in movers]))
    return Mover(Skeleton.abreast([mover.skeleton for mover in movers]), settings, movers[0].duration)


def _straight_ahead(crowd: Mover, phases: Scalars, frames: Indices, fps: float) -> Solved:
    """A cadence is changed by up to half a percent, so that some whole cycles last a whole number of frames."""
    cycle = cycles.cycle_of(crowd, 1)
    laps: Indices = np.ceil(len(SAMPLES) / (cycle.period * fps)).astype(int)
    sizes: Indices = np.round(laps * cycle.period * fps).astype(int)
    stretch = sizes / (laps * cycle.period * fps)
    strides = cycle.stride * stretch
    cycle = replace(cycle, period=cycle.period * stretch, stride=strides)

    def played(clips: Pose, figure: int) -> Pose:
        repeats, samples = np.divmod(frames, sizes[figure])
        travel = np.outer(strides[figure] * (repeats * laps[figure] - phases[figure]), forwards(0.0))
        return Pose(clips.body, clips.rotations[figure, samples], clips.shift[figure, samples] + travel)

    return cycles.solved(cycle, phases + np.arange(sizes.max() + 1) * laps / sizes)[1], played


def _on_the_spot(crowd: Mover, phases: Scalars, frames: Indices, _fps: float) -> Solved:
    """A loop must fit the frame range exactly. Where that takes too many samples, its frames fall between fewer."""
    cycle = cycles.cycle_of(crowd, 1) if crowd.settings.motion in GAITS else None
    periods = np.asarray(cycle.period if cycle else crowd.looped(standing.idle_period(crowd)))
    laps: Indices = np.round(crowd.duration / periods).astype(int)
    distinct = len(frames) // np.gcd(len(frames), laps)
    sizes = np.minimum(distinct * np.ceil(len(SAMPLES) / distinct).astype(int), MOST_SAMPLES // len(phases))
    shares = np.arange(sizes.max() + 1) / sizes
    if cycle:
        solved = cycles.solved(cycle, phases + shares)[1]
        travel = (cycle.stride * (phases + shares))[..., None] * forwards(0.0)
    else:
        plan = standing.idle(crowd, periods * shares, phases, Track.straight(np.zeros(3), 0), 0)
        solved, travel = footing.solve(crowd.legs, plan), np.zeros((len(phases), 3))

    def played(clips: Pose, figure: int) -> Pose:
        whole, remainder = np.divmod(frames * laps[figure] * sizes[figure], len(frames))
        samples = whole % sizes[figure]
        return clips.frames(figure).moved(-travel[figure]).between(samples, samples + 1, remainder / len(frames))

    return solved, played


def _jumps(crowd: Mover, phases: Scalars, frames: Indices, fps: float) -> Solved:
    """A landing is too sharp to blend. So each jump starts on a whole frame, and the rest before it gives way."""
    leap, periods = jumping.fitted(crowd, 0)
    times = np.arange(np.floor(periods.max() * fps) + 1) / fps
    plan = jumping.planned(crowd, leap, periods, times, Track.straight(np.zeros(3), 0), 0)
    reaches = np.broadcast_to(leap.reach, periods.shape)

    def played(clips: Pose, figure: int) -> Pose:
        length = periods[figure] * fps
        # The nudge keeps rounding from repeating a frame.
        done, past = np.divmod(frames + phases[figure] * length + 1e-6, length)
        samples, travel = past.astype(int), np.outer(done * reaches[figure], forwards(0.0))
        return Pose(clips.body, clips.rotations[figure, samples], clips.shift[figure, samples] + travel)

    return footing.solve(crowd.legs, plan), played
