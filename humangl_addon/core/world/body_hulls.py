"""Describes the parts of a body as convex hulls, for collision tests."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..anim import pose_defaults
from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import HANDS
from ..body.surfaces import outermost
from ..math.arrays import LocalVectors
from ..math.channels import transform_points
from .collision import Obstacles, Penetration


class BodyHulls:
    """A hand and its relaxed fingers are one hull."""

    def __init__(self, skeleton: Skeleton) -> None:
        self._skeleton = skeleton
        self._hulls: dict[str, LocalVectors] = {}

    @cached_property
    def parts(self) -> tuple[str, ...]:
        body = self._skeleton.body
        return body.all_but(set(body.branch(*HANDS)) - set(HANDS))

    def penetration(self, obstacles: Obstacles, clip: Pose, parts: Sequence[str]) -> Penetration:
        """Measures those of the parts that have a hull."""
        joints = self._skeleton.joints(clip, [part for part in parts if part in self.parts]) if obstacles else {}
        return obstacles.penetration(((self.of_part(part), joint) for part, joint in joints.items()), len(clip.shift))

    def of_part(self, part: str) -> LocalVectors:
        """Returns the hull's points in the space of the part's joint."""
        if part not in self._hulls:
            self._hulls[part] = self._with_fingers(part) if part in HANDS else self._placed(part, np.eye(4))
        return self._hulls[part]

    def _with_fingers(self, hand: str) -> LocalVectors:
        body = self._skeleton.body
        joints = self._skeleton.joints(pose_defaults.posed(body, {}), body.branch(hand))
        to_hand = np.linalg.pinv(joints[hand])
        return outermost(np.concatenate([self._placed(part, to_hand @ joint) for part, joint in joints.items()]))

    def _placed(self, part: str, joint: LocalVectors) -> LocalVectors:
        box = joint @ self._skeleton.box(part)
        return transform_points(box, self._skeleton.body.parts[part].surface.hull)
