"""Proportional editing and every Edit Mode, against Blender's own transforms."""

import random

import bmesh
import bpy
import edit_scenes
import numpy as np
import pytest
from edit_scenes import SCENES, error_between, misses, numbers, outcome

import support
from humangl_addon.core.rotate.drag import Drag
from humangl_addon.scene.rotate import turns
from humangl_addon.scene.rotate.targets import uses_individual_origins
from support import rotate

EVERY_SCENE = pytest.mark.parametrize("make_scene", SCENES, ids=lambda scene: scene.__name__)


@EVERY_SCENE
def test_100_random_cases_match_the_trackball(make_scene):
    support.look(support.drawn_view())
    assert misses(make_scene, support.seeds(100)) == {}


@EVERY_SCENE
def test_a_drag_ends_as_a_single_step_does_and_cancelling_it_is_exact(make_scene):
    for seed in support.seeds(15):
        results = []
        for detours in ([], [(70, -20), (-150, 90)]):
            made = make_scene(random.Random(seed))
            before, proportional = numbers(made), turns.scene_proportional(bpy.context)
            with support.viewport():
                turn = turns.begin(bpy.context, "VIEW", "VIEWPORT", None, proportional=proportional)
                for number, pixels in enumerate(detours):
                    turn.resize(proportional.size * (2, 1)[number]) if proportional else None
                    turn.apply(bpy.context, Drag("VIEW", *pixels))
                turn.apply(bpy.context, Drag("VIEW", 40, 30))
            results.append(numbers(made))
            turn.restore()
            assert np.array_equal(numbers(made), before), seed
        assert error_between(*results) < 1e-3, seed


def one_object(rng):
    obj = rng.choice(edit_scenes.objects(rng))
    obj.rotation_mode, obj.hide_select = rng.choice(support.MODES[2:]), False
    obj.lock_location = obj.lock_rotation = (False, False, False)
    support.select(obj)
    return [obj]


def some_faces(rng):
    """One face, or with Individual Origins, two that are apart."""
    edit_scenes.start(rng)
    support.select(obj := edit_scenes.placed(rng, edit_scenes.random_mesh(rng)))
    obj.rotation_mode, bpy.context.scene.tool_settings.mesh_select_mode = "YXZ", (False, False, True)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT")
    mesh = bmesh.from_edit_mesh(obj.data)
    for face in rng.sample(list(mesh.faces), 1 + uses_individual_origins(bpy.context)):
        if not any(vertex.select for vertex in face.verts):
            face.select_set(True)
            mesh.select_history.add(face)
    return [obj]


def one_bone(rng):
    edit_scenes.start(rng)
    (obj,) = edit_scenes.edited(rng, lambda _: bpy.data.armatures.new("Rig"), most=1)
    obj.rotation_mode, bone = "ZXY", obj.data.edit_bones.new("Bone")
    bone.head, bone.tail, bone.roll = *(support.random_vector(rng, -1, 1) for _ in range(2)), rng.uniform(-3, 3)
    for mode in ("OBJECT", "EDIT"):
        bpy.ops.object.mode_set(mode=mode)
    bpy.ops.armature.select_all(action="SELECT")
    obj.data.edit_bones.active = obj.data.edit_bones[0]
    return [obj]


@pytest.mark.parametrize("orientation", ["GLOBAL", "LOCAL", "NORMAL", "GIMBAL", "VIEW", "CURSOR", "PARENT", "Custom"])
@pytest.mark.parametrize("make_scene", [one_object, some_faces, one_bone])
def test_a_held_axis_is_that_of_the_transform_orientation(make_scene, orientation):
    scene = bpy.context.scene

    def prepared(rng):
        made = make_scene(rng)
        scene.cursor.rotation_euler = support.random_vector(rng, -3, 3)
        scene.tool_settings.use_proportional_edit = scene.tool_settings.use_proportional_edit_objects = False
        for obj in scene.objects:
            obj.scale = (1.3, 1.3, 1.3)
        if orientation == "Custom":
            with support.viewport():
                bpy.ops.transform.create_orientation(name="Custom", use_view=True, use=True, overwrite=True)
            scene.transform_orientation_slots[0].custom_orientation.matrix = support.random_rotation(rng).to_matrix()
        scene.transform_orientation_slots[0].type = orientation
        return made

    def blender_s(angle, axis):
        support.set_up_regions()
        with support.viewport():
            held = [each == axis for each in "XYZ"]
            bpy.ops.transform.rotate(value=angle, orient_type=orientation, orient_axis=axis, constraint_axis=held)

    def ours(axis):
        # These drags come to half a radian about the axis, in one sense or the other, or to nothing.
        for drag in ((50, 0), (0, 50)):
            before = numbers(made := [bpy.context.object])
            rotate("VIEW", drag, axis=axis, snap=0.5)
            if not np.array_equal(before, numbers(made)):
                return

    support.look(support.drawn_view())
    errors = {}
    for seed in support.seeds(18):
        axis = "XYZ"[seed % 3]
        found = outcome(prepared, seed, lambda _, axis=axis: ours(axis))
        theirs = (outcome(prepared, seed, lambda _, a=angle, axis=axis: blender_s(a, axis)) for angle in (0.5, -0.5))
        errors[seed] = min(error_between(found, each) for each in theirs)
    assert {seed: error for seed, error in errors.items() if not error <= 1e-3} == {}
