"""Writes the passes of a picture, for one frame or for a range."""

from collections.abc import Callable, Collection
from contextlib import closing, nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bpy.types import Context, Object

from ...core.errors import HumanGLError
from ...core.openpose import drawing
from ...core.picture import passes
from ...core.picture.camera import Camera
from ...core.picture.png import encode_png
from ..animation import timeline
from ..figure import figures
from ..viewport import Pane
from . import openpose_export, output_files, shown_triangles, views

OPENPOSE = "OPENPOSE"


@dataclass(frozen=True)
class Framing:
    """What a picture shows."""

    # None stands for the scene's camera.
    pane: Pane | None
    # A side of 0 follows the other side, or the view if both are 0.
    width: int
    height: int
    whole_scene: bool

    def sized(self, view: Camera) -> Camera:
        width, height = view.size
        if self.width or self.height:
            zoom = self.width / width or self.height / height
            width, height = self.width or max(round(width * zoom), 1), self.height or max(round(height * zoom), 1)
        output_files.require_size((width, height))
        return view.resized((width, height))

    def shows(self, obj: Object) -> bool:
        """A camera sees what is both shown in the viewport and enabled in renders."""
        return obj.visible_get(viewport=self.pane.space) if self.pane else obj.visible_get() and not obj.hide_render


def path_for(path: Path, name: str) -> Path:
    return path.with_stem(f"{path.stem}_{name.lower()}")


def export(
    context: Context,
    path: Path,
    names: Collection[str],
    framing: Framing,
    frames: range | None,
    overwrite: bool,
    progress: Callable[[float], None],
) -> bool:
    """Returns whether any of the pictures shows anything."""
    if path.suffix.lower() != ".png":
        raise HumanGLError(f'"{path.name}" must end in .png')
    if not names:
        raise HumanGLError("Choose at least one pass")
    paths = {name: output_files.numbered(path_for(path, name), frames) for name in sorted(names)}
    context.view_layer.update()
    view = framing.sized(views.of_pane(context.scene, framing.pane)) if framing.pane else None
    drawn, shows_something = set(names) - {OPENPOSE}, False
    with output_files.writing([each for group in paths.values() for each in group], overwrite) as write:
        if OPENPOSE in names:
            shots = openpose_export.keypoints_by_frame(context, frames, view, framing.sized, framing.shows)
            with closing(shots):
                for target, (people, size) in zip(paths[OPENPOSE], shots):
                    write(target, drawing.as_png(people, size))
                    shows_something = shows_something or bool(people)
        with timeline.frame_and_poses_kept(context) if frames and drawn else nullcontext():
            for number, frame in enumerate((frames or [None]) if drawn else ()):
                if frame is not None:
                    context.scene.frame_set(frame)
                camera = view or framing.sized(views.of_camera(context.scene, views.camera_at(context.scene, frame)))
                triangles = shown_triangles.in_view(context, camera, _subjects(context, framing))
                for name, canvas in passes.draw(triangles, camera, drawn).items():
                    write(paths[name][number], encode_png(canvas))
                shows_something = shows_something or bool(len(triangles.owners))
                progress(number / len(frames or [None]))
    return shows_something


def _subjects(context: Context, framing: Framing) -> Callable[[Object], bool]:
    roots = [obj for obj in context.scene.objects if figures.role(obj) == figures.ROOT]
    picked_up = {beat.target for root in roots for beat in figures.data(root).beats if beat.kind == "PICK_UP"}
    rendered = set(openpose_export.in_rendered_collections(context))

    def is_figure_or_prop(obj: Object) -> bool:
        instanced = obj.instance_collection.all_objects if obj.instance_collection else ()
        family = [obj, *figures.ancestors(obj)]
        return not picked_up.isdisjoint(family) or any(map(figures.member_for, (*family, *instanced)))

    @cache
    def is_wanted(obj: Object) -> bool:
        is_shown = framing.shows(obj) and (framing.pane is not None or obj in rendered)
        return is_shown and (framing.whole_scene or is_figure_or_prop(obj))

    return is_wanted
