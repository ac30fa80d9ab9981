"""Whole-body inverse kinematics: damped least squares over weighted targets, within the joint limits.

Each step linearises the problem and solves it, with the joint limits, the floor and the balance as inequality
constraints. The weights act as priorities: pins weigh far more than targets, and targets weigh far more than the pull
back to the starting pose.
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
from .linkage import Jacobians, Linkage, LinkageState, Unknowns

# Lengths in this module are for a figure of the standard height. Weights and damping have no unit.
PIN_WEIGHT = 1e4
CONSTRAINT_WEIGHT = 1e6
# This converts an error of orientation to an equally important error of position.
METRES_PER_RADIAN = 0.2
TURN_SLACK_SHARE = 0.01  # fraction of the error about a slack axis that still counts
# A pin or a constraint is satisfied within this distance.
TOLERANCE = 1e-4  # metres
# The solver checks a part against the floor when the part is this near to it.
FLOOR_MARGIN = 0.08  # metres
# No unknown changes by more than MAX_STEP at once. The solver stops when all change by less than MIN_STEP.
MAX_STEP = 0.3  # radians or metres
MIN_STEP = 1e-3  # radians or metres
MIN_DAMPING = 1e-5
RESTORING_DAMPING = 1e-2
# The damping grows after a step that reverses direction, and shrinks after any other step.
DAMPING_GROWTH = 4  # factor
DAMPING_DECAY = 0.7  # factor
MIN_DAMPING_SCALE = 0.3  # factor
MAX_ACTIVE_SET_ROUNDS = 8
MAX_RESTORING_STEPS = 8
# Within this angle of the home pose, friction acts as a spring.
FRICTION_SPRING_ANGLE = 3e-3  # radians


@dataclass(frozen=True)
class Target:
    """A goal for the position of a point on a part, for the part's orientation, or for both."""

    part: str
    place: ModelVectors | None = None
    turn: ModelRotations | None = None
    point: LocalVectors = field(default_factory=lambda: np.zeros(3))
    weight: float = 30.0
    # The pull stops growing at this distance in metres, so that an unreachable target does not overpower the others.
    max_pull_distance: float = 3e-3
    # An error along `slack`, such as the line of sight, counts only by the fraction `slack_share`.
    slack: ModelVectors | None = None
    slack_share: float = 0.0
    # The part may rotate almost freely about this axis.
    turn_slack: ModelVectors | None = None

    @property
    def is_pin(self) -> bool:
        return self.weight >= PIN_WEIGHT


@dataclass(frozen=True)
class Problem:
    targets: Sequence[Target]
    # For each unknown, these give whether it may change, its bounds, and how strongly it is pulled towards `home`.
    free: Mask
    low: Unknowns
    high: Unknowns
    stiffness: Unknowns
    friction: Unknowns
    # This returns the preferred values of the unknowns, which may depend on the pose.
    home: Callable[[LinkageState], Unknowns]
    # Each joint's part must stay above its height here.
    floors: Scalars
    # (sides, 3): the centre of mass stays where x·a + y·b + c ≥ 0 for each row.
    support: Table
    # The approximate length of the lever arms that move the first target. It scales the damping.
    lever: float = 1.0


@dataclass(frozen=True)
class Solution:
    unknowns: Unknowns
    # The error of the first target, and the worst error of any pin or constraint, in metres at the standard height.
    miss: float
    violation: float


def solve(linkage: Linkage, problem: Problem, unknowns: Unknowns, max_steps: int) -> Solution:
    """Solves the problem, starting from `unknowns`. The first target is the one that the user drags."""
    solver = _Solver(linkage, problem)
    unknowns, damping_scale, previous_step = np.clip(unknowns, problem.low, problem.high), 1.0, np.zeros(len(unknowns))
    for _ in range(max_steps if problem.free.any() else 0):
        step = solver.step(solver.measure(unknowns), damping_scale)
        # An unreachable target makes the linear steps overshoot and oscillate. More damping stops that.
        if step @ previous_step < 0:
            damping_scale = damping_scale * DAMPING_GROWTH
        else:
            damping_scale = max(damping_scale * DAMPING_DECAY, MIN_DAMPING_SCALE)
        unknowns, previous_step = np.clip(unknowns + step, problem.low, problem.high), step
        if np.abs(step).max() < MIN_STEP:
            break
    state = solver.measure(unknowns)
    for _ in range(MAX_RESTORING_STEPS):
        if state.violation < TOLERANCE or not problem.free.any():
            break
        state = solver.measure(np.clip(state.unknowns + solver.restoring_step(state), problem.low, problem.high))
    return Solution(state.unknowns, float(state.misses[solver.is_first].max()), state.violation)


