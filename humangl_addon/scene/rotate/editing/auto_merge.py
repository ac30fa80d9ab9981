"""Auto Merge: when a turn is confirmed, each moved vertex is welded to any that it has come to."""

from typing import Any

import bmesh
import bpy
from bmesh.types import BMesh, BMVert


def merge(obj: Any, mesh: BMesh, moved: list[BMVert], is_proportional: bool) -> None:
    settings = bpy.context.scene.tool_settings
    if settings.use_mesh_automerge_and_split:
        # Python cannot split edges and faces where they cross. Blender does so after any move, even one of nothing.
        bpy.ops.transform.translate(value=(0, 0, 0), mirror=True, use_proportional_edit=is_proportional)
        return
    shown = [vertex for vertex in mesh.verts if not vertex.hide]
    still = list(set(shown).difference(moved))
    doubles = bmesh.ops.find_doubles(mesh, verts=shown, keep_verts=still, dist=settings.double_threshold)
    if targets := doubles["targetmap"]:
        bmesh.ops.weld_verts(mesh, targetmap=targets)
        mesh.normal_update()
        bmesh.update_edit_mesh(obj.data)
