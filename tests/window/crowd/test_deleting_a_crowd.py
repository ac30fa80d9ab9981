import bpy

import support
from inside import driver


def people():
    driver.redraw()
    return sum(each.is_instance for each in bpy.context.evaluated_depsgraph_get().object_instances)


def test_x_clears_a_crowd_away_and_undo_brings_it_back(undo_point):
    bpy.ops.humangl.add_crowd(count=4)
    undo_point()
    with driver.in_viewport():
        bpy.ops.object.delete("EXEC_DEFAULT", True)
    for _ in range(2):
        assert (people(), support.orphans(), len(bpy.data.node_groups)) == (0, [], 0)
        driver.tap("Z", ctrl=True)
        assert people() == 4
        driver.tap("Z", ctrl=True, shift=True)
    assert people() == 0
