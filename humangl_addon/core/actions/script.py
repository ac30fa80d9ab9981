"""The inputs and the result of directing: beats, gestures and the performance. All are in the figure's model space."""

from dataclasses import dataclass, field

from ..anim.pose import Pose
from ..body.body import Region
from ..errors import HumanGLError
from ..locomotion.segments import MotionState, Segment
from ..locomotion.styles import NORMAL, Style
from ..math.arrays import ModelVectors
from ..pose.stored_poses import StoredPose
from ..world.marks import Mark
from ..world.world import Footprint

# These beats go to their mark and get onto it.
SEATING_KINDS = ("SIT", "LIE")


@dataclass(frozen=True)
class Clip:
    """A capture that has been fitted to the figure. It starts on the origin, facing −Y."""

    poses: Pose
    fps: float


@dataclass(frozen=True)
class Beat:
    # WALK, RUN, WAIT, TURN, SIT, LIE, STAND, JUMP, POSE or CLIP.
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
    # The last of these beats has a problem that does not stop it.
    warning: str = ""


class BeatError(HumanGLError):
    """A beat that cannot be done. If it found no way, `way` has the points of the floor up to where that ends."""

    def __init__(self, index: int, cause: str, way: ModelVectors | None = None) -> None:
        super().__init__(cause)
        self.index, self.way = index, way


@dataclass(frozen=True)
class Performance:
    clip: Pose
    # The first and the last frame of each beat, from 0. One beat's last is the next one's first.
    spans: list[tuple[int, int]]
    footprints: list[Footprint]
    # Both have the indexes of beats as their keys. A place has the hips on a seat, or points along a lying body.
    warnings: dict[int, str] = field(default_factory=dict)
    places: dict[int, ModelVectors] = field(default_factory=dict)
