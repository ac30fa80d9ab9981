"""The vocabulary that bodies, poses, gaits and rigs share: VRM 1.0's humanoid bones.

Names are put together here and nowhere else. A body may lack any bone that is not REQUIRED, and may add its own.
"""

from typing import NamedTuple


class Side(NamedTuple):
    prefix: str
    # Along the model's X.
    sign: int

    def name_of(self, stem: str) -> str:
        return self.prefix + stem


SIDES = LEFT, RIGHT = Side("left", 1), Side("right", -1)
HIPS, SPINE, CHEST, UPPER_CHEST, NECK, HEAD = "hips", "spine", "chest", "upperChest", "neck", "head"

# The stems of each digit's bones, from the palm outwards.
DIGITS = {"Thumb": ("ThumbMetacarpal", "ThumbProximal", "ThumbDistal")} | {
    finger: (f"{finger}Proximal", f"{finger}Intermediate", f"{finger}Distal")
    for finger in ("Index", "Middle", "Ring", "Little")
}
# Each bone's parent. A paired bone is given once, by the stem of its name.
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

# Left, then right.
Pair = tuple[str, str]
PAIRS: dict[str, Pair] = {stem: (LEFT.name_of(stem), RIGHT.name_of(stem)) for stem in _PAIRED}
# Parents come first.
PARENTS: dict[str, str | None] = _MIDLINE | {
    side.name_of(stem): side.name_of(parent) if parent in _PAIRED else parent
    for side in SIDES
    for stem, parent in _PAIRED.items()
}
SIDE_OF = {name: side for pair in PAIRS.values() for name, side in zip(pair, SIDES)}
OPPOSITES = {name: other for pair in PAIRS.values() for name, other in (pair, pair[::-1])}

COLLARBONES = PAIRS["Shoulder"]
UPPER_ARMS, LOWER_ARMS, HANDS = PAIRS["UpperArm"], PAIRS["LowerArm"], PAIRS["Hand"]
UPPER_LEGS, LOWER_LEGS, FEET, TOES = PAIRS["UpperLeg"], PAIRS["LowerLeg"], PAIRS["Foot"], PAIRS["Toes"]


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
    """From the hips down to this bone."""
    return (*path_to(PARENTS[bone]), bone) if bone else ()


def label(name: str) -> str:
    """`leftUpperArm` as `Left Upper Arm`."""
    return "".join(f" {letter}" if letter.isupper() else letter for letter in name).title()
