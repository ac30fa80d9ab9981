"""Splits a capture that holds several people."""

from contextlib import suppress
from dataclasses import replace

from ..body.humanoid import UPPER_LEGS
from ..errors import HumanGLError
from . import bone_matching
from .capture import Capture, Frames


def split(capture: Capture) -> list[Capture]:
    """Returns a capture for each person. The people may have separate roots, or share one.

    If fewer than two humanoids are found, the capture is returned whole, with any props.
    """
    branches: list[list[int]] = [[] for _ in capture.names]
    for joint in range(len(branches)):
        for above in capture.lineage(joint):
            branches[above].append(joint)
    tops = [joint for joint, parent in enumerate(capture.parents) if parent < 0]
    while len(tops := [top for top in tops if len(branches[top]) >= len(bone_matching.PARTS)]) == 1:
        tops = capture.children[tops[0]]
    people = []
    for person in (_sub_capture(capture, branches[top]) for top in tops):
        with suppress(HumanGLError):
            bone_matching.match(person, {})
            people.append(person)
    return people if len(people) > 1 and not _are_arms_of_one_person(capture, tops) else [capture]


def _are_arms_of_one_person(capture: Capture, tops: list[int]) -> bool:
    """The fingers of a hand can pass for the four limbs of a person."""
    try:
        joints = bone_matching.match(capture, {}).joints
    except HumanGLError:
        return False
    return not any(top in capture.lineage(joints[leg]) for top in tops for leg in UPPER_LEGS)


def _sub_capture(capture: Capture, joints: list[int]) -> Capture:
    """Returns a capture that has only these joints."""
    new_index = {joint: place for place, joint in enumerate(joints)}
    return replace(
        capture,
        names=[capture.names[joint] for joint in joints],
        parents=[new_index.get(capture.parents[joint], -1) for joint in joints],
        is_tip=[capture.is_tip[joint] for joint in joints],
        rest=Frames(capture.rest.positions[:, joints], capture.rest.rotations[:, joints]),
        sample=lambda frames, wanted: capture.sample(frames, [joints[place] for place in wanted]),
        skinned=frozenset(new_index[joint] for joint in capture.skinned if joint in new_index),
    )
