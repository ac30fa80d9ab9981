"""The table of the Mannequin body. Lengths are fractions of its height, and its joint heights are those of Adult.

Each part has a ball around its own joint and ends just before the next joint, so that bending opens no gap.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from ..math.arrays import Vectors
from .body import FACE, Body, FaceLandmarks, Part, paired
from .limits import Limit
from .surfaces import Surface, Triple, ball, line_on, loft, rod
from .traits import BUST, MANNEQUIN_TRAITS

WOOD = (0.72, 0.47, 0.22)
DARK_WOOD = (0.2, 0.1, 0.04)

# Each row names the sliders that stretch a part along X, Y and Z. A slider that is named twice is squared.
# The hips need that: their outline does most to show a woman or a man.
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
FINE_ERROR = 0.0006  # fraction of the height by which a fine mesh may miss the smooth outline
RIGID = Limit((0, 0), (0, 0), (0, 0))


def _part(
    name: str, parent: str | None, joint: Triple, paint: str, sliders: tuple[str, str, str], shape: Surface
) -> Part:
    surface, centre, size = shape.in_unit_cube()
    return Part(name, parent, centre, size, joint, paint, sliders, has_face=bool(shape.marked), surface=surface)


def _digit(stems: Sequence[str], joints: Sequence[Triple], radii: Sequence[float], is_fine: bool) -> list[Part]:
    """Builds the parts of a finger or a thumb. The last of `joints` is the fingertip."""
    parts = []
    segments = zip(stems, ("Hand", *stems), pairwise(joints), pairwise(radii))
    for stem, parent, (start, end), (start_radius, next_radius) in segments:
        end_radius = KNUCKLE_TAPER * next_radius if stem != stems[-1] else next_radius
        shape = rod(start, end, (start_radius, end_radius), min_dome=3 if is_fine else 2)
        parts.append(_part(stem, parent, start, "skin", _HAND_SLIDERS, shape))
    return parts


def _finger(name: str, y: float, z: float, length: float, radius: float, is_fine: bool) -> list[Part]:
    joints = [(ARM_X, y, z - length * share) for share in (0, 0.47, 0.77, 1)]
    stems = [name + bone for bone in ("Proximal", "Intermediate", "Distal")]
    return _digit(stems, joints, [radius * share for share in (1, 0.93, 0.85, 0.76)], is_fine)


# fmt: off
def _bust() -> Surface:
    """Builds two lobes, which are full below and slope into the chest above."""
    lobe = loft("Z", [
        (.73, .037, -.06, .034, .036), (.746, .037, -.06, .041, .045), (.768, .036, -.052, .04, .039),
        (.792, .034, -.038, .033, .026),
    ], (.018, .012), 20, max_error=FINE_ERROR)
    return lobe + lobe.mirrored()


def _coarse_head() -> Surface:
    skull = loft("Z", [
        (.877, 0, -.027, .017, .018), (.886, 0, -.021, .027, .028), (.899, 0, -.014, .035, .039),
        (.916, 0, -.006, .041, .049), (EYE_LEVEL, 0, -.002, .045, .055), (.956, 0, 0, .046, .057),
    ], (.006, .044), 20, dome=4)
    nose = loft("Z", [(.911, 0, -.055, .0085, .0105), (.92, 0, -.055, .006, .008), (.934, 0, -.0545, .0028, .004)],
                (.004, .004), 8)
    x, y, _ = skull.vertices.T
    return _head(skull, nose, 8, skull.vertices[(np.abs(x) < 1e-9) & (y < 1e-9)])


def _fine_head() -> Surface:
    """The jaw is fuller and the nose smaller than on the coarse head, so that it also looks right on a chibi."""
    sides = 36
    skull = loft("Z", [
        (.873, 0, -.021, .013, .014), (.882, 0, -.016, .028, .032), (.897, 0, -.01, .038, .046),
        (.916, 0, -.005, .0438, .0545), (EYE_LEVEL, 0, -.002, .0458, .057), (.948, 0, -.001, .046, .058),
        (.9658, 0, -.001, .0432, .0545), (.9814, 0, -.001, .0352, .0444), (.993, 0, -.001, .023, .029),
    ], (.002, .007), sides, dome=1, max_error=FINE_ERROR / 4)
    nose = loft("Z", [(.9125, 0, -.058, .0058, .0075), (.918, 0, -.058, .0046, .006), (.926, 0, -.0575, .0025, .003)],
                (.004, .003), 12, dome=3)
    # Each ring starts at the front, and the two poles come last.
    return _head(skull, nose, 12, np.concatenate([skull.vertices[:-2:sides], skull.vertices[-1:]]))


def _head(skull: Surface, nose: Surface, ear_sides: int, midline: Vectors) -> Surface:
    _, y, z = skull.vertices.T
    eyes = skull.vertices[(np.abs(z - EYE_LEVEL) < 1e-9) & (y < 0)]
    middle = (0, -.005, EYE_LEVEL)
    ear = ball((.0445, .006, .928), (.004, .009, .014), ear_sides)
    return (skull + nose + ear + ear.mirrored() + line_on(midline[midline[:, 2].argsort()], middle, .0013)
            + line_on(eyes[eyes[:, 0].argsort()], middle, .0013))


def _table(is_fine: bool) -> tuple[Part, ...]:
    """Saved figures have the coarse meshes, and are compared with them to find edits. So those must never change."""
    def sides(coarse: int, fine: int) -> int:
        return fine if is_fine else coarse

    smooth = partial(loft, max_error=FINE_ERROR if is_fine else None)
    # The fine forearm and thigh curve a little away from each other, so that a hanging arm touches nothing.
    forearm = [
        (.499, ARM_X + .0015, 0, .011, .014), (.525, ARM_X + .0045, 0, .0135, .017),
        (.56, ARM_X + .003, 0, .018, .022),
    ] if is_fine else [(.499, ARM_X, 0, .011, .014), (.525, ARM_X, 0, .014, .017), (.56, ARM_X, 0, .019, .022)]
    thigh = [
        (.455, LEG_X + .0005, -.002, .0437, .051), (.487, LEG_X + .0005, 0, .044, .051),
        (.523, LEG_X + .002, .001, .0455, .0475),
    ] if is_fine else [
        (.455, LEG_X + .002, -.002, .045, .051), (.495, LEG_X + .002, 0, .0455, .051),
        (.526, LEG_X + .001, .001, .044, .047),
    ]
    return (
        _part("hips", None, (0, 0, .53), "bottom", _HIPS_SLIDERS, smooth("Z", [
            (.496, 0, .007, .028, .04), (.51, 0, .01, .058, .056), (.53, 0, .01, .083, .062),
            (.551, 0, .007, .09, .061), (.575, 0, .003, .084, .056), (.598, 0, 0, .073, .05),
        ], (.011, .012), sides(24, 32), 2.2)),
        _part("spine", "hips", (0, 0, .602), "top", _WAIST_SLIDERS, smooth("Z", [
            (.598, 0, 0, .067, .046), (.62, 0, -.002, .067, .05), (.65, 0, -.003, .063, .049), (.7, 0, 0, .06, .046),
        ], (.035, .035), sides(20, 28), 2.15)),
        _part("chest", "spine", (0, 0, .698), "top", _CHEST_SLIDERS, smooth("Z", [
            (.676, 0, -.002, .066, .051), (.703, 0, -.004, .074, .059), (.736, 0, -.006, .082, .066),
            (.768, 0, -.006, .088, .068), (.795, 0, -.002, .089, .062), (.817, 0, .003, .08, .049),
            (.835, 0, .008, .052, .036),
        ], (.012, .013), sides(24, 32), 2.25)),
        _part("neck", "chest", (0, .004, .838), "skin", ("build", "build", ""),
              rod((0, .006, .838), (0, .003, .888), (.028, .024), sides(12, 16))),
        _part("head", "neck", (0, .004, .878), "skin", ("head_size",) * 3, _fine_head() if is_fine else _coarse_head()),
        *paired(
            _part("Shoulder", "chest", (.02, .002, .82), "top", _CHEST_SLIDERS,
                  rod((.026, .008, .828), (.088, .002, .817), (.024, .022), sides(12, 16))),
            _part("UpperArm", "Shoulder", (ARM_X, 0, .818), "top", _ARM_SLIDERS,
                  ball((ARM_X, 0, .816), .027, sides(16, 20)) + smooth("Z", [
                (.652, ARM_X, 0, .019, .02), (.68, ARM_X, 0, .022, .025), (.72, ARM_X, 0, .0255, .03),
                (.76, ARM_X + .001, 0, .0265, .031), (.795, ARM_X + .001, 0, .0255, .028),
            ], (.009, .018), sides(16, 20))),
            _part("LowerArm", "UpperArm", (ARM_X, 0, .632), "skin", _ARM_SLIDERS,
                  ball((ARM_X, 0, .632), .0195, sides(12, 16)) + smooth("Z", [
                *forearm, (.592, ARM_X, 0, .0215, .024), (.612, ARM_X, 0, .019, .021),
            ], (.006, .009), sides(16, 20))),
            _part("Hand", "LowerArm", (ARM_X, 0, .486), "skin", _HAND_SLIDERS,
                  ball((ARM_X, 0, .486), .012) + smooth("Z", [
                (.432, ARM_X, 0, .0068, .0238), (.445, ARM_X, 0, .0082, .0245), (.462, ARM_X, 0, .0095, .0215),
                (.475, ARM_X, 0, .0088, .015),
            ], (.004, .005), sides(12, 16), 3)),
            *_digit(("ThumbMetacarpal", "ThumbProximal", "ThumbDistal"),
                    [(ARM_X - .003, y, z) for y, z in ((-.011, .47), (-.027, .452), (-.036, .436), (-.042, .425))],
                    (.0095, .0072, .0063, .0054), is_fine),
            *_finger("Index", -.018, .428, .0445, .0058, is_fine),
            *_finger("Middle", -.006, .427, .049, .006, is_fine),
            *_finger("Ring", .006, .428, .0455, .0057, is_fine),
            *_finger("Little", .0175, .431, .0365, .0052, is_fine),
            _part("UpperLeg", "hips", (LEG_X, 0, .53), "bottom", _THIGH_SLIDERS, smooth("Z", [
                (.311, LEG_X, 0, .028, .03), (.35, LEG_X, -.001, .034, .038), (.405, LEG_X + .001, -.003, .041, .047),
                *thigh,
            ], (.012, .045 if is_fine else .042), sides(16, 24), dome=3)),
            _part("LowerLeg", "UpperLeg", (LEG_X, 0, .285), "bottom", _SHIN_SLIDERS,
                  ball((LEG_X, 0, .285), .028, sides(16, 20)) + smooth("Z", [
                (.057, LEG_X, .001, .015, .017), (.09, LEG_X, .002, .017, .019), (.14, LEG_X, .005, .024, .026),
                (.19, LEG_X, .008, .031, .035), (.225, LEG_X, .007, .031, .035), (.257, LEG_X, .002, .026, .028),
            ], (.007, .012), sides(16, 20))),
            # The toe joint is just above the floor, so that the foot can pivot there while the toes carry the weight.
            _part("Foot", "LowerLeg", (LEG_X, 0, .039), "shoes", _FOOT_SLIDERS,
                  ball((LEG_X, 0, .039), .017) + loft("Y", [
                (-.071, LEG_X + .002, .0125, .0255, .0096), (-.05, LEG_X + .002, .0145, .025, .015),
                (-.022, LEG_X + .001, .0185, .022, .023), (.004, LEG_X, .017, .019, .023),
                (.025, LEG_X, .013, .0165, .021),
            ], (.009, .011), 12, 2.5).flattened()),
            _part("Toes", "Foot", (LEG_X + .002, -.073, .012), "shoes", _FOOT_SLIDERS, loft("Y", [
                (-.103, LEG_X - .002, .006, .021, .008), (-.089, LEG_X + .001, .0085, .0265, .011),
                (-.076, LEG_X + .002, .011, .0275, .0125),
            ], (.011, .007), 12, 2.6).flattened()),
        ),
    )
# fmt: on


def _with_fine_surfaces() -> list[Part]:
    """The coarse table gives the centres and the sizes."""
    return [
        replace(coarse, surface=replace(fine.surface, coarse=coarse.surface))
        for coarse, fine in zip(_table(is_fine=False), _table(is_fine=True))
    ]


MANNEQUIN = Body(
    "Mannequin",
    "A drawing mannequin of 52 shaped parts, with fingers, collarbones and toes",
    1.75,
    (
        *_with_fine_surfaces(),
        replace(_part(BUST, "chest", (0, -0.035, 0.755), "top", _CHEST_SLIDERS, _bust()), limit=RIGID),
    ),
    {"top": WOOD, "bottom": WOOD, "skin": WOOD, "shoes": WOOD, FACE: DARK_WOOD},
    FaceLandmarks((0, -0.0655, 0.911), (0.018, -0.0525, EYE_LEVEL), (0.0485, 0.006, 0.928)),
    MANNEQUIN_TRAITS,
)
