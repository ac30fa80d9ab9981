"""The demo's scene, made and changed by mouse alone, and the bars in the Timeline."""

import bpy
import numpy as np
import pytest
from mathutils import Vector
from scene_checks import assert_sound

import support
from humangl_addon.core.picture.png import encode_png
from humangl_addon.draw import beat_bars
from humangl_addon.scene.directing import beat_properties
from inside import demo, driver

MAX_CLICKS = 40
VIEW = support.euler(55, 0, -40)


@pytest.fixture
def timeline(own_file, set_for_test):
    """It is below the viewport. At this UI scale, the sidebar has the rows of a window that is 900 px high."""
    set_for_test(bpy.context.preferences.view, "ui_scale", driver.window().height / 900)
    with driver.in_viewport():
        bpy.ops.screen.area_split(direction="HORIZONTAL", factor=0.2)
    driver.tick(3)
    min(driver.window().screen.areas, key=lambda area: area.y).ui_type = "TIMELINE"
    driver.tick(3)
    timeline = Timeline()
    timeline.show_all()
    return timeline


class Timeline:
    def __init__(self):
        self.area = next(area for area in driver.window().screen.areas if area.ui_type == "TIMELINE")
        self.region = next(region for region in self.area.regions if region.type == "WINDOW")

    def override(self):
        return bpy.context.temp_override(window=driver.window(), area=self.area, region=self.region)

    def show_all(self):
        with self.override():
            bpy.ops.action.view_all()
        for _ in range(12):
            driver.redraw()

    def point(self, row, frame):
        with self.override():
            bar = next(bar for bar in beat_bars.bars(bpy.context) if bar.row == row)
        x = self.region.view2d.view_to_region(frame, 0, clip=False)[0]
        return self.region.x + x, self.region.y + round((bar.bottom + bar.top) / 2)

    def drag(self, row, frame, to):
        driver.drag(self.point(row, frame), self.point(row, to))


