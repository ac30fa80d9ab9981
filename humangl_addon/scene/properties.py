"""Defines the properties that HumanGL stores in Blender. docs/scripting.md describes the stored format."""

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
from ..core.body.heads import MAX_HEADS, MIN_HEADS
from ..core.body.presets import BODIES
from ..core.body.proportions import Shape
from ..core.errors import HumanGLError
from ..core.math import rotations as rot
from ..core.math.continuity import to_channel_values
from . import figure_cache
from .animation import actions
from .bulk_access import BulkAccess
from .crowd.settings import CrowdPlace, CrowdSettings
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
# The number that files store for each body. It does not depend on the order of BODIES.
PRESET_NUMBERS = {"ADULT": 0, "CLASSIC": 1, "MANNEQUIN": 2}
ORBITS = [
    ("VIEWPORT", "Viewport", "Move the view around the selection"),
    ("CAMERA", "Camera", "Move the scene's camera around the selection"),
]
GL_VIEWS = [
    ("OFF", "Off", "Do not draw the GL path"),
    ("BESIDE", "Beside", "Draw a copy (twin) beside each figure, using HumanGL's own matrices"),
    ("OVERLAY", "Overlay", "Draw HumanGL's boxes over Blender's, so that any difference shows"),
]
GL_FORMULAS = [
    ("NESTED", "Nested", "The correct formula: (T·R·S)·(T·R·S)… from the root to the part"),
    ("FLAT", "Flat", "A common wrong formula: (T·T…)·(R·R…)·(S·S…)"),
]
GL_FORMS = [
    ("BATCHED", "Batched", "Compute all the figures at once, and draw them in one call"),
    (
        "REFERENCE",
        "Reference",
        "Use a short recursive function that is easy to read. It draws the same picture, but more slowly",
    ),
]
MOTIONS = [
    ("IDLE", "Idle", "Stand, breathe and look around"),
    ("WALK", "Walk", "Walk at a relaxed speed"),
    ("RUN", "Run", "Run at a jogging speed"),
    ("JUMP", "Jump", "Jump from standing, as many times as the frame range allows"),
]
TASKS = [
    ("POSE", "Pose", "Pose the body"),
    ("HANDS", "Hands", "Pose the fingers, or put a prop in a hand"),
    ("PART", "Part", "Edit one part's transform, size and color"),
    ("GL", "GL Path", "Draw the figures from HumanGL's own matrices, and see how a part's matrix is built"),
    ("SHAPE", "Shape", "Change the body, its proportions and its colors"),
    ("MOTION", "Motion", "Direct the figure with beats and gestures, or bake a quick motion"),
    ("FILES", "Files", "Import motion capture, animate your own character, or export the figure"),
    ("CROWD", "Crowd", "Fill a surface or a curve with background people"),
]
MOTION_VIEWS = [
    ("BEATS", "Beats", "List the figure's actions, which play one after another"),
    ("GESTURES", "Gestures", "List the arm and head movements that play on top of the beats"),
    ("QUICK", "Quick", "Bake one motion, such as a walk, as ordinary keyframes"),
]
SHAPE_VIEWS = [
    ("BODY", "Body", "Change the whole body: its age, muscle and weight"),
    ("PROPORTIONS", "Proportions", "Change the size of the head, shoulders, waist, hips, arms and legs"),
]
# The height is in scene units, so its range must fit a person in millimetres and in kilometres.
HEIGHT: dict[str, Any] = {"unit": "LENGTH", "default": 1.75, "precision": 3, "step": 1, "min": 1e-4, "max": 1e6}
STORED: set[Any] = {"HIDDEN"}
COLOR: dict[str, Any] = {"subtype": "COLOR", "min": 0.0, "max": 1.0, "options": set()}


def presets(_self: Any, _context: Any) -> list[tuple[str, str, str, int]]:
    """Returns the enum items for the bodies. Blender does not copy the strings, but BODIES keeps them alive."""
    unused_numbers = count(max(PRESET_NUMBERS.values()) + 1)
    return [
        (name, body.label, body.description, PRESET_NUMBERS[name] if name in PRESET_NUMBERS else next(unused_numbers))
        for name, body in BODIES.items()
    ]


