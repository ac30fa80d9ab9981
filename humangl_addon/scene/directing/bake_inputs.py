"""Reads everything that a performance depends on, in a form that can be compared with an earlier reading.

A reading is the same on every frame, and does not change when something is selected, hidden or renamed.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.actions.script import PROP_KINDS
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
from . import beat_anchors, moving_obstacles, prop_tracks, row_links
from .figure_ground import FigureGround
from .signatures import digest_of, placement_signature, rounded
from .targets import is_deleted

BEAT_FIELDS = ("kind", "seconds", "pose", "filepath", "stop", "style")


@dataclass(frozen=True)
class SolidState:
    """The checksums and the matrices of those meshes of one object that reach into the searched space."""

    checksums: tuple[int, ...]
    matrices: WorldMatrices

    def matches(self, other: "SolidState") -> bool:
        return self.checksums == other.checksums and np.allclose(self.matrices, other.matrices, 1e-6, 1e-5)


@dataclass(frozen=True)
class Inputs:
    # A digest of the bodies, the beats and their targets, and one of the figures that only come near.
    direction: str
    company: str
    searched_space: Boxes
    # The keys are session ids.
    solids: dict[int, SolidState]
    # The session ids of the objects that were excluded or fully disabled.
    switched_off: frozenset[int]

    @classmethod
    def read(cls, ground: FigureGround, searched_space: Boxes, doors: set[Object]) -> "Inputs":
        """Reads the set. The two digests are left empty."""
        near = ground.watched_solids.near(searched_space)
        states = {solid.obj.session_uid: state for solid in near if (state := _state_of(solid, searched_space))}
        # A way leads through a door only if some figure opens it.
        for uid in {door.session_uid for door in doors} & states.keys():
            states[uid] = replace(states[uid], checksums=(*states[uid].checksums, 0))
        for obstacle in moving_obstacles.near(ground, searched_space):
            states[obstacle.obj.session_uid] = SolidState((obstacle.checksum,), obstacle.shape.matrices)
        return cls("", "", searched_space, states, ground.switched_off)

    def matches(self, later: "Inputs") -> bool:
        """Returns whether nothing but the company has changed. Switching an object on or off is no change."""
        removed = self.solids.keys() - later.solids.keys() - later.switched_off
        added = later.solids.keys() - self.solids.keys() - self.switched_off
        if self.direction != later.direction or removed or added:
            return False
        return all(state.matches(later.solids[uid]) for uid, state in self.solids.items() if uid in later.solids)

    def digest(self) -> str:
        """Returns a hash of the inputs. It uses no session ids, so it is the same after the file is opened again."""
        states = ((state.checksums, rounded(state.matrices)) for state in self.solids.values())
        return digest_of(self.direction + self.company, sorted(states))


def direction_digest(figure: Figure, timing: tuple[float, float], visibility: Visibility) -> str:
    stored = data(figure.root)
    rows = [*stored.beats, *stored.gestures]
    return digest_of(
        (stored.start_frame, timing, placement_signature(figure.root), *[False] * (not stored.use_collision)),
        sorted(_joint_signature(name, joint) for name, joint in figure.joints.items()),
        [*map(_beat_signature, stored.beats), *map(_gesture_signature, stored.gestures)],
        [(placement_signature(row.target), is_deleted(row.target, visibility)) if row.target else None for row in rows],
    )


def datablocks_of(root: Object, watched: list[Object]) -> set[int]:
    """Returns the session ids of the datablocks that `direction_digest` reads, except the figure's own joints.

    It adds those that place the `watched` objects.
    """
    stored = data(root)
    targets = [row.target for row in (*stored.beats, *stored.gestures) if row.target]
    blocks: list[Any] = []
    for obj in timeline.with_dependencies([root, *targets, *watched]):
        blocks += [obj, obj.data, *(curve.id_data for curve in moving_objects.placing_curves(obj))]
    return {block.session_uid for block in blocks if block}


def _beat_signature(row: Any) -> list[Any]:
    links = row.until, bool(row.linked_id), row_links.linked_index(row), bool(row_links.partner_of(row)), row.is_partner
    conflict = prop_tracks.conflict_of(row.target) if row.kind in PROP_KINDS and row.target else ""
    return [getattr(row, name) for name in BEAT_FIELDS] + ([links, conflict] if any(links) or conflict else [])


def _gesture_signature(row: Any) -> list[Any]:
    """A bake moves the gesture with its beat. That does not change the signature."""
    if row.kind == "LISTEN" and row_links.partner_of(row):
        return [row.kind, row_links.linked_index(row)]
    return [
        row.kind,
        beat_anchors.of_gesture(row) or row.frame_start,
        row.frame_end - row.frame_start,
        row.pose,
        row.region,
    ]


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
