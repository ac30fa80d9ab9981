"""A track is the line on the floor that a figure travels along."""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import HumanGLError
from ..math import rotations as rot
from ..math.arrays import Angles, ModelVectors, Scalars, Signal
from ..math.headings import forwards, heading_of

MAX_SAMPLES = 200_000  # in one track


@dataclass(frozen=True)
class Track:
    """Points and headings, sampled by distance.

    An open track goes straight on past its ends, and a closed one loops.
    """

    distances: Scalars
    points: ModelVectors
    headings: Angles
    is_closed: bool = False

    @classmethod
    def straight(cls, start: ModelVectors, heading: float) -> "Track":
        return cls(np.zeros(1), start[None] * (1, 1, 0), np.full(1, heading))

    @classmethod
    def along(
        cls, points: ModelVectors, is_closed: bool, rounding: float, samples: int = 8, turning: int = 3
    ) -> "Track":
        """Makes a smooth track from a polyline, since nobody turns on the spot in mid-stride.

        Corners are rounded over a length of about `rounding`, and `samples` is the number of samples in that length.
        The heading changes over `turning` times that length.
        """
        points = (np.concatenate([points, points[:1]]) if is_closed else points) * (1, 1, 0)
        distances = _distances(points)
        if not distances[-1] > rounding / 10:
            raise HumanGLError("The curve has no length along the floor: move its points apart, as seen from above")
        count = int(np.clip(samples * distances[-1] / rounding, 2 * samples, MAX_SAMPLES))
        even = _interpolate(np.linspace(0, distances[-1], count + 1), distances, points)
        margin = min(samples, count // (4 if is_closed else 2))
        if is_closed:
            padded = np.pad(even[:-1], ((margin + 1, margin + 2), (0, 0)), "wrap")
        else:
            padded = np.pad(even, ((margin + 1,) * 2, (0, 0)), "reflect", reflect_type="odd")
        smooth = np.stack([_smoothed(column, margin) for column in padded.T], axis=-1)
        tangents = smooth[2:] - smooth[:-2]
        headings = np.unwrap(heading_of(tangents))
        # The body turns more gradually still, so that a planted foot is not twisted.
        headings = _smoothed(np.pad(headings, turning * margin, "reflect", reflect_type="odd"), turning * margin)
        return cls(_distances(smooth[1:-1]), smooth[1:-1], headings, is_closed)

    def at(self, distance: Scalars) -> tuple[ModelVectors, Angles]:
        """Returns the points and the headings at these distances."""
        total = self.distances[-1]
        laps = np.floor(distance / total) if self.is_closed else 0
        distance = distance - laps * total
        headings = np.interp(distance, self.distances, self.headings) + laps * (self.headings[-1] - self.headings[0])
        beyond = distance - np.clip(distance, self.distances[0], total)
        return _interpolate(distance, self.distances, self.points) + beyond[..., None] * forwards(headings), headings

    def from_distance(self, start: float, length: float, spacing: float) -> "Track":
        """Returns the part from `start` on, as an open track whose distances start at zero."""
        distances = np.linspace(0, length, round(length / spacing) + 2)
        return Track(distances, *self.at(start + distances))

    def reversed(self, length: float) -> "Track":
        """Returns the track that leads back from the distance `length` to the start of this open track."""
        distances = np.append(self.distances[self.distances < length], length)[::-1]
        points, headings = self.at(distances)
        return Track(length - distances, points, headings + np.pi)

    def displaced(self, distances: Scalars, offsets: ModelVectors, rounding: float) -> "Track":
        """Moves an open track by the offsets at these distances, smoothed over `rounding`. Its ends must not move.

        The new track has a sample for each sample of this one.
        """
        margin = int(np.clip(rounding / np.median(np.diff(self.distances)), 1, len(self.distances) // 4))

        def smooth(values: Signal, reach: int) -> Signal:
            return _smoothed(np.pad(values, reach, "reflect", reflect_type="odd"), reach)

        shifts = _interpolate(self.distances, distances, offsets)
        points = self.points + np.stack([smooth(column, margin) for column in shifts.T], axis=-1)
        old, new = (heading_of(np.gradient(each, axis=0)) for each in (self.points, points))
        return Track(_distances(points), points, self.headings + smooth(rot.wrap(new - old), 3 * margin))

    def facing_near(self, heading: float) -> "Track":
        """Adds whole turns so that the track starts near `heading`. Otherwise the figure's keys would spin back."""
        own = self.at(np.zeros(()))[1]
        whole_turns = heading + rot.wrap(own - heading) - own
        return replace(self, headings=self.headings + whole_turns)

    def nearest(self, point: ModelVectors) -> float:
        """Returns the distance along the track of the sample that is nearest to the point."""
        return float(self.distances[rot.length((self.points - point)[:, :2]).argmin()])


def _smoothed(values: Signal, margin: int) -> Signal:
    """Smooths the values with a Hann window. The result is shorter by `margin` at each end."""
    window = np.hanning(2 * margin + 1)
    return np.convolve(values, window / window.sum(), "valid")


def _distances(points: ModelVectors) -> Scalars:
    return np.concatenate([[0], np.cumsum(rot.length(np.diff(points, axis=0)))])


def _interpolate(at: Scalars, distances: Scalars, points: ModelVectors) -> ModelVectors:
    return np.stack([np.interp(at, distances, column) for column in points.T], axis=-1)