def _with_migration(setter: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    """Wraps a setter so that it first migrates a figure of an older format, and skips one of a newer format."""

    def set_if_current(self: Any, value: Any) -> None:
        try:
            versioning.require_current([self.id_data])
            setter(self, value)
        except HumanGLError as error:
            # Blender does not let a property setter raise or report an error.
            print(error)

    return set_if_current


def _get_rotation(self: Any) -> Euler:
    """Returns the angles that the user typed while they still match the rotation, and otherwise converts it."""
    typed = Euler(self.typed_rotation)
    quaternion = Quaternion(BulkAccess([self.id_data]).channels().own_rotation()[0].tolist())
    difference = min((typed.to_quaternion() - quaternion * sign).magnitude for sign in (1, -1))
    return typed if difference < 1e-6 else Euler([round(angle, 6) for angle in quaternion.to_euler()[:]])


def _set_rotation(self: Any, angles: tuple[float, float, float]) -> None:
    joints = figures.with_mirror_joint(self.id_data)
    with auto_keying.editing(bpy.context, joints, *map(actions.rotation_channel, joints)):
        for joint, side in zip(joints, (1, -1)):
            data(joint).typed_rotation = angles[0], angles[1] * side, angles[2] * side
            path, rotation = actions.rotation_channel(joint), rot.from_euler(data(joint).typed_rotation)
            setattr(
                joint, path, to_channel_values(rotation[None], joint.rotation_mode, np.array(getattr(joint, path)))[0]
            )


def _mirrored_channel(channel: str, x_sign: int, **options: Any) -> Any:
    """Returns a property that replaces a transform channel, adding symmetric editing and handling shared keys."""

    def set_both(self: Any, values: Any) -> None:
        joints = figures.with_mirror_joint(self.id_data)
        with auto_keying.editing(bpy.context, joints, channel):
            for joint, sign in zip(joints, (1, x_sign)):
                setattr(joint, channel, (values[0] * sign, *values[1:]))

    return FloatVectorProperty(
        options=set(), get=lambda self: getattr(self.id_data, channel), set=_with_migration(set_both), **options
    )


def _shape_slider(field: str, description: str, **options: Any) -> Any:
    def set_value(self: Any, value: float) -> None:
        if self.role == ROOT:
            shape = measurements.shape_of(self.id_data)._replace(**{field: value})
            resizing.set_shape([figure_of(self.id_data)], shape)

    return FloatProperty(
        name=field.replace("_", " ").title(),
        description=description,
        options=set(),
        get=lambda self: getattr(measurements.shape_of(self.id_data), field),
        set=_with_migration(set_value),
        **(options or {"default": 1, "min": 0.25, "max": 3, "soft_min": 0.6, "soft_max": 1.6}),
    )


def _get_heads(self: Any) -> float:
    return measurements.heads_of(figure_cache.shown_figure(self.id_data)) if self.role == ROOT else 0.0


def _set_heads(self: Any, heads: float) -> None:
    if self.role == ROOT and "stature" in (figure := figure_of(self.id_data)).body.sliders:
        resizing.set_shape([figure], measurements.shape_with_heads(figure, heads))


def _hand_slider(name: str, description: str, measure: hand_sliders.Measure, change: hand_sliders.Change) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        subtype="FACTOR",
        min=0,
        max=1,
        options=set(),
        get=lambda self: hand_sliders.slider_value(self.id_data, measure),
        set=_with_migration(lambda self, value: hand_sliders.slide(self.id_data, change, value)),
    )


