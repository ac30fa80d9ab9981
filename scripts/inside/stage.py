"""Sets up scenes for the demo and the pictures."""

from itertools import product
from math import radians

import bpy
from mathutils import Euler, Quaternion, Vector

THREE_QUARTERS = Euler((radians(80), 0, radians(25))).to_quaternion()
BLOCK_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
TREAD = 0.3


def clear() -> None:
    crowd_poses = [each for each in bpy.data.collections if each.name.startswith("HumanGL Crowd Poses")]
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes, *bpy.data.materials, *bpy.data.actions, *crowd_poses])


def add(at: tuple[float, float, float] = (0, 0, 0), **options: object) -> bpy.types.Object:
    bpy.ops.humangl.add_figure(**options)
    root = bpy.context.view_layer.objects.active
    root.location = at
    return root


def joints(root: bpy.types.Object) -> dict[str, bpy.types.Object]:
    return {
        obj.humangl.part: obj
        for obj in root.children_recursive
        if obj.type == "EMPTY" and obj.is_property_set("humangl")
    }


def select(*objects: bpy.types.Object) -> None:
    for obj in bpy.context.selected_objects:
        obj.select_set(False)
    for obj in objects:
        obj.select_set(True)
    bpy.context.view_layer.objects.active = objects[0] if objects else None


def bend(root: bpy.types.Object, **degrees: tuple[float, float, float]) -> None:
    for name, angles in degrees.items():
        joints(root)[name].rotation_quaternion = Euler([radians(angle) for angle in angles]).to_quaternion()


def add_block(name: str, low: tuple[float, float, float], high: tuple[float, float, float]) -> bpy.types.Object:
    mesh = bpy.data.meshes.new(name)
    centre = (Vector(low) + Vector(high)) / 2
    mesh.from_pydata([Vector(corner) - centre for corner in product(*zip(low, high))], [], BLOCK_FACES)
    block = bpy.data.objects.new(name, mesh)
    block.location = centre
    bpy.context.scene.collection.objects.link(block)
    return block


def add_stairs(foot: float, steps: int, rise: float, landing: float) -> list[bpy.types.Object]:
    """They climb along −Y from `foot`, the way that a new figure faces."""
    end = foot - TREAD * (steps - 1) - landing
    return [add_block("Step", (-1, end, n * rise), (1, foot - n * TREAD, (n + 1) * rise)) for n in range(steps)]


def paint(objects: list[bpy.types.Object], name: str, color: tuple[float, float, float]) -> None:
    material = bpy.data.materials.new(name)
    material.diffuse_color = (*color, 1)
    if material.node_tree:
        material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (*color, 1)
    for obj in objects:
        obj.data.materials.append(material)


def add_mark(at: tuple[float, float, float], name: str = "Mark") -> bpy.types.Object:
    mark = bpy.data.objects.new(name, None)
    mark.location, mark.empty_display_size = at, 0.15
    bpy.context.scene.collection.objects.link(mark)
    return mark


def add_camera(rotation: Quaternion, at: tuple[float, float, float], distance: float) -> bpy.types.Object:
    camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    camera.data.display_size = 0.1
    camera.location = Vector(at) + rotation @ Vector((0, 0, distance))
    camera.rotation_euler = rotation.to_euler()
    bpy.context.scene.collection.objects.link(camera)
    bpy.context.scene.camera = camera
    return camera


def add_light() -> None:
    sun = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.data.angle = 2.6, radians(20)
    sun.location, sun.rotation_euler = (-3, -3, 5), (radians(50), 0, radians(-25))
    bpy.context.scene.collection.objects.link(sun)
    sun.hide_set(True)
    bpy.context.scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0.2, 0.22, 0.26, 1)


def render(path: str, width: int, height: int, samples: int = 32) -> None:
    """With Cycles, which needs no GPU."""
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", samples, False
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x, scene.render.resolution_y, scene.render.filepath = width, height, path
    bpy.ops.render.render(write_still=True)
