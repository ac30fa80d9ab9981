"""Whole-body inverse kinematics: damped least squares over weighted targets, within the joints' limits.

Each step makes the problem linear, and solves it with the limits, the floor and the balance as one-sided
constraints. Pins weigh so much more than targets, and targets than the pull towards the first pose, that each
gives way only to those before it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..math import rotations as rot
from ..math.arrays import (
    Bases,
    Indices,
    LocalVectors,
    Mask,
    ModelRotations,
    ModelVectors,
    RotationVectors,
    Scalars,
    Table,
    Vectors,
)
from .linkage import Jacobians, Linkage, Placed, Unknowns

PIN_WEIGHT, CONSTRAINT_WEIGHT = 1e4, 1e6
# Metres that a radian of a part's turn counts as, and the share of that about an axis that is slack.
TURN_LENGTH, TURN_SLACK_SHARE = 0.2, 0.01
# At the standard height: how near is there, and how far above the floor a point is worth watching.
CLOSE_ENOUGH, NEAR_THE_FLOOR = 1e-4, 0.08
LONGEST_STEP, SHORTEST_STEP = 0.3, 1e-3
LEAST_DAMPING, RESTORING_DAMPING = 1e-5, 1e-2
MOST_ROUNDS, MOST_RESTORING_STEPS = 8, 8
# Friction is a spring within this many radians of the first pose.
STICKING = 3e-3


@dataclass(frozen=True)
class Target:
    """Where a point of a part should be, which way the part should face, or both."""

    part: str
    place: ModelVectors | None = None
    turn: ModelRotations | None = None
    point: LocalVectors = field(default_factory=lambda: np.zeros(3))
    weight: float = 30.0
    # It pulls no harder from further away than this, in metres, so that one out of reach does not drown the rest.
    longest_pull: float = 3e-3
    # A direction along which its place counts less, such as the line of sight, and how much it still counts.
    slack: ModelVectors | None = None
    slack_share: float = 0.0
    # An axis about which it may turn.
    turn_slack: ModelVectors | None = None

    @property
    def is_pin(self) -> bool:
        return self.weight >= PIN_WEIGHT


@dataclass(frozen=True)
class Problem:
    targets: Sequence[Target]
    # Over the unknowns: those that may change, their bounds, and how each is drawn to `home`.
    free: Mask
    low: Unknowns
    high: Unknowns
    stiffness: Unknowns
    friction: Unknowns
    # Where the unknowns would rather be, which may depend on the pose.
    home: Callable[[Placed], Unknowns]
    # Over the joints: the height that each part stays above.
    floors: Scalars
    # (sides, 3): the centre of mass stays where x·a + y·b + c ≥ 0 for each row.
    support: Table
    # About how long the levers are that move the first target.
    lever: float = 1.0


@dataclass(frozen=True)
class Solution:
    unknowns: Unknowns
    # In metres at the standard height: how far the first target is missed, and the worst pin or constraint.
    miss: float
    violation: float


def solve(linkage: Linkage, problem: Problem, unknowns: Unknowns, most_steps: int) -> Solution:
    """From `unknowns`. The first target is the one that is being dragged."""
    solver = _Solver(linkage, problem)
    unknowns, caution, last = np.clip(unknowns, problem.low, problem.high), 1.0, np.zeros(len(unknowns))
    for _ in range(most_steps if problem.free.any() else 0):
        step = solver.step(solver.measure(unknowns), caution)
        # A target that is out of reach bends the problem more than a linear step allows for.
        caution = caution * 4 if step @ last < 0 else max(caution * 0.7, 0.3)
        unknowns, last = np.clip(unknowns + step, problem.low, problem.high), step
        if np.abs(step).max() < SHORTEST_STEP:
            break
    state = solver.measure(unknowns)
    for _ in range(MOST_RESTORING_STEPS):
        if state.violation < CLOSE_ENOUGH or not problem.free.any():
            break
        state = solver.measure(np.clip(state.unknowns + solver.restoring_step(state), problem.low, problem.high))
    return Solution(state.unknowns, float(state.misses[solver.is_first].max()), state.violation)


@dataclass(frozen=True)
class _State:
    """The problem, made linear about these unknowns. The Jacobians have the free ones only."""

    unknowns: Unknowns
    placed: Placed
    # For each place and each turn that is asked for.
    errors: Vectors
    jacobians: Jacobians
    misses: Scalars
    # For each constraint: how far it is from being broken, and how that changes.
    gaps: Scalars
    gap_slopes: Table
    violation: float


class _Solver:
    def __init__(self, linkage: Linkage, problem: Problem) -> None:
        self.linkage, self.problem, self.free = linkage, problem, np.flatnonzero(problem.free)
        placing = [target for target in problem.targets if target.place is not None]
        turning = [target for target in problem.targets if target.turn is not None]
        self.placed_joints, self.turned_joints = (
            np.array([linkage.index[target.part] for target in each], int) for each in (placing, turning)
        )
        self.points = np.array([(*target.point * linkage.scale, 1) for target in placing]).reshape(-1, 4)
        self.places = np.array([target.place for target in placing]).reshape(-1, 3) * linkage.scale
        self.turns = rot.to_matrix(np.array([target.turn for target in turning]).reshape(-1, 4))
        self.metrics = np.array(
            [_metric(target.slack, target.slack_share) for target in placing]
            + [_metric(target.turn_slack, TURN_SLACK_SHARE) * TURN_LENGTH for target in turning]
        )
        asked = placing + turning
        self.weights, self.longest = np.array([(target.weight, target.longest_pull) for target in asked]).T
        self.is_pin = np.array([target.is_pin for target in asked])
        self.is_first = np.array([target is problem.targets[0] for target in asked])
        # A part that cannot move cannot be helped either.
        is_free = problem.free[:-3].reshape(-1, 3).any(-1)
        self.floors = np.where((linkage.is_moved_by @ is_free > 0) | problem.free[-3:].any(), problem.floors, -np.inf)
        self._least_clearances = np.minimum(linkage.arm_clearances(linkage.first)[0], 0)
        self._at_bounds = np.zeros((2, len(self.free)), bool)

    def measure(self, unknowns: Unknowns) -> _State:
        linkage, placed = self.linkage, self.linkage.place(unknowns)
        points = rot.transform(placed.joints[self.placed_joints, :3], self.points)
        floor_joints, floor_points = self._near_the_floor(placed)
        moves = linkage.point_jacobians(
            placed, np.append(self.placed_joints, floor_joints), np.concatenate([points, floor_points])
        )
        errors, jacobians = self.places - points, moves[: len(points)]
        if len(self.turns):
            turns = _rotation_vectors(self.turns @ placed.turns[self.turned_joints].swapaxes(1, 2))
            errors = np.concatenate([errors, turns])
            jacobians = np.concatenate([jacobians, linkage.turn_jacobians(placed, self.turned_joints)])
        gaps, slopes = floor_points[:, 2] - self.floors[floor_joints], moves[len(points) :, 2]
        clearances, clearance_slopes = linkage.arm_clearances(placed)
        gaps = np.append(gaps, TURN_LENGTH * (clearances - self._least_clearances))
        slopes = np.concatenate([slopes, TURN_LENGTH * clearance_slopes])
        if len(support := self.problem.support):
            centre, jacobian = linkage.centre_of_mass(placed)
            gaps = np.append(gaps, support[:, :2] @ centre[:2] + support[:, 2])
            slopes = np.concatenate([slopes, support[:, :2] @ jacobian[:2]])
        errors = rot.transform(self.metrics, errors)
        misses = rot.length(errors)
        violation = max(misses[self.is_pin].max(initial=0), -gaps.min(initial=0))
        jacobians = self.metrics @ jacobians[..., self.free]
        return _State(unknowns, placed, errors, jacobians, misses, gaps, slopes[:, self.free], violation)

    def step(self, state: _State, caution: float) -> Unknowns:
        problem = self.problem
        weights = self.weights * np.where(self.is_pin, 1, self.longest / np.maximum(state.misses, self.longest))
        away = (state.unknowns - problem.home(state.placed))[self.free]
        springs = problem.stiffness[self.free] + problem.friction[self.free] / np.hypot(away, STICKING)
        damping = caution * (LEAST_DAMPING + problem.lever * (weights * state.misses)[~self.is_pin].sum())
        return self._least_squares(state, weights, springs + damping, -springs * away)

    def restoring_step(self, state: _State) -> Unknowns:
        """The least that brings the pins back, after the curves that a step left out."""
        damping = np.full(len(self.free), RESTORING_DAMPING + PIN_WEIGHT * state.violation**2)
        return self._least_squares(state, self.weights * self.is_pin, damping, np.zeros(len(self.free)))

    def _least_squares(self, state: _State, weights: Scalars, diagonal: Unknowns, push: Unknowns) -> Unknowns:
        rows = state.jacobians.reshape(-1, len(self.free))
        weighted = rows.T * np.repeat(weights, 3)
        normal, push = weighted @ rows, push + weighted @ state.errors.ravel()
        here = state.unknowns[self.free]
        low = np.maximum(self.problem.low[self.free] - here, -LONGEST_STEP)
        high = np.minimum(self.problem.high[self.free] - here, LONGEST_STEP)
        (below, above), broken = self._at_bounds, state.gaps < 0
        # Guesses which constraints hold it back, solves, and guesses again. Late rounds only add, so that it ends.
        for round_number in range(MOST_ROUNDS):
            slopes = state.gap_slopes[broken]
            matrix = normal + PIN_WEIGHT * slopes.T @ slopes
            matrix.flat[:: len(here) + 1] += diagonal + CONSTRAINT_WEIGHT * (below | above)
            held = CONSTRAINT_WEIGHT * (low * below + high * above) - PIN_WEIGHT * state.gaps[broken] @ slopes
            step = np.linalg.solve(matrix, push + held)
            guess = step < low, step > high, state.gaps + state.gap_slopes @ step < 0
            if round_number >= MOST_ROUNDS // 2:
                guess = guess[0] | (below & ~guess[1]), guess[1] | (above & ~guess[0]), guess[2] | broken
            if all((new == old).all() for new, old in zip(guess, (below, above, broken))):
                break
            below, above, broken = guess
        self._at_bounds = np.array([below, above])
        whole = np.zeros(len(state.unknowns))
        whole[self.free] = np.clip(step, low, high)
        return whole

    def _near_the_floor(self, placed: Placed) -> tuple[Indices, ModelVectors]:
        """For each part that is: its lowest point, and the lowest few that are well away from that."""
        heights = np.einsum("jpi,ji->jp", self.linkage.hulls, placed.joints[:, 2])
        (near,) = np.nonzero(heights.min(-1) < self.floors + NEAR_THE_FLOOR)
        if not len(near):
            return near, np.zeros((0, 3))
        points = self.linkage.hulls[near] @ placed.joints[near, :3].swapaxes(1, 2)
        lowest = (points @ _TIPPED.T).argmin(1)
        return np.repeat(near, len(_TIPPED)), np.take_along_axis(points, lowest[..., None], 1).reshape(-1, 3)


# Straight up, and a little to each side, so that a flat part is held at its corners.
_TIPPED = np.array([(0, 0, 1), (0.2, 0.2, 1), (0.2, -0.2, 1), (-0.2, 0.2, 1), (-0.2, -0.2, 1)])


def _metric(slack: ModelVectors | None, share: float) -> Bases:
    return np.eye(3) if slack is None else np.eye(3) - (1 - share) * np.outer(*[rot.unit(slack)] * 2)


def _rotation_vectors(turns: Bases) -> RotationVectors:
    sines = (turns[:, (2, 0, 1), (1, 2, 0)] - turns[:, (1, 2, 0), (2, 0, 1)]) / 2
    sine, cosine = np.maximum(rot.length(sines), rot.TINY), (turns.trace(axis1=1, axis2=2) - 1) / 2
    return np.asarray(sines * (np.arctan2(sine, cosine) / sine)[:, None])
