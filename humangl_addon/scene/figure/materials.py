"""A box's colour is a material that is swapped, never changed: Shift+D shares materials."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import bpy
from bpy.types import Material, Object
from mathutils import Color

from . import unused_data

MARK = "humangl"
FACE_SLOT = 1
# The shader's other inputs do nothing until one of these is changed.
SHADER_INPUTS = (
    *("Metallic", "Roughness", "IOR", "Alpha", "Specular IOR Level", "Anisotropic", "Emission Strength"),
    *("Subsurface Weight", "Transmission Weight", "Coat Weight", "Sheen Weight", "Thin Film Thickness"),
)


class Paints:
    """Hands out one material per colour, starting with those of `boxes` that the user has not worked on."""

    def __init__(self, boxes: Iterable[Object] = ()) -> None:
        self._by_color = {_key(material.diffuse_color): material for material in filter(is_untouched, used_by(boxes))}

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


def is_untouched(material: Material) -> bool:
    """Made by us, and still as we made it."""
    return material.get(MARK) is not None and material[MARK] == _fingerprint(material)


def is_users(box: Object, slot_index: int) -> bool:
    """Whether the slot holds a material that the user assigned or worked on."""
    slots = box.material_slots[slot_index : slot_index + 1]
    return any(slot.material and not is_untouched(slot.material) for slot in slots)


def used_by(objects: Iterable[Object]) -> set[Material]:
    return {slot.material for obj in objects for slot in obj.material_slots if slot.material}


def release(materials: Iterable[Material]) -> None:
    """For materials that we have taken off something."""
    unused_data.clear_away(materials, is_untouched)


def _key(color: Any) -> tuple[int, ...]:
    return tuple(round(channel * 1e5) for channel in list(color)[:3])


def _fingerprint(material: Material) -> str:
    """Of the settings that every version of Blender has, so that it outlasts an upgrade."""
    shader = _shader(material)
    if shader is None:
        return ""
    inputs, tree = shader.inputs, material.node_tree
    settings = [inputs[name].default_value for name in SHADER_INPUTS]
    settings += [*inputs["Base Color"].default_value, *inputs["Specular Tint"].default_value]
    settings += [getattr(inputs.get("Diffuse Roughness"), "default_value", 0.0)]  # from Blender 4.3
    settings += [*material.diffuse_color[:], material.metallic, material.roughness, material.pass_index]
    settings += [material.use_backface_culling, bool(material.animation_data or tree.animation_data)]
    settings += [len(tree.nodes), len(tree.links), material.name.startswith("HumanGL ")]
    return f"{zlib.crc32(repr([round(value, 5) for value in settings]).encode()):08x}"


def _shader(material: Material) -> Any:
    nodes: Any = material.node_tree.nodes if material.node_tree else ()
    return next((node for node in nodes if node.type == "BSDF_PRINCIPLED"), None)


def _new_material(color: Sequence[float]) -> Material:
    code = "".join(f"{round(c * 255):02X}" for c in Color(color[:3]).from_scene_linear_to_srgb()[:])
    material = bpy.data.materials.new(f"HumanGL {code}")
    if material.node_tree is None:  # before Blender 5.0
        material.use_nodes = True
    material.diffuse_color = _shader(material).inputs["Base Color"].default_value = (*color[:3], 1.0)
    material.roughness = 0.5
    material[MARK] = _fingerprint(material)
    return material
