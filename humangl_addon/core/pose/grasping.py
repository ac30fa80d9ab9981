"""Closes a hand around a prop.

All positions are in the space of the hand's joint, in metres. For collisions, the hand is modelled as rows of spheres.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..anim.hand_poses import HAND_POSES
from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import Side
from ..math import rotations as rot
from ..math.arrays import Bases, Indices, LocalMatrices, LocalRotations, LocalVectors, Scalars, SwingTwists, Table
from ..math.channels import compose

# A signed distance function: it gives each point's distance to the prop's surface, negative inside the prop.
Distances = Callable[[LocalVectors], Scalars]

_SPHERE_PLACES = np.array([1 / 3, 2 / 3, 1])  # shares of the length of each finger segment
_TIP_TAPER = 0.88  # a fingertip's radius, as a share of the radius at its segment's base
_PALM_ROWS = 8  # rows of spheres
_PALM_EXTENT = 0.7  # share of the way from the knuckles to the wrist that those rows cover

# The costs of a finger's pose. One metre between the fingertip and the prop costs 1.
_PENETRATION_COST = 6  # per metre that a sphere is inside the prop
_SELF_COLLISION_COST = 1.5  # per metre that a sphere is inside the rest of the hand
_GAP_COST = 0.06  # per metre between a sphere and the prop
_STRAIN_COST = 0.006  # palm lengths per squared radian away from a natural grip
_SPLAY_STIFFNESS = 8  # how many times more strain it costs a finger to splay than to curl

# A prop that is already in the hand is not moved.
_MAX_HOLLOW_DISTANCE = 0.25  # palm lengths from the hollow of the hand
_MAX_PALM_PENETRATION = 0.11  # palm lengths

# How any other prop is placed in the hand.
_LONG_PROP_RATIO = 1.5  # length over width, above which a prop is held at its origin
_END_MARGIN = 0.6  # palm lengths from the grip to the prop's end, so that all the fingers are on the prop
_MIN_HOOP_RADIUS = 0.6  # palm lengths
_GRIP_OFFSET_RANGE = (0.12, 0.4)  # palm lengths from the knuckles towards the wrist
_MAX_PINCHED_SIZE = 0.5  # palm lengths; a smaller prop is held in the fingertips
_PINCH_HEIGHT = 0.55  # palm lengths out of the palm
_PINCH_THUMB_OFFSET = 0.02  # palm lengths towards the thumb
_LOWERING_STEPS = 40  # iterations that lower the prop onto the palm
_MAX_PRINCIPAL_BOX = 0.97  # principal axes are used if their bounding box is less than this share of the local one

# The cross-entropy search.
_FIRST_SAMPLES = 400  # samples
_GENERATIONS = 14  # iterations
_GENERATION_SAMPLES = 70  # samples
_ELITE_SAMPLES = 12  # the best samples, which survive a generation and set the spread of the next
_PARENT_SAMPLES = 4  # the very best samples, around which the new ones are drawn
_SPREAD = 1.2  # times the standard deviation of the elite samples


class Spheres(NamedTuple):
    # The shapes are (..., spheres, 3) and (spheres,).
    centres: LocalVectors
    radii: Scalars

    def joined(self, other: "Spheres") -> "Spheres":
        return Spheres(np.concatenate([self.centres, other.centres]), np.concatenate([self.radii, other.radii]))

    def depths_in(self, others: "Spheres") -> Scalars:
        """Returns how deep each sphere is inside the other spheres, or 0 where it touches none."""
        apart = rot.length(self.centres[..., None, :] - others.centres)
        return np.asarray(np.maximum((others.radii - apart).max(-1) + self.radii, 0))


@dataclass(frozen=True)
class Hand:
    skeleton: Skeleton
    side: Side
    # The distortion of the hand that non-uniform scales on its parents cause.
    stretch: Bases

    @property
    def digits(self) -> list[tuple[str, ...]]:
        return self.skeleton.body.digits(self.side)

    @property
    def palm_normal(self) -> LocalVectors:
        """Returns the direction that points out of the palm."""
        return np.asarray(-self.side.sign * rot.X)

    @property
    def knuckles(self) -> LocalVectors:
        return np.array([self.stretch @ self.skeleton.offset(digit[0]) for digit in self.digits[1:]])

    @property
    def palm_length(self) -> float:
        return float(rot.length(self.knuckles.mean(0)))

    def radius(self, part: str) -> float:
        return float(rot.length(self.skeleton.box(part)[:3, 0])) / 2

    def palm(self) -> Spheres:
        """Returns spheres from the knuckles most of the way to the wrist, and one for the ball of the thumb."""
        thumb, index = self.digits[0][0], self.digits[1][0]
        shares = np.linspace(0, _PALM_EXTENT, _PALM_ROWS)
        centres = (self.knuckles * (1 - shares[:, None, None])).reshape(-1, 3)
        # The palm is a little thicker than a finger at the knuckles, and gets thicker towards the wrist.
        radii = np.repeat(self.radius(index) * (1.1 + 0.75 * shares), len(self.knuckles))
        ball = Spheres((self.stretch @ self.skeleton.offset(thumb))[None], np.array([self.radius(thumb)]))
        return Spheres(centres, radii).joined(ball)

    def spheres(self, digit: Sequence[str], rotations: Sequence[LocalRotations]) -> Spheres:
        """Returns the spheres of a digit whose joints have these rotations. The last sphere is the fingertip."""
        skeleton, matrix, centres, radii = self.skeleton, np.eye(4), [], []
        for name, child, rotation in zip(digit, (*digit[1:], None), rotations):
            matrix = matrix @ compose(skeleton.offset(name), rotation, skeleton.scale(name))
            if child:
                end, end_radius = skeleton.offset(child), self.radius(child)
            else:
                part, end_radius = skeleton.body.parts[name], _TIP_TAPER * self.radius(name)
                tip = skeleton.box(name)[:3] @ (*part.in_unit_cube(part.tip), 1)
                end = tip - end_radius * rot.unit(tip)
            centres += [matrix[..., :3, :3] @ (end * share) + matrix[..., :3, 3] for share in _SPHERE_PLACES]
            radii += list(self.radius(name) + (end_radius - self.radius(name)) * _SPHERE_PLACES)
        return Spheres(np.stack(centres, axis=-2) @ self.stretch.T, np.array(radii))


def is_in_hand(hand: Hand, distances: Distances) -> bool:
    """Returns whether the prop is already in the hand: near its hollow, and not deep inside the palm."""
    palm, length = hand.palm(), hand.palm_length
    # The hollow of the hand is just short of the knuckles, and a little out of the palm.
    hollow = 0.85 * hand.knuckles.mean(0) + 0.35 * length * hand.palm_normal
    is_near = distances(hollow) < _MAX_HOLLOW_DISTANCE * length
    return bool(is_near and (distances(palm.centres) - palm.radii).min() > -_MAX_PALM_PENETRATION * length)


def move_to_palm(
    hand: Hand, points: LocalVectors, triangles: Indices, prop_matrix: LocalMatrices, distances: Distances
) -> LocalMatrices:
    """Returns the transform that lays a prop along the knuckles, with its flat side on the palm.

    `prop_matrix` holds the prop's origin and local axes.
    """
    axes = _axes_by_length(points, prop_matrix[:3, :3])
    # The prop's longest axis points past the thumb, as a sword's blade does.
    turn = np.column_stack([-rot.Y, rot.cross(hand.palm_normal, -rot.Y), hand.palm_normal]) @ axes.T
    turned, length = points @ turn.T, hand.palm_length
    low, high = turned.min(0), turned.max(0)
    # Hold a long prop at its origin, but far enough from its ends for all the fingers to fit.
    margin = min((high[1] - low[1]) / 2, _END_MARGIN * length)
    is_long = high[1] - low[1] > _LONG_PROP_RATIO * (high[2] - low[2])
    grip_y = (
        np.clip((turn @ prop_matrix[:3, 3])[1], low[1] + margin, high[1] - margin)
        if is_long
        else (low[1] + high[1]) / 2
    )
    section = cross_section(turned[triangles], 1, float(grip_y))
    middle = (section.min(0) + section.max(0)) / 2
    # A hoop is held by its rim.
    if distances(middle @ turn) > _MIN_HOOP_RADIUS * length:
        section = section[section[:, 2] >= middle[2]]
    middle, half = (section.min(0) + section.max(0)) / 2, np.ptp(section, axis=0) / 2
    # A thin prop lies at the base of the fingers. A prop that is wider than it is thick lies nearer to the wrist.
    offset = np.clip(half[2] - half[0], _GRIP_OFFSET_RANGE[0] * length, _GRIP_OFFSET_RANGE[1] * length)
    grip_point = hand.knuckles.mean(0) + rot.Z * offset
    shift = grip_point - (middle[0], grip_y, middle[2])
    if (high - low).max() < _MAX_PINCHED_SIZE * length:
        # All five fingertips can meet on a small prop only if it is away from the palm.
        pinch_point = hand.knuckles.mean(0) + length * (_PINCH_HEIGHT * hand.palm_normal - _PINCH_THUMB_OFFSET * rot.Y)
        shift = pinch_point - (low + high) / 2
    else:
        # Sphere tracing lowers the prop from far above until it touches the palm.
        palm, lift = hand.palm(), high[0] - low[0] + length
        for _ in range(_LOWERING_STEPS):
            gap = (distances((palm.centres - shift - lift * hand.palm_normal) @ turn) - palm.radii).min()
            lift = max(lift - gap, 0)
        shift += lift * hand.palm_normal
    move = np.eye(4)
    move[:3, :3], move[:3, 3] = turn, shift
    return move


def _axes_by_length(points: LocalVectors, prop_basis: Bases) -> Bases:
    """Returns the prop's axes as columns, longest first.

    These are its local axes, unless the mesh's principal axes give a tighter bounding box.
    """
    left, _, right = np.linalg.svd(prop_basis)
    local, principal = (left @ right)[:, ::-1], np.linalg.eigh(np.cov(points.T))[1]
    sizes = [np.ptp(points @ axes, axis=0) for axes in (local, principal)]
    is_askew = sizes[1].sum() < _MAX_PRINCIPAL_BOX * sizes[0].sum()
    axes, size = (principal, sizes[1]) if is_askew else (local, sizes[0])
    first, second, _ = axes.T[np.argsort(-np.round(size / size.max(), 2), kind="stable")]
    return np.column_stack([first, second, rot.cross(first, second)])


def cross_section(triangles: LocalVectors, axis: int, level: float) -> LocalVectors:
    """Returns the points where the edges cross this level of an axis, or all the corners if no edge crosses it."""
    corners, ends = triangles.reshape(-1, 3), np.roll(triangles, 1, axis=1).reshape(-1, 3)
    crosses = (corners[:, axis] <= level) != (ends[:, axis] <= level)
    starts, along = corners[crosses], (ends - corners)[crosses]
    return (
        np.asarray(starts + along * ((level - starts[:, axis]) / along[:, axis])[:, None]) if crosses.any() else corners
    )


def close_on_prop(hand: Hand, pose: Pose, distances: Distances) -> tuple[Pose, float]:
    """Returns the pose with the hand closed on the prop, and the widest gap that is left at a fingertip.

    The digits close one at a time, and each avoids those that closed before it.
    """
    thumb, index, middle, ring, little = hand.digits
    obstacles, gaps = hand.palm(), []
    for digit in (middle, index, ring, little, thumb):
        rotations = _closed_digit(hand, digit, obstacles, distances)
        spheres = hand.spheres(digit, rotations)
        pose, obstacles = pose.changed(dict(zip(digit, rotations))), obstacles.joined(spheres)
        gaps.append(float((distances(spheres.centres) - spheres.radii)[-len(_SPHERE_PLACES) :].min()))
    return pose, max(gaps)


def _closed_digit(hand: Hand, digit: Sequence[str], obstacles: Spheres, distances: Distances) -> list[LocalRotations]:
    limits = [hand.skeleton.body.limits[name] for name in digit]
    natural = np.array([limit.angles(HAND_POSES["Grip"][name]) for limit, name in zip(limits, digit)])
    low, high = np.moveaxis(np.radians([(limit.x, limit.y, limit.twist) for limit in limits]), -1, 0)
    # The base joint turns about all its axes. The other joints only curl, which is their widest range.
    is_free = high - low == (high - low).max(-1, keepdims=True)
    is_free[0] = high[0] > low[0]
    is_thumb = digit == hand.digits[0]
    stiffness = np.ones((3, 3))
    stiffness[0, 0] = 1 if is_thumb else _SPLAY_STIFFNESS

    def angles_for(values: Table) -> SwingTwists:
        angles = np.tile(natural, (len(values), 1, 1))
        angles[:, is_free] = values
        return angles

    def rotations_for(angles: SwingTwists) -> list[LocalRotations]:
        return [limit.clamp(limit.rotations(angles[..., joint, :])) for joint, limit in enumerate(limits)]

    def costs(values: Table) -> Scalars:
        angles = angles_for(values)
        spheres = hand.spheres(digit, rotations_for(angles))
        gaps = distances(spheres.centres) - spheres.radii
        # The first segment starts inside the palm, so its spheres there do not count as collisions.
        in_palm = len(_SPHERE_PLACES) - (not is_thumb)
        overlaps = Spheres(spheres.centres[:, in_palm:], spheres.radii[in_palm:]).depths_in(obstacles)
        return np.asarray(
            np.abs(gaps[:, -1])
            + _PENETRATION_COST * np.maximum(-gaps, 0).sum(-1)
            + _SELF_COLLISION_COST * overlaps.max(-1)
            + _GAP_COST * np.maximum(gaps, 0).sum(-1)
            + _STRAIN_COST * hand.palm_length * (stiffness * (angles - natural) ** 2).sum((1, 2))
        )

    return rotations_for(angles_for(_minimise(costs, low[is_free], high[is_free])[None])[0])


def _minimise(costs: Callable[[Table], Scalars], low: Scalars, high: Scalars) -> Scalars:
    """Returns the values between `low` and `high` that cost least, found by the cross-entropy method.

    The method can follow the narrow valley of low cost along a surface. A fixed seed makes the result repeatable.
    """
    random = np.random.default_rng(0)
    values = random.uniform(low, high, (_FIRST_SAMPLES, len(low)))
    scores = costs(values)
    for _ in range(_GENERATIONS):
        best = scores.argsort()[:_ELITE_SAMPLES]
        values, scores = values[best], scores[best]
        mixes = random.normal(size=(_GENERATION_SAMPLES, len(best)))
        steps = mixes @ (values - values.mean(0)) * _SPREAD / np.sqrt(len(best))
        tried = np.clip(values[random.integers(_PARENT_SAMPLES, size=len(steps))] + steps, low, high)
        values, scores = np.concatenate([values, tried]), np.concatenate([scores, costs(tried)])
    return np.asarray(values[scores.argmin()])
