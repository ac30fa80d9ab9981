"""Puts two figures in a pose for two, and attaches them where they touch."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Context
from mathutils import Matrix

from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.pose import pair_poses
from ...core.pose.pair_poses import PairPose
from ..figure import figures, floor_frame
from ..keying import auto_keying
from . import attachment_following, attachments
from .posing import Poser


def apply(context: Context, pair: PairPose) -> bool:
    """The active figure stays, and the other one's root moves to it. Returns whether all the contacts were made."""
    chosen, active = figures.selected(context), figures.root_for(context.view_layer.objects.active)
    if len(chosen) != 2:
        raise HumanGLError(f'"{pair.name}" is a pose for two: select two figures, not {len(chosen)}')
    first, second = posers = [Poser(figure) for figure in sorted(chosen, key=lambda figure: figure.root != active)]
    context.view_layer.update()
    _require_movable(posers)
    fit = pair_poses.fitted(pair, [poser.skeleton for poser in posers])
    # A figure that has walked away from its root takes the pose where it stands.
    fit.placement[:2, 3] += first.start.shift[:2]
    fit.poses[0] = fit.poses[0].moved(first.start.shift * (1, 1, 0))
    root, floor = second.figure.root, np.array(floor_frame.floor_of(second.top), float)
    wanted = first.to_world @ fit.placement
    wanted[:3, :3] = rot.unit_columns(wanted[:3, :3]) * rot.length(floor[:3, :3].T)
    with auto_keying.editing(context, [root]):
        root.matrix_world = Matrix((wanted @ np.linalg.inv(floor) @ np.array(root.matrix_world)).tolist())
    for poser, pose in zip(posers, fit.poses):
        poser.write(pose)
        poser.commit(context, is_whole=True)
    posers = [Poser(poser.figure) for poser in posers]
    for hold, normal in fit.landed:
        other = posers[1 - hold.figure]
        target = other.figure.boxes.get(hold.other_part) or other.joints[hold.other_part]
        attachments.attach(posers[hold.figure], hold.part, target, normal)
    for poser in posers:
        attachment_following.watch(poser.figure.root)
    return len(fit.landed) == len(pair.holds)


def _require_movable(posers: Sequence[Poser]) -> None:
    first, second = (poser.figure.root for poser in posers)
    for poser in posers:
        if np.linalg.det(poser.to_world) <= 0:
            raise HumanGLError(
                f'"{poser.figure.root.name}" has a negative scale, or one of zero: give it a positive scale'
            )
    if second in figures.ancestors(first):
        raise HumanGLError(f'"{first.name}" is parented to "{second.name}": clear its parent first')
    if any(second.lock_location) or any(second.lock_rotation) or second.constraints:
        raise HumanGLError(f'"{second.name}" is locked or constrained, so it cannot move to "{first.name}"')
