"""Applies the Limit Rotation and Limit Location constraints that have Affect Transform on."""

from math import tau
from typing import Any

import numpy as np
from bpy.types import PoseBone

from ...core.math import rotations as rot
from ...core.math.arrays import Bases
from ...core.math.channels import EULER_ORDERS, QUATERNION, Channels
from ..transforms import live_constraints
from .targets import Targets


def clamp(targets: Targets, channels: Channels) -> None:
    """Clamps `channels` in place to the limits of each target."""
    for row in targets.constrained:
        owner = targets.access.items[row]
        for constraint in live_constraints(owner):
            if getattr(constraint, "use_transform_limit", False) and constraint.owner_space in ("LOCAL", "WORLD"):
                frame = targets.subjects.frames[row] if constraint.owner_space == "WORLD" else np.eye(3)
                if constraint.type == "LIMIT_ROTATION":
                    _clamp_rotation(constraint, frame, channels, row)
                elif constraint.type == "LIMIT_LOCATION":
                    _clamp_location(constraint, owner, targets, channels, row)


def _clamp_rotation(constraint: Any, frame: Bases, channels: Channels, row: int) -> None:
    own_order = EULER_ORDERS.get(channels.rotation_mode[row])
    # Blender's transforms treat the Default order as XYZ, whatever the owner's own order is.
    order = "XYZ" if constraint.euler_order == "AUTO" else constraint.euler_order
    before = channels[np.array([row])].own_rotation()[0]
    in_constraint_space = rot.nearest_rotation(frame @ rot.to_matrix(before))
    angles = rot.to_euler(rot.to_matrix(in_constraint_space), order)
    clamped = np.array([_clamp_angle(constraint, axis, angle) for axis, angle in zip("xyz", angles)])
    if np.array_equal(clamped, angles):
        return
    after = rot.multiply(rot.inverse(rot.nearest_rotation(frame)), rot.from_euler(clamped, order))
    if own_order:
        channels.rotation_euler[row] = rot.to_euler(rot.to_matrix(after), own_order, channels.rotation_euler[row])
    elif channels.rotation_mode[row] == QUATERNION:
        channels.rotation_quaternion[row] = rot.align(after, before)
    else:
        channels.rotation_axis_angle[row] = rot.to_axis_angle(rot.align(after, before))


def _clamp_angle(constraint: Any, axis: str, angle: float) -> float:
    low, high = getattr(constraint, f"min_{axis}"), getattr(constraint, f"max_{axis}")
    if not getattr(constraint, f"use_limit_{axis}"):
        return angle
    if not getattr(constraint, "use_legacy_behavior", False):
        if high - low >= tau or (angle - low) % tau <= high - low:
            return angle
        middle = (low + high) / 2
        angle = middle + float(rot.wrap(angle - middle))
    return float(max(low, min(high, angle)))


def _clamp_location(constraint: Any, owner: Any, targets: Targets, channels: Channels, row: int) -> None:
    subjects = targets.subjects
    point = channels.location[row].astype(float)
    to_location = np.eye(3)
    if constraint.owner_space == "WORLD":
        to_location = subjects.to_location[row]
        point = subjects.origins[row] + np.linalg.solve(to_location, point - subjects.channels.location[row])
    elif not isinstance(owner, PoseBone):
        point += channels.delta_location[row]
    low = [getattr(constraint, f"min_{a}") if getattr(constraint, f"use_min_{a}") else -np.inf for a in "xyz"]
    high = [getattr(constraint, f"max_{a}") if getattr(constraint, f"use_max_{a}") else np.inf for a in "xyz"]
    channels.location[row] += to_location @ (np.clip(point, low, high) - point)
