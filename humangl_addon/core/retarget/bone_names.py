"""What joints tend to be called. A name is evidence, which a skeleton's shape can outweigh."""

import re
from functools import lru_cache

# The second and third joints of a limb. The first has too many meanings.
ARM_JOINTS = ("elbow|fore ?arm|low(er)? ?arm", "wrist|hand(?!.*(end|index|mid|ring|pinky|thumb|slot))")
LEG_JOINTS = ("knee|shin|calf|low(er)? ?leg", "ankle|foot")
ARM, LEG = "|".join((*ARM_JOINTS, r"arm\b")), "|".join((*LEG_JOINTS, r"leg\b|thigh"))
LEFT, RIGHT = r"left|\bl\b", r"right|\br\b"
HEAD, NECK, COLLARBONE, WING = "(?<!fore)head", "neck|cervical", "collar|clavicle", r"\bwing"
TWIST = "twist|roll"
CONTROL = r"\bik|ik\b|ctrl|control|\bpole|target|(foot|heel|toe) roll"
# Some writers end each chain with a bone that only marks its tip.
MARKER = r"leaf|nub|\bend\b|\btip\b"
# From the thumb to the little finger.
DIGITS = ("thumb", "index|point", "mid", "ring", "pink|little|small")


@lru_cache(maxsize=16384)
def says(name: str, pattern: str) -> bool:
    return bool(re.search(pattern, _words(name)))


def _words(name: str) -> str:
    """`Bip01_LFootIK` as `bip l foot ik`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name[-60:])
    return re.sub("[^a-z]+", " ", spaced.lower())
