"""The oracles are Blender's ray casts and its PNG reader."""

import bpy
import numpy as np
import pytest
from mathutils import Euler, Vector
from mathutils.interpolate import poly_3d_calc
from openpose_support import limb_points, pixels_of, read_png
from pytest import approx

from inside import stage
from support import add, boxes, joints, look, select, snapshot, viewport

ALL = {"LINES", "SHADED", "DEPTH", "NORMAL", "OPENPOSE"}
WIDTH, HEIGHT = 320, 240


@pytest.fixture(autouse=True)
def camera(empty_scene, set_for_test):
    for name, value in {"resolution_x": WIDTH, "resolution_y": HEIGHT, "resolution_percentage": 100}.items():
        set_for_test(bpy.context.scene.render, name, value)
    return stage.add_camera(stage.THREE_QUARTERS, (0, 0, 0.9), 4.5)


@pytest.fixture
def export(tmp_path):
    def pictures(passes=ALL, **options):
        bpy.ops.humangl.export_picture(filepath=str(tmp_path / "a.png"), passes=passes, overwrite=True, **options)
        return {name: read_png(tmp_path / f"a_{name.lower()}.png") for name in passes}

    return pictures


def cast(camera, column, row):
    """The depth and the camera-space normal at the middle of a pixel, or None."""
    top_right, _, bottom_left, top_left = camera.data.view_frame(scene=bpy.context.scene)
    on_frame = (
        top_left + (top_right - top_left) * (column + 0.5) / WIDTH + (bottom_left - top_left) * (row + 0.5) / HEIGHT
    )
    start = Vector((*on_frame.xy, 0)) if camera.data.type == "ORTHO" else Vector()
    matrix, turn = camera.matrix_world, camera.matrix_world.to_3x3()
    depsgraph = bpy.context.evaluated_depsgraph_get()
    is_hit, point, _, face, obj, placed = bpy.context.scene.ray_cast(
        depsgraph, matrix @ start, turn @ (on_frame - start)
    )
    if not is_hit:
        return None
    # A ray cast gives the flat normal, so the smooth one is mixed from the face's corners.
    mesh, polygon = obj.data, obj.data.polygons[face]
    weights = poly_3d_calc([mesh.vertices[number].co for number in polygon.vertices], placed.inverted() @ point)
    to_world = placed.to_3x3().inverted().transposed()
    normals = [(to_world @ mesh.corner_normals[corner].vector).normalized() for corner in polygon.loop_indices]
    normal = Vector(np.dot(weights, normals)).normalized()
    return -(matrix.inverted() @ point).z, *(normal @ turn)


@pytest.mark.parametrize("kind", ["PERSP", "ORTHO"])
@pytest.mark.parametrize("preset", ["ADULT", "MANNEQUIN"])
def test_depth_and_normals_are_those_of_ray_casts(kind, preset, camera, export):
    root = add(preset=preset)
    bpy.ops.humangl.apply_pose(pose="KICK")
    stage.add_block("Mirrored", (0.6, 0, 0), (1, 0.4, 0.5)).scale.x *= -1
    # This floor passes behind the camera.
    stage.add_block("Floor", (-1.5, -30, -0.1), (30, 1, 0))
    camera.data.type, camera.data.ortho_scale, camera.data.shift_x = kind, 3, 0.05
    pictures, samples = export(whole_scene=True), [(x, y) for x in range(0, WIDTH, 3) for y in range(0, HEIGHT, 3)]
    hits = {sample: hit for sample in samples if (hit := cast(camera, *sample))}
    assert {(x, y) for x, y in samples if pictures["DEPTH"][y, x, 0]} == set(hits)
    (columns, rows), found = np.array(list(hits)).T, np.array(list(hits.values()))
    nearness, grey = 1 / found[:, 0] if kind == "PERSP" else -found[:, 0], pictures["DEPTH"][rows, columns, 0]
    slope, offset = np.polyfit(nearness, grey, 1)
    assert slope > 0 and np.abs(slope * nearness + offset - grey).max() < 0.6 and pictures["DEPTH"][..., 0].max() == 255
    normals = (pictures["NORMAL"][rows, columns, :3] / 127.5 - 1) * (-1, 1, 1)
    cosines = (normals * found[:, 1:]).sum(1) / np.linalg.norm(normals, axis=1)
    assert np.degrees(np.arccos(np.quantile(cosines.clip(max=1), 0.002))) < 2

    pictures = export()
    alpha, is_covered = pictures["SHADED"][..., 3], pictures["DEPTH"][..., 0] > 0
    assert np.mean(is_covered[alpha == 255]) > 0.998 and not is_covered[alpha == 0].any()
    assert np.mean(pictures["LINES"][..., 3][(alpha > 0) & (alpha < 255)] > 100) > 0.99
    assert np.mean(pictures["LINES"][..., 3][alpha == 255] == 0) > 0.4 and not pictures["LINES"][..., :3].any()
    for column, row in pixels_of(limb_points(root)).astype(int):
        assert pictures["OPENPOSE"][row, column, :3].any() and alpha[row, column]


