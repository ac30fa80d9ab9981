"""Writes what the camera sees of the figures as OpenPose files."""

from collections.abc import Callable, Container, Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from bpy.types import Collection, Context, LayerCollection, Object
from mathutils import Matrix

from ...core.body.body import Body
from ...core.errors import HumanGLError
from ...core.math.arrays import WorldMatrices
from ...core.openpose import drawing, files, keypoints
from ...core.openpose.keypoints import Keypoints
from ...core.picture.camera import Camera, Size
from ..animation import timeline
from ..figure import characters, figures, measurements, versioning
from . import output_files, views

ENDINGS = (".png", ".json")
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

    def unit_cubes(self, state: EvaluatedObjects, *hidden: Container[Object]) -> dict[str, WorldMatrices]:
        """Returns the matrix of each part that shows."""

        def is_shown(obj: Object) -> bool:
            return not any(obj in objects for objects in hidden)

        placement, cubes = Matrix.Identity(4), {}
        for each in self.instancers:
            placement @= state[each].matrix_world @ Matrix.Translation(-each.instance_collection.instance_offset)
        has_skin = any(map(is_shown, self.skins))
        for name, box in self.boxes.items() if all(map(is_shown, self.instancers)) else ():
            if has_skin or is_shown(box):
                applied = measurements.applied_to_mesh(box) or Matrix.Identity(4)
                cubes[name] = np.array(placement @ state[box].matrix_world @ applied, float)
        return cubes


def export(
    context: Context,
    path: Path,
    frames: range | None,
    overwrite: bool,
    as_list: bool,
    progress: Callable[[float], None],
) -> int:
    """Writes the current frame, or a numbered file for each of `frames`.

    Returns the largest number of figures that any frame shows.
    """
    if path.suffix.lower() not in ENDINGS:
        raise HumanGLError(f'"{path.name}" must end in .png or .json')
    if is_picture := path.suffix.lower() == ".png":
        output_files.require_size(views.resolution_of(context.scene))
    paths, max_people = output_files.numbered(path, frames), 0
    # The file browser has asked about a single file.
    writing = output_files.writing(paths, overwrite or frames is None)
    with writing as write, closing(keypoints_by_frame(context, frames)) as shots:
        for number, (people, size) in enumerate(shots):
            write(paths[number], drawing.as_png(people, size) if is_picture else files.as_json(people, size, as_list))
            max_people = max(max_people, len(people))
            progress(number / len(paths))
    return max_people


def keypoints_by_frame(
    context: Context,
    frames: range | None,
    view: Camera | None = None,
    sized: Callable[[Camera], Camera] = lambda camera: camera,
    shows: Callable[[Object], bool] = lambda _obj: True,
) -> Generator[tuple[list[Keypoints], Size], None, None]:
    """Yields the people of each frame. Without a `view`, it is those that the scene's camera renders."""
    scene, people = context.scene, _people(context, is_for_render=view is None)
    cameras = {} if view else {frame: views.camera_at(scene, frame) for frame in frames or [None]}
    members = (obj for person in people for obj in (*person.boxes.values(), *person.instancers, *person.skins))
    used = list({*cameras.values(), *members})
    context.view_layer.update()
    # An instanced figure shows if the Empty that instances it does.
    outermost = (person.instancers[:1] or (*person.boxes.values(), *person.skins) for person in people)
    hidden = [{obj for obj in objects if not shows(obj)} for objects in outermost]
    # The current frame is exported as it is shown, including any pose that is not keyed.
    played = [obj for obj in used if frames is not None or not figures.is_evaluated(obj)]
    with timeline.playback(context, played) as play:
        for frame in frames or [None]:
            evaluated = play(scene.frame_current if frame is None else frame) if played else ()
            state = dict(zip(used, used)) | dict(zip(played, evaluated))
            camera = view or sized(views.of_camera(scene, state[cameras[frame]]))
            unrendered = set() if view else {obj for obj in used if state[obj].hide_render}
            seen = [
                keypoints.seen_by(camera, person.body, person.unit_cubes(state, own_hidden, unrendered))
                for person, own_hidden in zip(people, hidden)
            ]
            yield [points for points in seen if not np.isnan(points).all()], camera.size


def in_rendered_collections(context: Context) -> Iterator[Object]:
    return _in_layer(context.view_layer.layer_collection)


def _people(context: Context, is_for_render: bool) -> list[_Person]:
    """Returns the figures, sorted by name so that each keeps its index from frame to frame."""
    shown: dict[Instancers, set[Object]] = {}
    objects = in_rendered_collections(context) if is_for_render else iter(context.view_layer.objects)
    for obj, instancers in _with_instanced(objects, ()):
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
