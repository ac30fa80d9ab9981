"""Changes the colours of an existing figure."""

from collections.abc import Mapping, Sequence

from bpy.types import Object

from ...core.body.body import FACE
from ...core.body.surfaces import Triple
from . import materials
from .figures import Figure, data, figure_of, with_mirror_joint

# A figure, one of its joints, the new colour, and the index of the material slot that gets the colour.
ColorEdit = tuple[Figure, Object, Sequence[float], int]


def has_face(joint: Object) -> bool:
    return bool(data(joint).is_property_set("base_face_color"))


def set_color(joint: Object, color: Sequence[float], slot_index: int = 0) -> None:
    """Colours one part, and its twin if editing is symmetric. This is the only edit that replaces a user's material."""
    if slot_index == materials.FACE_SLOT and not has_face(joint):
        return
    figure = figure_of(joint)
    _paint([(figure, each, color, slot_index) for each in with_mirror_joint(joint, figure)])


def set_schemes(schemes: Sequence[tuple[Figure, Mapping[str, Triple]]]) -> None:
    edits: list[ColorEdit] = []
    for figure, colors in schemes:
        for name, joint in figure.joints.items():
            data(joint).base_color = colors[name]
            edits.append((figure, joint, colors[name], 0))
            if has_face(joint):
                data(joint).base_face_color = colors[FACE]
                edits.append((figure, joint, colors[FACE], materials.FACE_SLOT))
    _paint(_without_user_materials(edits))


def reset_colors(parts: Sequence[tuple[Figure, list[Object]]]) -> None:
    """Restores the base colours. Each entry of `parts` is a figure and the joints to reset in it."""
    edits: list[ColorEdit] = []
    for figure, joints in parts:
        edits += [(figure, joint, data(joint).base_color, 0) for joint in joints]
        edits += [(figure, j, data(j).base_face_color, materials.FACE_SLOT) for j in joints if has_face(j)]
    _paint(_without_user_materials(edits))


def _without_user_materials(edits: Sequence[ColorEdit]) -> list[ColorEdit]:
    return [
        (figure, joint, color, slot_index)
        for figure, joint, color, slot_index in edits
        if not any(materials.has_user_material(box, slot_index) for box in figure.boxes_of(joint))
    ]


def _paint(edits: Sequence[ColorEdit]) -> None:
    old_materials, paints = (
        set(),
        materials.MaterialPool({box for figure, *_ in edits for box in figure.boxes.values()}),
    )
    for figure, joint, color, slot_index in edits:
        setattr(data(joint), "box_face_color" if slot_index else "box_color", color)
        for box in figure.boxes_of(joint):
            old_materials |= materials.used_by([box])
            paints.apply(box, color, slot_index)
    materials.release(old_materials)
