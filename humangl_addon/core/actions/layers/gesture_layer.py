"""Plays gestures over any motion. Each eases in and out."""

from collections.abc import Callable, Sequence

import numpy as np

from ...anim.blending import blended_within_limits
from ...anim.pose import Pose
from ...locomotion.stage import Stage
from ...math.arrays import ModelVectors, Seconds
from ...math.easing import ease
from ..gestures import look, nod, point, reach, upper_body_pose, wave
from ..gestures.aiming import EASE_TIME, straight_ahead
from ..script import Gesture

# It returns the clip with the gesture at its fullest, on frames at these times from the gesture's start.
GestureMaker = Callable[[Stage, Pose, Gesture, Seconds, ModelVectors], Pose]

MAKERS: dict[str, GestureMaker] = {
    "WAVE": wave.at_its_fullest,
    "POINT": point.at_its_fullest,
    "LOOK": look.at_its_fullest,
    "NOD": nod.at_its_fullest,
    "REACH": reach.at_its_fullest,
    "POSE": upper_body_pose.at_its_fullest,
}


def apply(stage: Stage, clip: Pose, gestures: Sequence[Gesture]) -> Pose:
    """Each plays over those before it."""
    rotations = clip.rotations.copy()
    for gesture in gestures:
        window = slice(max(gesture.first, 0), max(min(gesture.last + 1, clip.frame_count), 0))
        counted = np.arange(window.start, window.stop) - gesture.first
        if len(counted):
            base, times = Pose(clip.body, rotations[window], clip.shift[window]), counted / stage.fps
            targets = straight_ahead(stage, base) if gesture.target is None else gesture.target[counted]
            left = (gesture.last - gesture.first) / stage.fps - times
            full = MAKERS[gesture.kind](stage, base, gesture, times, targets)
            amount = ease(times, 0, EASE_TIME) * ease(left, 0, EASE_TIME)
            rotations[window] = blended_within_limits(base, full, amount).rotations
    return Pose(clip.body, rotations, clip.shift)
