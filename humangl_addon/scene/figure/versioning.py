"""Stores a format number on figures, migrates older formats and refuses newer ones.

Each object has its own number, because a figure can be cut up, or linked one piece at a time.
"""

from collections.abc import Callable, Iterable
from typing import Any

import bpy
from bpy.types import Object

from ...core.errors import HumanGLError
from ..updates import Update
from . import migrations

# This lists, for each format, the steps that convert the previous format to it. A step gets all the roots, joints
# and boxes that need it, including linked ones. Format 1 stored no format number.
STEPS: dict[int, list[Callable[[list[Object]], None]]] = {
    2: [migrations.unshare_meshes],
    3: [migrations.point_to_beats_actions, migrations.stop_on_marks],
}
FORMAT = max(STEPS)


def stamp(obj: Any, number: int = FORMAT) -> None:
    obj.humangl.format = number


def format_of(obj: Any) -> int:
    """Returns the object's format. The user's own objects count as current.

    `is_property_set` comes first, because reading `humangl` would store an empty group on the object.
    """
    return obj.humangl.format if obj.is_property_set("humangl") and obj.humangl.role != "NONE" else FORMAT


def refusal(obj: Object | None) -> str | None:
    """Returns a message if a newer release made the object, which this release must then not edit."""
    if obj is None or format_of(obj) <= FORMAT:
        return None
    return f'"{obj.name}" was made by a newer HumanGL: update the extension to edit it'


def require_current(objects: Iterable[Object]) -> None:
    """Migrates older objects and raises an error for newer ones.

    Call this before an edit, because Blender does not report every way in which objects can enter a file.
    """
    others = [obj for obj in objects if format_of(obj) != FORMAT]
    if reason := next(filter(None, map(refusal, others)), None):
        raise HumanGLError(reason)
    if others:
        migrate()


def is_older(obj: Object) -> bool:
    return format_of(obj) < FORMAT


def migrate() -> None:
    """Migrates the whole file. Linked objects and overrides change in memory only, so each load migrates them again."""
    _migrate(bpy.data.objects)


def after_update(update: Update) -> None:
    """Migrates added objects, except after an undo: restored objects must not change outside an undo step."""
    if not update.is_after_undo:
        _migrate(update.added)


def _migrate(objects: Iterable[Object]) -> None:
    # A crowd has no format number, so this step checks the crowd's attributes instead.
    migrations.add_crowd_sways(objects)
    older = list(filter(is_older, objects))
    for number, steps in STEPS.items():
        if pending := [obj for obj in older if format_of(obj) < number]:
            for step in steps:
                step(pending)
            for obj in pending:
                stamp(obj, number)
