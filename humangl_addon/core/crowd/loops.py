"""Builds the few looks that a crowd's people share, each with one animation loop."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from random import Random

import numpy as np

from ..actions import quick
from ..actions.quick_plans import QuickMotion
from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.color_schemes import random_colors
from ..body.presets import BODIES
from ..body.proportions import Shape
from ..body.shape_presets import random_shape
from ..body.surfaces import Triple
from ..locomotion.gait_fitting import gait_for
from ..locomotion.gaits import GAIT_NAMES
from ..locomotion.idle import IDLE_PERIOD
from ..locomotion.performer import Performer
from ..locomotion.stage import Stage
from ..math import cube
from ..math.arrays import ModelVectors
from ..world.world import World
from .cornering import Sways, sways

PRESET = "ADULT"
BODY = BODIES[PRESET]
# A gait has a pose for every frame, so a high frame rate leaves room for fewer looks.
MAX_LOOKS = 32
MAX_POSES = 1400  # summed over all loops
# Standing is slow enough to hold each pose for a few frames.
IDLE_POSES = 56  # poses per loop
SPEED_RANGE = (0.85, 1.12)  # factors on the normal speed


@dataclass(frozen=True)
class Look:
    """One variant of a person: a body shape, its colours and a speed factor."""

    shape: Shape
    colors: dict[str, Triple]
    speed: float


@dataclass(frozen=True, eq=False)
class Loop:
    look: Look
    # The clip plays in place.
    clip: Pose
    # One loop lasts this many frames, and covers `stride` metres.
    frames: float
    stride: float

    @cached_property
    def corners(self) -> ModelVectors:
        """The (poses, parts, 8, 3) corners of every box in every pose."""
        skeleton = Skeleton.of_shape(BODY, self.look.shape)
        boxes = [joint @ skeleton.box(part) for part, joint in skeleton.joints(self.clip).items()]
        return cube.corners_of(np.stack(boxes, axis=1))

    @cached_property
    def sways(self) -> Sways:
        feet = self.corners[:, [BODY.index[part] for part in BODY.soles]]
        return sways(feet.reshape(len(feet), -1, 3), self.stride / self.frames)


def loop_of(look: Look, motion: str, fps: float) -> Loop:
    """Bakes the loop for one look.

    A gait lasts a whole number of frames. On each frame, a planted foot then moves back exactly as far as the body
    moves forwards.
    """
    skeleton = Skeleton.of_shape(BODY, look.shape)
    if motion not in GAIT_NAMES:
        stage = Stage(Performer(skeleton), World(), IDLE_POSES / IDLE_PERIOD)
        clip = quick.bake(stage, QuickMotion(motion, True, look.speed), IDLE_POSES).clip
        return Loop(look, clip, IDLE_PERIOD * fps / look.speed, 0.0)
    walk = QuickMotion(motion, speed=look.speed)
    clip = quick.natural_loop(skeleton, walk, fps).clip
    gait = gait_for(Stage(Performer(skeleton), World(), fps), walk.gait_choice)
    return Loop(look, clip, clip.frame_count, 2 * gait.step_length)


@lru_cache(maxsize=3)
def loops_for(motion: str, fps: float) -> tuple[Loop, ...]:
    """Returns the loops of all looks. They are the same for every seed, which only assigns them to people."""
    random, loops = Random(1), list[Loop]()
    while len(loops) < MAX_LOOKS and sum(loop.clip.frame_count for loop in loops) < MAX_POSES:
        look = Look(random_shape(BODY.height, random), random_colors(BODY, random), random.uniform(*SPEED_RANGE))
        loops.append(loop_of(look, motion, fps))
    return tuple(loops)
