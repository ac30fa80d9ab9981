"""Auto-keying, by the same settings as Blender's own transforms."""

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

# An object or bone, and the channels of it that have changed.
Change = tuple[Object | PoseBone, OldValues]


@contextmanager
def editing(context: Context, joints: Iterable[Object], *channels: str) -> Iterator[None]:
    """Auto-keys an edit of these channels. With none named, of them all."""
    changes = [(j, {path: getattr(j, path)[:] for path in channels or transform_channels(j)}) for j in joints]
    yield
    key_changes(context, changes)


def key_changes(context: Context, changes: Iterable[Change], known: Iterable[Figure] | None = None) -> None:
    """`known` spares the search for the figures that they belong to."""
    scene, settings = context.scene, context.scene.tool_settings
    if not settings.use_keyframe_insert_auto or not (edits := dict(changes)):
        return
    keying_set = scene.keying_sets_all.active if settings.use_keyframe_insert_keyingset else None
    listed = [path.id for path in keying_set.paths] if keying_set and keying_set.is_path_absolute else []
    members = {obj: edits.get(obj, {}) for obj in [*edits, *listed] if isinstance(obj, Object) and figures.role(obj)}
    with ExitStack() as stack:
        for figure in figures.figures_of(members) if known is None or listed else known:
            joints = {joint: members[joint] for joint in pose_keys.all_joints(figure) if joint in members}
            if settings.auto_keying_mode == "REPLACE_KEYS":
                joints = {joint: old for joint, old in joints.items() if keyed_ranges(joint)}
            elif joints and not keying_set and not pose_keys.is_keyed(figure):
                # A channel with no key would follow any later edit, on this frame too.
                pose_keys.key_whole(figure, joints, settings.keyframe_type)
            if joints:
                stack.enter_context(pose_keys.keying(figure, joints, scene.frame_current, scene.frame_current))
            else:
                shared_actions.own_actions(figure)
        if not keying_set:
            _insert(context, edits)
            return
        # What is selected may be a box, which stands for its joint.
        with context.temp_override(selected_objects=list(edits) if members else context.selected_objects):
            bpy.ops.anim.keyframe_insert_by_name(type=keying_set.bl_idname)


def _insert(context: Context, edits: Mapping[Object | PoseBone, OldValues]) -> None:
    settings, edit = context.scene.tool_settings, context.preferences.edit
    switches = {
        "INSERTKEY_NEEDED": edit.use_auto_keyframe_insert_needed,
        "INSERTKEY_REPLACE": settings.auto_keying_mode == "REPLACE_KEYS",
        "INSERTKEY_CYCLE_AWARE": settings.use_keyframe_cycle_aware,
        "INSERTKEY_VISUAL": edit.use_visual_keying,
    }
    usual = {name for name, is_on in switches.items() if is_on}
    for owner, changed in edits.items():
        # Whoever poses a figure does not see which of its Empties have keys already.
        is_joint = isinstance(owner, Object) and figures.role(owner) == figures.JOINT
        only_available = (edit.use_keyframe_insert_available and not is_joint) or "INSERTKEY_REPLACE" in usual
        options: Any = usual | {"INSERTKEY_AVAILABLE"} if only_available else usual
        group = owner.name if isinstance(owner, PoseBone) else pose_keys.GROUP
        for channel in transform_channels(owner):
            is_wanted = channel in changed or "INSERTKEY_NEEDED" not in options
            if is_wanted and (not only_available or curves_for(owner, channel)):
                owner.keyframe_insert(channel, group=group, options=options, keytype=settings.keyframe_type)
