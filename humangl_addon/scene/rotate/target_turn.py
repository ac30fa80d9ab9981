"""Rotates objects or pose bones by writing their transform channels."""

from dataclasses import replace
from itertools import chain, compress
from typing import Any

import numpy as np
from bpy.types import Context
from mathutils import Quaternion, Vector

from ...core.math import rotations as rot
from ...core.math.channels import Channels
from ...core.rotate import channel_rotation
from ...core.rotate.drag import Drag, object_turn
from ...core.rotate.proportional import Proportional
from ..keying import auto_keying
from . import limit_constraints
from .held_children import HeldChildren
from .mirrored_bones import MirroredBones
from .targets import Targets

ROTATIONS = ("rotation_quaternion", "rotation_euler", "rotation_axis_angle")
# An origin counts as being on the pivot within this tolerance, which is both relative and in scene units.
PIVOT_TOLERANCE = 1e-7


class TargetTurn:
    """Applies the Fixed and View methods to objects or pose bones."""

    def __init__(
        self, targets: Targets, view: Quaternion, pivot: Vector, proportional: Proportional | None = None
    ) -> None:
        self.targets, self.view, self.pivot = targets, view, pivot
        self.axes = Quaternion(targets.axes().tolist())
        self.is_individual = self.only_locations = False
        self.held: HeldChildren | None = None
        self.mirrored = MirroredBones(())
        self._written = targets.subjects.channels
        self.proportional, self._weights = proportional, np.ones(len(targets.in_centre))
        if proportional:
            self.resize(proportional.size)

    def resize(self, size: float) -> None:
        """Sets the radius of proportional editing, and updates the weights of the unselected targets."""
        assert self.proportional
        self.proportional = replace(self.proportional, size=size)
        subjects, count = self.targets.subjects, self.targets.selected_count
        # To match Blender, distances are measured after applying each object's parent space to its world position.
        positions = rot.transform(subjects.frames, subjects.origins)
        distances, _ = self.proportional.distances(positions[:count], positions[count:], self.view, size)
        self._weights[count:] = self.proportional.weights(distances)

    def moving(self) -> list[Any]:
        """Returns the objects or bones that rotate, which are those with a weight above zero."""
        return list(compress(self.targets.access.items, self._weights.tolist()))

    def apply(self, context: Context, drag: Drag) -> Vector:
        turn = object_turn(drag, self.view, self.axes)
        in_world = self.axes @ turn if drag.uses_own_axes else turn
        own_rows, world = np.zeros(len(self.targets.access.items), bool), np.array(in_world, float)
        if drag.uses_own_axes and self.is_individual:
            own_rows[:], world = True, rot.rotate(self.targets.subjects.orientations, turn[:])
        elif drag.uses_own_axes and (self.targets.active_row is not None or self.targets.active_axes is None):
            own_rows[self.targets.active_row or 0] = True
        own = np.array(turn, float)
        if self.proportional:
            world, own = world * self._weights[:, None], own * self._weights[:, None]
        self.spin(context, channel_rotation.Spin(world, own_rows, own))
        return in_world

    def spin(self, context: Context, spin: channel_rotation.Spin) -> None:
        if not spin.world.any():
            self.restore()
            return
        subjects = self.targets.subjects
        channels = (
            subjects.channels[np.arange(len(spin.own_rows))]
            if self.only_locations
            else channel_rotation.turned(subjects, spin)
        )
        location = subjects.channels.location.copy()
        # A target whose origin is on the pivot must not be moved by rounding errors.
        if not self.is_individual and not np.allclose(
            subjects.origins, self.pivot[:], rtol=PIVOT_TOLERANCE, atol=PIVOT_TOLERANCE
        ):
            location[:] = channel_rotation.moved(subjects, spin, np.array(self.pivot))
        channels = replace(channels, location=location)
        limit_constraints.clamp(self.targets, channels)
        # Targets outside the circle of proportional editing keep their exact values.
        for name in ("location", *ROTATIONS) if self.proportional else ():
            getattr(channels, name)[self._weights == 0] = getattr(subjects.channels, name)[self._weights == 0]
        self.write(channels)
        self.mirrored.follow()
        if self.held:
            self.held.hold(context.view_layer)

    def restore(self) -> None:
        self.write(self.targets.subjects.channels)
        self.mirrored.restore()
        if self.held:
            self.held.restore()

    def commit(self, context: Context) -> bool:
        start = self.targets.subjects.channels
        moved = (self._written.location != start.location).any(-1)
        turned = np.any([(getattr(self._written, n) != getattr(start, n)).any(-1) for n in ROTATIONS], axis=0)
        if not (moved.any() or turned.any()):
            return False
        changed = {"location": moved} | dict.fromkeys(ROTATIONS, turned)
        old_values = (
            {name: getattr(start, name)[row] for name, has_changed in changed.items() if has_changed[row]}
            for row in range(len(moved))
        )
        changes = compress(zip(self.targets.access.items, old_values), self._weights.tolist())
        auto_keying.key_changes(context, chain(changes, self.mirrored.changes()))
        return True

    def write(self, channels: Channels) -> None:
        before, self._written = self._written, channels
        for name in ("location", *ROTATIONS):
            if not np.array_equal(getattr(channels, name), getattr(before, name)):
                self.targets.access.write(name, getattr(channels, name))
        self.targets.access.tag()
