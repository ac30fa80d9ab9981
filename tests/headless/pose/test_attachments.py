"""Parts that stay on objects and on figures, and props in both hands."""

import bpy
import numpy as np
import pytest
from pytest import approx
from solid_checks import assert_solid

from humangl_addon.core.pose.library import PAIRS
from inside import contact_shots, furniture
from inside.stage import add_block
from support import add, boxes, channels, corners, joints, limit_excess, select, snapshot, world

ops = bpy.ops.humangl
HOLD = 0.002


def place(root, part):
    return world(joints(root)[part])[:3, 3]


def seen_from(obj, root, part):
    """The part's joint in the object's space, with the object's scale taken out."""
    matrix = world(obj)
    return (place(root, part) - matrix[:3, 3]) @ (matrix[:3, :3] / np.linalg.norm(matrix[:3, :3], axis=0))


def hand_on_a_block(preset="MANNEQUIN"):
    block, root = add_block("Block", (0.2, -0.5, 0), (0.6, -0.15, 0.95)), add(preset=preset)
    ops.reach(part="leftHand", target=(0.28, -0.2, 1.18))
    ops.attach(part="leftHand", target=block.name)
    return root, block


def seated(preset="MANNEQUIN"):
    chair, root = furniture.add_chair((0, -0.05, 0), 0), add(preset=preset)
    ops.apply_pose(pose="SIT")
    return root, chair


@pytest.mark.parametrize("preset", ["MANNEQUIN", "ADULT"])
def test_a_hand_follows_its_object_and_going_back_restores_the_pose(preset):
    root, block = hand_on_a_block(preset)
    before, kept, start = channels(joints(root).values()), seen_from(block, root, "leftHand"), block.location.copy()
    foot = place(root, "leftFoot")
    for by, turn in (((0.1, 0, 0.1), 0), ((0.05, -0.25, 0), 0.3), ((0, 0, -0.1), -0.2)):
        block.location, block.rotation_euler.z = np.add(start, by), turn
        assert seen_from(block, root, "leftHand") == approx(kept, abs=HOLD)
        assert place(root, "leftFoot") == approx(foot, abs=1e-3) and limit_excess(root) < 0.05
    block.location, block.rotation_euler.z = start, 0
    bpy.context.view_layer.update()
    assert channels(joints(root).values()) == before


def test_a_hand_stays_while_the_root_or_the_trunk_moves_and_lets_go_far_away():
    root, block = hand_on_a_block()
    kept, before = place(root, "leftHand"), channels(joints(root).values())
    root.location.x = -0.12
    assert place(root, "leftHand") == approx(kept, abs=HOLD)
    root.location.x = -5
    assert place(root, "leftHand")[0] < -4 and channels(joints(root).values()) == before
    root.location.x = 0
    ops.reach(part="head", target=place(root, "head") + np.array((-0.1, -0.1, -0.03)), whole_body=True)
    assert place(root, "leftHand") == approx(kept, abs=HOLD) and place(root, "head")[0] < -0.05
    ops.detach(part="leftHand")
    block.location.z += 0.1
    assert place(root, "leftHand") == approx(kept, abs=HOLD)


def test_frames_hiding_applying_and_deleting_change_no_pose():
    root, block = hand_on_a_block()
    before = channels(joints(root).values())
    block.hide_set(True)
    bpy.context.scene.frame_set(5)
    block.hide_set(False)
    select(block)
    bpy.ops.object.transform_apply()
    kept = place(root, "leftHand")
    assert channels(joints(root).values()) == before
    block.location.z += 0.05
    assert place(root, "leftHand") == approx(kept + np.array((0, 0, 0.05)), abs=HOLD)
    block.keyframe_insert("location", frame=5)
    block.location.z = 0.2
    block.keyframe_insert("location", frame=10)
    bpy.context.scene.frame_set(5)
    before = channels(joints(root).values())
    bpy.context.scene.frame_set(10)
    bpy.ops.object.delete()
    bpy.context.view_layer.update()
    assert channels(joints(root).values()) == before


def test_a_library_pose_takes_the_hand_away_for_good():
    root, block = hand_on_a_block()
    ops.apply_pose(pose="CHEER")
    raised = place(root, "leftHand")
    block.location.z += 0.1
    assert (place(root, "leftHand") == raised).all()


def test_an_attachment_is_saved_and_a_copy_holds_its_own_body(tmp_path, own_file):
    root, block = hand_on_a_block()
    ops.reach(part="rightHand", target=(-0.05, -0.25, 1.25))
    ops.attach(part="rightHand", target=boxes(root)["chest"].name)
    ops.duplicate_figure()
    copy = bpy.context.active_object
    assert joints(copy)["rightHand"].humangl.attached_to == boxes(copy)["chest"]
    ops.delete_figure()
    names, kept = (root.name, block.name), seen_from(block, root, "leftHand")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "held.blend"), copy=True)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "held.blend"))
    root, block = (bpy.data.objects[name] for name in names)
    block.location.z += 0.1
    assert seen_from(block, root, "leftHand") == approx(kept, abs=HOLD)


def test_attachments_work_in_centimetres_and_on_classic(set_for_test):
    set_for_test(bpy.context.scene.unit_settings, "scale_length", 0.01)
    block, root = add_block("Block", (90, -90, 0), (120, -60, 150)), add(preset="CLASSIC")
    ops.reach(part="leftHand", target=(80, -70, 190))
    ops.attach(part="leftHand", target=block.name)
    tip = (world(boxes(root)["leftLowerArm"]) @ (0, 0, -0.5, 1))[:3]
    block.location.z += 15
    assert (world(boxes(root)["leftLowerArm"]) @ (0, 0, -0.5, 1))[:3] == approx(tip + np.array((0, 0, 15)), abs=0.2)


