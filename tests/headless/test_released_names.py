"""Every name that the first release's docs/scripting.md shows. Users' scripts hold them, so add but never edit."""

import random

import bpy
import numpy as np
import pytest
from bvh_writer import Family, name_of, text
from pytest import approx

import support
from support import ADDON, add, boxes, channels, color, extent, joints, keys, select, world

humangl = bpy.ops.humangl


def pose_of(root):
    return np.array([world(joint) for _, joint in sorted(joints(root).items())])


def test_the_example():
    bpy.ops.humangl.add_figure(preset="ADULT", height=1.8)
    root = bpy.context.active_object
    joints = {obj.humangl.part: obj for obj in root.children_recursive if obj.type == "EMPTY"}

    joints["head"].humangl.size = (0.25, 0.25, 0.3)
    joints["chest"].humangl.color = (0.8, 0.1, 0.1)
    bpy.ops.humangl.rotate(method="FIXED", drag=(50, 0))

    assert boxes(root)["head"].delta_scale[:] == approx((0.25, 0.25, 0.3))
    assert (color(boxes(root)["chest"]), root.rotation_euler.z) == (approx((0.8, 0.1, 0.1)), approx(0.5))


@pytest.mark.parametrize(("preset", "pivots"), [("ADULT", "JOINT"), ("CLASSIC", "CENTER")])
def test_figures(preset, pivots):
    humangl.add_figure(preset=preset, pivots=pivots, height=2, count=2, seed=3)
    assert [(obj.humangl.preset, obj.humangl.pivots) for obj in bpy.context.selected_objects] == [(preset, pivots)] * 2
    humangl.delete_figure()
    assert not bpy.data.objects
    root = add(preset=preset)
    humangl.select_figure()
    assert {obj.humangl.role for obj in bpy.context.selected_objects} == {"ROOT", "JOINT", "BOX"}
    humangl.duplicate_figure()
    assert len(bpy.data.objects) == 2 * (1 + len(root.children_recursive))
    select(boxes(root)["head"])
    humangl.select_joint()
    head = bpy.context.active_object.humangl
    head.size = head.color = head.face_color = (0.5, 0.5, 0.5)
    stored = [(getattr(head, f"box_{what}"), getattr(head, f"base_{what}")) for what in ("size", "color", "face_color")]
    assert [now[:] for now, _ in stored] == [(0.5, 0.5, 0.5)] * 3
    humangl.reset_part()
    assert [now[:] for now, _ in stored] == [base[:] for _, base in stored]


def test_rotate():
    select(thing := support.empty(location=(1, 0, 0)))
    options = {"invert": False, "local": False, "level": False, "sensitivity": 0.02, "view": support.FRONT}
    for method in ("FIXED", "VIEW"):
        for axis in ("FREE", "X", "Y", "Z", "ROLL"):
            before = channels([thing])
            support.rotate(method, (30, 10), axis=axis, **options)
            assert channels([thing]) != before
    view = support.look(support.FRONT)
    assert support.rotate("ORBIT", (30, 0), orbit="VIEWPORT") == {"CANCELLED"}
    assert view.view_rotation != support.FRONT
    camera = new_camera()
    support.rotate("ORBIT", (30, 0), orbit="CAMERA")
    assert camera.location[:] != (3, -4, 1)


def new_camera():
    camera = bpy.context.scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    bpy.context.scene.collection.objects.link(camera)
    camera.location = (3, -4, 1)
    bpy.context.view_layer.update()
    return camera


def test_poses():
    root = add()
    root.humangl.use_limits = False
    for part in ("leftHand", "rightHand", "leftFoot", "rightFoot"):
        target = world(joints(root)[part])[:3, 3] + (0, -0.1, 0.2)
        humangl.reach(part=part, target=target)
        assert world(joints(root)[part])[:3, 3] == approx(target, abs=1e-3)

    def changes(operator, **options):
        before = pose_of(root)
        operator(**options)
        return not np.allclose(pose_of(root), before, atol=1e-3)

    assert changes(humangl.apply_pose, pose="Sit on Floor")
    humangl.save_pose(name="Released", overwrite=True)
    humangl.copy_pose()
    assert changes(humangl.reset_pose)
    assert changes(humangl.paste_pose)
    assert not changes(humangl.apply_pose, pose="Released")
    humangl.delete_pose(pose="Released")
    with pytest.raises(RuntimeError, match="Released"):
        humangl.apply_pose(pose="Released")
    for source in ("LEFT", "RIGHT"):
        joints(root)["leftUpperArm"].rotation_quaternion = support.euler(-40 * len(source), 0, 0)
        assert changes(humangl.mirror_pose, source=source)
    new_camera()
    assert changes(humangl.look_at, target="CURSOR")
    assert changes(humangl.look_at, target="CAMERA")
    assert changes(humangl.flip_pose)
    joints(root)["hips"].location.z += 1
    assert changes(humangl.drop_to_floor)
    humangl.key_pose()
    assert all(map(keys, joints(root).values()))


