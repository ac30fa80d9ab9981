import bpy
import numpy as np
from pytest import approx

from inside import driver, stage
from support import add, joints, select, world


def test_hold_and_a_picked_thumbnail_are_one_undo_step_each(undo_point):
    root = add(preset="MANNEQUIN")
    with driver.in_viewport():
        bpy.ops.mesh.primitive_uv_sphere_add(radius=0.03, location=(1, 0, 1))
    ball = bpy.context.view_layer.objects.active
    select(ball, root)
    relaxed, names = root.humangl.hand_curl, (root.name, ball.name)
    undo_point()
    driver.show_sidebar("HANDS")
    driver.click(driver.find_button("humangl.hold", across=0.7, below=driver.TASK_TOP))
    assert ball.parent == joints(root)["leftHand"]
    held = root.humangl.hand_curl
    select(root)
    with driver.in_viewport():
        bpy.context.window_manager.humangl_hand = "Fist"
    assert root.humangl.hand_curl == approx(1)
    driver.move(driver.middle())
    for curl in (held, relaxed):
        driver.tap("Z", ctrl=True)
        root, ball = (bpy.data.objects[name] for name in names)
        assert root.humangl.hand_curl == approx(curl)
    assert ball.parent is None and np.allclose(world(ball)[:3, 3], (1, 0, 1))


def test_the_openpose_browser_writes_one_file_by_default(tmp_path, set_for_test):
    set_for_test(bpy.context.preferences.view, "filebrowser_display_type", "SCREEN")
    add()
    stage.add_camera(stage.THREE_QUARTERS, (0, 0, 1), 5)
    with driver.in_viewport():
        bpy.ops.humangl.export_openpose("INVOKE_DEFAULT", filepath=str(tmp_path / "shot"), ending=".json")
    driver.tick(10)
    (area,) = (area for area in driver.window().screen.areas if area.type == "FILE_BROWSER")
    with bpy.context.temp_override(window=driver.window(), area=area):
        bpy.ops.file.execute()
    driver.tick(10)
    assert [each.name for each in tmp_path.iterdir()] == ["shot.json"]
