"""Puts a figure's joints back in their sockets, without moving anything visible.

Ctrl+A on a joint clears its rotation or its location, and leaves its children with parent inverses and with channels in
world space. Affect Only Parents leaves parent inverses too. If there is no snapshot of the joints from before the
change, the pose is read from the boxes, which still show it.
"""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple, cast

import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

from ...core.body.body import Part
from ...core.math.headings import heading_by_left
from ..animation import actions, rotation_modes
from ..transforms import world_matrix
from . import floor_frame, measurements, meshes
from .figures import Figure

IDENTITY = Matrix.Identity(4)
# In mesh units. A vertex that is further than this from its fitted position has been edited.
VERTEX_TOLERANCE = 1e-4


class WorldSnapshot(NamedTuple):
    """Holds the world matrices of a figure's floor frame and of some joints, from just before Ctrl+A."""

    floor: Matrix
    joints: Mapping[str, Matrix]


def restore(figure: Figure, snapshot: WorldSnapshot) -> None:
    """Puts a whole figure back as it was in the snapshot."""
    top = figure.body.top
    if not joints_are_in_sockets(figure):
        _refit_members(figure, snapshot)
    elif top in snapshot.joints:
        floor_frame.move_floor(figure.joints[top], snapshot.floor, snapshot.joints[top])


def refit(figure: Figure) -> None:
    """Repairs a whole figure for which there is no snapshot. It does nothing to a figure that needs no repair."""
    top = figure.joints[figure.body.top]
    if not joints_are_in_sockets(figure):
        figure.require_local()
        _refit_members(figure, WorldSnapshot(floor_frame.floor_of(top), {}))
        if _floor_is_identity(top):
            _recover_floor(figure, top)
    # Ctrl+A on the root leaves this state when the add-on is not running.
    elif top.matrix_parent_inverse != IDENTITY and not top.animation_data and _floor_is_identity(top):
        _recover_floor(figure, top)


def joints_are_in_sockets(figure: Figure) -> bool:
    """Returns whether the boxes, and all the joints below the top one, have the identity as their parent inverse."""
    below = [*(figure.joints[name] for name in list(figure.body.parts)[1:]), *figure.boxes.values()]
    return all(floor_frame.is_close(each.matrix_parent_inverse, IDENTITY) for each in below)


def _floor_is_identity(top: Object) -> bool:
    return floor_frame.is_close(floor_frame.floor_of(top), IDENTITY)


def _refit_members(figure: Figure, snapshot: WorldSnapshot) -> None:
    """Resets the parent inverses of the joints and boxes, and sets their channels so that the pose stays the same."""
    places = measurements.places_of(figure)
    # When Ctrl+A clears a joint's delta location, Blender gives the joint's children wrong parent inverses.
    cleared = {
        figure.joints[name]
        for name, place in places.items()
        if place.joint.any() and not any(figure.joints[name].delta_location[:])
    }

    @cache
    def old_world(obj: Object) -> Matrix:
        if obj == figure.root:
            return world_matrix(obj)
        parent_space = IDENTITY if obj.parent in cleared else old_world(obj.parent) @ obj.matrix_parent_inverse
        return parent_space @ obj.matrix_basis

    # This fills the cache before anything changes.
    for obj in (*figure.members, *figure.props):
        old_world(obj)
    top = figure.joints[figure.body.top]
    new_world: dict[Object, Matrix] = {figure.root: snapshot.floor}
    if not floor_frame.is_close(floor_frame.floor_of(top), snapshot.floor):
        top.matrix_parent_inverse = world_matrix(figure.root).inverted_safe() @ snapshot.floor
    for name, place in places.items():
        joint, box = figure.joints[name], figure.boxes.get(name)
        new_world[joint] = snapshot.joints.get(name) or old_world(joint)
        if box and not floor_frame.is_close(box.matrix_parent_inverse, IDENTITY):
            if name not in snapshot.joints:
                cube_to_joint = Matrix.LocRotScale(place.offset.tolist(), None, place.size.tolist())
                cube_to_world = old_world(box) @ _cube_to_mesh(box, figure.body.parts[name])
                new_world[joint] = cube_to_world @ cube_to_joint.inverted_safe()
            mesh_in_joint = new_world[joint].inverted_safe() @ old_world(box)
            new_world[box] = new_world[joint] @ _reseat_box(box, mesh_in_joint)
        if joint != top:
            joint.matrix_parent_inverse = IDENTITY
        if joint in cleared:
            joint.delta_location = place.joint.tolist()
        floor_frame.set_basis(joint, new_world[joint.parent].inverted_safe() @ new_world[joint])
    for prop in figure.props:
        if prop.parent in new_world and prop.parent != figure.root and prop.parent_type == "OBJECT":
            parent_space_of_prop = old_world(prop) @ prop.matrix_basis.inverted_safe()
            prop.matrix_parent_inverse = new_world[prop.parent].inverted_safe() @ parent_space_of_prop


