"""Draws the Motion panel's lists of beats and gestures."""

from typing import Any

from bpy.types import Context, Menu, Object, UILayout, UIList

from ..core.actions.script import SEATING_KINDS, SHARED_KINDS
from ..core.locomotion.gaits import GAIT_NAMES
from ..scene import figure_cache
from ..scene.directing import auto_rebake, beat_baking, beat_properties, row_links
from ..scene.figure import figures
from ..scene.keying import beat_strips
from .pose_gallery import shown_pose_name
from .sidebar import note

LIST_ROWS = 5
PLACEHOLDERS = {
    "CLIP": "Armature",
    "WAIT": "Figure to Wait For",
    "PICK_UP": "Prop",
    "PUT_DOWN": "Surface",
    "OPEN": "Door",
}
STYLED_KINDS = (*SEATING_KINDS, *SHARED_KINDS, "PICK_UP", "PUT_DOWN")
MENU_GROUP_STARTS = ("PICK_UP", "GIVE")


class HUMANGL_UL_beats(UIList):
    """Draws a list of beats or of gestures. Each row shows its frame range, or that it has failed."""

    def draw_item(  # type: ignore[override]
        self, _context: Any, layout: Any, stored: Any, item: Any, _icon: Any, _owner: Any, active_row: Any
    ) -> None:
        kind = item.bl_rna.properties["kind"].enum_items[item.kind]
        if item.error:
            icon, title = layout.row(), layout.row()
            # Red text cannot be read on the active row. The note below the list has the whole error.
            icon.alert, icon.alignment = True, "LEFT"
            title.alert = item != _active_row(getattr(stored, f"{self.list_id}s"), getattr(stored, active_row))
            icon.label(icon="CANCEL")
            title.label(text=row_links.title_of(item), translate=False)
            return
        split = layout.split(factor=0.64)
        split.label(text=row_links.title_of(item), icon=kind.icon, translate=False)
        frames = split.row()
        frames.alignment, frames.active = "RIGHT", False
        frames.label(text=f"{item.frame_start}-{item.frame_end}")

    def draw_filter(self, _context: Any, layout: Any) -> None:
        """Draws no sorting or filter options, because the order of the rows matters."""


class HUMANGL_MT_add_beat(Menu):
    bl_label = "Add Beat"
    bl_description = "Add an action after the active row. If another object is also selected, it becomes the target"

    def draw(self, context: Context) -> None:
        other, partner = _other_selected(context), _partner(context)
        is_selected = partner in map(figures.root_of, figures.selected_members(context))
        cued = partner if partner and is_selected and figures.data(partner).beats else None
        for kind, text, _, icon, _ in beat_properties.BEATS:
            if kind in MENU_GROUP_STARTS:
                self.layout.separator()
            button = self.layout.operator("humangl.add_beat", text=text, icon=icon)  # type: ignore[arg-type]
            button.kind, button.pose = kind, shown_pose_name(context.window_manager) if kind == "POSE" else ""
            target = partner if kind in SHARED_KINDS else cued if kind == "WAIT" else other
            button.after_active, button.target = (
                True,
                target.name if target and kind in row_links.BEATS_WITH_TARGET else "",
            )


class HUMANGL_MT_add_gesture(Menu):
    bl_label = "Add Gesture"
    bl_description = "Add a gesture at the current frame. It aims at another selected object, or else at the camera"

    def draw(self, context: Context) -> None:
        other, partner = _other_selected(context) or context.scene.camera, _partner(context)
        for kind, text, _, icon, _ in beat_properties.GESTURES:
            button = self.layout.operator("humangl.add_gesture", text=text, icon=icon)  # type: ignore[arg-type]
            button.kind, button.pose = kind, shown_pose_name(context.window_manager) if kind == "POSE" else ""
            target = partner if kind in row_links.PARTNER_KINDS else other if kind in row_links.AIMED_GESTURES else None
            button.target = target.name if target else ""


