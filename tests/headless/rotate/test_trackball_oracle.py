"""VIEW against Blender's own trackball, on seeded random scenes."""

import random

import bpy
import numpy as np
import pytest
from bpy.utils import flip_name

import support
from support import channels, random_rotation, random_vector, rotate, select, trackball, turn_randomly

PIVOTS = ["BOUNDING_BOX_CENTER", "CURSOR", "INDIVIDUAL_ORIGINS", "MEDIAN_POINT", "ACTIVE_ELEMENT"]


def randomise(owner, rng):
    turn_randomly(owner, rng)
    owner.location = random_vector(rng, -2, 2)
    owner.scale = rng.choice(
        [
            (1, 1, 1),
            (1.5,) * 3,
            random_vector(rng, 0.5, 2),
            [s * rng.choice((1, -1)) for s in random_vector(rng, 0.5, 2)],
        ]
    )
    if rng.random() < 0.3:
        owner.lock_location = [rng.random() < 0.4 for _ in range(3)]
        owner.lock_rotation = [rng.random() < 0.4 for _ in range(3)]
        owner.lock_rotations_4d, owner.lock_rotation_w = rng.random() < 0.5, rng.random() < 0.3


def randomise_settings(rng):
    scene = bpy.context.scene
    scene.cursor.location = random_vector(rng, -2, 2)
    scene.tool_settings.transform_pivot_point = rng.choice(PIVOTS)
    scene.tool_settings.use_transform_pivot_point_align = rng.random() < 0.1


def random_objects(rng):
    support.clear()
    objects = []
    for _ in range(rng.randint(1, 5)):
        obj = support.empty(parent=rng.choice([None, *objects]))
        randomise(obj, rng)
        if rng.random() < 0.3:
            obj.delta_location, obj.delta_scale = random_vector(rng, -1, 1), random_vector(rng, 0.7, 1.4)
            obj.delta_rotation_euler, obj.delta_rotation_quaternion = random_vector(rng, -1, 1), random_rotation(rng)
        if obj.parent and rng.random() < 0.3:
            obj.matrix_parent_inverse = random_rotation(rng).to_matrix().to_4x4()
        objects.append(obj)
    select(*rng.sample(objects, rng.randint(1, len(objects))))
    if rng.random() < 0.2:
        bpy.context.view_layer.objects.active = rng.choice(objects)
    randomise_settings(rng)
    return objects


def random_bones(rng):
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    support.clear()
    rig = support.new_armature()
    randomise(rig, rng)
    bpy.ops.object.mode_set(mode="EDIT")
    for _ in range(rng.randint(1, 5)):
        parent = rng.choice([None, *rig.data.edit_bones])
        bone = rig.data.edit_bones.new("Bone")
        bone.head, bone.tail, bone.roll = random_vector(rng, -1, 1), random_vector(rng, -1, 1), rng.uniform(-3, 3)
        bone.parent, bone.use_connect = parent, rng.random() < 0.3
        bone.use_inherit_rotation, bone.use_local_location = rng.random() < 0.8, rng.random() < 0.8
        bone.inherit_scale = rng.choice(["FULL", "FULL", "FIX_SHEAR", "ALIGNED", "AVERAGE", "NONE"])
    bpy.ops.object.mode_set(mode="POSE")
    bones = list(rig.pose.bones)
    for bone in bones:
        randomise(bone, rng)
    support.select_bones(rig, *rng.sample(bones, rng.randint(1, len(bones))))
    randomise_settings(rng)
    return bones


def matrices(owners):
    bpy.context.view_layer.update()
    return np.array(
        [o.matrix_world if isinstance(o, bpy.types.Object) else o.id_data.matrix_world @ o.matrix for o in owners]
    )


def disagreement(owners, rng):
    drag = rng.uniform(-400, 400), rng.uniform(-400, 400)
    start, inverses = channels(owners), [getattr(o, "matrix_parent_inverse", np.eye(4)).copy() for o in owners]
    rotate("VIEW", drag)
    ours = matrices(owners)
    assert [row[-1] for row in channels(owners)] == [row[-1] for row in start], "a scale was written"
    support.set_channels(owners, start)
    for owner, inverse in zip(owners, inverses):
        if isinstance(owner, bpy.types.Object):
            owner.matrix_parent_inverse = inverse
    trackball(drag)
    return np.abs(ours - matrices(owners)).max()


def misses(make_scene, seeds):
    support.look(support.drawn_view())
    errors = {seed: disagreement(make_scene(rng := random.Random(seed)), rng) for seed in seeds}
    return {seed: error for seed, error in errors.items() if not error <= 1e-3}


