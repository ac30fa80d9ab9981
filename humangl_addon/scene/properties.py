"""What we store in Blender. docs/scripting.md lists the format."""

from collections.abc import Callable
from itertools import count
from typing import Any

import bpy
import numpy as np
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import PropertyGroup
from mathutils import Euler, Quaternion

from ..core.anim import hand_poses
from ..core.body.presets import BODIES
from ..core.body.proportions import Shape
from ..core.errors import HumanGLError
from ..core.math import rotations as rot
from ..core.math.continuity import in_mode
from . import figure_cache
from .animation import actions
from .bulk_access import BulkAccess
from .crowd.settings import CrowdSettings
from .directing import auto_rebake, beat_properties
from .figure import figures, measurements, painting, versioning
from .figure.figures import BOX, JOINT, ROOT, data, figure_of
from .figure.materials import FACE_SLOT
from .figure_editing import resizing
from .keying import auto_keying
from .pose import hand_sliders

# Files store an item's position, so new items go last.
ROLES = [(name, name.title(), "") for name in ("NONE", ROOT, JOINT, BOX)]
PIVOTS = [
    ("JOINT", "Joints", "Turn each part at its neck, shoulder, elbow, hip or knee, so that limbs swing"),
    ("CENTER", "Centers", "Turn each part about the center of its box"),
]
# What files store for each body, wherever it comes in BODIES.
PRESET_NUMBERS = {"ADULT": 0, "CLASSIC": 1, "MANNEQUIN": 2}
ORBITS = [
    ("VIEWPORT", "Viewport", "Orbit moves the view"),
    ("CAMERA", "Camera", "Orbit moves the scene's camera"),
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
MOTIONS = [
    ("IDLE", "Idle", "Stand, breathe and look about"),
    ("WALK", "Walk", "Walk at an easy pace"),
    ("RUN", "Run", "Run at a jog"),
    ("JUMP", "Jump", "Jump from a stand, as many times as fit"),
]
TASKS = [
    ("POSE", "Pose", "Pose the body"),
    ("HANDS", "Hands", "Pose the fingers, or put a prop in a hand"),
    ("PART", "Part", "Edit one part's transform, size and color"),
    ("GL", "GL Path", "Draw the figures from HumanGL's own matrices, and see how one is made"),
    ("SHAPE", "Shape", "Change the body, its proportions and its colors"),
    ("MOTION", "Motion", "Direct the figure with beats and gestures, or bake a quick motion"),
    ("FILES", "Files", "Import and export"),
    ("CROWD", "Crowd", "Fill a surface or a curve with background people"),
]
MOTION_VIEWS = [
    ("BEATS", "Beats", "What the figure does, one thing after another"),
    ("GESTURES", "Gestures", "What it does meanwhile with its arms and head"),
    ("QUICK", "Quick", "Bake one motion as ordinary keys"),
]
# In scene units, so the range must hold a person in millimetres and in kilometres.
HEIGHT: dict[str, Any] = {"unit": "LENGTH", "default": 1.75, "precision": 3, "step": 1, "min": 1e-4, "max": 1e6}
STORED: set[Any] = {"HIDDEN"}
COLOR: dict[str, Any] = {"subtype": "COLOR", "min": 0.0, "max": 1.0, "options": set()}


def presets(_self: Any, _context: Any) -> list[tuple[str, str, str, int]]:
    """Blender borrows the strings, which BODIES keeps alive."""
    spare = count(max(PRESET_NUMBERS.values()) + 1)
    return [
        (name, body.label, body.description, PRESET_NUMBERS[name] if name in PRESET_NUMBERS else next(spare))
        for name, body in BODIES.items()
    ]


def _editing(setter: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    """Migrates an older figure first, and leaves a newer one alone."""

    def set_if_current(self: Any, value: Any) -> None:
        try:
            versioning.require_current([self.id_data])
        except HumanGLError as error:
            # Blender lets a setter neither raise nor report.
            print(error)
        else:
            setter(self, value)

    return set_if_current


def _get_rotation(self: Any) -> Euler:
    """The angles as they were typed, for as long as they describe the joint's rotation."""
    typed, quaternion = (
        Euler(self.typed_rotation),
        Quaternion(BulkAccess([self.id_data]).channels().own_rotation()[0].tolist()),
    )
    difference = min((typed.to_quaternion() - quaternion * sign).magnitude for sign in (1, -1))
    return typed if difference < 1e-6 else Euler([round(angle, 6) for angle in quaternion.to_euler()[:]])


def _set_rotation(self: Any, angles: tuple[float, float, float]) -> None:
    joints = figures.with_twin(self.id_data)
    with auto_keying.editing(bpy.context, joints, *map(actions.rotation_channel, joints)):
        for joint, side in zip(joints, (1, -1)):
            data(joint).typed_rotation = angles[0], angles[1] * side, angles[2] * side
            path, rotation = actions.rotation_channel(joint), rot.from_euler(data(joint).typed_rotation)
            setattr(joint, path, in_mode(rotation[None], joint.rotation_mode, np.array(getattr(joint, path)))[0])


def _mirrored_channel(channel: str, x_sign: int, **options: Any) -> Any:
    """Stands in for one of Blender's own fields, which knows nothing of the other side or of shared keys."""

    def set_both(self: Any, values: Any) -> None:
        joints = figures.with_twin(self.id_data)
        with auto_keying.editing(bpy.context, joints, channel):
            for joint, sign in zip(joints, (1, x_sign)):
                setattr(joint, channel, (values[0] * sign, *values[1:]))

    return FloatVectorProperty(
        options=set(), get=lambda self: getattr(self.id_data, channel), set=_editing(set_both), **options
    )


def _slider(field: str, description: str, **options: Any) -> Any:
    def set_value(self: Any, value: float) -> None:
        if self.role == ROOT:
            shape = measurements.shape_of(self.id_data)._replace(**{field: value})
            resizing.set_shape([figure_of(self.id_data)], shape)

    return FloatProperty(
        name=field.replace("_", " ").title(),
        description=description,
        options=set(),
        get=lambda self: getattr(measurements.shape_of(self.id_data), field),
        set=_editing(set_value),
        **(options or {"default": 1, "min": 0.25, "max": 3, "soft_min": 0.6, "soft_max": 1.6}),
    )


def _hand_slider(name: str, description: str, measure: hand_sliders.Measure, change: hand_sliders.Change) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        subtype="FACTOR",
        min=0,
        max=1,
        options=set(),
        get=lambda self: hand_sliders.slider_value(self.id_data, measure),
        set=_editing(lambda self, value: hand_sliders.slide(self.id_data, change, value)),
    )


class ObjectData(PropertyGroup):
    role: EnumProperty(items=ROLES, options=STORED)
    format: IntProperty(default=1, options=STORED)

    crowd: PointerProperty(type=CrowdSettings)

    # On a root.
    pace: FloatProperty(default=1, min=0.5, max=1.5, options=STORED)
    preset: EnumProperty(items=presets, default=PRESET_NUMBERS["ADULT"], options=STORED)
    pivots: EnumProperty(items=PIVOTS, options=STORED)
    shape: FloatVectorProperty(size=len(measurements.SHAPE_ARRAY), default=(1.75, 1, 1, 1, 1, 1, 1), options=STORED)
    use_limits: BoolProperty(
        name="Joint Limits",
        description="Keep to what a human body can do, when posing with the Pose tool, Reach and Look At",
        default=True,
        options=set(),
    )
    symmetric: BoolProperty(
        name="Symmetric", description="Make each edit of a part on the other side too", options=set()
    )
    height: _slider("height", "From the soles to the top of the head, standing", **HEIGHT)
    build: _slider("build", "Thickness of the trunk and the limbs")
    shoulder_width: _slider("shoulder_width", "Width of the chest")
    hip_width: _slider("hip_width", "Width of the hips")
    waist: _slider("waist", "Thickness of the waist")
    head_size: _slider("head_size", "Size of the head, within the same height")
    arm_length: _slider("arm_length", "Length of the arms and hands")
    leg_length: _slider("leg_length", "Length of the legs, within the same height")
    hand_curl: _hand_slider("Curl", "From a flat hand to a fist", hand_poses.curl_of, hand_poses.curled)
    hand_spread: _hand_slider("Spread", "How far the fingers fan out", hand_poses.spread_of, hand_poses.spread)
    beats: CollectionProperty(type=beat_properties.BeatRow, options=set())
    gestures: CollectionProperty(type=beat_properties.GestureRow, options=set())
    active_beat: IntProperty(name="Beat", min=0, options=set())
    active_gesture: IntProperty(name="Gesture", min=0, options=set())
    start_frame: IntProperty(
        name="Start", description="The frame on which the beats start", default=1, **beat_properties.EDITED
    )
    # Of a figure from a crowd: what it did there, as JSON.
    crowd_part: StringProperty(options=STORED)
    auto_perform: BoolProperty(
        name="Auto Perform",
        description="Bake the beats again after each change. Turn it off to lock a shot: only Perform changes it then",
        default=True,
        options=set(),
        update=auto_rebake.after_unlock,
    )
    # Of the last good bake: a digest of its inputs, and its footprints.
    performed: StringProperty(options=STORED)
    trail: StringProperty(options=STORED)
    # Of the last attempt: where it looked, as JSON, and what was wrong.
    bake_record: StringProperty(options=STORED)
    direction_error: StringProperty(options=STORED)
    # Counts the bakes that were made inside undo steps, so that an undo tells which of them it has come back to.
    bake_count: IntProperty(options=STORED)
    # It picks the small differences in the figure's motion. The first bake sets it.
    motion_seed: IntProperty(default=-1, min=-1, options=STORED)

    # On a joint: what its box has now, and what Reset returns to.
    part: StringProperty(name="Part", description="Which part of the body this joint turns", options=set())
    pinned: BoolProperty(
        name="Pinned",
        description="Keep this part's place and turn while others are posed",
        options=set(),
        update=lambda _self, _context: figure_cache.forget(),
    )
    beats_action: PointerProperty(type=bpy.types.Action, options=STORED)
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
        min=1e-6,
        max=1e7,
        step=1,
        precision=3,
        options=set(),
        get=lambda self: self.box_size,
        set=_editing(lambda self, size: resizing.set_size(self.id_data, size)),
    )
    color: FloatVectorProperty(
        name="Color",
        description="Color of this box, in the viewport and in renders",
        get=lambda self: self.box_color,
        set=_editing(lambda self, color: painting.set_color(self.id_data, color)),
        **COLOR,
    )
    face_color: FloatVectorProperty(
        name="Face",
        description="Color of the front of the head",
        get=lambda self: self.box_face_color,
        set=_editing(lambda self, color: painting.set_color(self.id_data, color, FACE_SLOT)),
        **COLOR,
    )
    translate: _mirrored_channel("location", -1, name="Translate", subtype="TRANSLATION", step=1, precision=3)
    scale: _mirrored_channel("scale", 1, name="Scale", subtype="XYZ", default=(1, 1, 1), step=1, precision=3)
    rotation: FloatVectorProperty(
        name="Rotate",
        description="The joint's quaternion as XYZ angles. The parts below inherit it",
        subtype="EULER",
        step=100,
        precision=1,
        options=set(),
        get=_get_rotation,
        set=_editing(_set_rotation),
    )


