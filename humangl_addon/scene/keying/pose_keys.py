"""Wraps the keying of a figure's joints, so that a new key changes no other figure and no other keyed pose."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import bpy
import numpy as np
from bpy.types import FCurve, Object

from ...core.math.arrays import Signal
from ..animation import actions, keyframes
from ..animation.rotation_modes import StrandedKeys, has_stranded_keys, stranded_curves
from ..figure.figures import JOINT, Figure, role
from . import beat_strips, corrections, foot_planting, in_between_keys, shared_actions

# This maps each channel to its value from before an edit.
OldValues = Mapping[str, Any]
GROUP = "Object Transforms"  # Blender's own channel group for an object's transform curves
# A curve's value counts as unchanged within this tolerance, which is both relative and absolute.
VALUE_TOLERANCE = 1e-6


def all_joints(figure: Figure) -> list[Object]:
    """Returns the figure's editable joints, including those of a duplicated limb."""
    return [member for member in figure.members if role(member) == JOINT and member.is_editable]


def is_keyed(figure: Figure) -> bool:
    return any(map(actions.keyed_ranges, all_joints(figure)))


def keyed_frames(figure: Figure) -> Signal:
    """Returns the frames on which any joint has a key. Generated keys do not count."""
    frames = np.zeros(0, np.float32)
    for curve in (curve for joint in all_joints(figure) for curve in actions.curves_of(joint)):
        is_generated = keyframes.read(curve, "type")[:, 0] == keyframes.GENERATED
        frames = np.union1d(frames, keyframes.frames_of(curve)[~is_generated])
    return frames


def convert_rotations(figure: Figure, edits: Mapping[Object, OldValues]) -> None:
    """Converts the keys that a change of rotation mode has stranded, so that they play again.

    Each such joint also takes its keyed rotation for the current frame, unless the user has posed it since.
    """
    frozen = [joint for joint in all_joints(figure) if stranded_curves(joint)]
    if frozen:
        shared_actions.unshare_actions(figure)
    for joint in frozen:
        old = edits.get(joint, {}).get(actions.rotation_channel(joint))
        stranded = StrandedKeys(joint, old)
        if old is None and stranded.is_unposed:
            setattr(joint, stranded.path, stranded.values_at(np.array([bpy.context.scene.frame_current_final]))[0])
        stranded.convert()
    for joint in filter(has_stranded_keys, all_joints(figure)):
        shared_actions.unshare_strips(joint)
        for strip in actions.all_strips_of(joint):
            if stranded_curves(joint, strip):
                StrandedKeys(joint, edits.get(joint, {}).get(actions.rotation_channel(joint)), strip).convert()


@contextmanager
def keying(figure: Figure, edits: Mapping[Object, OldValues], first: float, last: float) -> Iterator[None]:
    """Use this around code that keys these joints from `first` to `last`. Every other keyed frame keeps its pose."""
    shared_actions.ensure_actions(edits, figure.members)
    convert_rotations(figure, edits)
    if any(map(beat_strips.takes_corrections, edits)):
        with corrections.eased(filter(beat_strips.takes_corrections, edits), first):
            yield
        return
    frames = keyed_frames(figure)
    kept_frames = np.append(frames, [first, last])
    cleared_frames = [in_between_keys.clear(curve, kept_frames) for curve in _leg_curves(figure)] if len(frames) else []
    frames = frames[(frames < first - keyframes.FRAME_TOLERANCE) | (frames > last + keyframes.FRAME_TOLERANCE)]
    held = [_HeldValues(joint, old, frames) for joint, old in edits.items()] if len(frames) else []
    yield
    for each in held:
        each.restore(first)
    if len(frames):
        _plant_feet(figure, np.concatenate([[first, last], *cleared_frames]))


def _leg_curves(figure: Figure) -> list[FCurve]:
    joints = [figure.joints[part] for part in figure.body.leg_parts if part in figure.joints]
    return [curve for joint in joints if joint.is_editable for curve in actions.curves_of(joint)]


def _plant_feet(figure: Figure, touched: Signal) -> None:
    """Rebuilds the in-between keys in each gap between keyed poses that includes a `touched` frame.

    A new key also changes the curve beyond its neighbours, so the keyed poses are restored afterwards.
    """
    frames = keyed_frames(figure)
    gaps = [
        (start, end)
        for start, end in pairwise(frames.tolist())
        if end - start > 1 and ((start <= touched) & (touched <= end)).any()
    ]
    runs = foot_planting.runs_for(figure, gaps) if gaps else []
    held = [_HeldValues(joint, {}, frames) for joint in {run.joint for run in runs}]
    for run in runs:
        in_between_keys.write(run.curve, run.frames, run.values)
    for each in held:
        each.restore(frames[0])


def key_all_joints(figure: Figure, edits: Mapping[Object, OldValues], keytype: Any = "KEYFRAME") -> None:
    """Keys every transform channel of every joint on the current frame."""
    frame, joints = bpy.context.scene.frame_current, all_joints(figure)
    with keying(figure, {joint: edits.get(joint, {}) for joint in joints}, frame, frame):
        for joint in joints:
            for path in actions.transform_channels(joint):
                joint.keyframe_insert(path, group=GROUP, keytype=keytype)


class _HeldValues:
    """Remembers a joint's values on those of the frames where it has no key, to restore them after keying."""

    def __init__(self, joint: Object, old: OldValues, frames: Signal) -> None:
        self.joint, self.played = joint, {}
        has_strips = bool(actions.strips_of(joint))
        keyed = {(c.data_path, c.array_index): c for c in actions.curves_of(joint) if len(c.keyframe_points)}
        for path in actions.transform_channels(joint):
            for index, value in enumerate(old.get(path, getattr(joint, path))):
                if curve := keyed.get((path, index)):
                    unkeyed = np.setdiff1d(frames, keyframes.frames_of(curve))
                    # Before the curve's first key, the NLA strips give the value.
                    unkeyed = unkeyed[unkeyed > curve.range()[0]] if has_strips else unkeyed
                    self.played[path, index] = unkeyed, keyframes.sample(curve, unkeyed)
                elif not has_strips:
                    self.played[path, index] = frames, np.broadcast_to(float(value), len(frames))

    def restore(self, new_frame: float) -> None:
        for curve in actions.curves_of(self.joint):
            # A curve with a modifier is skipped, because it plays other values than its keys hold.
            if (played := self.played.get((curve.data_path, curve.array_index))) and not len(curve.modifiers):
                _key_changed_frames(curve, *played, new_frame)


def _key_changed_frames(curve: FCurve, frames: Signal, values: Signal, new_frame: float) -> None:
    """Inserts keys until the curve plays `values` on `frames` again.

    It first tries one key on each side of `new_frame`, which is often enough. Each key also changes the curve around
    it, so the check is repeated.
    """
    is_first_try = True
    while len(frames):
        has_moved = ~np.isclose(keyframes.sample(curve, frames), values, rtol=VALUE_TOLERANCE, atol=VALUE_TOLERANCE)
        moved = np.flatnonzero(has_moved & ~np.isin(frames, keyframes.frames_of(curve)))
        if not len(moved):
            return
        if is_first_try:
            split = int(np.searchsorted(frames[moved], new_frame))
            moved, is_first_try = moved[max(split - 1, 0) : split + 1], False
        for frame, value in zip(frames[moved].tolist(), values[moved].tolist()):
            curve.keyframe_points.insert(frame, value, options={"FAST"})
        curve.update()
        frames, values = np.delete(frames, moved), np.delete(values, moved)
