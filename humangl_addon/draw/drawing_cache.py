"""Caches the GL path's data between redraws. Only drawing and unregistering free it, on the main thread."""

from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import ref

from ..core.math.arrays import Indices, WorldVectors
from ..scene.figure_cache import TransformCache
from .box_shader import Instances


class DrawSettings(NamedTuple):
    """A cache key. Viewports with the same settings draw the same picture."""

    view: str
    formula: str
    visible_boxes: bytes


class LabelAnchors(NamedTuple):
    roots: Indices
    points: WorldVectors


@dataclass
class Drawing:
    """Holds the cached data of one scene, until something in that scene moves."""

    # The weak reference has no callback, because the render thread can drop it and must not free the textures.
    transform_cache: ref[TransformCache]
    instances: dict[DrawSettings, Instances] = field(default_factory=dict)
    twin_shifts: dict[DrawSettings, WorldVectors] = field(default_factory=dict)
    label_anchors: dict[DrawSettings, LabelAnchors] = field(default_factory=dict)
    # The addresses of the areas whose sidebars have been told to redraw.
    refreshed_areas: set[int] = field(default_factory=set)


_drawings: list[Drawing] = []


def for_transform_cache(transform_cache: TransformCache) -> Drawing:
    for drawing in _drawings:
        if drawing.transform_cache() is transform_cache:
            return drawing
    release_stale()
    _drawings.append(Drawing(ref(transform_cache)))
    return _drawings[-1]


def release_stale() -> None:
    _drawings[:] = [drawing for drawing in _drawings if drawing.transform_cache()]


def release() -> None:
    _drawings.clear()
