"""A figure as the whole-body solver sees it: one vector of unknowns, and how its points move with them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import ARMS, HANDS
from ..body.surfaces import outermost
from ..math import rotations as rot
from ..math.arrays import (
    Array,
    Bases,
    Indices,
    LocalRotations,
    LocalVectors,
    Mask,
    ModelMatrices,
    ModelVectors,
    Scalars,
    Table,
)
from ..math.kinematics import local_to_model, subtree
from .joint_space import JointSpace

# The three numbers of each joint in `JointSpace`, and then the hips' shift.
Unknowns = Annotated[Array, "(3 * joints + 3,)"]
Jacobians = Annotated[Array, "(..., 3, unknowns): how a point moves, or a part turns, with each unknown"]

# The solver's weights are for a figure of this height, and others are scaled to it.
STANDARD_HEIGHT = 1.75
# Sines: how far an arm that is beside the trunk may swing inwards, and how far forwards it is still beside it.
# And how much more it may for each bit that it is in front or above.
INTO_THE_TRUNK, BESIDE, PAST_THE_TRUNK = 0.24, 0.03, 3


@dataclass(frozen=True)
class Placed:
    """Over the linkage's joints, in model space at the standard height."""

    joints: ModelMatrices
    # Without the scales.
    turns: Bases
    # (joints, 3, 3): the axis of each of a joint's three unknowns, in the rows.
    axes: ModelVectors


