"""A figure's floor, place and heading are its root's transform, times the parent inverse of its top joint.

That parent inverse is the identity until Ctrl+A clears the root. It then takes over the root's old placement, so that
the root stays applied, and the joints' channels and keys stay true.
"""

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ..transforms import world_matrix


def floor_of(top: Object) -> Matrix:
    """From the space of the top joint's channels to the world."""
    return world_matrix(top.parent) @ top.matrix_parent_inverse


def move_floor(top: Object, floor: Matrix, top_world: Matrix) -> None:
    top.matrix_parent_inverse = world_matrix(top.parent).inverted_safe() @ floor
    set_basis(top, floor.inverted_safe() @ top_world)


def set_basis(obj: Object, basis: Matrix) -> None:
    """Without the rounding noise that would otherwise count as the user's own move or scale."""
    noise = 1e-5 * max(1, obj.matrix_world.translation.length, obj.delta_location.length)
    obj.matrix_basis = basis
    obj.location = [0 if abs(at) < noise else at for at in obj.location[:]]
    obj.scale = [1 if abs(factor - 1) < 1e-5 else factor for factor in obj.scale[:]]


def is_close(a: Matrix, b: Matrix) -> bool:
    return a == b or bool(np.allclose(np.array(a), np.array(b), atol=1e-5 * max(1, a.translation.length)))
