"""A set made of boxes, and measures of a performance on it that share no code with the planner."""

import joint_ranges
import numpy as np

from humangl_addon.core.actions.actors import Actor
from humangl_addon.core.actions.schedule import schedule
from humangl_addon.core.anim.skeleton import Skeleton
from humangl_addon.core.body.presets import BODIES
from humangl_addon.core.body.proportions import Shape
from humangl_addon.core.locomotion.performer import Performer
from humangl_addon.core.locomotion.stage import Stage
from humangl_addon.core.locomotion.variation import Variation
from humangl_addon.core.world.marks import Mark
from humangl_addon.core.world.world import Piece, RayHits, World

BOX_POINTS = np.array([(x, y, z) for x in (-0.5, 0, 0.5) for y in (-0.5, 0, 0.5) for z in np.linspace(-0.5, 0.5, 9)])
BOX_FACES = np.array([(0, 1, 2, 3), (4, 5, 6, 7), (0, 1, 5, 4), (3, 2, 6, 7), (0, 3, 7, 4), (1, 2, 6, 5)])
BOX_TRIANGLES = np.concatenate([BOX_FACES[:, :3], BOX_FACES[:, [0, 2, 3]]])


def figure(body="ADULT", height=1.75):
    return Skeleton.of_shape(BODIES[body], Shape(height))


def performed(skeleton, beats, ground, fps=24, seed=0):
    return schedule([Actor(Stage(Performer(skeleton), ground, fps, Variation(seed)), beats)]).performance_of("")


def turning(angle):
    return np.array([(np.cos(angle), -np.sin(angle), 0), (np.sin(angle), np.cos(angle), 0), (0, 0, 1)])


def mark_of(name, low, high, turn=0.0):
    xs, ys, zs = zip(low, high)
    corners = np.array([(x, ys[j], zs[k]) for x in xs for j, k in ((0, 0), (0, 1), (1, 1), (1, 0))]) @ turning(turn).T
    return Mark(name, corners.mean(0)[None], corners, frozenset({name}))


class Boxes(World):
    def __init__(self):
        self.solids, self.pieces = [], []

    def add(self, name, low, high, turn=0.0):
        """Turned about the origin."""
        normals = np.concatenate([np.eye(3), -np.eye(3)]) @ turning(turn).T
        self.solids.append((name, normals, np.concatenate([high, np.negative(low)])))
        mark = mark_of(name, low, high, turn)
        self.pieces.append(Piece(name, mark.corners.tobytes(), lambda _box: mark.corners[BOX_TRIANGLES]))
        return mark

    def pieces_in(self, box):
        return self.pieces

    def raycast(self, origins, directions, reach=np.inf, only=frozenset()):
        directions = np.broadcast_to(directions, origins.shape)
        best, faces, names = np.full(len(origins), np.inf), np.zeros(origins.shape), np.full(len(origins), "", object)
        for name, normals, offsets in (solid for solid in self.solids if not only or solid[0] in only):
            rates = np.where(np.abs(directions @ normals.T) < 1e-12, 1e-12, directions @ normals.T)
            times = (offsets - origins @ normals.T) / rates
            entries, leaves = np.where(rates < 0, times, -np.inf), np.where(rates > 0, times, np.inf).min(1)
            enters = entries.max(1)
            hits = np.where((enters <= leaves) & (leaves >= 0), np.where(enters >= 0, enters, leaves), np.inf)
            nearer = (hits < best) & (hits <= reach)
            best[nearer], faces[nearer], names[nearer] = hits[nearer], normals[entries.argmax(1)][nearer], name
        return RayHits(best, faces, list(names))

    def depth(self, points):
        """How far inside the floor or a box."""
        return np.max([-points[..., 2], *((d - points @ n.T).min(-1) for _, n, d in self.solids)], axis=0)


def skin(skeleton, clip, parts, every=3):
    """(frames, points, 3)"""
    points = []
    for part, joint in skeleton.joints(clip, parts).items():
        box, vertices = joint @ skeleton.box(part), skeleton.body.parts[part].surface.vertices
        vertices = BOX_POINTS if len(vertices) == 8 else vertices[::every]
        points.append(vertices @ box[:, :3, :3].swapaxes(1, 2) + box[:, None, :3, 3])
    return np.concatenate(points, axis=1)


def slide(skeleton, ground, clip):
    feet = skin(skeleton, clip, skeleton.body.branch("leftFoot", "rightFoot"))
    down = ground.depth(feet) > -1e-3
    return (np.linalg.norm(np.diff(feet, axis=0), axis=-1) * (down[1:] & down[:-1])).max()


def quickest_turn(clip):
    """In degrees a frame."""
    return np.degrees(2 * np.arccos(min(np.abs((clip.rotations[1:] * clip.rotations[:-1]).sum(-1)).min(), 1)))


def require_sound(skeleton, ground, clip, most_turn=35):
    assert slide(skeleton, ground, clip) <= 0.002
    parts = [part.name for part in skeleton.body.table if part.is_required]
    assert ground.depth(skin(skeleton, clip, parts)).max() <= 0.005
    assert joint_ranges.worst_in_clip(clip) < 0.05
    assert quickest_turn(clip) <= most_turn
