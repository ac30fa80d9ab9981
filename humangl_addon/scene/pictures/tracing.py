"""Puts a picture behind a figure, and poses the figure as its joints are dragged onto that picture."""

from pathlib import Path
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix, Quaternion, Vector
from mathutils.geometry import intersect_line_plane

from ...core.body.humanoid import label
from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.arrays import WorldVectors
from ...core.math.channels import transform_points
from ...core.openpose import keypoints
from ...core.openpose.keypoints import BODY, LIMB_POINTS, NOSE
from ...core.picture.camera import Pixels
from ...core.tracing import library_match
from ...core.tracing.pose_fitting import FLIPPABLE, Fit
from ...core.tracing.sightlines import Sightlines
from ...core.world import boxes
from .. import view_framing
from ..figure.figure_model import FigureModel
from ..figure.figures import Figure
from ..pose import picking
from ..viewport import Pane
from . import views
from .matching import Matcher

# These keypoints get a dot. Each has the name of its bone.
DOTS = {NOSE: "nose"} | {row: bone for chain, rows in LIMB_POINTS.items() for row, bone in zip(rows, chain.bones)}
JOINT_NAMES = ("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle")
# A new picture is this high, and this far behind the figure.
PICTURE_HEIGHT = 1.2  # figure heights
PICTURE_DISTANCE = 0.7  # figure heights
# With fewer placed dots, the figure is only pulled to them. With this many, its whole pose is guessed.
MIN_GUESSING_DOTS = 8


def name_of(dot: int) -> str:
    """A dot has the name of its joint, and not that of the part which starts there."""
    for chain, rows in LIMB_POINTS.items():
        if dot in rows:
            return label(f"{chain.side.prefix} {JOINT_NAMES[chain.is_leg][rows.index(dot)]}")
    return label(DOTS[dot])


def is_picture(obj: Object | None) -> bool:
    return bool(obj and obj.type == "EMPTY" and obj.empty_display_type == "IMAGE" and obj.data)


def add_picture(context: Context, path: Path, figure: Figure, pane: Pane) -> Object:
    """Adds an image Empty behind the figure. It fills a camera's view, and otherwise it faces the figure's back."""
    model = FigureModel(figure)
    height, hips = abs(model.skeleton.height()), model.skeleton.joint(model.start, figure.body.top)[:3, 3]
    unit = float(rot.length(model.to_world[:3, 2]))
    camera = views.of_pane(context.scene, pane) if pane.camera else None
    if not path.is_file():
        raise HumanGLError(f'There is no file "{path}"')
    try:
        image = bpy.data.images.load(str(path))
    except RuntimeError:
        raise HumanGLError(f'Cannot read "{path.name}"') from None
    if not all(size := image.size[:]):
        bpy.data.images.remove(image)
        raise HumanGLError(f'"{path.name}" is no picture that Blender can read')
    if camera:
        camera = camera.resized((size[0], size[1]))
        depth = (
            np.nan_to_num(camera.project(transform_points(model.to_world, hips))[2]) + PICTURE_DISTANCE * height * unit
        )
        top, centre = camera.points_at(np.array([(size[0] / 2, 0), np.divide(size, 2)]), float(depth))
        rotation, picture_height = pane.rotation, 2 * float(rot.length(top - centre))
    else:
        centre = transform_points(model.to_world, np.array([hips[0], hips[1] + PICTURE_DISTANCE * height, height / 2]))
        rotation = Matrix(model.to_world.tolist()).to_quaternion() @ Quaternion((1, 0, 0), np.pi / 2)
        picture_height = PICTURE_HEIGHT * height * unit
    picture: Any = bpy.data.objects.new(path.stem, None)
    picture.empty_display_type, picture.data, picture.empty_image_depth = "IMAGE", image, "BACK"
    picture.use_empty_image_alpha = True
    picture.empty_display_size = picture_height * max(size) / size[1]
    picture.location, picture.rotation_euler = centre, rotation.to_euler()
    context.collection.objects.link(picture)
    if pane.space.local_view:
        context.view_layer.update()
        picture.local_view_set(pane.space, True)
    return cast(Object, picture)


def look_at(picture: Any, pane: Pane) -> None:
    """Turns the view to face the picture, unless it looks through a camera."""
    if not pane.camera:
        width, height = np.divide(picture.data.size[:], max(*picture.data.size, 1)) * picture.empty_display_size / 2
        corners = transform_points(np.array(picture.matrix_world), np.array([(-width, -height, 0), (width, height, 0)]))
        view_framing.frame(pane, boxes.around(corners), picture.matrix_world.to_quaternion())
        pane.view.view_perspective = "ORTHO"


