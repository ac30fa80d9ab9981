"""The one table of what a person can walk on. Posing, directing and crowds all use it."""

from dataclasses import dataclass

import numpy as np

# A figure can step this far up or down. Anything higher is a wall or a table, and anything deeper is a drop.
MAX_STEP = 0.45  # leg lengths
# This is the highest kerb or stair. A figure takes a higher step only to reach a mark on another level.
EASY_STEP = 0.27  # metres
# A tall figure finds a higher step easy.
EASY_STEP_SHARE = 0.3  # leg lengths
MAX_SLOPE = np.radians(35)
HEADROOM = 1.02  # figure heights

# A clearance is the distance from the middle of the body to the nearest obstacle or drop.
# A figure needs this much with its shoulders turned.
SQUEEZE_CLEARANCE = 0.9  # half widths
STANDING_CLEARANCE = 1.2  # half widths
# A figure needs this much to swing its arms.
WALKING_CLEARANCE = 1.42  # half widths
# People leave this much if they can (Hackney and others, 2013).
COMFORT_CLEARANCE = 1.7  # half widths
# The navigation grid measures too little clearance for a wider body.
MAX_HALF_WIDTH = 0.34  # metres


@dataclass(frozen=True)
class Agent:
    """The measurements of a body that path finding needs, in metres."""

    headroom: float
    easy_step: float
    max_step: float
    # Half the width across the shoulders and the hanging arms.
    half_width: float

    @classmethod
    def of_body(cls, height: float, leg_length: float, half_width: float) -> "Agent":
        """The heights are rounded, so that bodies of about the same size share the tiles of the grid."""
        max_step = round(MAX_STEP * leg_length, 2)
        easy_step = min(round(max(EASY_STEP, EASY_STEP_SHARE * leg_length), 2), max_step)
        return cls(round(HEADROOM * height, 2), easy_step, max_step, min(half_width, MAX_HALF_WIDTH))

    @property
    def squeeze_clearance(self) -> float:
        return SQUEEZE_CLEARANCE * self.half_width

    @property
    def standing_clearance(self) -> float:
        return STANDING_CLEARANCE * self.half_width

    @property
    def walking_clearance(self) -> float:
        return WALKING_CLEARANCE * self.half_width

    @property
    def comfort_clearance(self) -> float:
        return COMFORT_CLEARANCE * self.half_width
