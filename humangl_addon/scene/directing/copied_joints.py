"""Gives a copy of a directed figure its own actions, which Blender's Duplicate leaves shared with the original.

Shift+D is still moving the copy at that time, so the new actions are in its undo step. After a duplicate with no
drag, Blender has stored the step already. That is safe too, because only the copy is changed: it is in no earlier
step, and every later step stores the change. The original must never be changed here.
"""

from typing import NamedTuple

import bpy
from bpy.types import Object

from ..figure import versioning
from ..keying import beat_strips
from ..updates import Update
from .key_snapshots import JointKeys


class _Arrival(NamedTuple):
    # A session id. The copy has this action in its first undo step, and in no other.
    shared_action: int
    keys: JointKeys


# By the session id of each joint that has arrived as a copy.
_arrivals: dict[int, _Arrival] = {}


def after_update(update: Update) -> None:
    if update.is_after_undo:
        for joint in filter(_is_in_its_first_step, bpy.data.objects if _arrivals else ()):
            beat_strips.unshare(joint)
            # The undo may have left a later bake in the shared action.
            _arrivals[joint.session_uid].keys.write_to(joint)
    for joint in update.created:
        if beat_strips.is_shared(joint) and not (joint.library or joint.override_library or versioning.refusal(joint)):
            keys = JointKeys.of_strip(beat_strips.strip_of(joint))
            _arrivals[joint.session_uid] = _Arrival(beat_strips.action_of(joint).session_uid, keys)
            beat_strips.unshare(joint)


def is_copy(joint: Object) -> bool:
    return joint.session_uid in _arrivals


def forget() -> None:
    _arrivals.clear()


def _is_in_its_first_step(obj: Object) -> bool:
    arrival = _arrivals.get(obj.session_uid)
    return bool(
        arrival and beat_strips.strip_of(obj) and beat_strips.action_of(obj).session_uid == arrival.shared_action
    )
