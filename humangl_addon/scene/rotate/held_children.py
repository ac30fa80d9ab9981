"""Implements Affect Only Parents, which keeps unselected children where they are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from bpy.types import Context, Object, ViewLayer
from mathutils import Matrix

from ..figure import figures
from .object_targets import is_movable, joint_or_self


@dataclass(frozen=True)
class _Child:
    obj: Object
    parent_inverse: Matrix
    world: Matrix
    # A selected object below a held object must still move with this ancestor.
    selected_ancestor: Object | None
    ancestor_world: Matrix


class HeldChildren:
    """Holds the children in place by changing their parent inverses, which leaves their channels and keys alone."""

    def __init__(self, context: Context, turned: Sequence[Object]) -> None:
        targets, selected = set(turned), set(map(joint_or_self, context.selected_objects))
        self._by_depth: dict[int, list[_Child]] = defaultdict(list)
        for obj in context.view_layer.objects:
            if obj.parent is None or obj in targets or joint_or_self(obj) != obj or not is_movable(obj):
                continue
            if (obj in selected) == (joint_or_self(obj.parent) in selected):
                continue
            ancestors = list(figures.ancestors(obj))
            selected_ancestor = next((each for each in ancestors if each in targets), None) if obj in selected else None
            parent_inverse, world = obj.matrix_parent_inverse.copy(), obj.matrix_world.copy()
            ancestor_world = (selected_ancestor or obj).matrix_world.copy()
            self._by_depth[len(ancestors)].append(_Child(obj, parent_inverse, world, selected_ancestor, ancestor_world))

    def hold(self, view_layer: ViewLayer) -> None:
        self.restore()
        for depth in sorted(self._by_depth):
            view_layer.update()
            for child in self._by_depth[depth]:
                goal, basis = child.world, child.obj.matrix_basis
                if child.selected_ancestor:
                    goal = child.selected_ancestor.matrix_world @ child.ancestor_world.inverted_safe() @ goal
                correction = child.obj.matrix_world.inverted_safe() @ goal
                child.obj.matrix_parent_inverse = child.parent_inverse @ basis @ correction @ basis.inverted_safe()

    def restore(self) -> None:
        for children in self._by_depth.values():
            for child in children:
                child.obj.matrix_parent_inverse = child.parent_inverse
