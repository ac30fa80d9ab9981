import json

import bpy
import numpy as np
import pytest
from openpose_support import document, import_document, joint_error, limb_points, person, pixels_of
from pytest import approx

from inside import stage
from support import add, census, extent, joints, limit_excess, select, snapshot, world


@pytest.fixture(autouse=True)
def camera(empty_scene, set_for_test):
    for name, value in {"resolution_x": 800, "resolution_y": 600, "resolution_percentage": 100}.items():
        set_for_test(bpy.context.scene.render, name, value)
    return stage.add_camera(stage.THREE_QUARTERS, (0, 0, 0.9), 5)


def model(pose="KICK", at=(0.3, 0.2, 0), **options):
    """The joints of a posed figure, which is deleted again."""
    root = add(at, **{"preset": "MANNEQUIN"} | options)
    bpy.ops.humangl.apply_pose(pose=pose)
    points = limb_points(root)
    bpy.ops.humangl.delete_figure()
    return points


def selected_roots():
    return sorted(bpy.context.selected_objects, key=lambda root: pixels_of([root.location])[0, 0])


@pytest.mark.parametrize("preset", ["MANNEQUIN", "ADULT", "CLASSIC"])
@pytest.mark.parametrize("kind", ["PERSP", "ORTHO"])
def test_our_own_file_poses_the_selected_figure_on_the_floor(preset, kind, camera, tmp_path):
    camera.data.type, camera.data.ortho_scale = kind, 3.5
    root, path = add((0.4, 0.3, 0), preset=preset, height=1.75), str(tmp_path / "a.json")
    bpy.ops.humangl.apply_pose(pose="WAVE")
    root.rotation_euler.z = 2.5

    def points():
        bpy.ops.humangl.export_openpose(filepath=path)
        return np.reshape(json.loads((tmp_path / "a.json").read_text())["people"][0]["pose_keypoints_2d"], (18, 3))

    seen, before = points(), census()
    bpy.ops.humangl.reset_pose()
    root.location, root.rotation_euler.z = (-2, 1, 0), 0
    bpy.ops.humangl.import_openpose(filepath=path)
    assert census() == before and limit_excess(root) < 0.1 and root.scale[:] == (1, 1, 1)
    assert np.linalg.norm((points() - seen)[1:14, :2], axis=1).mean() < 6
    assert root.location[:] == approx((0.4, 0.3, 0), abs=0.3) and extent(root)[0][2] == approx(0, abs=0.002)


def as_25(rows):
    return np.vstack([rows[:8], rows[[8, 11]].mean(0), rows[8:], np.zeros((6, 3))])


def with_points(content, rows):
    return content | {"people": [{"pose_keypoints_2d": rows}]}


VARIANTS = {
    "list": lambda content, rows: [content],
    "25 points": lambda content, rows: with_points(content, as_25(rows).ravel().tolist()),
    "fractions": lambda content, rows: with_points(content, (rows / (800, 600, 1)).ravel().tolist()),
    "nested": lambda content, rows: with_points(content, rows.tolist()),
    "no canvas": lambda content, rows: {"version": 1.3, "people": content["people"]},
    "twice as large": lambda content, rows: (
        with_points(content, (rows * (2, 2, 1)).ravel().tolist()) | {"canvas_width": 1600, "canvas_height": 1200}
    ),
    "null hands": lambda content, rows: content | {"people": [content["people"][0] | {"hand_left_keypoints_2d": None}]},
    "minus one": lambda content, rows: with_points(content, np.where(rows[:, 2:], rows[:, :2], -1).ravel().tolist()),
    "web editor": lambda content, rows: {"width": 800, "height": 600, "keypoints": rows[:, :2].tolist()},
}


@pytest.mark.parametrize("variant", [*VARIANTS, "utf-8-sig", "utf-16"])
def test_every_form_of_a_file_gives_the_same_figure(variant, tmp_path):
    true = model()
    rows = person(pixels_of(true))
    import_document(document(rows), tmp_path)
    clean = limb_points(selected_roots()[0])
    bpy.ops.humangl.delete_figure()
    if variant in VARIANTS:
        import_document(VARIANTS[variant](document(rows), rows), tmp_path)
    else:
        (tmp_path / "A.JSON").write_text(f"\n{json.dumps(document(rows), indent=2)}\n\n", variant, newline="\r\n")
        bpy.ops.humangl.import_openpose(filepath=str(tmp_path / "A.JSON"))
    assert limb_points(selected_roots()[0]) == approx(clean, abs=2e-3) and joint_error(clean, true) < 0.06


