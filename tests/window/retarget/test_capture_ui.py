import random

import bpy
import numpy as np
from bvh_writer import Family, text

from inside import driver
from support import curves, joints


def test_a_dropped_file_plays_and_the_redo_panel_corrects_a_match(tmp_path, undo_point):
    (tmp_path / "walk.bvh").write_text(text(Family(), random.Random(0)))
    undo_point()
    with driver.in_viewport():
        assert bpy.types.HUMANGL_FH_bvh.poll_drop(bpy.context)
        bpy.ops.wm.drop_import_file("INVOKE_DEFAULT", True, directory=str(tmp_path), files=[{"name": "walk.bvh"}])
    driver.redraw()

    def head_movement():
        return np.ptp(curves(joints(bpy.data.objects["Adult"])["head"]), axis=0).max()

    assert head_movement() > 0.1
    bpy.context.window_manager.operators[-1].matches["head"].joint = "chest"
    with driver.in_viewport():
        bpy.ops.ed.undo_redo("EXEC_DEFAULT", True)
    driver.redraw()
    assert head_movement() < 1e-4 and len(bpy.data.objects) == 35
    driver.tap("Z", ctrl=True)
    assert not bpy.data.objects
