"""Defines the operators that add, select, copy and delete figures, and that reset parts."""

from math import isfinite

import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty
from bpy.types import Context, Macro, Object, SpaceView3D

from ..core.body.presets import BODIES
from ..core.errors import HumanGLError
from ..core.world import boxes
from ..scene import units, view_framing, viewport
from ..scene.animation import timeline
from ..scene.figure import building, characters, figures, painting
from ..scene.figure.scene_sharing import SceneSharing
from ..scene.figure_editing import copy_and_delete, placing, resizing
from ..scene.keying import auto_keying
from ..scene.pose import bake_checks
from ..scene.properties import HEIGHT, PIVOTS, PRESET_NUMBERS, presets
from ..scene.retarget import following
from .base import FigureOperator, SceneOperator, newer_format_error, progress, require_open_collection

FRAMING_MARGIN = 0.25  # fraction of the new figures' size


def add_at_cursor(
    context: Context, preset: str, pivots: str, height: float, count: int = 1, seed: int = 0, variety: bool = False
) -> list[Object]:
    """Adds figures at the 3D cursor. Returns their roots, which it leaves selected."""
    require_open_collection(context)
    builder = building.Builder(
        [SceneSharing(context.scene).collections_for_new_object([context.collection])[0]], preset, pivots
    )
    with progress(context, count) as report:
        roots = [builder.one(height)] if count == 1 else builder.crowd(height, count, seed, variety, report)
    for root in roots:
        root.location += context.scene.cursor.location
    context.view_layer.update()
    if isinstance(context.space_data, SpaceView3D) and context.space_data.local_view:
        for member in (member for figure in figures.figures_of(roots) for member in figure.members):
            member.local_view_set(context.space_data, True)
    figures.select_only(context, roots, roots[0])
    return roots


class HUMANGL_OT_add_figure(SceneOperator):
    bl_idname = "humangl.add_figure"
    bl_label = "Add Figure"
    bl_description = "Add a human figure at the 3D cursor"

    preset: EnumProperty(name="Body", items=presets, default=PRESET_NUMBERS["ADULT"], options={"SKIP_SAVE"})
    pivots: EnumProperty(name="Pivots", items=PIVOTS, options={"SKIP_SAVE"})
    height: FloatProperty(name="Height", options={"SKIP_SAVE"}, **HEIGHT)
    count: IntProperty(
        name="Count",
        description=f"Number of figures, up to {building.MAX_FIGURES:,}. Several get varied builds and colors",
        default=1,
        min=1,
        soft_max=100,
        options={"SKIP_SAVE"},
    )
    seed: IntProperty(
        name="Seed",
        description="Random seed for the builds and colors of several figures",
        min=0,
        options={"SKIP_SAVE"},
    )
    variety: BoolProperty(
        name="Variety",
        description="When you add several figures, give each its own height, direction and speed",
        options={"SKIP_SAVE"},
    )
    step_aside: BoolProperty(
        name="Step Aside",
        description="Move the figure along X if something is already at the 3D cursor, and bring it into view",
        options={"SKIP_SAVE"},
    )
    preset_height: FloatProperty(options={"HIDDEN", "SKIP_SAVE"})

    def run(self, context: Context) -> None:
        if self.count > building.MAX_FIGURES:
            raise HumanGLError(f"A group has at most {building.MAX_FIGURES:,} figures, not {self.count:,}")
        if not isfinite(self.height):
            raise HumanGLError("The height must be a number")
        body = BODIES[self.preset]
        # In the redo panel, the height follows the preset until the user changes it.
        if not self.properties.is_property_set("height") or self.height == self.preset_height:
            self.height = self.preset_height = units.from_metres(context.scene, body.height)
        roots = add_at_cursor(context, self.preset, self.pivots, self.height, self.count, self.seed, self.variety)
        if self.step_aside:
            placing.step_aside(context, roots)
            _bring_into_view(context, roots)


def _bring_into_view(context: Context, roots: list[Object]) -> None:
    """Frames the new figures if they are hard to see. It never changes a camera view."""
    pane = viewport.current(context) if isinstance(context.space_data, SpaceView3D) else None
    found = placing.figure_bounds(context) if pane and not pane.camera else {}
    if own := [found[root] for root in roots if root in found]:
        bounds = boxes.hull(np.array(own))
        if not view_framing.is_easy_to_see(pane, bounds):
            view_framing.frame(pane, bounds, pane.rotation, margin=FRAMING_MARGIN)


