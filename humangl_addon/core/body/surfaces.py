"""Builds the small meshes of body parts, by lofting rings along an axis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..math import cube
from ..math import rotations as rot
from ..math.arrays import Indices, Mask, Scalars, Table, Vectors

Triple = tuple[float, float, float]
# A ring is its position along the axis, the two coordinates of its centre across the axis, and its two radii.
Ring = tuple[float, float, float, float, float]
# Each row has the index of the axis, and then the indexes of the two other axes.
_AXES = {"X": (0, 1, 2), "Y": (1, 0, 2), "Z": (2, 0, 1)}
# This turns a ring into its position along the axis, its two low edges and its two high edges.
_RING_TO_EDGES = np.array([(1, 0, 0, 0, 0), (0, 1, 0, 1, 0), (0, 0, 1, 0, 1), (0, -1, 0, 1, 0), (0, 0, -1, 0, 1)])
# Products for many frames are computed in blocks, to limit the memory use.
_BLOCK_SIZE = 1_000_000  # numbers
_SMALL_HULL = 60  # points, which are too few to be worth reducing
# For fewer directions, dropping vertices costs more than it saves.
_MIN_DIRECTIONS_TO_PRUNE = 100


@dataclass(frozen=True, eq=False)
class Surface:
    vertices: Vectors
    # The corners of a face go counter-clockwise as seen from outside.
    faces: tuple[tuple[int, ...], ...]
    # The indexes of the mesh faces that get the colour of the figure's face.
    marked: frozenset[int] = frozenset()
    is_smooth: bool = True
    # The same shape with fewer triangles, if there is one.
    coarse: "Surface | None" = None

    @cached_property
    def triangles(self) -> Indices:
        """The (triangles, 3) vertex indexes of the faces, split into triangle fans."""
        return np.array([(face[0], a, b) for face in self.faces for a, b in pairwise(face[1:])])

    @cached_property
    def marked_triangles(self) -> Mask:
        return np.array([number in self.marked for number, face in enumerate(self.faces) for _ in face[2:]])

    @cached_property
    def underside(self) -> Vectors:
        """The vertices that can touch the floor as a foot of this shape rolls from heel to toe."""
        if self is CUBE:
            return self.vertices
        # The grid covers a foot's range of pitch and roll, in degrees.
        pitches, rolls = np.radians(np.mgrid[-61:120:4, -30:31:20]).reshape(2, -1)
        ups = np.stack([np.sin(rolls), np.sin(pitches), np.cos(pitches)], axis=-1)
        return np.asarray(self.vertices[np.unique((ups @ self.vertices.T).argmin(-1))])

    @cached_property
    def hull(self) -> Vectors:
        """The outermost points, for collision tests. For speed, a fine surface has about as many as its coarse one."""
        points = outermost(self.vertices)
        if self.coarse is None or len(points) <= _SMALL_HULL:
            return points
        return _best_outermost(self.vertices, len(self.coarse.hull))

    def min_projection(self, directions: Vectors) -> Scalars:
        """Returns the smallest dot product of any vertex with each direction."""
        if self is CUBE:
            return np.asarray(np.abs(directions) @ (-0.5, -0.5, -0.5))
        flat = directions.reshape(-1, 3)
        vertices = self._candidates(flat) if len(flat) >= _MIN_DIRECTIONS_TO_PRUNE else self.vertices
        step = _BLOCK_SIZE // len(vertices)
        blocks = [(vertices @ flat[start : start + step].T).min(0) for start in range(0, len(flat), step)]
        return np.concatenate(blocks).reshape(directions.shape[:-1])

    def _candidates(self, directions: Vectors) -> Vectors:
        """Drops the vertices that cannot be the lowest in any of these directions, which in a clip are much alike."""
        low, high = directions.min(0), directions.max(0)
        middle, spread = (low + high) / 2, (high - low) / 2
        from_lowest = self.vertices - self.vertices[(self.vertices @ middle).argmin()]
        return np.asarray(self.vertices[~(from_lowest @ middle > np.abs(from_lowest) @ spread)])

    def mirrored(self) -> "Surface":
        if self is CUBE:
            return self
        vertices, faces = self.vertices * (-1, 1, 1), tuple(face[::-1] for face in self.faces)
        return replace(self, vertices=vertices, faces=faces, coarse=self.coarse and self.coarse.mirrored())

    def flattened(self) -> "Surface":
        """Returns the surface with every vertex below the floor moved up to the floor."""
        return replace(self, vertices=np.maximum(self.vertices, (-np.inf, -np.inf, 0)))

    def in_unit_cube(self) -> tuple["Surface", Triple, Triple]:
        """Returns the surface fitted into the unit cube, with its original centre and size."""
        low, high = self.vertices.min(0), self.vertices.max(0)
        centre, size = (low + high) / 2, high - low
        return replace(self, vertices=(self.vertices - centre) / size), tuple(centre.tolist()), tuple(size.tolist())

    def __add__(self, other: "Surface") -> "Surface":
        first = len(self.vertices)
        return Surface(
            np.concatenate([self.vertices, other.vertices]),
            self.faces + tuple(tuple(first + corner for corner in face) for face in other.faces),
            self.marked | {len(self.faces) + face for face in other.marked},
        )


CUBE = Surface(cube.CORNERS, cube.FACES, frozenset({cube.FRONT_FACE}), is_smooth=False)


def outermost(points: Vectors) -> Vectors:
    """Approximates the convex hull: returns the points that are furthest in any of about 200 directions."""
    directions = np.mgrid[-3:4, -3:4, -3:4].reshape(3, -1)
    on_grid_boundary = np.abs(directions).max(0) == 3
    furthest = (points @ directions[:, on_grid_boundary]).argmax(0)
    return np.asarray(points[np.unique(furthest)])


def _best_outermost(points: Vectors, count: int) -> Vectors:
    """Chooses up to `count` points. Each one fills the largest gap between those before it and the convex hull."""
    grid = np.mgrid[-6:7, -6:7, -6:7].reshape(3, -1).T
    reaches = points @ rot.unit(grid[np.abs(grid).max(-1) == 6]).T
    furthest, shortfalls = reaches.argmax(0), reaches.max(0) - reaches
    chosen = [*points.argmin(0), *points.argmax(0)]
    gaps = shortfalls[chosen].min(0)
    while len(chosen) < count:
        chosen.append(furthest[gaps.argmax()])
        gaps = np.minimum(gaps, shortfalls[chosen[-1]])
    return np.asarray(points[np.unique(chosen)])


def loft(
    axis: str,
    rings: Sequence[Ring],
    caps: tuple[float, float],
    sides: int,
    squareness: float = 2,
    dome: int = 2,
    max_error: float | None = None,
) -> Surface:
    """Builds a closed mesh through rings that are in rising order along the axis.

    A dome of `dome` bands closes each end, and `caps` gives the depths of the two domes. Each ring is a superellipse
    with `sides` vertices and the exponent `squareness`. With `max_error`, more rings follow a smooth curve through
    the given ones, until the mesh is about that near to the curve.
    """
    along, across, other = _AXES[axis]
    rows = np.array(rings, float)
    dome_angles = np.linspace(0, np.pi / 2, dome + 1)[1:]

    def dome_rings(ring: Table, depth: float) -> Table:
        bands = np.tile(ring, (dome, 1))
        bands[:, 0] += depth * np.sin(dome_angles)
        bands[:, 3:] *= np.cos(dome_angles)[:, None]
        return bands

    rows = np.concatenate([dome_rings(rows[0], -caps[0])[::-1], rows, dome_rings(rows[-1], caps[1])])
    if max_error:
        rows = _smoothed(rows, max_error)
    angles = np.arange(sides) * (2 * np.pi / sides)
    outline = np.stack([np.sin(angles), -np.cos(angles)], axis=-1)
    outline /= (np.abs(outline) ** squareness).sum(-1, keepdims=True) ** (1 / squareness)
    points = np.empty((len(rows), sides, 3))
    points[..., along] = rows[:, :1]
    points[..., [across, other]] = rows[:, None, 1:3] + rows[:, None, 3:] * outline
    # The first and last rings have shrunk to poles.
    vertices = np.concatenate([points[1:-1].reshape(-1, 3), points[[0, -1], 0]])
    last_ring, ring_edges = sides * (len(rows) - 3), [(side, (side + 1) % sides) for side in range(sides)]
    faces: list[tuple[int, ...]] = [
        (start + a, start + b, start + sides + b, start + sides + a)
        for start in range(0, last_ring, sides)
        for a, b in ring_edges
    ]
    first_pole, last_pole = len(vertices) - 2, len(vertices) - 1
    faces += [(first_pole, b, a) for a, b in ring_edges]
    faces += [(last_pole, last_ring + a, last_ring + b) for a, b in ring_edges]
    return Surface(vertices, tuple(face[::-1] if axis == "Y" else face for face in faces))


def _smoothed(rings: Table, max_error: float) -> Table:
    """Adds rings on a monotone cubic curve from pole to pole. It never bulges past the given rings."""
    steps = np.diff(rings, axis=0)
    lengths = np.hypot(steps[:, 0], steps[:, 3:].mean(-1))[:, None]
    slopes = steps / lengths
    # The curves run along the two edges of the outline. Curves of the centre and the radius could add up to a bulge.
    before, after = slopes[:-1] @ _RING_TO_EDGES, slopes[1:] @ _RING_TO_EDGES
    mean = (before * lengths[1:] + after * lengths[:-1]) / (lengths[1:] + lengths[:-1])
    steepest = 3 * np.minimum(np.abs(before), np.abs(after)) * (before * after > 0)
    # At a pole only the radii change, so that the end is round and not pointed.
    poles = slopes[[0, -1]] * (0, 0, 0, 1, 1)
    tangents = np.concatenate(
        [poles[:1], np.clip(mean, -steepest, steepest) @ np.linalg.inv(_RING_TO_EDGES), poles[1:]]
    )
    rows = [rings[:1]]
    for ring, step, start, end in zip(rings, steps, tangents[:-1] * lengths, tangents[1:] * lengths):
        bulge = max(np.abs(start - step).max(), np.abs(end - step).max()) / 4
        count = max(round(np.sqrt(bulge / max_error)), 1)
        t = np.arange(1, count + 1)[:, None] / count
        rows.append(ring + t * step + t * (1 - t) * ((1 - t) * (start - step) - t * (end - step)))
    return np.concatenate(rows)


def ball(centre: Triple, radii: float | Triple, sides: int = 12) -> Surface:
    x, y, z = np.broadcast_to(radii, 3)
    return loft("Z", [(centre[2], centre[0], centre[1], x, y)], (z, z), sides, dome=max(sides // 4, 2))


def rod(start: Triple, end: Triple, radii: tuple[float, float], sides: int = 8, min_dome: int = 2) -> Surface:
    """Builds a tapered capsule, which has a hemisphere around each of its two points."""
    along = np.subtract(end, start)
    rings = [(at, 0, 0, radius, radius) for at, radius in zip((0, float(rot.length(along))), radii)]
    upright = loft("Z", rings, radii, sides, dome=max(sides // 4, min_dome))
    return replace(upright, vertices=rot.rotate(rot.between(rot.Z, along), upright.vertices) + start)


def line_on(points: Vectors, centre: Triple, width: float) -> Surface:
    """Builds a strip in the face colour through points of a rounded surface, slightly above that surface."""
    outwards = rot.unit(points - centre)
    sideways = rot.unit(rot.cross(np.gradient(points, axis=0), outwards)) * width / 2
    raised = points + outwards * width / 5
    faces = tuple((2 * i, 2 * i + 1, 2 * i + 3, 2 * i + 2) for i in range(len(points) - 1))
    edges = np.stack([raised - sideways, raised + sideways], axis=1)
    return Surface(edges.reshape(-1, 3), faces, frozenset(range(len(faces))))
