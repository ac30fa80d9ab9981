"""The part that a figure had in a crowd. The root keeps it, and it plays until the first beat starts."""

import json
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.anim import pose_defaults
from ...core.anim.humanoid_poses import off_body
from ...core.anim.pose import Pose
from ...core.anim.skeleton import Skeleton
from ...core.body.proportions import Shape
from ...core.crowd.loops import BODY, Look, loop_of
from ...core.crowd.person import CrowdRole
from ...core.ik import leg_refitting
from ..figure.figures import data
from ..pose.posing import Poser


def store(root: Object, part: CrowdRole, look: Look, motion: str, fps: float) -> None:
    rows = {name: np.round(value, 6).tolist() for name, value in part._asdict().items()}
    loop = {"shape": look.shape._asdict(), "speed": look.speed, "motion": motion, "fps": fps}
    data(root).crowd_part = json.dumps(rows | loop)


def split_at(poser: Poser, frame: int, fps: float) -> tuple[Pose, Pose]:
    """On the body that the figure has now: the frames before this one, and those from the last of them on."""
    stored = json.loads(data(poser.figure.root).crowd_part)
    part, shape = CrowdRole(*(np.array(stored[name]) for name in CrowdRole._fields)), Shape(**stored["shape"])
    was = part.clip(loop_of(Look(shape, {}, stored["speed"]), stored["motion"], stored["fps"]))
    was = replace(was, shift=was.shift * poser.metres)
    before = Skeleton.of_shape(BODY, shape._replace(height=shape.height * part.scale * poser.metres))
    clip = replace(pose_defaults.posed(poser.skeleton.body, off_body(was)), shift=was.shift)
    clip = leg_refitting.refooted(before, poser.skeleton, was, clip, fps)
    start, last = frame - int(part.first_frame), clip.frame_count - 1
    # Outside its part it holds the nearer end.
    earlier, later = np.arange(min(0, start - 1), start), np.arange(start - 1, max(last, start) + 1)
    return clip.frames(earlier.clip(0, last)), clip.frames(later.clip(0, last))
