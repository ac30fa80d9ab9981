"""Matching a skeleton to the vocabulary, on generated rigs whose bones are known."""

import numpy as np
import pytest
from random_rigs import ODD, Rig

from humangl_addon.core.body.mannequin import MANNEQUIN
from humangl_addon.core.math import rotations as rot
from humangl_addon.scene.rigs import skeletons


@pytest.mark.parametrize("seed", range(6))
def test_a_rest_pose_alone_gives_the_bones_and_their_neutral_turns(seed):
    rig = Rig.random(seed, without=ODD)
    armature = rig.armature()
    found, clip = skeletons.rig_map(armature, {}), rig.clip(seconds=0.2)
    expected = [key for key in rig.bones if key in MANNEQUIN.parts and key not in ("spine", "neck")]
    assert {bone: found.name_of(bone) for bone in found.joints} == {key: rig.name_of(key) for key in expected}
    played, truth = rig.matrices(clip), rig.actor.joints(clip)
    for bone in found.joints:
        ours = found.orientation(bone, rot.from_matrix(played[bone][:, :3, :3]))
        cosines = np.abs(rot.dot(ours, rot.from_matrix((rig.stage @ truth[bone])[:, :3, :3])))
        assert cosines.min() > np.cos(np.radians(4) / 2), bone
