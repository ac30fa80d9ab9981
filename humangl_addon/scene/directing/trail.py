"""Stores a performance's path and footprints on the root, so that they can be drawn after an undo or a load."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.actions.script import Performance
from ...core.ik.leg_ik import legs_of
from ...core.math import rotations as rot
from ...core.math.arrays import ModelVectors, Vectors
from ...core.math.channels import transform_points
from ..figure.figures import data
from ..pose.posing import Poser
from ..transforms import world_matrix

# The outline of a sole, starting at the toe, in shares of the sole's width and length.
SOLE_OUTLINE = np.array([(0.25, 0), (0.75, 0), (1, 0.25), (0.8, 0.9), (0.5, 1), (0.2, 0.9), (0, 0.25)])


@dataclass(frozen=True)
class Trail:
    """The path and the outlines of the footprints, in the root's space."""

    path: Vectors
    # Each side has a (footprints, corners, 3) array.
    soles: tuple[Vectors, Vectors]


def store(poser: Poser, performance: Performance) -> None:
    root, prints, legs = poser.figure.root, performance.footprints, legs_of(poser.skeleton)
    if not prints:
        data(root).trail = ""
        return
    places = np.array([each.place for each in prints])
    soles = []
    for side, leg in enumerate(legs):
        own = [each for each in prints if each.side == side]
        outline = np.pad(leg.corners.min(0)[:2] + SOLE_OUTLINE * np.ptp(leg.corners, axis=0)[:2], ((0, 0), (0, 1)))
        turns = rot.multiply(np.array([e.tilt for e in own]), rot.about(rot.Z, np.array([e.heading for e in own])))
        soles.append(np.array([each.place for each in own])[:, None] + rot.rotate(turns[:, None], outline))
    lines = [(places[1:] + places[:-1]) / 2, *soles]
    data(root).trail = json.dumps([_in_root_space(poser, line) for line in lines])


def store_dead_end(poser: Poser, way: ModelVectors) -> None:
    data(poser.figure.root).dead_end = json.dumps(_in_root_space(poser, way))


def dead_end_of(root: Object) -> Vectors | None:
    """Returns the points of the way that a failed beat got along, in the root's space."""
    return _parsed_points(text) if (text := data(root).dead_end) else None


def of(root: Object) -> Trail | None:
    return _parsed(text) if (text := data(root).trail) else None


def _in_root_space(poser: Poser, points: ModelVectors) -> Any:
    to_root = np.linalg.pinv(np.array(world_matrix(poser.figure.root))) @ poser.to_world
    return transform_points(to_root, points).round(4).tolist()


@lru_cache(maxsize=64)
def _parsed(text: str) -> Trail:
    path, left, right = (np.array(each, np.float32) for each in json.loads(text))
    return Trail(path, (left, right))


@lru_cache(maxsize=64)
def _parsed_points(text: str) -> Vectors:
    return np.array(json.loads(text), np.float32)
