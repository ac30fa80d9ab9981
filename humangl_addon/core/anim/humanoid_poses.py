"""Between a body's own joints and rotations under humanoid names, which fit any body."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from ..body import humanoid
from ..body.body import Body
from ..body.humanoid import HEAD, NECK, RIGHT
from ..math import rotations as rot
from ..math.arrays import ArrayLike, LocalRotations, ModelRotations
from .pose import Pose

# By humanoid bone. One that is left out is at rest.
BoneRotations = Mapping[str, LocalRotations]
# Swing about x, swing about y and twist, as in `limits`, written as for the left side.
Degrees = tuple[ArrayLike, ArrayLike, ArrayLike]

NECK_SHARE = 0.44


def from_degrees(angles: Mapping[str, Degrees]) -> dict[str, LocalRotations]:
    """A stem such as `UpperArm` sets both sides."""
    rotations = {}
    for name, degrees in angles.items():
        left = rot.from_swing_and_twist(np.radians(np.stack(np.broadcast_arrays(*degrees), axis=-1)))
        for bone in humanoid.PAIRS.get(name, (name,)):
            rotations[bone] = rot.mirrored(left) if humanoid.SIDE_OF.get(bone) == RIGHT else left
    return rotations


def from_orientations(orientations: Mapping[str, ModelRotations]) -> dict[str, LocalRotations]:
    rotations = {}
    for bone, orientation in orientations.items():
        above = [each for each in humanoid.path_to(bone)[:-1] if each in orientations]
        rotations[bone] = rot.multiply(rot.inverse(orientations[above[-1]]), orientation) if above else orientation
    return rotations


def on_body(body: Body, rotations: BoneRotations) -> Pose:
    """Each part faces as its last bone would, so the turn of a bone that the body lacks passes to the next."""
    changes = {}
    for part, (undone, done) in _routes(body).items():
        steps = [rot.inverse(rotations[bone]) for bone in undone if bone in rotations]
        steps += [rotations[bone] for bone in done if bone in rotations]
        if steps:
            changes[part] = rot.multiply(*steps) if steps[1:] else steps[0]
    return Pose.rest(body).changed(changes)


def off_body(pose: Pose) -> dict[str, LocalRotations]:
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
def _routes(body: Body) -> dict[str, tuple[list[str], list[str]]]:
    """The way through the vocabulary from each part's parent to the part: the bones up, and the bones down."""
    paths: dict[str | None, tuple[str, ...]] = {None: ()}
    routes = {}
    for name, part in body.parts.items():
        start = paths[part.parent]
        end = paths[name] = humanoid.path_to(part.bones[-1]) if part.bones else start
        routes[name] = [bone for bone in start[::-1] if bone not in end], [bone for bone in end if bone not in start]
    return routes
