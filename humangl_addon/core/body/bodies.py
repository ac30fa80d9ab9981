"""The bodies, as tables. A new preset is a new table."""

from dataclasses import dataclass, replace
from functools import cached_property

Triple = tuple[float, float, float]
FACE = "face"


@dataclass(frozen=True)
class Part:
    """One box of a body that stands at the origin, faces −Y and has its arms down."""

    name: str
    parent: str | None
    centre: Triple
    size: Triple
    joint: Triple
    # The entry of the palette that colours it.
    paint: str
    # For each axis, the sliders that stretch the box.
    sliders: tuple[str, str, str] = ("", "", "")
    # The point that stays on the parent's box when either is resized, if that is not the joint.
    contact: Triple | None = None


@dataclass(frozen=True)
class Body:
    label: str
    description: str
    # The preset's own height in metres, and the height in the units of its table.
    height: float
    table_height: float
    # Parents come first. Right-hand parts are left out: they mirror the left.
    table: tuple[Part, ...]
    palette: dict[str, Triple]

    @cached_property
    def parts(self) -> dict[str, Part]:
        right = (_mirrored(part) for part in self.table if part.name.startswith("left"))
        return {part.name: part for part in (*self.table, *right)}

    @property
    def top(self) -> str:
        """The part that all the others hang from."""
        return self.table[0].name

    def colors(self, palette: dict[str, Triple]) -> dict[str, Triple]:
        """By part, and under FACE for the front of the head."""
        return {name: palette[part.paint] for name, part in self.parts.items()} | {FACE: palette[FACE]}


def opposite(name: str) -> str:
    """The same part on the other side. A part on the midline is its own opposite."""
    if name.startswith("left"):
        return "right" + name.removeprefix("left")
    return "left" + name.removeprefix("right") if name.startswith("right") else name


def label(name: str) -> str:
    """`leftUpperArm` as `Left Upper Arm`."""
    return "".join(f" {letter}" if letter.isupper() else letter for letter in name).title()


def _mirrored(part: Part) -> Part:
    def flip(point: Triple) -> Triple:
        return -point[0], point[1], point[2]

    return replace(
        part,
        name=opposite(part.name),
        parent=part.parent and opposite(part.parent),
        centre=flip(part.centre),
        joint=flip(part.joint),
        contact=part.contact and flip(part.contact),
    )


SKIN = (0.767, 0.634, 0.591)
_STOUT = ("build", "build", "")

# fmt: off
CLASSIC = Body("Classic", "Ten boxes, 3 m tall: the hierarchy at its plainest", 3.0, 3.0, (
    Part("torso", None, (0, 0, 2), (1, .3, 1), (0, 0, 1.5), "top", _STOUT),
    Part("head", "torso", (0, 0, 2.75), (.5, .3, .5), (0, 0, 2.5), "skin"),
    Part("leftUpperArm", "torso", (.65, 0, 2.15), (.3, .3, .7), (.65, 0, 2.35), "top", _STOUT, (.5, 0, 2.5)),
    Part("leftLowerArm", "leftUpperArm", (.65, 0, 1.45), (.3, .3, .7), (.65, 0, 1.8), "skin", _STOUT),
    Part("leftUpperLeg", "torso", (.25, 0, 1.125), (.45, .3, .75), (.25, 0, 1.5), "bottom", _STOUT),
    Part("leftLowerLeg", "leftUpperLeg", (.25, 0, .375), (.45, .3, .75), (.25, 0, .75), "skin", _STOUT),
), {"top": (1, 0, 0), "bottom": (0, 0, 1), "skin": SKIN, "face": (.42, .24, .19)})

# In fractions of the height. Joint heights and limb lengths are Drillis and Contini's. Boxes reach a
# little past their joints, so that a bend opens no gap, and the hands hang clear of the hips.
_ARM, _LEG = ("build", "build", "arm_length"), ("build", "build", "leg_length")
_HIPS, _CHEST = ("build hip_width", "build", ""), ("build shoulder_width", "build", "")
_FOOT = ("build", "", "")
ADULT = Body("Adult", "Seventeen boxes with human proportions", 1.75, 1.0, (
    Part("hips", None, (0, 0, .555), (.184, .112, .094), (0, 0, .53), "bottom", _HIPS),
    Part("spine", "hips", (0, 0, .645), (.156, .098, .116), (0, 0, .602), "top", _STOUT),
    Part("chest", "spine", (0, -.002, .765), (.184, .12, .15), (0, 0, .698), "top", _CHEST),
    Part("neck", "chest", (0, .004, .856), (.048, .05, .056), (0, .004, .838), "skin", _STOUT),
    Part("head", "neck", (0, -.005, .935), (.096, .11, .13), (0, .004, .878), "hair", ("head_size",) * 3),
    Part("leftUpperArm", "chest", (.113, 0, .732), (.046, .056, .212), (.113, 0, .818), "top", _ARM, (.092, 0, .838)),
    Part("leftLowerArm", "leftUpperArm", (.113, 0, .565), (.038, .046, .158), (.113, 0, .632), "skin", _ARM),
    Part("leftHand", "leftLowerArm", (.113, 0, .435), (.022, .052, .114), (.113, 0, .486), "skin", _ARM),
    Part("leftUpperLeg", "hips", (.048, 0, .4055), (.08, .092, .265), (.048, 0, .53), "bottom", _LEG),
    Part("leftLowerLeg", "leftUpperLeg", (.048, 0, .167), (.06, .068, .26), (.048, 0, .285), "bottom", _LEG),
    Part("leftFoot", "leftLowerLeg", (.048, -.038, .021), (.066, .152, .042), (.048, 0, .039), "shoes", _FOOT),
), {"top": (.06, .55, .45), "bottom": (.12, .2, .45), "skin": (.9, .63, .46), "face": (.9, .63, .46),
    "hair": (.26, .12, .05), "shoes": (.88, .88, .85)})
# fmt: on

BODIES = {"ADULT": ADULT, "CLASSIC": CLASSIC}
