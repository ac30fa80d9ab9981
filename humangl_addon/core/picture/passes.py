"""Draws the passes of a picture. They all come from one rasteriser, so they line up."""

from collections.abc import Callable, Collection, Iterator

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Colors, Table
from . import line_art
from .camera import Camera
from .png import Canvas
from .rasteriser import Fragments, Rasteriser, Triangles

LINES, SHADED, DEPTH, NORMAL = "LINES", "SHADED", "DEPTH", "NORMAL"
# Lines and shading take this many samples across a pixel. Maps take one, because a mix of two depths is no depth.
SUPERSAMPLING = 2
# The picture is drawn in bands of about this many samples, which bounds the memory.
BAND_SAMPLES = 2**20
LINE_WIDTH = 1 / 450  # fraction of the picture's shorter side
MIN_LINE_WIDTH = 1.0  # pixels
# The direction to the light, in camera space: above, behind and to the left of the camera.
LIGHT = rot.unit((-0.6, 0.7, 1))
AMBIENT_LIGHT = 0.2  # linear intensity
DIFFUSE_LIGHT = 0.95  # linear intensity
DISPLAY_GAMMA = 2.2  # exponent
# Black means that nothing is there, so the furthest surface is this bright if the picture has a background.
FURTHEST_BRIGHTNESS = 0.25
# Where nothing is, the normal map has a wall that faces the camera.
BACKGROUND_NORMAL = (128, 128, 255)


def draw(triangles: Triangles, camera: Camera, passes: Collection[str]) -> dict[str, Canvas]:
    width, height = camera.size
    pictures: dict[str, Canvas] = {}
    if DEPTH in passes or NORMAL in passes:
        depths, normals = np.full((height, width), np.nan, np.float32), np.empty((height, width, 3), np.uint8)
        normals[:] = BACKGROUND_NORMAL
        for rows, fragments in _bands(triangles, camera, 1, 0):
            depths[rows][fragments.is_covered] = fragments.depths
            # In ControlNet's maps, red is to the left.
            normals[rows][fragments.is_covered] = _to_bytes((fragments.normals * (-1, 1, 1) + 1) / 2)
        pictures |= {DEPTH: _depth_map(depths, camera), NORMAL: normals}
    line_width = max(min(camera.size) * LINE_WIDTH, MIN_LINE_WIDTH)
    painters: dict[str, Callable[[Fragments], Colors]] = {
        LINES: lambda fragments: _in_black(line_art.ink(fragments, line_width * SUPERSAMPLING)),
        SHADED: _shaded,
    }
    if wanted := painters.keys() & set(passes):
        pictures |= {name: np.zeros((height, width, 4), np.uint8) for name in wanted}
        margin = int(line_width) + 1
        for rows, fragments in _bands(triangles, camera, SUPERSAMPLING, margin):
            for name in wanted:
                pictures[name][rows] = _to_bytes(_averaged(painters[name](fragments))[margin:-margin])
    return {name: picture for name, picture in pictures.items() if name in passes}


def _bands(triangles: Triangles, camera: Camera, samples: int, margin: int) -> Iterator[tuple[slice, Fragments]]:
    """Yields the rows of each band that shows something, and its fragments, with `margin` more rows at each end."""
    width, height = camera.size
    rasteriser = Rasteriser(triangles, camera.resized((width * samples, height * samples)))
    band_height = max(BAND_SAMPLES // (width * samples**2), 4 * margin, 1)
    for top in range(0, height, band_height):
        bottom = min(top + band_height, height)
        fragments = rasteriser.fragments((top - margin) * samples, (bottom + margin) * samples)
        if len(fragments.triangles):
            yield slice(top, bottom), fragments


def _shaded(fragments: Fragments) -> Colors:
    light = AMBIENT_LIGHT + DIFFUSE_LIGHT * np.maximum(fragments.normals @ LIGHT, 0)
    lit = np.clip(fragments.rasteriser.triangles.colors[fragments.triangles] * light[:, None], 0, 1)
    return fragments.as_picture(np.column_stack([lit ** (1 / DISPLAY_GAMMA), np.ones(len(lit))]))


def _in_black(cover: Table) -> Colors:
    return np.pad(cover[..., None], ((0, 0), (0, 0), (3, 0)))


def _averaged(samples: Colors) -> Colors:
    """Averages the samples of each pixel. As PNG requires, the result is not multiplied by its alpha."""
    sums = np.zeros_like(samples[::SUPERSAMPLING, ::SUPERSAMPLING])
    for down, right in np.ndindex(SUPERSAMPLING, SUPERSAMPLING):
        sums += samples[down::SUPERSAMPLING, right::SUPERSAMPLING]
    sums[..., :3] /= np.maximum(sums[..., 3:], 1e-6)
    sums[..., 3] /= SUPERSAMPLING**2
    return sums


def _depth_map(depths: Table, camera: Camera) -> Canvas:
    """Returns the inverse depth, stretched so that the nearest point is white. An orthographic map is linear."""
    is_covered, grey = np.isfinite(depths), np.zeros(depths.shape, np.uint8)
    if is_covered.any():
        nearness = -depths[is_covered] if camera.is_orthographic else 1 / np.maximum(depths[is_covered], rot.TINY)
        from_nearest = (nearness.max() - nearness) / max(np.ptp(nearness), rot.TINY)
        furthest = 0 if is_covered.all() else FURTHEST_BRIGHTNESS
        grey[is_covered] = _to_bytes(1 - (1 - furthest) * from_nearest)
    return np.repeat(grey[..., None], 3, axis=-1)


def _to_bytes(fractions: Table) -> Canvas:
    return np.asarray(np.rint(fractions * 255), np.uint8)
