"""Posing a figure by mouse alone."""

import random

import bpy
import numpy as np
import pytest
from mathutils import Vector
from pytest import approx
from skinned_rigs import Person

from inside import driver, stage
from support import FRONT, add, boxes, channels, euler, joints, keys, limit_excess, select, world

SIDE = euler(90, 0, 90)


def root():
    return bpy.data.objects["Adult"]


def centre(part):
    return Vector(world(boxes(root())[part])[:3, 3])


def pull(part, by):
    driver.drag(driver.on_screen(centre(part)), driver.on_screen(centre(part) + Vector(by)))


def bend_of(part):
    return np.degrees(joints(root())[part].rotation_quaternion.to_euler().x)


@pytest.fixture(autouse=True)
def figure_and_tool(quiet_window):
    add()
    select()
    driver.use_tool("humangl.pose_tool")
    driver.look(FRONT, (0, 0, 1), 3.5, "ORTHO")


def test_the_box_under_the_cursor_lights_up(screen):
    def brightness(part):
        x, y = driver.on_screen(centre(part))
        return int(screen()[y - driver.region().y + 5, x - driver.region().x + 5].sum())

    driver.move(driver.on_screen((0.8, 0, 1)))
    chest, thigh = brightness("chest"), brightness("leftUpperLeg")
    driver.move(driver.on_screen(centre("chest")))
    assert (brightness("chest") > chest + 40, brightness("leftUpperLeg")) == (True, thigh)
    driver.move(driver.on_screen((0.8, 0, 1)))
    assert brightness("chest") == chest


def test_sitting_and_pointing_by_mouse_alone(undo_point):
    undo_point()
    feet, wrist = centre("leftFoot"), world(joints(root())["rightHand"])[:3, 3]
    pull("rightHand", (-0.4, 0, 0.6))
    assert world(joints(root())["rightHand"])[:3, 3] == approx(wrist + np.array((-0.4, 0, 0.6)), abs=0.01)
    pull("hips", (0, 0, -0.42))
    assert centre("leftFoot")[:] == approx(feet[:], abs=1e-3)
    assert bend_of("leftLowerLeg") > 80 and bend_of("leftUpperLeg") < -60
    head = centre("head")
    pull("head", (-0.2, 0, -0.04))
    assert centre("head").x == approx(head.x - 0.2, abs=0.015) and centre("leftFoot")[:] == approx(feet[:], abs=1e-3)
    assert len(bpy.data.objects) == 35
    for _ in range(3):
        assert joints(root())["rightUpperArm"].rotation_quaternion.w < 1
        driver.tap("Z", ctrl=True)
    assert all(joint.rotation_quaternion.w == 1 for joint in joints(root()).values())


def test_a_limb_follows_the_cursor_and_a_knee_never_bends_backwards():
    pull("leftUpperArm", (0.5, 0, 0.15))
    assert centre("leftHand").x > 0.7
    driver.look(SIDE, (0, 0, 1), 3.5, "ORTHO")
    pull("leftLowerLeg", (0, -0.3, 0))
    assert bend_of("leftLowerLeg") == approx(0, abs=0.01)
    pull("leftLowerLeg", (0, 0.22, 0.22))
    assert bend_of("leftLowerLeg") == approx(90, abs=5)


def test_ctrl_drag_turns_a_hand_instead_of_moving_it():
    driver.move(driver.on_screen(centre("leftHand")))
    driver.send("LEFT_CTRL", "PRESS", ctrl=True)
    driver.send("LEFTMOUSE", "PRESS", ctrl=True)
    driver.move_by(0, 20, ctrl=True)
    driver.move_by(0, 20, ctrl=True)
    driver.release()
    assert (bend_of("leftHand"), bend_of("leftLowerArm")) == approx((np.degrees(-0.4), 0), abs=0.01)


