"""Defines the add-on's preferences."""

from bpy.props import BoolProperty, EnumProperty, FloatProperty
from bpy.types import AddonPreferences, Context

from ..core.rotate.drag import SENSITIVITY
from ..operators.modal import ADDON
from ..operators.rotate_options import FEELS
from . import keymap


class Preferences(AddonPreferences):
    bl_idname = ADDON

    feel: EnumProperty(name="Feel", description="How Drag Rotate turns mouse movement into rotation", items=FEELS)
    sensitivity: FloatProperty(
        name="Sensitivity",
        description="Rotation for each pixel of a drag, in radians. Blender's trackball uses 0.01",
        default=SENSITIVITY,
        min=1e-4,
        max=1,
        soft_max=0.05,
        step=0.1,
        precision=4,
    )
    invert_x: BoolProperty(name="Horizontal", description="Reverse left and right in a drag")
    invert_y: BoolProperty(name="Vertical", description="Reverse up and down in a drag")

    def draw(self, context: Context) -> None:
        layout = self.layout.column()
        layout.use_property_split = True
        layout.prop(self, "feel")
        layout.prop(self, "sensitivity")
        column = layout.column(heading="Invert")
        column.prop(self, "invert_x")
        column.prop(self, "invert_y")
        keymap.draw(context, self.layout)
