"""Holds all the figures of a scene as arrays, for work on many figures at once."""

from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...core.body.humanoid import HANDS
from ...core.body.presets import BODIES
from ...core.body.surfaces import CUBE, Surface
from ...core.gl import hierarchy
from ...core.gl.hierarchy import Hierarchy
from ...core.math.arrays import Colors, Indices, Scalars, WorldMatrices
from ..bulk_access import BulkAccess, CollectionAccess
from . import characters, figures, painting
from .figures import BOX, ROOT
from .materials import FACE_SLOT
from .measurements import applied_to_mesh

NO_MATERIAL_COLOR = (0.8, 0.8, 0.8, 1.0)  # linear RGBA


class FigureArrays:
    """This class refers to objects, so it must not outlive an undo or a file load. `figure_cache` drops it then."""

    def __init__(self, scene: Scene) -> None:
        self.children = figures.children_by_parent()
        self.roots = [obj for obj in scene.objects if figures.role(obj) == ROOT]
        self.nodes = list(self.roots)
        parents, roots, boxes, levels = [-1] * len(self.roots), list(range(len(self.roots))), [], []
        start = 0
        # A breadth-first search makes each level of the hierarchy one slice of `nodes`.
        while start < len(self.nodes):
            end = len(self.nodes)
            levels.append(slice(start, end))
            for parent in range(start, end):
                for child in self.children.get(self.nodes[parent], ()):
                    kind = figures.role(child)
                    # A user's own object is included only if it has children, which may be parts of the figure.
                    if kind == ROOT or (kind is None and child not in self.children):
                        continue
                    if kind == BOX:
                        boxes.append(len(self.nodes))
                    self.nodes.append(child)
                    parents.append(parent)
                    roots.append(roots[parent])
            start = end
        self.tree = Hierarchy(np.array(parents, int), levels, np.array(roots, int), np.array(boxes, int))
        self.boxes = [self.nodes[node] for node in boxes]
        self.index = {obj: node for node, obj in enumerate(self.nodes)}
        self.root_of_box = self.tree.roots[self.tree.boxes]

        object_rows = {obj: row for row, obj in enumerate(bpy.data.objects)}
        indices = np.array([object_rows[obj] for obj in self.nodes], int)
        self.node_access = CollectionAccess(self.nodes, bpy.data.objects, indices)
        self.box_access = CollectionAccess(self.boxes, bpy.data.objects, indices[self.tree.boxes])
        self.root_access = BulkAccess(self.roots)

    def computed_matrices(self, formula: str) -> WorldMatrices:
        """Computes each box's world matrix from the channels. Only the roots' matrices come from Blender."""
        compute = hierarchy.flat if formula == "FLAT" else hierarchy.nested
        inverses = self.node_access.matrices("matrix_parent_inverse")
        return self._of_unit_cubes(compute(self.tree, self.placements(), self.node_access.channels(), inverses))

    def placements(self) -> WorldMatrices:
        return self.root_access.matrices("matrix_world")

    def blender_matrices(self) -> WorldMatrices:
        return self._of_unit_cubes(self.box_access.matrices("matrix_world"))

    @cached_property
    def applied(self) -> dict[Object, Matrix]:
        """Holds the transform that Ctrl+A has moved into the mesh, for each box that has one."""
        return {box: matrix for box in self.boxes if figures.joint_of(box) and (matrix := applied_to_mesh(box))}

    def _of_unit_cubes(self, matrices: WorldMatrices) -> WorldMatrices:
        for row, box in enumerate(self.boxes if self.applied else ()):
            if box in self.applied:
                matrices[row] = matrices[row] @ np.array(self.applied[box])
        return matrices

    @cached_property
    def colors(self) -> Colors:
        """Holds two colours for each box: that of its sides and that of its front."""
        return np.array([box_colors(box) for box in self.boxes], np.float32)

    @cached_property
    def surfaces(self) -> list[Surface]:
        """Holds the surface shape of each box."""
        return [surface_of(box, self.roots[root]) for box, root in zip(self.boxes, self.root_of_box)]

    @cached_property
    def boxes_by_surface(self) -> dict[Surface, Indices]:
        rows: dict[Surface, list[int]] = {}
        for row, surface in enumerate(self.surfaces):
            rows.setdefault(surface, []).append(row)
        return {surface: np.array(found) for surface, found in rows.items()}

    @cached_property
    def pinned_boxes(self) -> list[Object]:
        """Holds the boxes of the parts that are pinned, or have been attached to something."""
        joints = ((box, figures.data(joint)) for box in self.boxes if (joint := figures.joint_of(box)))
        return [box for box, stored in joints if stored.pinned or stored.attached_to]

    @cached_property
    def hands_with_props(self) -> dict[Object, Object]:
        """Maps the joint of each hand that holds something to the hand's box."""
        joints = ((box, joint) for box in self.boxes if (joint := figures.joint_of(box)))
        hands = ((box, joint) for box, joint in joints if figures.data(joint).part in HANDS)
        return {joint: box for box, joint in hands if not all(map(figures.role, self.children[joint]))}

    @cached_property
    def roots_with_characters(self) -> list[Object]:
        return list(filter(characters.has_character_shape, self.roots))

    @property
    def heights(self) -> Scalars:
        return np.array([figures.data(root).shape[0] for root in self.roots])

    def has_same_parent(self, obj: Object) -> bool:
        parent = self.tree.parents[self.index[obj]]
        return bool(parent < 0 or self.nodes[parent] == obj.parent)


def surface_of(box: Object, root: Object | None = None) -> Surface:
    """Returns the shape that the figure's body gives this box, or the cube if the body or the part is unknown."""
    joint, root = figures.joint_of(box), root or figures.root_of(box)
    body = BODIES.get(figures.data(root).preset) if figures.role(root) == ROOT else None
    part = body.parts.get(figures.data(joint).part) if body and joint else None
    return part.surface if part else CUBE


def box_colors(box: Object) -> tuple[Any, Any]:
    """Returns the colour of the box's sides and the colour of its front."""
    colors = [slot.material.diffuse_color[:] if slot.material else NO_MATERIAL_COLOR for slot in box.material_slots]
    sides = colors[0] if colors else NO_MATERIAL_COLOR
    shows_face = len(colors) > FACE_SLOT and (joint := figures.joint_of(box)) and painting.has_face(joint)
    return sides, colors[FACE_SLOT] if shows_face else sides
