"""The table of the Mannequin body. Lengths are fractions of its height, and its joint heights are those of Adult.

Each part has a ball around its own joint and ends just before the next joint, so that bending opens no gap.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from .body import FACE, Body, FaceLandmarks, Part, paired
from .surfaces import Surface, Triple, ball, line_on, loft, rod

WOOD = (0.72, 0.47, 0.22)
DARK_WOOD = (0.2, 0.1, 0.04)

# Each row names the sliders that stretch a part along X, Y and Z. A slider that is named twice is squared.
# The hips need that: the body has no bust or muscles, so only its outline shows a woman or a man.
_HIPS_SLIDERS = ("build hip_width hip_width", "build hip_width", "")
_WAIST_SLIDERS = ("build waist", "build waist", "")
_CHEST_SLIDERS = ("build shoulder_width", "build", "")
_ARM_SLIDERS = ("build", "build", "arm_length")
_HAND_SLIDERS = ("arm_length",) * 3
_THIGH_SLIDERS = ("build hip_width", "build hip_width", "leg_length")
_SHIN_SLIDERS = ("build", "build", "leg_length")
_FOOT_SLIDERS = ("build", "", "")

ARM_X = 0.105  # fraction of the height
LEG_X = 0.048  # fraction of the height
EYE_LEVEL = 0.936  # fraction of the height
# A finger segment ends thinner than the ball of the next segment, so that the ball shows as a knuckle.
KNUCKLE_TAPER = 0.86  # fraction of the ball's radius


def _part(
    name: str, parent: str | None, joint: Triple, paint: str, sliders: tuple[str, str, str], shape: Surface
) -> Part:
    surface, centre, size = shape.in_unit_cube()
    return Part(name, parent, centre, size, joint, paint, sliders, has_face=bool(shape.marked), surface=surface)


def _digit(stems: Sequence[str], joints: Sequence[Triple], radii: Sequence[float]) -> list[Part]:
    """Builds the parts of a finger or a thumb. The last of `joints` is the fingertip."""
    parts = []
    segments = zip(stems, ("Hand", *stems), pairwise(joints), pairwise(radii))
    for stem, parent, (start, end), (start_radius, next_radius) in segments:
        end_radius = KNUCKLE_TAPER * next_radius if stem != stems[-1] else next_radius
        parts.append(_part(stem, parent, start, "skin", _HAND_SLIDERS, rod(start, end, (start_radius, end_radius))))
    return parts


def _finger(name: str, y: float, z: float, length: float, radius: float) -> list[Part]:
    joints = [(ARM_X, y, z - length * share) for share in (0, 0.47, 0.77, 1)]
    stems = [name + bone for bone in ("Proximal", "Intermediate", "Distal")]
    return _digit(stems, joints, [radius * share for share in (1, 0.93, 0.85, 0.76)])


# fmt: off
def _head() -> Surface:
    skull = loft("Z", [
        (.877, 0, -.027, .017, .018), (.886, 0, -.021, .027, .028), (.899, 0, -.014, .035, .039),
        (.916, 0, -.006, .041, .049), (EYE_LEVEL, 0, -.002, .045, .055), (.956, 0, 0, .046, .057),
    ], (.006, .044), 20, dome=4)
    x, y, z = skull.vertices.T
    front = skull.vertices[(np.abs(x) < 1e-9) & (y < 1e-9)]
    eyes = skull.vertices[(np.abs(z - EYE_LEVEL) < 1e-9) & (y < 0)]
    middle = (0, -.005, EYE_LEVEL)
    nose = loft("Z", [(.911, 0, -.055, .0085, .0105), (.92, 0, -.055, .006, .008), (.934, 0, -.0545, .0028, .004)],
                (.004, .004), 8)
    ear = ball((.0445, .006, .928), (.004, .009, .014), 8)
    return (skull + nose + ear + ear.mirrored() + line_on(front[front[:, 2].argsort()], middle, .0013)
            + line_on(eyes[eyes[:, 0].argsort()], middle, .0013))


MANNEQUIN = Body("Mannequin", "A drawing mannequin of 51 shaped parts, with fingers, collarbones and toes", 1.75, (
    _part("hips", None, (0, 0, .53), "bottom", _HIPS_SLIDERS, loft("Z", [
        (.496, 0, .007, .028, .04), (.51, 0, .01, .058, .056), (.53, 0, .01, .083, .062), (.551, 0, .007, .09, .061),
        (.575, 0, .003, .084, .056), (.598, 0, 0, .073, .05),
    ], (.011, .012), 24, 2.2)),
    _part("spine", "hips", (0, 0, .602), "top", _WAIST_SLIDERS, loft("Z", [
        (.598, 0, 0, .067, .046), (.62, 0, -.002, .067, .05), (.65, 0, -.003, .063, .049), (.7, 0, 0, .06, .046),
    ], (.035, .035), 20, 2.15)),
    _part("chest", "spine", (0, 0, .698), "top", _CHEST_SLIDERS, loft("Z", [
        (.676, 0, -.002, .066, .051), (.703, 0, -.004, .074, .059), (.736, 0, -.006, .082, .066),
        (.768, 0, -.006, .088, .068), (.795, 0, -.002, .089, .062), (.817, 0, .003, .08, .049),
        (.835, 0, .008, .052, .036),
    ], (.012, .013), 24, 2.25)),
    _part("neck", "chest", (0, .004, .838), "skin", ("build", "build", ""),
          rod((0, .006, .838), (0, .003, .888), (.028, .024), 12)),
    _part("head", "neck", (0, .004, .878), "skin", ("head_size",) * 3, _head()),
    *paired(
        _part("Shoulder", "chest", (.02, .002, .82), "top", _CHEST_SLIDERS,
              rod((.026, .008, .828), (.088, .002, .817), (.024, .022), 12)),
        _part("UpperArm", "Shoulder", (ARM_X, 0, .818), "top", _ARM_SLIDERS,
              ball((ARM_X, 0, .816), .027, 16) + loft("Z", [
            (.652, ARM_X, 0, .019, .02), (.68, ARM_X, 0, .022, .025), (.72, ARM_X, 0, .0255, .03),
            (.76, ARM_X + .001, 0, .0265, .031), (.795, ARM_X + .001, 0, .0255, .028),
        ], (.009, .018), 16)),
        _part("LowerArm", "UpperArm", (ARM_X, 0, .632), "skin", _ARM_SLIDERS,
              ball((ARM_X, 0, .632), .0195) + loft("Z", [
            (.499, ARM_X, 0, .011, .014), (.525, ARM_X, 0, .014, .017), (.56, ARM_X, 0, .019, .022),
            (.592, ARM_X, 0, .0215, .024), (.612, ARM_X, 0, .019, .021),
        ], (.006, .009), 16)),
        _part("Hand", "LowerArm", (ARM_X, 0, .486), "skin", _HAND_SLIDERS,
              ball((ARM_X, 0, .486), .012) + loft("Z", [
            (.432, ARM_X, 0, .0068, .0238), (.445, ARM_X, 0, .0082, .0245), (.462, ARM_X, 0, .0095, .0215),
            (.475, ARM_X, 0, .0088, .015),
        ], (.004, .005), 12, 3)),
        *_digit(("ThumbMetacarpal", "ThumbProximal", "ThumbDistal"),
                [(ARM_X - .003, y, z) for y, z in ((-.011, .47), (-.027, .452), (-.036, .436), (-.042, .425))],
                (.0095, .0072, .0063, .0054)),
        *_finger("Index", -.018, .428, .0445, .0058),
        *_finger("Middle", -.006, .427, .049, .006),
        *_finger("Ring", .006, .428, .0455, .0057),
        *_finger("Little", .0175, .431, .0365, .0052),
        _part("UpperLeg", "hips", (LEG_X, 0, .53), "bottom", _THIGH_SLIDERS, loft("Z", [
            (.311, LEG_X, 0, .028, .03), (.35, LEG_X, -.001, .034, .038), (.405, LEG_X + .001, -.003, .041, .047),
            (.455, LEG_X + .002, -.002, .045, .051), (.495, LEG_X + .002, 0, .0455, .051),
            (.526, LEG_X + .001, .001, .044, .047),
        ], (.012, .042), 16, dome=3)),
        _part("LowerLeg", "UpperLeg", (LEG_X, 0, .285), "bottom", _SHIN_SLIDERS,
              ball((LEG_X, 0, .285), .028, 16) + loft("Z", [
            (.057, LEG_X, .001, .015, .017), (.09, LEG_X, .002, .017, .019), (.14, LEG_X, .005, .024, .026),
            (.19, LEG_X, .008, .031, .035), (.225, LEG_X, .007, .031, .035), (.257, LEG_X, .002, .026, .028),
        ], (.007, .012), 16)),
        # The toe joint is just above the floor, so that the foot can pivot there while the toes carry the weight.
        _part("Foot", "LowerLeg", (LEG_X, 0, .039), "shoes", _FOOT_SLIDERS,
              ball((LEG_X, 0, .039), .017) + loft("Y", [
            (-.071, LEG_X + .002, .0125, .0255, .0096), (-.05, LEG_X + .002, .0145, .025, .015),
            (-.022, LEG_X + .001, .0185, .022, .023), (.004, LEG_X, .017, .019, .023), (.025, LEG_X, .013, .0165, .021),
        ], (.009, .011), 12, 2.5).flattened()),
        _part("Toes", "Foot", (LEG_X + .002, -.073, .012), "shoes", _FOOT_SLIDERS, loft("Y", [
            (-.103, LEG_X - .002, .006, .021, .008), (-.089, LEG_X + .001, .0085, .0265, .011),
            (-.076, LEG_X + .002, .011, .0275, .0125),
        ], (.011, .007), 12, 2.6).flattened()),
    ),
), {"top": WOOD, "bottom": WOOD, "skin": WOOD, "shoes": WOOD, FACE: DARK_WOOD},
    FaceLandmarks((0, -.0655, .911), (.018, -.0525, EYE_LEVEL), (.0485, .006, .928)))
# fmt: on
