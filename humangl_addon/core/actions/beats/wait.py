"""The Wait beat: the figure stays as it is, standing or seated."""

from collections.abc import Sequence

from ...locomotion.segments import MotionState
from ...locomotion.stage import Stage
from ..postures import resting
from ..script import Beat, PlannedBeats

NATURAL_WAIT = 2.0  # seconds


def plan(stage: Stage, state: MotionState, beats: Sequence[Beat]) -> PlannedBeats:
    return PlannedBeats([[resting(stage, state, beats[0].seconds or NATURAL_WAIT)]], state)
