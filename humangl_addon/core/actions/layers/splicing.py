"""Joins a finished clip to the keys on either side of it. The end is joined as the start is, in reverse time."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from ...anim.blending import blended
from ...anim.pose import Pose
from ...anim.skeleton import Skeleton
from ...locomotion.performer import Performer
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.easing import ease
from ...world.ground import Level
from . import joining

# In seconds, for an adult: how much of the clip a join may change, and the least that it needs.
JOIN_TIME = 1.6
SHORTEST_JOIN = 0.3
# Seconds between two keys, over which Blender's own easing is enough.
LONG_GAP = 0.2
# In legs: the most that a join may take the hips out of their way.
MOST_DETOUR = 0.9
# A join is no seam if the speeds change there by less than this many times as much as they do in the clip.
SEAMLESS = 1.5


@dataclass(frozen=True)
class Neighbour:
    """Keys beside a clip: their two frames that are nearest to it, in order, and how many frames away they end."""

    two_frames: Pose
    gap: int


def from_earlier(skeleton: Skeleton, clip: Pose, earlier: Neighbour, fps: float) -> tuple[Pose, list[str]]:
    """Also any warnings."""
    return _spliced(skeleton, clip, earlier, fps, "Earlier")


def into_later(skeleton: Skeleton, clip: Pose, later: Neighbour, fps: float) -> tuple[Pose, list[str]]:
    backwards = Neighbour(_reversed(later.two_frames), later.gap)
    spliced, warnings = _spliced(skeleton, _reversed(clip), backwards, fps, "Later")
    return _reversed(spliced), warnings


def _reversed(clip: Pose) -> Pose:
    return clip.frames(slice(None, None, -1))


def _spliced(skeleton: Skeleton, clip: Pose, other: Neighbour, fps: float, side: str) -> tuple[Pose, list[str]]:
    performer = Performer(skeleton)
    leg_length = performer.leg_length
    # The clip as it would have been on the neighbour's frame, and on those in between.
    padded = clip.sampled(np.arange(-other.gap, clip.frame_count, dtype=float)) if clip.frame_count > 1 else clip
    nearest = clip if other.gap > max(LONG_GAP * fps, 1) else padded
    apart = float(rot.length((nearest.shift[0] - other.two_frames.shift[1])[:2]))
    if apart > MOST_DETOUR * leg_length:
        return clip, [f"{side} keys have the figure {apart:.1f} m away, which is too far to blend with"]
    if other.gap > max(LONG_GAP * fps, 1) or _is_seamless(clip, other, leg_length):
        return clip, []
    if clip.frame_count - 1 < SHORTEST_JOIN / performer.tempo * fps:
        return clip, [f"The motion is too short to blend with the {side.lower()} keys"]
    opening = padded.frames(slice(ceil(JOIN_TIME / performer.tempo * fps) + other.gap))
    times = np.arange(opening.frame_count) / fps
    floor = Level(float(skeleton.lowest(opening).min()))
    entry = joining.Entry.after(Stage(performer, floor, fps), other.two_frames)
    joined = joining.join_clip(performer, entry, opening, times)
    # In a short clip, the join must be over by the far end.
    joined = blended(joined, opening, np.ones(len(skeleton.body.table)), ease(times / times[-1], 0.7, 1))
    return padded.with_frames(slice(len(times)), joined).frames(slice(other.gap, None)), []


def _is_seamless(clip: Pose, other: Neighbour, leg: float) -> bool:
    """As when a motion is baked again over a part of itself."""
    before, opening = other.two_frames, clip.frames(slice(60))
    if other.gap > 1:
        return False
    joined = Pose.joined([before.frames(slice(1 + other.gap)), opening])
    rotations = joined.rotations
    steps = rot.log(rot.align(rot.multiply(rot.inverse(rotations[:-1]), rotations[1:]), rot.IDENTITY))
    for speeds in (steps, np.diff(joined.shift, axis=0)[:, None] / leg):
        changes = rot.length(np.diff(speeds, axis=0)).max(-1)
        if changes[:2].max(initial=0) > SEAMLESS * changes[2:].max(initial=0) + 1e-3:
            return False
    return True
