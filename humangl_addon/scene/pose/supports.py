"""Reads what holds a figure: its pins, its locks, its props and whatever it rests on."""

import numpy as np
from bpy.types import Context

from ...core.ik.two_bone_ik import arms
from ...core.pose import surface_placement
from ...core.pose.pull_setups import DragContext
from ...core.world.world import World
from ..figure import figures
from ..figure.figures import data
from ..world.ray_casting import Solids
from ..world.scene_world import SceneWorld
from .posing import Poser

# A part that is this close to a surface rests on it.
RESTING_DISTANCE = 0.012  # fraction of the figure's height


def surroundings_of(context: Context, poser: Poser) -> World:
    """Returns everything that the viewport shows but the figure, its character and its props."""
    own = set(poser.figure.members)
    solids = Solids.shown(context, lambda obj: own.isdisjoint([figures.member_for(obj), *figures.ancestors(obj)]))
    return SceneWorld(solids, poser.to_world)


def has_pins(poser: Poser) -> bool:
    return any(data(joint).pinned for joint in poser.joints.values())


def situation_of(poser: Poser, surroundings: World) -> DragContext:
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
