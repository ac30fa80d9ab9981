"""The Lie beat: the figure goes to a bed or a sofa and lies down on it, or lies on the floor."""

from collections.abc import Sequence

from ...locomotion.segments import MotionState
from ...locomotion.stage import Stage
from .. import getting_down
from ..postures import Lying
from ..script import Beat, PlannedBeats
from ..seating import lying_down
from . import travel


def plan(stage: Stage, state: MotionState, beats: Sequence[Beat]) -> PlannedBeats:
    mark, posture = beats[0].mark, state.posture
    if mark is None:
        segments, state = getting_down.to_the_floor(stage, state, lying_down.on_the_back(stage))
        return PlannedBeats([segments], state)
    if isinstance(posture, Lying) and posture.seat and posture.seat.name == mark.name:
        return PlannedBeats([[]], state)
    return travel.plan(stage, state, beats)
