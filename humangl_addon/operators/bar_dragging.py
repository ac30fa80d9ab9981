"""Defines the operator that selects, moves and retimes the bars of beats and gestures in the Timeline."""

from typing import Any

from bpy.types import Context, Event

from ..core.errors import HumanGLError
from ..draw import beat_bars, gpu_state
from ..scene.animation import timeline
from ..scene.directing import auto_rebake, row_links
from ..scene.directing.partner_rows import ACTIVE_INDEX_PROPERTIES
from ..scene.figure import figures
from ..scene.figure.figures import data
from . import directing
from .base import FigureOperator, Status
from .modal import DragOperator, is_cancel

HINTS = [("MOUSE_MOVE", "Change the Timing"), ("EVENT_ESC", "Cancel")]
# A shorter move of the mouse is a click.
MIN_DRAG = 3  # pixels


class HUMANGL_OT_drag_bar(DragOperator, FigureOperator):
    """Only the bar moves during the drag. The row is changed and baked once, on the release."""

    bl_idname = "humangl.drag_bar"
    bl_label = "Retime"
    bl_description = (
        "Click a bar to select its beat or gesture. Drag its end to retime it, or drag a gesture to move it"
    )
    bl_options = {"UNDO", "INTERNAL"}

    def run(self, context: Context) -> None:
        raise HumanGLError("This needs a drag in the Timeline: from a script, set the row's seconds, until or frames")

    def start(self, context: Context, event: Event) -> Status | None:
        hit = beat_bars.is_timeline(context) and beat_bars.bar_at(context, event.mouse_region_x, event.mouse_region_y)
        if not hit:
            return {"CANCELLED", "PASS_THROUGH"}
        (self.bar, self.part), self.first_x = hit, event.mouse_region_x
        self.first_frame = context.region.view2d.region_to_view(self.first_x, 0)[0]
        self.session.cleanup.callback(context.area.tag_redraw)
        self.session.cleanup.callback(beat_bars.dragged.clear)
        self.session.show_keys(HINTS)
        return None

    def step(self, context: Context, event: Event) -> Status | None:
        if is_cancel(event):
            return {"CANCELLED"}
        if beat_bars.dragged or abs(event.mouse_region_x - self.first_x) > MIN_DRAG * gpu_state.ui_scale():
            shift = round(context.region.view2d.region_to_view(event.mouse_region_x, 0)[0] - self.first_frame)
            start, end = beat_bars.dragged[self.bar.key] = self._frames(shift)
            self.session.show_header(context.area, f"{row_links.title_of(self.bar.row)}: frames {start} to {end}")
        if (event.type, event.value) != ("LEFTMOUSE", "RELEASE"):
            return None
        frames = beat_bars.dragged.get(self.bar.key, self._frames(0))
        if frames != self._frames(0):
            self._retime(context, *frames)
        self._select(context)
        return {"FINISHED"}

    def _frames(self, shift: int) -> tuple[int, int]:
        """A beat follows the one before it, so only the first can be moved."""
        start, end = self.bar.row.frame_start, self.bar.row.frame_end
        if self.part == "END":
            return start, max(end + shift, start + 1) if shift else end
        if row_links.is_beat(self.bar.row):
            return (start, end) if self.bar.key.number else (start + shift, end + shift)
        return (min(start + shift, end - 1), end) if self.part == "START" else (start + shift, end + shift)

    def _retime(self, context: Context, start: int, end: int) -> None:
        row: Any = self.bar.row
        row = row_links.timing_row_of(row)
        partner = row_links.partner_of(row) if row_links.is_beat(row) else None
        changed = figures.figures_of(each.id_data for each in (row, partner) if each)
        for figure in changed:
            figure.require_local()
        with auto_rebake.paused():
            if not row_links.is_beat(row):
                row.frame_start, row.frame_end = start, end
            elif self.part != "END":
                data(row.id_data).start_frame += start - row.frame_start
            elif row.until:
                row.until = end
            else:
                row.seconds = (end - start) / timeline.frame_rate(context.scene)
            if partner and self.part == "END":
                # Both rows end together, so the dragged one alone sets the time.
                partner.seconds, partner.until = 0, 0
            directing.perform_and_warn(self, context, changed)

    def _select(self, context: Context) -> None:
        root, (_, list_name, number) = self.bar.root, self.bar.key
        setattr(data(root), ACTIVE_INDEX_PROPERTIES[list_name], number)
        if figures.root_for(context.view_layer.objects.active) != root:
            members = (obj for obj in context.view_layer.objects.selected if figures.root_for(obj) == root)
            context.view_layer.objects.active = next(members)
        settings = data(context.window_manager)
        settings.task, settings.motion_view = "MOTION", list_name.upper()
        gpu_state.redraw_viewports()
