"""Makes very light copies of a body's meshes, for people who are seen from a distance."""

from dataclasses import replace
from functools import cache

import numpy as np

from ..math.arrays import Table, Vectors
from .body import Body, Part
from .humanoid import HANDS
from .surfaces import CUBE, Surface, loft
from .traits import BUST

# Each row has the number of rings, the number of vertices in a ring, and the squareness of a ring.
DETAIL = {
    "hips": (3, 8, 2.4),
    "spine": (2, 8, 2.1),
    "chest": (5, 8, 2.1),
    "neck": (2, 5, 2.0),
    "head": (5, 8, 2.0),
    BUST: (2, 6, 3.0),
    "Shoulder": (2, 4, 2.0),
    "UpperArm": (4, 6, 2.0),
    "LowerArm": (3, 5, 2.0),
    "Hand": (2, 4, 2.0),
    "UpperLeg": (3, 7, 2.0),
    "LowerLeg": (4, 6, 2.0),
    "Foot": (3, 8, 4.0),
    "Toes": (2, 4, 2.0),
}
DEFAULT_DETAIL = (3, 6, 2.0)
# The rings are chosen among slices at these places.
SLICES = np.linspace(0.04, 0.96, 24)  # shares of the part's length


@cache
def light_surfaces(body: Body) -> dict[str, Surface]:
    """Returns the mesh of each part in its unit cube. A box stays a box, and the fingers become part of the hand."""
    fingers = set(body.branch(*HANDS)) - set(HANDS)
    return {
        part.name: CUBE if part.surface is CUBE else _lightened(body, part)
        for part in body.table
        if part.name not in fingers
    }


def _lightened(body: Body, part: Part) -> Surface:
    pieces = [body.parts[name] for name in body.branch(part.name)] if part.name in HANDS else [part]
    triangles = np.concatenate(
        [each.coarse_surface.vertices[each.coarse_surface.triangles] * each.size + each.centre for each in pieces]
    )
    axis = 1 if part.name in body.soles else int(np.abs(part.direction).argmax()) if part.side else 2
    low, high = triangles[..., axis].min(), triangles[..., axis].max()
    count, sides, squareness = DETAIL.get(part.stem, DEFAULT_DETAIL)
    slices = np.array([_ring_at(triangles, axis, at) for at in low + SLICES * (high - low)])
    rings = _best_rings(slices, low, high, count)
    # A polygon is thinner than the ellipse through its corners, so it is widened by half of the difference.
    rings[:, 3:] *= 1 if part.name in body.soles else 2 / (1 + np.cos(np.pi / sides))
    caps = rings[0, 0] - low, high - rings[-1, 0]
    light = loft("XYZ"[axis], rings.tolist(), caps, sides, squareness, dome=1)
    return replace(light, vertices=(light.vertices - part.centre) / part.size)


def _ring_at(triangles: Vectors, axis: int, at: float) -> Table:
    """Returns the ring that has the same bounds as the slice of the mesh at this place along the axis."""
    starts, ends = triangles.reshape(-1, 3), np.roll(triangles, 1, axis=1).reshape(-1, 3)
    is_cut = (starts[:, axis] < at) != (ends[:, axis] < at)
    starts, steps = starts[is_cut], (ends - starts)[is_cut]
    points = np.delete(starts + steps * ((at - starts[:, axis]) / steps[:, axis])[:, None], axis, axis=1)
    return np.concatenate([[at], (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0) / 2])


def _best_rings(slices: Table, low: float, high: float, count: int) -> Table:
    """Drops the slice that is missed least, until `count` are left."""

    def error(rows: list[int]) -> float:
        places, radii = [low, *slices[rows, 0], high], np.pad(slices[rows, 3:], ((1, 1), (0, 0)))
        outline = np.stack([np.interp(slices[:, 0], places, column) for column in radii.T], axis=-1)
        return float(((outline - slices[:, 3:]) ** 2).sum())

    kept = list(range(len(slices)))
    while len(kept) > count:
        kept = min((kept[:row] + kept[row + 1 :] for row in range(len(kept))), key=error)
    return slices[kept]
