"""Decides which figures must be scheduled together, and digests what each figure's motion depends on.

A figure *needs* those that its rows refer to, and those that use the same prop, seat or surface. Its *cast* adds the
figures whose ways come near, because they may have to give way.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from bpy.types import Object

from ...core.actions.presence import Presence
from ...core.actions.script import PROP_KINDS, SEATING_KINDS
from .. import units
from ..figure import figures
from ..figure.figures import Figure, data
from ..world.scene_set import SceneSet
from . import bake_inputs, bake_record, row_links, sketches
from .bystanders import Bystanders, disc_joints
from .signatures import digest_of, placement_signature, rounded

# In a larger group, figures do not give way to each other. A bake of it would take too long.
MAX_CAST = 24  # figures
# Figures that have one of these beats with the same target are scheduled together.
SHARING_KINDS = (*PROP_KINDS, *SEATING_KINDS, "PUT_DOWN")


class Casting:
    """It holds references to objects, so it must not be kept after the scene changes."""

    def __init__(self, scene_set: SceneSet, directed: Iterable[Figure]) -> None:
        self.scene_set, self.scene = scene_set, scene_set.context.scene
        self.metres_per_unit = units.metres_per_unit(self.scene)
        # A linked figure is directed in its own file, so it only plays what it has.
        self.figures = {each.root: each for each in directed if not (each.root.library or each.root.override_library)}
        self._digests: dict[Object, str] = {}
        self._datablocks: dict[Object, set[int]] = {}
        self._needs: dict[Object, set[Object]] = {}
        self._sketches: dict[Object, str] = {}
        self._roots_by_cell: dict[int, set[Object]] | None = None
        self._neighbours: dict[Object, set[Object]] = {}

    @cached_property
    def bystanders(self) -> Bystanders:
        return Bystanders(self.scene_set, [root for root in self.scene_set.figure_roots if root not in self.figures])

    @cached_property
    def users(self) -> dict[Object, dict[Object, set[str]]]:
        """Each shared object has the roots that use it, with the kinds of their beats."""
        found: dict[Object, dict[Object, set[str]]] = defaultdict(lambda: defaultdict(set))
        for root in self.figures:
            for row in (each for each in data(root).beats if each.kind in SHARING_KINDS and each.target):
                found[row.target][root].add(row.kind)
        return dict(found)

    def used_as(self, *kinds: str) -> list[Object]:
        return [obj for obj, users in self.users.items() if any(not each.isdisjoint(kinds) for each in users.values())]

    @cached_property
    def door_pieces(self) -> set[Object]:
        return {each for door in self.used_as("OPEN") for each in (door, *self.scene_set.descendants_of(door))}

    def needed_by(self, root: Object) -> frozenset[Object]:
        """Returns the figure and all that it needs, directly or not."""
        return _closure(root, self._direct_needs)

    def partners_of(self, root: Object) -> list[Object]:
        """Returns the figures whose keys must match this one's, because they share a beat or a prop with it."""

        def direct_partners(each: Object) -> set[Object]:
            rows = [row for row in data(each).beats if row.target]
            found = {row.target for row in rows if row_links.partner_of(row)}
            found.update(user for row in rows if row.kind in PROP_KINDS for user in self.users.get(row.target, ()))
            return found & self.figures.keys()

        return sorted(_closure(root, direct_partners) - {root}, key=lambda each: each.name)

    def cast_of(self, root: Object) -> frozenset[Object]:
        if len(self.figures) < 2:
            return frozenset([root])
        cast = _closure(root, lambda each: self._direct_needs(each) | self._near(each), MAX_CAST)
        return cast if len(cast) <= MAX_CAST else self.needed_by(root)

    def standing_by(self, cast: Iterable[Object]) -> list[Presence]:
        """Returns the still figures that are near to the ways of the cast, in an order that names do not change."""
        found = {
            root: each for member in cast for root, each in self.bystanders.on_the_way(self.sketch_of(member)).items()
        }
        return sorted(found.values(), key=lambda each: each.points.tolist())

    def sketch_of(self, root: Object) -> str:
        if root not in self._sketches:
            self._sketches[root] = sketches.of_root(root, self.metres_per_unit)
        return self._sketches[root]

    def set_sketch(self, root: Object, text: str) -> None:
        """Uses this sketch from now on. Only the figure's own bake stores it."""
        if text != self.sketch_of(root):
            self._sketches[root], self._roots_by_cell = text, None
            self._neighbours.clear()

    def direction_of(self, root: Object) -> str:
        """Returns a digest of the rows, bodies and targets of the figure and of those that it needs."""
        others = sorted(self._digest_of(each) for each in self.needed_by(root) - {root})
        return digest_of(self._digest_of(root), others) if others else self._digest_of(root)

    def company_of(self, root: Object) -> str:
        """Returns a digest of the figures that only come near. It is empty if there are none."""
        cast = self.cast_of(root)
        near = sorted(self._digest_of(each) for each in cast - self.needed_by(root))
        standing = [(rounded(each.points), rounded(each.radii)) for each in self.standing_by(cast)]
        return digest_of(near, standing) if near or standing else ""

    def datablocks_of(self, root: Object) -> set[int]:
        """Returns the session ids of what the two digests read, except the figure's own joints."""
        found: set[int] = set()
        for member in (cast := self.cast_of(root)):
            if member not in self._datablocks:
                watched = [joint for other in self._played_targets(member) for joint in disc_joints(other)]
                self._datablocks[member] = bake_inputs.datablocks_of(member, watched)
            found |= self._datablocks[member]
        near = (other for member in cast for other in self.bystanders.on_the_way(self.sketch_of(member)))
        return found | {obj.session_uid for other in near for obj in (other, *disc_joints(other))}

    def forget_digests(self, roots: Iterable[Object]) -> None:
        for root in roots:
            self._digests.pop(root, None)

    def _digest_of(self, root: Object) -> str:
        if root not in self._digests:
            figure = self.figures.get(root) or figures.figure_of(root)
            digest = bake_inputs.direction_digest(figure, bake_record.timing_of(self.scene), self.scene_set.visibility)
            seats = (row.target for row in data(root).beats if row.kind in SEATING_KINDS and row.target)
            others = [rounded(hips) for seat in seats for hips in self.bystanders.sitting_on(seat)]
            others += [
                placement_signature(joint) for other in self._played_targets(root) for joint in disc_joints(other)[:2]
            ]
            self._digests[root] = digest_of(digest, others) if others else digest
        return self._digests[root]

    def _played_targets(self, root: Object) -> list[Object]:
        """Returns the target figures that are not scheduled."""
        targets = map(row_links.figure_of, (*data(root).beats, *data(root).gestures))
        return [other for other in targets if other and other not in self.figures]

    def _direct_needs(self, root: Object) -> set[Object]:
        if root not in self._needs:
            rows = [
                row for row in (*data(root).beats, *data(root).gestures) if row.target and row_links.has_target(row)
            ]
            found = {other for other in map(row_links.figure_of, rows) if other and other in self.figures}
            for row in rows:
                users = self.users.get(row.target, {})
                found.update(
                    each for each, kinds in users.items() if row.kind in SHARING_KINDS or kinds & set(PROP_KINDS)
                )
            self._needs[root] = found
        return self._needs[root]

    def _near(self, root: Object) -> set[Object]:
        if self._roots_by_cell is None:
            self._roots_by_cell = defaultdict(set)
            for each in self.figures:
                for cell in sketches.cells_of(self.sketch_of(each)):
                    self._roots_by_cell[cell].add(each)
        if root not in self._neighbours:
            groups = (self._roots_by_cell[cell] for cell in sketches.cells_of(self.sketch_of(root)))
            self._neighbours[root] = set[Object]().union(*groups)
        return self._neighbours[root]


def _closure(root: Object, links_of: Callable[[Object], set[Object]], limit: float = float("inf")) -> frozenset[Object]:
    """Returns everything that links lead to. It stops early once that is more than `limit`."""
    found, queue = {root}, [root]
    while queue and len(found) <= limit:
        queue += (new := links_of(queue.pop()) - found)
        found |= new
    return frozenset(found)