@pytest.mark.parametrize("projection", ["PERSP", "ORTHO"])
def test_the_viewport_at_a_chosen_size_needs_no_camera(projection, camera, export):
    add(preset="MANNEQUIN")
    bpy.data.objects.remove(camera)
    look(Euler((1.4, 0, 0.5)).to_quaternion(), (0, 0, 0.9), 5, projection)
    with viewport():
        pictures = export(view="VIEWPORT", width=200, height=300)
    assert {picture.shape[:2] for picture in pictures.values()} == {(300, 200)}
    sticks, alpha = pictures["OPENPOSE"][..., :3].any(-1), pictures["SHADED"][..., 3]
    assert np.mean(alpha[sticks] > 0) > 0.85 and np.argwhere(alpha).mean(0) == approx((150, 100), abs=15)


def test_one_side_keeps_the_shape_and_a_large_picture_has_no_seams(export):
    add()
    pictures = export({"LINES", "SHADED"}, height=1200)
    rows = np.flatnonzero(pictures["SHADED"][..., 3].any(1))
    assert pictures["LINES"].shape[:2] == (1200, 1600) and np.all(np.diff(rows) == 1)
    assert (pictures["LINES"][rows, :, 3] > 200).any(1).all()


def test_figures_come_with_their_props_and_without_what_is_hidden(export):
    def area(**options):
        pictures = export({"DEPTH", "OPENPOSE"}, **options)
        return [int(pictures[name][..., :3].any(-1).sum()) for name in ("DEPTH", "OPENPOSE")]

    root = add()
    alone = area()
    block, other = stage.add_block("Block", (0.6, 0, 0), (1, 0.4, 0.5)), add((-1, 0, 0))
    for switch in (lambda box: setattr(box, "hide_render", True), lambda box: box.hide_set(True)):
        for box in boxes(other).values():
            box.hide_render = False
            switch(box)
        assert area() == alone
    assert area(whole_scene=True)[0] > alone[0]
    block.parent = joints(root)["hips"]
    assert area()[0] > alone[0]


def test_a_range_changes_nothing_and_replaces_no_file(tmp_path, export):
    root = add()
    select(root)
    bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=9)
    stage.bend(root, leftUpperArm=(0, -120, 0))
    before, taken = snapshot(), tmp_path / "walk_depth_0005.png"
    options = {"filepath": str(tmp_path / "walk.png"), "passes": ALL, "frame_start": 4, "frame_end": 5}
    taken.write_text("mine")
    with pytest.raises(RuntimeError, match=r"walk_depth_0005.png.* is there already"):
        bpy.ops.humangl.export_picture(**options)
    assert list(tmp_path.iterdir()) == [taken] and taken.read_text() == "mine"
    bpy.ops.humangl.export_picture(**options, overwrite=True)
    assert snapshot() == before and bpy.context.scene.frame_current == 1 and len(list(tmp_path.iterdir())) == 10
    bpy.context.scene.frame_set(5)
    for name, picture in export().items():
        assert np.array_equal(picture, read_png(tmp_path / f"walk_{name.lower()}_0005.png"))


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.jpg", {}, "must end in .png"),
        ("none/a.png", {}, "no folder"),
        ("a.png", {"passes": set()}, "at least one pass"),
        ("a.png", {"width": 60000}, "million pixels"),
    ],
)
def test_a_refusal_writes_nothing(name, options, cause, tmp_path):
    add()
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.humangl.export_picture(filepath=str(tmp_path / name), **options)
    assert not list(tmp_path.iterdir())
