"""What the user asks of a crowd, and how the people are shared out over the room that there is."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..errors import HumanGLError
from ..math.arrays import Indices, ModelVectors, Scalars

MAX_PEOPLE = 200_000
# On a very large place, no more plots are read once there are this many, with this much room.
ENOUGH_PLOTS = 12
ENOUGH_ROOM = 1.7  # multiple of the count


@dataclass(frozen=True)
class CrowdRequest:
    count: int
    seed: int
    body: str
    motion: str
    fps: float
    # In metres.
    spacing: float
    # The share of the people who are in a pair or a group.
    groups: float
    facing: ModelVectors | None

    def random(self, *stream: int) -> Generator:
        """Each use has its own stream, so that the room in a plot does not depend on what was tried before."""
        return np.random.default_rng([self.seed, *stream])

    def has_enough(self, plot_count: int, room: int) -> bool:
        return plot_count >= ENOUGH_PLOTS and room >= ENOUGH_ROOM * self.count


class NoRoomError(HumanGLError):
    def __init__(self, room: int, count: int, advice: str = "") -> None:
        if not advice and room:
            advice = " at this spacing. For more people, use a larger place or a smaller spacing"
        elif not advice:
            advice = ": the place is too small, too steep or too full of things. Use a larger, flatter or emptier one"
        super().__init__(f"There is room for {room:,} of the {count:,} people{advice}")
        self.room = room


def require_count(count: int) -> None:
    if count > MAX_PEOPLE:
        raise HumanGLError(f"A crowd has at most {MAX_PEOPLE:,} people, not {count:,}: lower the count")


def weighted_order(weights: Scalars, random: Generator) -> Indices:
    """Returns a random order, in which an item with twice the weight is twice as likely to come next."""
    return np.argsort(random.exponential(size=len(weights)) / weights)
