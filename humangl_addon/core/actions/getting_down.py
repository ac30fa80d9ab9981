"""Gets a figure down to the floor, to sit or to hold a pose there."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..anim.pose import Pose
from ..errors import HumanGLError
from ..locomotion.segments import MotionState, Segment
from ..locomotion.stage import Stage
from ..math import rotations as rot
from . import floor_poses
from .postures import HeldPosture, get_up, standing_pose
from .spots import Spot

# A figure can get down only on ground that is this close to a plane.
MAX_UNEVENNESS = 0.04  # leg lengths
# Horizontal rays look for obstacles at this height.
OBSTACLE_RAY_HEIGHT = 0.3  # leg lengths


@dataclass(frozen=True)
class OnTheFloor(HeldPosture):
    """A posture on the floor.

    `way` has the poses from standing to this one, in the space of the spot under the feet.
    """

    way: Sequence[Pose] = ()


def poses_down(stage: Stage, stand: Pose) -> list[Pose]:
    if not stage.performer.has_ankles:
        raise HumanGLError("This body has no hands or ankles, so it cannot get down to the floor: use another body")
    return floor_poses.way_down(stage.performer.skeleton, stand)


def to_the_floor(stage: Stage, state: MotionState, pose: Pose | None) -> tuple[list[Segment], MotionState]:
    """Takes the figure down to `pose`, or to sitting if that is None.

    A figure that is on the floor already gets up only as far as the last pose that the two ways down share.
    """
    spot, stand = Spot.under(stage, state), standing_pose(stage, state)
    down = poses_down(stage, spot.local(stand))
    way = [spot.local(stand), *(floor_poses.poses_leading_to(stage.performer.skeleton, down, pose) if pose else down)]
    _require_room(stage, spot, way)
    way_down = through_poses(stage, spot, way)
    if isinstance(posture := state.posture, OnTheFloor):
        shared_count = sum(np.allclose(a.rotations, b.rotations) for a, b in zip(posture.way, way))
        segments = [*posture.rising()[: len(posture.way) - shared_count], *way_down[shared_count - 1 :]]
    else:
        segments = [*get_up(state)[0], *way_down]
    return segments, MotionState(
        state.feet, OnTheFloor(stage, spot.put(way[-1]), way_down, fidgets=pose is None, way=way)
    )


def through_poses(stage: Stage, spot: Spot, way: Sequence[Pose]) -> list[Segment]:
    return [spot.transition(stage, start, end) for start, end in pairwise(way)]


def _require_room(stage: Stage, spot: Spot, way: Sequence[Pose]) -> None:
    skeleton, leg = stage.performer.skeleton, stage.performer.leg_length
    parts = [part.name for part in skeleton.body.table if part.is_required]
    places = np.concatenate([joint[:, :3, 3] for joint in skeleton.joints(Pose.stacked(way), parts).values()])
    floor = spot.point(places * (1, 1, 0))
    is_uneven = np.abs(stage.world.heights(floor, leg) - floor[:, 2]) > MAX_UNEVENNESS * leg
    ray_origin = spot.point(OBSTACLE_RAY_HEIGHT * leg * rot.Z)
    hits = stage.world.raycast(np.tile(ray_origin, (len(floor), 1)), floor - spot.place, 1.0)
    names = [name for name in hits.names if name] + stage.world.raycast(
        floor[is_uneven] + leg / 2 * rot.Z, -rot.Z
    ).names
    if np.isfinite(hits.distances).any() or is_uneven.any():
        cause = f'"{names[0]}" is in the way' if names[0] else "the ground drops away"
        raise HumanGLError(f"There is no room to get down on the floor here: {cause}. Lead the figure to a free place")
