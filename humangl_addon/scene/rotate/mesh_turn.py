"""Turns the selected vertices, edges and faces in Edit Mode."""

from typing import Any

import bmesh
import numpy as np
from bpy.types import Context
from mathutils import Matrix, Quaternion, Vector

from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.arrays import LocalMatrices, LocalVectors, WorldTurns, WorldVectors
from ...core.rotate.drag import Drag, object_turn
from . import mesh_selection
from .mesh_selection import MeshSelection
from .targets import own_axes, to_world, uses_individual_origins

UNSUPPORTED_SETTINGS = {
    "use_proportional_edit": "Proportional Editing is not supported: turn it off in the header",
    "use_mesh_automerge": "Auto Merge is not supported: turn it off under Options",
    "use_transform_correct_face_attributes": "Correct Face Attributes is not supported: turn it off under Options",
}
# On the cage, these show a vertex away from where it is stored.
DEFORMERS = {
    *("ARMATURE", "CAST", "CORRECTIVE_SMOOTH", "CURVE", "DISPLACE", "HOOK", "LAPLACIANDEFORM", "LAPLACIANSMOOTH"),
    *(
        "LATTICE",
        "MESH_CACHE",
        "MESH_DEFORM",
        "SHRINKWRAP",
        "SIMPLE_DEFORM",
        "SMOOTH",
        "SURFACE_DEFORM",
        "WARP",
        "WAVE",
    ),
}
# Up to this share of a mesh, renewing normals one by one beats renewing them all.
SMALL_SHARE = 0.2


class MeshTurn:
    """FIXED and VIEW. A mesh's own axes are its object's."""

    def __init__(self, context: Context, view: Quaternion) -> None:
        selections = mesh_selection.from_selection(context)
        if not selections:
            raise HumanGLError("Select vertices, edges or faces to rotate")
        pivot = mesh_selection.pivot(context, selections)
        self.view, self.pivot, self.axes = view, Vector(pivot.tolist()), own_axes(selections[0].obj)
        self._is_individual = uses_individual_origins(context)
        self._meshes = [_TurningMesh(each, None if self._is_individual else pivot) for each in selections]
        self._is_turned = False

    def apply(self, context: Context, drag: Drag) -> Vector:
        turn = object_turn(drag, self.view, self.axes)
        in_world = self.axes @ turn if drag.uses_own_axes else turn
        if turn.length == 0:
            self.restore()
            return in_world
        self._is_turned = True
        for mesh in self._meshes:
            mesh.turn(np.array(mesh.axes @ turn if drag.uses_own_axes and self._is_individual else in_world, float))
        return in_world

    def restore(self) -> None:
        for mesh in self._meshes if self._is_turned else ():
            mesh.restore()
        self._is_turned = False

    def commit(self, context: Context) -> bool:
        for mesh in self._meshes:
            mesh.settle()
        return any(mesh.has_moved() for mesh in self._meshes)


