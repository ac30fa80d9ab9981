"""Describes where a figure or a door is over time, as a few discs seen from above, and measures their overlaps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil

import numpy as np

from ..body.humanoid import FEET, HANDS, HEAD, HIPS, UPPER_ARMS
from ..ik.leg_ik import Plan
from ..locomotion.segments import Segment
from ..locomotion.stage import Stage
from ..math import rotations as rot
from ..math.arrays import Angles, ArrayLike, Indices, Matrices, Scalars, Signal, Vectors
from ..math.channels import transform_points
from ..math.headings import heading_by_left

SAMPLE_RATE = 12  # samples per second
# A figure has a disc on each of these bones.
DISC_BONES = (HIPS, HEAD, *UPPER_ARMS, *HANDS, *FEET)
DISC_RADII = np.array([0.12, 0.08, 0.065, 0.065, 0.06, 0.06, 0.085, 0.085])  # figure heights
CARRYING_HAND = np.array([0.2, -0.5, 0.1])  # leg lengths from the hips, for the left hand
TRUNK_RADIUS = 0.8  # half widths of the body
# A standing figure needs this much room around it, whichever way it faces.
OUTER_RADIUS = 1.4  # trunk radii
# Two things whose first discs differ by more than this in height are on different floors.
MAX_LEVEL_GAP = 1.7  # metres
# A figure has left its place when its hips are this far from it.
LEAVING_DISTANCE = 2.0  # outer radii
SAMPLES_AT_ONCE = 128


@dataclass(frozen=True)
class Presence:
    """It is in the space that all figures share. It stays as it is before its first sample and after its last."""

    name: str
    # A sample is taken on every frame that is a multiple of `sample_step`. This is the number of the first one.
    first: int
    # (samples, discs, 3)
    points: Vectors
    radii: Scalars
    headings: Angles

    @property
    def last(self) -> int:
        return self.first + len(self.points) - 1

    @property
    def outer_radius(self) -> float:
        return float(OUTER_RADIUS * self.radii[0])

    @cached_property
    def extent(self) -> float:
        """No disc reaches further than this from the first one."""
        return float((rot.length((self.points - self.points[:, :1])[..., :2]) + self.radii).max())

    def rows(self, samples: ArrayLike) -> Indices:
        return np.asarray(np.clip(np.asarray(samples) - self.first, 0, len(self.points) - 1), int)

    def at(self, samples: ArrayLike) -> Vectors:
        return np.asarray(self.points[self.rows(samples)])

    def over(self, first: int, last: int) -> "Presence":
        rows = self.rows(np.arange(first, last + 1))
        return replace(self, first=first, points=self.points[rows], headings=self.headings[rows])

    def followed_by(self, later: "Presence") -> "Presence":
        kept = slice(max(later.first - self.first, 0))
        points, headings = (
            np.concatenate([self.points[kept], later.points]),
            np.append(self.headings[kept], later.headings),
        )
        return replace(self, points=points, headings=headings)

    def leaving_sample(self, place: Vectors, since: int) -> float:
        """Returns when the figure next leaves the place, from the sample `since` on. It is infinite if it stays."""
        start = int(self.rows(since))
        distances, limit = rot.length((self.points[start:, 0] - place)[:, :2]), LEAVING_DISTANCE * self.outer_radius
        arrival = int((distances <= max(limit / 2, distances.min())).argmax())
        (away,) = np.nonzero(distances[arrival:] > distances[arrival] + limit)
        return float(self.first + start + arrival + away[0]) if len(away) else np.inf


def sample_step(fps: float) -> int:
    return max(round(fps / SAMPLE_RATE), 1)


def of_segments(
    name: str, stage: Stage, to_shared: Matrices, segments: Sequence[Segment], frame: int, carrying: Sequence[int]
) -> Presence:
    """Samples segments that start on this frame. `carrying` has the hands that hold a prop, with 0 for the left."""
    performer, step, body = stage.performer, sample_step(stage.fps), stage.performer.skeleton.body
    ends = np.cumsum([segment.seconds for segment in segments])
    samples = np.arange(frame // step, ceil((frame + round(ends[-1] * stage.fps)) / step) + 1)
    times = np.clip((samples * step - frame) / stage.fps, 0, ends[-1])
    owners, parts = (
        np.minimum(np.searchsorted(ends, times), len(ends) - 1),
        [body.part_for(bone) for bone in DISC_BONES],
    )
    points, lefts = [], []
    for number in np.unique(owners).tolist():
        piece = segments[number].at(times[owners == number] - ends[number] + segments[number].seconds)
        joints = performer.skeleton.joints(piece.pose if isinstance(piece, Plan) else piece, parts)
        centres = [(joints[part] @ performer.skeleton.box(part))[:, :3, 3] for part in parts]
        if isinstance(piece, Plan):
            centres[-len(FEET) :] = [foot.print for foot in piece.feet]
        for side in carrying:
            offset = performer.leg_length * CARRYING_HAND * (1 - 2 * side, 1, 1)
            facing = rot.about(rot.Z, heading_by_left(joints[parts[0]][:, :3, 0]))
            centres[DISC_BONES.index(HANDS[side])] = joints[parts[0]][:, :3, 3] + rot.rotate(facing, offset)
        points.append(np.stack([joints[parts[0]][:, :3, 3], *centres[1:]], axis=1))
        lefts.append(joints[parts[0]][:, :3, 0])
    radii = np.append(TRUNK_RADIUS * performer.agent.half_width, DISC_RADII[1:] * performer.agent.headroom)
    headings = heading_by_left(np.concatenate(lefts) @ to_shared[:3, :3].T * np.sign(np.linalg.det(to_shared)))
    return Presence(name, int(samples[0]), transform_points(to_shared, np.concatenate(points)), radii, headings)


def overlaps(own: Presence, own_points: Vectors, other: Presence, other_points: Vectors) -> Signal:
    """Returns how deeply the two overlap, for each pair of their samples. It is negative where they are apart."""
    gaps = own_points[..., :, None, :] - other_points[..., None, :, :]
    depths = (own.radii[:, None] + other.radii - np.hypot(gaps[..., 0], gaps[..., 1])).max((-1, -2))
    return np.where(np.abs(gaps[..., 0, 0, 2]) < MAX_LEVEL_GAP, depths, -np.inf)


def near_pairs(own: Presence, other: Presence, delay_count: int, leaves: float) -> tuple[Indices, Indices, Signal]:
    """Tries `own` with each delay, in samples. Returns the row, the delay and the depth of every near miss or overlap.

    The other one is gone after the sample `leaves`.
    """
    found = []
    for start in range(0, len(own.points), SAMPLES_AT_ONCE):
        rows = np.arange(start, min(start + SAMPLES_AT_ONCE, len(own.points)))
        samples = own.first + rows[:, None] + np.arange(delay_count)
        gaps = own.points[rows, None, 0, :2] - other.points[other.rows(samples), 0, :2]
        near, delays = np.nonzero((rot.length(gaps) < own.extent + other.extent) & (samples <= leaves))
        found.append(
            (rows[near], delays, overlaps(own, own.points[rows[near]], other, other.at(samples[near, delays])))
        )
    rows, delays, depths = map(np.concatenate, zip(*found))
    return rows, delays, depths