def test_the_chest_leans_after_the_cursor_and_the_hips_tilt_over_planted_feet():
    driver.look(SIDE, (0, 0, 1), 3.5, "ORTHO")
    feet, grip = world(joints(root())["leftFoot"]), centre("chest") + Vector((0, -0.09, 0.05))
    driver.drag(driver.on_screen(grip), driver.on_screen(grip + Vector((0, -0.15, -0.04))))
    assert bend_of("spine") + bend_of("chest") > 15 and abs(world(joints(root())["chest"])[1, 0]) < 0.05
    select(root())
    bpy.ops.humangl.reset_pose()
    driver.look(FRONT, (0, 0, 1), 3.5, "ORTHO")
    driver.move(driver.on_screen(centre("hips")))
    driver.send("LEFT_CTRL", "PRESS", ctrl=True)
    driver.send("LEFTMOUSE", "PRESS", ctrl=True)
    driver.move_by(0, -20, ctrl=True)
    driver.move_by(0, -20, ctrl=True)
    driver.release()
    assert bend_of("hips") == approx(np.degrees(0.4), abs=0.1) and world(joints(root())["leftFoot"]) == approx(
        feet, abs=1e-3
    )
    assert centre("head").y > -0.15, "a plank would have it at -0.27"


def test_an_elbow_is_aimed_without_moving_the_hand():
    select(root())
    bpy.ops.humangl.reach(part="leftHand", target=(0.1, -0.35, 1.3))
    wrist, elbow = (world(joints(root())[part])[:3, 3] for part in ("leftHand", "leftLowerArm"))
    pull("leftUpperArm", (0.12, 0, 0.1))
    assert world(joints(root())["leftHand"])[:3, 3] == approx(wrist, abs=1e-3)
    assert world(joints(root())["leftLowerArm"])[2, 3] > elbow[2] + 0.1


def test_the_wheel_pushes_in_depth_and_a_wall_hides_the_figure():
    wrist = world(joints(root())["leftHand"])[:3, 3]
    driver.move(driver.on_screen(centre("leftHand")))
    driver.press()
    driver.move_by(10, 40)
    driver.move_by(10, 40)
    for _ in range(6):
        driver.send("WHEELDOWNMOUSE", "PRESS")
    driver.release()
    assert world(joints(root())["leftHand"])[1, 3] == approx(wrist[1] - 6 * 0.02 * 1.75, abs=0.005)
    with driver.in_viewport():
        bpy.ops.mesh.primitive_cube_add(location=(0, -1, 1), scale=(2, 0.05, 2))
    before = channels(joints(root()).values())
    pull("rightHand", (-0.2, 0, 0.3))
    assert channels(joints(root()).values()) == before


def test_a_finger_bends_within_its_limits():
    bpy.data.batch_remove(list(bpy.data.objects))
    add(preset="MANNEQUIN").name = "Adult"
    driver.look(FRONT, centre("leftHand"), 0.6, "ORTHO")
    tip, hand = centre("leftIndexDistal"), world(joints(root())["leftHand"])
    grip = tip + Vector((0, 0, -0.006))
    driver.drag(driver.on_screen(grip), driver.on_screen(grip + Vector((-0.04, 0, 0.03))))
    assert (centre("leftIndexDistal") - tip).x == approx(-0.037, abs=0.006)
    assert (world(joints(root())["leftHand"]) == hand).all() and limit_excess(root()) < 0.05


def test_esc_restores_and_a_finished_drag_is_auto_keyed(keys_everything):
    before = channels(joints(root()).values())
    driver.move(driver.on_screen(centre("leftFoot")))
    driver.press()
    driver.move_by(10, 40)
    driver.move_by(10, 40)
    assert bend_of("leftLowerLeg") > 30
    driver.tap("ESC")
    driver.release()
    assert channels(joints(root()).values()) == before and not bpy.data.actions
    pull("leftFoot", (0.1, 0, 0.3))
    assert keys(joints(root())["leftLowerLeg"])


