"""Forward kinematics. A hierarchy is its joints' parents, which come before their children; a root has −1."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple

from .arrays import Array

# (joints, ...): a matrix, a quaternion or a vector for each joint, and for any frames after that.
ByJoint = Annotated[Array, "(joints, ...)"]


def local_to_model(parents: Sequence[int], local: ByJoint, product: Callable[[Any, Any], Any]) -> ByJoint:
    """Each joint's product of all the steps from its root down to its own. It overwrites `local`."""
    for joint, parent in enumerate(parents):
        if parent >= 0:
            local[joint] = product(local[parent], local[joint])
    return local


class Subtree(NamedTuple):
    """Some joints and all above them, as a hierarchy of their own."""

    joints: list[int]
    parents: list[int]
    # Where the joints that were asked for are among `joints`.
    wanted: list[int]


def subtree(parents: Sequence[int], wanted: Sequence[int]) -> Subtree:
    needed = {-1}
    for joint in wanted:
        while joint not in needed:
            needed.add(joint)
            joint = parents[joint]
    places = {joint: place for place, joint in enumerate(sorted(needed), -1)}
    joints = list(places)[1:]
    return Subtree(joints, [places[parents[joint]] for joint in joints], [places[joint] for joint in wanted])
