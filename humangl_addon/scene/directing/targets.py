"""Looks up the target object of a beat or a gesture, and handles targets that the user has deleted."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Object

from ...core.errors import HumanGLError
from ..figure.figures import data
from ..world.visibility import Visibility


def target_of(row: Any, visibility: Visibility) -> Object | None:
    target: Object | None = row.target
    if is_deleted(target, visibility) if target else row.target_name:
        raise HumanGLError(f'"{target.name if target else row.target_name}" has been deleted')
    return target


def is_deleted(obj: Object, visibility: Visibility) -> bool:
    """Returns whether the user deleted the object. While our pointer holds it, Blender's Delete only unlinks it."""
    # `users_collection` is slow in a large scene, so the usual case is answered first.
    return not (obj.library or visibility.is_in_scene(obj) or obj.users_collection)


def release_deleted(roots: Iterable[Object], visibility: Visibility) -> None:
    """Clears the pointers to deleted targets, which would keep them in the file. Their names stay for the error."""
    released = set()
    for row in (row for root in roots for row in (*data(root).beats, *data(root).gestures) if row.target):
        target, name = row.target, row.target.name
        if is_deleted(target, visibility):
            row.target = None
            released.add(target)
        if row.target_name != name:
            row.target_name = name
    if unused := [target for target in released if not target.users]:
        bpy.data.batch_remove(unused)
