"""Auto-keying, by the same settings as Blender's own transforms."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Context, Object, PoseBone

from .actions import curves_for, own_action, rotation_channel

# An object or bone, whether it moved and whether it turned.
Change = tuple[Object | PoseBone, bool, bool]


def key_changes(context: Context, changes: Iterable[Change], is_pose: bool = False, scaled: bool = False) -> None:
    """`is_pose` keys as the Key button does: in the joint's own action, whatever Only Insert Available says."""
    scene, edit = context.scene, context.preferences.edit
    settings = scene.tool_settings
    if not settings.use_keyframe_insert_auto:
        return
    options: Any = {"INSERTKEY_NEEDED"} if edit.use_auto_keyframe_insert_needed else set()
    if settings.auto_keying_mode == "REPLACE_KEYS":
        options.add("INSERTKEY_REPLACE")
    if settings.use_keyframe_cycle_aware:
        options.add("INSERTKEY_CYCLE_AWARE")
    if edit.use_visual_keying:
        options.add("INSERTKEY_VISUAL")
    only_available = (edit.use_keyframe_insert_available and not is_pose) or "INSERTKEY_REPLACE" in options
    if only_available:
        options.add("INSERTKEY_AVAILABLE")
    if settings.use_keyframe_insert_keyingset and scene.keying_sets_all.active:
        bpy.ops.anim.keyframe_insert_by_name(type=scene.keying_sets_all.active.bl_idname)
        return
    for owner, moved, turned in changes:
        changed = {"location": moved, rotation_channel(owner): turned, "scale": scaled}
        group = owner.name if isinstance(owner, PoseBone) else "Object Transforms"
        for channel, has_changed in changed.items():
            is_wanted = has_changed or "INSERTKEY_NEEDED" not in options
            if is_wanted and (not only_available or curves_for(owner, channel)):
                if is_pose and isinstance(owner, Object):
                    own_action(owner)
                owner.keyframe_insert(channel, group=group, options=options, keytype=settings.keyframe_type)
