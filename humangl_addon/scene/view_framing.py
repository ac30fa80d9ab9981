"""Frames a bounding box in the part of a view that the toolbar and the sidebar do not cover."""

import numpy as np
from mathutils import Quaternion, Vector

from ..core.world.boxes import Boxes, corners_of
from .viewport import VIEWPORT_SENSOR, Pane

MIN_VISIBLE_SIZE = 0.3  # fraction of the view's height; anything smaller is hard to see
FRAMED_SIZE = 0.8  # fraction of the view's height that a framed box fills


def free_span(pane: Pane) -> tuple[int, int]:
    """Returns the left and right edges, in pixels, of the area that the toolbar and the sidebar do not cover."""
    region = pane.region
    left, right = 0, region.width
    for bar in pane.area.regions:
        if bar.type in ("TOOLS", "UI") and bar.width > 1:
            if bar.alignment == "LEFT":
                left = max(left, bar.x + bar.width - region.x)
            else:
                right = min(right, bar.x - region.x)
    return left, right


def is_easy_to_see(pane: Pane, bounds: Boxes) -> bool:
    lens, corners = pane.lens(), [Vector(corner) for corner in corners_of(bounds).tolist()]
    if lens.is_perspective and any(lens.seen(corner).z >= 0 for corner in corners):
        return False
    pixels, (left, right) = np.array([lens.pixel_of(corner) for corner in corners]), free_span(pane)
    is_inside = (pixels >= (left, 0)).all() and (pixels <= (right, pane.region.height)).all()
    return bool(is_inside and np.ptp(pixels, axis=0).max() >= MIN_VISIBLE_SIZE * pane.region.height)


def frame(pane: Pane, bounds: Boxes, rotation: Quaternion, margin: float = 0) -> None:
    """Moves the view to show `bounds`. `margin` is the space to leave around them, as a fraction of their size."""
    region, view, (left, right) = pane.region, pane.view, free_span(pane)
    width, height, depth = np.ptp(corners_of(bounds) @ np.array(rotation.to_matrix()), axis=0) * (1 + margin)
    focal = pane.space.lens / VIEWPORT_SENSOR * max(region.width, region.height)
    distance = focal * max(width / max(right - left, 1), height / (FRAMED_SIZE * region.height)) + depth / 2
    off_centre = ((left + right) / 2 - region.width / 2) * distance / focal
    if view.view_perspective == "CAMERA":
        view.view_perspective = "PERSP"
    view.view_rotation, view.view_distance = rotation, distance
    view.view_location = Vector(bounds.mean(0).tolist()) - rotation @ Vector((off_centre, 0, 0))
