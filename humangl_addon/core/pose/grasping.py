"""Closes a hand on a prop. All is in the space of the hand's joint, in metres, and the hand is rows of beads."""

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

# From points to the prop's surface. Inside it they are negative.
Distances = Callable[[LocalVectors], Scalars]

# Where a digit's beads are along each of its parts.
_ALONG = np.array([1 / 3, 2 / 3, 1])
# A tip's radius, as a share of that of its part's base.
_TAPER = 0.88
# What a metre costs, against a metre between the tip and the prop: of a bead's depth in the prop, of its depth
# in the rest of the hand, and of its gap from the prop.
_SINKING, _CROWDING, _ARCHING = 6, 1.5, 0.06
# What a squared radian away from a natural grip costs, in palm lengths.
_STRAIN = 0.006
# In palm lengths: how near to the hollow of the hand, and how far into the palm, a prop may be and stay there.
_NEAR, _SUNK = 0.25, 0.11


class Beads(NamedTuple):
    # (..., beads, 3) and (beads,)
    centres: LocalVectors
    radii: Scalars

    def joined(self, other: "Beads") -> "Beads":
        return Beads(np.concatenate([self.centres, other.centres]), np.concatenate([self.radii, other.radii]))

    def depths_in(self, others: "Beads") -> Scalars:
        apart = rot.length(self.centres[..., None, :] - others.centres)
        return np.asarray(np.maximum((others.radii - apart).max(-1) + self.radii, 0))


@dataclass(frozen=True)
class Hand:
    skeleton: Skeleton
    side: Side
    # What uneven scales above the hand do to it.
    stretch: Bases

    @property
    def digits(self) -> list[tuple[str, ...]]:
        return self.skeleton.body.digits(self.side)

    @property
    def facing(self) -> LocalVectors:
        """Out of the palm."""
        return np.asarray(-self.side.sign * rot.X)

    @property
    def knuckles(self) -> LocalVectors:
        return np.array([self.stretch @ self.skeleton.offset(digit[0]) for digit in self.digits[1:]])

    @property
    def palm_length(self) -> float:
        return float(rot.length(self.knuckles.mean(0)))

    def radius(self, part: str) -> float:
        return float(rot.length(self.skeleton.box(part)[:3, 0])) / 2

    def palm(self) -> Beads:
        """From the knuckles most of the way to the wrist, and the ball of the thumb."""
        thumb, index = self.digits[0][0], self.digits[1][0]
        shares = np.linspace(0, 0.7, 8)
        centres = (self.knuckles * (1 - shares[:, None, None])).reshape(-1, 3)
        radii = np.repeat(self.radius(index) * (1.1 + 0.75 * shares), len(self.knuckles))
        ball = Beads((self.stretch @ self.skeleton.offset(thumb))[None], np.array([self.radius(thumb)]))
        return Beads(centres, radii).joined(ball)

    def beads(self, digit: Sequence[str], rotations: Sequence[LocalRotations]) -> Beads:
        """The last is the tip."""
        skeleton, matrix, centres, radii = self.skeleton, np.eye(4), [], []
        for name, following, rotation in zip(digit, (*digit[1:], None), rotations):
            matrix = matrix @ compose(skeleton.offset(name), rotation, skeleton.scale(name))
            if following:
                end, last = skeleton.offset(following), self.radius(following)
            else:
                part, last = skeleton.body.parts[name], _TAPER * self.radius(name)
                tip = skeleton.box(name)[:3] @ (*part.in_unit_cube(part.tip), 1)
                end = tip - last * rot.unit(tip)
            centres += [matrix[..., :3, :3] @ (end * share) + matrix[..., :3, 3] for share in _ALONG]
            radii += list(self.radius(name) + (last - self.radius(name)) * _ALONG)
        return Beads(np.stack(centres, axis=-2) @ self.stretch.T, np.array(radii))


def is_at_palm(hand: Hand, distances: Distances) -> bool:
    palm, length = hand.palm(), hand.palm_length
    hollow = 0.85 * hand.knuckles.mean(0) + 0.35 * length * hand.facing
    return bool(distances(hollow) < _NEAR * length and (distances(palm.centres) - palm.radii).min() > -_SUNK * length)


def move_to_palm(
    hand: Hand, points: LocalVectors, triangles: Indices, own: LocalMatrices, distances: Distances
) -> LocalMatrices:
    """Lays a prop's length along the knuckles, with its flat side on the palm. `own` is its origin and axes."""
    axes = _axes_by_length(points, own[:3, :3])
    # Its length points past the thumb, as a sword's blade does.
    turn = np.column_stack([-rot.Y, rot.cross(hand.facing, -rot.Y), hand.facing]) @ axes.T
    turned, length = points @ turn.T, hand.palm_length
    low, high = turned.min(0), turned.max(0)
    # A long prop is held at its origin, but not so near an end that it misses a finger.
    margin = min((high[1] - low[1]) / 2, 0.6 * length)
    is_long = high[1] - low[1] > 1.5 * (high[2] - low[2])
    station = np.clip((turn @ own[:3, 3])[1], low[1] + margin, high[1] - margin) if is_long else (low[1] + high[1]) / 2
    section = _section(turned, triangles, float(station))
    middle = (section.min(0) + section.max(0)) / 2
    # A hoop is held by its rim.
    if distances(middle @ turn) > 0.6 * length:
        section = section[section[:, 2] >= middle[2]]
    middle, half = (section.min(0) + section.max(0)) / 2, np.ptp(section, axis=0) / 2
    # Fingers reach round a thin thing at their roots. One wider than it is thick lies further up the palm.
    seat = hand.knuckles.mean(0) + rot.Z * np.clip(half[2] - half[0], 0.12 * length, 0.4 * length)
    shift = seat - (middle[0], station, middle[2])
    if (high - low).max() < 0.5 * length:
        # All five tips can meet on a small thing only away from the palm.
        shift = hand.knuckles.mean(0) + length * (0.55 * hand.facing - 0.02 * rot.Y) - (low + high) / 2
    else:
        palm, lift = hand.palm(), high[0] - low[0] + length
        for _ in range(40):
            gap = (distances((palm.centres - shift - lift * hand.facing) @ turn) - palm.radii).min()
            lift = max(lift - gap, 0)
        shift += lift * hand.facing
    move = np.eye(4)
    move[:3, :3], move[:3, 3] = turn, shift
    return move


