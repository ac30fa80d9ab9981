"""Who is where: deals out places, looks, heights, speeds and phases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import pi, sqrt

import numpy as np
from numpy.random import Generator

from ..errors import HumanGLError
from ..math import rotations as rot
from ..math.arrays import Angles, ArrayLike, Indices, ModelVectors, Scalars
from ..math.headings import forwards, heading_of
from .cornering import TIGHTEST_BEND, Sways
from .loops import Loop
from .neighbours import close_pairs
from .places import Area, Lane, Road

MOST_PEOPLE = 200_000
SHORTEST, TALLEST = 0.89, 1.08  # of a look's height
# Open ground has this many times the room that its people need.
ELBOW_ROOM = 3.5
# Spots are tried in batches, and a place is full after so many tries for each person's square of it.
BATCH, TRIES, MOST_TRIES = 20_000, 8, 2_000_000
# Of a vast place, only enough lanes are looked at to have this many points, and room to spare.
ENOUGH_POINTS = 100_000
STAGE_ROOM = 2.0  # metres around what an audience faces
GLANCE = 0.15  # radians


class NoRoomError(HumanGLError):
    def __init__(self, room: int, count: int) -> None:
        cause = " at this spacing" if room else ": the place is too small, too steep or too tightly curved"
        super().__init__(f"There is room for {room:,} of the {count:,} people{cause}")
        self.room = room


@dataclass(frozen=True)
class People:
    """One number for each. Everybody has a lane, and those who stand stay at its start."""

    # Their lane among the points, where in it they are on frame 0, and the steps of it that a frame takes.
    lane_start: Indices
    lane_steps: Indices
    step: Scalars
    step_rate: Scalars
    # The same for their loop among all the poses.
    loop_start: Indices
    loop_poses: Indices
    pose: Scalars
    pose_rate: Scalars
    # Their scale for each unit of a step's length, so that a scale which is applied to the points carries over.
    size: Scalars


@dataclass(frozen=True)
class Layout:
    points: ModelVectors
    people: People
    # Of the lanes at each point, and of the loops at each pose.
    bends: Angles
    sways: Sways

    def only(self, chosen: int | Indices) -> "Layout":
        return replace(self, people=People(*(column[chosen] for column in vars(self.people).values())))

    def at(self, frame: ArrayLike) -> tuple[ModelVectors, Angles, Scalars, Indices]:
        """Places, headings, scales and poses within the loops. The node tree does the same sums."""
        people = self.people
        whole, share = np.divmod((people.step + people.step_rate * frame) % people.lane_steps, 1)
        point = people.lane_start + whole.astype(int)
        first, second, third = (self.points[point + n] for n in range(3))
        behind, ahead = first + (second - first) * share[..., None], second + (third - second) * share[..., None]
        poses = np.floor(people.pose + people.pose_rate * frame).astype(int) % people.loop_poses
        bends = self.bends[point] + (self.bends[point + 1] - self.bends[point]) * share
        sways = self.sways[people.loop_start + poses] * (bends * people.size)[..., None]
        headings, scales = heading_of(ahead - behind), people.size * rot.length((ahead - behind)[..., :2])
        shifts = rot.rotate(rot.about(rot.Z, headings), sways * (1, 1, 0)) * scales[..., None]
        return (behind + ahead) / 2 + shifts, headings + sways[..., 2], scales, poses


def lay_out(
    loops: Sequence[Loop], place: Area | Road | None, count: int, seed: int, spacing: float, facing: ModelVectors | None
) -> Layout:
    """With no place, they are on open ground about the origin. Nobody is nearer to another than `spacing`."""
    random, reaches = np.random.default_rng(seed), [loop.corners[..., :2].reshape(-1, 2) for loop in loops]
    if loops[0].stride:
        body = TALLEST * np.ptp(np.concatenate(reaches), axis=0)
        across, along = np.maximum(body, spacing).tolist()
        side = sqrt(ELBOW_ROOM * count * across * along) + 2 * along
        return _walking(loops, place or Area(np.zeros(3), 0, 1.3 * side, side / 1.3), count, across, along, random)
    gap = max(spacing, 2 * TALLEST * max(float(rot.length(reach).max()) for reach in reaches))
    side = gap * (sqrt(ELBOW_ROOM * count) + 1) + (0 if facing is None else 2 * STAGE_ROOM)
    return _standing(loops, place or Area(np.zeros(3), 0, side, side), count, gap, facing, random)


def _standing(
    loops: Sequence[Loop], place: Area | Road, count: int, gap: float, facing: ModelVectors | None, random: Generator
) -> Layout:
    squares = int(place.length * place.width / gap**2) + 1
    spots, batch = np.zeros((0, 3)), min(squares // 4 + 1, BATCH)
    for _ in range(min(TRIES * squares, MOST_TRIES) // batch):
        tried = place.spots(batch, gap / 2, random)
        if facing is not None:
            tried = tried[rot.length((tried - facing)[:, :2]) > STAGE_ROOM]
        spots = np.concatenate([spots, tried])
        spots = np.delete(spots, close_pairs(spots, gap)[1], axis=0)
        if len(spots) >= count:
            break
    _require_room(len(spots), count)
    spots, turns = spots[:count], random.uniform(-1, 1, count)
    headings = pi * turns if facing is None else heading_of(facing - spots) + GLANCE * turns
    points = spots[:, None] + forwards(headings)[:, None] * np.array([[-0.5], [0.5], [1.5]])
    looks, sizes = random.integers(len(loops), size=count), random.uniform(SHORTEST, TALLEST, count)
    lanes = 3 * np.arange(count), np.ones(count, int), np.zeros(count), np.zeros(count)
    people = People(*lanes, *_playing(loops, looks, random), sizes)
    return Layout(points.reshape(-1, 3), people, np.zeros(3 * count), _sways_of(loops))


def _walking(
    loops: Sequence[Loop], place: Area | Road, count: int, across: float, along: float, random: Generator
) -> Layout:
    lanes, rooms, total, seen = list[Lane](), [], 0, 0
    for lane in place.lanes(across, along, TIGHTEST_BEND * max(loop.stride for loop in loops), random):
        lanes.append(lane)
        rooms.append(int(lane.steps * lane.step / along))
        total, seen = total + rooms[-1], seen + lane.steps
        if total > 2 * count and seen > ENOUGH_POINTS:
            break
    _require_room(total, count)
    counts = random.multivariate_hypergeometric(rooms, count)
    lanes, counts = [lane for lane, each in zip(lanes, counts) if each], counts[counts > 0]
    own = np.repeat(np.arange(len(lanes)), counts)
    steps, step = np.array([lane.steps for lane in lanes]), np.array([lane.step for lane in lanes])

    # Each has a gap to itself, and the rest of the lane is shared out at random.
    rank = np.arange(count) - (np.cumsum(counts) - counts)[own]
    shares = np.sort(own + random.random(count)) - own
    distances = (rank * along + shares * (steps * step - counts * along)[own]) + random.uniform(0, steps * step)[own]

    # A lane has one speed, so that nobody catches up. A look keeps its feet still at that speed by its height.
    speeds = np.array([loop.stride / loop.frames for loop in loops])
    scales = random.choice(speeds, len(lanes))[:, None] / speeds
    suits = (scales >= SHORTEST) & (scales <= TALLEST)
    looks = np.argsort(~suits, axis=1, kind="stable")[own, random.integers(suits.sum(1)[own])]
    sizes = scales[own, looks] / step[own]
    starts = np.cumsum(steps + 2) - steps - 2
    people = People(
        starts[own], steps[own], distances / step[own], sizes * speeds[looks], *_playing(loops, looks, random), sizes
    )
    # One point more, for a place that rounds up to the very end of the last lane.
    points = np.concatenate([*(lane.points for lane in lanes), lanes[-1].points[-1:]])
    return Layout(points, people, np.concatenate([*(lane.bends for lane in lanes), [0]]), _sways_of(loops))


def _sways_of(loops: Sequence[Loop]) -> Sways:
    return np.concatenate([loop.sways for loop in loops])


def _playing(loops: Sequence[Loop], looks: Indices, random: Generator) -> tuple[Indices, Indices, Scalars, Scalars]:
    """They start in the middle of a pose, which then holds while a shutter is open."""
    poses = np.array([loop.clip.frame_count for loop in loops])
    rates = poses / [loop.frames for loop in loops]
    return (np.cumsum(poses) - poses)[looks], poses[looks], random.integers(poses[looks]) + 0.5, rates[looks]


def require_count(count: int) -> None:
    if count > MOST_PEOPLE:
        raise HumanGLError(f"A crowd has at most {MOST_PEOPLE:,} people, not {count:,}")


def _require_room(room: int, count: int) -> None:
    if room < count:
        raise NoRoomError(room, count)
