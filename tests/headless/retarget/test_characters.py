"""A figure's motion on other people's armatures. $HUMANGL_RIGS names a folder with three real ones."""

import os
from pathlib import Path

import bpy
import numpy as np
import pytest
from character_support import (
    ARM,
    LEG,
    REAL_RIGS,
    RIGIFY,
    SIDES,
    Comparison,
    degrees_between,
    direct_a_shot,
    figure_film,
    limb_error,
    lowest_skin,
)
from ground_support import Set
from mathutils import Vector
from random_rigs import USUAL, Rig

import support
from support import add, joints, seeds, select

ops = bpy.ops.humangl
WALK = range(1, 37)


def walker(preset="ADULT", **options):
    root = add(preset=preset, **options)
    ops.animate(motion="WALK", frame_start=WALK[0], frame_end=WALK[-1])
    return root


def bones_of(rig):
    return {side + part: rig.name_of(side + part) for side in SIDES for part in ARM + LEG}


def applied(root, armature, bones, frames=WALK, **options):
    select(root)
    assert ops.apply_to_armature(target=armature.name, **options) == {"FINISHED"}
    return Comparison.of(root, armature, bones, frames)


def check(result, turn=None, legs=5):
    assert result.error(ARM, turn) < 0.1
    assert result.error(LEG, turn) < legs
    assert result.drift() < 0.002
    assert result.stretch() < 1e-3


def check_wave(result, armature, bones):
    """With no twist bones, the waving upper arm rolls less than the figure's 100°, and only while it is up."""
    assert result.twist(but="rightUpperArm") < 5
    rolls = result.twists()["rightUpperArm"]
    assert rolls[:10].max() < 5 and rolls[60:].max() < 5 and rolls.max() < 40
    bpy.context.scene.frame_set(35)
    _, twist = armature.pose.bones[bones["rightUpperArm"]].matrix_basis.to_quaternion().to_swing_twist("Y")
    assert 45 < abs(np.degrees(twist)) < 75


def error_on_the_way_back(root, armature, result, frames):
    back = add(preset=root.humangl.preset)
    bpy.context.scene.frame_set(frames[0])
    ops.retarget(source=armature.name)
    film = figure_film(back, frames)
    # An import starts facing ahead.
    lefts = [(each["leftUpperLeg"] - each["rightUpperLeg"])[:, :2, 3] @ (1, 1j) for each in (film, result.figure)]
    turn = np.array(support.euler(0, 0, np.angle((lefts[0] / lefts[1]).mean(), deg=True)).to_matrix())
    return max(limb_error(film, result.figure, limb, turn) for limb in (ARM, LEG))


@pytest.mark.parametrize("seed", seeds(10))
def test_random_rigs_walk_as_the_figure_does(seed):
    rig = Rig.random(seed, without=["no hands"])
    armature, root = rig.armature(), walker(("ADULT", "MANNEQUIN")[seed % 2])
    for bone in armature.pose.bones:
        bone.rotation_mode = support.MODES[seed % len(support.MODES)]
    result = applied(root, armature, bones_of(rig))
    check(result, rig.stage[:3, :3])
    heights = np.minimum(*(result.character[side + "Foot"][:, 2, 3] for side in SIDES))
    assert heights.min() == pytest.approx(result.rest["leftFoot"][2, 3], abs=0.003)
    ours, theirs = (
        np.linalg.norm(np.ptp(f["leftUpperLeg"][:, :2, 3], axis=0)) for f in (result.character, result.figure)
    )
    leg = np.linalg.norm((result.rest["leftUpperLeg"] - result.rest["leftFoot"])[:3, 3])
    figures_leg = sum(joints(root)[part].delta_location.length for part in ("leftLowerLeg", "leftFoot"))
    assert ours / theirs == pytest.approx(leg / figures_leg, rel=0.03)


def test_a_rig_with_no_hands_points_its_forearms_as_the_figure_does():
    rig = Rig(traits=frozenset({"root", "collars", "toes", "skin", "no hands"}), arms=45)
    armature, root = rig.armature(), walker("MANNEQUIN")
    ops.apply_to_armature(target=armature.name)
    bpy.context.scene.frame_set(9)
    for side in SIDES:
        ours = np.subtract(*(support.world(joints(root)[side + part])[:3, 3] for part in ("Hand", "LowerArm")))
        theirs = np.array(armature.pose.bones[rig.name_of(side + "LowerArm")].vector)
        assert degrees_between(ours, theirs) < 0.1


def test_a_directed_shot_goes_out_untwisted_and_comes_back():
    rig = Rig(arms=45, scale=0.01, up="Y")
    armature, root = rig.armature(), add(preset="MANNEQUIN")
    frames = direct_a_shot()
    result = applied(root, armature, bones_of(rig), frames)
    check(result)
    check_wave(result, armature, bones_of(rig))
    assert error_on_the_way_back(root, armature, result, frames) < 3


