import bpy
import pytest

from inside import driver, stage
from support import add, bend, select, snapshot


def browsers():
    windows = bpy.context.window_manager.windows
    return [(window, area) for window in windows for area in window.screen.areas if area.type == "FILE_BROWSER"]


@pytest.mark.parametrize(
    ("typed", "written"),
    [("two.gltf", ["two.bin", "two.gltf"]), ("two.001", ["two.001.fbx"]), ("two.GLB", ["two.glb"]), ("two.obj", [])],
)
def test_a_typed_name_gets_no_second_ending_and_the_window_stays_as_it_was(typed, written, tmp_path, set_for_test):
    set_for_test(bpy.context.preferences.view, "filebrowser_display_type", "SCREEN")
    root, scene = add(), bpy.context.scene
    bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=5)
    camera = stage.add_camera(stage.THREE_QUARTERS, (0, 0, 1), 5)
    driver.look(stage.THREE_QUARTERS, (0, 0, 1), 5, "CAMERA")
    driver.area().spaces.active.camera = camera
    select(root)
    driver.redraw()
    bend(root, leftUpperArm=(0, -150, 0))
    before = snapshot()
    with driver.in_viewport():
        bpy.ops.humangl.export_figure("INVOKE_DEFAULT", filepath=str(tmp_path / typed), ending=".fbx")
    driver.tick(10)
    ((window, area),) = browsers()
    with bpy.context.temp_override(window=window, area=area):
        bpy.ops.file.execute()
    driver.tick(10)
    assert sorted(each.name for each in tmp_path.iterdir()) == written
    assert not browsers() and driver.window().scene == scene and snapshot() == before
    assert driver.area().spaces.active.region_3d.view_perspective == "CAMERA"
    driver.tap("ESC")
