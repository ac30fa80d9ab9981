"""The ways in which a figure at rest leans to reach something: it bends and crouches, or leans from its seat."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product

import numpy as np

from ...anim.humanoid_poses import Degrees
from ...anim.joint_turns import distribute_rotation
from ...anim.pose import Pose
from ...body.humanoid import CHEST, HIPS, LOWER_ARMS, SPINE, UPPER_ARMS
from ...ik import leg_ik
from ...ik.leg_ik import Plan
from ...ik.two_bone_ik import arms
from ...locomotion.performer import Performer
from ...locomotion.segments import MotionState, Segment
from ...locomotion.stage import AT_EASE, Stage
from ...math import rotations as rot
from ...math.arrays import ModelVectors, Scalars, Seconds, Table
from ...math.easing import ease
from ...math.headings import forwards
from ...world import boxes
from ...world.collision import Obstacles
from ...world.world import World
from ..postures import HeldPosture
from ..spots import Spot

# A lean is two amounts from 0 to 1. For a standing figure they are its bend and its crouch.
STANDING_LEANS = np.array(list(product(np.linspace(0, 1, 11), np.linspace(0, 1, 9))))
STANDING_EFFORTS = STANDING_LEANS**2 @ (1.0, 0.3) + STANDING_LEANS @ (0.4, 0.65)
# For a seated figure they are its bend towards the target, and its twist, for which 0.5 is none.
SEATED_LEANS = np.array(list(product(np.linspace(0, 1, 9), np.linspace(0, 1, 5))))
SEATED_EFFORTS = 0.8 * SEATED_LEANS[:, 0] ** 2 + 0.2 * SEATED_LEANS[:, 0] + 0.3 * np.abs(SEATED_LEANS[:, 1] - 0.5)
MAX_SEATED_BEND = np.radians(55)
MAX_SEATED_TWIST = np.radians(40)
# A full bend turns the pelvis, the spine and the chest by these angles. In a crouch, the thighs stop the pelvis.
BEND_ANGLES = (52, 40, 26)  # degrees
CROUCHED_PELVIS_ANGLE = 27  # degrees
CROUCH_DEPTH = 0.56  # leg lengths
CROUCHED_HEEL_RAISE = np.radians(22)
# The hips move back by these distances in a full bend and in a full crouch, for balance. A bend also eases the knees.
BEND_SETBACK = 0.13  # leg lengths
CROUCH_SETBACK = 0.15  # leg lengths
BEND_SINK = 0.04  # leg lengths
# A wrist can be reached between these distances from the shoulder. Beyond the last one, reaching takes some effort.
REACH_RANGE = (0.42, 0.965)  # arm lengths
EASY_REACH = 0.9  # arm lengths
STRETCH_EFFORT = 1.0  # for each arm length
# A lean is clear if the body goes no deeper than this into anything.
MAX_DEPTH = 0.012  # metres
MAX_TESTED_LEANS = 8
BODY_REACH = 1.3  # leg lengths from the hips


@dataclass(frozen=True)
class Leans:
    """All the leans of one figure in one place."""

    stage: Stage
    # `poses` and `shoulders` are in the space of this spot, and have a row for each lean.
    spot: Spot
    poses: Pose
    shoulders: ModelVectors
    efforts: Scalars
    # It gets the number of a lean, and how much of it to make on each frame.
    motion: Callable[[int, Scalars], Plan | Pose]
    is_seated: bool = False

    def costs(self, wrists: ModelVectors, sides: Sequence[int], slack: float = 0.0) -> Table:
        """Returns each lean's effort to reach (..., hands, 3) wrists, as (..., leans). A miss is infinite."""
        local = rot.rotate(rot.inverse(self.spot.turn), wrists - self.spot.place)
        lengths = np.array([arms(self.spot.skeleton)[side].length for side in sides])
        stretches = rot.length(local[..., None, :, :] - self.shoulders[:, sides]) / lengths
        is_reached = ((stretches >= REACH_RANGE[0] - slack) & (stretches <= REACH_RANGE[1] + slack)).all(-1)
        return np.where(
            is_reached, self.efforts + STRETCH_EFFORT * np.maximum(stretches.max(-1) - EASY_REACH, 0), np.inf
        )

    def best_clear(self, costs: Scalars) -> int | None:
        """Returns the cheapest lean in which the body touches nothing, if there is one."""
        rows = np.argsort(costs, kind="stable")[: np.count_nonzero(np.isfinite(costs))]
        if not len(rows):
            return None
        rows = rows[np.unique(np.linspace(0, 1, MAX_TESTED_LEANS) ** 2 * (len(rows) - 1) // 1).astype(int)]
        performer, poses = self.stage.performer, self.spot.put(self.poses.frames(rows))
        hips, body = poses.shift + performer.skeleton.offset(poses.body.top), poses.body
        obstacles = Obstacles.within(
            self.stage.world, boxes.grown(boxes.around(hips), BODY_REACH * performer.leg_length)
        )
        parts = body.all_but((*body.arm_parts, *((body.top, *body.leg_parts) if self.is_seated else ())))
        depths = performer.hulls.penetration(obstacles, poses, parts).depths
        return next((int(row) for row in rows[depths <= MAX_DEPTH]), None)

    def segment(self, lean: int, seconds: tuple[float, float, float]) -> Segment:
        """`seconds` has the times for leaning in, for staying, and for straightening up."""
        total = sum(seconds)

        def at(times: Seconds) -> Plan | Pose:
            return self.motion(lean, ease(times, 0, seconds[0]) * ease(total - times, 0, seconds[2]))

        return Segment(total, at, arms_give_way=True)


def standing(stage: Stage, place: ModelVectors, heading: float, state: MotionState | None = None) -> Leans:
    """Without the figure's `state`, the result can only be tested and not played."""

    def motion(lean: int, shares: Scalars) -> Plan:
        assert state
        return _bent(stage, state, np.outer(shares, STANDING_LEANS[lean]))

    return Leans(stage, Spot.level(stage, place, heading), *_standing_poses(stage.performer), STANDING_EFFORTS, motion)


def seated(stage: Stage, posture: HeldPosture, target: ModelVectors) -> Leans:
    skeleton, pose = stage.performer.skeleton, posture.pose
    towards = rot.rotate(
        rot.inverse(pose.rotation(pose.body.top)), (target - skeleton.joint(pose, HIPS)[:3, 3]) * (1, 1, 0)
    )
    axis = rot.unit(rot.cross(rot.Z, towards))
    turns = np.outer(MAX_SEATED_BEND * SEATED_LEANS[:, 0], axis) + np.outer(
        MAX_SEATED_TWIST * (2 * SEATED_LEANS[:, 1] - 1), rot.Z
    )

    def turned(by: Table) -> Pose:
        leaning = distribute_rotation(pose, (SPINE, CHEST), by).moved(np.zeros((len(by), 3)))
        for arm in arms(skeleton):
            leaning = arm.placed(leaning, *arm.end_transform(pose)).clamped(arm.chain.bones)
        return leaning

    poses, origin = turned(turns), Spot.level(stage, np.zeros(3), 0.0)
    return Leans(
        stage,
        origin,
        poses,
        _shoulders(stage.performer, poses),
        SEATED_EFFORTS,
        lambda lean, shares: turned(np.outer(shares, turns[lean])),
        is_seated=True,
    )


def _bent(stage: Stage, state: MotionState, amounts: Table) -> Plan:
    (bend, crouch), leg, heading = amounts.T, stage.performer.leg_length, state.heading
    pelvis = bend * (BEND_ANGLES[0] + (CROUCHED_PELVIS_ANGLE - BEND_ANGLES[0]) * crouch) + 14 * crouch * (1 - bend)
    trunk = pelvis + bend * (BEND_ANGLES[1] + BEND_ANGLES[2])
    # The arms keep hanging down, and go outside the knees.
    (upper_x, upper_y, upper_twist), elbow = AT_EASE[UPPER_ARMS[0]], AT_EASE[LOWER_ARMS[0]][0]
    degrees: dict[str, Degrees] = {
        HIPS: (pelvis, 0, 0),
        SPINE: (AT_EASE[SPINE][0] + bend * BEND_ANGLES[1], 0, 0),
        CHEST: (bend * BEND_ANGLES[2], 0, 0),
        **dict.fromkeys(UPPER_ARMS, (upper_x - 0.62 * trunk, upper_y - 14 * crouch, upper_twist)),
        **dict.fromkeys(LOWER_ARMS, (elbow - 0.2 * trunk - 35 * crouch, 0, 0)),
    }
    plan = stage.standing(state, len(amounts), 0.0, **degrees)
    setbacks = BEND_SETBACK * bend**1.5 * (1 - crouch) + CROUCH_SETBACK * np.sin(np.pi / 2 * crouch)
    drops = CROUCH_DEPTH * crouch + BEND_SINK * bend * (1 - crouch)
    left, right = (replace(foot, pitch=CROUCHED_HEEL_RAISE * ease(crouch, 0.35, 1)) for foot in plan.feet)
    return replace(
        plan.moved(-leg * (np.outer(setbacks, forwards(heading)) + np.outer(drops, rot.Z))), feet=(left, right)
    )


@lru_cache(maxsize=16)
def _standing_poses(performer: Performer) -> tuple[Pose, ModelVectors]:
    stage = Stage(performer, World(), 1.0)
    poses = leg_ik.solve(performer.legs, _bent(stage, stage.standing_at(np.zeros(3), 0.0), STANDING_LEANS))
    return poses, _shoulders(performer, poses)


def _shoulders(performer: Performer, poses: Pose) -> ModelVectors:
    return np.stack([joint[:, :3, 3] for joint in performer.skeleton.joints(poses, UPPER_ARMS).values()], axis=1)
