"""Sitting on things and on the floor."""

import random

import numpy as np
import pytest
from boxes import Boxes, figure, mark_of, performed, require_sound, skin
from pytest import approx

from humangl_addon.core.actions.script import Beat, BeatError
from humangl_addon.core.pose.library import LIBRARY
from humangl_addon.core.world.marks import Mark
from support import seeds


@pytest.mark.parametrize("seed", seeds(6))
def test_a_seat_is_met_and_left(seed):
    rng, ground = random.Random(seed), Boxes()
    skeleton, height = figure(("ADULT", "MANNEQUIN")[seed % 2], rng.uniform(1.1, 2)), rng.uniform(0.3, 0.6)
    width = rng.choice([0.16, 0.25, 0.9])
    seat = ground.add("Seat", (-width, -1.7, 0), (width, -1.3, height), rng.uniform(-3, 3))
    made = performed(skeleton, [Beat("SIT", seat), Beat("WAIT", seconds=1.5), Beat("STAND")], ground)
    require_sound(skeleton, ground, made.clip)
    waiting = made.clip.frames(slice(*made.spans[1]))
    assert ground.depth(skin(skeleton, waiting, ["hips"])).max(1) == approx(0, abs=0.02)
    assert np.ptp(waiting.rotation("head"), axis=0).max() > 0.01
    assert made.clip.shift[-1, 2] == approx(made.clip.shift[0, 2], abs=1e-3)


def test_it_walks_round_a_chair_and_sits_with_its_back_to_the_back():
    skeleton, ground = figure(), Boxes()
    ground.add("Chair", (-0.23, -2, 0.41), (0.23, -1.55, 0.45))
    ground.add("Chair", (-0.23, -1.57, 0), (0.23, -1.55, 0.9))
    clip = performed(skeleton, [Beat("SIT", mark_of("Chair", (-0.23, -2, 0), (0.23, -1.55, 0.9)))], ground).clip
    require_sound(skeleton, ground, clip)
    assert clip.frames(-1).heading() == approx(0, abs=0.01) and -2 < clip.shift[-1, 1] < -1.7
    # It folds forwards on the way down.
    heads = skeleton.joint(clip.frames(slice(-40, None)), "head")[:, 1, 3]
    assert (clip.shift[-40:, 1] - heads).max() > 0.25


def test_a_sitting_pose_is_held_on_the_seat():
    skeleton, ground = figure(), Boxes()
    seat = ground.add("Seat", (-0.25, 0.6, 0), (0.25, 1.1, 0.45))
    made = performed(skeleton, [Beat("SIT", seat), Beat("POSE", pose=LIBRARY["LOUNGE"]), Beat("SIT", seat)], ground)
    sat, held = (made.clip.frames(span[1]) for span in made.spans[:2])
    assert np.ptp(made.clip.shift[made.spans[0][1] :], axis=0).max() < 0.002
    assert skeleton.joint(held, "leftHand")[2, 3] > 1 > skeleton.joint(sat, "leftHand")[2, 3]
    assert skeleton.joint(made.clip.frames(-1), "leftHand") == approx(skeleton.joint(sat, "leftHand"), abs=1e-4)


@pytest.mark.parametrize(
    ("size", "cause"), [((1, 1, 1.2), "too high"), ((1, 1, 0.1), "too low"), ((0.08, 0.08, 0.45), "too small")]
)
def test_what_is_no_seat_is_named(size, cause):
    ground = Boxes()
    seat = ground.add("Thing", (1, 1, 0), np.add((1, 1, 0), size))
    with pytest.raises(BeatError, match=f'"Thing" .* {cause}'):
        performed(figure(), [Beat("SIT", seat)], ground)


def test_other_refusals_name_their_cause():
    ground = Boxes()
    ground.add("Wall", (-2, 0.5, 0), (2, 0.6, 2))
    for body, mark, cause in (
        ("ADULT", Mark("Empty", np.ones((1, 3))), "in the air"),
        ("ADULT", None, '"Wall" is in the way'),
        ("CLASSIC", None, "no ankles"),
    ):
        with pytest.raises(BeatError, match=cause):
            performed(figure(body), [Beat("SIT", mark)], ground)


@pytest.mark.parametrize(("body", "height"), [("ADULT", 2), ("MANNEQUIN", 1.1)])
def test_it_gets_up_from_the_floor_on_hands_and_knees(body, height):
    skeleton, ground = figure(body, height), Boxes()
    made = performed(skeleton, [Beat("SIT"), Beat("STAND")], ground)
    require_sound(skeleton, ground, made.clip)
    rising = made.clip.frames(slice(made.spans[1][0], None))
    assert skeleton.lowest(rising.frames(0), ["hips"]) < 0.02
    hands = [skeleton.lowest(rising, skeleton.body.branch(hand)) for hand in ("leftHand", "rightHand")]
    knees = [skeleton.joint(rising, knee)[:, 2, 3] - 0.045 * height for knee in ("leftLowerLeg", "rightLowerLeg")]
    assert np.max([*hands, *knees], axis=0).min() < 0.01
