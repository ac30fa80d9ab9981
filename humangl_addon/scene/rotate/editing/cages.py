"""Modifiers that are shown On Cage. A vertex on a posed limb must turn as the screen shows it, not as it is stored.

Blender corrects for armatures and shape keys, and for nothing else.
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

# Of the mesh's size: how far the vertices are nudged, to see how an armature answers.
NUDGE = 0.05


def deformations(context: Context, obj: Any, mesh: BMesh, vertices: Sequence[BMVert]) -> Bases | None:
    """For each of the vertices, from its stored space to the world. It is None if there is nothing to correct."""
    shown = [each for each in obj.modifiers if each.show_viewport and each.show_in_editmode]
    last = max((number for number, each in enumerate(shown) if each.show_on_cage), default=-1)
    leading = list(takewhile(_is_armature, shown[: last + 1]))
    has_later = any(map(_is_armature, shown[len(leading) : last + 1]))
    has_shape_keys = obj.use_shape_key_edit_mode and obj.data.shape_keys
    if not (leading or has_later or has_shape_keys):
        return None
    mesh.verts.index_update()
    rows, to_world = [vertex.index for vertex in vertices], np.array(obj.matrix_world)[:3, :3]
    posed, stretches = np.array([vertex.co for vertex in mesh.verts]), np.eye(3)
    if leading or has_shape_keys:
        with _switched_off(shown[len(leading) :]):
            posed, stretches = _jacobians(context, obj, mesh)
    if not has_later:
        return np.asarray(to_world @ stretches[rows])
    smoothing = [each for each in shown[: last + 1] if each.type == "SUBSURF"]
    with _switched_off([*smoothing[:1], *shown[last + 1 :]]):
        turns = _corner_turns(mesh, posed, _cage_of(context, obj, len(posed)))
    return np.asarray((stretches @ turns @ to_world if stretches.ndim > 2 else to_world @ turns)[rows])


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
    """Modifiers that add vertices put them after the mesh's own."""
    evaluated = obj.evaluated_get(context.evaluated_depsgraph_get())
    points = read(evaluated.to_mesh().vertices, "co", 3).astype(float)
    evaluated.to_mesh_clear()
    return np.resize(points, (count, 3))


def _jacobians(context: Context, obj: Any, mesh: BMesh) -> tuple[LocalVectors, Bases]:
    """Returns the cage, and how it moves with each vertex, by finite differences."""
    stored = np.array([vertex.co for vertex in mesh.verts])
    step, cages = NUDGE * (float(np.abs(stored).max()) or 1), []
    for nudge in (*np.eye(3) * step, np.zeros(3)):
        for vertex, position in zip(mesh.verts, (stored + nudge).tolist()):
            vertex.co = position
        bmesh.update_edit_mesh(obj.data, loop_triangles=False, destructive=False)
        cages.append(_cage_of(context, obj, len(stored)))
    return cages[3], np.stack([cage - cages[3] for cage in cages[:3]], axis=-1) / step


def _corner_turns(mesh: BMesh, before: LocalVectors, after: LocalVectors) -> Bases:
    """How the first face corner at each vertex has turned."""
    corners: dict[int, tuple[int, int, int]] = {}
    for loop in (loop for face in mesh.faces for loop in face.loops):
        own = loop.vert.index
        corners.setdefault(own, (own, loop.link_loop_next.vert.index, loop.link_loop_prev.vert.index))
    turns, rows = np.tile(np.eye(3), (len(before), 1, 1)), np.array(list(corners.values()), int).reshape(-1, 3)

    def axes(points: LocalVectors) -> Bases:
        own, following, preceding = points[rows.T]
        return axes_from(rot.cross(following - own, preceding - own), following - own)

    turns[rows[:, 0]] = axes(after) @ axes(before).swapaxes(1, 2)
    return turns
