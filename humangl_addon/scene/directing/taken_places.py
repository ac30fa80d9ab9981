"""Keeps track of where figures sit and lie, so that a bake can choose a free place on a sofa.

A place belongs to the figure that was baked onto it first. So a new figure never moves one that is already there.
"""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object

from ...core.actions.script import SEATING_KINDS, Performance
from ...core.body.humanoid import HIPS
from ...core.math import rotations as rot
from ...core.math.arrays import WorldVectors
from ...core.math.channels import transform_points
from ..figure import figures
from ..figure.figures import data
from ..pose.posing import Poser
from ..transforms import world_matrix
from ..world import moving_objects
from ..world.scene_set import SceneSet

# Two figures that are nearer than this are in the same place.
SAME_PLACE = 0.2  # figure heights


class _Stay(NamedTuple):
    root: Object
    row: Any
    points: WorldVectors
    # The figure is there from its row's last frame until this frame.
    until: float


def store(poser: Poser, performance: Performance) -> None:
    """Stores the place of each Sit and Lie on its row. It is in the seat's own space, so it moves with the seat."""
    for number, row in enumerate(data(poser.figure.root).beats):
        if number in performance.places and row.kind in SEATING_KINDS and row.target:
            to_seat = np.linalg.pinv(np.array(world_matrix(row.target))) @ poser.to_world
            row.seat_place = json.dumps(transform_points(to_seat, performance.places[number]).round(4).tolist())
        else:
            row.seat_place = ""


def of_others(scene_set: SceneSet, root: Object) -> WorldVectors:
    """Returns points of the other figures: where their beats put them, or where their hips are posed."""
    others = [other for other in scene_set.figure_roots if other != root]
    places = [point for other in others for stay in _stays_of(other) for point in stay.points]
    for figure in figures.figures_of([other for other in others if not data(other).beats]):
        if (hips := figure.joints.get(HIPS)) and not moving_objects.movers_of(hips):
            places.append(np.array(world_matrix(hips).translation))
    return np.reshape(places, (-1, 3))


def warn_of_shared_places(scene_set: SceneSet, root: Object) -> None:
    """Adds a warning to each beat that ends in a place while another figure is there."""
    distance = SAME_PLACE * data(root).height * root.matrix_world.median_scale
    for own in _stays_of(root):
        for other in (stay for each in scene_set.figure_roots if each != root for stay in _stays_of(each)):
            first = max(own.row.frame_end, other.row.frame_end)
            if first <= min(own.until, other.until) and rot.length(own.points[:, None] - other.points).min() < distance:
                own.row.warning = f'"{other.root.name}" is in the same place on frame {first}: choose another seat'


def _stays_of(root: Object) -> Iterator[_Stay]:
    rows = data(root).beats
    for number, row in enumerate(rows):
        if row.seat_place and row.target:
            leaving = (later.frame_start for later in rows[number + 1 :] if later.kind not in ("WAIT", "POSE"))
            points = transform_points(np.array(world_matrix(row.target)), np.array(json.loads(row.seat_place)))
            yield _Stay(root, row, points, next(leaving, np.inf))
