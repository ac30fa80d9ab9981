"""Every library pose on every shape, measured on Blender's meshes and matrices with none of the add-on's code."""

import bpy
import numpy as np
import pytest
from pytest import approx
from solid_checks import hull_planes

from humangl_addon.core.pose.library import GROUPS, LIBRARY, PAIRS, key_for
from support import add, boxes, joints, limit_excess, select

TRUNK = ("hips", "spine", "chest", "neck", "head")
SOCKETED = [side + limb for side in ("left", "right") for limb in ("UpperArm", "UpperLeg")]
FEET, HANDS = ["leftFoot", "rightFoot"], ["leftHand", "rightHand"]
AIRBORNE = ["LEAP", "FLYING_KICK", "TUCK_JUMP", "DIVE", "FALL", "FLY", "FLOAT", "STAR_JUMP"]
# What is on the floor, if not just both feet.
ON_THE_FLOOR = {
    **dict.fromkeys(["LEGS_CROSSED", "SPRINT", "KICK", "LEAN_ON_WALL", "ANKLE_ON_KNEE"], FEET[:1]),
    **dict.fromkeys(["REACH_UP", "RUN", "ARABESQUE", "CLIMB"], FEET[1:]),
    "SIT_ON_FLOOR": ["seat", *FEET, *HANDS],
    "KNEEL": ["rightLowerLeg", *FEET],
    "LIE": ["seat", "chest", "head", *FEET, *HANDS],
    "RECLINE": ["seat", "rightHand", *FEET],
    "HUG_KNEES": ["seat", *FEET],
    "PLEAD": ["leftLowerLeg", "rightLowerLeg", *FEET],
    "ALL_FOURS": ["leftLowerLeg", "rightLowerLeg", *FEET, *HANDS],
    "PUSH-UP": [*FEET, *HANDS],
    "LIE_ON_FRONT": ["seat", "leftLowerArm", "rightLowerArm"],
    "DAYDREAM": ["seat", "chest", "head", "rightHand", *FEET],
    "KNEE_UP": ["seat", "leftHand", *FEET],
    "CROSS-LEGGED": ["seat", *FEET],
    "MEDITATE": ["seat", *FEET],
    "SIT_ON_HEELS": ["leftLowerLeg", "rightLowerLeg", *FEET],
    "SIDE_LIE": ["seat", "rightLowerArm", *FEET],
    **dict.fromkeys(AIRBORNE, ()),
}
# Those with no sole flat on the floor: they are in mid-step, on their toes, low on the floor or in the air.
NOT_FLAT_FOOTED = {
    "WALK",
    "GUARD",
    "REACH_UP",
    "RUN",
    "SPRINT",
    "CLIMB",
    "LIE",
    "RECLINE",
    "PLEAD",
    "ALL_FOURS",
    "PUSH-UP",
    "LIE_ON_FRONT",
    "CROSS-LEGGED",
    "MEDITATE",
    "SIT_ON_HEELS",
    "SIDE_LIE",
    *AIRBORNE,
}
_GRID = np.stack(np.meshgrid(*(np.linspace(-0.5, 0.5, count) for count in (5, 5, 13))), axis=-1).reshape(-1, 3)
BOX_SURFACE = _GRID[np.abs(_GRID).max(1) == 0.5]