def test_random_drags_never_pass_a_limit():
    rng = random.Random(5)
    driver.look(stage.THREE_QUARTERS, (0, 0, 1), 4.5)
    for part in [*joints(root())] * 2:
        # A figure whose feet are off the floor goes wherever its hips are pulled.
        driver.region().data.view_location = centre("hips")
        driver.region().data.update()
        x, y = driver.on_screen(centre(part))
        driver.move((x, y))
        driver.press()
        driver.move_by(rng.randint(-200, 200), rng.randint(-200, 200))
        assert driver.window().modal_operators[0].bl_idname == "HUMANGL_OT_grab"
        driver.release()
        assert limit_excess(root()) < 0.05, part


def test_picking_a_thumbnail_applies_the_pose_as_one_undo_step(undo_point):
    select(root())
    undo_point()
    driver.show_sidebar("POSE")
    x, y = driver.find_button("apply_pose", across=0.7, below=driver.TASK_TOP)
    driver.click((x - driver.region("UI").width // 2, y))
    driver.move_by(0, -20)
    driver.tap("DOWN_ARROW")
    driver.tap("RET")
    assert any(joint.rotation_quaternion.w < 1 for joint in joints(root()).values())
    assert bpy.context.window_manager.operators[-1].bl_idname == "HUMANGL_OT_apply_pose"
    driver.move(driver.middle())
    driver.tap("Z", ctrl=True)
    assert all(joint.rotation_quaternion.w == 1 for joint in joints(root()).values())


def test_a_hand_follows_the_cursor_in_an_orthographic_camera_and_a_miss_moves_nothing():
    camera = stage.add_camera(FRONT, (0, 0, 1), 6).data
    camera.type, camera.ortho_scale = "ORTHO", 4
    driver.region().data.view_perspective = "CAMERA"
    driver.redraw()
    wrist = world(joints(root())["leftHand"])[:3, 3]
    pull("leftHand", (0.3, 0, 0.4))
    assert world(joints(root())["leftHand"])[:3, 3] == approx(wrist + np.array((0.3, 0, 0.4)), abs=0.015)
    select(root())
    driver.drag(driver.on_screen((-1, 0, 1)), driver.on_screen((-1.3, 0, 1.3)))
    assert root().location[:] == (0, 0, 0)


@pytest.mark.parametrize("tool", ["humangl.pose_tool", "humangl.rotate_tool"])
def test_a_drag_during_playback_stops_it_and_is_kept(tool):
    select(boxes(root())["head"])
    bpy.ops.humangl.key_pose()
    driver.use_tool(tool)
    with driver.in_viewport():
        bpy.ops.screen.animation_play()
    x, y = driver.on_screen(centre("head"))
    driver.drag((x, y), (x + 40, y))
    driver.tick(5)
    assert not driver.window().screen.is_animation_playing
    if tool == "humangl.rotate_tool":
        assert joints(root())["head"].rotation_quaternion.angle == approx(0.4, abs=1e-4)
    else:
        assert driver.on_screen(centre("head"))[0] == approx(x + 40, abs=2)


def test_the_skin_of_a_character_is_grabbed_and_undo_gives_its_pose_back(undo_point):
    armature = Person(frozenset({"fingers"})).build()
    select(root())
    bpy.ops.humangl.use_character(target=armature.name)
    select()
    undo_point()

    def wrist():
        bpy.context.view_layer.update()
        return bpy.data.objects["Person"].pose.bones["hand_r"].head.copy()

    start = wrist()
    palm = start + Vector((0, 0, -0.04))
    driver.drag(driver.on_screen(palm), driver.on_screen(palm + Vector((-0.3, 0, 0.5))))
    assert wrist()[:] == approx((start + Vector((-0.3, 0, 0.5)))[:], abs=0.01)
    assert bpy.context.active_object == joints(root())["rightHand"]
    driver.tap("Z", ctrl=True)
    assert wrist()[:] == approx(start[:], abs=1e-5)
