"""A scene for two in a furnished room: shown with the panel open, or saved and rendered."""

from math import pi
from typing import NamedTuple

import bpy
from mathutils import Euler

from . import furniture, stage

VIEW, LOOK_AT, DISTANCE = Euler((1.03, 0, 0.3)).to_quaternion(), (-0.9, -0.2, 0.6), 11


class Room(NamedTuple):
    door: bpy.types.Object
    mug: bpy.types.Object
    table: bpy.types.Object
    sofa: bpy.types.Object
    # Ada starts outside the door, and Ben in front of the sofa.
    ada: bpy.types.Object
    ben: bpy.types.Object


def furnish() -> Room:
    """Two walls are left out, so that the camera looks in."""
    stage.paint([stage.add_block("Floor", (-5, -2.6, -0.05), (3.6, 2.6, 0))], "Floor", (0.16, 0.17, 0.19))
    walls = [((-3, 2.5, 0), (3.6, 2.6, 2.4)), ((-3.1, -2.6, 0), (-3, -1.9, 2.4)), ((-3.1, -1, 0), (-3, 2.6, 2.4))]
    lintel = (-3.1, -1.9, 2.05), (-3, -1, 2.4)
    stage.paint([furniture.add_piece("Walls", (0, 0, 0), 0, [*walls, lintel])], "Wall", (0.45, 0.46, 0.5))
    sofa, table = furniture.add_sofa((1.7, 2, 0), 0), furniture.add_table((-1.3, 1.2, 0), 0, (1.4, 0.8))
    door, mug = furniture.add_door((-3.02, -1.01, 0), -pi / 2), furniture.add_mug((-1, 0.98, 0.75))
    stage.paint([sofa], "Cloth", (0.1, 0.25, 0.4))
    stage.paint([door, table], "Wood", (0.3, 0.15, 0.07))
    stage.paint([mug], "Glaze", (0.05, 0.2, 0.45))
    ada, ben = (
        stage.add((-4.6, -1.45, 0), preset="MANNEQUIN", height=1.68),
        stage.add((1.3, 0.3, 0), preset="MANNEQUIN", height=1.82),
    )
    ada.name, ben.name, ada.rotation_euler.z, ben.rotation_euler.z = "Ada", "Ben", pi / 2, pi
    return Room(door, mug, table, sofa, ada, ben)


def direct(room: Room) -> None:
    add_beat = bpy.ops.humangl.add_beat
    stage.select(room.ada)
    add_beat(kind="OPEN", target=room.door.name)
    add_beat(kind="PICK_UP", target=room.mug.name)
    stage.select(room.ben)
    add_beat(kind="SIT", target=room.sofa.name)
    add_beat(kind="WAIT", target=room.ada.name, cue=2)
    add_beat(kind="STAND")
    stage.select(room.ada)
    for kind in ("SHAKE_HANDS", "GIVE", "WALK_WITH"):
        add_beat(kind=kind, target=room.ben.name)
    walk = room.ada.humangl.beats[-1]
    bpy.ops.humangl.add_gesture(
        kind="TALK", target=room.ben.name, frame_start=walk.frame_start, frame_end=walk.frame_end
    )


def build() -> int:
    """Returns the frame in the middle of the handshake."""
    stage.clear()
    room = furnish()
    stage.add_camera(VIEW, LOOK_AT, DISTANCE).hide_set(True)
    stage.add_light()
    direct(room)
    room.ben.select_set(True)
    bpy.context.window_manager.humangl.task, bpy.context.window_manager.humangl.motion_view = "MOTION", "BEATS"
    for area in (area for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D"):
        space = area.spaces.active
        space.show_region_ui, space.overlay.show_relationship_lines = True, False
        space.region_3d.view_rotation, space.region_3d.view_location = VIEW, LOOK_AT
        space.region_3d.view_distance = DISTANCE
    return int(room.ada.humangl.beats[2].frame_end) - 40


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
    handshake = build()
    if arguments:
        scene, picture = arguments
        bpy.context.scene.frame_set(handshake)
        stage.render(picture, 960, 600)
        bpy.context.scene.frame_set(1)
        bpy.ops.wm.save_as_mainfile(filepath=scene)
    else:
        bpy.ops.ed.undo_push(message="HumanGL Demo")
        bpy.app.timers.register(open_tab, first_interval=0.2)
    return 0
