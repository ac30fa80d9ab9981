"""Puts people on closed routes, alone and in pairs. Groups stand in the room between the routes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ..math import rotations as rot
from ..math.arrays import Indices, Scalars
from . import grids, layout, standing
from .cornering import MIN_BEND_RADIUS
from .layout import MAX_SCALE, MIN_SCALE, Layout, People
from .loops import Loop
from .plots import Plot
from .requests import ENOUGH_PLOTS, ENOUGH_ROOM, CrowdRequest, NoRoomError, weighted_order
from .route_heights import on_the_ground
from .routes import ClosedRoute, RouteFinder, Walker
from .site import Site

# In a bend, people who follow each other come nearer, so they start further apart.
BODY_GAP = 1.3  # lengths of a body in full step
SPACING_GAP = 1.6  # factor on the spacing
PAIR_GAP = 1.7  # factor on the gap between single people
# Of the people who are in company, this share stands in groups. The others walk in pairs.
STANDING_SHARE = 0.4
# A few people on a large place get fewer routes, which are up to this much further apart.
MAX_EXTRA_GAP = 3.0  # metres
# Routes beyond those that the people need are left empty once there are this many points, to keep the file small.
ENOUGH_POINTS = 40_000
# The sway is made for gentle bends, so it stops growing in a bend that is tighter than this.
MIN_SWAY_RADIUS = 0.6  # share of the walker's bend radius


@dataclass(frozen=True)
class _Lane:
    plot: Plot
    route: ClosedRoute
    # The distance from each person or pair to the next is at least this.
    gap: float

    @property
    def capacity(self) -> int:
        return int(self.route.length / self.gap)


def walker_of(loops: Sequence[Loop], request: CrowdRequest) -> Walker:
    half_width = MAX_SCALE * max(float(np.abs(loop.vertices[..., 0]).max()) for loop in loops)
    length = MAX_SCALE * max(float(np.ptp(loop.vertices[..., 1])) for loop in loops)
    bend_radius = MIN_BEND_RADIUS * max(loop.stride for loop in loops)
    return Walker(half_width, length, max(2 * half_width, request.spacing), bend_radius)


def gap_of(walker: Walker, request: CrowdRequest) -> float:
    return max(BODY_GAP * walker.length, SPACING_GAP * request.spacing)


def lay_out(loops: Sequence[Loop], idles: Sequence[Loop], site: Site, request: CrowdRequest) -> Layout:
    """The layout's loops are `loops` and then `idles`. With no `idles`, nobody stands."""
    walker, random, all_loops = walker_of(loops, request), request.random(), [*loops, *idles]
    lanes = _needed(_lanes_on(site, walker, request), request, random)
    in_company = request.groups * request.count
    groups = _groups_between(lanes, idles, walker, request, int(STANDING_SHARE * in_company)) if idles else []
    standing_count = sum(len(each.points) for each in groups)
    singles, pairs = _shared_out(lanes, request.count - standing_count, int(in_company - standing_count) // 2, random)

    layouts = [
        _lane_layout(lane, loops, walker, site, (single_count, pair_count), random)
        for lane, single_count, pair_count in zip(lanes, singles.tolist(), pairs.tolist())
        if single_count + pair_count
    ]
    if standing_count:
        layouts.append(standing.layout_of(all_loops, len(loops), site, groups, random))
    return replace(Layout.joined(layouts), sways=layout.sways_of(all_loops))


def _lanes_on(site: Site, walker: Walker, request: CrowdRequest) -> list[_Lane]:
    """Tries roomy routes first. If the people do not fit on those, it packs the routes closely."""
    gap, most_room = gap_of(walker, request), 0
    for is_packed in (False, True):
        lanes, room, found = list[_Lane](), 0, dict[bytes, list[ClosedRoute]]()
        for number, plot in enumerate(site.plots()):
            # Empty plots are often the same, and then share their routes.
            if (key := plot.tops.tobytes() + plot.weights.tobytes()) not in found:
                extra_gap = None if is_packed else _extra_gap(site, plot, walker, request)
                found[key] = RouteFinder(plot, walker, extra_gap, request.random(1, number)).find()
            turns_round = request.random(2, number).random(len(found[key])) < 0.5 * (not site.place.keeps_right)
            for route, is_turned in zip(found[key], turns_round):
                turned = replace(route, points=route.points[::-1]) if is_turned else route
                lanes.append(_Lane(plot, turned, gap * (PAIR_GAP if route.aside else 1)))
                room += lanes[-1].capacity
            if request.has_enough(number + 1, room):
                break
        if room >= request.count:
            return lanes
        most_room = max(most_room, room)
    raise NoRoomError(most_room, request.count)


def _extra_gap(site: Site, plot: Plot, walker: Walker, request: CrowdRequest) -> float:
    if site.rectangle_count == 1:
        return 0.0
    area = np.isfinite(plot.tops).sum() * plot.cell**2 * min(site.rectangle_count, ENOUGH_PLOTS)
    width = area / (3 * ENOUGH_ROOM * request.count * gap_of(walker, request))
    return float(np.clip(width - walker.across, 0, MAX_EXTRA_GAP))


def _needed(lanes: list[_Lane], request: CrowdRequest, random: Generator) -> list[_Lane]:
    kept, room, point_count = [], 0, 0
    for row in weighted_order(_weights_of(lanes), random):
        kept.append(lanes[row])
        room, point_count = room + lanes[row].capacity, point_count + len(lanes[row].route.points)
        if room >= ENOUGH_ROOM * request.count and point_count > ENOUGH_POINTS:
            break
    return kept


def _weights_of(lanes: Sequence[_Lane]) -> Scalars:
    return np.array([lane.plot.weights_at(lane.route.points).mean() for lane in lanes])


def _groups_between(
    lanes: Sequence[_Lane], idles: Sequence[Loop], walker: Walker, request: CrowdRequest, count: int
) -> list[standing.Spots]:
    radius, gap, offers = standing.body_radius(idles), standing.gap_of(idles, request), []
    # A walker's toes swing outwards in a bend.
    to_walkers = max(request.spacing, radius + walker.half_width + walker.length / 8)
    for number, plot in enumerate(dict.fromkeys(lane.plot for lane in lanes)):
        free = standing.free_room(plot, radius, gap)
        for route in (lane.route for lane in lanes if lane.plot is plot):
            grids.approach(free, plot.cell, route.points, to_walkers + route.aside, gap)
        offers.append(standing.groups_on(plot, free, gap, count, request.random(3, number)))
    return standing.chosen(offers, count, request.random(4))


def _shared_out(lanes: Sequence[_Lane], count: int, max_pairs: int, random: Generator) -> tuple[Indices, Indices]:
    """Returns the number of single people and the number of pairs on each lane."""
    slots = np.repeat(np.arange(len(lanes)), [lane.capacity for lane in lanes])
    slots = slots[weighted_order(_weights_of(lanes)[slots], random)]
    pairs = np.flatnonzero(np.array([lane.route.aside > 0 for lane in lanes])[slots])[:max_pairs]
    singles = np.delete(slots, pairs)[: count - 2 * len(pairs)]
    return np.bincount(singles, minlength=len(lanes)), np.bincount(slots[pairs], minlength=len(lanes))


def _lane_layout(
    lane: _Lane, loops: Sequence[Loop], walker: Walker, site: Site, counts: tuple[int, int], random: Generator
) -> Layout:
    """`counts` has the number of single people and the number of pairs."""
    route, slot_count = lane.route, sum(counts)
    # Each slot gets the smallest gap, and the route's spare length is shared out at random.
    spare = np.sort(random.random(slot_count)) * (route.length - slot_count * lane.gap)
    distances = np.arange(slot_count) * lane.gap + spare + random.uniform(0, route.length)
    pair_slots = random.permutation(slot_count)[: counts[1]]
    slots = np.append(np.arange(slot_count), pair_slots)
    asides = np.append(route.aside * np.isin(np.arange(slot_count), pair_slots), np.full(len(pair_slots), -route.aside))

    # A route has one speed, so that nobody catches up. Each look is scaled until its stride matches that speed.
    speeds = np.array([loop.stride / loop.frames for loop in loops])
    speed = random.choice(speeds)
    (allowed,) = np.nonzero((speed >= MIN_SCALE * speeds) & (speed <= MAX_SCALE * speeds))
    # The two of a pair have different looks.
    looks = allowed[(random.integers(len(allowed), size=slot_count)[slots] + (asides < 0)) % len(allowed)]
    scales, count, steps = speed / speeds[looks], len(slots), len(route.points)

    points, uphill = on_the_ground(route, lane.plot, site.world, walker)
    first_step = route.chords[0]
    along = rot.unit(first_step)
    slopes = uphill @ np.array([along, rot.cross(rot.Z, along)])[:, :2].T
    max_bend = route.step / (MIN_SWAY_RADIUS * walker.bend_radius)
    bends = np.clip(route.turns, -max_bend, max_bend)
    people = People(
        np.zeros(count, int),
        np.full(count, steps),
        distances[slots] / route.step,
        np.full(count, speed / route.step),
        *layout.playback(loops, looks, random),
        scales / rot.length(first_step),
        asides / scales,
    )
    # A person is between three points, and a position may round up to the very end.
    rows = np.arange(steps + 3) % steps
    following = (rows + 1) % steps
    halfway_bends, halfway_slopes = (bends[rows] + bends[following]) / 2, (slopes[rows] + slopes[following]) / 2
    return Layout(lane.plot.in_model(points[rows]), people, halfway_bends, halfway_slopes, np.zeros((0, 3)))
