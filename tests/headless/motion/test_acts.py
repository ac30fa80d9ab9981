"""Jumping from a stand, holding a pose and playing a clip."""

import random

import numpy as np
import pytest
from boxes import Boxes, figure, performed, quickest_turn, require_sound
from bvh_writer import Family, text
from pytest import approx

from humangl_addon.core.actions.script import Beat, BeatError, Clip
from humangl_addon.core.pose import stored_poses
from humangl_addon.core.pose.library import LIBRARY
from humangl_addon.core.retarget import actor_motion, bone_matching, bvh
from humangl_addon.core.retarget.retarget_to_figure import fit
from humangl_addon.core.world.marks import Mark


def between_the_ankles(skeleton, pose):
    return np.mean([skeleton.joint(pose, foot)[:3, 3] for foot in ("leftFoot", "rightFoot")], axis=0)


@pytest.mark.parametrize(("body", "height"), [("ADULT", 1.75), ("MANNEQUIN", 1.2)])
def test_it_jumps_onto_a_box_and_down_to_a_mark(body, height):
    skeleton, ground = figure(body, height), Boxes()
    box = ground.add("Box", (0.45 * height, -0.3, 0), (0.8 * height, 0.3, 0.25 * height))
    mark = Mark("Mark", np.array([(1.2 * height, 0, 0)]))
    made = performed(skeleton, [Beat("JUMP", box), Beat("JUMP", mark)], ground)
    require_sound(skeleton, ground, made.clip, most_turn=70)
    assert skeleton.lowest(made.clip.frames(made.spans[0][1])) == approx(0.25 * height, abs=1e-3)
    assert between_the_ankles(skeleton, made.clip.frames(-1))[:2] == approx(mark.points[0, :2], abs=0.02)


@pytest.mark.parametrize("seconds", [0, 1.5, 4])
def test_a_jump_falls_at_the_same_rate_however_long_it_is_given(seconds):
    skeleton = figure()
    clip = performed(skeleton, [Beat("JUMP", seconds=seconds)], Boxes(), 60).clip
    heights = clip.shift[skeleton.lowest(clip) > 0.05, 2]
    assert np.diff(heights, 2) * 60**2 == approx(-9.81, rel=0.03)


@pytest.mark.parametrize(
    ("low", "high", "cause"), [((0, -5, 0), (1, -4, 0.3), "too far"), ((0, -2, 0), (1, -1, 1.5), "too high")]
)
def test_a_jump_that_is_beyond_it_is_named(low, high, cause):
    ground = Boxes()
    with pytest.raises(BeatError, match=f'"Box" is {cause}'):
        performed(figure(), [Beat("JUMP", ground.add("Box", low, high))], ground)


@pytest.mark.parametrize("name", ["LUNGE", "CONTRAPPOSTO", "KNEEL", "LIE", "PUSH-UP", "LEAP", "FLY"])
@pytest.mark.parametrize("body", ["ADULT", "MANNEQUIN"])
def test_a_pose_is_taken_and_left_with_no_foot_sliding(body, name):
    skeleton, ground = figure(body), Boxes()
    made = performed(skeleton, [Beat("POSE", pose=LIBRARY[name]), Beat("STAND")], ground)
    require_sound(skeleton, ground, made.clip)
    poses = made.clip.frames(made.spans[0][1]), stored_poses.fit(LIBRARY[name], skeleton, skeleton.rest())
    held, wanted = ([j[:3, 3] - pose.shift * (1, 1, 0) for j in skeleton.joints(pose).values()] for pose in poses)
    assert np.abs(np.subtract(held, wanted)).max() < 0.06
    assert made.clip.shift[-1] == approx(made.clip.shift[0], abs=1e-4)


def test_a_clip_blends_in_and_out_on_the_level_that_it_starts_on():
    skeleton, ground, capture = figure(), Boxes(), bvh.parse(text(Family(), random.Random(0)))[0]
    stage = ground.add("Stage", (0.6, -3, 0), (9, 3, 0.3))
    motion = actor_motion.analyse(capture, bone_matching.match(capture, {}), 24)
    made = performed(
        skeleton,
        [
            Beat("JUMP", stage),
            Beat("CLIP", clip=Clip(fit(motion, skeleton, np.zeros(3), 0.0, True), motion.fps)),
            Beat("WAIT"),
        ],
        ground,
    )
    played = made.clip.frames(slice(made.spans[1][0] - 2, None))
    hands = skeleton.joint(played, "leftHand")[:, :3, 3]
    assert quickest_turn(played) < 35 and np.linalg.norm(np.diff(hands, axis=0), axis=1).max() < 0.15
    assert skeleton.lowest(played) == approx(0.3, abs=0.02)
    assert played.shift[-1, 0] - played.shift[0, 0] > 1.8