@dataclass(frozen=True)
class _State:
    """The problem, linearised at these unknowns. The Jacobians have columns for the free unknowns only."""

    unknowns: Unknowns
    placed: LinkageState
    # These have a row for each position goal, and then for each orientation goal.
    errors: Vectors
    jacobians: Jacobians
    misses: Scalars
    # Each constraint has a gap, which is negative if the constraint is violated, and the gradient of that gap.
    gaps: Scalars
    gap_gradients: Table
    violation: float


class _Solver:
    def __init__(self, linkage: Linkage, problem: Problem) -> None:
        self.linkage, self.problem, self.free = linkage, problem, np.flatnonzero(problem.free)
        position_goals = [target for target in problem.targets if target.place is not None]
        orientation_goals = [target for target in problem.targets if target.turn is not None]
        self.placed_joints, self.turned_joints = (
            np.array([linkage.index[target.part] for target in each], int)
            for each in (position_goals, orientation_goals)
        )
        self.points = np.array([(*target.point * linkage.scale, 1) for target in position_goals]).reshape(-1, 4)
        self.places = np.array([target.place for target in position_goals]).reshape(-1, 3) * linkage.scale
        self.turns = rot.to_matrix(np.array([target.turn for target in orientation_goals]).reshape(-1, 4))
        self.metrics = np.array(
            [_metric(target.slack, target.slack_share) for target in position_goals]
            + [_metric(target.turn_slack, TURN_SLACK_SHARE) * METRES_PER_RADIAN for target in orientation_goals]
        )
        goals = position_goals + orientation_goals
        self.weights, self.max_pull_distances = np.array(
            [(target.weight, target.max_pull_distance) for target in goals]
        ).T
        self.is_pin = np.array([target.is_pin for target in goals])
        self.is_first = np.array([target is problem.targets[0] for target in goals])
        # A part that cannot move gets no floor constraint, because the solver could not satisfy it.
        is_free = problem.free[:-3].reshape(-1, 3).any(-1)
        can_move = (linkage.is_moved_by @ is_free > 0) | problem.free[-3:].any()
        self.floors = np.where(can_move, problem.floors, -np.inf)
        self._min_clearances = np.minimum(linkage.arm_clearances(linkage.first)[0], 0)
        self._at_bounds = np.zeros((2, len(self.free)), bool)

    def measure(self, unknowns: Unknowns) -> _State:
        linkage, placed = self.linkage, self.linkage.place(unknowns)
        points = rot.transform(placed.joints[self.placed_joints, :3], self.points)
        floor_joints, floor_points = self._floor_candidates(placed)
        point_jacobians = linkage.point_jacobians(
            placed, np.append(self.placed_joints, floor_joints), np.concatenate([points, floor_points])
        )
        errors, jacobians = self.places - points, point_jacobians[: len(points)]
        if len(self.turns):
            turns = _rotation_vectors(self.turns @ placed.turns[self.turned_joints].swapaxes(1, 2))
            errors = np.concatenate([errors, turns])
            jacobians = np.concatenate([jacobians, linkage.turn_jacobians(placed, self.turned_joints)])
        gaps, gradients = floor_points[:, 2] - self.floors[floor_joints], point_jacobians[len(points) :, 2]
        clearances, clearance_gradients = linkage.arm_clearances(placed)
        gaps = np.append(gaps, METRES_PER_RADIAN * (clearances - self._min_clearances))
        gradients = np.concatenate([gradients, METRES_PER_RADIAN * clearance_gradients])
        if len(support := self.problem.support):
            centre, jacobian = linkage.centre_of_mass(placed)
            gaps = np.append(gaps, support[:, :2] @ centre[:2] + support[:, 2])
            gradients = np.concatenate([gradients, support[:, :2] @ jacobian[:2]])
        errors = rot.transform(self.metrics, errors)
        misses = rot.length(errors)
        violation = max(misses[self.is_pin].max(initial=0), -gaps.min(initial=0))
        jacobians = self.metrics @ jacobians[..., self.free]
        return _State(unknowns, placed, errors, jacobians, misses, gaps, gradients[:, self.free], violation)

    def step(self, state: _State, damping_scale: float) -> Unknowns:
        """Returns one damped least-squares step towards the targets."""
        problem = self.problem
        # Reducing the weight of a distant target caps its pull, as a Huber loss does.
        falloff = self.max_pull_distances / np.maximum(state.misses, self.max_pull_distances)
        weights = self.weights * np.where(self.is_pin, 1, falloff)
        from_home = (state.unknowns - problem.home(state.placed))[self.free]
        springs = problem.stiffness[self.free] + problem.friction[self.free] / np.hypot(
            from_home, FRICTION_SPRING_ANGLE
        )
        damping = damping_scale * (MIN_DAMPING + problem.lever * (weights * state.misses)[~self.is_pin].sum())
        return self._least_squares(state, weights, springs + damping, -springs * from_home)

    def restoring_step(self, state: _State) -> Unknowns:
        """Returns the smallest step that restores the pins and constraints, which drift because steps are linear."""
        damping = np.full(len(self.free), RESTORING_DAMPING + PIN_WEIGHT * state.violation**2)
        return self._least_squares(state, self.weights * self.is_pin, damping, np.zeros(len(self.free)))

    def _least_squares(self, state: _State, weights: Scalars, diagonal: Unknowns, right_side: Unknowns) -> Unknowns:
        rows = state.jacobians.reshape(-1, len(self.free))
        weighted = rows.T * np.repeat(weights, 3)
        normal_matrix, right_side = weighted @ rows, right_side + weighted @ state.errors.ravel()
        current = state.unknowns[self.free]
        low = np.maximum(self.problem.low[self.free] - current, -MAX_STEP)
        high = np.minimum(self.problem.high[self.free] - current, MAX_STEP)
        (below, above), violated = self._at_bounds, state.gaps < 0
        # This is an active-set method: it guesses the active constraints, solves, and updates the guess.
        # Later rounds only add constraints, which prevents cycling.
        for round_number in range(MAX_ACTIVE_SET_ROUNDS):
            gradients = state.gap_gradients[violated]
            matrix = normal_matrix + PIN_WEIGHT * gradients.T @ gradients
            matrix.flat[:: len(current) + 1] += diagonal + CONSTRAINT_WEIGHT * (below | above)
            penalties = CONSTRAINT_WEIGHT * (low * below + high * above) - PIN_WEIGHT * state.gaps[violated] @ gradients
            step = np.linalg.solve(matrix, right_side + penalties)
            guess = step < low, step > high, state.gaps + state.gap_gradients @ step < 0
            if round_number >= MAX_ACTIVE_SET_ROUNDS // 2:
                guess = guess[0] | (below & ~guess[1]), guess[1] | (above & ~guess[0]), guess[2] | violated
            if all((new == old).all() for new, old in zip(guess, (below, above, violated))):
                break
            below, above, violated = guess
        self._at_bounds = np.array([below, above])
        full_step = np.zeros(len(state.unknowns))
        full_step[self.free] = np.clip(step, low, high)
        return full_step

    def _floor_candidates(self, placed: LinkageState) -> tuple[Indices, ModelVectors]:
        """Returns the joints and points to keep above the floor: five low points of each part that is near it."""
        heights = np.einsum("jpi,ji->jp", self.linkage.hulls, placed.joints[:, 2])
        (near,) = np.nonzero(heights.min(-1) < self.floors + FLOOR_MARGIN)
        if not len(near):
            return near, np.zeros((0, 3))
        points = self.linkage.hulls[near] @ placed.joints[near, :3].swapaxes(1, 2)
        lowest = (points @ _UP_DIRECTIONS.T).argmin(1)
        return np.repeat(near, len(_UP_DIRECTIONS)), np.take_along_axis(points, lowest[..., None], 1).reshape(-1, 3)


# These point straight up and slightly to each side, so that a flat part is supported at its corners.
_UP_DIRECTIONS = np.array([(0, 0, 1), (0.2, 0.2, 1), (0.2, -0.2, 1), (-0.2, 0.2, 1), (-0.2, -0.2, 1)])


def _metric(slack: ModelVectors | None, share: float) -> Bases:
    """Returns a matrix that scales the component of an error along `slack` by `share`."""
    return np.eye(3) if slack is None else np.eye(3) - (1 - share) * np.outer(*[rot.unit(slack)] * 2)


def _rotation_vectors(turns: Bases) -> RotationVectors:
    """Converts rotation matrices to rotation vectors."""
    sines = (turns[:, (2, 0, 1), (1, 2, 0)] - turns[:, (1, 2, 0), (2, 0, 1)]) / 2
    sine, cosine = np.maximum(rot.length(sines), rot.TINY), (turns.trace(axis1=1, axis2=2) - 1) / 2
    return np.asarray(sines * (np.arctan2(sine, cosine) / sine)[:, None])
