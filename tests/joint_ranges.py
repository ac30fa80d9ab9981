"""The table of joint limits in docs/pose.md, measured on Blender's matrices with none of the add-on's code.

Each joint is read as a clinician would: where the part points, and how far it is twisted about itself.
The right side is mirrored onto the left, where +X is outwards, −Y is forwards and limbs hang along −Z.
"""

from math import atan2, degrees, hypot

from mathutils import Matrix, Quaternion, Vector

from inside.stage import joints

MIRROR = Matrix.Diagonal((-1, 1, 1))
UP, DOWN = Vector((0, 0, 1)), Vector((0, 0, -1))

# Degrees: (backwards, forwards), (inwards, outwards) and (twist in, twist out). A foot's forwards is toes up.
LIMBS = {
    "LowerArm": ((0, 150), (0, 0), (80, 80)),
    "Hand": ((30, 30), (80, 70), (15, 15)),
    "UpperLeg": ((35, 145), (30, 75), (45, 100)),
    "LowerLeg": ((155, 0), (0, 0), (0, 0)),
    "Foot": ((50, 40), (25, 25), (25, 25)),
    "Toes": ((40, 70), (0, 0), (0, 0)),
    # Outwards lifts a collarbone, and a twist inwards brings it forwards.
    "Shoulder": ((10, 10), (10, 40), (25, 25)),
    # A finger curls inwards, and the thumb backwards.
    "ThumbMetacarpal": ((45, 35), (65, 20), (70, 15)),
    "ThumbProximal": ((60, 15), (15, 15), (15, 15)),
    "ThumbDistal": ((85, 25), (0, 0), (0, 0)),
    **{
        finger + bone: ((spread, spread), curl, (0, 0))
        for finger in ("Index", "Middle", "Ring", "Little")
        for bone, spread, curl in (("Proximal", 25, (95, 30)), ("Intermediate", 0, (110, 0)), ("Distal", 0, (80, 10)))
    },
}
# The table gives only the sum over these.
TOGETHER = {
    ("neck", "head"): ((45, 45), (45, 45), (80, 80)),
    ("spine", "chest"): ((25, 80), (35, 35), (45, 45)),
}
SHOULDER_TWIST = (125, 105)
# "About 65 back".
SHOULDER_BACK = 70
# "Across the chest" is in front of it. Beside or behind it, a hanging arm soon meets the trunk.
SHOULDER_INTO_TRUNK = 15
# Level, and halfway between forwards and outwards. The shoulder's twist is that of an arm brought down through here.
SHOULDER_MIDDLE = Vector((1, -1, 0)).normalized()


def excesses(root):
    """{joint: degrees past its range}, as the figure stands now."""
    return excesses_of(joints(root))


def excesses_of(parts):
    return _excesses({name: joint.matrix_basis for name, joint in parts.items()})


def worst_in_clip(clip):
    """Of a clip that was never keyed."""
    names, worst = list(clip.body.parts), 0
    # A finger that never moves is checked on the first frame only.
    moving = [row for row in range(len(names)) if (clip.rotations[:, row] != clip.rotations[0, row]).any()]
    for frame, rotations in enumerate(clip.rotations.tolist()):
        rows = moving if frame else range(len(names))
        matrices = {names[row]: Quaternion(rotations[row]).to_matrix() for row in rows}
        worst = max([worst, *_excesses(matrices).values()])
    return worst


def worst_while_playing(root, frames, scene):
    parts, worst = joints(root), {}
    for frame in frames:
        scene.frame_set(frame)
        now = _excesses({name: joint.matrix_basis for name, joint in parts.items()})
        worst = {name: max(excess, worst.get(name, 0)) for name, excess in now.items()}
    return worst


def _excesses(matrices):
    found = {}
    for side, flip in (("left", Matrix.Identity(3)), ("right", MIRROR)):
        for kind in ("UpperArm", *LIMBS):
            if side + kind in matrices:
                turn = (flip @ matrices[side + kind].to_3x3().normalized() @ flip).to_quaternion()
                found[side + kind] = _shoulder(turn) if kind == "UpperArm" else _past(_angles(turn, DOWN), LIMBS[kind])
    for names, ranges in TOGETHER.items():
        if each := [_angles(matrices[name].to_quaternion(), UP) for name in names if name in matrices]:
            found[" and ".join(names)] = _past(map(sum, zip(*each)), ranges)
    return found


def _angles(turn, rest):
    """Forwards, outwards and twist."""
    points = turn @ rest
    aside = hypot(points.x, points.y)
    raised = degrees(atan2(aside, points.dot(rest))) / max(aside, 1e-12)
    return -points.y * raised, points.x * raised, _twist(_swing(rest, points).inverted() @ turn)


def _swing(start, end):
    """More exact for small angles than `rotation_difference`."""
    return Quaternion((1 + start.dot(end), *start.cross(end))).normalized()


def _twist(about_z):
    side = about_z @ Vector((1, 0, 0))
    return degrees(atan2(side.y, side.x))


def _past(angles, ranges):
    return max(max(-low - angle, angle - high, 0) for angle, (low, high) in zip(angles, ranges))


def _shoulder(turn):
    points = turn @ DOWN
    untwisted = _swing(SHOULDER_MIDDLE, points) @ _swing(DOWN, SHOULDER_MIDDLE)
    twist = _past([_twist(untwisted.inverted() @ turn)], [SHOULDER_TWIST])
    back = degrees(atan2(points.y, hypot(points.x, points.z)))
    inwards = degrees(atan2(-points.x, hypot(points.y, points.z))) if back > -1 and points.z < 0 else 0
    return max(twist, back - SHOULDER_BACK, inwards - SHOULDER_INTO_TRUNK)
