"""Fits a gait's cycle to a body."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..math import rotations as rot
from ..math.arrays import PerFigure, Scalars
from ..pose.pose import Pose
from . import footing
from .footing import Plan
from .gaits import GAITS, ON_TOES, SAMPLES, Cycle, Gait
from .mover import Mover, Settings
from .track import Track

# With no ankles, steps are shorter and land further ahead.
PEG_STEP, PEG_LEAD = 0.72, 0.08
# Where the joints cannot make a stride, these shares of it are tried, and quicker steps keep the speed.
SHORTER = np.linspace(1, 0.7, 7)
FIRM = 1e-3  # legs of slip
LONG_STRIDE, FINE_SAMPLES = 1.1, np.arange(600) / 600


def fitted(mover: Mover) -> Cycle:
    for share in SHORTER:
        cycle = cycle_of(mover, share)
        rise, clip = solved(cycle, SAMPLES)
        # A long stride can fail for a moment that falls between two samples.
        is_long = cycle.stride > LONG_STRIDE * 2 * cycle.gait.step * mover.leg
        if _is_firm(mover, clip) and (not is_long or _is_firm(mover, solved(cycle, FINE_SAMPLES)[1])):
            break
    return replace(cycle, rise=rise.item())


@lru_cache(maxsize=16)
def natural_cycle(mover: Mover, motion: str) -> Cycle:
    return fitted(replace(mover, settings=Settings(motion)))


def _is_firm(mover: Mover, clip: Pose) -> bool:
    return bool(footing.slip(mover.legs, clip, mover.leg) < FIRM)


def cycle_of(mover: Mover, share: float) -> Cycle:
    settings, gait = mover.settings, _gait_of(mover)
    speed = settings.speed * gait.step * mover.leg * gait.steps_per_minute / 60 * mover.tempo
    # People go faster by lengthening and quickening their steps about equally.
    stride: PerFigure = share * 2 * gait.step * mover.leg * np.minimum(settings.speed**0.5 * settings.stride, 1.3)
    return Cycle(mover, gait, mover.looped(stride / speed) if settings.in_place else stride / speed, stride)


def _gait_of(mover: Mover) -> Gait:
    gait = (ON_TOES if mover.legs[0].toes else GAITS)[mover.settings.motion]
    return gait if mover.has_ankles else replace(gait, step=gait.step * PEG_STEP, lead=gait.lead + PEG_LEAD)


def solved(cycle: Cycle, phases: Scalars) -> tuple[Scalars, Pose]:
    """With the hips as high as the legs allow. Also returns that rise."""
    legs = cycle.mover.legs
    plan = cycle.steady(phases, Track.straight(np.zeros(3), 0), lambda phase: phase * cycle.stride)
    rises = footing.headroom(legs, plan).min(-1, keepdims=True)
    return rises, footing.solve(legs, Plan(plan.pose.moved(rises[..., None] * rot.Z), plan.feet))
