"""The constraint that keeps a figure's parts out of each other, out of other figures and out of the set.

Lengths in this module are for a figure of the standard height.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from ..body.body import Body
from ..body.humanoid import CHEST, COLLARBONES, HANDS, SPINE, UPPER_LEGS
from ..body.mannequin import RIGID
from ..body.surfaces import Surface
from ..ik.constraints import Gaps
from ..ik.linkage import Linkage, LinkageState
from ..ik.whole_body_ik import Target
from ..math import rotations as rot
from ..math.arrays import Indices, LocalMatrices, Mask, ModelMatrices, Scalars
from ..math.channels import compose, transform_points
from ..world import boxes, convex_shapes
from ..world.colliders import Colliders, ContactPoints, ShapeTable
from ..world.convex_shapes import ConvexShape
from ..world.set_contacts import SetContacts
from ..world.world import World

# The solver sees things from this far away, and no part moves further in one step. So nothing is jumped over.
MARGIN = 0.03  # metres
# Parts rest this deep in each other, which makes them look as if they touch.
RESTING_DEPTH = 0.001  # metres
# The shapes have facets, so the solver may miss that depth by some of this.
MAX_DEPTH = 0.004  # metres
# A shallower overlap is not worth a change of the pose. The hulls of a resting hand and its thigh have one.
STUCK_DEPTH = 0.008  # metres
MIN_TOLERANCE = 2e-4  # metres
# Two things that start deeper in each other than this ignore each other, or they could never be pulled apart.
MAX_STARTING_DEPTH = 0.03  # metres
# A part is pushed out of the set from up to this depth.
MAX_PUSHED_DEPTH = 0.07  # metres
# A gap below this is a touch.
TOUCH = 0.002  # metres
# A smaller part, such as one that is scaled to nothing, has no collider.
MIN_VOLUME = 1e-9  # cubic metres


class OtherPart(NamedTuple):
    """One part of another figure. The matrix goes from its unit cube to this figure's model space."""

    name: str
    surface: Surface
    matrix: ModelMatrices
    is_of_an_arm: bool = False
    # The part of this figure that it is attached to, and will move with.
    carrier: str | None = None


@dataclass(frozen=True)
class Surroundings:
    """What a figure can run into, besides itself."""

    world: World = field(default_factory=World)
    other_parts: Sequence[OtherPart] = ()


