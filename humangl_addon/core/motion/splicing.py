"""Gives the first or the last moments of a clip to a bridge, so that it joins the keys on that side."""

from dataclasses import dataclass

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Scalars
from ..pose.pose import Pose
from ..pose.skeleton import Skeleton
from . import footing
from .bridging import Bridge, Passing

# Seconds, for a leg of a metre: the bridges that are tried, until one is smooth and firm.
LENGTHS = (0.5, 0.65, 0.8, 1.0, 0.4, 0.3)
# Seconds between two keys, over which Blender's own easing is enough.
LONG_GAP = 0.2
# In legs: the most that a bridge may take the hips out of their way.
MOST_DETOUR = 0.9
# Radians a second of any joint, and metres of slip.
SMOOTH, FIRM = 12.0, 0.002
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
    legs = footing.legs_of(skeleton)
    leg, start = legs[0].length, Passing.on(other.two_frames, 1, fps)
    apart = float(rot.length((clip.shift[0] - start.pose.shift)[:2]))
    too_far = [f"{side} keys have the figure {apart:.1f} m away, which is too far to blend with"]
    counts = [round(seconds * np.sqrt(leg) * fps) for seconds in LENGTHS]

    if other.gap > max(LONG_GAP * fps, 1):
        return clip, too_far * (apart > MOST_DETOUR * leg)
    if _is_seamless(clip, other, leg):
        return clip, []
    counts = [count for count in counts if 0 < count - other.gap < len(clip.shift) - 1]
    if not counts:
        return clip, [f"The motion is too short to blend with the {side.lower()} keys"]
    results = []
    for count in counts:
        kept = clip.frames(slice(count - other.gap, None))
        end = Passing.on(kept.frames(slice(2)), 0, fps)
        detour = end.pose.shift - start.pose.shift - (start.speed + end.speed) * count / fps / 2
        if rot.length(detour[:2]) > MOST_DETOUR * leg:
            continue
        bridge = Bridge(skeleton, start, end, count / fps).at(np.arange(count + 1) / fps)
        quickest = float(_turns(bridge).max()) * fps * np.sqrt(leg)
        cost = max(quickest / SMOOTH, 1) + np.log10(max(footing.slip(legs, bridge) / FIRM, 1))
        results.append((cost, bridge.frames(slice(other.gap, -1)), kept))
        if cost == 1:
            break
    if not results:
        return clip, too_far
    return Pose.joined(min(results, key=lambda result: result[0])[1:]), []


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


def _turns(clip: Pose) -> Scalars:
    return np.asarray(2 * np.arccos(np.minimum(np.abs(rot.dot(clip.rotations[1:], clip.rotations[:-1])), 1)))