@pytest.mark.parametrize("name", REAL_RIGS)
@pytest.mark.sweep
def test_real_characters(name):
    path = Path(os.environ.get("HUMANGL_RIGS", ""), name)
    if not path.is_file():
        pytest.skip("$HUMANGL_RIGS does not name a folder with the real rigs")
    bpy.ops.import_scene.gltf(filepath=str(path))
    (armature,) = (obj for obj in bpy.data.objects if obj.type == "ARMATURE")
    walking, directed = walker(), add(preset="MANNEQUIN")
    errors = []
    for root, frames in ((directed, direct_a_shot()), (walking, WALK)):
        result = applied(root, armature, REAL_RIGS[name], frames)
        check(result, legs=8 if "Knight" in name else 5)
        if root == directed:
            check_wave(result, armature, REAL_RIGS[name])
        else:
            assert result.twist() < 5
        errors.append(error_on_the_way_back(root, armature, result, frames))
    assert max(errors) < 3
    skins = [obj for obj in armature.children if obj.modifiers]
    select(directed)
    ops.clear_animation()
    for pose in ("Kneel", "Sit on Floor", "ALL_FOURS", None):
        ops.apply_pose(pose=pose) if pose else ops.animate(motion="RUN", frame_start=1, frame_end=18)
        ops.apply_to_armature(target=armature.name)
        assert min(lowest_skin(skins, frame) for frame in ([1] if pose else range(1, 19))) == pytest.approx(0, abs=0.01)


def test_rigify_gets_keys_on_its_controls(rigify):
    bones = rigify.pose.bones
    bones["chest"].rotation_quaternion, bones["upper_arm_parent.L"]["FK_limb_follow"] = support.euler(30, 0, 0), 0.7
    walking, directed = walker(), add(preset="MANNEQUIN")
    for root, frames in ((walking, WALK), (directed, direct_a_shot())):
        result = applied(root, rigify, RIGIFY, frames)
        check(result)
        head = bones["DEF-spine.006"]
        assert support.angle_between(head.matrix @ head.bone.matrix_local.inverted(), result.figure["head"][-1]) < 0.01
    assert not any(curve.data_path.split('"')[1][:4] in ("DEF-", "ORG-", "MCH-") for curve in support.fcurves(rigify))
    # Rigify spreads the twist over its deforming bones by itself.
    originals = {part: name.replace("DEF", "ORG") for part, name in RIGIFY.items()}
    assert Comparison.of(root, rigify, originals, frames[::4]).twist() < 10
    assert error_on_the_way_back(root, rigify, result, frames) < 3
    for curve in support.fcurves(rigify):
        if "IK_FK" in curve.data_path:
            curve.keyframe_points[0].co.y = 0
    switched = Comparison.of(root, rigify, RIGIFY, frames[::4])
    for end in ("leftHand", "rightFoot"):
        assert np.allclose(switched.character[end][:, :3, 3], result.character[end][::4, :3, 3], atol=0.005)


def test_on_the_figures_path_it_climbs_its_stairs_to_its_mark():
    rig, stage = Rig(height=1.6, heading=2, location=(4, 3, 0)), Set(0.4)
    stage.stairs(1, 0.17, 0.3, 3, 2)
    armature, mark, root = rig.armature(), stage.mark(0, 2.6), add()
    ops.add_beat(kind="WALK", target=mark.name)
    result = applied(root, armature, bones_of(rig), range(1, root.humangl.beats[0].frame_end + 1), own_path=True)
    check(result)
    ankles = np.mean([result.character[side + "Foot"][-1, :3, 3] for side in SIDES], axis=0)
    assert ankles == pytest.approx((*mark.location[:2], 0.51 + result.rest["leftFoot"][2, 3]), abs=0.02)
    for foot in (side + "Foot" for side in SIDES):
        assert stage.depth(result.character[foot][:, :3, 3]).max() < -0.03


def test_a_pose_with_fingers_goes_on_the_current_frame():
    rig = Rig(arms=50)
    armature, root = rig.armature(), walker("MANNEQUIN")
    bpy.context.scene.frame_set(7)
    ops.apply_pose(pose="Sit on Floor")
    ops.set_hand(pose="Fist", side="LEFT")
    before = {name: support.world(joint) for name, joint in joints(root).items()}
    ops.apply_to_armature(target="Rig", pose_only=True)
    assert {frame for points in support.keys(armature).values() for frame in points} == {7}
    assert all(np.allclose(support.world(joint), before[name], atol=1e-6) for name, joint in joints(root).items())
    for name in ("leftIndexDistal", "leftThumbProximal", "rightHand", "leftShoulder", "head"):
        actor = rig.actor.joint(rig.rest, name)
        bone = armature.pose.bones[rig.name_of(name)]
        turned = np.array(bone.matrix @ bone.bone.matrix_local.inverted()) @ actor
        assert np.degrees(support.angle_between(turned, before[name])) < 5, name


