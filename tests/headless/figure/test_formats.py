"""Files of format 1 open whole, older figures are migrated, and newer ones are refused."""

import gzip
import importlib
import json
import shutil
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import addon_utils
import bpy
import numpy as np
import pytest
from fixtures.record import record
from pytest import approx

import humangl_addon
import support
from humangl_addon.core.body.presets import BODIES
from humangl_addon.scene.figure import versioning
from humangl_addon.scene.pose import saved_poses
from support import ADDON, add, boxes, extent, film, joints, select, world

FILES = Path(support.__file__).parent / "fixtures" / "format_1"
EXPECTED = json.loads(gzip.decompress((FILES / "expected.json.gz").read_bytes()))
ANNOUNCES_IMPORTS = bpy.app.version >= (4, 3)
humangl = bpy.ops.humangl
pytestmark = pytest.mark.usefixtures("own_file")


@pytest.fixture
def migrated(monkeypatch):
    """The names that one more step to today's format has been given."""
    names = []
    steps = [*versioning.STEPS[2], lambda objects: names.extend(obj.name for obj in objects)]
    monkeypatch.setitem(versioning.STEPS, 2, steps)
    return names


def bring(name, way):
    path = str(FILES / f"{name}.blend")
    if way == "open":
        bpy.ops.wm.open_mainfile(filepath=path, load_ui=False)
        return
    with bpy.data.libraries.load(path, link=way != "append") as (_, loaded):
        loaded.collections = ["Figures"]
    if way == "override":
        loaded.collections[0].override_hierarchy_create(
            bpy.context.scene, bpy.context.view_layer, do_fully_editable=True
        )
    else:
        bpy.context.scene.collection.children.link(loaded.collections[0])
    bpy.context.view_layer.update()


def members():
    return [obj for obj in bpy.data.objects if obj.name != "Prop"]


def roots():
    return [obj for obj in bpy.context.scene.objects if obj.parent is None]


def formats():
    return {obj.humangl.format for obj in members()}


def save_and_open(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "again.blend"), copy=True)
    bpy.ops.wm.open_mainfile(filepath=str(folder / "again.blend"))


def assert_as_released(name):
    found = record(list(bpy.context.scene.objects))
    assert found.keys() == EXPECTED[name].keys()
    for what, value in EXPECTED[name].items():
        assert found[what] == value if isinstance(value, str) else np.allclose(found[what], value, 0, 1e-5), what


@pytest.mark.parametrize("way", ["open", "append", "link", "override"])
@pytest.mark.parametrize("name", EXPECTED)
def test_a_released_file_is_as_it_was(name, way, tmp_path):
    bring(name, way)
    if way == "open" or ANNOUNCES_IMPORTS:
        assert formats() == {versioning.FORMAT}
    assert_as_released(name)
    save_and_open(tmp_path)
    assert formats() == {versioning.FORMAT}
    assert_as_released(name)


@pytest.mark.parametrize(
    ("name", "way"), [*((name, "open") for name in EXPECTED), ("walker", "append"), ("posed", "override")]
)
def test_work_goes_on_in_a_released_file(name, way, tmp_path):
    bring(name, way)
    select(root := roots()[0])
    head = joints(root)["head"]
    for joint in joints(root).values():
        joint.scale = (1, 1, 1)
    humangl.clear_animation()
    humangl.reset_pose()
    if way != "override":
        root.humangl.height, head.humangl.color = 2.2, (0, 1, 0)
        assert (extent(root)[1][2], support.color(boxes(root)["head"])) == (approx(2.2, abs=1e-3), (0, 1, 0))
    standing = world(head)[2, 3]
    humangl.apply_pose(pose="Sit on Floor")
    assert world(head)[2, 3] < 0.8 * standing
    if root.humangl.pivots == "JOINT":
        humangl.animate(motion="WALK", frame_start=1, frame_end=12)
    else:
        humangl.key_pose()
        bpy.context.scene.frame_set(12)
        humangl.reset_pose()
        humangl.key_pose()
    first, last = film(root, (1, 12), ["head"])["head"].mean(1)
    assert np.linalg.norm(last - first) > 0.2
    bpy.context.scene.frame_end = 12
    humangl.export_figure(filepath=str(tmp_path / "figure.glb"))
    glb = (tmp_path / "figure.glb").read_bytes()
    exported = json.loads(glb[20 : 20 + int.from_bytes(glb[12:16], "little")])
    assert len(exported["skins"][0]["joints"]) >= len(joints(root))
    assert exported["animations"]


def test_a_released_pose_is_as_it_was():
    saved_poses.folder().mkdir(parents=True, exist_ok=True)
    shutil.copy(FILES / "saved_pose.json", saved_poses.folder())
    root = add()
    try:
        humangl.apply_pose(pose="Résumé 1")
    finally:
        humangl.delete_pose(pose="Résumé 1")
    placement = np.array(EXPECTED["posed"]["Adult: matrix on 1"])
    for joint in joints(root).values():
        assert placement @ world(joint) == approx(np.array(EXPECTED["posed"][f"{joint.name}: matrix on 1"]), abs=1e-4)


