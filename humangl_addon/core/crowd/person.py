"""One person of a crowd, as the motion of a full figure."""

from typing import NamedTuple

import numpy as np

from ..anim.pose import Pose
from ..math import rotations as rot
from ..math.arrays import Angles, ArrayLike, ModelVectors, Signal
from ..math.headings import forwards
from .layout import Layout
from .loops import Loop


class CrowdRole(NamedTuple):
    """What one person does, frame by frame, as seen from where they are on one of those frames."""

    first_frame: ArrayLike
    scale: ArrayLike
    travel: ModelVectors
    headings: Angles
    # In cycles of their loop.
    phases: Signal

    def clip(self, loop: Loop) -> Pose:
        """A pose that the crowd holds for some frames is blended into the next."""
        count = loop.clip.frame_count
        whole, share = np.divmod(self.phases * count, 1)
        played = loop.clip.between(whole.astype(int) % count, (whole.astype(int) + 1) % count, share)
        turns, top = rot.about(rot.Z, self.headings), loop.clip.body.top
        clip = Pose(loop.clip.body, played.rotations, self.travel + self.scale * rot.rotate(turns, played.shift))
        return clip.changed({top: rot.multiply(turns, clip.rotation(top))})


def part_of(layout: Layout, person: int, loop: Loop, frames: Signal, now: int) -> CrowdRole:
    """From where they are on `frames[now]`, in the layout's units. Past the ends of a lane they go straight on."""
    alone = layout.only(person)
    own, (places, headings, scales, poses) = alone.people, alone.at(frames)
    pace = scales[now] * loop.stride / loop.frames
    jumps = np.flatnonzero(rot.length(np.diff(places[:, :2], axis=0)) > 2 * pace)
    for end, beyond in (
        (jumps[jumps >= now].min(initial=len(frames) - 1), np.greater),
        (jumps[jumps < now].max(initial=-1) + 1, np.less),
    ):
        outside = beyond(frames, frames[end])
        places[outside] = places[end] + np.outer(frames[outside] - frames[end], pace * forwards(headings[end]))
        headings[outside] = headings[end]

    travel = rot.rotate(rot.about(rot.Z, -headings[now]), places - places[now])
    phases = (poses[now] + own.pose_rate * (frames - frames[now])) / own.loop_poses
    return CrowdRole(frames[0], scales[now], travel, np.unwrap(headings) - np.unwrap(headings)[now], phases)
