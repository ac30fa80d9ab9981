"""Helpers for the tests. They measure with Blender's own API wherever it can."""

import os
import sys
from contextlib import contextmanager
from functools import cache
from math import pi

import bpy
import joint_ranges
import numpy as np
from mathutils import Euler, Matrix, Quaternion, Vector

from inside.stage import add, bend, clear, joints, select

__all__ = ["add", "bend", "clear", "joints", "select"]

ADDON = "bl_ext.user_default.humangl"
IS_EMULATED = "HUMANGL_EMULATED" in os.environ
FRONT = Quaternion((1, 0, 0), pi / 2)
MODES = ["QUATERNION", "AXIS_ANGLE", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]
CHANNELS = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")
DELTAS = ("delta_location", "delta_rotation_quaternion", "delta_rotation_euler", "delta_scale")
CORNERS = np.array([(x, y, z, 1) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])


def seeds(count):
    """An emulated Blender is some twenty times slower, so it runs only the first case of each test."""
    return range(1 if IS_EMULATED else count)


def box(joint):
    return next(child for child in joint.children if child.type == "MESH")


def boxes(root):
    return {name: box(joint) for name, joint in joints(root).items()}


def world(obj):
    bpy.context.view_layer.update()
    return np.array(obj.matrix_world)


def points_of(obj):
    """A box's eight corners, or all the vertices of a shaped part, with a fourth coordinate of 1."""
    if not obj.data.polygons[0].use_smooth:
        return CORNERS
    points = np.empty((len(obj.data.vertices), 3), np.float32)
    obj.data.vertices.foreach_get("co", points.ravel())
    return np.c_[points, np.ones(len(points))]


def corners(obj):
    return (points_of(obj) @ world(obj).T)[:, :3]


def extent(root):
    points = np.concatenate([corners(each) for each in boxes(root).values()])
    return points.min(0), points.max(0)


def color(obj):
    return tuple(obj.material_slots[0].material.diffuse_color[:3])


def empty(name="Thing", parent=None, **channels):
    obj = bpy.data.objects.new(name, None)
    bpy.context.scene.collection.objects.link(obj)
    obj.parent = parent
    for channel, value in channels.items():
        setattr(obj, channel, value)
    return obj


def channels(owners):
    return [[tuple(getattr(owner, name)) for name in CHANNELS] for owner in owners]


def set_channels(owners, values):
    for owner, row in zip(owners, values):
        for name, value in zip(CHANNELS, row):
            setattr(owner, name, value)


def census():
    kinds = ("objects", "meshes", "materials", "actions", "armatures", "collections")
    return {kind: len(getattr(bpy.data, kind)) for kind in kinds}


def orphans():
    return [block.name for kind in census() for block in getattr(bpy.data, kind) if block.users == 0]


def performance_of(root):
    """The keys and strips of a figure's joints, as plain values."""
    return {name: _animation_state(joint) for name, joint in joints(root).items()}


def snapshot():
    """Enough of the file to notice that something has touched it."""
    objects = sorted(bpy.data.objects, key=lambda obj: obj.name_full)
    return census(), [obj.name for obj in objects if obj.select_get()], states_of(objects)


def states_of(objects):
    """`states_of([root, *root.children_recursive])` is a whole figure, with its props."""
    return {obj.name_full: state_of(obj) for obj in objects}


def state_of(obj):
    """What an object holds, as plain values. Not its selection or world matrix, nor the names of its data."""
    return {
        **_fields(obj, *CHANNELS, *DELTAS, "rotation_mode", "lock_location", "lock_rotation", "lock_scale"),
        **_fields(obj, "parent", "parent_type", "parent_bone", "matrix_parent_inverse", "hide_viewport", "hide_render"),
        "stored": _plain(obj.humangl) if obj.is_property_set("humangl") else {},
        "animation": _animation_state(obj),
        "constraints": [_fields(each, "type", "influence", "mute", "target") for each in obj.constraints],
        "modifiers": [_fields(each, "type", "show_viewport") for each in obj.modifiers],
        "bones": [_fields(bone, "name", *CHANNELS) for bone in (obj.pose.bones if obj.pose else ())],
        "mesh": mesh_state(obj.data) if obj.type == "MESH" else None,
        "materials": [(slot.link, slot.material and material_state(slot.material)) for slot in obj.material_slots],
    }


def mesh_state(mesh):
    return {
        "vertices": _packed(mesh.vertices, "co", 3),
        "corners": _packed(mesh.loops, "vertex_index", 1, np.int32),
        "slots": _packed(mesh.polygons, "material_index", 1, np.int32),
        "smooth": _packed(mesh.polygons, "use_smooth", 1, bool),
        "uvs": [_packed(layer.data, "uv", 2) for layer in mesh.uv_layers],
        "materials": _plain(mesh.materials),
    }


