"""Bakes one animation loop for each look, with the same motion engine that figures use."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import tau
from typing import NamedTuple

import numpy as np

from ..actions import quick
from ..actions.quick_plans import QuickMotion
from ..actions.seating import sitting_down
from ..actions.seating.seats import Seat
from ..anim.humanoid_poses import from_degrees
from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import HEAD, NECK
from ..body.light_surfaces import light_surfaces
from ..body.presets import BODIES
from ..locomotion.gait_fitting import gait_for
from ..locomotion.gaits import GAIT_NAMES
from ..locomotion.idle import IDLE_PERIOD, fidget
from ..locomotion.performer import Performer
from ..locomotion.stage import Stage
from ..locomotion.styles import STYLES
from ..math import rotations as rot
from ..math.arrays import ModelVectors
from ..world.marks import Mark
from ..world.world import World
from .cornering import Sways, sways
from .looks import Look, looks_of

# A gait has a pose for every frame, so a high frame rate leaves room for fewer looks.
MAX_LOOKS = 32
# No look is added once the loops of one motion have this many poses. Each pose is a mesh in the file.
MAX_GAIT_POSES = {"ADULT": 600, "MANNEQUIN": 480}
MAX_IDLE_POSES = {"ADULT": 1400, "MANNEQUIN": 640}
MIN_LOOKS = 10
# Standing and sitting are slow enough to hold each pose for a few frames.
IDLE_POSES = 56  # poses per loop
FEW_IDLE_POSES = 28  # poses per loop
# The people who stand among walkers have this many looks.
BYSTANDER_LOOKS = 7


class SeatSize(NamedTuple):
    """In metres."""

    height: float
    depth: float


@dataclass(frozen=True, eq=False)
class Loop:
    look: Look
    motion: str
    skeleton: Skeleton
    # The clip plays in place. A seated one has the front edge of its seat above the origin.
    clip: Pose
    # One loop lasts this many frames, and covers `stride` metres.
    frames: float
    stride: float = 0.0
    seat: SeatSize | None = None

    @cached_property
    def vertices(self) -> ModelVectors:
        """The (poses, vertices, 3) points of the light meshes, part after part."""
        surfaces, points = light_surfaces(self.skeleton.body), []
        for part, joint in self.skeleton.joints(self.clip, list(surfaces)).items():
            box = joint @ self.skeleton.box(part)
            points.append(surfaces[part].vertices @ box[:, :3, :3].swapaxes(1, 2) + box[:, None, :3, 3])
        return np.concatenate(points, axis=1).astype(np.float32)

    @cached_property
    def sways(self) -> Sways:
        if not self.stride:
            return np.zeros((self.clip.frame_count, 3))
        feet = self.skeleton.undersides(self.skeleton.joints(self.clip, self.skeleton.body.soles))
        return sways(feet, self.stride / self.frames)


def loop_of(look: Look, motion: str, fps: float, seat: SeatSize | None = None, idle_poses: int = IDLE_POSES) -> Loop:
    """Bakes the loop for one look.

    A gait lasts a whole number of frames. On each frame, a planted foot then moves back exactly as far as the body
    moves forwards.
    """
    skeleton = Skeleton.of_shape(BODIES[look.body], look.shape)
    if motion in GAIT_NAMES:
        walk = QuickMotion(motion, speed=look.speed, style=STYLES[look.style])
        clip = quick.natural_loop(skeleton, walk, fps).clip
        gait = gait_for(Stage(Performer(skeleton), World(), fps), walk.gait_choice)
        return Loop(look, motion, skeleton, clip, clip.frame_count, 2 * gait.step_length)
    stage = Stage(Performer(skeleton), World(), idle_poses / IDLE_PERIOD)
    if seat:
        clip = _seated_clip(stage, seat, idle_poses)
    else:
        clip = quick.bake(stage, QuickMotion(motion, True, look.speed), idle_poses).clip
    return Loop(look, motion, skeleton, clip, IDLE_PERIOD * fps / look.speed, seat=seat)


@lru_cache(maxsize=4)
def loops_for(body: str, motion: str, fps: float) -> tuple[Loop, ...]:
    """Returns the loops of people who stand, walk or run."""
    loops, looks = list[Loop](), looks_of(body, motion)
    max_poses = (MAX_GAIT_POSES if motion in GAIT_NAMES else MAX_IDLE_POSES)[body]
    idle_poses = IDLE_POSES if body == "ADULT" else FEW_IDLE_POSES
    while len(loops) < MAX_LOOKS and (
        len(loops) < MIN_LOOKS or sum(loop.clip.frame_count for loop in loops) < max_poses
    ):
        loops.append(loop_of(next(looks), motion, fps, idle_poses=idle_poses))
    return tuple(loops)


@lru_cache(maxsize=2)
def bystander_loops(body: str, fps: float) -> tuple[Loop, ...]:
    looks = looks_of(body, "IDLE")
    return tuple(loop_of(next(looks), "IDLE", fps, idle_poses=FEW_IDLE_POSES) for _ in range(BYSTANDER_LOOKS))


@lru_cache(maxsize=2)
def seated_loops(body: str, fps: float, seats: tuple[SeatSize, ...]) -> tuple[Loop, ...]:
    """Returns a loop for each of these seats, and each has another look."""
    return tuple(loop_of(look, "SIT", fps, seat, FEW_IDLE_POSES) for seat, look in zip(seats, looks_of(body, "SIT")))


def forget() -> None:
    for cached in (loops_for, bystander_loops, seated_loops):
        cached.cache_clear()


def _seated_clip(stage: Stage, size: SeatSize, count: int) -> Pose:
    """The person sits as a figure does, and looks around."""
    seat = Seat(Mark("", np.zeros((1, 3))), size.height * rot.Z, 0.0, size.depth, 0.0)
    pose = sitting_down.seated_pose(stage, seat, sitting_down.standing_place(stage, seat))
    turns = from_degrees(fidget(stage.performer, tau * np.arange(count) / count, 1.0)[2])
    looking = {bone: rot.multiply(pose.rotation(bone), turns[bone]) for bone in (NECK, HEAD)}
    return pose.changed(looking).moved(np.zeros((count, 3)))
