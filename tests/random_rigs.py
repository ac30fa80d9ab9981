"""Seeded random humanoid rigs that mix the traits of real ones, as armatures or as captures."""

import random
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from humangl_addon.core.actions import quick
from humangl_addon.core.actions.quick_plans import QuickMotion
from humangl_addon.core.anim.skeleton import Skeleton
from humangl_addon.core.body.humanoid import CHAINS, FEET, LOWER_LEGS, SIDES, UPPER_LEGS
from humangl_addon.core.body.mannequin import MANNEQUIN
from humangl_addon.core.body.proportions import Shape
from humangl_addon.core.locomotion.performer import Performer
from humangl_addon.core.locomotion.stage import Stage
from humangl_addon.core.math import rotations as rot
from humangl_addon.core.math.channels import compose
from humangl_addon.core.retarget.capture import Capture, Frames
from humangl_addon.core.retarget.neutral_pose import rotation_from_axes
from humangl_addon.core.world.world import World

FPS = 24
USUAL = ("collars", "toes", "fingers", "skin", "root", "rolls")
ODD = ("twists", "loose twists", "controls", "leaves", "long tips", "stretch", "loose feet", "one fork", "no hands")
_STEMS = ("Shoulder", "UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot", "Toes")
NAMINGS = {
    "mixamo": ("mixamorig:{Side}{stem}", "Shoulder Arm ForeArm Hand UpLeg Leg Foot ToeBase"),
    "unreal": ("{stem}_{s}", "clavicle upperarm lowerarm hand thigh calf foot ball"),
    "rigify": ("DEF-{stem}.{S}", "shoulder upper_arm forearm hand thigh shin foot toe"),
    "anonymous": None,
}


class Bone(NamedTuple):
    """It rides on a part of the actor, and its head and tail are in that part's space."""

    key: str
    parent: str | None
    part: str | None
    head: np.ndarray
    tail: np.ndarray
    deforms: bool


