"""The Pose tool with collision: random drags, sliding, limits, lift-off, and poses with contacts."""

from random import Random

import bpy
import drags
import numpy as np
import pytest
from mathutils import Vector
from pytest import approx
from solid_checks import MAX_DEPTH, Solids, assert_solid

from humangl_addon.core.body.shape_presets import SHAPES
from humangl_addon.core.ik.linkage import Linkage
from humangl_addon.core.pose.body_collision import Collision
from humangl_addon.scene.figure.figures import figure_of
from humangl_addon.scene.pose import attachments
from humangl_addon.scene.pose.posing import Poser
from humangl_addon.scene.pose.supports import Setting
from inside import contact_shots, driver, shots, stage
from support import add, boxes, channels, corners, euler, joints, limit_excess, select, world

HOLD = 0.002


@pytest.fixture(autouse=True)
def window(quiet_window):
    pass


def place(root, part):
    return world(joints(root)[part])[:3, 3]


def attached(*roots):
    return [each for root in roots for each in attachments.in_place(figure_of(root))]


def assert_holds(held):
    bpy.context.view_layer.update()
    for each in held:
        point = each.joint.matrix_world @ Vector(each.joint.humangl.attached_point)
        assert (point - each.target.matrix_world @ Vector(each.joint.humangl.attached_place)).length < HOLD, each


@pytest.mark.sweep
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("preset", ["MANNEQUIN", "ADULT"])
def test_random_drags_in_a_furnished_room(preset, shape, request):
    random, count = Random(f"{preset} {shape}"), request.config.getoption("--drags")
    for number in range(count):
        if number % 10 == 0:
            stage.clear()
            root = drags.furnished_figure(preset, shape)
            solids = Solids(root)
        held = attached(root)
        part, _ = drags.random_drag(root, random)
        assert solids.deepest()[0] <= MAX_DEPTH and limit_excess(root) < 0.05, (number, part, solids.deepest())
        assert_holds([each for each in held if attachments.stored_on(each.joint) == each])


@pytest.mark.sweep
@pytest.mark.parametrize("preset", ["MANNEQUIN", "ADULT"])
def test_a_hand_slides_onto_the_front_of_the_chest_with_no_pop(preset):
    root = add(preset=preset)
    drags.look_from(1.57, 0, (0, 0, 1.1), 3)
    head, turns = place(root, "head"), []
    drags.drag_to(
        root, "leftHand", (0, 0, 1.22), pixels_per_move=1, after_move=lambda grab: turns.append(grab._pose.rotations)
    )
    cosines = np.abs((np.array(turns[1:]) * turns[:-1]).sum(-1)).min()
    assert np.degrees(2 * np.arccos(cosines)) <= 5
    wrist = place(root, "leftHand")
    assert wrist[1] < -0.1 and abs(wrist[0]) < 0.05 and np.linalg.norm(place(root, "head") - head) < 0.03
    assert_solid(root)


def test_ctrl_lays_a_palm_on_the_chest_where_it_stays_until_it_is_dragged_off():
    stage.add_block("Wall", (-2, 0.8, 0), (2, 0.9, 2.4))
    root = add(preset="MANNEQUIN")
    shots.look(1.57, 0, (0, 0, 1.1), 3)
    head = place(root, "head")
    shots.pull(root, "leftHand", contact_shots.point_on(root, "chest", (-0.1, -0.5, 0)), lands=True)
    assert [(each.part, each.target) for each in attached(root)] == [("leftHand", boxes(root)["chest"])]
    assert np.linalg.norm(place(root, "head") - head) < 0.03
    held = attached(root)
    shots.pull(root, "head", shots.middle(root, "head") + Vector((0.2, 0, -0.03)))
    assert_holds(held)
    shots.pull(root, "leftHand", (0.6, -0.2, 1.2))
    assert not attached(root) and not joints(root)["leftHand"].humangl.attached_to


def test_a_post_stops_a_hand_until_it_is_pulled_hard():
    stage.add_block("Post", (0.33, -0.4, 0), (0.36, 0.4, 1.15))
    root = add()
    drags.look_from(1.57, 0, (0, 0, 1.1), 3)
    drags.drag_to(root, "leftHand", (0.37, 0, 0.85), pixels_per_move=6)
    assert_solid(root)
    assert place(root, "leftHand")[0] < 0.33 or abs(place(root, "leftHand")[1]) > 0.4
    drags.drag_to(root, "leftHand", (0.7, 0, 1.45), pixels_per_move=6)
    assert place(root, "leftHand")[0] > 0.55
    assert_solid(root)