class Measured:
    """A figure's parts as points, and its trunk and head as convex hulls."""

    def __init__(self, root):
        self.boxes, self.joints = boxes(root), joints(root)
        meshes = {name: box.data for name, box in self.boxes.items()}
        self.local = {
            name: np.array([vertex.co for vertex in mesh.vertices]) if len(mesh.vertices) > 8 else BOX_SURFACE
            for name, mesh in meshes.items()
        }
        self.hulls = {name: hull_planes(self.local[name]) for name in TRUNK}
        self.limbs = [name for name in self.boxes if name not in (*TRUNK, "bust") and "Shoulder" not in name]
        self.update()
        self.overlaps = {name: self.depth(self.points[name]) for name in SOCKETED}
        # The end of a limb turns in its socket: a ball about the joint that holds all of it above the joint.
        self.beyond_socket = {}
        for name in SOCKETED:
            away = self.points[name] - self.joints[name].matrix_world.translation
            distances = np.linalg.norm(away, axis=1)
            self.beyond_socket[name] = distances > distances[away[:, 2] > 0].max() + 1e-4

    def update(self):
        bpy.context.view_layer.update()
        matrices = {name: np.array(box.matrix_world) for name, box in self.boxes.items()}
        self.points = {name: self.local[name] @ each[:3, :3].T + each[:3, 3] for name, each in matrices.items()}
        self.inverses = {name: np.linalg.inv(matrices[name]) for name in TRUNK}

    def signed_depths(self, points, part):
        planes = self.hulls[part] @ self.inverses[part]
        return -((points @ planes[:, :3].T + planes[:, 3]) / np.linalg.norm(planes[:, :3], axis=1)).max(1)

    def depth(self, points):
        deepest = 0
        for part, inverse in self.inverses.items():
            near = points[np.abs(points @ inverse[:3, :3].T + inverse[:3, 3]).max(1) < 0.5]
            deepest = self.signed_depths(near, part).max(initial=deepest)
        return deepest

    def intrusions(self):
        return {
            name: self.depth(self.points[name][self.beyond_socket.get(name, slice(None))]) - self.overlaps.get(name, 0)
            for name in self.limbs
        }

    def points_of(self, part):
        """A hand with its fingers, a foot with its toes, and the seat as the hips with the thighs."""
        names = ["hips", "leftUpperLeg", "rightUpperLeg"] if part == "seat" else [part]
        if part in (*HANDS, *FEET):
            names += [name for name in self.limbs if hangs_from(self.joints[name], self.joints[part])]
        return np.concatenate([self.points[name] for name in names])

    def height_of(self, part):
        return self.points_of(part)[:, 2].min()

    def lowest(self):
        return min(points[:, 2].min() for points in self.points.values())

    def seat_height(self):
        """Under the hips, whether those or the thighs are lower there."""
        points, hips = self.points_of("seat"), self.joints["hips"].matrix_world.translation
        return points[np.abs(points[:, 1] - hips.y) < np.ptp(self.points["hips"][:, 1]) / 2, 2].min()


def hangs_from(joint, other):
    return joint.parent is not None and (joint.parent == other or hangs_from(joint.parent, other))


def figure(preset, shape):
    root = add(preset=preset)
    bpy.ops.humangl.set_shape(shape=shape)
    return root, Measured(root)


def test_there_are_92_poses_in_groups_and_no_name_comes_twice():
    assert len(LIBRARY) == sum(map(len, GROUPS.values())) == 100 - len(PAIRS)
    assert min(map(len, GROUPS.values())) >= 8


def test_the_measure_finds_an_arm_in_the_chest():
    root, measured = figure("MANNEQUIN", "DEFAULT")
    assert max(measured.intrusions().values()) < 0.005
    joints(root)["leftUpperArm"].rotation_quaternion = (0.966, 0, 0.259, 0)
    measured.update()
    assert measured.intrusions()["leftLowerArm"] > 0.05


@pytest.mark.sweep
@pytest.mark.parametrize("shape", ["DEFAULT", "MAN", "WOMAN", "CHILD"])
@pytest.mark.parametrize("preset", ["MANNEQUIN", "ADULT"])
def test_every_pose_fits(preset, shape):
    root, measured = figure(preset, shape)
    seated, faults = [key_for(pose.name) for pose in GROUPS["Sitting"]], []
    bpy.ops.humangl.apply_pose(pose="SIT")
    measured.update()
    seat = measured.seat_height()
    for key, pose in LIBRARY.items():
        bpy.ops.humangl.apply_pose(pose=key)
        measured.update()
        assert pose.lift > 0.1 if key in AIRBORNE else pose.lift == 0, key
        assert measured.lowest() == approx(pose.lift * root.humangl.height, abs=1e-5), key
        # What is measured, how much of it there is, and the most that there may be.
        checks = [("degrees past a limit", limit_excess(root), 0.01)]
        checks += [(f"{part} inside", depth, 0.02) for part, depth in measured.intrusions().items()]
        checks += [(f"{part} hovers", measured.height_of(part), 0.02) for part in ON_THE_FLOOR.get(key, FEET)]
        if key in seated:
            checks.append(("off the seat", abs(measured.seat_height() - seat), 0.02))
        if key not in NOT_FLAT_FOOTED:
            tilt = min(measured.joints[foot].matrix_world.col[2].xyz.angle((0, 0, 1)) for foot in FEET)
            checks.append(("degrees from a flat foot", np.degrees(tilt), 5))
        for touch in (touch for touch in pose.touches if touch.part in TRUNK):
            gap = -measured.signed_depths(measured.points_of(touch.arm.end), touch.part).max()
            checks.append((f"{touch.bone} off the {touch.part}", gap, 0.02))
        faults += [f"{key}: {what} {amount:.3f}" for what, amount, most in checks if amount > most]
    assert not faults, "\n".join(faults)


