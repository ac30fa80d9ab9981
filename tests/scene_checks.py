"""Judges a scene of several figures and props on what Blender plays, with none of the add-on's code."""

from itertools import combinations

import bpy
import numpy as np
from room_checks import _Part

import support

SHARED = ("GIVE", "SHAKE_HANDS", "WALK_WITH")


class Film:
    """The world matrices of the figures' boxes and of some props, on every frame, or with a larger step."""

    def __init__(self, roots, props=(), step=1):
        self.roots, self.boxes = roots, {root: support.boxes(root) for root in roots}
        self.frames = range(1, max(row.frame_end for root in roots for row in root.humangl.beats) + 12, step)
        objects, rows = [*(box for boxes in self.boxes.values() for box in boxes.values()), *props], []
        chosen, matrices = (
            [bpy.data.objects.find(obj.name) for obj in objects],
            np.empty((len(bpy.data.objects), 4, 4), np.float32),
        )
        for frame in self.frames:
            bpy.context.scene.frame_set(frame)
            bpy.data.objects.foreach_get("matrix_world", matrices.ravel())
            rows.append(matrices[chosen].swapaxes(1, 2))
        self.matrices = dict(zip(objects, np.array(rows, float).swapaxes(0, 1)))

    def points(self, obj, frame):
        return (_points_of(obj) @ self.matrices[obj][frame - 1].T)[:, :3]

    def deepest_overlap(self, step=2):
        """The deepest that one figure is inside another, with the parts and the frame."""
        parts = {
            root: [_Part(box, self.matrices[box][::step]) for box in boxes.values()]
            for root, boxes in self.boxes.items()
        }
        found = [(0.0, "", "", 0)]
        for first, second in combinations(self.roots, 2):
            lows, highs = (
                [np.array([getattr(part, end) for part in parts[root]]) for root in (first, second)]
                for end in ("lows", "highs")
            )
            near = ((lows[0][:, None] < highs[1] - 0.005) & (lows[1] < highs[0][:, None] - 0.005)).all(-1)
            for a, b, row in zip(*np.nonzero(near)):
                own, other = parts[first][a], parts[second][b]
                depth = max(x.deepest_of(y.points[row], np.array([row]))[0] for x, y in ((own, other), (other, own)))
                found.append((round(float(depth), 4), own.name, other.name, self.frames[row * step]))
        return max(found)

    def tilt(self, prop):
        ups = self.matrices[prop][:, :3, :3] @ np.linalg.inv(self.matrices[prop][0, :3, :3])[:, 2]
        return np.degrees(np.arccos(np.clip(ups[:, 2] / np.linalg.norm(ups, axis=1), -1, 1))).max()

    def jump(self, prop):
        """The largest change of speed from one frame to the next, in metres a frame."""
        return np.linalg.norm(np.diff(self.matrices[prop][:, :3, 3], 2, axis=0), axis=1).max()

    def slip(self, prop):
        """While the prop moves, it must keep its place in some hand. Returns the most that it strays."""
        centre = np.append(_points_of(prop)[:, :3].mean(0), 1)
        places = self.matrices[prop] @ centre
        hands = [self.matrices[boxes[part]] for boxes in self.boxes.values() for part in ("leftHand", "rightHand")]
        offsets = places[:, :3] - np.array(hands)[..., :3, 3]
        axes = np.array(hands)[..., :3, :3] / np.linalg.norm(np.array(hands)[..., :3, :3], axis=-2, keepdims=True)
        local = np.einsum("hfij,hfi->hfj", axes, offsets)
        drifts = np.where(
            np.linalg.norm(local[:, 1:], axis=-1) < 0.5, np.linalg.norm(np.diff(local, axis=1), axis=-1), 1
        )
        is_moving, worst, held = np.linalg.norm(np.diff(places, axis=0), axis=1) > 1e-5, 0.0, None
        for row in np.flatnonzero(is_moving):
            if held is None or not is_moving[row - 1] or drifts[held[0], row] > drifts[:, row].min() + 1e-3:
                held = drifts[:, row].argmin(), row
            worst = max(worst, np.linalg.norm(local[held[0], row + 1] - local[held]), drifts[:, row].min())
        return worst

    def palm_gap(self, first, second, row):
        """The least distance during a handshake between the middles of the two palms."""
        palms = []
        for root in (first, second):
            box = self.boxes[root]["rightHand"]
            points = _points_of(box)[:, :3]
            middle = (points.min(0) + points.max(0)) / 2
            near = points[
                np.argsort(np.linalg.norm(((points - middle) / np.ptp(points, axis=0))[:, 1:], axis=1))[
                    : max(len(points) // 4, 8)
                ]
            ]
            palms.append(
                self.matrices[box][row.frame_end - 50 : row.frame_end - 35] @ (near[:, 0].max(), *middle[1:], 1)
            )
        return np.linalg.norm(palms[0] - palms[1], axis=1).max()


def assert_no_errors(roots):
    errors = [root.humangl.direction_error for root in roots]
    assert not any(errors), errors


def assert_cues_are_met(roots):
    for row in (row for root in roots for row in root.humangl.beats):
        if row.kind == "WAIT" and row.cue:
            assert row.frame_end == max(row.target.humangl.beats[row.cue - 1].frame_end, row.frame_start)
        if row.kind in SHARED:
            assert row.frame_end in [each.frame_end for each in row.target.humangl.beats if each.kind == row.kind]
        assert row.until in (0, row.frame_end)


def assert_sound(roots, props=()):
    """Returns the film."""
    bpy.context.view_layer.update()
    assert_no_errors(roots)
    assert_cues_are_met(roots)
    film = Film(roots, props)
    assert film.deepest_overlap()[0] <= 0.02, film.deepest_overlap()
    for prop in props:
        assert film.tilt(prop) < 10 and film.slip(prop) <= 0.005 and film.jump(prop) < 0.05, (
            film.tilt(prop),
            film.slip(prop),
            film.jump(prop),
        )
    for row in (row for root in roots for row in root.humangl.beats if row.kind == "SHAKE_HANDS"):
        assert film.palm_gap(row.id_data, row.target, row) <= 0.01
    return film


def _points_of(obj):
    return np.array([(*vertex.co, 1) for vertex in obj.data.vertices])
