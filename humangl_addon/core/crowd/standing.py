"""Places people who stand: alone, in small groups that face each other, or as an audience."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import pi, sin, tau

import numpy as np
from numpy.random import Generator

from ..math import rotations as rot
from ..math.arrays import Angles, Indices, Mask, Table, Vectors
from ..math.headings import forwards, heading_of, leftwards
from . import grids, layout
from .layout import MAX_SCALE, MIN_SCALE, Layout
from .loops import Loop
from .neighbours import close_pairs
from .plots import Plot
from .requests import CrowdRequest, NoRoomError, weighted_order
from .site import Site

# Random spots are tried in batches. A plot counts as full when the tries run out.
BATCHES = 32
TRIES_PER_SQUARE = 8  # spots for each square that one person needs
# An audience stays this far from the point that it faces.
STAGE_RADIUS = 2.0  # metres
# Each person faces away from what they look at by a random angle of up to this size.
FACING_JITTER = 0.15  # radians
GROUP_SIZES = (2, 2, 3, 3, 4)
# People who talk stand at least this far from the middle of their group.
MIN_GROUP_RADIUS = 0.5  # metres
# The ground is measured at these points under the feet, to the left and ahead.
SOLE_POINTS = np.array([(x, y) for x in (-0.17, 0.17) for y in (-0.17, 0.17)])  # metres
# Nobody stands where the floor differs from its slope by more than this, as on the edge of a step.
MAX_UNEVENNESS = 0.03  # metres


@dataclass(frozen=True)
class Spots:
    """Standing people on one plot. Those of a group follow each other."""

    plot: Plot
    points: Vectors
    headings: Angles
    # Each person has the number of their group, or else a number of their own.
    parties: Indices

    def only(self, chosen: Mask | Indices) -> "Spots":
        return Spots(self.plot, self.points[chosen], self.headings[chosen], self.parties[chosen])


def body_radius(loops: Sequence[Loop]) -> float:
    return MAX_SCALE * max(float(rot.length(loop.vertices[..., :2]).max()) for loop in loops)


def gap_of(loops: Sequence[Loop], request: CrowdRequest) -> float:
    return max(request.spacing, 2 * body_radius(loops))


def free_room(plot: Plot, radius: float, gap: float) -> Table:
    """Returns how far a standing person may go from each cell."""
    return np.minimum(plot.clearances(radius + gap) - radius, plot.to_border() - gap / 2)


def lay_out(loops: Sequence[Loop], site: Site, request: CrowdRequest) -> Layout:
    """Groups need more room than single people, so a place that is too full for them has none."""
    radius, gap, random = body_radius(loops), gap_of(loops, request), request.random()
    for share in dict.fromkeys([request.groups if request.facing is None else 0, 0]):
        groups, singles, room = list[Spots](), list[Spots](), 0
        for number, plot in enumerate(site.plots()):
            stream, free = request.random(1, number), free_room(plot, radius, gap)
            groups.append(groups_on(plot, free, gap, int(share * request.count), stream))
            grids.approach(free, plot.cell, groups[-1].points, gap + plot.cell / 2, plot.cell)
            singles.append(_singles_on(plot, free, gap, request, stream))
            room += len(singles[-1].points)
            if request.has_enough(number + 1, room):
                break
        in_groups = chosen(groups, max(int(share * request.count), request.count - room), random)
        missing = request.count - sum(len(each.points) for each in in_groups)
        if missing <= room:
            spots = [*in_groups, *chosen(singles, missing, random)]
            return layout_of(loops, 0, site, spots, random)
    raise NoRoomError(room, request.count)


def groups_on(plot: Plot, free: Table, gap: float, wanted: int, random: Generator) -> Spots:
    """Returns groups for at least `wanted` people, if they fit."""
    radii = np.array([max(MIN_GROUP_RADIUS, gap / 2 / sin(pi / size)) for size in GROUP_SIZES])
    centres = _scattered(plot, free - radii.min(), 2 * radii.max() + gap, random)
    centres = centres[weighted_order(plot.weights_at(centres), random)[:wanted]]
    kinds = random.integers(len(GROUP_SIZES), size=len(centres))
    # Where the group does not fit, two people may.
    kinds[grids.sampled(free, plot.cell, centres) < radii[kinds]] = 0
    sizes = np.array(GROUP_SIZES)[kinds]
    parties = np.repeat(np.arange(len(centres)), sizes)
    ranks = np.arange(len(parties)) - (np.cumsum(sizes) - sizes)[parties]
    headings = tau * (ranks / sizes[parties] + random.random(len(centres))[parties])
    points = centres[parties] - forwards(headings) * radii[kinds][parties, None]
    spots = Spots(plot, points, headings + FACING_JITTER * random.uniform(-1, 1, len(points)), parties)
    return spots.only(~np.isin(parties, parties[~_is_even(plot, points)]))


def chosen(offers: Sequence[Spots], count: int, random: Generator) -> list[Spots]:
    """Chooses whole parties by their painted weight, with up to `count` people in all."""
    if not offers:
        return []
    parties = [np.unique(each.parties, return_index=True, return_inverse=True, return_counts=True) for each in offers]
    weights = [each.plot.weights_at(each.points[firsts]) for each, (_, firsts, _, _) in zip(offers, parties)]
    order = weighted_order(np.concatenate(weights), random)
    is_chosen = np.zeros(len(order), bool)
    is_chosen[order] = np.cumsum(np.concatenate([sizes for *_, sizes in parties])[order]) <= count
    by_offer = np.split(is_chosen, np.cumsum([len(each) for each in weights]))
    return [each.only(mask[rows]) for each, mask, (_, _, rows, _) in zip(offers, by_offer, parties)]


def layout_of(loops: Sequence[Loop], first_loop: int, site: Site, spots: Sequence[Spots], random: Generator) -> Layout:
    """The people use the loops from `first_loop` on."""
    points, headings, slopes, looks = [], [], [], []
    for each in spots:
        ahead, left = forwards(each.headings), leftwards(each.headings)
        heights, uphill = each.plot.planes_under(site.world, each.points, SOLE_POINTS @ np.stack([left, ahead], axis=1))
        points.append(each.plot.in_model(each.points + heights.mean(1)[:, None] * rot.Z))
        headings.append(heading_of(ahead @ each.plot.axes))
        slopes.append(np.stack([(uphill * axis[:, :2]).sum(-1) for axis in (ahead, left)], axis=-1))
        # The people of a group take looks that follow each other, so that no group has twins.
        _, parties = np.unique(each.parties, return_inverse=True)
        looks.append(random.integers(len(loops) - first_loop, size=len(parties))[parties] + np.arange(len(parties)))
    all_looks = first_loop + np.concatenate(looks) % (len(loops) - first_loop)
    scales = random.uniform(MIN_SCALE, MAX_SCALE, len(all_looks))
    return layout.of_still_people(
        loops, all_looks, np.concatenate(points), np.concatenate(headings), scales, np.concatenate(slopes), random
    )


def _singles_on(plot: Plot, free: Table, gap: float, request: CrowdRequest, random: Generator) -> Spots:
    points = _scattered(plot, free, gap, random)
    points = points[_is_even(plot, points)]
    turns = random.uniform(-1, 1, len(points))
    spots = Spots(plot, points, pi * turns, np.arange(len(points)))
    if request.facing is None:
        return spots
    to_stage = (request.facing - plot.origin) @ plot.axes.T - points
    spots = replace(spots, headings=heading_of(to_stage) + FACING_JITTER * turns)
    return spots.only(rot.length(to_stage[:, :2]) > STAGE_RADIUS)


def _scattered(plot: Plot, free: Table, gap: float, random: Generator) -> Vectors:
    """Fills the free floor by dart throwing: it tries random spots and drops those that are too close."""
    cells, spots = np.argwhere(free > 0), np.zeros((0, 3))
    batch = int(TRIES_PER_SQUARE * len(cells) * (plot.cell / gap) ** 2 / BATCHES) + 1
    for _ in range(BATCHES if len(cells) else 0):
        tried = (random.choice(cells, batch) + random.uniform(-0.5, 0.5, (batch, 2))) * plot.cell
        tried = tried[grids.sampled(free, plot.cell, tried) >= 0]
        spots = np.concatenate([spots, np.pad(tried, ((0, 0), (0, 1)))])
        spots = np.delete(spots, close_pairs(spots, gap)[1], axis=0)
    return spots


def _is_even(plot: Plot, points: Vectors) -> Mask:
    reach = float(rot.length(SOLE_POINTS).max())
    offsets = reach * forwards(np.arange(8) * tau / 8)
    rises = plot.heights_at(points[:, None] + offsets) - plot.heights_at(points)[:, None]
    return np.asarray((np.abs(rises - plot.slopes_at(points) @ offsets[:, :2].T) < MAX_UNEVENNESS).all(1))