def material_state(material):
    tree = material.node_tree
    inputs = [socket for node in tree.nodes for socket in node.inputs] if tree else []
    return {
        **_fields(material, "name", "diffuse_color", "metallic", "roughness"),
        "nodes": tree and ([node.type for node in tree.nodes], len(tree.links)),
        "inputs": [_plain(getattr(socket, "default_value", None)) for socket in inputs],
    }


def _animation_state(obj):
    if not (animation := obj.animation_data):
        return None
    placing = (
        "frame_start",
        "frame_end",
        "action_frame_start",
        "action_frame_end",
        "blend_type",
        "extrapolation",
        "mute",
    )
    return {
        "keys": _played_keys(animation),
        "drivers": [(curve.data_path, curve.array_index, curve.driver.expression) for curve in animation.drivers],
        "strips": [
            (track.mute, _fields(strip, *placing), _played_keys(strip))
            for track in animation.nla_tracks
            for strip in track.strips
        ],
    }


def _played_keys(player):
    """Of an object's animation data or an NLA strip: only its own slot, where an action has several."""
    if not player.action:
        return {}
    if bpy.app.version < (4, 4):
        found = player.action.fcurves
    else:
        bags = [bag for layer in player.action.layers for strip in layer.strips for bag in strip.channelbags]
        found = [curve for bag in bags if bag.slot_handle == player.action_slot_handle for curve in bag.fcurves]
    return {
        (curve.data_path, curve.array_index): (
            *(_packed(curve.keyframe_points, name, 2) for name in ("co", "handle_left", "handle_right")),
            _packed(curve.keyframe_points, "interpolation", 1, np.int32),
            curve.mute,
            len(curve.modifiers),
        )
        for curve in found
    }


def _packed(items, name, width, dtype=np.float32):
    values = np.empty(len(items) * width, dtype)
    items.foreach_get(name, values)
    return values.tobytes()


def _fields(owner, *names):
    return {name: _plain(getattr(owner, name, None)) for name in names}


def _plain(value):
    if value is None or isinstance(value, str | int | float | set):
        return value
    if isinstance(value, bpy.types.ID):
        return value.name_full
    if isinstance(value, bpy.types.PropertyGroup):
        return _fields(value, *value.keys())
    return tuple(map(_plain, value))


def viewport():
    """A context with a 3D Viewport, which a Blender without a window has too."""
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    region = [region for region in area.regions if region.type == "WINDOW"][-1]
    return bpy.context.temp_override(window=window, area=area, region=region)


def look(rotation, at=(0, 0, 0), distance=10.0, projection="PERSP"):
    with viewport():
        view = bpy.context.area.spaces.active.region_3d
    view.view_rotation, view.view_location, view.view_distance = rotation, at, distance
    view.view_perspective = projection
    return view


def eye(view):
    return view.view_location + view.view_rotation @ Vector((0, 0, view.view_distance))


def rotate(method, drag, **options):
    with viewport():
        return bpy.ops.humangl.rotate(method=method, drag=drag, **options)


@cache
def drawn_view():
    """The view that Blender's trackball goes by with no window, found by trying it. It clears the scene."""
    axes = []
    for drag in ((0, -100), (100, 0)):
        clear()
        select(probe := empty(rotation_mode="QUATERNION"))
        trackball(drag)
        axes.append(Vector(probe.rotation_quaternion[1:]).normalized())
    return Matrix([*axes, axes[0].cross(axes[1])]).transposed().to_quaternion()


def set_up_regions():
    """Without a window, old versions crash in a transform until a change of layout has set the regions up."""
    with viewport():
        if bpy.app.background:
            bpy.context.space_data.show_region_ui = not bpy.context.space_data.show_region_ui


def trackball(drag, **options):
    set_up_regions()
    with viewport():
        bpy.ops.transform.trackball(value=(-0.01 * drag[1], 0.01 * drag[0]), **options)


@contextmanager
def operator_calls():
    """Collects the names of the operators that Python asks `bpy.ops` for meanwhile, in modal handlers too.

    From Blender 5 the call itself is all C, so this watches the look-up that comes before it.
    """
    names, look_up = [], sys.modules["bpy.ops"]._bpy_ops_submodule__getattr__.__code__

    def note(frame, event, _argument):
        if event == "call" and frame.f_code is look_up:
            names.append("{module}.{func}".format_map(frame.f_locals))

    before = sys.getprofile()
    sys.setprofile(note)
    try:
        yield names
    finally:
        sys.setprofile(before)


def random_rotation(random):
    return Quaternion([random.gauss(0, 1) for _ in range(4)]).normalized()


def random_vector(random, low, high):
    return [random.uniform(low, high) for _ in range(3)]


