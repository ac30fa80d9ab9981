"""Reads and writes the values of the Curl and Spread sliders."""

from collections.abc import Callable

import bpy
import numpy as np
from bpy.types import Object

from ...core.anim.pose import Pose
from ...core.body.humanoid import LEFT, RIGHT, SIDES, Side
from ...core.body.presets import BODIES
from ...core.errors import HumanGLError
from .. import figure_cache
from ..bulk_access import BulkAccess
from ..figure import figures, versioning
from ..figure.figures import Figure
from .posing import Poser

Measure = Callable[[Pose, Side], float]
Change = Callable[[Pose, Side, float], Pose]

SIDES_BY_NAME = {"LEFT": (LEFT,), "RIGHT": (RIGHT,), "BOTH": SIDES}
SIDE_ITEMS = [
    ("LEFT", "Left", "The figure's own left hand"),
    ("RIGHT", "Right", "The figure's own right hand"),
    ("BOTH", "Both", "Both hands"),
]


def sides_with_fingers(figure: Figure, name: str = "BOTH") -> list[Side]:
    return [side for side in SIDES_BY_NAME[name] if figure.has_root and figure.body.digits(side)]


def no_fingers_message(figure: Figure) -> str:
    if figure.has_root and BODIES[figures.data(figure.root).preset].digits(LEFT):
        return f'"{figure.root.name}" is missing a finger joint'
    return f'"{figure.root.name}" has no fingers: use the Mannequin body'


def slider_value(root: Object, measure: Measure) -> float:
    """Returns the mean value of the hands that are chosen in the panel."""
    figure = _complete_figure(root, figure_cache.shown_figure)
    if not figure or not (sides := _chosen_sides(figure)):
        return 0
    pose = Pose(figure.body, BulkAccess([figure.joints[name] for name in figure.body.parts]).channels().rotation())
    return float(np.clip(np.mean([measure(pose, side) for side in sides]), 0, 1))


def slide(root: Object, change: Change, value: float) -> None:
    figure = _complete_figure(root, figures.figure_of)
    if not figure or not (sides := _chosen_sides(figure)) or np.isnan(value):
        return
    try:
        poser = Poser(figure)
    except HumanGLError as error:
        # Blender does not let a property setter raise or report an error.
        print(error)
        return
    pose = poser.start
    for side in sides:
        pose = change(pose, side, value)
    poser.write(pose)
    poser.commit(bpy.context)


def _complete_figure(root: Object, find: Callable[[Object], Figure]) -> Figure | None:
    figure = find(root) if figures.role(root) == figures.ROOT else None
    return figure if figure and not versioning.refusal(root) and figure.is_whole else None


def _chosen_sides(figure: Figure) -> list[Side]:
    return sides_with_fingers(figure, figures.data(bpy.context.window_manager).hand_side)
