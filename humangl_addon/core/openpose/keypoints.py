"""Where OpenPose's points are on a body, and on the camera's picture."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Annotated, NamedTuple

import numpy as np

from ..body.body import Body
from ..body.humanoid import ARMS, HEAD, LEGS, SIDES
from ..body.surfaces import Triple
from ..math.arrays import Array, Vectors, WorldMatrices, WorldVectors

# One person's: the body's 18, then 21 for the left hand and 21 for the right.
Keypoints = Annotated[Array, "(60, 3): pixels from the top left corner, and depth. NaN where missing"]
BODY, LEFT_HAND, RIGHT_HAND = slice(0, 18), slice(18, 39), slice(39, 60)
NECK, SHOULDERS = 1, [2, 5]


class Anchor(NamedTuple):
    part: str
    in_unit_cube: Vectors


class Camera(NamedTuple):
    # Without scale.
    placement: WorldMatrices
    # The four corners of its frame, in its own space.
    frame: Vectors
    is_orthographic: bool


@cache
def anchors(body: Body) -> list[Anchor | None]:
    """For each keypoint. The neck has none, since it lies midway between the shoulders."""

    def on(bone: str, point: Triple) -> Anchor:
        part = body.parts[body.part_for(bone)]
        return Anchor(part.name, part.in_unit_cube(point))

    def joint(bone: str) -> Anchor:
        """A body with no hands or feet has its wrists and ankles where its limbs end."""
        part = body.parts[body.part_for(bone)]
        return on(bone, part.joint if bone in part.bones else part.tip)

    face: list[Anchor | None] = [None] * 5
    if body.landmarks:
        nose, *left_side = body.landmarks
        face = [on(HEAD, nose), *(on(HEAD, (sign * x, y, z)) for x, y, z in left_side for sign in (-1, 1))]
    found = [face[0], None, *(joint(bone) for chain in (*ARMS[::-1], *LEGS[::-1]) for bone in chain.bones), *face[1:]]
    for side, arm in zip(SIDES, ARMS):
        digits = [(*map(joint, digit), on(digit[-1], body.parts[digit[-1]].tip)) for digit in body.digits(side)]
        found += [joint(arm.end), *(anchor for digit in digits for anchor in digit)] if digits else [None] * 21
    return found


def in_world(body: Body, unit_cubes: dict[str, WorldMatrices]) -> WorldVectors:
    """(60, 3), with NaN for the points of the parts that are not given."""
    points = np.full((RIGHT_HAND.stop, 3), np.nan)
    for number, anchor in enumerate(anchors(body)):
        if anchor and anchor.part in unit_cubes:
            points[number] = unit_cubes[anchor.part][:3] @ (*anchor.in_unit_cube, 1)
    points[NECK] = points[SHOULDERS].mean(0)
    return points


def projected(points: WorldVectors, camera: Camera, size: tuple[int, int]) -> Keypoints:
    """Those behind the camera go missing."""
    seen = (points - camera.placement[:3, 3]) @ np.linalg.pinv(camera.placement[:3, :3]).T
    depths = np.where(seen[:, 2:] < 0, -seen[:, 2:], np.nan)
    flat = seen[:, :2] * (depths / depths if camera.is_orthographic else -camera.frame[0, 2] / depths)
    (left, bottom), (right, top) = camera.frame[:, :2].min(0), camera.frame[:, :2].max(0)
    return np.hstack([(flat - (left, top)) / (right - left, bottom - top) * size, depths])


def cropped(points: Keypoints, corner: tuple[int, int], size: tuple[int, int]) -> Keypoints:
    """Those outside the rectangle go missing."""
    moved = points - (*corner, 0)
    return np.where(((moved[:, :2] >= 0) & (moved[:, :2] <= size)).all(-1, keepdims=True), moved, np.nan)


def as_json(people: Sequence[Keypoints], size: tuple[int, int]) -> bytes:
    def flat(points: Keypoints) -> list[float]:
        rows = [(0, 0, 0) if np.isnan(x) else (round(x, 3), round(y, 3), 1) for x, y, _ in points.tolist()]
        return [number for row in rows for number in row]

    lists = {"pose_keypoints_2d": BODY, "hand_left_keypoints_2d": LEFT_HAND, "hand_right_keypoints_2d": RIGHT_HAND}
    listed = [{name: flat(person[part]) for name, part in lists.items()} for person in people]
    return json.dumps({"canvas_width": size[0], "canvas_height": size[1], "people": listed}).encode()
