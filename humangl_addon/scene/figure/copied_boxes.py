"""Turns a box that was copied without its joint into an ordinary object of the user's.

Shift+D copies our properties too, and later nothing reliably tells the copy from the original. So the copy loses those
properties as soon as it appears. A pointer from the joint to its box would not work, because it would keep a deleted
box in the file.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ..updates import Update
from . import versioning
from .figures import BOX, JOINT, data, role

# These hold session ids. Copies are remembered, because an undo to the step that made one restores our properties.
_real_boxes: set[int] = set()
_copies: set[int] = set()


def after_update(update: Update) -> None:
    may_have_returned = update.is_after_undo and _copies
    arrived = [obj for obj in bpy.data.objects if obj.session_uid in _copies] if may_have_returned else []
    for copy in _disown_copies([*arrived, *update.added]):
        # The copy has also inherited the locks that we put on boxes.
        copy.lock_location = copy.lock_rotation = copy.lock_scale = (False, False, False)


def after_import() -> None:
    """Checks every object, because all of them are new in a file that has just been opened."""
    _disown_copies(bpy.data.objects)


def forget() -> None:
    _real_boxes.clear()
    _copies.clear()


def _disown_copies(arrivals: Iterable[Object]) -> list[Object]:
    """Removes our properties from the new objects that are copies of boxes, and returns those copies."""
    arrived = {obj.session_uid for obj in arrivals if obj.type != "EMPTY" and role(obj) == BOX} - _real_boxes
    if not arrived:
        return []
    by_parent = defaultdict(list)
    for obj in bpy.data.objects:
        if obj.type != "EMPTY" and role(obj) == BOX:
            by_parent[obj.parent].append(obj)
    copies = []
    for parent, boxes in by_parent.items():
        if role(parent) == JOINT:
            boxes.remove(boxes[0] if len(boxes) == 1 else min(boxes, key=lambda box: _signs_of_a_copy(box, arrived)))
        copies += [box for box in boxes if box.session_uid in arrived and not versioning.refusal(box)]
    for copy in copies:
        copy.property_unset("humangl")
        _copies.add(copy.session_uid)
    _real_boxes.update(arrived - _copies)
    return copies


def _signs_of_a_copy(box: Any, arrived: set[int]) -> tuple[int, ...]:
    """Returns a sort key that is lowest for a joint's real box.

    The first entry usually decides. The others are for copies that were made while the add-on was not running.
    """
    joint = box.parent
    return (
        box.session_uid in arrived,
        box.name != f"{joint.name} Box",
        box.matrix_parent_inverse != Matrix() or any(box.location) or any(box.rotation_euler),
        not np.allclose(box.delta_scale * box.scale, data(joint).box_size),
        # In format 1 the real boxes share a mesh.
        -box.data.users,
        not all(box.lock_location),
        not box.name.startswith(joint.name.rsplit(".", 1)[0]),
        box.session_uid,
    )
