"""Builds a mesh object for every pose of every look. They are in no scene: only the crowd's node tree uses them.

Make Instances Real and the exporters need an object behind each instance.
"""

import json
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Material, Mesh, Object

from ...core.body.body import FACE
from ...core.body.light_surfaces import light_surfaces
from ...core.body.presets import BODIES
from ...core.body.proportions import Shape
from ...core.body.surfaces import Triple
from ...core.crowd.looks import Look
from ...core.crowd.loops import Loop, SeatSize, loop_of
from ..figure import materials, meshes, unused_data, versioning
from ..figure.crowd_lookup import RECIPE_PROPERTY
from . import node_trees

NAME = f"{meshes.PREFIX}Crowd"
# The dot hides these many objects from Blender's search fields.
POSE_NAME = f".{NAME} Pose"


def new_tree(loops: Sequence[Loop], fps: float, old_tree: Any = None) -> Any:
    """Returns a node tree that plays these loops, and makes its poses. It reuses the materials of `old_tree`."""
    paints, pool = materials_of(old_tree) if old_tree else {}, materials.MaterialPool()
    poses, number = bpy.data.collections.new(f"{NAME} Poses"), 0
    for loop in loops:
        for color in _face_colors(loop.look):
            paints[color] = paints.get(color) or pool.material(color)
        template = _mesh_of(loop, paints)
        for vertices in loop.vertices:
            # The node tree takes the poses in the order of their names.
            mesh: Any = template.copy()
            mesh.name, number = f"{POSE_NAME} {number:04}", number + 1
            mesh.attributes["position"].data.foreach_set("vector", vertices.ravel())
            mesh.update()
            poses.objects.link(bpy.data.objects.new(mesh.name, mesh))
        bpy.data.meshes.remove(template)
    tree = node_trees.playing_tree(NAME, poses)
    tree[RECIPE_PROPERTY] = recipe(loops, fps)
    return tree


def recipe(loops: Sequence[Loop], fps: float) -> str:
    """Returns JSON that says what a tree was built from."""
    starts = np.cumsum([0, *(loop.clip.frame_count for loop in loops)]).tolist()
    looks = {
        start: vars(loop.look) | {"shape": loop.look.shape._asdict(), "motion": loop.motion, "seat": loop.seat}
        for start, loop in zip(starts, loops)
    }
    return json.dumps({"motion": loops[0].motion, "fps": fps, "looks": looks, "format": versioning.FORMAT})


def stored_loop(tree: Any, loop_start: int) -> tuple[Loop, float]:
    """Returns the loop that starts at this pose, and its frame rate."""
    stored = json.loads(tree[RECIPE_PROPERTY])
    row = stored["looks"][str(loop_start)]
    seat = SeatSize(*row["seat"]) if row.get("seat") else None
    return loop_of(_look_of(row), row.get("motion", stored["motion"]), stored["fps"], seat), stored["fps"]


def release(tree: Any) -> None:
    """Removes a playing tree and its poses, unless another crowd uses them."""
    if tree.users or tree.library:
        return
    held = _held_by(tree)
    bpy.data.node_groups.remove(tree)
    if held is None or held.users or not held.name.startswith(NAME):
        return
    poses: Any = [obj for obj in held.objects if obj.users == 1] if isinstance(held, Collection) else [held]
    groups = {group for obj in poses for each in obj.modifiers if (group := getattr(each, "node_group", None))}
    paints, own_meshes = materials.used_by(poses), [obj.data for obj in poses]
    bpy.data.batch_remove({held, *poses})
    unused_data.remove_unused([*own_meshes, *groups], lambda block: block.name.startswith((NAME, POSE_NAME)))
    materials.release(paints)


def _held_by(tree: Any) -> Collection | Object | None:
    """Returns the collection of poses. A crowd from an earlier release has one object with all the poses instead."""
    inputs = (node.inputs[0] for node in tree.nodes if node.type in ("COLLECTION_INFO", "OBJECT_INFO"))
    held: Collection | Object | None = next((each.default_value for each in inputs), None)
    return held


def _look_of(row: Any) -> Look:
    colors = {part: tuple(color) for part, color in row["colors"].items()}
    return Look(Shape(**row["shape"]), colors, row["speed"], row.get("body", "ADULT"), row.get("style", "NORMAL"))


def materials_of(tree: Any) -> dict[Triple, Material]:
    """Returns the material that stands for each colour, which the user may have edited."""
    held: Any = _held_by(tree)
    rows = json.loads(tree[RECIPE_PROPERTY])["looks"]
    colors = {int(start): _face_colors(_look_of(row)) for start, row in rows.items()}
    if isinstance(held, Object):
        return dict(zip(dict.fromkeys(color for each in colors.values() for color in each), held.data.materials))  # type: ignore[union-attr]
    poses, found = sorted(held.objects if held else (), key=lambda obj: obj.name), dict[Triple, Material]()
    for start in (each for each in colors if each < len(poses)):
        found |= zip(dict.fromkeys(colors[start]), poses[start].data.materials)
    return found


def _face_colors(look: Look) -> list[Triple]:
    body = BODIES[look.body]
    return [
        look.colors[FACE if body.parts[part].has_face and face in surface.marked else part]
        for part, surface in light_surfaces(body).items()
        for face in range(len(surface.faces))
    ]


def _mesh_of(loop: Loop, paints: dict[Triple, Material]) -> Mesh:
    """Builds the mesh of a loop's first pose. Its material slots are in the order in which its colours first appear."""
    surfaces = list(light_surfaces(loop.skeleton.body).values())
    firsts = np.cumsum([0, *(len(surface.vertices) for surface in surfaces)]).tolist()
    faces = [[first + corner for corner in face] for first, each in zip(firsts, surfaces) for face in each.faces]
    mesh, colors = bpy.data.meshes.new(POSE_NAME), _face_colors(loop.look)
    mesh.from_pydata(loop.vertices[0].tolist(), [], faces, shade_flat=not surfaces[0].is_smooth)
    slots = {color: slot for slot, color in enumerate(dict.fromkeys(colors))}
    for color in slots:
        mesh.materials.append(paints[color])
    mesh.polygons.foreach_set("material_index", [slots[color] for color in colors])
    return mesh