class Collision:
    """Parts that start inside something may stay that deep, unless `pushes_out` is on.

    The parts in `fixed` are pinned, so they need no test against anything that is still. The pairs of parts in
    `ignored` are never tested.
    """

    max_move = MARGIN

    def __init__(
        self,
        linkage: Linkage,
        surroundings: Surroundings,
        fixed: Collection[str] = (),
        ignored: Collection[tuple[str, str]] = (),
        pushes_out: bool = False,
    ) -> None:
        self._linkage, body = linkage, linkage.skeleton.body
        own, to_standard = _own_colliders(linkage), np.diag([linkage.scale] * 3 + [1])
        joints, others = [linkage.index[part] for part in own], []
        pairs = [pair for pair in combinations(own, 2) if frozenset(pair) not in _neighbours(body)]
        parts, passengers = list(own), []
        for other in (each for each in surroundings.other_parts if abs(np.linalg.det(each.matrix)) > MIN_VOLUME):
            shape = convex_shapes.of_surface(other.surface, rot.length(other.matrix[:3, :3].T))
            if other.carrier in parts:
                # A passenger is tested only against this figure's parts. It finds its own way around the rest.
                joints.append(linkage.index[other.carrier])
                own[other.name] = shape, np.linalg.inv(linkage.first.joints[joints[-1]]) @ to_standard @ other.matrix
                passengers.append(other.name)
            else:
                others.append((other.name, shape, to_standard @ other.matrix))
        self.names = [*own, *(name for name, _, _ in others)]
        self.own_count, self._joints = len(own), np.array(joints, int)
        self._boxes = np.array([box for _, box in own.values()]).reshape(-1, 4, 4)
        self._still = np.array([matrix for _, _, matrix in others]).reshape(-1, 4, 4)
        self._shapes = ShapeTable.of([*(shape for shape, _ in own.values()), *(shape for _, shape, _ in others)])
        self._set = SetContacts(surroundings.world, linkage.scale, len(self.names))
        self._world = surroundings.world
        self._is_fixed = np.isin(list(own), [*fixed, *passengers])
        # Things outside the figure have the last row, which no unknown moves.
        self._movers = np.vstack([linkage.movers[self._joints], np.zeros(len(linkage.start))])
        numbers = {name: number for number, name in enumerate(own)}
        pairs += product(parts, passengers)
        self._own_pairs = np.array([(numbers[first], numbers[second]) for first, second in pairs], int).reshape(-1, 2)
        self._tests: dict[bytes, tuple[Indices, Indices]] = {}
        self._min_gaps = np.full((len(self.names), len(self.names)), -RESTING_DEPTH)
        # Contacts with these colliders do not move the `_yielding` unknowns.
        self._is_pushing, self._yielding = np.zeros(len(own) + 1, bool), np.zeros(len(linkage.start), bool)
        self._last: tuple[LinkageState, bytes, ContactPoints] | None = None
        self._allow_starting_depths(ignored, pushes_out)

    def keep_still(self, yielding: Mask, pushing: Collection[str]) -> None:
        """The `yielding` unknowns give way to most things, but not to the `pushing` parts."""
        self._yielding, self._is_pushing[:-1] = yielding, np.isin(self.names[: self.own_count], list(pushing))

    def colliders(self, placed: LinkageState) -> Colliders:
        return Colliders(self._shapes, np.concatenate([placed.joints[self._joints] @ self._boxes, self._still]))

    def gaps(self, placed: LinkageState, free: Mask) -> Gaps:
        contacts = self._contacts(placed, free)
        least = self._min_gaps_of(contacts.firsts, contacts.seconds)
        firsts, seconds, points, normals, gaps = (each[np.isfinite(least)] for each in contacts)
        least = least[np.isfinite(least)]
        firsts, seconds = np.minimum(firsts, self.own_count), np.minimum(seconds, self.own_count)
        movers = self._movers[firsts] - self._movers[seconds]
        movers[np.ix_(self._is_pushing[firsts] | self._is_pushing[seconds], self._yielding)] = 0
        gradients = self._linkage.gradients_along(placed, movers, points, normals)
        return Gaps(gaps - least, gradients, np.maximum(least + MAX_DEPTH, MIN_TOLERANCE))

    def depth(self, placed: LinkageState) -> float:
        """Returns how much deeper the figure is in anything than it may be."""
        return self.gaps(placed, np.ones(len(self._linkage.start), bool)).violation

    def pierces_the_set(self, placed: LinkageState) -> bool:
        """Returns whether a bone goes through a surface that it did not start in.

        The set has no inside, so a limb that has jumped into a wall has no depth in it.
        """
        crossings = self._crossing_bones(placed)
        return bool(crossings.any() and (crossings & ~self._crossing_bones(self._linkage.first)).any())

    def _crossing_bones(self, placed: LinkageState) -> Mask:
        joints = placed.joints[:, :3, 3] / self._linkage.scale
        starts = joints[self._linkage.parents[1:]]
        return np.asarray(self._world.raycast(starts, joints[1:] - starts, 1).distances < 1)

    def stuck_parts(self, placed: LinkageState) -> set[str]:
        """Returns the figure's parts that are too deep in something."""
        contacts = self._contacts(placed, np.ones(len(self._linkage.start), bool))
        least = self._min_gaps_of(contacts.firsts, contacts.seconds)
        is_deep = contacts.gaps < np.minimum(least - MIN_TOLERANCE, -STUCK_DEPTH)
        return {
            self.names[row] for row in (*contacts.firsts[is_deep], *contacts.seconds[is_deep]) if row < self.own_count
        }

    def touched_by(self, parts: Collection[str], placed: LinkageState, free: Mask) -> set[str]:
        """Returns the names of the parts and the objects that these parts touch."""
        contacts, names = self._contacts(placed, free), [*self.names, *self._set.numbers]
        is_touch = (contacts.gaps < TOUCH) & np.isfinite(self._min_gaps_of(contacts.firsts, contacts.seconds))
        pairs = {(names[a], names[b]) for a, b in zip(contacts.firsts[is_touch], contacts.seconds[is_touch])}
        return {other for pair in pairs for part, other in (pair, pair[::-1]) if part in parts}

    def _contacts(self, placed: LinkageState, free: Mask) -> ContactPoints:
        if self._last and self._last[1] == free.tobytes() and np.array_equal(self._last[0].joints, placed.joints):
            return self._last[2]
        colliders, (pairs, moving) = self.colliders(placed), self._tests_for(free)
        if len(self._still):
            radii = rot.length(colliders.matrices[:, :3, :3].reshape(-1, 9)) / 2
            distances = rot.length(colliders.centres[moving, None] - colliders.centres[self.own_count :])
            own, others = np.nonzero(distances < radii[moving, None] + radii[self.own_count :] + MARGIN)
            pairs = np.concatenate([pairs, np.column_stack([moving[own], self.own_count + others])])
        between_parts = colliders.contacts(pairs[:, 0], pairs[:, 1], MARGIN, self._min_gaps_of)
        contacts = ContactPoints.joined(
            [between_parts, self._set.contacts(colliders, moving, MARGIN, self._min_gaps_of)]
        )
        self._last = placed, free.tobytes(), contacts
        return contacts

    def _tests_for(self, free: Mask) -> tuple[Indices, Indices]:
        """Returns the pairs of own parts that these unknowns move against each other, and the parts that they move."""
        if (key := free.tobytes()) not in self._tests:
            firsts, seconds = self._own_pairs.T
            can_meet = (np.abs(self._movers[firsts] - self._movers[seconds]) @ free > 0) & ~(
                self._is_fixed[firsts] & self._is_fixed[seconds]
            )
            can_meet &= np.isfinite(self._min_gaps[firsts, seconds])
            is_moving = (self._movers[:-1] @ free > 0) & ~self._is_fixed
            self._tests[key] = self._own_pairs[can_meet], np.flatnonzero(is_moving)
        return self._tests[key]

    def _min_gaps_of(self, firsts: Indices, seconds: Indices) -> Scalars:
        if (missing := len(self.names) + len(self._set.numbers) - self._min_gaps.shape[1]) > 0:
            self._min_gaps = np.pad(self._min_gaps, ((0, 0), (0, missing)), constant_values=-RESTING_DEPTH)
        return np.asarray(self._min_gaps[firsts, seconds])

    def _allow_starting_depths(self, ignored: Collection[tuple[str, str]], pushes_out: bool) -> None:
        contacts = self._contacts(self._linkage.first, np.ones(len(self._linkage.start), bool))
        self._min_gaps_of(contacts.firsts, contacts.seconds)
        count = len(self.names)
        # The set has no inside, so a part that is deep in it cannot be pushed out.
        stays = (contacts.seconds >= count) & (contacts.gaps < -MAX_PUSHED_DEPTH) if pushes_out else slice(None)
        np.minimum.at(self._min_gaps, (contacts.firsts[stays], contacts.seconds[stays]), contacts.gaps[stays])
        self._min_gaps[self._min_gaps < -MAX_STARTING_DEPTH] = -np.inf
        # A figure that was put into an object, such as the default cube, ignores all of it.
        trunk = [row for row, part in enumerate(self.names[: self.own_count]) if part in (SPINE, CHEST)]
        self._min_gaps[:, count:][:, np.isinf(self._min_gaps[trunk, count:]).any(0)] = -np.inf
        for part, other in ignored:
            if part in self.names and other in self.names:
                self._min_gaps[self.names.index(part), self.names.index(other)] = -np.inf
        self._min_gaps[:, :count] = np.minimum(self._min_gaps[:, :count], self._min_gaps[:, :count].T)
        self._tests, self._last = {}, None


