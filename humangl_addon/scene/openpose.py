"""Writes what the camera sees of the figures as OpenPose files."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from shutil import rmtree
from typing import Any
from uuid import uuid4

import numpy as np
from bpy.types import Collection, Context, LayerCollection, Object, Scene
from mathutils import Matrix

from ..core.body.body import Body
from ..core.errors import HumanGLError
from ..core.math.arrays import WorldVectors
from ..core.openpose import drawing, keypoints
from ..core.openpose.keypoints import Camera, Keypoints
from .animation import timeline
from .figure import characters, figures, measurements, versioning

ENCODERS = {".png": drawing.as_png, ".json": keypoints.as_json}
MAX_PIXELS = 100 * 10**6
MAX_FRAMES = 100_000
# Maps each object to its evaluated copy on one frame, or to itself.
EvaluatedObjects = Mapping[Object, Object]
# The Empties that instance the collections in which an object is shown, with the outermost first.
Instancers = tuple[Object, ...]


@dataclass
class _Person:
    name: str
    body: Body
    boxes: dict[str, Object]
    instancers: Instancers
    # The meshes of the figure's character, which render in place of its boxes.
    skins: list[Object]

    def points(self, state: EvaluatedObjects) -> WorldVectors:
        placement, cubes = Matrix.Identity(4), {}
        for each in self.instancers:
            placement @= state[each].matrix_world @ Matrix.Translation(-each.instance_collection.instance_offset)
        is_hidden = any(state[each].hide_render for each in self.instancers)
        has_skin = any(not state[skin].hide_render for skin in self.skins)
        for name, box in self.boxes.items():
            if not is_hidden and (has_skin or not state[box].hide_render):
                applied = measurements.applied_to_mesh(box) or Matrix.Identity(4)
                cubes[name] = np.array(placement @ state[box].matrix_world @ applied, float)
        return keypoints.in_world(self.body, cubes)


def export(
    context: Context, path: Path, frames: range | None, overwrite: bool, progress: Callable[[float], None]
) -> int:
    """Writes the current frame, or a numbered file for each of `frames`.

    Returns the largest number of figures that any frame shows.
    """
    if path.suffix.lower() not in ENCODERS:
        raise HumanGLError(f'"{path.name}" must end in .png or .json')
    _require_size(context.scene, path.suffix.lower() == ".png", frames)
    encode, max_people = ENCODERS[path.suffix.lower()], 0
    paths = [path] if frames is None else [path.with_stem(f"{path.stem}_{frame:04}") for frame in frames]
    try:
        if not path.parent.is_dir():
            raise HumanGLError(f'There is no folder "{path.parent}": create it, or choose another')
        if frames is not None and not overwrite and (existing := [each for each in paths if each.exists()]):
            raise HumanGLError(f'"{existing[0].name}" is there already: choose another name, or turn on Overwrite')
        if folders := [each for each in paths if each.is_dir()]:
            raise HumanGLError(f'"{folders[0].name}" is a folder: choose another name')
        # The files are moved into place only at the end, so that a failure leaves no incomplete range.
        with _staging_folder(path.parent) as staging, closing(_keypoints_by_frame(context, frames)) as shots:
            for number, (people, size) in enumerate(shots):
                Path(staging, paths[number].name).write_bytes(encode(people, size))
                max_people = max(max_people, len(people))
                progress(number / len(paths))
            for each in paths:
                Path(staging, each.name).replace(each)
    except OSError as error:
        raise HumanGLError(f'Cannot write "{path}": {error.strerror}') from None
    return max_people


@contextmanager
def _staging_folder(parent: Path) -> Iterator[Path]:
    """Makes a temporary folder in `parent`.

    `TemporaryDirectory` would retry almost forever in a folder where Windows denies access (CPython issue 66305).
    """
    folder = parent / f".humangl-{uuid4().hex}"
    folder.mkdir()
    try:
        yield folder
    finally:
        rmtree(folder, ignore_errors=True)


def _require_size(scene: Scene, is_picture: bool, frames: range | None) -> None:
    (width, height), count = _resolution_of(scene), len(frames or ())
    if is_picture and width * height > MAX_PIXELS:
        raise HumanGLError(
            f"{width:,} × {height:,} is more than {MAX_PIXELS // 10**6} million pixels: lower the resolution"
        )
    if count > MAX_FRAMES:
        raise HumanGLError(f"That is {count:,} frames, and the most is {MAX_FRAMES:,}: choose a shorter range")


def _resolution_of(scene: Scene) -> tuple[int, int]:
    render = scene.render
    width, height = (side * render.resolution_percentage // 100 for side in (render.resolution_x, render.resolution_y))
    return max(width, 1), max(height, 1)


def _keypoints_by_frame(
    context: Context, frames: range | None
) -> Generator[tuple[list[Keypoints], tuple[int, int]], None, None]:
    scene, people = context.scene, _people(context)
    cameras = [scene.camera] if frames is None else [_camera_at_frame(scene, frame) for frame in frames]
    if not all(camera and camera.type == "CAMERA" for camera in cameras):
        raise HumanGLError("The scene has no camera: add one first")
    used = list(
        {*cameras, *(obj for person in people for obj in (*person.boxes.values(), *person.instancers, *person.skins))}
    )
    context.view_layer.update()
    # The current frame is exported as it is shown, including any pose that is not keyed.
    played = [obj for obj in used if frames is not None or not figures.is_evaluated(obj)]
    with timeline.playback(context, played) as play:
        for frame, camera in zip(frames or [scene.frame_current], cameras):
            state = dict(zip(used, used)) | dict(zip(played, play(frame) if played else ()))
            yield _project_people(scene, state[camera], [person.points(state) for person in people])


def _project_people(
    scene: Scene, camera: Object, people: Sequence[WorldVectors]
) -> tuple[list[Keypoints], tuple[int, int]]:
    camera_data: Any = camera.data
    if camera_data.type not in ("PERSP", "ORTHO"):
        raise HumanGLError(f'"{camera.name}" must be a perspective or an orthographic camera: change its Type')
    placement, frame = (
        np.array(camera.matrix_world.normalized(), float),
        np.array(camera_data.view_frame(scene=scene), float),
    )
    view, render = Camera(placement, frame, camera_data.type == "ORTHO"), scene.render
    width, height = _resolution_of(scene)
    corner, size = (0, 0), (width, height)
    if render.use_border and render.use_crop_to_border:
        left, right = int(render.border_min_x * width), int(render.border_max_x * width)
        bottom, top = int(render.border_min_y * height), int(render.border_max_y * height)
        corner, size = (left, height - top), (max(right - left, 1), max(top - bottom, 1))
    seen = [keypoints.cropped(keypoints.projected(points, view, (width, height)), corner, size) for points in people]
    return [points for points in seen if not np.isnan(points).all()], size


def _camera_at_frame(scene: Scene, frame: int) -> Object:
    """Returns the camera that a render would use: that of the latest marker, or else that of the first marker."""
    markers = [marker for marker in scene.timeline_markers if marker.camera and not marker.camera.hide_render]
    if passed := [marker for marker in markers if marker.frame <= frame]:
        return max(passed, key=lambda marker: marker.frame).camera
    return min(markers, key=lambda marker: marker.frame).camera if markers else scene.camera


def _people(context: Context) -> list[_Person]:
    """Returns the rendered figures, sorted by name so that each keeps its index from frame to frame."""
    shown: dict[Instancers, set[Object]] = {}
    for obj, instancers in _with_instanced(_in_layer(context.view_layer.layer_collection), ()):
        if figures.role(obj) == figures.BOX:
            shown.setdefault(instancers, set()).add(obj)
    people = []
    for instancers, boxes in shown.items():
        for figure in figures.figures_of(boxes):
            if reason := versioning.refusal(figure.root):
                raise HumanGLError(reason)
            if figure.has_root:
                own = {name: box for name, box in figure.boxes.items() if box in boxes}
                armature = characters.character_of(figure.root)
                skins = characters.meshes_of(armature) if armature else []
                people.append(_Person(figure.root.name, figure.body, own, instancers, skins))
    return sorted(people, key=lambda person: ([each.name for each in person.instancers], person.name))


def _in_layer(layer: LayerCollection) -> Iterator[Object]:
    if not layer.collection.hide_render:
        yield from () if layer.exclude else layer.collection.objects
        for child in layer.children:
            yield from _in_layer(child)


def _in_collection(collection: Collection) -> Iterator[Object]:
    if not collection.hide_render:
        yield from collection.objects
        for child in collection.children:
            yield from _in_collection(child)


def _with_instanced(objects: Iterator[Object], above: Instancers) -> Iterator[tuple[Object, Instancers]]:
    for obj in objects:
        yield obj, above
        if obj.instance_type == "COLLECTION" and obj.instance_collection and obj not in above:
            yield from _with_instanced(_in_collection(obj.instance_collection), (*above, obj))
