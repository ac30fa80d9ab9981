"""Defines the operators that compare the GL path with Blender and that step through a part's matrix."""

import bpy
from bpy.props import IntProperty
from bpy.types import Context, Event

from ..core.body.humanoid import ARMS
from ..core.body.presets import CLASSIC
from ..core.errors import HumanGLError
from ..core.gl.demonstration import demo_motion
from ..draw import chain, gl_path, gpu_state
from ..scene import figure_cache, units, viewport
from ..scene.animation import timeline
from ..scene.figure import figures
from ..scene.gl import comparison, demo_placement
from ..scene.keying import clip_keys
from ..scene.pose import picking
from ..scene.world.ray_casting import Solids
from .base import SceneOperator, Status
from .figure import add_at_cursor

MAX_DEMO_FRAMES = 2000
NO_PART_MESSAGE = "Click a box of a figure first"


class HUMANGL_OT_compare(SceneOperator):
    bl_idname = "humangl.compare"
    bl_label = "Compare"
    bl_description = "Report the largest distance between the box corners of the GL path and those of Blender"
    bl_options = {"REGISTER"}

    @classmethod
    def obstacle(cls, context: Context) -> None:
        """The operator changes no objects, so it can run in any mode."""

    def run(self, context: Context) -> None:
        context.view_layer.update()
        figure_cache.forget()
        verdict = comparison.verdict(context)
        if verdict is None:
            raise HumanGLError("There is no figure in the scene to compare: press Demo, or add a figure")
        figures.data(context.window_manager).gl_error = verdict.distance
        self.report({"INFO"}, str(verdict))


class HUMANGL_OT_show_step(SceneOperator):
    bl_idname = "humangl.show_step"
    bl_label = "Show Step"
    bl_description = "Show the selected part with the factors up to this one applied"
    bl_options = {"INTERNAL"}

    step: IntProperty(name="Step", description="How many factors to apply to the unit cube", min=0)

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return None if figures.joint_of(context.view_layer.objects.active) else NO_PART_MESSAGE

    def run(self, context: Context) -> None:
        if (box := chain.selected_box(context)) is None:
            raise HumanGLError(NO_PART_MESSAGE)
        figures.data(context.window_manager).gl_step = self.step / len(chain.current_steps(context, box).factors)
        gpu_state.redraw_viewports()


class HUMANGL_OT_start_steps(SceneOperator):
    bl_idname = "humangl.start_steps"
    bl_label = "Step Through a Forearm"
    bl_description = "Select a forearm, and build its matrix on screen one factor at a time"
    bl_options = {"INTERNAL", "UNDO"}

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return super().obstacle(context) or (
            None if figures.any_selected(context) else "Press Demo, or select a figure"
        )

    def run(self, context: Context) -> None:
        box = figures.selected(context)[0].boxes.get(ARMS[0].lower)
        if box is None or not box.visible_get():
            raise HumanGLError("This figure's forearm is missing or hidden: click another part")
        figures.select_only(context, [box], box)
        figures.data(context.window_manager).gl_step = 0
        if context.screen and context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        gpu_state.redraw_viewports()


class HUMANGL_OT_select_twin(SceneOperator):
    bl_idname = "humangl.select_twin"
    bl_label = "Select"
    bl_description = "Select the part whose GL twin is under the cursor"
    bl_options = {"INTERNAL", "UNDO"}

    def invoke(self, context: Context, event: Event) -> Status:
        pane = viewport.under(context, event.mouse_x, event.mouse_y)
        if pane is None or not context.scene.is_property_set("humangl"):
            return {"PASS_THROUGH"}
        eye, sight = picking.ray(pane, pane.pixel((event.mouse_x, event.mouse_y)))
        if (hit := gl_path.twin_on_ray(context, eye, sight)) is None:
            return {"PASS_THROUGH"}
        box, distance = hit
        if Solids.shown(context, bool).cast(eye[None], sight).distances[0] < distance:
            return {"PASS_THROUGH"}
        figures.select_only(context, [box], box)
        return {"FINISHED"}


class HUMANGL_OT_add_demonstration(SceneOperator):
    bl_idname = "humangl.add_demonstration"
    bl_label = "Add Demonstration"
    bl_description = "Add a figure whose joints all rotate and scale, show its GL twin, and start playback"

    def run(self, context: Context) -> None:
        scene = context.scene
        (figure,) = figures.figures_of(
            add_at_cursor(context, "CLASSIC", "JOINT", units.from_metres(scene, CLASSIC.height))
        )
        demo_placement.find_room(context, figure.root)
        if context.area and (pane := viewport.current(context)):
            demo_placement.frame(pane, figure.root)
        frame_count = min(scene.frame_end - scene.frame_start + 1, MAX_DEMO_FRAMES)
        clip_keys.key_clip(figure, demo_motion(CLASSIC, frame_count, timeline.frame_rate(scene)), scene.frame_start)
        if figures.data(scene).gl_view == "OFF":
            figures.data(scene).gl_view = "BESIDE"
        if self.options.is_invoke and not context.screen.is_animation_playing:
            bpy.ops.screen.animation_play()
