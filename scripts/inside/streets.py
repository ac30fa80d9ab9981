"""The pictures of crowds: a street and a seated audience."""

import os
from math import radians
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy
from mathutils import Vector
from PIL import Image

from . import crowd_sets, darkroom, driver, stage


def crowd_street() -> None:
    city = Path(os.environ.get("HUMANGL_SETS", "missing"), "city")
    if not city.is_dir():
        print("The street needs $HUMANGL_SETS, so its picture stays as it is")
        return
    with driver.in_viewport():
        stage.clear()
        land = stage.add_block("Land", (-900, -900, -1), (900, 900, 0))
        stage.paint([land], "Land", (0.3, 0.33, 0.27))
        stage.select(*crowd_sets.city_street(city))
        bpy.ops.humangl.add_crowd(count=210, body="MANNEQUIN", seed=1)
        _take("crowd_street", (-25, -27.5, 6), (-4, -7, 1.0), 31)


def crowd_audience() -> None:
    with driver.in_viewport():
        stage.clear()
        floor = stage.add_block("Floor", (-900, -900, -1), (900, 900, -0.01))
        stage.paint([floor], "Floor", (0.36, 0.33, 0.29))
        speaker = stage.add((0, 3.5, 0), preset="MANNEQUIN")
        speaker.rotation_euler.z = radians(180)
        bpy.ops.humangl.apply_pose(pose="WAVE")
        stage.select(*crowd_sets.auditorium(6, 14))
        bpy.ops.humangl.add_crowd(count=70, motion="SIT", body="MANNEQUIN")
        _take("crowd_audience", (-3, -3.5, 3.2), (0.2, 8, 0.7), 35)


def _take(name: str, eye: tuple[float, float, float], at: tuple[float, float, float], lens: float) -> None:
    back = Vector(eye) - Vector(at)
    stage.add_light()
    bpy.context.scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0.45, 0.52, 0.62, 1)
    stage.add_camera(back.to_track_quat("Z", "Y"), at, back.length).data.lens = lens
    with TemporaryDirectory() as folder:
        stage.render(f"{folder}/crowd.png", 1200, 640, 16)
        darkroom.save(darkroom.few_colors(Image.open(f"{folder}/crowd.png").convert("RGB")), name)
