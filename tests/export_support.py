"""Helpers for the tests of Make Armature and Export."""

import json
import struct

import bpy
import numpy as np
from io_scene_fbx import parse_fbx

from support import clear, film

# What every armature has beside its parts.
ENGINE_BONES = {"root", "hips", "spine", "chest", "neck", "head"} | {
    side + stem
    for side in ("left", "right")
    for stem in ("Shoulder", "UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot")
}


def skin_points(mesh, frames):
    points = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        evaluated = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
        points.append([evaluated.matrix_world @ vertex.co for vertex in evaluated.data.vertices])
    return np.array(points)


def all_corners(root, frames):
    return np.concatenate(list(film(root, frames).values()), axis=1)


def furthest_apart(ours, theirs):
    """Between each point and the nearest of the other set, both ways, over all frames."""
    distances = np.linalg.norm(ours[:, :, None] - theirs[:, None], axis=-1)
    return max(distances.min(1).max(), distances.min(2).max())


def document_of(path):
    content = path.read_bytes()
    if path.suffix == ".gltf":
        return json.loads(content)
    return json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]])


def fbx_values(path, name):
    queue = [parse_fbx.parse(str(path))[0]]
    for element in queue:
        queue += element.elems
    return [element.props for element in queue if element.id == name]


def contents(path):
    return tuple(len(document_of(path).get(kind, ())) for kind in ("skins", "animations", "meshes"))


def clip_seconds(path):
    document = document_of(path)
    times = [document["accessors"][sampler["input"]] for sampler in document["animations"][0]["samplers"]]
    return min(each["min"][0] for each in times), max(each["max"][0] for each in times)


def make_armature():
    bpy.ops.humangl.make_armature()
    (mesh,) = (obj for obj in bpy.context.selected_objects if obj.type == "MESH")
    assert len(bpy.context.selected_objects) == 2 and bpy.context.active_object.type == "ARMATURE"
    return bpy.context.active_object, mesh


def exported_points(mesh, frames):
    """For frames of a motion that began on frame 1, which a file has at time zero."""
    return skin_points(mesh, [frame - 1 for frame in frames])


def imported_skin(path):
    """In place of the scene."""
    clear()
    if path.suffix == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    else:
        bpy.ops.import_scene.gltf(filepath=str(path))
    (mesh,) = (obj for obj in bpy.data.objects if obj.vertex_groups)
    return mesh
