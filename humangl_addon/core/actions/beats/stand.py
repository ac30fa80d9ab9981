"""The Stand beat: the figure gets up. Before a walk or a run, it rises straight into the first step."""

from collections.abc import Sequence

from ...locomotion.gaits import GAIT_NAMES
from ...locomotion.segments import MotionState, without_final_settling
from ...locomotion.stage import Stage
from ..postures import get_up
from ..script import Beat, PlannedBeats


def plan(_stage: Stage, state: MotionState, beats: Sequence[Beat]) -> PlannedBeats:
    segments, state = get_up(state)
    goes_on = any(beat.kind in GAIT_NAMES for beat in beats[1:2])
    return PlannedBeats([without_final_settling(segments) if goes_on else segments], state)
