"""Comparing the GL path with Blender."""

import bpy
from bpy.props import IntProperty
from bpy.types import Context

from ..core.body.presets import CLASSIC
from ..core.errors import HumanGLError
from ..core.gl.demonstration import wriggle
from ..draw import chain, gpu_state
from ..scene import units, viewport
from ..scene.animation import keys
from ..scene.figure import figures, scene_cache
from ..scene.gl import comparison, staging
from .base import SceneOperator
from .figure import add_at_cursor

MOST_DEMO_FRAMES = 2000
NO_PART = "Click a box of a figure first"


class HUMANGL_OT_compare(SceneOperator):
    bl_idname = "humangl.compare"
    bl_label = "Compare"
    bl_description = "Report the largest distance between a box corner as the GL path has it and as Blender does"
    bl_options = {"REGISTER"}

    @classmethod
    def obstacle(cls, context: Context) -> None:
        """It only reads, so any mode will do."""

    def run(self, context: Context) -> None:
        context.view_layer.update()
        scene_cache.forget()
        verdict = comparison.verdict(context)
        if verdict is None:
            raise HumanGLError("There is no figure in the scene to compare")
        figures.data(context.window_manager).gl_error = verdict.distance
        self.report({"INFO"}, str(verdict))


class HUMANGL_OT_show_step(SceneOperator):
    bl_idname = "humangl.show_step"
    bl_label = "Show Step"
    bl_description = "Build the clicked part on screen as far as this factor"
    bl_options = {"INTERNAL"}

    step: IntProperty(name="Step", description="How many factors to apply to the unit cube", min=0)

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return None if figures.joint_of(context.view_layer.objects.active) else NO_PART

    def run(self, context: Context) -> None:
        if (box := chain.clicked_box(context)) is None:
            raise HumanGLError(NO_PART)
        figures.data(context.window_manager).gl_step = self.step / len(chain.current_steps(context, box).factors)
        gpu_state.redraw_viewports()


class HUMANGL_OT_add_demonstration(SceneOperator):
    bl_idname = "humangl.add_demonstration"
    bl_label = "Add Demonstration"
    bl_description = "Add a figure whose joints all turn and scale, show its GL twin and play. Then try both formulas"

    def run(self, context: Context) -> None:
        scene = context.scene
        (figure,) = figures.figures_of(
            add_at_cursor(context, "CLASSIC", "JOINT", units.from_metres(scene, CLASSIC.height))
        )
        staging.find_room(context, figure.root)
        if context.area and (pane := viewport.current(context)):
            staging.frame(pane, figure.root)
        frame_count = min(scene.frame_end - scene.frame_start + 1, MOST_DEMO_FRAMES)
        keys.key_clip(figure, wriggle(CLASSIC, frame_count, keys.frame_rate(scene)), scene.frame_start)
        if figures.data(scene).gl_view == "OFF":
            figures.data(scene).gl_view = "BESIDE"
        if self.options.is_invoke and not context.screen.is_animation_playing:
            bpy.ops.screen.animation_play()
