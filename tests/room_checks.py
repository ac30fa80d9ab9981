"""Judges a directed figure against the scene, on Blender's meshes and with none of the add-on's code."""

from typing import NamedTuple

import bpy
import numpy as np
from boxes import BOX_POINTS
from mathutils import Vector
from mathutils.bvhtree import BVHTree

import support

# The most that any part may be inside anything, in metres.
MAX_DEPTH = 0.02
# Shallower contacts are not measured.
TOUCH = 0.005
EDGE_SPACING = 0.025
# A point is inside a mesh if rays in all these directions meet the back of a face.
PROBES = [Vector(each).normalized() for each in ((0.1, 0.2, 1), (1, 0.1, -0.2), (-0.6, -0.7, 0.1))]


class Contact(NamedTuple):
    depth: float
    part: str = ""
    obstacle: str = ""
    frame: int = 0


class Played(NamedTuple):
    frames: range
    # Each box has its (frames, 4, 4) world matrices.
    matrices: dict
    # So has each mesh that a figure moves.
    props: dict


def played(root, step=1, tail=12):
    frames, chosen = range(1, root.humangl.beats[-1].frame_end + tail, step), list(support.boxes(root).values())
    rows, scenery = [], filter(_is_scenery, bpy.context.scene.objects)
    props = [
        obj
        for obj in scenery
        if any(each and each.is_property_set("humangl") and each.humangl.beats_action for each in (obj, obj.parent))
    ]
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        rows.append([np.array(box.matrix_world) for box in chosen + props])
    tracks = np.array(rows, float).swapaxes(0, 1)
    return Played(frames, dict(zip(chosen, tracks)), dict(zip(props, tracks[len(chosen) :])))


def deepest_contact(performance):
    """The body's points inside the set, and the set's edges inside the body. The second finds thin things."""
    found = [Contact(0.0)]
    still = [_Part(box, matrices) for box, matrices in performance.matrices.items()]
    for obj in bpy.context.scene.objects:
        if _is_scenery(obj):
            obstacle, parts = _Obstacle(obj), still
            if obj in performance.props:
                back = np.array(obj.matrix_world) @ np.linalg.inv(performance.props[obj])
                parts = [_Part(box, back @ matrices) for box, matrices in performance.matrices.items()]
            for part in parts:
                is_near = (part.lows < obstacle.high - TOUCH) & (part.highs > obstacle.low + TOUCH)
                if len(rows := np.flatnonzero(is_near.all(-1))):
                    depth, row = max(obstacle.deepest_of(part.points[rows]), part.deepest_of(obstacle.edges, rows))
                    found.append(Contact(round(depth, 4), part.name, obj.name, performance.frames[rows[row]]))
    return max(found)


def worst_slide(performance):
    """The furthest that a point of a foot moves in one frame while it is within 1 mm of something under it."""
    depsgraph, worst = bpy.context.evaluated_depsgraph_get(), 0.0
    trees = [_Obstacle(obj).tree for obj in depsgraph.scene.objects if _is_scenery(obj)]
    for box, matrices in performance.matrices.items():
        if box.parent.humangl.part.endswith(("Foot", "Toes")):
            points = (support.points_of(box) @ matrices.swapaxes(1, 2))[..., :3]
            lowest = points[..., 2].argmin(1)[:-1]
            before, after = points[np.arange(len(lowest)), lowest], points[np.arange(1, len(points)), lowest]
            moves = np.linalg.norm(after - before, axis=-1)
            for row in np.flatnonzero((moves > worst) & (np.abs(after - before)[:, 2] < 0.002)):
                ends = before[row], after[row]
                if all(end[2] < 0.001 or any(t.find_nearest(end, 0.001)[0] for t in trees) for end in ends):
                    worst = max(worst, moves[row])
    return worst


def assert_clear(root):
    assert not root.humangl.direction_error
    performance = played(root)
    assert deepest_contact(performance).depth <= MAX_DEPTH, deepest_contact(performance)
    assert worst_slide(performance) <= 0.002


def hips_on(root, frame=None):
    """The place of the hips, and the level direction that they face."""
    bpy.context.scene.frame_set(frame or root.humangl.beats[-1].frame_end)
    matrix = np.array(support.joints(root)["hips"].matrix_world)
    facing = np.cross(matrix[:3, 0], (0, 0, 1))
    return matrix[:3, 3], facing / np.linalg.norm(facing)


def degrees_between(first, second):
    return np.degrees(np.arccos(np.clip(np.dot(first, second) / np.linalg.norm(second), -1, 1)))


def _is_scenery(obj):
    return obj.type == "MESH" and obj.humangl.role != "BOX"


def _vertices_of(obj):
    return np.array([vertex.co for vertex in obj.data.vertices])


class _Obstacle:
    def __init__(self, obj):
        matrix = np.array(obj.matrix_world)
        vertices = _vertices_of(obj) @ matrix[:3, :3].T + matrix[:3, 3]
        self.low, self.high = vertices.min(0), vertices.max(0)
        self.tree = BVHTree.FromPolygons(vertices.tolist(), [face.vertices[:] for face in obj.data.polygons])
        self._ends = vertices[[edge.vertices[:] for edge in obj.data.edges]]

    @property
    def edges(self):
        if self._ends.ndim == 3:
            lines = (np.linspace(a, b, int(np.linalg.norm(b - a) / EDGE_SPACING) + 2) for a, b in self._ends)
            self._ends = np.unique(np.concatenate(list(lines)).round(3), axis=0)
        return self._ends

    def deepest_of(self, points):
        depth, deepest_row = 0.0, 0
        rows, columns = np.nonzero(((points > self.low + TOUCH) & (points < self.high - TOUCH)).all(-1))
        for row, point in zip(rows.tolist(), points[rows, columns].tolist()):
            if all((hit := self.tree.ray_cast(point, probe)[1]) and hit.dot(probe) > 0 for probe in PROBES):
                depth, deepest_row = max((depth, deepest_row), (self.tree.find_nearest(point)[3], row))
        return depth, deepest_row


class _Part:
    def __init__(self, box, matrices):
        self.name, self._matrices, vertices = box.parent.humangl.part, matrices, _vertices_of(box)
        self._planes = np.array([(*face.normal, -face.normal.dot(face.center)) for face in box.data.polygons])
        local = BOX_POINTS if len(vertices) == 8 else vertices[::3]
        self.points = local @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3]
        self.lows, self.highs = self.points.min(1), self.points.max(1)

    def deepest_of(self, points, rows):
        points = points[((points > self.lows[rows].min(0)) & (points < self.highs[rows].max(0))).all(-1)]
        is_near = ((points > self.lows[rows, None]) & (points < self.highs[rows, None])).all(-1)
        found = [(0.0, 0)]
        for number in np.flatnonzero(is_near.any(-1)).tolist():
            planes = self._planes @ np.linalg.inv(self._matrices[rows[number]])
            planes /= np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
            found.append((-(points[is_near[number]] @ planes[:, :3].T + planes[:, 3]).max(1).min(), number))
        return max(found)
