"""Builds one mesh with every pose of every look. Its object is in no scene: only the crowd's node tree uses it."""

import json
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...core.body.body import FACE
from ...core.body.proportions import Shape
from ...core.crowd.loops import BODY, Look, Loop
from ...core.math import cube
from ..figure import materials, meshes, unused_data, versioning
from ..figure.crowd_lookup import RECIPE_PROPERTY
from . import node_trees

NAME = f"{meshes.PREFIX}Crowd"


def new_tree(loops: Sequence[Loop], motion: str, fps: float, old_tree: Any = None) -> Any:
    """Returns a node tree that plays these loops, and makes its pose mesh. It reuses the materials of `old_tree`."""
    old_poses: Any = next(iter(_objects_used_by(old_tree)), None) if old_tree else None
    poses = bpy.data.objects.new(f"{NAME} Poses", _mesh_of(loops, old_poses.data.materials if old_poses else []))
    modifier: Any = poses.modifiers.new("Poses", "NODES")
    modifier.node_group = node_trees.splitting_tree(poses.name, len(BODY.table) * len(cube.FACES))
    tree = node_trees.playing_tree(NAME, poses)
    tree[RECIPE_PROPERTY] = recipe(loops, motion, fps)
    return tree


def _objects_used_by(tree: Any) -> set[Object]:
    return {node.inputs["Object"].default_value for node in tree.nodes if node.type == "OBJECT_INFO"}


def recipe(loops: Sequence[Loop], motion: str, fps: float) -> str:
    """Returns JSON that says what a tree was built from."""
    starts = np.cumsum([0, *(loop.clip.frame_count for loop in loops)]).tolist()
    looks = {start: vars(loop.look) | {"shape": loop.look.shape._asdict()} for start, loop in zip(starts, loops)}
    return json.dumps({"motion": motion, "fps": fps, "looks": looks, "format": versioning.FORMAT})


def stored_look(tree: Any, loop_start: int) -> tuple[Look, str, float]:
    """Returns the look, the motion and the frame rate of the loop that starts at this pose."""
    stored = json.loads(tree[RECIPE_PROPERTY])
    look = stored["looks"][str(loop_start)]
    return Look(Shape(**look["shape"]), look["colors"], look["speed"]), stored["motion"], stored["fps"]


def release(tree: Any) -> None:
    """Removes a playing tree and its pose mesh, unless another crowd uses them."""
    if tree.users or tree.library:
        return
    held = _objects_used_by(tree)
    bpy.data.node_groups.remove(tree)
    for poses in held:
        if poses and not poses.users and poses.name.startswith(NAME):
            mesh: Any = poses.data
            groups = {group for modifier in poses.modifiers if (group := getattr(modifier, "node_group", None))}
            paints = materials.used_by([poses])
            bpy.data.objects.remove(poses)
            unused_data.remove_unused([mesh, *groups], lambda block: block.name.startswith(NAME))
            materials.release(paints)


def _mesh_of(loops: Sequence[Loop], old_materials: Any) -> Mesh:
    """Builds the mesh. The looks always come in the same order, so each old material slot keeps its colour."""
    mesh, paints, slots, face_slots = (
        bpy.data.meshes.new(f"{NAME} Poses"),
        materials.MaterialPool(),
        dict[Any, int](),
        [],
    )
    for loop in loops:
        colors = [
            loop.look.colors[FACE if part.has_face and face == cube.FRONT_FACE else part.name]
            for part in BODY.table
            for face in range(len(cube.FACES))
        ]
        face_slots.append(np.tile([slots.setdefault(color, len(slots)) for color in colors], loop.clip.frame_count))
    for color, slot in slots.items():
        mesh.materials.append(old_materials[slot] if slot < len(old_materials) else paints.material(color))
    boxes = np.concatenate([loop.corners for loop in loops]).reshape(-1, len(cube.CORNERS), 3)
    faces = (np.arange(len(boxes))[:, None, None] * len(cube.CORNERS) + cube.FACES).reshape(-1, 4)
    mesh.vertices.add(boxes.size // 3)
    mesh.loops.add(faces.size)
    mesh.polygons.add(len(faces))
    columns: Any = mesh.attributes
    columns["position"].data.foreach_set("vector", boxes.astype(np.float32).ravel())
    columns[".corner_vert"].data.foreach_set("value", faces.astype(np.int32).ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, faces.size, 4, dtype=np.int32))
    columns.new("material_index", "INT", "FACE").data.foreach_set("value", np.concatenate(face_slots).astype(np.int32))
    mesh.update(calc_edges=True)
    mesh.shade_flat()
    return mesh