def test_each_person_gets_a_figure_even_with_points_missing(tmp_path):
    trues = [model(pose, (x, x / 2, 0)) for pose, x in (("WAVE", -1), ("SIT", 0), ("RUN", 1))]
    people = [person(pixels_of(true)) for true in trues]
    people[0][8:14], people[2][[4, 12]] = 0, 0
    mine, stray = add(), np.zeros((18, 3))
    stray[0] = 5, 5, 1
    import_document(document(people[2], stray, *people[:2]), tmp_path)
    roots = selected_roots()
    assert len(roots) == 3 and roots[0] == mine
    for root, rows in zip(roots, people):
        misses = np.linalg.norm(pixels_of(limb_points(root)) - rows[2:14, :2], axis=1)
        assert misses[rows[2:14, 2] > 0].mean() < 8


@pytest.mark.parametrize("hand", ["Fist", "Point", "Spread"])
def test_hand_points_pose_the_fingers(hand, tmp_path):
    root = add(preset="MANNEQUIN")
    bpy.ops.humangl.apply_pose(pose="WAVE")
    bpy.ops.humangl.set_hand(pose=hand)
    bpy.ops.humangl.export_openpose(filepath=str(tmp_path / "a.json"))

    def fingers():
        found = joints(root)
        tips = [f"right{finger}Distal" for finger in ("Thumb", "Index", "Middle", "Ring", "Little")]
        return np.array([world(found[name])[:3, 3] - world(found["rightHand"])[:3, 3] for name in tips])

    true = fingers()
    bpy.ops.humangl.reset_pose()
    bpy.ops.humangl.import_openpose(filepath=str(tmp_path / "a.json"))
    assert np.linalg.norm(fingers() - true, axis=1).mean() < 0.03


def test_parallel_rays_scale_the_figure_and_centimetres_change_nothing(camera, tmp_path, set_for_test):
    camera.data.type, camera.data.ortho_scale = "ORTHO", 3.5
    pixels = pixels_of(model())
    camera.data.ortho_scale, camera.location = 700, camera.location * 200
    set_for_test(bpy.context.scene.unit_settings, "scale_length", 0.01)
    camera.data.clip_end = 1e4
    import_document(document(person(pixels)), tmp_path)
    (root,) = selected_roots()
    assert root.scale.x == approx(2, rel=0.06) and np.abs(pixels_of(limb_points(root)) - pixels).mean() < 4


def test_auto_keying_keys_the_pose_and_the_place(tmp_path, keys_everything):
    pixels, root = pixels_of(model()), add((2, 2, 0))
    select(root)
    import_document(document(person(pixels)), tmp_path)
    posed = limb_points(root)
    root.location.x += 1
    bpy.context.scene.frame_set(2)
    assert limb_points(root) == approx(posed, abs=1e-4)


ONE = json.dumps({"people": [{"pose_keypoints_2d": [9, 9, 1] * 18}]})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b" \n", "it is empty"),
        (b"\x89PNG\r\n\x1a\n\xff\xfe", "not JSON"),
        (b"HIERARCHY", "not JSON"),
        (ONE[:60], "cut off"),
        (ONE.replace(",", ";"), "line 1 is not valid"),
        (b"[" * 100_000, "not JSON|cut off"),
        (b" " * 20_000_001, "larger than 20 MB"),
        ('{"asset": {}}', "no OpenPose file"),
        ("[1, 2]", "no OpenPose file"),
        ('{"people": []}', "no people"),
        ('{"people": [3]}', "person 1"),
        ('{"people": [{"pose_keypoints_2d": [1, 2, 3]}]}', "3 numbers, which is not 18 or 25 points"),
        ('{"people": [{"pose_keypoints_2d": ["left"]}]}', "list of numbers"),
        (ONE.replace("9", "NaN"), "points are missing"),
        (ONE, "enough points"),
        (ONE[:-1] + ', "canvas_width": 0, "canvas_height": 5}', "canvas"),
        (json.dumps({"people": [{}] * 51}), "51 people"),
    ],
    ids=lambda value: str(value[:20] if value else value),
)
def test_a_bad_file_gets_its_cause_and_changes_nothing(content, cause, tmp_path):
    add()
    if content:
        (tmp_path / "bad.json").write_bytes(content.encode() if isinstance(content, str) else content)
    before = snapshot()
    with pytest.raises(RuntimeError, match=cause) as error:
        bpy.ops.humangl.import_openpose(filepath=str(tmp_path / "bad.json"))
    assert "bad.json" in str(error.value) and snapshot() == before
