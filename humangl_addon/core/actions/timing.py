"""Fits a beat's segments to the time that it is given."""

from collections.abc import Callable

import numpy as np

from ..errors import HumanGLError
from ..locomotion.segments import Segment, total_seconds
from ..math import rotations as rot

MAX_FRAMES = 100_000
# A segment can be stretched to this many times its natural time.
MAX_SLOWDOWN = 1.6


class TooLittleTime(HumanGLError):
    def __init__(self, missing_seconds: float) -> None:
        super().__init__("Give the beat more time")
        self.missing_seconds = missing_seconds


def require_duration(seconds: float, fps: float) -> None:
    if seconds * fps > MAX_FRAMES + 0.5:
        raise HumanGLError(f"The performance would pass the limit of {MAX_FRAMES:,} frames: shorten or remove a beat")


def min_seconds(segments: list[Segment]) -> float:
    return sum(segment.seconds / segment.max_speedup for segment in segments)


def fitted_to_time(
    segments: list[Segment], seconds: float, rest: Callable[[float], Segment] | None, fps: float
) -> list[Segment]:
    """Speeds the segments up or slows them down to take `seconds`. Any time that is left over is spent in `rest`.

    A beat that flows into the next has no `rest`, and is slowed down as far as needed.
    """
    natural = total_seconds(segments)
    if not seconds:
        return segments if natural or rest is None else [rest(1 / fps)]
    shortest = min_seconds(segments)
    if seconds < shortest - 0.5 / fps:
        raise TooLittleTime(shortest - seconds)
    if seconds < natural:
        hurry = min((natural - seconds) / max(natural - shortest, rot.TINY), 1)
        return [each.stretched(each.seconds * (1 - hurry * (1 - 1 / each.max_speedup))) for each in segments]
    stretchable = total_seconds([segment for segment in segments if segment.can_slow_down])
    factor = min(1 + (seconds - natural) / stretchable, MAX_SLOWDOWN if rest else np.inf) if stretchable else 1
    segments = [each.stretched(each.seconds * factor) if each.can_slow_down else each for each in segments]
    left_over = seconds - total_seconds(segments)
    return [*segments, rest(max(left_over, 1e-3))] if rest and left_over > 1e-6 else segments


def on_whole_frames(segments: list[Segment], fps: float) -> list[Segment]:
    seconds = total_seconds(segments)
    factor = max(round(seconds * fps), 1) / fps / seconds
    return [segment.stretched(segment.seconds * factor) for segment in segments if segment.seconds > 0]
