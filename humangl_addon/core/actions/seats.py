"""Finds where a figure can sit on an object, by casting rays at its top, its edges and its backrest."""

from dataclasses import dataclass

import numpy as np

from ..errors import HumanGLError
from ..locomotion.stage import STANCE_WIDTH, Stage
from ..math import rotations as rot
from ..math.arrays import ModelVectors, Scalars
from ..math.headings import heading_of
from ..world.ground import MAX_STEP_RISE
from ..world.marks import Mark

MIN_SEAT_HEIGHT = 0.22  # leg lengths
MAX_SEAT_HEIGHT = 1.15  # leg lengths
MIN_SEAT_DEPTH = 0.18  # leg lengths
# A surface that is this close to the seat's height is part of the seat.
MAX_UNEVENNESS = 0.06  # leg lengths
# A grid of rays finds the object's top. It covers the middle of the bounds.
GRID_SAMPLES = 9  # rays along each side
GRID_COVERAGE = 0.8  # share of the bounds
# Three rows of rays then measure the seat, from its front edge inwards.
PROBE_DEPTH = 0.8  # leg lengths
PROBE_SAMPLES = 80  # rays in each row
PROBE_OFFSETS = (-0.1, 0, 0.1)  # leg lengths to the side
# The seat's height is that of its highest point within this distance of the front edge.
FRONT_DEPTH = 0.4  # leg lengths
# Horizontal rays look for a backrest or an armrest, up to a little beyond the bounds.
BACK_HEIGHTS = np.linspace(0.1, 0.7, 9)  # leg lengths above the seat
BACK_OFFSETS = (-0.3, -0.15, 0, 0.2)  # half widths of the object, to the side
BACK_OVERSHOOT = 0.1  # leg lengths
# A figure turns around at least this far in front of a seat, and its toes miss the seat by `TOE_MARGIN`.
MIN_TURNING_ROOM = 0.45  # leg lengths
TOE_MARGIN = 0.08  # leg lengths
# The feet are taken to be this far apart during that turn.
TURNING_STANCE_WIDTH = STANCE_WIDTH + 0.6  # rest stance widths
# A figure sits at least this far from the end of a bench.
BENCH_END_MARGIN = 0.675  # leg lengths


@dataclass(frozen=True)
class Seat:
    mark: Mark
    # The middle of the front edge, at the height of the top.
    edge: ModelVectors
    # A seated figure faces this way.
    heading: float
    # The distance from the front edge to the backrest, or to the far side.
    depth: float
    # The figure walks to this point on the floor in front of the seat, and turns around there.
    approach: ModelVectors


def ground_rectangle_of(corners: ModelVectors) -> tuple[ModelVectors, ModelVectors, Scalars]:
    """Returns a mark's bounds as seen from above: the centre, the two axes, and half the size along each axis."""
    centre = corners.mean(0) * (1, 1, 0)
    # These are the first corner's neighbours, in Blender's order.
    edges = (corners[[4, 3, 1]] - corners[0]) * (1, 1, 0)
    along = rot.unit(edges[rot.length(edges).argmax()])
    axes = np.array([along, rot.cross(rot.Z, along)])
    return centre, axes, np.abs((corners - centre) @ axes.T).max(0)


def top_heights(stage: Stage, corners: ModelVectors, points: ModelVectors) -> Scalars:
    """Returns the height of the top surface within the bounds at each point. It is −∞ where there is none."""
    low, high = corners[:, 2].min() - 1e-3, corners[:, 2].max() + 1e-3
    origins = points.reshape(-1, 3) * (1, 1, 0) + high * rot.Z
    return np.asarray(high - stage.ground.cast(origins, -rot.Z, high - low).distances).reshape(points.shape[:-1])


def seats_on(stage: Stage, mark: Mark, start: ModelVectors) -> list[Seat]:
    """Returns the object's seats, best first: opposite the highest backrest, and then nearest to `start`."""
    leg, corners = stage.performer.leg_length, mark.corners
    if corners is None:
        raise HumanGLError(f'"{mark.name}" is not solid, so it cannot be sat on: choose a mesh')
    centre, axes, half = ground_rectangle_of(corners)
    shares = np.linspace(-GRID_COVERAGE, GRID_COVERAGE, GRID_SAMPLES)
    grid = centre + (np.stack(np.meshgrid(shares, shares), axis=-1).reshape(-1, 2) * half) @ axes
    heights = top_heights(stage, corners, grid)
    # A hit at the very bottom of the bounds is the floor, unless the object itself is flat.
    is_solid = heights > corners[:, 2].min() + 1e-3 * (np.ptp(corners[:, 2]) > 0.01) - 1e-4
    if not is_solid.any():
        raise HumanGLError(f'"{mark.name}" has no visible top to sit on: choose another seat')
    found = np.sort(heights[is_solid])
    # The seat is at the most common height.
    similar_counts = (np.abs(found - found[:, None]) < MAX_UNEVENNESS * leg / 2).sum(0)
    level = float(found[similar_counts.argmax()])
    on_top = grid[np.abs(heights - level) < MAX_UNEVENNESS * leg]
    middle = on_top.mean(0) + level * rot.Z

    # Each side has its outward direction, the direction along it, its distance from the centre and its half width.
    # Sides `number` and `number ^ 1` are opposite each other.
    sides = [(sign * axes[axis], axes[1 - axis], half[axis], half[1 - axis]) for axis in (0, 1) for sign in (1, -1)]
    backrest_heights = [
        _backrest_height(stage, middle, outwards, across * width, reach - (middle - centre) @ outwards)
        for outwards, across, reach, width in sides
    ]
    seats, causes = [], []
    for number, (outwards, across, reach, width) in enumerate(sides):
        slack = max(width - BENCH_END_MARGIN * leg, 0)
        front = centre + outwards * reach + across * np.clip((start - centre) @ across, -slack, slack)
        try:
            if backrest_heights[number] > min(backrest_heights):
                continue
            seat = _seat_at(stage, mark, corners, front + level * rot.Z, outwards, float(start[2]))
            seats.append((-backrest_heights[number ^ 1], float(rot.length(seat.approach - start)), number, seat))
        except HumanGLError as error:
            causes.append(error)
    if not seats:
        raise causes[0]
    return [each[-1] for each in sorted(seats)]