def _axes_by_length(points: LocalVectors, own: Bases) -> Bases:
    """The prop's own axes, unless its mesh lies askew to them. The longest comes first."""
    left, _, right = np.linalg.svd(own)
    upright, principal = (left @ right)[:, ::-1], np.linalg.eigh(np.cov(points.T))[1]
    sizes = [np.ptp(points @ axes, axis=0) for axes in (upright, principal)]
    axes, size = (principal, sizes[1]) if sizes[1].sum() < 0.97 * sizes[0].sum() else (upright, sizes[0])
    first, second, _ = axes.T[np.argsort(-np.round(size / size.max(), 2), kind="stable")]
    return np.column_stack([first, second, rot.cross(first, second)])


def _section(points: LocalVectors, triangles: Indices, y: float) -> LocalVectors:
    """Where the edges cross that plane. At a gap between pieces, all the points."""
    starts, ends = points[triangles.ravel()], points[np.roll(triangles, 1, axis=1).ravel()]
    crosses = (starts[:, 1] <= y) != (ends[:, 1] <= y)
    starts, along = starts[crosses], (ends - starts)[crosses]
    return np.asarray(starts + along * ((y - starts[:, 1]) / along[:, 1])[:, None]) if crosses.any() else points


def closed_on(hand: Hand, pose: Pose, distances: Distances) -> tuple[Pose, float]:
    """Also the widest gap that is left at a tip. Each digit keeps out of those that closed before it."""
    thumb, index, middle, ring, little = hand.digits
    obstacles, gaps = hand.palm(), []
    for digit in (middle, index, ring, little, thumb):
        rotations = _closed_digit(hand, digit, obstacles, distances)
        beads = hand.beads(digit, rotations)
        pose, obstacles = pose.changed(dict(zip(digit, rotations))), obstacles.joined(beads)
        gaps.append(float((distances(beads.centres) - beads.radii)[-len(_ALONG) :].min()))
    return pose, max(gaps)


def _closed_digit(hand: Hand, digit: Sequence[str], obstacles: Beads, distances: Distances) -> list[LocalRotations]:
    limits = [hand.skeleton.body.limits[name] for name in digit]
    natural = np.array([limit.angles(HAND_POSES["Grip"][name]) for limit, name in zip(limits, digit)])
    low, high = np.moveaxis(np.radians([(limit.x, limit.y, limit.twist) for limit in limits]), -1, 0)
    # Past its base a digit only curls.
    is_free = high - low == (high - low).max(-1, keepdims=True)
    is_free[0] = high[0] > low[0]
    is_thumb = digit == hand.digits[0]
    # A finger splays less readily than it curls.
    stiffness = np.ones((3, 3))
    stiffness[0, 0] = 1 if is_thumb else 8

    def angles_for(values: Table) -> SwingTwists:
        angles = np.tile(natural, (len(values), 1, 1))
        angles[:, is_free] = values
        return angles

    def rotations_for(angles: SwingTwists) -> list[LocalRotations]:
        return [limit.clamp(limit.rotations(angles[..., joint, :])) for joint, limit in enumerate(limits)]

    def costs(values: Table) -> Scalars:
        angles = angles_for(values)
        beads = hand.beads(digit, rotations_for(angles))
        gaps = distances(beads.centres) - beads.radii
        # Its first part is rooted in the palm.
        rooted = len(_ALONG) - (not is_thumb)
        crowding = Beads(beads.centres[:, rooted:], beads.radii[rooted:]).depths_in(obstacles)
        return np.asarray(
            np.abs(gaps[:, -1])
            + _SINKING * np.maximum(-gaps, 0).sum(-1)
            + _CROWDING * crowding.max(-1)
            + _ARCHING * np.maximum(gaps, 0).sum(-1)
            + _STRAIN * hand.palm_length * (stiffness * (angles - natural) ** 2).sum((1, 2))
        )

    return rotations_for(angles_for(_least(costs, low[is_free], high[is_free])[None])[0])


def _least(costs: Callable[[Table], Scalars], low: Scalars, high: Scalars) -> Scalars:
    """By the cross-entropy method, which follows the narrow valley along a surface. It always gives the same answer."""
    random = np.random.default_rng(0)
    values = random.uniform(low, high, (400, len(low)))
    scores = costs(values)
    for _ in range(14):
        best = scores.argsort()[:12]
        values, scores = values[best], scores[best]
        steps = random.normal(size=(70, len(best))) @ (values - values.mean(0)) * 1.2 / np.sqrt(len(best))
        tried = np.clip(values[random.integers(4, size=len(steps))] + steps, low, high)
        values, scores = np.concatenate([values, tried]), np.concatenate([scores, costs(tried)])
    return np.asarray(values[scores.argmin()])
