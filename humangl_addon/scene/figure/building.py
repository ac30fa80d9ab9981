"""Creates the objects of new figures: a single figure, or rows of varied figures."""

from collections.abc import Callable, Iterable, Mapping
from math import ceil, sqrt
from random import Random

import bpy
from bpy.types import Collection, Mesh, Object

from ...core.body.body import FACE, Part
from ...core.body.color_schemes import random_colors
from ...core.body.presets import BODIES
from ...core.body.proportions import Shape, sizes_for
from ...core.body.shape_presets import random_shape
from ...core.body.surfaces import Triple
from ...core.math.arrays import Scales
from . import measurements, meshes, versioning
from .figures import BOX, JOINT, ROOT, Figure, data
from .materials import FACE_SLOT, MaterialPool

MAX_FIGURES = 2000
SPACING = 0.8  # the distance between neighbours, in figure heights
POSITION_JITTER = 0.1  # the largest random offset from the grid, as a fraction of the spacing
# The Variety option changes each figure by up to these amounts, in either direction.
HEIGHT_VARIATION = 0.09  # a fraction of the height
HEADING_VARIATION = 0.5  # radians
PACE_VARIATION = 0.15  # a fraction of the speed


class Builder:
    """Builds figures of one body. All the figures from one builder share their materials."""

    def __init__(self, collections: Iterable[Collection], preset: str, pivots: str) -> None:
        self._collections, self._preset, self._pivots, self._body = [*collections], preset, pivots, BODIES[preset]
        self._latest_meshes: dict[str, Mesh] = {}
        self._paints = MaterialPool()

    def one(self, height: float) -> Object:
        return self.build(self._body.label, Shape(height), self._body.colors(self._body.palette))

    def crowd(
        self, height: float, count: int, seed: int, variety: bool, progress: Callable[[int], None]
    ) -> list[Object]:
        """Builds varied figures in rows around the origin, and returns their roots."""
        random, columns, gap, roots = Random(seed), ceil(sqrt(count)), SPACING * height, []
        # Variety has its own generator, so that turning it on changes neither the shapes nor the colours of a seed.
        variety_random = Random(f"variety {seed}")
        spreads = HEIGHT_VARIATION, HEADING_VARIATION, PACE_VARIATION
        # Blender keeps objects sorted by name, and adds them many times faster at the end of that list.
        numbers = (obj.name.removeprefix(f"{self._body.label} ") for obj in bpy.data.objects)
        first = 1 + max((int(number) for number in numbers if number.isdecimal()), default=0)
        for number in range(count):
            title = f"{self._body.label} {first + number:04}"
            taller, heading, pace = (variety_random.uniform(-each, each) if variety else 0.0 for each in spreads)
            root = self.build(title, random_shape(height * (1 + taller), random), random_colors(self._body, random))
            if variety:
                root.rotation_euler.z, data(root).pace = heading, 1 + pace
            row, column = divmod(number, columns)
            x, y = column - (columns - 1) / 2, row - (ceil(count / columns) - 1) / 2
            x += random.uniform(-POSITION_JITTER, POSITION_JITTER)
            y += random.uniform(-POSITION_JITTER, POSITION_JITTER)
            root.location = (x * gap, y * gap, 0)
            roots.append(root)
            progress(number)
        return roots

    def build(self, title: str, shape: Shape, colors: Mapping[str, Triple]) -> Object:
        root = self._new_object(title, ROOT, None)
        data(root).preset, data(root).pivots = self._preset, self._pivots
        measurements.store_shape(root, shape)
        figure = Figure(root)
        for name, size in sizes_for(self._body, shape).items():
            self.add_part(figure, self._body.parts[name], size, colors)
        measurements.lay_out(figure)
        return root

    def add_part(self, figure: Figure, part: Part, size: Scales, colors: Mapping[str, Triple]) -> None:
        """Adds the part's joint and box to the figure. `measurements.lay_out` positions them later."""
        root, name = figure.root, part.name
        joint = self._new_object(f"{root.name} {name}", JOINT, figure.joints[part.parent] if part.parent else root)
        joint.rotation_mode, joint.empty_display_type = "QUATERNION", "SPHERE"
        stored = data(joint)
        stored.part = name
        stored.box_size = stored.base_size = size.tolist()
        stored.box_color = stored.base_color = colors[name]

        box = self._new_object(f"{joint.name} Box", BOX, joint, self._mesh_for(name, joint.name))
        box.lock_location = box.lock_rotation = box.lock_scale = (True, True, True)
        self._paints.apply(box, colors[name])
        if part.has_face:
            stored.box_face_color = stored.base_face_color = colors[FACE]
            self._paints.apply(box, colors[FACE], FACE_SLOT)
        figure.joints[name], figure.boxes[name] = joint, box

    def _new_object(self, name: str, role: str, parent: Object | None, mesh: Mesh | None = None) -> Object:
        obj = bpy.data.objects.new(name, mesh)
        data(obj).role = role
        versioning.stamp(obj)
        obj.parent = parent
        for collection in self._collections:
            collection.objects.link(obj)
        return obj

    def _mesh_for(self, part: str, title: str) -> Mesh:
        # Copying a mesh is faster than making one, because adding a material slot visits every object in the file.
        latest = self._latest_meshes.get(part)
        mesh = self._latest_meshes[part] = latest.copy() if latest else meshes.new_mesh(self._body.parts[part])
        mesh.name = meshes.PREFIX + title
        return mesh
