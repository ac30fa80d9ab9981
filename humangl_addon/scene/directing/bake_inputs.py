"""Reads everything that a performance depends on, in a form that can be compared with an earlier reading.

A reading is the same on every frame, and does not change when something is selected, hidden or renamed.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.math.arrays import WorldMatrices
from ...core.world import boxes
from ...core.world.boxes import Boxes
from ..animation import timeline
from ..figure import figures
from ..figure.figures import Figure, data
from ..world import moving_objects
from ..world.mesh_triangles import Geometry
from ..world.ray_casting import Solid
from ..world.visibility import Visibility
from . import moving_obstacles
from .figure_ground import FigureGround
from .signatures import digest_of, placement_signature, rounded
from .targets import is_deleted

BEAT_FIELDS = ("kind", "seconds", "pose", "filepath", "stop", "style")
GESTURE_FIELDS = ("kind", "frame_start", "frame_end", "pose", "region")


@dataclass(frozen=True)
class SolidState:
    """The checksums and the matrices of those meshes of one object that reach into the searched space."""

    checksums: tuple[int, ...]
    matrices: WorldMatrices

    def matches(self, other: "SolidState") -> bool:
        return self.checksums == other.checksums and np.allclose(self.matrices, other.matrices, 1e-6, 1e-5)


@dataclass(frozen=True)
class Inputs:
    # A digest of the body, the beats and their targets.
    direction: str
    searched_space: Boxes
    # The keys are session ids.
    solids: dict[int, SolidState]
    # The session ids of the objects that were excluded or fully disabled.
    switched_off: frozenset[int]

    @classmethod
    def read(cls, direction: str, ground: FigureGround, searched_space: Boxes) -> "Inputs":
        near = ground.watched_solids.near(searched_space)
        states = {solid.obj.session_uid: state for solid in near if (state := _state_of(solid, searched_space))}
        for obstacle in moving_obstacles.near(ground, searched_space):
            states[obstacle.obj.session_uid] = SolidState((obstacle.checksum,), obstacle.shape.matrices)
        return cls(direction, searched_space, states, ground.switched_off)

    def matches(self, later: "Inputs") -> bool:
        """Returns whether nothing has changed. Switching an object on or off does not count as a change."""
        removed = self.solids.keys() - later.solids.keys() - later.switched_off
        added = later.solids.keys() - self.solids.keys() - self.switched_off
        if self.direction != later.direction or removed or added:
            return False
        return all(state.matches(later.solids[uid]) for uid, state in self.solids.items() if uid in later.solids)

    def digest(self) -> str:
        """Returns a hash of the inputs. It uses no session ids, so it is the same after the file is opened again."""
        states = ((state.checksums, rounded(state.matrices)) for state in self.solids.values())
        return digest_of(self.direction, sorted(states))


def direction_digest(figure: Figure, timing: tuple[float, float], visibility: Visibility) -> str:
    stored = data(figure.root)
    rows = [(row, BEAT_FIELDS) for row in stored.beats] + [(row, GESTURE_FIELDS) for row in stored.gestures]
    return digest_of(
        (stored.start_frame, timing, placement_signature(figure.root)),
        sorted(_joint_signature(name, joint) for name, joint in figure.joints.items()),
        [[getattr(row, name) for name in names] for row, names in rows],
        [
            (placement_signature(row.target), is_deleted(row.target, visibility)) if row.target else None
            for row, _ in rows
        ],
    )


def datablocks_of(root: Object) -> set[int]:
    """Returns the session ids of the datablocks that `direction_digest` reads, except the figure's own joints."""
    stored = data(root)
    targets = [row.target for row in (*stored.beats, *stored.gestures) if row.target]
    blocks: list[Any] = []
    for obj in timeline.with_dependencies([root, *targets]):
        blocks += [obj, obj.data, *(curve.id_data for curve in moving_objects.placing_curves(obj))]
    return {block.session_uid for block in blocks if block}


def _state_of(solid: Solid, searched_space: Boxes) -> SolidState | None:
    (near,) = np.nonzero(boxes.touching(solid.world_bounds, searched_space))
    local_hulls = boxes.transformed(boxes.hull(searched_space), solid.inverses[near])
    found = {row: _checksum_within(solid.geometries[row], box.tobytes()) for row, box in zip(near, local_hulls)}
    checksums = {row: checksum for row, checksum in found.items() if checksum is not None}
    return SolidState(tuple(checksums.values()), solid.matrices[list(checksums)]) if checksums else None


@lru_cache(maxsize=256)
def _checksum_within(geometry: Geometry, box: bytes) -> int | None:
    return geometry.checksum_within(np.frombuffer(box).reshape(2, 3))


def forget() -> None:
    _checksum_within.cache_clear()


def _joint_signature(name: str, joint: Object) -> Any:
    parent_part = data(joint.parent).part if figures.role(joint.parent) else ""
    # The top joint's parent inverse holds the figure's floor after Ctrl+A.
    floor = [] if parent_part else rounded(joint.matrix_parent_inverse)
    return name, parent_part, joint.rotation_mode, floor, rounded([joint.delta_location, data(joint).box_size])
