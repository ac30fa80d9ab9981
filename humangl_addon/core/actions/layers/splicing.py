"""Joins a finished clip to the keys before and after it. The end is joined like the start, with time reversed."""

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
from ...world.world import LevelWorld
from . import joining

# A join changes up to this much of the clip. A clip that is shorter than the second time is not joined.
JOIN_TIME = 1.6  # seconds, for an adult
MIN_JOIN_TIME = 0.3  # seconds, for an adult
# The join fades out from this point on, so that it is over by the far end of a short clip.
JOIN_FADE_START = 0.7  # share of the join
# Blender's own interpolation is enough to bridge a longer gap between two keys.
LONG_GAP = 0.2  # seconds
# A join can move the hips this far.
MAX_JOIN_DISTANCE = 0.9  # leg lengths
# No join is needed if the velocities change at the seam by less than this many times their largest change in the clip.
SEAMLESS_RATIO = 1.5
SEAMLESS_SAMPLE_FRAMES = 60  # frames of the clip that are measured for that


@dataclass(frozen=True)
class NeighbouringKeys:
    """The keys on one side of a clip: their two nearest frames, in order, and their distance from it in frames."""

    two_frames: Pose
    gap: int


def join_to_earlier_keys(
    skeleton: Skeleton, clip: Pose, earlier: NeighbouringKeys, fps: float
) -> tuple[Pose, list[str]]:
    """Returns the clip with its start joined to the earlier keys, and any warnings."""
    return _spliced(skeleton, clip, earlier, fps, "Earlier")


def join_to_later_keys(skeleton: Skeleton, clip: Pose, later: NeighbouringKeys, fps: float) -> tuple[Pose, list[str]]:
    backwards = NeighbouringKeys(_reversed(later.two_frames), later.gap)
    spliced, warnings = _spliced(skeleton, _reversed(clip), backwards, fps, "Later")
    return _reversed(spliced), warnings


def _reversed(clip: Pose) -> Pose:
    return clip.frames(slice(None, None, -1))


def _spliced(skeleton: Skeleton, clip: Pose, other: NeighbouringKeys, fps: float, side: str) -> tuple[Pose, list[str]]:
    performer = Performer(skeleton)
    leg_length = performer.leg_length
    # The clip is extended back to the neighbour's last frame.
    padded = clip.sampled(np.arange(-other.gap, clip.frame_count, dtype=float)) if clip.frame_count > 1 else clip
    nearest = clip if other.gap > max(LONG_GAP * fps, 1) else padded
    apart = float(rot.length((nearest.shift[0] - other.two_frames.shift[1])[:2]))
    if apart > MAX_JOIN_DISTANCE * leg_length:
        return clip, [f"{side} keys have the figure {apart:.1f} m away, which is too far to blend with"]
    if other.gap > max(LONG_GAP * fps, 1) or _is_seamless(clip, other, leg_length):
        return clip, []
    if clip.frame_count - 1 < MIN_JOIN_TIME / performer.tempo * fps:
        return clip, [f"The motion is too short to blend with the {side.lower()} keys"]
    opening = padded.frames(slice(ceil(JOIN_TIME / performer.tempo * fps) + other.gap))
    times = np.arange(opening.frame_count) / fps
    floor = LevelWorld(float(skeleton.lowest(opening).min()))
    entry = joining.Entry.after(Stage(performer, floor, fps), other.two_frames)
    joined = joining.join_clip(performer, entry, opening, times)
    joined = blended(joined, opening, np.ones(len(skeleton.body.table)), ease(times / times[-1], JOIN_FADE_START, 1))
    return padded.with_frames(slice(len(times)), joined).frames(slice(other.gap, None)), []


def _is_seamless(clip: Pose, other: NeighbouringKeys, leg: float) -> bool:
    """Returns whether the clip already continues the keys smoothly, as when a motion is baked again over itself."""
    before, opening = other.two_frames, clip.frames(slice(SEAMLESS_SAMPLE_FRAMES))
    if other.gap > 1:
        return False
    joined = Pose.joined([before.frames(slice(1 + other.gap)), opening])
    rotations = joined.rotations
    steps = rot.log(rot.align(rot.multiply(rot.inverse(rotations[:-1]), rotations[1:]), rot.IDENTITY))
    for speeds in (steps, np.diff(joined.shift, axis=0)[:, None] / leg):
        changes = rot.length(np.diff(speeds, axis=0)).max(-1)
        if changes[:2].max(initial=0) > SEAMLESS_RATIO * changes[2:].max(initial=0) + 1e-3:
            return False
    return True
