"""Sets built of convex solids, and how a performance is judged on them with none of the add-on's ground code."""

import bmesh
import bpy
import numpy as np
from mathutils import Matrix

from support import empty

TOUCH = 0.001


class Set:
    """Turned about the origin. Its own −Y is the way that its course runs."""

    def __init__(self, turn=0.0):
        self.matrix, self.planes = Matrix.Rotation(turn, 4, "Z"), []

    def hull(self, points, name="Solid"):
        made = bmesh.new()
        bmesh.ops.convex_hull(made, input=[made.verts.new(point) for point in points])
        bmesh.ops.recalc_face_normals(made, faces=made.faces)
        made.to_mesh(mesh := bpy.data.meshes.new(name))
        made.transform(self.matrix)
        made.normal_update()
        planes = [(*face.normal, -face.normal.dot(face.verts[0].co)) for face in made.faces]
        self.planes.append(np.unique(np.round(planes, 5), axis=0))
        made.free()
        bpy.context.scene.collection.objects.link(obj := bpy.data.objects.new(name, mesh))
        obj.matrix_world = self.matrix
        return obj

    def block(self, low, high, name="Block"):
        xs, ys, zs = zip(low, high)
        return self.hull([(x, y, z) for x in xs for y in ys for z in zs], name)

    def stairs(self, start, rise, going, count, landing):
        """Up, over a landing and down again. Returns where they end."""
        end = start + 2 * count * going + landing
        for step in range(count):
            self.block((-3, step * going - end, -0.1), (3, -start - step * going, (step + 1) * rise), "Step")
        return end

    def ramp(self, start, angle, length, landing):
        end, height = start + 2 * length + landing, length * np.tan(angle)
        profile = [(start, 0), (start + length, height), (end - length, height), (end, 0)]
        self.hull([(x, -y, z) for x in (-3, 3) for y, z in profile], "Ramp")
        return end

    def mark(self, across, along):
        return empty("Mark", location=self.point(across, along))

    def point(self, across, along):
        return (self.matrix @ Matrix.Translation((across, -along, 0))).translation

    def depth(self, points, floor=0.0):
        """How far each of (frames, points, 3) is inside something. Outside, it is minus the gap."""
        points = points.astype(np.float32)
        depths, middles = floor - points[..., 2], points.mean(-2)
        reach = np.linalg.norm(np.ptp(points, axis=-2), axis=-1) + 0.05
        for planes in (each.astype(np.float32) for each in self.planes):
            near = (middles @ planes[:, :3].T + planes[:, 3]).max(-1) < reach
            outside = planes[:, :3] @ points[near].swapaxes(-1, -2) + planes[:, 3:]
            depths[near] = np.maximum(depths[near], -outside.max(-2))
        return depths


def sole_points(vertices):
    """In a foot's or its toes' box. A plain box gets points between its corners, for a stair's edge to meet."""
    if len(vertices) == 8:
        return np.r_[vertices, [(x, y, -0.5) for x in (-0.5, 0.5) for y in np.linspace(-0.5, 0.5, 41)]]
    return vertices


def contacts(depths, soles):
    """Of (frames, points) and (frames, points, 3): the worst slide in a frame, and how deep the deepest is on each."""
    is_down = depths > -TOUCH
    moved = np.linalg.norm(np.diff(soles, axis=0), axis=-1)
    return moved[is_down[1:] & is_down[:-1]].max(initial=0), depths.max(-1)


def turns(rotations):
    """Degrees from each frame to the next, of (frames, joints, 4) quaternions."""
    return np.degrees(2 * np.arccos(np.clip(np.abs((rotations[1:] * rotations[:-1]).sum(-1)), 0, 1)))
