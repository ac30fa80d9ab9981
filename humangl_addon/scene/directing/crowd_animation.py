"""Keeps the animation of a figure that was taken out of a crowd. It plays until the figure's first beat starts."""

import json
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.anim import pose_defaults
from ...core.anim.humanoid_poses import bones_from_pose
from ...core.anim.pose import Pose
from ...core.anim.skeleton import Skeleton
from ...core.body.proportions import Shape
from ...core.crowd.looks import Look
from ...core.crowd.loops import Loop, SeatSize, loop_of
from ...core.crowd.person import CrowdRole
from ...core.ik import leg_refitting
from ..figure.figures import data
from ..pose.posing import Poser


def store(root: Object, part: CrowdRole, loop: Loop, fps: float) -> None:
    rows = {name: np.round(value, 6).tolist() for name, value in part._asdict().items()}
    look = {
        "shape": loop.look.shape._asdict(),
        "speed": loop.look.speed,
        "body": loop.look.body,
        "style": loop.look.style,
    }
    data(root).crowd_part = json.dumps(rows | look | {"motion": loop.motion, "seat": loop.seat, "fps": fps})


def split_at(poser: Poser, frame: int, fps: float) -> tuple[Pose, Pose]:
    """Fits the crowd animation to the figure's present body, and splits it at `frame`.

    The first clip has the frames before `frame`. The second starts with the last of those frames.
    """
    stored = json.loads(data(poser.figure.root).crowd_part)
    part, shape = CrowdRole(*(np.array(stored[name]) for name in CrowdRole._fields)), Shape(**stored["shape"])
    look = Look(shape, {}, stored["speed"], stored.get("body", "ADULT"), stored.get("style", "NORMAL"))
    seat = SeatSize(*stored["seat"]) if stored.get("seat") else None
    crowd_clip = part.clip(loop_of(look, stored["motion"], stored["fps"], seat))
    crowd_clip = replace(crowd_clip, shift=crowd_clip.shift * poser.metres)
    crowd_skeleton = Skeleton.of_shape(crowd_clip.body, shape._replace(height=shape.height * part.scale * poser.metres))
    clip = replace(pose_defaults.posed(poser.skeleton.body, bones_from_pose(crowd_clip)), shift=crowd_clip.shift)
    clip = leg_refitting.refit_legs(crowd_skeleton, poser.skeleton, crowd_clip, clip, fps)
    start, last = frame - int(part.first_frame), clip.frame_count - 1
    # Before and after its crowd animation, the figure holds the first or the last pose.
    earlier, later = np.arange(min(0, start - 1), start), np.arange(start - 1, max(last, start) + 1)
    return clip.frames(earlier.clip(0, last)), clip.frames(later.clip(0, last))
