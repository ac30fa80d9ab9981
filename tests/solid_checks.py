"""Measures how deep posed figures are in themselves, each other and the set, with none of the add-on's code.

A part counts as the convex hull of its real mesh, so a depth is never too small.
"""

from functools import cache
from itertools import combinations

import bmesh
import bpy
import numpy as np
from room_checks import _is_scenery, _Obstacle

import support

MAX_DEPTH = 0.01
EDGE_SPACING = 0.02  # of the unit cube
DIGITS = ("Thumb", "Index", "Middle", "Ring", "Little")


def hull_planes(points):
    mesh = bmesh.new()
    bmesh.ops.convex_hull(mesh, input=[mesh.verts.new(point) for point in points])
    mesh.normal_update()
    planes = np.array([(*face.normal, -face.normal.dot(face.verts[0].co)) for face in mesh.faces if face.calc_area()])
    mesh.free()
    return planes * -np.sign(planes @ (*np.mean(points, axis=0), 1))[:, None]


@cache
def _hull_of(packed):
    return hull_planes(np.frombuffer(packed).reshape(-1, 3))


class Solid:
    def __init__(self, box):
        self.box, self.part, self.root = box, box.parent.humangl.part, box
        while self.root.parent:
            self.root = self.root.parent
        vertices = np.array([vertex.co for vertex in box.data.vertices], float)
        ends = vertices[[edge.vertices[:] for edge in box.data.edges]]
        lines = np.linspace(ends[:, 0], ends[:, 1], round(1 / EDGE_SPACING) if len(vertices) == 8 else 3)
        self._points, self._planes = np.unique(lines.reshape(-1, 3).round(5), axis=0), _hull_of(vertices.tobytes())

    def update(self):
        matrix = np.array(self.box.matrix_world)
        self.points, self._inverse = self._points @ matrix[:3, :3].T + matrix[:3, 3], np.linalg.inv(matrix)
        self.low, self.high = self.points.min(0), self.points.max(0)

    def depth_of(self, points):
        points = points[((points > self.low) & (points < self.high)).all(-1)]
        points = points[np.abs(points @ self._inverse[:3, :3].T + self._inverse[:3, 3]).max(-1) < 0.5]
        planes = self._planes @ self._inverse
        planes /= np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
        return float(-(points @ planes[:, :3].T + planes[:, 3]).max(1).min(initial=0))


class Solids:
    """The figures' parts, which are read once and can then be measured in any pose."""

    def __init__(self, *roots):
        self.parts = [Solid(box) for root in roots for box in support.boxes(root).values()]
        self.pairs = [pair for pair in combinations(self.parts, 2) if not are_neighbours(*pair)]
        self._rows = np.array([[self.parts.index(each) for each in pair] for pair in self.pairs])

    def deepest(self, without=()):
        """The largest depth, and the names of the two things."""
        bpy.context.view_layer.update()
        for part in self.parts:
            part.update()
        lows, highs = np.array([(part.low, part.high) for part in self.parts]).swapaxes(0, 1)
        (first, second), found = self._rows.T, [(0.0, "", "")]
        for row in np.flatnonzero(((lows[first] < highs[second]) & (lows[second] < highs[first])).all(-1)):
            a, b = self.pairs[row]
            found.append((max(a.depth_of(b.points), b.depth_of(a.points)), a.part, b.part))
        for obj in (obj for obj in bpy.context.scene.objects if _is_scenery(obj) and obj not in without):
            obstacle = _Obstacle(obj)
            for row in np.flatnonzero(((lows < obstacle.high) & (obstacle.low < highs)).all(-1)):
                part = self.parts[row]
                depth = max(obstacle.deepest_of(part.points[None])[0], part.depth_of(obstacle.edges))
                found.append((depth, part.part, obj.name))
        return max(found)


def deepest(*roots, without=()):
    return Solids(*roots).deepest(without)


def assert_solid(*roots, without=()):
    found = deepest(*roots, without=without)
    assert found[0] <= MAX_DEPTH, found


def are_neighbours(first, second):
    """Parts that share a joint, and the thighs and the waist, which meet inside the hips.

    A finger belongs to its hand, and a collarbone and a bust to their chest.
    """
    if first.root != second.root:
        return False
    joints = [_main_joint(each.box.parent) for each in (first, second)]
    parents = [_main_joint(joint.parent) for joint in joints]
    are_at_the_hips = all(each.part.endswith(("UpperLeg", "spine")) for each in (first, second))
    return joints[0] == joints[1] or parents[0] == joints[1] or parents[1] == joints[0] or are_at_the_hips


def _main_joint(joint):
    while any(name in joint.humangl.part for name in (*DIGITS, "Shoulder", "bust")):
        joint = joint.parent
    return joint
