"""Makes the objects of new figures."""

from collections.abc import Mapping

import bpy
from bpy.types import Collection, Mesh, Object

from ..core import cube
from ..core.bodies import BODIES, FACE, Triple
from ..core.layout import Shape, sizes_for
from . import shaping
from .figures import BOX, JOINT, ROOT, Figure, data
from .materials import FACE_SLOT, Paints


def build(
    collection: Collection, preset: str, pivots: str, shape: Shape, colors: Mapping[str, Triple], paints: Paints
) -> Figure:
    body = BODIES[preset]
    root = _new_object(collection, body.label, ROOT, None)
    data(root).preset, data(root).pivots, data(root).shape = preset, pivots, shape
    figure = Figure(root, [root])
    plain, with_face = _new_cube("HumanGL Box", has_face=False), _new_cube("HumanGL Head", has_face=True)
    for name, size in sizes_for(body, shape).items():
        parent = body.parts[name].parent
        joint = _new_object(collection, name, JOINT, figure.joints[parent] if parent else root)
        joint.rotation_mode = "QUATERNION"
        joint.empty_display_type = "SPHERE"
        stored = data(joint)
        stored.part, stored.base_size, stored.base_color = name, size, colors[name]
        stored.box_size, stored.box_color = size, colors[name]

        box = _new_object(collection, f"{name} Box", BOX, joint, with_face if name == "head" else plain)
        box.lock_location = box.lock_rotation = box.lock_scale = (True, True, True)
        paints.apply(box, colors[name])
        figure.joints[name], figure.boxes[name] = joint, box
        figure.members += [joint, box]
    head = data(figure.joints["head"])
    head.box_face_color = head.base_face_color = colors[FACE]
    paints.apply(figure.boxes["head"], colors[FACE], FACE_SLOT)
    shaping.lay_out(figure)
    return figure


def _new_object(
    collection: Collection, name: str, role: str, parent: Object | None, mesh: Mesh | None = None
) -> Object:
    obj = bpy.data.objects.new(name, mesh)
    data(obj).role = role
    obj.parent = parent
    collection.objects.link(obj)
    return obj


def _new_cube(name: str, has_face: bool) -> Mesh:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(cube.CORNERS.tolist(), [], [list(face) for face in cube.FACES])
    mesh.materials.append(None)
    if has_face:
        mesh.materials.append(None)
        mesh.polygons[cube.FRONT_FACE].material_index = FACE_SLOT
    return mesh
