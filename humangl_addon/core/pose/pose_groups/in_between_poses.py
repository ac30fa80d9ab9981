"""Poses that beats pass through, and that the library does not show."""

from ...anim.humanoid_poses import Degrees
from .notation import pose

SEATED: dict[str, Degrees] = {
    "hips": (-22, 0, 0),
    "spine": (20, 0, 0),
    "chest": (6, 0, 0),
    "neck": (0, 0, 0),
    "head": (-3, 0, 0),
    "UpperArm": (-12, -6, -18),
    "LowerArm": (-55, 0, -78),
    "Hand": (0, -15, 0),
    "UpperLeg": (-68, -4, 0),
    "LowerLeg": (82, 0, 0),
    "Foot": (14, 0, 0),
}
HANDS_ON_BELLY: dict[str, Degrees] = {"UpperArm": (-8, -10, -62), "LowerArm": (-72, 0, -20), "Hand": (0, 5, 0)}
# The figure sits on a bed with its legs stretched out on it.
LEGS_UP: dict[str, Degrees] = SEATED | {
    "hips": (-34, 0, 0),
    "spine": (18, 0, 0),
    "chest": (9, 0, 0),
    "head": (4, 0, 0),
    "UpperLeg": (-61, -3, 0),
    "LowerLeg": (10, 0, 0),
    "Foot": (18, 0, 0),
}
# An arm takes one of these poses to get past an obstacle.
AVOIDING_ARMS: tuple[dict[str, Degrees], ...] = (
    # Close to the side.
    {"UpperArm": (-4, -2, -14), "LowerArm": (-22, 0, 0), "Hand": (0, 4, 0)},
    # In front of the hips.
    {"UpperArm": (-16, 0, -48), "LowerArm": (-48, 0, -40), "Hand": (0, 0, 0)},
    # In the lap, with the elbow beside the body and in front of it.
    {"UpperArm": (0, -8, -58), "LowerArm": (-76, 0, -35), "Hand": (0, 0, 0)},
    {"UpperArm": (-18, 0, -62), "LowerArm": (-72, 0, -30), "Hand": (0, 0, 0)},
    # At the belly.
    {"UpperArm": (-12, -4, -62), "LowerArm": (-105, 0, -20), "Hand": (0, 0, 0)},
    # Over a table.
    {"UpperArm": (-45, -8, -48), "LowerArm": (-72, 0, -70), "Hand": (0, 0, 0)},
    # At the chest, with the elbow low and raised.
    {"UpperArm": (-20, 0, -45), "LowerArm": (-128, 0, -20), "Hand": (0, 0, 0)},
    {"UpperArm": (-58, 0, -60), "LowerArm": (-108, 0, -40), "Hand": (0, 0, 0)},
    # At the shoulder, from where the hand can go above a table or below it.
    {"UpperArm": (14, -10, -25), "LowerArm": (-128, 0, -20), "Hand": (0, 0, 0)},
    # High over a table.
    {"UpperArm": (-100, -6, -65), "LowerArm": (-85, 0, -40), "Hand": (0, 0, 0)},
    {"UpperArm": (-72, -6, -65), "LowerArm": (-70, 0, -50), "Hand": (0, 0, 0)},
    # With the elbow in front of the body, which makes the figure as narrow as its shoulders.
    {"UpperArm": (-38, 14, -30), "LowerArm": (-35, 0, -40), "Hand": (0, 0, 0)},
    {"UpperArm": (-50, 16, -30), "LowerArm": (-110, 0, -20), "Hand": (0, 0, 0)},
)
# fmt: off
SITTING_ON_ONE_HIP = pose(
    "On a Hip", "hips", ("Flat", "Flat"), "leftFoot", "rightFoot", "rightHand",
    hips=(8, -42, 0), spine=(16, 12, 0), chest=(8, 8, 0), neck=(-6, 8, 0), head=(-6, 8, 0),
    leftUpperLeg=(-92, 0, -14), leftLowerLeg=(118, 0, 0), leftFoot=(30, 0, 0),
    rightUpperLeg=(-96, -4, 40), rightLowerLeg=(118, 0, 0), rightFoot=(30, 0, 0),
    leftUpperArm=(-42, 0, -30), leftLowerArm=(-45, 0, -60),
    rightUpperArm=(-28, -42, -10), rightLowerArm=(-30, 0, -60), rightHand=(0, -60, 0),
)
# fmt: on
