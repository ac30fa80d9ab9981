"""The choices that Drag Rotate offers."""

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
from .base import EACH_TIME

METHODS: Any = [
    (
        "FIXED",
        "Fixed",
        "Turn the selection about its own axes, as if the camera never left Front view",
        "ORIENTATION_LOCAL",
        0,
    ),
    ("ORBIT", "Orbit", "Carry the eye around the selection, which stays as it is", "ORIENTATION_GIMBAL", 1),
    ("VIEW", "View", "Turn the selection as the screen shows it, wherever the camera is", "ORIENTATION_VIEW", 2),
]
HOLDS = [
    ("FREE", "Free", "Turn about any axis"),
    *((axis, axis, f"Turn about {axis} only") for axis in AXES),
    ("ROLL", "Roll", "Turn about the line of sight"),
]
STARTS = [
    ("WAIT", "On Press", "Wait for a left press in the viewport, and confirm on release"),
    ("HELD", "Held", "The button is down already: confirm on its release"),
    ("NOW", "At Once", "Follow the mouse at once, and confirm on a click"),
]
FEELS = [
    ("TRACKBALL", "Trackball", "Turn by the distance from the press, as Blender's trackball does"),
    ("GRAB", "Grab", "Keep the point that you pressed under the cursor"),
    ("ACCUMULATE", "Accumulate", "Follow the mouse's path, as when rolling a ball"),
]
TARGETS = [
    ("SELECTION", "Selection", "Turn the selection, or orbit it"),
    ("SKY", "Sky", "Turn the world's environment texture, or the studio light that the viewport shows"),
]
ORIENTATIONS = [
    ("SCENE", "Scene's", "Use the Transform Orientation in the header"),
    *((name, name.title(), "") for name in ("GLOBAL", "NORMAL", "GIMBAL", "VIEW", "CURSOR", "PARENT")),
]
# Blender's own range.
MIN_PROPORTIONAL_SIZE, MAX_PROPORTIONAL_SIZE = 1e-5, 5000
UNSEEN: set[Any] = {"HIDDEN", "SKIP_SAVE"}


class RotateOptions:
    """The operator's properties and its redo panel. Blender takes inherited properties only from a plain class."""

    method: EnumProperty(name="Method", items=METHODS, default="VIEW", options=EACH_TIME)
    feel: EnumProperty(name="Feel", description="How the mouse is read", items=FEELS, options=EACH_TIME)
    target: EnumProperty(name="Target", description="What to turn", items=TARGETS, options=EACH_TIME)
    drag: FloatVectorProperty(
        name="Drag",
        description="Pixels from the press, y up",
        size=2,
        subtype="XYZ",
        step=100,
        precision=1,
        options=EACH_TIME,
    )
    invert: BoolProperty(
        name="Invert", description="Turn against the cursor, as suits a sky box seen from inside", options=EACH_TIME
    )
    orbit: EnumProperty(name="Orbit", description="What Orbit moves", items=ORBITS, options=EACH_TIME)
    level: BoolProperty(
        name="Level",
        description="Orbit without tilting the horizon, or spin the selection on its base",
        options=EACH_TIME,
    )
    axis: EnumProperty(name="Axis", items=HOLDS, options=EACH_TIME)
    orientation: EnumProperty(name="Orientation", items=ORIENTATIONS, options=EACH_TIME)
    local: BoolProperty(name="Local Axis", description="Use the active object's own axis", options=EACH_TIME)
    sensitivity: FloatProperty(
        name="Sensitivity",
        description="Radians per pixel",
        default=SENSITIVITY,
        min=1e-4,
        max=1,
        step=0.1,
        precision=4,
        options=EACH_TIME,
    )
    proportional_size: FloatProperty(
        name="Proportional Size",
        description="The radius of proportional editing. Unset, it is the scene's",
        subtype="DISTANCE",
        default=1,
        min=MIN_PROPORTIONAL_SIZE,
        max=MAX_PROPORTIONAL_SIZE,
        options=EACH_TIME,
    )
    view: FloatVectorProperty(description="The view at the press, as a quaternion", size=4, options=UNSEEN)
    begin: EnumProperty(name="Begin", items=STARTS, options=UNSEEN)
    press: FloatVectorProperty(
        description="Where Grab takes hold, in pixels from the view's lower left. Unset, it is over the pivot",
        size=2,
        options=UNSEEN,
    )
    # What a redo needs of a drag with the Grab or the Accumulate feel. See Drag.
    grip: FloatVectorProperty(size=8, options=UNSEEN)
    detour: FloatVectorProperty(size=4, options=UNSEEN)
    snap: FloatProperty(min=0, max=1, options=UNSEEN)

    def draw(self: Any, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        # Redo cannot take back a moved view, so a turn cannot become an orbit here.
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
    """The name of the session's Level switch for such a drag. Each has its own, since their defaults differ."""
    if target == "SKY":
        return "sky_level"
    if method == "ORBIT":
        return "camera_level" if orbit == "CAMERA" else "level"
    active = context.view_layer.objects.active
    is_on_figure = context.mode == "OBJECT" and figures.role(active) == figures.ROOT and active.select_get()
    # A figure's pivot is at its feet, so a free grab on its chest would tip it over.
    return "figure_level" if is_on_figure and feel == "GRAB" else "selection_level"


def has_magnet(context: Context) -> bool:
    """Whether the header's snapping applies to rotation."""
    settings = context.scene.tool_settings
    return bool(settings.use_snap and settings.use_snap_rotate and "INCREMENT" in settings.snap_elements)


def snap_increments(context: Context) -> tuple[float, float]:
    """In radians: the usual one, and the one for Shift."""
    settings = context.scene.tool_settings
    return settings.snap_angle_increment_3d, settings.snap_angle_increment_3d_precision
