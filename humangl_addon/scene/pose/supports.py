"""Reads what holds a figure: its pins, its locks, its props and whatever it rests on."""

import numpy as np
from bpy.types import Context

from ...core.ik.two_bone_ik import arms
from ...core.math import rotations as rot
from ...core.math.arrays import ModelVectors, Scalars
from ...core.pose import surface_placement
from ...core.pose.pull_setups import DragContext
from ..figure import figures
from ..figure.figures import data
from ..world.ray_casting import Solids
from .posing import Poser

# A part that is this close to a surface rests on it.
RESTING_DISTANCE = 0.012  # fraction of the figure's height


class Surroundings:
    """Casts rays at everything but the figure and its props, in the figure's model space."""

    def __init__(self, context: Context, poser: Poser) -> None:
        own, self._to_world = set(poser.figure.members), poser.to_world
        self._solids = Solids.shown(context, lambda obj: obj not in own and own.isdisjoint(figures.ancestors(obj)))

    def cast(self, origins: ModelVectors, direction: ModelVectors) -> tuple[Scalars, ModelVectors]:
        """Returns the hit distances and normals for origins of shape (rays, 3). The normals face the rays."""
        basis = self._to_world[:3, :3]
        hits = self._solids.cast(origins @ basis.T + self._to_world[:3, 3], basis @ direction)
        normals = rot.unit(hits.normals @ basis)
        return hits.distances, normals * np.where(normals @ direction > 0, -1, 1)[:, None]

    def levels_under(self, points: ModelVectors) -> Scalars:
        """Returns the height of the surface under each point, or 0 (the root's floor) if there is none."""
        distances = self.cast(points, -rot.Z)[0]
        return np.where(np.isfinite(distances), points[:, 2] - distances, 0)


def has_pins(poser: Poser) -> bool:
    return any(data(joint).pinned for joint in poser.joints.values())


def situation_of(poser: Poser, surroundings: Surroundings) -> DragContext:
    skeleton, pose, body = poser.skeleton, poser.start, poser.skeleton.body
    margin, joints = RESTING_DISTANCE * abs(skeleton.height()), skeleton.joints(pose)
    depths = skeleton.depths(joints)
    centres = np.array([(joint @ skeleton.box(part))[:3, 3] for part, joint in joints.items()])
    lowest = np.array(list(depths.values()))
    centres[:, 2] = np.maximum(centres[:, 2], lowest + margin)
    levels = surroundings.levels_under(centres)
    is_resting = (lowest < levels + margin) | (np.abs(lowest) < margin)
    seat_height = joints[body.top][2, 3] - surface_placement.seat_depth(skeleton)
    is_resting[0] |= seat_height < levels[0] + 2 * margin
    carriers = {data(joint).part for prop in poser.figure.props if (joint := figures.joint_of(prop.parent))}
    return DragContext(
        skeleton,
        pose,
        pinned=[part for part, joint in poser.joints.items() if data(joint).pinned],
        resting=[part for part, rests in zip(body.parts, is_resting.tolist()) if rests],
        carrying=[arm.last for arm in arms(skeleton) if not carriers.isdisjoint(arm.extremity)],
        locked=[part for part, joint in poser.joints.items() if any(joint.lock_rotation)],
        locked_shift=tuple(poser.top.lock_location),
    )