def collision_with_holds(
    linkage: Linkage, surroundings: Surroundings, holds: Sequence[Target], pushes_out: bool = False
) -> Collision:
    """A part that is pinned to something cannot also give way to it, so those two are not tested."""
    rigid = [hold for hold in holds if hold.is_pin and hold.turn is not None]
    fixed = [hold.part for hold in rigid if hold.anchor is None]
    ignored = [(hold.part, hold.anchor) for hold in rigid if hold.anchor]
    return Collision(linkage, surroundings, fixed, ignored, pushes_out)


@cache
def _neighbours(body: Body) -> set[frozenset[str]]:
    """Returns the pairs of parts that overlap at their joints by design."""
    pairs = [UPPER_LEGS, *((part.name, part.parent) for part in body.table if part.parent)]
    # A raised thigh presses into the belly, which is soft.
    pairs += [(thigh, SPINE) for thigh in UPPER_LEGS]
    for collarbone in (body.parts[name] for name in COLLARBONES if name in body.parts):
        assert collarbone.parent
        pairs += [(part.name, collarbone.name) for part in body.table if part.parent == collarbone.parent]
        pairs += [(part.name, collarbone.parent) for part in body.table if part.parent == collarbone.name]
    # A part that cannot turn, such as the bust, is a piece of its parent.
    for piece in (part for part in body.table if part.limit is RIGID):
        pairs += [(piece.name, other) for pair in pairs if piece.parent in pair for other in pair]
    return set(map(frozenset, pairs))


def _own_colliders(linkage: Linkage) -> dict[str, tuple[ConvexShape, LocalMatrices]]:
    """Returns each part's shape, and the matrix from its unit cube to its joint. A hand includes its fingers."""
    skeleton, body, found = linkage.skeleton, linkage.skeleton.body, {}
    digits, to_standard = set(body.branch(*HANDS)) - set(HANDS), np.diag([linkage.scale] * 3 + [1])
    for part in (part for part in linkage.parts if part not in digits):
        box, joint = to_standard @ skeleton.box(part), linkage.first.joints[linkage.index[part]]
        if abs(np.linalg.det(joint @ box)) < MIN_VOLUME:
            continue
        if part in HANDS and len(branch := body.branch(part)) > 1:
            joints = skeleton.joints(linkage.pose, branch)
            to_hand = to_standard @ np.linalg.inv(joints[part])
            points = np.concatenate(
                [
                    transform_points(to_hand @ joints[name] @ skeleton.box(name), body.parts[name].surface.hull)
                    for name in branch
                ]
            )
            low, high = boxes.around(points)
            shape = convex_shapes.of_points((points - (low + high) / 2) / (high - low), high - low)
            found[part] = shape, compose((low + high) / 2, rot.IDENTITY, high - low)
        else:
            found[part] = convex_shapes.of_surface(body.parts[part].surface, rot.length(box[:3, :3].T)), box
    return found
