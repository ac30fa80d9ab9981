"""Where a capture's floor is, which way is up, and what the Mannequin takes from it."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from mocap_support import direction_errors, joint_matrices, keyed_frames, turn_between
from pytest import approx
from random_rigs import FPS, Rig

from humangl_addon.core.anim.hand_poses import HAND_POSES
from humangl_addon.core.anim.pose import Pose
from humangl_addon.core.anim.skeleton import Skeleton
from humangl_addon.core.body.humanoid import FEET, LEGS
from humangl_addon.core.body.presets import BODIES
from humangl_addon.core.body.proportions import Shape
from humangl_addon.core.ik.two_bone_ik import Limb
from humangl_addon.core.math import rotations as rot
from humangl_addon.core.math.channels import compose
from humangl_addon.core.math.easing import ease
from humangl_addon.core.retarget import actor_motion, bone_matching
from humangl_addon.core.retarget.capture import Frames
from humangl_addon.core.retarget.retarget_to_figure import fit
from support import add, seeds

RIG = Rig(height=1.75)


def played(capture, body="MANNEQUIN"):
    skeleton = Skeleton.of_shape(BODIES[body], Shape(1.75))
    motion = actor_motion.analyse(capture, bone_matching.match(capture, {}), FPS)
    return skeleton, fit(motion, skeleton, np.zeros(3), 0, True)


def heights(clip, body="MANNEQUIN"):
    skeleton, pose = played(RIG.capture(clip), body)
    return skeleton.lowest(pose)


@pytest.mark.parametrize("body", BODIES)
def test_a_walk_on_the_spot_keeps_a_foot_on_the_floor(body):
    clip = RIG.clip(seconds=3)
    lowest = heights(replace(clip, shift=clip.shift * (1, 0, 1) + (0, 0, 0.3)), body)
    assert lowest.min() > -1e-3 and lowest.max() < (0.02 if body == "CLASSIC" else 0.005)


@pytest.mark.parametrize("rise", [0.3, 0.6, -0.4])
@pytest.mark.parametrize("drift", [0, 0.03])
def test_a_jump_onto_or_off_a_box_keeps_its_height(rise, drift):
    clip = RIG.clip("JUMP", 2.2)
    clip = Pose.joined([clip, *[clip.frames(slice(-1, None))] * 40])
    frames, flight = np.arange(clip.frame_count), np.flatnonzero(RIG.actor.lowest(clip) > 0.01)
    lowest = heights(clip.moved((rise * ease(frames, *flight[[0, -1]]) + drift * frames / FPS)[:, None] * rot.Z))
    assert lowest[:3] == approx(max(-rise, 0), abs=0.04) and lowest[-40:] == approx(max(rise, 0), abs=0.04)
    assert np.ptp(lowest[-40:]) < 0.002


@pytest.mark.parametrize("slope", [0.02, -0.02, 0.2])
def test_a_walk_keeps_a_real_climb_and_loses_a_drift(slope):
    clip = RIG.clip(seconds=4)
    if slope < 0.1:
        assert heights(clip.moved(-slope * clip.shift[:, 1:2] * rot.Z)) == approx(0, abs=0.005)
        return
    # Each foot comes down on a ramp, and the legs give as they must.
    ankles = {leg: RIG.actor.joint(clip, leg.end)[:, :3, 3] for leg in LEGS}
    climbing = clip.moved((-slope * clip.shift[:, 1:2] - 0.08) * rot.Z)
    for leg, points in ankles.items():
        limb, flat = Limb(RIG.actor, leg), RIG.actor.orientation(clip, leg.end)
        climbing = climbing.changed(limb.solve(climbing, points - slope * points[:, 1:2] * rot.Z))
        climbing = climbing.changed({leg.end: limb.end_rotation_for(climbing, flat)})
    _, pose = played(RIG.capture(climbing))
    assert np.ptp(pose.shift[:, 2]) == approx(np.ptp(climbing.shift[:, 2]), rel=0.1)


def test_pinning_never_bends_a_knee_further_backwards():
    clip = RIG.with_knees_back(17)
    skeleton, pose = played(RIG.capture(clip.moved(0.02 * np.sin(np.arange(25) / 4)[:, None] * (1, 1, 1))))
    at = {part: joint[:, :3, 3] for part, joint in skeleton.joints(pose).items()}
    for hip, knee, ankle in (leg.bones for leg in LEGS):
        forwards = rot.cross(rot.unit(at[knee] - at[hip]), rot.unit(at[ankle] - at[knee]))[:, 0]
        assert np.degrees(np.arcsin(forwards)).min() > -17.01
        assert rot.rotate(skeleton.orientation(pose, hip), rot.X)[:, 0].min() > 0.9


@pytest.mark.parametrize("rest", ["along", "across", "none"])
def test_up_is_found_however_the_object_is_turned_and_placed(rest):
    capture, rng = RIG.capture(RIG.clip("IDLE", 1)), np.random.default_rng(0)
    quarters = [rot.about(axis, angle) for axis in (rot.X, rot.Y) for angle in (np.pi / 2, np.pi, -np.pi / 2)]
    at_rest = capture.rest
    if rest == "across":
        at_rest = Frames(rot.rotate(quarters[0], at_rest.positions), rot.multiply(quarters[0], at_rest.rotations))
    elif rest == "none":
        at_rest = replace(at_rest, positions=at_rest.positions + rng.normal(0, 0.2, at_rest.positions.shape))
    for turn in [*quarters, *rot.unit(rng.normal(size=(3, 4)))]:
        place = rng.uniform(-5, 5, 3)

        def moved(frames, turn=turn, place=place):
            return Frames(rot.rotate(turn, frames.positions) + place, rot.multiply(turn, frames.rotations))

        turned = replace(
            capture,
            rest=moved(at_rest),
            sample=lambda *asked, moved=moved: moved(capture.sample(*asked)),
            stage=compose(place, turn, np.ones(3)),
        )
        motion = actor_motion.analyse(turned, bone_matching.match(capture, {}), FPS)
        assert rot.rotate(motion.frame, rot.Z) == approx(rot.rotate(turn, rot.Z), abs=0.03), turn


def test_random_rigs_walk_as_their_actors_did():
    for seed in seeds(25):
        rig = Rig.random(seed)
        clip = rig.clip()
        skeleton, pose = played(rig.capture(clip), ("MANNEQUIN", "ADULT")[seed % 2])
        ours, truth = skeleton.joints(pose), rig.actor.joints(clip)
        errors = direction_errors(*({part: m[:, :3, 3] for part, m in each.items()} for each in (ours, truth)))
        assert np.reshape(list(errors.values()), (4, 2)).mean(1).max() < 5
        assert np.abs(skeleton.lowest(pose)).max() < 0.005, rig
        assert max(turn_between(ours[part], truth[part]).mean() for part in ("head", "chest", *FEET)) < 8, rig


def test_the_mannequin_takes_fingers_collarbones_and_toes():
    rig = replace(RIG, scale=0.01, up="Y", arms=45, naming="unreal", heading=2, location=(3, 1, 0))
    clip = rig.clip(seconds=1)
    hands = {bone: turn for bone, turn in HAND_POSES["Fist"].items() if bone.startswith("left")}
    clip = clip.changed(hands | {"rightShoulder": rot.about(rot.Y, np.linspace(0, 0.4, 25))})
    source = rig.armature(clip)
    root = add(preset="MANNEQUIN")
    bpy.ops.humangl.retarget(source=source.name)
    ours, truth = joint_matrices(root, keyed_frames(root)), rig.actor.joints(clip)
    for part in ("leftIndexDistal", "leftLittleProximal", "rightMiddleIntermediate", "rightShoulder", "leftToes"):
        assert turn_between(ours[part], truth[part]).mean() < 6, part
    assert turn_between(truth["leftToes"], truth["leftFoot"]).max() > 15
    assert turn_between(ours["leftToes"], ours["leftFoot"]).max() > 15
