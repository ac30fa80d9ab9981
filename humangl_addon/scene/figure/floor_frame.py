"""Reads and moves a figure's floor frame, which gives its floor, its position and its heading.

The floor frame is the root's world matrix times the parent inverse of the top joint. That parent inverse is the
identity until Ctrl+A clears the root. It then takes over the root's old transform, so that the root stays cleared and
the joints' channels and keys stay valid.
"""

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ..transforms import world_matrix

# This is the relative error that is expected from Blender's single-precision matrices.
ROUNDING_TOLERANCE = 1e-5


def floor_of(top: Object) -> Matrix:
    """Returns the matrix from the space of the top joint's channels to world space."""
    return world_matrix(top.parent) @ top.matrix_parent_inverse


def move_floor(top: Object, floor: Matrix, top_world: Matrix) -> None:
    """Sets the floor frame and the top joint's world matrix, without moving the root."""
    top.matrix_parent_inverse = world_matrix(top.parent).inverted_safe() @ floor
    set_basis(top, floor.inverted_safe() @ top_world)


def set_basis(obj: Object, basis: Matrix) -> None:
    """Sets `matrix_basis` and removes rounding noise, which would otherwise count as a move or a scale by the user."""
    noise = ROUNDING_TOLERANCE * max(1, obj.matrix_world.translation.length, obj.delta_location.length)
    obj.matrix_basis = basis
    obj.location = [0 if abs(value) < noise else value for value in obj.location[:]]
    obj.scale = [1 if abs(factor - 1) < ROUNDING_TOLERANCE else factor for factor in obj.scale[:]]


def is_close(a: Matrix, b: Matrix) -> bool:
    return a == b or bool(np.allclose(np.array(a), np.array(b), atol=ROUNDING_TOLERANCE * max(1, a.translation.length)))
