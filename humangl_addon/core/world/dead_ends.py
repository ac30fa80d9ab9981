"""Explains why there is no way to a goal."""

import numpy as np

from ..errors import HumanGLError
from ..math import rotations as rot
from ..math.arrays import ModelVectors
from .walkable import Agent
from .world import World

# Rays look for the obstacle at these heights, in these directions and up to this distance.
FEELER_HEIGHTS = np.array([0.17, 0.25, 0.4, 0.55, 0.7, 0.85, 0.97])  # shares of the headroom
FEELER_ANGLES = np.radians([0, -25, 25, -50, 50])
FEELER_LENGTH = 0.7  # metres
# Upward rays look for a low ceiling or a beam.
CEILING_SAMPLES = 13
# A goal that is further above or below the end of the way is on another storey.
STOREY = 0.95  # share of the headroom


class NoWay(HumanGLError):
    """The figure cannot get to its goal. `way` has the points of the floor up to where it would have to stop."""

    def __init__(self, message: str, way: ModelVectors) -> None:
        super().__init__(message)
        self.way = way


def cause_of(world: World, agent: Agent, stuck: ModelVectors, goal: ModelVectors) -> str:
    """Returns what stops a figure at the point `stuck`, and what the user can do about it."""
    climb = float(goal[2] - stuck[2])
    if abs(climb) > STOREY * agent.headroom:
        where = f"it is {abs(climb):.1f} m {'up' if climb > 0 else 'down'}"
        return f"{where}. Add a ramp, or stairs with no step higher than {100 * agent.max_step:.0f} cm"
    onwards = rot.unit((goal - stuck) * (1, 1, 0))
    fan = rot.rotate(rot.about(rot.Z, FEELER_ANGLES), onwards)
    feelers = stuck + np.outer(FEELER_HEIGHTS * agent.headroom, rot.Z)
    hits = world.raycast(np.tile(feelers, (len(fan), 1)), fan.repeat(len(feelers), 0), FEELER_LENGTH)
    if not np.isfinite(hits.distances).any():
        ahead = feelers[0] + np.outer(np.linspace(0, FEELER_LENGTH, CEILING_SAMPLES), onwards)
        hits = world.raycast(ahead, rot.Z, (1 - FEELER_HEIGHTS[0]) * agent.headroom)
    if np.isfinite(hits.distances).any():
        return f'"{hits.names[hits.distances.argmin()]}" is in the way. Move it, or make a wider gap'
    under = world.raycast(feelers[:1], -rot.Z).names[0]
    where = f'at the edge of "{under}"' if under else "in the floor"
    return f"there is a drop or a steep slope in the way, {where}. Add stairs or a ramp"


def thing_around(world: World, agent: Agent, place: ModelVectors) -> str:
    """Returns the name of an object that goes through a figure which stands here, or an empty string."""
    low, high = FEELER_HEIGHTS[[0, -1]] * agent.headroom
    return world.raycast((place + high * rot.Z)[None], -rot.Z, high - low).names[0]
