"""Corrects for modifiers that are shown On Cage, which Blender calls "crazy space".

A vertex on a posed limb must rotate as the screen shows it, not as it is stored. Like Blender, this module corrects
only for armatures and shape keys.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import takewhile
from typing import Any

import bmesh
import numpy as np
from bmesh.types import BMesh, BMVert
from bpy.types import Context

from ....core.math import rotations as rot
from ....core.math.arrays import Bases, LocalVectors
from .points import axes_from, read

# The vertices are moved by this fraction of the mesh's size, to measure how the deformed cage responds.
FINITE_DIFFERENCE_STEP = 0.05


def deformations(context: Context, obj: Any, mesh: BMesh, vertices: Sequence[BMVert]) -> Bases | None:
    """Returns a matrix for each vertex, from its stored space to world space, or None if no correction is needed."""
    shown = [each for each in obj.modifiers if each.show_viewport and each.show_in_editmode]
    last_on_cage = max((number for number, each in enumerate(shown) if each.show_on_cage), default=-1)
    leading_armatures = list(takewhile(_is_armature, shown[: last_on_cage + 1]))
    has_later_armature = any(map(_is_armature, shown[len(leading_armatures) : last_on_cage + 1]))
    has_shape_keys = obj.use_shape_key_edit_mode and obj.data.shape_keys
    if not (leading_armatures or has_later_armature or has_shape_keys):
        return None
    mesh.verts.index_update()
    rows, to_world = [vertex.index for vertex in vertices], np.array(obj.matrix_world)[:3, :3]
    posed, jacobians = np.array([vertex.co for vertex in mesh.verts]), np.eye(3)
    if leading_armatures or has_shape_keys:
        with _switched_off(shown[len(leading_armatures) :]):
            posed, jacobians = _jacobians(context, obj, mesh)
    if not has_later_armature:
        return np.asarray(to_world @ jacobians[rows])
    subdivisions = [each for each in shown[: last_on_cage + 1] if each.type == "SUBSURF"]
    with _switched_off([*subdivisions[:1], *shown[last_on_cage + 1 :]]):
        corner_rotations = _corner_rotations(mesh, posed, _cage_of(context, obj, len(posed)))
    return np.asarray(
        (jacobians @ corner_rotations @ to_world if jacobians.ndim > 2 else to_world @ corner_rotations)[rows]
    )


def _is_armature(modifier: Any) -> bool:
    return bool(modifier.type == "ARMATURE" and modifier.object)


@contextmanager
def _switched_off(modifiers: Sequence[Any]) -> Iterator[None]:
    with ExitStack() as cleanup:
        for modifier in modifiers:
            cleanup.callback(setattr, modifier, "show_in_editmode", True)
            modifier.show_in_editmode = False
        yield


def _cage_of(context: Context, obj: Any, count: int) -> LocalVectors:
    """Returns the first `count` evaluated vertices. Modifiers that add vertices put them after the mesh's own."""
    evaluated = obj.evaluated_get(context.evaluated_depsgraph_get())
    points = read(evaluated.to_mesh().vertices, "co", 3).astype(float)
    evaluated.to_mesh_clear()
    return np.resize(points, (count, 3))


def _jacobians(context: Context, obj: Any, mesh: BMesh) -> tuple[LocalVectors, Bases]:
    """Returns the cage's positions, and the Jacobian of each by its stored position, from finite differences."""
    stored = np.array([vertex.co for vertex in mesh.verts])
    step, cages = FINITE_DIFFERENCE_STEP * (float(np.abs(stored).max()) or 1), []
    for offset in (*np.eye(3) * step, np.zeros(3)):
        for vertex, position in zip(mesh.verts, (stored + offset).tolist()):
            vertex.co = position
        bmesh.update_edit_mesh(obj.data, loop_triangles=False, destructive=False)
        cages.append(_cage_of(context, obj, len(stored)))
    # The last pass had no offset, so it has also put the vertices back.
    *shifted, unshifted = cages
    return unshifted, np.stack([cage - unshifted for cage in shifted], axis=-1) / step


def _corner_rotations(mesh: BMesh, before: LocalVectors, after: LocalVectors) -> Bases:
    """Returns, for each vertex, the rotation of its first face corner from `before` to `after`."""
    corners: dict[int, tuple[int, int, int]] = {}
    for loop in (loop for face in mesh.faces for loop in face.loops):
        own = loop.vert.index
        corners.setdefault(own, (own, loop.link_loop_next.vert.index, loop.link_loop_prev.vert.index))
    matrices, rows = np.tile(np.eye(3), (len(before), 1, 1)), np.array(list(corners.values()), int).reshape(-1, 3)

    def axes(points: LocalVectors) -> Bases:
        own, following, preceding = points[rows.T]
        return axes_from(rot.cross(following - own, preceding - own), following - own)

    matrices[rows[:, 0]] = axes(after) @ axes(before).swapaxes(1, 2)
    return matrices
