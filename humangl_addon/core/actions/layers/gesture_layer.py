"""Plays gestures over any motion. Each eases in and out."""

from collections.abc import Callable, Sequence

import numpy as np

from ...anim.blending import blended_within_limits
from ...anim.pose import Pose
from ...locomotion.stage import Stage
from ...math.arrays import ModelVectors, Seconds
from ...math.easing import ease
from ..gestures import look, nod, point, reach, talk, upper_body_pose, wave
from ..gestures.aiming import EASE_TIME, straight_ahead
from ..script import Gesture
from . import arms_out_of_body

# A maker returns the clip with the gesture at full weight. The times count from the gesture's start.
GestureMaker = Callable[[Stage, Pose, Gesture, Seconds, ModelVectors], Pose]

MAKERS: dict[str, GestureMaker] = {
    "WAVE": wave.at_full_weight,
    "POINT": point.at_full_weight,
    "LOOK": look.at_full_weight,
    "NOD": nod.at_full_weight,
    "REACH": reach.at_full_weight,
    "POSE": upper_body_pose.at_full_weight,
    "TALK": talk.talking,
    "LISTEN": talk.listening,
    "GLANCE": look.glancing,
}


def apply(stage: Stage, clip: Pose, gestures: Sequence[Gesture]) -> Pose:
    """Returns the clip with the gestures. Each gesture plays on top of those before it in the list."""
    rotations = clip.rotations.copy()
    for gesture in gestures:
        window = slice(max(gesture.first, 0), max(min(gesture.last + 1, clip.frame_count), 0))
        gesture_frames = np.arange(window.start, window.stop) - gesture.first
        if len(gesture_frames):
            base, times = Pose(clip.body, rotations[window], clip.shift[window]), gesture_frames / stage.fps
            targets = straight_ahead(stage, base) if gesture.target is None else gesture.target[gesture_frames]
            time_left = (gesture.last - gesture.first) / stage.fps - times
            full = MAKERS[gesture.kind](stage, base, gesture, times, targets)
            weights = ease(times, 0, EASE_TIME) * ease(time_left, 0, EASE_TIME)
            played = blended_within_limits(base, full, weights)
            if gesture.uses_collision:
                played = arms_out_of_body.apply(stage, base, played, weights)
            rotations[window] = played.rotations
    return Pose(clip.body, rotations, clip.shift)