def test_the_hips_lift_a_kicking_figure_off_the_floor():
    root = add(preset="MANNEQUIN")
    bpy.ops.humangl.apply_pose(pose="KICK")
    drags.look_from(1.57, 1.57, (0, 0, 1.2), 4)
    before = world(joints(root)["hips"])
    drags.drag_to(root, "hips", shots.middle(root, "hips") + Vector((0, 0, 0.6)), pixels_per_move=8)
    after = world(joints(root)["hips"])
    assert after[2, 3] - before[2, 3] == approx(0.6, abs=0.02) and after[:3, :3] == approx(before[:3, :3], abs=0.05)
    assert corners(boxes(root)["leftFoot"])[:, 2].min() > 0.5


def test_a_joint_at_its_limit_lights_up(screen):
    def is_orange():
        red, green, blue = screen().astype(int).transpose(2, 0, 1)
        return ((red > 235) & (green > 90) & (green < 190) & (blue < 80)).sum() > 40

    root = add()
    select()
    shots.look(1.57, 1.57, (0, 0, 1))
    driver.move(shots.spot_on(root, "leftLowerLeg"))
    driver.press()
    driver.move_by(12, 0)
    driver.move_by(12, 0)
    assert not is_orange()
    driver.move_by(-70, 0)
    assert is_orange()
    driver.tap("ESC")
    driver.release()
    assert not is_orange()


def test_an_arm_that_has_jumped_into_a_wall_is_noticed():
    stage.add_block("Wall", (0.4, -2, 0), (2, 2, 2.4))
    poser = Poser(figure_of(add(preset="MANNEQUIN")))
    linkage = Linkage(poser.skeleton, poser.start, [], True)
    collision = Collision(linkage, Setting(bpy.context, poser).surroundings)
    raised = [
        poser.start.changed({arm: np.array(euler(0, y, 0))})
        for arm, y in (("leftUpperArm", -90), ("rightUpperArm", 90))
    ]
    assert [collision.pierces_the_set(linkage.state_of(pose)) for pose in raised] == [True, False]


@pytest.mark.parametrize(("part", "landed"), [("chest", "chest"), ("leftUpperLeg", "leftLowerLeg")])
def test_the_back_lands_on_a_wall_and_a_knee_on_a_step(part, landed):
    wall = stage.add_block("Wall", (-2, 0.3, 0), (2, 0.4, 2.4))
    step = stage.add_block("Step", (-0.02, -0.7, 0), (0.5, -0.25, 0.5))
    root = add(preset="MANNEQUIN")
    drags.look_from(1.2, 0.9, (0, 0, 1), 3.5)
    drags.drag_to(root, part, (0, 0.3, 1.28) if part == "chest" else (0.12, -0.4, 0.5), lands=True)
    assert [(each.part, each.target) for each in attached(root)] == [(landed, wall if part == "chest" else step)]
    assert_solid(root)


def test_moving_a_table_with_g_takes_the_hand_along_and_undo_and_redo_agree(undo_point):
    root = shots.table()
    driver.use_tool("builtin.select_box")
    names, before = (root.name, attached(root)[0].target.name), channels(joints(root).values())
    select(bpy.data.objects[names[1]])
    undo_point()
    for confirms in (False, True):
        driver.move(driver.middle())
        driver.tap("G")
        driver.tap("Z")
        driver.move_by(0, 12)
        driver.tick(2)
        assert channels(joints(root).values()) != before and attached(root)
        driver.tap("RET" if confirms else "ESC")
        driver.tick(2)
        assert (channels(joints(root).values()) == before) != confirms
    moved = channels(joints(root).values())
    for shift, expected in ((False, before), (True, moved)):
        driver.tap("Z", ctrl=True, shift=shift)
        driver.tick(2)
        assert channels(joints(bpy.data.objects[names[0]]).values()) == expected and attached(
            bpy.data.objects[names[0]]
        )


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("shot", "contacts", "shape"),
    [
        (contact_shots.chin_on_hand, 3, "WOMAN"),
        (contact_shots.cross_legged, 1, "TEEN"),
        (contact_shots.sword_swung, 1, "HERO"),
        (contact_shots.hug, 3, "MAN"),
        (contact_shots.piggyback, 3, "MAN"),
    ],
)
def test_a_pose_with_contacts_takes_five_drags_and_outlasts_a_new_shape(shot, contacts, shape):
    shot()
    roots = [obj for obj in bpy.data.objects if obj.type == "EMPTY" and obj.humangl.role == "ROOT"]
    held, swords = attached(*roots), [obj for obj in bpy.data.objects if obj.name == "Sword"]
    assert len(held) == contacts
    assert_solid(*roots, without=swords)
    if shot is contact_shots.cross_legged:
        assert place(roots[0], "leftFoot")[0] < 0 < place(roots[0], "rightFoot")[0]
        assert place(roots[0], "leftLowerLeg")[0] > 0.25 and place(roots[0], "rightLowerLeg")[0] < -0.25
    for root in roots:
        select(root)
        bpy.ops.humangl.set_shape(shape=shape if root.humangl.height > 1.5 else "TEEN")
        assert_holds(held)
