"""Converts one person of a crowd to the motion of a full figure."""

from typing import NamedTuple

import numpy as np

from ..anim.pose import Pose
from ..math import rotations as rot
from ..math.arrays import Angles, ArrayLike, ModelVectors, Signal
from ..math.headings import forwards
from .layout import Layout
from .loops import Loop

# A longer move in one frame is a jump. The outer person of a pair goes faster in a bend.
MAX_PACE = 3  # factor on the usual speed


class CrowdRole(NamedTuple):
    """The motion of one person on each frame, relative to their position and heading on one reference frame."""

    first_frame: ArrayLike
    scale: ArrayLike
    travel: ModelVectors
    headings: Angles
    # The phases are in cycles of the person's loop.
    phases: Signal

    def clip(self, loop: Loop) -> Pose:
        """Returns the person's clip. Where the crowd holds a pose for several frames, this clip interpolates."""
        count = loop.clip.frame_count
        pose_indexes, fraction = np.divmod(self.phases * count, 1)
        played = loop.clip.between(pose_indexes.astype(int) % count, (pose_indexes.astype(int) + 1) % count, fraction)
        turns, top = rot.about(rot.Z, self.headings), loop.clip.body.top
        clip = Pose(loop.clip.body, played.rotations, self.travel + self.scale * rot.rotate(turns, played.shift))
        return clip.changed({top: rot.multiply(turns, clip.rotation(top))})


def role_of_person(layout: Layout, person: int, loop: Loop, frames: Signal, now: int) -> CrowdRole:
    """Returns one person's motion relative to `frames[now]`, in the layout's units.

    A crowd from an earlier release has lanes that end. There the person walks straight on, instead of jumping back.
    """
    alone = layout.only(person)
    fields, (positions, headings, scales, poses) = alone.people, alone.at(frames)
    pace = scales[now] * loop.stride / loop.frames
    jumps = np.flatnonzero(rot.length(np.diff(positions[:, :2], axis=0)) > MAX_PACE * pace + rot.TINY)
    for end, beyond in (
        (jumps[jumps >= now].min(initial=len(frames) - 1), np.greater),
        (jumps[jumps < now].max(initial=-1) + 1, np.less),
    ):
        outside = beyond(frames, frames[end])
        positions[outside] = positions[end] + np.outer(frames[outside] - frames[end], pace * forwards(headings[end]))
        headings[outside] = headings[end]

    travel = rot.rotate(rot.about(rot.Z, -headings[now]), positions - positions[now])
    phases = (poses[now] + fields.pose_rate * (frames - frames[now])) / fields.loop_poses
    return CrowdRole(frames[0], scales[now], travel, np.unwrap(headings) - np.unwrap(headings)[now], phases)
