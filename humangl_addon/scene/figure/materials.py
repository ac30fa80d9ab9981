"""Colours boxes by swapping their materials. A material is never edited, because Shift+D copies share it."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import bpy
from bpy.types import Material, Object
from mathutils import Color

from . import unused_data

FINGERPRINT_PROPERTY = "humangl"  # the custom property that holds a checksum of a material's original settings
FACE_SLOT = 1  # the index of the material slot that colours the face
COLOR_KEY_STEPS = 1e5  # steps in each colour channel; colours that round to the same steps share a material
# The fingerprint covers these inputs. Apart from the colours, the others have no effect until one of these changes.
SHADER_INPUTS = (
    *("Metallic", "Roughness", "IOR", "Alpha", "Specular IOR Level", "Anisotropic", "Emission Strength"),
    *("Subsurface Weight", "Transmission Weight", "Coat Weight", "Sheen Weight", "Thin Film Thickness"),
)


class MaterialPool:
    """Provides one material for each colour. It reuses the materials of `boxes` that the user has not edited."""

    def __init__(self, boxes: Iterable[Object] = ()) -> None:
        self._by_color = {
            _color_key(material.diffuse_color): material for material in filter(is_untouched, used_by(boxes))
        }

    def apply(self, box: Object, color: Sequence[float], slot_index: int = 0) -> None:
        for slot in box.material_slots[slot_index : slot_index + 1]:
            if slot.link != "OBJECT":
                slot.link = "OBJECT"
            slot.material = self.material(color)

    def material(self, color: Sequence[float]) -> Material:
        key = _color_key(color)
        if key not in self._by_color:
            self._by_color[key] = _new_material(color)
        return self._by_color[key]


def is_untouched(material: Material) -> bool:
    """Returns whether we made this material and the user has not edited it since."""
    return material.get(FINGERPRINT_PROPERTY) is not None and material[FINGERPRINT_PROPERTY] == _fingerprint(material)


def has_user_material(box: Object, slot_index: int) -> bool:
    """Returns whether the slot holds a material that the user has assigned or edited."""
    slots = box.material_slots[slot_index : slot_index + 1]
    return any(slot.material and not is_untouched(slot.material) for slot in slots)


def used_by(objects: Iterable[Object]) -> set[Material]:
    return {slot.material for obj in objects for slot in obj.material_slots if slot.material}


def release(materials: Iterable[Material]) -> None:
    """Call this for materials that we have unassigned. It removes the unused ones of ours, and keeps the user's."""
    unused_data.remove_unused(materials, is_untouched)


def _color_key(color: Any) -> tuple[int, ...]:
    return tuple(round(channel * COLOR_KEY_STEPS) for channel in list(color)[:3])


def _fingerprint(material: Material) -> str:
    """Returns a checksum of the material. It covers only settings that stay the same when Blender is upgraded."""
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
    hex_code = "".join(f"{round(c * 255):02X}" for c in Color(color[:3]).from_scene_linear_to_srgb()[:])
    material = bpy.data.materials.new(f"HumanGL {hex_code}")
    if material.node_tree is None:  # before Blender 5.0
        material.use_nodes = True
    material.diffuse_color = _shader(material).inputs["Base Color"].default_value = (*color[:3], 1.0)
    material.roughness = 0.5
    material[FINGERPRINT_PROPERTY] = _fingerprint(material)
    return material
