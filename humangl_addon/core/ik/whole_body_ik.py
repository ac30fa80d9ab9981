"""Whole-body inverse kinematics: damped least squares over weighted targets, within the joint limits.

Each step linearises the problem and solves it, with the joint limits and a list of constraints as
inequalities. The weights act as priorities: pins weigh far more than targets, and targets weigh far more than the pull
back to the starting pose.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..math import rotations as rot
from ..math.arrays import (
    Bases,
    LocalVectors,
    Mask,
    ModelRotations,
    ModelVectors,
    RotationVectors,
    Scalars,
    Table,
    Vectors,
)
from .constraints import METRES_PER_RADIAN, Constraint
from .linkage import Jacobians, Linkage, LinkageState, Unknowns

# Lengths in this module are for a figure of the standard height. Weights and damping have no unit.
GOAL_WEIGHT = 30.0
PIN_WEIGHT = 1e4
LIMIT_WEIGHT = 1e6
TURN_SLACK_SHARE = 0.01  # fraction of the error about a slack axis that still counts
# A pin or a constraint is satisfied within this distance.
TOLERANCE = 1e-4  # metres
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
    weight: float = GOAL_WEIGHT
    # The pull stops growing at this distance in metres, so that an unreachable target does not overpower the others.
    max_pull_distance: float = 3e-3
    # An error along `slack`, such as the line of sight, counts only by the fraction `slack_share`.
    slack: ModelVectors | None = None
    slack_share: float = 0.0
    # The part may rotate almost freely about this axis.
    turn_slack: ModelVectors | None = None
    # With another part here, the place, the turn and the slack axes are in that part's space, and move with it.
    anchor: str | None = None

    @property
    def is_pin(self) -> bool:
        return self.weight >= PIN_WEIGHT

    @property
    def is_fixed(self) -> bool:
        """Whether the target is a pin to something outside the figure, which can therefore hold the figure."""
        return self.is_pin and self.anchor is None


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
    constraints: Sequence[Constraint]
    # The approximate length of the lever arms that move the first target. It scales the damping.
    lever: float = 1.0


@dataclass(frozen=True)
class Solution:
    unknowns: Unknowns
    # The worst error of a target that is neither soft nor a pin, and that of any pin or constraint. Both are in metres
    # at the standard height.
    miss: float
    violation: float
    # The unknowns that a bound has stopped in the last step.
    is_stopped: Mask


def solve(linkage: Linkage, problem: Problem, unknowns: Unknowns, max_steps: int) -> Solution:
    """Solves the problem, starting from `unknowns`."""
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
    state, is_stopped = solver.measure(unknowns), solver.stopped_unknowns(unknowns)
    for _ in range(MAX_RESTORING_STEPS):
        if state.violation < TOLERANCE or not problem.free.any():
            break
        state = solver.measure(np.clip(state.unknowns + solver.restoring_step(state), problem.low, problem.high))
    return Solution(state.unknowns, float(state.misses[solver.is_goal].max(initial=0)), state.violation, is_stopped)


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
        ).reshape(-1, 3, 3)
        goals = position_goals + orientation_goals
        self.weights = np.array([target.weight for target in goals])
        self.max_pull_distances = np.array([target.max_pull_distance for target in goals])
        self.is_pin = self.weights >= PIN_WEIGHT
        self.is_goal = self.weights == GOAL_WEIGHT
        self._anchored = np.flatnonzero([target.anchor is not None for target in goals])
        self._anchors = np.array([linkage.index[target.anchor] for target in goals if target.anchor], int)
        self._max_move = min((each.max_move for each in problem.constraints), default=np.inf)
        self._at_bounds = np.zeros((2, len(self.free)), bool)

    def measure(self, unknowns: Unknowns) -> _State:
        placed = self.linkage.place(unknowns)
        errors, jacobians = self._errors(placed)
        misses = rot.length(errors)
        found = [each.gaps(placed, self.problem.free) for each in self.problem.constraints]
        gaps, gradients = np.concatenate([each.sizes for each in found]), np.vstack([each.gradients for each in found])
        violation = max(misses[self.is_pin].max(initial=0), *(each.violation for each in found))
        return _State(unknowns, placed, errors, jacobians, misses, gaps, gradients[:, self.free], violation)

    def stopped_unknowns(self, unknowns: Unknowns) -> Mask:
        below, above = np.zeros((2, len(unknowns)), bool)
        below[self.free], above[self.free] = self._at_bounds
        linkage = self.linkage
        return np.asarray(
            (below & (unknowns < linkage.low + MIN_STEP)) | (above & (unknowns > linkage.high - MIN_STEP))
        )

    def _errors(self, placed: LinkageState) -> tuple[Vectors, Jacobians]:
        """Returns each goal's error and Jacobian, with its slack taken out."""
        linkage, count = self.linkage, len(self.points)
        points = rot.transform(placed.joints[self.placed_joints, :3], self.points)
        jacobians = linkage.point_jacobians(placed, self.placed_joints, points)
        if len(self.turns):
            jacobians = np.concatenate([jacobians, linkage.turn_jacobians(placed, self.turned_joints)])
        places, turns, metrics = self.places.copy(), self.turns.copy(), self.metrics.copy()
        for row, anchor in zip(self._anchored.tolist(), self._anchors[:, None]):
            (joint,), (turn,) = placed.joints[anchor], placed.turns[anchor]
            metrics[row] = metrics[row] @ turn.T
            if row < count:
                places[row] = joint[:3, :3] @ places[row] + joint[:3, 3]
                jacobians[row] -= linkage.point_jacobians(placed, anchor, places[row, None])[0]
            else:
                turns[row - count] = turn @ turns[row - count]
                jacobians[row] -= linkage.turn_jacobians(placed, anchor)[0]
        errors = places - points
        if len(turns):
            turn_errors = _rotation_vectors(turns @ placed.turns[self.turned_joints].swapaxes(1, 2))
            errors = np.concatenate([errors, turn_errors])
        return rot.transform(metrics, errors), metrics @ jacobians[..., self.free]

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
            matrix.flat[:: len(current) + 1] += diagonal + LIMIT_WEIGHT * (below | above)
            penalties = LIMIT_WEIGHT * (low * below + high * above) - PIN_WEIGHT * state.gaps[violated] @ gradients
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
        if np.isfinite(self._max_move):
            full_step *= self._max_move / max(self.linkage.largest_move(state.placed, full_step), self._max_move)
        return full_step


def _metric(slack: ModelVectors | None, share: float) -> Bases:
    """Returns a matrix that scales the component of an error along `slack` by `share`."""
    return np.eye(3) if slack is None else np.eye(3) - (1 - share) * np.outer(*[rot.unit(slack)] * 2)


def _rotation_vectors(turns: Bases) -> RotationVectors:
    """Converts rotation matrices to rotation vectors."""
    sines = (turns[:, (2, 0, 1), (1, 2, 0)] - turns[:, (1, 2, 0), (2, 0, 1)]) / 2
    sine, cosine = np.maximum(rot.length(sines), rot.TINY), (turns.trace(axis1=1, axis2=2) - 1) / 2
    return np.asarray(sines * (np.arctan2(sine, cosine) / sine)[:, None])