class Linkage:
    """All the joints but those of the digits, unless one of `parts` needs them. The rest ride along."""

    def __init__(self, skeleton: Skeleton, pose: Pose, parts: Iterable[str], limited: bool) -> None:
        body = skeleton.body
        digits = set(body.branch(*HANDS)) - set(HANDS)
        tree = subtree(body.parents, [body.index[part] for part in (*body.all_but(digits), *parts)])
        self.skeleton, self.pose, self.parents = skeleton, pose, tree.parents
        self.parts = [body.table[joint].name for joint in tree.joints]
        self.index = {part: number for number, part in enumerate(self.parts)}
        self.scale = STANDARD_HEIGHT / (abs(skeleton.height()) or STANDARD_HEIGHT)
        self.space = JointSpace(pose, self.parts, limited)
        self.start = np.append(self.space.start, pose.shift * self.scale)
        self.low, self.high = np.append(self.space.low, [-np.inf] * 3), np.append(self.space.high, [np.inf] * 3)
        # Whether the joint of the column moves that of the row.
        self.is_moved_by = local_to_model(self.parents, np.eye(len(self.parts)), np.add)
        self._scales = skeleton.scales[tree.joints]
        self._handedness = local_to_model(self.parents, np.sign(self._scales.prod(-1)), np.multiply)
        self._steps = np.tile(np.eye(4), (len(self.parts), 2, 1, 1))
        self._steps[:, 0, :3, 3] = skeleton.offsets[tree.joints] * self.scale
        boxes = skeleton.boxes[tree.joints]
        self._centres = boxes[:, :, 3] * (self.scale, self.scale, self.scale, 1)
        volumes = np.abs(np.linalg.det(boxes)) + rot.TINY
        self._masses = volumes / volumes.sum()
        self.hulls, self.first = self._hulls(), self.place(self.start)

    def unknowns_of(self, parts: Iterable[str]) -> Mask:
        chosen = np.zeros((len(self.parts) + 1, 3), bool)
        chosen[[self.index[part] for part in parts]] = True
        return chosen.ravel()

    def place(self, unknowns: Unknowns) -> Placed:
        bases, axes = self.space.bases(unknowns[:-3].reshape(-1, 3))
        steps = self._steps.copy()
        steps[:, 0, :3, :3], steps[:, 1, :3, :3] = bases * self._scales[:, None], bases
        steps[0, 0, :3, 3] += unknowns[-3:]
        model = local_to_model(self.parents, steps, np.matmul)
        turns = model[:, 1, :3, :3]
        axes[1:] = turns[self.parents[1:]] @ axes[1:]
        return Placed(model[:, 0], turns, axes.swapaxes(1, 2))

    def rotations(self, unknowns: Unknowns) -> LocalRotations:
        return self.space.rotations(unknowns[:-3].reshape(-1, 3))

    def pose_at(self, unknowns: Unknowns) -> Pose:
        """Joints that have not moved keep their exact rotations."""
        moved = (unknowns != self.start)[:-3].reshape(-1, 3).any(-1)
        rotations = self.rotations(unknowns)
        changed = self.pose.changed({self.parts[joint]: rotations[joint] for joint in np.flatnonzero(moved)})
        return changed.moved((unknowns[-3:] - self.start[-3:]) / self.scale)

    def point_jacobians(self, placed: Placed, joints: Indices, points: ModelVectors) -> Jacobians:
        """Of points that ride on these joints."""
        levers = (points[:, None] - placed.joints[:, :3, 3]) * self.is_moved_by[joints, :, None]
        return self._from_levers(placed, levers)

    def turn_jacobians(self, placed: Placed, joints: Indices) -> Jacobians:
        jacobians = np.zeros((len(joints), 3, len(self.start)))
        turning = placed.axes * self.is_moved_by[joints, :, None, None]
        jacobians[..., :-3] = turning.reshape(len(joints), -1, 3).swapaxes(1, 2)
        return jacobians

    def centre_of_mass(self, placed: Placed) -> tuple[ModelVectors, Jacobians]:
        weighted = rot.transform(placed.joints, self._centres) * self._masses[:, None]
        carried = self.is_moved_by.T @ weighted
        levers = carried[:, :3] - carried[:, 3:] * placed.joints[:, :3, 3]
        return carried[0, :3], self._from_levers(placed, levers[None])[0]

    def arm_clearances(self, placed: Placed) -> tuple[Scalars, Table]:
        """How far each upper arm is from swinging into the trunk, and how that changes with each unknown.

        A shoulder's limit lets it cross the body, which it can only do in front or overhead.
        """
        gaps, slopes = np.zeros(2), np.zeros((2, len(self.start)))
        for row, arm in enumerate(ARMS):
            joint = self.index[arm.upper]
            socket, along = placed.turns[self.parents[joint]], -placed.turns[joint, :, 2]
            _, back, up = seen = along @ socket
            outwards = np.array([arm.side.sign, -PAST_THE_TRUNK * (back < -BESIDE), PAST_THE_TRUNK * (up > 0)])
            gaps[row] = INTO_THE_TRUNK + outwards @ (seen + np.array([0, BESIDE, 0]))
            slopes[row, 3 * joint : 3 * joint + 3] = placed.axes[joint] @ rot.cross(along, socket @ outwards)
        return gaps, slopes

    def _from_levers(self, placed: Placed, levers: ModelVectors) -> Jacobians:
        jacobians = np.empty((len(levers), 3, len(self.start)))
        # Under a mirroring scale, a joint turns its points the other way.
        signs = np.append(1, self._handedness[self.parents[1:]])[:, None]
        moves = rot.cross(placed.axes, (levers * signs)[:, :, None])
        jacobians[..., :-3], jacobians[..., -3:] = moves.reshape(len(levers), -1, 3).swapaxes(1, 2), np.eye(3)
        return jacobians

    def _hulls(self) -> LocalVectors:
        """(joints, points, 4): the outermost points of each part, with those of the parts that ride on it."""
        skeleton, joints = self.skeleton, self.skeleton.joints(self.pose)
        clouds: dict[str, list[LocalVectors]] = {part: [] for part in self.parts}
        carriers: dict[str | None, str] = {}
        for name, part in skeleton.body.parts.items():
            carrier = carriers[name] = name if name in clouds else carriers[part.parent]
            box = skeleton.box(name)
            box = box if carrier == name else np.linalg.pinv(joints[carrier]) @ joints[name] @ box
            clouds[carrier].append(part.surface.hull @ box[:3, :3].T + box[:3, 3])
        hulls = [outermost(np.concatenate(cloud)) if cloud[1:] else cloud[0] for cloud in clouds.values()]
        most = max(map(len, hulls))
        points = np.array([np.resize(hull, (most, 3)) for hull in hulls]) * self.scale
        return np.concatenate([points, np.ones((len(points), most, 1))], axis=-1)
