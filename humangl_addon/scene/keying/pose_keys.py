"""What every key on a figure's joints goes through, so that it changes no other figure and no other keyed pose."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import bpy
import numpy as np
from bpy.types import FCurve, Object

from ...core.math.arrays import Signal
from ..animation import actions, keyframes
from ..animation.rotation_modes import StrandedKeys, is_frozen, stranded_curves
from ..figure.figures import JOINT, Figure, role
from . import beat_strips, corrections, foot_planting, in_between_keys, shared_actions

# By channel, the values from before an edit.
OldValues = Mapping[str, Any]
GROUP = "Object Transforms"


def all_joints(figure: Figure) -> list[Object]:
    """Those of a duplicated limb too."""
    return [member for member in figure.members if role(member) == JOINT and member.is_editable]


def is_keyed(figure: Figure) -> bool:
    return any(map(actions.keyed_ranges, all_joints(figure)))


def keyed_frames(figure: Figure) -> Signal:
    """Where any joint has a key, but for generated in-betweens."""
    frames = np.zeros(0, np.float32)
    for curve in (curve for joint in all_joints(figure) for curve in actions.curves_of(joint)):
        frames = np.union1d(
            frames, keyframes.frames_of(curve)[keyframes.read(curve, "type")[:, 0] != keyframes.GENERATED]
        )
    return frames


def convert_rotations(figure: Figure, edits: Mapping[Object, OldValues]) -> None:
    """A joint that froze takes up its motion again, unless it has been posed since."""
    frozen = [joint for joint in all_joints(figure) if stranded_curves(joint)]
    if frozen:
        shared_actions.own_actions(figure)
    for joint in frozen:
        old = edits.get(joint, {}).get(actions.rotation_channel(joint))
        stranded = StrandedKeys(joint, old)
        if old is None and stranded.is_unposed:
            setattr(joint, stranded.path, stranded.values_at(np.array([bpy.context.scene.frame_current_final]))[0])
        stranded.convert()
    for joint in filter(is_frozen, all_joints(figure)):
        shared_actions.own_strips(joint)
        for strip in actions.all_strips_of(joint):
            if stranded_curves(joint, strip):
                StrandedKeys(joint, edits.get(joint, {}).get(actions.rotation_channel(joint)), strip).convert()


@contextmanager
def keying(figure: Figure, edits: Mapping[Object, OldValues], first: float, last: float) -> Iterator[None]:
    """For keying these joints from `first` to `last`. Each other frame that has keys keeps its pose."""
    shared_actions.ensure_actions(edits, figure.members)
    convert_rotations(figure, edits)
    if any(map(beat_strips.takes_corrections, edits)):
        with corrections.eased(filter(beat_strips.takes_corrections, edits), first):
            yield
        return
    frames = keyed_frames(figure)
    kept = np.append(frames, [first, last])
    cleared = [in_between_keys.clear(curve, kept) for curve in _leg_curves(figure)] if len(frames) else []
    frames = frames[(frames < first - keyframes.SAME_FRAME) | (frames > last + keyframes.SAME_FRAME)]
    held = [_Held(joint, old, frames) for joint, old in edits.items()] if len(frames) else []
    yield
    for each in held:
        each.restore(first)
    if len(frames):
        _plant_feet(figure, np.concatenate([[first, last], *cleared]))


def _leg_curves(figure: Figure) -> list[FCurve]:
    joints = [figure.joints[part] for part in figure.body.leg_parts if part in figure.joints]
    return [curve for joint in joints if joint.is_editable for curve in actions.curves_of(joint)]


def _plant_feet(figure: Figure, touched: Signal) -> None:
    """Between the keyed frames around the `touched` ones. A new key bends curves beyond its neighbours too."""
    frames = keyed_frames(figure)
    gaps = [(a, b) for a, b in pairwise(frames.tolist()) if b - a > 1 and ((a <= touched) & (touched <= b)).any()]
    runs = foot_planting.runs_for(figure, gaps) if gaps else []
    held = [_Held(joint, {}, frames) for joint in {run.joint for run in runs}]
    for run in runs:
        in_between_keys.write(run.curve, run.frames, run.values)
    for each in held:
        each.restore(frames[0])


def key_whole(figure: Figure, edits: Mapping[Object, OldValues], keytype: Any = "KEYFRAME") -> None:
    """Every channel of every joint, on the current frame."""
    frame, joints = bpy.context.scene.frame_current, all_joints(figure)
    with keying(figure, {joint: edits.get(joint, {}) for joint in joints}, frame, frame):
        for joint in joints:
            for path in actions.transform_channels(joint):
                joint.keyframe_insert(path, group=GROUP, keytype=keytype)


class _Held:
    """What a joint plays on some frames, wherever it has no key of its own to keep that."""

    def __init__(self, joint: Object, old: OldValues, frames: Signal) -> None:
        self.joint, self.played = joint, {}
        has_strips = bool(actions.strips_of(joint))
        keyed = {(c.data_path, c.array_index): c for c in actions.curves_of(joint) if len(c.keyframe_points)}
        for path in actions.transform_channels(joint):
            for index, value in enumerate(old.get(path, getattr(joint, path))):
                if curve := keyed.get((path, index)):
                    loose = np.setdiff1d(frames, keyframes.frames_of(curve))
                    # Up to the curve's first key, the strips show.
                    loose = loose[loose > curve.range()[0]] if has_strips else loose
                    self.played[path, index] = loose, keyframes.sample(curve, loose)
                elif not has_strips:
                    self.played[path, index] = frames, np.broadcast_to(float(value), len(frames))

    def restore(self, new_frame: float) -> None:
        for curve in actions.curves_of(self.joint):
            # With a modifier, what a curve plays is not what its keys hold.
            if (played := self.played.get((curve.data_path, curve.array_index))) and not len(curve.modifiers):
                _pin(curve, *played, new_frame)


def _pin(curve: FCurve, frames: Signal, values: Signal, new_frame: float) -> None:
    """A key on either side of the new ones is often enough. Each key bends its neighbours, so it checks again."""
    is_first_try = True
    while len(frames):
        has_moved = ~np.isclose(keyframes.sample(curve, frames), values, rtol=1e-6, atol=1e-6)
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
