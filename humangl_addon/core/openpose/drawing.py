"""Draws OpenPose's coloured stick figures as a PNG.

There is no anti-aliasing, because an image model reads the exact colours.
"""

import colorsys
from collections.abc import Sequence

import numpy as np

from ..math.arrays import ArrayLike
from ..picture.camera import Size
from ..picture.png import Canvas, encode_png
from .keypoints import BODY, LEFT_HAND, RIGHT_HAND, Keypoints

# fmt: off
LIMBS = ((1, 2), (1, 5), (2, 3), (3, 4), (5, 6), (6, 7), (1, 8), (8, 9), (9, 10), (1, 11), (11, 12), (12, 13), (1, 0),
         (0, 14), (14, 16), (0, 15), (15, 17))
# Colour n is used for both keypoint n and limb n.
COLORS = np.array(list(bytes.fromhex(
    "ff0000 ff5500 ffaa00 ffff00 aaff00 55ff00 00ff00 00ff55 00ffaa 00ffff 00aaff 0055ff 0000ff 5500ff aa00ff ff00ff "
    "ff00aa ff0055"
))).reshape(-1, 3)
# fmt: on
HAND_EDGES = tuple((0 if end % 4 == 1 else end - 1, end) for end in range(1, 21))
HAND_COLORS = np.round([colorsys.hsv_to_rgb(edge / len(HAND_EDGES), 1, 255) for edge in range(len(HAND_EDGES))])
HAND_DOT_COLOR = (0, 0, 255)
LIMB_BRIGHTNESS = 0.6  # factor on the colour
# The preprocessors draw at this size, and then scale the picture.
STANDARD_SIDE = 512  # pixels on the shorter side
RADIUS = 4  # pixels at that size
HAND_HALF_WIDTH = 1  # pixels at that size
MIN_HALF_WIDTH = 0.75  # pixels


def as_png(people: Sequence[Keypoints], size: Size) -> bytes:
    canvas = np.zeros((size[1], size[0], 3), np.uint8)
    # The furthest person is drawn first, so that nearer people cover them.
    for person in sorted(people, key=lambda points: -np.nanmean(points[:, 2])):
        _draw_person(canvas, person)
    return encode_png(canvas)


def _draw_person(canvas: Canvas, person: Keypoints) -> None:
    body, scale = person[BODY, :2], min(canvas.shape[:2]) / STANDARD_SIDE
    radius, hand_half_width = (max(each * scale, MIN_HALF_WIDTH) for each in (RADIUS, HAND_HALF_WIDTH))
    for (start, end), color in zip(LIMBS, COLORS):
        _stroke(canvas, body[start], body[end], radius, color * LIMB_BRIGHTNESS, is_ellipse=True)
    for point, color in zip(body, COLORS):
        _stroke(canvas, point, point, radius, color)
    for hand in (person[LEFT_HAND, :2], person[RIGHT_HAND, :2]):
        for (start, end), color in zip(HAND_EDGES, HAND_COLORS):
            _stroke(canvas, hand[start], hand[end], hand_half_width, color)
        for point in hand:
            _stroke(canvas, point, point, radius, HAND_DOT_COLOR)


def _stroke(
    canvas: Canvas, start: ArrayLike, end: ArrayLike, half_width: float, color: ArrayLike, is_ellipse: bool = False
) -> None:
    """Draws a line with round ends, or an ellipse between the two ends. It draws nothing if an end is missing."""
    ends = np.array([start, end])
    if np.isnan(ends).any():
        return
    left, top = np.maximum(ends.min(0) - half_width, 0).astype(int)
    patch = canvas[top : int(ends[:, 1].max() + half_width) + 1, left : int(ends[:, 0].max() + half_width) + 1]
    middle, half = complex(*ends.mean(0)), complex(*(end - start)) / 2
    rows, columns = np.ogrid[top : top + patch.shape[0], left : left + patch.shape[1]]
    # Each pixel's centre becomes a complex number: the real part is along the stroke, and the imaginary part across it.
    local = (columns + 0.5 + 1j * (rows + 0.5) - middle) * np.exp(-1j * np.angle(half))
    along = (
        local.real / max(abs(half), 0.5) if is_ellipse else np.maximum(np.abs(local.real) - abs(half), 0) / half_width
    )
    patch[along**2 + (local.imag / half_width) ** 2 <= 1] = np.round(color)
