"""Where a crowd can be: an area or a road, in the crowd's model space. Each offers spots, and lanes that never meet."""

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
from .neighbours import close_pairs

# Metres between a lane's points, unless that would make more than so many.
STEP, MOST_STEPS = 0.5, 4000
STEEPEST = 0.8  # rise over run
# A road's points are closer, since its outer lanes spread them. It may turn by this many radians from one to the next.
ROAD_STEP, FEWEST_ROAD_STEPS, SHARPEST_TURN = 0.25, 80, 0.15
SHORTEST_STEP = 0.4  # of the curve's, on the inside of a bend
# Lanes over an area meander together: by this many metres, over these lengths along and across.
MEANDER, MEANDER_ALONG, MEANDER_ACROSS = 1.3, 5.0, 11.0
# That brings neighbours closer, so they start this much further apart.
MEANDER_ROOM = 1.25
# Metres of a curve over which its corners are rounded: the first of these that lets every lane through.
ROUNDINGS = (3.0, 4.5, 6.5, 9.0, 12.5)
# In metres.
MAX_ROAD_WIDTH = 200
MAX_LANES = 1_000_000
# Enough that the corners between them do not read as bends.
SMOOTH_SAMPLES = 160


@dataclass(frozen=True)
class Lane:
    """Points a `step` apart, as seen from above. Somebody at 0 is on the second, and at `steps` starts again."""

    points: ModelVectors
    step: float

    @classmethod
    def through(cls, points: ModelVectors, is_closed: bool = False) -> "Lane":
        points = np.concatenate([points, points[:1]]) if is_closed else points
        distances = _distances(points)
        even, step = np.linspace(0, distances[-1], len(points), retstep=True)
        points = _interpolated(even, distances, points)
        return cls(np.concatenate([points, points[1:2]]) if is_closed else points, float(step))

    @property
    def steps(self) -> int:
        return len(self.points) - 2

    @property
    def bends(self) -> Angles:
        """For each point: how far the lane turns to the left over a step, around halfway to the next."""
        turns = rot.wrap(np.diff(heading_of(np.diff(self.points, axis=0))))
        is_closed = np.array_equal(self.points[0], self.points[-2])
        turns = np.pad(turns, (1, 2), "wrap" if is_closed else "edge")
        return np.asarray((turns[:-1] + turns[1:]) / 2)


