"""What every action is made of: segments of motion, and the state that one action hands to the next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..anim.pose import Pose
from ..ik.leg_ik import Plan
from ..math.arrays import ModelVectors, Seconds
from ..math.easing import spline
from ..world.ground import Footprint
from ..world.marks import Mark


@dataclass(frozen=True)
class Segment:
    seconds: float
    # For any times from 0 to `seconds`: a plan whose legs are still to be solved, or a finished clip.
    at: Callable[[Seconds], Plan | Pose]
    # A fall can be neither sped up nor slowed down.
    max_speedup: float = 2.0
    can_slow_down: bool = True
    footprints: Sequence[Footprint] = ()
    # The share of its end in which it only settles on planted feet, and which the next segment may take over.
    settling_share: float = 0.0
    # It ends on the move, so the next segment is inertialized from it.
    is_cut_short: bool = False

    def eased(self, first_speed: float = 0.0, last_speed: float = 0.0) -> "Segment":
        """Its clock starts and ends at these shares of its speed, for a segment whose joints would start at once."""
        knots = (0, 0, first_speed), (self.seconds, self.seconds, last_speed)
        return replace(self, at=lambda times: self.at(spline(times, knots)))

    def stretched(self, seconds: float) -> "Segment":
        rate = self.seconds / (seconds or 1)
        return replace(self, seconds=seconds, at=lambda times: self.at(times * rate))

    def part(self, start: float, end: float) -> "Segment":
        """The footprints and the settling go with the last part."""
        part = replace(self, seconds=end - start, at=lambda times: self.at(times + start))
        if end < self.seconds:
            return replace(part, footprints=(), settling_share=0.0, is_cut_short=False)
        return replace(part, settling_share=self.settling_share * self.seconds / (part.seconds or 1))

    def reversed(self) -> "Segment":
        return replace(self, at=lambda times: self.at(self.seconds - times), footprints=(), settling_share=0.0)

    def cut_short(self) -> "Segment":
        """Leaves out its settling, so that it flows into the next segment."""
        if not self.settling_share:
            return self
        return replace(self, seconds=self.seconds * (1 - self.settling_share), settling_share=0.0, is_cut_short=True)


class Posture(Protocol):
    """How a figure rests when it is not standing: seated, or holding a pose."""

    def held(self, seconds: float) -> Segment: ...

    def rising(self) -> list[Segment]:
        """Back to standing at ease on the state's feet."""

    @property
    def seat(self) -> Mark | None: ...


@dataclass(frozen=True)
class InStride:
    """How a figure is moving along its heading."""

    # In metres a second.
    speed: float
    # In cycles, from the strike of the left heel.
    phase: float
    # WALK or RUN.
    gait_name: str


@dataclass(frozen=True)
class MotionState:
    """What one action hands to the next."""

    # For a figure in stride, these are where it would stand.
    feet: tuple[Footprint, Footprint]
    posture: Posture | None = None
    # The seat that it has just got up from, and walks round.
    beside: Mark | None = None
    stride: InStride | None = None

    @property
    def place(self) -> ModelVectors:
        """Between the ankles, at the lower foot's level."""
        left, right = (foot.place for foot in self.feet)
        return np.append((left[:2] + right[:2]) / 2, min(left[2], right[2]))

    @property
    def heading(self) -> float:
        return (self.feet[0].heading + self.feet[1].heading) / 2


def total_seconds(segments: Sequence[Segment]) -> float:
    return sum(segment.seconds for segment in segments)


def flowing_on(segments: Sequence[Segment]) -> list[Segment]:
    """With the last one cut short, so that the figure goes straight into what comes next."""
    return [*segments[:-1], *(segment.cut_short() for segment in segments[-1:])]
