"""Inertialization: the one way in which a clip joins the motion before it.

The clip plays at once, plus its difference from the old motion. That difference keeps its speed at first, and then
decays to zero. The method is from David Bollo, "Inertialization", GDC 2018.
"""

import numpy as np

from ..math import rotations as rot
from ..math.arrays import LocalRotations, RotationVectors, Scalars, Seconds
from ..math.easing import ease
from .pose import Pose


def decay(times: Seconds, duration: float, offset: Scalars, velocity: Scalars | float = 0.0) -> Scalars:
    """A cubic that starts at `offset` with that velocity, and comes to rest at zero."""
    share = np.clip(times / duration, 0, 1).reshape(-1, *[1] * np.ndim(offset))
    return np.asarray(offset * (1 - ease(share)) + velocity * duration * share * (1 - share) ** 2)


def rotation_offset(old: LocalRotations, new: LocalRotations) -> RotationVectors:
    """The short turn that takes `new` to `old`."""
    return rot.log(rot.align(rot.multiply(old, rot.inverse(new)), rot.IDENTITY))


def inertialize(before: Pose, clip: Pose, times: Seconds, duration: float) -> Pose:
    """`before` has two frames. Its second is at time 0, as the first frame of `clip` is."""
    frame_time = times[1]
    offset = before.shift[1] - clip.shift[0]
    velocity = (before.shift[1] - before.shift[0] - clip.shift[1] + clip.shift[0]) / frame_time
    level = decay(times, duration, offset, velocity) * (1, 1, 0)
    # A landing's speed, carried on for long, would go through the floor.
    vertical = decay(times, duration / 2, offset, velocity) * rot.Z

    old, new = before.rotations, clip.rotations
    spins = (rotation_offset(old[1], old[0]) - rotation_offset(new[1], new[0])) / frame_time
    turns = decay(times, duration, rotation_offset(old[1], new[0])) + decay(times, duration / 2, 0 * spins, spins)
    return Pose(clip.body, rot.multiply(rot.exp(turns), new), clip.shift + level + vertical)