@dataclass(frozen=True)
class Area:
    """Those parts of a rectangle that have ground. Its length lies along its heading."""

    centre: ModelVectors
    heading: float
    length: float
    width: float
    # Of the ground at each point, or NaN.
    heights: Callable[[ModelVectors], Scalars] = lambda points: np.zeros(len(points))

    @classmethod
    def around(cls, vertices: ModelVectors, heights: Callable[[ModelVectors], Scalars]) -> "Area":
        """The smallest rectangle, so that lanes run down a street however it is turned."""
        some, heading = vertices[:: len(vertices) // 2000 + 1], 0.0
        for span in (pi / 4, pi / 180):
            tried = heading + np.linspace(-span, span, 91)
            sizes = np.ptp(some @ forwards(tried).T, axis=0) * np.ptp(some @ leftwards(tried).T, axis=0)
            heading = float(tried[sizes.argmin()])
        if np.ptp(some @ leftwards(heading)) > np.ptp(some @ forwards(heading)):
            heading += pi / 2
        axes = np.stack([forwards(heading), leftwards(heading)])
        low, high = (vertices @ axes.T).min(0), (vertices @ axes.T).max(0)
        length, width = (high - low).tolist()
        return cls((low + high) / 2 @ axes, heading, length, width, heights)

    def spots(self, count: int, margin: float, random: Generator) -> ModelVectors:
        """At random. Those of the `count` that miss the ground are left out."""
        room = np.maximum(np.array([[self.length], [self.width]]) / 2 - margin, 0)
        points = self._at(*random.uniform(-1, 1, (2, count)) * room)
        return np.asarray(points[np.isfinite(points[:, 2])])

    def lanes(self, across: float, along: float, radius: float, random: Generator) -> Iterator[Lane]:
        """They bend far less than any `radius`. In no order, so that the first few are spread over all of it."""
        count = int((self.width - across) / (across * MEANDER_ROOM) + 1)
        if count > MAX_LANES:
            raise HumanGLError(f"That surface is {self.width / 1000:,.0f} km wide, which is too large to walk on")
        steps = int(np.clip(self.length / STEP, 1, MOST_STEPS))
        ahead, phase = np.linspace(-0.5, 0.5, steps + 1) * self.length * 0.9999, random.uniform(0, tau)
        for number in random.permutation(max(count, 0)):
            aside = (number - (count - 1) / 2) * (self.width - across) / max(count - 1, 1)
            swing = MEANDER * min((self.width / 2 - across / 2 - abs(aside)) / MEANDER_ACROSS, 1)
            points = self._at(ahead, aside + swing * np.sin(ahead / MEANDER_ALONG + aside / MEANDER_ACROSS + phase))
            is_gentle = np.abs(np.diff(points[:, 2])) <= STEEPEST * self.length / steps
            is_open = np.append(is_gentle, True) & np.append(True, is_gentle)
            way = slice(None, None, int(random.choice((1, -1))))
            yield from _stretches(points[way], is_open[way], along)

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
    def _middle(self) -> ModelVectors:
        return self._rounded(ROUNDINGS[0])

    def _rounded(self, rounding: float) -> ModelVectors:
        track = Track.along(self.line, self.is_closed, rounding, SMOOTH_SAMPLES)
        steps = int(np.clip(track.distances[-1] / ROAD_STEP, FEWEST_ROAD_STEPS, 10 * MOST_STEPS))
        shares = np.linspace(0, 1, steps, endpoint=not self.is_closed)
        line = np.concatenate([self.line, self.line[:1]]) if self.is_closed else self.line
        points, distances = track.at(shares * track.distances[-1])[0], _distances(line)
        points[:, 2] = np.interp(shares * distances[-1], distances, line[:, 2])
        return points

    def _tangents(self, points: ModelVectors) -> ModelVectors:
        """Level, and a step long."""
        ahead = (
            (np.roll(points, -1, -2) - np.roll(points, 1, -2)) / 2 if self.is_closed else np.gradient(points, axis=-2)
        )
        return np.asarray(ahead * (1, 1, 0))

    @property
    def length(self) -> float:
        return float(_distances(self._middle)[-1])

    def spots(self, count: int, margin: float, random: Generator) -> ModelVectors:
        numbers = np.arange(len(self._middle))
        at, aside = random.uniform(0, numbers[-1], count), random.uniform(-1, 1, (count, 1))
        lefts = _interpolated(at, numbers, leftwards(heading_of(self._tangents(self._middle))))
        return np.asarray(_interpolated(at, numbers, self._middle) + aside * max(self.width / 2 - margin, 0) * lefts)

    def _beside(self, middle: ModelVectors, asides: Scalars, radius: float) -> tuple[ModelVectors, Mask]:
        """(lanes, points): the lines at these distances to the left, and where they bend no tighter than `radius`."""
        own = self._tangents(middle)
        points = middle + asides[:, None, None] * leftwards(heading_of(own))
        moves, turns = rot.dot(self._tangents(points), rot.unit(own)), rot.length(self._tangents(rot.unit(own)))
        return points, (moves > np.maximum(radius * turns, SHORTEST_STEP * rot.length(own))) & (turns < SHARPEST_TURN)

    def _most_whole(self, asides: Scalars, radius: float) -> tuple[ModelVectors, Mask]:
        """As `_beside`, with the least rounding that lets the most lanes through."""
        tried = [self._beside(self._middle, asides, radius)]
        for rounding in ROUNDINGS[1:]:
            if tried[-1][1].all() or rounding >= self.length:
                break
            tried.append(self._beside(self._rounded(rounding), asides, radius))
        return max(tried, key=lambda each: each[1].all(1).sum())

    def lanes(self, across: float, along: float, radius: float, random: Generator) -> Iterator[Lane]:
        """As many each way, keeping to the right. They break off at a bend that is too tight, and where they meet."""
        # In a bend, people's ends stick out of their lane.
        pitch = 1.1 * across
        count = 2 * max(int(self.width / pitch / 2), 1)
        asides = (np.arange(count) - (count - 1) / 2) * max(pitch, self.width / count)
        points, is_open = self._most_whole(asides, radius)
        size, is_whole = points.shape[1], np.asarray(is_open.all(1))
        # Fewer people are better than some who vanish at a corner.
        if is_whole[asides < 0].any() and is_whole[asides > 0].any():
            is_open[~is_whole] = False
        (kept,) = np.nonzero(is_open.ravel())
        one, other = (kept[each] for each in close_pairs(points.reshape(-1, 3)[kept], across))
        apart = np.minimum(other - one, size - (other - one)) if self.is_closed else other - one
        do_meet = (one // size != other // size) | (apart * self.length / size > 4 * across)
        is_open.flat[np.append(one[do_meet], other[do_meet])] = False
        for aside, line, mask in zip(asides, points, is_open):
            way = slice(None, None, -1 if aside > 0 else 1)
            if self.is_closed and mask.all():
                yield Lane.through(line[way], is_closed=True)
            else:
                first = -int(mask.argmin()) if self.is_closed else 0
                yield from _stretches(np.roll(line, first, 0)[way], np.roll(mask, first)[way], along)


def _stretches(points: ModelVectors, is_open: Mask, gap: float) -> Iterator[Lane]:
    """Each stops half a gap short of its ends, clear of the edge and of the next."""
    for first, last in np.flatnonzero(np.diff(np.concatenate([[0], is_open, [0]]))).reshape(-1, 2):
        if last - first > 2:
            lane = Lane.through(points[first:last])
            cut = max(ceil(gap / 2 / lane.step) - 1, 0)
            if lane.steps > 2 * cut:
                yield Lane(lane.points[cut : len(lane.points) - cut], lane.step)


def _distances(points: ModelVectors) -> Scalars:
    return np.append(0, np.cumsum(rot.length(np.diff(points[:, :2], axis=0))))


def _interpolated(at: Scalars, known: Scalars, points: ModelVectors) -> ModelVectors:
    return np.stack([np.interp(at, known, column) for column in points.T], axis=-1)
