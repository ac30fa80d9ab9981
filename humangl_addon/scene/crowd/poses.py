"""Every pose of every look, as one mesh. Its object is in no scene: only the crowd's node tree holds it."""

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
from ..figure import leftovers, materials, meshes
from . import nodes
from .finding import RECIPE

NAME = f"{meshes.PREFIX}Crowd"


def new_tree(loops: Sequence[Loop], motion: str, fps: float) -> Any:
    """The tree that plays these loops, with all that it needs."""
    poses = bpy.data.objects.new(f"{NAME} Poses", _mesh_of(loops))
    modifier: Any = poses.modifiers.new("Poses", "NODES")
    modifier.node_group = nodes.splitting_tree(poses.name, len(BODY.table) * len(cube.FACES))
    return _playing(poses, recipe(loops, motion, fps))


def renewed(tree: Any) -> Any:
    """Today's tree, for the same poses and materials."""
    return _playing(next(iter(_held_by(tree))), tree[RECIPE])


def _playing(poses: Object, stored_recipe: str) -> Any:
    tree = nodes.playing_tree(NAME, poses)
    tree[RECIPE] = stored_recipe
    return tree


def _held_by(tree: Any) -> set[Object]:
    return {node.inputs["Object"].default_value for node in tree.nodes if node.type == "OBJECT_INFO"}


def recipe(loops: Sequence[Loop], motion: str, fps: float) -> str:
    starts = np.cumsum([0, *(loop.clip.frame_count for loop in loops)]).tolist()
    looks = {start: vars(loop.look) | {"shape": loop.look.shape._asdict()} for start, loop in zip(starts, loops)}
    return json.dumps({"motion": motion, "fps": fps, "looks": looks})


def look_at(tree: Any, loop_start: int) -> tuple[Look, str, float]:
    """With its motion and its frame rate."""
    stored = json.loads(tree[RECIPE])
    look = stored["looks"][str(loop_start)]
    return Look(Shape(**look["shape"]), look["colors"], look["speed"]), stored["motion"], stored["fps"]


def release(tree: Any) -> None:
    """Removes a playing tree and what it holds, unless another crowd uses them."""
    if tree.users or tree.library:
        return
    held = _held_by(tree)
    bpy.data.node_groups.remove(tree)
    for poses in held:
        if poses and not poses.users and poses.name.startswith(NAME):
            mesh: Any = poses.data
            groups = {group for modifier in poses.modifiers if (group := getattr(modifier, "node_group", None))}
            paints = materials.used_by([poses])
            bpy.data.objects.remove(poses)
            leftovers.clear_away([mesh, *groups], lambda block: block.name.startswith(NAME))
            materials.release(paints)


def _mesh_of(loops: Sequence[Loop]) -> Mesh:
    mesh, paints, slots, face_slots = bpy.data.meshes.new(f"{NAME} Poses"), materials.Paints(), dict[Any, int](), []
    for loop in loops:
        colors = [
            loop.look.colors[FACE if part.has_face and face == cube.FRONT_FACE else part.name]
            for part in BODY.table
            for face in range(len(cube.FACES))
        ]
        face_slots.append(np.tile([slots.setdefault(color, len(slots)) for color in colors], loop.clip.frame_count))
    for color in slots:
        mesh.materials.append(paints.material(color))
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
