"""The GL path as a student would write it: a recursion, a matrix stack and one draw for each part.

`core/gl/hierarchy.py` gives the same picture faster.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from bpy.types import Object
from mathutils import Euler, Matrix, Quaternion

from ..scene.figure.figures import BOX, ROOT, role


class LocalTransform(NamedTuple):
    """An object's translation, rotation and scale. For a box, they hold its offset and its Size."""

    T: Matrix
    R: Matrix
    S: Matrix


def local_transform(obj: Object) -> LocalTransform:
    if obj.rotation_mode == "QUATERNION":
        rotation = obj.delta_rotation_quaternion.normalized() @ obj.rotation_quaternion.normalized()
    elif obj.rotation_mode == "AXIS_ANGLE":
        angle, *axis = obj.rotation_axis_angle[:]
        rotation = Quaternion(axis, angle)
    else:
        delta, own = (Euler(e[:], obj.rotation_mode) for e in (obj.delta_rotation_euler, obj.rotation_euler))
        rotation = delta.to_quaternion() @ own.to_quaternion()
    return LocalTransform(
        T=obj.matrix_parent_inverse @ Matrix.Translation(obj.delta_location + obj.location),
        R=rotation.to_matrix().to_4x4(),
        S=Matrix.Diagonal((obj.delta_scale * obj.scale).to_4d()),
    )


def draw_figure(
    root: Object, children: Mapping[Object, Sequence[Object]], formula: str, draw_box: Callable[[Object, Matrix], None]
) -> None:
    def nested(obj: Object, stack: list[Matrix]) -> None:
        t, r, s = local_transform(obj)
        stack.append(stack[-1] @ t @ r @ s)
        if role(obj) == BOX:
            draw_box(obj, stack[-1])
        for child in below(obj):
            nested(child, stack)
        stack.pop()

    def flat(obj: Object, stack: list[LocalTransform]) -> None:
        """This formula is wrong on purpose. It groups all T, all R and all S, so a rotation never moves a child."""
        t, r, s = local_transform(obj)
        all_t, all_r, all_s = stack[-1]
        if role(obj) == BOX:
            draw_box(obj, all_t @ all_r @ all_s @ t @ r @ s)
        stack.append(LocalTransform(all_t @ t, all_r @ r, all_s @ s))
        for child in below(obj):
            flat(child, stack)
        stack.pop()

    def below(obj: Object) -> list[Object]:
        return [child for child in children.get(obj, ()) if role(child) != ROOT]

    for top in below(root):
        if formula == "NESTED":
            nested(top, [root.matrix_world])
        else:
            flat(top, [LocalTransform(root.matrix_world, Matrix(), Matrix())])


def matrix_factors(box: Object) -> dict[str, Matrix]:
    """Returns the factors of one box's matrix, in order, and their product."""
    joint, above = box.parent, []
    obj = joint.parent
    while role(obj) != ROOT:
        above.append(obj)
        obj = obj.parent
    parent = obj.matrix_world
    for t, r, s in map(local_transform, reversed(above)):
        parent = parent @ t @ r @ s
    (t, r, s), (offset, turn, size) = local_transform(joint), local_transform(box)
    sized = offset @ turn @ size
    return {"Parent": parent, "T": t, "R": r, "S": s, "Box": sized, "Result": parent @ t @ r @ s @ sized}
