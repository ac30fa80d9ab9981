"""Performs a list of beats. Each is planned as segments, fitted to its time, and passed through the layers."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ..anim.pose import Pose
from ..errors import HumanGLError
from ..locomotion.gait_fitting import GaitChoice
from ..locomotion.segments import MotionState, Segment, total_seconds
from ..locomotion.stage import Stage
from ..locomotion.trips import come_to_rest
from ..math import rotations as rot
from ..math.arrays import ModelVectors
from ..world.dead_ends import NoWay, thing_around
from . import timing
from .beats import hold_pose, jump, lie, play_clip, sit, stand, travel, turn, wait
from .layers import gesture_layer, joining, stack
from .postures import HeldPosture, resting
from .script import Beat, BeatError, Gesture, Performance, PlannedBeats

# A figure whose root is in the air starts on a mesh that is at most this far below it.
MAX_START_DROP = 3  # figure heights

# A planner gets its own beat and all the later ones, so that it can see what comes next.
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


def direct(
    stage: Stage,
    beats: Sequence[Beat],
    gestures: Sequence[Gesture] = (),
    lead_in: Pose | None = None,
    idle_frames: Callable[[int], int] = lambda _last: 0,
) -> Performance:
    """Performs the beats and gestures, from a stand on the root. A beat that cannot be done raises `BeatError`.

    `lead_in` is a motion that the figure is already in, from one frame before the start. `idle_frames` gets the last
    frame of the beats and gestures, and returns how many frames of idling follow.
    """
    fps, leg_length = stage.fps, stage.performer.leg_length
    stage.world.choose_floor(leg_length, MAX_START_DROP * stage.performer.agent.headroom)
    if lead_in and not beats:
        return Performance(gesture_layer.apply(stage, lead_in.frames(slice(1, None)), gestures), [], [])
    entry = joining.Entry.after(stage, lead_in.frames(slice(2))) if lead_in else None
    timeline: list[Segment] = []
    if entry:
        state = entry.state(stage, GaitChoice())
    else:
        state = stage.standing_at(stage.world.heights(stage.world.floor * rot.Z, leg_length) * rot.Z, 0.0)
    footprints = list(state.feet)
    if state.stride and not travel.flows_from_stride(stage, state, beats[0]):
        stopping, state = come_to_rest(stage, state)
        timeline += timing.on_whole_frames(stopping, fps)

    frame, spans = round(total_seconds(timeline) * fps), list[tuple[int, int]]()
    warnings, places = dict[int, str](), dict[int, ModelVectors]()
    while len(spans) < len(beats):
        try:
            timing.require_duration(frame / fps + travel.min_seconds(stage, state, beats[len(spans)]), fps)
            planned = PLANNERS[beats[len(spans)].kind](stage, state, beats[len(spans) :])
            state = planned.end_state
            for segments in planned.segments:
                rest = partial(resting, stage, state) if segments is planned.segments[-1] else None
                segments = timing.on_whole_frames(
                    timing.fitted_to_time(segments, beats[len(spans)].seconds, rest, fps), fps
                )
                last = frame + round(total_seconds(segments) * fps)
                timing.require_duration(last / fps, fps)
                timeline += segments
                spans.append((frame, frame := last))
        except HumanGLError as error:
            raise _beat_error(stage, state, len(spans), error) from None
        if planned.warning:
            warnings[len(spans) - 1] = planned.warning
        if isinstance(state.posture, HeldPosture) and state.posture.seat:
            places[len(spans) - 1] = state.posture.occupied_points()

    last = max([frame, *(gesture.last for gesture in gestures)])
    last = min(last + idle_frames(last), timing.MAX_FRAMES)
    timeline.append(resting(stage, state, max(last - frame, 1) / fps))
    footprints += [each for segment in timeline for each in segment.footprints]
    clip = stack.render(stage, timeline, np.arange(max(last, 1) + 1) / fps, entry, gestures, starts_still=True).clip
    return Performance(clip, spans, footprints, warnings, places)


def _beat_error(stage: Stage, state: MotionState, index: int, error: HumanGLError) -> BeatError:
    if not isinstance(error, NoWay):
        return BeatError(index, str(error))
    # A figure whose root is inside low furniture has its feet on top of it.
    place = state.place if index else stage.world.floor * rot.Z
    if name := thing_around(stage.world, stage.performer.agent, place):
        return BeatError(index, f'The figure stands inside "{name}": move it to a free place')
    return BeatError(index, str(error), error.way)
