"""The oracle is Blender's own `world_to_camera_view`, on the joints' places."""

import json

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Matrix, Vector
from openpose_support import LIMBS, read_png
from pytest import approx

from inside import stage
from support import add, bend, boxes, corners, empty, joints, snapshot, world

DIGITS = [("ThumbMetacarpal", "ThumbProximal", "ThumbDistal")] + [
    (f"{finger}Proximal", f"{finger}Intermediate", f"{finger}Distal")
    for finger in ("Index", "Middle", "Ring", "Little")
]


@pytest.fixture(autouse=True)
def camera(empty_scene, set_for_test):
    scene = bpy.context.scene
    for name, value in {"resolution_x": 640, "resolution_y": 480, "resolution_percentage": 100}.items():
        set_for_test(scene.render, name, value)
    yield stage.add_camera(stage.THREE_QUARTERS, (0, 0, 0.9), 6)
    scene.timeline_markers.clear()


@pytest.fixture
def export(tmp_path):
    def people():
        bpy.ops.humangl.export_openpose(filepath=str(tmp_path / "pose.json"))
        return read(tmp_path / "pose.json")

    return people


def read(path):
    written = json.loads(path.read_text())
    assert (written["canvas_width"], written["canvas_height"]) == size()
    return [
        {name.removesuffix("_keypoints_2d"): np.reshape(flat, (-1, 3)) for name, flat in person.items()}
        for person in written["people"]
    ]


