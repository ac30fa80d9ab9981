"""The Give beat: two figures meet, and one hands its newest prop to the other."""

from dataclasses import replace

import numpy as np

from ...body.humanoid import SIDES
from ...math import rotations as rot
from ..handling import holding, meeting, reaching
from ..progress import Ensemble, Progress

# Both figures hold the prop for this long.
HANDOVER_TIME = 0.6  # seconds
FINGER_ROOM = 0.004  # metres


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

    # The giver's fingers reach around the prop, so the taking palm leaves room for them.
    hands = (
        hand._replace(wrist=hand.wrist + rot.rotate(hand.turn, SIDES[hand.side].sign * FINGER_ROOM * rot.X))
        for hand in taking.hands
    )
    taking = replace(taking, hands=tuple(hands))
    offer, answer, frames = meeting.meet(ensemble, giver, receiver, (held.grip, taking), HANDOVER_TIME)
    displacement = holding.displacement_of(giver, giver.held.pop(), offer.point, offer.heading)
    shape = holding.shape_of(ensemble, receiver, held.name, displacement)
    reaching.let_go(giver, held.grip, offer.point, offer.heading, frames)
    reaching.take(receiver, taking, shape.base, answer.heading, frames)
    holding.start(ensemble, receiver, shape, taking, answer.heading, displacement, frames.middle)
