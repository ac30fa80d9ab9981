"""Adding, remaking and deleting background crowds, and taking a figure out of one."""

from dataclasses import replace

import bpy
from bpy.props import EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Object, SpaceView3D

from ..core.crowd.layout import NoRoomError
from ..core.errors import HumanGLError
from ..scene import units
from ..scene.crowd import crowds, make_figure, settings
from ..scene.figure import figures
from ..scene.figure.crowd_lookup import active_crowd, is_crowd
from .base import EACH_TIME, SceneOperator, require_open_collection


def _object_names(_self: object, context: Context, _typed: str) -> list[str]:
    return [obj.name for obj in context.scene.objects if figures.role(obj) in (None, figures.ROOT)]


def _object_called(name: str) -> Object | None:
    found: Object | None = bpy.data.objects.get(name)
    if name and found is None:
        raise HumanGLError(f'There is no object called "{name}"')
    return found


def _show(context: Context, objects: list[Object]) -> None:
    """Leaves the first selected."""
    context.view_layer.update()
    if isinstance(context.space_data, SpaceView3D) and context.space_data.local_view:
        for obj in objects:
            obj.local_view_set(context.space_data, True)
    figures.select_only(context, objects[:1], objects[0])


class HUMANGL_OT_add_crowd(SceneOperator):
    bl_idname = "humangl.add_crowd"
    bl_label = "Add Crowd"
    bl_description = "Add background people as one object: on the selected mesh or curve, or else about the 3D cursor"

    count: IntProperty(**settings.COUNT, options=EACH_TIME)
    seed: IntProperty(**settings.SEED, options=EACH_TIME)
    motion: EnumProperty(**settings.MOTION, options=EACH_TIME)
    spacing: FloatProperty(**settings.SPACING, options=EACH_TIME)
    width: FloatProperty(**settings.WIDTH, options=EACH_TIME)
    place: StringProperty(
        name="On", description="A mesh to cover, or a curve to follow", search=_object_names, options=EACH_TIME
    )
    facing: StringProperty(
        name="Facing", description="What those who stand look at", search=_object_names, options=EACH_TIME
    )

    def run(self, context: Context) -> None:
        require_open_collection(context)
        is_set, objects = self.properties.is_property_set, context.view_layer.objects
        for name in ("spacing", "width"):
            if not is_set(name):
                setattr(self, name, units.from_metres(context.scene, getattr(self, name)))
        if not is_set("place"):
            chosen = [obj for obj in objects.selected if settings.can_hold_a_crowd(obj) and obj.name != self.facing]
            self.place = (objects.active if objects.active in chosen else chosen[0]).name if chosen else ""
        if self.facing and not is_set("motion"):
            self.motion = "IDLE"
        place, facing = _object_called(self.place), _object_called(self.facing)
        wish = crowds.Wish(self.count, self.seed, self.motion, self.spacing, self.width, place, facing)
        try:
            crowd = crowds.add(context, wish)
        except NoRoomError as error:
            # A button that refused would leave no redo panel in which to ask for fewer.
            if is_set("count") or not error.room:
                raise
            self.count, crowd = error.room, crowds.add(context, replace(wish, count=error.room))
            self.report({"INFO"}, str(error))
        _show(context, [crowd])


class CrowdOperator(SceneOperator):
    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return super().obstacle(context) or (None if active_crowd(context) else "Select a crowd first")


class HUMANGL_OT_lay_out_crowd(CrowdOperator):
    bl_idname = "humangl.lay_out_crowd"
    bl_label = "Lay Out Again"
    bl_description = "Fit the crowd to its surface or curve, what it faces and the frame rate, as they are now"

    def run(self, context: Context) -> None:
        crowds.remake(context, context.view_layer.objects.active)


class HUMANGL_OT_delete_crowd(CrowdOperator):
    bl_idname = "humangl.delete_crowd"
    bl_label = "Delete Crowd"
    bl_description = "Delete the selected crowds, with their bodies, node trees and materials"

    def run(self, context: Context) -> None:
        crowds.delete(context, list(filter(is_crowd, context.view_layer.objects.selected)))


class HUMANGL_OT_make_figure(CrowdOperator):
    bl_idname = "humangl.make_figure"
    bl_label = "Make Figure"
    bl_description = "Turn the person nearest the 3D cursor into a full figure"

    def run(self, context: Context) -> None:
        require_open_collection(context)
        root = make_figure.make_figure(context, context.view_layer.objects.active)
        _show(context, figures.figure_of(root).members)
