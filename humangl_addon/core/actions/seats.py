"""Finds where an object can be sat on, by feeling for its top, its edges and its back."""

from dataclasses import dataclass

import numpy as np

from ..errors import HumanGLError
from ..locomotion.stage import STANCE_WIDTH, Stage
from ..math import rotations as rot
from ..math.arrays import ModelVectors, Scalars
from ..math.headings import heading_of
from ..world.ground import HIGHEST_STEP
from ..world.marks import Mark

# In legs: the lowest and the highest seat, the least width and depth, and how much of it is felt for.
LOWEST, HIGHEST, SMALLEST, DEEPEST = 0.22, 1.15, 0.18, 0.6
# In legs: what is within this of the seat's height is the seat, and the heights above it of a back or an arm.
UNEVENNESS, BACK_HEIGHTS = 0.06, np.linspace(0.1, 0.7, 9)
# In legs: how far from a seat there is room to turn round, and how far from a bench's end one sits.
TURNING_ROOM, ELBOW_ROOM = 0.45, 0.45
GRID, ALONG = 9, 80


@dataclass(frozen=True)
class Seat:
    mark: Mark
    # The middle of the front edge, at the height of the top.
    edge: ModelVectors
    # The way that a sitter faces.
    heading: float
    # From the edge to the back or to the far side.
    depth: float
    # On the floor in front.
    approach: ModelVectors


def footprint_of(corners: ModelVectors) -> tuple[ModelVectors, ModelVectors, Scalars]:
    """Of a mark's bounds, from above: the middle, the two axes, and half of the size along each."""
    centre = corners.mean(0) * (1, 1, 0)
    # These are the first corner's neighbours, in Blender's order.
    edges = (corners[[4, 3, 1]] - corners[0]) * (1, 1, 0)
    along = rot.unit(edges[rot.length(edges).argmax()])
    axes = np.array([along, rot.cross(rot.Z, along)])
    return centre, axes, np.abs((corners - centre) @ axes.T).max(0)


def tops(stage: Stage, corners: ModelVectors, points: ModelVectors) -> Scalars:
    """The height of what is within the bounds, over these points. Where there is nothing, it is −∞."""
    low, high = corners[:, 2].min() - 1e-3, corners[:, 2].max() + 1e-3
    origins = points.reshape(-1, 3) * (1, 1, 0) + high * rot.Z
    return np.asarray(high - stage.ground.cast(origins, -rot.Z, high - low).distances).reshape(points.shape[:-1])


def seats_on(stage: Stage, mark: Mark, start: ModelVectors) -> list[Seat]:
    """The best first: opposite a back, or else nearest to `start`."""
    leg, corners = stage.performer.leg_length, mark.corners
    if corners is None:
        raise HumanGLError(f'"{mark.name}" is not solid, so it cannot be sat on')
    centre, axes, half = footprint_of(corners)
    shares = np.linspace(-0.8, 0.8, GRID)
    grid = centre + (np.stack(np.meshgrid(shares, shares), axis=-1).reshape(-1, 2) * half) @ axes
    heights = tops(stage, corners, grid)
    is_solid = heights > corners[:, 2].min() + 1e-3 * (np.ptp(corners[:, 2]) > 0.01) - 1e-4
    if not is_solid.any():
        raise HumanGLError(f'"{mark.name}" has no visible top to sit on')
    found = np.sort(heights[is_solid])
    level = float(found[(np.abs(found - found[:, None]) < UNEVENNESS * leg / 2).sum(0).argmax()])
    on_top = grid[np.abs(heights - level) < UNEVENNESS * leg]
    middle = on_top.mean(0) + level * rot.Z

    sides = [(sign * axes[axis], axes[1 - axis], half[axis], half[1 - axis]) for axis in (0, 1) for sign in (1, -1)]
    backs = [
        _back(stage, middle, out, across * width, reach - (middle - centre) @ out)
        for out, across, reach, width in sides
    ]
    seats, causes = [], []
    for number, (out, across, reach, width) in enumerate(sides):
        slack = max(width - 1.5 * ELBOW_ROOM * leg, 0)
        front = centre + out * reach + across * np.clip((start - centre) @ across, -slack, slack)
        try:
            if backs[number] > min(backs):
                continue
            seat = _seat_at(stage, mark, corners, front + level * rot.Z, out, float(start[2]))
            seats.append((-backs[number ^ 1], float(rot.length(seat.approach - start)), number, seat))
        except HumanGLError as error:
            causes.append(error)
    if not seats:
        raise causes[0]
    return [each[-1] for each in sorted(seats)]