def handle_in(measured, hand):
    """The middle of a handle that lies across the base of the fingers, and the direction of the knuckles."""
    wrist = np.array(measured.joints[hand].matrix_world)
    forearm = np.linalg.norm(wrist[:3, 3] - measured.joints[hand].parent.matrix_world.translation)
    towards_palm = -1 if hand == "leftHand" else 1
    return wrist[:3, 3] + wrist[:3, :3] @ (0.12 * towards_palm, 0, -0.35) * forearm, wrist[:3, 1]


@pytest.mark.parametrize("shape", ["DEFAULT", "MAN", "WOMAN", "CHILD"])
@pytest.mark.parametrize("preset", ["MANNEQUIN", "ADULT"])
def test_both_fists_lie_on_one_straight_handle(preset, shape):
    _, measured = figure(preset, shape)
    for pose in GROUPS["Weapons"]:
        bpy.ops.humangl.apply_pose(pose=key_for(pose.name))
        measured.update()
        # A rifle lies in the left hand, and the right fist is across it, on the grip.
        is_rifle = pose.name == "Aim Rifle"
        hands = HANDS if is_rifle else HANDS[::-1]
        (first, axis), (second, second_axis) = (handle_in(measured, hand) for hand in hands)
        assert np.linalg.norm(np.cross(second - first, axis)) < 0.002, pose.name
        assert is_rifle or abs(second_axis @ axis) > np.cos(np.radians(3)), pose.name
        hand_width = np.ptp(measured.points[hands[0]] @ axis)
        assert abs((second - first) @ axis) > hand_width, pose.name


def test_a_held_staff_passes_through_the_second_fist_of_each_selected_figure():
    figures = [figure("MANNEQUIN", shape) for shape in ("MAN", "CHILD")]
    select(*(root for root, _ in figures))
    bpy.ops.humangl.apply_pose(pose="STAFF_GUARD")
    for root, measured in figures:
        bpy.ops.mesh.primitive_cylinder_add(radius=0.015, depth=1.5, location=(5, 0, 0))
        staff = bpy.context.object
        select(staff, root)
        bpy.ops.humangl.hold(side="RIGHT")
        measured.update()
        fist = np.linalg.solve(staff.matrix_world, (*handle_in(measured, "leftHand")[0], 1))
        assert np.hypot(*fist[:2]) < 0.015


@pytest.mark.parametrize("floor", [None, 0.0, 0.3, -0.5])
def test_a_standing_pose_brings_the_figure_back_from_the_air(floor):
    if floor is not None:
        bpy.ops.mesh.primitive_cube_add(size=10, location=(0, 0, floor - 5))
    root, measured = figure("MANNEQUIN", "DEFAULT")
    # The second pose in the air must not add its height to the first one's.
    for key in (each for airborne in AIRBORNE for each in ("STAND", airborne, airborne, "STAND")):
        bpy.ops.humangl.apply_pose(pose=key)
        measured.update()
        assert measured.lowest() == approx((floor or 0) + LIBRARY[key].lift * root.humangl.height, abs=1e-4), key


@pytest.mark.parametrize("preset", ["MANNEQUIN", "ADULT"])
def test_chin_on_hand_has_its_elbow_at_the_height_of_a_table(preset):
    root, measured = figure(preset, "DEFAULT")
    bpy.ops.humangl.apply_pose(pose="CHIN_ON_HAND")
    measured.update()
    elbow = min(measured.height_of("rightUpperArm"), measured.height_of("rightLowerArm"))
    assert elbow == approx(0.43 * root.humangl.height, abs=0.03)
