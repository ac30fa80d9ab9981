"""One cycle of a motion, on the spot, as a game plays it over and over."""

import numpy as np

from ..pose.skeleton import Skeleton
from . import cycles
from .gaits import GAITS
from .mover import Mover, Settings
from .perform import Take, perform
from .standing import IDLE_PERIOD

# Seconds, at the standard leg's tempo: room for one whole jump and not for two.
JUMP_PERIOD = 2.0
FEWEST_FRAMES = 4


def loop(skeleton: Skeleton, motion: str, fps: float) -> Take:
    """At its natural pace, to the nearest frame. The last frame repeats the first."""
    count = max(round(_period(Mover(skeleton, Settings(motion), 0)) * fps), FEWEST_FRAMES)
    mover = Mover(skeleton, Settings(motion, in_place=True), count / fps)
    return perform(mover, np.arange(count + 1) / fps, None, None, 0)


def _period(mover: Mover) -> float:
    if mover.settings.motion in GAITS:
        return float(cycles.fitted(mover).period)
    return float((IDLE_PERIOD if mover.settings.motion == "IDLE" else JUMP_PERIOD) / mover.tempo)
