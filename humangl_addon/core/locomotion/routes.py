"""Makes one smooth track that leads from a figure's place through several marks."""

from collections.abc import Sequence

import numpy as np

from ..math import rotations as rot
from ..math.arrays import ModelVectors, Scalars
from ..math.headings import heading_of, leftwards
from ..world.track import Track

# Every corner is rounded over this length.
ROUNDING = 0.8  # leg lengths
# At a right-angled corner, the radius of the arc through the mark is the distance that the figure covers in this time.
CORNER_SECONDS = 0.45
MAX_RADIUS_SHARE = 0.38  # share of the shorter of the two lines that meet at the mark
# The first step can turn this far. A figure that must turn further starts along an arc.
FIRST_STEP_TURN = np.radians(42)
# From a stand, a smaller turn than this gets no starting arc.
MIN_STARTING_ARC_TURN = 1.3 * FIRST_STEP_TURN
STARTING_RADIUS = 0.3  # leg lengths
# A figure that is already moving starts along a wider arc, whose radius it covers in this time.
STARTING_ARC_SECONDS = 1.5 * CORNER_SECONDS
# From a stand, a nearer mark leaves no room for a starting arc.
STARTING_ROOM = 1.5  # leg lengths
# A point that is this close to a mark is on it.
SAME_POINT_DISTANCE = 0.01  # leg lengths
ARC_POINTS = 9
# With fewer samples, the hips would jerk from one to the next at 60 frames per second.
TRACK_SAMPLES = 32  # samples per `ROUNDING`


def track_through(
    start: ModelVectors,
    lines: Sequence[ModelVectors],
    speeds: Sequence[float],
    leg_length: float,
    heading: float | None = None,
    start_speed: float = 0.0,
) -> tuple[Track, Scalars]:
    """Returns the track, and the distance of each mark along it. Each of `lines` ends on a mark.

    With a `heading`, the track starts roughly in that direction. Otherwise the figure must first turn on the spot.
    """
    lines = [line * (1, 1, 0) for line in lines]
    points, mark_rows = [start * (1, 1, 0)], []
    if heading is not None:
        points += _starting_arc(points[0], heading, lines[0][0], leg_length, start_speed)
    for number, line in enumerate(lines):
        points += list(line[:-1])
        before = _last_point_off_mark(points, line[-1], leg_length)
        arc = [line[-1]]
        if number + 1 < len(lines):
            after = _last_point_off_mark(np.concatenate(lines[number + 1 : number + 3])[::-1], line[-1], leg_length)
            arc = _arc_through(before, line[-1], after, (speeds[number] + speeds[number + 1]) / 2)
        mark_rows.append(len(points) + len(arc) // 2)
        points += arc
    along = np.append(0, np.cumsum(rot.length(np.diff(points, axis=0))))
    chord = points[-1] - points[0]
    is_straight = along[-1] - rot.length(chord) < 1e-6 * leg_length
    if is_straight or along[-1] < leg_length / 2:
        length = float(rot.length(chord))
        return Track.straight(points[0], float(heading_of(chord))), along[mark_rows] * length / (along[-1] or 1)
    track = Track.along(np.array(points), False, ROUNDING * leg_length, TRACK_SAMPLES, turning=1)
    # The samples of a track were evenly spaced along the points before its corners were rounded.
    return track, np.interp(along[mark_rows], np.linspace(0, along[-1], len(track.distances)), track.distances)


def _last_point_off_mark(
    points: Sequence[ModelVectors] | ModelVectors, mark: ModelVectors, leg_length: float
) -> ModelVectors:
    """Returns the last of the points that is not on the mark, or the mark if there is none."""
    return next((point for point in points[::-1] if rot.length(point - mark) > SAME_POINT_DISTANCE * leg_length), mark)


def _arc_through(before: ModelVectors, mark: ModelVectors, after: ModelVectors, speed: float) -> list[ModelVectors]:
    """Returns the points of an arc that rounds the corner at the mark. The mark is its middle point."""
    arriving = float(heading_of(mark - before))
    turn = float(rot.wrap(heading_of(after - mark) - arriving))
    room = MAX_RADIUS_SHARE * min(rot.length(mark - before), rot.length(after - mark))
    # A sharper corner gets a wider arc. The factor is 1 for a right angle.
    sharpness_factor = 0.8 + 0.4 * abs(turn) / np.pi
    radius = np.copysign(min(CORNER_SECONDS * speed * sharpness_factor, room), turn)
    centre = mark + radius * leftwards(arriving + turn / 2)
    return list(centre - radius * leftwards(arriving + np.linspace(0, turn, ARC_POINTS)))


def _starting_arc(
    start: ModelVectors, heading: float, goal: ModelVectors, leg_length: float, speed: float
) -> list[ModelVectors]:
    """Returns the points of an arc that turns from `heading` towards `goal`. It is empty if no arc is used."""
    turn, distance = float(rot.wrap(heading_of(goal - start) - heading)), float(rot.length(goal - start))
    opening = 0.0 if speed else np.clip(turn, -FIRST_STEP_TURN, FIRST_STEP_TURN)
    if not speed and (distance < STARTING_ROOM * leg_length or abs(turn) < MIN_STARTING_ARC_TURN):
        return []
    radius = np.copysign(min(max(STARTING_RADIUS * leg_length, STARTING_ARC_SECONDS * speed), distance / 3), turn)
    centre = start + radius * leftwards(heading + opening)
    return list(centre - radius * leftwards(heading + np.linspace(opening, turn, ARC_POINTS)[1:]))
