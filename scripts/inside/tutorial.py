"""Follows the steps of docs/getting-started.md from Blender's factory file, and takes that page's pictures."""

from pathlib import Path
from tempfile import gettempdir

import bpy
from mathutils import Euler, Vector
from PIL import Image

from . import darkroom, driver, shots, stage


def getting_started() -> None:
    """This replaces the open file, so it must be the last picture."""
    bpy.context.preferences.view.show_splash = False
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    driver.tick(3)
    root = _pose_a_figure()
    _save_viewport("first_pose")
    _render("first_render")
    _direct_a_shot(root)
    _save_viewport("first_shot")


def _pose_a_figure() -> bpy.types.Object:
    bpy.context.preferences.system.viewport_aa = "OFF"
    with driver.in_viewport():
        bpy.ops.object.delete()
        bpy.ops.mesh.primitive_plane_add(size=20)
    driver.show_sidebar("POSE")
    driver.click(driver.find_button("add_figure", 0.25))
    root, manager = bpy.data.objects["Mannequin"], bpy.context.window_manager
    manager.humangl_pose_group = "Gesture"
    with driver.in_viewport():
        manager.humangl_pose = "WAVE"
    # Thumbnails are drawn one to a tick.
    driver.tick(100)
    shots.look(1.4, 0.35, (0.35, 0.1, 0.95), 3.4)
    shots.pull(root, "leftHand", shots.middle(root, "leftHand") + Vector((0.25, 0, 0.2)))
    return root


def _render(name: str) -> None:
    """Uses the factory file's own engine and light."""
    scene, path = bpy.context.scene, Path(gettempdir(), "render.png")
    scene.camera.rotation_euler = rotation = Euler((1.33, 0, 0.85))
    scene.camera.location = Vector((0, 0, 0.95)) + rotation.to_quaternion() @ Vector((0, 0, 6))
    scene.render.resolution_percentage, scene.render.filepath, scene.eevee.taa_render_samples = 35, str(path), 16
    # Dithering would triple the size of the file.
    scene.render.dither_intensity = 0
    bpy.ops.render.render(write_still=True)
    darkroom.save(Image.open(path).convert("RGB"), name)


def _direct_a_shot(root: bpy.types.Object) -> None:
    bpy.context.preferences.system.viewport_aa = "OFF"
    bpy.context.scene.camera.hide_set(True)
    bpy.ops.humangl.reset_pose()
    driver.use_tool("builtin.select_box")
    with driver.in_viewport():
        bpy.ops.mesh.primitive_cube_add(size=0.5, location=(3, -2, 0.25))
    stage.select(root)
    driver.show_sidebar("MOTION")
    driver.look(Euler((1.15, 0, -0.45)).to_quaternion(), (2.2, -1.7, 0.6), 6)
    driver.click(driver.find_button("place_marks", 0.4, driver.TASK_TOP))
    driver.click(driver.on_screen(Vector((0, -2.5, 0))))
    driver.tap("ESC")
    bpy.ops.humangl.add_beat(kind="SIT")
    root.humangl.beats[-1].target = bpy.data.objects["Cube"]
    bpy.ops.humangl.add_beat(kind="WAIT")
    wait = root.humangl.beats[-1]
    wait.seconds = 3
    driver.tick(20)
    bpy.context.scene.frame_set(wait.frame_start)
    bpy.ops.humangl.add_gesture(kind="WAVE")
    assert [beat.kind for beat in root.humangl.beats] == ["WALK", "SIT", "WAIT"] and not root.humangl.direction_error
    root.humangl.active_beat = 1
    bpy.context.scene.frame_set(bpy.context.scene.frame_current + 24)


def _save_viewport(name: str) -> None:
    bpy.context.preferences.system.viewport_aa = "8"
    darkroom.save(darkroom.few_colors(Image.fromarray(driver.screenshot(driver.area())[::-1].copy())), name)
