"""Measures a character against the figure that it follows, with Blender's own playback."""

from dataclasses import dataclass
from itertools import pairwise

import bpy
import numpy as np

from support import joints

SIDES = ("left", "right")
ARM, LEG = ("UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot")


def names(*stems, sides=(".L", ".R")):
    """The bones of both arms and legs, from the six stems of one side. `{}` stands for the side."""
    return {side + part: stem.format(mark) for side, mark in zip(SIDES, sides) for part, stem in zip(ARM + LEG, stems)}


RIGIFY = names(*(f"DEF-{stem}{{}}" for stem in ("upper_arm", "forearm", "hand", "thigh", "shin", "foot")))
REAL_RIGS = {
    "AnimationLibrary_Godot_Standard.gltf": RIGIFY,
    "KayKit_Knight.glb": names(
        *(stem + "{}" for stem in ("upperarm", "lowerarm", "wrist", "upperleg", "lowerleg", "foot")), sides=(".l", ".r")
    ),
    "human-female.glb": names(
        *(stem + "{}" for stem in ("upperarm", "lowerarm", "hand", "thigh", "calf", "foot")), sides=("_l", "_r")
    ),
}


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def degrees_between(a, b):
    return np.degrees(np.arccos(np.clip((unit(a) * unit(b)).sum(-1), -1, 1)))


def segments(limb):
    return [(side + a, side + b) for side in SIDES for a, b in pairwise(limb)]


def limb_error(ours, theirs, limb, turn=None):
    """The mean angle of the worst segment. `turn` takes the second's directions to the first's."""
    lines = (
        [film[b][:, :3, 3] - film[a][:, :3, 3] for film in (ours, theirs)] for a, b in segments(limb) if b in theirs
    )
    return max(degrees_between(a, b if turn is None else b @ turn.T).mean() for a, b in lines)


def figure_film(root, frames):
    parts, rows = joints(root), []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        rows.append([np.array(joint.matrix_world) for joint in parts.values()])
    return dict(zip(parts, np.array(rows, float).swapaxes(0, 1)))


def lowest_skin(skins, frame):
    bpy.context.scene.frame_set(frame)
    heights = []
    for skin in (each.evaluated_get(bpy.context.evaluated_depsgraph_get()) for each in skins):
        points = np.empty((len(skin.data.vertices), 3), np.float32)
        skin.data.vertices.foreach_get("co", points.ravel())
        heights.append((points @ skin.matrix_world[2][:3]).min() + skin.matrix_world[2][3])
    return min(heights)


@dataclass
class Comparison:
    """World matrices by part and frame."""

    figure: dict
    character: dict
    rest: dict

    @classmethod
    def of(cls, root, armature, bones, frames):
        parts, ours, theirs = joints(root), [], []
        for frame in frames:
            bpy.context.scene.frame_set(frame)
            ours.append([np.array(joint.matrix_world) for joint in parts.values()])
            theirs.append([np.array(armature.matrix_world @ armature.pose.bones[b].matrix) for b in bones.values()])
        rest = {p: np.array(armature.matrix_world @ armature.data.bones[b].matrix_local) for p, b in bones.items()}
        ours, theirs = (np.array(rows, float).swapaxes(0, 1) for rows in (ours, theirs))
        return cls(dict(zip(parts, ours)), dict(zip(bones, theirs)), rest)

    def error(self, limb, turn=None):
        return limb_error(self.character, self.figure, limb, turn)

    def stretch(self):
        """The most that a limb's segment or a bone's own axis differs from its length at rest, as a share."""
        found = [
            np.linalg.norm((self.character[b] - self.character[a])[:, :3, 3], axis=-1)
            / np.linalg.norm((self.rest[b] - self.rest[a])[:3, 3])
            for a, b in segments(ARM) + segments(LEG)
        ]
        found += [np.linalg.norm(self.turn(part), axis=1).ravel() for part in self.rest]
        return np.abs(np.concatenate(found) - 1).max()

    def turn(self, part):
        return self.character[part][:, :3, :3] @ np.linalg.inv(self.rest[part][:3, :3])

    def drift(self):
        """The furthest that the floor under an ankle moves in one step, while the figure's foot is still."""
        found = []
        for foot in (side + "Foot" for side in SIDES):
            still = np.abs(np.diff(self.figure[foot], axis=0)).max(axis=(1, 2)) < 1e-3
            at, steps = self.character[foot][:, :3, 3], np.cumsum(~still)
            for step in np.unique(steps[still]):
                frames = np.flatnonzero(still & (steps == step))
                found.append(np.linalg.norm(np.ptp(at[frames[0] : frames[-1] + 2], axis=0)))
        assert len(found) >= 2
        return max(found)

    def twists(self):
        """In degrees, by part and frame: how far it rolls about the arm, past the figure's."""
        found = {}
        for side in SIDES:
            upper, lower, hand = (side + part for part in ARM)
            for part, start, end in ((upper, upper, lower), (lower, lower, hand), (hand, lower, hand)):
                # At rest the elbow's point is to the back, whether the arms hang or are held out.
                line, left = unit((self.rest[end] - self.rest[start])[:3, 3]), self.left()
                back = np.cross((0, 0, 1), left)
                theirs = self.turn(part) @ (back - line * (back @ line))
                ours, axis = self.figure[part][:, :3, 1], unit(self.turn(part) @ line)
                found[part] = degrees_between(theirs, ours - axis * (ours * axis).sum(-1, keepdims=True))
        return found

    def twist(self, but=None):
        return max(degrees.max() for part, degrees in self.twists().items() if part != but)

    def left(self):
        return unit((self.rest["leftUpperLeg"] - self.rest["rightUpperLeg"])[:3, 3])


def direct_a_shot(to=(1.0, -2.5, 0)):
    """For the selected figure: it waves as it walks to a mark, turns and waits. Returns the frames."""
    ops, root = bpy.ops.humangl, bpy.context.active_object
    for name, at in (("Mark", to), ("Aside", (4, -2, 0))):
        bpy.context.scene.collection.objects.link(mark := bpy.data.objects.new(name, None))
        mark.location = at
    ops.add_beat(kind="WALK", target="Mark")
    ops.add_beat(kind="TURN", target="Aside")
    ops.add_beat(kind="WAIT", seconds=0.5)
    ops.add_gesture(kind="WAVE", frame_start=10, frame_end=60)
    ops.perform()
    return range(1, root.humangl.beats[-1].frame_end + 1)
