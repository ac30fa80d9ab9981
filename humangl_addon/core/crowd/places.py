"""The places that hold a crowd: an area or a road, in the crowd's model space.

Each place provides random spots for standing people, and lanes that never cross for moving people.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import ceil, pi, tau

import numpy as np
from numpy.random import Generator

from ..errors import HumanGLError
from ..math import rotations as rot
from ..math.arrays import Angles, Mask, ModelVectors, Scalars
from ..math.headings import forwards, heading_of, leftwards
from ..world.track import Track
from ..world.walkable import MAX_SLOPE
from .neighbours import close_pairs

# A lane's points are this far apart, unless that would give more than the maximum number of steps.
AREA_STEP = 0.5  # metres
MAX_AREA_STEPS = 4000
# A lane stops just inside its area, so that its ends have ground under them.
LANE_LENGTH_FRACTION = 0.9999  # fraction of the area's length
# The search for an area's heading uses at most this many vertices, and tries this many headings in each pass.
MAX_FIT_VERTICES = 2000
FIT_HEADINGS = 91
# The lanes of an area meander together, as one sine wave.
MEANDER_AMPLITUDE = 1.3  # metres
MEANDER_ALONG = 5.0  # metres along the lanes per radian of phase
MEANDER_ACROSS = 11.0  # metres across the lanes per radian of phase
# Meandering brings neighbouring lanes closer, so they start further apart.
MEANDER_SPACING = 1.25  # factor on the width of a lane
MAX_LANES = 1_000_000

# A road's points are closer than an area's, because they spread out in the outer lanes of a bend.
ROAD_STEP = 0.25  # metres
MIN_ROAD_STEPS = 80
MAX_ROAD_STEPS = 40_000
MAX_TURN_PER_STEP = 0.15  # radians
# A lane is cut where its steps get shorter than this, on the inside of a bend.
MIN_INNER_STEP = 0.4  # fraction of the centre line's step
# People stick out of their lane in a bend, so a road's lanes are further apart.
ROAD_LANE_SPACING = 1.1  # factor on the width of a lane
# Two nearby points of one lane mean that it meets itself, if they are further apart than this along the lane.
MIN_SELF_CROSSING_LENGTH = 4  # lane widths
# A curve's corners are rounded over the first of these lengths that leaves every lane unbroken.
ROUNDING_LENGTHS = (3.0, 4.5, 6.5, 9.0, 12.5)  # metres
MAX_ROAD_WIDTH = 200  # metres
# The rounding uses enough samples that the corners between them do not count as bends.
SMOOTH_SAMPLES = 160


@dataclass(frozen=True)
class Lane:
    """A path of points that are `step` apart in the XY plane.

    A person at position 0 is at the second point. At position `steps`, the person starts again from 0.
    """

    points: ModelVectors
    step: float

    @classmethod
    def through(cls, points: ModelVectors, is_closed: bool = False) -> "Lane":
        """Makes a lane by resampling the points at even distances."""
        points = np.concatenate([points, points[:1]]) if is_closed else points
        distances = _arc_lengths(points)
        even, step = np.linspace(0, distances[-1], len(points), retstep=True)
        points = _interpolated(even, distances, points)
        return cls(np.concatenate([points, points[1:2]]) if is_closed else points, float(step))

    @property
    def steps(self) -> int:
        return len(self.points) - 2

    @property
    def bends(self) -> Angles:
        """The lane's turn to the left over one step, measured halfway between each point and the next."""
        turns = rot.wrap(np.diff(heading_of(np.diff(self.points, axis=0))))
        is_closed = np.array_equal(self.points[0], self.points[-2])
        turns = np.pad(turns, (1, 2), "wrap" if is_closed else "edge")
        return np.asarray((turns[:-1] + turns[1:]) / 2)