def _cube_to_mesh(box: Object, part: Part) -> Matrix:
    """Returns the matrix from the unit cube to mesh space, by a least-squares fit of the original vertices."""
    mesh = cast(Mesh, box.data)
    applied, original_vertices = measurements.applied_to_mesh(box), meshes.surface_of(mesh, part).vertices
    if len(mesh.vertices) >= len(original_vertices):
        current_vertices = np.array([vertex.co for vertex in mesh.vertices[: len(original_vertices)]])
        source = np.c_[original_vertices, np.ones(len(original_vertices))]
        fit = np.linalg.lstsq(source, current_vertices, rcond=None)[0]
        # The fit is meaningless for a mesh that the user has edited and that had no transform applied.
        is_exact_fit = np.allclose(source @ fit, current_vertices, atol=VERTEX_TOLERANCE)
        is_only_transformed = is_exact_fit and not any(box.rotation_euler[:])
        if applied or is_only_transformed:
            return Matrix([*fit.T.tolist(), (0, 0, 0, 1)])
    return applied or IDENTITY


def _reseat_box(box: Object, mesh_in_joint: Matrix) -> Matrix:
    """Resets the box's parent inverse and channels, and returns its new basis.

    An applied size or offset stays in the mesh, as it does after Ctrl+A on the box alone.
    """
    basis = Matrix.LocRotScale(box.delta_location, None, box.delta_scale)
    if not floor_frame.is_close(mesh_in_joint, basis):
        if box.data.users > 1:
            box.data = box.data.copy()
        cast(Mesh, box.data).transform(basis.inverted_safe() @ mesh_in_joint, shape_keys=True)
    box.matrix_parent_inverse = IDENTITY
    floor_frame.set_basis(box, basis)
    return basis


def _recover_floor(figure: Figure, top: Object) -> None:
    """Estimates the floor frame after the root's transform was lost.

    If the hips have location keys, the floor goes where those keys give the hips' current position. Otherwise, if the
    hips are far from their rest position, it goes under the figure's lowest point.
    """
    bpy.context.view_layer.update()
    frame = bpy.context.scene.frame_current
    if actions.curves_for(top, "location"):
        current_basis = top.matrix_basis.copy()
        for path in ("location", actions.rotation_channel(top)):
            setattr(top, path, rotation_modes.value_at(top, path, frame).tolist())
        top.scale = (
            rotation_modes.value_at(top, "scale", frame).tolist() if actions.curves_for(top, "scale") else (1, 1, 1)
        )
        top.matrix_parent_inverse = top.matrix_parent_inverse @ current_basis @ top.matrix_basis.inverted_safe()
    elif top.location.length > top.delta_location.length / 2:
        z_rows = {
            name: np.array(box.parent.matrix_world @ measurements.unit_cube_in_joint(box))[2]
            for name, box in figure.boxes.items()
        }
        # The Z row of a box's matrix gives the world height of each point of its unit cube.
        parts = figure.body.parts
        lowest = min(float(row[3] + parts[name].surface.min_projection(row[:3])) for name, row in z_rows.items())
        heading = heading_by_left(np.array(top.matrix_world)[:3, 0])
        location = (*top.matrix_world.translation[:2], lowest)
        floor = Matrix.Translation(location) @ Matrix.Rotation(float(heading), 4, "Z")
        floor_frame.move_floor(top, floor, world_matrix(top))
