"""Gestures, which play over any beat."""

from collections.abc import Sequence

from ..errors import HumanGLError
from ..pose.pose import Pose
from .moves import Stage
from .script import Gesture


def played_over(stage: Stage, clip: Pose, gestures: Sequence[Gesture]) -> Pose:
    for gesture in gestures:
        raise HumanGLError(f"There is no gesture called {gesture.kind}")
    return clip
