"""A layout says where each person of a crowd is on any frame, and in which pose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ..math import rotations as rot
from ..math.arrays import Angles, ArrayLike, Indices, ModelVectors, Scalars, Vectors
from ..math.headings import forwards, heading_of
from .cornering import Sways
from .loops import Loop

MIN_SCALE = 0.89  # factor on a look's height
MAX_SCALE = 1.08  # factor on a look's height


@dataclass(frozen=True)
class People:
    """Each field has one number for each person. Everybody has a lane, and a standing person stays at its start."""

    # The lane's first point and its number of steps, the person's step on frame 0, and the steps per frame.
    lane_start: Indices
    lane_steps: Indices
    step: Scalars
    step_rate: Scalars
    # The loop's first pose and its number of poses, the person's pose on frame 0, and the poses per frame.
    loop_start: Indices
    loop_poses: Indices
    pose: Scalars
    pose_rate: Scalars
    # The person's scale divided by the length of the lane's first step, so that scaling the points scales the people.
    size: Scalars
    # How far the person is to the left of the lane, in metres divided by their scale.
    aside: Scalars


@dataclass(frozen=True)
class Layout:
    points: ModelVectors
    people: People
    # How much the lane turns at each point.
    bends: Angles
    # (points, 2): the ground's rise per metre, along the lane's first step and to the left of it.
    slopes: Vectors
    # The cornering correction for each pose of each loop.
    sways: Sways

    @classmethod
    def joined(cls, layouts: Sequence["Layout"]) -> "Layout":
        """The layouts must have the same loops."""
        firsts = np.cumsum([0, *(len(each.points) for each in layouts)])
        people = [replace(each.people, lane_start=each.people.lane_start + n) for each, n in zip(layouts, firsts)]
        columns = map(np.concatenate, zip(*(vars(each).values() for each in people)))
        points, bends, slopes = map(np.concatenate, zip(*((each.points, each.bends, each.slopes) for each in layouts)))
        return cls(points, People(*columns), bends, slopes, layouts[0].sways)

    def only(self, chosen: int | Indices) -> "Layout":
        return replace(self, people=People(*(column[chosen] for column in vars(self.people).values())))

    def at(self, frame: ArrayLike) -> tuple[ModelVectors, Angles, Scalars, Indices]:
        """Returns the positions, headings, scales and pose indexes on a frame. The node tree computes the same."""
        people = self.people
        whole_steps, fraction = np.divmod((people.step + people.step_rate * frame) % people.lane_steps, 1)
        point = people.lane_start + whole_steps.astype(int)

        def between(values: Vectors, first: Indices) -> Vectors:
            return np.asarray(values[first] + (values[first + 1] - values[first]) * fraction[..., None])

        behind, ahead = between(self.points, point), between(self.points, point + 1)
        first_step = (self.points[people.lane_start + 1] - self.points[people.lane_start]) * (1, 1, 0)
        headings, scales = heading_of(ahead - behind), people.size * rot.length(first_step) + 0 * fraction
        poses = np.floor(people.pose + people.pose_rate * frame).astype(int) % people.loop_poses
        sways = self.sways[people.loop_start + poses] * between(self.bends[:, None], point) * people.size[..., None]
        offsets = sways * (1, 1, 0) + people.aside[..., None] * rot.X
        shifts = rot.rotate(rot.about(rot.Z, headings), offsets) * scales[..., None]
        along, slopes = rot.unit(first_step), between(self.slopes, point)
        uphill = slopes[..., :1] * along + slopes[..., 1:] * rot.cross(rot.Z, along)
        places = (behind + ahead) / 2 + shifts + rot.dot(uphill, shifts)[..., None] * rot.Z
        return places, headings + sways[..., 2], scales, poses


def of_still_people(
    loops: Sequence[Loop],
    looks: Indices,
    spots: ModelVectors,
    headings: Angles,
    scales: Scalars,
    slopes: Vectors,
    random: Generator,
) -> Layout:
    """`looks` has the index of each person's loop. `slopes` is along each person's heading, and to their left."""
    count = len(spots)
    points = spots[:, None] + forwards(headings)[:, None] * np.array([[-0.5], [0.5], [1.5]])
    lanes = 3 * np.arange(count), np.ones(count, int), np.zeros(count), np.zeros(count)
    people = People(*lanes, *playback(loops, looks, random), scales, np.zeros(count))
    return Layout(points.reshape(-1, 3), people, np.zeros(3 * count), np.repeat(slopes, 3, axis=0), sways_of(loops))


def sways_of(loops: Sequence[Loop]) -> Sways:
    return np.concatenate([loop.sways for loop in loops])


def playback(loops: Sequence[Loop], looks: Indices, random: Generator) -> tuple[Indices, Indices, Scalars, Scalars]:
    """Returns the loop fields of `People`. Each person starts mid-pose, so motion blur does not span two poses."""
    poses = np.array([loop.clip.frame_count for loop in loops])
    rates = poses / [loop.frames for loop in loops]
    return (np.cumsum(poses) - poses)[looks], poses[looks], random.integers(poses[looks]) + 0.5, rates[looks]
