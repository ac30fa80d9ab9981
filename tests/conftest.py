"""These tests run inside Blender, against the installed zip. Start them with scripts/test.py."""

import sys
from collections import defaultdict
from contextlib import ExitStack
from copy import copy
from itertools import count
from pathlib import Path

import addon_utils
import bpy
import pytest
from hypothesis import HealthCheck, settings

from humangl_addon.scene.directing import beat_baking
from humangl_addon.scene.figure.motion_seeds import MotionSeeds

sys.path.insert(0, str(Path(__file__).parent))
import skinned_rigs
import sky_support

import support

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

TOOL_SETTINGS = (
    "transform_pivot_point",
    "use_transform_pivot_point_align",
    "use_transform_skip_children",
    "use_transform_data_origin",
    "use_keyframe_insert_auto",
    "auto_keying_mode",
    *("use_proportional_edit", "use_proportional_edit_objects", "proportional_distance", "proportional_edit_falloff"),
    *("use_proportional_connected", "use_proportional_projected", "use_snap", "use_snap_rotate"),
    *("use_mesh_automerge", "use_mesh_automerge_and_split", "double_threshold"),
)


def pytest_addoption(parser):
    parser.addoption("--no-window", help="why the window tests cannot run")
    parser.addoption("--share", default="1/1", help="2/3 is every third test, from the second on")
    parser.addoption("--no-sweeps", action="store_true", help="leave out the tests that are marked sweep")
    parser.addoption("--session-steps", type=int, default=150, help="the length of the random session in a window")
    parser.addoption("--shots", type=int, default=30, help="how many seeded shots on stairs and ramps to test")
    parser.addoption("--rooms", type=int, default=5, help="how many seeded rooms to test")
    parser.addoption("--scenes", type=int, default=1, help="how many seeded scenes of several figures to test")
    parser.addoption("--streets", type=int, default=1, help="how many seeded streets with a crowd to test")
    parser.addoption("--drags", type=int, default=2, help="how many random drags to test on each body and preset")
    parser.addoption("--pictures", type=int, default=40, help="how many frames of the real clips to match")
    parser.addoption("--session-seed", type=int, default=0)


def pytest_generate_tests(metafunc):
    for name, option in (("room_seed", "--rooms"), ("shot_seed", "--shots"), ("scene_seed", "--scenes")):
        if name in metafunc.fixturenames:
            metafunc.parametrize(name, range(metafunc.config.getoption(option)))


def pytest_configure(config):
    config.addinivalue_line("markers", "sweep: slow maths that is the same in every Blender")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    chosen, case_numbers = items, defaultdict(count)
    if support.IS_EMULATED or config.getoption("--no-sweeps"):
        chosen = [item for item in chosen if not item.get_closest_marker("sweep")]
    if support.IS_EMULATED:
        chosen = [item for item in chosen if not next(case_numbers[item.function])]
    share, shares = map(int, config.getoption("--share").split("/"))
    chosen = chosen[share - 1 :: shares]
    config.hook.pytest_deselected(items=list(set(items) - set(chosen)))
    items[:] = chosen
    if reason := config.getoption("--no-window"):
        for item in items:
            item.add_marker(pytest.mark.skip(reason=reason))


@pytest.fixture(scope="session")
def factory_settings():
    return {name: getattr(bpy.context.scene.tool_settings, name) for name in TOOL_SETTINGS}


@pytest.fixture(autouse=True)
def empty_scene(factory_settings):
    with support.viewport():
        if bpy.context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
    support.clear()
    bpy.data.batch_remove([scene for scene in bpy.data.scenes if scene != bpy.context.scene])
    bpy.data.batch_remove([*bpy.data.armatures, *bpy.data.libraries, *bpy.data.curves, *bpy.data.cameras])
    scene = bpy.context.scene
    for name, value in factory_settings.items():
        setattr(scene.tool_settings, name, value)
    scene.property_unset("humangl")
    scene.cursor.location = scene.cursor.rotation_euler = (0, 0, 0)
    scene.tool_settings.mesh_select_mode, scene.transform_orientation_slots[0].type = (True, False, False), "GLOBAL"
    scene.render.fps, scene.render.fps_base, scene.frame_start, scene.frame_end = 24, 1, 1, 250
    scene.frame_set(1)
    support.look(support.FRONT)


@pytest.fixture
def set_for_test():
    """Like monkeypatch.setattr, which cannot undo a change to a Blender property."""
    with ExitStack() as stack:

        def change(owner, name, value):
            stack.callback(setattr, owner, name, copy(getattr(owner, name)))
            setattr(owner, name, value)

        yield change


@pytest.fixture
def no_variation(monkeypatch):
    """All figures move alike, for a test that compares two of them."""
    monkeypatch.setattr(MotionSeeds, "seed_of", lambda *_: 0)


@pytest.fixture
def own_file(tmp_path):
    """Puts back the file that the other tests share."""
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "before.blend"), copy=True)
    yield
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "before.blend"))


@pytest.fixture
def keys_everything(set_for_test):
    """Auto-keying on, for channels with no keys too."""
    set_for_test(bpy.context.preferences.edit, "use_keyframe_insert_available", False)
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True


@pytest.fixture
def sky():
    """The node tree of a world with an environment texture. Worlds go by name, which outlasts an undo."""
    usual = bpy.context.scene.world.name
    bpy.data.worlds[usual].use_fake_user = True
    bpy.context.scene.world = sky_support.direction_world()
    yield bpy.context.scene.world.node_tree
    bpy.context.scene.world = bpy.data.worlds[usual]
    bpy.data.worlds[usual].use_fake_user = False
    bpy.data.batch_remove([bpy.data.worlds["Directions"], bpy.data.images["Directions"]])


@pytest.fixture
def rigify():
    """A generated Rigify rig with a skin."""
    if support.IS_EMULATED or not any(module.__name__ == "rigify" for module in addon_utils.modules()):
        pytest.skip("Rigify is absent, or too slow when emulated")
    addon_utils.enable("rigify", default_set=True)
    yield skinned_rigs.rigify_person()
    bpy.data.batch_remove([*bpy.data.texts, *(each for each in bpy.data.collections if each.name.startswith("WGTS"))])
    addon_utils.disable("rigify", default_set=True)


@pytest.fixture
def bakes(monkeypatch):
    """The names of the roots that have been baked."""
    names, perform = [], beat_baking.perform

    def counted(scheduler, figure, *others):
        names.append(figure.root.name)
        return perform(scheduler, figure, *others)

    monkeypatch.setattr(beat_baking, "perform", counted)
    return names
