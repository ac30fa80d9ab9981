"""Holds the match between a skeleton's joints and the humanoid bones. Both directions of retargeting use it."""

from dataclasses import dataclass

from ..math import rotations as rot
from ..math.arrays import Quaternions, WorldRotations


@dataclass(frozen=True)
class RigMap:
    """The result of `bone_matching.match`. Joints are numbered as in the capture that it was given."""

    # The names of all the joints, made unique.
    names: list[str]
    # The joint of each humanoid bone: the hips, chest, head and limbs, and any collarbones, toes and fingers. The chest
    # may share the hips' joint, the head may share the chest's, and a hand or a foot may be a tip.
    joints: dict[str, int]
    # The joint at the far end of each of those bones, if the skeleton has one.
    ends: dict[str, int]
    # For each humanoid bone, the constant rotation from the joint's axes to a figure part's, found from the rest pose.
    neutrals: dict[str, Quaternions]
    # The rotation from a figure's axes to the world's, as the skeleton stands at rest.
    facing: WorldRotations
    # Sentences for the user about matches that may be wrong.
    doubts: list[str]

    def name_of(self, bone: str) -> str:
        return self.names[self.joints[bone]]

    def orientation(self, bone: str, turns: WorldRotations) -> WorldRotations:
        """Converts world rotations of the bone's joint to orientations of a figure's part."""
        return rot.multiply(turns, self.neutrals[bone])

    def turn(self, bone: str, orientations: WorldRotations) -> WorldRotations:
        """Converts orientations of a figure's part to world rotations of the bone's joint."""
        return rot.multiply(orientations, rot.inverse(self.neutrals[bone]))