def test_a_thick_body_is_kept_out_of_the_floor_but_a_cape_holds_nobody_up():
    rig = Rig()
    armature, skin = rig.armature(), bpy.data.objects["Skin"]
    chest = skin.vertex_groups[rig.name_of("chest")]
    add()
    ops.apply_pose(pose="Lie")
    for offset in ((0, 0.3, 0), (0, 1.2, -0.5)):
        skin.data.vertices.add(1)
        skin.data.vertices[-1].co = armature.data.bones[chest.name].head_local + Vector(offset)
        chest.add([len(skin.data.vertices) - 1], 1, "REPLACE")
        ops.apply_to_armature(target="Rig")
        bpy.context.view_layer.update()
        assert armature.pose.bones[chest.name].head.z == pytest.approx(0.3, abs=0.02)


def test_a_long_skirt_does_not_lift_a_walker():
    rig = Rig()
    armature, skin = rig.armature(), bpy.data.objects["Skin"]
    for forwards in (-0.3, 0.3):
        skin.data.vertices.add(1)
        skin.data.vertices[-1].co = (0.1, forwards, 0.02)
        skin.vertex_groups[rig.name_of("leftLowerLeg")].add([len(skin.data.vertices) - 1], 1, "REPLACE")
    check(applied(walker(), armature, bones_of(rig)))


@pytest.mark.parametrize("modelled", ["left", "right"])
def test_a_skin_that_is_half_a_mirror_modifier_counts_whole(modelled):
    rig = Rig(naming="rigify")
    armature, skin = rig.armature(), bpy.data.objects["Skin"]
    (other,) = set(SIDES) - {modelled}
    for key in (key for key in rig.bones if key.startswith(other) and rig.name_of(key) in skin.vertex_groups):
        skin.vertex_groups[rig.name_of(key)].remove(range(len(skin.data.vertices)))
    skin.data.vertices.add(1)
    shoulder = armature.data.bones[rig.name_of(modelled + "Shoulder")]
    skin.data.vertices[-1].co = (np.sign(shoulder.tail_local.x) * 0.45, 0, shoulder.tail_local.z)
    skin.vertex_groups[shoulder.name].add([len(skin.data.vertices) - 1], 1, "REPLACE")
    skin.modifiers.new("Mirror", "MIRROR")
    skin.modifiers.move(1, 0)
    check(applied(walker(), armature, bones_of(rig)))
    hips = joints(add())["hips"]
    hips.rotation_quaternion, hips.location = support.euler(0, 90 if other == "left" else -90, 0), (0, 0, -0.7)
    ops.apply_to_armature(target="Rig")
    assert lowest_skin([skin], 1) == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("bare", [("Leg", "Foot", "Toes"), ("head", "Hand", "Thumb", "Proximal", "Inter", "Distal")])
def test_a_skin_may_cover_only_some_of_the_body(bare):
    rig = Rig(traits=frozenset({*USUAL, "leaves"}), naming="anonymous")
    armature, skin, root = rig.armature(), bpy.data.objects["Skin"], walker()
    for key in (key for key in rig.bones if any(part in key for part in bare) and "leaf" not in key):
        skin.vertex_groups.remove(skin.vertex_groups[rig.name_of(key)])
        if key in ("head", "leftHand", "rightHand"):
            piece = bpy.data.objects.new(key, bpy.data.meshes.new(key))
            piece.parent, piece.parent_type, piece.parent_bone = armature, "BONE", rig.name_of(key)
    check(applied(root, armature, bones_of(rig)))
    assert any(rig.name_of("head") in curve.data_path for curve in support.fcurves(armature))


def test_twist_bones_spread_the_twist():
    rig = Rig(traits=frozenset({*USUAL, "loose twists"}))
    armature, root = rig.armature(), add()
    joints(root)["leftHand"].rotation_quaternion = support.euler(0, 0, 60)
    ops.apply_to_armature(target="Rig")
    bpy.context.view_layer.update()
    twist = armature.pose.bones[rig.name_of("leftLowerArm_twist")]
    assert np.degrees(support.angle_between(twist.matrix_basis, np.eye(4))) == pytest.approx(30, abs=2)


def test_the_old_action_is_kept_and_leaves_nothing_behind():
    rig = Rig(traits=frozenset({*USUAL, "stretch"}))
    armature, root = rig.armature(rig.clip("RUN", 0.2)), walker()
    old, old_keys = armature.animation_data.action, support.keys(armature)
    armature.pose.bones["root"].location = (1, 0, 0)
    armature.animation_data.nla_tracks.new().strips.new("Old", 1, old)
    shin = armature.pose.bones[rig.name_of("leftLowerLeg")]
    shin.constraints.new("IK").target = support.empty()
    check(applied(root, armature, bones_of(rig)))
    assert armature.animation_data.action != old and old.use_fake_user
    armature.animation_data.action = old
    assert support.keys(armature) == old_keys


