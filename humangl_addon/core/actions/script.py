"""What a figure is told to do, and what comes of it. All of it is in the figure's model space."""

from dataclasses import dataclass

from ..anim.pose import Pose
from ..body.body import Region
from ..errors import HumanGLError
from ..locomotion.segments import MotionState, Segment
from ..locomotion.styles import NORMAL, Style
from ..math.arrays import ModelVectors
from ..pose.stored_poses import StoredPose
from ..world.ground import Footprint
from ..world.marks import Mark


@dataclass(frozen=True)
class Clip:
    """A capture that has been fitted to the figure. It starts on the origin, facing −Y."""

    poses: Pose
    fps: float


@dataclass(frozen=True)
class Beat:
    # WALK, RUN, WAIT, TURN, SIT, STAND, JUMP, POSE or CLIP.
    kind: str
    mark: Mark | None = None
    # Zero for as long as it naturally takes.
    seconds: float = 0.0
    pose: StoredPose | None = None
    clip: Clip | None = None
    # A walk or a run comes to rest on its mark, even if the next beat could flow from it.
    stop: bool = False
    style: Style = NORMAL


@dataclass(frozen=True)
class Gesture:
    # WAVE, POINT, LOOK, NOD, REACH or POSE.
    kind: str
    # Counted from the performance's first frame, both included. They may lie outside it.
    first: int
    last: int
    # (last - first + 1, 3): where its object is on each of those frames.
    target: ModelVectors | None = None
    pose: StoredPose | None = None
    # The arm that makes it or, for a pose, the upper body. Unset, it takes the one that suits.
    region: Region | None = None


@dataclass(frozen=True)
class PlannedBeats:
    """What a beat's planner returns. It may take on the next beats too, if they flow from its own."""

    # For each beat, at its natural speed or already near to its given time.
    segments: list[list[Segment]]
    end_state: MotionState


class BeatError(HumanGLError):
    """A beat that cannot be done."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = index


@dataclass(frozen=True)
class Performance:
    clip: Pose
    # The first and the last frame of each beat, from 0. One beat's last is the next one's first.
    spans: list[tuple[int, int]]
    footprints: list[Footprint]
