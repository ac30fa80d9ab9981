"""The poses that come with HumanGL."""

from ..body import humanoid
from .humanoid_poses import Degrees, from_degrees
from .stored_poses import Contact, StoredPose


def _pose(name: str, support: str, *contacts: Contact, **degrees: Degrees) -> StoredPose:
    return StoredPose(name, from_degrees(degrees), support=support, contacts=contacts)


def _both(joint: str, part: str) -> list[Contact]:
    return list(map(Contact, humanoid.PAIRS[joint], humanoid.PAIRS[part]))


# fmt: off
_AT_EASE = {"UpperArm": (3, -7, -10), "LowerArm": (-14, 0, 0), "UpperLeg": (0, -3, 7), "Foot": (0, 3, 0)}
LIBRARY = {pose.name.upper().replace(" ", "_"): pose for pose in (
    _pose("T", "leftFoot", UpperArm=(0, -90, 0)),
    _pose("A", "leftFoot", UpperArm=(0, -42, 0), UpperLeg=(0, -5, 0), Foot=(0, 5, 0)),
    _pose("Stand", "leftFoot", **_AT_EASE),
    _pose("Sit", "leftFoot", spine=(3, 0, 0), head=(-3, 0, 0), UpperLeg=(-90, -6, 0), LowerLeg=(90, 0, 0),
          UpperArm=(-7, -2, -18), LowerArm=(-72, 0, -78), Hand=(0, -15, 0)),
    _pose("Sit on Floor", "hips", *_both("UpperLeg", "Foot"), *_both("UpperArm", "Hand"),
          hips=(-28, 0, 0), spine=(4, 0, 0), neck=(12, 0, 0), head=(10, 0, 0),
          leftUpperLeg=(-62, -8, 10), leftLowerLeg=(3, 0, 0), leftFoot=(15, 0, 0),
          rightUpperLeg=(-108, -5, 0), rightLowerLeg=(95, 0, 0), rightFoot=(41, 0, 0),
          UpperArm=(52, -14, 0), LowerArm=(-4, 0, 0), Hand=(0, -60, 0)),
    _pose("Kneel", "rightUpperLeg",
          Contact("rightLowerLeg", "rightFoot"), Contact("leftUpperLeg", "leftFoot", "leftLowerLeg"),
          spine=(5, 0, 0), head=(-5, 0, 0), rightUpperLeg=(5, 0, 0), rightLowerLeg=(100, 0, 0), rightFoot=(10, 0, 0),
          leftUpperLeg=(-88, -5, 0), leftLowerLeg=(88, 0, 0), leftUpperArm=(-12, -4, -20), leftLowerArm=(-78, 0, -78),
          leftHand=(0, -8, 0), rightUpperArm=(2, -8, -10), rightLowerArm=(-14, 0, 0)),
    _pose("Crouch", "leftFoot", hips=(20, 0, 0), spine=(14, 0, 0), chest=(6, 0, 0), neck=(-16, 0, 0), head=(-16, 0, 0),
          UpperLeg=(-116, -10, 8), LowerLeg=(130, 0, 0), Foot=(-34, 0, 0),
          UpperArm=(-62, -14, -25), LowerArm=(-62, 0, -30)),
    _pose("Lie", "chest", *_both("UpperLeg", "Foot"), *_both("UpperArm", "Hand"),
          hips=(-90, 0, 0), UpperLeg=(2, -5, 15), Foot=(22, 0, 0), UpperArm=(5, -18, 0), LowerArm=(-3, 0, 0)),
    _pose("Wave", "leftFoot", **_AT_EASE, head=(0, -6, -6), chest=(0, 3, 0),
          rightUpperArm=(-22, -88, 80), rightLowerArm=(-68, 0, -70), rightHand=(8, 0, 0)),
    _pose("Point", "leftFoot", **_AT_EASE, chest=(0, 0, -4), neck=(0, 0, -6), head=(-3, 0, -8),
          rightUpperArm=(-94, -24, -15), rightLowerArm=(-3, 0, 0)),
    _pose("Run", "rightFoot", hips=(10, 0, -6), spine=(3, 0, 6), chest=(0, 0, 10), head=(-10, 0, -8),
          leftUpperLeg=(-72, 0, 4), leftLowerLeg=(88, 0, 0), leftFoot=(8, 0, 0),
          rightUpperLeg=(16, 0, 0), rightLowerLeg=(20, 0, 0), rightFoot=(10, 0, 0),
          leftUpperArm=(42, -10, 0), leftLowerArm=(-80, 0, 0), rightUpperArm=(-48, -6, -15), rightLowerArm=(-95, 0, 0)),
    _pose("Guard", "rightFoot", Contact("leftLowerLeg", "leftFoot", "leftFoot"),
          hips=(4, 0, 25), spine=(6, 0, 0), chest=(5, 0, -5), neck=(0, 0, -8), head=(2, 0, -12),
          rightUpperLeg=(-32, -16, 12), rightLowerLeg=(32, 0, 0), rightFoot=(-8, 10, 0),
          leftUpperLeg=(-4, -16, 4), leftLowerLeg=(32, 0, 0), leftFoot=(-30, 12, 0),
          rightUpperArm=(-58, -16, 0), rightLowerArm=(-105, 0, 0),
          leftUpperArm=(-36, 6, -14), leftLowerArm=(-136, 0, 0)),
)}
# fmt: on
