"""Changes the colours of a figure that exists."""

from collections.abc import Mapping, Sequence

from bpy.types import Object

from ...core.body.body import FACE
from ...core.body.surfaces import Triple
from . import materials
from .figures import Figure, data, figure_of, with_twin

# A joint of a figure, its new colour, and the material slot that takes it.
Stroke = tuple[Figure, Object, Sequence[float], int]


def has_face(joint: Object) -> bool:
    return bool(data(joint).is_property_set("base_face_color"))


def set_color(joint: Object, color: Sequence[float], slot_index: int = 0) -> None:
    """The one edit that replaces a material of the user's."""
    if slot_index == materials.FACE_SLOT and not has_face(joint):
        return
    figure = figure_of(joint)
    _paint([(figure, each, color, slot_index) for each in with_twin(joint, figure)])


def set_schemes(schemes: Sequence[tuple[Figure, Mapping[str, Triple]]]) -> None:
    strokes: list[Stroke] = []
    for figure, colors in schemes:
        for name, joint in figure.joints.items():
            data(joint).base_color = colors[name]
            strokes.append((figure, joint, colors[name], 0))
            if has_face(joint):
                data(joint).base_face_color = colors[FACE]
                strokes.append((figure, joint, colors[FACE], materials.FACE_SLOT))
    _paint(_sparing_the_user_s(strokes))


def reset_colors(parts: Sequence[tuple[Figure, list[Object]]]) -> None:
    """Each figure comes with the joints to reset."""
    strokes: list[Stroke] = []
    for figure, joints in parts:
        strokes += [(figure, joint, data(joint).base_color, 0) for joint in joints]
        strokes += [(figure, j, data(j).base_face_color, materials.FACE_SLOT) for j in joints if has_face(j)]
    _paint(_sparing_the_user_s(strokes))


def _sparing_the_user_s(strokes: Sequence[Stroke]) -> list[Stroke]:
    return [
        (figure, joint, color, slot_index)
        for figure, joint, color, slot_index in strokes
        if not any(materials.is_users(box, slot_index) for box in figure.boxes_of(joint))
    ]


def _paint(strokes: Sequence[Stroke]) -> None:
    before, paints = set(), materials.Paints({box for figure, *_ in strokes for box in figure.boxes.values()})
    for figure, joint, color, slot_index in strokes:
        setattr(data(joint), "box_face_color" if slot_index else "box_color", color)
        for box in figure.boxes_of(joint):
            before |= materials.used_by([box])
            paints.apply(box, color, slot_index)
    materials.release(before)
