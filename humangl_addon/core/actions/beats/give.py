"""The Give beat: two figures meet, and one hands its newest prop to the other."""

import numpy as np

from ..handling import holding, meeting, reaching
from ..progress import Ensemble, Progress

# Both figures hold the prop for this long.
HANDOVER_TIME = 0.6  # seconds


def direct(ensemble: Ensemble, giver: Progress, receiver: Progress) -> None:
    held = holding.newest(giver)
    # The receiver's grip does not depend on where the two meet, so it is chosen at the giver's origin, facing −Y.
    hands_level = giver.performer.leg_length
    shape = holding.shape_of(ensemble, receiver, held.name, holding.displacement_of(giver, held, np.zeros(3), 0.0))
    # Two figures that face each other come to opposite sides of a prop with the same hand.
    sides = holding.sides_for(ensemble, receiver, shape, held.grip.sides[-1])
    from_above = sides != held.grip.sides and not held.grip.is_from_above
    facing = receiver.actor.local_heading(giver.actor.shared_heading(np.pi))
    level = float(held.grip.held_points[:, 2].mean())
    taking = shape.grip(facing, sides, float(shape.base[2]) - hands_level, level, from_above)

    offer, answer, frames = meeting.meet(ensemble, giver, receiver, (held.grip, taking), HANDOVER_TIME)
    displacement = holding.displacement_of(giver, giver.held.pop(), offer.point, offer.heading)
    shape = holding.shape_of(ensemble, receiver, held.name, displacement)
    # While both hold the prop, the fingers of each close around the other's hand too.
    giving_hands, taking_hands = held.grip.hands_as_faced(giver.performer), taking.hands_as_faced(receiver.performer)
    reaching.let_go(giver, held.grip, offer.point, offer.heading, frames, taking_hands)
    reaching.take(receiver, taking, shape.base, answer.heading, frames, giving_hands)
    holding.start(ensemble, receiver, shape, taking, answer.heading, displacement, frames.middle)
