"""Writes one known performance as a BVH file, on skeletons of many families."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
from mathutils import Matrix

from humangl_addon.core.actions import quick
from humangl_addon.core.actions.quick_plans import QuickMotion
from humangl_addon.core.anim.pose import Pose
from humangl_addon.core.anim.skeleton import Skeleton
from humangl_addon.core.body.presets import ADULT
from humangl_addon.core.body.proportions import Shape
from humangl_addon.core.locomotion.performer import Performer
from humangl_addon.core.locomotion.stage import Stage
from humangl_addon.core.math import rotations as rot
from humangl_addon.core.world.world import World

ACTOR = Skeleton.of_shape(ADULT, Shape(1.85, shoulder_width=0.9, arm_length=1.05, leg_length=1.04))
Y_UP = rot.about(rot.X, -np.pi / 2)
NAMES = {
    "mixamo": {"collar": "Shoulder", "UpperArm": "Arm", "LowerArm": "ForeArm", "UpperLeg": "UpLeg", "LowerLeg": "Leg"},
    "biovision": {
        "collar": "Collar",
        "UpperArm": "Shoulder",
        "LowerArm": "Elbow",
        "Hand": "Wrist",
        "UpperLeg": "Hip",
        "LowerLeg": "Knee",
        "Foot": "Ankle",
    },
}


@dataclass
class Family:
    naming: str = "mixamo"  # or biovision, or anonymous
    prefix: str = ""
    rest: str = "T"  # or down, or scrambled
    up: str = "Y"
    unit: float = 100.0
    spine_joints: int = 2
    extras: set = field(default_factory=lambda: {"collars", "toes"})
    floats_by: float = 0.0
    heading: float = 0.0
    fps: int = 30
    seconds: float = 1.5
    motion: str = "WALK"

    @classmethod
    def random(cls, rng):
        extras = (
            "root",
            "collars",
            "buttocks",
            "fingers",
            "toes",
            "twists",
            "loose twists",
            "positions",
            "eyes",
            "tail",
            "calibration",
        )
        return cls(
            rng.choice(["mixamo", "biovision", "anonymous"]),
            rng.choice(["", "mixamorig:", "Bip01 ", "骨_"]),
            rng.choice(["T", "down", "scrambled"]),
            rng.choice("YZ"),
            rng.choice([1, 39.37, 100, 1000]),
            rng.randint(1, 5),
            {extra for extra in extras if rng.random() < 0.5},
            rng.choice([0, 0.4, -0.9]),
            rng.uniform(-3, 3),
            rng.choice([24, 30, 60]),
        )


@cache
def performance(motion, fps, seconds):
    """Our own gait on a body unlike any figure's, with the head and a hand turning."""
    times = np.arange(round(seconds * fps) + 1) / fps
    clip = quick.bake(Stage(Performer(ACTOR), World(), fps), QuickMotion(motion), len(times)).clip
    wave = np.sin(2 * np.pi * times / 1.5)
    rotations = {
        "head": rot.about(rot.Z, 0.6 * wave),
        "leftHand": rot.about(rot.Y, 0.7 * wave),
        "rightHand": rot.about(rot.X, 0 * wave),
    }
    return clip.changed(rotations)


def truth(family):
    """{part: (frames, 4, 4)} in metres, with Z up and no heading."""
    return ACTOR.joints(performance(family.motion, family.fps, family.seconds))


def _tree(family):
    """(key, parent's key, the part whose axes it turns with, the part whose joint it sits by, offset from that)."""
    has = family.extras.__contains__
    nodes = [("root", None, None, None, (0, 0, 0))] * has("root")

    def add(key, parent, turns_with, offset=(0, 0, 0), by=None):
        nodes.append((key, parent, turns_with, by or turns_with, offset))
        return key

    last = add("hips", "root" if has("root") else None, "hips")
    count = family.spine_joints
    for i in range(count - 1):
        last = add(f"spine{i}", last, "spine", ACTOR.offset("chest") * i / count)
    chest = add("chest", last, "chest")
    add("head", add("neck", chest, "neck"), "head")
    add("head tip", "head", "head", (0, 0, 0.2))
    if has("tail"):
        add(
            "tail tip",
            add("tail2", add("tail1", "hips", "hips", (0, 0.1, 0)), "hips", (0, 0.4, -0.2)),
            "hips",
            (0, 0.7, -0.4),
        )
    for side, x in (("left", 1), ("right", -1)):
        if has("eyes"):
            add(
                f"{side}Eye tip",
                add(f"{side}Eye", "head", "head", (0.03 * x, -0.08, 0.1)),
                "head",
                (0.03 * x, -0.1, 0.1),
            )
        starts = {
            "Arm": add(f"{side}collar", chest, "chest", (0.03 * x, 0, 0.2)) if has("collars") else chest,
            "Leg": add(f"{side}buttock", "hips", "hips") if has("buttocks") else "hips",
        }
        for limb, end in (("Arm", "Hand"), ("Leg", "Foot")):
            last, chain = starts[limb], [f"{side}Upper{limb}", f"{side}Lower{limb}", side + end]
            for part, following in zip(chain, [*chain[1:], None]):
                last = add(part, last, part)
                if following and has("twists"):
                    last = add(f"{part}Twist", last, part, ACTOR.offset(following) / 2)
                elif following and has("loose twists"):
                    add(
                        f"{part} tip",
                        add(f"{part}Roll", last, part, ACTOR.offset(following) / 2),
                        part,
                        ACTOR.offset(following),
                    )
        hand, foot = f"{side}Hand", f"{side}Foot"
        for finger in range(5 if has("fingers") else 0):
            last = hand
            for knuckle in range(3):
                last = add(
                    f"{hand}Finger{finger}{knuckle}", last, hand, (0, 0.02 * (finger - 2), -0.09 - 0.03 * knuckle)
                )
            add(f"{last} tip", last, hand, (0, 0.02 * (finger - 2), -0.18))
        if not has("fingers"):
            add(f"{hand} tip", hand, hand, (0, 0, -0.18))
        add(
            f"{foot} tip",
            add(f"{side}Toe", foot, foot, (0, -0.15, -0.06)) if has("toes") else foot,
            foot,
            (0, -0.21, -0.06),
        )
    return nodes


