"""Rests figures on whatever is below them, a batch of one body at a time."""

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
from ..world.scenery import is_scenery
from ..world.solids import Solids
from .posing import Poser

# In heights above a figure's lowest point: what it can step up on to, and the lowest and highest seat.
STEP, LOWEST_SEAT, HIGHEST_SEAT = 0.3, 0.04, 0.8
JUST_ABOVE = 1e-3


class RestingSurfaces:
    """The scene without its figures and characters, so that those who overlap do not climb on each other."""

    def __init__(self, context: Context) -> None:
        self._solids = Solids.shown(context, is_scenery)
        self._is_empty = self._solids.is_empty()

    def gaps(self, posers: Sequence[Poser], poses: Sequence[Pose]) -> Scalars:
        """How far each figure is above what it would rest on."""
        crowd, pose = Skeleton.stacked([poser.skeleton for poser in posers]), Pose.stacked(poses)
        body, lowest = crowd.body, crowd.lowest(pose)
        if self._is_empty:
            return lowest
        parts = [*body.all_but(body.branch(*HANDS)), *(hand for hand in HANDS if hand in body.parts)]
        joints = crowd.joints(pose, parts)
        middles = np.array([(joints[part] @ crowd.box(part))[:, :3, 3] for part in parts])
        depths = np.array([crowd.lowest(pose, body.branch(part) if part in HANDS else [part]) for part in parts])
        step = lowest + STEP * np.abs(crowd.heights())
        # A hand over a table bears no weight. Feet that have sunk through the root's floor still belong on it.
        rows, owners = np.nonzero((depths <= step) | np.isin(parts, (body.top, *UPPER_LEGS))[:, None])
        middles[..., 2] = np.where(middles[0, :, 2] > 0, np.maximum(middles[..., 2], JUST_ABOVE), middles[..., 2])
        levels = self._levels(posers, owners, middles[rows, owners], step[owners])
        gaps = np.full(depths.shape, np.inf)
        is_run_into = levels > np.maximum(step[owners], depths[rows, owners] + JUST_ABOVE)
        gaps[rows, owners] = depths[rows, owners] - np.where(is_run_into, 0, levels)
        return np.asarray(gaps.min(0))

    def rested(self, stored: StoredPose, posers: Sequence[Poser], poses: Sequence[Pose]) -> list[Pose]:
        """From poses that were fitted to the root's floor."""
        if self._is_empty:
            return list(poses)
        crowd = Skeleton.stacked([poser.skeleton for poser in posers])
        lifts, levels = crowd.lowest(Pose.stacked(poses)), crowd.lowest(Pose.stacked([each.start for each in posers]))
        poses = [pose.moved(by * rot.Z) for pose, by in zip(poses, levels - lifts)]
        rested = [pose.moved(by * rot.Z) for pose, by in zip(poses, lifts - self.gaps(posers, poses))]
        if not stored.is_seated:
            return rested
        owners, heights = np.arange(len(posers)), np.abs(crowd.heights())
        spots = [crowd.body.top, *(leg.last for leg in legs(posers[0].skeleton))]
        hips, *feet = (joint[:, :3, 3] for joint in crowd.joints(Pose.stacked(poses), spots).values())
        hips[:, 2] = levels + crowd.offset(crowd.body.top)[:, 2]
        seats = self._levels(posers, owners, hips, levels + HIGHEST_SEAT * heights)
        floors = np.max([self._levels(posers, owners, foot, foot[:, 2]) for foot in feet], axis=0)
        return [
            seated_poses.seated(stored, poser.skeleton, pose, seat, floor)
            if seat - floor > LOWEST_SEAT * height
            else pose
            for poser, pose, seat, floor, height in zip(posers, rested, seats, floors, heights)
        ]

    def _levels(self, posers: Sequence[Poser], owners: Indices, points: ModelVectors, highest: Scalars) -> Scalars:
        """Under each point, or else the root's floor. Inside a solid it is that one's top, if not above `highest`."""
        to_world = np.array([poser.to_world for poser in posers])[owners]
        origins, ups = rot.transform(to_world[:, :3, :3], points) + to_world[:, :3, 3], to_world[:, :3, 2]
        below = self._solids.cast(origins, -ups)
        levels = np.where(np.isfinite(below.distances), points[:, 2] - below.distances, 0)
        # The bottom of a box and the floor that it stands on may be met in either order, so only its top tells.
        above = self._solids.cast(origins, ups)
        tops, is_under_a_top = points[:, 2] + above.distances, rot.dot(above.normals, ups) > 0
        is_inside = np.zeros(len(points), bool)
        for ray in np.flatnonzero(is_under_a_top):
            # A one-sided sheet overhead has no wall beside the point, as a solid around it has.
            side = self._solids.cast(origins[ray, None], to_world[ray, :3, 0])
            is_inside[ray] = side.objects[0] == above.objects[ray] and side.normals[0] @ to_world[ray, :3, 0] > 0
        inside = np.where(tops <= highest, tops, np.maximum(levels, np.where(points[:, 2] > 0, 0, -np.inf)))
        return np.where(is_inside, inside, levels)
