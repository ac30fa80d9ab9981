import bpy
import numpy as np
import pytest
from pytest import approx

from support import (
    add,
    boxes,
    census,
    color,
    curves,
    empty,
    extent,
    film,
    joints,
    keys,
    orphans,
    select,
    slide,
    snapshot,
    world,
)


def change(preset):
    bpy.ops.humangl.set_body(preset=preset)


def turns(root, frames, parts):
    shots = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        shots.append([world(joints(root)[part])[:3, :3] for part in parts])
    return np.array(shots)


def test_an_adult_becomes_a_mannequin_and_comes_back_as_it_was():
    root = add((1, 2, 0))
    bpy.ops.humangl.set_shape(shape="WOMAN")
    bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=20)
    parts = joints(root)
    parts["leftHand"].humangl.color, parts["head"].humangl.size = (
        (0, 1, 0),
        np.multiply(parts["head"].humangl.size, 1.2),
    )
    sword = empty(parent=boxes(root)["leftHand"], location=(0.5, 0, 0))
    held, counts = np.linalg.inv(world(parts["leftHand"])) @ world(sword), census()
    turn_keys, places = keys(parts["leftUpperArm"]), {name: world(each) for name, each in boxes(root).items()}

    change("MANNEQUIN")
    fresh = add(preset="MANNEQUIN")
    bpy.ops.humangl.set_shape(shape="WOMAN")
    assert joints(root).keys() == joints(fresh).keys() and joints(root).items() >= parts.items()
    for name, joint in joints(root).items():
        assert np.divide(joint.humangl.size, joints(fresh)[name].humangl.size) == approx(
            [1.2 if name == "head" else 1] * 3
        )
        assert len(boxes(root)[name].data.vertices) == len(boxes(fresh)[name].data.vertices)
    bpy.ops.humangl.delete_figure()
    assert color(boxes(root)["leftIndexDistal"]) == (0, 1, 0) and keys(parts["leftUpperArm"]) == turn_keys
    assert np.linalg.inv(world(parts["leftHand"])) @ world(sword) == approx(held, abs=1e-5)
    assert extent(root)[0][2] == approx(0, abs=1e-3)

    select(root)
    change("ADULT")
    assert (census(), orphans()) == (counts, [])
    assert all(world(each) == approx(places[name], abs=1e-3) for name, each in boxes(root).items())


def test_an_adult_takes_over_the_collarbones_and_the_props_of_the_fingers(capfd):
    root = add(preset="MANNEQUIN")
    for frame, pose in ((1, "STAND"), (10, "WAVE"), (20, "T")):
        bpy.context.scene.frame_set(frame)
        bpy.ops.humangl.apply_pose(pose=pose)
        joints(root)["leftIndexDistal"].rotation_quaternion = (1, 0, frame / 40, 0)
        bpy.ops.humangl.key_pose()
    parts = ("leftUpperArm", "rightUpperArm", "rightHand")
    before = turns(root, (1, 10, 20), parts)
    ring, hand = empty(parent=joints(root)["leftRingProximal"]), joints(root)["leftHand"]
    worn, finger_keys = np.linalg.inv(world(hand)) @ world(ring), joints(root)["leftIndexDistal"].animation_data.action
    change("ADULT")
    assert len(joints(root)) == 17 and turns(root, (1, 10, 20), parts) == approx(before, abs=1e-4)
    assert np.linalg.inv(world(hand)) @ world(ring) == approx(worn, abs=1e-5)
    assert finger_keys.use_fake_user and "fake user" in capfd.readouterr().out


def test_an_edited_mesh_stays_and_a_linked_duplicate_is_left_alone(capfd):
    original = add()
    boxes(original)["head"].data.vertices[0].co.z = -0.7
    bpy.ops.humangl.select_figure()
    bpy.ops.object.duplicate(linked=True)
    root = bpy.context.active_object
    change("MANNEQUIN")
    assert [len(boxes(each)["chest"].data.vertices) > 8 for each in (original, root)] == [False, True]
    assert len(boxes(root)["head"].data.vertices) == 8 and "Head keeps the mesh" in capfd.readouterr().out


