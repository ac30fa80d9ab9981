"""A box that is copied without its joint becomes the user's own object.

Shift+D copies our data too, and later nothing tells the two apart for certain. So the copy loses that data as
it arrives. A pointer from the joint to its box would not do: it would keep a deleted box in the file.
"""

from collections import defaultdict
from itertools import compress
from typing import Any

import bpy
import numpy as np
from bpy.app import handlers
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix

from .. import app_handlers
from . import versioning
from .figures import BOX, JOINT, data, role

# The session ids of the objects that were there at the last look.
_known: set[int] = set()


def disown_arrivals(*_: Any) -> list[Object]:
    """Returns the copies. In a file that has just been opened, every object is an arrival."""
    objects = bpy.data.objects
    ids = np.empty(len(objects), np.int32)
    objects.foreach_get("session_uid", ids)
    present = set(ids.tolist())
    arrived = present - _known
    _known.clear()
    _known.update(present)
    # Such as an export's, which come and go among thousands of boxes.
    if not arrived or not any(role(obj) == BOX for obj in compress(objects, np.isin(ids, list(arrived)).tolist())):
        return []
    by_parent = defaultdict(list)
    for obj in objects:
        if obj.type != "EMPTY" and role(obj) == BOX:
            by_parent[obj.parent].append(obj)
    copies = []
    for parent, boxes in by_parent.items():
        if role(parent) == JOINT:
            boxes.remove(boxes[0] if len(boxes) == 1 else min(boxes, key=lambda box: _doubts(box, arrived)))
        copies += [box for box in boxes if box.session_uid in arrived and not versioning.refusal(box)]
    for copy in copies:
        copy.property_unset("humangl")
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


def _after_update(_scene: Scene, depsgraph: Depsgraph) -> None:
    if depsgraph.id_type_updated("COLLECTION") or depsgraph.id_type_updated("SCENE"):
        for copy in disown_arrivals():
            # The locks were ours too.
            copy.lock_location = copy.lock_rotation = copy.lock_scale = (False, False, False)


def _on_enable() -> None:
    disown_arrivals()


HANDLERS: Any = [
    (handlers.depsgraph_update_post, _after_update),
    *((events, disown_arrivals) for events in versioning.EVENTS),
]


def register() -> None:
    app_handlers.add(HANDLERS)
    bpy.app.timers.register(_on_enable)


def unregister() -> None:
    app_handlers.remove(HANDLERS)
    if bpy.app.timers.is_registered(_on_enable):
        bpy.app.timers.unregister(_on_enable)
    _known.clear()
