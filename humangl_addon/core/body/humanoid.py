"""The humanoid bones of VRM 1.0, whose names are shared by bodies, poses, gaits and rigs.

Only this module builds bone names. A stem is a name without its side prefix, such as `UpperArm`. A body may lack any
bone that is not in REQUIRED, and may add bones of its own.
"""

from typing import NamedTuple


class Side(NamedTuple):
    prefix: str
    # The sign of X on this side, in model space.
    sign: int

    def name_of(self, stem: str) -> str:
        return self.prefix + stem


LEFT = Side("left", 1)
RIGHT = Side("right", -1)
SIDES = (LEFT, RIGHT)

HIPS = "hips"
SPINE = "spine"
CHEST = "chest"
UPPER_CHEST = "upperChest"
NECK = "neck"
HEAD = "head"

# The stems of each digit's bones, from the palm outwards.
DIGITS = {"Thumb": ("ThumbMetacarpal", "ThumbProximal", "ThumbDistal")} | {
    finger: (f"{finger}Proximal", f"{finger}Intermediate", f"{finger}Distal")
    for finger in ("Index", "Middle", "Ring", "Little")
}
# These two tables give each bone's parent. A bone that exists on both sides is listed once, by its stem.
_MIDLINE = {HIPS: None, SPINE: HIPS, CHEST: SPINE, UPPER_CHEST: CHEST, NECK: UPPER_CHEST, HEAD: NECK, "jaw": HEAD}
_PAIRED = {
    "Eye": HEAD,
    "Shoulder": UPPER_CHEST,
    "UpperArm": "Shoulder",
    "LowerArm": "UpperArm",
    "Hand": "LowerArm",
    "UpperLeg": HIPS,
    "LowerLeg": "UpperLeg",
    "Foot": "LowerLeg",
    "Toes": "Foot",
    **{stem: parent for stems in DIGITS.values() for stem, parent in zip(stems, ("Hand", *stems))},
}

# A pair is the left bone's name and then the right bone's name.
Pair = tuple[str, str]
PAIRS: dict[str, Pair] = {stem: (LEFT.name_of(stem), RIGHT.name_of(stem)) for stem in _PAIRED}
# Parents come before their children.
PARENTS: dict[str, str | None] = _MIDLINE | {
    side.name_of(stem): side.name_of(parent) if parent in _PAIRED else parent
    for side in SIDES
    for stem, parent in _PAIRED.items()
}
SIDE_OF = {name: side for pair in PAIRS.values() for name, side in zip(pair, SIDES)}
OPPOSITES = {name: other for pair in PAIRS.values() for name, other in (pair, pair[::-1])}

COLLARBONES = PAIRS["Shoulder"]
UPPER_ARMS = PAIRS["UpperArm"]
LOWER_ARMS = PAIRS["LowerArm"]
HANDS = PAIRS["Hand"]
UPPER_LEGS = PAIRS["UpperLeg"]
LOWER_LEGS = PAIRS["LowerLeg"]
FEET = PAIRS["Foot"]
TOES = PAIRS["Toes"]


class Chain(NamedTuple):
    """The three bones of an arm or a leg."""

    side: Side
    is_leg: bool
    upper: str
    lower: str
    end: str

    @property
    def bones(self) -> tuple[str, str, str]:
        return self.upper, self.lower, self.end


ARMS = tuple(Chain(side, False, *bones) for side, *bones in zip(SIDES, UPPER_ARMS, LOWER_ARMS, HANDS))
LEGS = tuple(Chain(side, True, *bones) for side, *bones in zip(SIDES, UPPER_LEGS, LOWER_LEGS, FEET))
CHAINS = (*ARMS, *LEGS)
REQUIRED = frozenset({HIPS, SPINE, HEAD, *(bone for chain in CHAINS for bone in chain.bones)})


def path_to(bone: str | None) -> tuple[str, ...]:
    """Returns the bones from the hips to this bone, including both."""
    return (*path_to(PARENTS[bone]), bone) if bone else ()


def label(name: str) -> str:
    """Converts a name such as `leftUpperArm` to `Left Upper Arm`."""
    return "".join(f" {letter}" if letter.isupper() else letter for letter in name).title()
