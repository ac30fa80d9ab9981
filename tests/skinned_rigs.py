"""Seeded characters with one continuous skin, which mix the traits that have misled the bone matcher."""

import os
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from random import Random

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

TRAITS = (
    *("thighs on the spine", "toe tails down", "thick soles", "origin at the hips", "sleeves", "short collarbones"),
    *("long feet", "hair buns", "feet under controls", "fingers", "no toes", "connected", "arms down"),
)
_KEYS = ("clavicle", "upperarm", "forearm", "hand", "thigh", "shin", "foot", "toe")
# Each convention has a pattern for the limbs' names, their stems, and the names of the trunk.
CONVENTIONS = {
    "Mixamo": ("mixamorig:{Side}{}", "Shoulder Arm ForeArm Hand UpLeg Leg Foot ToeBase", "Hips Spine Spine1 Neck Head"),
    "Unreal": (
        "{}_{s}",
        "clavicle upperarm lowerarm hand thigh calf foot ball",
        "pelvis spine_01 spine_02 neck_01 head",
    ),
    "Biped": ("Bip01 {S} {}", "Clavicle UpperArm Forearm Hand Thigh Calf Foot Toe0", "Pelvis Spine Spine1 Neck Head"),
    "Rigify": ("DEF-{}.{S}", "shoulder upper_arm forearm hand thigh shin foot toe", "s s.001 s.002 s.003 s.004"),
    "VRM": (
        "J_Bip_{S}_{}",
        "Shoulder UpperArm LowerArm Hand UpperLeg LowerLeg Foot ToeBase",
        "Hips Spine Chest Neck Head",
    ),
    "Character Creator": (
        "CC_Base_{S}_{}",
        "Clavicle Upperarm Forearm Hand Thigh Calf Foot ToeBase",
        "Hip Waist Spine01 NeckTwist01 Head",
    ),
    "Daz": ("{s}{}", "Collar ShldrBend ForearmBend Hand ThighBend Shin Foot Toe", "hip abdomen chest neck head"),
    "MMD": ("{jp}{}", "肩 腕 ひじ 手首 足 ひざ 足首 つま先", "下半身 上半身 上半身2 首 頭"),
}
TRUNK = ("pelvis", "spine", "chest", "neck", "head")
REAL_FILES = ("AnimationLibrary_Godot_Standard.gltf", "KayKit_Knight.glb", "human-female.glb", "rocketbox_f05.fbx")


def real_character(name):
    path, before = Path(os.environ.get("HUMANGL_RIGS", ""), name), set(bpy.data.objects)
    if not path.is_file():
        pytest.skip("$HUMANGL_RIGS does not name a folder with the real rigs")
    (bpy.ops.import_scene.fbx if path.suffix == ".fbx" else bpy.ops.import_scene.gltf)(filepath=str(path))
    (armature,) = (obj for obj in set(bpy.data.objects) - before if obj.type == "ARMATURE")
    return armature


def skins_of(armature):
    return [obj for obj in bpy.data.objects if any(getattr(each, "object", None) == armature for each in obj.modifiers)]


def skin_points(armature, frame=None):
    """All the vertices of the skin, as Blender deforms them."""
    if frame is not None:
        bpy.context.scene.frame_set(frame)
    groups = []
    for skin in (each.evaluated_get(bpy.context.evaluated_depsgraph_get()) for each in skins_of(armature)):
        points, matrix = np.empty((len(skin.data.vertices), 3), np.float32), np.array(skin.matrix_world)
        skin.data.vertices.foreach_get("co", points.ravel())
        groups.append(points @ matrix[:3, :3].T + matrix[:3, 3])
    return np.concatenate(groups)


def edge_lengths(armature, frame=None):
    edges, first = [], 0
    for skin in skins_of(armature):
        own = np.empty((len(skin.data.edges), 2), np.int32)
        skin.data.edges.foreach_get("vertices", own.ravel())
        edges.append(own + first)
        first += len(skin.data.vertices)
    ends = skin_points(armature, frame)[np.concatenate(edges)]
    return np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)


