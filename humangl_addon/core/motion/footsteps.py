"""A row of footprints, and how the feet get from each to the next but one."""

from dataclasses import dataclass

import numpy as np

from ..math.arrays import Angles, Indices, Mask, ModelRotations, ModelVectors, PerFigure, Scalars
from ..math.easing import arch, ease

# Of a swing over an edge: how long a foot under a riser rises before it goes forwards and how early it is up, and how
# early a descending foot is over its place and how long it waits to come down.
RISE_FIRST, UP_EARLY, OVER_EARLY, DOWN_LATE = 0.2, 0.28, 0.16, 0.3
# Of any swing: how long a foot has stopped before it lands, so that it does not skid.
STILL_TO_LAND = 0.016


@dataclass(frozen=True)
class Footsteps:
    """Print `first + i` is struck at half that many cycles. Even ones are the left foot's."""

    first: PerFigure
    places: ModelVectors
    headings: Angles
    # The rest are for the swing that leaves each print: the share of a cycle until it does,
    stances: Scalars
    # how far the foot sticks out over an edge, whether it goes anywhere, whether it lands on its heel,
    overhangs: Scalars
    moves: Mask
    strikes: Mask
    # whether it crosses an edge, how nearly its toe is against a riser, from 0 to 1,
    crosses_edge: Mask
    under_riser: Scalars
    # and how much higher it must go than the gait would take it.
    clearances: Scalars
    tilts: ModelRotations | None = None

    @classmethod
    def level(cls, first: int, places: ModelVectors, headings: Angles, stance: float) -> "Footsteps":
        """Those of figures abreast go into one row, in which each figure's start further on."""
        firsts = first - headings.shape[-1] * np.arange(len(headings))[:, None] if headings.ndim > 1 else first
        places, headings, ones = places.reshape(-1, 3), headings.ravel(), np.ones(headings.size)
        return cls(firsts, places, headings, stance * ones, 0 * ones, ones > 0, ones > 0, ones < 0, 0 * ones, 0 * ones)

    def swung(self, leaving: Indices, swing: Scalars) -> tuple[Scalars, Scalars]:
        """At that share of the swing from these prints: the share of the way covered, and the print's height."""
        start, end = self.places[leaving, 2], self.places[leaving + 2, 2]
        is_up, is_down = self.climbs(leaving), self.crosses_edge[leaving] & (end < start)
        covered = ease(swing, RISE_FIRST * self.under_riser[leaving], 1 - np.where(is_down, OVER_EARLY, STILL_TO_LAND))
        climbed = ease(swing, DOWN_LATE * is_down, 1 - UP_EARLY * is_up)
        return covered, start + (end - start) * climbed + self.clearances[leaving] * self.raised(leaving, swing)

    def raised(self, leaving: Indices, swing: Scalars) -> Scalars:
        """The share of its clearance that a foot has. One that has climbed is put down gently."""
        return np.asarray(arch(swing) * (1 - 0.75 * self.climbs(leaving) * ease(swing, 0.45, 1)))

    def climbs(self, leaving: Indices) -> Mask:
        return np.asarray(self.crosses_edge[leaving] & (self.places[leaving + 2, 2] > self.places[leaving, 2]))
