"""Every panel draws in every state, and the motion buttons work."""

import bpy
import pytest

import support
from inside import driver
from support import add, boxes, joints, keys, select


@pytest.mark.parametrize("panels", [("pose", "shape", "part"), ("motion", "export", "gl", "chain")])
def test_panels_draw_for_any_selection(panels, screen):
    driver.open_only(*panels)
    bpy.context.scene.humangl.gl_view = "BESIDE"
    adult, classic = add(), add(preset="CLASSIC", pivots="CENTER")
    adult.humangl.symmetric, joints(classic)["head"].rotation_mode = True, "AXIS_ANGLE"
    loose = boxes(adult)["leftHand"]
    bpy.data.objects.remove(joints(adult)["leftLowerArm"])
    seen = set()
    for selection in ([], [adult], [boxes(adult)["head"]], [boxes(classic)["head"]], [loose], [support.empty()]):
        select(*selection)
        seen.add(driver.screenshot(driver.region("UI")).tobytes())
    driver.open_only("figure", "rotate", "pose")
    assert len(seen) >= 4


def test_the_walk_button_is_one_undo_step(undo_point):
    add()
    undo_point()
    driver.open_only("motion")
    driver.click(driver.find_button("humangl.animate", across=0.35))
    driver.open_only("figure", "rotate", "pose")
    assert len(keys(joints(bpy.data.objects["Adult"])["hips"])["location", 1]) == 250
    driver.move(driver.middle())
    driver.tap("Z", ctrl=True)
    assert not bpy.data.actions
