"""Editing a figure's beats and gestures, and performing them."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Object, Operator

from ..core.actions.timing import require_duration
from ..core.errors import HumanGLError
from ..scene.animation import timeline
from ..scene.directing import auto_rebake, beat_baking, beat_properties
from ..scene.figure import figures
from ..scene.figure.figures import Figure, data
from ..scene.keying import beat_strips
from ..scene.pose import bake_checks
from .base import EACH_TIME, FigureOperator

GESTURE_SECONDS = 2
# For each list on a root, the property that holds its active row.
ACTIVE = {"beats": "active_beat", "gestures": "active_gesture"}
UNLISTED = {"HIDDEN", "SKIP_SAVE"}


def directable(context: Context) -> list[Figure]:
    selected = figures.selected(context)
    for figure in selected:
        figure.require_local()
        bake_checks.directable(figure)
    return selected


def append(context: Context, figure: Figure, name: str, **values: Any) -> None:
    stored = data(figure.root)
    # One that was made from a crowd plays its part there, and starts on the frame where it was taken.
    if not beat_baking.rows_of(figure.root) and not any(map(beat_strips.strip_of, figure.joints.values())):
        stored.start_frame = context.scene.frame_start
    row = getattr(stored, name).add()
    for field, value in values.items():
        setattr(row, field, value)
    setattr(stored, ACTIVE[name], len(getattr(stored, name)) - 1)


def perform(operator: Operator, context: Context, selected: list[Figure], skips_missing: bool = False) -> list[str]:
    """Returns what cannot be done."""
    auto_rebake.perform(context, selected, skips_missing)
    problems = []
    for figure in selected:
        if problem := data(figure.root).direction_error:
            problems.append(problem if len(selected) == 1 else f'"{figure.root.name}": {problem}')
        for warning in beat_baking.warnings_of(figure.root) + bake_checks.covering_warnings(figure):
            operator.report({"WARNING"}, warning)
    return problems


def perform_and_warn(operator: Operator, context: Context, selected: list[Figure]) -> None:
    """The edit stands, so that the user can put it right."""
    unlocked = [figure for figure in selected if data(figure.root).auto_perform]
    if len(unlocked) < len(selected):
        operator.report({"INFO"}, "Auto Perform is off, so the motion stays as it is until you press Perform")
    for problem in perform(operator, context, unlocked)[:3]:
        operator.report({"WARNING"}, problem)


def _object_names(_self: Any, context: Any, _typed: str) -> list[str]:
    return [obj.name for obj in context.scene.objects if not figures.role(obj)]


def _object_called(name: str) -> Object | None:
    found: Object | None = bpy.data.objects.get(name)
    if name and found is None:
        raise HumanGLError(f'There is no object called "{name}"')
    return found


class RowOptions:
    """A plain class, since Blender takes inherited properties only from those."""

    target: StringProperty(name="Target", description="An object's name", search=_object_names, options=EACH_TIME)
    pose: StringProperty(name="Pose", description="A pose's name", search=beat_properties.pose_names, options=UNLISTED)


class HUMANGL_OT_add_beat(RowOptions, FigureOperator):
    bl_idname = "humangl.add_beat"
    bl_label = "Add Beat"
    bl_description = "Add something for the figure to do next"

    kind: EnumProperty(name="Beat", items=beat_properties.BEATS, options=EACH_TIME)
    seconds: FloatProperty(**beat_properties.SECONDS, options=EACH_TIME)
    stop: BoolProperty(**beat_properties.STOP, options=EACH_TIME)
    style: EnumProperty(**beat_properties.STYLE, options=EACH_TIME)
    filepath: StringProperty(name="File", description="A .bvh file, for a clip", options=UNLISTED)

    def run(self, context: Context) -> None:
        require_duration(self.seconds, timeline.frame_rate(context.scene))
        selected, target = directable(context), _object_called(self.target)
        values = {name: getattr(self, name) for name in ("kind", "seconds", "pose", "filepath", "stop", "style")}
        for figure in selected:
            append(context, figure, "beats", target=target, **values)
        perform_and_warn(self, context, selected)


class HUMANGL_OT_add_gesture(RowOptions, FigureOperator):
    bl_idname = "humangl.add_gesture"
    bl_label = "Add Gesture"
    bl_description = "Add a gesture over the beats, from the current frame"

    kind: EnumProperty(name="Gesture", items=beat_properties.GESTURES, options=EACH_TIME)
    frame_start: IntProperty(name="Start", description="The current frame, if unset", options=EACH_TIME)
    frame_end: IntProperty(name="End", description="Two seconds later, if unset", options=EACH_TIME)
    region: EnumProperty(name="With", items=beat_properties.REGIONS, options=EACH_TIME)

    def run(self, context: Context) -> None:
        if not self.properties.is_property_set("frame_start"):
            self.frame_start = context.scene.frame_current
        if not self.properties.is_property_set("frame_end"):
            self.frame_end = self.frame_start + round(GESTURE_SECONDS * timeline.frame_rate(context.scene))
        if self.frame_end <= self.frame_start:
            raise HumanGLError(f"The last frame, {self.frame_end}, must come after the first, {self.frame_start}")
        bake_checks.require_size(self.frame_end - self.frame_start + 1, 1)
        selected, target = directable(context), _object_called(self.target)
        values = {name: getattr(self, name) for name in ("kind", "frame_start", "frame_end", "pose", "region")}
        for figure in selected:
            append(context, figure, "gestures", target=target, **values)
        perform_and_warn(self, context, selected)


class HUMANGL_OT_perform(FigureOperator):
    bl_idname = "humangl.perform"
    bl_label = "Perform"
    bl_description = "Bake the beats again now, as after a saved pose or a .bvh file has changed"

    skip_missing: BoolProperty(
        name="Skip Missing",
        description="Go on without the parts of the set that are excluded, missing or in another scene",
        options=UNLISTED,
    )

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        skipping = "Bake the beats again, for this scene and for the set as it is now"
        return skipping if properties.skip_missing else cls.bl_description

    def run(self, context: Context) -> None:
        selected = [figure for figure in directable(context) if beat_baking.is_directed(figure.root)]
        if not selected:
            raise HumanGLError("Add a beat or a gesture first")
        # It does not raise, since the other figures and the rows' errors belong in an undo step.
        if problems := perform(self, context, selected, self.skip_missing):
            self.report({"ERROR"}, problems[0])


class RowChoice:
    index: IntProperty(name="Index", description="The active row, if unset", min=0, options=UNLISTED)


class RowOperator(FigureOperator):
    """Edits one row of the active figure, or else of the first that is selected."""

    bl_options = {"UNDO"}
    list_name = "beats"

    def edit(self, listed: Any, index: int) -> int:
        """Returns the row to make active."""
        raise NotImplementedError

    def run(self, context: Context) -> None:
        options: Any = self
        selected, active = figures.selected(context), figures.root_of(context.view_layer.objects.active)
        figure = next((each for each in selected if each.root == active), selected[0])
        figure.require_local()
        stored = data(figure.root)
        listed, is_chosen = getattr(stored, self.list_name), self.properties.is_property_set("index")
        index = options.index if is_chosen else getattr(stored, ACTIVE[self.list_name])
        if index >= len(listed):
            raise HumanGLError(f'"{figure.root.name}" has {len(listed) or "no"} {self.list_name}')
        setattr(stored, ACTIVE[self.list_name], self.edit(listed, index))
        perform_and_warn(self, context, [figure])


class RowRemover(RowOperator):
    def edit(self, listed: Any, index: int) -> int:
        listed.remove(index)
        return max(min(index, len(listed) - 1), 0)


class HUMANGL_OT_remove_beat(RowChoice, RowRemover):
    bl_idname = "humangl.remove_beat"
    bl_label = "Remove Beat"
    bl_description = "Remove this beat. Its mark stays"


class HUMANGL_OT_remove_gesture(RowChoice, RowRemover):
    bl_idname = "humangl.remove_gesture"
    bl_label = "Remove Gesture"
    bl_description = "Remove this gesture"
    list_name = "gestures"


class HUMANGL_OT_move_beat(RowChoice, RowOperator):
    bl_idname = "humangl.move_beat"
    bl_label = "Move Beat"
    bl_description = "Make this beat come earlier or later"

    direction: EnumProperty(name="Direction", items=[("UP", "Up", ""), ("DOWN", "Down", "")], options=EACH_TIME)

    def edit(self, listed: Any, index: int) -> int:
        to = index + (1 if self.direction == "DOWN" else -1)
        if not 0 <= to < len(listed):
            raise HumanGLError(f"It is the {'first' if to < 0 else 'last'} beat already")
        listed.move(index, to)
        return to
