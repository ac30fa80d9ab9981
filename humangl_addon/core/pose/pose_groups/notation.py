"""Helpers that let the library's poses be written as short rows of angles."""

from dataclasses import dataclass

from ...anim.hand_poses import HAND_POSES
from ...anim.humanoid_poses import Degrees, from_degrees
from ...body import humanoid
from ..limb_contacts import SharedHandle, Touch
from ..stored_poses import Contact, StoredPose

AT_EASE = {"UpperArm": (3, -7, -10), "LowerArm": (-14, 0, 0), "UpperLeg": (0, -3, 7), "Foot": (0, 3, 0)}


@dataclass(frozen=True)
class Lift:
    """A rule that the pose is in the air. Its lowest point is `height` above the floor, in figure heights."""

    height: float


Rule = Contact | Touch | SharedHandle | Lift | str | tuple[str, str]


def pose(name: str, support: str, /, *rules: Rule, **degrees: Degrees) -> StoredPose:
    """Builds a stored pose from swing and twist angles in degrees. `support` is the part that bears the weight.

    Among the `rules`, a string names a hand or foot that is planted on the floor, and a pair of strings names the poses
    of the left and right hands.
    """
    fingers = {
        bone: rotation
        for pair in rules
        if isinstance(pair, tuple)
        for side, hand in zip(humanoid.SIDES, pair)
        for bone, rotation in HAND_POSES[hand].items()
        if humanoid.SIDE_OF[bone] == side
    }
    return StoredPose(
        name,
        fingers | from_degrees(degrees),
        lift=sum(rule.height for rule in rules if isinstance(rule, Lift)),
        support=support,
        contacts=tuple(rule for rule in rules if isinstance(rule, Contact)),
        planted=tuple(chain for chain in humanoid.CHAINS if chain.end in rules),
        touches=tuple(rule for rule in rules if isinstance(rule, Touch)),
        handle=next((rule for rule in rules if isinstance(rule, SharedHandle)), None),
    )


def both(joint: str, part: str) -> list[Contact]:
    """Returns the same contact rule for the left and the right side."""
    return list(map(Contact, humanoid.PAIRS[joint], humanoid.PAIRS[part]))
