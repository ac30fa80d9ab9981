"""Defines the operators that edit a figure's beats and gestures, and that bake them."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Object, Operator

from ..core.actions.script import SHARED_KINDS
from ..core.actions.timing import require_duration
from ..core.errors import HumanGLError
from ..scene.animation import timeline
from ..scene.directing import auto_rebake, beat_baking, beat_properties, partner_rows, row_links
from ..scene.directing.partner_rows import ACTIVE_INDEX_PROPERTIES
from ..scene.figure import figures
from ..scene.figure.figures import Figure, data
from ..scene.pose import bake_checks
from .base import SKIP_SAVE, FigureOperator

DEFAULT_GESTURE_SECONDS = 2
MAX_REPORTED_PROBLEMS = 3
HIDDEN = {"HIDDEN", "SKIP_SAVE"}
AFTER_ACTIVE: dict[str, Any] = {
    "name": "After Active",
    "description": "Add the beat after the active row, and not at the end",
    "options": HIDDEN,
}


def require_directable(context: Context) -> list[Figure]:
    selected = figures.selected(context)
    for figure in selected:
        figure.require_local()
        bake_checks.require_directable(figure)
    return selected


def add_rows(
    context: Context, selected: list[Figure], list_name: str, after_active: bool = False, **values: Any
) -> list[Figure]:
    """Adds a row to each figure but the target. Returns those figures, and any that got a partner's row."""
    target = values.get("target")
    other = figures.root_for(target) if values["kind"] in row_links.PARTNER_KINDS else None
    if other:
        partner = figures.figure_of(other)
        partner.require_local()
        bake_checks.require_directable(partner)
    elif values["kind"] in SHARED_KINDS:
        raise HumanGLError("This beat needs another figure as its target: add a second figure, or select it too")
    if not (selected := [figure for figure in selected if figure.root not in (target, other)]):
        raise HumanGLError("A figure cannot be its own target: choose another")
    changed = {figure.root: figure for figure in selected}
    for figure in selected:
        index = data(figure.root).active_beat + 1 if after_active else None
        row = partner_rows.insert(context.scene, figure, list_name, index, **values | {"target": other or target})
        changed |= {each.root: each for each in figures.figures_of(partner_rows.relink(context.scene, row))}
    return list(changed.values())


def perform(operator: Operator, context: Context, selected: list[Figure], skips_missing: bool = False) -> list[str]:
    """Bakes the figures and reports any warnings. Returns the error of each figure that could not be baked."""
    auto_rebake.perform(context, selected, skips_missing)
    problems = []
    for figure in selected:
        if problem := data(figure.root).direction_error:
            problems.append(problem if len(selected) == 1 else f'"{figure.root.name}": {problem}')
        for warning in beat_baking.warnings_of(figure.root) + bake_checks.covered_beat_warnings(figure):
            operator.report({"WARNING"}, warning)
    return problems


def perform_and_warn(operator: Operator, context: Context, selected: list[Figure]) -> None:
    """Bakes after an edit. Errors are only warnings here, so that the edit is kept and the user can correct it."""
    unlocked = [figure for figure in selected if data(figure.root).auto_perform]
    if len(unlocked) < len(selected):
        operator.report({"INFO"}, "Auto Perform is off, so the motion stays as it is until you press Perform")
    for problem in perform(operator, context, unlocked)[:MAX_REPORTED_PROBLEMS]:
        operator.report({"WARNING"}, problem)


def _object_names(_self: Any, context: Any, _typed: str) -> list[str]:
    return [obj.name for obj in context.scene.objects if figures.role(obj) in (None, figures.ROOT)]


def _object_called(name: str) -> Object | None:
    found: Object | None = bpy.data.objects.get(name)
    if name and found is None:
        raise HumanGLError(f'There is no object called "{name}"')
    return found


