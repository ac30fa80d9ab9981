"""Poses for two figures."""

from ..pair_poses import Hold, PairPose
from .notation import Lift, pose

LEGS_AT_EASE = {"UpperLeg": (0, -3, 7), "Foot": (0, 3, 0)}
# The left foot is ahead.
STEP = {"leftUpperLeg": (-14, -3, 8), "leftLowerLeg": (10, 0, 0), "leftFoot": (4, 3, 0)}
STEP |= {"rightUpperLeg": (6, -3, 10), "rightLowerLeg": (5, 0, 0), "rightFoot": (-11, 3, 0)}
ARMS_AT_EASE = {"UpperArm": (3, -9, -10), "LowerArm": (-16, 0, 0)}

# fmt: off
POSES = (
    PairPose("Handshake", (
        pose("", "leftFoot", ("Relaxed", "Cup"), "rightFoot", **STEP, **ARMS_AT_EASE,
             spine=(5, 0, 4), chest=(3, 0, 6), head=(-5, 0, -8),
             rightUpperArm=(-32, 0, -24), rightLowerArm=(-56, 0, 12), rightHand=(10, 0, 0)),
        pose("", "leftFoot", ("Relaxed", "Cup"), "rightFoot", **STEP, **ARMS_AT_EASE,
             spine=(3, 0, 4), chest=(1, 0, 6), head=(-2, 4, -8),
             rightUpperArm=(-32, 0, -24), rightLowerArm=(-56, 0, 12), rightHand=(10, 0, 0)),
    ), (0, -0.52), 180, (Hold(1, "rightHand", "rightHand", (0.5, 0, -0.1)),)),
    PairPose("High Five", (
        pose("", "leftFoot", ("Fist", "Flat"), "rightFoot", **STEP, leftUpperArm=(14, -16, 0), leftLowerArm=(-45, 0, 0),
             spine=(-2, 4, 4), chest=(-4, 5, 8), neck=(-8, -3, -4), head=(-10, -3, -6),
             rightUpperArm=(-112, -14, -8), rightLowerArm=(-48, 0, -80), rightHand=(0, -12, 0)),
        pose("", "leftFoot", ("Open", "Flat"), "rightFoot", **STEP, leftUpperArm=(18, -24, 0), leftLowerArm=(-25, 0, 0),
             spine=(-2, 4, 4), chest=(-4, 5, 8), neck=(-8, -3, -4), head=(-10, -3, -6),
             rightUpperArm=(-112, -14, -8), rightLowerArm=(-48, 0, -80), rightHand=(0, -12, 0)),
    ), (-0.18, -0.43), 180, (Hold(1, "rightHand", "rightHand", (0.5, 0, -0.1)),)),
    PairPose("Hug", (
        pose("", "leftFoot", ("Open", "Open"), "rightFoot", UpperLeg=(-6, -5, 12), Foot=(1, 5, 0),
             hips=(5, 0, 0), spine=(3, 0, 0), chest=(2, 0, 0), neck=(8, -9, 8), head=(4, -8, 16),
             UpperArm=(-35, -28, -45), LowerArm=(-75, 0, 10), Hand=(0, 15, 0)),
        pose("", "leftFoot", ("Open", "Open"), "rightFoot", UpperLeg=(-6, -5, 12), Foot=(1, 5, 0),
             hips=(5, 0, 0), spine=(2, 0, 0), neck=(8, -9, 8), head=(4, -8, 16),
             UpperArm=(-92, -40, -75), LowerArm=(-75, 0, 10), Hand=(0, 15, 0)),
    ), (-0.05, -0.2), 180, (
        Hold(0, "leftHand", "spine", (-0.3, 0.5, 0.1)), Hold(0, "rightHand", "spine", (0.35, 0.5, -0.05)),
        Hold(1, "leftHand", "chest", (-0.25, 0.5, 0.15)), Hold(1, "rightHand", "chest", (0.3, 0.5, 0.1)),
    ), has_taller_second=True),
    PairPose("Piggyback", (
        pose("", "leftFoot", "rightFoot", hips=(20, 0, 0), spine=(9, 0, 0), chest=(3, 0, 0), neck=(-12, 0, 0),
             head=(-12, 0, 0), UpperLeg=(-34, -7, 10), LowerLeg=(24, 0, 0), Foot=(-10, 6, 0),
             UpperArm=(12, -42, -25), LowerArm=(-75, 0, 40)),
        pose("", "leftFoot", ("Open", "Open"), Lift(0.24), hips=(24, 0, 0), neck=(-8, 8, 0), head=(-10, 6, 8),
             UpperLeg=(-80, -46, 12), LowerLeg=(90, 0, 0), Foot=(20, 0, 0), UpperArm=(-45, -40, -30),
             LowerArm=(-105, 0, -50)),
    ), (0, 0.12), 0, (
        Hold(1, "hips", "spine", (0, 0.5, -0.1)),
        Hold(1, "leftHand", "chest", (0.3, -0.1, 0.5)), Hold(1, "rightHand", "chest", (-0.3, -0.1, 0.5)),
        Hold(0, "leftHand", "leftUpperLeg", (0.5, 0.2, -0.3)), Hold(0, "rightHand", "rightUpperLeg", (-0.5, 0.2, -0.3)),
    )),
    PairPose("Hold Hands", (
        pose("", "leftFoot", ("Cup", "Relaxed"), "rightFoot", **STEP, **ARMS_AT_EASE, neck=(0, 0, 12), head=(2, 3, 18),
             leftUpperArm=(-4, -17, -30), leftLowerArm=(-14, 0, -55)),
        pose("", "leftFoot", ("Relaxed", "Cup"), "rightFoot", **STEP, **ARMS_AT_EASE, neck=(0, 0, -12),
             head=(0, -4, -16), rightUpperArm=(2, -17, 30), rightLowerArm=(-10, 0, 55)),
    ), (0.42, 0), 0, (Hold(1, "rightHand", "leftHand", (-0.5, 0, -0.1)),)),
    PairPose("Side by Side", (
        pose("", "leftFoot", ("Relaxed", "Relaxed"), "rightFoot", **LEGS_AT_EASE, **ARMS_AT_EASE,
             spine=(0, 3, 0), chest=(0, -2, 3), head=(0, 6, 6), leftUpperArm=(4, -88, -15), leftLowerArm=(-45, 0, 20)),
        pose("", "leftFoot", ("Relaxed", "Open"), "rightFoot", **LEGS_AT_EASE, **ARMS_AT_EASE,
             spine=(0, -4, 0), neck=(0, -7, 0), head=(0, -9, -5), rightUpperArm=(-22, 0, -50),
             rightLowerArm=(-40, 0, 0)),
    ), (0.235, -0.075), 0, (Hold(0, "leftHand", "chest", (0.42, 0.2, 0.42)),)),
    PairPose("Waltz", (
        pose("", "leftFoot", ("Cup", "Flat"), "rightFoot", **STEP, chest=(-4, 0, 0), neck=(-3, 0, 10), head=(-4, 0, 14),
             leftUpperArm=(-38, -45, 35), leftLowerArm=(-80, 0, -70),
             rightUpperArm=(-45, -32, -50), rightLowerArm=(-65, 0, 10)),
        pose("", "rightFoot", ("Open", "Cup"), "leftFoot", leftUpperLeg=(-6, -3, 8), leftLowerLeg=(8, 0, 0),
             leftFoot=(-2, 3, 0), rightUpperLeg=(16, -3, 8), rightLowerLeg=(12, 0, 0), rightFoot=(8, 3, 0),
             rightToes=(-36, 0, 0), spine=(-6, 0, 0), chest=(-8, 0, 0), neck=(-4, 3, 16), head=(-4, 4, 22),
             leftUpperArm=(-55, -55, -40), leftLowerArm=(-100, 0, -30),
             rightUpperArm=(-38, -45, 35), rightLowerArm=(-80, 0, -70)),
    ), (-0.04, -0.26), 180, (
        Hold(0, "rightHand", "chest", (0.4, 0.45, -0.25)), Hold(1, "leftHand", "rightUpperArm", (-0.5, 0, 0.4)),
        Hold(1, "rightHand", "leftHand", (-0.5, 0, -0.1)),
    )),
    PairPose("Comfort", (
        pose("", "leftFoot", ("Open", "Open"), "rightFoot", **LEGS_AT_EASE,
             spine=(9, 0, 0), chest=(12, 0, 0), neck=(16, 0, 0), head=(18, 0, -5), UpperArm=(-14, -6, -30),
             LowerArm=(-38, 0, 0)),
        pose("", "leftFoot", ("Relaxed", "Open"), "rightFoot", **STEP, **ARMS_AT_EASE,
             spine=(7, 0, 0), chest=(4, 0, 5), neck=(6, 8, -4), head=(6, 10, -8),
             rightUpperArm=(-62, -24, -10), rightLowerArm=(-68, 0, -65)),
    ), (0.3, -0.02), -80, (Hold(1, "rightHand", "chest", (0.3, 0.3, 0.42)),)),
)
# fmt: on
