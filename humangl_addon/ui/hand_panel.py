"""Draws the Hands panel and its pop-up of thumbnails. Picking a thumbnail applies that hand pose."""

from functools import cache, partial
from typing import Any

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Object

from ..core.anim.hand_poses import HAND_POSES
from ..core.pose import hand_pictures
from ..scene import figure_cache
from ..scene.figure import figures, versioning
from ..scene.pose import hand_sliders
from . import thumbnails
from .sidebar import TaskPanel, active_member, note


class HUMANGL_PT_hands(TaskPanel):
    bl_label = "Hands"
    task = "HANDS"

    def draw(self, context: Context) -> None:
        layout, manager = self.layout, context.window_manager
        session, root = figures.data(manager), figures.root_of(active_member(context))
        obstacle = _obstacle(root)
        if root and obstacle:
            note(context, layout, f"{obstacle}.", "INFO")
        layout.row().prop(session, "hand_side", expand=True)
        split = layout.split(factor=0.4)
        picture, column = split.column(), split.column(align=True)
        picture.template_icon_view(manager, "humangl_hand", show_labels=True, scale=4, scale_popup=5)
        sliders = column.column(align=True)
        picture.enabled = sliders.enabled = not obstacle
        if root:
            sliders.prop(figures.data(root), "hand_curl")
            sliders.prop(figures.data(root), "hand_spread")
        # The prop is often the active object, so this needs no figure.
        column.separator()
        column.operator("humangl.hold").side = "AUTO" if session.hand_side == "BOTH" else session.hand_side
        column.operator("humangl.hold", text="Hold in Both").side = "BOTH"


def _obstacle(root: Object | None) -> str | None:
    if root is None or figures.role(root) != figures.ROOT:
        return "Select a figure"
    if reason := versioning.refusal(root):
        return reason
    figure = figure_cache.shown_figure(root)
    return figure.structure_error() or (
        None if hand_sliders.sides_with_fingers(figure) else hand_sliders.no_fingers_message(figure)
    )


def _items(_self: Any, _context: Any) -> Any:
    return _entries()


@cache
def _entries() -> list[tuple[str, str, str, int, int]]:
    """Returns the enum items. Blender does not keep their strings alive, so the cache does."""
    return [
        (name, name, "", thumbnails.icon(f"hand {name}", partial(hand_pictures.render, name)), number)
        for number, name in enumerate(HAND_POSES)
    ]


def _apply(manager: Any, context: Context) -> None:
    thumbnails.run_picked(context, "Hands", "set_hand", pose=manager.humangl_hand, side=manager.humangl.hand_side)


def register() -> None:
    owner: Any = bpy.types.WindowManager
    owner.humangl_hand = EnumProperty(name="Hand Pose", items=_items, update=_apply)


def unregister() -> None:
    owner: Any = bpy.types.WindowManager
    del owner.humangl_hand
    _entries.cache_clear()
