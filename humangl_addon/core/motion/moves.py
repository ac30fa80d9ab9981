"""What beats are made of. A move starts and ends at rest, so any one can follow any other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..body.humanoid import HANDS, HIPS, LOWER_ARMS, NECK, SPINE, UPPER_ARMS
from ..math.arrays import Angles, ArrayLike, ModelVectors, Seconds
from ..math.easing import spline
from ..math.headings import leftwards
from ..pose.humanoid_poses import Degrees
from ..pose.pose import Pose
from .footing import Foot, Plan
from .ground import Footprint, Ground
from .mover import Mover
from .script import Mark

# In legs: how far the hips sink in a relaxed stand.
RELAXED_SINK = 0.009
STANCE_WIDTH = 1.25
AT_EASE: dict[str, Degrees] = {
    HIPS: (0, 0, 0),
    SPINE: (1, 0, 0),
    NECK: (1, 0, 0),
    **dict.fromkeys(UPPER_ARMS, (3, -7, -10)),
    **dict.fromkeys(LOWER_ARMS, (-14, 0, 0)),
    **dict.fromkeys(HANDS, (-3, 6, 0)),
}


@dataclass(frozen=True)
class Move:
    seconds: float
    # For any times from 0 to `seconds`: a plan whose legs are still to be solved, or a finished clip.
    at: Callable[[Seconds], Plan | Pose]
    # The most that it can be sped up, and whether it can be slowed down. A fall can be neither.
    most_hurry: float = 2.0
    can_dawdle: bool = True
    footprints: Sequence[Footprint] = ()

    def eased(self, first_speed: float = 0.0, last_speed: float = 0.0) -> "Move":
        """Its clock starts and ends at these shares of its speed, for a move whose joints would set off at once."""
        knots = (0, 0, first_speed), (self.seconds, self.seconds, last_speed)
        return replace(self, at=lambda times: self.at(spline(times, knots)))


class Posture(Protocol):
    """How a figure rests when it is not standing: seated, or holding a pose."""

    def held(self, seconds: float) -> Move: ...

    def rising(self) -> list[Move]:
        """Back to standing at ease on the state's feet."""

    @property
    def seat(self) -> Mark | None: ...


@dataclass(frozen=True)
class State:
    """What one beat hands to the next."""

    feet: tuple[Footprint, Footprint]
    posture: Posture | None = None
    # What it has just got up from, and walks round.
    beside: Mark | None = None

    @property
    def place(self) -> ModelVectors:
        """Between the ankles, at the lower foot's level."""
        left, right = (foot.place for foot in self.feet)
        return np.append((left[:2] + right[:2]) / 2, min(left[2], right[2]))

    @property
    def heading(self) -> float:
        return (self.feet[0].heading + self.feet[1].heading) / 2


@dataclass(frozen=True)
class Stage:
    """A body, and the ground that it is on."""

    mover: Mover
    ground: Ground
    fps: float

    def footprints(self, side: int, centres: ModelVectors, headings: Angles, widths: ArrayLike) -> list[Footprint]:
        """Beside these points of the body's way, which are within a step of the ground."""
        across, toe_out = self.mover.stance(side, widths)
        places = centres + np.asarray(across)[..., None] * leftwards(headings)
        return self.ground.footprints(self.mover.legs[side], side, places, headings + toe_out)

    def standing_at(self, place: ModelVectors, heading: float) -> State:
        left, right = (self.footprints(side, place[None], np.array([heading]), STANCE_WIDTH)[0] for side in (0, 1))
        return State((left, right))

    def standing(self, state: State, count: int, sway: ArrayLike = 0.0, **degrees: Degrees) -> Plan:
        """At ease on `count` frames. `degrees` take the place of the usual ones."""
        places, headings = np.tile(state.place, (count, 1)), np.full(count, state.heading)
        rise = np.full(count, -RELAXED_SINK * self.mover.leg)
        left, right = (planted(foot, count) for foot in state.feet)
        return Plan(self.mover.pose(places, headings, sway, rise, **AT_EASE | degrees), (left, right))


def planted(footprint: Footprint, count: int) -> Foot:
    zeros = np.zeros(count)
    return Foot(
        np.tile(footprint.place, (count, 1)),
        zeros + footprint.heading,
        zeros,
        zeros,
        np.tile(footprint.tilt, (count, 1)),
    )
