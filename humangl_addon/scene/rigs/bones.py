"""Lays out the bones of a figure's skinned copy, in a T-pose."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from ...core.math import rotations as rot
from ...core.math.arrays import LocalRotations, ModelMatrices
from ...core.math.channels import compose
from ...core.pose.humanoid_poses import on_body
from ...core.pose.library import LIBRARY
from ...core.pose.skeleton import Skeleton
from ..figure import figures
from ..figure.figures import Figure

# Of the figure's size.
SHORTEST, PROP_LENGTH = 1e-3, 0.1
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

    @property
    def matrix(self) -> ModelMatrices:
        rotation = rot.multiply(rot.nearest_rotation(self.rest[:3, :3]), self.turn)
        return compose(self.rest[:3, 3], rotation, np.ones(3))


def span(bones: Sequence[Bone]) -> float:
    """The size that tolerances go by."""
    return float(np.ptp([bone.rest[:3, 3] for bone in bones], axis=0).max()) or 1.0


def of_body(figure: Figure) -> list[Bone]:
    rest, bones = _t_pose(figure), []
    shortest = SHORTEST * np.ptp([matrix[:3, 3] for matrix in rest.values()], axis=0).max()
    for name, part in figure.body.parts.items():
        # It keeps the joint's X where it can, and reaches to the far end of the box.
        turn = rot.between(rot.Y, part.direction)
        along, size = rot.to_matrix(turn)[:, 1], figures.data(figure.joints[name]).box_size
        offset = figure.boxes[name].delta_location[:] if name in figure.boxes else np.zeros(3)
        bones.append(
            Bone(name, part.parent, rest[name], turn, max(along @ offset + np.abs(along) @ size / 2, shortest))
        )
    return bones


def of_prop(name: str, parent: str | None, rest: ModelMatrices, taken: Container[str], size: float) -> Bone:
    stem = name.encode()[:MOST_NAME_BYTES].decode(errors="ignore")
    names = (f"{stem}.{number:03}" if number else stem for number in count())
    return Bone(next(each for each in names if each not in taken), parent, rest, rot.IDENTITY, PROP_LENGTH * size)


def _t_pose(figure: Figure) -> dict[str, ModelMatrices]:
    """Without the user's own moves and scales, which the bones' channels carry."""
    body = figure.body
    offsets = np.array([figure.joints[name].delta_location for name in body.parts])
    skeleton = Skeleton(body, offsets, np.ones_like(offsets), np.tile(np.eye(4), (len(offsets), 1, 1)))
    return skeleton.joints(on_body(body, LIBRARY["T"].rotations))
