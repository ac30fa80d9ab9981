"""A figure's measurements, and where a pose puts its parts, in the space of its root."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..body.bodies import Body
from ..body.proportions import Shape, places_for, sizes_for
from ..math import cube
from ..math import rotations as rot
from ..math.arrays import Array
from ..math.channels import compose


@dataclass(frozen=True)
class Pose:
    """Every joint's rotation, and how far the top joint is from its place. Leading axes are frames."""

    rotations: dict[str, Array]
    shift: Array = field(default_factory=lambda: np.zeros(3))

    def changed(self, rotations: Mapping[str, Array]) -> "Pose":
        return Pose({**self.rotations, **rotations}, self.shift)

    def moved(self, by: Array) -> "Pose":
        return Pose(self.rotations, self.shift + by)


@dataclass(frozen=True)
class Skeleton:
    body: Body
    # For each part: its joint from the parent's joint, its scale, and its box in its joint's space.
    offsets: dict[str, Array]
    scales: dict[str, Array]
    boxes: dict[str, Array]

    @classmethod
    def of_shape(cls, body: Body, shape: Shape) -> "Skeleton":
        sizes = sizes_for(body, shape)
        places = places_for(body, sizes, "JOINT")
        boxes = {name: compose(place.offset, rot.IDENTITY, sizes[name]) for name, place in places.items()}
        return cls(body, {name: place.joint for name, place in places.items()}, dict.fromkeys(sizes, np.ones(3)), boxes)

    def rest(self) -> Pose:
        return Pose(dict.fromkeys(self.body.parts, rot.IDENTITY))

    def joints(self, pose: Pose, names: Iterable[str] | None = None) -> dict[str, Array]:
        """The matrices of these joints, or of all, and of those above them."""
        matrices: dict[str, Array] = {}

        def matrix(name: str) -> Array:
            if name not in matrices:
                parent = self.body.parts[name].parent
                offset = self.offsets[name] if parent else self.offsets[name] + pose.shift
                local = compose(offset, pose.rotations[name], self.scales[name])
                matrices[name] = matrix(parent) @ local if parent else local
            return matrices[name]

        for name in names or self.body.parts:
            matrix(name)
        return matrices

    def corners(self, pose: Pose, name: str) -> Array:
        return cube.corners_of(self.joints(pose, [name])[name] @ self.boxes[name])

    def depths(self, joints: Mapping[str, Array]) -> dict[str, Array]:
        """The height of each box's lowest corner."""
        rows = {name: matrix[..., 2, :] @ self.boxes[name] for name, matrix in joints.items()}
        return {name: row[..., 3] - np.abs(row) @ (0.5, 0.5, 0.5, 0) for name, row in rows.items()}

    def lowest(self, pose: Pose, names: Iterable[str] | None = None) -> Array:
        """The height of the lowest corner of these boxes, or of all."""
        names = list(names or self.body.parts)
        depths = self.depths(self.joints(pose, names))
        return np.asarray(np.min(np.broadcast_arrays(*(depths[name] for name in names)), axis=0))

    def dropped(self, pose: Pose, names: Iterable[str] | None = None) -> Pose:
        """Raised or lowered until the lowest of these boxes, or of all, touches the floor."""
        return pose.moved(-self.lowest(pose, names)[..., None] * rot.Z)

    def orientation(self, pose: Pose, name: str | None) -> Array:
        if name is None:
            return rot.IDENTITY
        return rot.multiply(self.orientation(pose, self.body.parts[name].parent), pose.rotations[name])

    def height(self) -> float:
        return float(self.corners(self.rest(), "head")[:, 2].max())
