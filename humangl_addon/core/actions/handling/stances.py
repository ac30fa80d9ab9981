"""Finds where a figure can stand to reach a prop, or to face another figure."""

from collections.abc import Callable, Iterable
from itertools import islice

import numpy as np

from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import Angles, Mask, ModelVectors, Scalars
from ...math.headings import forwards, leftwards
from ..script import Arrival
from . import leaning
from .grips import MAX_TWO_HAND_WIDTH, PropGrip
from .leaning import Leans

BEARINGS = np.linspace(-np.pi, np.pi, 16, endpoint=False)
# The figure stands at one of these distances from the near side of a prop.
PROP_DISTANCES = np.array([0.4, 0.46, 0.53, 0.61, 0.7, 0.8, 0.92])  # leg lengths
# One hand works this far to the side of the body's middle.
HAND_OFFSET = 0.19  # leg lengths
# The floor is looked for from this far above the thing.
FLOOR_SEARCH_HEIGHT = 0.4  # leg lengths
# The costs of a place are in units of a lean's effort.
WALKING_COST = 0.07  # for each metre
CLIMBING_COST = 2.0  # for each metre, up to one metre
WIDE_GRIP_COST = 2.0  # for each metre between two hands
MAX_HIP_HEIGHT = 1.8  # metres
MAX_ARRIVALS = 5
MAX_TESTED_PLACES = 30


def for_reaching(
    stage: Stage,
    start: ModelVectors,
    base: ModelVectors,
    grip_at: Callable[[float], PropGrip],
    bearings: Angles = BEARINGS,
) -> list[Arrival]:
    """Returns places from which the hands reach a prop's base, best first. `grip_at` gets the figure's heading."""
    leg, options = stage.performer.leg_length, []
    for heading in bearings.tolist():
        grip = grip_at(heading)
        wrists, sides = grip.wrists(base, heading), grip.sides
        spread = float(rot.length(wrists[0] - wrists[-1]))
        sideways = HAND_OFFSET * leg * (2 * sides[0] - 1) * (len(sides) == 1) * leftwards(heading)
        places = base + sideways - np.outer(grip.bounds[1, 1] + PROP_DISTANCES * leg, forwards(heading))
        if spread < MAX_TWO_HAND_WIDTH * leg:
            options += [(place, heading, wrists, sides, WIDE_GRIP_COST * spread) for place in places]
    if not options:
        return []
    places, has_room = _on_the_floor(stage, np.array([option[0] for option in options]))
    found = []
    for place, (_, heading, wrists, sides, cost) in zip(
        places[has_room], (o for o, free in zip(options, has_room) if free)
    ):
        leans = leaning.standing(stage, place, heading)
        costs = leans.costs(wrists, sides)
        if np.isfinite(costs.min()):
            found.append(
                (cost + costs.min() + _going_cost(start, place), Arrival(place, heading), leans, costs, wrists, sides)
            )
    best = sorted(found, key=lambda each: each[0])[:MAX_TESTED_PLACES]
    return list(islice((each[1] for each in best if _reaches(*each[2:])), MAX_ARRIVALS))


def around(
    stage: Stage, start: ModelVectors, centre: ModelVectors, offsets: Iterable[tuple[float, float, float]]
) -> list[Arrival]:
    """Returns places that face a figure's hips, best first. Each offset is a bearing, a distance and a cost."""
    bearings, distances, costs = np.array(list(offsets)).T
    places, has_room = _on_the_floor(stage, centre + distances[:, None] * forwards(bearings))
    eye_level = np.maximum(places[:, 2] + 0.7 * stage.performer.agent.headroom, centre[2])[:, None] * rot.Z
    sights = (centre - places) * (1, 1, 0)
    has_room &= np.isinf(stage.world.raycast(places * (1, 1, 0) + eye_level, sights, 1.0).distances)
    # The figure stands on the other's floor, and not on a table or a seat.
    floor = places[has_room, 2].min(initial=np.inf, where=places[has_room, 2] > centre[2] - MAX_HIP_HEIGHT)
    costs = costs + _going_cost(start * (1, 1, 0), places * (1, 1, 0)) + CLIMBING_COST * np.abs(places[:, 2] - floor)
    rows = [row for row in np.argsort(costs, kind="stable").tolist() if has_room[row] and np.isfinite(costs[row])]
    return [Arrival(places[row], float(bearings[row] + np.pi)) for row in rows]


def _on_the_floor(stage: Stage, points: ModelVectors) -> tuple[ModelVectors, Mask]:
    """Drops the points onto what is below them. Also returns which of them have room for a standing figure."""
    levels = stage.world.levels_under(points + FLOOR_SEARCH_HEIGHT * stage.performer.leg_length * rot.Z)
    places = points * (1, 1, 0) + np.outer(np.maximum(levels, stage.world.lowest), rot.Z)
    return places, stage.paths.clearances(places) >= stage.performer.agent.standing_clearance


def _going_cost(start: ModelVectors, places: ModelVectors) -> Scalars:
    climbs = np.minimum(np.abs(places[..., 2] - start[2]), 1)
    return np.asarray(WALKING_COST * rot.length(places - start) + CLIMBING_COST * climbs)


def _reaches(leans: Leans, costs: Scalars, wrists: ModelVectors, sides: list[int]) -> bool:
    """Returns whether some lean is clear, and has nothing between its shoulders and the wrists."""
    if (lean := leans.best_clear(costs)) is None:
        return False
    shoulders = leans.spot.point(leans.shoulders[lean, sides])
    return bool(np.isinf(leans.stage.world.raycast(shoulders, wrists - shoulders, 1.0).distances).all())