@dataclass(frozen=True)
class Area:
    """The parts of a rectangle that have ground under them. The length lies along the heading."""

    centre: ModelVectors
    heading: float
    length: float
    width: float
    # This returns the height of the ground at each point, or NaN where there is no ground.
    heights: Callable[[ModelVectors], Scalars] = lambda points: np.zeros(len(points))

    @classmethod
    def around(cls, vertices: ModelVectors, heights: Callable[[ModelVectors], Scalars]) -> "Area":
        """Fits the smallest rectangle around the vertices, so that lanes follow a street in any direction."""
        sample, heading = vertices[:: len(vertices) // MAX_FIT_VERTICES + 1], 0.0
        for span in (pi / 4, pi / 180):
            headings = heading + np.linspace(-span, span, FIT_HEADINGS)
            areas = np.ptp(sample @ forwards(headings).T, axis=0) * np.ptp(sample @ leftwards(headings).T, axis=0)
            heading = float(headings[areas.argmin()])
        if np.ptp(sample @ leftwards(heading)) > np.ptp(sample @ forwards(heading)):
            heading += pi / 2
        axes = np.stack([forwards(heading), leftwards(heading)])
        low, high = (vertices @ axes.T).min(0), (vertices @ axes.T).max(0)
        length, width = (high - low).tolist()
        return cls((low + high) / 2 @ axes, heading, length, width, heights)

    def spots(self, count: int, margin: float, random: Generator) -> ModelVectors:
        """Tries `count` random spots, and returns those that have ground under them."""
        room = np.maximum(np.array([[self.length], [self.width]]) / 2 - margin, 0)
        points = self._at(*random.uniform(-1, 1, (2, count)) * room)
        return np.asarray(points[np.isfinite(points[:, 2])])

    def lanes(self, across: float, along: float, radius: float, random: Generator) -> Iterator[Lane]:
        """Yields the lanes in random order, so that the first few already cover the whole area.

        It ignores the minimum `radius`, because these lanes bend only gently.
        """
        count = int((self.width - across) / (across * MEANDER_SPACING) + 1)
        if count > MAX_LANES:
            raise HumanGLError(
                f"That surface is {self.width / 1000:,.0f} km wide, which is too large to walk on: use a smaller one"
            )
        steps = int(np.clip(self.length / AREA_STEP, 1, MAX_AREA_STEPS))
        ahead, phase = np.linspace(-0.5, 0.5, steps + 1) * self.length * LANE_LENGTH_FRACTION, random.uniform(0, tau)
        for number in random.permutation(max(count, 0)):
            aside = (number - (count - 1) / 2) * (self.width - across) / max(count - 1, 1)
            amplitude = MEANDER_AMPLITUDE * min((self.width / 2 - across / 2 - abs(aside)) / MEANDER_ACROSS, 1)
            points = self._at(ahead, aside + amplitude * np.sin(ahead / MEANDER_ALONG + aside / MEANDER_ACROSS + phase))
            is_gentle = np.abs(np.diff(points[:, 2])) <= np.tan(MAX_SLOPE) * self.length / steps
            is_open = np.append(is_gentle, True) & np.append(True, is_gentle)
            direction = slice(None, None, int(random.choice((1, -1))))
            yield from _open_lanes(points[direction], is_open[direction], along)

    def _at(self, ahead: Scalars, aside: Scalars) -> ModelVectors:
        points = self.centre + np.outer(ahead, forwards(self.heading)) + np.outer(aside, leftwards(self.heading))
        points[:, 2] = self.heights(points)
        return np.asarray(points)


@dataclass(frozen=True)
class Road:
    """A band along a curve, at the curve's height."""

    line: ModelVectors
    is_closed: bool
    width: float

    def __post_init__(self) -> None:
        if self.width > MAX_ROAD_WIDTH:
            raise HumanGLError(f"A band along a curve is at most {MAX_ROAD_WIDTH} m wide: use a mesh for a wider crowd")

    @cached_property
    def _centre_line(self) -> ModelVectors:
        return self._rounded_line(ROUNDING_LENGTHS[0])

    def _rounded_line(self, rounding: float) -> ModelVectors:
        track = Track.along(self.line, self.is_closed, rounding, SMOOTH_SAMPLES)
        steps = int(np.clip(track.distances[-1] / ROAD_STEP, MIN_ROAD_STEPS, MAX_ROAD_STEPS))
        shares = np.linspace(0, 1, steps, endpoint=not self.is_closed)
        line = np.concatenate([self.line, self.line[:1]]) if self.is_closed else self.line
        points, distances = track.at(shares * track.distances[-1])[0], _arc_lengths(line)
        points[:, 2] = np.interp(shares * distances[-1], distances, line[:, 2])
        return points

    def _tangents(self, points: ModelVectors) -> ModelVectors:
        """Returns the horizontal tangent at each point. Each tangent is one step long."""
        ahead = (
            (np.roll(points, -1, -2) - np.roll(points, 1, -2)) / 2 if self.is_closed else np.gradient(points, axis=-2)
        )
        return np.asarray(ahead * (1, 1, 0))

    @property
    def length(self) -> float:
        return float(_arc_lengths(self._centre_line)[-1])

    def spots(self, count: int, margin: float, random: Generator) -> ModelVectors:
        numbers = np.arange(len(self._centre_line))
        at, aside = random.uniform(0, numbers[-1], count), random.uniform(-1, 1, (count, 1))
        lefts = _interpolated(at, numbers, leftwards(heading_of(self._tangents(self._centre_line))))
        return np.asarray(
            _interpolated(at, numbers, self._centre_line) + aside * max(self.width / 2 - margin, 0) * lefts
        )

    def _offset_lines(self, centre_line: ModelVectors, offsets: Scalars, radius: float) -> tuple[ModelVectors, Mask]:
        """Offsets the centre line to the left by each distance.

        Returns the (lanes, points) positions, and a mask of where each lane bends no tighter than `radius`.
        """
        tangents = self._tangents(centre_line)
        points = centre_line + offsets[:, None, None] * leftwards(heading_of(tangents))
        step_lengths, turns = (
            rot.dot(self._tangents(points), rot.unit(tangents)),
            rot.length(self._tangents(rot.unit(tangents))),
        )
        min_step_lengths = np.maximum(radius * turns, MIN_INNER_STEP * rot.length(tangents))
        return points, (step_lengths > min_step_lengths) & (turns < MAX_TURN_PER_STEP)

    def _best_offset_lines(self, offsets: Scalars, radius: float) -> tuple[ModelVectors, Mask]:
        """Returns the result of `_offset_lines` for the smallest rounding that leaves the most lanes unbroken."""
        tried = [self._offset_lines(self._centre_line, offsets, radius)]
        for rounding in ROUNDING_LENGTHS[1:]:
            if tried[-1][1].all() or rounding >= self.length:
                break
            tried.append(self._offset_lines(self._rounded_line(rounding), offsets, radius))
        return max(tried, key=lambda each: each[1].all(1).sum())

    def lanes(self, across: float, along: float, radius: float, random: Generator) -> Iterator[Lane]:
        """Yields the same number of lanes in each direction, with people keeping to the right.

        A lane is cut where it bends too tightly, and where it meets another lane or itself.
        """
        min_spacing = ROAD_LANE_SPACING * across
        count = 2 * max(int(self.width / min_spacing / 2), 1)
        offsets = (np.arange(count) - (count - 1) / 2) * max(min_spacing, self.width / count)
        points, is_open = self._best_offset_lines(offsets, radius)
        point_count, is_unbroken = points.shape[1], np.asarray(is_open.all(1))
        # If each direction has an unbroken lane, the broken lanes are dropped, so that nobody vanishes at a corner.
        if is_unbroken[offsets < 0].any() and is_unbroken[offsets > 0].any():
            is_open[~is_unbroken] = False
        (kept,) = np.nonzero(is_open.ravel())
        one, other = (kept[each] for each in close_pairs(points.reshape(-1, 3)[kept], across))
        steps_apart = np.minimum(other - one, point_count - (other - one)) if self.is_closed else other - one
        is_crossing = (one // point_count != other // point_count) | (
            steps_apart * self.length / point_count > MIN_SELF_CROSSING_LENGTH * across
        )
        is_open.flat[np.append(one[is_crossing], other[is_crossing])] = False
        for offset, line, mask in zip(offsets, points, is_open):
            direction = slice(None, None, -1 if offset > 0 else 1)
            if self.is_closed and mask.all():
                yield Lane.through(line[direction], is_closed=True)
            else:
                first = -int(mask.argmin()) if self.is_closed else 0
                yield from _open_lanes(np.roll(line, first, 0)[direction], np.roll(mask, first)[direction], along)


def _open_lanes(points: ModelVectors, is_open: Mask, gap: float) -> Iterator[Lane]:
    """Yields a lane for each run of open points. Each lane stops half a gap before both ends of its run."""
    for first, last in np.flatnonzero(np.diff(np.concatenate([[0], is_open, [0]]))).reshape(-1, 2):
        if last - first > 2:
            lane = Lane.through(points[first:last])
            cut = max(ceil(gap / 2 / lane.step) - 1, 0)
            if lane.steps > 2 * cut:
                yield Lane(lane.points[cut : len(lane.points) - cut], lane.step)


def _arc_lengths(points: ModelVectors) -> Scalars:
    return np.append(0, np.cumsum(rot.length(np.diff(points[:, :2], axis=0))))


def _interpolated(at: Scalars, known: Scalars, points: ModelVectors) -> ModelVectors:
    return np.stack([np.interp(at, known, column) for column in points.T], axis=-1)
