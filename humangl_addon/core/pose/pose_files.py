"""Reads and writes saved poses as JSON. docs/scripting.md describes the format."""

import json
import unicodedata

import numpy as np

from ..body import humanoid
from ..errors import HumanGLError
from ..math import rotations as rot
from .stored_poses import StoredPose

# Format 1 had only the parts of the Adult body. Its files need no conversion.
FORMAT = 2
MAX_BYTES = 100_000  # bytes in one file
_PARTS = {name.lower(): name for name in humanoid.PARENTS}


def to_text(pose: StoredPose) -> str:
    rotations = {name: q.round(7).tolist() for name, q in pose.rotations.items()}
    fields = {"format": FORMAT, "name": pose.name, "lift": round(pose.lift, 6), "rotations": rotations}
    return json.dumps(fields, indent=1) + "\n"


def from_bytes(content: bytes) -> StoredPose:
    if len(content) > MAX_BYTES:
        raise HumanGLError(f"it is larger than {MAX_BYTES:,} bytes")
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise HumanGLError(f"it is not JSON ({error})") from None
    if not isinstance(fields, dict) or not isinstance(fields.get("rotations"), dict):
        raise HumanGLError('it has no "rotations" table')
    if fields.get("format") not in range(1, FORMAT + 1):
        raise HumanGLError(f'its "format" is {fields.get("format")!r}, and this version reads 1 to {FORMAT}')
    if unknown := fields.keys() - {"format", "name", "lift", "rotations"}:
        raise HumanGLError(f'"{unknown.pop()}" is not a field of a pose')
    if not isinstance(fields.get("name"), str) or not is_valid_name(fields["name"].strip()):
        raise HumanGLError('its "name" is not a line of text')
    if not _is_number(fields.get("lift", 0)):
        raise HumanGLError('its "lift" is not a number')
    rotations = {}
    for name, values in fields["rotations"].items():
        if name.strip().lower() not in _PARTS:
            raise HumanGLError(f'"{name}" is not a part of the body')
        if not (isinstance(values, list) and len(values) == 4 and all(map(_is_number, values)) and any(values)):
            raise HumanGLError(f'the rotation of "{name}" is not a quaternion of four numbers')
        rotations[_PARTS[name.strip().lower()]] = rot.unit(np.array(values, float))
    return StoredPose(fields["name"].strip(), rotations, fields.get("lift", 0))


def is_valid_name(text: str) -> bool:
    """Returns whether the text can name a pose: it is not empty, and has no control characters or surrogates."""
    return bool(text) and not any(unicodedata.category(letter) in ("Cc", "Cs") for letter in text)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e6