@dataclass(frozen=True)
class Rig:
    """A bone's key is its humanoid name, if it has one. `name_of` gives what the rig calls it."""

    seed: int = 0
    traits: frozenset = frozenset(USUAL)
    naming: str = "mixamo"
    # Degrees of the arms from hanging: 90 is a T-pose.
    arms: float = 90
    spine_joints: int = 3
    height: float = 1.8
    leg_length: float = 1.0
    # The object's. Its bones make up for its scale, and for `up`, the axis of its own that they stand along.
    scale: float = 1.0
    up: str = "Z"
    heading: float = 0.0
    location: tuple = (0, 0, 0)

    @classmethod
    def random(cls, seed, without=()):
        rng = random.Random(seed)
        traits = {each for each in USUAL if rng.random() < 0.65} | {each for each in ODD if rng.random() < 0.25}
        traits -= set(without)
        return cls(
            seed,
            frozenset(traits - {"fingers"} if "no hands" in traits else traits),
            rng.choice(list(NAMINGS)),
            rng.choice([90, 90, 45, 55]),
            rng.randint(1, 6),
            rng.uniform(1, 2.2),
            rng.uniform(0.8, 1.15),
            rng.choice([1, 1, 0.01]),
            rng.choice("YZ"),
            rng.choice([0, rng.uniform(-3, 3)]),
            rng.choice([(0, 0, 0), (rng.uniform(-5, 5), rng.uniform(-5, 5), 0)]),
        )

    @cached_property
    def actor(self):
        return Skeleton.of_shape(MANNEQUIN, Shape(self.height, leg_length=self.leg_length))

    @cached_property
    def bones(self):
        """By key, with parents first."""
        has, actor, bones, unit = self.traits.__contains__, self.actor, {}, self.height / 1.8

        def add(key, parent, part, tail, head=(0, 0, 0), deforms=True):
            bones[key] = Bone(key, parent, part, np.array(head, float), np.array(tail, float), deforms)
            return key

        def end(key, parent, tail):
            add(key, parent, key, tail)
            if has("leaves"):
                add(f"{key}_leaf", key, key, 1.2 * np.array(tail), tail, deforms=False)

        root = add("root", None, None, (0, 0.3 * unit, 0), deforms=False) if has("root") else None
        last = hips = add("hips", root, "hips", actor.offset("spine"))
        step = actor.offset("chest") / max(self.spine_joints - 1, 1)
        for i in range(self.spine_joints - 1):
            last = add(f"spine{i or ''}", last, "spine", step * (i + 1), step * i)
        chest = add("chest", last, "chest", actor.offset("neck"))
        end("head", add("neck", chest, "neck", actor.offset("head")), (0, 0, 0.2 * unit))
        for chain in CHAINS:
            collar, toes = chain.side.name_of("Shoulder"), chain.side.name_of("Toes")
            last = hips if chain.is_leg or has("one fork") else chest
            if has("collars") and not chain.is_leg:
                last = add(collar, last, collar, actor.offset(chain.upper))
            for part, following in zip(chain.bones, chain.bones[1:]):
                tail = actor.offset(following)
                last = add(part, last, part, tail / 2 if has("twists") else tail)
                if has("twists") or has("loose twists"):
                    twist = add(f"{part}_twist", part, part, tail, tail / 2)
                    last = twist if has("twists") else last
            if chain.is_leg:
                last, ball = root if has("loose feet") else last, actor.offset(toes)
                if has("toes"):
                    end(toes, add(chain.end, last, chain.end, ball), (0, -0.07 * unit, 0))
                else:
                    end(chain.end, last, ball)
                if has("controls"):
                    heel, last = np.array((0, 0.06, -0.07)) * unit, root
                    for key, head in (("heelIK", heel), ("toeIK", 1.5 * ball), ("IK", np.zeros(3))):
                        last = add(f"{chain.end}_{key}", last, chain.end, head + heel, head, deforms=False)
                    pole = np.array((0, -0.5 * unit, 0))
                    add(f"{chain.lower}_pole", root, chain.lower, 1.2 * pole, pole, deforms=False)
            elif has("fingers"):
                add(chain.end, last, chain.end, (0, 0, -0.09 * unit))
                for first, second, third in MANNEQUIN.digits(chain.side):
                    add(second, add(first, chain.end, first, actor.offset(second)), second, actor.offset(third))
                    end(third, second, 0.8 * actor.offset(third))
            elif not has("no hands"):
                end(chain.end, last, (0, 0, -0.17 * unit))
        return bones

    def name_of(self, key):
        if not NAMINGS[self.naming]:
            return f"Bone.{random.Random(self.seed).sample(range(999), 200)[list(self.bones).index(key)]:03}"
        pattern, words = NAMINGS[self.naming]
        side = next((side.prefix for side in SIDES if key.startswith(side.prefix)), None)
        if side is None:
            return key
        stem, *suffix = key.removeprefix(side).split("_")
        stem = "_".join([dict(zip(_STEMS, words.split())).get(stem, stem), *suffix])
        return pattern.format(stem=stem, Side=side.title(), s=side[0], S=side[0].upper())

    @cached_property
    def stage(self):
        """From the actor's space to the world."""
        return compose(np.array(self.location, float), rot.about(rot.Z, self.heading), np.ones(3))

    @cached_property
    def matrix_world(self):
        return self.stage @ compose(np.zeros(3), rot.about(rot.X, np.pi / 2 * (self.up == "Y")), np.full(3, self.scale))

    @cached_property
    def rest(self):
        turns = {side.name_of("UpperArm"): rot.about(rot.Y, -side.sign * np.radians(self.arms)) for side in SIDES}
        return self.actor.rest().changed(turns)

    def clip(self, motion="WALK", seconds=1.5):
        """A performance by the actor. `actor.joints(clip)` is the truth."""
        times = np.arange(round(seconds * FPS) + 1) / FPS
        return quick.bake(Stage(Performer(self.actor), World(), FPS), QuickMotion(motion), len(times)).clip

    def with_knees_back(self, degrees):
        clip = self.clip("IDLE", 1)
        knee = rot.about(rot.X, np.full(clip.frame_count, -np.radians(degrees)))
        thigh = rot.scaled(rot.inverse(knee), 0.5)
        return clip.changed(dict.fromkeys(LOWER_LEGS, knee) | dict.fromkeys((*UPPER_LEGS, *FEET), thigh))

    def matrices(self, pose):
        """By key: in the world, and free of scale."""
        joints, rng, matrices = self.actor.joints(pose), random.Random(self.seed), {}
        if "stretch" in self.traits and pose.shift.ndim > 1:
            gain = 0.12 * (1 + np.sin(np.arange(len(pose.shift)) / 3))[:, None]
            for chain in CHAINS[:2]:
                longer = gain * (joints[chain.end] - joints[chain.lower])[:, :3, 3]
                for part in MANNEQUIN.branch(chain.end):
                    joints[part][:, :3, 3] += longer
        for key, _, part, head, tail, _ in self.bones.values():
            along = rot.multiply(
                rotation_from_axes(np.array((1, 0.01, 0.02)), tail - head), rot.about(rot.X, np.pi / 2)
            )
            roll = rot.about(rot.Y, rng.uniform(-3, 3) * ("rolls" in self.traits))
            carrier = joints[part] if part else np.broadcast_to(np.eye(4), joints["hips"].shape)
            matrices[key] = self.stage @ carrier @ compose(head, rot.multiply(along, roll), np.ones(3))
        return matrices

    @cached_property
    def last_bones(self):
        return [key for key in self.bones if all(bone.parent != key for bone in self.bones.values())]

    def length(self, key):
        """A forearm with no hand after it keeps its length, since nothing else would show the wrist."""
        bone = self.bones[key]
        is_long = "long tips" in self.traits and key in self.last_bones and "LowerArm" not in key
        return float(rot.length(bone.tail - bone.head)) * (100 if is_long else 1)

    def capture(self, clip=None):
        """As its armature would be read, without Blender's help."""
        keys, tips = [None, *self.bones], self.last_bones

        def frames(pose):
            placed = self.matrices(pose)
            rows = [np.broadcast_to(self.stage, placed["hips"].shape), *placed.values()]
            rows += [placed[key] @ compose(rot.Y * self.length(key), rot.IDENTITY, np.ones(3)) for key in tips]
            rows = np.stack(rows, axis=-3).reshape(-1, len(rows), 4, 4)
            return Frames(rows[..., :3, 3], rot.from_matrix(rows[..., :3, :3]))

        rest, played = frames(self.rest), frames(clip or self.rest)
        return Capture(
            ["Rig", *map(self.name_of, self.bones), *(f"{self.name_of(key)} End" for key in tips)],
            [-1, *(keys.index(bone.parent) for bone in self.bones.values()), *map(keys.index, tips)],
            [False] * len(keys) + [True] * len(tips),
            1 / FPS,
            len(played.positions),
            rest,
            lambda at, wanted: Frames(
                *(values[at.round().astype(int)][:, wanted] for values in (played.positions, played.rotations))
            ),
            frozenset(keys.index(key) for key, bone in self.bones.items() if bone.deforms and "skin" in self.traits),
        )

    def armature(self, clip=None):
        """Adds it to the scene. As after an import, every bone is marked as deforming. Keys start on frame 1."""
        rig = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
        bpy.context.scene.collection.objects.link(rig)
        rig.matrix_world = Matrix(self.matrix_world.tolist())
        rest = self._in_object(self.rest)
        bpy.context.view_layer.objects.active = rig
        bpy.ops.object.mode_set(mode="EDIT")
        for key, bone in self.bones.items():
            edited = rig.data.edit_bones.new(self.name_of(key))
            edited.tail = (0, self.length(key) / self.scale, 0)
            edited.matrix = Matrix(rest[key].tolist())
            edited.parent = bone.parent and rig.data.edit_bones[self.name_of(bone.parent)]
        bpy.ops.object.mode_set(mode="OBJECT")
        if "skin" in self.traits:
            self._add_skin(rig, rest)
        if clip:
            self._key(rig, rest, self._in_object(clip))
        bpy.context.view_layer.update()
        return rig

    def _in_object(self, pose):
        back = np.linalg.inv(self.matrix_world)
        return {key: back @ matrix @ np.diag([self.scale] * 3 + [1]) for key, matrix in self.matrices(pose).items()}

    def _add_skin(self, rig, rest):
        keys = [key for key, bone in self.bones.items() if bone.deforms]
        skin = bpy.data.objects.new("Skin", bpy.data.meshes.new("Skin"))
        points = [rest[key][:3, 3] for key in keys]
        for foot in FEET:
            sole = self.stage @ (self.actor.joint(self.rest, foot)[:, 3] * (1, 1, 0, 1))
            keys.append(foot)
            points.append((np.linalg.inv(self.matrix_world) @ sole)[:3])
        skin.data.from_pydata([point.tolist() for point in points], [], [])
        bpy.context.scene.collection.objects.link(skin)
        skin.parent, skin.modifiers.new("Armature", "ARMATURE").object = rig, rig
        for vertex, key in enumerate(keys):
            group = skin.vertex_groups.get(self.name_of(key)) or skin.vertex_groups.new(name=self.name_of(key))
            group.add([vertex], 1, "REPLACE")

    def _key(self, rig, rest, played):
        for key, bone in self.bones.items():
            carried = played[bone.parent] @ np.linalg.inv(rest[bone.parent]) if bone.parent else np.eye(4)
            basis, posed = np.linalg.inv(carried @ rest[key]) @ played[key], rig.pose.bones[self.name_of(key)]
            for path, rows in (
                ("location", basis[:, :3, 3]),
                ("rotation_quaternion", rot.from_matrix(basis[:, :3, :3])),
            ):
                for frame, row in enumerate(rows if np.ptp(rows, axis=0).max() > 1e-7 else rows[:1], 1):
                    setattr(posed, path, row.tolist())
                    posed.keyframe_insert(path, frame=frame)
