"""Inertialization, which joins a clip smoothly to the motion before it.

The new clip plays at once, with its offset from the old motion added. The offset starts with the velocity that it had,
and decays to zero. The method is from David Bollo, "Inertialization", GDC 2018.
"""

import numpy as np

from ..math import rotations as rot
from ..math.arrays import LocalRotations, RotationVectors, Scalars, Seconds
from ..math.easing import ease
from .pose import Pose


def decay(times: Seconds, duration: float, offset: Scalars, velocity: Scalars | float = 0.0) -> Scalars:
    """Evaluates a cubic that starts at `offset` with that velocity, and comes to rest at zero after `duration`."""
    progress = np.clip(times / duration, 0, 1).reshape(-1, *[1] * np.ndim(offset))
    return np.asarray(offset * (1 - ease(progress)) + velocity * duration * progress * (1 - progress) ** 2)


def rotation_offset(old: LocalRotations, new: LocalRotations) -> RotationVectors:
    """Returns the shortest rotation that takes `new` to `old`."""
    return rot.log(rot.align(rot.multiply(old, rot.inverse(new)), rot.IDENTITY))


def inertialize(before: Pose, clip: Pose, times: Seconds, duration: float) -> Pose:
    """Makes `clip` continue from the two frames of `before`.

    The second frame of `before` and the first frame of `clip` are both at time 0.
    """
    frame_time = times[1]
    offset = before.shift[1] - clip.shift[0]
    velocity = (before.shift[1] - before.shift[0] - clip.shift[1] + clip.shift[0]) / frame_time
    horizontal = decay(times, duration, offset, velocity) * (1, 1, 0)
    # The vertical offset decays sooner. Otherwise the velocity of a landing would carry the body through the floor.
    vertical = decay(times, duration / 2, offset, velocity) * rot.Z

    old, new = before.rotations, clip.rotations
    angular_velocity = (rotation_offset(old[1], old[0]) - rotation_offset(new[1], new[0])) / frame_time
    from_offset = decay(times, duration, rotation_offset(old[1], new[0]))
    # The difference in angular velocity also decays in half the time.
    from_velocity = decay(times, duration / 2, 0 * angular_velocity, angular_velocity)
    rotation_offsets = from_offset + from_velocity
    return Pose(clip.body, rot.multiply(rot.exp(rotation_offsets), new), clip.shift + horizontal + vertical)
