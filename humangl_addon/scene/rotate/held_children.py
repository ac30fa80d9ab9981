"""Affect Only Parents: children that are not selected stay where they are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from bpy.types import Context, Object, ViewLayer
from mathutils import Matrix

from ..figure import figures
from .object_targets import is_movable, stand_in


@dataclass(frozen=True)
class _Child:
    obj: Object
    parent_inverse: Matrix
    world: Matrix
    # A selected object below a held one still goes with this, its selected ancestor.
    leader: Object | None
    leader_world: Matrix


class HeldChildren:
    """Holds them by their parent inverses, which leaves their channels and keys alone."""

    def __init__(self, context: Context, turned: Sequence[Object]) -> None:
        targets, selected = set(turned), set(map(stand_in, context.selected_objects))
        self._by_depth: dict[int, list[_Child]] = defaultdict(list)
        for obj in context.view_layer.objects:
            if obj.parent is None or obj in targets or stand_in(obj) != obj or not is_movable(obj):
                continue
            if (obj in selected) == (stand_in(obj.parent) in selected):
                continue
            above = list(figures.ancestors(obj))
            leader = next((a for a in above if a in targets), None) if obj in selected else None
            frozen = (obj.matrix_parent_inverse.copy(), obj.matrix_world.copy())
            self._by_depth[len(above)].append(_Child(obj, *frozen, leader, (leader or obj).matrix_world.copy()))

    def hold(self, view_layer: ViewLayer) -> None:
        self.restore()
        for depth in sorted(self._by_depth):
            view_layer.update()
            for child in self._by_depth[depth]:
                goal, basis = child.world, child.obj.matrix_basis
                if child.leader:
                    goal = child.leader.matrix_world @ child.leader_world.inverted_safe() @ goal
                correction = child.obj.matrix_world.inverted_safe() @ goal
                child.obj.matrix_parent_inverse = child.parent_inverse @ basis @ correction @ basis.inverted_safe()

    def restore(self) -> None:
        for children in self._by_depth.values():
            for child in children:
                child.obj.matrix_parent_inverse = child.parent_inverse