def draw_beats(context: Context, layout: UILayout, root: Object) -> None:
    stored = figures.data(root)
    top = layout.row(align=True)
    top.operator("humangl.place_marks", icon="RESTRICT_SELECT_OFF")
    top.prop(
        stored, "auto_perform", text="", icon="UNLOCKED" if stored.auto_perform else "LOCKED", invert_checkbox=True
    )
    top.operator("humangl.perform", text="", icon="FILE_REFRESH")
    buttons = _draw_list(layout, stored, "beat")
    buttons.separator()
    for direction in ("UP", "DOWN"):
        buttons.operator("humangl.move_beat", text="", icon=f"TRIA_{direction}").direction = direction  # type: ignore[arg-type]
    if beat := _active_row(stored.beats, stored.active_beat):
        column = layout.column(align=True)
        column.prop(beat, "kind", text="")
        row = column.row(align=True)
        seconds = row.row(align=True)
        seconds.active = not beat.until
        seconds.prop(beat, "seconds", text="Sec" if beat.seconds else "Auto")
        row.prop(beat, "until")
        if beat.kind in GAIT_NAMES or (beat.kind in STYLED_KINDS and beat.target and not beat.is_partner):
            row = column.row(align=True)
            row.prop(beat, "style", text="")
            if beat.kind in GAIT_NAMES:
                row.prop(beat, "stop", toggle=True)
        if beat.kind == "CLIP" and not beat.target:
            column.prop(beat, "filepath", text="")
        _draw_subject(column, beat, row_links.BEATS_WITH_TARGET)
        if beat.kind == "WAIT" and beat.linked_id and beat.target:
            index = row_links.linked_index(beat)
            cued = "Cue" if index is None else f"After {row_links.kind_name(figures.data(beat.target).beats[index])}"
            column.prop(beat, "cue", text=cued)
        if stored.active_beat == 0:
            column.prop(stored, "start_frame")
    _draw_problems(context, layout, root)


def draw_gestures(context: Context, layout: UILayout, root: Object) -> None:
    stored = figures.data(root)
    _draw_list(layout, stored, "gesture")
    if gesture := _active_row(stored.gestures, stored.active_gesture):
        column = layout.column(align=True)
        row = column.row(align=True)
        row.prop(gesture, "kind", text="")
        if gesture.kind not in ("LOOK", "NOD", "LISTEN"):
            row.prop(gesture, "region", text="")
        row = column.row(align=True)
        timed = row_links.timing_row_of(gesture)
        row.prop(timed, "frame_start")
        row.prop(timed, "frame_end")
        _draw_subject(column, gesture, row_links.GESTURES_WITH_TARGET)
    _draw_problems(context, layout, root)


def _draw_list(layout: UILayout, stored: Any, noun: str) -> UILayout:
    """Draws the list, and returns the column of buttons beside it."""
    row = layout.row()
    row.template_list(
        "HUMANGL_UL_beats", noun, stored, f"{noun}s", stored, f"active_{noun}", rows=LIST_ROWS, maxrows=LIST_ROWS
    )
    buttons = row.column(align=True)
    buttons.menu(f"HUMANGL_MT_add_{noun}", text="", icon="ADD")
    buttons.operator(f"humangl.remove_{noun}", text="", icon="REMOVE")
    return buttons


def _draw_subject(layout: UILayout, row: Any, kinds_with_target: tuple[str, ...]) -> None:
    if row.kind == "POSE":
        layout.prop(row, "pose", text="", icon="ARMATURE_DATA")
    elif row.kind in kinds_with_target:
        layout.prop(row, "target", text="", placeholder=PLACEHOLDERS.get(row.kind, "Target"))


def _draw_problems(context: Context, layout: UILayout, root: Object) -> None:
    joints = figure_cache.shown_figure(root).joints.values()
    for warning in beat_baking.warnings_of(root):
        note(context, layout, f"{warning}.", "INFO")
    if problem := figures.data(root).direction_error:
        note(context, layout, f"{problem}.", "ERROR")
        if problem == auto_rebake.missing_input(root):
            layout.operator("humangl.perform", text="Perform Anyway").skip_missing = True
    elif not figures.data(root).auto_perform:
        note(context, layout, "The motion is locked. Only Perform changes it.", "LOCKED")
    elif figures.data(root).trail and any(map(beat_strips.has_keys, joints)):
        if covered := beat_strips.covered_frames(joints):
            note(context, layout, f"Its own keys hide the beats on frames {covered[0]} to {covered[1]}.", "INFO")
        layout.operator("humangl.clear_animation", text="Clear Keys", icon="X").keep_beats = True


def _active_row(rows: Any, index: int) -> Any:
    return rows[index] if index < len(rows) else None


def _partner(context: Context) -> Object | None:
    """Returns another selected figure, or else the figure that is nearest to the active one."""
    active = figures.root_for(context.view_layer.objects.active)
    others = (
        [obj for obj in context.scene.objects if figures.role(obj) == figures.ROOT and obj != active] if active else []
    )
    selected = set(map(figures.root_of, figures.selected_members(context)))
    return min(others, key=lambda root: (root not in selected, (root.location - active.location).length), default=None)


def _other_selected(context: Context) -> Object | None:
    return next((obj for obj in context.view_layer.objects.selected if not figures.member_for(obj)), None)