@pytest.mark.parametrize(
    "habit", ["corrections", "constraint", "moving root", "applied root", "millimetres", "classic"]
)
def test_whatever_moves_the_figure(habit, set_for_test):
    rig = Rig()
    armature = rig.armature()
    if habit == "millimetres":
        set_for_test(bpy.context.scene.unit_settings, "scale_length", 0.001)
    root = add() if habit == "corrections" else walker("CLASSIC" if habit == "classic" else "ADULT")
    arm = joints(root)["leftUpperArm"]
    if habit == "corrections":
        direct_a_shot()
        for frame, degrees in ((1, 0), (20, -50)):
            arm.rotation_quaternion = support.euler(degrees, 0, 0)
            arm.keyframe_insert("rotation_quaternion", frame=frame)
    elif habit == "constraint":
        arm.constraints.new("DAMPED_TRACK").target = support.empty(location=(3, -1, 2))
    elif habit == "moving root":
        for frame, angle in ((1, 0), (36, 1)):
            root.rotation_mode, root.rotation_euler = "XYZ", (0, 0, angle)
            root.keyframe_insert("rotation_euler", frame=frame)
    elif habit == "applied root":
        root.location = (5, 2, 0)
        bpy.context.view_layer.update()
        bpy.ops.object.transform_apply()
        bpy.context.view_layer.update()
    result = applied(root, armature, bones_of(rig))
    assert result.error(ARM) < 0.1 and result.error(LEG) < 5
    assert np.abs(result.character["leftUpperLeg"][0, :2, 3]).max() < 0.2
    assert min(result.character[side + "Foot"][:, 2, 3].min() for side in SIDES) == pytest.approx(0.07, abs=0.01)


def test_a_connected_pelvis_and_bones_that_do_not_inherit():
    rig = Rig()
    armature, root = rig.armature(), walker()
    select(armature)
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    bones["root"].tail, bones["hips"].use_connect = bones["hips"].head, True
    bones["root"].use_local_location = bones[rig.name_of("leftUpperArm")].use_inherit_rotation = False
    bpy.ops.object.mode_set(mode="OBJECT")
    check(applied(root, armature, bones_of(rig)))


def test_a_mirrored_armature_goes_where_the_figure_goes():
    rig = Rig(naming="anonymous", heading=1)
    armature, root = rig.armature(), add()
    joints(root)["hips"].rotation_mode = "ZXY"
    ops.animate(motion="WALK", frame_start=WALK[0], frame_end=WALK[-1])
    armature.scale.x = -1
    bones = {side + part: rig.name_of(other + part) for side, other in (SIDES, SIDES[::-1]) for part in ARM + LEG}
    check(applied(root, armature, bones, own_path=True))


def test_a_match_can_be_corrected():
    armature, root = Rig().armature(), add()
    joints(root)["head"].rotation_quaternion = support.euler(0, 0, 40)
    ops.apply_to_armature(target="Rig", matches=[{"name": "head", "joint": "neck"}])
    bpy.context.view_layer.update()
    turned = [np.degrees(armature.pose.bones[name].rotation_quaternion.angle) for name in ("neck", "head")]
    assert turned == pytest.approx([40, 0], abs=0.1)


@pytest.mark.parametrize(
    ("flaw", "message"),
    [
        ("missing", "no armature called"),
        ("empty", "not an armature"),
        ("boneless", "must have 1 to"),
        ("uneven", "uneven or zero scale"),
        ("resting", "Rest Position"),
        ("linked", "linked from another file"),
        ("two", "2 figures are selected"),
        ("match", 'no joint called "Skull"'),
    ],
)
def test_refusals_name_the_cause_and_change_nothing(flaw, message, tmp_path):
    armature, root, options = Rig().armature(), add(), {"target": "Rig"}
    if flaw in ("missing", "empty", "boneless"):
        options["target"] = {"missing": "Nobody", "empty": root.name, "boneless": support.new_armature().name}[flaw]
    elif flaw == "linked":
        support.linked(armature, tmp_path)
    elif flaw == "match":
        options["matches"] = [{"name": "head", "joint": "Skull"}]
    elif flaw == "uneven":
        armature.scale.z = 2
    elif flaw == "resting":
        armature.data.pose_position = "REST"
    select(root, *([add()] if flaw == "two" else []))
    before = support.snapshot()
    with pytest.raises(RuntimeError, match=message):
        ops.apply_to_armature(**options)
    assert support.snapshot() == before
