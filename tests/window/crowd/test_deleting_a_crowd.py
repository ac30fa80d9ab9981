import bpy

import support
from inside import driver


def people():
    driver.redraw()
    return sum(each.is_instance for each in bpy.context.evaluated_depsgraph_get().object_instances)


def test_a_deleted_crowd_is_cleared_away_inside_an_undo_step(undo_point):
    bpy.ops.humangl.add_crowd(count=4)
    undo_point()
    with driver.in_viewport():
        bpy.ops.object.delete("EXEC_DEFAULT", True)
        bpy.ops.humangl.add_figure("EXEC_DEFAULT", True)
    for _ in range(2):
        assert (people(), support.orphans(), len(bpy.data.node_groups)) == (0, [], 0)
        for _ in range(2):
            driver.tap("Z", ctrl=True)
        assert people() == 4
        for _ in range(2):
            driver.tap("Z", ctrl=True, shift=True)
    assert people() == 0
