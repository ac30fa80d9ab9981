"""Stand: gets up. Before a walk or a run, it rises into the first step."""

from collections.abc import Sequence

from ...locomotion.gaits import GAIT_NAMES
from ...locomotion.segments import MotionState, flowing_on
from ...locomotion.stage import Stage
from ..postures import get_up
from ..script import Beat, PlannedBeats


def plan(_stage: Stage, state: MotionState, beats: Sequence[Beat]) -> PlannedBeats:
    segments, state = get_up(state)
    goes_on = any(beat.kind in GAIT_NAMES for beat in beats[1:2])
    return PlannedBeats([flowing_on(segments) if goes_on else segments], state)
