"""The Hands panel, and its pop-up of thumbnails. Picking one applies it."""

from typing import Any

import bpy
import bpy.utils.previews
from bpy.props import EnumProperty
from bpy.types import Context, Object

from ..core.pose import hand_pictures
from ..core.pose.hands import HAND_POSES
from ..scene.figure import figures, versioning
from ..scene.pose import fingers
from .sidebar import SidebarPanel, active_member, note

SIZE, SMALL_SIZE = 128, 32


class Gallery:
    """Blender does not keep the items' strings alive, so this does."""

    previews: Any = None
    items: list[tuple[str, str, str, int, int]] = []


class HUMANGL_PT_hands(SidebarPanel):
    bl_label = "Hands"
    bl_parent_id = "HUMANGL_PT_pose"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, manager = self.layout, context.window_manager
        session, root = figures.data(manager), figures.root_of(active_member(context))
        obstacle = _obstacle(root)
        if root and obstacle:
            note(context, layout, f"{obstacle}.", "INFO")
        layout.row().prop(session, "hand_side", expand=True)
        row = layout.row()
        picture, column = row.column(), row.column(align=True)
        picture.template_icon_view(manager, "humangl_hand", show_labels=True, scale=3.3, scale_popup=5)
        sliders = column.column(align=True)
        picture.enabled = sliders.enabled = not obstacle
        if root:
            sliders.prop(figures.data(root), "hand_curl")
            sliders.prop(figures.data(root), "hand_spread")
        # The prop is often the active object, so this needs no figure.
        column.separator()
        column.operator("humangl.hold").side = "AUTO" if session.hand_side == "BOTH" else session.hand_side


def _obstacle(root: Object | None) -> str | None:
    if root is None or figures.role(root) != figures.ROOT:
        return "Select a figure"
    if reason := versioning.refusal(root):
        return reason
    figure = figures.figure_of(root)
    return figure.flaw() or (None if fingers.sides_with_fingers(figure) else fingers.no_fingers(figure))


def _items(_self: Any, _context: Any) -> Any:
    if Gallery.previews is None:
        Gallery.previews = bpy.utils.previews.new()
        Gallery.items = [(name, name, "", _icon(name), number) for number, name in enumerate(HAND_POSES)]
    return Gallery.items


def _icon(name: str) -> int:
    preview, pixels = Gallery.previews.new(name), hand_pictures.render(name, SIZE)
    preview.image_size, preview.icon_size = (SIZE, SIZE), (SMALL_SIZE, SMALL_SIZE)
    preview.image_pixels_float[:] = pixels.ravel()
    preview.icon_pixels_float[:] = pixels[:: SIZE // SMALL_SIZE, :: SIZE // SMALL_SIZE].ravel()
    return int(preview.icon_id)


def _apply(manager: Any, context: Context) -> None:
    operators: Any = bpy.ops
    try:
        operators.humangl.set_hand("EXEC_DEFAULT", True, pose=manager.humangl_hand, side=manager.humangl.hand_side)
    except RuntimeError as error:
        message = str(error).removeprefix("Error: ").strip()
        manager.popup_menu(lambda menu, _: menu.layout.label(text=message), title="Hands", icon="ERROR")


def register() -> None:
    owner: Any = bpy.types.WindowManager
    owner.humangl_hand = EnumProperty(name="Hand Pose", items=_items, update=_apply)


def unregister() -> None:
    owner: Any = bpy.types.WindowManager
    del owner.humangl_hand
    if Gallery.previews is not None:
        bpy.utils.previews.remove(Gallery.previews)
    Gallery.previews = None
