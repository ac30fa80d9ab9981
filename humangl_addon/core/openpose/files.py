"""Writes and reads OpenPose's JSON."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import HumanGLError
from ..math.arrays import Table
from ..picture.camera import Pixels, Size
from .keypoints import BODY, COUNT, HAND_POINTS, LEFT_HAND, RIGHT_HAND, TOES, Keypoints

LISTS = {"pose_keypoints_2d": BODY, "hand_left_keypoints_2d": LEFT_HAND, "hand_right_keypoints_2d": RIGHT_HAND}
FACE_POINTS = 70
MAX_BYTES = 20 * 10**6
MAX_PEOPLE = 50
# These are the rows of OpenPose's 25-point model that have the 18 points, and the left and the right big toe.
BODY_IN_25 = [*range(8), *range(9, 19)]
TOES_IN_25 = [19, 22]
# A detector guesses the points that it cannot see, and gives them less confidence than this.
MIN_CONFIDENCE = 0.1
# If no coordinate is larger than this, the coordinates are fractions of the picture.
MAX_FRACTION = 2.0
MAX_COORDINATE = 1e6  # pixels


class Detection(NamedTuple):
    # Each person has a row for each keypoint. A missing point is NaN.
    people: list[Pixels]
    size: Size
    # The number of pictures in the file. Only the first one with people is read.
    pictures: int


def as_json(people: Sequence[Keypoints], size: Size, as_list: bool = False) -> bytes:
    def flat(points: Keypoints) -> list[float]:
        rows = [(0, 0, 0) if np.isnan(x) else (round(x, 3), round(y, 3), 1) for x, y, _ in points.tolist()]
        return [number for row in rows for number in row]

    # No body has a mouth or eyebrows, but some readers fail unless the face has all of its rows.
    face = {"face_keypoints_2d": [0.0] * 3 * FACE_POINTS}
    listed = [{name: flat(person[part]) for name, part in LISTS.items()} | face for person in people]
    picture = {"canvas_width": size[0], "canvas_height": size[1], "people": listed}
    return json.dumps([picture] if as_list else picture).encode()


def parse(content: bytes, default_size: Size) -> Detection:
    """`default_size` is for a file that does not say how large its picture was. An error does not name the file."""
    if len(content) > MAX_BYTES:
        raise HumanGLError(f"it is larger than {MAX_BYTES // 10**6} MB")
    pictures = _pictures_in(_decoded(content))
    picture = next((each for each in pictures if each["people"]), None)
    if picture is None:
        raise HumanGLError("it has no people")
    if len(picture["people"]) > MAX_PEOPLE:
        raise HumanGLError(f"it has {len(picture['people']):,} people, and the most is {MAX_PEOPLE}")
    people = np.array([_person(each, number) for number, each in enumerate(picture["people"], 1)])
    seen, size = people[np.isfinite(people[..., 0])], _stated_size(picture)
    if not len(seen):
        raise HumanGLError("all of its points are missing")
    if np.abs(seen).max() <= MAX_FRACTION:
        people *= size or default_size
    elif not size and (seen > default_size).any():
        # The picture was larger than the default, so the people are taken to be in its middle.
        width, height = np.maximum(seen.max(0) + np.maximum(seen.min(0), 0), 1).astype(int).tolist()
        size = width, height
    return Detection(list(people), size or default_size, len(pictures))


def _decoded(content: bytes) -> Any:
    if not content.strip():
        raise HumanGLError("it is empty")
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        text = error.doc.strip()
        if not text.startswith(("{", "[")):
            raise HumanGLError("it is not JSON") from None
        is_cut_off = text.count("{") + text.count("[") > text.count("}") + text.count("]")
        raise HumanGLError("it is cut off" if is_cut_off else f"line {error.lineno} is not valid JSON") from None
    except (ValueError, RecursionError):
        raise HumanGLError("it is not JSON. Choose the .json with the points, and not the picture") from None


def _pictures_in(document: Any) -> list[dict[str, Any]]:
    items = document if isinstance(document, list) else [document]
    if all(isinstance(item, dict) for item in items):
        if all(isinstance(item.get("people"), list) for item in items):
            return items
        if all("pose_keypoints_2d" in item for item in items):
            return [{"people": items}]
        # The OpenPose Editor of Stable Diffusion's web UI lists the 18 points of all people in one row.
        if isinstance(points := items[0].get("keypoints"), list):
            people = [{"pose_keypoints_2d": points[at : at + BODY.stop]} for at in range(0, len(points), BODY.stop)]
            return [items[0] | {"people": people}]
    raise HumanGLError('it is no OpenPose file, because it has no list of "people"')


def _stated_size(picture: dict[str, Any]) -> Size | None:
    width, height = (picture.get(f"canvas_{side}", picture.get(side)) for side in ("width", "height"))
    if width is None or height is None:
        return None
    if not all(isinstance(side, int | float) and 1 <= side <= MAX_COORDINATE for side in (width, height)):
        raise HumanGLError(f"the width and the height of its canvas must be numbers from 1 to {MAX_COORDINATE:,.0f}")
    return int(width), int(height)


def _person(person: Any, number: int) -> Pixels:
    if not isinstance(person, dict):
        raise HumanGLError(f'person {number} has no "pose_keypoints_2d"')
    points = np.full((COUNT, 2), np.nan)
    for name, part in LISTS.items():
        # OpenPose 1.2 and earlier have no "_2d" in the names.
        if values := person.get(name) or person.get(name.removesuffix("_2d")):
            rows = _rows(values, (18, 25) if part is BODY else (HAND_POINTS,), f'"{name}" of person {number}')
            if len(rows) == 25:
                rows, points[TOES] = rows[BODY_IN_25], rows[TOES_IN_25]
            points[part] = rows
    return points


def _rows(values: Any, counts: Sequence[int], name: str) -> Table:
    """Reads points with or without a confidence, from a flat or a nested list."""
    try:
        numbers = np.array(values, float)
    except (ValueError, TypeError, OverflowError):
        raise HumanGLError(f"{name} must be a list of numbers") from None
    count = next((count for count in counts if numbers.size in (2 * count, 3 * count)), None)
    if count is None:
        raise HumanGLError(f"{name} has {numbers.size} numbers, which is not {' or '.join(map(str, counts))} points")
    rows = numbers.reshape(count, -1)
    # Tools mark a missing point with a confidence of 0, or put it at (0, 0) or at (−1, −1).
    is_seen = (rows[:, 2:] >= MIN_CONFIDENCE).all(1) & (rows[:, :2] > 0).any(1)
    is_seen &= (np.abs(rows[:, :2]) < MAX_COORDINATE).all(1)
    return np.where(is_seen[:, None], rows[:, :2], np.nan)