def test_classic_is_refused():
    select(add(), add(preset="CLASSIC"))
    before = snapshot()
    with pytest.raises(RuntimeError, match="Classic"):
        change("MANNEQUIN")
    assert snapshot() == before


@pytest.mark.parametrize("motion", ["WALK", "RUN", "JUMP"])
@pytest.mark.parametrize(("old", "new"), [("MANNEQUIN", "ADULT"), ("ADULT", "MANNEQUIN")])
def test_a_baked_motion_keeps_its_footing_on_the_other_body(old, new, motion):
    def feet():
        parts = [part for part in joints(root) if part.endswith(("Foot", "Toes"))]
        return np.concatenate(list(film(root, range(1, 51), parts).values()), axis=1)

    def hips_bounce():
        return np.abs(np.diff(curves(joints(root)["hips"], "location")[:, 2], 2)).max()

    root = add(preset=old)
    bpy.ops.humangl.animate(motion=motion, frame_start=1, frame_end=50)
    heights, bounce = feet()[..., 2].min(1), hips_bounce()
    change(new)
    assert hips_bounce() < bounce + 0.012
    after = feet()
    assert after[..., 2].min(1) == approx(heights, abs=0.002) and slide(after) < 0.005


def test_a_remodelled_finger_stays_on_the_hand_as_a_prop():
    root = add(preset="MANNEQUIN")
    claw = boxes(root)["leftIndexDistal"]
    claw.data.vertices[0].co.z -= 2
    before = np.linalg.inv(world(joints(root)["leftHand"])) @ world(claw)
    change("ADULT")
    assert claw.parent == joints(root)["leftHand"] and not claw.is_property_set("humangl")
    assert np.linalg.inv(world(claw.parent)) @ world(claw) == approx(before, abs=1e-5)


def paint_vertices(box):
    box.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    return lambda: "Paint" in box.data.color_attributes


def group_vertices(box):
    box.vertex_groups.new(name="Mine").add([0, 1], 0.5, "REPLACE")
    return lambda: [each.weight for each in box.data.vertices[1].groups] == [0.5]


def give_a_face_a_material(box):
    box.data.materials.append(bpy.data.materials.new("Badge"))
    box.data.polygons[2].material_index = 1
    return lambda: box.material_slots[box.data.polygons[2].material_index].name == "Badge"


@pytest.mark.parametrize("work", [paint_vertices, group_vertices, give_a_face_a_material])
@pytest.mark.parametrize(("preset", "part"), [("ADULT", "chest"), ("MANNEQUIN", "leftIndexDistal")])
def test_work_on_a_box_is_kept(preset, part, work):
    root = add(preset=preset)
    is_kept = work(boxes(root)[part])
    change("ADULT" if preset == "MANNEQUIN" else "MANNEQUIN")
    assert is_kept() and len(joints(root)) == (17 if preset == "MANNEQUIN" else 52)


def test_a_finger_s_pushed_down_action_is_kept():
    finger = joints(add(preset="MANNEQUIN"))["leftIndexDistal"]
    finger.keyframe_insert("rotation_quaternion")
    animation, name = finger.animation_data, finger.animation_data.action.name
    animation.nla_tracks.new().strips.new("Mine", 1, animation.action)
    animation.action = None
    change("ADULT")
    assert bpy.data.actions[name].use_fake_user


def test_a_second_arm_joint_is_refused_before_anything_is_made():
    root = add()
    select(joints(root)["leftUpperArm"])
    bpy.ops.object.duplicate()
    select(add((2, 0, 0)), root)
    before = snapshot()
    with pytest.raises(RuntimeError, match="second Left Upper Arm joint"):
        change("MANNEQUIN")
    assert snapshot() == before
