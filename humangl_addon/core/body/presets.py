"""The tables of the Classic and Adult bodies, and the list of all bodies. A new body needs only a new table."""

from .body import Body, FaceLandmarks, Part, paired
from .limits import HEAD_WITH_NECK
from .mannequin import MANNEQUIN
from .traits import ADULT_TRAITS

SKIN = (0.767, 0.634, 0.591)

# Each row names the sliders that stretch a part along X, Y and Z.
_BUILD_SLIDERS = ("build", "build", "")
_HIPS_SLIDERS = ("build hip_width", "build", "")
_CHEST_SLIDERS = ("build shoulder_width", "build", "")
_ARM_SLIDERS = ("build", "build", "arm_length")
_LEG_SLIDERS = ("build", "build", "leg_length")
_FOOT_SLIDERS = ("build", "", "")

# fmt: off
CLASSIC = Body("Classic", "Ten boxes, 3 m tall: the hierarchy at its plainest", 3.0, (
    Part("torso", None, (0, 0, 2), (1, .3, 1), (0, 0, 1.5), "top", _BUILD_SLIDERS,
         merges=("hips", "spine", "chest")),
    Part("head", "torso", (0, 0, 2.75), (.5, .3, .5), (0, 0, 2.5), "skin",
         merges=("neck", "head"), limit=HEAD_WITH_NECK, has_face=True),
    *paired(
        Part("UpperArm", "torso", (.65, 0, 2.15), (.3, .3, .7), (.65, 0, 2.35), "top", _BUILD_SLIDERS,
             contact=(.5, 0, 2.5)),
        Part("LowerArm", "UpperArm", (.65, 0, 1.45), (.3, .3, .7), (.65, 0, 1.8), "skin", _BUILD_SLIDERS),
        Part("UpperLeg", "torso", (.25, 0, 1.125), (.45, .3, .75), (.25, 0, 1.5), "bottom", _BUILD_SLIDERS),
        Part("LowerLeg", "UpperLeg", (.25, 0, .375), (.45, .3, .75), (.25, 0, .75), "skin", _BUILD_SLIDERS),
    ),
), {"top": (1, 0, 0), "bottom": (0, 0, 1), "skin": SKIN, "face": (.42, .24, .19)},
    FaceLandmarks((0, -.15, 2.7), (.1, -.15, 2.8), (.25, 0, 2.76)))

# Lengths are fractions of the height. Joint heights and limb lengths come from Drillis and Contini. Boxes extend a
# little past their joints, so that bending opens no gap. The hands hang clear of the hips.
ADULT = Body("Adult", "Seventeen boxes with human proportions", 1.75, (
    Part("hips", None, (0, 0, .555), (.184, .112, .094), (0, 0, .53), "bottom", _HIPS_SLIDERS),
    Part("spine", "hips", (0, 0, .645), (.156, .098, .116), (0, 0, .602), "top", _BUILD_SLIDERS),
    Part("chest", "spine", (0, -.002, .765), (.184, .12, .15), (0, 0, .698), "top", _CHEST_SLIDERS),
    Part("neck", "chest", (0, .004, .856), (.048, .05, .056), (0, .004, .838), "skin", _BUILD_SLIDERS),
    Part("head", "neck", (0, -.005, .935), (.096, .11, .13), (0, .004, .878), "hair", ("head_size",) * 3,
         has_face=True),
    *paired(
        Part("UpperArm", "chest", (.113, 0, .732), (.046, .056, .212), (.113, 0, .818), "top", _ARM_SLIDERS,
             contact=(.092, 0, .838)),
        Part("LowerArm", "UpperArm", (.113, 0, .565), (.038, .046, .158), (.113, 0, .632), "skin", _ARM_SLIDERS),
        Part("Hand", "LowerArm", (.113, 0, .435), (.022, .052, .114), (.113, 0, .486), "skin", _ARM_SLIDERS),
        Part("UpperLeg", "hips", (.048, 0, .4055), (.08, .092, .265), (.048, 0, .53), "bottom", _LEG_SLIDERS),
        Part("LowerLeg", "UpperLeg", (.048, 0, .167), (.06, .068, .26), (.048, 0, .285), "bottom", _LEG_SLIDERS),
        Part("Foot", "LowerLeg", (.048, -.038, .021), (.066, .152, .042), (.048, 0, .039), "shoes", _FOOT_SLIDERS),
    ),
), {"top": (.06, .55, .45), "bottom": (.12, .2, .45), "skin": (.9, .63, .46), "face": (.9, .63, .46),
    "hair": (.26, .12, .05), "shoes": (.88, .88, .85)},
    FaceLandmarks((0, -.06, .915), (.019, -.06, .938), (.048, .004, .93)), ADULT_TRAITS)
# fmt: on

BODIES = {"MANNEQUIN": MANNEQUIN, "ADULT": ADULT, "CLASSIC": CLASSIC}
