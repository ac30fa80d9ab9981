"""Walking and running. The left heel strikes at phase 0."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import tau

import numpy as np

from ..body.humanoid import ARMS
from ..math import rotations as rot
from ..math.arrays import Angles, ArrayLike, ModelVectors, PerFigure, Scalars, Seconds, Signal
from ..math.easing import arch, ease, spline
from ..pose.humanoid_poses import Degrees
from .footing import Foot, Plan
from .footsteps import Footsteps
from .mover import Mover
from .track import Track

SAMPLES = np.arange(96) / 96
FOR_EVER = 1e6  # seconds
# With no ankles, feet are lifted this many times as high.
PEG_LIFT = 2
# In legs: a foot that is raised over an edge gets no more than this of a run's kick on top.
STAIR_LIFT = 0.05


@dataclass(frozen=True)
class Gait:
    """For a height of 1.75 m. Lengths are in legs, angles in degrees and times in cycles."""

    steps_per_minute: float
    step: float
    stance: float
    # The share of a stance's travel that the foot lands ahead of the hips.
    lead: float
    # The foot's pitch over a cycle: (time, degrees, slope).
    pitch: tuple[tuple[float, ...], ...]
    # The swinging foot's height: all through the swing, and more just after it leaves.
    clearance: float
    kick: float
    width: float
    # Half the pelvis's rise and fall, and when it is highest: over the foot in a walk, in flight in a run.
    bounce: float
    crest: float
    sway: float
    lean: float
    pelvis_turn: float
    # The middle of the range and half its width.
    shoulder: tuple[float, float]
    elbow: tuple[float, float]
    # Radians of pitch over which a swinging foot's path is rounded.
    rounding: float = 0.2
    # The share of its push-off that a foot has under a riser, which a stiff one would tip into.
    stair_push: float = 0.55


# fmt: off
GAITS = {
    "WALK": Gait(
        steps_per_minute=113, step=0.835, stance=0.6, lead=0.4,
        pitch=((0, -17), (0.1, 0), (0.35, 0), (0.6, 42, 330), (0.68, 54), (0.86, 2, -290), (1, -17)),
        clearance=0.018, kick=0.012, width=0.85, bounce=0.025, crest=0.26, sway=0.022,
        lean=3, pelvis_turn=6, shoulder=(3, 17), elbow=(20, 11),
    ),
    "RUN": Gait(
        steps_per_minute=166, step=1.22, stance=0.37, lead=0.3,
        pitch=((0, -8), (0.06, 0), (0.15, 0), (0.37, 46, 330), (0.55, 84), (0.84, 12, -260), (1, -8)),
        clearance=0.11, kick=0.11, width=0.65, bounce=0.04, crest=0.435, sway=0.01,
        lean=11, pelvis_turn=7, shoulder=(12, 32), elbow=(88, 14),
    ),
}
# A foot that bends at its ball is a shorter lever than one that tips on its end, so its heel rises further.
# The walk is fitted to pyCGM2's CGM23-msm normative curves of the hip, knee and ankle.
ON_TOES = {
    "WALK": replace(
        GAITS["WALK"],
        step=0.785, stance=0.58, lead=0.425,
        pitch=((0, -14), (0.1, 0), (0.315, 0), (0.58, 50, 570), (0.67, 62), (0.856, 2, -220), (1, -14)),
        clearance=0.017, kick=0.025, bounce=0.02, crest=0.28, rounding=0.08, stair_push=1,
    ),
    "RUN": replace(
        GAITS["RUN"],
        pitch=((0, -8), (0.06, 0), (0.15, 0), (0.37, 57, 410), (0.55, 96), (0.84, 15, -300), (1, -8)),
        stair_push=0.8,
    ),
}
# fmt: on


@dataclass(frozen=True)
class Pace:
    """How phase and distance go with time. Before and after the samples, both run on steadily."""

    times: Seconds
    phases: Signal
    distances: Signal

    @classmethod
    def changing(cls, duration: float, speeds: tuple[float, float], rates: tuple[float, float]) -> "Pace":
        """From one speed and rate of cycles to another, starting at time, phase and distance 0."""
        times = np.concatenate([[-FOR_EVER], np.linspace(0, duration, 200), [FOR_EVER]])
        u = np.clip(times / duration, 0, 1)
        gained = duration * (u**3 - u**4 / 2) + np.maximum(times - duration, 0)
        return cls(times, *(first * times + (last - first) * gained for first, last in (rates, speeds)))

    def starting_at(self, phase: float, distance: float) -> "Pace":
        return Pace(self.times, self.phases + phase, self.distances + distance)

    def phase(self, times: Seconds) -> Signal:
        return np.asarray(np.interp(times, self.times, self.phases))

    def distance(self, phases: Signal) -> Signal:
        return np.asarray(np.interp(phases, self.phases, self.distances))


@dataclass(frozen=True)
class Cycle:
    """A gait fitted to one body."""

    mover: Mover
    gait: Gait
    period: PerFigure
    stride: PerFigure
    # The hips go as high as the legs allow.
    rise: float = 0.0

    def pace(self, first_speed: float | None = None, dawdle: float = 0.0) -> Pace:
        """It gathers or loses speed over about two steps, the first of which `dawdle` slows down."""
        speed, rate = self.stride / self.period, 1 / self.period
        first = speed if first_speed is None else first_speed
        return Pace.changing(
            1 / self.mover.tempo, (first, speed), (max(rate * (1 - dawdle), first / self.stride), rate)
        )

    def steady(self, phase: Scalars, track: Track, distance: Callable[[Scalars], Scalars]) -> Plan:
        """On a level floor, with no start and no end. `distance` is how far along the track each phase is."""
        gait, first = self.gait, 2 * int(np.floor(phase.min())) - 4
        numbers = np.arange(first, 2 * phase.max() + 4)
        distances = distance(numbers / 2 + gait.lead * gait.stance)
        left, right = (self.mover.foot(side, track, distances, 0, 0, gait.width) for side in (0, 1))
        is_left = numbers % 2 == 0
        places, headings = (
            np.where(is_left[:, None], left.print, right.print),
            np.where(is_left, left.heading, right.heading),
        )
        effort = (distance(phase + 0.25) - distance(phase - 0.25)) * 2 / self.stride
        return self.plan(
            phase, Footsteps.level(first, places, headings, gait.stance), *track.at(distance(phase)), effort
        )

    def plan(
        self,
        phase: Signal,
        footsteps: Footsteps,
        points: ModelVectors,
        headings: Angles,
        effort: Signal,
        lean: ArrayLike = 0.0,
        sway: ArrayLike = 1.0,
    ) -> Plan:
        """Over these points of the ground. `effort` is the steps' length against the usual. `lean` adds degrees."""
        gait, mover = self.gait, self.mover
        vigour, lean = effort * self.stride / (2 * gait.step * mover.leg), gait.lean + lean
        # +1 when the left leg is forwards, and when the weight is on it.
        forward, loaded = np.cos(tau * (phase + 0.03)), np.cos(tau * (phase - gait.stance / 2))
        turn, drop = gait.pelvis_turn * vigour * forward, 3 * effort * np.cos(tau * (phase - 0.15))
        bob, nod = (np.cos(2 * tau * (phase - gait.crest - lag)) for lag in (0, 0.04))
        arms: dict[str, Degrees] = {}
        for arm in ARMS:
            swing = arm.side.sign * vigour * mover.settings.arm_swing
            # The forearm trails the upper arm, and the hand trails the forearm.
            upper, lower, hand = (swing * np.cos(tau * (phase - lag)) for lag in (0, 0.05, 0.12))
            arms[arm.upper] = (gait.shoulder[0] + gait.shoulder[1] * upper, -7 - gait.elbow[0] / 20, -12)
            arms[arm.lower] = (gait.elbow[1] * lower - gait.elbow[0], 0, 0)
            arms[arm.end] = (5 * hand - 3, 6, 0)
        pose = mover.pose(
            points,
            headings,
            gait.sway * mover.leg * loaded * sway,
            self.rise * (0.3 + 0.7 * effort**2) + gait.bounce * mover.leg * np.abs(vigour) ** 1.5 * bob,
            hips=(0.6 * lean, -drop, -turn),
            spine=(0.3 * lean - 0.8 * nod, 0.7 * drop, 0.9 * turn),
            chest=(0.1 * lean, 0.5 * drop, 0.9 * turn),
            neck=(-0.3 * lean, -0.2 * drop, -0.4 * turn),
            head=(0.8 * nod - 0.4 * lean, 0, -0.4 * turn),
            **arms,
        )
        return Plan(pose, (self._foot(0, phase, footsteps, vigour), self._foot(1, phase, footsteps, vigour)))

    def phase_like(self, hips: ModelVectors, feet: Sequence[Foot], heading: float, speed: float) -> float:
        """The phase at which the feet stand most as these do, at that speed."""
        rate = max(1 / self.period, speed / self.stride)
        plan = self.steady(SAMPLES, Track.straight(np.zeros(3), heading), lambda phase: phase * speed / rate)
        cost = np.zeros(len(SAMPLES))
        for ours, theirs in zip(plan.feet, feet):
            apart = ours.print - theirs.print - (plan.pose.shift - hips) * (1, 1, 0)
            cost += (rot.length(apart) / self.mover.leg) ** 2 + 0.05 * (ours.pitch - theirs.pitch) ** 2
            cost += (
                0.05 * ((ours.lift > 1e-3) != (theirs.lift > 1e-3)) + ((ours.lift - theirs.lift) / self.mover.leg) ** 2
            )
        return float(SAMPLES[np.argmin(cost)])

    def _foot(self, side: int, phase: Signal, footsteps: Footsteps, vigour: Signal) -> Foot:
        gait, mover = self.gait, self.mover
        count, within = np.divmod(phase - side / 2, 1)
        leaving = (2 * count + side - footsteps.first).astype(int)
        stance = footsteps.stances[leaving]
        swing = np.clip((within - stance) / (1 - stance), 0, 1)
        size = np.clip(vigour, 0, 1.1)
        usual = np.minimum(within / stance, 1) * gait.stance + swing * (1 - gait.stance)
        pitch = np.radians(spline(usual, gait.pitch)) * size**0.7
        strikes = footsteps.strikes[np.where(swing > 0, leaving, np.maximum(leaving - 2, 0))]
        pushes = footsteps.moves[leaving] * (1 + (gait.stair_push - 1) * footsteps.under_riser[leaving])
        pitch = pitch * np.where(pitch > 0, pushes, strikes)
        kick = gait.kick * size * 2.5 * (1 - swing) * ease(swing, 0, 0.35)
        lift = mover.leg * arch(swing) * (gait.clearance * (0.5 + 0.5 * size) + kick)
        lift = np.where(footsteps.crosses_edge[leaving], np.minimum(lift, STAIR_LIFT * mover.leg * arch(swing)), lift)
        if mover.has_ankles:
            # In the air, round off the moment when the foot's lowest edge changes from toe to heel.
            sole = mover.legs[side].ends[1] - mover.legs[side].ends[0]
            lift = lift + sole / 2 * (np.hypot(pitch, gait.rounding * arch(swing)) - np.abs(pitch))
        else:
            lift = lift * PEG_LIFT
        covered, height = footsteps.swung(leaving, swing)
        places, headings, tilts = footsteps.places, footsteps.headings, footsteps.tilts
        place = places[leaving] + (places[leaving + 2] - places[leaving]) * covered[..., None]
        place[..., 2] = height
        heading = headings[leaving] + (headings[leaving + 2] - headings[leaving]) * covered
        tilt = None if tilts is None else rot.blend(tilts[leaving], tilts[leaving + 2], covered)
        overhang = footsteps.overhangs[leaving] * (1 - ease(swing, 0.1, 0.6))
        return Foot(place, heading, pitch, lift * footsteps.moves[leaving], tilt, overhang)
