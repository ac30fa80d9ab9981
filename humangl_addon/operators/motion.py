"""Defines the operators that bake a quick motion and that clear a figure's animation."""

from math import isfinite
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Operator

from ..core.actions.quick_plans import QuickMotion
from ..core.errors import HumanGLError
from ..core.locomotion.styles import STYLES
from ..scene.animation import actions
from ..scene.directing import beat_baking, beat_properties, partner_rows, quick_motions, row_links
from ..scene.figure import figures
from ..scene.keying import beat_strips
from ..scene.pose import bake_checks
from ..scene.properties import MOTIONS, motion_factor
from . import directing
from .base import SKIP_SAVE, FigureOperator, progress

MAX_REPORTED_WARNINGS = 3


def report_outcome(operator: Operator, done: str, outcome: bake_checks.BakeOutcome) -> None:
    replaced = f", replacing {outcome.replaced:,} keys" if outcome.replaced else ""
    operator.report({"WARNING" if replaced else "INFO"}, done + replaced)
    for warning in list(dict.fromkeys(outcome.warnings))[:MAX_REPORTED_WARNINGS]:
        operator.report({"WARNING"}, warning)


class HUMANGL_OT_animate(FigureOperator):
    bl_idname = "humangl.animate"
    bl_label = "Animate"
    bl_description = "Key this motion on the selected figures, continuing from any keys before it"

    motion: EnumProperty(name="Motion", items=MOTIONS, default="WALK", options=SKIP_SAVE)
    frame_start: IntProperty(
        name="Start", description="First frame of the motion. The default is the scene's first frame", options=SKIP_SAVE
    )
    frame_end: IntProperty(
        name="End", description="Last frame of the motion. The default is the scene's last frame", options=SKIP_SAVE
    )
    style: EnumProperty(**beat_properties.STYLE, options=SKIP_SAVE)
    in_place: BoolProperty(
        name="In Place", description="Make a seamless loop in which the figure stays in one place", options=SKIP_SAVE
    )
    speed: motion_factor("speed", SKIP_SAVE)
    stride: motion_factor("stride", SKIP_SAVE)
    arm_swing: motion_factor("arm_swing", SKIP_SAVE)
    curve: StringProperty(name="Curve", description="The name of a curve to follow", options={"HIDDEN", "SKIP_SAVE"})

    def run(self, context: Context) -> None:
        for name in ("frame_start", "frame_end"):
            if not self.properties.is_property_set(name):
                setattr(self, name, getattr(context.scene, name))
        if self.frame_end <= self.frame_start:
            raise HumanGLError(f"The last frame, {self.frame_end}, must come after the first, {self.frame_start}")
        if not isfinite(self.speed + self.stride + self.arm_swing):
            raise HumanGLError("Speed, stride and arm swing must be numbers")
        curve: bpy.types.Object | None = None
        if self.curve and not self.in_place:
            curve = bpy.data.objects.get(self.curve)
            if curve is None:
                raise HumanGLError(f'There is no curve called "{self.curve}": choose another, or clear the field')
        settings = QuickMotion(self.motion, self.in_place, self.speed, self.stride, self.arm_swing, STYLES[self.style])
        selected, frames = figures.selected(context), range(self.frame_start, self.frame_end + 1)
        with progress(context, len(selected)) as report:
            outcome = quick_motions.animate(context, selected, settings, frames, curve, report)
        report_outcome(self, f"Keyed frames {self.frame_start} to {self.frame_end}", outcome)


class HUMANGL_OT_clear_animation(FigureOperator):
    bl_idname = "humangl.clear_animation"
    bl_label = "Clear Animation"
    bl_description = "Remove the figure's beats and all the keys of its joints. The pose and the root's keys stay"

    keep_beats: BoolProperty(
        name="Keep Beats", description="Keep the beats, and remove only the keys on top of them", options=SKIP_SAVE
    )

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        return (
            "Remove your keys and corrections on top of the beats, and keep the beats"
            if properties.keep_beats
            else cls.bl_description
        )

    def run(self, context: Context) -> None:
        selected = figures.selected(context)
        for figure in selected:
            figure.require_editable()
            bake_checks.require_no_nla_tweak(figure)
        quick_motions.clear(selected)
        if not self.keep_beats:
            rows = [row for figure in selected for row in beat_baking.rows_of(figure.root)]
            partners = {row.target for row in rows if row_links.partner_of(row)} - {figure.root for figure in selected}
            for row in (each for each in rows if each.target in partners):
                partner_rows.unlink(context.scene, row)
            beat_baking.clear(selected)
            if partners:
                directing.perform_and_warn(self, context, figures.figures_of(partners))
        joints = (joint for figure in selected for joint in figure.joints.values())
        if any(strip != beat_strips.strip_of(joint) for joint in joints for strip in actions.strips_of(joint)):
            self.report({"WARNING"}, "The NLA strips stay, and still play: remove them in the NLA editor")
