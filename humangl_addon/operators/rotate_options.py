"""Defines the properties and the redo panel of Drag Rotate."""

from dataclasses import replace
from math import degrees
from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty
from bpy.types import Context
from mathutils import Vector

from ..core.rotate.drag import AXES, SENSITIVITY
from ..core.rotate.proportional import Proportional
from ..scene.figure import figures
from ..scene.properties import ORBITS
from ..scene.rotate import turns
from .base import SKIP_SAVE

METHODS: Any = [
    (
        "FIXED",
        "Fixed",
        "Rotate the selection around its own axes, as if you always looked from the front",
        "ORIENTATION_LOCAL",
        0,
    ),
    (
        "ORBIT",
        "Orbit",
        "Move the view or the camera around the selection, which does not change",
        "ORIENTATION_GIMBAL",
        1,
    ),
    (
        "VIEW",
        "View",
        "Rotate the selection as you see it on screen, so that its near side follows the cursor",
        "ORIENTATION_VIEW",
        2,
    ),
]
AXIS_CONSTRAINTS = [
    ("FREE", "Free", "Rotate around any axis"),
    *((axis, axis, f"Rotate around the {axis} axis only") for axis in AXES),
    ("ROLL", "Roll", "Rotate around the viewing direction"),
]
START_MODES = [
    ("WAIT", "On Press", "Wait for a left press in the viewport, and confirm on release"),
    ("HELD", "Held", "Start with the button already down, and confirm on release"),
    ("NOW", "At Once", "Follow the mouse at once, and confirm on a click"),
]
FEELS = [
    ("TRACKBALL", "Trackball", "Rotate by the distance from the start of the drag, as Blender's trackball does"),
    ("GRAB", "Grab", "Keep the point that you pressed under the cursor"),
    ("ACCUMULATE", "Accumulate", "Follow the mouse's path, as when rolling a ball"),
]
TARGETS = [
    ("SELECTION", "Selection", "Rotate the selection, or orbit around it"),
    ("SKY", "Sky", "Rotate the world's environment texture, or the studio light that the viewport shows"),
]
ORIENTATIONS = [
    ("SCENE", "Scene's", "Use the Transform Orientation in the header"),
    *((name, name.title(), "") for name in ("GLOBAL", "NORMAL", "GIMBAL", "VIEW", "CURSOR", "PARENT")),
]
# These limits are Blender's own, in scene units.
MIN_PROPORTIONAL_SIZE = 1e-5
MAX_PROPORTIONAL_SIZE = 5000
HIDDEN: set[Any] = {"HIDDEN", "SKIP_SAVE"}