def _turning_room(stage: Stage) -> float:
    """Returns how far in front of a seat the figure must turn around, so that its toes miss the seat."""
    leg = stage.performer.legs[0]
    outside = stage.performer.stance(0, TURNING_STANCE_WIDTH)[0] + leg.corners[:, 0].max()
    return float(max(MIN_TURNING_ROOM * leg.length, np.hypot(outside, leg.ends[0]) + TOE_MARGIN * leg.length))


def _backrest_height(
    stage: Stage, middle: ModelVectors, outwards: ModelVectors, across: ModelVectors, reach: float
) -> float:
    """Returns how high anything stands above the seat on this side, in leg lengths."""
    heights = np.outer(BACK_HEIGHTS * stage.performer.leg_length, rot.Z)
    origins = middle + heights[:, None] + np.outer(BACK_OFFSETS, across)
    distances = stage.ground.cast(
        origins.reshape(-1, 3), outwards, reach + BACK_OVERSHOOT * stage.performer.leg_length
    ).distances
    return float(BACK_HEIGHTS[np.isfinite(distances).reshape(len(BACK_HEIGHTS), -1).any(-1)].max(initial=0))


def _seat_at(
    stage: Stage, mark: Mark, corners: ModelVectors, front: ModelVectors, outwards: ModelVectors, level: float
) -> Seat:
    """Measures the seat on one side of the object, or raises an error if the figure cannot sit there.

    `front` is on that side of the bounds, at about the seat's height. `level` is the height at which the figure stands.
    """
    leg = stage.performer.leg_length
    inwards = np.linspace(1e-4, PROBE_DEPTH * leg, PROBE_SAMPLES)
    across = np.outer(PROBE_OFFSETS, rot.cross(rot.Z, outwards)) * leg
    heights = top_heights(stage, corners, (front - np.outer(inwards, outwards))[:, None] + across)
    is_seat = np.abs(heights - front[2]) < MAX_UNEVENNESS * leg
    # The seat ends at the first thing that is higher, such as a backrest.
    is_seat &= np.cumsum(heights.max(-1) > front[2] + MAX_UNEVENNESS * leg)[:, None] == 0
    rows = np.flatnonzero(is_seat.any(-1))
    if not len(rows) or np.ptp(inwards[rows]) < MIN_SEAT_DEPTH * leg or not is_seat[:, ::2].any(0).all():
        raise HumanGLError(f'"{mark.name}" has too small a level top to sit on: make it larger')
    first = inwards[max(rows[0] - 1, 0)]
    top = heights[is_seat & (inwards < first + FRONT_DEPTH * leg)[:, None]].max()
    approach = (front + outwards * _turning_room(stage)) * (1, 1, 0)
    # The floor is looked for at the object's base and at the figure's level: a seat may be sunk or hang on a wall.
    floors = stage.ground.heights(approach + np.outer((corners[:, 2].min(), level), rot.Z), leg)
    floor = floors.max() if floors.max() < top - MIN_SEAT_HEIGHT * leg else floors[int(level > corners[:, 2].min())]
    floor = max(floor, min(level, corners[:, 2].min()) - MAX_STEP_RISE * leg)
    if not MIN_SEAT_HEIGHT * leg <= top - floor <= MAX_SEAT_HEIGHT * leg:
        raise HumanGLError(
            f'"{mark.name}" is too {"high" if top - floor > leg else "low"} to sit on: it is {top - floor:.2f} m up, '
            f"and this figure sits at {MIN_SEAT_HEIGHT * leg:.2f} to {MAX_SEAT_HEIGHT * leg:.2f} m"
        )
    edge = (front - first * outwards) * (1, 1, 0) + top * rot.Z
    return Seat(mark, edge, float(heading_of(outwards)), float(inwards[rows[-1]] - first), approach + floor * rot.Z)
