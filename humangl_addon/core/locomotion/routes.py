"""Makes one smooth track that leaves a stand and passes through several marks."""

from collections.abc import Sequence

import numpy as np

from ..math import rotations as rot
from ..math.arrays import ModelVectors, Scalars
from ..math.headings import heading_of, leftwards
from ..world.track import Track

# In legs: the length over which any corner is rounded.
ROUNDING = 0.8
# The radius of the curve through a mark is the distance that the figure covers in this time, in a right-angled corner.
CORNER_SECONDS = 0.45
# The radius is at most this share of the shorter line beside the mark.
MAX_RADIUS_SHARE = 0.38
# A first step opens up to this far. A figure that must turn further sets off in a curve.
OPENING_TURN = np.radians(42)
# In legs: the radius of that curve, and the nearest mark that leaves room for it.
STARTING_RADIUS = 0.3
STARTING_ROOM = 1.5
ARC_POINTS = 9
# In one rounding. With fewer, the hips would jerk from sample to sample at 60 frames a second.
TRACK_SAMPLES = 32


def track_through(
    start: ModelVectors,
    lines: Sequence[ModelVectors],
    speeds: Sequence[float],
    leg_length: float,
    heading: float | None = None,
    start_speed: float = 0.0,
) -> tuple[Track, Scalars]:
    """Each line ends on a mark. Also returns the distance of each mark along the track.

    With a `heading`, the track starts about that way. Otherwise the figure must first turn on the spot.
    """
    lines = [line * (1, 1, 0) for line in lines]
    points, mark_rows = [start * (1, 1, 0)], []
    if heading is not None:
        points += _starting_arc(points[0], heading, lines[0][0], leg_length, start_speed)
    for number, line in enumerate(lines):
        points += list(line[:-1])
        before = _last_apart(points, line[-1], leg_length)
        arc = [line[-1]]
        if number + 1 < len(lines):
            after = _last_apart(np.concatenate(lines[number + 1 : number + 3])[::-1], line[-1], leg_length)
            arc = _arc_through(before, line[-1], after, (speeds[number] + speeds[number + 1]) / 2)
        mark_rows.append(len(points) + len(arc) // 2)
        points += arc
    along = np.append(0, np.cumsum(rot.length(np.diff(points, axis=0))))
    chord = points[-1] - points[0]
    if along[-1] - rot.length(chord) < 1e-6 * leg_length or along[-1] < leg_length / 2:
        length = float(rot.length(chord))
        return Track.straight(points[0], float(heading_of(chord))), along[mark_rows] * length / (along[-1] or 1)
    track = Track.along(np.array(points), False, ROUNDING * leg_length, TRACK_SAMPLES, turning=1)
    # The samples of a track were evenly spaced along the points before its corners were rounded.
    return track, np.interp(along[mark_rows], np.linspace(0, along[-1], len(track.distances)), track.distances)


def _last_apart(points: Sequence[ModelVectors] | ModelVectors, mark: ModelVectors, leg_length: float) -> ModelVectors:
    """The last of the points that is not on the mark itself."""
    return next((point for point in points[::-1] if rot.length(point - mark) > 0.01 * leg_length), mark)


def _arc_through(before: ModelVectors, mark: ModelVectors, after: ModelVectors, speed: float) -> list[ModelVectors]:
    """The mark is its middle point."""
    arriving = float(heading_of(mark - before))
    turn = float(rot.wrap(heading_of(after - mark) - arriving))
    room = MAX_RADIUS_SHARE * min(rot.length(mark - before), rot.length(after - mark))
    radius = np.copysign(min(CORNER_SECONDS * speed * (0.8 + 0.4 * abs(turn) / np.pi), room), turn)
    centre = mark + radius * leftwards(arriving + turn / 2)
    return list(centre - radius * leftwards(arriving + np.linspace(0, turn, ARC_POINTS)))


def _starting_arc(
    start: ModelVectors, heading: float, goal: ModelVectors, leg_length: float, speed: float
) -> list[ModelVectors]:
    turn, distance = float(rot.wrap(heading_of(goal - start) - heading)), float(rot.length(goal - start))
    opening = 0.0 if speed else np.clip(turn, -OPENING_TURN, OPENING_TURN)
    if not speed and (distance < STARTING_ROOM * leg_length or abs(turn) < 1.3 * OPENING_TURN):
        return []
    radius = np.copysign(min(max(STARTING_RADIUS * leg_length, 1.5 * CORNER_SECONDS * speed), distance / 3), turn)
    centre = start + radius * leftwards(heading + opening)
    return list(centre - radius * leftwards(heading + np.linspace(opening, turn, ARC_POINTS)[1:]))