class ObjectData(PropertyGroup):
    role: EnumProperty(items=ROLES, options=STORED)
    format: IntProperty(default=1, options=STORED)

    crowd: PointerProperty(type=CrowdSettings)

    # These properties are used on a root. `pace` is a factor on the speed of the figure's quick motions.
    pace: FloatProperty(default=1, min=0.5, max=1.5, options=STORED)
    preset: EnumProperty(items=presets, default=PRESET_NUMBERS["ADULT"], options=STORED)
    pivots: EnumProperty(items=PIVOTS, options=STORED)
    shape: FloatVectorProperty(
        size=len(measurements.SHAPE_ARRAY_FIELDS), default=(1.75, 1, 1, 1, 1, 1, 1), options=STORED
    )
    use_limits: BoolProperty(
        name="Joint Limits",
        description="Keep the joints within the range of a human body when you use the Pose tool, Reach or Look At",
        default=True,
        options=set(),
    )
    use_collision: BoolProperty(
        name="Collision",
        description="Keep the limbs out of the body, other figures and the scenery when you pose this figure",
        default=True,
        options=set(),
        update=auto_rebake.after_property_edit,
    )
    symmetric: BoolProperty(
        name="Symmetric", description="Mirror each edit of a part to the other side of the body", options=set()
    )
    height: _shape_slider("height", "Height of the standing figure, from the soles to the top of the head", **HEIGHT)
    build: _shape_slider("build", "Thickness of the torso and the limbs")
    shoulder_width: _shape_slider("shoulder_width", "Width of the chest")
    hip_width: _shape_slider("hip_width", "Width of the hips")
    waist: _shape_slider("waist", "Thickness of the waist")
    head_size: _shape_slider("head_size", "Size of the head. The figure's height stays the same")
    arm_length: _shape_slider("arm_length", "Length of the arms and hands")
    leg_length: _shape_slider("leg_length", "Length of the legs. The figure's height stays the same")
    heads: FloatProperty(
        name="Heads",
        description="Height in heads, from a chibi to a fashion figure. The figure's height stays the same",
        default=7.75,
        min=MIN_HEADS,
        max=MAX_HEADS,
        options=set(),
        get=_get_heads,
        set=_with_migration(_set_heads),
    )
    muscle: _shape_slider("muscle", "Size of the muscles of the chest, neck, arms and legs")
    weight: _shape_slider("weight", "How slim or heavy the body is. It changes the belly most")
    bust: _shape_slider("bust", "Size of the bust", default=0, min=0, max=1)
    age: _shape_slider(
        "age", "Age in years. The figure's height stays the same", default=30, min=2, max=100, precision=0, step=100
    )
    arm_gap: _shape_slider("arm_gap", "Moves the forearms outwards, to clear wide hips", default=0, min=0, max=1)
    hand_curl: _hand_slider(
        "Curl", "How far the fingers curl, from a flat hand to a fist", hand_poses.curl_of, hand_poses.curled
    )
    hand_spread: _hand_slider("Spread", "How far the fingers spread apart", hand_poses.spread_of, hand_poses.spread)
    beats: CollectionProperty(type=beat_properties.BeatRow, options=set())
    gestures: CollectionProperty(type=beat_properties.GestureRow, options=set())
    last_row_id: IntProperty(options=STORED)
    active_beat: IntProperty(name="Beat", min=0, options=set())
    active_gesture: IntProperty(name="Gesture", min=0, options=set())
    start_frame: IntProperty(
        name="Start", description="The frame on which the beats start", default=1, **beat_properties.EDITED
    )
    # For a figure that was taken from a crowd, this holds its crowd animation as JSON.
    crowd_part: StringProperty(options=STORED)
    auto_perform: BoolProperty(
        name="Auto Perform",
        description="Bake the beats again after each change. When this is off, only Perform changes the motion",
        default=True,
        options=set(),
        update=auto_rebake.after_auto_perform_change,
    )
    # The last successful bake stores a digest of its inputs, and its path and footprints.
    performed: StringProperty(options=STORED)
    trail: StringProperty(options=STORED)
    # The cells of the floor that the figure would cross if it were alone, as JSON.
    sketch: StringProperty(options=STORED)
    # The last attempt to bake stores where it looked in the scene, as JSON, and its error.
    bake_record: StringProperty(options=STORED)
    direction_error: StringProperty(options=STORED)
    # If a beat found no way to its mark, this has the points up to where the way ends, as JSON.
    dead_end: StringProperty(options=STORED)
    # This counts the bakes made inside undo steps, so that after an undo we know which bake has been restored.
    bake_count: IntProperty(options=STORED)
    # This seeds the small random differences in the figure's motion. The first bake sets it.
    motion_seed: IntProperty(default=-1, min=-1, options=STORED)

    # While a character follows the figure, these hold its armature, and the figure's own shape and place as JSON.
    character: PointerProperty(type=bpy.types.Object, options=STORED)
    own_shape: StringProperty(options=STORED)

    # These properties are used on a character's armature. While it follows a figure, `following` has the part of each
    # bone and its earlier pose as JSON, and `own_action` is its earlier action.
    following: StringProperty(options=STORED)
    own_action: PointerProperty(type=bpy.types.Action, options=STORED)
    # Apply to Armature stores the action that it made and a checksum of it, so that it can replace that action.
    applied_action: PointerProperty(type=bpy.types.Action, options=STORED)
    applied_checksum: StringProperty(options=STORED)

    # These properties are used on a joint. `box_*` are its box's current values, and Reset Part restores `base_*`.
    part: StringProperty(name="Part", description="Which part of the body this joint turns", options=set())
    pinned: BoolProperty(
        name="Pinned",
        description="Keep this part's position and rotation while you pose other parts",
        options=set(),
        update=lambda _self, _context: figure_cache.forget(),
    )
    # An attached part keeps `attached_point`, in the space of its joint, on a place in the space of `attached_to`.
    attached_to: PointerProperty(
        type=bpy.types.Object, options=STORED, update=lambda _self, _context: figure_cache.forget()
    )
    attached_point: FloatVectorProperty(options=STORED)
    attached_place: FloatVectorProperty(options=STORED)
    attached_normal: FloatVectorProperty(options=STORED)
    attached_turn: FloatVectorProperty(size=4, default=(1, 0, 0, 0), options=STORED)
    beats_action: PointerProperty(type=bpy.types.Action, options=STORED)
    box_size: FloatVectorProperty(options=STORED)
    box_color: FloatVectorProperty(options=STORED)
    box_face_color: FloatVectorProperty(options=STORED)
    base_face_color: FloatVectorProperty(options=STORED)
    base_size: FloatVectorProperty(options=STORED)
    base_color: FloatVectorProperty(options=STORED)
    # For a figure with a character, these give the place of the joint and that of its box.
    fitted_joint: FloatVectorProperty(options=STORED)
    fitted_offset: FloatVectorProperty(options=STORED)
    typed_rotation: FloatVectorProperty(options=STORED)

    size: FloatVectorProperty(
        name="Size",
        description="Size of this box only. Its child parts move to stay attached, but keep their size",
        subtype="XYZ_LENGTH",
        min=1e-6,
        max=1e7,
        step=1,
        precision=3,
        options=set(),
        get=lambda self: self.box_size,
        set=_with_migration(lambda self, size: resizing.set_size(self.id_data, size)),
    )
    color: FloatVectorProperty(
        name="Color",
        description="Color of this box, in the viewport and in renders",
        get=lambda self: self.box_color,
        set=_with_migration(lambda self, color: painting.set_color(self.id_data, color)),
        **COLOR,
    )
    face_color: FloatVectorProperty(
        name="Face",
        description="Color of the front of the head",
        get=lambda self: self.box_face_color,
        set=_with_migration(lambda self, color: painting.set_color(self.id_data, color, FACE_SLOT)),
        **COLOR,
    )
    translate: _mirrored_channel("location", -1, name="Translate", subtype="TRANSLATION", step=1, precision=3)
    scale: _mirrored_channel("scale", 1, name="Scale", subtype="XYZ", default=(1, 1, 1), step=1, precision=3)
    rotation: FloatVectorProperty(
        name="Rotate",
        description="Rotation of the joint, as XYZ Euler angles. Its child parts rotate with it",
        subtype="EULER",
        step=100,
        precision=1,
        options=set(),
        get=_get_rotation,
        set=_with_migration(_set_rotation),
    )


