"""The rays on which a person's keypoints lie."""

from dataclasses import dataclass, replace

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Bases, Mask, Matrices, ModelVectors, Scalars
from ..math.channels import transform_points
from ..picture.camera import Camera, Pixels


@dataclass(frozen=True)
class Sightlines:
    """A picture does not say how far away or how large the person is. `zoomed` changes that."""

    # Each ray crosses the plane of the person at this point. A missing keypoint is NaN.
    points: ModelVectors
    # The rows are the plane's right and up, and the direction away from the viewer.
    axes: Bases
    # This is None for parallel rays.
    eye: ModelVectors | None
    # How much larger the rays are now than in the scene.
    zoom: float = 1.0

    @classmethod
    def through(cls, camera: Camera, pixels: Pixels, to_model: Matrices) -> "Sightlines":
        near, far = (transform_points(to_model, camera.points_at(pixels, depth)) for depth in (0, 1))
        directions, middle = far - near, np.nanmean(far, axis=0)
        away = rot.unit(np.nanmean(rot.unit(directions), axis=0))
        right = rot.unit(rot.cross(away, to_model[:3, :3] @ camera.placement[:3, 1]))
        # Parallel rays say nothing about the distance, so the person stays at the root.
        plane = 0 if camera.is_orthographic else middle @ away
        points = near + directions * ((plane - near @ away) / (directions @ away))[:, None]
        eye = None if camera.is_orthographic else np.nanmean(near, axis=0)
        return cls(points, np.array([right, rot.cross(right, away), away]), eye)

    @property
    def is_seen(self) -> Mask:
        return np.asarray(np.isfinite(self.points[:, 0]))

    @property
    def directions(self) -> ModelVectors:
        return np.tile(self.axes[2], (len(self.points), 1)) if self.eye is None else rot.unit(self.points - self.eye)

    @property
    def size(self) -> float:
        """The factor that scales a figure on these rays to the rays in the scene."""
        return 1 / self.zoom if self.eye is None else 1.0

    def zoomed(self, factor: float) -> "Sightlines":
        """Moves the plane away from the eye. Parallel rays are scaled about the root instead."""
        pivot = np.zeros(3) if self.eye is None else self.eye
        return replace(self, points=pivot + factor * (self.points - pivot), zoom=self.zoom * factor)

    def at_depths(self, depths: Scalars) -> ModelVectors:
        """Returns the point of each ray that is this far behind the plane."""
        directions = self.directions
        return np.asarray(self.points + directions * (depths / (directions @ self.axes[2]))[:, None])

    def depths_of(self, points: ModelVectors) -> Scalars:
        return np.asarray((points - np.nanmean(self.points, axis=0)) @ self.axes[2])
