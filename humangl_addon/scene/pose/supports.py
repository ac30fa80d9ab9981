"""Reads what holds a figure and what is around it: pins, attachments, locks, props, the set and other figures."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from bpy.types import Context, Object

from ...core.anim.pose import Pose
from ...core.anim.skeleton import Skeleton
from ...core.body.humanoid import HANDS, LOWER_ARMS
from ...core.ik.two_bone_ik import arms
from ...core.math import rotations as rot
from ...core.pose import pull_setups, settling, surface_placement
from ...core.pose.body_collision import OtherPart, Surroundings
from ...core.pose.pull_setups import DragContext
from ...core.pose.stored_poses import StoredPose
from ...core.world.world import World
from .. import figure_cache
from ..figure import characters, figures
from ..figure.figure_arrays import surface_of
from ..figure.figures import Figure, data
from ..world.ray_casting import Solids
from ..world.scene_set import SceneSet
from ..world.scene_world import SceneWorld
from . import attachments
from .posing import Poser

# A part that is this close to a surface rests on it.
RESTING_DISTANCE = 0.012  # fraction of the figure's height
# Other figures are solid within this distance of the hips.
MAX_FIGURE_DISTANCE = 3.0  # figure heights
# Collision is solved for one figure at a time, so a change to more figures than this goes without it.
MAX_SOLVED_FIGURES = 40
# A figure whose hips are this near was put in the same place on purpose, and is not solid.
SAME_PLACE_DISTANCE = 0.06  # figure heights


class Setting:
    """What is around one figure. A listener must pass `is_updated`, because it may not update the view layer."""

    def __init__(self, context: Context, poser: Poser, is_updated: bool = False) -> None:
        if not is_updated:
            context.evaluated_depsgraph_get()
        self._context, self._poser, self._set = context, poser, SceneSet(context)
        self._own = set(poser.figure.members)

    @cached_property
    def world(self) -> World:
        """Everything that the viewport shows but the figure, its character and its props."""
        return self._world_of(lambda _obj: True)

    @cached_property
    def situation(self) -> DragContext:
        return situation_of(self._poser, self.world)

    @cached_property
    def surroundings(self) -> Surroundings | None:
        """What the figure can run into. It is None if collision is off."""
        if not data(self._poser.figure.root).use_collision:
            return None
        return Surroundings(self._scenery, self._other_parts())

    def cleared(self, stored: StoredPose, pose: Pose, only: Sequence[str]) -> Pose:
        """Returns a library pose with these parts pushed out of the body and the set. Pins do not apply to it.

        Hands stay on what the pose has put them on.
        """
        skeleton, body = self._poser.skeleton, self._poser.skeleton.body
        # A body with no hands is too coarse for a pose to be made clear of it.
        if not data(self._poser.figure.root).use_collision or HANDS[0] not in body.parts:
            return pose
        resting = resting_parts(skeleton, pose, self._scenery)
        solid, limited, pushed = Surroundings(self._scenery), self._poser.limited, pose
        # The arms get clear first, with their hands fixed. Then a hand that touches the body lifts its fingers out.
        passes = [stored.touched_bones() + stored.shared_handles()]
        if stored.touches and body.branch(HANDS[0])[1:]:
            passes.append(stored.shared_handles())
        for anchors in passes:
            holds = [
                surface_placement.anchored(skeleton, pushed, pull_setups.pin(skeleton, pushed, hand), body.part_for(on))
                for hand, on in anchors
            ]
            situation = DragContext(skeleton, pushed, resting=resting, attachments=holds)
            pushed = settling.pushed_out(situation, solid, limited, only, max_turn=settling.MAX_CORRECTION)
        return pushed.moved((skeleton.lowest(pose) - skeleton.lowest(pushed)) * rot.Z) if body.top in only else pushed

    @cached_property
    def _scenery(self) -> World:
        return self._world_of(lambda obj: not figures.member_for(obj))

    def _world_of(self, counts: Callable[[Object], bool]) -> World:
        def is_around(obj: Object) -> bool:
            return self._own.isdisjoint([figures.member_for(obj), *figures.ancestors(obj)]) and counts(obj)

        return SceneWorld(Solids(self._set, lambda obj: obj.visible_get() and is_around(obj)), self._poser.to_world)

    def _other_parts(self) -> list[OtherPart]:
        poser, arrays = self._poser, figure_cache.for_scene(self._context.scene).figure_arrays
        if len(arrays.roots) < 2:
            return []
        height, hips = abs(poser.skeleton.height()), poser.skeleton.joint(poser.start, poser.skeleton.body.top)
        matrices = np.linalg.pinv(poser.to_world) @ arrays.blender_matrices()
        distances = rot.length(matrices[:, :3, 3] - (hips @ poser.skeleton.box(poser.skeleton.body.top))[:3, 3])
        found = []
        for number in np.unique(arrays.root_of_box[distances < MAX_FIGURE_DISTANCE * height]).tolist():
            root, (rows,) = arrays.roots[number], np.nonzero(arrays.root_of_box == number)
            if distances[rows[0]] < SAME_PLACE_DISTANCE * height or not self._own.isdisjoint(
                [root, *figures.ancestors(root)]
            ):
                continue
            other, has_character = figure_cache.shown_figure(root), characters.has_character_shape(root)
            carriers = self._carriers_of(other)
            for box, matrix in ((arrays.boxes[row], matrices[row]) for row in rows.tolist()):
                if (has_character or box.visible_get()) and (joint := figures.joint_of(box)):
                    part = data(joint).part
                    is_of_an_arm = part in other.body.arm_parts
                    found.append(OtherPart(box.name, surface_of(box, root), matrix, is_of_an_arm, carriers.get(part)))
        return found

    def _carriers_of(self, other: Figure) -> dict[str, str]:
        """Maps each part of another figure that is attached to this one to the part that it will move with."""
        carriers: dict[str, str] = {}
        for each in attachments.in_place(other):
            if carrier := attachments.anchor_of(self._poser.figure, each.target):
                forearms = [forearm for hand, forearm in zip(HANDS, LOWER_ARMS) if hand == each.part]
                carriers |= dict.fromkeys(other.body.branch(each.part, *forearms), carrier)
        return carriers


def is_held(poser: Poser) -> bool:
    """Returns whether the figure has a pin or an attachment."""
    return any(data(joint).pinned for joint in poser.joints.values()) or bool(attachments.in_place(poser.figure))


def resting_parts(skeleton: Skeleton, pose: Pose, world: World) -> list[str]:
    body = skeleton.body
    margin, joints = RESTING_DISTANCE * abs(skeleton.height()), skeleton.joints(pose)
    depths = skeleton.depths(joints)
    centres = np.array([(joint @ skeleton.box(part))[:3, 3] for part, joint in joints.items()])
    lowest = np.array(list(depths.values()))
    centres[:, 2] = np.maximum(centres[:, 2], lowest + margin)
    levels = world.levels_under(centres)
    is_resting = (lowest < levels + margin) | (np.abs(lowest) < margin)
    seat_height = joints[body.top][2, 3] - surface_placement.seat_depth(skeleton)
    is_resting[0] |= seat_height < levels[0] + 2 * margin
    return [part for part, rests in zip(body.parts, is_resting.tolist()) if rests]


def situation_of(poser: Poser, world: World) -> DragContext:
    skeleton, pose = poser.skeleton, poser.start
    carriers = {data(joint).part for prop in poser.figure.props if (joint := figures.joint_of(prop.parent))}
    attached = attachments.in_place(poser.figure)
    return DragContext(
        skeleton,
        pose,
        pinned=[part for part, joint in poser.joints.items() if data(joint).pinned],
        resting=resting_parts(skeleton, pose, world),
        carrying=[arm.last for arm in arms(skeleton) if not carriers.isdisjoint(arm.extremity)],
        locked=[part for part, joint in poser.joints.items() if any(joint.lock_rotation)],
        locked_shift=tuple(poser.top.lock_location),
        attachments=[settling.where_it_is(skeleton, pose, attachments.pin_for(poser, each)) for each in attached],
        shared_grips=[each.part for each in attached if attachments.is_shared_grip(poser.figure, each)],
    )
