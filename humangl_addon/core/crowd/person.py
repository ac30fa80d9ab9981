"""One person of a crowd, as the motion of a full figure."""

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Signal
from ..math.headings import forwards
from ..pose.pose import Pose
from .layout import Layout
from .loops import Loop


def clip_of(layout: Layout, person: int, loop: Loop, frames: Signal, now: int) -> Pose:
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

    # A pose that the crowd holds for some frames is blended into the next.
    count = loop.clip.frame_count
    whole, share = np.divmod((poses[now] + own.pose_rate * (frames - frames[now])) * count / own.loop_poses, 1)
    before, after = whole.astype(int) % count, (whole.astype(int) + 1) % count
    rotations = rot.blend(loop.clip.rotations[before], loop.clip.rotations[after], share[:, None])
    shift = loop.clip.shift[before] + (loop.clip.shift[after] - loop.clip.shift[before]) * share[:, None]
    turns, top = rot.about(rot.Z, np.unwrap(headings) - headings[now]), loop.clip.body.top
    travel = rot.rotate(rot.about(rot.Z, -headings[now]), places - places[now])
    clip = Pose(loop.clip.body, rotations, travel + scales[now] * rot.rotate(turns, shift))
    return clip.changed({top: rot.multiply(turns, clip.rotation(top))})
