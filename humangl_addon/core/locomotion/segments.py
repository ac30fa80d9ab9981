"""The building blocks of every action: segments of motion, and the state that one action passes to the next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..anim.pose import Pose
from ..ik.leg_ik import Plan
from ..math.arrays import ModelVectors, Seconds
from ..math.easing import spline
from ..world.marks import Mark
from ..world.world import Footprint


@dataclass(frozen=True)
class Segment:
    seconds: float
    # It samples times from 0 to `seconds`. It returns a plan that still needs leg IK, or finished poses.
    at: Callable[[Seconds], Plan | Pose]
    # These limit changes of speed. For example, a fall can be neither sped up nor slowed down.
    max_speedup: float = 2.0
    can_slow_down: bool = True
    footprints: Sequence[Footprint] = ()
    # In this last share of the segment the figure only settles on planted feet, so the next segment may replace it.
    settling_share: float = 0.0
    # The figure is still moving at the end, so the next segment is inertialized from it.
    is_cut_short: bool = False
    # The arms of a plan always move out of the way of the set. The arms of finished poses do so only with this.
    arms_give_way: bool = False
    # The name of a chair that slides along the floor with the hips.
    drags: str = ""

    def eased(self, first_speed: float = 0.0, last_speed: float = 0.0) -> "Segment":
        """Retimes the segment to start and end at these shares of its speed, so that no joint moves abruptly."""
        knots = (0, 0, first_speed), (self.seconds, self.seconds, last_speed)
        return replace(self, at=lambda times: self.at(spline(times, knots)))

    def stretched(self, seconds: float) -> "Segment":
        rate = self.seconds / (seconds or 1)
        return replace(self, seconds=seconds, at=lambda times: self.at(times * rate))

    def part(self, start: float, end: float) -> "Segment":
        """Returns the part between two times. Only a part that reaches the end keeps the footprints and settling."""
        part = replace(self, seconds=end - start, at=lambda times: self.at(times + start))
        if end < self.seconds:
            return replace(part, footprints=(), settling_share=0.0, is_cut_short=False)
        return replace(part, settling_share=self.settling_share * self.seconds / (part.seconds or 1))

    def reversed(self) -> "Segment":
        return replace(self, at=lambda times: self.at(self.seconds - times), footprints=(), settling_share=0.0)

    def cut_short(self) -> "Segment":
        """Drops the settling at the end, so that the segment flows into the next one."""
        if not self.settling_share:
            return self
        return replace(self, seconds=self.seconds * (1 - self.settling_share), settling_share=0.0, is_cut_short=True)


class Posture(Protocol):
    """A resting state other than the relaxed stand, such as sitting or holding a pose."""

    def held(self, seconds: float) -> Segment: ...

    def rising(self) -> list[Segment]:
        """Returns the segments that lead back to a relaxed stand on the state's feet."""

    @property
    def seat(self) -> Mark | None: ...


@dataclass(frozen=True)
class InStride:
    """The speed, phase and gait of a figure that is walking or running along its heading."""

    # In metres per second.
    speed: float
    # In cycles, from the strike of the left heel.
    phase: float
    # WALK or RUN.
    gait_name: str


@dataclass(frozen=True)
class MotionState:
    """The state that one action passes to the next."""

    # For a figure in stride, these are where it would stand.
    feet: tuple[Footprint, Footprint]
    posture: Posture | None = None
    stride: InStride | None = None

    @property
    def place(self) -> ModelVectors:
        """The point between the ankles, at the height of the lower foot."""
        left, right = (foot.place for foot in self.feet)
        return np.append((left[:2] + right[:2]) / 2, min(left[2], right[2]))

    @property
    def heading(self) -> float:
        return (self.feet[0].heading + self.feet[1].heading) / 2


def total_seconds(segments: Sequence[Segment]) -> float:
    return sum(segment.seconds for segment in segments)


def without_final_settling(segments: Sequence[Segment]) -> list[Segment]:
    """Cuts the last segment short, so that the figure goes straight into what comes next."""
    return [*segments[:-1], *(segment.cut_short() for segment in segments[-1:])]