def _require_cue(kind: str, target: Object | None, cue: int) -> None:
    if kind != "WAIT" or target is None or figures.role(target) != figures.ROOT:
        raise HumanGLError("Only a Wait has a cue, and its target must be another figure")
    if cue > (count := len(data(target).beats)):
        raise HumanGLError(f'"{target.name}" has {count or "no"} beats, so there is no beat {cue} to wait for')


class RowOptions:
    """Holds shared properties. It is a plain class, because Blender inherits properties only from plain classes."""

    target: StringProperty(
        name="Target",
        description="Name of the object that the figure goes to, uses or aims at",
        search=_object_names,
        options=SKIP_SAVE,
    )
    pose: StringProperty(
        name="Pose", description="Name of a built-in or saved pose", search=beat_properties.pose_names, options=HIDDEN
    )


class HUMANGL_OT_add_beat(RowOptions, FigureOperator):
    bl_idname = "humangl.add_beat"
    bl_label = "Add Beat"
    bl_description = "Add an action, such as a walk or a jump, to the figure's list"

    kind: EnumProperty(name="Beat", items=beat_properties.BEATS, options=SKIP_SAVE)
    seconds: FloatProperty(**beat_properties.SECONDS, options=SKIP_SAVE)
    until: IntProperty(**beat_properties.UNTIL, options=SKIP_SAVE)
    cue: IntProperty(**beat_properties.CUE, default=1, options=HIDDEN)
    after_active: BoolProperty(**AFTER_ACTIVE)
    stop: BoolProperty(**beat_properties.STOP, options=SKIP_SAVE)
    style: EnumProperty(**beat_properties.STYLE, options=SKIP_SAVE)
    filepath: StringProperty(name="File", description="The .bvh file that a Clip beat plays", options=HIDDEN)

    def run(self, context: Context) -> None:
        require_duration(self.seconds, timeline.frame_rate(context.scene))
        selected, target = require_directable(context), _object_called(self.target)
        values = {
            name: getattr(self, name) for name in ("kind", "seconds", "until", "pose", "filepath", "stop", "style")
        }
        has_cue = self.properties.is_property_set("cue")
        if has_cue or (self.kind == "WAIT" and target):
            _require_cue(self.kind, target, self.cue)
        changed = add_rows(context, selected, "beats", self.after_active, target=target, **values)
        for stored in (data(figure.root) for figure in changed if has_cue):
            stored.beats[stored.active_beat].cue = self.cue
        perform_and_warn(self, context, changed)


class HUMANGL_OT_add_gesture(RowOptions, FigureOperator):
    bl_idname = "humangl.add_gesture"
    bl_label = "Add Gesture"
    bl_description = "Add a gesture that starts at the current frame and plays on top of the beats"

    kind: EnumProperty(name="Gesture", items=beat_properties.GESTURES, options=SKIP_SAVE)
    frame_start: IntProperty(
        name="Start", description="First frame of the gesture. The default is the current frame", options=SKIP_SAVE
    )
    frame_end: IntProperty(
        name="End",
        description="Last frame of the gesture. The default is two seconds after its start",
        options=SKIP_SAVE,
    )
    region: EnumProperty(name="With", items=beat_properties.REGIONS, options=SKIP_SAVE)

    def run(self, context: Context) -> None:
        if not self.properties.is_property_set("frame_start"):
            self.frame_start = context.scene.frame_current
        if not self.properties.is_property_set("frame_end"):
            self.frame_end = self.frame_start + round(DEFAULT_GESTURE_SECONDS * timeline.frame_rate(context.scene))
        if self.frame_end <= self.frame_start:
            raise HumanGLError(f"The last frame, {self.frame_end}, must come after the first, {self.frame_start}")
        bake_checks.require_frame_budget(self.frame_end - self.frame_start + 1, 1)
        selected, target = require_directable(context), _object_called(self.target)
        values = {name: getattr(self, name) for name in ("kind", "frame_start", "frame_end", "pose", "region")}
        perform_and_warn(self, context, add_rows(context, selected, "gestures", target=target, **values))


