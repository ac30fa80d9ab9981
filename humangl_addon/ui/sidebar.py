"""Defines the base classes and helpers that the panels of the HumanGL tab share."""

import textwrap
from typing import Any

from bpy.types import Context, Object, Panel, UILayout

from ..scene.figure import figures, versioning
from ..scene.properties import TASKS

# These sizes are in pixels at a UI scale of 1.
TASK_TOP = 250  # from the top of the sidebar to a task's first button
ROW_HEIGHT = 22  # one row of buttons, with its gap
NOTE_MARGIN = 55  # the part of the sidebar's width that text cannot use
NOTE_MARGIN_WITH_ICON = 80
CHARACTER_WIDTH = 6  # on average

MIN_LINE_LENGTH = 10  # characters


class SidebarPanel(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "HumanGL"


class HUMANGL_PT_tasks(SidebarPanel):
    """Shows one task at a time, so that the sidebar needs no scrolling."""

    bl_label = "Tasks"
    bl_order = 1

    def draw(self, context: Context) -> None:
        column = self.layout.column(align=True)
        for tasks in (TASKS[:4], TASKS[4:]):
            row = column.row(align=True)
            for name, *_ in tasks:
                row.prop_enum(figures.data(context.window_manager), "task", name)


class TaskPanel(SidebarPanel):
    bl_parent_id = "HUMANGL_PT_tasks"
    bl_options = {"HIDE_HEADER"}
    task: str

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(figures.data(context.window_manager).task == cls.task)


def task_rows(context: Context) -> float:
    """Returns how many rows of buttons a task can show before the sidebar must be scrolled."""
    return float(context.region.height / context.preferences.system.ui_scale - TASK_TOP) / ROW_HEIGHT


def active_member(context: Context) -> Object | None:
    obj = context.view_layer.objects.active
    return figures.member_for(obj) if obj and obj.select_get() else None


def note(context: Context, layout: UILayout, text: str, icon: Any = "NONE") -> None:
    """Draws a label that wraps to the sidebar's width. Blender would cut a long label short."""
    margin = NOTE_MARGIN if icon == "NONE" else NOTE_MARGIN_WITH_ICON
    width = context.region.width / context.preferences.system.ui_scale - margin
    column = layout.column(align=True)
    column.scale_y = 0.85
    for number, line in enumerate(textwrap.wrap(text, max(int(width / CHARACTER_WIDTH), MIN_LINE_LENGTH))):
        column.label(text=line, icon=icon if number == 0 or icon == "NONE" else "BLANK1")


def active_root(context: Context, layout: UILayout) -> Object | None:
    """Returns the root of the figure that the panels show. If there is none, it draws the reason in `layout`."""
    root = figures.root_of(active_member(context))
    if reason := versioning.refusal(root):
        note(context, layout, f"{reason}.", "ERROR")
        return None
    if figures.role(root) == figures.ROOT:
        return root
    note(
        context, layout, "This piece is cut off: the joint or root above it is missing." if root else "Select a figure."
    )
    return None
