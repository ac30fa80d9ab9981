"""The picture of crowds: a square, a road over a hill, people standing about, and an audience."""

from math import radians
from tempfile import TemporaryDirectory

import bpy
import numpy as np
from mathutils import Euler
from PIL import Image

from . import darkroom, driver, stage


def _ground(size: float, hills: float = 0.0) -> None:
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=80, y_subdivisions=80, size=size)
    mesh, paint = bpy.context.object.data, bpy.data.materials.new("Ground")
    paint.use_nodes = True
    paint.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (0.33, 0.32, 0.3, 1)
    mesh.materials.append(paint)
    mesh.shade_smooth()
    for vertex in mesh.vertices:
        vertex.co.z = hills * np.sin(vertex.co.x / 6) * np.cos(vertex.co.y / 7)


def _square() -> None:
    _ground(200)
    bpy.ops.humangl.add_crowd(count=10_000)


def _road() -> None:
    _ground(200)
    bpy.ops.curve.primitive_bezier_circle_add(radius=12, location=(-5, 7, 0))
    bpy.ops.humangl.add_crowd(count=110, motion="RUN")


def _hills() -> None:
    _ground(70, 1.6)
    bpy.ops.humangl.add_crowd(count=1000, motion="IDLE")


def _audience() -> None:
    _ground(200)
    stage.add_block("Stage", (-3.1, -6.1, 0), (-0.9, -3.9, 0.6))
    singer = stage.add((-2, -5, 0.6), preset="MANNEQUIN")
    singer.rotation_euler.z = radians(160)
    bpy.ops.humangl.apply_pose(pose="WAVE")
    bpy.ops.mesh.primitive_plane_add(size=20, location=(0, 6.5, -0.001))
    bpy.ops.humangl.add_crowd(count=300, facing=singer.name)


def crowds() -> None:
    pictures = []
    for build in (_square, _road, _hills, _audience):
        with driver.in_viewport(), TemporaryDirectory() as folder:
            stage.clear()
            build()
            stage.add_light()
            stage.add_camera(Euler((radians(72), 0, radians(25))).to_quaternion(), (0, 0, 1), 26)
            stage.render(f"{folder}/crowd.png", 600, 340, 12)
            pictures.append(Image.open(f"{folder}/crowd.png").convert("RGB"))
    darkroom.save(darkroom.few_colors(darkroom.sheet(pictures, 2)), "crowds")
