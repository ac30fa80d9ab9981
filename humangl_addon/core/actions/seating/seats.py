"""Finds where a figure can sit on an object, by casting rays at its top, its edges and its backrest."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import HumanGLError
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import ModelVectors, Scalars
from ...math.headings import forwards, heading_of, leftwards
from ...world.marks import Mark
from ...world.outlines import Outline
from ...world.walkable import MAX_STEP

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
# A backrest that is further from the front edge, such as the head of a bed, does not decide how the figure faces.
MAX_BACKREST_DISTANCE = 2.0  # leg lengths
# The floor of a seat is measured this far in front of its edge.
FLOOR_DISTANCE = 0.45  # leg lengths
# A stool or a bench faces a table whose top is found at these distances from its edge, and in this range above it.
TABLE_DISTANCES = np.linspace(0.03, 0.85, 8)  # leg lengths
TABLE_HEIGHTS = (0.15, 0.65)  # leg lengths
# Each person on a long seat needs this width, and only this many places are tried.
PLACE_WIDTH = 2.3  # half widths of the body
MAX_PLACES = 6
# A place is taken if the hips of another figure are this near to it.
TAKEN_DISTANCE = 1.7  # half widths of the body
# A seat is measured up to this far to each side, at this distance behind its front edge.
MAX_HALF_LENGTH = 4.0  # leg lengths
SIDE_PROBE_DEPTH = 0.2  # leg lengths
SIDE_PROBE_SPACING = 0.025  # leg lengths
# An Empty marks the surface that is at most this far above or below it.
MAX_MARK_GAP = 0.25  # leg lengths


@dataclass(frozen=True)
class Seat:
    """One place to sit."""

    mark: Mark
    # The point of the front edge between the knees, at the height of the top.
    edge: ModelVectors
    # A seated figure faces this way.
    heading: float
    # The distance from the front edge to the backrest, or to the far side.
    depth: float
    # The height of the floor in front of the seat.
    floor: float
    # The hips must be this far behind the edge. With None, they go as far back as they can.
    inset: float | None = None

    def point(self, left: float, ahead: float) -> ModelVectors:
        """Returns the point of the floor that is this far to the left of the edge, and this far in front of it."""
        return np.append((self.edge + left * leftwards(self.heading) + ahead * forwards(self.heading))[:2], self.floor)


def top_heights(stage: Stage, mark: Mark, points: ModelVectors) -> Scalars:
    """Returns the height of the mark's top surface at each point. It is −∞ where there is none."""
    assert mark.corners is not None
    low, high = mark.corners[:, 2].min() - 1e-3, mark.corners[:, 2].max() + 1e-3
    origins = points.reshape(-1, 3) * (1, 1, 0) + high * rot.Z
    distances = stage.world.raycast(origins, -rot.Z, high - low, mark.pieces).distances
    return np.asarray(high - distances).reshape(points.shape[:-1])


def seats_on(stage: Stage, mark: Mark, start: ModelVectors) -> list[Seat]:
    """Returns the places of a solid mark, best first: the free ones, and then the nearest to `start`."""
    places = [
        place for side in facing_sides(stage, sides_of(stage, mark, start)) for place in _places(stage, side, start)
    ]
    half_width = stage.performer.agent.half_width

    def is_taken(seat: Seat) -> bool:
        hips = seat.edge - forwards(seat.heading) * min(seat.depth / 2, half_width)
        return bool((rot.length(mark.taken - hips) < TAKEN_DISTANCE * half_width).any())

    return sorted(places, key=lambda seat: (is_taken(seat), float(rot.length(seat.point(0, half_width) - start))))


def sides_of(stage: Stage, mark: Mark, start: ModelVectors) -> list[tuple[Seat, float]]:
    """Returns a seat in the middle of each open side of a solid mark, with the height of the backrest behind it."""
    assert mark.corners is not None
    outline, middle = Outline.of_corners(mark.corners), _middle_of_top(stage, mark)
    centre, axes, half = outline
    # Each side has its outward direction, the direction along it, its distance from the centre and its half width.
    # Sides `number` and `number ^ 1` are opposite each other.
    sides = [(sign * axes[axis], axes[1 - axis], half[axis], half[1 - axis]) for axis in (0, 1) for sign in (1, -1)]
    backrest_heights = [
        _backrest_height(stage, mark, middle, outwards, across * width, reach - (middle - centre) @ outwards)
        for outwards, across, reach, width in sides
    ]
    seats, causes = [], []
    for number, (outwards, _, reach, _) in enumerate(sides):
        if backrest_heights[number] > min(backrest_heights):
            continue
        backrest = backrest_heights[number ^ 1] * (2 * reach < MAX_BACKREST_DISTANCE * stage.performer.leg_length)
        try:
            front = centre + outwards * reach + middle[2] * rot.Z
            seats.append((_seat_at(stage, mark, front, outwards, float(start[2])), backrest))
        except HumanGLError as error:
            causes.append((backrest, error))
    # A figure never sits sideways on a chair because its front cannot be used.
    for backrest, cause in causes:
        if all(backrest > other for _, other in seats):
            raise cause
    return seats


