"""Highlights the box that the Pose tool would grab."""

from typing import Any

import bpy
from bpy.types import Context, Object, Region, SpaceView3D

from ..scene import figure_cache
from ..scene.figure import characters, figures, measurements
from ..scene.figure.figure_arrays import surface_of
from . import box_shader, gpu_state

TOOL = "humangl.pose_tool"
HIGHLIGHT_COLOR = (1.0, 0.85, 0.35, 0.2)

_handles: list[Any] = []
# This holds numbers and no references, because an object is not safe to access after an undo.
_highlight = {"region": 0, "box": 0, "node": 0}


def is_tool_in_use(context: Context) -> bool:
    return getattr(context.workspace.tools.from_space_view3d_mode("OBJECT"), "idname", "") == TOOL


def show(region: Region, box: Object | None) -> None:
    now = {"region": region.as_pointer(), "box": box.session_uid if box else 0}
    now["node"] = figure_cache.for_picking(bpy.context.scene).figure_arrays.index.get(box, 0) if box else 0
    if now != _highlight:
        _highlight.update(now)
        gpu_state.redraw_viewports()


def highlighted_box(context: Context) -> Object | None:
    if not _highlight["box"] or context.mode != "OBJECT" or not is_tool_in_use(context):
        return None
    nodes = figure_cache.for_scene(context.scene).figure_arrays.nodes[_highlight["node"] : _highlight["node"] + 1]
    found = (box for box in nodes if box.session_uid == _highlight["box"])
    return next(
        (box for box in found if box.visible_get() or characters.has_character_shape(figures.root_of(box))), None
    )


def _draw() -> None:
    if _highlight["region"] == bpy.context.region.as_pointer() and (box := highlighted_box(bpy.context)):
        with gpu_state.state("NONE"):
            matrix = box.parent.matrix_world @ measurements.unit_cube_in_joint(box)
            box_shader.Painter().one(surface_of(box), matrix, HIGHLIGHT_COLOR, HIGHLIGHT_COLOR)


def register() -> None:
    _handles.append(SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    _highlight["box"] = 0