ObjectData.__annotations__.update(
    (name, FloatProperty(default=Shape._field_defaults[field], options=STORED))
    for field, name in measurements.EXTRA_SHAPE_PROPERTIES.items()
)


class SceneData(PropertyGroup):
    gl_view: EnumProperty(name="GL View", items=GL_VIEWS, options=set())
    gl_formula: EnumProperty(name="Formula", items=GL_FORMULAS, options=set())
    gl_form: EnumProperty(name="Code", items=GL_FORMS, options=set())
    # The end frame that a bake last gave the scene. Any other end frame was chosen by the user.
    grown_end: IntProperty(options=STORED)


def motion_factor(name: str, options: set[Any]) -> Any:
    description, low, high = {
        "speed": ("Speed, as a multiple of this body's natural speed", 0.25, 2),
        "stride": (
            "Length of each step or jump, as a multiple of its natural length. The speed stays the same",
            0.5,
            1.3,
        ),
        "arm_swing": ("How far the arms swing", 0, 2),
    }[name]
    return FloatProperty(
        name=name.replace("_", " ").title(), description=description, default=1, min=low, max=high, options=options
    )


def _curve_names(_self: Any, context: Any, _typed: str) -> list[str]:
    return [obj.name for obj in context.scene.objects if obj.type == "CURVE"]