@pytest.mark.parametrize(
    ("part", "target", "cause"),
    [("tail", "Block", "no part"), ("leftHand", "Nothing", "no object"), ("chest", "Adult head Box", "already moves")],
)
def test_attach_says_what_is_wrong(part, target, cause):
    add_block("Block", (1, 1, 0), (2, 2, 1)), add()
    before = snapshot()
    with pytest.raises(RuntimeError, match=cause):
        ops.attach(part=part, target=target)
    assert snapshot() == before


def test_a_seated_figure_goes_with_its_chair_but_leaves_it_with_its_root():
    root, chair = seated()
    ops.attach(part="hips", target=chair.name)
    kept = seen_from(chair, root, "hips")
    chair.location.x, chair.rotation_euler.z = 2, 1
    assert seen_from(chair, root, "hips") == approx(kept, abs=HOLD)
    assert corners(boxes(root)["leftFoot"])[:, 2].min() == approx(0, abs=0.002)
    hips = place(root, "hips")
    root.location.y += 1
    assert place(root, "hips") == approx(hips + np.array((0, 1, 0)), abs=HOLD)


@pytest.mark.sweep
@pytest.mark.parametrize("preset", ["MANNEQUIN", "ADULT"])
@pytest.mark.parametrize("shape", ["CHILD", "HERO", "HEAVY", "CHIBI"])
def test_a_seated_figure_stays_on_its_seat_with_another_shape(preset, shape):
    root, _ = seated(preset)
    before = channels(joints(root).values())
    ops.set_shape(shape=shape)
    seat = min(corners(boxes(root)[part])[:, 2].min() for part in ("hips", "leftUpperLeg"))
    assert seat == approx(0.45, abs=0.025) and corners(boxes(root)["leftFoot"])[:, 2].min() > -0.002
    ops.set_shape(shape="DEFAULT")
    assert all(
        np.hstack(new) == approx(np.hstack(old), abs=1e-5) for new, old in zip(channels(joints(root).values()), before)
    )


def test_a_pinned_hand_stays_through_a_new_shape_and_a_new_body():
    root, _ = seated()
    ops.reach(part="leftHand", target=(0.3, -0.2, 0.75))
    joints(root)["leftHand"].humangl.pinned = True

    def palm():
        return (world(boxes(root)["leftHand"]) @ (-0.5, 0, 0, 1))[:3]

    kept = palm()
    ops.set_shape(shape="CHILD")
    assert palm() == approx(kept, abs=HOLD)
    ops.set_body(preset="ADULT")
    assert palm() == approx(kept, abs=HOLD)


@pytest.mark.sweep
def test_a_sword_in_both_hands_moves_both_arms():
    root, sword = add(preset="MANNEQUIN"), contact_shots.add_sword()
    select(sword)
    ops.hold(side="RIGHT")
    ops.hold(side="LEFT")
    assert sword.parent == joints(root)["rightHand"]
    kept = seen_from(sword, root, "leftHand")
    fingers = corners(boxes(root)["leftMiddleIntermediate"]).mean(0)
    assert np.linalg.norm((np.linalg.inv(world(sword)) @ (*fingers, 1))[:2]) < 0.04
    select(root)
    for part, target in (("rightHand", (-0.05, -0.25, 1.85)), ("leftHand", (0.15, -0.4, 1.15))):
        ops.reach(part=part, target=target)
        assert place(root, part) == approx(target, abs=0.01) and seen_from(sword, root, "leftHand") == approx(
            kept, abs=HOLD
        )
        assert_solid(root, without=[sword])


@pytest.mark.sweep
def test_a_box_is_held_between_both_palms():
    root = add(preset="MANNEQUIN")
    box = furniture.add_piece("Box", (1, 0, 0), 0, [((-0.12, -0.1, 0), (0.12, 0.1, 0.22))])
    select(box)
    ops.hold(side="BOTH")
    apart = np.linalg.norm(place(root, "leftHand") - place(root, "rightHand"))
    assert 0.23 < apart < 0.26 and corners(box).mean(0)[1] < -0.2


def pair(name, shapes=("DEFAULT", "DEFAULT")):
    roots = []
    for number, shape in enumerate(shapes):
        roots.append(add((3 * number, 1, 0), preset="MANNEQUIN"))
        ops.set_shape(shape=shape)
    roots[0].rotation_euler.z = 0.7
    select(*roots)
    ops.apply_pose(pose=name)
    return roots


@pytest.mark.sweep
@pytest.mark.parametrize("name", PAIRS)
def test_a_pose_for_two_makes_all_its_contacts(name):
    roots = pair(name, ("MAN", "WOMAN"))
    attached = [joint for root in roots for joint in joints(root).values() if joint.humangl.attached_to]
    assert len(attached) == len(PAIRS[name].holds) and roots[0].location[:] == (0, 1, 0)
    assert max(map(limit_excess, roots)) < 0.05
    assert_solid(*roots)


@pytest.mark.sweep
def test_a_rider_goes_with_the_carrier():
    carrier, rider = pair("PIGGYBACK", ("DEFAULT", "CHILD"))
    back = joints(carrier)["spine"]
    kept = seen_from(back, rider, "hips")
    carrier.location.x, carrier.rotation_euler.z = 3, 2
    assert seen_from(back, rider, "hips") == approx(kept, abs=HOLD)
    select(carrier)
    ops.reach(part="hips", target=place(carrier, "hips") + np.array((0, 0, -0.1)))
    assert seen_from(back, rider, "hips") == approx(kept, abs=HOLD)


def test_a_pose_for_two_needs_two():
    add()
    before = snapshot()
    with pytest.raises(RuntimeError, match="select two figures"):
        ops.apply_pose(pose="Hug")
    assert snapshot() == before