class RotateOptions:
    """Holds the properties. It is a plain class, because Blender inherits properties only from plain classes."""

    method: EnumProperty(name="Method", items=METHODS, default="VIEW", options=SKIP_SAVE)
    feel: EnumProperty(name="Feel", description="How mouse movement becomes rotation", items=FEELS, options=SKIP_SAVE)
    target: EnumProperty(name="Target", description="What to rotate", items=TARGETS, options=SKIP_SAVE)
    drag: FloatVectorProperty(
        name="Drag",
        description="Distance from the start of the drag, in pixels. Positive Y is up",
        size=2,
        subtype="XYZ",
        step=100,
        precision=1,
        options=SKIP_SAVE,
    )
    invert: BoolProperty(
        name="Invert",
        description="Rotate in the opposite direction. This is useful for a sky box seen from inside",
        options=SKIP_SAVE,
    )
    orbit: EnumProperty(name="Orbit", description="What Orbit moves", items=ORBITS, options=SKIP_SAVE)
    level: BoolProperty(
        name="Level",
        description="Orbit without tilting the horizon, or rotate the selection around the vertical axis only",
        options=SKIP_SAVE,
    )
    axis: EnumProperty(name="Axis", items=AXIS_CONSTRAINTS, options=SKIP_SAVE)
    orientation: EnumProperty(name="Orientation", items=ORIENTATIONS, options=SKIP_SAVE)
    local: BoolProperty(name="Local Axis", description="Use the active object's own axis", options=SKIP_SAVE)
    sensitivity: FloatProperty(
        name="Sensitivity",
        description="Rotation for each pixel of the drag, in radians",
        default=SENSITIVITY,
        min=1e-4,
        max=1,
        step=0.1,
        precision=4,
        options=SKIP_SAVE,
    )
    proportional_size: FloatProperty(
        name="Proportional Size",
        description="The radius of proportional editing. The default is the scene's setting",
        subtype="DISTANCE",
        default=1,
        min=MIN_PROPORTIONAL_SIZE,
        max=MAX_PROPORTIONAL_SIZE,
        options=SKIP_SAVE,
    )
    view: FloatVectorProperty(
        description="Rotation of the view at the start of the drag, as a quaternion", size=4, options=HIDDEN
    )
    begin: EnumProperty(name="Begin", items=START_MODES, options=HIDDEN)
    press: FloatVectorProperty(
        description="The point to grab, in pixels from the view's lower left. The default is over the pivot",
        size=2,
        options=HIDDEN,
    )
    # A redo needs these values to repeat a drag. `Drag` describes them.
    grip: FloatVectorProperty(size=8, options=HIDDEN)
    detour: FloatVectorProperty(size=4, options=HIDDEN)
    snap: FloatProperty(min=0, max=1, options=HIDDEN)

    def draw(self: Any, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        # A redo cannot undo a change of the view, so Orbit is not offered here.
        if self.turns_selection():
            row = layout.row(align=True)
            row.use_property_split = False
            for method in ("FIXED", "VIEW"):
                row.prop_enum(self, "method", method)
        layout.prop(self, "level")
        layout.prop(self, "feel")
        layout.prop(self, "drag")
        layout.prop(self, "axis")
        if self.axis in AXES:
            layout.prop(self, "local")
            if not self.local and self.target == "SELECTION":
                layout.prop(self, "orientation")
        layout.prop(self, "invert")
        if self.feel != "GRAB":
            layout.prop(self, "sensitivity")
        if self.turns_selection() and turns.scene_proportional(context):
            layout.prop(self, "proportional_size")
        if self.feel == "TRACKBALL":
            layout.label(text=f"Angle: {degrees(Vector(self.drag).length * self.sensitivity):.1f}°")

    def turns_selection(self) -> bool:
        return bool(self.target == "SELECTION" and self.method != "ORBIT")

    def proportional(self: Any, context: Context) -> Proportional | None:
        found = turns.scene_proportional(context) if self.target == "SELECTION" else None
        if found and not self.properties.is_property_set("proportional_size"):
            self.proportional_size = found.size
        return found and replace(found, size=self.proportional_size)


def level_setting(context: Context, target: str, method: str, orbit: str, feel: str) -> str:
    """Returns the name of the Level property for this kind of drag. Each kind has its own, with its own default."""
    if target == "SKY":
        return "sky_level"
    if method == "ORBIT":
        return "camera_level" if orbit == "CAMERA" else "level"
    active = context.view_layer.objects.active
    is_on_figure = context.mode == "OBJECT" and figures.role(active) == figures.ROOT and active.select_get()
    # A figure's pivot is at its feet, so a free grab on its chest would tip it over.
    return "figure_level" if is_on_figure and feel == "GRAB" else "selection_level"


def is_snapping_on(context: Context) -> bool:
    """Returns whether the snapping setting in the header applies to rotation."""
    settings = context.scene.tool_settings
    return bool(settings.use_snap and settings.use_snap_rotate and "INCREMENT" in settings.snap_elements)


def snap_increments(context: Context) -> tuple[float, float]:
    """Returns the normal snap angle and the one for Shift, in radians."""
    settings = context.scene.tool_settings
    return settings.snap_angle_increment_3d, settings.snap_angle_increment_3d_precision
