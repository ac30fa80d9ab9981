"""Drags one part of a figure with whole-body IK, while its pins hold.

The joints nearest to the part move first, and the rest of the body helps only when they are not enough.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import CHAINS, HANDS
from ..ik import whole_body_ik
from ..ik.constraints import Balance, Constraint, Floor, ShoulderRange
from ..ik.linkage import Linkage, Unknowns
from ..ik.two_bone_ik import legs, limb_ending_in
from ..ik.whole_body_ik import FRICTION_SPRING_ANGLE, Problem, Solution, Target
from ..math import rotations as rot
from ..math.arrays import Mask, ModelVectors, Table
from ..math.headings import forwards, heading_of
from .body_collision import Collision, Surroundings, collision_with_holds
from .free_joints import MIN_JOINT_RANGE, free_unknowns
from .pull_setups import PullSetup, own_chain
from .pull_springs import STOOP_ANGLE, Springs

# A straight limb is given this bend before solving, so that it folds the right way.
INITIAL_BEND = np.radians(2)  # radians

# Speed limits keep the pose from popping during a drag.
MAX_JOINT_RATE = np.radians(4.9)  # radians per pixel, for the whole rotation of any joint
MAX_HINGE_RATE = np.radians(4.5)  # radians per pixel
MAX_BALL_RATE = np.radians(2.4)  # radians per pixel, for each of the three angles of any other joint

# These lengths are for a figure of the standard height.
FINGER_LEVER = 0.05  # metres; the usual distance from a finger's joint to its target, which scales the damping
TARGET_TOLERANCE = 1e-3  # metres; a smaller miss counts as reaching the target
LANDING_TOLERANCE = 4e-3  # metres; a part that has landed this near needs no other attempt
MIN_SHOWN_MISS = 0.01  # metres; a joint limit is shown only if the part misses its target by more
MAX_VIOLATION = 5e-4  # metres by which a pin or a constraint may be broken
BALANCE_MARGIN = 0.05  # metres that the centre of mass may be outside the centres of the feet
MOVE_PER_PIXEL = 0.002  # metres that a pixel counts as when a drag only rotates

STEPS_PER_MOVE = 5  # solver steps for each mouse move
STEPS_PER_METRE = 150  # more steps, by how far the target has moved
# With many pins the whole body moves and touches things, so a step is slow. The next mouse move does the rest.
MANY_PINS = 4
STEPS_SAVED_WITH_MANY_PINS = 2
MAX_STEPS = 80  # solver steps
MAX_RESTARTS = 24  # attempts from other starting poses
MAX_SOLID_RESTARTS = 6  # further attempts, if the first result is inside something
MAX_FREED_POSES = 3  # of several poses that reach the target through things, only the shallowest are pushed out
RESTART_SCATTER = 3  # radians by which a random starting pose may differ at each joint
RESTART_TOLERANCE = 3 * TARGET_TOLERANCE  # metres by which a restart may miss the target


class Pull:
    """The solver's state for one drag, or for one call of `reach`. Without `surroundings`, nothing is solid."""

    def __init__(
        self,
        skeleton: Skeleton,
        pose: Pose,
        part: str,
        setup: PullSetup,
        limited: bool,
        surroundings: Surroundings | None = None,
    ) -> None:
        self.setup, self.part, body = setup, part, skeleton.body
        held = [name for hold in setup.holds for name in (hold.part, hold.anchor) if name]
        self.linkage = linkage = Linkage(skeleton, pose, [part, *held, *setup.helpers], limited)
        self.unknowns, self._initial = linkage.start, linkage.first
        self._springs = Springs(linkage, setup.leading, setup.moves_hips, bool(setup.standing_on))
        is_hinge = ((linkage.high - linkage.low)[:-3].reshape(-1, 3) > MIN_JOINT_RANGE).sum(-1) == 1
        self._rates = np.append(np.repeat(np.where(is_hinge, MAX_HINGE_RATE, MAX_BALL_RATE), 3), [np.inf] * 3)
        self._lowest, self._shoulders = linkage.lowest_heights(self._initial), ShoulderRange(linkage)
        self._is_digit = part in body.branch(*HANDS) and part not in HANDS
        is_solid = surroundings is not None and not self._is_digit
        self._leading, self._movable, self._yielding = free_unknowns(linkage, part, setup, is_solid)
        support = self._support_polygon()
        self._balance = [Balance(linkage, support, ~self._yielding)] * bool(len(support))
        self._holds = setup.holds
        self._last_place: ModelVectors | None = None
        self._solution = Solution(linkage.start, 0, 0, np.zeros(len(linkage.start), bool))
        # The parts that move as one limb with the dragged part.
        self.limb = body.branch(own_chain(body, part)[-1]) if body.parts[part].side else ()
        # A prop in both hands moves both arms.
        self.moving_limbs = (*self.limb, *(body.arm_parts if setup.shared_grips and part in HANDS else ()))
        self.collision: Collision | None = None
        if surroundings and is_solid:
            self.collision = collision_with_holds(linkage, surroundings, setup.holds, setup.pushes_out)
            self.collision.keep_still(self._yielding, set(self.limb).intersection(body.arm_parts))
        # While this is off, the figure goes through things.
        self.is_solid = is_solid
        # The target of a limb that slides over things jumps at their edges, and the limb needs time to follow.
        self.has_met_something = False

    @property
    def pose(self) -> Pose:
        return self.linkage.pose_at(self.unknowns)

    @property
    def miss(self) -> float:
        """How far the last move has stayed from its target, in metres at the standard height."""
        return self._solution.miss

    def stopped_joints(self) -> list[str]:
        """Returns the joints whose limits keep the part from its target."""
        is_stopped = (self._solution.is_stopped & ~self._yielding)[:-3].reshape(-1, 3)
        # A straight elbow or knee is at the end of its range, but it is the limb's length that stops the part.
        for joint in (self.linkage.index[chain.lower] for chain in CHAINS if chain.lower != self.part):
            is_stopped[joint, 0] &= abs(self.unknowns[3 * joint]) > 2 * INITIAL_BEND
        return list(compress(self.linkage.parts, np.asarray(is_stopped.any(-1)))) if self.miss > MIN_SHOWN_MISS else []

    def touched(self, unknowns: Unknowns, free: Mask | None = None) -> set[str]:
        """Returns the names of the parts and the objects that the dragged limb touches."""
        if self.collision is None:
            return set()
        placed = self.linkage.place(unknowns)
        return self.collision.touched_by(self.limb, placed, self._leading if free is None else free)

    def depth(self, unknowns: Unknowns) -> float:
        return self.collision.depth(self.linkage.place(unknowns)) if self.collision else 0.0

    def is_clear(self, pose: Pose) -> bool:
        """Returns whether another pose of this figure is no deeper in anything than the pull allows."""
        return not (self.collision and self.collision.depth(self.linkage.state_of(pose)))

    def follow(
        self,
        target: Target,
        pixels: float,
        pixels_from_start: float,
        floor: float = 0.0,
        holds: Sequence[Target] | None = None,
    ) -> Pose:
        """Solves one mouse move of this many pixels. `holds` are those of the setup, in new places.

        Each joint's speed is limited, so nothing pops. Its distance from the starting pose is limited by
        `pixels_from_start`, so the pose returns to that as the mouse does.
        """
        self._holds = self.setup.holds if holds is None else holds
        linkage, before, problem = self.linkage, self.unknowns, self._problem(target, floor)
        place = self.start_position_of(target) if self._last_place is None else self._last_place
        if target.place is None:
            distance = pixels * MOVE_PER_PIXEL
        else:
            distance = float(rot.length(target.place - place)) * linkage.scale
        steps = min(STEPS_PER_MOVE + int(STEPS_PER_METRE * distance), MAX_STEPS)
        if self.collision and sum(hold.is_pin for hold in self._holds) >= MANY_PINS:
            steps -= STEPS_SAVED_WITH_MANY_PINS
        self._last_place = target.place
        turns, max_change = linkage.rotations(before), self._rates * (pixels_from_start + rot.TINY)
        # If a pin breaks or a joint turns too fast, half the step is tried. If that fails too, nothing moves.
        for share in (1, 0.5):
            step = self._rates * (share * pixels + rot.TINY)
            low = np.maximum(linkage.low, np.clip(linkage.start - max_change, before - step, before + step))
            high = np.minimum(linkage.high, np.clip(linkage.start + max_change, before - step, before + step))
            self._solution = solution = self._solve_in_stages(replace(problem, low=low, high=high), before, steps)
            cosine = np.abs(rot.dot(linkage.rotations(solution.unknowns), turns)).min()
            if solution.violation < MAX_VIOLATION and 2 * np.arccos(min(cosine, 1)) <= MAX_JOINT_RATE * pixels:
                self.unknowns = solution.unknowns
                break
        return self.pose

    def return_to_start(self) -> Pose:
        self.unknowns, self._last_place = self.linkage.start, None
        self._solution, self.is_solid = replace(self._solution, miss=0), self.collision is not None
        return self.linkage.pose

    def try_from(self, unknowns: Unknowns, target: Target, floor: float, is_solid: bool) -> Solution:
        """Solves for the target with no speed limit, and does not move the figure."""
        was_solid, self.is_solid = self.is_solid, is_solid
        problem, self.is_solid = self._problem(target, floor), was_solid
        return self._solve_in_stages(problem, unknowns, MAX_STEPS // 2)

    def settle(
        self, target: Target, floor: float, seeds: Sequence[Unknowns] = (), extras: Sequence[Target] = ()
    ) -> Pose:
        """Goes to the target with no speed limit: from the last move, or else from the start or one of the `seeds`.

        The way there may lead through things, but the end is clear of them. `extras` are more soft targets.
        """
        self._holds, attempts = [*self.setup.holds, *extras], list[Solution]()

        def has_landed(*solutions: Solution) -> bool:
            attempts.extend(each for each in solutions if each.violation < MAX_VIOLATION and not self._pierces(each))
            return any(each.miss < LANDING_TOLERANCE for each in attempts)

        def freed(through: Solution) -> Solution:
            return self.try_from(through.unknowns, target, floor, True) if self.depth(through.unknowns) else through

        first = self.try_from(self.unknowns, target, floor, is_solid=False)
        if not has_landed(freed(first)):
            starts = [self.linkage.start] * bool((self.unknowns != self.linkage.start).any())
            # Other poses can only help if something is in the way, and not if the target is too far.
            starts += list(seeds) * (first.miss < LANDING_TOLERANCE)
            throughs = [self.try_from(each, target, floor, is_solid=False) for each in starts]
            throughs.sort(key=lambda each: each.miss + self.depth(each.unknowns))
            if not any(has_landed(freed(each)) for each in throughs[:MAX_FREED_POSES]) and self.collision:
                has_landed(self.try_from(self.unknowns, target, floor, is_solid=True))
        if attempts:
            self._solution = min(attempts, key=lambda each: each.miss // TARGET_TOLERANCE)
            self.unknowns = self._solution.unknowns
        else:
            self._solution = replace(self._solution, miss=np.inf)
        return self.pose

    def reach(self, target: Target) -> Pose:
        """Solves for the target in one call. If a joint limit blocks the way, it restarts from random poses."""
        self.is_solid = False
        linkage, problem = self.linkage, self._problem(target, 0.0)
        best = self._solve_in_stages(problem, linkage.start, MAX_STEPS)
        if best.violation > MAX_VIOLATION:
            best = replace(self._solution, miss=np.inf)
        # The restarts ignore balance, so the figure loses its balance only if that reaches the target.
        problem, random = replace(self._unbalanced(problem), free=self._movable), np.random.default_rng(0)
        for attempt in range(MAX_RESTARTS if best.miss > TARGET_TOLERANCE and self._could_reach(target) else 0):
            # The first attempt scatters nothing. The others scatter the leading joints and all the joints in turn.
            is_scattered = (self._leading if attempt % 2 else self._movable) & (attempt > 0)
            unknowns = self.scattered(best.unknowns if attempt % 2 else linkage.start, is_scattered, random)
            tried = self._solve(problem, unknowns, MAX_STEPS)
            if tried.violation < MAX_VIOLATION and tried.miss < min(RESTART_TOLERANCE, best.miss):
                best = tried
                break
        self._solution, self.unknowns = best, best.unknowns
        if self.depth(best.unknowns):
            self.unknowns = linkage.start
            self.settle(target, 0.0, [best.unknowns, *self.random_seeds(MAX_SOLID_RESTARTS)])
        return self.pose

    def random_seeds(self, count: int) -> list[Unknowns]:
        """Returns the starting pose with the leading joints turned at random, the same way on each call."""
        random = np.random.default_rng(0)
        return [self.scattered(self.linkage.start, self._leading, random) for _ in range(count)]

    def scattered(self, unknowns: Unknowns, chosen: Mask, random: np.random.Generator) -> Unknowns:
        linkage = self.linkage
        lowest, highest = linkage.start - RESTART_SCATTER, linkage.start + RESTART_SCATTER
        scatter, chosen = (
            random.uniform(*np.clip([linkage.low, linkage.high], lowest, highest)),
            chosen & ~self._yielding,
        )
        chosen[:3] = chosen[-3:] = False
        return np.where(chosen, scatter, unknowns)

    def start_position_of(self, target: Target) -> ModelVectors:
        """Returns where the target's point was at the start of the drag."""
        joint = self._initial.joints[self.linkage.index[target.part]]
        return np.asarray(joint[:3, :3] @ target.point + joint[:3, 3] / self.linkage.scale)

    def _problem(self, target: Target, floor: float) -> Problem:
        linkage, springs = self.linkage, self._springs
        # A part that starts below the floor may stay that low.
        floors = np.minimum(self._lowest, min(floor, 0) * linkage.scale)
        is_dragged = linkage.is_moved_by[:, linkage.index[self.part]] > 0
        if self.setup.lands:
            # The target already puts that part on a surface.
            floors[is_dragged] = -np.inf
        elif floor > 0 and not self.setup.moves_hips:
            floors[is_dragged] = floor * linkage.scale
        floors[[linkage.index[hold.part] for hold in self._holds if hold.is_fixed and hold.turn is not None]] = -np.inf
        constraints: list[Constraint] = [Floor(linkage, floors), self._shoulders, *self._balance]
        return Problem(
            [target, *self._holds],
            self._leading,
            linkage.low,
            linkage.high,
            springs.stiffness,
            springs.friction,
            springs.home,
            [*constraints, self.collision] if self.collision and self.is_solid else constraints,
            FINGER_LEVER if self._is_digit else 1.0,
        )

    def _pierces(self, solution: Solution) -> bool:
        return bool(self.collision and self.collision.pierces_the_set(self.linkage.place(solution.unknowns)))

    def _unbalanced(self, problem: Problem) -> Problem:
        return replace(problem, constraints=[each for each in problem.constraints if not isinstance(each, Balance)])

    def _solve_in_stages(self, problem: Problem, unknowns: Unknowns, max_steps: int) -> Solution:
        """Solves with the leading joints alone, and then with the whole body if they are not enough.

        The first stage is skipped while the other joints are already helping.
        """
        linkage, helpers = self.linkage, self._movable & ~self._leading
        helpers_at_start = np.where(helpers, linkage.start, unknowns)
        if (
            np.abs(unknowns - helpers_at_start).max() < 2 * INITIAL_BEND
            and np.abs(unknowns - helpers_at_start)[self._springs.friction > 0].max() < 2 * FRICTION_SPRING_ANGLE
        ):
            solution = self._solve(self._unbalanced(problem), helpers_at_start, max_steps)
            is_enough = solution.miss < TARGET_TOLERANCE or self._is_blocked(problem, solution)
            if not helpers.any() or (is_enough and solution.violation < MAX_VIOLATION):
                return solution
            unknowns = np.where(self._leading, solution.unknowns, unknowns)
        return self._solve(replace(problem, free=self._movable), unknowns, max_steps)

    def _is_blocked(self, problem: Problem, solution: Solution) -> bool:
        """Returns whether the limb is long enough, but something stops it. The body would then twist for nothing."""
        target, limb = problem.targets[0], limb_ending_in(self.linkage.skeleton, self.part)
        if self.collision not in problem.constraints or limb is None or target.place is None or self.setup.lands:
            return False
        socket = self._initial.joints[self.linkage.index[limb.upper], :3, 3] / self.linkage.scale
        is_within_reach = rot.length(target.place - socket) < limb.length
        return bool(is_within_reach and (self.has_met_something or self.touched(solution.unknowns)))

    def _solve(self, problem: Problem, unknowns: Unknowns, max_steps: int) -> Solution:
        """Runs the IK solver with the elbows and knees slightly bent, because a straight limb has no side to bend to.

        A long solve keeps that bend for the first half of its steps.
        """
        low, high, is_posed = problem.low.copy(), problem.high.copy(), problem.free & ~self._yielding
        for chain in CHAINS:
            bend = 3 * self.linkage.index[chain.lower]
            if is_posed[bend] and chain.is_leg:
                low[bend] = np.clip(INITIAL_BEND, low[bend], high[bend])
            elif is_posed[bend]:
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
            foot = next((hold for hold in self._holds if hold.part == leg.last and hold.anchor is None), None)
            if problem.free[knee] and unknowns[knee] < STOOP_ANGLE and foot and foot.place is not None:
                hip = self._initial.joints[linkage.index[leg.upper], :3, 3] / linkage.scale
                span = hip + by - (leg.position(linkage.pose) + foot.place - self.start_position_of(foot))
                unknowns[knee] = max(unknowns[knee], leg.bend_for(rot.length(span), 0.0, True))
        return unknowns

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
        anchors = [linkage.index[hold.part] for hold in self.setup.holds if hold.is_fixed]
        is_turned = linkage.is_moved_by[joint] * self._movable[:-3].reshape(-1, 3).any(-1)
        if not self._movable[-3:].any():
            anchors.append(int(is_turned.argmax()))
        assert target.place is not None
        spans = np.abs(linkage.is_moved_by[anchors] - linkage.is_moved_by[joint]) @ bones
        slack = float(rot.length(target.point)) * linkage.scale + TARGET_TOLERANCE
        return bool((rot.length(target.place * linkage.scale - origins[anchors]) <= spans + slack).all())
