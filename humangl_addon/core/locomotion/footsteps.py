"""A row of footprints, and how the feet get from each to the next but one."""

from dataclasses import dataclass

import numpy as np

from ..math.arrays import Angles, Indices, Mask, ModelRotations, ModelVectors, Scalars
from ..math.easing import arch, ease

# Of a swing over an edge: how long a foot under a riser rises before it goes forwards and how early it is up, and how
# early a descending foot is over its place and how long it waits to come down.
RISE_FIRST, UP_EARLY, OVER_EARLY, DOWN_LATE = 0.2, 0.28, 0.16, 0.3
# Of any swing: how long a foot has stopped before it lands, so that it does not skid.
STILL_TO_LAND = 0.016
# And how long it rises before it moves on.
STILL_TO_LEAVE = 0.014


@dataclass(frozen=True)
class Footsteps:
    """Print `first + i` is struck at half that many cycles. Even ones are the left foot's."""

    first: int
    places: ModelVectors
    headings: Angles
    tilts: ModelRotations
    # The rest are for the swing that leaves each print: the share of a cycle until it does,
    stances: Scalars
    # how far the foot sticks out over an edge, whether it goes anywhere, whether it lands on its heel,
    overhangs: Scalars
    moves: Mask
    strikes: Mask
    # whether it crosses an edge, how nearly its toe is against a riser, from 0 to 1,
    crosses_edge: Mask
    under_riser: Scalars
    # how much higher it must go than the gait would take it,
    clearances: Scalars
    # and how far from the straight line it is half way, to get round the other foot in a bend.
    bulges: ModelVectors

    def between(self, leaving: Indices, covered: Scalars) -> tuple[ModelVectors, Angles]:
        """The place and the heading of a foot that has covered that share of the way from these prints."""
        places, headings = self.places, self.headings
        straight = places[leaving] + (places[leaving + 2] - places[leaving]) * covered[..., None]
        turned = headings[leaving] + (headings[leaving + 2] - headings[leaving]) * covered
        return straight + self.bulges[leaving] * arch(covered)[..., None], turned

    def swung(self, leaving: Indices, swing: Scalars) -> tuple[Scalars, Scalars]:
        """At that share of the swing from these prints: the share of the way covered, and the print's height."""
        start, end = self.places[leaving, 2], self.places[leaving + 2, 2]
        is_up, is_down = self.climbs(leaving), self.crosses_edge[leaving] & (end < start)
        covered = ease(
            swing,
            np.maximum(RISE_FIRST * self.under_riser[leaving], STILL_TO_LEAVE),
            1 - np.where(is_down, OVER_EARLY, STILL_TO_LAND),
        )
        climbed = ease(swing, DOWN_LATE * is_down, 1 - UP_EARLY * is_up)
        return covered, start + (end - start) * climbed + self.clearances[leaving] * self.raised(leaving, swing)

    def raised(self, leaving: Indices, swing: Scalars) -> Scalars:
        """The share of its clearance that a foot has. One that has climbed is put down gently."""
        return np.asarray(arch(swing) * (1 - 0.75 * self.climbs(leaving) * ease(swing, 0.45, 1)))

    def climbs(self, leaving: Indices) -> Mask:
        return np.asarray(self.crosses_edge[leaving] & (self.places[leaving + 2, 2] > self.places[leaving, 2]))
