"""Lays out a crowd that stands, walks or runs, on its place or on as much open ground as it needs."""

from collections.abc import Sequence
from math import sqrt

from ..math.arrays import ModelVectors
from . import places, standing, walking
from .layout import Layout
from .loops import Loop, bystander_loops, loops_for
from .places import Place
from .requests import CrowdRequest, NoRoomError
from .routes import SLACK
from .site import CELL_SIZES, CrowdSurroundings, Site

OPEN_GROUND_FACTOR = 3.5  # multiple of the area that the people need
# Open ground for walkers is longer than a square by this factor, and narrower by the same factor.
OPEN_GROUND_STRETCH = 1.3
# Where the set takes up too much of the open ground, the ground grows by these factors.
OPEN_GROUND_GROWTH = (1, 1.5, 2.5)


def lay_out(
    place: Place | None, surroundings: CrowdSurroundings, request: CrowdRequest
) -> tuple[Sequence[Loop], Layout]:
    if place:
        return _lay_out_on(place, surroundings, request)
    length, width = _open_ground_size(request)
    for growth in OPEN_GROUND_GROWTH[:-1]:
        try:
            return _lay_out_on(places.open_ground(growth * length, growth * width), surroundings, request)
        except NoRoomError:
            continue
    growth = OPEN_GROUND_GROWTH[-1]
    return _lay_out_on(places.open_ground(growth * length, growth * width), surroundings, request)


def band_along(
    line: ModelVectors, is_closed: bool, width: float, surroundings: CrowdSurroundings, request: CrowdRequest
) -> Place:
    """A band is never too narrow for one line of standing people, or for one lane in each direction."""
    loops = loops_for(request.body, request.motion, request.fps)
    if request.motion == "IDLE":
        narrowest, bend_radius = standing.gap_of(loops, request), 0.0
    else:
        walker = walking.walker_of(loops, request)
        narrowest = 2 * (walker.half_width + SLACK + walker.tight_radius)
        bend_radius = walker.bend_radius
    return places.along_curve(
        surroundings.world, line, is_closed, max(width, narrowest + 2 * CELL_SIZES[1]), bend_radius
    )


def _lay_out_on(place: Place, surroundings: CrowdSurroundings, request: CrowdRequest) -> tuple[Sequence[Loop], Layout]:
    loops = loops_for(request.body, request.motion, request.fps)
    site = Site(place, surroundings, request.spacing, request.seed)
    if request.motion == "IDLE":
        return loops, standing.lay_out(loops, site, request)
    idles = bystander_loops(request.body, request.fps) if request.motion == "WALK" and request.groups else ()
    return (*loops, *idles), walking.lay_out(loops, idles, site, request)


def _open_ground_size(request: CrowdRequest) -> tuple[float, float]:
    loops = loops_for(request.body, request.motion, request.fps)
    if request.motion == "IDLE":
        side = standing.gap_of(loops, request) * (sqrt(OPEN_GROUND_FACTOR * request.count) + 1)
        side += 0 if request.facing is None else 2 * standing.STAGE_RADIUS
        return side, side
    walker = walking.walker_of(loops, request)
    area = OPEN_GROUND_FACTOR * request.count * walker.across * walking.gap_of(walker, request)
    side = sqrt(area) + 3 * walker.bend_radius
    return OPEN_GROUND_STRETCH * side, side / OPEN_GROUND_STRETCH
