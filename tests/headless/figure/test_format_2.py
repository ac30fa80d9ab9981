"""Files of format 2 open whole, and work goes on in them."""

import gzip
import json
import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
from fixtures.record import record

import support
from humangl_addon.scene.pose import saved_poses
from inside import stage
from support import add, joints, select, world

FILES = Path(support.__file__).parent / "fixtures" / "format_2"
EXPECTED = json.loads(gzip.decompress((FILES / "expected.json.gz").read_bytes()))
humangl = bpy.ops.humangl
pytestmark = pytest.mark.usefixtures("own_file")


def opened(name):
    bpy.ops.wm.open_mainfile(filepath=str(FILES / f"{name}.blend"), load_ui=False)
    bpy.context.view_layer.update()


@pytest.mark.parametrize("name", EXPECTED)
def test_a_released_file_is_as_it_was(name):
    opened(name)
    found = record(list(bpy.context.scene.objects))
    assert found.keys() == EXPECTED[name].keys()
    for what, value in EXPECTED[name].items():
        assert found[what] == value if isinstance(value, str) else np.allclose(found[what], value, 0, 1e-4), what


def test_a_released_performance_follows_its_mark_and_keeps_its_correction():
    opened("directed")
    root = bpy.data.objects["Mannequin"]
    assert root.humangl.beats[0].stop
    correction = support.keys(joints(root)["head"])
    bpy.data.objects["Mark"].location = (1, -2, 0)
    select(root)
    humangl.perform()
    bpy.context.scene.frame_set(root.humangl.beats[0].frame_end)
    assert world(joints(root)["hips"])[:2, 3] == pytest.approx((1, -2), abs=0.1)
    assert support.keys(joints(root)["head"]) == correction != {}


def test_a_released_crowd_gives_up_a_figure_and_keeps_its_materials_when_laid_out_again():
    opened("street")
    crowd, places = bpy.data.objects["Crowd"], np.array(EXPECTED["street"]["the crowd on 1"])[:, :3, 3]
    painted = {material.name for material in bpy.data.materials}
    bpy.data.materials[0].diffuse_color = (1, 0, 1, 1)
    for is_renewed in (False, True):
        select(crowd)
        if is_renewed:
            crowd.humangl.crowd.count = 6
            instances = bpy.context.evaluated_depsgraph_get().object_instances
            places = np.array([each.matrix_world.translation[:] for each in instances if each.is_instance])
            assert (len(places), support.orphans()) == (6, [])
            poses = bpy.data.collections["HumanGL Crowd Poses"].objects
            assert painted <= {material.name for pose in poses for material in pose.data.materials}
        bpy.context.scene.cursor.location = places[2]
        humangl.make_figure()
        assert bpy.context.object.location[:] == pytest.approx(places[2], abs=1e-3)


def test_a_released_pose_is_as_it_was():
    saved_poses.folder().mkdir(parents=True, exist_ok=True)
    shutil.copy(FILES / "saved_pose.json", saved_poses.folder())
    # This is the Woman of that release, on which the pose was saved.
    woman = {"build": 0.92, "shoulder_width": 0.97, "hip_width": 1.07, "arm_length": 0.98, "leg_length": 1.02}
    root = support.shaped("MANNEQUIN", height=1.65, waist=0.88, **woman)
    try:
        humangl.apply_pose(pose="Fist 2")
    finally:
        humangl.delete_pose(pose="Fist 2")
    loaded = {part: world(joint) for part, joint in joints(root).items()}
    humangl.apply_pose(pose="Kneel")
    humangl.set_hand(pose="Fist", side="LEFT")
    for part, joint in joints(root).items():
        assert loaded[part] == pytest.approx(world(joint), abs=2e-3), part


def test_a_released_performance_keeps_its_keys_until_an_input_is_edited():
    opened("directed")
    root, mark = bpy.data.objects["Mannequin"], bpy.data.objects["Mark"]
    keyed, start = support.performance_of(root), mark.location.copy()
    assert all(joint.humangl.beats_action for joint in joints(root).values())
    select(mark)
    mark.hide_set(True)
    stage.add_block("Far", (50, 50, 0), (51, 51, 1))
    root.humangl.auto_perform = False
    root.humangl.auto_perform = True
    add((9, 9, 0))
    bpy.context.scene.frame_set(3)
    assert support.performance_of(root) == keyed
    for place in ((1, -2, 0), start):
        mark.location = place
        bpy.context.view_layer.update()
        assert (support.performance_of(root) == keyed) == (place is start)
