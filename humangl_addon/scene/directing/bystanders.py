"""Reads the figures that have no beats. They stand in the way, take places on a sofa, and can be targets."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from bpy.types import Object

from ...core.actions.presence import DISC_BONES, DISC_RADII, OUTER_RADIUS, Presence, sample_step
from ...core.body.humanoid import HANDS, UPPER_ARMS
from ...core.math.arrays import Vectors, WorldMatrices
from ...core.math.headings import heading_by_left
from ...core.world import boxes
from .. import figure_cache, units
from ..animation import timeline
from ..figure.figures import data
from ..transforms import world_matrix
from ..world import moving_objects
from ..world.scene_set import SceneSet
from . import sketches

# The body of a posed figure is looked for only within this distance of its root.
MAX_ROOT_DISTANCE = 3.0  # metres
# Positions are rounded to this, so that a slight change of a pose bakes nobody again.
PRECISION = 0.02  # metres
# A figure sits on an object if its hips are this near to the object's bounds.
SEAT_MARGIN = 0.25  # metres


class Bystanders:
    """All positions are in the world, in metres."""

    def __init__(self, scene_set: SceneSet, roots: list[Object]) -> None:
        self._scene_set, self._roots = scene_set, roots
        self._metres = units.metres_per_unit(scene_set.context.scene)
        self._still: dict[Object, Presence | None] = {}

    def on_the_way(self, sketch: str) -> dict[Object, Presence]:
        """Returns the still figures that are in the cells of a sketch."""
        if not (self._roots and (cells := sketches.cells_of(sketch))):
            return {}
        found = self._near(sketches.bounds_of(sketch))
        return {
            root: each
            for root, each in found.items()
            if not cells.isdisjoint(sketches.cells_at(each.points[0]).tolist())
        }

    def sitting_on(self, seat: Object) -> Vectors:
        """Returns the hips of the still figures that are on the seat."""
        rows = self._scene_set.rows_of([seat, *self._scene_set.descendants_of(seat)]) if self._roots else []
        if not rows or moving_objects.prop_action_of(seat):
            return np.zeros((0, 3))
        bounds = boxes.grown(self._metres * boxes.hull(self._scene_set.world_bounds[rows]), SEAT_MARGIN)
        hips = np.reshape(sorted(each.points[0, 0].tolist() for each in self._near(bounds).values()), (-1, 3))
        return np.asarray(hips[((bounds[0] < hips) & (hips < bounds[1])).all(1)])

    def recorded(self, root: Object) -> Presence:
        """Returns what any figure plays now."""
        context, joints = self._scene_set.context, disc_joints(root)
        step, frames = sample_step(timeline.frame_rate(context.scene)), timeline.animated_frames(context.scene, joints)
        if not frames:
            return self._presence(root, 0, np.array([[world_matrix(joint) for joint in joints]]))
        samples = range(frames[0] // step, frames[-1] // step + 2)
        return self._presence(
            root, samples[0], timeline.played_matrices(context, joints, [each * step for each in samples])
        )

    def _near(self, bounds: boxes.Boxes) -> dict[Object, Presence]:
        low, high = boxes.grown(bounds, MAX_ROOT_DISTANCE)[:, :2]
        near = [self._roots[row] for row in np.flatnonzero(((low < self._places) & (self._places < high)).all(1))]
        for root in (each for each in near if each not in self._still):
            is_still = _are_still(joints := disc_joints(root))
            self._still[root] = (
                self._presence(root, 0, np.array([[world_matrix(each) for each in joints]])) if is_still else None
            )
        return {root: presence for root in near if (presence := self._still[root])}

    @cached_property
    def _places(self) -> Vectors:
        return np.array([(self._metres * world_matrix(root).translation)[:2] for root in self._roots])

    def _presence(self, root: Object, first: int, matrices: WorldMatrices) -> Presence:
        points = (np.nan_to_num(self._metres * matrices[..., :3, 3]) / PRECISION).round() * PRECISION + 0
        height = self._metres * data(root).height * world_matrix(root).median_scale
        # The trunk's disc is as wide as the figure with its hanging arms.
        radii = height * np.append(OUTER_RADIUS * DISC_RADII[0], DISC_RADII[1:])
        return Presence(root.name, first, points, radii, heading_by_left(matrices[:, 0, :3, 0]))


def disc_joints(root: Object) -> list[Object]:
    """Returns the joint for each disc. The hips stand in for the arms, and the root for any joint that is missing."""
    figure = figure_cache.shown_figure(root)
    if not figure.is_whole:
        return [root] * len(DISC_BONES)
    return [
        figure.joints[figure.body.top if bone in (*HANDS, *UPPER_ARMS) else figure.body.part_for(bone)]
        for bone in DISC_BONES
    ]


def _are_still(joints: Iterable[Object]) -> bool:
    return not any(moving_objects.placing_curves(obj) or obj.constraints for obj in timeline.with_dependencies(joints))