class HUMANGL_OT_delete_figure(FigureOperator):
    bl_idname = "humangl.delete_figure"
    bl_label = "Delete Figure"
    bl_description = "Delete the selected figures. Your own objects that are parented to them stay where they are"

    def run(self, context: Context) -> None:
        selected = figures.selected(context)
        followers = [characters.character_of(figure.root) for figure in selected]
        with progress(context, len(selected)) as report:
            copy_and_delete.delete(selected, context.scene, report)
        for armature in filter(None, followers):
            if not characters.leading_joint_of(armature):
                following.stop(armature)


class HUMANGL_OT_select_figure(SceneOperator):
    bl_idname = "humangl.select_figure"
    bl_label = "Select Figure"
    bl_description = "Select every part of the figure, and make its root active"

    root_only: BoolProperty(
        name="Root Only", description="Select only the Empty that places the figure", options={"SKIP_SAVE"}
    )

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        """A figure of any format can be selected."""
        return super().obstacle(context) or (None if figures.any_selected(context) else "Select a figure first")

    def run(self, context: Context) -> None:
        chosen = figures.figures_of(figures.selected_members(context))
        for figure in chosen:
            if not figure.root.visible_get() or figure.root.hide_select:
                raise HumanGLError(
                    f'The root, "{figure.root.name}", is hidden or cannot be selected: change that in the Outliner'
                )
        objects = [obj for figure in chosen for obj in ([figure.root] if self.root_only else figure.members)]
        figures.select_only(context, objects, chosen[0].root)


class HUMANGL_OT_copy_figure(FigureOperator):
    bl_idname = "humangl.copy_figure"
    bl_label = "Duplicate Figure in Place"
    bl_description = "Duplicate the selected figures with their keys"
    bl_options = {"REGISTER", "UNDO", "INTERNAL"}

    def run(self, context: Context) -> None:
        selected = figures.selected(context)
        for figure in selected:
            figure.require_local()
            bake_checks.require_no_nla_tweak(figure)
        with progress(context, len(selected)) as report:
            roots = copy_and_delete.duplicate(selected, context.scene, report)
            timeline.keep_poses_of_new_copies(context)
        figures.select_only(context, roots, roots[0])


class HUMANGL_OT_move_figure(Macro):
    bl_idname = "humangl.move_figure"
    bl_label = "Move Figure"
    bl_description = "Move the whole figure with the mouse"
    bl_options = {"REGISTER", "UNDO"}


class HUMANGL_OT_duplicate_figure(Macro):
    bl_idname = "humangl.duplicate_figure"
    bl_label = "Duplicate Figure"
    bl_description = "Duplicate the whole figure with its keys, and move the copy with the mouse"
    bl_options = {"REGISTER", "UNDO"}


class PartOperator(SceneOperator):
    """Acts on the joint of each selected box or joint."""

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        has_part = figures.any_selected(context, figures.joint_of)
        return super().obstacle(context) or (None if has_part else "Select a box or a joint of a figure first")

    @staticmethod
    def joints(context: Context) -> list[Object]:
        return list(dict.fromkeys(filter(None, map(figures.joint_of, context.view_layer.objects.selected))))


class HUMANGL_OT_select_joint(PartOperator):
    bl_idname = "humangl.select_joint"
    bl_label = "Select Joint"
    bl_description = "Select the Empty that turns this box, so that you can use Blender's G, R, S and I keys on it"

    def run(self, context: Context) -> None:
        joints = [joint for joint in self.joints(context) if joint.visible_get() and not joint.hide_select]
        if not joints:
            raise HumanGLError("The joint is hidden or cannot be selected: change that in the Outliner")
        active = figures.joint_of(context.view_layer.objects.active)
        figures.select_only(context, joints, active if active in joints else joints[0])


class HUMANGL_OT_reset_part(PartOperator):
    bl_idname = "humangl.reset_part"
    bl_label = "Reset Part"
    bl_description = "Reset the position, rotation, scale, size and color of the selected parts"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return super().obstacle(context) or newer_format_error(context)

    def run(self, context: Context) -> None:
        chosen, parts = set(self.joints(context)), []
        for figure in figures.selected(context):
            figure.require_local()
            pairs = (figures.with_mirror_joint(joint, figure) for joint in figure.members if joint in chosen)
            if joints := list(dict.fromkeys(joint for pair in pairs for joint in pair)):
                parts.append((figure, joints))
        with auto_keying.editing(context, (joint for _, joints in parts for joint in joints)):
            resizing.reset_parts(parts)
            painting.reset_colors(parts)


def define_macros() -> None:
    """Adds the macros' steps. A macro is one undo step, and it is disabled whenever its first step is."""
    HUMANGL_OT_move_figure.define("HUMANGL_OT_select_figure").properties.root_only = True
    HUMANGL_OT_duplicate_figure.define("HUMANGL_OT_copy_figure")
    for macro in (HUMANGL_OT_move_figure, HUMANGL_OT_duplicate_figure):
        macro.define("TRANSFORM_OT_translate")
