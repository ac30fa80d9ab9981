"""Plans the beats that one figure does alone, and fits them to their times. A draft is not yet part of the plan."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from ..errors import HumanGLError
from ..locomotion.segments import MotionState, Segment, total_seconds
from ..locomotion.stage import Stage
from . import timing
from .beats import hold_pose, jump, lie, play_clip, sit, stand, travel, turn, wait
from .postures import resting
from .script import Beat, PlannedBeats

# A planner gets its own beat and the later ones, so that it can see what comes next.
Planner = Callable[[Stage, MotionState, Sequence[Beat]], PlannedBeats]

PLANNERS: dict[str, Planner] = {
    "WALK": travel.plan,
    "RUN": travel.plan,
    "WAIT": wait.plan,
    "TURN": turn.plan,
    "STAND": stand.plan,
    "SIT": sit.plan,
    "LIE": lie.plan,
    "JUMP": jump.plan,
    "POSE": hold_pose.plan,
    "CLIP": play_clip.plan,
}


class LaterBeatError(HumanGLError):
    """The error is in a beat that flows from the first one. `offset` says how many beats later it is."""

    def __init__(self, offset: int, error: HumanGLError) -> None:
        super().__init__(str(error))
        self.offset, self.error = offset, error


@dataclass(frozen=True)
class Draft:
    # Each beat that it covers has segments that take a whole number of frames.
    by_beat: list[list[Segment]]
    end_state: MotionState
    warning: str
    # Some beat has a given time, so a delay changes its speed.
    is_timed: bool

    @property
    def segments(self) -> list[Segment]:
        return list(chain(*self.by_beat))

    def delayed(self, stage: Stage, state: MotionState, frames: int) -> "Draft":
        pause = [resting(stage, state, frames / stage.fps)] if frames else []
        return replace(self, by_beat=[[*pause, *self.by_beat[0]], *self.by_beat[1:]])


def draft(stage: Stage, state: MotionState, frame: int, beats: Sequence[Beat]) -> Draft:
    """Plans the first beat, from this frame on, and the beats that flow from it."""
    timing.require_duration(travel.min_seconds(stage, state, beats[0]), stage.fps)
    starts = [frame]
    for beat in beats:
        if beat.until is None:
            break
        starts.append(beat.until)
    while True:
        # A beat that has an end frame can be given its time only when its start is known.
        timed = [_with_seconds(beat, start, stage.fps) for beat, start in zip(beats, starts)]
        planned = PLANNERS[beats[0].kind](stage, state, [*timed, *beats[len(timed) :]])
        by_beat, ends = list[list[Segment]](), [frame]
        for beat, segments in zip(beats, planned.segments):
            if beat.until is not None and len(by_beat) >= len(starts):
                break
            rest = partial(resting, stage, planned.end_state) if segments is planned.segments[-1] else None
            by_beat.append(_fitted(beat, segments, ends[-1], rest, stage.fps, len(by_beat)))
            ends.append(ends[-1] + round(total_seconds(by_beat[-1]) * stage.fps))
        if len(by_beat) == len(planned.segments):
            is_timed = any(beat.until is not None or beat.seconds for beat in beats[: len(by_beat)])
            return Draft(by_beat, planned.end_state, planned.warning, is_timed)
        starts = ends


def _with_seconds(beat: Beat, start: int, fps: float) -> Beat:
    return beat if beat.until is None else replace(beat, seconds=max(beat.until - start, 1) / fps)


def _fitted(
    beat: Beat, segments: list[Segment], start: int, rest: Callable[[float], Segment] | None, fps: float, offset: int
) -> list[Segment]:
    try:
        if beat.until is not None and beat.until <= start:
            raise timing.TooLittleTime(max(timing.min_seconds(segments), 1 / fps) + (start - beat.until) / fps)
        return timing.on_whole_frames(
            timing.fitted_to_time(segments, _with_seconds(beat, start, fps).seconds, rest, fps), fps
        )
    except HumanGLError as error:
        raise (LaterBeatError(offset, error) if offset else error) from None
