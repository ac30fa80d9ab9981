"""Reads the scene's camera, or a viewport's view, as a `Camera`."""

from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core.errors import HumanGLError
from ...core.math.channels import compose
from ...core.picture.camera import Camera, Size
from ..viewport import Pane

NO_CAMERA = "The scene has no camera: add one first"


def of_camera(scene: Scene, camera: Object) -> Camera:
    """The picture has the size of the render, including its percentage and any cropped region."""
    lens: Any = camera.data
    if lens.type not in ("PERSP", "ORTHO"):
        raise HumanGLError(f'"{camera.name}" must be a perspective or an orthographic camera: change its Type')
    frame, (width, height) = np.array(lens.view_frame(scene=scene), float), resolution_of(scene)
    corners = frame[:, :2] / (1 if lens.type == "ORTHO" else -frame[0, 2])
    focal = (width, height) / np.ptp(corners, axis=0)
    centre = focal * (-corners[:, 0].min(), corners[:, 1].max())
    placement, clip = np.array(camera.matrix_world.normalized(), float), (lens.clip_start, lens.clip_end)
    whole, render = Camera(placement, lens.type == "ORTHO", centre, focal, (width, height), clip), scene.render
    if not (render.use_border and render.use_crop_to_border):
        return whole
    left, right = int(render.border_min_x * width), int(render.border_max_x * width)
    bottom, top = int(render.border_min_y * height), int(render.border_max_y * height)
    return whole.cropped((left, height - top), (max(right - left, 1), max(top - bottom, 1)))


def of_pane(scene: Scene, pane: Pane) -> Camera:
    if pane.camera and pane.camera.type == "CAMERA":
        return of_camera(scene, pane.camera)
    lens, size = pane.lens(), (pane.region.width, pane.region.height)
    placement = compose(np.array(lens.eye), np.array(lens.rotation), np.ones(3))
    centre = np.array([lens.middle.x, size[1] - lens.middle.y])
    clip = (pane.space.clip_start if lens.is_perspective else 0, pane.space.clip_end)
    return Camera(placement, not lens.is_perspective, centre, np.full(2, lens.focal), size, clip)


def camera_at(scene: Scene, frame: int | None) -> Object:
    """Returns the camera that a render would use: that of the latest marker, or else that of the first marker."""
    markers = [marker for marker in scene.timeline_markers if marker.camera and not marker.camera.hide_render]
    camera = scene.camera
    if frame is not None and markers:
        passed = [marker for marker in markers if marker.frame <= frame]
        camera = (max if passed else min)(passed or markers, key=lambda marker: marker.frame).camera
    if camera is None or camera.type != "CAMERA":
        raise HumanGLError(NO_CAMERA)
    return camera


def resolution_of(scene: Scene) -> Size:
    render = scene.render
    width, height = (side * render.resolution_percentage // 100 for side in (render.resolution_x, render.resolution_y))
    return max(width, 1), max(height, 1)