def size():
    render = bpy.context.scene.render
    return tuple(side * render.resolution_percentage // 100 for side in (render.resolution_x, render.resolution_y))


def pixel(point):
    x, y, depth = world_to_camera_view(bpy.context.scene, bpy.context.scene.camera, Vector(point))
    return (x * size()[0], (1 - y) * size()[1], 1) if depth > 0 and 0 <= x <= 1 and 0 <= y <= 1 else (0, 0, 0)


def expected(root, names=LIMBS):
    found = joints(root)
    return approx(np.array([pixel(world(found[name])[:3, 3]) for name in names]), abs=0.05)


@pytest.mark.parametrize("kind", ["PERSP", "ORTHO"])
@pytest.mark.parametrize(
    ("lens", "render"),
    [
        ({}, {}),
        ({"shift_x": 0.15, "shift_y": -0.1}, {"resolution_percentage": 150}),
        ({"shift_x": -0.1, "shift_y": 0.2}, {"resolution_y": 1000}),
        ({"sensor_fit": "VERTICAL", "shift_x": 0.1}, {"pixel_aspect_x": 1.5}),
        ({"shift_y": 0.05}, {"pixel_aspect_y": 2}),
    ],
)
def test_points_are_where_blender_projects_them(kind, lens, render, camera, export, set_for_test):
    root = add((0.2, 0, 0), preset="MANNEQUIN")
    bend(root, leftUpperArm=(-60, -40, 0), rightLowerArm=(-90, 0, 0), leftUpperLeg=(-50, 0, 0))
    camera.data.type, camera.scale = kind, (2, 2, 2)
    for owner, settings in ((camera.data, lens), (bpy.context.scene.render, render)):
        for name, value in settings.items():
            set_for_test(owner, name, value)
    (person,) = export()
    assert person["pose"][2:14] == expected(root) and person["pose"][:16, 2].all()
    shoulders = [world(joints(root)[f"{side}UpperArm"])[:3, 3] for side in ("left", "right")]
    assert person["pose"][1] == approx(pixel(np.mean(shoulders, axis=0)), abs=0.05)
    for side in ("left", "right"):
        hand = person[f"hand_{side}"]
        assert hand[:1] == expected(root, [f"{side}Hand"])
        for points, digit in zip(hand[1:].reshape(5, 4, 3), DIGITS):
            assert points[:3] == expected(root, [side + stem for stem in digit])
            last, base = corners(boxes(root)[side + digit[2]]), world(joints(root)[side + digit[2]])[:3, 3]
            assert points[3] == approx(pixel(last[np.linalg.norm(last - base, axis=1).argmax()]), abs=0.05)


@pytest.mark.parametrize("preset", ["MANNEQUIN", "ADULT", "CLASSIC"])
def test_every_body_has_a_face_and_limbs(preset, camera, export):
    root = add(preset=preset, height=1.75)
    camera.location, camera.rotation_euler = (0, -6, 0.9), (np.pi / 2, 0, 0)
    (person,) = export()
    x, y, is_seen = person["pose"].T
    assert is_seen.all() and person["hand_left"].any() == (preset == "MANNEQUIN")
    assert x[16] < x[14] < x[0] < x[15] < x[17] and y[14] < y[0] < y[1] and np.all(np.diff(y[[2, 3, 4]]) > 20)
    head = np.array([pixel(point) for point in corners(boxes(root)["head"])])
    face = person["pose"][[0, 14, 15, 16, 17]]
    assert np.all(face > head.min(0) - 0.1) and np.all(face < head.max(0) + 0.1)


def test_points_out_of_frame_or_behind_the_camera_are_missing(camera, export):
    root, behind = add(), add((0, -4, 0))
    camera.location, camera.rotation_euler = (0, -2, 1.4), (np.pi / 2, 0, 0)
    for camera.data.type, camera.data.ortho_scale in (("PERSP", 1), ("ORTHO", 1.5)):
        (person,) = export()
        assert person["pose"][2:14] == expected(root) and person["pose"][2, 2] and not person["pose"][10].any()
    behind.location.y = 1
    assert len(export()) == 2


def test_the_render_decides_which_figures_count(export):
    _, unrendered, unseen, collected = (add((x, 0, 0)) for x in (-1, 0, 1, 0.5))
    for obj in unrendered.children_recursive:
        obj.hide_render = True
    collection = bpy.data.collections.new("Off")
    bpy.context.scene.collection.children.link(collection)
    for obj in (collected, *collected.children_recursive):
        obj.users_collection[0].objects.unlink(obj)
        collection.objects.link(obj)
    collection.hide_render = True
    members = [unseen, *unseen.children_recursive]
    for obj in members:
        obj.hide_viewport = True
    bpy.context.view_layer.update()
    unseen.location.x = 1.2
    _, second = export()
    for obj in members:
        obj.hide_viewport = False
    assert second["pose"][2:14] == expected(unseen)

    bpy.context.scene.collection.children.unlink(collection)
    instance = empty(location=(0, 1, 0))
    collection.hide_render, instance.instance_type, instance.instance_collection = False, "COLLECTION", collection
    *_, third = export()
    bpy.context.scene.collection.children.link(collection)
    collected.location.y = 1
    assert third["pose"][2:14] == expected(collected)
    bpy.data.collections.remove(collection)


def test_ctrl_a_and_a_cropped_region_are_followed(export, set_for_test, tmp_path):
    root = add()
    (before,) = export()
    stage.select(*boxes(root).values())
    bpy.ops.object.transform_apply()
    render = {"use_border": True, "use_crop_to_border": True, "border_min_x": 0.25, "border_max_y": 0.75}
    assert export()[0]["pose"] == approx(before["pose"], abs=0.05)
    for name, value in render.items():
        set_for_test(bpy.context.scene.render, name, value)
    bpy.ops.humangl.export_openpose(filepath=str(tmp_path / "cropped.json"))
    cropped = json.loads((tmp_path / "cropped.json").read_text())
    assert (cropped["canvas_width"], cropped["canvas_height"]) == (480, 360)
    assert cropped["people"][0]["pose_keypoints_2d"][27:30] == approx(before["pose"][9] - (160, 120, 0), abs=0.05)


def test_a_range_follows_keys_and_camera_markers_and_keeps_other_files(camera, tmp_path, export):
    root, scene = add(), bpy.context.scene
    bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=6)
    other = stage.add_camera(Matrix.Rotation(1.4, 3, "X").to_quaternion(), (0, 0, 1), 7)
    for frame, other.data.lens in ((1, 30), (6, 60)):
        other.data.keyframe_insert("lens", frame=frame)
    scene.timeline_markers.new("A", frame=3).camera, scene.timeline_markers.new("B", frame=4).camera = camera, other
    scene.frame_set(1)
    bend(root, leftUpperArm=(0, -120, 0))
    assert export()[0]["pose"][2:14] == expected(root)
    before, taken = snapshot(), tmp_path / "walk_0005.json"
    options = {"filepath": str(tmp_path / "walk.json"), "frame_start": 2, "frame_end": 5}
    taken.write_text("mine")
    with pytest.raises(RuntimeError, match=r"walk_0005.json.* is there already"):
        bpy.ops.humangl.export_openpose(**options)
    assert taken.read_text() == "mine" and len(list(tmp_path.iterdir())) == 2
    bpy.ops.humangl.export_openpose(**options, overwrite=True)
    assert snapshot() == before and scene.frame_current == 1 and len(list(tmp_path.iterdir())) == 5
    for frame in range(2, 6):
        scene.frame_set(frame)
        assert read(tmp_path / f"walk_{frame:04}.json")[0]["pose"][2:14] == expected(root)


