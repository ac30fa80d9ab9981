"""What we store in Blender. docs/scripting.md lists the format."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, PointerProperty, StringProperty
from bpy.types import PropertyGroup
from mathutils import Euler

from ..core.bodies import BODIES
from ..core.layout import Shape
from . import autokey, shaping
from .figures import BOX, JOINT, ROOT

# Files store an item's position, so new items go last.
ROLES = [(name, name.title(), "") for name in ("NONE", ROOT, JOINT, BOX)]
PRESETS = [(name, body.label, body.description) for name, body in BODIES.items()]
PIVOTS = [
    ("JOINT", "Joints", "Turn each part at its neck, shoulder, elbow, hip or knee, so that limbs swing"),
    ("CENTER", "Centers", "Turn each part about the center of its box"),
]
ORBITS = [
    ("VIEWPORT", "Orbit Viewport", "Orbit moves the view"),
    ("CAMERA", "Orbit Camera", "Orbit moves the scene's camera"),
]
GL_VIEWS = [
    ("OFF", "Off", "Do not draw the GL path"),
    ("BESIDE", "Beside", "Draw a twin from HumanGL's own matrices next to each figure"),
    ("OVERLAY", "Overlay", "Draw HumanGL's boxes over Blender's, so that any difference shows"),
]
GL_FORMULAS = [
    ("NESTED", "Nested", "The right formula: (T·R·S)·(T·R·S)… down the chain"),
    ("FLAT", "Flat", "The tempting wrong formula: (T·T…)·(R·R…)·(S·S…)"),
]
GL_FORMS = [
    ("BATCHED", "Batched", "Compute all the figures at once, and draw them in one call"),
    ("REFERENCE", "Reference", "Use the short recursion that is written to be read. It draws the same, more slowly"),
]
STORED = {"HIDDEN"}
COLOR: dict[str, Any] = {"subtype": "COLOR", "min": 0.0, "max": 1.0, "options": set()}


def _get_rotation(self: Any) -> Euler:
    """The angles as they were typed, for as long as they describe the joint's quaternion."""
    typed, quaternion = Euler(self.typed_rotation), self.id_data.rotation_quaternion.normalized()
    difference = min((typed.to_quaternion() - quaternion * sign).magnitude for sign in (1, -1))
    return typed if difference < 1e-6 else quaternion.to_euler()


def _set_rotation(self: Any, angles: tuple[float, float, float]) -> None:
    joint = self.id_data
    self.typed_rotation = angles
    quaternion = Euler(angles).to_quaternion()
    quaternion.make_compatible(joint.rotation_quaternion.normalized())
    joint.rotation_quaternion = quaternion
    autokey.key_changes(bpy.context, [(joint, False, True)])


class ObjectData(PropertyGroup):
    role: EnumProperty(items=ROLES, options=STORED)

    # On a root.
    preset: EnumProperty(items=PRESETS, options=STORED)
    pivots: EnumProperty(items=PIVOTS, options=STORED)
    shape: FloatVectorProperty(size=len(Shape._fields), default=Shape(1.75), options=STORED)

    # On a joint: what its box has now, and what Reset returns to.
    part: StringProperty(name="Part", description="Which part of the body this joint turns", options=set())
    box_size: FloatVectorProperty(options=STORED)
    box_color: FloatVectorProperty(options=STORED)
    box_face_color: FloatVectorProperty(options=STORED)
    base_face_color: FloatVectorProperty(options=STORED)
    base_size: FloatVectorProperty(options=STORED)
    base_color: FloatVectorProperty(options=STORED)
    typed_rotation: FloatVectorProperty(options=STORED)

    size: FloatVectorProperty(
        name="Size",
        description="Size of this box alone. The parts below move to stay attached, but do not grow",
        subtype="XYZ_LENGTH",
        min=0.001,
        max=1e4,
        step=1,
        precision=3,
        options=set(),
        get=lambda self: self.box_size,
        set=lambda self, size: shaping.set_size(self.id_data, size),
    )
    color: FloatVectorProperty(
        name="Color",
        description="Color of this box, in the viewport and in renders",
        get=lambda self: self.box_color,
        set=lambda self, color: shaping.set_color(self.id_data, color),
        **COLOR,
    )
    face_color: FloatVectorProperty(
        name="Face",
        description="Color of the front of the head",
        get=lambda self: self.box_face_color,
        set=lambda self, color: shaping.set_face_color(self.id_data, color),
        **COLOR,
    )
    rotation: FloatVectorProperty(
        name="Rotate",
        description="The joint's quaternion as XYZ angles. The parts below inherit it",
        subtype="EULER",
        step=100,
        precision=1,
        options=set(),
        get=_get_rotation,
        set=_set_rotation,
    )


class SceneData(PropertyGroup):
    gl_view: EnumProperty(name="GL View", items=GL_VIEWS, options=set())
    gl_formula: EnumProperty(name="Formula", items=GL_FORMULAS, options=set())
    gl_form: EnumProperty(name="Code", items=GL_FORMS, options=set())


class SessionData(PropertyGroup):
    """On the window manager, so that it is no part of undo."""

    gl_error: FloatProperty(name="GL Error", description="What Compare last found", unit="LENGTH", options=set())
    orbit: EnumProperty(name="Orbit", description="What the Orbit button moves", items=ORBITS)
    level: BoolProperty(name="Level Horizon", description="Orbit without tilting the horizon")


OWNERS: Any = ((bpy.types.Object, ObjectData), (bpy.types.Scene, SceneData), (bpy.types.WindowManager, SessionData))


def register() -> None:
    for owner, group in OWNERS:
        owner.humangl = PointerProperty(type=group)


def unregister() -> None:
    for owner, _ in OWNERS:
        del owner.humangl
