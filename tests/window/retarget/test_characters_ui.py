import bpy
from random_rigs import Rig

from inside import driver
from support import add, euler, joints


def test_the_redo_panel_corrects_a_match_and_one_undo_takes_it_all_back(undo_point):
    with driver.in_viewport():
        Rig().armature()
    joints(add())["head"].rotation_quaternion = euler(0, 0, 40)
    undo_point()
    with driver.in_viewport():
        bpy.ops.humangl.apply_to_armature("INVOKE_DEFAULT", True, target="Rig")
    driver.redraw()

    def turned():
        return [
            bone.name
            for bone in bpy.data.objects["Rig"].pose.bones
            if bone.name in ("neck", "head") and bone.rotation_quaternion.angle > 0.5
        ]

    assert turned() == ["head"]
    bpy.context.window_manager.operators[-1].matches["head"].joint = "neck"
    with driver.in_viewport():
        bpy.ops.ed.undo_redo("EXEC_DEFAULT", True)
    driver.redraw()
    assert turned() == ["neck"] and len(bpy.data.actions) == 1
    driver.tap("Z", ctrl=True)
    assert not turned() and not bpy.data.actions
