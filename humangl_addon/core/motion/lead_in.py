"""Takes a figure from a motion that it is already in to the stand from which its beats start."""

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Seconds
from ..pose.pose import Pose
from . import footing, splicing
from .mover import Mover, Settings
from .moves import Stage, State
from .perform import perform
from .standing import IDLE_PERIOD
from .transition import Entry

STOPPING_TIME, LONGEST_STEP = 1.1, 0.6  # seconds, for an adult
NEAR, RISE_SPEED = 0.05, 0.35  # legs, and legs a second


def stopped(stage: Stage, going_on: Pose) -> tuple[Pose, State]:
    """The clip, from the second frame of that motion to the stand, and the state there."""
    last = _where_feet_pass(stage, going_on)
    clip, state = _stopping(stage, going_on.frames(slice(last - 1, last + 1)))
    return Pose.joined([going_on.frames(slice(1, last)), clip]), state


def _where_feet_pass(stage: Stage, going_on: Pose) -> int:
    """A stop from there leaves no foot behind, which would drag the hips down."""
    step = going_on.frames(slice(1, 2 + round(LONGEST_STEP * stage.fps)))
    left, right = (leg.limb.position(step) for leg in stage.mover.legs)
    apart = rot.length((left - right)[:, :2])
    return 1 + int(np.argmax(apart < apart.min() + NEAR * stage.mover.leg))


def _stopping(stage: Stage, last_two: Pose) -> tuple[Pose, State]:
    mover, fps = Mover(stage.mover.skeleton, Settings("IDLE"), IDLE_PERIOD), stage.fps
    level = np.min([leg.read(last_two).lift[1] for leg in mover.legs])
    level = stage.ground.heights(last_two.shift[1] * (1, 1, 0) + level * rot.Z, mover.leg) * rot.Z
    times = np.arange(max(round(STOPPING_TIME / mover.tempo * fps), 2) + 1) / fps
    clip = perform(mover, times, last_two.moved(-level), None, 0).clip
    clip = _rising_gently(mover, clip, times).moved(level)
    end = Entry.after(mover.legs, clip.frames(slice(-2, None)), 1 / fps)
    place = np.mean([foot.print[1] for foot in end.feet], axis=0)
    state = stage.standing_at(place + stage.ground.heights(place + level, mover.leg) * rot.Z, end.heading)
    stand = splicing.Neighbour(footing.solve(mover.legs, stage.standing(state, 2)), 0)
    return splicing.into_later(mover.skeleton, clip, stand, fps)[0], state


def _rising_gently(mover: Mover, clip: Pose, times: Seconds) -> Pose:
    """The hips would spring up as the foot behind leaves the floor."""
    heights = clip.shift[:, 2] - RISE_SPEED * mover.leg * times
    pose = clip.moved(np.outer(np.minimum.accumulate(heights) - heights, rot.Z))
    for limb in (leg.limb for leg in mover.legs):
        pose = limb.placed(pose, limb.position(clip))
    return pose
