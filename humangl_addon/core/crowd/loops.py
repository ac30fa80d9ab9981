"""The few bodies that a crowd is made of, each with one loop of its motion."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from random import Random

import numpy as np

from ..body.color_schemes import random_colors
from ..body.presets import BODIES
from ..body.proportions import Shape
from ..body.shape_presets import random_shape
from ..body.surfaces import Triple
from ..math import cube
from ..math.arrays import ModelVectors
from ..math.headings import forwards
from ..motion import cycles, footing
from ..motion.gaits import GAITS
from ..motion.mover import Mover, Settings
from ..motion.perform import perform
from ..motion.standing import IDLE_PERIOD
from ..motion.track import Track
from ..pose.pose import Pose
from ..pose.skeleton import Skeleton
from .cornering import Sways, sways

PRESET = "ADULT"
BODY = BODIES[PRESET]
# A gait has a pose for every frame, so a high frame rate leaves room for fewer looks.
MOST_LOOKS, MOST_POSES = 32, 1400
# Standing is slow enough to hold each pose for a few frames.
IDLE_POSES = 56
SPEEDS = (0.85, 1.12)


@dataclass(frozen=True)
class Look:
    shape: Shape
    colors: dict[str, Triple]
    speed: float


@dataclass(frozen=True, eq=False)
class Loop:
    look: Look
    # On the spot.
    clip: Pose
    # How long it lasts, and the metres that it covers.
    frames: float
    stride: float

    @cached_property
    def corners(self) -> ModelVectors:
        """(poses, parts, 8, 3)"""
        skeleton = Skeleton.of_shape(BODY, self.look.shape)
        boxes = [joint @ skeleton.box(part) for part, joint in skeleton.joints(self.clip).items()]
        return cube.corners_of(np.stack(boxes, axis=1))

    @cached_property
    def sways(self) -> Sways:
        feet = self.corners[:, [BODY.index[part] for part in BODY.soles]]
        return sways(feet.reshape(len(feet), -1, 3), self.stride / self.frames)


def loop_of(look: Look, motion: str, fps: float) -> Loop:
    """A gait lasts a whole number of frames, so that on each a planted foot goes back as far as the body goes on."""
    mover = Mover(Skeleton.of_shape(BODY, look.shape), Settings(motion, speed=look.speed), IDLE_PERIOD)
    if motion not in GAITS:
        times = np.arange(IDLE_POSES) / IDLE_POSES * mover.duration
        return Loop(look, perform(mover, times, None, None, 0).clip, mover.duration * fps / look.speed, 0.0)
    cycle = cycles.fitted(mover)
    frames = max(round(cycle.period * fps), 2)
    phases, pace = np.arange(frames) / frames, cycle.pace()
    clip = footing.solve(mover.legs, cycle.steady(phases, Track.straight(np.zeros(3), 0), pace.distance))
    return Loop(look, clip.moved(-np.outer(pace.distance(phases), forwards(0.0))), frames, cycle.stride)


@lru_cache(maxsize=3)
def loops_for(motion: str, fps: float) -> tuple[Loop, ...]:
    """The same for every seed, which only deals them out."""
    random, loops = Random(1), list[Loop]()
    while len(loops) < MOST_LOOKS and sum(loop.clip.frame_count for loop in loops) < MOST_POSES:
        look = Look(random_shape(BODY.height, random), random_colors(BODY, random), random.uniform(*SPEEDS))
        loops.append(loop_of(look, motion, fps))
    return tuple(loops)
