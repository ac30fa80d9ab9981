"""Puts a figure's joints back in their sockets, without moving what is seen.

Ctrl+A on a joint clears its turn or its place, and leaves its children with parent inverses and channels that
describe the world. Affect Only Parents leaves parent inverses too. Where nobody saw the joints before that, the
pose is read from the boxes, which still show it.
"""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple, cast

import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

from ...core.math.arrays import Vectors
from ...core.math.headings import heading_by_left
from ..animation import actions, rotation_modes
from ..transforms import world_matrix
from . import floor_frame, measurements
from .figures import Figure

IDENTITY = Matrix.Identity(4)


class Sighting(NamedTuple):
    """In the world, just before Ctrl+A."""

    floor: Matrix
    joints: Mapping[str, Matrix]


def restore(figure: Figure, seen: Sighting) -> None:
    """Puts a whole figure back as it was seen just before Ctrl+A."""
    top = figure.body.top
    if not is_seated(figure):
        _refit_members(figure, seen)
    elif top in seen.joints:
        floor_frame.move_floor(figure.joints[top], seen.floor, seen.joints[top])


def refit(figure: Figure) -> None:
    """For a whole figure that nobody saw before Ctrl+A. It does nothing to one that is in order."""
    top = figure.joints[figure.body.top]
    if not is_seated(figure):
        figure.require_local()
        _refit_members(figure, Sighting(floor_frame.floor_of(top), {}))
        if _has_no_floor(top):
            _find_floor(figure, top)
    # What Ctrl+A on the root leaves when the add-on is not there to see it.
    elif top.matrix_parent_inverse != IDENTITY and not top.animation_data and _has_no_floor(top):
        _find_floor(figure, top)


def is_seated(figure: Figure) -> bool:
    below = [*(figure.joints[name] for name in list(figure.body.parts)[1:]), *figure.boxes.values()]
    return all(floor_frame.is_close(each.matrix_parent_inverse, IDENTITY) for each in below)


def _has_no_floor(top: Object) -> bool:
    return floor_frame.is_close(floor_frame.floor_of(top), IDENTITY)


def _refit_members(figure: Figure, seen: Sighting) -> None:
    places = measurements.places_of(figure)
    # With a joint's delta cleared, Blender gets its children's parent inverses wrong.
    cleared = {
        figure.joints[name]
        for name, place in places.items()
        if place.joint.any() and not any(figure.joints[name].delta_location[:])
    }

    @cache
    def world(obj: Object) -> Matrix:
        if obj == figure.root:
            return world_matrix(obj)
        above = IDENTITY if obj.parent in cleared else world(obj.parent) @ obj.matrix_parent_inverse
        return above @ obj.matrix_basis

    for obj in (*figure.members, *figure.props):
        world(obj)
    top = figure.joints[figure.body.top]
    now: dict[Object, Matrix] = {figure.root: seen.floor}
    if not floor_frame.is_close(floor_frame.floor_of(top), seen.floor):
        top.matrix_parent_inverse = world_matrix(figure.root).inverted_safe() @ seen.floor
    for name, place in places.items():
        joint, box = figure.joints[name], figure.boxes.get(name)
        now[joint] = seen.joints.get(name) or world(joint)
        if box and not floor_frame.is_close(box.matrix_parent_inverse, IDENTITY):
            if name not in seen.joints:
                sized = Matrix.LocRotScale(place.offset.tolist(), None, place.size.tolist())
                cube = world(box) @ _mesh_space(box, figure.body.parts[name].surface.vertices)
                now[joint] = cube @ sized.inverted_safe()
            now[box] = now[joint] @ _reseat_box(box, now[joint].inverted_safe() @ world(box))
        if joint != top:
            joint.matrix_parent_inverse = IDENTITY
        if joint in cleared:
            joint.delta_location = place.joint.tolist()
        floor_frame.set_basis(joint, now[joint.parent].inverted_safe() @ now[joint])
    for prop in figure.props:
        if prop.parent in now and prop.parent != figure.root and prop.parent_type == "OBJECT":
            held = world(prop) @ prop.matrix_basis.inverted_safe()
            prop.matrix_parent_inverse = now[prop.parent].inverted_safe() @ held


def _mesh_space(box: Object, made: Vectors) -> Matrix:
    """From the unit cube to the mesh's space, by what has become of the vertices that we made."""
    mesh = cast(Mesh, box.data)
    applied = measurements.applied_to_mesh(box)
    if len(mesh.vertices) >= len(made):
        found = np.array([vertex.co for vertex in mesh.vertices[: len(made)]])
        source = np.c_[made, np.ones(len(made))]
        fit = np.linalg.lstsq(source, found, rcond=None)[0]
        # A mesh that was edited, and had nothing applied, says nothing of its joint.
        is_turned_only = np.allclose(source @ fit, found, atol=1e-4) and not any(box.rotation_euler[:])
        if applied or is_turned_only:
            return Matrix([*fit.T.tolist(), (0, 0, 0, 1)])
    return applied or IDENTITY


def _reseat_box(box: Object, mesh_in_joint: Matrix) -> Matrix:
    """Returns its basis. A size or an offset that was applied stays in the mesh, as when a box is applied alone."""
    basis = Matrix.LocRotScale(box.delta_location, None, box.delta_scale)
    if not floor_frame.is_close(mesh_in_joint, basis):
        if box.data.users > 1:
            box.data = box.data.copy()
        cast(Mesh, box.data).transform(basis.inverted_safe() @ mesh_in_joint, shape_keys=True)
    box.matrix_parent_inverse = IDENTITY
    floor_frame.set_basis(box, basis)
    return basis


def _find_floor(figure: Figure, top: Object) -> None:
    """With the root's placement lost: where the keys have the hips, or else under the figure as it stands."""
    bpy.context.view_layer.update()
    frame = bpy.context.scene.frame_current
    if actions.curves_for(top, "location"):
        stands = top.matrix_basis.copy()
        for path in ("location", actions.rotation_channel(top)):
            setattr(top, path, rotation_modes.value_at(top, path, frame).tolist())
        top.scale = (
            rotation_modes.value_at(top, "scale", frame).tolist() if actions.curves_for(top, "scale") else (1, 1, 1)
        )
        top.matrix_parent_inverse = top.matrix_parent_inverse @ stands @ top.matrix_basis.inverted_safe()
    elif top.location.length > top.delta_location.length / 2:
        rows = {
            name: np.array(box.parent.matrix_world @ measurements.unit_cube_in_joint(box))[2]
            for name, box in figure.boxes.items()
        }
        lowest = min(float(row[3] + figure.body.parts[name].surface.least_along(row[:3])) for name, row in rows.items())
        heading = heading_by_left(np.array(top.matrix_world)[:3, 0])
        place = (*top.matrix_world.translation[:2], lowest)
        floor = Matrix.Translation(place) @ Matrix.Rotation(float(heading), 4, "Z")
        floor_frame.move_floor(top, floor, world_matrix(top))
