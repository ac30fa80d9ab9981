"""Stamps figures with their format, migrates older ones and refuses newer ones.

Each object has its own stamp, since a figure can be cut up, or linked a piece at a time.
"""

from collections.abc import Callable, Iterable
from typing import Any

import bpy
from bpy.types import Object

from ...core.errors import HumanGLError
from ..updates import Update
from . import migrations

# For each format, the steps that reach it from the one before. A step gets all the roots, joints and boxes
# that need it, linked ones too. Format 1 had no stamp.
STEPS: dict[int, list[Callable[[list[Object]], None]]] = {
    2: [migrations.unshare_meshes],
    3: [migrations.point_to_beats_actions, migrations.stop_on_marks],
}
FORMAT = max(STEPS)


def stamp(obj: Any, number: int = FORMAT) -> None:
    obj.humangl.format = number


def format_of(obj: Any) -> int:
    """The user's own objects count as current. Merely reading `humangl` would store a group on them."""
    return obj.humangl.format if obj.is_property_set("humangl") and obj.humangl.role != "NONE" else FORMAT


def refusal(obj: Object | None) -> str | None:
    """Why this release must not edit the object."""
    if obj is None or format_of(obj) <= FORMAT:
        return None
    return f'"{obj.name}" was made by a newer HumanGL: update the extension to edit it'


def require_current(objects: Iterable[Object]) -> None:
    """Comes before an action, since Blender does not announce every way in which objects arrive."""
    others = [obj for obj in objects if format_of(obj) != FORMAT]
    if reason := next(filter(None, map(refusal, others)), None):
        raise HumanGLError(reason)
    if others:
        migrate()


def is_older(obj: Object) -> bool:
    return format_of(obj) < FORMAT


def migrate() -> None:
    """Linked objects and overrides change in memory only, so they are migrated on each load."""
    _migrate(bpy.data.objects)


def after_update(update: Update) -> None:
    """An object that an undo brings back is not new, and must not be changed outside an undo step."""
    if not update.is_after_undo:
        _migrate(update.added)


def _migrate(objects: Iterable[Object]) -> None:
    # A crowd has no stamp, so its step checks what the crowd holds.
    migrations.add_crowd_sways(objects)
    older = list(filter(is_older, objects))
    for number, steps in STEPS.items():
        if due := [obj for obj in older if format_of(obj) < number]:
            for step in steps:
                step(due)
            for obj in due:
                stamp(obj, number)
