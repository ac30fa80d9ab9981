"""Reads Biovision Hierarchy (BVH) motion capture files."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

import numpy as np

from ..errors import HumanGLError
from ..math import rotations as rot
from ..math.arrays import LocalRotations, LocalVectors, Signal, Table
from ..math.kinematics import local_to_model, subtree
from .capture import MAX_DEPTH, MAX_JOINTS, Capture, Frames, surrounding_frames

MAX_BYTES = 250_000_000  # bytes in one file
MAX_NUMBER = 1e9  # magnitude of any value in the file
MIN_FRAME_TIME = 1e-4  # seconds
MAX_FRAME_TIME = 10  # seconds
# A file is refused as truncated if it lacks more frames than this and has no final line break.
MAX_MISSING_FRAMES = 10
MAX_NAME_WORDS = 50  # words in a joint's name
MAX_QUOTED = 40  # characters of a bad word that an error shows
BLOCK_ROWS = 1000  # frames that are parsed in one call
# Position channels that stay smaller than this are added to the OFFSET.
MAX_RELATIVE_POSITION = 0.2  # share of the OFFSET's length
CHANNELS = {f"{axis}{kind}": (kind, i) for i, axis in enumerate("xyz") for kind in ("position", "rotation", "scale")}
_WORD = re.compile(r"[{}]|[^\s{}]+")


@dataclass
class _Joint:
    name: str
    parent: int
    is_tip: bool
    offset: list[float] | None = None
    # Each channel is its kind, its axis, and its column in the table of frames.
    channels: list[tuple[str, int, int]] = field(default_factory=list)


def read(path: Path, usual_frame_time: float = 1 / 30) -> tuple[Capture, list[str]]:
    """Returns the file's capture and any warnings. `usual_frame_time` is used if the file's frame time is 0."""
    try:
        if not path.is_file():
            raise HumanGLError("there is no such file")
        if path.stat().st_size > MAX_BYTES:
            raise HumanGLError(f"it is larger than the limit of {MAX_BYTES // 1_000_000} MB")
        return parse(path.read_text(encoding="utf-8-sig", errors="replace"), usual_frame_time)
    except (HumanGLError, OSError) as error:
        raise HumanGLError(f'Cannot read "{path.name}": {error}') from None


def parse(text: str, usual_frame_time: float = 1 / 30) -> tuple[Capture, list[str]]:
    if "\0" in text[:100]:
        raise HumanGLError("it is not UTF-8 text. If it is UTF-16, save it again as UTF-8")
    lines = text.rstrip("\0\x1a").split("\n")
    words = _Tokeniser(lines)
    joints = _parse_hierarchy(words)
    words.expect("frames")
    declared = words.number()
    if words.expect("frame", "frametime") == "frame":
        words.expect("time")
    warnings = []
    if not (frame_time := words.number()):
        frame_time = usual_frame_time
        warnings.append(f"The file has a frame time of 0, so it plays at {1 / frame_time:.4g} frames a second")
    if not MIN_FRAME_TIME <= frame_time <= MAX_FRAME_TIME:
        words.fail(f"a frame time of {frame_time:g} s is not between {MIN_FRAME_TIME} and {MAX_FRAME_TIME}")
    width = sum(len(joint.channels) for joint in joints)
    values = _parse_frames(lines, words.line, width)
    if values.shape[1] > width:
        is_numbered = _counts_frames(values[:, 0], frame_time)
        warnings.append(f"Each frame has one number too many, so its {'first' if is_numbered else 'last'} is left out")
        values = values[:, int(is_numbered) :]
    if lines[-1].strip() and declared - len(values) > MAX_MISSING_FRAMES:
        raise HumanGLError(f"it is cut off in line {len(lines)}, after {len(values)} of {declared:.0f} frames")
    if declared != len(values):
        warnings.append(f"The file declares {declared:.0f} frames but holds {len(values)}")
    _add_offsets(joints, values)

    def sample(frames: Signal, wanted: Sequence[int]) -> Frames:
        return _world_transforms(joints, values, frames, wanted)

    unposed = [_Joint(joint.name, joint.parent, joint.is_tip, joint.offset) for joint in joints]
    # The rest pose uses the first frame's position channels, because they override the OFFSET.
    for rest_joint, joint in zip(unposed, joints):
        rest_joint.channels = [channel for channel in joint.channels if channel[0] == "position"]
    rest = _world_transforms(unposed, values, np.zeros(1), range(len(joints)))
    names, parents, tips = ([getattr(joint, name) for joint in joints] for name in ("name", "parent", "is_tip"))
    return Capture(names, parents, tips, frame_time, len(values), rest, sample), warnings


def _counts_frames(column: Signal, frame_time: float) -> bool:
    """Returns whether a column holds frame numbers or timestamps."""
    counts = (
        np.allclose(column - column[0], np.arange(len(column)) * step, 1e-3, step / 4) for step in (1, frame_time)
    )
    return len(column) > 2 and any(counts)


def _add_offsets(joints: list[_Joint], values: Table) -> None:
    """Adds the OFFSET, in place, to position channels that are relative to it.

    Most exporters write positions that replace the OFFSET. Channels that stay near zero can only be relative.
    """
    for joint in joints:
        moves = [(axis, column) for kind, axis, column in joint.channels if kind == "position"]
        if moves and joint.parent >= 0:
            axes, columns = np.array(moves).T
            offset = np.array(joint.offset)[axes]
            if np.abs(values[:, columns]).max() < MAX_RELATIVE_POSITION * rot.length(offset):
                values[:, columns] += offset


class _Tokeniser:
    """A tokeniser for the header, whose words may be spread over its lines in any way."""

    def __init__(self, lines: list[str]) -> None:
        self.line = 0
        self._words: Iterator[tuple[int, str]] = (
            (number, word[0]) for number, line in enumerate(lines, 1) for word in _WORD.finditer(line)
        )
        self._rest_of_word = ""

    def next(self) -> str:
        if self._rest_of_word:
            word, self._rest_of_word = self._rest_of_word, ""
            return word
        try:
            self.line, word = next(self._words)
        except StopIteration:
            raise HumanGLError(
                f"it ends at line {self.line}, before its frames" if self.line else "it is empty"
            ) from None
        return word

    def expect(self, *keywords: str) -> str:
        word, _, self._rest_of_word = self.next().partition(":")
        if word.lower() not in keywords:
            self.fail(f'expected "{keywords[0].upper()}" but found "{word[:MAX_QUOTED]}"')
        return word.lower()

    def number(self) -> float:
        word = self.next().removeprefix(":") or self.next()
        if problem := _number_error(word):
            self.fail(problem)
        return float(word)

    def name(self) -> str:
        """Reads a joint's name up to its opening brace.

        The second byte of a Shift-JIS character can look like a brace, so the word after each brace is checked too.
        """
        words = [self.next()]
        line = self.line
        while words[-1] != "{" or self._name_goes_on(line):
            words.append(self.next())
            if (words[-1] != "{" and self.line != line) or len(words) > MAX_NAME_WORDS:
                self.fail('expected "{" after the name')
        return " ".join(words[:-1])

    def _name_goes_on(self, line: int) -> bool:
        word = self._rest_of_word = self.next()
        return word == "{" or (self.line == line and word.lower() not in ("offset", "channels"))

    def fail(self, problem: str) -> NoReturn:
        raise HumanGLError(f"line {self.line}: {problem}")


def _parse_hierarchy(words: _Tokeniser) -> list[_Joint]:
    words.expect("hierarchy")
    joints: list[_Joint] = []
    open_joints: list[int] = []
    columns = 0
    while (word := words.next()).lower() != "motion" or open_joints or not joints:
        keyword, joint = word.lower(), joints[open_joints[-1]] if open_joints else None
        if keyword in (("joint", "end", "endsite") if joint else ("root",)):
            name, is_tip = words.name(), keyword.startswith("end")
            joints.append(
                _Joint(
                    f"{joint.name} End" if joint and is_tip else name, open_joints[-1] if open_joints else -1, is_tip
                )
            )
            open_joints.append(len(joints) - 1)
            if len(joints) > MAX_JOINTS:
                words.fail(f"there are more joints than the limit of {MAX_JOINTS:,}")
            if len(open_joints) > MAX_DEPTH:
                words.fail(f"joints are nested deeper than the limit of {MAX_DEPTH}")
        elif joint and keyword == "offset" and joint.offset is None:
            joint.offset = [words.number() for _ in range(3)]
        elif joint and keyword == "channels" and not joint.channels:
            if (count := words.number()) not in range(10):
                words.fail(f"a joint has 0 to 9 channels, not {count:g}")
            first_column, columns = columns, columns + int(count)
            for column in range(first_column, columns):
                if (channel := words.next()).lower() not in CHANNELS:
                    words.fail(f'"{channel[:MAX_QUOTED]}" is not a channel')
                joint.channels.append((*CHANNELS[channel.lower()], column))
        elif joint and keyword == "}":
            if joint.offset is None:
                words.fail(f'"{joint.name}" has no OFFSET')
            open_joints.pop()
        else:
            words.fail(f'"{word[:MAX_QUOTED]}" does not belong here' + (f', inside "{joint.name}"' if joint else ""))
    if not columns:
        words.fail("no joint has any channels")
    return joints


def _parse_frames(lines: list[str], first: int, width: int) -> Table:
    rows = [(number, line) for number, line in enumerate(lines[first:], first + 1) if line and not line.isspace()]
    if not rows:
        raise HumanGLError("it has no frames")
    # Some exporters add one column to every frame. An extra column in only some frames is an error.
    width += all(len(line.split()) == width + 1 for _, line in (rows[0], rows[len(rows) // 2], rows[-1]))
    # The rows are parsed in blocks, so that the slow search for an error covers only the block that has it.
    blocks = range(0, len(rows), BLOCK_ROWS)
    return np.concatenate([_parse_block(rows[start : start + BLOCK_ROWS], width, rows[-1][0]) for start in blocks])


def _parse_block(rows: list[tuple[int, str]], width: int, last_line: int) -> Table:
    with suppress(ValueError):
        values = np.loadtxt([line for _, line in rows], ndmin=2, comments=None)
        if values.shape[1] == width and (np.abs(values) <= MAX_NUMBER).all():
            return values
    for number, line in rows:
        words = line.split()
        is_cut = len(words) < width and number == last_line
        if problem := next(filter(None, map(_number_error, words[: len(words) - is_cut])), None):
            raise HumanGLError(f"line {number}: {problem}")
        if len(words) != width:
            cut = ", so the file is cut off" if is_cut else ""
            raise HumanGLError(f"line {number} has {len(words)} numbers instead of {width}{cut}")
    raise HumanGLError(f"the frames from line {rows[0][0]} are not plain numbers")


def _number_error(word: str) -> str | None:
    """Returns why a word is not a usable number, or None if it is one."""
    if not re.fullmatch(r"[+-]?([0-9]{1,99}(\.[0-9]{0,99})?|\.[0-9]{1,99})([eE][+-]?[0-9]{1,9})?", word):
        return f'"{word[:MAX_QUOTED]}" is not a number' + (": decimals need a point" if "," in word else "")
    return None if abs(float(word)) <= MAX_NUMBER else f"{word[:MAX_QUOTED]} is too large"


def _world_transforms(joints: list[_Joint], values: Table, frames: Signal, wanted: Sequence[int]) -> Frames:
    """Returns the world transforms of the wanted joints by forward kinematics. Fractional frames are interpolated."""
    tree = subtree([joint.parent for joint in joints], wanted)
    chosen = [joints[index] for index in tree.joints]
    before, after, fraction = surrounding_frames(frames, len(values))
    offsets, turns = _local_transforms(chosen, values[before])
    if fraction.any():
        later_offsets, later_turns = _local_transforms(chosen, values[after])
        offsets, turns = (
            offsets + (later_offsets - offsets) * fraction[:, None],
            rot.blend(turns, later_turns, fraction),
        )
    turns = local_to_model(tree.parents, turns, rot.multiply)
    (children,) = np.nonzero(np.array(tree.parents) >= 0)
    offsets[children] = rot.rotate(turns[np.array(tree.parents)[children]], offsets[children])
    positions = local_to_model(tree.parents, offsets, np.add)
    return Frames(positions[tree.wanted].swapaxes(0, 1), turns[tree.wanted].swapaxes(0, 1))


def _local_transforms(joints: list[_Joint], values: Table) -> tuple[LocalVectors, LocalRotations]:
    """Returns each joint's local offset and rotation, indexed by joint and then by frame."""
    offsets = np.repeat(np.array([joint.offset for joint in joints], float)[:, None], len(values), axis=1)
    turns = np.tile(rot.IDENTITY, (len(joints), len(values), 1))
    for row, joint in enumerate(joints):
        rotation_channels = [(axis, column) for kind, axis, column in joint.channels if kind == "rotation"]
        for kind, axis, column in joint.channels:
            if kind == "position":
                offsets[row, :, axis] = values[:, column]
        if rotation_channels:
            axes, columns = np.array(rotation_channels).T
            half_angles, axis_rotations = (
                values[:, columns].T * (np.pi / 360),
                np.zeros((len(rotation_channels), len(values), 4)),
            )
            axis_rotations[..., 0], axis_rotations[np.arange(len(rotation_channels)), :, axes + 1] = (
                np.cos(half_angles),
                np.sin(half_angles),
            )
            turns[row] = rot.multiply(*axis_rotations)
    return offsets, turns
