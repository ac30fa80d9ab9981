"""A figure's measurements, and the forward kinematics that place its parts in model space for a pose."""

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
    # Each joint has a row with its position relative to its parent, its scale, and its box matrix in its own space.
    offsets: LocalVectors
    scales: Scales
    boxes: LocalMatrices

    @classmethod
    def of_shape(cls, body: Body, shape: Shape) -> "Skeleton":
        sizes = sizes_for(body, shape)
        places = places_for(body, sizes, "JOINT", shape).values()
        boxes = compose(np.array([place.offset for place in places]), rot.IDENTITY, np.array(list(sizes.values())))
        return cls(body, np.array([place.joint for place in places]), np.ones((len(boxes), 3)), boxes)

    @classmethod
    def stacked(cls, skeletons: Sequence["Skeleton"]) -> "Skeleton":
        """Combines the skeletons of one body, so that many figures are computed at once.

        The result supports `joints`, `lowest`, `dropped` and `heights`. The figures are a pose's last leading axis.
        """
        fields = zip(*((each.offsets, each.scales, each.boxes) for each in skeletons))
        offsets, scales, boxes = (np.stack(field, axis=1) for field in fields)
        return cls(skeletons[0].body, offsets, scales, boxes)

    def is_like(self, other: "Skeleton") -> bool:
        """Returns whether the two have the same body and sizes, apart from rounding."""
        pairs = (self.offsets, other.offsets), (self.boxes, other.boxes)
        return self.body is other.body and all(np.allclose(a, b, atol=1e-6) for a, b in pairs)

    def rest(self) -> Pose:
        return Pose.rest(self.body)

    def offset(self, part: str) -> LocalVectors:
        return np.asarray(self.offsets[self.body.index[part]])

    def scale(self, part: str) -> Scales:
        return np.asarray(self.scales[self.body.index[part]])

    def box(self, part: str) -> LocalMatrices:
        return np.asarray(self.boxes[self.body.index[part]])

    def joints(self, pose: Pose, parts: Sequence[str] | None = None) -> dict[str, ModelMatrices]:
        """Returns the model-space joint matrices of these parts, or of all parts."""
        parts = parts or list(self.body.parts)
        tree = subtree(self.body.parents, [self.body.index[part] for part in parts])
        figure_axes = self.offsets.shape[1:-1]
        frames = np.broadcast_shapes(pose.rotations.shape[:-2], pose.shift.shape[:-1], figure_axes)
        broadcast_shape = (len(tree.joints), *[1] * (len(frames) - len(figure_axes)), *figure_axes, -1)
        rotations = np.moveaxis(np.broadcast_to(pose.rotations, (*frames, len(self.offsets), 4)), -2, 0)[tree.joints]
        local = compose(
            self.offsets[tree.joints].reshape(broadcast_shape),
            rotations,
            self.scales[tree.joints].reshape(broadcast_shape),
        )
        local[0, ..., :3, 3] += pose.shift
        model = local_to_model(tree.parents, local, np.matmul)
        return {part: model[row] for part, row in zip(parts, tree.wanted)}

    def joint(self, pose: Pose, part: str) -> ModelMatrices:
        return self.joints(pose, [part])[part]

    def orientation(self, pose: Pose, part: str | None) -> ModelRotations:
        """Returns the part's rotation in model space, ignoring scales. None stands for the figure's root."""
        if part is None:
            return rot.IDENTITY
        tree = subtree(self.body.parents, [self.body.index[part]])
        return np.asarray(
            local_to_model(tree.parents, np.moveaxis(pose.rotations, -2, 0)[tree.joints], rot.multiply)[-1]
        )

    def undersides(self, joints: Mapping[str, ModelMatrices]) -> ModelVectors:
        """Returns the (..., points, 3) points on which these parts can stand. For a box, they are its corners."""
        boxes = {part: joint @ self.box(part) for part, joint in joints.items()}
        points = [
            self.body.parts[part].surface.underside @ box[..., :3, :3].swapaxes(-1, -2) + box[..., None, :3, 3]
            for part, box in boxes.items()
        ]
        return np.concatenate(points, axis=-2)

    def depths(self, joints: Mapping[str, ModelMatrices]) -> dict[str, Scalars]:
        """Returns the height of each part's lowest point."""
        heights = {part: joint[..., 2, :] @ self.box(part) for part, joint in joints.items()}
        return {
            part: row[..., 3] + self.body.parts[part].surface.min_projection(row[..., :3])
            for part, row in heights.items()
        }

    def lowest(
        self, pose: Pose, parts: Sequence[str] | None = None, changes: Mapping[str, LocalRotations] | None = None
    ) -> Scalars:
        """Returns the lowest height of these parts, or of all parts. `changes` replace rotations of the pose."""
        return self._minimum_along(rot.Z, pose, parts or list(self.body.parts), changes or {})

    def dropped(self, pose: Pose, parts: Sequence[str] | None = None) -> Pose:
        """Raises or lowers the pose until the lowest of these parts, or of all parts, touches the floor."""
        return pose.moved(-self.lowest(pose, parts)[..., None] * rot.Z)

    def height(self) -> float:
        return float(self.heights())

    def heights(self) -> Scalars:
        return -self._minimum_along(-rot.Z, self.rest(), [HEAD], {})

    def _minimum_along(
        self, direction: ModelVectors, pose: Pose, parts: Sequence[str], changes: Mapping[str, LocalRotations]
    ) -> Scalars:
        """Returns the smallest coordinate along `direction` of any point of these parts.

        For speed, it computes only one row of each joint's matrix: the direction in the joint's own space, and the
        joint's coordinate along the direction.
        """
        tree = subtree(self.body.parents, [self.body.index[part] for part in parts])
        rows = {-1: (direction, rot.dot(pose.shift, direction))}
        for index, (joint, parent) in enumerate(zip(tree.joints, tree.parents)):
            (axis, coordinate), name = rows[parent], self.body.table[joint].name
            local_axis = rot.rotate(rot.inverse(changes.get(name, pose.rotation(name))), axis)
            rows[index] = local_axis * self.scales[joint], coordinate + rot.dot(axis, self.offsets[joint])
        minimum = np.array(np.inf)
        for part, index in zip(parts, tree.wanted):
            (axis, coordinate), box = rows[index], self.box(part)
            box_row = np.einsum("...i,...ij->...j", axis, box[..., :3, :])
            minimum = np.minimum(
                minimum, coordinate + box_row[..., 3] + self.body.parts[part].surface.min_projection(box_row[..., :3])
            )
        return np.asarray(minimum)
