"""Keeps the story of one prop: who holds it, where it is put down, and how a door swings or a chair slides."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...math.arrays import Indices, Matrices
from ..actors import Prop
from ..presence import Presence


class PropPhase(NamedTuple):
    """A time in which the prop moves. It lasts until `last`, or with None until the figure's motion ends."""

    first: int
    last: int | None
    figure: str
    # It gets frames and returns the displacements on them. With None, the prop follows the figure.
    path: Callable[[Indices], Matrices] | None = None
    # The hand that carries the prop. With None, the prop slides along with the hips.
    side: int | None = None
    # A prop that is put down ends exactly with this displacement.
    resting: Matrices | None = None


@dataclass
class PropMotion:
    """A displacement moves the prop from where the user has put it, in the shared space."""

    prop: Prop
    phases: list[PropPhase] = field(default_factory=list)
    # The displacement after the last phase that has ended.
    displacement: Matrices = field(default_factory=lambda: np.eye(4))
    # An opened door has the space that it takes up over time, and the name of the figure that opens it.
    door: Presence | None = None
    opener: str = ""

    @property
    def holder(self) -> str:
        return self.phases[-1].figure if self.phases and self.phases[-1].last is None else ""

    @property
    def still_from(self) -> int:
        """The frame from which nobody moves the prop."""
        return max((phase.last for phase in self.phases if phase.last is not None), default=-(2**31))

    def take(self, frame: int, figure: str, side: int) -> None:
        if self.holder:
            self.phases[-1] = self.phases[-1]._replace(last=frame)
        self.phases.append(PropPhase(frame, None, figure, side=side))

    def put_down(self, frame: int, displacement: Matrices) -> None:
        self.phases[-1], self.displacement = self.phases[-1]._replace(last=frame, resting=displacement), displacement

    def move(self, first: int, last: int, figure: str, path: Callable[[Indices], Matrices]) -> None:
        self.phases.append(PropPhase(first, last, figure, path))
        self.displacement = path(np.array([last]))[0]
