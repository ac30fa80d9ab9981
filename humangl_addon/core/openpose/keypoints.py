"""Locates OpenPose's keypoints on a body, projects them into the camera's picture, and writes them as JSON."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Annotated, NamedTuple

import numpy as np

from ..body.body import Body
from ..body.humanoid import ARMS, HEAD, LEGS, SIDES
from ..body.surfaces import Triple
from ..math.arrays import Array, Vectors, WorldMatrices, WorldVectors

# One person has 18 keypoints for the body, then 21 for the left hand and 21 for the right hand.
Keypoints = Annotated[Array, "(60, 3): pixels from the top left corner, and depth. NaN where missing"]
# These are indexes into the keypoints.
BODY = slice(0, 18)
LEFT_HAND = slice(18, 39)
RIGHT_HAND = slice(39, 60)
NECK = 1
SHOULDERS = [2, 5]


class Anchor(NamedTuple):
    """The position of a keypoint on a part."""

    part: str
    in_unit_cube: Vectors


class Camera(NamedTuple):
    # The camera's world matrix, without its scale.
    placement: WorldMatrices
    # The four corners of the camera's frame, in the camera's own space.
    frame: Vectors
    is_orthographic: bool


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
    limbs = [joint(bone) for chain in (*ARMS[::-1], *LEGS[::-1]) for bone in chain.bones]
    found = [face[0], None, *limbs, *face[1:]]
    for side, arm in zip(SIDES, ARMS):
        digits = [(*map(joint, digit), anchor_at(digit[-1], body.parts[digit[-1]].tip)) for digit in body.digits(side)]
        found += [joint(arm.end), *(anchor for digit in digits for anchor in digit)] if digits else [None] * 21
    return found


def in_world(body: Body, unit_cubes: dict[str, WorldMatrices]) -> WorldVectors:
    """Returns the (60, 3) keypoints in world space. They are NaN on parts that are not in `unit_cubes`."""
    points = np.full((RIGHT_HAND.stop, 3), np.nan)
    for number, anchor in enumerate(anchors(body)):
        if anchor and anchor.part in unit_cubes:
            points[number] = unit_cubes[anchor.part][:3] @ (*anchor.in_unit_cube, 1)
    points[NECK] = points[SHOULDERS].mean(0)
    return points


def projected(points: WorldVectors, camera: Camera, size: tuple[int, int]) -> Keypoints:
    """Projects the points to pixels. Points behind the camera become NaN."""
    in_camera = (points - camera.placement[:3, 3]) @ np.linalg.pinv(camera.placement[:3, :3]).T
    depths = np.where(in_camera[:, 2:] < 0, -in_camera[:, 2:], np.nan)
    on_frame = in_camera[:, :2] * (depths / depths if camera.is_orthographic else -camera.frame[0, 2] / depths)
    (left, bottom), (right, top) = camera.frame[:, :2].min(0), camera.frame[:, :2].max(0)
    return np.hstack([(on_frame - (left, top)) / (right - left, bottom - top) * size, depths])


def cropped(points: Keypoints, corner: tuple[int, int], size: tuple[int, int]) -> Keypoints:
    """Makes the pixels relative to a rectangle. Points outside the rectangle become NaN."""
    moved = points - (*corner, 0)
    return np.where(((moved[:, :2] >= 0) & (moved[:, :2] <= size)).all(-1, keepdims=True), moved, np.nan)


def as_json(people: Sequence[Keypoints], size: tuple[int, int]) -> bytes:
    def flat(points: Keypoints) -> list[float]:
        rows = [(0, 0, 0) if np.isnan(x) else (round(x, 3), round(y, 3), 1) for x, y, _ in points.tolist()]
        return [number for row in rows for number in row]

    lists = {"pose_keypoints_2d": BODY, "hand_left_keypoints_2d": LEFT_HAND, "hand_right_keypoints_2d": RIGHT_HAND}
    listed = [{name: flat(person[part]) for name, part in lists.items()} for person in people]
    return json.dumps({"canvas_width": size[0], "canvas_height": size[1], "people": listed}).encode()