def seat_under(stage: Stage, mark: Mark) -> Seat | None:
    """Returns the seat whose place and heading an Empty marks. It is None if the Empty is on the floor."""
    leg, point, ahead = stage.performer.leg_length, mark.points[0], forwards(mark.heading)
    gap = MAX_MARK_GAP * leg
    hits = stage.world.raycast((point + gap * rot.Z)[None], -rot.Z, 2 * gap)
    if not np.isfinite(hits.distances[0]):
        if abs(point[2] - stage.world.heights(point, leg)) > gap:
            raise HumanGLError(f'"{mark.name}" is in the air: put it on a seat, or choose the seat itself')
        return None
    on_top, mark = point + (gap - hits.distances[0]) * rot.Z, replace(mark, pieces=frozenset(hits.names))
    inset = level_run(stage, mark, on_top, ahead, PROBE_DEPTH * leg)[0]
    edge = on_top + inset * ahead
    floor = float(
        stage.world.heights(edge + leg * (SIDE_PROBE_DEPTH * ahead - (MAX_STEP - MAX_UNEVENNESS) * rot.Z), leg)
    )
    if inset >= PROBE_DEPTH * leg or edge[2] - floor < MIN_SEAT_HEIGHT * leg:
        return None
    _require_seat_height(stage, mark, float(edge[2]) - floor)
    behind = level_run(stage, mark, on_top, -ahead, PROBE_DEPTH * leg)[0]
    return Seat(mark, edge, mark.heading, inset + behind, floor, inset)


def level_run(
    stage: Stage, mark: Mark, start: ModelVectors, direction: ModelVectors, limit: float
) -> tuple[float, bool]:
    """Returns how far the mark's top stays level from `start`, up to `limit`, and whether it ends at something higher.

    The top has ended at something higher if a level ray just above it hits the mark there.
    """
    leg = stage.performer.leg_length
    unevenness, distances = MAX_UNEVENNESS * leg, np.arange(0, limit, SIDE_PROBE_SPACING * leg)
    above = start + unevenness * rot.Z
    wall = float(stage.world.raycast(above[None], direction, limit, mark.pieces).distances[0])
    below = stage.world.raycast(above + np.outer(distances, direction), -rot.Z, 2 * unevenness, mark.pieces).distances
    # One ray may fall between two slats or two cushions.
    is_past_the_end = np.isinf(below) & np.isinf(np.append(below[1:], np.inf)) & (distances < distances[-1])
    end = float(distances[is_past_the_end].min(initial=limit))
    return min(wall, end), wall <= end + SIDE_PROBE_SPACING * leg


def side_runs(stage: Stage, seat: Seat) -> list[tuple[float, bool]]:
    """Returns the `level_run` to the left of the seat and the one to its right."""
    leg = stage.performer.leg_length
    start = seat.edge - min(SIDE_PROBE_DEPTH * leg, seat.depth / 2) * forwards(seat.heading)
    return [
        level_run(stage, seat.mark, start, sign * leftwards(seat.heading), MAX_HALF_LENGTH * leg) for sign in (1, -1)
    ]


def _middle_of_top(stage: Stage, mark: Mark) -> ModelVectors:
    """Returns the middle of the part of the mark's top that is at the most common height."""
    assert mark.corners is not None
    (centre, axes, half), unevenness = Outline.of_corners(mark.corners), MAX_UNEVENNESS * stage.performer.leg_length
    shares = np.linspace(-GRID_COVERAGE, GRID_COVERAGE, GRID_SAMPLES)
    grid = centre + (np.stack(np.meshgrid(shares, shares), axis=-1).reshape(-1, 2) * half) @ axes
    heights = top_heights(stage, mark, grid)
    if not np.isfinite(heights).any():
        raise HumanGLError(f'"{mark.name}" has no visible top to sit on: choose another seat')
    found = np.sort(heights[np.isfinite(heights)])
    level = float(found[(np.abs(found - found[:, None]) < unevenness / 2).sum(0).argmax()])
    return np.asarray(grid[np.abs(heights - level) < unevenness].mean(0) + level * rot.Z)


def facing_sides(stage: Stage, sides: list[tuple[Seat, float]]) -> list[Seat]:
    """Keeps the sides that are opposite the highest backrest. With no backrest, it keeps those that face a table."""
    highest = max(backrest for _, backrest in sides)
    seats = [seat for seat, backrest in sides if backrest == highest]
    if len(seats) == 1:
        return seats
    # The ends of a bench are not used.
    lengths = [sum(length for length, _ in side_runs(stage, seat)) for seat in seats]
    seats = [seat for seat, length in zip(seats, lengths) if length > max(lengths) / 2]
    table_distances = [_table_distance(stage, seat) for seat in seats]
    return [seat for seat, distance in zip(seats, table_distances) if distance == min(table_distances)]


