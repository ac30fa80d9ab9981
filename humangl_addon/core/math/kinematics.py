"""Forward kinematics.

A hierarchy is a list with the index of each joint's parent. Parents come before their children, and a root has −1.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple

from .arrays import Array

# This holds a matrix, a quaternion or a vector for each joint. Any frame axes come after the joint axis.
ByJoint = Annotated[Array, "(joints, ...)"]


def local_to_model(parents: Sequence[int], local: ByJoint, product: Callable[[Any, Any], Any]) -> ByJoint:
    """Combines each joint's local transform with those of its ancestors, by `product`. It overwrites `local`."""
    for joint, parent in enumerate(parents):
        if parent >= 0:
            local[joint] = product(local[parent], local[joint])
    return local


class Subtree(NamedTuple):
    """Some joints and all their ancestors, renumbered as a separate hierarchy."""

    joints: list[int]
    parents: list[int]
    # The indexes in `joints` of the joints that were asked for.
    wanted: list[int]


def subtree(parents: Sequence[int], wanted: Sequence[int]) -> Subtree:
    needed = {-1}
    for joint in wanted:
        while joint not in needed:
            needed.add(joint)
            joint = parents[joint]
    new_indexes = {joint: index for index, joint in enumerate(sorted(needed), -1)}
    joints = list(new_indexes)[1:]
    return Subtree(joints, [new_indexes[parents[joint]] for joint in joints], [new_indexes[joint] for joint in wanted])
