"""Reads the people of an OpenPose file, and poses figures like them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from bpy.types import Context

from ...core.errors import HumanGLError
from ...core.openpose import files
from ...core.picture.camera import Camera, Pixels
from ...core.tracing import library_match
from ..figure.figures import Figure
from . import views
from .matching import Matcher


@dataclass(frozen=True)
class PeopleInPicture:
    camera: Camera
    # These go from left to right.
    usable: list[Pixels]
    skipped: int
    pictures: int


def read(context: Context, path: Path) -> PeopleInPicture:
    context.view_layer.update()
    camera = views.of_camera(context.scene, views.camera_at(context.scene, None))
    try:
        with path.open("rb") as file:
            detection = files.parse(file.read(files.MAX_BYTES + 1), camera.size)
    except (OSError, HumanGLError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise HumanGLError(f'Cannot read "{path.name}": {cause}') from None
    usable = sorted(filter(library_match.has_enough_points, detection.people), key=lambda each: np.nanmean(each[:, 0]))
    if not usable:
        raise HumanGLError(
            f'Nobody in "{path.name}" has enough points: a person needs two points of the trunk, and an arm or a face'
        )
    return PeopleInPicture(
        camera.resized(detection.size), usable, len(detection.people) - len(usable), detection.pictures
    )


def from_left_to_right(figures: Sequence[Figure], camera: Camera) -> list[Figure]:
    def column(figure: Figure) -> float:
        return float(np.nan_to_num(camera.project(np.array(figure.root.matrix_world.translation))[0]))

    return sorted(figures, key=column)


def pose(
    context: Context, matchers: Sequence[Matcher], people: PeopleInPicture, progress: Callable[[float], None]
) -> None:
    for number, (matcher, pixels) in enumerate(zip(matchers, people.usable)):
        matcher.write(matcher.fitter.fit(matcher.lines_through(pixels)))
        matcher.poser.commit(context, is_whole=True)
        progress(number / len(people.usable))