def _table_distance(stage: Stage, seat: Seat) -> float:
    """Returns the distance to a table top in front of the seat, which is infinite if there is none."""
    leg = stage.performer.leg_length
    low, high = np.array(TABLE_HEIGHTS) * leg
    origins = seat.edge + np.outer(TABLE_DISTANCES * leg, forwards(seat.heading)) + high * rot.Z
    is_table = np.isfinite(stage.world.raycast(origins, -rot.Z, high - low).distances)
    # The top of a low wall or of a backrest is too narrow for two rays.
    return float(TABLE_DISTANCES[:-1][is_table[:-1] & is_table[1:]].min(initial=np.inf))


def _places(stage: Stage, side: Seat, start: ModelVectors) -> list[Seat]:
    """Divides a side into places of equal width, and returns those that are nearest to `start`."""
    assert side.mark.corners is not None
    width, left = PLACE_WIDTH * stage.performer.agent.half_width, leftwards(side.heading)
    half_length = float(np.abs((side.mark.corners - side.edge) @ left).max())
    if half_length < width:
        return [side]
    # A very long seat, such as a low wall, is measured around the point that is nearest to the figure.
    slack = max(half_length - MAX_HALF_LENGTH * stage.performer.leg_length, 0)
    side = replace(side, edge=side.edge + left * np.clip((start - side.edge) @ left, -slack, slack))
    (to_left, _), (to_right, _) = side_runs(stage, side)
    count = max(int((to_left + to_right) / width), 1)
    offsets = (np.arange(count) + 0.5) / count * (to_left + to_right) - to_right
    nearest = np.argsort(np.abs(offsets - (start - side.edge) @ left))[:MAX_PLACES]
    return [replace(side, edge=side.edge + offset * left) for offset in offsets[nearest]]


def _backrest_height(
    stage: Stage, mark: Mark, middle: ModelVectors, outwards: ModelVectors, across: ModelVectors, reach: float
) -> float:
    """Returns how high the mark stands above the seat on this side, in leg lengths."""
    leg = stage.performer.leg_length
    origins = (middle + np.outer(BACK_HEIGHTS * leg, rot.Z)[:, None] + np.outer(BACK_OFFSETS, across)).reshape(-1, 3)
    distances = stage.world.raycast(origins, outwards, reach + BACK_OVERSHOOT * leg, mark.pieces).distances
    return float(BACK_HEIGHTS[np.isfinite(distances).reshape(len(BACK_HEIGHTS), -1).any(-1)].max(initial=0))


def _seat_at(stage: Stage, mark: Mark, front: ModelVectors, outwards: ModelVectors, level: float) -> Seat:
    """Measures the seat on one side of the object, or raises an error if the figure cannot sit there.

    `front` is on that side of the bounds, at about the seat's height. `level` is the height at which the figure stands.
    """
    assert mark.corners is not None
    leg, base = stage.performer.leg_length, mark.corners[:, 2].min()
    inwards = np.linspace(1e-4, PROBE_DEPTH * leg, PROBE_SAMPLES)
    across = np.outer(PROBE_OFFSETS, rot.cross(rot.Z, outwards)) * leg
    heights = top_heights(stage, mark, (front - np.outer(inwards, outwards))[:, None] + across)
    is_seat = np.abs(heights - front[2]) < MAX_UNEVENNESS * leg
    # The seat ends at the first thing that is higher, such as a backrest.
    is_seat &= np.cumsum(heights.max(-1) > front[2] + MAX_UNEVENNESS * leg)[:, None] == 0
    rows = np.flatnonzero(is_seat.any(-1))
    if not len(rows) or np.ptp(inwards[rows]) < MIN_SEAT_DEPTH * leg or not is_seat[:, ::2].any(0).all():
        raise HumanGLError(f'"{mark.name}" has too small a level top to sit on: make it larger')
    first = inwards[max(rows[0] - 1, 0)]
    top = heights[is_seat & (inwards < first + FRONT_DEPTH * leg)[:, None]].max()
    # The floor is looked for at the object's base and at the figure's level: a seat may be sunk or hang on a wall.
    # It is also looked for just in front of the edge, because a low table may stand further out.
    ahead = front * (1, 1, 0) + np.outer((FLOOR_DISTANCE * leg, SIDE_PROBE_DEPTH * leg), outwards)
    floors = stage.world.heights(ahead[:, None] + np.outer((base, level), rot.Z), leg).min(0)
    floor = floors[floors < top - MIN_SEAT_HEIGHT * leg].max(initial=floors.min())
    floor = max(floor, min(level, base) - MAX_STEP * leg)
    _require_seat_height(stage, mark, top - floor)
    edge = (front - first * outwards) * (1, 1, 0) + top * rot.Z
    return Seat(mark, edge, float(heading_of(outwards)), float(inwards[rows[-1]] - first), float(floor))


def _require_seat_height(stage: Stage, mark: Mark, height: float) -> None:
    leg = stage.performer.leg_length
    if not MIN_SEAT_HEIGHT * leg <= height <= MAX_SEAT_HEIGHT * leg:
        raise HumanGLError(
            f'"{mark.name}" is too {"high" if height > leg else "low"} to sit on: it is {height:.2f} m up, '
            f"and this figure sits at {MIN_SEAT_HEIGHT * leg:.2f} to {MAX_SEAT_HEIGHT * leg:.2f} m"
        )
