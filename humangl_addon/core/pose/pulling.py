"""Pulls one part of a figure while its pins hold. The nearest joints go first, and the rest help only when needed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..anim import pose_defaults
from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.body import Body
from ..body.humanoid import ARMS, CHAINS, COLLARBONES, FEET, HANDS, LOWER_LEGS, UPPER_ARMS
from ..ik import whole_body_ik
from ..ik.linkage import Linkage, Placed, Unknowns
from ..ik.two_bone_ik import legs
from ..ik.whole_body_ik import PIN_WEIGHT, STICKING, Problem, Solution, Target
from ..math import rotations as rot
from ..math.arrays import Mask, ModelVectors, Table
from ..math.headings import forwards, heading_of

# How hard each joint is drawn back to the pose at the press, against a target's weight of 1: a spring, and a
# friction that keeps it quite still until those before it have done what they can.
LIMB, END, COLLARBONE = (1e-5, 0.0), (5e-5, 0.0), (1e-3, 0.0)
TRUNK, HIPS_TURN, HIPS_SHIFT = (3e-4, 1.5e-4), (3e-4, 2.5e-4), (1e-3, 5e-4)
# A standing figure that bends further than this bends its knees too: by this share of the rest, this firmly.
STOOP, KNEE_SHARE, STANDING_KNEE = np.radians(25), 1.0, (3e-4, 0.0)
# Twisting is the last thing that a trunk does to follow a pull.
TWIST_STIFFNESS = 3
FIRST_BEND = np.radians(2)
# For each pixel of a drag: the most that any joint turns, a hinge, and each of another joint's three angles.
MOST_RATE, HINGE_RATE, BALL_RATE = np.radians((4.9, 4.5, 2.4))
FINGER_LEVER = 0.05
# At the standard height. A target is met, a pin or a limit is broken, and the weight may be outside the feet's middles.
MET, BROKEN, BALANCE_MARGIN = 1e-3, 5e-4, 0.05
STEPS_FOR_A_MOVE, STEPS_FOR_A_METRE, STEPS_AT_ONCE = 5, 150, 80
MOST_FRESH_STARTS = 24


@dataclass(frozen=True)
class PullSetup:
    """What stays, and what may move."""

    # The joints that lead, and whether the hips' shift is among them.
    leading: Sequence[str]
    moves_hips: bool = False
    # Pins, and any softer wishes.
    holds: Sequence[Target] = ()
    whole_body: bool = True
    # The parts that it stands on, if its weight must stay over them.
    standing_on: Sequence[str] = ()
    # Joints that the user has locked, and the axes of the hips' shift that are locked or rest on a seat.
    locked: Sequence[str] = ()
    fixed_shift: tuple[bool, ...] = (False, False, False)


class Pull:
    """One drag, or one call of `reach`."""

    def __init__(self, skeleton: Skeleton, pose: Pose, part: str, grip: PullSetup, limited: bool) -> None:
        self.grip, self.part = grip, part
        self.linkage = linkage = Linkage(skeleton, pose, [part, *(hold.part for hold in grip.holds)], limited)
        self.unknowns, self._first = linkage.start, linkage.first
        self._stiffness, self._friction = self._springs()
        is_hinge = ((linkage.high - linkage.low)[:-3].reshape(-1, 3) > 1e-3).sum(-1) == 1
        self._rates = np.append(np.repeat(np.where(is_hinge, HINGE_RATE, BALL_RATE), 3), [np.inf] * 3)
        lowest = np.einsum("jpi,ji->jp", linkage.hulls, self._first.joints[:, 2]).min(-1)
        self._lowest, self._support = lowest, self._support_polygon()
        self._near, self._all = self._free_unknowns()
        self._last_place: ModelVectors | None = None
        self._digits = set(skeleton.body.branch(*HANDS)) - set(HANDS)

    def follow(self, target: Target, pixels: float, pixels_from_start: float, floor: float = 0.0) -> Pose:
        """One mouse move of that many pixels. Nothing pops, and on the way back the pose returns to the first."""
        linkage, before, problem = self.linkage, self.unknowns, self._problem(target, floor)
        place = self.place_of(target) if self._last_place is None else self._last_place
        distance = pixels * 0.002 if target.place is None else float(rot.length(target.place - place)) * linkage.scale
        steps, self._last_place = min(STEPS_FOR_A_MOVE + int(STEPS_FOR_A_METRE * distance), STEPS_AT_ONCE), target.place
        turns, reach = linkage.rotations(before), self._rates * (pixels_from_start + rot.TINY)
        for share in (1, 0.5):
            step = self._rates * (share * pixels + rot.TINY)
            low = np.maximum(linkage.low, np.clip(linkage.start - reach, before - step, before + step))
            high = np.minimum(linkage.high, np.clip(linkage.start + reach, before - step, before + step))
            solution = self._in_stages(replace(problem, low=low, high=high), before, steps)
            cosine = np.abs(rot.dot(linkage.rotations(solution.unknowns), turns)).min()
            if solution.violation < BROKEN and 2 * np.arccos(min(cosine, 1)) <= MOST_RATE * pixels:
                self.unknowns = solution.unknowns
                break
        return linkage.pose_at(self.unknowns)

    def back_to_the_start(self) -> Pose:
        self.unknowns, self._last_place = self.linkage.start, None
        return self.linkage.pose

    def settle(self, target: Target, floor: float, landed: str | None = None) -> Pose:
        """Goes on from the last move, as far as it takes. The `landed` part is the target's to keep above the floor."""
        problem = self._problem(target, floor)
        if landed:
            problem.floors[self.linkage.is_moved_by[:, self.linkage.index[landed]] > 0] = -np.inf
        tries = [self._in_stages(problem, self.unknowns, STEPS_AT_ONCE // 2)]
        if tries[0].miss > MET and (self.unknowns != self.linkage.start).any():
            tries.append(self._in_stages(problem, self.linkage.start, STEPS_AT_ONCE // 2))
        if sound := [each for each in tries if each.violation < BROKEN]:
            self.unknowns = min(sound, key=lambda each: each.miss // MET).unknowns
        return self.linkage.pose_at(self.unknowns)

    def reach(self, target: Target) -> Pose:
        """At once. Where the way there is blocked by a limit, it tries again from other poses."""
        linkage, problem = self.linkage, self._problem(target, 0.0)
        best = self._in_stages(problem, linkage.start, STEPS_AT_ONCE)
        if best.violation > BROKEN:
            best = Solution(linkage.start, np.inf, 0)
        # It leaves its balance only if that gets it there.
        problem, random = replace(problem, support=np.zeros((0, 3)), free=self._all), np.random.default_rng(0)
        for attempt in range(MOST_FRESH_STARTS if best.miss > MET and self._could_reach(target) else 0):
            scatter = random.uniform(*np.clip([linkage.low, linkage.high], linkage.start - 3, linkage.start + 3))
            is_scattered = (self._near if attempt % 2 else self._all) & (attempt > 0)
            is_scattered[:3] = is_scattered[-3:] = False
            unknowns = np.where(is_scattered, scatter, best.unknowns if attempt % 2 else linkage.start)
            tried = self._solve(problem, unknowns, STEPS_AT_ONCE)
            if tried.violation < BROKEN and tried.miss < min(3 * MET, best.miss):
                best = tried
                break
        return linkage.pose_at(best.unknowns)

    def place_of(self, target: Target) -> ModelVectors:
        """Where the target's point was at the press."""
        joint = self._first.joints[self.linkage.index[target.part]]
        return np.asarray(joint[:3, :3] @ target.point + joint[:3, 3] / self.linkage.scale)

    def _problem(self, target: Target, floor: float) -> Problem:
        linkage = self.linkage
        # What is below the floor already may stay there.
        floors = np.minimum(self._lowest, min(floor, 0) * linkage.scale)
        is_dragged = linkage.is_moved_by[:, linkage.index[self.part]] > 0
        if floor > 0 and not self.grip.moves_hips:
            floors[is_dragged] = floor * linkage.scale
        fixed = [linkage.index[hold.part] for hold in self.grip.holds if hold.is_pin and hold.turn is not None]
        floors[fixed] = -np.inf
        targets = [target, *self.grip.holds]
        return Problem(
            targets,
            self._near,
            linkage.low,
            linkage.high,
            self._stiffness,
            self._friction,
            self._home,
            floors,
            self._support,
            FINGER_LEVER if self.part in self._digits else 1.0,
        )

    def _in_stages(self, problem: Problem, unknowns: Unknowns, most_steps: int) -> Solution:
        linkage, helpers = self.linkage, self._all & ~self._near
        at_home = np.where(helpers, linkage.start, unknowns)
        if (
            np.abs(unknowns - at_home).max() < 2 * FIRST_BEND
            and np.abs(unknowns - at_home)[self._friction > 0].max() < 2 * STICKING
        ):
            near = replace(problem, support=np.zeros((0, 3)))
            solution = self._solve(near, at_home, most_steps)
            if not helpers.any() or (solution.miss < MET and solution.violation < BROKEN):
                return solution
            unknowns = np.where(self._near, solution.unknowns, unknowns)
        return self._solve(replace(problem, free=self._all), unknowns, most_steps)

    def _solve(self, problem: Problem, unknowns: Unknowns, most_steps: int) -> Solution:
        """A straight limb shows no side to bend to. So it starts a little bent, and on a long way stays so at first."""
        low, high = problem.low.copy(), problem.high.copy()
        for chain in CHAINS:
            bend = 3 * self.linkage.index[chain.lower]
            if problem.free[bend] and chain.is_leg:
                low[bend] = np.clip(FIRST_BEND, low[bend], high[bend])
            elif problem.free[bend]:
                high[bend] = np.clip(-FIRST_BEND, low[bend], high[bend])
        unknowns = np.clip(self._with_knees_for(problem, unknowns), low, high)
        if most_steps > 2 * STEPS_FOR_A_MOVE:
            most_steps //= 2
            bent = replace(problem, low=low, high=high)
            unknowns = whole_body_ik.solve(self.linkage, bent, unknowns, most_steps).unknowns
        return whole_body_ik.solve(self.linkage, problem, unknowns, most_steps)

    def _with_knees_for(self, problem: Problem, unknowns: Unknowns) -> Unknowns:
        """Hips that are pulled down over straight legs would otherwise topple, which lowers them sooner."""
        linkage, target = self.linkage, problem.targets[0]
        if not self.grip.moves_hips or target.place is None:
            return unknowns
        unknowns, by = unknowns.copy(), target.place - self.place_of(target)
        for leg in legs(linkage.skeleton):
            knee = 3 * linkage.index[leg.lower]
            if problem.free[knee] and unknowns[knee] < STOOP and any(hold.part == leg.last for hold in self.grip.holds):
                span = (
                    self._first.joints[linkage.index[leg.upper], :3, 3] / linkage.scale
                    + by
                    - leg.position(linkage.pose)
                )
                unknowns[knee] = max(unknowns[knee], leg.bend_for(rot.length(span), 0.0, True))
        return unknowns

    def _free_unknowns(self) -> tuple[Mask, Mask]:
        """Those that go first, and all that may help."""
        linkage, grip, body = self.linkage, self.grip, self.linkage.skeleton.body
        usable = ~linkage.unknowns_of(set(grip.locked) & linkage.index.keys()) & (linkage.high - linkage.low > 1e-3)
        usable[-3:] = np.logical_not(grip.fixed_shift)

        def with_holds(parts: Sequence[str], moves_hips: bool) -> Mask:
            moving = set(body.branch(*parts, *[body.top] * moves_hips))
            chains = [part for hold in grip.holds if hold.part in moving for part in own_chain(body, hold.part)]
            free = linkage.unknowns_of([*parts, *chains])
            free[-3:] = moves_hips
            return np.asarray(free & usable)

        near = with_holds(grip.leading, grip.moves_hips)
        if not grip.whole_body:
            return near, near
        above = linkage.is_moved_by[[linkage.index[each.part] for each in grip.holds] + [linkage.index[self.part]]].any(
            0
        )
        # With nothing to hold it, the whole figure would just float after the cursor.
        is_held = grip.moves_hips or any(hold.is_pin for hold in grip.holds) or any(grip.fixed_shift)
        parts = [
            part
            for part, is_above in zip(linkage.parts, np.asarray(above))
            if is_above and (is_held or part != body.top)
        ]
        return near, with_holds(parts, is_held)

    def _springs(self) -> tuple[Unknowns, Unknowns]:
        body, rows = self.linkage.skeleton.body, []
        for part in self.linkage.parts:
            if part in LOWER_LEGS and self.grip.standing_on:
                rows.append(np.tile(STANDING_KNEE, (3, 1)))
            elif part in body.arm_parts + body.leg_parts:
                rows.append(np.tile(END if part in body.branch(*HANDS, *FEET) else LIMB, (3, 1)))
            elif part in COLLARBONES:
                rows.append(np.tile(COLLARBONE, (3, 1)))
            else:
                stiffness, friction = HIPS_TURN if part == body.top else TRUNK
                rows.append(np.outer((1, 1, TWIST_STIFFNESS), (stiffness, friction * (part not in self.grip.leading))))
        rows.append(np.tile(LIMB if self.grip.moves_hips else HIPS_SHIFT, (3, 1)))
        stiffnesses, frictions = np.concatenate(rows).T
        return stiffnesses, frictions

    def _home(self, placed: Placed) -> Unknowns:
        """The pose at the press, but collarbones rise with their arms, and knees bend with a stoop."""
        linkage, home = self.linkage, self.linkage.start.copy()
        for arm, collarbone in zip(ARMS, COLLARBONES):
            if (joint := linkage.index.get(collarbone)) is not None:
                chest, upper = linkage.parents[joint], linkage.index[arm.upper]
                now, first = (
                    pose_defaults.collarbone_lift(p.turns[chest, :, 2] @ p.turns[upper, :, 2])
                    for p in (placed, self._first)
                )
                home[3 * joint + 1] -= arm.side.sign * (now - first)
        if self.grip.standing_on:
            chest = linkage.parents[linkage.index[own_chain(linkage.skeleton.body, UPPER_ARMS[0])[-1]]]
            now, first = (np.arccos(np.clip(each.turns[chest, 2, 2], -1, 1)) for each in (placed, self._first))
            home[[3 * linkage.index[knee] for knee in LOWER_LEGS]] += KNEE_SHARE * max(now - max(first, STOOP), 0)
        return home

    def _support_polygon(self) -> Table:
        """An octagon about the feet's middles, grown to hold the centre of mass as it is."""
        linkage = self.linkage
        if not self.grip.standing_on:
            return np.zeros((0, 3))
        feet = [linkage.index[part] for part in self.grip.standing_on]
        middles = rot.transform(
            self._first.joints[feet, :2], (linkage.hulls[feet].min(1) + linkage.hulls[feet].max(1)) / 2
        )
        inwards = forwards(heading_of(np.append(middles[-1] - middles[0], 0)) + np.arange(8) * np.pi / 4)[:, :2]
        centre = linkage.centre_of_mass(self._first)[0][:2]
        return np.column_stack([inwards, -np.minimum((middles @ inwards.T).min(0) - BALANCE_MARGIN, inwards @ centre)])

    def _could_reach(self, target: Target) -> bool:
        """Whether the bones are long enough between the target and each thing that holds it."""
        linkage, here = self.linkage, self.linkage.index[target.part]
        origins = self._first.joints[:, :3, 3]
        bones = np.append(0, rot.length(origins[1:] - origins[linkage.parents[1:]]))
        anchors = [linkage.index[hold.part] for hold in self.grip.holds if hold.is_pin]
        is_turned = linkage.is_moved_by[here] * self._all[:-3].reshape(-1, 3).any(-1)
        if not self._all[-3:].any():
            anchors.append(int(is_turned.argmax()))
        assert target.place is not None
        spans = np.abs(linkage.is_moved_by[anchors] - linkage.is_moved_by[here]) @ bones
        slack = float(rot.length(target.point)) * linkage.scale + MET
        return bool((rot.length(target.place * linkage.scale - origins[anchors]) <= spans + slack).all())


def own_chain(body: Body, part: str) -> list[str]:
    """The joints that move a part without moving any other limb: those of its arm, its leg or the trunk."""
    chain, name = [], part
    while (row := body.parts[name]).parent and row.side == body.parts[part].side:
        chain.append(name)
        name = row.parent
    return chain


def pin(skeleton: Skeleton, pose: Pose, part: str) -> Target:
    return Target(part, skeleton.joint(pose, part)[:3, 3], skeleton.orientation(pose, part), weight=PIN_WEIGHT)