@dataclass
class Person:
    """A bone's key is a word of TRUNK or _KEYS, with `.L` or `.R` on a limb. With no convention, bones have numbers."""

    traits: frozenset = frozenset()
    convention: str | None = "Unreal"
    thigh: float = 0.42
    shin: float = 0.42
    forearm: float = 0.26
    # The rest pose has the head turned by these Euler angles, in degrees.
    head_turn: tuple = (0, 0, 0)
    scale: float = 1.0
    # By key: the parent's key, the head and the tail.
    bones: dict = field(default_factory=dict)
    # A tube is a list of rings. A ring is a bone's key and four corners.
    tubes: list = field(default_factory=list)

    @classmethod
    def random(cls, seed):
        random = Random(seed)
        traits = frozenset(each for each in TRAITS if random.random() < 0.35)
        convention, lengths = random.choice(list(CONVENTIONS)), [random.uniform(0.34, 0.5) for _ in "ab"]
        turn = random.choice([(0, 0, 0), (0, 0, 0), (random.uniform(-15, 15), 0, random.uniform(20, 35))])
        return cls(traits, convention, *lengths, random.uniform(0.22, 0.38), turn, random.choice([1, 0.01]))

    def name_of(self, key):
        if not self.convention:
            return f"b{list(self.bones).index(key)}"
        (pattern, stems, trunk), (stem, _, side) = CONVENTIONS[self.convention], key.partition(".")
        if stem not in _KEYS:
            return dict(zip(TRUNK, trunk.split())).get(key, key)
        marks = {"Side": {"L": "Left", "R": "Right"}[side], "S": side, "s": side.lower(), "jp": "左右"[side == "R"]}
        return pattern.format(stems.split()[_KEYS.index(stem)], **marks)

    def build(self):
        """Adds it to the scene, facing −Y, and returns the armature."""
        self._lay_out()
        shift = Vector((0, 0, -self.thigh - self.shin) if "origin at the hips" in self.traits else (0, 0, 0))
        armature = bpy.data.objects.new("Person", bpy.data.armatures.new("Person"))
        bpy.context.scene.collection.objects.link(armature)
        armature.scale, bpy.context.view_layer.objects.active = (self.scale,) * 3, armature
        bpy.ops.object.mode_set(mode="EDIT")
        for key, (parent, head, tail) in self.bones.items():
            bone = armature.data.edit_bones.new(self.name_of(key))
            bone.head, bone.tail = ((Vector(each) + shift) / self.scale for each in (head, tail))
            bone.parent = parent and armature.data.edit_bones[self.name_of(parent)]
            bone.use_connect = bool(
                "connected" in self.traits and parent and (bone.head - bone.parent.tail).length < 1e-6
            )
        head = armature.data.edit_bones[self.name_of("head")]
        head.matrix = Matrix.LocRotScale(head.head, self._head_rotation @ head.matrix.to_quaternion(), None)
        bpy.ops.object.mode_set(mode="OBJECT")
        self._add_skin(armature, shift)
        bpy.context.view_layer.update()
        return armature

    @property
    def _head_rotation(self):
        x, y, z = (Matrix.Rotation(np.radians(angle), 3, axis) for angle, axis in zip(self.head_turn, "XYZ"))
        return (z @ y @ x).to_quaternion()

    def _lay_out(self):
        has, ankle = self.traits.__contains__, 0.13 if "thick soles" in self.traits else 0.08
        hip = ankle + self.shin + self.thigh
        self.bones["root"] = None, (0, 0, 0), (0, 0.2, 0)
        levels = hip + np.array([0, 0.12, 0.3, 0.54, 0.62, 0.84])
        for key, parent, (low, high) in zip(TRUNK, ("root", *TRUNK), pairwise(levels)):
            self.bones[key] = parent, (0, 0, low), (0, 0, high)
        trunk = [
            ("pelvis", -0.08, 0.15),
            ("pelvis", 0.08, 0.15),
            ("spine", 0.2, 0.13),
            ("chest", 0.36, 0.15),
            ("chest", 0.53, 0.16),
            ("neck", 0.57, 0.04),
        ]
        rings = [(key, _ring((0, 0, hip + z), (width, 0, 0), (0, 0.62 * width, 0))) for key, z, width in trunk]
        top = Vector(self.bones["head"][1])
        for z in (0.01, 0.22):
            ring = _ring((0, -0.03, z), (0.075, 0, 0), (0, 0.11, 0))
            rings.append(("head", [top + self._head_rotation @ Vector(corner) for corner in ring]))
        self.tubes.append(rings)
        for side, sign in (("L", 1), ("R", -1)):
            self._add_arm(side, sign, hip + 0.49)
            self._add_leg(side, sign, hip, ankle)
            for number in range(2 * has("hair buns")):
                start, step = (
                    np.array((0.1 * sign, 0.1 * number, hip + 0.8)),
                    np.array((0.13 * sign, 0.12 * number, 0.06)),
                )
                self._add_chain(
                    [f"bun{number}{each}.{side}" for each in "abc"], "head", [start + i * step for i in range(4)], 0.02
                )

    def _add_arm(self, side, sign, z):
        has = self.traits.__contains__
        along = np.array((0.7 * sign, 0, -0.7) if has("arms down") else (sign, 0, 0))
        shoulder, start = np.array((0.19 * sign, 0, z)), 0.15 if has("short collarbones") else 0.03
        elbow, wrist, tip = (shoulder + along * each for each in (0.28, 0.28 + self.forearm, 0.37 + self.forearm))
        keys = [f"{stem}.{side}" for stem in _KEYS[:4]]
        self._add_chain(
            keys, "chest", [np.array((start * sign, 0, z)), shoulder, np.add(elbow, (0, 0.01, 0)), wrist, tip], 0.035
        )
        for number, digit in enumerate(("thumb", "index", "middle", "ring", "pinky") * has("fingers")):
            knuckle = np.add(tip, (0, 0.018 * number - 0.045, 0)) - along * 0.045 * (digit == "thumb")
            self._add_chain(
                [f"{digit}{i}.{side}" for i in "123"], keys[3], [knuckle + along * 0.028 * i for i in range(4)], 0.007
            )
        if has("sleeves"):
            points = [elbow + along * (0.04 + 0.25 * i) + (0, 0.05, 0) for i in range(3)]
            self._add_chain([f"sleeve{i}.{side}" for i in "12"], keys[2], points, 0.01)

    def _add_leg(self, side, sign, hip, ankle):
        has, x = self.traits.__contains__, 0.1 * sign
        thigh, shin, foot, toe = (f"{stem}.{side}" for stem in _KEYS[4:])
        points = [np.array(each) for each in ((x, 0, hip), (x, -0.012, ankle + self.shin), (x, 0, ankle))]
        self._add_chain([thigh, shin], "spine" if has("thighs on the spine") else "pelvis", points, 0.055)
        ball = -0.24 if has("long feet") else -0.13
        if has("feet under controls"):
            self.bones[f"foot_ik.{side}"] = "root", points[2], (x, 0.1, ankle)
        self.bones[foot] = f"foot_ik.{side}" if has("feet under controls") else shin, points[2], (x, ball, 0.02)
        if not has("no toes"):
            self.bones[toe] = (
                foot,
                (x, ball, 0.02),
                (x, ball, -0.15) if has("toe tails down") else (x, ball - 0.07, 0.02),
            )
        sole = [(foot, 0.06, ankle), (foot, ball + 0.01, 0.05), (foot if has("no toes") else toe, ball - 0.07, 0.03)]
        self.tubes.append(
            [(key, _ring((x, y, height / 2), (0.045, 0, 0), (0, 0, height / 2))) for key, y, height in sole]
        )

    def _add_chain(self, keys, parent, points, radius):
        rings = []
        for key, (head, tail) in zip(keys, pairwise(points)):
            self.bones[key], parent = (parent, head, tail), key
            across = np.cross(tail - head, (0, 1, 0))
            across *= radius / np.linalg.norm(across)
            rings += [(key, _ring(head + share * (tail - head), across, (0, radius, 0))) for share in (0.12, 0.88)]
        self.tubes.append(rings)

    def _add_skin(self, armature, shift):
        corners, faces, owners = [], [], []
        for tube in self.tubes:
            first, last = len(corners), len(corners) + 4 * len(tube) - 4
            faces += [
                (a + i, a + (i + 1) % 4, a + 4 + (i + 1) % 4, a + 4 + i)
                for a in range(first, last, 4)
                for i in range(4)
            ]
            faces += [range(first + 3, first - 1, -1), range(last, last + 4)]
            corners += [(Vector(corner) + shift) / self.scale for _, ring in tube for corner in ring]
            owners += [key for key, ring in tube for _ in ring]
        skin = bpy.data.objects.new("Skin", bpy.data.meshes.new("Skin"))
        skin.data.from_pydata(corners, [], faces)
        skin.data.materials.append(bpy.data.materials.new("Cloth"))
        bpy.context.scene.collection.objects.link(skin)
        skin.parent, skin.modifiers.new("Armature", "ARMATURE").object = armature, armature
        for key in dict.fromkeys(owners):
            members = [index for index, owner in enumerate(owners) if owner == key]
            skin.vertex_groups.new(name=self.name_of(key)).add(members, 1, "REPLACE")


