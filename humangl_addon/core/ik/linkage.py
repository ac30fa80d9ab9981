"""Models a figure for the whole-body IK solver: one vector of unknowns, forward kinematics and Jacobians."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import HANDS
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
from ..math.channels import transform_points
from ..math.kinematics import local_to_model, subtree
from .joint_space import JointSpace

# The unknowns are the three `JointSpace` coordinates of each joint, and then the shift of the hips.
Unknowns = Annotated[Array, "(3 * joints + 3,)"]
Jacobians = Annotated[Array, "(..., 3, unknowns): how a point moves, or a part turns, with each unknown"]

# The solver's weights are tuned for a figure of this height. Other figures are scaled to it.
STANDARD_HEIGHT = 1.75  # metres


@dataclass(frozen=True)
class LinkageState:
    """The result of forward kinematics for each joint of the linkage, in model space at the standard height."""

    joints: ModelMatrices
    # The joints' rotation matrices, without the scales.
    turns: Bases
    # (joints, 3, 3): the axis of each of a joint's three unknowns, in the rows.
    axes: ModelVectors


class Linkage:
    """The joints that the solver may move. Finger joints are left out, unless one of `parts` needs them."""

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
        # Entry [i, j] is 1 if joint j moves joint i, and 0 otherwise.
        self.is_moved_by = local_to_model(self.parents, np.eye(len(self.parts)), np.add)
        # Entry [i, u] is 1 if unknown u moves joint i.
        self.movers = np.column_stack([np.repeat(self.is_moved_by, 3, axis=1), np.ones((len(self.parts), 3))])
        self._scales = skeleton.scales[tree.joints]
        # Under a mirroring scale, a joint turns its points the other way.
        handedness = local_to_model(self.parents, np.sign(self._scales.prod(-1)), np.multiply)
        self._turn_signs = np.append(1, handedness[self.parents[1:]])
        # Each joint has two local matrices: the full transform, and the rotation alone.
        self._local_matrices = np.tile(np.eye(4), (len(self.parts), 2, 1, 1))
        self._local_matrices[:, 0, :3, 3] = skeleton.offsets[tree.joints] * self.scale
        boxes = skeleton.boxes[tree.joints]
        self._centres = boxes[:, :, 3] * (self.scale, self.scale, self.scale, 1)
        volumes = np.abs(np.linalg.det(boxes)) + rot.TINY
        self._masses = volumes / volumes.sum()
        self.hulls, self.first = self._hulls(), self.place(self.start)

    def unknowns_of(self, parts: Iterable[str]) -> Mask:
        chosen = np.zeros((len(self.parts) + 1, 3), bool)
        chosen[[self.index[part] for part in parts]] = True
        return chosen.ravel()

    def place(self, unknowns: Unknowns) -> LinkageState:
        bases, axes = self.space.bases(unknowns[:-3].reshape(-1, 3))
        local = self._local_matrices.copy()
        local[:, 0, :3, :3], local[:, 1, :3, :3] = bases * self._scales[:, None], bases
        local[0, 0, :3, 3] += unknowns[-3:]
        model = local_to_model(self.parents, local, np.matmul)
        turns = model[:, 1, :3, :3]
        axes[1:] = turns[self.parents[1:]] @ axes[1:]
        return LinkageState(model[:, 0], turns, axes.swapaxes(1, 2))

    def state_of(self, pose: Pose) -> LinkageState:
        """Places any pose of this skeleton. The result has no axes, so it can only be measured."""
        joints = np.array(list(self.skeleton.joints(pose, self.parts).values()))
        joints[:, :3, 3] *= self.scale
        return LinkageState(joints, rot.unit_columns(joints[:, :3, :3]), np.zeros((len(joints), 3, 3)))

    def rotations(self, unknowns: Unknowns) -> LocalRotations:
        return self.space.rotations(unknowns[:-3].reshape(-1, 3))

    def pose_at(self, unknowns: Unknowns) -> Pose:
        """Converts the unknowns to a pose. Joints that have not moved keep their exact rotations."""
        moved = (unknowns != self.start)[:-3].reshape(-1, 3).any(-1)
        rotations = self.rotations(unknowns)
        changed = self.pose.changed({self.parts[joint]: rotations[joint] for joint in np.flatnonzero(moved)})
        return changed.moved((unknowns[-3:] - self.start[-3:]) / self.scale)

    def point_jacobians(self, placed: LinkageState, joints: Indices, points: ModelVectors) -> Jacobians:
        """Returns the position Jacobians of points that are attached to these joints."""
        levers = (points[:, None] - placed.joints[:, :3, 3]) * self.is_moved_by[joints, :, None]
        return self._jacobians_from_levers(placed, levers)

    def turn_jacobians(self, placed: LinkageState, joints: Indices) -> Jacobians:
        jacobians = np.zeros((len(joints), 3, len(self.start)))
        turning = placed.axes * self.is_moved_by[joints, :, None, None]
        jacobians[..., :-3] = turning.reshape(len(joints), -1, 3).swapaxes(1, 2)
        return jacobians

    def centre_of_mass(self, placed: LinkageState) -> tuple[ModelVectors, Jacobians]:
        weighted = rot.transform(placed.joints, self._centres) * self._masses[:, None]
        subtree_sums = self.is_moved_by.T @ weighted
        levers = subtree_sums[:, :3] - subtree_sums[:, 3:] * placed.joints[:, :3, 3]
        return subtree_sums[0, :3], self._jacobians_from_levers(placed, levers[None])[0]

    def gradients_along(
        self, placed: LinkageState, movers: Table, points: ModelVectors, directions: ModelVectors
    ) -> Table:
        """Returns how fast each point moves along its direction with each unknown. Each has its row of `movers`."""
        axes = placed.axes * self._turn_signs[:, None, None]
        screws = np.concatenate([axes, rot.cross(placed.joints[:, None, :3, 3], axes)], axis=-1).reshape(-1, 6)
        turning = np.concatenate([rot.cross(points, directions), directions], axis=-1) @ screws.T
        return np.asarray(np.concatenate([turning, directions], axis=-1) * movers)

    def largest_move(self, placed: LinkageState, step: Unknowns) -> float:
        """Estimates how far a small step moves the joint or the end of a part that it moves most."""
        origins = placed.joints[:, :3, 3]
        spins = np.einsum("ja,jai->ji", step[:-3].reshape(-1, 3), placed.axes) * self._turn_signs[:, None]
        ends = 2 * rot.transform(placed.joints[:, :3], self._centres) - origins
        moves = rot.cross(self.is_moved_by @ spins, ends) - self.is_moved_by @ rot.cross(spins, origins) + step[-3:]
        return float(rot.length(moves).max())

    def can_move(self, free: Mask) -> Mask:
        """Returns whether each joint's part moves with any of these unknowns."""
        return np.asarray(self.movers @ free > 0)

    def lowest_heights(self, placed: LinkageState) -> Scalars:
        return np.asarray(np.einsum("jpi,ji->jp", self.hulls, placed.joints[:, 2]).min(-1))

    def _jacobians_from_levers(self, placed: LinkageState, levers: ModelVectors) -> Jacobians:
        jacobians = np.empty((len(levers), 3, len(self.start)))
        moves = rot.cross(placed.axes, (levers * self._turn_signs[:, None])[:, :, None])
        jacobians[..., :-3], jacobians[..., -3:] = (
            moves.reshape(len(levers), len(self.start) - 3, 3).swapaxes(1, 2),
            np.eye(3),
        )
        return jacobians

    def _hulls(self) -> LocalVectors:
        """Returns the (joints, points, 4) outermost points of each part, including any left-out parts below it."""
        skeleton, joints = self.skeleton, self.skeleton.joints(self.pose)
        clouds: dict[str, list[LocalVectors]] = {part: [] for part in self.parts}
        owners: dict[str | None, str] = {}
        for name, part in skeleton.body.parts.items():
            owner = owners[name] = name if name in clouds else owners[part.parent]
            box = skeleton.box(name)
            box = box if owner == name else np.linalg.pinv(joints[owner]) @ joints[name] @ box
            clouds[owner].append(transform_points(box, part.surface.hull))
        hulls = [outermost(np.concatenate(cloud)) if cloud[1:] else cloud[0] for cloud in clouds.values()]
        max_points = max(map(len, hulls))
        points = np.array([np.resize(hull, (max_points, 3)) for hull in hulls]) * self.scale
        return np.concatenate([points, np.ones((len(points), max_points, 1))], axis=-1)
