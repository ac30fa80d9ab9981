"""A box's colour is a material that is swapped, never changed: Shift+D shares materials."""

from collections.abc import Iterable, Sequence
from typing import Any

import bpy
from bpy.types import Material, Object
from mathutils import Color

MARK = "humangl"
FACE_SLOT = 1


class Paints:
    """Hands out one material per colour, reusing ours that the user has not changed."""

    def __init__(self) -> None:
        self._by_color = {
            _key(material[MARK]): material
            for material in bpy.data.materials
            if is_ours(material) and not material.library
        }

    def apply(self, box: Object, color: Sequence[float], slot_index: int = 0) -> None:
        for slot in box.material_slots[slot_index : slot_index + 1]:
            if slot.link != "OBJECT":
                slot.link = "OBJECT"
            slot.material = self.material(color)

    def material(self, color: Sequence[float]) -> Material:
        key = _key(color)
        if key not in self._by_color:
            self._by_color[key] = _new_material(color)
        return self._by_color[key]


def is_ours(material: Material) -> bool:
    """Made by us and still the plain colour that we gave it."""
    if not material.get(MARK) or (socket := _base_color(material)) is None or socket.is_linked:
        return False
    return _key(material[MARK]) == _key(material.diffuse_color) == _key(socket.default_value)


def used_by(objects: Iterable[Object]) -> set[Material]:
    return {slot.material for obj in objects for slot in obj.material_slots if slot.material}


def remove_unused(materials: Iterable[Material]) -> None:
    if unused := [material for material in materials if material.users == 0 and material.get(MARK)]:
        bpy.data.batch_remove(unused)


def _key(color: Any) -> tuple[int, ...]:
    return tuple(round(channel * 1e5) for channel in list(color)[:3])


def _base_color(material: Material) -> Any:
    nodes: Any = material.node_tree.nodes if material.node_tree else ()
    return next((node.inputs["Base Color"] for node in nodes if node.type == "BSDF_PRINCIPLED"), None)


def _new_material(color: Sequence[float]) -> Material:
    code = "".join(f"{round(c * 255):02X}" for c in Color(color[:3]).from_scene_linear_to_srgb()[:])
    material = bpy.data.materials.new(f"HumanGL {code}")
    if material.node_tree is None:  # before Blender 5.0
        material.use_nodes = True
    material.diffuse_color = _base_color(material).default_value = (*color[:3], 1.0)
    material.roughness = 0.5
    material[MARK] = material.diffuse_color[:3]
    return material
