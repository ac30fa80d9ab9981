"""Reads a figure's sizes, and where they put its joints and boxes."""

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.body.presets import BODIES
from ...core.body.proportions import Place, Shape, box_offset, places_for, sizes_for
from . import figures
from .figures import ROOT, Figure, data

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


def places_of(figure: Figure) -> dict[str, Place]:
    """A missing part counts at its usual size."""
    body, sizes = figure.body, {name: np.array(data(joint).box_size) for name, joint in figure.joints.items()}
    if not sizes.keys() >= body.parts.keys():
        sizes = sizes_for(body, shape_of(figure.root)) | sizes
    return places_for(body, sizes, data(figure.root).pivots)


def applied_to_mesh(box: Object) -> Matrix | None:
    """What Ctrl+A has moved from a box's deltas into its mesh: from the unit cube to the mesh's space."""
    joint, scale = box.parent, box.delta_scale[:]
    stored = data(joint)
    size = stored.box_size[:]
    if (scale == size and any(box.delta_location[:])) or not all(scale):
        return None
    root = figures.root_of(joint)
    part = BODIES[data(root).preset].parts.get(stored.part) if figures.role(root) == ROOT else None
    offset = box_offset(part, np.array(size), data(root).pivots) if part else box.delta_location
    moved = (np.array(offset) - box.delta_location) / scale
    if scale == size and np.abs(moved).max() < 1e-5:
        return None
    return Matrix.LocRotScale(moved.tolist(), None, np.divide(size, scale).tolist())


def unit_cube_in_joint(box: Object) -> Matrix:
    local, applied = box.matrix_parent_inverse @ box.matrix_basis, applied_to_mesh(box)
    return local @ applied if applied else local


ROOT_MARKER = 0.16  # of the height


JOINT_MARKER = 0.56  # of the box's thickness, so that it just shows


INNER_MARKER = 0.22  # of a rounded part's, which shows its own joint and would be buried in wire


def lay_out(figure: Figure) -> None:
    """Puts every joint and box where the parts' sizes say."""
    for name, place in _marked(figure).items():
        figure.joints[name].delta_location = place.joint.tolist()
        if box := figure.boxes.get(name):
            box.delta_location, box.delta_scale = place.offset.tolist(), place.size.tolist()


def _marked(figure: Figure) -> dict[str, Place]:
    """Sizes the Empties, and returns the places."""
    places, parts = places_of(figure), figure.body.parts
    figure.root.empty_display_size = ROOT_MARKER * shape_of(figure.root).height
    for name, joint in figure.joints.items():
        if name in places:
            share = INNER_MARKER if parts[name].surface.is_smooth else JOINT_MARKER
            joint.empty_display_size = share * float(places[name].size[:2].min())
    return places
