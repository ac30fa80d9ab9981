"""Implements X-Axis Mirror, which gives the bone on the other side the mirror image of a rotated bone's pose."""

from collections.abc import Iterator, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import PoseBone
from mathutils import Euler, Matrix, Quaternion

from ...core.math import rotations as rot
from ..keying.auto_keying import Change

FLIP_X = Matrix.Diagonal((-1, 1, 1, 1))
CHANNELS = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")
# In the channel's units. A smaller change is rounding noise from the conversion through a matrix.
ROUNDING_TOLERANCE = 1e-6


class _Pair:
    def __init__(self, bone: Any, twin: Any) -> None:
        self.bone, self.twin = bone, twin
        self.bone_start, self.twin_start = ({n: getattr(each, n)[:] for n in CHANNELS} for each in (bone, twin))
        wxyz_locks = twin.lock_rotations_4d and twin.lock_rotation_w, *twin.lock_rotation
        locks = twin.lock_location[:], wxyz_locks, twin.lock_rotation[:], wxyz_locks, twin.lock_scale[:]
        self._locks = dict(zip(CHANNELS, locks))
        self._offset = Matrix()
        if bone.id_data.pose.use_mirror_relative:
            self._offset = twin.matrix_basis @ self._mirrored_basis().inverted_safe()

    def follow(self) -> None:
        self.twin.matrix_basis = self._offset @ self._mirrored_basis()
        for name, is_locked in self._locks.items():
            setattr(self.twin, name, np.where(is_locked, self.twin_start[name], getattr(self.twin, name)[:]).tolist())
        self._keep_continuous()
        for name, start in self.twin_start.items():
            # Rounding noise must not count as a move or a scale.
            if np.allclose(getattr(self.twin, name)[:], start, rtol=0, atol=ROUNDING_TOLERANCE):
                setattr(self.twin, name, start)

    def _keep_continuous(self) -> None:
        """Restores the quaternion sign or the whole Euler turns, which a matrix loses and keys need."""
        twin = self.twin
        if twin.rotation_mode == "QUATERNION" and not any(self._locks["rotation_quaternion"]):
            start, twin_start = (Quaternion(each["rotation_quaternion"]) for each in (self.bone_start, self.twin_start))
            w, x, y, z = start.conjugated() @ self.bone.rotation_quaternion
            if twin.rotation_quaternion.dot(twin_start @ Quaternion((w, x, -y, -z))) < 0:
                twin.rotation_quaternion.negate()
        elif twin.rotation_mode not in ("QUATERNION", "AXIS_ANGLE"):
            change = np.subtract(self.bone.rotation_euler[:], self.bone_start["rotation_euler"]) * (1, -1, -1)
            is_locked, angles = self._locks["rotation_euler"], np.array(twin.rotation_euler)
            near = self.twin_start["rotation_euler"] + np.where(is_locked, 0, change)
            if any(is_locked):
                twin.rotation_euler = (near + rot.wrap(angles - near)).tolist()
            else:
                twin.rotation_euler = twin.rotation_euler.to_matrix().to_euler(twin.rotation_mode, Euler(near.tolist()))

    def _mirrored_basis(self) -> Matrix:
        return FLIP_X @ Matrix(self.bone.matrix_basis) @ FLIP_X


class MirroredBones:
    def __init__(self, turned: Sequence[PoseBone]) -> None:
        pairs: dict[PoseBone, _Pair] = {}
        for bone in turned:
            pose = bone.id_data.pose
            twin = pose.bones.get(bpy.utils.flip_name(bone.name)) if pose.use_mirror_x else None
            # If both sides are selected, the second bone mirrors the first.
            if twin and twin != bone and bone not in pairs:
                pairs[twin] = _Pair(bone, twin)
        self._pairs = pairs.values()

    def follow(self) -> None:
        for pair in self._pairs:
            pair.follow()

    def restore(self) -> None:
        for pair in self._pairs:
            for name, value in pair.twin_start.items():
                setattr(pair.twin, name, value)

    def changes(self) -> Iterator[Change]:
        for pair in self._pairs:
            yield pair.twin, {name: old for name, old in pair.twin_start.items() if getattr(pair.twin, name)[:] != old}
