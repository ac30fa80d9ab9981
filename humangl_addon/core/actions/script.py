"""The inputs and the result of directing: beats, gestures and the performance. All are in the figure's model space."""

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
    # At zero, the beat takes its natural time.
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
    # The gesture includes both frames. They count from the performance's start, and may lie outside the performance.
    first: int
    last: int
    # (last - first + 1, 3): where the target is on each of those frames.
    target: ModelVectors | None = None
    pose: StoredPose | None = None
    # The arm that makes the gesture. With None, the gesture chooses an arm, and a pose uses the upper body.
    region: Region | None = None


@dataclass(frozen=True)
class PlannedBeats:
    """The result of a beat's planner. It also covers the next beats if they flow from the planner's own."""

    # Each beat has a list of segments, at their natural speed or already close to the beat's given time.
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
