"""What needs Blender's event loop: enabling the add-on over an older figure, and a newer one under the mouse."""

import addon_utils
import bpy
import pytest
from mathutils import Vector

from humangl_addon.scene.figure import versioning
from inside import driver
from support import ADDON, FRONT, add, boxes, channels, select, world


def test_enabling_migrates_the_open_file():
    add()
    for obj in bpy.data.objects:
        obj.humangl.property_unset("format")
    addon_utils.disable(ADDON, default_set=True, handle_error=pytest.fail)
    addon_utils.enable(ADDON, default_set=True, handle_error=pytest.fail)
    driver.tick(2)
    assert {obj.humangl.format for obj in bpy.data.objects} == {versioning.FORMAT}


@pytest.mark.parametrize("newer_by", [-1, 1])
def test_the_pose_tool_migrates_an_older_figure_and_refuses_a_newer(newer_by):
    hand = boxes(add())["leftHand"]
    for obj in bpy.data.objects:
        obj.humangl.format += newer_by
    select(hand)
    driver.use_tool("humangl.pose_tool")
    driver.look(FRONT, (0, 0, 1), 3.5, "ORTHO")
    before, at = channels(bpy.data.objects), Vector(world(hand)[:3, 3])
    driver.drag(driver.on_screen(at), driver.on_screen(at + Vector((0.2, 0, 0.3))))
    driver.tap("ESC")
    assert (channels(bpy.data.objects) == before) == (newer_by > 0)
    assert hand.humangl.format == versioning.FORMAT + max(newer_by, 0)
