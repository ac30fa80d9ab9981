"""Changes the sizes of a figure that exists.

Proportions live in the delta channels. The ordinary channels belong to the user and their keys.
"""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.body.humanoid import OPPOSITES
from ...core.body.proportions import Shape, places_for, sizes_for
from .figures import Figure, data, figure_of, root_of

ROOT_MARKER = 0.16  # of the height
JOINT_MARKER = 0.56  # of the box's thickness, so that it just shows
# Blender resets a saved array whose length has changed, so any other field of Shape has a property of its own.
SHAPE_ARRAY = ("height", "build", "shoulder_width", "hip_width", "head_size", "arm_length", "leg_length")
LATER_SLIDERS = {field: f"shape_{field}" for field in Shape._fields if field not in SHAPE_ARRAY}


def shape_of(root: Object) -> Shape:
    later = {field: getattr(data(root), name) for field, name in LATER_SLIDERS.items()}
    return Shape(**dict(zip(SHAPE_ARRAY, data(root).shape)), **later)


def store_shape(root: Object, shape: Shape) -> None:
    data(root).shape = [getattr(shape, field) for field in SHAPE_ARRAY]
    for field, name in LATER_SLIDERS.items():
        setattr(data(root), name, getattr(shape, field))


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


def set_shape(figure: Figure, shape: Shape) -> None:
    """A part that the user has resized keeps its ratio to the size that the shape gives it."""
    store_shape(figure.root, shape)
    for name, size in sizes_for(figure.body, shape).items():
        if name in figure.joints:
            stored = data(figure.joints[name])
            stored.box_size, stored.base_size = np.divide(stored.box_size, stored.base_size) * size, size
    lay_out(figure)


def set_size(joint: Object, size: Sequence[float]) -> None:
    figure = figure_of(joint)
    for each in with_twin(joint, figure):
        data(each).box_size = size
        # A cut-off or duplicated limb has no place in the body's table, but its own box still follows.
        for box in figure.boxes_of(each):
            scales = zip(box.delta_location[:], size, box.delta_scale[:])
            box.delta_location, box.delta_scale = [at * new / (old or 1) for at, new, old in scales], size
    if figure.has_root:
        lay_out(figure)


def reset_part(joint: Object) -> list[Object]:
    """Returns the joints that it has reset."""
    figure = figure_of(joint)
    joints = with_twin(joint, figure)
    for each in joints:
        each.location = each.rotation_euler = (0, 0, 0)
        each.rotation_quaternion, each.rotation_axis_angle = (1, 0, 0, 0), (0, 0, 1, 0)
        each.scale = (1, 1, 1)
    # Affect Only Parents leaves parent inverses on the joints below.
    for each in figure.joints.values():
        if not {each, each.parent}.isdisjoint(joints):
            each.matrix_parent_inverse = Matrix()
    set_size(joint, data(joint).base_size)
    return joints


def with_twin(joint: Object, figure: Figure | None = None) -> list[Object]:
    """The joint and, if the figure is being edited symmetrically, the same one on the other side."""
    if not data(root_of(joint)).symmetric:
        return [joint]
    figure = figure or figure_of(joint)
    twin = figure.joints.get((figure.body.opposites if figure.has_root else OPPOSITES).get(data(joint).part, ""))
    return [joint] if twin in (None, joint) else [joint, twin]
