"""Lays out a crowd: gives each person a position, a look, a height, a speed and a phase."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import pi, sqrt

import numpy as np
from numpy.random import Generator

from ..errors import HumanGLError
from ..math import rotations as rot
from ..math.arrays import Angles, ArrayLike, Indices, ModelVectors, Scalars
from ..math.headings import forwards, heading_of
from .cornering import MIN_BEND_RADIUS, Sways
from .loops import Loop
from .neighbours import close_pairs
from .places import Area, Lane, Road

MAX_PEOPLE = 200_000
MIN_SCALE = 0.89  # factor on a look's height
MAX_SCALE = 1.08  # factor on a look's height
OPEN_GROUND_FACTOR = 3.5  # multiple of the area that the people need
# Open ground for walkers is longer than a square by this factor, and narrower by the same factor.
OPEN_GROUND_STRETCH = 1.3
# Random spots are tried in batches. A place counts as full when the tries run out.
MAX_BATCH_SIZE = 20_000  # spots
TRIES_PER_CELL = 8  # spots for each square that one person needs
MAX_TRIES = 2_000_000  # spots
# On a very large place, no more lanes are made once they have this many points and room for twice the crowd.
ENOUGH_LANE_POINTS = 100_000
# An audience stays this far from the point that it faces.
STAGE_RADIUS = 2.0  # metres
# Each person of an audience faces away from that point by a random angle of up to this size.
FACING_JITTER = 0.15  # radians


class NoRoomError(HumanGLError):
    def __init__(self, room: int, count: int) -> None:
        if room:
            cause = " at this spacing. For more people, use a larger place or a smaller spacing"
        else:
            cause = ": the place is too small, too steep or too tightly curved. Use a larger, flatter or straighter one"
        super().__init__(f"There is room for {room:,} of the {count:,} people{cause}")
        self.room = room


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
    # The person's scale divided by the lane's step length, so that scaling the points also scales the people.
    size: Scalars


@dataclass(frozen=True)
class Layout:
    points: ModelVectors
    people: People
    # How much the lane turns at each point.
    bends: Angles
    # The cornering correction for each pose of each loop.
    sways: Sways

    def only(self, chosen: int | Indices) -> "Layout":
        return replace(self, people=People(*(column[chosen] for column in vars(self.people).values())))

    def at(self, frame: ArrayLike) -> tuple[ModelVectors, Angles, Scalars, Indices]:
        """Returns the positions, headings, scales and pose indexes on a frame. The node tree computes the same."""
        people = self.people
        whole_steps, fraction = np.divmod((people.step + people.step_rate * frame) % people.lane_steps, 1)
        point = people.lane_start + whole_steps.astype(int)
        first, second, third = (self.points[point + n] for n in range(3))
        behind, ahead = first + (second - first) * fraction[..., None], second + (third - second) * fraction[..., None]
        poses = np.floor(people.pose + people.pose_rate * frame).astype(int) % people.loop_poses
        bends = self.bends[point] + (self.bends[point + 1] - self.bends[point]) * fraction
        sways = self.sways[people.loop_start + poses] * (bends * people.size)[..., None]
        headings, scales = heading_of(ahead - behind), people.size * rot.length((ahead - behind)[..., :2])
        shifts = rot.rotate(rot.about(rot.Z, headings), sways * (1, 1, 0)) * scales[..., None]
        return (behind + ahead) / 2 + shifts, headings + sways[..., 2], scales, poses


def lay_out(
    loops: Sequence[Loop], place: Area | Road | None, count: int, seed: int, spacing: float, facing: ModelVectors | None
) -> Layout:
    """Places `count` people at least `spacing` apart. With no `place`, they are on open ground around the origin."""
    random, footprints = np.random.default_rng(seed), [loop.corners[..., :2].reshape(-1, 2) for loop in loops]
    if loops[0].stride:
        body_size = MAX_SCALE * np.ptp(np.concatenate(footprints), axis=0)
        across, along = np.maximum(body_size, spacing).tolist()
        side = sqrt(OPEN_GROUND_FACTOR * count * across * along) + 2 * along
        return _lay_out_walking(
            loops,
            place or Area(np.zeros(3), 0, OPEN_GROUND_STRETCH * side, side / OPEN_GROUND_STRETCH),
            count,
            across,
            along,
            random,
        )
    gap = max(spacing, 2 * MAX_SCALE * max(float(rot.length(footprint).max()) for footprint in footprints))
    side = gap * (sqrt(OPEN_GROUND_FACTOR * count) + 1) + (0 if facing is None else 2 * STAGE_RADIUS)
    return _lay_out_standing(loops, place or Area(np.zeros(3), 0, side, side), count, gap, facing, random)


def _lay_out_standing(
    loops: Sequence[Loop], place: Area | Road, count: int, gap: float, facing: ModelVectors | None, random: Generator
) -> Layout:
    """Scatters standing people by dart throwing: it tries random spots and drops those that are too close."""
    cells = int(place.length * place.width / gap**2) + 1
    spots, batch = np.zeros((0, 3)), min(cells // 4 + 1, MAX_BATCH_SIZE)
    for _ in range(min(TRIES_PER_CELL * cells, MAX_TRIES) // batch):
        candidates = place.spots(batch, gap / 2, random)
        if facing is not None:
            candidates = candidates[rot.length((candidates - facing)[:, :2]) > STAGE_RADIUS]
        spots = np.concatenate([spots, candidates])
        spots = np.delete(spots, close_pairs(spots, gap)[1], axis=0)
        if len(spots) >= count:
            break
    _require_room(len(spots), count)
    spots, turns = spots[:count], random.uniform(-1, 1, count)
    headings = pi * turns if facing is None else heading_of(facing - spots) + FACING_JITTER * turns
    points = spots[:, None] + forwards(headings)[:, None] * np.array([[-0.5], [0.5], [1.5]])
    looks, sizes = random.integers(len(loops), size=count), random.uniform(MIN_SCALE, MAX_SCALE, count)
    lanes = 3 * np.arange(count), np.ones(count, int), np.zeros(count), np.zeros(count)
    people = People(*lanes, *_loop_playback(loops, looks, random), sizes)
    return Layout(points.reshape(-1, 3), people, np.zeros(3 * count), _sways_of(loops))


def _lay_out_walking(
    loops: Sequence[Loop], place: Area | Road, count: int, across: float, along: float, random: Generator
) -> Layout:
    """Distributes people over lanes. Each person needs `across` metres of width and `along` metres of length."""
    lanes, capacities, total_capacity, point_count = list[Lane](), [], 0, 0
    for lane in place.lanes(across, along, MIN_BEND_RADIUS * max(loop.stride for loop in loops), random):
        lanes.append(lane)
        capacities.append(int(lane.steps * lane.step / along))
        total_capacity, point_count = total_capacity + capacities[-1], point_count + lane.steps
        if total_capacity > 2 * count and point_count > ENOUGH_LANE_POINTS:
            break
    _require_room(total_capacity, count)
    counts = random.multivariate_hypergeometric(capacities, count)
    lanes, counts = [lane for lane, each in zip(lanes, counts) if each], counts[counts > 0]
    lane_of = np.repeat(np.arange(len(lanes)), counts)
    steps, step_lengths = np.array([lane.steps for lane in lanes]), np.array([lane.step for lane in lanes])

    # Each person gets the minimum gap, and the lane's spare length is shared out at random.
    rank = np.arange(count) - (np.cumsum(counts) - counts)[lane_of]
    shares = np.sort(lane_of + random.random(count)) - lane_of
    lane_lengths = steps * step_lengths
    spare_lengths = lane_lengths - counts * along
    distances = (rank * along + shares * spare_lengths[lane_of]) + random.uniform(0, lane_lengths)[lane_of]

    # A lane has one speed, so that nobody catches up. Each look is scaled until its stride matches that speed.
    speeds = np.array([loop.stride / loop.frames for loop in loops])
    scales = random.choice(speeds, len(lanes))[:, None] / speeds
    is_scale_allowed = (scales >= MIN_SCALE) & (scales <= MAX_SCALE)
    looks = np.argsort(~is_scale_allowed, axis=1, kind="stable")[
        lane_of, random.integers(is_scale_allowed.sum(1)[lane_of])
    ]
    sizes = scales[lane_of, looks] / step_lengths[lane_of]
    starts = np.cumsum(steps + 2) - steps - 2
    people = People(
        starts[lane_of],
        steps[lane_of],
        distances / step_lengths[lane_of],
        sizes * speeds[looks],
        *_loop_playback(loops, looks, random),
        sizes,
    )
    # One extra point is added, in case a position rounds up to the very end of the last lane.
    points = np.concatenate([*(lane.points for lane in lanes), lanes[-1].points[-1:]])
    return Layout(points, people, np.concatenate([*(lane.bends for lane in lanes), [0]]), _sways_of(loops))


def _sways_of(loops: Sequence[Loop]) -> Sways:
    return np.concatenate([loop.sways for loop in loops])


def _loop_playback(
    loops: Sequence[Loop], looks: Indices, random: Generator
) -> tuple[Indices, Indices, Scalars, Scalars]:
    """Returns the loop fields of `People`. Each person starts mid-pose, so motion blur does not span two poses."""
    poses = np.array([loop.clip.frame_count for loop in loops])
    rates = poses / [loop.frames for loop in loops]
    return (np.cumsum(poses) - poses)[looks], poses[looks], random.integers(poses[looks]) + 0.5, rates[looks]


def require_count(count: int) -> None:
    if count > MAX_PEOPLE:
        raise HumanGLError(f"A crowd has at most {MAX_PEOPLE:,} people, not {count:,}: lower the count")


def _require_room(room: int, count: int) -> None:
    if room < count:
        raise NoRoomError(room, count)
