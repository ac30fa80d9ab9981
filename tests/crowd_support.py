"""Measures a crowd on the instances that Blender evaluates, with none of the code that lays it out."""

from dataclasses import dataclass
from itertools import product

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

import support

# An emulated Blender checks the API on a few frames.
LONG_SHOT = range(1, 6 if support.IS_EMULATED else 1001)
DIRECTIONS = np.array([each for each in product((-1, 0, 1), repeat=3) if any(each)])
LEVEL_DIRECTIONS = np.exp(2j * np.pi * np.arange(32) / 32).view(float).reshape(-1, 2).T


def add_crowd(**options):
    assert bpy.ops.humangl.add_crowd(**options) == {"FINISHED"}
    return bpy.context.view_layer.objects.active


def vertices_of(mesh):
    points = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.attributes["position"].data.foreach_get("vector", points.ravel())
    return points


@dataclass
class Shot:
    # (frames, people, 4, 4)
    matrices: np.ndarray
    # (frames, people): an index into `poses`, which is (poses, vertices, 3).
    shown: np.ndarray
    poses: np.ndarray

    @classmethod
    def of(cls, frames):
        matrices, shown, numbers, poses = [], [], {}, []
        for frame in frames:
            bpy.context.scene.frame_set(frame)
            for each in bpy.context.evaluated_depsgraph_get().object_instances:
                if each.is_instance and "Crowd" in each.parent.name:
                    if (name := each.object.name) not in numbers:
                        numbers[name] = len(poses)
                        poses.append(vertices_of(each.object.data))
                    matrices.extend(each.matrix_world.copy())
                    shown.append(numbers[name])
        matrices = np.array([row[:] for row in matrices]).reshape(len(frames), -1, 4, 4)
        return cls(matrices, np.reshape(shown, (len(frames), -1)), np.array(poses))

    @property
    def places(self):
        return self.matrices[..., :3, 3]

    @property
    def aheads(self):
        backs = self.matrices[..., :2, 1]
        return -backs / np.linalg.norm(backs, axis=-1, keepdims=True)

    def bodies(self, row, poses=None):
        """(people, vertices, 3) in the world."""
        points = (self.poses if poses is None else poses)[self.shown[row]]
        return points @ self.matrices[row, :, :3, :3].swapaxes(1, 2) + self.places[row, :, None]

    def outer_points(self):
        """Yields the outermost points of everybody on each frame."""
        outer = np.take_along_axis(self.poses, (self.poses @ DIRECTIONS.T).argmax(1)[..., None], 1)
        return (self.bodies(row, outer) for row in range(len(self.shown)))

    def touching_pairs(self):
        """Counts the pairs that no upright plane separates."""
        count = 0
        for row, places in enumerate(self.places):
            one, other = np.nonzero(np.triu(np.linalg.norm(places - places[:, None], axis=-1) < 1.5, 1))
            reaches = (self.bodies(row)[..., :2].astype(np.float32) @ LEVEL_DIRECTIONS.astype(np.float32)).max(1)
            count += ((reaches[one] + np.roll(reaches[other], 16, axis=1)).min(1, initial=1) > 0).sum()
        return count


def set_tree():
    vertices, faces = [], []
    for obj in bpy.context.scene.objects:
        if obj.type == "MESH" and not obj.humangl.part:
            faces += [[len(vertices) + corner for corner in face.vertices] for face in obj.data.polygons]
            vertices += [obj.matrix_world @ vertex.co for vertex in obj.data.vertices]
    return BVHTree.FromPolygons(vertices, faces)


def depths_in(tree, points):
    """Returns how far each point is below the top of a solid that it is in. A ray upwards leaves such a solid."""
    hits = (tree.ray_cast(point, (0, 0, 1)) for point in points.reshape(-1, 3).tolist())
    return np.reshape(
        [distance if normal and normal.z > 0 else 0 for _, normal, _, distance in hits], points.shape[:-1]
    )


def heights_above(tree, points):
    hits = (tree.ray_cast((x, y, z + 0.3), (0, 0, -1))[3] for x, y, z in points.reshape(-1, 3).tolist())
    return np.reshape([np.inf if distance is None else distance - 0.3 for distance in hits], points.shape[:-1])