@pytest.mark.parametrize("way", ["open", "append", "link"])
def test_a_step_gets_each_older_object_once_and_no_other(way, migrated):
    add(preset="CLASSIC")
    bring("posed", way)
    select(bpy.data.objects["Adult"])
    humangl.compare()
    humangl.make_armature()
    versioning.migrate()
    assert sorted(migrated) == sorted({what.split(":")[0] for what in EXPECTED["posed"]} - {"Prop"})
    assert not bpy.data.objects["Prop"].is_property_set("humangl")


def test_steps_run_in_order_from_each_object_s_own_format(monkeypatch):
    first, second, calls = add(), add(), []
    first.humangl.property_unset("format")
    second.humangl.format = 2
    for number in (2, versioning.FORMAT + 1):
        monkeypatch.setitem(versioning.STEPS, number, [lambda due: calls.append((first in due, second in due))])
    monkeypatch.setattr(versioning, "FORMAT", versioning.FORMAT + 1)
    versioning.migrate()
    assert (calls, formats()) == ([(True, False), (True, True)], {versioning.FORMAT})


@pytest.mark.parametrize("action", ["operator", "slider", "color"])
def test_an_action_migrates_a_figure_that_came_unannounced(action, migrated):
    root = add()
    for obj in members():
        obj.humangl.property_unset("format")
    if action == "operator":
        humangl.flip_pose()
    elif action == "slider":
        root.humangl.build = 1.2
    else:
        joints(root)["head"].humangl.color = (1, 0, 0)
    assert (len(migrated), formats()) == (len(members()), {versioning.FORMAT})


def test_a_newer_figure_is_refused_and_left_alone(tmp_path, capsys):
    add()
    for obj in members():
        obj.humangl.format = versioning.FORMAT + 1
    save_and_open(tmp_path)
    root, current = bpy.data.objects["Adult"], add()
    head = joints(root)["head"]
    before = record(members())
    plain = "delete_figure copy_figure reset_part reach apply_pose flip_pose mirror_pose reset_pose key_pose"
    for name in f"{plain} look_at drop_to_floor set_shape set_colors animate clear_animation make_armature".split():
        for selection in ([head], [current, head]):
            select(*selection)
            with pytest.raises(RuntimeError, match="made by a newer HumanGL"):
                getattr(humangl, name)()
    for name in ("size", "color", "face_color", "rotation", "translate", "scale"):
        setattr(head.humangl, name, (0.5, 0.5, 0.5))
    root.humangl.height = 1
    assert capsys.readouterr().out.count("made by a newer HumanGL") >= 7
    assert (record(members()), root.humangl.format) == (before, versioning.FORMAT + 1)
    select(head)
    humangl.select_figure()
    assert bpy.context.view_layer.objects.active == root


def test_a_body_keeps_its_number_wherever_it_is_listed():
    released = dict(BODIES)
    bring("classic", "append")
    try:
        BODIES.clear()
        BODIES.update({"TEST": replace(released["CLASSIC"], label="Test"), **dict(reversed(released.items()))})
        stored = [obj.humangl for obj in (roots()[0], add(), add(preset="TEST"))]
        assert [each.preset for each in stored] == ["CLASSIC", "ADULT", "TEST"]
        labels = [bpy.types.UILayout.enum_item_name(stored[0], "preset", name) for name in ("ADULT", "TEST")]
        assert labels == ["Adult", "Test"]
    finally:
        BODIES.clear()
        BODIES.update(released)
    assert stored[1].preset == "ADULT"


@contextmanager
def release_with_another_slider(folder):
    """The add-on's properties, from a copy of its source in which Shape has a new field, not even last."""
    shutil.copytree(Path(humangl_addon.__file__).parent, folder / "grown", ignore=shutil.ignore_patterns("*.pyc"))
    (folder / "grown" / "__init__.py").write_text("")
    field = "    build: float = 1.0\n"
    (source,) = [path for path in folder.rglob("*.py") if field in path.read_text("utf-8")]
    source.write_text(source.read_text("utf-8").replace(field, f"    belly: float = 0.5\n{field}"), "utf-8")
    sys.path.insert(0, str(folder))
    properties = importlib.import_module("grown.scene.properties")
    sys.path.remove(str(folder))
    register, unregister = bpy.utils.register_classes_factory(properties.GROUPS)
    addon_utils.disable(ADDON, default_set=True)
    try:
        register()
        properties.register()
        yield properties.measurements
    finally:
        properties.unregister()
        unregister()
        addon_utils.enable(ADDON, default_set=True)


def test_a_new_slider_leaves_a_saved_shape_alone(tmp_path):
    with release_with_another_slider(tmp_path) as measurements:
        bring("walker", "open")
        assert_as_released("walker")
        shape = measurements.shape_of(roots()[0])
        assert (shape.belly, shape.build, shape.leg_length) == approx((0.5, 1.2, 1.15))
        measurements.store_shape(roots()[0], shape._replace(belly=2))
        save_and_open(tmp_path)
        assert measurements.shape_of(roots()[0]) == shape._replace(belly=2)
        assert_as_released("walker")
