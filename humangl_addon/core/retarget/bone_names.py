"""Patterns for the usual names of joints. A name is only evidence, which the skeleton's shape can outweigh."""

import re
from functools import lru_cache

# These match the second and third joints of a limb. Most names for the first joint are too ambiguous to use.
ARM_JOINTS = ("elbow|fore ?arm|low(er)? ?arm", "wrist|hand(?!.*(end|index|mid|ring|pinky|thumb|slot))")
LEG_JOINTS = ("knee|shin|calf|low(er)? ?leg", "ankle|foot")
ARM = "|".join((*ARM_JOINTS, r"arm\b"))
LEG = "|".join((*LEG_JOINTS, r"leg\b|thigh"))
LEFT = r"left|\bl\b|左"
RIGHT = r"right|\br\b|右"
UPPER_ARM = "up(per)? ?arm"
PELVIS = r"pelvis|\bhips?\b"
HEAD = "(?<!fore)head|頭"
NECK = "neck|cervical|^首"
COLLARBONE = "collar|clavicle"
WING = r"\bwing"
TWIST = "twist|roll"
CONTROL = r"\bik|ik\b|ctrl|control|\bpole|target|(foot|heel|toe) roll"
# Some exporters end each chain with a bone that only marks its tip.
MARKER = r"leaf|nub|\bend\b|\btip\b"
# The order is from the thumb to the little finger.
DIGITS = ("thumb", "index|point", "mid", "ring", "pink|little|small")
SIDE_WORDS = {"left": 1, "l": 1, "左": 1, "right": -1, "r": -1, "右": -1}
MAX_NAME_LENGTH = 60  # characters at the end of a name that are read


@lru_cache(maxsize=16384)
def matches(name: str, pattern: str) -> bool:
    return bool(re.search(pattern, _words(name)))


def side_and_stem(name: str) -> tuple[int, str]:
    """Returns 1 for the left, −1 for the right or 0, and the name's other letters: `Bip01 L Foot` gives `bipfoot`."""
    words = re.sub(r"(\bleft|\bright|左|右)", r" \1 ", _words(name)).split()
    if not (places := [place for place, word in enumerate(words) if word in SIDE_WORDS]):
        return 0, "".join(words)
    side = SIDE_WORDS[words.pop(places[-1])]
    return side, "".join(words)


def _words(name: str) -> str:
    """Splits a name into lower-case words: `Bip01_LFootIK` becomes `bip l foot ik`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name[-MAX_NAME_LENGTH:])
    return re.sub(r"[\W\d_]+", " ", spaced.lower())
