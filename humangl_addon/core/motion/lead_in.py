"""Takes a figure from a motion that it is already in to the stand from which its beats start."""

import numpy as np

from ..math import rotations as rot
from ..pose.pose import Pose
from . import footing, splicing
from .mover import Mover, Settings
from .moves import Stage, State
from .perform import perform
from .standing import IDLE_PERIOD
from .transition import Entry

STOPPING_TIME = 1.1  # seconds, for an adult


def stopped(stage: Stage, last_two: Pose) -> tuple[Pose, State]:
    """The clip, from the second of these frames to the stand, and the state there."""
    mover, fps = Mover(stage.mover.skeleton, Settings("IDLE"), IDLE_PERIOD), stage.fps
    level = np.min([leg.read(last_two).lift[1] for leg in mover.legs])
    level = stage.ground.heights(last_two.shift[1] * (1, 1, 0) + level * rot.Z, mover.leg) * rot.Z
    times = np.arange(max(round(STOPPING_TIME / mover.tempo * fps), 2) + 1) / fps
    clip = perform(mover, times, last_two.moved(-level), None, 0).clip.moved(level)
    end = Entry.after(mover.legs, clip.frames(slice(-2, None)), 1 / fps)
    place = np.mean([foot.print[1] for foot in end.feet], axis=0)
    state = stage.standing_at(place + stage.ground.heights(place + level, mover.leg) * rot.Z, end.heading)
    stand = splicing.Neighbour(footing.solve(mover.legs, stage.standing(state, 2)), 0)
    return splicing.into_later(mover.skeleton, clip, stand, fps)[0], state
