"""A sequence of footprints, and the path on which each foot swings from one of its footprints to its next."""

from dataclasses import dataclass

import numpy as np

from ..math.arrays import Angles, Indices, Mask, ModelRotations, ModelVectors, Scalars
from ..math.easing import arch, ease

# A foot whose toe is against a riser only rises at first, and moves forwards after this delay.
RISER_DELAY = 0.2  # share of the swing
# A foot that steps up over an edge reaches its new height this long before it lands.
ASCENT_LEAD = 0.28  # share of the swing
# A foot that steps down over an edge is above its footprint this long before it lands.
DESCENT_LEAD = 0.16  # share of the swing
# That foot keeps its height for this long before it starts to come down.
DESCENT_DELAY = 0.3  # share of the swing
# Every foot stops moving forwards this long before it lands, so that it does not skid.
LANDING_PAUSE = 0.016  # share of the swing
# Every foot rises for this long before it moves forwards.
LIFT_OFF_PAUSE = 0.014  # share of the swing
# A foot that steps up loses this much of its clearance late in the swing, so that it lands gently.
SOFT_LANDING_SHARE = 0.75  # share of the clearance
SOFT_LANDING_START = 0.45  # share of the swing


@dataclass(frozen=True)
class Footsteps:
    """Footprint `i` has the number `first + i`, and its foot lands at half that number of gait cycles.

    Even numbers belong to the left foot. A foot that leaves footprint `i` lands on footprint `i + 2`.
    """

    first: int
    places: ModelVectors
    headings: Angles
    tilts: ModelRotations
    # The other fields describe how the foot leaves each footprint, and the swing that follows.
    # The foot stays on the ground for this share of a cycle.
    stances: Scalars
    # The toe sticks out this far over an edge.
    overhangs: Scalars
    # Whether the foot's next footprint differs from this one.
    moves: Mask
    # Whether the foot lands on its heel.
    strikes: Mask
    crosses_edge: Mask
    # How close the toe is to a riser, from 0 (no riser is near) to 1 (against it).
    under_riser: Scalars
    # The foot must go this much higher than the gait alone would lift it.
    clearances: Scalars
    # The foot's offset from the straight line in mid-swing, which takes it around the other foot in a bend.
    bulges: ModelVectors

    def between(self, leaving: Indices, covered: Scalars) -> tuple[ModelVectors, Angles]:
        """Returns the place and the heading of a foot that has `covered` a share of the way from these footprints."""
        places, headings = self.places, self.headings
        straight = places[leaving] + (places[leaving + 2] - places[leaving]) * covered[..., None]
        turned = headings[leaving] + (headings[leaving + 2] - headings[leaving]) * covered
        return straight + self.bulges[leaving] * arch(covered)[..., None], turned

    def swing_progress(self, leaving: Indices, swing: Scalars) -> tuple[Scalars, Scalars]:
        """Returns the share of the way covered and the foot's base height, at this share of the swing's time."""
        start, end = self.places[leaving, 2], self.places[leaving + 2, 2]
        is_up, is_down = self.climbs(leaving), self.crosses_edge[leaving] & (end < start)
        covered = ease(
            swing,
            np.maximum(RISER_DELAY * self.under_riser[leaving], LIFT_OFF_PAUSE),
            1 - np.where(is_down, DESCENT_LEAD, LANDING_PAUSE),
        )
        climbed = ease(swing, DESCENT_DELAY * is_down, 1 - ASCENT_LEAD * is_up)
        return covered, start + (end - start) * climbed + self.clearances[leaving] * self.raised(leaving, swing)

    def raised(self, leaving: Indices, swing: Scalars) -> Scalars:
        """Returns the share of its clearance that a foot has at this share of the swing's time."""
        softening = SOFT_LANDING_SHARE * self.climbs(leaving) * ease(swing, SOFT_LANDING_START, 1)
        return np.asarray(arch(swing) * (1 - softening))

    def climbs(self, leaving: Indices) -> Mask:
        return np.asarray(self.crosses_edge[leaving] & (self.places[leaving + 2, 2] > self.places[leaving, 2]))
