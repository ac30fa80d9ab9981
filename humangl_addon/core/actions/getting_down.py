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

# In legs: how far from a plane the ground may be, to get down on it.
UNEVENNESS = 0.04


@dataclass(frozen=True)
class OnTheFloor(HeldPosture):
    """`way` is the poses that it came by, from its stand to this one, as the spot under its feet sees them."""

    way: Sequence[Pose] = ()


def poses_down(stage: Stage, stand: Pose) -> list[Pose]:
    if not stage.performer.has_ankles:
        raise HumanGLError("This body has no hands or ankles, so it cannot get down to the floor")
    return floor_poses.way_down(stage.performer.skeleton, stand)


def to_the_floor(stage: Stage, state: MotionState, pose: Pose | None) -> tuple[list[Segment], MotionState]:
    """To a pose on the floor, or else to sit there. From another such pose, it gets up no further than it must."""
    spot, stand = Spot.under(stage, state), standing_pose(stage, state)
    down = poses_down(stage, spot.local(stand))
    way = [spot.local(stand), *(floor_poses.way_to(stage.performer.skeleton, down, pose) if pose else down)]
    _require_room(stage, spot, way)
    way_down = through_poses(stage, spot, way)
    if isinstance(rest := state.posture, OnTheFloor):
        shared = sum(np.allclose(a.rotations, b.rotations) for a, b in zip(rest.way, way))
        segments = [*rest.rising()[: len(rest.way) - shared], *way_down[shared - 1 :]]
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
    misses = np.abs(stage.ground.heights(floor, leg) - floor[:, 2]) > UNEVENNESS * leg
    eye = spot.point(0.3 * leg * rot.Z)
    sights = stage.ground.cast(np.tile(eye, (len(floor), 1)), floor - spot.place, 1.0)
    names = [name for name in sights.names if name] + stage.ground.cast(floor[misses] + leg / 2 * rot.Z, -rot.Z).names
    if np.isfinite(sights.distances).any() or misses.any():
        cause = f'"{names[0]}" is in the way' if names[0] else "the ground drops away"
        raise HumanGLError(f"There is no room to get down on the floor here: {cause}")
