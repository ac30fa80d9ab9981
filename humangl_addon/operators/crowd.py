"""Defines the operators that add, rebuild and delete crowds, and that turn a person into a figure."""

from dataclasses import replace

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Object, SpaceView3D

from ..core.crowd.requests import NoRoomError
from ..core.errors import HumanGLError
from ..scene import units
from ..scene.crowd import crowds, make_figure, real_mesh, settings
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
    bl_description = (
        "Add background people as one object, on the selected meshes, curve or seats, or around the 3D cursor"
    )

    count: IntProperty(**settings.COUNT, options=SKIP_SAVE)
    seed: IntProperty(**settings.SEED, options=SKIP_SAVE)
    motion: EnumProperty(**settings.MOTION, options=SKIP_SAVE)
    body: EnumProperty(**settings.BODY, options=SKIP_SAVE)
    groups: FloatProperty(**settings.GROUPS, options=SKIP_SAVE)
    spacing: FloatProperty(**settings.SPACING, options=SKIP_SAVE)
    width: FloatProperty(**settings.WIDTH, options=SKIP_SAVE)
    place: StringProperty(
        name="On", description="A mesh to cover, a curve to follow, or a seat", search=_object_names, options=SKIP_SAVE
    )
    facing: StringProperty(
        name="Facing", description="An object that the standing people face", search=_object_names, options=SKIP_SAVE
    )
    density: StringProperty(**settings.DENSITY, options=SKIP_SAVE)
    # The redo panel runs the operator again with `place` set, and must still use the other selected objects.
    use_selected: BoolProperty(options={"HIDDEN", "SKIP_SAVE"})

    def run(self, context: Context) -> None:
        require_open_collection(context)
        is_set, objects = self.properties.is_property_set, context.view_layer.objects
        for name in ("spacing", "width"):
            if not is_set(name):
                setattr(self, name, units.from_metres(context.scene, getattr(self, name)))
        can_use = settings.can_be_sat_on if self.motion == "SIT" else settings.can_hold_a_crowd
        selected = [obj for obj in objects.selected if can_use(obj) and obj.name != self.facing]
        if not is_set("place"):
            self.place = (objects.active if objects.active in selected else selected[0]).name if selected else ""
            self.use_selected = True
        if self.facing and not is_set("motion"):
            self.motion = "IDLE"
        place, facing = _object_called(self.place), _object_called(self.facing)
        uses_more = self.use_selected and place in selected and place.type != "CURVE"
        more_places = [obj for obj in selected if uses_more and obj != place and obj.type != "CURVE"]
        count = 0 if self.motion == "SIT" and not is_set("count") else self.count
        options = crowds.CrowdOptions(
            count, self.seed, self.motion, self.spacing, self.width, place, facing, self.body, self.groups, self.density
        )
        try:
            crowd = crowds.add(context, options, more_places)
        except NoRoomError as error:
            # The count is reduced to fit, because an error would leave no redo panel in which to ask for fewer.
            if is_set("count") or not error.room:
                raise
            crowd = crowds.add(context, replace(options, count=error.room), more_places)
            self.report({"INFO"}, str(error))
        if (added := figures.data(crowd).crowd.count) != self.count:
            self.count = added
        _show_and_select(context, [crowd])


class CrowdOperator(SceneOperator):
    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return super().obstacle(context) or (None if active_crowd(context) else "Select a crowd first")


class HUMANGL_OT_lay_out_crowd(CrowdOperator):
    bl_idname = "humangl.lay_out_crowd"
    bl_label = "Lay Out Again"
    bl_description = "Update the crowd after a change to the set, to the paths of figures, or to the frame rate"

    def run(self, context: Context) -> None:
        crowds.remake(context, context.view_layer.objects.active)


class HUMANGL_OT_realize_crowd(CrowdOperator):
    bl_idname = "humangl.realize_crowd"
    bl_label = "Real Mesh"
    bl_description = "Switch between instances, which are fast, and one real mesh, which every exporter can write"

    def run(self, context: Context) -> None:
        crowd = context.view_layer.objects.active
        crowds.require_editable(crowd)
        if real_mesh.is_real(crowd):
            real_mesh.remove(crowd)
        else:
            real_mesh.add(context, crowd, int((crowds.layout_of(crowd).people.lane_steps > 0).sum()))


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
