import random
from collections import Counter

import bpy
import numpy as np
import pytest
from bvh_writer import Family, text
from mathutils import Matrix, Vector
from mathutils.bvhtree import BVHTree
from pytest import approx

from support import (
    add,
    bend,
    boxes,
    corners,
    curves,
    extent,
    film,
    joints,
    keys,
    largest_turn,
    limit_excess,
    random_rotation,
    random_vector,
    slide,
    world,
)

SHAPES = ["DEFAULT", "MAN", "WOMAN", "CHILD", "HERO", "HEAVY", "ELDERLY", "TEEN", "CHIBI"]
SOLES = ("leftFoot", "rightFoot", "leftToes", "rightToes")


def mannequin(shape="DEFAULT"):
    root = add(preset="MANNEQUIN")
    bpy.ops.humangl.set_shape(shape=shape)
    return root


def degrees_about(axis, joint):
    return np.degrees(2 * np.arcsin(curves(joint)[:, axis + 1]))


def test_it_has_52_smooth_parts_that_fill_their_unit_cubes_and_face_outwards():
    root = mannequin()
    meshes = [each.data for each in boxes(root).values()]
    assert len(meshes) == 52 and joints(add()).keys() < joints(root).keys()
    assert 15_000 < sum(len(face.vertices) - 2 for mesh in meshes for face in mesh.polygons) < 17_000
    for mesh in meshes:
        points = np.array([vertex.co for vertex in mesh.vertices])
        assert (*points.min(0), *points.max(0)) == approx((-0.5,) * 3 + (0.5,) * 3, abs=1e-6)
        assert all(face.use_smooth for face in mesh.polygons) and not mesh.validate()
        assert sum(face.center.dot(face.normal) * face.area for face in mesh.polygons) / 3 > 0.15, "its volume"
    assert [limit[2] for limit in extent(root)] == approx([0, 1.75], abs=1e-5)


def test_each_part_follows_an_independent_chain():
    rng, root = random.Random(0), mannequin()
    parts, own = joints(root), boxes(root)
    rest = {name: (world(joint)[:3, 3], world(own[name])[:3, 3]) for name, joint in parts.items()}
    chain = {root: Matrix()}
    for name in sorted(parts, key=lambda name: -len(parts[name].children_recursive)):
        joint, (at, centre) = parts[name], rest[name]
        above = rest[joint.parent.humangl.part][0] if joint.parent != root else 0
        move, turn, scale = random_vector(rng, -0.1, 0.1), random_rotation(rng), random_vector(rng, 0.8, 1.2)
        joint.location, joint.rotation_quaternion, joint.scale = move, turn, scale
        chain[joint] = chain[joint.parent] @ Matrix.LocRotScale(Vector(at - above) + Vector(move), turn, scale)
        sized = Matrix.LocRotScale(centre - at, None, joint.humangl.size)
        assert world(own[name]) == approx(np.array(chain[joint] @ sized), abs=2e-5), name


@pytest.mark.parametrize("shape", SHAPES)
def test_no_joint_opens_a_gap_at_full_bend(shape):
    root = mannequin(shape)
    # At zero the bust is wholly inside the chest, so their surfaces do not cross.
    root.humangl.bust = 0.5
    bends = {"spine": (45, 0, 0), "chest": (35, 0, 0), "neck": (22, 0, 0), "head": (23, 0, 0)}
    bends |= {"leftShoulder": (0, -40, 0), "leftUpperArm": (0, -140, 0), "leftLowerArm": (-150, 0, 0)}
    bends |= {"leftHand": (0, 80, 0), "leftUpperLeg": (-125, 0, 0), "leftLowerLeg": (135, 0, 0)}
    bends |= {"leftFoot": (50, 0, 0), "leftToes": (-70, 0, 0), "leftThumbDistal": (85, 0, 0)}
    bend(root, **bends, leftIndexProximal=(0, 95, 0), leftIndexIntermediate=(0, 110, 0), leftIndexDistal=(0, 80, 0))
    trees = {
        each.parent: BVHTree.FromPolygons(corners(each).tolist(), [face.vertices[:] for face in each.data.polygons])
        for each in boxes(root).values()
    }
    assert [
        joint.name for joint in trees if joint.parent in trees and not trees[joint].overlap(trees[joint.parent])
    ] == []


