"""Converts between the pose of one body and rotations by humanoid bone name, which fit any body."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from ..body import humanoid
from ..body.body import Body
from ..body.humanoid import HEAD, NECK, RIGHT
from ..math import rotations as rot
from ..math.arrays import ArrayLike, LocalRotations, ModelRotations
from .pose import Pose

# The keys are humanoid bones. A bone that is left out is at rest.
BoneRotations = Mapping[str, LocalRotations]
# These are the swing about x, the swing about y and the twist, as in `body/limits.py`, written for the left side.
Degrees = tuple[ArrayLike, ArrayLike, ArrayLike]

NECK_SHARE = 0.44  # fraction of the head's total rotation


def from_degrees(angles: Mapping[str, Degrees]) -> dict[str, LocalRotations]:
    """Converts swing and twist angles to rotations. A stem such as `UpperArm` sets both sides."""
    rotations = {}
    for name, degrees in angles.items():
        left = rot.from_swing_and_twist(np.radians(np.stack(np.broadcast_arrays(*degrees), axis=-1)))
        for bone in humanoid.PAIRS.get(name, (name,)):
            rotations[bone] = rot.mirrored(left) if humanoid.SIDE_OF.get(bone) == RIGHT else left
    return rotations


def from_orientations(orientations: Mapping[str, ModelRotations]) -> dict[str, LocalRotations]:
    """Converts model-space orientations to local rotations, each relative to its nearest given ancestor."""
    rotations = {}
    for bone, orientation in orientations.items():
        ancestors = [each for each in humanoid.path_to(bone)[:-1] if each in orientations]
        rotations[bone] = (
            rot.multiply(rot.inverse(orientations[ancestors[-1]]), orientation) if ancestors else orientation
        )
    return rotations


def pose_from_bones(body: Body, rotations: BoneRotations) -> Pose:
    """Converts bone rotations to a pose of this body.

    Each part gets the orientation of its last bone. The rotation of a bone that the body lacks passes to the next part.
    """
    changes = {}
    for part, (bones_up, bones_down) in _bone_paths(body).items():
        steps = [rot.inverse(rotations[bone]) for bone in bones_up if bone in rotations]
        steps += [rotations[bone] for bone in bones_down if bone in rotations]
        if steps:
            changes[part] = rot.multiply(*steps) if steps[1:] else steps[0]
    return Pose.rest(body).changed(changes)


def bones_from_pose(pose: Pose) -> dict[str, LocalRotations]:
    """Converts a pose to bone rotations. A combined neck and head part shares its rotation between both bones."""
    rotations: dict[str, LocalRotations] = {}
    for part in pose.body.table:
        if part.bones == (NECK, HEAD):
            rotations |= shared_with_neck(pose.rotation(part.name))
        elif part.bones:
            rotations[part.bones[0]] = pose.rotation(part.name)
    return rotations


def shared_with_neck(turn: LocalRotations) -> dict[str, LocalRotations]:
    neck = rot.scaled(turn, NECK_SHARE)
    return {NECK: neck, HEAD: rot.multiply(rot.inverse(neck), turn)}


@cache
def _bone_paths(body: Body) -> dict[str, tuple[list[str], list[str]]]:
    """Returns the path through the humanoid bones from each part's parent to the part: the bones up, then down."""
    paths: dict[str | None, tuple[str, ...]] = {None: ()}
    routes = {}
    for name, part in body.parts.items():
        start = paths[part.parent]
        end = paths[name] = humanoid.path_to(part.bones[-1]) if part.bones else start
        routes[name] = [bone for bone in start[::-1] if bone not in end], [bone for bone in end if bone not in start]
    return routes
