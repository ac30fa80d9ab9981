"""The Turn beat: the figure turns on the spot to face its mark. With no mark, it makes a half turn."""

from collections.abc import Sequence

from ...locomotion.footstep_planner import ARRIVAL_DISTANCE, turn_on_the_spot
from ...locomotion.segments import MotionState
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.headings import forwards, heading_of
from ..postures import get_up
from ..script import Beat, PlannedBeats


def plan(stage: Stage, state: MotionState, beats: Sequence[Beat]) -> PlannedBeats:
    (segments, state), mark = get_up(state), beats[0].mark
    towards = (mark.points[0] - state.place) * (1, 1, 0) if mark else -forwards(state.heading - 1e-3)
    if rot.length(towards) < ARRIVAL_DISTANCE * stage.performer.leg_length:
        return PlannedBeats([segments], state)
    trip = turn_on_the_spot(stage, state, float(heading_of(towards)))
    return PlannedBeats([[*segments, trip.segment]], trip.end_state)
