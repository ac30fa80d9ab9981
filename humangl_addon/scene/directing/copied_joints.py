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


class _CopiedJoint(NamedTuple):
    # This is the session id of the original's action. The copy uses that action only in its first undo step.
    shared_action: int
    keys: JointKeys


# The keys are the session ids of the joints that were created as copies.
_copies: dict[int, _CopiedJoint] = {}


def after_update(update: Update) -> None:
    if update.is_after_undo:
        for joint in filter(_shares_action_again, bpy.data.objects if _copies else ()):
            beat_strips.unshare(joint)
            # The undo may have left a later bake in the shared action.
            _copies[joint.session_uid].keys.write_to(joint)
    for joint in update.created:
        if beat_strips.is_shared(joint) and not (joint.library or joint.override_library or versioning.refusal(joint)):
            keys = JointKeys.of_strip(beat_strips.strip_of(joint))
            _copies[joint.session_uid] = _CopiedJoint(beat_strips.action_of(joint).session_uid, keys)
            beat_strips.unshare(joint)


def is_copy(joint: Object) -> bool:
    return joint.session_uid in _copies


def forget() -> None:
    _copies.clear()


def _shares_action_again(obj: Object) -> bool:
    copied = _copies.get(obj.session_uid)
    return bool(copied and beat_strips.strip_of(obj) and beat_strips.action_of(obj).session_uid == copied.shared_action)
