"""Inserts keys after an edit when Auto Keying is on, with the same settings as Blender's own transforms."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
from bpy.types import Context, Object, PoseBone

from ..animation.actions import curves_for, keyed_ranges, transform_channels
from ..figure import figures
from ..figure.figures import Figure
from . import pose_keys, shared_actions
from .pose_keys import OldValues

# An object or a bone, and the old values of its channels that have changed.
Change = tuple[Object | PoseBone, OldValues]


@contextmanager
def editing(context: Context, joints: Iterable[Object], *channels: str) -> Iterator[None]:
    """Auto-keys the edit that is made inside the `with` block. `channels` defaults to all the transform channels."""
    changes = [(j, {path: getattr(j, path)[:] for path in channels or transform_channels(j)}) for j in joints]
    yield
    key_changes(context, changes)


def key_changes(context: Context, changes: Iterable[Change], known: Iterable[Figure] | None = None) -> None:
    """Auto-keys these changes. Passing their figures as `known` saves the search for them."""
    scene, settings = context.scene, context.scene.tool_settings
    if not settings.use_keyframe_insert_auto or not (edits := dict(changes)):
        return
    keying_set = scene.keying_sets_all.active if settings.use_keyframe_insert_keyingset else None
    in_keying_set = [path.id for path in keying_set.paths] if keying_set and keying_set.is_path_absolute else []
    members = {
        obj: edits.get(obj, {}) for obj in [*edits, *in_keying_set] if isinstance(obj, Object) and figures.role(obj)
    }
    with ExitStack() as stack:
        for figure in figures.figures_of(members) if known is None or in_keying_set else known:
            joints = {joint: members[joint] for joint in pose_keys.all_joints(figure) if joint in members}
            if settings.auto_keying_mode == "REPLACE_KEYS":
                joints = {joint: old for joint, old in joints.items() if keyed_ranges(joint)}
            elif joints and not keying_set and not pose_keys.is_keyed(figure):
                # Key every joint. Otherwise a later edit to an unkeyed channel would change this frame too.
                pose_keys.key_all_joints(figure, joints, settings.keyframe_type)
            if joints:
                stack.enter_context(pose_keys.keying(figure, joints, scene.frame_current, scene.frame_current))
            else:
                shared_actions.unshare_actions(figure)
        if not keying_set:
            _insert(context, edits)
            return
        # The keying set works on the selection. A box may be selected, but its joint must get the keys.
        with context.temp_override(selected_objects=list(edits) if members else context.selected_objects):
            bpy.ops.anim.keyframe_insert_by_name(type=keying_set.bl_idname)


def _insert(context: Context, edits: Mapping[Object | PoseBone, OldValues]) -> None:
    settings, preferences = context.scene.tool_settings, context.preferences.edit
    switches = {
        "INSERTKEY_NEEDED": preferences.use_auto_keyframe_insert_needed,
        "INSERTKEY_REPLACE": settings.auto_keying_mode == "REPLACE_KEYS",
        "INSERTKEY_CYCLE_AWARE": settings.use_keyframe_cycle_aware,
        "INSERTKEY_VISUAL": preferences.use_visual_keying,
    }
    common_options = {name for name, is_on in switches.items() if is_on}
    for owner, changed in edits.items():
        # Joints ignore Only Insert Available, because the user cannot see which joints already have keys.
        is_joint = isinstance(owner, Object) and figures.role(owner) == figures.JOINT
        only_available = (
            preferences.use_keyframe_insert_available and not is_joint
        ) or "INSERTKEY_REPLACE" in common_options
        options: Any = common_options | {"INSERTKEY_AVAILABLE"} if only_available else common_options
        group = owner.name if isinstance(owner, PoseBone) else pose_keys.GROUP
        for channel in transform_channels(owner):
            is_wanted = channel in changed or "INSERTKEY_NEEDED" not in options
            if is_wanted and (not only_available or curves_for(owner, channel)):
                owner.keyframe_insert(channel, group=group, options=options, keytype=settings.keyframe_type)
