import bpy
from crowd_support import Shot

from inside import driver, furniture
from support import select


def test_the_buttons_add_mannequins_and_each_is_one_undo_step(undo_point):
    select(*(furniture.add_chair((number, 0, 0), 0) for number in range(3)))
    undo_point()
    driver.show_sidebar("CROWD")
    driver.click(driver.find_button("humangl.add_crowd", across=0.75, below=driver.TASK_TOP))
    settings = bpy.data.objects["Crowd"].humangl.crowd
    assert (settings.motion, settings.body, settings.count) == ("SIT", "MANNEQUIN", 3)
    driver.redraw()
    with driver.in_viewport():
        bpy.ops.humangl.realize_crowd("EXEC_DEFAULT", True)
    driver.redraw()
    assert len(bpy.data.objects["Crowd"].data.polygons) > 1000
    driver.move(driver.middle())
    driver.tap("Z", ctrl=True)
    assert Shot.of([1]).shown.shape == (1, 3)
    driver.tap("Z", ctrl=True)
    assert len(bpy.data.objects) == 3
