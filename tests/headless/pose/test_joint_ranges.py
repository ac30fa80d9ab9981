"""The measure that other tests judge limits by must itself be able to fail."""

import joint_ranges
import pytest
from pytest import approx

from support import add, bend, limit_excess


@pytest.mark.parametrize(
    ("part", "angles", "excess"),
    [
        ("leftLowerLeg", (155, 0, 0), 0),
        ("leftLowerLeg", (0, 2, 0), 2),
        ("rightLowerLeg", (0, 2, 0), 2),
        ("leftLowerLeg", (-2, 0, 0), 2),
        ("leftLowerLeg", (157, 0, 0), 2),
        ("rightLowerLeg", (0, 0, 2), 2),
        ("leftLowerLeg", (90, 0, 2), 3.14),
        ("rightLowerArm", (2, 0, 0), 2),
        ("leftLowerArm", (0, 0, 82), 2),
        ("leftHand", (0, 82, 0), 2),
        ("rightHand", (0, 72, 0), 2),
        ("leftUpperLeg", (-147, 0, 0), 2),
        ("leftUpperLeg", (0, 32, 0), 2),
        ("rightUpperLeg", (0, 77, 0), 2),
        ("leftFoot", (-42, 0, 0), 2),
        ("leftUpperArm", (-180, 0, 0), 0),
        ("rightUpperArm", (0, 180, 0), 0),
        ("leftUpperArm", (72, 0, 0), 2),
        ("leftUpperArm", (0, 0, -127), 2),
        ("rightUpperArm", (0, 0, -107), 2),
        ("leftUpperArm", (0, 17, 0), 2),
        ("head", (0, 0, 82), 2),
        ("spine", (-27, 0, 0), 2),
    ],
)
def test_a_joint_two_degrees_too_far_is_noticed(part, angles, excess):
    root = add()
    bend(root, **{part: angles})
    assert limit_excess(root) == approx(excess, abs=0.01)


def test_the_neck_and_the_head_share_their_range():
    root = add()
    bend(root, neck=(25, 0, 0), head=(25, 0, 0))
    assert joint_ranges.excesses(root)["neck and head"] == approx(5, abs=0.01)