def _ring(centre, first, second):
    return [
        np.add(centre, np.multiply(a, first) + np.multiply(b, second)) for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1))
    ]


def rigify_person():
    """A generated Rigify rig, with a tube of skin on each deforming bone."""
    bpy.ops.object.armature_basic_human_metarig_add()
    metarig = bpy.context.object
    bpy.ops.pose.rigify_generate()
    rig, person = bpy.data.objects["rig"], Person()
    bpy.data.objects.remove(metarig)
    deforming = {bone.name: bone for bone in rig.data.bones if bone.use_deform}
    for name, bone in deforming.items():
        if not name.startswith(("DEF-foot", "DEF-toe", "DEF-breast", "DEF-pelvis")):
            points = [np.array(bone.head_local), np.array(bone.tail_local)]
            person._add_chain(
                [name], None, points, 0.1 if name[4:] in ("spine", "spine.001", "spine.002", "spine.003") else 0.045
            )
    for side in "LR":
        foot, toe = deforming[f"DEF-foot.{side}"], deforming[f"DEF-toe.{side}"]
        sole = [
            (foot, foot.head_local.y + 0.05, 0.08),
            (foot, toe.head_local.y + 0.01, 0.05),
            (toe, toe.tail_local.y, 0.03),
        ]
        person.tubes.append(
            [(bone.name, _ring((foot.head_local.x, y, z / 2), (0.045, 0, 0), (0, 0, z / 2))) for bone, y, z in sole]
        )
    person.name_of = lambda key: key
    person._add_skin(rig, Vector())
    return rig
