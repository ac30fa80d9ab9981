"""The springs that decide which joints a pull turns first, and which pose they return to."""

from collections.abc import Sequence

import numpy as np

from ..anim import pose_defaults
from ..body.humanoid import ARMS, COLLARBONES, FEET, HANDS, LOWER_LEGS, UPPER_ARMS
from ..ik.linkage import Linkage, LinkageState, Unknowns
from .pull_setups import own_chain

# Each spring pulls a joint back to its pose at the start of the drag. It is (stiffness, friction), in the units of a
# target's weight. Friction keeps a joint completely still until the joints with less have done what they can.
LIMB_SPRING = (1e-5, 0.0)
EXTREMITY_SPRING = (5e-5, 0.0)
COLLARBONE_SPRING = (1e-3, 0.0)
TRUNK_SPRING = (3e-4, 1.5e-4)
HIPS_TURN_SPRING = (3e-4, 2.5e-4)
HIPS_SHIFT_SPRING = (1e-3, 5e-4)
STANDING_KNEE_SPRING = (3e-4, 0.0)
# The trunk resists twisting more than bending, so it twists last.
TWIST_STIFFNESS = 3  # times the spring for bending

# A standing figure that bends over further than this bends its knees too.
STOOP_ANGLE = np.radians(25)  # radians
KNEE_BEND_PER_STOOP = 1.0  # radians at the knee for each radian past STOOP_ANGLE


class Springs:
    """`leading` has the joints that move first. A figure that `is_balancing` stands on its feet alone."""

    def __init__(self, linkage: Linkage, leading: Sequence[str], moves_hips: bool, is_balancing: bool) -> None:
        self._linkage, self._is_balancing = linkage, is_balancing
        body, rows = linkage.skeleton.body, []
        limbs, extremities = body.arm_parts + body.leg_parts, body.branch(*HANDS, *FEET)
        for part in linkage.parts:
            if part in LOWER_LEGS and is_balancing:
                rows.append(np.tile(STANDING_KNEE_SPRING, (3, 1)))
            elif part in limbs:
                rows.append(np.tile(EXTREMITY_SPRING if part in extremities else LIMB_SPRING, (3, 1)))
            elif part in COLLARBONES:
                rows.append(np.tile(COLLARBONE_SPRING, (3, 1)))
            else:
                stiffness, friction = HIPS_TURN_SPRING if part == body.top else TRUNK_SPRING
                rows.append(np.outer((1, 1, TWIST_STIFFNESS), (stiffness, friction * (part not in leading))))
        rows.append(np.tile(LIMB_SPRING if moves_hips else HIPS_SHIFT_SPRING, (3, 1)))
        self.stiffness, self.friction = np.concatenate(rows).T

    def home(self, placed: LinkageState) -> Unknowns:
        """Returns the pose that the springs pull towards.

        This is the starting pose, except that the collarbones rise with the arms and the knees bend with a stoop.
        """
        linkage, home = self._linkage, self._linkage.start.copy()
        for arm, collarbone in zip(ARMS, COLLARBONES):
            if (joint := linkage.index.get(collarbone)) is not None:
                chest, upper = linkage.parents[joint], linkage.index[arm.upper]
                now, first = (
                    pose_defaults.collarbone_lift(p.turns[chest, :, 2] @ p.turns[upper, :, 2])
                    for p in (placed, linkage.first)
                )
                home[3 * joint + 1] -= arm.side.sign * (now - first)
        if self._is_balancing:
            chest = linkage.parents[linkage.index[own_chain(linkage.skeleton.body, UPPER_ARMS[0])[-1]]]
            now, first = (np.arccos(np.clip(each.turns[chest, 2, 2], -1, 1)) for each in (placed, linkage.first))
            stoop = max(now - max(first, STOOP_ANGLE), 0)
            home[[3 * linkage.index[knee] for knee in LOWER_LEGS]] += KNEE_BEND_PER_STOOP * stoop
        return home