ObjectData.__annotations__.update(
    (name, FloatProperty(default=Shape._field_defaults[field], options=STORED))
    for field, name in measurements.LATER_SLIDERS.items()
)


class SceneData(PropertyGroup):
    gl_view: EnumProperty(name="GL View", items=GL_VIEWS, options=set())
    gl_formula: EnumProperty(name="Formula", items=GL_FORMULAS, options=set())
    gl_form: EnumProperty(name="Code", items=GL_FORMS, options=set())
    # The last frame that a performance gave the scene. Any other is the user's choice.
    grown_end: IntProperty(options=STORED)


def motion_factor(name: str, options: set[Any]) -> Any:
    description, low, high = {
        "speed": ("Relative to what is natural for this body", 0.25, 2),
        "stride": ("The length of a step or a jump, at the same speed", 0.5, 1.3),
        "arm_swing": ("How far the arms swing", 0, 2),
    }[name]
    return FloatProperty(
        name=name.replace("_", " ").title(), description=description, default=1, min=low, max=high, options=options
    )


def _curve_names(_self: Any, context: Any, _typed: str) -> list[str]:
    return [obj.name for obj in context.scene.objects if obj.type == "CURVE"]


class SessionData(PropertyGroup):
    """On the window manager, so that it is no part of undo."""

    task: EnumProperty(name="Task", items=TASKS)
    motion_view: EnumProperty(name="Motion", items=MOTION_VIEWS)
    gl_error: FloatProperty(name="GL Error", description="What Compare last found", unit="LENGTH", options=set())
    gl_stepping: BoolProperty(name="Show Steps", description="Build the clicked part on screen, factor by factor")
    gl_step: FloatProperty(
        name="Step",
        description="How much of the clicked part's formula is applied, from the unit cube to the root",
        subtype="FACTOR",
        min=0,
        max=1,
        precision=2,
        update=lambda self, _context: setattr(self, "gl_stepping", True),
    )
    # Which matrix shows where there is room for only one, counted from the last.
    gl_matrix: IntProperty(min=0, options={"HIDDEN"})
    orbit: EnumProperty(name="Orbit", description="What the Orbit button moves", items=ORBITS)
    hand_side: EnumProperty(
        name="Hand", description="Which hand to pose", items=hand_sliders.SIDE_ITEMS, default="BOTH"
    )
    selection_level: BoolProperty(name="Level", description="Spin the selection on its base, without tipping it")
    figure_level: BoolProperty(
        name="Level", description="Spin the figure on its feet, without tipping it", default=True
    )
    level: BoolProperty(name="Level Horizon", description="Orbit without tilting the horizon")
    camera_level: BoolProperty(name="Level Horizon", description="Orbit without tilting the horizon", default=True)
    sky_level: BoolProperty(name="Level Horizon", description="Turn the sky about the vertical only", default=True)
    speed: motion_factor("speed", set())
    stride: motion_factor("stride", set())
    arm_swing: motion_factor("arm_swing", set())
    in_place: BoolProperty(name="In Place", description="Stay on the spot, as a seamless loop")
    style: EnumProperty(**beat_properties.STYLE)
    from_playhead: BoolProperty(
        name="From Here", description="Start at the current frame, going on from the motion before it"
    )
    # By name, since a pointer would keep a deleted curve alive.
    curve: StringProperty(name="Curve", description="A curve to follow along the floor", search=_curve_names)


# In the order in which they must be registered.
GROUPS: Any = (beat_properties.BeatRow, beat_properties.GestureRow, CrowdSettings, ObjectData, SceneData, SessionData)
OWNERS: Any = ((bpy.types.Object, ObjectData), (bpy.types.Scene, SceneData), (bpy.types.WindowManager, SessionData))


def register() -> None:
    for owner, group in OWNERS:
        owner.humangl = PointerProperty(type=group)


def unregister() -> None:
    for owner, _ in OWNERS:
        del owner.humangl
