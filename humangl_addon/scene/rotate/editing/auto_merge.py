"""Implements Auto Merge: when a rotation is confirmed, each moved vertex is welded to any vertex that it touches."""

from typing import Any

import bmesh
import bpy
from bmesh.types import BMesh, BMVert


def merge(obj: Any, mesh: BMesh, moved: list[BMVert], is_proportional: bool) -> None:
    settings = bpy.context.scene.tool_settings
    if settings.use_mesh_automerge_and_split:
        # Python cannot split crossing edges and faces. Blender does that after any move, even a move by zero.
        bpy.ops.transform.translate(value=(0, 0, 0), mirror=True, use_proportional_edit=is_proportional)
        return
    visible = [vertex for vertex in mesh.verts if not vertex.hide]
    unmoved = list(set(visible).difference(moved))
    doubles = bmesh.ops.find_doubles(mesh, verts=visible, keep_verts=unmoved, dist=settings.double_threshold)
    if targets := doubles["targetmap"]:
        bmesh.ops.weld_verts(mesh, targetmap=targets)
        mesh.normal_update()
        bmesh.update_edit_mesh(obj.data)
