"""Tables of how muscle, weight, age and the other traits change the parts of a human body.

A table gives a trait at an amount of 1. Parts are listed by their stems, and for the left side.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from .humanoid import DIGITS
from .surfaces import Triple

BUST = "bust"
# A part with no row of its own changes like another one. This keeps soles level, and fingers on their palm.
_CHANGES_LIKE = {BUST: "chest", "Toes": "Foot"} | {stem: "Hand" for stems in DIGITS.values() for stem in stems}


@dataclass(frozen=True)
class Trait:
    # The field of Shape that drives the trait.
    slider: str
    # The slider's values in rising order, and the amount at each. The amount is linear between them.
    values: tuple[float, ...]
    amounts: tuple[float, ...]
    # Factors on the sizes along X, Y and Z. The amount is their exponent.
    scales: Mapping[str, Triple] = field(default_factory=dict)
    # How far a part moves on its parent, as a fraction of the parent's size. The amount multiplies it.
    shifts: Mapping[str, Triple] = field(default_factory=dict)

    def scale_of(self, stem: str) -> Triple:
        return self.scales.get(stem) or self.scales.get(_CHANGES_LIKE.get(stem, stem), (1, 1, 1))

    def without_collarbones(self) -> "Trait":
        """Returns the trait for a body whose arms hang from its chest. The chest then sets how far apart they are."""
        if "Shoulder" not in self.scales:
            return self
        chest = self.scale_of("Shoulder")[0], *self.scale_of("chest")[1:]
        return replace(self, scales={**self.scales, "chest": chest})


# fmt: off
# An amount of 1 gives 2.5 heads: a round head, hardly any neck, a pear-shaped trunk and short, plump limbs.
_CHIBI = Trait("stature", (-2, 0), (2, 0), {
    "head": (4.25, 3.15, 3.06), "neck": (1.4, 1.4, .72),
    "chest": (1.08, 1.15, .86), "spine": (1.36, 1.52, .7), "hips": (1.1, 1.25, .92),
    "Shoulder": (1.21, 1.1, 1), "UpperArm": (1.15, 1.1, .72), "LowerArm": (1.28, 1.24, .66), "Hand": (1.5, 1.1, .72),
    "UpperLeg": (1.12, 1.18, .62), "LowerLeg": (1.3, 1.28, .6), "Foot": (1.45, .88, 1.05),
}, {
    # Each limb's parts slide into each other, which closes the grooves at the joints.
    "head": (0, .1, 0), "LowerArm": (0, 0, .1), "Hand": (0, 0, .06), "LowerLeg": (0, 0, .1), "Foot": (0, 0, .06),
})
# An amount of 1 gives 9 heads. Most of the gain goes to the legs, as in a fashion drawing.
_TALL = Trait("stature", (0, 4), (0, 4), {
    "head": (.85, .85, .865), "neck": (.95, .95, 1.08),
    "chest": (1, .97, .95), "spine": (.9, .9, .92), "hips": (.92, .93, .92),
    "Shoulder": (1, .95, .95), "UpperArm": (.95, .95, 1), "LowerArm": (.94, .94, 1), "Hand": (.94, .94, .95),
    "UpperLeg": (.92, .94, 1.06), "LowerLeg": (.93, .93, 1.14), "Foot": (.94, .95, 1),
})
_MUSCLE = Trait("muscle", (.25, 1, 1.5, 3), (-1.2, 0, 1, 2.5), {
    "neck": (1.28, 1.22, 1), "chest": (1.17, 1.17, 1.02), "spine": (1.06, 1.05, 1), "hips": (1.03, 1.04, 1),
    "Shoulder": (1.17, 1.35, 1.3), "UpperArm": (1.38, 1.36, 1), "LowerArm": (1.3, 1.28, 1), "Hand": (1.15, 1.1, 1.03),
    "UpperLeg": (1.1, 1.18, 1), "LowerLeg": (1.2, 1.2, 1), "Foot": (1.08, 1, 1),
})
# A slim body is not the opposite of a heavy one: the belly can grow much more than it can shrink.
_HEAVY = Trait("weight", (1, 1.5, 3), (0, 1, 2.2), {
    "head": (1.07, 1.02, 1), "neck": (1.32, 1.32, .92),
    "chest": (1.26, 1.28, 1), "spine": (1.53, 1.8, 1.1), "hips": (1.3, 1.38, 1.04),
    "Shoulder": (1.37, 1.25, 1.15), "UpperArm": (1.28, 1.3, 1), "LowerArm": (1.22, 1.22, 1), "Hand": (1.2, 1.08, 1),
    "UpperLeg": (1.28, 1.3, 1), "LowerLeg": (1.25, 1.25, 1), "Foot": (1.14, 1, 1),
}, {"spine": (0, -.07, 0), "chest": (0, .06, 0)})
_SLIM = Trait("weight", (.25, .6, 1), (1.6, 1, 0), {
    "neck": (.9, .9, 1), "chest": (.94, .88, 1), "spine": (.86, .82, 1), "hips": (.9, .87, 1),
    "Shoulder": (.94, .9, .92), "UpperArm": (.84, .84, 1), "LowerArm": (.87, .87, 1), "Hand": (.92, .96, 1),
    "UpperLeg": (.85, .84, 1), "LowerLeg": (.87, .87, 1), "Foot": (.95, 1, 1),
})
# An amount of 1 is a child of six.
_YOUNG = Trait("age", (2, 6, 12, 16, 20, 30), (1.7, 1, .42, .16, .04, 0), {
    "head": (1.42, 1.34, 1.32), "neck": (1, 1, .82),
    "chest": (.98, 1.02, .98), "spine": (1.13, 1.16, 1), "hips": (.95, 1.02, 1),
    "Shoulder": (1, .95, .95), "UpperArm": (.98, .98, .92), "LowerArm": (1.04, 1.04, .9), "Hand": (1.08, 1, .94),
    "UpperLeg": (.96, .98, .88), "LowerLeg": (1.04, 1.04, .86), "Foot": (1.08, 1, 1),
})
# An amount of 1 is a person of eighty. The shifts make the stoop, so that every pose keeps it.
_OLD = Trait("age", (30, 50, 80, 100), (0, .22, 1, 1.3), {
    "neck": (.92, 1.05, .92), "chest": (.97, 1.04, .96), "spine": (1.16, 1.24, .94), "hips": (1.01, 1.04, 1),
    "Shoulder": (1.01, .95, .92), "UpperArm": (.84, .84, 1), "LowerArm": (.85, .85, 1), "Hand": (.92, 1, 1),
    "UpperLeg": (.87, .86, 1), "LowerLeg": (.85, .85, 1),
}, {
    "spine": (0, -.04, 0), "chest": (0, -.06, 0), "neck": (0, -.2, -.05), "head": (0, -.25, -.05),
    "Shoulder": (0, -.11, -.025),
})
# A real arm bends outwards at the elbow, which lets it hang clear of wide hips.
_ARM_GAP = Trait("arm_gap", (0, 1), (0, 1), shifts={"LowerArm": (.17, 0, 0), "Hand": (.06, 0, 0)})
# The table has the bust at its largest. It sinks into the chest, and at zero it is too small to get in the way.
_SMALL_BUST = Trait("bust", (0, 1), (1, 0), {BUST: (.9, .5, .88)}, {BUST: (0, .01, .02)})
_NO_BUST = Trait("bust", (0, .02), (1, 0), {BUST: (.05, .05, .05)})
# fmt: on

_SHARED = (_CHIBI, _TALL, _MUSCLE, _HEAVY, _SLIM, _YOUNG, _OLD, _ARM_GAP)
MANNEQUIN_TRAITS = (*_SHARED, _SMALL_BUST, _NO_BUST)
ADULT_TRAITS = tuple(trait.without_collarbones() for trait in _SHARED)
