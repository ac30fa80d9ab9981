"""Defines the operators that pin and unpin parts. A pinned part stays still while others are dragged."""

from bpy.props import StringProperty
from bpy.types import Context, Event
from mathutils import Vector

from ..core.errors import HumanGLError
from ..scene import viewport
from ..scene.figure import figures, versioning
from ..scene.pose import picking
from .base import FigureOperator, SceneOperator, Status


class HUMANGL_OT_toggle_pin(SceneOperator):
    bl_idname = "humangl.toggle_pin"
    bl_label = "Toggle Pin"
    bl_description = "Pin or unpin this part. A pinned part keeps its position and rotation while you drag other parts"
    bl_options = {"UNDO", "INTERNAL"}

    joint: StringProperty(
        description="Name of the joint. The default is the joint under the cursor", options={"SKIP_SAVE"}
    )

    def invoke(self, context: Context, event: Event) -> Status:
        if not self.joint:
            pane = viewport.current(context)
            hit = picking.pick(context, pane, Vector((event.mouse_region_x, event.mouse_region_y))) if pane else None
            joint = figures.joint_of(hit.box) if hit else None
            if joint is None:
                return {"CANCELLED", "PASS_THROUGH"}
            self.joint = joint.name
        return self.execute(context)

    def run(self, context: Context) -> None:
        joint = figures.joint_of(context.scene.objects.get(self.joint))
        if joint is None:
            raise HumanGLError(f'The scene has no joint called "{self.joint}"')
        figure = figures.figure_of(joint)
        versioning.require_current(figure.members)
        figure.require_editable()
        figures.data(joint).pinned = not figures.data(joint).pinned


class HUMANGL_OT_unpin_all(FigureOperator):
    bl_idname = "humangl.unpin_all"
    bl_label = "Unpin All"
    bl_description = "Remove all pins from the selected figures"

    def run(self, context: Context) -> None:
        selected = figures.selected(context)
        for figure in selected:
            figure.require_editable()
        for joint in (joint for figure in selected for joint in figure.joints.values()):
            if figures.data(joint).pinned:
                figures.data(joint).pinned = False