def test_the_picture_has_the_formats_colours(camera, tmp_path, export):
    root = add(preset="MANNEQUIN")
    bend(root, leftUpperArm=(0, -50, 0), rightUpperArm=(0, 50, 0))
    (person,) = export()
    bpy.ops.humangl.export_openpose(filepath=str(tmp_path / "pose.png"))
    pixels = read_png(tmp_path / "pose.png")[..., :3].astype(np.uint8)
    assert pixels.shape[1::-1] == size()

    def color(point):
        return pixels[int(point[1]), int(point[0])].tobytes().hex()

    body = person["pose"]
    assert [color(body[point]) for point in (1, 3, 6, 10, 13)] == ["ff5500", "ffff00", "00ff00", "00aaff", "5500ff"]
    assert [color((body[a] + body[b]) / 2) for a, b in ((2, 3), (9, 10), (12, 13))] == ["996600", "009966", "003399"]
    assert color(person["hand_left"][12]) == "0000ff" and color((0, 0)) == "000000"
    assert pixels[int((body[9, 1] + body[10, 1]) / 2)].any(-1).sum() == approx(15, abs=2)


@pytest.mark.parametrize("percentage", [50, 100, 400])
def test_sticks_are_8_pixels_wide_at_512(percentage, tmp_path, export, set_for_test):
    add(preset="MANNEQUIN")
    set_for_test(bpy.context.scene.render, "resolution_percentage", percentage)
    body = export()[0]["pose"]
    bpy.ops.humangl.export_openpose(filepath=str(tmp_path / "pose.png"))
    both_shins = read_png(tmp_path / "pose.png")[int((body[9, 1] + body[10, 1]) / 2), :, :3].any(-1).sum()
    assert both_shins == approx(16 * min(size()) / 512, abs=2)


@pytest.mark.parametrize("preset", ["MANNEQUIN", "ADULT", "CLASSIC"])
@pytest.mark.parametrize(
    ("degrees", "seen"),
    [(0, [0, 14, 15, 16, 17]), (-45, [0, 14, 15, 17]), (-90, [0, 15, 17]), (90, [0, 14, 16]), (180, [16, 17])],
)
def test_the_head_hides_the_far_face_points(preset, degrees, seen, camera, export):
    add(preset=preset, height=1.75).rotation_euler.z = np.radians(degrees)
    camera.location, camera.rotation_euler = (0, -6, 1.2), (np.pi / 2, 0, 0)
    body = export()[0]["pose"]
    assert [point for point in (0, 14, 15, 16, 17) if body[point, 2]] == seen and body[1:14, 2].all()


def test_the_list_for_comfyui_holds_the_same_picture_with_a_face(tmp_path):
    add()
    for name, as_list in (("object.json", False), ("list.json", True)):
        bpy.ops.humangl.export_openpose(filepath=str(tmp_path / name), as_list=as_list)
    picture, listed = (json.loads((tmp_path / name).read_text()) for name in ("object.json", "list.json"))
    assert listed == [picture] and len(picture["people"][0]["face_keypoints_2d"]) == 210


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("pose.jpg", {}, "must end in"),
        ("none/pose.png", {}, "no folder"),
        ("pose.png", {"frame_start": 5, "frame_end": 2}, "before it starts"),
        ("pose.png", {"use_range": True}, "perspective or an orthographic"),
    ],
)
def test_a_refusal_writes_nothing(name, options, cause, camera, tmp_path):
    add()
    camera.data.type = "PANO"
    before = snapshot()
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.humangl.export_openpose(filepath=str(tmp_path / name), **options)
    assert not list(tmp_path.iterdir()) and snapshot() == before
