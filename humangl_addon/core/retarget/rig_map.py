"""The pairing of a skeleton's joints with the humanoid vocabulary. It serves motion in both directions."""

from dataclasses import dataclass

from ..math import rotations as rot
from ..math.arrays import Quaternions, WorldRotations


@dataclass(frozen=True)
class RigMap:
    """Joints are numbered as in the capture that `matching.match` was given."""

    # Of all the joints, made distinct.
    names: list[str]
    # By humanoid bone: the hips, chest, head and limbs, and any collarbones, toes and fingers.
    # The chest may be the hips' own joint, the head the chest's, and a hand or a foot may be a tip.
    joints: dict[str, int]
    # Where each of those bones ends, if the skeleton shows it.
    ends: dict[str, int]
    # By humanoid bone: the constant turn from the joint's own axes to those of a figure's part. From the rest pose.
    neutrals: dict[str, Quaternions]
    # From a figure's axes to the world's, as the skeleton stands at rest.
    facing: WorldRotations
    # Sentences for the user about matches that may be wrong.
    doubts: list[str]

    def name_of(self, bone: str) -> str:
        return self.names[self.joints[bone]]

    def orientation(self, bone: str, turns: WorldRotations) -> WorldRotations:
        """How a figure's part is turned when the bone's joint has these turns."""
        return rot.multiply(turns, self.neutrals[bone])

    def turn(self, bone: str, orientations: WorldRotations) -> WorldRotations:
        """The reverse of `orientation`."""
        return rot.multiply(orientations, rot.inverse(self.neutrals[bone]))