class Mouse:
    """Counts each press of a button. A drag is one click."""

    def __init__(self):
        self.clicks, self._top_row = 0, None

    def click(self, at, **modifiers):
        self.clicks += 1
        driver.move(at)
        driver.move(at)
        driver.send("LEFTMOUSE", "PRESS", **modifiers)
        driver.send("LEFTMOUSE", "RELEASE", **modifiers)
        driver.redraw()

    def select(self, *objects):
        """The view is brought near to each one first. A figure is clicked on its chest."""
        for number, obj in enumerate(objects):
            shown = support.boxes(obj)["chest"] if obj.type == "EMPTY" else obj
            middle = shown.matrix_world @ (sum(map(Vector, shown.bound_box), Vector()) / 8)
            # Two clicks on one pixel would be a double click.
            driver.look(VIEW, middle + VIEW @ Vector((0.3, 0.1 * (self.clicks % 3), 0)), 4)
            self.click(driver.on_screen(middle), shift=bool(number))
            assert any(each.select_get() for each in (obj, *obj.children_recursive))

    def add(self, items, kind):
        """Chooses an item of the + menu. Its place is found by the Python call that Ctrl+C gives."""
        scale = bpy.context.preferences.system.ui_scale
        self._top_row = self._top_row or driver.find_button("place_marks", 0.45, round(250 * scale))[1]
        # The list of gestures has no row of buttons above it.
        x = driver.region("UI").x + round(0.84 * driver.region("UI").width)
        y = self._top_row - round(25 * scale) * (items is beat_properties.BEATS) - round(2 * scale)
        self.click((x, y))
        for height in range(driver.window().height - 10, 10, -round(9 * scale)):
            if abs(height - y) < 380 * scale and driver.call_under((x, height)).count(f"kind='{kind}'"):
                return self.click((x, height))
        raise LookupError(kind)


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="the search for the menu item does not find it in Blender 4")
def test_the_scene_for_two_takes_at_most_forty_clicks_and_holds_when_it_is_changed(timeline, tmp_path):
    with driver.in_viewport():
        room = demo.furnish()
    # The walls would be in the way of the clicks.
    bpy.data.objects["Walls"].hide_select = True
    mouse, beats, session = Mouse(), beat_properties.BEATS, bpy.context.window_manager.humangl
    # These three are the tab, the Motion task and the Beats view.
    mouse.clicks, session.motion_view = 3, "BEATS"
    driver.show_sidebar("MOTION")
    for thing, figure, kind in (
        (room.sofa, room.ben, "SIT"),
        (room.door, room.ada, "OPEN"),
        (room.mug, room.ada, "PICK_UP"),
    ):
        mouse.select(thing, figure)
        mouse.add(beats, kind)
    mouse.select(room.ada, room.ben)
    mouse.add(beats, "WAIT")
    mouse.select(room.ben)
    mouse.add(beats, "STAND")
    mouse.select(room.ben, room.ada)
    for kind in ("SHAKE_HANDS", "GIVE", "WALK_WITH"):
        mouse.add(beats, kind)
    assert [row.kind for row in room.ada.humangl.beats] == ["OPEN", "PICK_UP", "SHAKE_HANDS", "GIVE", "WALK_WITH"]
    mouse.clicks, session.motion_view = mouse.clicks + 1, "GESTURES"
    driver.redraw()
    mouse.add(beat_properties.GESTURES, "TALK")
    timeline.show_all()
    talk, walk = room.ada.humangl.gestures[0], room.ada.humangl.beats[-1]
    timeline.drag(talk, 25, walk.frame_start + 30)
    timeline.drag(talk, talk.frame_end, walk.frame_end)
    # These four are the drag on the Timeline's edge, View All and the two drags on the bar.
    assert mouse.clicks + 4 <= MAX_CLICKS
    assert [row.kind for row in room.ben.humangl.beats] == ["SIT", "WAIT", "STAND", "SHAKE_HANDS", "GIVE", "WALK_WITH"]
    assert room.ben.humangl.beats[1].cue == 2 and (talk.frame_start, talk.frame_end) == pytest.approx(
        (walk.frame_start + 6, walk.frame_end), abs=4
    )
    if driver.can_see_screen():
        (tmp_path / "window.png").write_bytes(encode_png(driver.screenshot()[::-1]))

    offset, pick_up = talk.frame_start - walk.frame_start, room.ada.humangl.beats[1]
    timeline.drag(pick_up, pick_up.frame_end, pick_up.frame_end + 60)
    assert pick_up.seconds > 7 and room.ada.humangl.active_beat == 1 and talk.frame_start - walk.frame_start == offset
    room.sofa.location.x += 0.5
    bpy.context.view_layer.update()
    bpy.ops.humangl.perform()
    assert_sound([room.ada, room.ben], [room.mug])


def test_each_drag_of_a_bar_is_one_undo_step_and_esc_cancels_it(timeline, undo_point):
    with driver.in_viewport():
        support.add()
        for kind in ("WAIT", "WALK"):
            bpy.ops.humangl.add_beat(kind=kind)
        bpy.ops.humangl.add_gesture(kind="WAVE", frame_start=60, frame_end=100)
    undo_point()
    driver.redraw()

    def stored():
        return bpy.data.objects["Adult"].humangl

    def state():
        wave = stored().gestures[0]
        return np.array([stored().beats[0].frame_end, wave.frame_start, wave.frame_end])

    states = [state()]
    timeline.drag(stored().beats[0], 49, 79)
    states.append(state())
    timeline.drag(stored().gestures[0], 110, 130)
    assert np.diff([*states, state()], axis=0) == pytest.approx(np.array([(30, 30, 30), (0, 20, 20)]), abs=1)
    before = state()
    driver.move(timeline.point(stored().gestures[0], 130))
    driver.press()
    driver.move_by(40, 0)
    driver.tap("ESC")
    driver.release()
    assert (state() == before).all()
    for earlier in states[::-1]:
        with driver.in_viewport():
            bpy.ops.ed.undo()
        driver.tick(2)
        assert (state() == earlier).all()
    driver.click(timeline.point(stored().beats[0], 25))
    assert (stored().active_beat, bpy.context.scene.frame_current) == (0, 1)
