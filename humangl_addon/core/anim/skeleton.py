"""A figure's measurements, and where a pose puts its parts in model space."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..body.body import Body
from ..body.humanoid import HEAD
from ..body.proportions import Shape, places_for, sizes_for
from ..math import rotations as rot
from ..math.arrays import (
    LocalMatrices,
    LocalRotations,
    LocalVectors,
    ModelMatrices,
    ModelRotations,
    ModelVectors,
    Scalars,
    Scales,
)
from ..math.channels import compose
from ..math.kinematics import local_to_model, subtree
from .pose import Pose


@dataclass(frozen=True)
class Skeleton:
    body: Body
    # Over the joints: each one's place from its parent, its scale, and its box in its own space.
    offsets: LocalVectors
    scales: Scales
    boxes: LocalMatrices

    @classmethod
    def of_shape(cls, body: Body, shape: Shape) -> "Skeleton":
        sizes = sizes_for(body, shape)
        places = places_for(body, sizes, "JOINT").values()
        boxes = compose(np.array([place.offset for place in places]), rot.IDENTITY, np.array(list(sizes.values())))
        return cls(body, np.array([place.joint for place in places]), np.ones((len(boxes), 3)), boxes)

    @classmethod
    def stacked(cls, skeletons: Sequence["Skeleton"]) -> "Skeleton":
        """Figures of one body, for `joints`, `lowest`, `dropped` and `heights`. They are a pose's last leading axis."""
        fields = zip(*((each.offsets, each.scales, each.boxes) for each in skeletons))
        offsets, scales, boxes = (np.stack(field, axis=1) for field in fields)
        return cls(skeletons[0].body, offsets, scales, boxes)

    def rest(self) -> Pose:
        return Pose.rest(self.body)

    def offset(self, part: str) -> LocalVectors:
        return np.asarray(self.offsets[self.body.index[part]])

    def scale(self, part: str) -> Scales:
        return np.asarray(self.scales[self.body.index[part]])

    def box(self, part: str) -> LocalMatrices:
        return np.asarray(self.boxes[self.body.index[part]])

    def joints(self, pose: Pose, parts: Sequence[str] | None = None) -> dict[str, ModelMatrices]:
        """Of these parts, or of all."""
        parts = parts or list(self.body.parts)
        tree = subtree(self.body.parents, [self.body.index[part] for part in parts])
        crowd = self.offsets.shape[1:-1]
        frames = np.broadcast_shapes(pose.rotations.shape[:-2], pose.shift.shape[:-1], crowd)
        over_frames = (len(tree.joints), *[1] * (len(frames) - len(crowd)), *crowd, -1)
        rotations = np.moveaxis(np.broadcast_to(pose.rotations, (*frames, len(self.offsets), 4)), -2, 0)[tree.joints]
        local = compose(
            self.offsets[tree.joints].reshape(over_frames), rotations, self.scales[tree.joints].reshape(over_frames)
        )
        local[0, ..., :3, 3] += pose.shift
        model = local_to_model(tree.parents, local, np.matmul)
        return {part: model[place] for part, place in zip(parts, tree.wanted)}

    def joint(self, pose: Pose, part: str) -> ModelMatrices:
        return self.joints(pose, [part])[part]

    def orientation(self, pose: Pose, part: str | None) -> ModelRotations:
        """Whatever the scales. Above the top part it is the root's."""
        if part is None:
            return rot.IDENTITY
        tree = subtree(self.body.parents, [self.body.index[part]])
        return np.asarray(
            local_to_model(tree.parents, np.moveaxis(pose.rotations, -2, 0)[tree.joints], rot.multiply)[-1]
        )

    def undersides(self, joints: Mapping[str, ModelMatrices]) -> ModelVectors:
        """(..., points, 3): all that the parts of these joints can stand on. For a box, its corners."""
        boxes = {part: joint @ self.box(part) for part, joint in joints.items()}
        points = [
            self.body.parts[part].surface.underside @ box[..., :3, :3].swapaxes(-1, -2) + box[..., None, :3, 3]
            for part, box in boxes.items()
        ]
        return np.concatenate(points, axis=-2)

    def depths(self, joints: Mapping[str, ModelMatrices]) -> dict[str, Scalars]:
        """The height of each part's lowest point."""
        heights = {part: joint[..., 2, :] @ self.box(part) for part, joint in joints.items()}
        return {
            part: row[..., 3] + self.body.parts[part].surface.least_along(row[..., :3]) for part, row in heights.items()
        }

    def lowest(
        self, pose: Pose, parts: Sequence[str] | None = None, changes: Mapping[str, LocalRotations] | None = None
    ) -> Scalars:
        """The height of the lowest point of these parts, or of all. `changes` stand in for the pose's rotations."""
        return self._least_along(rot.Z, pose, parts or list(self.body.parts), changes or {})

    def dropped(self, pose: Pose, parts: Sequence[str] | None = None) -> Pose:
        """Raised or lowered until the lowest of these parts, or of all, touches the floor."""
        return pose.moved(-self.lowest(pose, parts)[..., None] * rot.Z)

    def height(self) -> float:
        return float(self.heights())

    def heights(self) -> Scalars:
        return -self._least_along(-rot.Z, self.rest(), [HEAD], {})

    def _least_along(
        self, direction: ModelVectors, pose: Pose, parts: Sequence[str], changes: Mapping[str, LocalRotations]
    ) -> Scalars:
        """Carries only one row of each joint's matrix down the tree: the direction as it sees it, and its own level."""
        tree = subtree(self.body.parents, [self.body.index[part] for part in parts])
        rows = {-1: (direction, rot.dot(pose.shift, direction))}
        for place, (joint, parent) in enumerate(zip(tree.joints, tree.parents)):
            (axis, level), name = rows[parent], self.body.table[joint].name
            turned = rot.rotate(rot.inverse(changes.get(name, pose.rotation(name))), axis)
            rows[place] = turned * self.scales[joint], level + rot.dot(axis, self.offsets[joint])
        least = np.array(np.inf)
        for part, place in zip(parts, tree.wanted):
            (axis, level), box = rows[place], self.box(part)
            seen = np.einsum("...i,...ij->...j", axis, box[..., :3, :])
            least = np.minimum(least, level + seen[..., 3] + self.body.parts[part].surface.least_along(seen[..., :3]))
        return np.asarray(least)
