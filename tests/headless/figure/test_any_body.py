"""A body that no code knows of: it has collarbones, toes, ears and a tail, and no neck, chest or hands."""

import ast
import random
from dataclasses import replace
from pathlib import Path

import addon_utils
import bpy
import numpy as np
import pytest
from bvh_writer import Family, text, truth
from pytest import approx

import humangl_addon
from humangl_addon.core.body import humanoid
from humangl_addon.core.body.body import Body, Part, paired
from humangl_addon.core.body.presets import ADULT, BODIES
from humangl_addon.core.pose.library import LIBRARY
from support import ADDON, add, bend, boxes, clear, extent, film, joints, select, slide, world

# fmt: off
IMP = Body("Imp", "For tests", 1.4, (
    Part("hips", None, (0, 0, .53), (.2, .12, .1), (0, 0, .5), "skin"),
    Part("spine", "hips", (0, 0, .64), (.17, .1, .14), (0, 0, .58), "skin"),
    Part("upperChest", "spine", (0, 0, .76), (.2, .12, .12), (0, 0, .7), "skin"),
    Part("head", "upperChest", (0, 0, .91), (.16, .16, .18), (0, 0, .83), "skin", has_face=True),
    Part("tail", "hips", (0, .12, .55), (.03, .12, .03), (0, .06, .55), "skin"),
    *paired(
        Part("Ear", "head", (.11, 0, .94), (.06, .01, .04), (.08, 0, .94), "skin"),
        Part("Shoulder", "upperChest", (.08, 0, .8), (.1, .05, .04), (.03, 0, .8), "skin"),
        Part("UpperArm", "Shoulder", (.13, 0, .71), (.05, .05, .2), (.13, 0, .8), "skin"),
        Part("LowerArm", "UpperArm", (.13, 0, .52), (.04, .04, .2), (.13, 0, .62), "skin"),
        Part("UpperLeg", "hips", (.06, 0, .385), (.08, .09, .25), (.06, 0, .5), "skin", ("", "", "leg_length")),
        Part("LowerLeg", "UpperLeg", (.06, 0, .155), (.06, .07, .23), (.06, 0, .27), "skin", ("", "", "leg_length")),
        Part("Foot", "LowerLeg", (.06, -.0125, .02), (.07, .095, .04), (.06, 0, .04), "skin"),
        Part("Toes", "Foot", (.06, -.1, .01), (.07, .05, .02), (.06, -.075, .01), "skin"),
    ),
), {"skin": (.5, .1, .1), "face": (.9, .8, .1)})
# fmt: on
SOLES = ("leftFoot", "rightFoot", "leftToes", "rightToes")


@pytest.fixture(scope="module", autouse=True)
def imp_is_a_preset():
    def enable_again():
        addon_utils.disable(ADDON, default_set=True)
        addon_utils.enable(ADDON, default_set=True)

    BODIES["IMP"] = IMP
    enable_again()
    yield
    del BODIES["IMP"]
    enable_again()


def turn(root, part):
    return world(joints(root)[part])[:3, :3]


@pytest.mark.parametrize("pose", LIBRARY)
def test_it_takes_every_library_pose(pose):
    adult, imp = add(), add(preset="IMP")
    select(adult, imp)
    bpy.ops.humangl.apply_pose(pose=pose)
    assert extent(imp)[0][2] == approx(LIBRARY[pose].lift * imp.humangl.height, abs=1e-5)
    # When it lies, each body tips until both its own hips and its own chest or elbow are on the floor.
    tipped = turn(imp, "hips") @ turn(adult, "hips").T if pose in ("LIE", "DAYDREAM", "SIDE_LIE") else np.eye(3)
    # Each body leans as far as its own arm needs to reach the table.
    if pose != "CHIN_ON_HAND":
        assert turn(imp, "upperChest") == approx(tipped @ turn(adult, "chest"), abs=1e-4)
    assert turn(imp, "tail") == approx(tipped @ turn(adult, "hips"), abs=1e-4)


def test_it_mirrors_flips_reaches_looks_and_passes_its_pose_on():
    imp, reflection = add(preset="IMP"), np.diag((-1, 1, 1, 1))
    bend(imp, leftEar=(0, 20, 30), leftShoulder=(0, -15, 0), leftToes=(-20, 0, 0), leftUpperArm=(-50, 0, 0))
    bpy.ops.humangl.mirror_pose(source="LEFT")
    for left, right in (("leftEar", "rightEar"), ("leftLowerArm", "rightLowerArm"), ("leftToes", "rightToes")):
        assert world(boxes(imp)[right]) == approx(reflection @ world(boxes(imp)[left]) @ reflection, abs=1e-5)
    bend(imp, tail=(0, 0, 40))
    tail = world(boxes(imp)["tail"])
    bpy.ops.humangl.flip_pose()
    assert world(boxes(imp)["tail"]) == approx(reflection @ tail @ reflection, abs=1e-5)
    bpy.ops.humangl.reach(part="leftHand", target=(0.25, -0.3, 1.1))
    assert (world(boxes(imp)["leftLowerArm"]) @ (0, 0, -0.5, 1))[:3] == approx((0.25, -0.3, 1.1), abs=1e-3)
    bpy.context.scene.cursor.location = (1, -3, 1.3)
    bpy.ops.humangl.look_at()
    assert -turn(imp, "head")[0, 1] == approx(0.1**0.5, abs=0.01)
    bpy.ops.humangl.copy_pose()
    adult = add()
    bpy.ops.humangl.paste_pose()
    for part in ("leftLowerArm", "rightUpperArm", "head"):
        assert turn(adult, part) == approx(turn(imp, part), abs=1e-5)


