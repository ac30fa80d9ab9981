"""Matching a skeleton to the vocabulary, on generated rigs whose bones are known."""

from dataclasses import replace

import addon_utils
import bpy
import numpy as np
import pytest
from random_rigs import ODD, Rig

from humangl_addon.core.body.humanoid import FEET
from humangl_addon.core.body.mannequin import MANNEQUIN
from humangl_addon.core.errors import HumanGLError
from humangl_addon.core.math import rotations as rot
from humangl_addon.core.retarget import bone_matching, bvh
from humangl_addon.scene.retarget import armature_reading
from support import seeds


@pytest.mark.parametrize("seed", range(6))
def test_a_rest_pose_alone_gives_the_bones_and_their_neutral_turns(seed):
    rig = Rig.random(seed, without=ODD)
    armature = rig.armature()
    found, clip = armature_reading.rig_map(armature, {}), rig.clip(seconds=0.2)
    expected = [key for key in rig.bones if key in MANNEQUIN.parts and key not in ("spine", "neck")]
    assert {bone: found.name_of(bone) for bone in found.joints} == {key: rig.name_of(key) for key in expected}
    played, truth = rig.matrices(clip), rig.actor.joints(clip)
    for bone in found.joints:
        ours = found.orientation(bone, rot.from_matrix(played[bone][:, :3, :3]))
        cosines = np.abs(rot.dot(ours, rot.from_matrix((rig.stage @ truth[bone])[:, :3, :3])))
        assert cosines.min() > np.cos(np.radians(4) / 2), bone


def wrong_bones(rig, capture, corrections=None):
    found = bone_matching.match(capture, corrections or {})
    expected = [key for key in rig.bones if key in MANNEQUIN.parts and key not in ("spine", "neck")]
    return {key: found.name_of(key) if key in found.joints else None for key in expected}.items() - {
        key: rig.name_of(key) for key in expected
    }.items(), found.doubts


def test_random_rigs_are_matched_at_rest_and_in_motion():
    for seed in seeds(30):
        rig = Rig.random(seed)
        assert wrong_bones(rig, rig.capture(rig.clip(seconds=0.6) if seed % 2 else None)) == (set(), []), rig


@pytest.mark.parametrize("trait", ODD)
@pytest.mark.parametrize("naming", ["unreal", "anonymous"])
def test_each_odd_trait_by_itself(trait, naming):
    rig = Rig(traits=frozenset({"root", "collars", "toes", trait}), naming=naming)
    assert wrong_bones(rig, rig.capture(rig.clip(seconds=0.6))) == (set(), [])


def test_skin_tells_a_limb_from_a_longer_copy_that_moves_nothing():
    rig = Rig(naming="anonymous")
    copies = {
        f"{key} copy": bone._replace(
            key=f"{key} copy",
            parent=bone.parent + " copy" * (bone.parent != "hips"),
            head=bone.head + np.array((0, 0.2, 0 if "Upper" in key else -0.2)),
            tail=bone.tail + np.array((0, 0.2, -0.2)),
            deforms=False,
        )
        for key, bone in rig.bones.items()
        if key in MANNEQUIN.leg_parts
    }
    rig.bones.update(copies)
    assert wrong_bones(rig, armature_reading.at_rest(rig.armature())) == (set(), [])
    # Without the skin it is a guess, which is owned up to, and one joint settles it.
    bare = replace(rig.capture(), skinned=frozenset())
    assert "another limb starts at" in bone_matching.match(bare, {}).doubts[0]
    assert wrong_bones(rig, bare, {"leftLowerLeg": rig.name_of("leftLowerLeg")})[0] == set()


def test_clear_names_outvote_knees_that_bend_backwards():
    rig = Rig(traits=frozenset())
    for foot in FEET:
        rig.bones[foot] = rig.bones[foot]._replace(tail=np.array((0, 0, -0.05)))
    assert wrong_bones(rig, rig.capture(rig.with_knees_back(17))) == (set(), [])


def test_names_that_the_shape_contradicts_are_reported_and_one_joint_overrules_it():
    rig = Rig()
    capture = rig.capture(rig.clip())
    swapped = [name.replace("Left", "R").replace("Right", "Left").replace(":R", ":Right") for name in capture.names]
    found = bone_matching.match(replace(capture, names=swapped), {})
    assert found.name_of("leftHand") == "mixamorig:RightHand" and "left and right swapped" in found.doubts[0]
    found = bone_matching.match(replace(capture, names=swapped), {"leftFoot": "mixamorig:LeftFoot"})
    assert found.name_of("leftHand") == "mixamorig:LeftHand" and not found.doubts


@pytest.mark.parametrize("animal", ["wolf", "bird", "horse", "cat"])
def test_rigify_s_animals_are_refused_whatever_their_bones_are_called(animal):
    addon_utils.enable("rigify", default_set=True)
    try:
        getattr(bpy.ops.object, f"armature_{animal}_metarig_add")()
        capture = armature_reading.at_rest(bpy.context.active_object)
    finally:
        addon_utils.disable("rigify", default_set=True)
    for names in (capture.names, [f"b{number}" for number in range(len(capture.names))]):
        with pytest.raises(HumanGLError, match="not a humanoid"):
            bone_matching.match(replace(capture, names=names), {})


@pytest.mark.parametrize("pairs", [2, 3, 5])
def test_a_crab_is_refused(pairs):
    def leg(x, z):
        offsets = (f"{x} 0 {z}", f"{3 * x} 1 0", f"{2 * x} -3 0", f"{x} -1 0")
        return "".join(f"JOINT a {{ OFFSET {offset} CHANNELS 1 Xrotation " for offset in offsets) + "} " * 4

    legs = "".join(leg(x * (1 + z / 20), 2 * z) for z in range(pairs) for x in (1, -1))
    text = f"HIERARCHY ROOT c {{ OFFSET 0 3 0 {legs} }} MOTION Frames: 1 Frame Time: 0.1\n{'0 ' * 8 * pairs}\n"
    with pytest.raises(HumanGLError, match="not a humanoid"):
        bone_matching.match(bvh.parse(text)[0], {})


@pytest.mark.parametrize("back", ["0 2 12", "0 6 10", "0 9 9"])
def test_a_bird_with_no_names_is_refused(back):
    def chain(*offsets, end=""):
        return (
            "".join(f"JOINT a {{ OFFSET {each} CHANNELS 1 Xrotation " for each in offsets) + end + "} " * len(offsets)
        )

    wings = "".join(chain(f"{5 * x} 2 0", f"{15 * x} 0 -2", f"{18 * x} 0 2", f"{14 * x} 0 -3") for x in (1, -1))
    legs = "".join(chain(f"{5 * x} -2 0", "0 -10 6", "0 -14 -8", "0 -13 4", "0 -1 5") for x in (1, -1))
    body = chain(back, back, end=chain("0 6 5", "0 7 2", "0 2 5") + wings) + legs + chain("0 0 -10", "0 0 -12")
    text = (
        f"HIERARCHY ROOT c {{ OFFSET 0 40 0 {body} }} MOTION Frames: 1 Frame Time: 0.1\n{'0 ' * body.count('JOINT')}\n"
    )
    with pytest.raises(HumanGLError, match="not a humanoid"):
        bone_matching.match(bvh.parse(text)[0], {})
