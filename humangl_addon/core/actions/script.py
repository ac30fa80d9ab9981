"""The inputs and the result of directing: beats, gestures and the performance. All are in the figure's model space."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..anim.pose import Pose
from ..body.body import Region
from ..errors import HumanGLError
from ..locomotion.segments import MotionState, Segment
from ..locomotion.styles import NORMAL, Style
from ..math.arrays import Matrices, ModelVectors
from ..pose.stored_poses import StoredPose
from ..world.marks import Mark
from ..world.world import Footprint

# These beats go to their mark and get onto it.
SEATING_KINDS = ("SIT", "LIE")
# Two figures do these beats together, and each has the beat in its own list.
SHARED_KINDS = ("GIVE", "SHAKE_HANDS", "WALK_WITH")
# These beats always move their target. A Sit may move a chair too.
PROP_KINDS = ("PICK_UP", "OPEN")
# With a figure as their target, these beats use the place where that figure is at the time.
FOLLOWING_KINDS = ("WALK", "RUN", "TURN")


@dataclass(frozen=True)
class Clip:
    """A capture that has been fitted to the figure. It starts on the origin, facing −Y."""

    poses: Pose
    fps: float


class Arrival(NamedTuple):
    """A place to stand on, and the heading to face there."""

    place: ModelVectors
    heading: float


@dataclass(frozen=True)
class Beat:
    # A key of `drafting.PLANNERS` or of `schedule.DIRECTORS`, or one of `SHARED_KINDS`.
    kind: str
    mark: Mark | None = None
    # At zero, the beat takes its natural time.
    seconds: float = 0.0
    pose: StoredPose | None = None
    clip: Clip | None = None
    # A walk or a run comes to rest on its mark, even if the next beat could flow from it.
    stop: bool = False
    style: Style = NORMAL
    # The beat must end on this frame of the scene. This replaces `seconds`.
    until: int | None = None
    # The name of the figure that is the target, and the index of its beat that this one waits for or shares.
    figure: str = ""
    cue: int | None = None
    # In a shared beat, this figure gives the prop or goes to the other figure.
    leads: bool = True
    # The name of the prop that the beat may move.
    prop: str = ""
    # A walk ends on the first of these that it can get to. The mark then gives only a name.
    arrivals: tuple[Arrival, ...] = ()
    # The figure turns on the spot before it walks, instead of starting in an arc.
    turns_first: bool = False


@dataclass(frozen=True)
class Gesture:
    # A key of `gesture_layer.MAKERS`.
    kind: str
    # The gesture includes both frames. They count from the performance's start, and may lie outside the performance.
    first: int
    last: int
    # (last - first + 1, 3): where the target is on each of those frames.
    target: ModelVectors | None = None
    pose: StoredPose | None = None
    # The arm that makes the gesture. With None, the gesture chooses an arm, and a pose uses the upper body.
    region: Region | None = None
    # The name of a figure or a prop that is scheduled too. Its face or its middle becomes the target.
    subject: str = ""
    # Whether the arms that it moves keep out of the body.
    uses_collision: bool = False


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


class PropTrack(NamedTuple):
    first_frame: int
    # For each frame, the matrix that moves the prop from where the user has put it, in the space that figures share.
    displacements: Matrices


@dataclass(frozen=True)
class Performance:
    clip: Pose
    # The first and the last frame of each beat, from 0. One beat's last is the next one's first.
    spans: list[tuple[int, int]]
    footprints: list[Footprint]
    # The keys are the indexes of beats.
    warnings: dict[int, str] = field(default_factory=dict)
    # The props that the figure moves, by name.
    props: dict[str, PropTrack] = field(default_factory=dict)
