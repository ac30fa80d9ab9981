"""Every panel draws in every state, and the motion buttons work."""

import bpy

import support
from humangl_addon.scene.properties import TASKS
from inside import driver
from support import add, boxes, joints, keys, select


def test_panels_draw_for_any_selection(screen):
    driver.show_sidebar()
    bpy.context.scene.humangl.gl_view = "BESIDE"
    adult, classic = add(), add(preset="CLASSIC", pivots="CENTER")
    adult.humangl.symmetric, joints(classic)["head"].rotation_mode = True, "AXIS_ANGLE"
    loose = boxes(adult)["leftHand"]
    bpy.data.objects.remove(joints(adult)["leftLowerArm"])
    seen = set()
    for selection in ([], [adult], [boxes(adult)["head"]], [boxes(classic)["head"]], [loose], [support.empty()]):
        select(*selection)
        for bpy.context.window_manager.humangl.task, *_ in reversed(TASKS):
            driver.region("UI").tag_redraw()
            driver.tick()
        seen.add(driver.screenshot(driver.region("UI")).tobytes())
    assert len(seen) >= 4


def test_the_walk_button_is_one_undo_step(undo_point, set_for_test):
    add()
    undo_point()
    set_for_test(bpy.context.window_manager.humangl, "motion_view", "QUICK")
    driver.show_sidebar("MOTION")
    driver.click(driver.find_button("humangl.animate", across=0.35, below=driver.TASK_TOP))
    assert len(keys(joints(bpy.data.objects["Adult"])["hips"])["location", 1]) == 250
    driver.move(driver.middle())
    driver.tap("Z", ctrl=True)
    assert not bpy.data.actions
