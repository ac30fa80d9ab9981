"""A directed shot in a furnished room: shown with the panel open, or saved and rendered."""

from math import pi

import bpy
from mathutils import Euler

from . import furniture, stage

VIEW, LOOK_AT, DISTANCE = Euler((1.0, 0, 0.55)).to_quaternion(), (-0.2, 0.1, 0.5), 10.5


def furnish() -> bpy.types.Object:
    """Two walls are left out, so that the camera looks in. Returns the chair behind the table."""
    stage.paint([stage.add_block("Floor", (-4.2, -2.6, -0.05), (3.2, 2.6, 0))], "Floor", (0.16, 0.17, 0.19))
    walls = [((-3, 2.5, 0), (3.2, 2.6, 2.4)), ((-3.1, -2.6, 0), (-3, -1.9, 2.4)), ((-3.1, -1, 0), (-3, 2.6, 2.4))]
    stage.paint(
        [furniture.add_piece("Walls", (0, 0, 0), 0, [*walls, ((-3.1, -1.9, 2.05), (-3, -1, 2.4))])],
        "Wall",
        (0.45, 0.46, 0.5),
    )
    stage.paint([furniture.add_sofa((-2.5, 0.9, 0), pi / 2)], "Cloth", (0.1, 0.25, 0.4))
    chair = furniture.add_chair((1.6, 1.5, 0), 0)
    tables = [
        furniture.add_table((1.6, 0.5, 0), 0, (1.5, 0.8)),
        furniture.add_table((-1.1, 0.1, 0), 0, (0.6, 1.5), 0.38),
    ]
    stage.paint([chair, furniture.add_chair((1.6, -0.25, 0), pi), *tables], "Wood", (0.3, 0.15, 0.07))
    return chair


def build() -> int:
    """One Sit beat leads a figure through the door and across the room. Returns a frame of its walk."""
    stage.clear()
    chair = furnish()
    stage.add_camera(VIEW, LOOK_AT, DISTANCE).hide_set(True)
    stage.add_light()
    root = stage.add((-3.8, -1.45, 0), preset="MANNEQUIN")
    root.rotation_euler.z = pi / 2
    bpy.ops.humangl.add_beat(kind="SIT", target=chair.name)
    root.humangl.active_beat = 0
    bpy.context.window_manager.humangl.task = "MOTION"
    for area in (area for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D"):
        space = area.spaces.active
        space.show_region_ui, space.overlay.show_relationship_lines = True, False
        space.region_3d.view_rotation, space.region_3d.view_location = VIEW, LOOK_AT
        space.region_3d.view_distance = DISTANCE
    return int(root.humangl.beats[0].frame_end) // 3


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
    walking = build()
    if arguments:
        scene, picture = arguments
        bpy.context.scene.frame_set(walking)
        stage.render(picture, 960, 600)
        bpy.context.scene.frame_set(1)
        bpy.ops.wm.save_as_mainfile(filepath=scene)
    else:
        bpy.ops.ed.undo_push(message="HumanGL Demo")
        bpy.app.timers.register(open_tab, first_interval=0.2)
    return 0
