"""An object that a figure goes to, faces or sits on."""

from dataclasses import dataclass

from ..math.arrays import ModelVectors


@dataclass(frozen=True)
class Mark:
    name: str
    # (points, 3): its origin or, for a curve, its line.
    points: ModelVectors
    # (8, 3): the corners of its bounds, in Blender's order, if it is solid.
    corners: ModelVectors | None = None
    # The names of the meshes that it is made of.
    pieces: frozenset[str] = frozenset()
