"""Finds the 3D Viewport that an action is meant for, and reads its view."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bpy.types import Area, Context, Object, Region
from mathutils import Quaternion, Vector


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


def orientation(obj: Object) -> Quaternion:
    return obj.matrix_world.to_quaternion()


def current(context: Context) -> Pane | None:
    """The view that the context is in, else the largest one. There may be none."""
    area, region = context.area, context.region
    if area and area.type == "VIEW_3D":
        if region and region.type == "WINDOW":
            return Pane(area, region)
    else:
        area = max(_viewports(context), key=lambda a: a.width * a.height, default=None)
    # The last of four panes is the one that can orbit.
    return Pane(area, [r for r in area.regions if r.type == "WINDOW"][-1]) if area else None


def under(context: Context, x: int, y: int) -> Pane | None:
    """None over a sidebar, toolbar or header, which lie on top of the view."""
    for area in _viewports(context):
        regions = [r for r in area.regions if _contains(r, x, y) and r.width > 1 and r.height > 1]
        if regions and all(r.type in ("WINDOW", "HUD") for r in regions):
            return next((Pane(area, r) for r in regions if r.type == "WINDOW"), None)
    return None


def _contains(region: Region, x: int, y: int) -> bool:
    return 0 <= x - region.x < region.width and 0 <= y - region.y < region.height


def _viewports(context: Context) -> Iterator[Area]:
    return (area for area in (context.screen.areas if context.screen else ()) if area.type == "VIEW_3D")
