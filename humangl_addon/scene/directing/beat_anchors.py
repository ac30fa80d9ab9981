"""Ties gestures and corrections to the beat in which they start, so that they move when that beat does."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object

from ..animation import actions, keyframes
from ..figure.figures import Figure, data
from ..keying import beat_strips
from . import row_links

BeatSpans = Sequence[tuple[int, int]]
# An action with corrections keeps the beats' frames for which its keys are laid out, as JSON in this custom property.
LAYOUT_PROPERTY = "humangl_beats"


class BeatAnchor(NamedTuple):
    beat: int
    # It counts from the beat's first frame, or from its last frame if the anchor `is_after` the last beat.
    offset: float
    is_after: bool = False


def stored_spans(root: Object) -> list[tuple[int, int]]:
    return [(row.frame_start, row.frame_end) for row in data(root).beats]


def anchor_at(spans: BeatSpans, frame: float) -> BeatAnchor | None:
    """A beat that has never been baked has an empty span."""
    for index, (start, end) in enumerate(spans):
        if start <= frame < end:
            return BeatAnchor(index, frame - start)
    is_after = bool(spans) and spans[-1] != (0, 0) and frame >= max(end for _, end in spans)
    return BeatAnchor(len(spans) - 1, frame - spans[-1][1], True) if is_after else None


def frame_of(anchor: BeatAnchor, spans: BeatSpans) -> float:
    """If the beat has become too short for the offset, the frame is the beat's last."""
    start, end = spans[anchor.beat]
    return end + anchor.offset if anchor.is_after else min(start + anchor.offset, max(end - 1, start))


def of_gesture(row: Any) -> BeatAnchor | None:
    """A gesture that the user has moved since the last bake is anchored anew."""
    root = row.id_data
    if row.anchor and (stored := json.loads(row.anchor))[0] == row.frame_start:
        return _decoded(stored[1:], root)
    return anchor_at(stored_spans(root), row.frame_start)


def gesture_frames(row: Any, spans: BeatSpans | None) -> tuple[int, int]:
    """Returns the gesture's first and last frame, for these new spans of its figure's beats."""
    anchor = of_gesture(row) if spans else None
    start = round(frame_of(anchor, spans)) if anchor and spans else row.frame_start
    return start, start + row.frame_end - row.frame_start


def store_spans(figure: Figure, spans: BeatSpans) -> None:
    """Stores the new frames of the beats, and moves the gestures and the corrections with them."""
    root = figure.root
    gestures = [(row, of_gesture(row), gesture_frames(row, spans)) for row in data(root).gestures]
    if list(spans) != stored_spans(root):
        note_layout(figure)
    for row, span in zip(data(root).beats, spans):
        row.frame_start, row.frame_end = span
    for row, anchor, frames in gestures:
        row.frame_start, row.frame_end = frames
        anchor = anchor or anchor_at(spans, row.frame_start)
        row.anchor = json.dumps([row.frame_start, *_encoded(anchor, root)]) if anchor else ""
    move_corrections(figure)


def note_layout(figure: Figure) -> None:
    """Call this before the beats get new frames. It notes the present ones on each new action with corrections."""
    for action in _corrections_by_action(figure):
        if LAYOUT_PROPERTY not in action:
            action[LAYOUT_PROPERTY] = json.dumps({"spans": _spans_by_id(figure.root), "keys": []})


def move_corrections(figure: Figure) -> None:
    """Moves the corrections from the frames that their action has noted to those that the beats have now.

    It needs no history, so it also repairs an undo, which may bring back the beats or the action without the other.
    """
    for action, curves in _corrections_by_action(figure).items():
        layout = json.loads(action.get(LAYOUT_PROPERTY, "null"))
        if layout and layout["spans"] != (spans := _spans_by_id(figure.root)):
            keys = _move_keys(figure.root, curves, layout)
            action[LAYOUT_PROPERTY] = json.dumps({"spans": spans, "keys": keys})
            action.update_tag()


def _move_keys(root: Object, curves: list[Any], layout: dict[str, Any]) -> list[list[Any]]:
    """Returns each new frame with its anchor. A later move uses those, so a beat that was too short loses nothing."""
    frames = np.unique(np.concatenate([keyframes.frames_of(curve) for curve in curves])).astype(float)
    by_hand = [
        keyframes.frames_of(curve)[keyframes.read(curve, "type")[:, 0] != keyframes.GENERATED] for curve in curves
    ]
    own = np.unique(np.concatenate(by_hand)).astype(float)
    known, spans = {entry[0]: entry[1:] for entry in layout["keys"]}, stored_spans(root)
    old_spans = {row_id: (start, end) for row_id, start, end in layout["spans"]}
    old = [old_spans.get(row.row_id, (0, 0)) for row in data(root).beats]
    moved, entries = frames.copy(), list[list[Any]]()
    for number, frame in enumerate(frames.tolist()):
        # The keys that ease a correction in and out stay at their distance from it.
        nearest = float(own[np.abs(own - frame).argmin()]) if len(own) else frame
        if frame in known:
            anchor, distance = _decoded(known[frame][:-1], root), known[frame][-1]
        else:
            anchor, distance = anchor_at(old, nearest), frame - nearest
        moved[number] = frame_of(anchor, spans) + distance if anchor else frame
        entries.append([*_encoded(anchor, root), distance] if anchor else [])
    # Keys never pass each other, because two on one frame would lose one.
    for number in reversed(range(len(frames) - 1)):
        moved[number] = min(moved[number], moved[number + 1] - min(frames[number + 1] - frames[number], 1))
    for curve in curves:
        shifts = (moved - frames)[np.searchsorted(frames, keyframes.frames_of(curve))]
        for name in ("handle_left", "handle_right", "co") if shifts.any() else ():
            points = keyframes.read(curve, name)
            points[:, 0] += shifts
            curve.keyframe_points.foreach_set(name, points.ravel())
        curve.update()
    return [[float(np.float32(frame)), *entry] for frame, entry in zip(moved, entries) if entry]


def _corrections_by_action(figure: Figure) -> dict[Any, list[Any]]:
    """Leaves out an action that something else plays too."""
    joints = [joint for joint in figure.joints.values() if joint.animation_data and joint.animation_data.action]
    joints = [joint for joint in joints if beat_strips.takes_corrections(joint) and beat_strips.has_keys(joint)]
    users = (
        Counter(member.animation_data.action for member in figure.members if member.animation_data) if joints else {}
    )
    found: dict[Any, list[Any]] = {}
    for joint in joints:
        action: Any = joint.animation_data.action
        if action.is_editable and action.users - action.use_fake_user <= users[action]:
            found.setdefault(action, []).extend(actions.curves_of(joint))
    return found


def _spans_by_id(root: Object) -> list[list[int]]:
    return [[row_links.id_of(row), row.frame_start, row.frame_end] for row in data(root).beats]


def _encoded(anchor: BeatAnchor, root: Object) -> list[Any]:
    return [row_links.id_of(data(root).beats[anchor.beat]), anchor.offset, anchor.is_after]


def _decoded(stored: Sequence[Any], root: Object) -> BeatAnchor | None:
    """An anchor is lost if its beat is removed, or if it is after the last beat and another beat is added there."""
    (row_id, offset, is_after), ids = stored, [row.row_id for row in data(root).beats]
    return BeatAnchor(ids.index(row_id), offset, is_after) if row_id in (ids[-1:] if is_after else ids) else None
