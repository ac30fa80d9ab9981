"""What a figure did in a crowd. It stays in the strips of its performance, and the beats go on from it."""

import numpy as np

from ...core.math.arrays import ModelVectors
from ...core.motion import splicing
from ...core.pose.pose import Pose
from ..animation import actions, keyed_poses
from ..figure.figures import data
from ..pose.posing import Poser
from . import strips

# It comes to rest as far ahead as it would have gone in so many seconds.
STOPPING_TIME = 0.3


def read(poser: Poser) -> Pose | None:
    """Up to the frame on which the beats start, unless the user has moved that."""
    stored, strip = data(poser.figure.root), strips.strip_of(poser.top)
    is_kept = stored.is_property_set("lead_in_end") and stored.lead_in_end == stored.start_frame
    if not (is_kept and strip and strip.action_frame_start < stored.start_frame):
        return None
    played = {joint: actions.curves_in(strips.strip_of(joint)) for joint in poser.joints.values()}
    return keyed_poses.from_curves(poser, played, np.arange(round(strip.action_frame_start), stored.start_frame + 1))


def stopping_place(lead_in: Pose, fps: float) -> ModelVectors:
    return np.asarray((lead_in.shift[-1] - lead_in.shift[-2]) * fps * STOPPING_TIME * (1, 1, 0))


def joined(poser: Poser, lead_in: Pose, clip: Pose, fps: float) -> Pose:
    clip, _ = splicing.from_earlier(poser.skeleton, clip, splicing.Neighbour(lead_in.frames(slice(-2, None)), 0), fps)
    return Pose.joined([lead_in, clip.frames(slice(1, None))])
