"""Comparing the GL path with Blender."""

import bpy
from bpy.types import Context

from ..core.body.presets import CLASSIC
from ..core.errors import HumanGLError
from ..core.gl.demonstration import wriggle
from ..scene import units
from ..scene.animation import keys
from ..scene.figure import figures, scene_cache
from ..scene.gl import comparison
from .base import SceneOperator
from .figure import add_at_cursor

MOST_DEMO_FRAMES = 2000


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


class HUMANGL_OT_add_demonstration(SceneOperator):
    bl_idname = "humangl.add_demonstration"
    bl_label = "Add Demonstration"
    bl_description = "Add a figure whose joints all turn and scale, show its GL twin and play. Then try both formulas"

    def run(self, context: Context) -> None:
        scene = context.scene
        (figure,) = figures.figures_of(
            add_at_cursor(context, "CLASSIC", "JOINT", units.from_metres(scene, CLASSIC.height))
        )
        frame_count = min(scene.frame_end - scene.frame_start + 1, MOST_DEMO_FRAMES)
        keys.key_clip(figure, wriggle(CLASSIC, frame_count, keys.frame_rate(scene)), scene.frame_start)
        if figures.data(scene).gl_view == "OFF":
            figures.data(scene).gl_view = "BESIDE"
        if self.options.is_invoke and not context.screen.is_animation_playing:
            bpy.ops.screen.animation_play()
