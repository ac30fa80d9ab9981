"""Changes the sizes and colours of a figure that exists.

Proportions live in the delta channels. The ordinary channels belong to the user and their keys.
"""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ..core.layout import Shape, places_for, sizes_for
from . import materials
from .figures import BOX, Figure, data, figure_of, role

ROOT_MARKER = 0.16  # of the height
JOINT_MARKER = 0.56  # of the box's thickness, so that it just shows


def shape_of(root: Object) -> Shape:
    return Shape(*data(root).shape)


def lay_out(figure: Figure) -> None:
    """Puts every joint and box where the parts' sizes say. A missing part counts at its usual size."""
    shape = shape_of(figure.root)
    sizes = {name: np.array(data(joint).box_size) for name, joint in figure.joints.items()}
    if not sizes.keys() >= figure.body.parts.keys():
        sizes = sizes_for(figure.body, shape) | sizes
    figure.root.empty_display_size = ROOT_MARKER * shape.height
    for name, place in places_for(figure.body, sizes, data(figure.root).pivots).items():
        if joint := figure.joints.get(name):
            joint.delta_location = place.joint.tolist()
            joint.empty_display_size = JOINT_MARKER * float(sizes[name][:2].min())
        if box := figure.boxes.get(name):
            box.delta_location, box.delta_scale = place.offset.tolist(), sizes[name].tolist()


def set_size(joint: Object, size: Sequence[float]) -> None:
    data(joint).box_size = size
    figure = figure_of(joint)
    # A cut-off or duplicated limb has no place in the body's table, but its own box still follows.
    for box in _boxes_of(figure, joint):
        box.delta_location = [
            at * new / (old or 1) for at, new, old in zip(box.delta_location[:], size, box.delta_scale[:])
        ]
        box.delta_scale = size
    if figure.has_root:
        lay_out(figure)


def set_color(joint: Object, color: Sequence[float]) -> None:
    data(joint).box_color = color
    _paint(joint, color, 0)


def set_face_color(joint: Object, color: Sequence[float]) -> None:
    data(joint).box_face_color = color
    _paint(joint, color, materials.FACE_SLOT)


def _paint(joint: Object, color: Sequence[float], slot_index: int) -> None:
    boxes = _boxes_of(figure_of(joint), joint)
    before, paints = materials.used_by(boxes), materials.Paints()
    for box in boxes:
        paints.apply(box, color, slot_index)
    materials.remove_unused(before)


def reset_part(joint: Object) -> None:
    joint.location = joint.rotation_euler = (0, 0, 0)
    joint.rotation_quaternion, joint.rotation_axis_angle = (1, 0, 0, 0), (0, 0, 1, 0)
    joint.scale = (1, 1, 1)
    data(joint).size, data(joint).color = data(joint).base_size, data(joint).base_color
    data(joint).face_color = data(joint).base_face_color


def _boxes_of(figure: Figure, joint: Object) -> list[Object]:
    return [member for member in figure.members if member.parent == joint and role(member) == BOX]
