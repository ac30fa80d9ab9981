"""A box that is copied without its joint becomes the user's own object.

Shift+D copies our data too, and later nothing tells the two apart for certain. So the copy loses that data as
it arrives. A pointer from the joint to its box would not do: it would keep a deleted box in the file.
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

# Session ids. An undo to the first step of a copy gives it our data again.
_real_boxes: set[int] = set()
_copies: set[int] = set()


def after_update(update: Update) -> None:
    is_back = update.is_after_undo and _copies
    arrived = [obj for obj in bpy.data.objects if obj.session_uid in _copies] if is_back else []
    for copy in _disown_copies([*arrived, *update.added]):
        # The locks were ours too.
        copy.lock_location = copy.lock_rotation = copy.lock_scale = (False, False, False)


def after_import() -> None:
    """In a file that has just been opened, every object is an arrival."""
    _disown_copies(bpy.data.objects)


def forget() -> None:
    _real_boxes.clear()
    _copies.clear()


def _disown_copies(arrivals: Iterable[Object]) -> list[Object]:
    """Returns the copies."""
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
            boxes.remove(boxes[0] if len(boxes) == 1 else min(boxes, key=lambda box: _doubts(box, arrived)))
        copies += [box for box in boxes if box.session_uid in arrived and not versioning.refusal(box)]
    for copy in copies:
        copy.property_unset("humangl")
        _copies.add(copy.session_uid)
    _real_boxes.update(arrived - _copies)
    return copies


def _doubts(box: Any, arrived: set[int]) -> tuple[int, ...]:
    """Least for a joint's real box. All but the first are for copies that were made while we were not watching."""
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
