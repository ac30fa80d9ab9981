"""A posed figure: shown with the panel open, or saved and rendered."""

import bpy

from . import stage

LOOK_AT = (0, 0, 0.98)


def build() -> None:
    stage.clear()
    root = stage.add(preset="MANNEQUIN")
    bpy.ops.humangl.apply_pose(pose="WAVE")
    stage.add_camera(stage.THREE_QUARTERS, LOOK_AT, 3.35).hide_set(True)
    stage.add_light()
    stage.select(*(obj for obj in stage.joints(root)["rightLowerArm"].children if obj.type == "MESH"))
    for area in (area for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D"):
        space = area.spaces.active
        space.show_region_ui = True
        space.region_3d.view_rotation, space.region_3d.view_location = stage.THREE_QUARTERS, LOOK_AT
        space.region_3d.view_distance = 3.3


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
    build()
    if arguments:
        scene, picture = arguments
        stage.render(picture, 720, 900)
        bpy.ops.wm.save_as_mainfile(filepath=scene)
    else:
        bpy.ops.ed.undo_push(message="HumanGL Demo")
        bpy.app.timers.register(open_tab, first_interval=0.2)
    return 0
