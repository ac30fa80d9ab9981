"""Trace Picture and Export Picture, with the mouse."""

import bpy
import numpy as np
import pytest
from mathutils import Euler, Vector
from openpose_support import joint_error, limb_points, read_png
from pytest import approx

from inside import driver, stage
from support import add, extent, select, snapshot


@pytest.fixture
def photograph(tmp_path, set_for_test):
    """A picture of a kick, its true joints, and where they are in it, from −0.5 to 0.5."""
    root, path = add(preset="MANNEQUIN"), tmp_path / "kick.png"
    bpy.ops.humangl.apply_pose(pose="KICK")
    root.rotation_euler.z = 0.9
    camera = stage.add_camera(Euler((np.pi / 2, 0, 0)).to_quaternion(), (0, 0, 0.8), 8)
    camera.data.type, camera.data.ortho_scale = "ORTHO", 2.6
    for side in ("resolution_x", "resolution_y"):
        set_for_test(bpy.context.scene.render, side, 500)
    bpy.ops.humangl.export_picture(filepath=str(path), passes={"SHADED"})
    true = limb_points(root)
    bpy.ops.humangl.delete_figure()
    return str(tmp_path / "kick_shaded.png"), true, (true[:, [0, 2]] - (0, 0.8)) / 2.6


def start(path):
    with driver.in_viewport():
        bpy.ops.humangl.trace_picture("EXEC_DEFAULT", True, filepath=path)
    driver.tick(3)
    return bpy.data.objects["kick_shaded"]


def on_picture(picture, spot):
    return driver.on_screen(picture.matrix_world @ Vector((*spot * picture.empty_display_size, 0)))


def trace(root, picture, spots):
    for joint in (0, 3, 6, 9, 1, 2, 4, 5, 7, 8, 10, 11):
        driver.move(driver.on_screen(Vector(limb_points(root)[joint])))
        driver.press()
        # A dot that is nearly in its place must still be dragged, because a click would flip it.
        driver.move_by(10, 0)
        driver.move(on_picture(picture, spots[joint]))
        driver.release()


def misses(root, picture, spots):
    found = [driver.on_screen(Vector(point)) for point in limb_points(root)]
    return np.linalg.norm(np.subtract(found, [on_picture(picture, spot) for spot in spots]), axis=1)


@pytest.mark.parametrize("through_camera", [False, True])
def test_twelve_drags_match_the_picture_and_are_one_undo_step(through_camera, photograph, undo_point):
    (path, true, spots), root = photograph, add(preset="MANNEQUIN")
    name, standing, shading = root.name, limb_points(root), driver.area().spaces.active.shading
    if through_camera:
        camera = bpy.context.scene.camera
        camera.data.type, camera.data.lens = "PERSP", 100
        driver.region().data.view_perspective = "CAMERA"
    undo_point()
    picture = start(path)
    assert shading.show_xray
    trace(root, picture, spots)
    driver.tap("RET")
    assert not shading.show_xray and root.scale[:] == (1, 1, 1)
    assert misses(root, picture, spots).mean() < 5 and joint_error(limb_points(root), true) < 0.08
    assert through_camera or (root.location[:] == (0, 0, 0) and extent(root)[0][2] == approx(0, abs=1e-3))
    driver.tap("Z", ctrl=True)
    assert limb_points(bpy.data.objects[name]) == approx(standing) and "kick_shaded" in bpy.data.objects


def test_a_click_flips_a_limb_and_escape_takes_everything_back(photograph):
    root = add(preset="MANNEQUIN")
    stage.bend(root, leftUpperArm=(0, -80, -30))
    select(root)
    start(photograph[0])
    before, (shoulder, elbow, _) = snapshot(), limb_points(root)[3:6]
    driver.click(driver.on_screen(Vector(elbow)))
    flipped = limb_points(root)[4]
    assert (flipped - shoulder)[1] * (elbow - shoulder)[1] < -0.005 and flipped[::2] == approx(elbow[::2], abs=0.03)
    driver.tap("Z", ctrl=True)
    assert snapshot() == before
    driver.drag(driver.on_screen(Vector(elbow)), driver.middle())
    assert snapshot() != before
    driver.tap("ESC")
    assert snapshot() == before and not driver.area().spaces.active.shading.show_xray


def test_a_file_that_is_no_picture_adds_nothing(tmp_path):
    add()
    (tmp_path / "notes.png").write_text("no picture")
    before, images = snapshot(), len(bpy.data.images)
    with pytest.raises(RuntimeError, match="no picture that Blender can read"), driver.in_viewport():
        bpy.ops.humangl.trace_picture(filepath=str(tmp_path / "notes.png"))
    assert snapshot() == before and len(bpy.data.images) == images


@pytest.mark.parametrize("projection", ["PERSP", "ORTHO"])
def test_the_browser_exports_what_the_viewport_shows_under_a_free_name(projection, tmp_path, set_for_test):
    set_for_test(bpy.context.preferences.view, "filebrowser_display_type", "SCREEN")
    block = stage.add_block("Block", (0.5, 0, 0), (0.7, 0.2, 0.2))
    block.parent = add((0, 0, 0))
    driver.look(stage.THREE_QUARTERS, (0, 0, 1), 5, projection)
    (tmp_path / "a_depth.png").write_text("mine")
    with driver.in_viewport():
        bpy.ops.humangl.export_picture("INVOKE_DEFAULT", filepath=str(tmp_path / "a.png"), passes={"SHADED"})
    driver.tick(10)
    (area,) = (area for area in driver.window().screen.areas if area.type == "FILE_BROWSER")
    with bpy.context.temp_override(window=driver.window(), area=area):
        bpy.ops.file.execute()
    driver.tick(10)
    region, alpha = driver.region(), read_png(tmp_path / "a2_shaded.png")[::-1, :, 3]
    corners = np.array([driver.on_screen(block.matrix_world @ vertex.co) for vertex in block.data.vertices])
    assert alpha.shape == (region.height, region.width)
    assert np.flatnonzero(alpha.any(0))[-1] + region.x == approx(corners[:, 0].max(), abs=2)
    assert np.flatnonzero(alpha.any(1))[0] + region.y == approx(corners[:, 1].min(), abs=2)
