"""Shows a group of poses as a pop-up of thumbnails. Picking a thumbnail applies that pose."""

from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty
from bpy.types import Context

from ..core.errors import HumanGLError
from ..core.pose import thumbnail
from ..core.pose.library import GROUPS, PAIRS, key_for
from ..core.pose.pair_poses import PairPose
from ..core.pose.stored_poses import StoredPose
from ..scene.pose import saved_poses
from . import thumbnails

SAVED = "Saved"
FOR_TWO = "For Two"
# An entry is an identifier, a name, a tooltip and an icon.
Entry = tuple[str, str, str, int]


class Gallery:
    # The enum items of each group. Blender does not keep their strings alive, so this does.
    items: dict[str, list[tuple[str, str, str, int, int]]] = {}
    modified_times: object = None
    # The identifier of the picked pose in each group. An index would go stale when a pose is saved or deleted.
    picked: dict[str, str] = {}


def shown_pose(manager: Any) -> str | None:
    """Returns the identifier of the pose that the gallery shows, or None if the group is empty."""
    items = _items(manager, None)
    return str(items[_get(manager)][0]) if items else None


def shown_pose_name(manager: Any) -> str:
    shown, items = shown_pose(manager), Gallery.items.get(manager.humangl_pose_group, ())
    return next((name for identifier, name, *_ in items if identifier == shown), "")


def _icon(key: str, pose: StoredPose) -> int:
    return thumbnails.icon(f"pose {key}", partial(thumbnail.render, pose))


def _built_in_entry(pose: StoredPose) -> Entry:
    return key_for(pose.name), pose.name, "A built-in pose", _icon(pose.name, pose)


def _pair_entry(pair: PairPose) -> Entry:
    icon = thumbnails.icon(f"pose {pair.name}", partial(thumbnail.render_pair, pair))
    return key_for(pair.name), pair.name, "A pose for two selected figures. The active one stays in its place", icon


def _saved_entry(path: Path, modified_time: int) -> Entry:
    try:
        pose = saved_poses.read(path)
    except HumanGLError as error:
        return path.name, path.name, str(error), 0
    return path.name, pose.name, "A pose that you saved", _icon(f"{path}{modified_time}", pose)


def _items(manager: Any, _context: Any) -> Any:
    group = manager.humangl_pose_group
    if group == SAVED:
        modified_times = {path: path.lstat().st_mtime_ns for path in saved_poses.files()}
        if modified_times != Gallery.modified_times:
            Gallery.items[group] = [
                (*_saved_entry(*each), number) for number, each in enumerate(modified_times.items())
            ]
            Gallery.modified_times = modified_times
    elif group not in Gallery.items:
        entries = map(_pair_entry, PAIRS.values()) if group == FOR_TWO else map(_built_in_entry, GROUPS[group])
        Gallery.items[group] = [(*entry, number) for number, entry in enumerate(entries)]
    return Gallery.items[group]


def _get(manager: Any) -> int:
    picked = Gallery.picked.get(manager.humangl_pose_group)
    return next((item[-1] for item in _items(manager, None) if item[0] == picked), 0)


def _set(manager: Any, number: int) -> None:
    Gallery.picked[manager.humangl_pose_group] = _items(manager, None)[number][0]


def _apply(manager: Any, context: Context) -> None:
    thumbnails.run_picked(context, "Pose", "apply_pose", pose=shown_pose(manager))


def register() -> None:
    owner: Any = bpy.types.WindowManager
    owner.humangl_pose_group = EnumProperty(
        name="Group", description="Which poses to show", items=[(name, name, "") for name in (*GROUPS, FOR_TWO, SAVED)]
    )
    owner.humangl_pose = EnumProperty(name="Pose", items=_items, get=_get, set=_set, update=_apply)


def unregister() -> None:
    owner: Any = bpy.types.WindowManager
    del owner.humangl_pose, owner.humangl_pose_group
    Gallery.items, Gallery.modified_times = {}, None
