"""Defines the operators that apply a preset shape, body or colour scheme."""

from bpy.props import EnumProperty
from bpy.types import Context

from ..core.body import color_schemes, shape_presets
from ..core.body.presets import BODIES
from ..core.errors import HumanGLError
from ..scene import units
from ..scene.figure import figures, painting
from ..scene.figure_editing import body_change, pose_keeping, resizing
from ..scene.pose import bake_checks
from ..scene.properties import PRESET_NUMBERS, presets
from .base import FigureOperator, progress


class HUMANGL_OT_set_shape(FigureOperator):
    bl_idname = "humangl.set_shape"
    bl_label = "Set Shape"
    bl_description = "Set the height and proportions. The pose, the keys and your edits of single parts stay"

    shape: EnumProperty(name="Shape", items=[(name, name.title(), "") for name in shape_presets.SHAPES])

    def run(self, context: Context) -> None:
        selected = figures.selected(context)
        for figure in selected:
            figure.require_local()
            if not shape_presets.has_shape_sliders(figure.body):
                raise HumanGLError(
                    f'"{figure.root.name}" is {figure.body.label}, which lacks the sliders that these shapes set: '
                    "use an Adult or a Mannequin"
                )
        shape = shape_presets.SHAPES[self.shape]
        resizing.set_shape(selected, shape._replace(height=units.from_metres(context.scene, shape.height)))


class HUMANGL_OT_set_body(FigureOperator):
    bl_idname = "humangl.set_body"
    bl_label = "Set Body"
    bl_description = (
        "Change between Adult and Mannequin, or add the parts that an older figure lacks. "
        "The shape, colors, pose, keys and props stay"
    )

    preset: EnumProperty(name="Body", items=presets, default=PRESET_NUMBERS["MANNEQUIN"])

    def run(self, context: Context) -> None:
        selected, body = figures.selected(context), BODIES[self.preset]
        for figure in selected:
            figure.require_whole()
            figure.require_local()
            bake_checks.require_no_nla_tweak(figure)
            body_change.require_changeable(figure, body)
        changing = [figure for figure in selected if figure.body is not body]
        with progress(context, len(changing)) as report, pose_keeping.kept(changing):
            for warning in dict.fromkeys(body_change.change(changing, self.preset, report)):
                self.report({"WARNING"}, warning)


class HUMANGL_OT_set_colors(FigureOperator):
    bl_idname = "humangl.set_colors"
    bl_label = "Set Colors"
    bl_description = "Apply a color scheme to every part"

    scheme: EnumProperty(
        name="Scheme", items=[(name, name.title(), text) for name, text in color_schemes.SCHEMES.items()]
    )

    def run(self, context: Context) -> None:
        schemes = [(figure, color_schemes.scheme(figure.body, self.scheme)) for figure in figures.selected(context)]
        for figure, _ in schemes:
            figure.require_local()
        painting.set_schemes(schemes)
