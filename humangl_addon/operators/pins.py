"""Defines the operators that pin parts, and attach them to objects. Such a part stays while others are dragged."""

from bpy.props import StringProperty
from bpy.types import Context, Event, Object
from mathutils import Vector

from ..core.body.humanoid import FEET, HANDS, label
from ..core.errors import HumanGLError
from ..scene import figure_cache, viewport
from ..scene.figure import figures, versioning
from ..scene.figure.figures import Figure
from ..scene.pose import attachment_following, attachments, picking
from ..scene.pose.posing import Poser
from .base import FigureOperator, SceneOperator, Status


class HUMANGL_OT_toggle_pin(SceneOperator):
    bl_idname = "humangl.toggle_pin"
    bl_label = "Toggle Pin"
    bl_description = "Pin this part, or take its pin or attachment away. A pinned part stays while you drag other parts"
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
        attachment, stored = attachments.stored_on(joint), figures.data(joint)
        if attachment and attachment.is_in_place and not stored.pinned:
            _detach(figure, [joint])
        else:
            stored.pinned = not stored.pinned


class HUMANGL_OT_unpin_all(FigureOperator):
    bl_idname = "humangl.unpin_all"
    bl_label = "Unpin All"
    bl_description = "Remove all pins and attachments from the selected figures"

    def run(self, context: Context) -> None:
        selected = figures.selected(context)
        for figure in selected:
            figure.require_editable()
        for joint in (joint for figure in selected for joint in figure.joints.values()):
            if figures.data(joint).pinned:
                figures.data(joint).pinned = False
        for figure in selected:
            _detach(figure, list(figure.joints.values()))


class HUMANGL_OT_attach(FigureOperator):
    bl_idname = "humangl.attach"
    bl_label = "Attach"
    bl_description = "Keep a part in its present place on an object, when either of them moves"

    part: StringProperty(name="Part", description="Name of the part, such as leftHand or hips", default=HANDS[1])
    target: StringProperty(name="Target", description="Name of the object. It may be a part of any figure")

    def run(self, context: Context) -> None:
        target: Object | None = context.scene.objects.get(self.target)
        if target is None:
            raise HumanGLError(f'The scene has no object called "{self.target}"')
        context.view_layer.update()
        posers = [Poser(figure) for figure in figures.selected(context)]
        # With two figures selected, the target's own figure is the one that is held.
        posers = [poser for poser in posers if target not in poser.figure.members] or posers
        for poser in posers:
            figure, part = poser.figure, _part_of(poser.figure, self.part)
            if attachments.anchor_of(figure, target) in figure.body.branch(part):
                raise HumanGLError(f'"{target.name}" already moves with the {label(part)}: choose another object')
            if not abs(target.matrix_world.determinant()):
                raise HumanGLError(f'"{target.name}" has a scale of zero: give it a larger scale')
        for poser in posers:
            attachments.attach(poser, _part_of(poser.figure, self.part), target)
            attachment_following.watch(poser.figure.root)


class HUMANGL_OT_detach(FigureOperator):
    bl_idname = "humangl.detach"
    bl_label = "Detach"
    bl_description = "Let a part go of the object that it is attached to"

    part: StringProperty(name="Part", description="Name of the part, such as leftHand or hips", default=HANDS[1])

    def run(self, context: Context) -> None:
        selected = figures.selected(context)
        for figure in selected:
            figure.require_editable()
        for figure, joint in [(each, each.joints[_part_of(each, self.part)]) for each in selected]:
            _detach(figure, [joint])


def _part_of(figure: Figure, name: str) -> str:
    """A body with no hands or feet has the ends of its limbs in their place."""
    part = figure.body.part_for(name) if name in (*HANDS, *FEET) else name
    if part not in figure.joints:
        raise HumanGLError(f'"{figure.root.name}" has no part called "{name}"')
    return part


def _detach(figure: Figure, joints: list[Object]) -> None:
    for joint in joints:
        if figures.data(joint).attached_to:
            attachments.detach(joint)
    attachment_following.watch(figure.root)
    figure_cache.forget()
