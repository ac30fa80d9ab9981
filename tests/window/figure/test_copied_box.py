"""Shift+D of a box from the keyboard, through undo and redo."""

import bpy
import pytest

from humangl_addon.scene.figure import figures
from inside import driver
from support import add, boxes, select


def roles():
    return [figures.role(obj) for obj in bpy.data.objects if obj.name.startswith("Adult leftHand Box")]


@pytest.mark.parametrize("ending", ["RET", "ESC"])
def test_a_copied_box_follows_the_mouse_and_stays_the_user_s(ending, undo_point):
    select(boxes(add())["leftHand"])
    undo_point()
    driver.tap("D", shift=True)
    driver.move_by(40, 0)
    driver.move_by(40, 0)
    driver.tap(ending)
    assert roles() == ["BOX", None]
    assert (bpy.data.objects["Adult leftHand Box.001"].location.length > 0.05) == (ending == "RET")
    for step, expected in ((bpy.ops.ed.undo, ["BOX"]), (bpy.ops.ed.redo, ["BOX", None])):
        with driver.in_viewport():
            step()
        driver.tick(2)
        assert roles() == expected


def test_a_deleted_box_is_a_part_again_after_undo(undo_point):
    select(boxes(add())["leftHand"])
    undo_point()
    driver.tap("DEL")
    assert roles() == []
    with driver.in_viewport():
        bpy.ops.ed.undo()
    driver.tick(2)
    assert roles() == ["BOX"]
