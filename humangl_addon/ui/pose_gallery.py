"""The poses as a pop-up of thumbnails. Picking one applies it."""

from typing import Any

import bpy
import bpy.utils.previews
from bpy.props import EnumProperty
from bpy.types import Context

from ..core.errors import HumanGLError
from ..core.pose import thumbnail
from ..core.pose.library import LIBRARY
from ..core.pose.stored_poses import StoredPose
from ..scene.pose import saved_poses

SIZE, SMALL_SIZE = 128, 32


class Gallery:
    """Blender does not keep the items' strings alive, so this does."""

    previews: Any = None
    items: list[tuple[str, str, str, int, int]] = []
    stamps: object = None


def _icon(key: str, pose: StoredPose) -> int:
    if Gallery.previews is None:
        Gallery.previews = bpy.utils.previews.new()
    if key not in Gallery.previews:
        preview, pixels = Gallery.previews.new(key), thumbnail.render(pose, SIZE)
        preview.image_size, preview.icon_size = (SIZE, SIZE), (SMALL_SIZE, SMALL_SIZE)
        preview.image_pixels_float[:] = pixels.ravel()
        preview.icon_pixels_float[:] = pixels[:: SIZE // SMALL_SIZE, :: SIZE // SMALL_SIZE].ravel()
    return int(Gallery.previews[key].icon_id)


def _items(_self: Any, _context: Any) -> Any:
    stamps = {path: path.lstat().st_mtime_ns for path in saved_poses.files()}
    if stamps != Gallery.stamps:
        entries = [(key, pose.name, "A built-in pose", _icon(key, pose)) for key, pose in LIBRARY.items()]
        for path, stamp in stamps.items():
            try:
                pose = saved_poses.read(path)
                entries.append((path.name, pose.name, "One of your poses", _icon(f"{path}{stamp}", pose)))
            except HumanGLError as error:
                entries.append((path.name, path.name, str(error), 0))
        Gallery.items, Gallery.stamps = [(*entry, number) for number, entry in enumerate(entries)], stamps
    return Gallery.items


def _get(_self: Any) -> int:
    return next((item[-1] for item in Gallery.items if item[0] == _picked[0]), 0)


def _set(_self: Any, number: int) -> None:
    _picked[0] = Gallery.items[number][0]


def _apply(_self: Any, context: Context) -> None:
    try:
        getattr(bpy.ops, "humangl").apply_pose("EXEC_DEFAULT", True, pose=_picked[0])  # noqa: B009
    except RuntimeError as error:
        message = str(error).removeprefix("Error: ").strip()
        context.window_manager.popup_menu(lambda menu, _: menu.layout.label(text=message), title="Pose", icon="ERROR")


# By identifier, since a position would go stale when a pose is saved or deleted.
_picked = ["STAND"]


def register() -> None:
    owner: Any = bpy.types.WindowManager
    owner.humangl_pose = EnumProperty(name="Pose", items=_items, get=_get, set=_set, update=_apply)


def unregister() -> None:
    owner: Any = bpy.types.WindowManager
    del owner.humangl_pose
    if Gallery.previews is not None:
        bpy.utils.previews.remove(Gallery.previews)
    Gallery.previews = Gallery.stamps = None