class _TurningMesh:
    def __init__(self, selection: MeshSelection, pivot: WorldVectors | None) -> None:
        """With no `pivot`, each island turns about its own centre."""
        self._selection, obj = selection, selection.obj
        self.axes = own_axes(obj)
        self._frame = np.array(obj.matrix_world, float)[:3, :3]
        # A mesh that a zero scale has flattened still turns within its plane.
        self._from_world = np.linalg.pinv(self._frame, 1e-7)
        self._centres: LocalVectors
        if pivot is None:
            centres = selection.island_centres()
            self._centres = centres[0] if (centres == centres[0]).all() else centres
        else:
            self._centres = self._from_world @ (pivot - to_world(obj, np.zeros(3)))
        self._clippers = [m for m in obj.modifiers if m.type == "MIRROR" and m.show_viewport and m.use_clip]
        self._is_one_piece = self._centres.ndim == 1 and not self._clippers and np.linalg.cond(self._frame) < 1e4
        self._bends_faces = not self._is_one_piece or len(selection.vertices) < len(selection.bmesh.verts)
        self._steps: list[LocalMatrices] = []
        self._with_normals: list[Any] = [selection.bmesh]
        if len(selection.vertices) < SMALL_SHARE * len(selection.bmesh.verts):
            faces = {face for vertex in selection.vertices for face in vertex.link_faces}
            # A vertex takes its normal from its faces, so those come first.
            self._with_normals = [*faces, *{v for face in faces for v in face.verts}.union(selection.vertices)]

    def turn(self, turn: WorldTurns) -> None:
        selection = self._selection
        linear = np.eye(3) + self._from_world @ (rot.to_matrix(rot.exp(turn)) - np.eye(3)) @ self._frame
        shifts = self._centres - self._centres @ linear.T
        if self._is_one_piece:
            # Several times as fast as handing Blender new numbers for each vertex.
            matrix = np.eye(4)
            matrix[:3, :3], matrix[:3, 3] = linear, shifts
            self._transform(matrix @ np.linalg.inv(self._steps[-1]) if self._steps else matrix)
            self._steps.append(matrix)
        else:
            points = selection.points @ linear.T + shifts
            for mirror in self._clippers:
                points = _clipped(mirror, selection.points, points)
            self._write(zip(*points.T.tolist()))
        self._show()

    def settle(self) -> None:
        """Takes out the rounding that has built up from step to step."""
        if len(self._steps) > 1:
            self._write(self._selection.starts)
            self._transform(self._steps[-1])
            self._show()

    def restore(self) -> None:
        self._write(self._selection.starts)
        self._steps.clear()
        self._show()

    def has_moved(self) -> bool:
        return any(vertex.co != start for vertex, start in zip(self._selection.vertices, self._selection.starts))

    def _transform(self, matrix: LocalMatrices) -> None:
        self._selection.bmesh.transform(Matrix(matrix.tolist()), filter={"SELECT"})

    def _write(self, positions: Any) -> None:
        for vertex, position in zip(self._selection.vertices, positions):
            vertex.co = position

    def _show(self) -> None:
        for each in self._with_normals:
            each.normal_update()
        bmesh.update_edit_mesh(self._selection.obj.data, loop_triangles=self._bends_faces, destructive=False)


def _clipped(mirror: Any, before: LocalVectors, after: LocalVectors) -> LocalVectors:
    """A Mirror modifier's Clipping: no vertex leaves its plane or passes through it."""
    obj = mirror.id_data
    space = np.array(
        mirror.mirror_object.matrix_world.inverted_safe() @ obj.matrix_world if mirror.mirror_object else Matrix(),
        float,
    )
    old, new = (points @ space[:3, :3].T + space[:3, 3] for points in (before, after))
    is_held = ((np.abs(old) <= mirror.merge_threshold) | (old * new < 0)) & np.array(mirror.use_axis[:])
    return np.asarray(after - (new * is_held) @ np.linalg.pinv(space[:3, :3]).T)


def obstacle(context: Context) -> str | None:
    for setting, reason in UNSUPPORTED_SETTINGS.items():
        if getattr(context.scene.tool_settings, setting):
            return reason
    return next(filter(None, map(_object_obstacle, mesh_selection.edited_objects(context))), None)


def _object_obstacle(obj: Any) -> str | None:
    if obj.data.use_mirror_x or obj.data.use_mirror_y or obj.data.use_mirror_z:
        return f'Mesh Symmetry is not supported: turn it off for "{obj.name}"'
    if obj.active_shape_key and obj.active_shape_key.lock_shape:
        return f'The shape key "{obj.active_shape_key.name}" of "{obj.name}" is locked'
    deformer = None
    for modifier in obj.modifiers:
        if modifier.show_viewport and modifier.show_in_editmode:
            deformer = modifier if modifier.type in DEFORMERS else deformer
            if deformer and modifier.show_on_cage:
                return f'A cage that "{deformer.name}" deforms is not supported: turn off On Cage for "{modifier.name}"'
    return None
