"""A directed shot: shown with the panel open, or saved and rendered."""

import bpy
from mathutils import Euler

from . import stage

VIEW, LOOK_AT, DISTANCE = Euler((1.3, 0, 1.15)).to_quaternion(), (0, -2.1, 1.1), 8
STEPS, RISE = 4, 0.16


def build() -> int:
    """A figure walks up some stairs, sits on a bench and waves. Returns a frame of the wave."""
    stage.clear()
    top = STEPS * RISE
    floor = stage.add_block("Floor", (-1.8, -5, -0.05), (1.8, 0.8, 0))
    stage.paint([floor], "Floor", (0.16, 0.17, 0.19))
    stage.paint(stage.add_stairs(-1.6, STEPS, RISE, landing=2.1), "Stone", (0.45, 0.46, 0.5))
    bench = stage.add_block("Bench", (-0.95, -4.3, top), (-0.5, -3.1, top + 0.45))
    stage.paint([bench], "Bench", (0.1, 0.25, 0.4))
    stage.add_camera(VIEW, LOOK_AT, DISTANCE).hide_set(True)
    stage.add_light()
    root = stage.add(preset="MANNEQUIN")
    bpy.ops.humangl.add_mark(location=(0.1, -3.2, top))
    bpy.ops.humangl.add_beat(kind="SIT", target=bench.name)
    bpy.ops.humangl.add_beat(kind="WAIT", seconds=3)
    wait = root.humangl.beats[-1]
    bpy.ops.humangl.add_gesture(kind="WAVE", frame_start=wait.frame_start, frame_end=wait.frame_end - 6)
    bpy.ops.humangl.perform()
    root.humangl.active_beat = 0
    bpy.context.window_manager.humangl.task = "MOTION"
    for area in (area for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D"):
        space = area.spaces.active
        space.show_region_ui, space.overlay.show_relationship_lines = True, False
        space.region_3d.view_rotation, space.region_3d.view_location = VIEW, (0, -1.6, 1)
        space.region_3d.view_distance = DISTANCE
    return (wait.frame_start + wait.frame_end) // 2


def open_tab() -> float | None:
    """A sidebar learns its tabs when it is first drawn."""
    for area in bpy.context.window_manager.windows[0].screen.areas:
        for region in area.regions:
            if area.type == "VIEW_3D" and region.type == "UI":
                if region.is_property_readonly("active_panel_category"):
                    return 0.1
                region.active_panel_category = "HumanGL"
                region.tag_redraw()
    return None


def main(arguments: list[str]) -> int:
    waving = build()
    if arguments:
        scene, picture = arguments
        bpy.context.scene.frame_set(waving)
        stage.render(picture, 960, 600)
        bpy.context.scene.frame_set(1)
        bpy.ops.wm.save_as_mainfile(filepath=scene)
    else:
        bpy.ops.ed.undo_push(message="HumanGL Demo")
        bpy.app.timers.register(open_tab, first_interval=0.2)
    return 0
