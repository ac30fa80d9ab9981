"""Rests figures on whatever is below them. It works on batches of figures that have the same body."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Context

from ...core.anim.pose import Pose
from ...core.anim.skeleton import Skeleton
from ...core.body.humanoid import HANDS, UPPER_LEGS
from ...core.ik.two_bone_ik import legs
from ...core.math import rotations as rot
from ...core.math.arrays import Indices, ModelVectors, Scalars
from ...core.pose import seated_poses
from ...core.pose.stored_poses import StoredPose
from ...core.world.walkable import MAX_STEP
from ..world.ray_casting import Solids
from ..world.scenery import is_scenery
from .posing import Poser

# These two are fractions of the figure's height.
MIN_SEAT_HEIGHT = 0.04  # above the floor under its feet
MAX_SEAT_HEIGHT = 0.8  # above the figure's lowest point
SURFACE_MARGIN = 1e-3  # metres


class RestingSurfaces:
    """Holds the scene without its figures and characters, so that overlapping figures do not stand on each other."""

    def __init__(self, context: Context) -> None:
        self._solids = Solids.shown(context, is_scenery)
        self._is_empty = self._solids.is_empty()

    def gaps(self, posers: Sequence[Poser], poses: Sequence[Pose]) -> Scalars:
        """Returns how far each figure is above the surface that it would rest on."""
        skeletons, pose = Skeleton.stacked([poser.skeleton for poser in posers]), Pose.stacked(poses)
        body, lowest = skeletons.body, skeletons.lowest(pose)
        if self._is_empty:
            return lowest
        parts = [*body.all_but(body.branch(*HANDS)), *(hand for hand in HANDS if hand in body.parts)]
        joints = skeletons.joints(pose, parts)
        centres = np.array([(joints[part] @ skeletons.box(part))[:, :3, 3] for part in parts])
        bottoms = np.array([skeletons.lowest(pose, body.branch(part) if part in HANDS else [part]) for part in parts])
        step_limit = lowest + MAX_STEP * np.array([legs(poser.skeleton)[0].length for poser in posers])
        # Only low parts, the hips and the thighs can carry weight. A hand above a table cannot.
        can_carry_weight = (bottoms <= step_limit) | np.isin(parts, (body.top, *UPPER_LEGS))[:, None]
        rows, owners = np.nonzero(can_carry_weight)
        # Feet that have sunk through the root's floor still belong on it, so their rays start above it.
        is_above_floor = centres[0, :, 2] > 0
        centres[..., 2] = np.where(is_above_floor, np.maximum(centres[..., 2], SURFACE_MARGIN), centres[..., 2])
        levels = self._surface_heights(posers, owners, centres[rows, owners], step_limit[owners])
        gaps = np.full(bottoms.shape, np.inf)
        is_obstacle = levels > np.maximum(step_limit[owners], bottoms[rows, owners] + SURFACE_MARGIN)
        gaps[rows, owners] = bottoms[rows, owners] - np.where(is_obstacle, 0, levels)
        return np.asarray(gaps.min(0))

    def rested(self, stored: StoredPose, posers: Sequence[Poser], poses: Sequence[Pose]) -> list[Pose]:
        """Takes poses that were fitted to the root's floor, and moves them onto the surfaces or seats below them."""
        if self._is_empty:
            return list(poses)
        skeletons = Skeleton.stacked([poser.skeleton for poser in posers])
        lifts = skeletons.lowest(Pose.stacked(poses))
        levels = skeletons.lowest(Pose.stacked([each.start for each in posers]))
        poses = [pose.moved(rise * rot.Z) for pose, rise in zip(poses, levels - lifts)]
        rested = [pose.moved(rise * rot.Z) for pose, rise in zip(poses, lifts - self.gaps(posers, poses))]
        if not stored.is_seated:
            return rested
        owners, heights = np.arange(len(posers)), np.abs(skeletons.heights())
        seated_parts = [skeletons.body.top, *(leg.last for leg in legs(posers[0].skeleton))]
        hips, *feet = (joint[:, :3, 3] for joint in skeletons.joints(Pose.stacked(poses), seated_parts).values())
        hips[:, 2] = levels + skeletons.offset(skeletons.body.top)[:, 2]
        seats = self._surface_heights(posers, owners, hips, levels + MAX_SEAT_HEIGHT * heights)
        floors = np.max([self._surface_heights(posers, owners, foot, foot[:, 2]) for foot in feet], axis=0)
        return [
            seated_poses.seated(stored, poser.skeleton, pose, seat, floor)
            if seat - floor > MIN_SEAT_HEIGHT * height
            else pose
            for poser, pose, seat, floor, height in zip(posers, rested, seats, floors, heights)
        ]

    def _surface_heights(
        self, posers: Sequence[Poser], owners: Indices, points: ModelVectors, highest: Scalars
    ) -> Scalars:
        """Returns the height of the surface under each point, or 0 (the root's floor) if there is none.

        For a point inside a solid it returns the top of that solid, unless the top is above `highest`.
        """
        to_world = np.array([poser.to_world for poser in posers])[owners]
        origins, ups = rot.transform(to_world[:, :3, :3], points) + to_world[:, :3, 3], to_world[:, :3, 2]
        below = self._solids.cast(origins, -ups)
        levels = np.where(np.isfinite(below.distances), points[:, 2] - below.distances, 0)
        # A downward ray may hit a box's bottom or the floor under it first, so an upward ray tests for being inside.
        above = self._solids.cast(origins, ups)
        tops, is_under_a_top = points[:, 2] + above.distances, rot.dot(above.normals, ups) > 0
        is_inside = np.zeros(len(points), bool)
        for ray in np.flatnonzero(is_under_a_top):
            # A sideways ray tells a solid around the point from a one-sided sheet above it, which has no walls.
            side = self._solids.cast(origins[ray, None], to_world[ray, :3, 0])
            is_inside[ray] = side.objects[0] == above.objects[ray] and side.normals[0] @ to_world[ray, :3, 0] > 0
        floor_below = np.where(points[:, 2] > 0, 0, -np.inf)
        levels_inside = np.where(tops <= highest, tops, np.maximum(levels, floor_below))
        return np.where(is_inside, levels_inside, levels)
