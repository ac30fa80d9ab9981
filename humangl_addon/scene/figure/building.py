"""Makes the objects of new figures: one, or a crowd that is spaced out and varied."""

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
from .materials import FACE_SLOT, Paints

MOST_FIGURES = 2000
SPACING = 0.8  # of the height
# Either way: a share of the height, radians of heading, and a share of the speed.
VARIETY = (0.09, 0.5, 0.15)


class Builder:
    """The figures that it makes share their materials."""

    def __init__(self, collections: Iterable[Collection], preset: str, pivots: str) -> None:
        self._collections, self._preset, self._pivots, self._body = [*collections], preset, pivots, BODIES[preset]
        self._latest_meshes: dict[str, Mesh] = {}
        self._paints = Paints()

    def one(self, height: float) -> Object:
        return self.build(self._body.label, Shape(height), self._body.colors(self._body.palette))

    def crowd(
        self, height: float, count: int, seed: int, variety: bool, progress: Callable[[int], None]
    ) -> list[Object]:
        """Returns the roots, in rows around the origin."""
        random, columns, gap, roots = Random(seed), ceil(sqrt(count)), SPACING * height, []
        # Of its own, so that Variety leaves a seed's builds and colours as they are.
        varying = Random(f"variety {seed}")
        # Blender keeps objects sorted by name, and adds them many times faster at the end of that list.
        numbers = (obj.name.removeprefix(f"{self._body.label} ") for obj in bpy.data.objects)
        first = 1 + max((int(number) for number in numbers if number.isdecimal()), default=0)
        for number in range(count):
            title = f"{self._body.label} {first + number:04}"
            taller, heading, pace = (varying.uniform(-spread, spread) if variety else 0.0 for spread in VARIETY)
            root = self.build(title, random_shape(height * (1 + taller), random), random_colors(self._body, random))
            if variety:
                root.rotation_euler.z, data(root).pace = heading, 1 + pace
            row, column = divmod(number, columns)
            x, y = column - (columns - 1) / 2, row - (ceil(count / columns) - 1) / 2
            root.location = ((x + random.uniform(-0.1, 0.1)) * gap, (y + random.uniform(-0.1, 0.1)) * gap, 0)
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
        """Its joint and its box, not yet laid out."""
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
        # Adding a material slot walks every object in the file, and copying a mesh does not.
        latest = self._latest_meshes.get(part)
        mesh = self._latest_meshes[part] = latest.copy() if latest else meshes.new_mesh(self._body.parts[part])
        mesh.name = meshes.PREFIX + title
        return mesh
