"""Seats a crowd. It finds the seats as a directed figure does, and gives each person a place of their own."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from ..actions.seating import seats
from ..actions.seating.seats import MAX_UNEVENNESS, SIDE_PROBE_DEPTH, SIDE_PROBE_SPACING, Seat
from ..anim.skeleton import Skeleton
from ..body.presets import BODIES
from ..body.proportions import Shape
from ..errors import HumanGLError
from ..locomotion.performer import Performer
from ..locomotion.stage import Stage
from ..math import rotations as rot
from ..math.headings import forwards, leftwards
from ..world.marks import Mark
from . import layout
from .layout import Layout
from .loops import Loop, SeatSize, seated_loops
from .neighbours import close_pairs
from .requests import CrowdRequest, NoRoomError
from .site import CrowdSurroundings

# Each person on a long seat gets at least this width. A seat that is narrower than the minimum is left out.
PLACE_WIDTH = 0.66  # metres
MIN_PLACE_WIDTH = 0.25  # metres
# A narrower gap in a seat lies between two slats or two cushions.
MAX_GAP = 0.04  # metres
# A place is taken if another person, or a part of a figure, is this near to its hips.
TAKEN_DISTANCE = 0.4  # metres
HIPS_INSET = 0.25  # metres behind the edge
# Seats share their poses if their heights are within this factor. Each person's scale makes up the difference.
HEIGHT_STEP = 1.08
DEPTH_STEP = 0.05  # metres
# A deeper seat gives the same pose.
MAX_DEPTH = 0.5  # metres
LOOKS = 24


def lay_out(
    furniture: Sequence[tuple[Mark, Hashable]], surroundings: CrowdSurroundings, request: CrowdRequest
) -> tuple[Sequence[Loop], Layout]:
    """Each piece of furniture comes with a key, which is the same for its copies. A count of 0 fills every seat."""
    places, random = _free(_places_on(furniture, surroundings, request), surroundings), request.random()
    if len(places) < max(request.count, 1):
        advice = ". For more people, select more seats" if places else ": figures are on all the seats"
        raise NoRoomError(len(places), max(request.count, 1), advice)
    places = [places[row] for row in np.sort(random.permutation(len(places))[: request.count or None])]

    heights = np.array([place.edge[2] - place.floor for place in places])
    usual = float(np.sort(heights)[len(heights) // 2].round(3))
    pose_heights = usual * HEIGHT_STEP ** np.rint(np.log(heights / usual) / np.log(HEIGHT_STEP))
    scales = heights / pose_heights
    depths = np.minimum(np.array([place.depth for place in places]) / scales, MAX_DEPTH) // DEPTH_STEP * DEPTH_STEP
    sizes = [SeatSize(*size) for size in np.stack([pose_heights, depths], axis=-1).round(4).tolist()]
    # Each size gets one look, and the common sizes get more.
    by_use = sorted(sizes)
    shares = np.linspace(0, len(sizes) - 1, min(LOOKS, len(sizes))).astype(int)
    loop_sizes = sorted([by_use[row] for row in shares] + list(set(sizes) - {by_use[row] for row in shares}))
    looks = np.zeros(len(places), int)
    for size in sorted(set(sizes)):
        rows = [row for row, each in enumerate(sizes) if each == size]
        own = [number for number, each in enumerate(loop_sizes) if each == size]
        looks[rows] = random.permutation(list(islice(cycle(own), len(rows))))

    loops = seated_loops(request.body, request.fps, tuple(loop_sizes))
    spots, headings = np.array([place.point(0, 0) for place in places]), np.array([place.heading for place in places])
    return loops, layout.of_still_people(loops, looks, spots, headings, scales, np.zeros((len(places), 2)), random)


def _places_on(
    furniture: Sequence[tuple[Mark, Hashable]], surroundings: CrowdSurroundings, request: CrowdRequest
) -> list[Seat]:
    body, world = BODIES[request.body], surroundings.world
    stage = Stage(Performer(Skeleton.of_shape(body, Shape(body.height))), world, request.fps)
    places, errors, measured = list[Seat](), list[HumanGLError](), dict[Hashable, list[Seat]]()
    for mark, key in furniture:
        if key in measured:
            places += [_copied(place, mark) for place in measured[key]]
            continue
        assert mark.corners is not None
        # Furniture that has no mesh under it stands on a floor at its own base.
        world.lowest, world.floor = -np.inf, float(mark.corners[:, 2].min())
        base = np.append(mark.corners.mean(0)[:2], world.floor)
        try:
            open_sides = seats.sides_of(stage, mark, base)
        except HumanGLError as error:
            errors.append(error)
            continue
        sides = seats.facing_sides(stage, open_sides)
        # A stool or a bench may face several ways. It then faces the chosen object, or else its own front.
        wanted = forwards(mark.heading) if request.facing is None else request.facing - base
        own = _divided(stage, max(sides, key=lambda side: float(forwards(side.heading) @ wanted)))
        if len(sides) == 1 and any(backrest for _, backrest in open_sides):
            measured[key] = own
        places += own
    if not places:
        raise errors[0] if errors else HumanGLError("There is nothing to sit on: select chairs, benches or sofas")
    return places


def _divided(stage: Stage, side: Seat) -> list[Seat]:
    """Divides a side into places. An armrest or a wide gap ends a run of them."""
    assert side.mark.corners is not None
    leg, left = stage.performer.leg_length, leftwards(side.heading)
    spacing, ends = SIDE_PROBE_SPACING * leg, (side.mark.corners - side.edge) @ left
    offsets = np.arange(ends.min() + spacing / 2, ends.max(), spacing)
    # Of three lines along the seat, one is on a slat.
    insets = min(SIDE_PROBE_DEPTH * leg, side.depth / 2) + np.array([-MAX_GAP, 0, MAX_GAP]) * 0.7
    lines = side.edge + offsets[:, None, None] * left - np.outer(insets, forwards(side.heading))
    is_seat = np.abs(seats.top_heights(stage, side.mark, lines).max(1) - side.edge[2]) < MAX_UNEVENNESS * leg
    on_seat, places = offsets[is_seat], []
    for run in np.split(on_seat, np.flatnonzero(np.diff(on_seat) > MAX_GAP + spacing) + 1):
        if len(run) and (length := run[-1] - run[0] + spacing) >= MIN_PLACE_WIDTH:
            count = max(int(length / PLACE_WIDTH), 1)
            middles = run[0] - spacing / 2 + (np.arange(count) + 0.5) * length / count
            places += [replace(side, edge=side.edge + middle * left) for middle in middles]
    return places


def _copied(place: Seat, mark: Mark) -> Seat:
    """Moves a place to a copy of its piece of furniture."""
    turn = mark.heading - place.mark.heading
    edge = mark.points[0] + rot.rotate(rot.about(rot.Z, turn), place.edge - place.mark.points[0])
    return Seat(mark, edge, place.heading + turn, place.depth, place.floor + edge[2] - place.edge[2])


def _free(places: list[Seat], surroundings: CrowdSurroundings) -> list[Seat]:
    hips = np.array([place.edge - HIPS_INSET * forwards(place.heading) for place in places])
    points = np.concatenate([surroundings.figure_points, hips])
    one, other = close_pairs(points, TAKEN_DISTANCE)
    is_taken = np.zeros(len(points), bool)
    is_taken[other[np.abs(points[one, 2] - points[other, 2]) < TAKEN_DISTANCE]] = True
    return [place for place, taken in zip(places, is_taken[-len(places) :]) if not taken]
