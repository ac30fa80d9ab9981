"""Projects points to the pixels of a picture, and pixels back to rays. Pixels count from the top left corner."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Array, Table, Vectors, WorldMatrices, WorldVectors

Size = tuple[int, int]
Pixels = Annotated[Array, "(..., 2): from the top left corner of the picture"]


@dataclass(frozen=True)
class Camera:
    # The camera's world matrix, without its scale. The camera looks along its own −Z, with Y up.
    placement: WorldMatrices
    is_orthographic: bool
    # The pixel that the camera's axis goes through, and the pixels for one unit of X and Y at a depth of one.
    centre: Pixels
    focal: Pixels
    size: Size
    # Only things between these two depths are drawn.
    clip: tuple[float, float] = (0.0, np.inf)

    def resized(self, size: Size) -> "Camera":
        """Returns the camera for the largest picture of that shape that fits in the middle of this one."""
        zoom = max(size[0] / self.size[0], size[1] / self.size[1])
        centre = (self.centre - np.divide(self.size, 2)) * zoom + np.divide(size, 2)
        return replace(self, centre=centre, focal=self.focal * zoom, size=size)

    def cropped(self, corner: tuple[int, int], size: Size) -> "Camera":
        return replace(self, centre=self.centre - corner, size=size)

    @property
    def from_world(self) -> WorldMatrices:
        return np.linalg.pinv(self.placement)

    def homogeneous(self, in_camera: Vectors) -> Vectors:
        """Returns (x·w, y·w, w) for each point, where x and y are its pixel."""
        divisors = np.ones_like(in_camera[..., 2:]) if self.is_orthographic else -in_camera[..., 2:]
        return np.concatenate([in_camera[..., :2] * self.focal * (1, -1) + self.centre * divisors, divisors], -1)

    def project(self, points: WorldVectors) -> Table:
        """Returns each point's pixel and depth. A point behind the camera gives NaN."""
        in_camera = (points - self.placement[:3, 3]) @ self.from_world[:3, :3].T
        in_camera = np.where(in_camera[..., 2:] < 0, in_camera, np.nan)
        projected = self.homogeneous(in_camera)
        return np.concatenate([projected[..., :2] / projected[..., 2:], -in_camera[..., 2:]], -1)

    def points_at(self, pixels: Pixels, depth: float) -> WorldVectors:
        """Returns the points at this depth that project to the pixels."""
        across = (pixels - self.centre) / self.focal * (1, -1) * (1 if self.is_orthographic else depth)
        in_camera = np.concatenate([across, np.full_like(across[..., :1], -depth)], -1)
        return np.asarray(in_camera @ self.placement[:3, :3].T + self.placement[:3, 3])

    def towards_viewer(self, point: WorldVectors) -> WorldVectors:
        return rot.unit(self.placement[:3, 2] if self.is_orthographic else self.placement[:3, 3] - point)