def test_shapes_and_colors():
    root, shapes, colors = add(), set(), set()
    for shape, scheme in zip(("DEFAULT", "MAN", "WOMAN", "CHILD"), ("DEFAULT", "CLAY", "WOOD", "SIDES")):
        humangl.set_shape(shape=shape)
        humangl.set_colors(scheme=scheme)
        shapes.add(root.humangl.shape[:])
        colors.add(color(boxes(root)["leftUpperArm"]))
    assert (len(shapes), len(colors)) == (4, 4)
    sliders = ("height", "build", "shoulder_width", "hip_width", "head_size", "arm_length", "leg_length")
    values = (2, 1.1, 1.2, 1.3, 0.7, 0.8, 0.9)
    for slider, value in zip(sliders, values):
        setattr(root.humangl, slider, value)
    assert (root.humangl.shape[:], extent(root)[1][2]) == (approx(values), approx(2))
    root.humangl.symmetric, joints(root)["leftHand"].humangl.color = True, (0, 1, 0)
    assert color(boxes(root)["rightHand"]) == (0, 1, 0)


@pytest.mark.parametrize("motion", ["IDLE", "WALK", "RUN", "JUMP"])
def test_motions(motion):
    hips = joints(add())["hips"]
    humangl.animate(motion=motion, frame_start=3, frame_end=50, in_place=True, speed=1.1, stride=0.9, arm_swing=1.2)
    assert list(keys(hips)["location", 2]) == list(range(3, 51))
    humangl.clear_animation()
    assert not keys(hips)


def test_a_curve_and_the_ways_in_and_out(tmp_path):
    bpy.context.scene.frame_end = 12
    bpy.ops.curve.primitive_nurbs_path_add()
    path, root = bpy.context.active_object, add()
    humangl.animate(motion="WALK", curve=path.name)
    for ending, start in ((".glb", b"glTF"), (".fbx", b"Kaydara")):
        humangl.export_figure(filepath=str(tmp_path / f"walk{ending}"))
        assert (tmp_path / f"walk{ending}").read_bytes().startswith(start)
    humangl.make_armature()
    armature = bpy.context.active_object
    assert {obj.type for obj in bpy.context.selected_objects} == {"ARMATURE", "MESH"}
    root = add()
    humangl.retarget(source=armature.name, travel=False, up="Z", matches=[{"name": "head", "joint": "head"}])
    assert keys(joints(root)["head"])
    (tmp_path / "clip.bvh").write_text(text(Family(), random.Random(0)), encoding="utf-8")
    root, matches = add(), [{"name": "head", "joint": name_of(Family(), "head")}]
    humangl.import_bvh(filepath=str(tmp_path / "clip.bvh"), travel=True, up="Y", matches=matches)
    assert keys(joints(root)["head"])


def test_the_gl_path():
    settings, errors = bpy.context.scene.humangl, []
    humangl.add_demonstration()
    bpy.context.scene.frame_set(20)
    for values in (("BESIDE", "NESTED", "BATCHED"), ("OVERLAY", "FLAT", "REFERENCE"), ("OFF", "NESTED", "BATCHED")):
        settings.gl_view, settings.gl_formula, settings.gl_form = values
        humangl.compare()
        errors.append(bpy.context.window_manager.humangl.gl_error)
    assert [error < 1e-4 for error in errors] == [True, False, True]


def test_the_preferences_are_stored_under_their_released_names():
    stored = bpy.context.preferences.addons[ADDON].preferences.bl_rna.properties
    assert [stored[name].type for name in ("sensitivity", "invert_x", "invert_y")] == ["FLOAT", "BOOLEAN", "BOOLEAN"]
