"""The inputs of the schedule: figures with their beats, and the props that they move.

Each figure plans in its own model space. The space that all of them share is the world, in metres.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..anim.pose import Pose
from ..locomotion.gait_fitting import GaitChoice
from ..locomotion.segments import MotionState
from ..locomotion.stage import Stage
from ..math import rotations as rot
from ..math.arrays import ArrayLike, Matrices, ModelMatrices, ModelVectors, Vectors
from ..math.channels import transform_points
from ..math.headings import forwards, heading_of
from .layers import joining
from .presence import Presence
from .script import Beat, Gesture

# A figure whose root is in the air starts on a mesh that is at most this far below it.
MAX_START_DROP = 3  # figure heights

# Each figure's name gives the first and the last frame of each of its beats, in the scene's frames.
Spans = Mapping[str, Sequence[tuple[int, int]]]


@dataclass(frozen=True, eq=False)
class Prop:
    """An object that a figure may move, as the user has put it in the shared space."""

    name: str
    # The names of the mesh objects that it is made of.
    pieces: frozenset[str]
    origin: Vectors
    # Most chairs are never moved, so the mesh is read only when it is needed.
    read_triangles: Callable[[], Vectors]

    @cached_property
    def triangles(self) -> Vectors:
        return self.read_triangles()


@dataclass(frozen=True, eq=False)
class Actor:
    stage: Stage
    beats: Sequence[Beat]
    name: str = ""
    first_frame: int = 0
    to_shared: Matrices = field(default_factory=lambda: np.eye(4))
    # Gestures move with their beats, so they are read once the beats have their frames.
    gestures: Callable[[Spans], Sequence[Gesture]] = lambda _spans: ()
    # A motion that the figure is already in, from one frame before its start.
    lead_in: Pose | None = None
    # It gets the last frame of the beats and gestures, from 0, and returns how many frames of idling follow.
    idle_frames: Callable[[int], int] = lambda _last: 0
    props: Mapping[str, Prop] = field(default_factory=dict)
    # The pieces of each door that another figure opens. The figure plans its way as if they were open.
    doors_of_others: Sequence[frozenset[str]] = ()
    # It gets the name of a target figure that is not scheduled, and returns what that figure plays.
    recorded: Callable[[str], Presence] | None = None
    # The schedule may go through the beats several times. This keeps the plans that it can use again.
    plans: dict[Hashable, Any] = field(default_factory=dict)

    @cached_property
    def entry(self) -> joining.Entry | None:
        return joining.Entry.after(self.stage, self.lead_in.frames(slice(2))) if self.lead_in and self.beats else None

    @cached_property
    def first_state(self) -> MotionState:
        world, performer = self.stage.world, self.stage.performer
        world.choose_floor(performer.leg_length, MAX_START_DROP * performer.agent.headroom)
        if self.entry:
            return self.entry.state(self.stage, GaitChoice())
        return self.stage.standing_at(world.heights(world.floor * rot.Z, performer.leg_length) * rot.Z, 0.0)

    @cached_property
    def to_model(self) -> Matrices:
        return np.linalg.inv(self.to_shared)

    def shared(self, points: ModelVectors) -> Vectors:
        return transform_points(self.to_shared, points)

    def local(self, points: Vectors) -> ModelVectors:
        return transform_points(self.to_model, points)

    def local_heading(self, heading: ArrayLike) -> float:
        return float(heading_of(self.to_model[:3, :3] @ forwards(heading)))

    def shared_heading(self, heading: float) -> float:
        return float(heading_of(self.to_shared[:3, :3] @ forwards(heading)))

    def local_move(self, displacement: Matrices) -> ModelMatrices:
        return np.asarray(self.to_model @ displacement @ self.to_shared)

    def shared_move(self, displacement: ModelMatrices) -> Matrices:
        return np.asarray(self.to_shared @ displacement @ self.to_model)
