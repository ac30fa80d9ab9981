"""Defines the operators that add, rebuild and delete crowds, and that turn a person into a figure."""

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
from .base import SKIP_SAVE, SceneOperator, require_open_collection


def _object_names(_self: object, context: Context, _typed: str) -> list[str]:
    return [obj.name for obj in context.scene.objects if figures.role(obj) in (None, figures.ROOT)]


def _object_called(name: str) -> Object | None:
    found: Object | None = bpy.data.objects.get(name)
    if name and found is None:
        raise HumanGLError(f'There is no object called "{name}"')
    return found


def _show_and_select(context: Context, objects: list[Object]) -> None:
    """Adds the objects to the local view, if there is one, and selects the first."""
    context.view_layer.update()
    if isinstance(context.space_data, SpaceView3D) and context.space_data.local_view:
        for obj in objects:
            obj.local_view_set(context.space_data, True)
    figures.select_only(context, objects[:1], objects[0])


class HUMANGL_OT_add_crowd(SceneOperator):
    bl_idname = "humangl.add_crowd"
    bl_label = "Add Crowd"
    bl_description = "Add background people as one object, on the selected mesh or curve, or else around the 3D cursor"

    count: IntProperty(**settings.COUNT, options=SKIP_SAVE)
    seed: IntProperty(**settings.SEED, options=SKIP_SAVE)
    motion: EnumProperty(**settings.MOTION, options=SKIP_SAVE)
    spacing: FloatProperty(**settings.SPACING, options=SKIP_SAVE)
    width: FloatProperty(**settings.WIDTH, options=SKIP_SAVE)
    place: StringProperty(
        name="On", description="A mesh to cover, or a curve to follow", search=_object_names, options=SKIP_SAVE
    )
    facing: StringProperty(
        name="Facing", description="An object that the standing people face", search=_object_names, options=SKIP_SAVE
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
        options = crowds.CrowdOptions(self.count, self.seed, self.motion, self.spacing, self.width, place, facing)
        try:
            crowd = crowds.add(context, options)
        except NoRoomError as error:
            # The count is reduced to fit, because an error would leave no redo panel in which to ask for fewer.
            if is_set("count") or not error.room:
                raise
            self.count, crowd = error.room, crowds.add(context, replace(options, count=error.room))
            self.report({"INFO"}, str(error))
        _show_and_select(context, [crowd])


class CrowdOperator(SceneOperator):
    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return super().obstacle(context) or (None if active_crowd(context) else "Select a crowd first")


class HUMANGL_OT_lay_out_crowd(CrowdOperator):
    bl_idname = "humangl.lay_out_crowd"
    bl_label = "Lay Out Again"
    bl_description = "Update the crowd after a change to its surface or curve, the object it faces, or the frame rate"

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
    bl_description = "Turn the person nearest to the 3D cursor into a figure that you can pose and direct"

    def run(self, context: Context) -> None:
        require_open_collection(context)
        root = make_figure.make_figure(context, context.view_layer.objects.active)
        _show_and_select(context, figures.figure_of(root).members)
