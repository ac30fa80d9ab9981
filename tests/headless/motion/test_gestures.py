"""Gestures over beats, measured on the joints as Blender plays them."""

import bpy
import joint_ranges
import numpy as np
import pytest
from ground_support import turns
from mathutils import Vector

from support import add, angle_between, box, empty, joints

ops = bpy.ops.humangl
FIRST, LAST = 10, 70
LEGS = ("leftUpperLeg", "leftLowerLeg", "rightUpperLeg", "rightLowerLeg")


def gesture(kind, **options):
    ops.add_gesture(kind=kind, frame_start=FIRST, frame_end=LAST, **options)


def on(frame, root):
    bpy.context.scene.frame_set(frame)
    return {name: joint.matrix_world.copy() for name, joint in joints(root).items()}


def largest_turn(root, frames):
    parts, played = joints(root).values(), []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        played.append([joint.matrix_basis.to_quaternion() for joint in parts])
    return turns(np.array(played)).max()


def degrees_off(origin, direction, target):
    return np.degrees(direction.angle(target.matrix_world.translation - origin))


@pytest.mark.parametrize("preset", ["MANNEQUIN", "ADULT", "CLASSIC"])
@pytest.mark.parametrize("kind", ["WAVE", "POINT", "LOOK", "NOD", "REACH", "POSE"])
def test_it_eases_in_and_out_over_a_walk_and_leaves_the_legs_alone(kind, preset):
    empty("Mark", location=(0, -4, 0))
    empty("Thing", location=(1, -1.5, 1.2))
    root = add(preset=preset)
    ops.add_beat(kind="WALK", target="Mark")
    frames = (FIRST, FIRST + 1, 40, LAST - 1, LAST)
    before = [on(frame, root) for frame in frames]
    gesture(kind, **{"POSE": {"pose": "Salute"}, "WAVE": {}, "NOD": {}}.get(kind, {"target": "Thing"}))
    changes = [
        {name: np.degrees(angle_between(old[name], new)) for name, new in on(frame, root).items()}
        for frame, old in zip(frames, before)
    ]
    assert max(changes[2][name] for name in LEGS) < 0.1
    at_first, after_it, in_the_middle, before_last, at_last = (max(each.values()) for each in changes)
    assert max(at_first, at_last) < 0.1 and max(after_it, before_last) < 10 and in_the_middle > 3
    assert largest_turn(root, range(FIRST - 1, LAST + 2)) <= 35
    assert max(joint_ranges.worst_while_playing(root, range(FIRST, LAST, 2), bpy.context.scene).values()) < 0.05


def test_a_wave_swings_a_raised_hand_from_side_to_side():
    root = add(preset="MANNEQUIN")
    gesture("WAVE", region="LEFT_ARM")
    hands = np.array([on(frame, root)["leftHand"].translation for frame in range(24, 58)])
    assert hands[:, 2].min() > 1.45 and np.ptp(hands[:, 0]) > 0.1
    assert (np.diff(np.sign(np.diff(hands[:, 0]))) != 0).sum() >= 5


def test_the_eyes_follow_a_moving_thing_and_find_it_again_when_it_passes_behind():
    bird = empty("Bird")
    for frame in range(1, 130):
        angle = (frame - 35) / 20
        bird.location = (3 * np.sin(angle), -3 * np.cos(angle), 2.2)
        bird.keyframe_insert("location", frame=frame)
    root = add(preset="MANNEQUIN")
    ops.add_gesture(kind="LOOK", target="Bird", frame_start=1, frame_end=130)
    for frame in range(15, 62, 4):
        head = on(frame, root)["head"]
        eyes = box(joints(root)["head"]).matrix_world.translation
        assert degrees_off(eyes, head.to_3x3() @ Vector((0, -1, 0)), bird) < 2
    assert largest_turn(root, range(1, 131)) < 10


@pytest.mark.parametrize(("place", "side"), [((3, -2, 2.5), "left"), ((-4, 0, 0.2), "right"), ((0, -5, 1), "right")])
def test_it_points_with_the_arm_on_that_side(place, side):
    thing, root = empty("Thing", location=place), add(preset="MANNEQUIN")
    gesture("POINT", target="Thing")
    posed = on(40, root)
    shoulder, finger = (posed[side + part].translation for part in ("UpperArm", "IndexDistal"))
    assert degrees_off(shoulder, finger - shoulder, thing) < 5


@pytest.mark.parametrize("place", [(-0.2, -0.45, 1.2), (-0.2, -0.8, 1.1), (-0.3, -0.3, 1.8)])
def test_it_reaches_with_its_palm_and_bends_if_it_must(place):
    thing, root = empty("Thing", location=place), add(preset="MANNEQUIN")
    gesture("REACH", target="Thing")
    on(40, root)
    assert (box(joints(root)["rightHand"]).matrix_world.translation - thing.location).length < 0.04
