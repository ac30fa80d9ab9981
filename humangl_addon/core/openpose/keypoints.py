"""Locates OpenPose's keypoints on a body, and projects them into a camera's picture."""

from functools import cache
from typing import Annotated, NamedTuple

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.body import Body
from ..body.humanoid import ARMS, HEAD, LEGS, SIDES
from ..body.surfaces import Triple
from ..math import rotations as rot
from ..math.arrays import Array, LocalVectors, ModelVectors, Vectors, WorldMatrices, WorldVectors
from ..picture.camera import Camera

Keypoints = Annotated[Array, "(62, 3): pixels from the top left corner, and depth. NaN where missing"]
# These are indexes into the keypoints. Only files of 25 body points have the left and the right toe.
BODY = slice(0, 18)
LEFT_HAND = slice(18, 39)
RIGHT_HAND = slice(39, 60)
TOES = slice(60, 62)
COUNT = TOES.stop
HAND_POINTS = 21
NOSE = 0
NECK = 1
SHOULDERS = [2, 5]
FACE = [NOSE, 14, 15, 16, 17]
LIMB_POINTS = {chain: [2 + 3 * row, 3 + 3 * row, 4 + 3 * row] for row, chain in enumerate((*ARMS[::-1], *LEGS[::-1]))}
# Each face point looks this way from the head. The head hides it from a viewer who is more than its angle away.
FACE_DIRECTIONS = rot.unit([(0, -1, 0), (-0.4, -1, 0), (0.4, -1, 0), (-1, 0, 0), (1, 0, 0)])
FACE_VIEW_ANGLES = np.radians([110, 88, 88, 112, 112])


class Anchor(NamedTuple):
    """The position of a keypoint on a part."""

    part: str
    in_unit_cube: Vectors

    def in_joint(self, skeleton: Skeleton) -> LocalVectors:
        return np.asarray(skeleton.box(self.part)[:3] @ (*self.in_unit_cube, 1))


@cache
def anchors(body: Body) -> list[Anchor | None]:
    """Returns the anchor of each keypoint. The neck has none, because it lies midway between the shoulders."""

    def anchor_at(bone: str, point: Triple) -> Anchor:
        part = body.parts[body.part_for(bone)]
        return Anchor(part.name, part.in_unit_cube(point))

    def joint(bone: str) -> Anchor:
        """Anchors at the bone's joint. On a body with no hands or feet, a wrist or an ankle is the limb's tip."""
        part = body.parts[body.part_for(bone)]
        return anchor_at(bone, part.joint if bone in part.bones else part.tip)

    face: list[Anchor | None] = [None] * 5
    if body.landmarks:
        nose, *left_side = body.landmarks
        face = [
            anchor_at(HEAD, nose),
            *(anchor_at(HEAD, (sign * x, y, z)) for x, y, z in left_side for sign in (-1, 1)),
        ]
    # OpenPose's order is nose, neck, arms, legs, eyes and ears, with the right side first.
    limbs = [joint(bone) for chain in LIMB_POINTS for bone in chain.bones]
    found = [face[0], None, *limbs, *face[1:]]
    for side, arm in zip(SIDES, ARMS):
        digits = [(*map(joint, digit), anchor_at(digit[-1], body.parts[digit[-1]].tip)) for digit in body.digits(side)]
        found += [joint(arm.end), *(anchor for digit in digits for anchor in digit)] if digits else [None] * HAND_POINTS
    for leg in LEGS:
        last = body.parts[body.branch(leg.end)[-1]] if leg.end in body.parts else None
        found.append(anchor_at(last.name, last.tip) if last else None)
    return found


def in_world(body: Body, unit_cubes: dict[str, WorldMatrices]) -> WorldVectors:
    """Returns the keypoints in world space. They are NaN on parts that are not in `unit_cubes`."""
    points = np.full((COUNT, 3), np.nan)
    for number, anchor in enumerate(anchors(body)):
        if anchor and anchor.part in unit_cubes:
            points[number] = unit_cubes[anchor.part][:3] @ (*anchor.in_unit_cube, 1)
    points[NECK] = points[SHOULDERS].mean(0)
    return points


def in_model(skeleton: Skeleton, pose: Pose, rows: slice) -> ModelVectors:
    """Returns these keypoints of a pose, or of each pose in a batch."""
    wanted = anchors(skeleton.body)[rows]
    joints = skeleton.joints(pose, list(dict.fromkeys(anchor.part for anchor in wanted if anchor)))
    points = np.full((*next(iter(joints.values())).shape[:-2], len(wanted), 3), np.nan)
    for number, anchor in enumerate(wanted):
        if anchor:
            points[..., number, :] = joints[anchor.part][..., :3, :] @ (*anchor.in_joint(skeleton), 1)
    if rows is BODY:
        points[..., NECK, :] = points[..., SHOULDERS, :].mean(-2)
    return points


def seen_by(camera: Camera, body: Body, unit_cubes: dict[str, WorldMatrices]) -> Keypoints:
    """Projects the keypoints. Those outside the picture become NaN, and so do face points that the head hides."""
    points = in_world(body, unit_cubes)
    if (head := unit_cubes.get(body.part_for(HEAD))) is not None:
        directions = FACE_DIRECTIONS @ rot.unit_columns(head[:3, :3]).T
        is_hidden = directions @ camera.towards_viewer(head[:3, 3]) < np.cos(FACE_VIEW_ANGLES)
        points[np.compress(is_hidden, FACE)] = np.nan
    projected = camera.project(points)
    is_inside = ((projected[:, :2] >= 0) & (projected[:, :2] <= camera.size)).all(-1, keepdims=True)
    return np.where(is_inside, projected, np.nan)
