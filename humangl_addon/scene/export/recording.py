"""Holds what a skinned copy of a figure needs: its bones, what each carries, and how they move."""

from dataclasses import dataclass, field, replace

import numpy as np
from bpy.types import Object

from ...core.math import rotations as rot
from ...core.math.arrays import Matrices, ModelMatrices, WorldMatrices
from .. import units
from ..world.viewport_meshes import MeshArrays
from . import bone_layout
from .bone_layout import Bone

SCALE_TOLERANCE = 1e-4  # share by which a scale may differ between its axes and still be uniform


@dataclass(frozen=True)
class Recording:
    name: str
    placement: WorldMatrices
    # Parents come first.
    bones: list[Bone]
    # The meshes that each bone carries, in the rest pose and in the root's space.
    surfaces: dict[str, list[MeshArrays]]
    frames: range
    # The matrices that the bones follow, in the root's space. Row 0 is the current pose, and the rest are `frames`.
    matrices: ModelMatrices
    warnings: list[str]
    # A character's meshes keep their own weights. Each has the matrix from its own space to the root's, at rest.
    skins: dict[Object, ModelMatrices] = field(default_factory=dict)

    @property
    def size(self) -> float:
        return bone_layout.span(self.bones)

    def scaled(self, factor: float) -> "Recording":
        """Returns the recording with every length multiplied by `factor`, to change its unit."""
        return replace(
            self._with_meshes_moved(units.scaling(factor)),
            placement=scale_translations(self.placement, factor),
            bones=[
                replace(bone, rest=scale_translations(bone.rest, factor), length=bone.length * factor)
                for bone in self.bones
            ],
            matrices=scale_translations(self.matrices, factor),
        )

    def at_the_origin(self) -> "Recording":
        """Moves the placement into the bones, so that a game's root motion starts from the world's axes.

        A placement that is mirrored or unevenly scaled stays, because bones cannot hold it.
        """
        basis = self.placement[:3, :3]
        scales = np.linalg.svd(basis, compute_uv=False)
        if np.linalg.det(basis) < 0 or np.ptp(scales) > SCALE_TOLERANCE * scales[0]:
            return self
        rigid, sized = self.placement.copy(), self.scaled(float(scales[0]))
        rigid[:3, :3] = rot.unit_columns(basis)
        return replace(sized, placement=np.eye(4), matrices=rigid @ sized.matrices)

    def with_axes(self, axes: Matrices) -> "Recording":
        """Returns the same motion in the world, in an armature whose own axes are rotated by `axes`."""
        back = np.linalg.inv(axes)
        return replace(
            self._with_meshes_moved(back),
            placement=self.placement @ axes,
            bones=[replace(bone, rest=back @ bone.rest) for bone in self.bones],
            matrices=back @ self.matrices,
        )

    def _with_meshes_moved(self, matrix: Matrices) -> "Recording":
        return replace(
            self,
            surfaces={name: [each.transformed(matrix) for each in group] for name, group in self.surfaces.items()},
            skins={skin: matrix @ placed for skin, placed in self.skins.items()},
        )


def scale_translations(matrices: Matrices, factor: float) -> Matrices:
    scaled = matrices.copy()
    scaled[..., :3, 3] *= factor
    return scaled