def name_of(family, key):
    if family.naming == "anonymous":
        return f"{family.prefix}j{[node[0] for node in _tree(family)].index(key)}"
    side = next((side for side in ("left", "right") if key.startswith(side)), "")
    return family.prefix + side.title() + NAMES[family.naming].get(key.removeprefix(side), key.removeprefix(side))


def text(family, rng):
    """`rng` chooses the rotation orders, and the axes of a scrambled rest pose."""
    has = family.extras.__contains__
    t_pose = {f"{side}UpperArm": rot.about(rot.Y, -x * np.pi / 2) for side, x in (("left", 1), ("right", -1))}
    pose = performance(family.motion, family.fps, family.seconds)
    if has("calibration"):
        first = ACTOR.rest().changed(t_pose).rotations
        pose = Pose(ADULT, np.concatenate([first[None], pose.rotations[1:]]), pose.shift)
    placed, basis = ACTOR.joints(pose), Y_UP if family.up == "Y" else rot.IDENTITY
    stage = rot.multiply(basis, rot.about(rot.Z, family.heading))
    rest, nodes = ACTOR.rest().changed(t_pose if family.rest == "T" else {}), _tree(family)
    world = {None: (np.zeros((len(pose.shift), 3)), np.tile(rot.IDENTITY, (len(pose.shift), 1)))}
    lines, columns = ["HIERARCHY"], []

    def write(key, parent, part, by, offset):
        world[key] = world[None]
        if part:
            axes = rot.inverse(rot.multiply(basis, ACTOR.orientation(rest, part)))
            axes = rot.unit([rng.gauss(0, 1) for _ in range(4)]) if family.rest == "scrambled" else axes
            position = rot.transform(placed[by], (*offset, 1))[:, :3] + (0.5, 2, family.floats_by)
            world[key] = (
                family.unit * rot.rotate(stage, position),
                rot.multiply(stage, ACTOR.orientation(pose, part), axes),
            )
        back = rot.inverse(world[parent][1])
        offsets = rot.rotate(back, world[key][0] - world[parent][0])
        is_tip = key.endswith(" tip")
        moves = not is_tip and (key == "hips" or has("positions") or np.ptp(offsets, axis=0).max() > 1e-6 * family.unit)
        # Position channels replace the OFFSET, so there it may be anything.
        lines.extend(["End Site" if is_tip else f"{'JOINT' if parent else 'ROOT'} {name_of(family, key)}", "{"])
        lines.append("OFFSET {:.7g} {:.7g} {:.7g}".format(*offsets[-1] * (0.5 if moves else 1)))
        if not is_tip:
            order = "".join(rng.sample("XYZ", 3))
            channels = [f"{axis}position" for axis in "XYZ" * bool(moves)] + [f"{axis}rotation" for axis in order]
            lines.append(f"CHANNELS {len(channels)} {' '.join(channels)}")
            local = rot.to_matrix(rot.multiply(back, world[key][1]))
            angles = np.degrees([Matrix(matrix).to_euler(order[::-1]) for matrix in local.tolist()])
            columns.extend([offsets] * bool(moves) + [angles[:, ["XYZ".index(axis) for axis in order]]])
        for node in nodes:
            if node[1] == key:
                write(*node)
        lines.append("}")

    write(*nodes[0])
    lines += ["MOTION", f"Frames: {len(pose.shift)}", f"Frame Time: {1 / family.fps:.7f}"]
    return "\n".join([*lines, *(" ".join(f"{value:.7g}" for value in row) for row in np.hstack(columns))]) + "\n"
