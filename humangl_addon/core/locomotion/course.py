"""A course is a track together with the gait for each stretch of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..math.arrays import Scalars, Table
from ..math.easing import ease
from ..world.track import Track
from . import gaits
from .gaits import Gait

# One gait blends into the next over this distance on each side of a mark.
BLEND_REACH = 1.3  # leg lengths
BLEND_SAMPLES = 33  # across one blend
# A step that only turns by this angle takes as much effort as a full step straight ahead.
TURN_PER_STEP = np.radians(62)
SAMPLE_SPACING = 0.05  # leg lengths


@dataclass(frozen=True)
class Course:
    track: Track
    gaits: Sequence[Gait]
    # The distance at which each stretch ends. The first gait also holds before the start, and the last after the end.
    ends: Scalars
    leg_length: float

    @property
    def length(self) -> float:
        return float(self.ends[-1])

    def gait_at(self, distances: Scalars) -> Gait:
        distinct, samples, weights = self._blend
        if len(distinct) == 1:
            return distinct[0]
        return gaits.blended(distinct, np.stack([np.interp(distances, samples, each) for each in weights], axis=-1))

    def bend_factors(self, distances: Scalars) -> Scalars:
        """Returns the factor by which a bend shortens the steps at each distance. It is 1 on a straight."""
        nudge = SAMPLE_SPACING * self.leg_length
        curvature = (self.track.at(distances + nudge)[1] - self.track.at(distances - nudge)[1]) / (2 * nudge)
        return np.asarray(np.hypot(1, curvature * self.gait_at(distances).step_length / TURN_PER_STEP))

    def step_counts(self, start: float, end: float) -> tuple[Scalars, Scalars]:
        """Returns evenly spaced distances from `start` to `end`, and the number of natural steps up to each."""
        distances = np.linspace(start, end, round((end - start) / (SAMPLE_SPACING * self.leg_length)) + 2)
        middles = (distances[1:] + distances[:-1]) / 2
        steps = np.diff(distances) * self.bend_factors(middles) / self.gait_at(middles).step_length
        return distances, np.append(0, np.cumsum(steps))

    def reversed(self) -> "Course":
        ends = self.length - np.append(self.ends[-2::-1], 0)
        return replace(self, track=self.track.reversed(self.length), gaits=self.gaits[::-1], ends=ends)

    @cached_property
    def _blend(self) -> tuple[list[Gait], Scalars, Table]:
        """The distinct gaits, sample distances around each change of gait, and each gait's weight at each sample."""
        distinct, reach = list(dict.fromkeys(self.gaits)), BLEND_REACH * self.leg_length
        changes = [row for row in range(len(self.gaits) - 1) if self.gaits[row] != self.gaits[row + 1]]
        samples = np.unique(self.ends[changes, None] + np.linspace(-reach, reach, BLEND_SAMPLES))
        weights = np.zeros((len(distinct), len(samples)))
        weights[0] = 1
        for row in changes:
            share = ease(samples, self.ends[row] - reach, self.ends[row] + reach)
            weights[distinct.index(self.gaits[row])] -= share
            weights[distinct.index(self.gaits[row + 1])] += share
        return distinct, samples, weights