class SessionData(PropertyGroup):
    """Holds the interface's settings. They are on the window manager, so that undo does not change them."""

    task: EnumProperty(name="Task", items=TASKS)
    motion_view: EnumProperty(name="Motion", items=MOTION_VIEWS)
    shape_view: EnumProperty(name="Sliders", items=SHAPE_VIEWS)
    gl_error: FloatProperty(
        name="GL Error", description="The largest distance that Compare last measured", unit="LENGTH", options=set()
    )
    gl_stepping: BoolProperty(
        name="Show Steps", description="Show how the selected part's matrix is built, one factor at a time"
    )
    gl_step: FloatProperty(
        name="Step",
        description="How much of the selected part's formula is applied. 0 is the unit cube, and 1 is the result",
        subtype="FACTOR",
        min=0,
        max=1,
        precision=2,
        update=lambda self, _context: setattr(self, "gl_stepping", True),
    )
    # The index of the matrix to show when the sidebar has room for only one, counted from the last.
    gl_matrix: IntProperty(min=0, options={"HIDDEN"})
    orbit: EnumProperty(name="Orbit", description="What the Orbit button moves", items=ORBITS)
    hand_side: EnumProperty(
        name="Hand", description="Which hand to pose", items=hand_sliders.SIDE_ITEMS, default="BOTH"
    )
    selection_level: BoolProperty(name="Level", description="Rotate the selection around the vertical axis only")
    figure_level: BoolProperty(
        name="Level",
        description="Rotate the figure around the vertical axis only, so that it stays upright",
        default=True,
    )
    level: BoolProperty(name="Level Horizon", description="Orbit without tilting the horizon")
    camera_level: BoolProperty(name="Level Horizon", description="Orbit without tilting the horizon", default=True)
    sky_level: BoolProperty(
        name="Level Horizon", description="Rotate the sky around the vertical axis only", default=True
    )
    speed: motion_factor("speed", set())
    stride: motion_factor("stride", set())
    arm_swing: motion_factor("arm_swing", set())
    in_place: BoolProperty(name="In Place", description="Make a seamless loop in which the figure stays in one place")
    style: EnumProperty(**beat_properties.STYLE)
    from_playhead: BoolProperty(
        name="From Here", description="Start at the current frame, and continue from the motion before it"
    )
    # The curve is stored by name, because a pointer would keep a deleted curve alive.
    curve: StringProperty(name="Curve", description="A curve to follow along the floor", search=_curve_names)


# The groups must be registered in this order.
GROUPS: Any = (
    beat_properties.BeatRow,
    beat_properties.GestureRow,
    CrowdPlace,
    CrowdSettings,
    ObjectData,
    SceneData,
    SessionData,
)
OWNERS: Any = ((bpy.types.Object, ObjectData), (bpy.types.Scene, SceneData), (bpy.types.WindowManager, SessionData))
# A live character keeps these on its bones, where they survive a change of name.
BONE_TEXTS = ("humangl_part", "humangl_following")


def register() -> None:
    for owner, group in OWNERS:
        owner.humangl = PointerProperty(type=group)
    for name in BONE_TEXTS:
        setattr(bpy.types.PoseBone, name, StringProperty(options={"HIDDEN"}))


def unregister() -> None:
    for owner, _ in OWNERS:
        del owner.humangl
    for name in BONE_TEXTS:
        delattr(bpy.types.PoseBone, name)