@pytest.mark.parametrize("motion", ["WALK", "RUN", "JUMP", "IDLE"])
def test_it_moves_with_its_feet_and_toes_planted(motion):
    imp = add(preset="IMP")
    imp.humangl.leg_length = 1.1
    bpy.ops.humangl.animate(motion=motion, frame_start=1, frame_end=60)
    soles = np.concatenate(list(film(imp, range(1, 61), SOLES).values()), axis=1)
    assert slide(soles) <= 0.002 and soles[..., 2].min() == approx(0, abs=0.002)
    assert motion == "IDLE" or soles[-1, :, 1].mean() < -0.5


def test_it_takes_a_capture(tmp_path):
    family, imp = Family(fps=24), add(preset="IMP")
    (tmp_path / "walk.bvh").write_text(text(family, random.Random(0)))
    bpy.ops.humangl.import_bvh(filepath=str(tmp_path / "walk.bvh"))
    assert min(corners[..., 2].min() for corners in film(imp, range(1, 38), SOLES).values()) == approx(0, abs=0.002)
    for frame in (5, 20, 30):
        bpy.context.scene.frame_set(frame)
        for part in ("leftUpperArm", "rightLowerArm", "leftUpperLeg", "head"):
            assert turn(imp, part)[:, 2] @ truth(family)[part][frame - 1, :3, 2] > np.cos(np.radians(12)), part


def test_it_exports(tmp_path):
    imp = add(preset="IMP")
    bend(imp, tail=(30, 0, 0))
    bpy.ops.humangl.apply_pose(pose="SIT")
    expected = {part: world(joint)[:3, 3] for part, joint in joints(imp).items()}
    bpy.ops.humangl.export_figure(filepath=str(tmp_path / "imp.glb"))
    clear()
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "imp.glb"))
    bpy.context.scene.frame_set(1)
    (rig,) = (obj for obj in bpy.data.objects if obj.type == "ARMATURE")
    for part, place in expected.items():
        assert (rig.matrix_world @ rig.pose.bones[part].head)[:] == approx(place, abs=1e-3), part


def test_a_saved_figure_goes_on_when_its_body_gains_parts(monkeypatch):
    def walked():
        select(root)
        bpy.ops.humangl.clear_animation()
        bpy.ops.humangl.reset_pose()
        root.humangl.height = 1.6
        bpy.ops.humangl.apply_pose(pose="KNEEL")
        kneeling = world(boxes(root)["leftHand"])
        bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=10)
        return np.append(kneeling, film(root, [10])["leftHand"])

    root = add()
    before = walked()
    gained = paired(
        Part("Shoulder", "chest", (0.06, 0, 0.82), (0.08, 0.04, 0.03), (0.02, 0, 0.82), "top"),
        Part("Toes", "leftFoot", (0.048, -0.13, 0.01), (0.06, 0.04, 0.02), (0.048, -0.11, 0.01), "shoes"),
    )
    rehung = dict(zip(humanoid.UPPER_ARMS + humanoid.TOES, humanoid.PAIRS["Shoulder"] + humanoid.FEET))
    table = [*ADULT.table[:5], *gained[::2], *ADULT.table[5:], *gained[1::2]]
    table = tuple(replace(part, parent=rehung.get(part.name, part.parent)) for part in table)
    monkeypatch.setitem(BODIES, "ADULT", replace(ADULT, table=table))
    assert len(joints(add())) == 21
    assert walked() == approx(before, abs=1e-5)


@pytest.mark.sweep
def test_only_tables_name_a_part_and_no_signature_has_a_bare_array():
    source = Path(humangl_addon.__file__).parent
    names = humanoid.PARENTS.keys() | humanoid.PAIRS.keys()
    for path in source.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        hints = [getattr(node, field, None) for node in nodes for field in ("annotation", "returns")]
        in_hints = {node for hint in hints if hint for node in ast.walk(hint)}
        assert "Array" not in {getattr(node, "id", None) for node in in_hints}, path
        if path.parent.name not in ("body", "pose_groups") and path.stem != "library":
            assert not names & {node.value for node in set(nodes) - in_hints if isinstance(node, ast.Constant)}, path
