"""Rigs with the traits that have misled the bone matcher, judged on the skin as Blender deforms it."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from character_support import degrees_between, figure_film
from random_rigs import Rig
from skinned_rigs import CONVENTIONS, TRAITS, Person, edge_lengths, real_character, skin_points

import support
from humangl_addon.scene.retarget import character_reading
from inside.stage import add_block
from support import add, empty, joints, seeds, select

ops = bpy.ops.humangl
KEYS = {
    "hips": "pelvis",
    "head": "head",
    "leftUpperArm": "upperarm.L",
    "leftHand": "hand.L",
    "rightUpperLeg": "thigh.R",
    "rightFoot": "foot.R",
}


def assert_matched(person):
    rig = character_reading.read_character(person.build(), {}).rig
    assert {part: rig.name_of(part) for part in KEYS} == {part: person.name_of(key) for part, key in KEYS.items()}
    return rig


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_each_convention_is_matched_by_its_names_with_every_trait_at_once(convention):
    assert not assert_matched(Person(frozenset(TRAITS), convention, 0.3, 0.5, 0.5)).doubts


@pytest.mark.parametrize("trait", TRAITS)
def test_each_trait_is_matched_by_its_shape_without_names(trait):
    assert_matched(Person(frozenset({trait, "fingers"}), None))


@pytest.mark.parametrize("seed", seeds(12))
def test_a_mix_of_traits_is_matched_by_its_shape_without_names(seed):
    person = Person.random(seed)
    person.convention = None
    assert_matched(person)


def test_an_arm_with_no_hand_is_accepted_beside_one_with_fingers():
    person = Person(frozenset({"fingers"}), None)
    armature = person.build()
    bpy.ops.object.mode_set(mode="EDIT")
    hand = armature.data.edit_bones[person.name_of("hand.R")]
    for bone in (*hand.children_recursive, hand):
        armature.data.edit_bones.remove(bone)
    bpy.ops.object.mode_set(mode="OBJECT")
    rig = character_reading.read_character(armature, {}).rig
    assert [rig.name_of(side + "LowerArm") for side in ("left", "right")] == [
        person.name_of(f"forearm.{s}") for s in "LR"
    ]


@pytest.mark.sweep
@pytest.mark.parametrize("seed", seeds(8))
def test_an_applied_shot_keeps_the_soles_on_the_floor_and_the_pelvis_on_the_seat(seed):
    person = Person.random(seed)
    armature, rest = (armature := person.build()), edge_lengths(armature)
    root = add(preset="MANNEQUIN", height=(person.thigh + person.shin) / 0.491)
    ops.add_beat(kind="WALK", target=empty("Mark", location=(0, -2, 0)).name)
    ops.add_beat(kind="SIT", target=add_block("Seat", (1.5, -1.5, 0), (2.1, -1, 0.42)).name)
    ops.apply_to_armature(target=armature.name, own_path=True)
    walked, seated = (beat.frame_end for beat in root.humangl.beats)
    assert max(abs(skin_points(armature, frame)[:, 2].min()) for frame in range(1, walked, 3)) < 0.01
    assert (edge_lengths(armature, walked) - rest).max() < 0.1
    points = skin_points(armature, seated)
    assert points[np.abs(points[:, :2] - (1.8, -1.25)).max(1) < 0.23, 2].min() == pytest.approx(0.42, abs=0.02)


@pytest.mark.sweep
def test_the_pelvis_of_a_real_biped_travels_with_its_body():
    armature = real_character("rocketbox_f05.fbx")
    add(preset="MANNEQUIN")
    ops.animate(motion="WALK", frame_start=1, frame_end=60)
    ops.apply_to_armature(target=armature.name)
    assert np.ptp(skin_points(armature, 60)[:, :2], axis=0).max() < 1.1


@pytest.mark.parametrize("turn", [(0, 0, 30), (12, 10, -25)])
def test_a_head_that_is_turned_at_rest_comes_out_straight(turn):
    heads = []
    for person in (Person(), Person(head_turn=turn)):
        support.clear()
        armature = person.build()
        add()
        ops.apply_to_armature(target=armature.name)
        heads.append(skin_points(armature, 1))
    assert np.abs(heads[0] - heads[1]).max() < 0.002


def test_a_clip_of_such_a_rig_gives_the_figure_a_straight_head():
    armature = Person(head_turn=(0, 0, 30)).build()
    add()
    ops.animate(motion="WALK", frame_start=1, frame_end=24)
    ops.apply_to_armature(target=armature.name)
    back = add()
    ops.retarget(source=armature.name)
    film = figure_film(back, range(1, 24))
    assert degrees_between(film["head"][:, :3, 0], film["chest"][:, :3, 0]).mean() < 8


def test_a_knee_that_a_clip_bends_backwards_comes_out_straight():
    rig = Rig()
    armature, root = rig.armature(rig.with_knees_back(20)), add()
    ops.retarget(source=armature.name)
    bpy.context.scene.frame_set(10)
    assert np.degrees(joints(root)["leftLowerLeg"].rotation_quaternion.angle) < 7


@pytest.mark.parametrize("naming", ["mixamo", "anonymous"])
def test_the_hands_of_a_clip_with_no_mesh_are_not_two_people(naming):
    rig = replace(Rig(naming=naming), traits=frozenset({"collars", "toes", "fingers", "leaves"}))
    ops.retarget(source=rig.armature(rig.clip()).name)
    assert sum(obj.humangl.role == "ROOT" for obj in bpy.data.objects) == 1


def test_a_match_that_stretches_the_skin_is_reported(capfd):
    armature = Person().build()
    # This vertex of the left hand follows the right one, so the two pull its edges apart.
    skin = bpy.data.objects["Skin"]
    stray = min(skin.data.vertices, key=lambda vertex: (vertex.co - armature.data.bones["hand_l"].tail_local).length)
    skin.vertex_groups["hand_l"].remove([stray.index])
    skin.vertex_groups["foot_r"].add([stray.index], 1, "REPLACE")
    add()
    ops.apply_to_armature(target=armature.name)
    assert "The skin stretches between" in capfd.readouterr().out


def test_names_that_mislead_give_way_to_the_match_that_suits_the_skin():
    person = Person(frozenset({"fingers", "sleeves"}))
    armature = person.build()
    for side in "LR":
        armature.data.bones[person.name_of(f"hand.{side}")].name = f"palm.{side}"
        armature.data.bones[f"sleeve2.{side}"].name = "unused"
        armature.data.bones[person.name_of(f"toe.{side}")].name = person.name_of(f"hand.{side}")
    assert character_reading.read_character(armature, {}).rig.name_of("leftHand") == "palm.L"


@pytest.mark.parametrize("change", [None, "key", "name", "fake user", "strip", "other figure"])
def test_applying_again_replaces_our_action_unless_the_user_has_taken_it_over(change):
    armature, root = Person().build(), add()
    ops.animate(motion="WALK", frame_start=1, frame_end=5)
    ops.apply_to_armature(target=armature.name)
    first, name = armature.animation_data.action, armature.animation_data.action.name
    if change == "key":
        support.fcurves(armature)[0].keyframe_points[0].co.y += 0.1
    first.name, first.use_fake_user = "Mine" if change == "name" else name, change == "fake user"
    if change == "strip":
        armature.animation_data.nla_tracks.new().strips.new("Strip", 1, first)
    select(add() if change == "other figure" else root)
    count = len(bpy.data.actions)
    ops.apply_to_armature(target=armature.name)
    assert len(bpy.data.actions) == count + bool(change)
    assert change or armature.animation_data.action.name == name
