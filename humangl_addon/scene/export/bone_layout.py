"""Lays out the bones of a figure's skinned copy, in a T-pose."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from ...core.anim.humanoid_poses import pose_from_bones
from ...core.anim.skeleton import Skeleton
from ...core.body import humanoid
from ...core.body.body import Body
from ...core.body.humanoid import CHEST, COLLARBONES, HEAD, HIPS, NECK, SPINE, UPPER_ARMS
from ...core.math import rotations as rot
from ...core.math.arrays import LocalRotations, ModelMatrices, ModelVectors
from ...core.math.channels import compose
from ...core.pose.library import LIBRARY
from ..figure import figures
from ..figure.figures import Figure

ROOT = "root"
# Game engines expect these bones. If the body lacks one, a filler bone is added that follows the nearest part.
EXPECTED_BONES = humanoid.REQUIRED | {CHEST, NECK, *COLLARBONES}
# These say where a filler bone starts.
TRUNK_FRACTIONS = {HIPS: 0.0, SPINE: 0.25, CHEST: 0.55, NECK: 0.9}  # of the way from the hips to the head
COLLARBONE_FRACTION = 0.25  # of the way from the midline to the arm
# These lengths are fractions of the figure's size.
MIN_BONE_LENGTH = 1e-3
PROP_BONE_LENGTH = 0.1
FILLER_BONE_LENGTH = 0.06
ROOT_BONE_LENGTH = 0.25
# Blender allows 63 bytes, and a suffix such as ".001" may follow.
MAX_NAME_BYTES = 56


@dataclass(frozen=True)
class Bone:
    name: str
    parent: str | None
    # The rest matrix of the joint or prop that the bone follows.
    rest: ModelMatrices
    # The rotation from `rest` to the bone, which points along its own Y axis.
    turn: LocalRotations
    length: float
    # The part or bone whose motion it takes, when it has none of its own.
    carrier: str | None = None

    @property
    def matrix(self) -> ModelMatrices:
        rotation = rot.multiply(rot.nearest_rotation(self.rest[:3, :3]), self.turn)
        return compose(self.rest[:3, 3], rotation, np.ones(3))

    @property
    def tail(self) -> ModelVectors:
        return np.asarray(self.matrix[:3] @ (0, self.length, 0, 1))


def span(bones: Sequence[Bone]) -> float:
    """Returns the skeleton's size, by which tolerances are scaled."""
    return float(np.ptp([bone.rest[:3, 3] for bone in bones if bone.parent], axis=0).max()) or 1.0


def of_body(figure: Figure) -> list[Bone]:
    """Returns the root bone, a bone for each part, and the filler bones. Parents come first."""
    body, rest, parts = figure.body, _t_pose(figure), {}
    size = float(np.ptp([matrix[:3, 3] for matrix in rest.values()], axis=0).max())
    for name, part in body.parts.items():
        # The bone keeps the joint's X axis where it can, and reaches to the far end of the box.
        turn = rot.between(rot.Y, part.direction)
        along, box = rot.to_matrix(turn)[:, 1], figures.data(figure.joints[name]).box_size
        offset = figure.boxes[name].delta_location[:] if name in figure.boxes else np.zeros(3)
        length = max(along @ offset + np.abs(along) @ box / 2, MIN_BONE_LENGTH * size)
        parts[name] = Bone(name, part.parent, rest[name], turn, length)
    fillers = {
        name: _filler_bone(name, body, parts, size)
        for name in humanoid.PARENTS
        if name in EXPECTED_BONES - parts.keys()
    }
    body_bones = parts | fillers

    def parent_of(bone: Bone) -> str:
        if bone.name not in humanoid.PARENTS:
            return bone.parent or HIPS
        above = next((each for each in reversed(humanoid.path_to(bone.name)[:-1]) if each in body_bones), ROOT)
        return above if above in fillers else bone.parent or above

    parents = {name: parent_of(bone) for name, bone in body_bones.items()}
    # The root bone points up, so that it has no rotation in an engine where Y is up. Root motion needs that.
    bones = [Bone(ROOT, None, np.eye(4), rot.between(rot.Y, rot.Z), ROOT_BONE_LENGTH * size)]
    for above in bones:
        bones += [replace(bone, parent=above.name) for name, bone in body_bones.items() if parents[name] == above.name]
    return bones


def followed(bones: Sequence[Bone], moves: Mapping[str, ModelMatrices]) -> ModelMatrices:
    """Returns matrices of shape (frames, bones, 4, 4). A bone that is not in `moves` follows its carrier."""
    rests, moves = {bone.name: bone.rest for bone in bones}, dict(moves)
    for bone in bones:
        if bone.name not in moves and bone.carrier:
            moves[bone.name] = moves[bone.carrier] @ np.linalg.inv(rests[bone.carrier]) @ bone.rest
    return np.stack([moves[bone.name] for bone in bones], axis=1)


def of_prop(name: str, parent: str, rest: ModelMatrices, taken: Container[str], size: float) -> Bone:
    return Bone(free_name(name, taken), parent, rest, rot.IDENTITY, PROP_BONE_LENGTH * size, parent)


def free_name(name: str, taken: Container[str]) -> str:
    stem = name.encode()[:MAX_NAME_BYTES].decode(errors="ignore")
    names = (f"{stem}.{number:03}" if number else stem for number in count())
    return next(each for each in names if each not in taken)


def _filler_bone(name: str, body: Body, parts: Mapping[str, Bone], size: float) -> Bone:
    carrier = parts[body.part_for(name)]
    rest, turn, length = carrier.rest.copy(), carrier.turn, FILLER_BONE_LENGTH * size
    if name in TRUNK_FRACTIONS:
        hips, head = parts[body.top].rest[:3, 3], parts[body.part_for(HEAD)].rest[:3, 3]
        rest[:3, 3] = hips + TRUNK_FRACTIONS[name] * (head - hips)
    elif name in COLLARBONES:
        arm = parts[body.part_for(UPPER_ARMS[COLLARBONES.index(name)])].rest[:3, 3]
        rest[:3, 3] = arm * (COLLARBONE_FRACTION, 1, 1)
        turn = rot.between(rot.Y, rot.X * humanoid.SIDE_OF[name].sign)
        length = max((1 - COLLARBONE_FRACTION) * abs(arm[0]), MIN_BONE_LENGTH * size)
    else:
        rest[:3, 3] = carrier.tail
    return Bone(name, None, rest, turn, length, carrier.name)


def _t_pose(figure: Figure) -> dict[str, ModelMatrices]:
    """Returns the joint matrices of the T-pose. The user's own moves and scales go into the bones' channels."""
    body = figure.body
    offsets = np.array([figure.joints[name].delta_location for name in body.parts])
    skeleton = Skeleton(body, offsets, np.ones_like(offsets), np.tile(np.eye(4), (len(offsets), 1, 1)))
    return skeleton.joints(pose_from_bones(body, LIBRARY["T"].rotations))