def _turning_room(stage: Stage) -> float:
    """How far in front of a seat the figure turns round, so that its toes miss it."""
    leg = stage.performer.legs[0]
    outside = stage.performer.stance(0, STANCE_WIDTH + 0.6)[0] + leg.corners[:, 0].max()
    return float(max(TURNING_ROOM * leg.length, np.hypot(outside, leg.ends[0]) + 0.08 * leg.length))


def _back(stage: Stage, middle: ModelVectors, out: ModelVectors, across: ModelVectors, reach: float) -> float:
    """How high anything stands above the seat on that side, in legs."""
    origins = (
        middle
        + np.outer(BACK_HEIGHTS * stage.performer.leg_length, rot.Z)[:, None]
        + np.outer((-0.3, -0.15, 0, 0.2), across)
    )
    distances = stage.ground.cast(origins.reshape(-1, 3), out, reach + 0.1 * stage.performer.leg_length).distances
    return float(BACK_HEIGHTS[np.isfinite(distances).reshape(len(BACK_HEIGHTS), -1).any(-1)].max(initial=0))


def _seat_at(
    stage: Stage, mark: Mark, corners: ModelVectors, front: ModelVectors, out: ModelVectors, level: float
) -> Seat:
    """`front` is on the bounds, at about the seat's height. `level` is the figure's."""
    leg = stage.performer.leg_length
    inwards = np.linspace(1e-4, (DEEPEST + 0.2) * leg, ALONG)
    across = np.outer((-0.1, 0, 0.1), rot.cross(rot.Z, out)) * leg
    heights = tops(stage, corners, (front - np.outer(inwards, out))[:, None] + across)
    is_seat = np.abs(heights - front[2]) < UNEVENNESS * leg
    is_seat &= np.cumsum(heights.max(-1) > front[2] + UNEVENNESS * leg)[:, None] == 0
    rows = np.flatnonzero(is_seat.any(-1))
    if not len(rows) or np.ptp(inwards[rows]) < SMALLEST * leg or not is_seat[:, ::2].any(0).all():
        raise HumanGLError(f'"{mark.name}" has too small a level top to sit on')
    first = inwards[max(rows[0] - 1, 0)]
    top = heights[is_seat & (inwards < first + 0.4 * leg)[:, None]].max()
    approach = (front + out * _turning_room(stage)) * (1, 1, 0)
    # A seat stands on its floor, unless it is sunk in it or hangs on a wall.
    floors = stage.ground.heights(approach + np.outer((corners[:, 2].min(), level), rot.Z), leg)
    floor = floors.max() if floors.max() < top - LOWEST * leg else floors[int(level > corners[:, 2].min())]
    floor = max(floor, min(level, corners[:, 2].min()) - HIGHEST_STEP * leg)
    if not LOWEST * leg <= top - floor <= HIGHEST * leg:
        raise HumanGLError(
            f'"{mark.name}" is too {"high" if top - floor > leg else "low"} to sit on: it is {top - floor:.2f} m up, '
            f"and this figure sits at {LOWEST * leg:.2f} to {HIGHEST * leg:.2f} m"
        )
    edge = (front - first * out) * (1, 1, 0) + top * rot.Z
    return Seat(mark, edge, float(heading_of(out)), float(inwards[rows[-1]] - first), approach + floor * rot.Z)