class Tracing:
    """The rays start at the first view, so the user may orbit to see the depths while the dots stay on the picture."""

    def __init__(self, context: Context, figure: Figure, picture: Object, pane: Pane) -> None:
        self.pane, self._picture, self._is_through_camera = pane, picture, bool(pane.camera)
        self.matcher = Matcher(figure, views.of_pane(context.scene, pane))
        self.placed: dict[int, Pixels] = {}
        self._signs: dict[int, int] = {}
        self._start = self._fit = Fit(self.matcher.poser.start)
        self._history: list[tuple[dict[int, Pixels], dict[int, int], Fit]] = []

    def joints(self) -> dict[int, WorldVectors]:
        points = keypoints.in_model(self.matcher.poser.skeleton, self._fit.pose, BODY)
        in_world = transform_points(self.matcher.to_scene(self._fit), points)
        return {row: in_world[row] for row in DOTS if np.isfinite(in_world[row, 0])}

    def dots(self) -> dict[int, WorldVectors]:
        """A dot is on its joint until it is placed. Then it is on the picture."""
        depth = float(self.matcher.camera.project(np.array(self._picture.matrix_world.translation))[2])
        return self.joints() | {row: self.matcher.camera.points_at(pixel, depth) for row, pixel in self.placed.items()}

    def depth_sign(self, dot: int) -> int:
        """Returns 1 if the bone that ends at this dot points away from the viewer, −1 if not, and 0 if it has none."""
        if dot not in FLIPPABLE:
            return 0
        joints = self.joints()
        parent, own = self.matcher.camera.project(np.array([joints[FLIPPABLE[dot][0]], joints[dot]]))[:, 2]
        return 1 if own > parent else -1

    def begin_step(self) -> None:
        self._history.append((self.placed.copy(), self._signs.copy(), self._fit))

    def undo_step(self) -> None:
        if self._history:
            self.placed, self._signs, fit = self._history.pop()
            self._show(fit)

    def drag(self, dot: int, mouse: Vector) -> None:
        (eye, sight), matrix = picking.ray(self.pane, mouse), self._picture.matrix_world
        point = intersect_line_plane(eye.tolist(), (eye + sight).tolist(), matrix.translation, matrix.col[2].xyz)
        if point and np.isfinite(pixel := self.matcher.camera.project(np.array(point))[:2]).all():
            self.placed[dot] = pixel
            self._show(self.matcher.fitter.follow(self._fit.pose, self._lines()))

    def release(self) -> None:
        """Guesses the whole pose again, once there are enough dots."""
        pixels = self._pixels()
        if len(self.placed) >= MIN_GUESSING_DOTS and library_match.has_enough_points(pixels):
            self._show(self.matcher.fitter.fit(self.matcher.lines_through(pixels), self._signs))

    def flip(self, dot: int) -> None:
        if sign := self.depth_sign(dot):
            self._signs[dot] = -sign
            # The dots of the limb stay where they are seen now.
            joints, limb = self.joints(), next(rows for rows in LIMB_POINTS.values() if dot in rows)
            seen = {row: self.matcher.camera.project(joints[row])[:2] for row in limb}
            self._show(self.matcher.fitter.flipped(self._fit.pose, self._lines(seen), self._signs))

    def finish(self, context: Context) -> bool:
        """Keeps the pose. Returns whether there is one.

        Without a camera, the picture and the view go to the figure, so that the figure keeps its place and its size.
        """
        poser = self.matcher.poser
        if self._fit is self._start:
            return False
        if not self._is_through_camera:
            offset = np.append(self._fit.pose.shift[:2] - poser.start.shift[:2], poser.skeleton.lowest(self._fit.pose))
            poser.write(self._fit.pose.moved(-offset))
            to_figure = Matrix(poser.to_world.tolist()) @ Matrix.Translation((-offset).tolist())
            back = to_figure @ Matrix(self.matcher.to_scene(self._fit).tolist()).inverted_safe()
            self._picture.matrix_world = back @ self._picture.matrix_world
            self.pane.view.view_location = back @ self.pane.view.view_location
            self.pane.view.view_distance *= back.median_scale
        return poser.commit(context, is_whole=True)

    def _pixels(self, more: dict[int, Pixels] | None = None) -> Pixels:
        pixels = np.full((keypoints.COUNT, 2), np.nan)
        for row, pixel in ((more or {}) | self.placed).items():
            pixels[row] = pixel
        pixels[keypoints.NECK] = pixels[keypoints.SHOULDERS].mean(0)
        return pixels

    def _lines(self, more: dict[int, Pixels] | None = None) -> Sightlines:
        """Returns the rays of the placed dots, at the figure's present size and distance."""
        lines = self.matcher.lines_through(self._pixels(more))
        if lines.eye is None:
            return lines.zoomed(1 / self._fit.size)
        hips = self.matcher.poser.skeleton.joint(self._fit.pose, self._fit.pose.body.top)[:3, 3]
        to_plane = -float(lines.depths_of(lines.eye))
        return lines.zoomed(1 + float(lines.depths_of(hips)) / to_plane)

    def _show(self, fit: Fit) -> None:
        self._fit = fit
        if fit is self._start:
            self.matcher.poser.restore()
        else:
            self.matcher.write(fit)
