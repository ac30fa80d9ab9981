"""Finds the 3D Viewport that an action is meant for, and reads its view."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Area, Context, Object, Region
from mathutils import Quaternion, Vector

from ..core.rotate.grab_point import ViewProjection

# The sensor width that a viewport's focal length refers to, in millimetres.
VIEWPORT_SENSOR = 72


@dataclass(frozen=True)
class Pane:
    """One view: a viewport, or a quarter of one in quad view."""

    area: Area
    region: Region

    @property
    def space(self) -> Any:
        return self.area.spaces.active

    @property
    def view(self) -> Any:
        return self.region.data or self.space.region_3d

    @property
    def camera(self) -> Object | None:
        """The camera that this view is looking through."""
        camera: Object | None = self.space.camera
        return camera if self.view.view_perspective == "CAMERA" else None

    @property
    def rotation(self) -> Quaternion:
        return orientation(self.camera) if self.camera else Quaternion(self.view.view_rotation)

    @property
    def centre(self) -> Vector:
        if self.camera:
            return self.camera.matrix_world.translation + self.rotation @ Vector((0, 0, -self.view.view_distance))
        return Vector(self.view.view_location)

    def pixel(self, mouse: tuple[int, int]) -> Vector:
        """Converts from the window's pixels to the pane's pixels."""
        return Vector((mouse[0] - self.region.x, mouse[1] - self.region.y))

    def lens(self) -> ViewProjection:
        size = Vector((self.region.width, self.region.height))
        if bpy.app.background:
            return self._background_lens(size)
        self.view.update()
        window, is_perspective = self.view.window_matrix, self.view.is_perspective
        eye = self.view.view_matrix.inverted().translation
        if not is_perspective and not self.camera:
            # An orthographic view also shows what is behind the viewer, so the eye is moved back to the clipping plane.
            eye += self.rotation @ Vector((0, 0, self.space.clip_end / 2))
        shift = -window.col[2].xy if is_perspective else window.col[3].xy
        return ViewProjection(self.rotation, eye, is_perspective, (size + size * shift) / 2, window[0][0] * size.x / 2)

    def _background_lens(self, size: Vector) -> ViewProjection:
        """Estimates the projection in background mode, where Blender computes no view matrices.

        A camera view is treated as an ordinary view from the camera's position.
        """
        is_perspective, distance = self.view.view_perspective != "ORTHO", self.view.view_distance
        focal = self.space.lens / VIEWPORT_SENSOR * max(size[:]) / (1 if is_perspective else distance)
        eye = self.centre + self.rotation @ Vector((0, 0, distance if is_perspective else self.space.clip_end / 2))
        return ViewProjection(self.rotation, eye, is_perspective, size / 2, focal)


def orientation(obj: Object) -> Quaternion:
    return obj.matrix_world.to_quaternion()


def current(context: Context) -> Pane | None:
    """Returns the view that the context is in, or else the largest view. Returns None if there is no 3D Viewport."""
    area, region = context.area, context.region
    if area and area.type == "VIEW_3D":
        if region and region.type == "WINDOW":
            return Pane(area, region)
    else:
        area = max(_viewports(context), key=lambda a: a.width * a.height, default=None)
    # In quad view, the last pane is the one that can orbit.
    return Pane(area, [r for r in area.regions if r.type == "WINDOW"][-1]) if area else None


def under(context: Context, x: int, y: int) -> Pane | None:
    """Returns the view at this window position, or None over a sidebar, toolbar or header."""
    for area in _viewports(context):
        regions = [r for r in area.regions if _contains(r, x, y) and r.width > 1 and r.height > 1]
        if regions and all(r.type in ("WINDOW", "HUD") for r in regions):
            return next((Pane(area, r) for r in regions if r.type == "WINDOW"), None)
    return None


def _contains(region: Region, x: int, y: int) -> bool:
    return 0 <= x - region.x < region.width and 0 <= y - region.y < region.height


def _viewports(context: Context) -> Iterator[Area]:
    return (area for area in (context.screen.areas if context.screen else ()) if area.type == "VIEW_3D")