class HUMANGL_OT_perform(FigureOperator):
    bl_idname = "humangl.perform"
    bl_label = "Perform"
    bl_description = "Bake the beats again now. Use this after you change a saved pose or a .bvh file"

    skip_missing: BoolProperty(
        name="Skip Missing",
        description="Bake without the objects that are excluded, missing or in another scene",
        options=HIDDEN,
    )

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        skipping = "Bake the beats for this scene as it is now, without any objects that are missing"
        return skipping if properties.skip_missing else cls.bl_description

    def run(self, context: Context) -> None:
        selected = [figure for figure in require_directable(context) if beat_baking.is_directed(figure.root)]
        if not selected:
            raise HumanGLError("Add a beat or a gesture first")
        # This reports and does not raise, because the other figures' bakes and the rows' errors need an undo step.
        if problems := perform(self, context, selected, self.skip_missing):
            self.report({"ERROR"}, problems[0])


class RowChoice:
    index: IntProperty(
        name="Index", description="Index of the row. The default is the active row", min=0, options=HIDDEN
    )


class RowOperator(FigureOperator):
    """Edits one row of the active figure, or else of the first selected figure."""

    bl_options = {"UNDO"}
    list_name = "beats"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        root = figures.root_of(active := context.view_layer.objects.active)
        is_empty = root and active.select_get() and not getattr(data(root), cls.list_name)
        return super().obstacle(context) or (f"The figure has no {cls.list_name}" if is_empty else None)

    def edit(self, context: Context, root: Object, index: int) -> list[Object]:
        """Changes the list. Returns the roots of the other figures whose lists have changed."""
        raise NotImplementedError

    def run(self, context: Context) -> None:
        options: Any = self
        selected, active = figures.selected(context), figures.root_of(context.view_layer.objects.active)
        figure = next((each for each in selected if each.root == active), selected[0])
        figure.require_local()
        stored = data(figure.root)
        rows, is_chosen = getattr(stored, self.list_name), self.properties.is_property_set("index")
        index = options.index if is_chosen else getattr(stored, ACTIVE_INDEX_PROPERTIES[self.list_name])
        if index >= len(rows):
            raise HumanGLError(f'"{figure.root.name}" has {len(rows) or "no"} {self.list_name}')
        perform_and_warn(self, context, [figure, *figures.figures_of(self.edit(context, figure.root, index))])


class RowRemover(RowOperator):
    def edit(self, context: Context, root: Object, index: int) -> list[Object]:
        partners = partner_rows.unlink(context.scene, getattr(data(root), self.list_name)[index])
        setattr(data(root), ACTIVE_INDEX_PROPERTIES[self.list_name], index)
        partner_rows.remove(root, self.list_name, index)
        return partners


class HUMANGL_OT_remove_beat(RowChoice, RowRemover):
    bl_idname = "humangl.remove_beat"
    bl_label = "Remove Beat"
    bl_description = "Remove this beat. Its mark is not deleted"


class HUMANGL_OT_remove_gesture(RowChoice, RowRemover):
    bl_idname = "humangl.remove_gesture"
    bl_label = "Remove Gesture"
    bl_description = "Remove this gesture"
    list_name = "gestures"


class HUMANGL_OT_move_beat(RowChoice, RowOperator):
    bl_idname = "humangl.move_beat"
    bl_label = "Move Beat"
    bl_description = "Move this beat earlier or later in the list"

    direction: EnumProperty(name="Direction", items=[("UP", "Up", ""), ("DOWN", "Down", "")], options=SKIP_SAVE)

    def edit(self, context: Context, root: Object, index: int) -> list[Object]:
        rows, new_index = data(root).beats, index + (1 if self.direction == "DOWN" else -1)
        if not 0 <= new_index < len(rows):
            raise HumanGLError(f"It is the {'first' if new_index < 0 else 'last'} beat already")
        rows.move(index, new_index)
        data(root).active_beat = new_index
        return partner_rows.match_order(root)
