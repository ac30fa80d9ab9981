"""Reads a figure's shape and part sizes, and positions its joints and boxes from them."""

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.body import heads
from ...core.body.humanoid import HEAD
from ...core.body.presets import BODIES
from ...core.body.proportions import RestPlacement, Shape, box_offset, places_for, sizes_for
from . import characters, figures
from .figures import ROOT, Figure, data

# Blender resets a saved array whose length has changed, so each newer field of Shape has its own property.
SHAPE_ARRAY_FIELDS = ("height", "build", "shoulder_width", "hip_width", "head_size", "arm_length", "leg_length")
EXTRA_SHAPE_PROPERTIES = {field: f"shape_{field}" for field in Shape._fields if field not in SHAPE_ARRAY_FIELDS}

# The display sizes of the Empties.
ROOT_MARKER = 0.16  # a fraction of the figure's height
JOINT_MARKER = 0.56  # a fraction of the box's thickness, at which the Empty just sticks out
ROUNDED_JOINT_MARKER = 0.22  # the same for a rounded part, whose shape shows the joint and would be covered in lines
# In box sizes. A smaller offset of a box is rounding noise, and not the result of Ctrl+A.
MIN_APPLIED_OFFSET = 1e-5


def shape_of(root: Object) -> Shape:
    later = {field: getattr(data(root), name) for field, name in EXTRA_SHAPE_PROPERTIES.items()}
    return Shape(**dict(zip(SHAPE_ARRAY_FIELDS, data(root).shape)), **later)


def store_shape(root: Object, shape: Shape) -> None:
    data(root).shape = [getattr(shape, field) for field in SHAPE_ARRAY_FIELDS]
    for field, name in EXTRA_SHAPE_PROPERTIES.items():
        setattr(data(root), name, getattr(shape, field))


def places_of(figure: Figure) -> dict[str, RestPlacement]:
    """Returns each part's rest position and size. A missing part gets the size that the figure's shape gives it."""
    body, sizes = figure.body, {name: np.array(data(joint).box_size) for name, joint in figure.joints.items()}
    if characters.has_character_shape(figure.root):
        return {
            name: RestPlacement(np.array(data(joint).fitted_joint), np.array(data(joint).fitted_offset), sizes[name])
            for name, joint in figure.joints.items()
        }
    shape = shape_of(figure.root)
    if not sizes.keys() >= body.parts.keys():
        sizes = sizes_for(body, shape) | sizes
    return places_for(body, sizes, data(figure.root).pivots, shape)


def heads_of(figure: Figure) -> float:
    """Returns the standing height over the height of the head, with the sizes that the parts have now."""
    sizes = {name: place.size for name, place in places_of(figure).items()}
    if characters.has_character_shape(figure.root):
        return shape_of(figure.root).height / float(sizes[figure.body.part_for(HEAD)][2])
    return heads.heads_of(figure.body, shape_of(figure.root), sizes)


def shape_with_heads(figure: Figure, wanted: float) -> Shape:
    resized = {name: np.divide(data(joint).box_size, data(joint).base_size) for name, joint in figure.joints.items()}
    return heads.with_heads(figure.body, shape_of(figure.root), wanted, resized)


def applied_to_mesh(box: Object) -> Matrix | None:
    """Returns the transform that Ctrl+A has moved from a box's deltas into its mesh, or None if there is none.

    The matrix goes from the unit cube to mesh space.
    """
    joint, scale = box.parent, box.delta_scale[:]
    stored = data(joint)
    size = stored.box_size[:]
    if (scale == size and any(box.delta_location[:])) or not all(scale):
        return None
    root = figures.root_of(joint)
    part = BODIES[data(root).preset].parts.get(stored.part) if figures.role(root) == ROOT else None
    if part and characters.has_character_shape(root):
        offset = stored.fitted_offset
    else:
        offset = box_offset(part, np.array(size), data(root).pivots) if part else box.delta_location
    moved = (np.array(offset) - box.delta_location) / scale
    if scale == size and np.abs(moved).max() < MIN_APPLIED_OFFSET:
        return None
    return Matrix.LocRotScale(moved.tolist(), None, np.divide(size, scale).tolist())


def unit_cube_in_joint(box: Object) -> Matrix:
    local, applied = box.matrix_parent_inverse @ box.matrix_basis, applied_to_mesh(box)
    return local @ applied if applied else local


def lay_out(figure: Figure) -> None:
    """Positions every joint and box according to the sizes of the parts."""
    for name, place in resize_markers(figure).items():
        figure.joints[name].delta_location = place.joint.tolist()
        if box := figure.boxes.get(name):
            place_box(box, place, None)


def place_box(box: Object, place: RestPlacement, applied: Matrix | None) -> None:
    """`applied` is what `applied_to_mesh` returned before the box got its new size."""
    box.delta_location, box.delta_scale = place.offset.tolist(), place.size.tolist()
    if applied:
        box.delta_scale = np.divide(box.delta_scale[:], applied.to_scale()[:]).tolist()
        box.delta_location -= box.delta_scale * applied.translation


def resize_markers(figure: Figure) -> dict[str, RestPlacement]:
    """Sets the display size of the root and the joints, and returns the result of `places_of`."""
    places, parts = places_of(figure), figure.body.parts
    figure.root.empty_display_size = ROOT_MARKER * shape_of(figure.root).height
    for name, joint in figure.joints.items():
        if name in places:
            fraction = ROUNDED_JOINT_MARKER if parts[name].surface.is_smooth else JOINT_MARKER
            joint.empty_display_size = fraction * float(places[name].size[:2].min())
    return places
