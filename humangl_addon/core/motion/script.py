"""What a figure is told to do, and what comes of it. All of it is in the figure's model space."""

from dataclasses import dataclass

from ..body.body import Region
from ..errors import HumanGLError
from ..math.arrays import ModelVectors
from ..pose.pose import Pose
from ..pose.stored_poses import StoredPose
from ..rigs.actor_motion import ActorMotion
from .ground import Footprint


@dataclass(frozen=True)
class Mark:
    """An object that a beat is about."""

    name: str
    # (points, 3): its origin or, for a curve, its line.
    points: ModelVectors
    # (8, 3): the corners of its bounds, in Blender's order, if it is solid.
    corners: ModelVectors | None = None
    # The names of the meshes that it is made of.
    pieces: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Beat:
    # WALK, RUN, WAIT, TURN, SIT, STAND, JUMP, POSE or CLIP.
    kind: str
    mark: Mark | None = None
    # Zero for as long as it naturally takes.
    seconds: float = 0.0
    pose: StoredPose | None = None
    clip: ActorMotion | None = None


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