@pytest.mark.sweep
def test_man_woman_and_child_differ_in_outline_whatever_their_height():
    def outline(shape):
        root = mannequin(shape)
        width = {name: np.ptp(corners(each)[:, 0]) for name, each in boxes(root).items()}
        shoulders = 2 * corners(boxes(root)["leftUpperArm"])[:, 0].max()
        heads = root.humangl.height / np.ptp(corners(boxes(root)["head"])[:, 2])
        return shoulders / width["hips"], width["spine"] / width["hips"], heads

    man, woman, child = map(outline, SHAPES[1:4])
    assert man[0] > 1.6 and woman[0] < 1.3 and woman[1] < 0.65 and man[1] > 0.8
    assert child[2] < 6 < 7.3 < min(man[2], woman[2])


@pytest.mark.sweep
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("motion", ["WALK", "RUN", "JUMP", "IDLE"])
def test_its_real_soles_stay_planted_and_its_toes_bend_at_push_off(motion, shape):
    root = mannequin(shape)
    bpy.ops.humangl.animate(motion=motion, frame_start=1, frame_end=60)
    soles = np.concatenate(list(film(root, range(1, 61), SOLES).values()), axis=1)
    assert slide(soles) <= 0.002 and soles[..., 2].min() == approx(0, abs=0.002)
    assert motion != "WALK" or soles[..., 2].min(1).max() <= 0.002
    assert motion == "IDLE" or degrees_about(0, joints(root)["leftToes"]).min() < -25
    assert limit_excess(root) < 0.1 and largest_turn(root) < 60


def test_its_hands_hang_relaxed_on_one_key():
    root = mannequin()
    bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=30)
    finger = joints(root)["rightMiddleIntermediate"]
    assert Counter(map(len, keys(finger).values())).keys() == {1}
    assert -40 < degrees_about(1, finger)[0] < -10


@pytest.mark.sweep
def test_the_collarbone_rises_with_the_arm_and_comes_down_again():
    root = mannequin()
    socket = joints(root)["leftUpperArm"]
    level = world(socket)[2, 3]
    for target, (least, most) in (((0.3, -0.1, 2), (0.04, 0.09)), ((0.25, -0.1, 0.95), (-0.002, 0.002))):
        bpy.ops.humangl.reach(part="leftHand", target=target)
        assert world(joints(root)["leftHand"])[:3, 3] == approx(target, abs=1e-3)
        assert least < world(socket)[2, 3] - level < most
    bpy.ops.humangl.apply_pose(pose="T")
    assert world(socket)[2, 3] > level + 0.01 and world(socket)[:3, 2] == approx((-1, 0, 0), abs=1e-4)


@pytest.mark.sweep
def test_it_takes_a_capture_and_a_resize_with_its_soles_on_the_floor(tmp_path):
    root = mannequin()
    (tmp_path / "walk.bvh").write_text(text(Family(fps=24), random.Random(0)))
    bpy.ops.humangl.import_bvh(filepath=str(tmp_path / "walk.bvh"))
    root.humangl.waist, root.humangl.height = 0.8, 1.5
    soles = np.concatenate(list(film(root, range(1, 38), SOLES).values()), axis=1)
    assert soles[..., 2].min(1) == approx(0, abs=0.003)


def test_its_armature_rests_in_a_flat_handed_t_pose():
    root = mannequin()
    bpy.ops.humangl.apply_pose(pose="WAVE")
    bpy.ops.humangl.make_armature()
    rig = bpy.context.active_object
    assert {bone.name for bone in rig.data.bones} >= joints(root).keys()
    for name in ("leftShoulder", "leftLowerArm", "leftMiddleDistal"):
        assert rig.data.bones[name].matrix_local.col[1][:3] == approx((1, 0, 0), abs=1e-5)
    for name, joint in joints(root).items():
        assert rig.pose.bones[name].head[:] == approx(world(joint)[:3, 3], abs=1e-4)
