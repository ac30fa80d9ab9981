"""The Sit beat: the figure goes to a seat and sits on it, or sits on the floor."""

from collections.abc import Sequence

from ...locomotion.segments import MotionState
from ...locomotion.stage import Stage
from .. import getting_down
from ..postures import HeldPosture
from ..script import Beat, PlannedBeats
from ..seating import sitting_down
from . import travel


def plan(stage: Stage, state: MotionState, beats: Sequence[Beat]) -> PlannedBeats:
    sitting_down.require_ankles(stage)
    mark, posture = beats[0].mark, state.posture
    if mark is None:
        segments, state = getting_down.to_the_floor(stage, state, None)
        return PlannedBeats([segments], state)
    if isinstance(posture, HeldPosture) and posture.seat and posture.seat.name == mark.name:
        # The figure is on this seat already, so it only sits up, or leaves the pose that it holds there.
        seated = posture.under or posture
        dropping = posture.rising()[: len(posture.way_down) - len(seated.way_down)]
        return PlannedBeats([dropping], MotionState(state.feet, seated))
    return travel.plan(stage, state, beats)
