"""Drags one part of a figure with whole-body IK, while its pins hold.

The joints nearest to the part move first, and the rest of the body helps only when they are not enough.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..anim import pose_defaults
from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.body import Body
from ..body.humanoid import ARMS, CHAINS, COLLARBONES, FEET, HANDS, LOWER_LEGS, UPPER_ARMS
from ..ik import whole_body_ik
from ..ik.linkage import Linkage, LinkageState, Unknowns
from ..ik.two_bone_ik import legs
from ..ik.whole_body_ik import FRICTION_SPRING_ANGLE, PIN_WEIGHT, Problem, Solution, Target
from ..math import rotations as rot
from ..math.arrays import Mask, ModelVectors, Table
from ..math.headings import forwards, heading_of

# Each spring pulls a joint back to its pose at the start of the drag. It is (stiffness, friction), in the units of a
# target's weight. Friction keeps a joint completely still until the joints with less have done what they can.
LIMB_SPRING = (1e-5, 0.0)
EXTREMITY_SPRING = (5e-5, 0.0)
COLLARBONE_SPRING = (1e-3, 0.0)
TRUNK_SPRING = (3e-4, 1.5e-4)
HIPS_TURN_SPRING = (3e-4, 2.5e-4)
HIPS_SHIFT_SPRING = (1e-3, 5e-4)
STANDING_KNEE_SPRING = (3e-4, 0.0)
# The trunk resists twisting more than bending, so it twists last.
TWIST_STIFFNESS = 3  # times the spring for bending

# A standing figure that bends over further than this bends its knees too.
STOOP_ANGLE = np.radians(25)  # radians
KNEE_BEND_PER_STOOP = 1.0  # radians at the knee for each radian past STOOP_ANGLE
# A straight limb is given this bend before solving, so that it folds the right way.
INITIAL_BEND = np.radians(2)  # radians

# Speed limits keep the pose from popping during a drag.
MAX_JOINT_RATE = np.radians(4.9)  # radians per pixel, for the whole rotation of any joint
MAX_HINGE_RATE = np.radians(4.5)  # radians per pixel
MAX_BALL_RATE = np.radians(2.4)  # radians per pixel, for each of the three angles of any other joint

# These lengths are for a figure of the standard height.
FINGER_LEVER = 0.05  # metres; the usual distance from a finger's joint to its target, which scales the damping
TARGET_TOLERANCE = 1e-3  # metres; a smaller miss counts as reaching the target
MAX_VIOLATION = 5e-4  # metres by which a pin or a constraint may be broken
BALANCE_MARGIN = 0.05  # metres that the centre of mass may be outside the centres of the feet
MOVE_PER_PIXEL = 0.002  # metres that a pixel counts as when a drag only rotates

STEPS_PER_MOVE = 5  # solver steps for each mouse move
STEPS_PER_METRE = 150  # more steps, by how far the target has moved
MAX_STEPS = 80  # solver steps
MAX_RESTARTS = 24  # attempts from other starting poses
RESTART_SCATTER = 3  # radians by which a random starting pose may differ at each joint
RESTART_TOLERANCE = 3 * TARGET_TOLERANCE  # metres by which a restart may miss the target
MIN_JOINT_RANGE = 1e-3  # radians; an axis with less range is fixed


@dataclass(frozen=True)
class PullSetup:
    """Says which joints may move during a pull, and which parts must stay."""

    # The joints that move first, and whether the hips' position moves with them.
    leading: Sequence[str]
    moves_hips: bool = False
    # The pins, and any soft targets.
    holds: Sequence[Target] = ()
    whole_body: bool = True
    # The feet that the centre of mass must stay over. It is empty if balance does not matter.
    standing_on: Sequence[str] = ()
    # The joints that the user has locked, and the axes along which a lock or a seat stops the hips from moving.
    locked: Sequence[str] = ()
    fixed_shift: tuple[bool, ...] = (False, False, False)


class Pull:
    """The solver's state for one drag, or for one call of `reach`."""

    def __init__(self, skeleton: Skeleton, pose: Pose, part: str, setup: PullSetup, limited: bool) -> None:
        self.setup, self.part = setup, part
        self.linkage = linkage = Linkage(skeleton, pose, [part, *(hold.part for hold in setup.holds)], limited)
        self.unknowns, self._initial = linkage.start, linkage.first
        self._stiffness, self._friction = self._springs()
        is_hinge = ((linkage.high - linkage.low)[:-3].reshape(-1, 3) > MIN_JOINT_RANGE).sum(-1) == 1
        self._rates = np.append(np.repeat(np.where(is_hinge, MAX_HINGE_RATE, MAX_BALL_RATE), 3), [np.inf] * 3)
        lowest = np.einsum("jpi,ji->jp", linkage.hulls, self._initial.joints[:, 2]).min(-1)
        self._lowest, self._support = lowest, self._support_polygon()
        self._leading, self._movable = self._free_unknowns()
        self._last_place: ModelVectors | None = None
        self._digits = set(skeleton.body.branch(*HANDS)) - set(HANDS)

    def follow(self, target: Target, pixels: float, pixels_from_start: float, floor: float = 0.0) -> Pose:
        """Solves one mouse move of this many pixels.

        Each joint's speed is limited, so nothing pops. Its distance from the starting pose is limited by
        `pixels_from_start`, so the pose returns to that as the mouse does.
        """
        linkage, before, problem = self.linkage, self.unknowns, self._problem(target, floor)
        place = self.start_position_of(target) if self._last_place is None else self._last_place
        if target.place is None:
            distance = pixels * MOVE_PER_PIXEL
        else:
            distance = float(rot.length(target.place - place)) * linkage.scale
        steps = min(STEPS_PER_MOVE + int(STEPS_PER_METRE * distance), MAX_STEPS)
        self._last_place = target.place
        turns, max_change = linkage.rotations(before), self._rates * (pixels_from_start + rot.TINY)
        # If a pin breaks or a joint turns too fast, half the step is tried. If that fails too, nothing moves.
        for share in (1, 0.5):
            step = self._rates * (share * pixels + rot.TINY)
            low = np.maximum(linkage.low, np.clip(linkage.start - max_change, before - step, before + step))
            high = np.minimum(linkage.high, np.clip(linkage.start + max_change, before - step, before + step))
            solution = self._solve_in_stages(replace(problem, low=low, high=high), before, steps)
            cosine = np.abs(rot.dot(linkage.rotations(solution.unknowns), turns)).min()
            if solution.violation < MAX_VIOLATION and 2 * np.arccos(min(cosine, 1)) <= MAX_JOINT_RATE * pixels:
                self.unknowns = solution.unknowns
                break
        return linkage.pose_at(self.unknowns)

    def return_to_start(self) -> Pose:
        self.unknowns, self._last_place = self.linkage.start, None
        return self.linkage.pose

    def settle(self, target: Target, floor: float, landed: str | None = None) -> Pose:
        """Continues from the last move towards the target, with no speed limit.

        The floor does not stop the `landed` part, because the target already puts that on a surface.
        """
        problem = self._problem(target, floor)
        if landed:
            problem.floors[self.linkage.is_moved_by[:, self.linkage.index[landed]] > 0] = -np.inf
        attempts = [self._solve_in_stages(problem, self.unknowns, MAX_STEPS // 2)]
        if attempts[0].miss > TARGET_TOLERANCE and (self.unknowns != self.linkage.start).any():
            attempts.append(self._solve_in_stages(problem, self.linkage.start, MAX_STEPS // 2))
        if valid := [each for each in attempts if each.violation < MAX_VIOLATION]:
            self.unknowns = min(valid, key=lambda each: each.miss // TARGET_TOLERANCE).unknowns
        return self.linkage.pose_at(self.unknowns)

    def reach(self, target: Target) -> Pose:
        """Solves for the target in one call. If a joint limit blocks the way, it restarts from random poses."""
        linkage, problem = self.linkage, self._problem(target, 0.0)
        best = self._solve_in_stages(problem, linkage.start, MAX_STEPS)
        if best.violation > MAX_VIOLATION:
            best = Solution(linkage.start, np.inf, 0)
        # The restarts ignore balance, so the figure loses its balance only if that reaches the target.
        problem, random = replace(problem, support=np.zeros((0, 3)), free=self._movable), np.random.default_rng(0)
        for attempt in range(MAX_RESTARTS if best.miss > TARGET_TOLERANCE and self._could_reach(target) else 0):
            lowest, highest = linkage.start - RESTART_SCATTER, linkage.start + RESTART_SCATTER
            scatter = random.uniform(*np.clip([linkage.low, linkage.high], lowest, highest))
            # The first attempt scatters nothing. The others scatter the leading joints and all the joints in turn.
            is_scattered = (self._leading if attempt % 2 else self._movable) & (attempt > 0)
            is_scattered[:3] = is_scattered[-3:] = False
            unknowns = np.where(is_scattered, scatter, best.unknowns if attempt % 2 else linkage.start)
            tried = self._solve(problem, unknowns, MAX_STEPS)
            if tried.violation < MAX_VIOLATION and tried.miss < min(RESTART_TOLERANCE, best.miss):
                best = tried
                break
        return linkage.pose_at(best.unknowns)

    def start_position_of(self, target: Target) -> ModelVectors:
        """Returns where the target's point was at the start of the drag."""
        joint = self._initial.joints[self.linkage.index[target.part]]
        return np.asarray(joint[:3, :3] @ target.point + joint[:3, 3] / self.linkage.scale)

    def _problem(self, target: Target, floor: float) -> Problem:
        linkage = self.linkage
        # A part that starts below the floor may stay that low.
        floors = np.minimum(self._lowest, min(floor, 0) * linkage.scale)
        is_dragged = linkage.is_moved_by[:, linkage.index[self.part]] > 0
        if floor > 0 and not self.setup.moves_hips:
            floors[is_dragged] = floor * linkage.scale
        fixed = [linkage.index[hold.part] for hold in self.setup.holds if hold.is_pin and hold.turn is not None]
        floors[fixed] = -np.inf
        targets = [target, *self.setup.holds]
        return Problem(
            targets,
            self._leading,
            linkage.low,
            linkage.high,
            self._stiffness,
            self._friction,
            self._spring_pose,
            floors,
            self._support,
            FINGER_LEVER if self.part in self._digits else 1.0,
        )

    def _solve_in_stages(self, problem: Problem, unknowns: Unknowns, max_steps: int) -> Solution:
        """Solves with the leading joints alone, and then with the whole body if they are not enough.

        The first stage is skipped while the other joints are already helping.
        """
        linkage, helpers = self.linkage, self._movable & ~self._leading
        helpers_at_start = np.where(helpers, linkage.start, unknowns)
        if (
            np.abs(unknowns - helpers_at_start).max() < 2 * INITIAL_BEND
            and np.abs(unknowns - helpers_at_start)[self._friction > 0].max() < 2 * FRICTION_SPRING_ANGLE
        ):
            unbalanced = replace(problem, support=np.zeros((0, 3)))
            solution = self._solve(unbalanced, helpers_at_start, max_steps)
            if not helpers.any() or (solution.miss < TARGET_TOLERANCE and solution.violation < MAX_VIOLATION):
                return solution
            unknowns = np.where(self._leading, solution.unknowns, unknowns)
        return self._solve(replace(problem, free=self._movable), unknowns, max_steps)

    def _solve(self, problem: Problem, unknowns: Unknowns, max_steps: int) -> Solution:
        """Runs the IK solver with the elbows and knees slightly bent, because a straight limb has no side to bend to.

        A long solve keeps that bend for the first half of its steps.
        """
        low, high = problem.low.copy(), problem.high.copy()
        for chain in CHAINS:
            bend = 3 * self.linkage.index[chain.lower]
            if problem.free[bend] and chain.is_leg:
                low[bend] = np.clip(INITIAL_BEND, low[bend], high[bend])
            elif problem.free[bend]:
                high[bend] = np.clip(-INITIAL_BEND, low[bend], high[bend])
        unknowns = np.clip(self._with_knees_bent(problem, unknowns), low, high)
        if max_steps > 2 * STEPS_PER_MOVE:
            max_steps //= 2
            bent = replace(problem, low=low, high=high)
            unknowns = whole_body_ik.solve(self.linkage, bent, unknowns, max_steps).unknowns
        return whole_body_ik.solve(self.linkage, problem, unknowns, max_steps)

    def _with_knees_bent(self, problem: Problem, unknowns: Unknowns) -> Unknowns:
        """Bends the planted legs' knees in advance when the hips are dragged down.

        Over straight legs the solver would tip the body over instead, because that lowers the hips sooner.
        """
        linkage, target = self.linkage, problem.targets[0]
        if not self.setup.moves_hips or target.place is None:
            return unknowns
        unknowns, by = unknowns.copy(), target.place - self.start_position_of(target)
        for leg in legs(linkage.skeleton):
            knee = 3 * linkage.index[leg.lower]
            if (
                problem.free[knee]
                and unknowns[knee] < STOOP_ANGLE
                and any(hold.part == leg.last for hold in self.setup.holds)
            ):
                hip = self._initial.joints[linkage.index[leg.upper], :3, 3] / linkage.scale
                span = hip + by - leg.position(linkage.pose)
                unknowns[knee] = max(unknowns[knee], leg.bend_for(rot.length(span), 0.0, True))
        return unknowns

    def _free_unknowns(self) -> tuple[Mask, Mask]:
        """Returns two masks of unknowns: those that move first, and all that may move."""
        linkage, setup, body = self.linkage, self.setup, self.linkage.skeleton.body
        is_locked = linkage.unknowns_of(set(setup.locked) & linkage.index.keys())
        usable = ~is_locked & (linkage.high - linkage.low > MIN_JOINT_RANGE)
        usable[-3:] = np.logical_not(setup.fixed_shift)

        def with_holds(parts: Sequence[str], moves_hips: bool) -> Mask:
            moving = set(body.branch(*parts, *[body.top] * moves_hips))
            chains = [part for hold in setup.holds if hold.part in moving for part in own_chain(body, hold.part)]
            free = linkage.unknowns_of([*parts, *chains])
            free[-3:] = moves_hips
            return np.asarray(free & usable)

        leading = with_holds(setup.leading, setup.moves_hips)
        if not setup.whole_body:
            return leading, leading
        targeted = [linkage.index[each.part] for each in setup.holds] + [linkage.index[self.part]]
        above = linkage.is_moved_by[targeted].any(0)
        # The hips may move only if something holds the figure. Otherwise it would float after the cursor.
        is_held = setup.moves_hips or any(hold.is_pin for hold in setup.holds) or any(setup.fixed_shift)
        parts = [
            part
            for part, is_above in zip(linkage.parts, np.asarray(above))
            if is_above and (is_held or part != body.top)
        ]
        return leading, with_holds(parts, is_held)

    def _springs(self) -> tuple[Unknowns, Unknowns]:
        """Returns the stiffness and the friction of each unknown."""
        body, rows = self.linkage.skeleton.body, []
        for part in self.linkage.parts:
            if part in LOWER_LEGS and self.setup.standing_on:
                rows.append(np.tile(STANDING_KNEE_SPRING, (3, 1)))
            elif part in body.arm_parts + body.leg_parts:
                rows.append(np.tile(EXTREMITY_SPRING if part in body.branch(*HANDS, *FEET) else LIMB_SPRING, (3, 1)))
            elif part in COLLARBONES:
                rows.append(np.tile(COLLARBONE_SPRING, (3, 1)))
            else:
                stiffness, friction = HIPS_TURN_SPRING if part == body.top else TRUNK_SPRING
                rows.append(np.outer((1, 1, TWIST_STIFFNESS), (stiffness, friction * (part not in self.setup.leading))))
        rows.append(np.tile(LIMB_SPRING if self.setup.moves_hips else HIPS_SHIFT_SPRING, (3, 1)))
        stiffnesses, frictions = np.concatenate(rows).T
        return stiffnesses, frictions

    def _spring_pose(self, placed: LinkageState) -> Unknowns:
        """Returns the pose that the springs pull towards.

        This is the starting pose, except that the collarbones rise with the arms and the knees bend with a stoop.
        """
        linkage, home = self.linkage, self.linkage.start.copy()
        for arm, collarbone in zip(ARMS, COLLARBONES):
            if (joint := linkage.index.get(collarbone)) is not None:
                chest, upper = linkage.parents[joint], linkage.index[arm.upper]
                now, first = (
                    pose_defaults.collarbone_lift(p.turns[chest, :, 2] @ p.turns[upper, :, 2])
                    for p in (placed, self._initial)
                )
                home[3 * joint + 1] -= arm.side.sign * (now - first)
        if self.setup.standing_on:
            chest = linkage.parents[linkage.index[own_chain(linkage.skeleton.body, UPPER_ARMS[0])[-1]]]
            now, first = (np.arccos(np.clip(each.turns[chest, 2, 2], -1, 1)) for each in (placed, self._initial))
            home[[3 * linkage.index[knee] for knee in LOWER_LEGS]] += KNEE_BEND_PER_STOOP * max(
                now - max(first, STOOP_ANGLE), 0
            )
        return home

    def _support_polygon(self) -> Table:
        """Returns an octagon around the centres of the feet, enlarged to contain the starting centre of mass."""
        linkage = self.linkage
        if not self.setup.standing_on:
            return np.zeros((0, 3))
        feet = [linkage.index[part] for part in self.setup.standing_on]
        middles = rot.transform(
            self._initial.joints[feet, :2], (linkage.hulls[feet].min(1) + linkage.hulls[feet].max(1)) / 2
        )
        inwards = forwards(heading_of(np.append(middles[-1] - middles[0], 0)) + np.arange(8) * np.pi / 4)[:, :2]
        centre = linkage.centre_of_mass(self._initial)[0][:2]
        edges = (middles @ inwards.T).min(0) - BALANCE_MARGIN
        return np.column_stack([inwards, -np.minimum(edges, inwards @ centre)])

    def _could_reach(self, target: Target) -> bool:
        """Returns whether the bones are long enough to reach the target from every joint that cannot change place."""
        linkage, joint = self.linkage, self.linkage.index[target.part]
        origins = self._initial.joints[:, :3, 3]
        bones = np.append(0, rot.length(origins[1:] - origins[linkage.parents[1:]]))
        anchors = [linkage.index[hold.part] for hold in self.setup.holds if hold.is_pin]
        is_turned = linkage.is_moved_by[joint] * self._movable[:-3].reshape(-1, 3).any(-1)
        if not self._movable[-3:].any():
            anchors.append(int(is_turned.argmax()))
        assert target.place is not None
        spans = np.abs(linkage.is_moved_by[anchors] - linkage.is_moved_by[joint]) @ bones
        slack = float(rot.length(target.point)) * linkage.scale + TARGET_TOLERANCE
        return bool((rot.length(target.place * linkage.scale - origins[anchors]) <= spans + slack).all())


def own_chain(body: Body, part: str) -> list[str]:
    """Returns the joints that move a part without moving any other limb: those of its arm, its leg or the trunk."""
    chain, name = [], part
    while (row := body.parts[name]).parent and row.side == body.parts[part].side:
        chain.append(name)
        name = row.parent
    return chain


def pin(skeleton: Skeleton, pose: Pose, part: str) -> Target:
    return Target(part, skeleton.joint(pose, part)[:3, 3], skeleton.orientation(pose, part), weight=PIN_WEIGHT)
