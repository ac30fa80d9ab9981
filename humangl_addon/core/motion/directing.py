"""Performs a list of beats: beats → footsteps on the ground → body → contacts → gestures."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from math import ceil

import numpy as np

from ..errors import HumanGLError
from ..math import rotations as rot
from ..math.headings import forwards, heading_of
from ..pose.pose import Pose
from ..pose.skeleton import Skeleton
from . import footing, gesturing, holding, lead_in, leaping, routes, sitting, walking
from .footing import Plan
from .ground import Ground
from .mover import Mover, Settings
from .moves import Move, Stage, State
from .resting import on_its_feet, resting
from .script import Beat, BeatError, Gesture, Performance
from .stepping import Journey
from .terrain import Blocked

# The moves of a beat, at a speed against the natural one, and the state that they leave.
Maker = Callable[[Stage, State, Beat, float], tuple[list[Move], State]]

MOST_FRAMES = 100_000
NATURAL_WAIT = 2.0  # seconds
# How many times as long as its natural time a move can be made to take.
MOST_DAWDLE = 2.5
# No walk or run is this many times as fast as its natural speed.
MAX_SPEEDUP = 3.0
# In legs, for one beat.
MAX_DISTANCE = 6000
# In legs: how far a walk with no mark goes, and how far it keeps from a thing that it walks up to or round.
A_STROLL, ARM_S_LENGTH = 4.0, 0.5


def direct(
    skeleton: Skeleton,
    beats: Sequence[Beat],
    gestures: Sequence[Gesture],
    ground: Ground,
    fps: float,
    going_on: Pose | None = None,
) -> Performance:
    """From a stand on the root. A beat that cannot be done raises BeatError.

    `going_on` is a motion that the figure is in, from a frame before the start. It stops that for its first beat.
    """
    stage = Stage(_mover(Measures(skeleton)), ground, fps)
    ground.start_on(stage.mover.leg)
    if going_on and not beats:
        return Performance(gesturing.played_over(stage, going_on.frames(slice(1, None)), gestures), [], [])
    pieces: list[Plan | Pose] = []
    frame = 0
    if going_on:
        stopping, state = lead_in.stopped(stage, going_on.frames(slice(2)))
        pieces, frame = [stopping.frames(slice(-1))], stopping.frame_count - 1
    else:
        state = stage.standing_at(ground.heights(np.zeros(3), stage.mover.leg) * rot.Z, 0.0)
    pieces.append(stage.standing(state, 1))
    spans: list[tuple[int, int]] = []
    footprints = list(state.feet)
    while len(spans) < len(beats):
        index = len(spans)
        try:
            require_duration(frame / fps + _least_seconds(stage, state, beats[index]), fps)
            moves, state, shares = _moves_for(stage, state, beats[index : index + 2])
            count = max(round(sum(move.seconds for move in moves) * fps), 1)
            require_duration((frame + count) / fps, fps)
        except HumanGLError as error:
            raise BeatError(index, str(error)) from None
        pieces += _sampled(moves, count)
        footprints += [each for move in moves for each in move.footprints]
        ends = [frame + round(share * count) for share in shares]
        spans += pairwise([frame, *ends])
        frame += count
    # It rests for as long as a gesture goes on.
    more = min(max((gesture.last for gesture in gestures), default=0), MOST_FRAMES) - frame
    pieces += _sampled([resting(stage, state, more / fps)], more) if more > 0 else []
    return Performance(gesturing.played_over(stage, _solved(stage, pieces), gestures), spans, footprints)


def require_duration(seconds: float, fps: float) -> None:
    if seconds * fps > MOST_FRAMES + 0.5:
        raise HumanGLError(f"That takes the performance past the limit of {MOST_FRAMES:,} frames")


def _least_seconds(stage: Stage, state: State, beat: Beat) -> float:
    """A quick lower bound, so that a beat which is far too long is refused before it is planned."""
    if beat.mark is None or beat.kind not in ("WALK", "RUN", "SIT"):
        return beat.seconds
    points = np.concatenate([state.place[None], beat.mark.points])
    distance = float(rot.length(np.diff(points[:, :2], axis=0)).sum())
    if distance > MAX_DISTANCE * stage.mover.leg:
        raise HumanGLError(f'"{beat.mark.name}" is too far: the limit is {MAX_DISTANCE * stage.mover.leg:,.0f} m')
    speed = walking.natural_speed(stage, "RUN" if beat.kind == "RUN" else "WALK")
    return max(beat.seconds, distance / speed / (MAX_SPEEDUP if beat.seconds else 1))


class Measures:
    """A skeleton as a key: two that measure the same are equal."""

    def __init__(self, skeleton: Skeleton) -> None:
        self.skeleton = skeleton
        self._key = skeleton.body, *(each.tobytes() for each in (skeleton.offsets, skeleton.scales, skeleton.boxes))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Measures) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)


@lru_cache(maxsize=8)
def _mover(measures: Measures) -> Mover:
    """The same one from bake to bake, so that its gaits are fitted only once."""
    return Mover(measures.skeleton, Settings("WALK"), 0.0)


def _moves_for(stage: Stage, state: State, beats: Sequence[Beat]) -> tuple[list[Move], State, list[float]]:
    """Of the first beat, or of both if they are a run and a leap. Also the share of the time at which each ends."""
    beat = beats[0]
    if [each.kind for each in beats] == ["RUN", "JUMP"] and beats[1].mark is None:
        return _leap(stage, state, *beats)
    make = MAKERS[beat.kind]
    moves, end = make(stage, state, beat, 1.0)
    if beat.seconds and beat.kind in ("WALK", "RUN", "SIT"):
        moves, end = make(stage, state, beat, sum(move.seconds for move in moves) / beat.seconds)
    return _lasting(stage, moves, end, beat.seconds), end, [1.0]


def _lasting(stage: Stage, moves: list[Move], end: State, seconds: float) -> list[Move]:
    """Speeds the moves up or slows them down. What is left over is spent at rest."""
    natural = sum(move.seconds for move in moves)
    if not seconds and natural:
        return moves
    least = sum(move.seconds / move.most_hurry for move in moves)
    if seconds < least - 0.5 / stage.fps:
        raise HumanGLError(f"It needs at least {ceil(least * 10) / 10:.1f} seconds")
    if seconds < natural:
        hurried = min((natural - seconds) / max(natural - least, rot.TINY), 1)
        return [_stretched(move, move.seconds * (1 - hurried * (1 - 1 / move.most_hurry))) for move in moves]
    slow = sum(move.seconds for move in moves if move.can_dawdle)
    factor = min(1 + (seconds - natural) / slow, MOST_DAWDLE) if slow else 1
    moves = [_stretched(move, move.seconds * factor) if move.can_dawdle else move for move in moves]
    left = seconds - sum(move.seconds for move in moves)
    return [*moves, resting(stage, end, max(left, 1 / stage.fps))] if left > 1e-6 or not natural else moves


def _stretched(move: Move, seconds: float) -> Move:
    return replace(move, seconds=seconds, at=lambda times: move.at(times * (move.seconds / (seconds or 1))))


def _sampled(moves: Sequence[Move], count: int) -> list[Plan | Pose]:
    """On `count` frames, of which the last is the end of the last move."""
    ends = np.cumsum([move.seconds for move in moves])
    times = ends[-1] * np.arange(1, count + 1) / count
    owners = np.minimum(np.searchsorted(ends, times - 1e-9), len(moves) - 1)
    return [
        move.at(np.clip(times[owners == number] - (end - move.seconds), 0, move.seconds))
        for number, (move, end) in enumerate(zip(moves, ends))
        if number in owners
    ]


def _solved(stage: Stage, pieces: Sequence[Plan | Pose]) -> Pose:
    """All the plans are solved in one go, which is much quicker than one at a time."""
    plans = [piece for piece in pieces if isinstance(piece, Plan)]
    solved, clips, start = footing.solve(stage.mover.legs, Plan.joined(plans)), [], 0
    for piece in pieces:
        clips.append(
            piece if isinstance(piece, Pose) else solved.frames(slice(start, start := start + len(piece.pose.shift)))
        )
    return Pose.joined(clips)


def _wait(stage: Stage, state: State, beat: Beat, _hurry: float) -> tuple[list[Move], State]:
    return [resting(stage, state, beat.seconds or NATURAL_WAIT)], state


def _stand(_stage: Stage, state: State, _beat: Beat, _hurry: float) -> tuple[list[Move], State]:
    return on_its_feet(state)


def _turn(stage: Stage, state: State, beat: Beat, _hurry: float) -> tuple[list[Move], State]:
    """With no mark, it turns about."""
    moves, state = on_its_feet(state)
    towards = (beat.mark.points[0] - state.place) * (1, 1, 0) if beat.mark else -forwards(state.heading - 1e-3)
    if rot.length(towards) < walking.ARRIVED * stage.mover.leg:
        return moves, state
    journey = walking.turn(stage, state, float(heading_of(towards)))
    return [*moves, journey.move], replace(journey.state, beside=state.beside)


def _travel(stage: Stage, state: State, beat: Beat, hurry: float) -> tuple[list[Move], State]:
    moves, state = on_its_feet(state)
    journey = _journey(stage, state, beat, hurry, leaps=False)
    return [*moves, journey.move], journey.state


def _leap(stage: Stage, state: State, run: Beat, jump: Beat) -> tuple[list[Move], State, list[float]]:
    """It takes off at the run's mark. The run's time is met by its speed, and the leap's by a rest after it."""
    moves, state = on_its_feet(state)
    journey = _journey(stage, state, run, 1.0, leaps=True)
    move, cut = journey.move, journey.take_off
    run_up = [*moves, replace(move, seconds=cut, can_dawdle=True)]
    if run.seconds > MOST_DAWDLE * sum(each.seconds for each in run_up):
        raise HumanGLError("That is too slow a run to leap from")
    leap = [Move(move.seconds - cut, lambda times: move.at(times + cut), 1.0, False)]
    run_up, leap = _lasting(stage, run_up, state, run.seconds), _lasting(stage, leap, journey.state, jump.seconds)
    before, after = (sum(each.seconds for each in part) for part in (run_up, leap))
    return run_up + leap, journey.state, [before / (before + after), 1.0]


def _journey(stage: Stage, state: State, beat: Beat, hurry: float, leaps: bool) -> Journey:
    leg, mark = stage.mover.leg, beat.mark
    if mark is None:
        speed = walking.natural_speed(stage, beat.kind)
        line = (
            state.place + forwards(state.heading) * (speed * max(beat.seconds - 1, beat.seconds / 3) or A_STROLL * leg)
        )[None]
    else:
        line = mark.points
    line = routes.round_about(state.beside, state.place, line, ARM_S_LENGTH * leg)
    try:
        return walking.travel(stage, state, beat.kind, line, hurry, leaps=leaps)
    except Blocked as blocked:
        # It walks up to a solid mark, not into it.
        if mark is None or blocked.name not in mark.pieces or leaps:
            raise
        return walking.travel(
            stage, state, beat.kind, routes.cut_at(state.place, line, blocked.distance - ARM_S_LENGTH * leg), hurry
        )


MAKERS: dict[str, Maker] = {
    "WALK": _travel,
    "RUN": _travel,
    "WAIT": _wait,
    "TURN": _turn,
    "STAND": _stand,
    "SIT": sitting.sit,
    "JUMP": leaping.jump,
    "POSE": holding.hold,
    "CLIP": holding.play,
}
