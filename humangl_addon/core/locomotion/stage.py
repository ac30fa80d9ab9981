"""The stage holds what every planner needs: the body, its world and the frame rate. It also makes standing poses."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..anim.humanoid_poses import Degrees
from ..body.humanoid import HANDS, HIPS, LOWER_ARMS, NECK, SPINE, UPPER_ARMS
from ..ik.leg_ik import Foot, Plan
from ..math.arrays import Angles, ArrayLike, ModelVectors
from ..math.headings import leftwards
from ..world.path_finding import PathFinder
from ..world.world import Footprint, World
from .performer import Performer
from .segments import MotionState
from .variation import Variation

# The hips are this much lower in a relaxed stand than in the rest pose.
RELAXED_SINK = 0.009  # leg lengths
# The distance between the feet in a relaxed stand.
STANCE_WIDTH = 1.25  # share of that distance in the rest pose
# The joint angles of a relaxed stand.
AT_EASE: dict[str, Degrees] = {
    HIPS: (0, 0, 0),
    SPINE: (1, 0, 0),
    NECK: (1, 0, 0),
    **dict.fromkeys(UPPER_ARMS, (3, -7, -10)),
    **dict.fromkeys(LOWER_ARMS, (-14, 0, 0)),
    **dict.fromkeys(HANDS, (-3, 6, 0)),
}


@dataclass(frozen=True)
class Stage:
    performer: Performer
    world: World
    fps: float
    variation: Variation = field(default_factory=Variation)

    @cached_property
    def paths(self) -> PathFinder:
        return PathFinder(self.world, self.performer.agent)

    def foot_places(self, side: int, centres: ModelVectors, headings: Angles, widths: ArrayLike) -> ModelVectors:
        """Returns where one foot goes, beside these points on the path of the body's middle."""
        across = self.performer.stance(side, widths)[0]
        return np.asarray(centres + np.asarray(across)[..., None] * leftwards(headings))

    def footprints(self, side: int, centres: ModelVectors, headings: Angles, widths: ArrayLike) -> list[Footprint]:
        """Returns one foot's footprints beside these centres, which must be within a step's height of the ground."""
        places, toe_out = self.foot_places(side, centres, headings, widths), self.performer.stance(side, widths)[1]
        return self.world.footprints(self.performer.legs[side], side, places, headings + toe_out)

    def standing_at(self, place: ModelVectors, heading: float) -> MotionState:
        left, right = (self.footprints(side, place[None], np.array([heading]), STANCE_WIDTH)[0] for side in (0, 1))
        return MotionState((left, right))

    def standing(self, state: MotionState, count: int, sway: ArrayLike = 0.0, **degrees: Degrees) -> Plan:
        """Returns `count` frames of a relaxed stand. `degrees` replaces the angles of the bones that it names."""
        places, headings = np.tile(state.place, (count, 1)), np.full(count, state.heading)
        rise = np.full(count, -RELAXED_SINK * self.performer.leg_length)
        left, right = (planted(foot, count) for foot in state.feet)
        return Plan(self.performer.pose(places, headings, sway, rise, **AT_EASE | degrees), (left, right), headings)


def planted(footprint: Footprint, count: int) -> Foot:
    zeros = np.zeros(count)
    places, tilts = np.tile(footprint.place, (count, 1)), np.tile(footprint.tilt, (count, 1))
    return Foot(places, zeros + footprint.heading, zeros, zeros, tilts)
