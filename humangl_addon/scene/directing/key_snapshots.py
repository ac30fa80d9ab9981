"""Takes snapshots of what a bake writes, and restores them without creating any datablock."""

import zlib
from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Any

from bpy.types import Object

from ...core.math.arrays import Table
from ..animation import actions, keyframes
from ..figure.figures import Figure, data
from ..keying import beat_strips
from . import prop_tracks

ROOT_FIELDS = ("trail", "dead_end", "performed", "bake_record", "direction_error", "motion_seed", "sketch")
ROW_FIELDS = {
    "beats": ("error", "warning", "frame_start", "frame_end"),
    "gestures": ("error", "warning", "frame_start", "frame_end", "anchor"),
}


@dataclass(frozen=True)
class JointKeys:
    span: tuple[float, float]
    # Each data path and index has a (keys, 2) array of frames and values.
    curves: dict[tuple[str, int], Table]
    checksum: int

    @classmethod
    def of_strip(cls, strip: Any) -> "JointKeys":
        keyed = {
            (curve.data_path, curve.array_index): keyframes.read(curve, "co") for curve in actions.curves_in(strip)
        }
        checksum = 0
        for channel in sorted(keyed):
            checksum = zlib.crc32(repr(channel).encode() + keyed[channel].tobytes(), checksum)
        return cls((strip.action_frame_start, strip.action_frame_end), keyed, checksum)

    def write_to(self, joint: Object) -> None:
        beat_strips.replace_keys(joint, {channel: tuple(keyed.T) for channel, keyed in self.curves.items()}, self.span)

    @property
    def byte_count(self) -> int:
        return sum(keyed.nbytes for keyed in self.curves.values())


def keys_of(figure: Figure) -> dict[str, JointKeys]:
    found = {name: beat_strips.strip_of(joint) for name, joint in figure.joints.items()}
    return {name: JointKeys.of_strip(strip) for name, strip in found.items() if strip}


def restore_keys(figure: Figure, wanted: dict[str, JointKeys], replaceable: Container[int] | None) -> None:
    """Writes the wanted keys back. If `replaceable` is given, only keys with one of its checksums are overwritten."""
    for name, present in keys_of(figure).items():
        joint, keys = figure.joints[name], wanted.get(name, present)
        differs = (present.checksum, present.span) != (keys.checksum, keys.span)
        if differs and beat_strips.can_rewrite(joint) and (replaceable is None or present.checksum in replaceable):
            keys.write_to(joint)


def keys_of_props(props: Iterable[Object]) -> dict[int, JointKeys]:
    """The keys of the result are session ids."""
    return {prop.session_uid: JointKeys.of_strip(strip) for prop in props if (strip := beat_strips.strip_of(prop))}


def restore_props(props: Iterable[Object], wanted: dict[int, JointKeys]) -> None:
    for prop in (each for each in props if each.session_uid in wanted and beat_strips.can_rewrite(each)):
        keys, present = wanted[prop.session_uid], JointKeys.of_strip(beat_strips.strip_of(prop))
        if (present.checksum, present.span) != (keys.checksum, keys.span):
            prop_tracks.reset(prop)
            keys.write_to(prop)


def results_of(root: Object) -> list[Any]:
    """Returns the frames, errors and footprints that a bake has stored on the root."""
    return [getattr(owner, name) for owner, name in _result_fields(root)]


def restore_results(root: Object, results: list[Any]) -> None:
    """Writes back what `results_of` returned. The root must still have the same beats and gestures."""
    for (owner, name), value in zip(_result_fields(root), results):
        if getattr(owner, name) != value:
            setattr(owner, name, value)


def _result_fields(root: Object) -> list[tuple[Any, str]]:
    stored = data(root)
    rows = [(row, names) for listed, names in ROW_FIELDS.items() for row in getattr(stored, listed)]
    return [(owner, name) for owner, names in ((stored, ROOT_FIELDS), *rows) for name in names]