def turn_randomly(owner, random, mode=None):
    owner.rotation_mode = mode or random.choice(MODES)
    owner.rotation_quaternion = random_rotation(random)
    owner.rotation_euler = random_vector(random, -3, 3)
    owner.rotation_axis_angle = (random.uniform(-3, 3), *Vector(random_vector(random, -1, 1)).normalized())


def angle_between(a, b):
    a, b = (Matrix(np.array(m)[:3, :3].tolist()).to_quaternion() for m in (a, b))
    return 4 * np.arcsin(min((a - b).magnitude, (a + b).magnitude) / 2)


def euler(*degrees):
    return Euler(np.radians(degrees)).to_quaternion()


def fcurves(obj):
    """Those that play on this object, on any version of Blender."""
    action = obj.animation_data and obj.animation_data.action
    if not action or bpy.app.version < (4, 4):
        return list(action.fcurves) if action else []
    bags = [bag for layer in action.layers for bag in layer.strips[0].channelbags]
    return [curve for bag in bags if bag.slot == obj.animation_data.action_slot for curve in bag.fcurves]


def keys(obj):
    """{(data path, index): {frame: value}}"""
    return {(c.data_path, c.array_index): {p.co.x: p.co.y for p in c.keyframe_points} for c in fcurves(obj)}


def scramble(root, random, negative=False):
    """Every channel that the GL path must read."""
    for obj in (root, *joints(root).values()):
        turn_randomly(obj, random)
        obj.location = random_vector(random, -0.2, 0.2)
        obj.scale = [s * (random.choice((1, -1)) if negative else 1) for s in random_vector(random, 0.7, 1.3)]
        if random.random() < 0.3:
            obj.delta_rotation_euler, obj.delta_scale = random_vector(random, -1, 1), random_vector(random, 0.8, 1.2)
            obj.delta_rotation_quaternion = random_rotation(random)
        if obj.parent and random.random() < 0.3:
            scale = random_vector(random, 0.8, 1.2)
            obj.matrix_parent_inverse = Matrix.LocRotScale((0, 0.1, 0), random_rotation(random), scale)


def new_armature():
    rig = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.scene.collection.objects.link(rig)
    select(rig)
    return rig


def select_bones(rig, *chosen):
    for bone in rig.pose.bones:
        (bone if hasattr(bone, "select") else bone.bone).select = bone in chosen
    rig.data.bones.active = chosen[0].bone


def linked(obj, folder):
    """The object and its children, linked back in from a file of their own."""
    family, name, path = [obj, *obj.children_recursive], obj.name, str(folder / "library.blend")
    bpy.data.libraries.write(path, set(family))
    bpy.data.batch_remove(family)
    with bpy.data.libraries.load(path, link=True) as (source, loaded):
        loaded.objects = source.objects
    for each in loaded.objects:
        bpy.context.scene.collection.objects.link(each)
    return bpy.data.objects[name]


def limit_excess(root):
    """The furthest that any joint is past the range that the manual gives it, in degrees."""
    return max(joint_ranges.excesses(root).values())


def shaped(preset="ADULT", **sliders):
    root = add(preset=preset)
    for name, value in sliders.items():
        setattr(root.humangl, name, value)
    return root


CHILD = {"height": 1.1, "head_size": 1.32, "leg_length": 0.85, "arm_length": 0.9}
LONG_LEGGED = {"height": 2.0, "leg_length": 1.35, "build": 0.8}


def film(root, frames, parts=None):
    """{part: (frames, points, 3)} in the world, as Blender plays them."""
    chosen = {name: each for name, each in boxes(root).items() if parts is None or name in parts}
    matrices = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        matrices.append([np.array(each.matrix_world) for each in chosen.values()])
    played = np.array(matrices, float).transpose(1, 0, 3, 2)
    return {name: (points_of(each) @ own)[..., :3] for (name, each), own in zip(chosen.items(), played)}


def curves(joint, path="rotation_quaternion"):
    """(frames, width) values, on each frame where the figure's top joint or this one has a key."""
    top = joint
    while top.parent and top.parent.humangl.role == "JOINT":
        top = top.parent
    frames = sorted({frame for obj in {top, joint} for points in keys(obj).values() for frame in points})
    chosen = sorted((curve for curve in fcurves(joint) if curve.data_path == path), key=lambda c: c.array_index)
    return np.array([[curve.evaluate(frame) for frame in frames] for curve in chosen]).T


def slide(corners):
    """The furthest that a corner moves between two frames on which it is within 1 mm of the floor."""
    down = corners[..., 2] < 1e-3
    return np.linalg.norm(np.diff(corners, axis=0), axis=-1)[down[1:] & down[:-1]].max(initial=0)


def largest_turn(root):
    """In degrees, between two keys of any joint. Above 180, the frames between them spin."""
    steps = [(q[1:] * q[:-1]).sum(-1).min() for q in map(curves, joints(root).values())]
    return np.degrees(2 * np.arccos(np.clip(min(steps), -1, 1)))
