"""Ready-made shapes and colour schemes."""

from bpy.props import EnumProperty
from bpy.types import Context

from ..core.body import color_schemes
from ..core.errors import HumanGLError
from ..scene.figure import figures, shaping
from .base import FigureOperator


class HUMANGL_OT_set_shape(FigureOperator):
    bl_idname = "humangl.set_shape"
    bl_label = "Set Shape"
    bl_description = "Set the height and proportions. The pose, the keys and your edits of single parts stay"

    shape: EnumProperty(name="Shape", items=[(name, name.title(), "") for name in color_schemes.SHAPES])

    def run(self, context: Context) -> None:
        selected = figures.selected(context)
        for figure in selected:
            figure.require_local()
            if figure.body.label != "Adult":
                raise HumanGLError(
                    f'These shapes are for Adult figures, and "{figure.root.name}" is {figure.body.label}'
                )
        for figure in selected:
            shaping.set_shape(figure, color_schemes.SHAPES[self.shape])


class HUMANGL_OT_set_colors(FigureOperator):
    bl_idname = "humangl.set_colors"
    bl_label = "Set Colors"
    bl_description = "Color every part by a scheme"

    scheme: EnumProperty(
        name="Scheme", items=[(name, name.title(), text) for name, text in color_schemes.SCHEMES.items()]
    )

    def run(self, context: Context) -> None:
        schemes = [(figure, color_schemes.scheme(figure.body, self.scheme)) for figure in figures.selected(context)]
        for figure, _ in schemes:
            figure.require_local()
        shaping.set_schemes(schemes)
