"""Lays out the bones of a figure's skinned copy, in a T-pose."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from ...core.anim.humanoid_poses import on_body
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
# Engines look for these, so a body that lacks one gets a bone that rides on its nearest part.
EXPECTED = humanoid.REQUIRED | {CHEST, NECK, *COLLARBONES}
# Where those start: on the way from the hips to the head, and from the midline to the arm.
UP_THE_TRUNK, OUT_TO_THE_ARM = {HIPS: 0.0, SPINE: 0.25, CHEST: 0.55, NECK: 0.9}, 0.25
# Of the figure's size.
SHORTEST, PROP_LENGTH, RIDER_LENGTH, ROOT_LENGTH = 1e-3, 0.1, 0.06, 0.25
# Blender allows 63, and a number may follow.
MOST_NAME_BYTES = 56


@dataclass(frozen=True)
class Bone:
    name: str
    parent: str | None
    # Of the joint or prop that it follows.
    rest: ModelMatrices
    # From there to the bone, which points along its own Y.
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
    """The size that tolerances go by."""
    return float(np.ptp([bone.rest[:3, 3] for bone in bones if bone.parent], axis=0).max()) or 1.0


def of_body(figure: Figure) -> list[Bone]:
    """The root, the parts and the riders. Parents come first."""
    body, rest, parts = figure.body, _t_pose(figure), {}
    size = float(np.ptp([matrix[:3, 3] for matrix in rest.values()], axis=0).max())
    for name, part in body.parts.items():
        # It keeps the joint's X where it can, and reaches to the far end of the box.
        turn = rot.between(rot.Y, part.direction)
        along, box = rot.to_matrix(turn)[:, 1], figures.data(figure.joints[name]).box_size
        offset = figure.boxes[name].delta_location[:] if name in figure.boxes else np.zeros(3)
        length = max(along @ offset + np.abs(along) @ box / 2, SHORTEST * size)
        parts[name] = Bone(name, part.parent, rest[name], turn, length)
    riders = {name: _rider(name, body, parts, size) for name in humanoid.PARENTS if name in EXPECTED - parts.keys()}
    below = parts | riders

    def parent_of(bone: Bone) -> str:
        if bone.name not in humanoid.PARENTS:
            return bone.parent or HIPS
        above = next((each for each in reversed(humanoid.path_to(bone.name)[:-1]) if each in below), ROOT)
        return above if above in riders else bone.parent or above

    parents = {name: parent_of(bone) for name, bone in below.items()}
    bones = [Bone(ROOT, None, np.eye(4), rot.IDENTITY, ROOT_LENGTH * size)]
    for above in bones:
        bones += [replace(bone, parent=above.name) for name, bone in below.items() if parents[name] == above.name]
    return bones


def followed(bones: Sequence[Bone], moves: Mapping[str, ModelMatrices]) -> ModelMatrices:
    """(frames, bones, 4, 4). A bone that is not in `moves` rides on its carrier."""
    rests, moves = {bone.name: bone.rest for bone in bones}, dict(moves)
    for bone in bones:
        if bone.name not in moves and bone.carrier:
            moves[bone.name] = moves[bone.carrier] @ np.linalg.inv(rests[bone.carrier]) @ bone.rest
    return np.stack([moves[bone.name] for bone in bones], axis=1)


def of_prop(name: str, parent: str, rest: ModelMatrices, taken: Container[str], size: float) -> Bone:
    stem = name.encode()[:MOST_NAME_BYTES].decode(errors="ignore")
    names = (f"{stem}.{number:03}" if number else stem for number in count())
    free = next(each for each in names if each not in taken)
    return Bone(free, parent, rest, rot.IDENTITY, PROP_LENGTH * size, parent)


def _rider(name: str, body: Body, parts: Mapping[str, Bone], size: float) -> Bone:
    carrier = parts[body.part_for(name)]
    rest, turn, length = carrier.rest.copy(), carrier.turn, RIDER_LENGTH * size
    if name in UP_THE_TRUNK:
        hips, head = parts[body.top].rest[:3, 3], parts[body.part_for(HEAD)].rest[:3, 3]
        rest[:3, 3] = hips + UP_THE_TRUNK[name] * (head - hips)
    elif name in COLLARBONES:
        arm = parts[body.part_for(UPPER_ARMS[COLLARBONES.index(name)])].rest[:3, 3]
        rest[:3, 3] = arm * (OUT_TO_THE_ARM, 1, 1)
        turn = rot.between(rot.Y, rot.X * humanoid.SIDE_OF[name].sign)
        length = max((1 - OUT_TO_THE_ARM) * abs(arm[0]), SHORTEST * size)
    else:
        rest[:3, 3] = carrier.tail
    return Bone(name, None, rest, turn, length, carrier.name)


def _t_pose(figure: Figure) -> dict[str, ModelMatrices]:
    """Without the user's own moves and scales, which the bones' channels carry."""
    body = figure.body
    offsets = np.array([figure.joints[name].delta_location for name in body.parts])
    skeleton = Skeleton(body, offsets, np.ones_like(offsets), np.tile(np.eye(4), (len(offsets), 1, 1)))
    return skeleton.joints(on_body(body, LIBRARY["T"].rotations))