def test_1000_scenes_of_objects():
    assert misses(random_objects, support.seeds(1000)) == {}


def test_200_scenes_of_bones():
    assert misses(random_bones, support.seeds(200)) == {}


def plain_objects(rng, count):
    support.clear()
    objects = []
    for _ in range(count):
        objects.append(support.empty(parent=rng.choice([None, *objects[-2:]]), location=random_vector(rng, -2, 2)))
        turn_randomly(objects[-1], rng)
    select(*rng.sample(objects, rng.randint(1, count)))
    randomise_settings(rng)
    return objects


def test_affect_only_parents():
    bpy.context.scene.tool_settings.use_transform_skip_children = True
    assert misses(lambda rng: plain_objects(rng, 5), support.seeds(60)) == {}


@pytest.mark.parametrize("kind", ["LIMIT_ROTATION", "LIMIT_LOCATION", "COPY_LOCATION", "DAMPED_TRACK", "CHILD_OF"])
def test_constraints(kind):
    def make_scene(rng):
        objects = plain_objects(rng, 3)
        # On the last, which has no selected child: Blender turns those as if the constraint were off.
        constraint = [obj for obj in objects if obj.select_get()][-1].constraints.new(kind)
        if kind.startswith("LIMIT"):
            constraint.use_transform_limit, constraint.owner_space = rng.random() < 0.8, rng.choice(["LOCAL", "WORLD"])
            for axis in rng.sample("xyz", 2):
                for flag in ["limit"] if kind == "LIMIT_ROTATION" else ["min", "max"]:
                    setattr(constraint, f"use_{flag}_{axis}", True)
                setattr(constraint, f"min_{axis}", rng.uniform(-1, 0))
                setattr(constraint, f"max_{axis}", rng.uniform(0, 1))
            # At full influence it would hide what the channels hold.
            constraint.influence = 0.5
        else:
            constraint.target = support.empty(location=(3, 1, 2), rotation_euler=(1, 2, 3))
        return objects

    assert misses(make_scene, support.seeds(25)) == {}


def mirrored_bones(rng):
    bones = random_bones(rng)
    names = ["arm.L", "arm.R", "Left leg.001", "Right leg.001", "spine"]
    for bone, name in zip(bones, names if rng.random() < 0.7 else rng.sample(names, 5)):
        bone.name = name
        # Blender 4 ignores a mirrored bone's locks, and Blender 5 holds the wrong parts of a quaternion.
        bone.lock_location = bone.lock_rotation = (False, False, False)
        bone.lock_rotation_w = False
    pose = bones[0].id_data.pose
    if bpy.app.version < (5, 2):
        # With both sides selected, older versions mirror the second back onto the first, and change its scale.
        chosen = {bone.name: bone for bone in bpy.context.selected_pose_bones}
        one_side = [bone for name, bone in chosen.items() if name <= (twin := flip_name(name)) or twin not in chosen]
        support.select_bones(bones[0].id_data, *one_side)
    pose.use_mirror_x, pose.use_mirror_relative = True, rng.random() < 0.5
    return bones


def test_x_axis_mirror():
    support.look(support.drawn_view())
    for seed in support.seeds(100):
        bones = mirrored_bones(rng := random.Random(seed))
        start, drag = channels(bones), (rng.uniform(-400, 400), rng.uniform(-400, 400))
        rotate("VIEW", drag)
        ours = matrices(bones)
        support.set_channels(bones, start)
        trackball(drag, mirror=True)
        assert np.abs(ours - matrices(bones)).max() <= 1e-3, seed


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
def test_a_mirrored_bone_is_auto_keyed_with_its_whole_turn(mode, keys_everything):
    rig = support.new_armature()
    bpy.ops.object.mode_set(mode="EDIT")
    for name, x in (("arm.L", 1), ("arm.R", -1)):
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail = (x, 0, 0), (x, 1, 0)
    bpy.ops.object.mode_set(mode="POSE")
    left, right = rig.pose.bones
    left.rotation_mode = right.rotation_mode = mode
    rig.pose.use_mirror_x = True
    support.select_bones(rig, left)
    right.location.y, right.lock_location[1] = 0.5, True
    rotate("FIXED", (400, 0))
    path, index, value = ("rotation_euler", 2, -4) if mode == "XYZ" else ("rotation_quaternion", 0, np.cos(2))
    assert support.keys(rig)[right.path_from_id(path), index] == {1: pytest.approx(value, abs=1e-5)}
    assert (right.location[:], right.scale[:]) == ((0, 0.5, 0), (1, 1, 1))
