"""Holds what the schedule has planned so far, for each figure and for all of them together."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..locomotion.segments import MotionState, Segment, total_seconds
from ..locomotion.stage import Stage
from ..math.arrays import ModelMatrices, ModelVectors
from ..world.changed_world import ChangedWorld
from . import presence, timing
from .actors import Actor
from .handling.grips import HeldProp
from .handling.prop_motion import PropMotion
from .layers.hand_layer import HandKey
from .postures import HeldPosture, Lying, resting
from .presence import Presence
from .script import Beat, BeatError, Gesture


class Progress:
    """One figure's plan so far. Its frames are the scene's."""

    def __init__(self, actor: Actor) -> None:
        self.actor, self.name, self.performer, self.fps = actor, actor.name, actor.stage.performer, actor.stage.fps
        self.state, self.frame, self.beat_start = actor.first_state, actor.first_frame, actor.first_frame
        self.segments: list[Segment] = []
        self.spans: list[tuple[int, int]] = []
        self.warnings: dict[int, str] = {}
        self.error: BeatError | None = None
        # The left hand's keys, and the right hand's.
        self.hand_keys: tuple[list[HandKey], list[HandKey]] = [], []
        # The props in its hands, with the newest last.
        self.held: list[HeldProp] = []
        self.glances: list[Gesture] = []
        # Each seat's points in the shared space, and the frame on which the figure leaves it.
        self.seats: list[tuple[ModelVectors, float]] = []
        self._presence: Presence | None = None
        self._unsampled = [self.sampler([resting(actor.stage, self.state, 1 / self.fps)], self.frame)]

    @property
    def is_done(self) -> bool:
        return bool(self.error) or len(self.spans) == len(self.actor.beats)

    @property
    def beat(self) -> Beat:
        """The beat that is planned next."""
        return self.actor.beats[len(self.spans)]

    @property
    def deadline(self) -> int | None:
        """The frame on which that beat must end, if it has a given time."""
        if self.beat.until is None and self.beat.seconds:
            return self.beat_start + max(self.frames_in(self.beat.seconds), 1)
        return self.beat.until

    @property
    def seated(self) -> HeldPosture | None:
        posture = self.state.posture
        return posture if isinstance(posture, HeldPosture) and posture.seat and not isinstance(posture, Lying) else None

    @property
    def free_sides(self) -> list[int]:
        """The hands that hold nothing. 0 is the left one."""
        return [side for side in (0, 1) if not any(side in held.grip.sides for held in self.held)]

    @property
    def presence(self) -> Presence:
        """It is sampled only when it is needed, because a figure that is alone has no use for it."""
        if self._presence is None:
            self._presence = self._unsampled.pop(0)()
        while self._unsampled:
            self._presence = self._presence.followed_by(self._unsampled.pop(0)())
        return self._presence

    def sampler(self, segments: Sequence[Segment], frame: int) -> Callable[[], Presence]:
        """Returns a function that samples the segments, with the props that the figure holds now."""
        carrying = [side for side in (0, 1) if side not in self.free_sides]
        return partial(
            presence.of_segments, self.name, self.actor.stage, self.actor.to_shared, segments, frame, carrying
        )

    def frames_in(self, seconds: float) -> int:
        return round(seconds * self.fps)

    def commit(self, segments: Sequence[Segment], state: MotionState | None = None) -> None:
        """Adds segments that together take a whole number of frames."""
        last = self.frame + self.frames_in(total_seconds(segments))
        timing.require_duration((last - self.actor.first_frame) / self.fps, self.fps)
        if state and state.posture is not self.state.posture:
            self.seats = [(points, min(leaves, self.frame)) for points, leaves in self.seats]
            if isinstance(state.posture, HeldPosture) and state.posture.seat:
                self.seats.append((self.actor.shared(state.posture.occupied_points()), np.inf))
        self.segments += segments
        self._unsampled.append(self.sampler(segments, self.frame))
        self.frame, self.state = last, state or self.state

    def rest_until(self, frame: int) -> None:
        if frame > self.frame:
            self.commit([resting(self.actor.stage, self.state, (frame - self.frame) / self.fps)])

    def end_beat(self) -> None:
        """Ends the beat on its deadline, if it has one."""
        deadline = self.frame if self.deadline is None else self.deadline
        if self.frame > deadline:
            raise timing.TooLittleTime((self.frame - deadline) / self.fps)
        self.rest_until(deadline)
        self.close_span()

    def close_span(self) -> None:
        self.spans.append((self.beat_start, self.frame))
        self.beat_start = self.frame

    def glance(self, first: int, last: int, subject: str = "", point: ModelVectors | None = None) -> None:
        """Turns the head to another figure or to a point, on these frames."""
        target, start = None if point is None else np.tile(point, (last - first + 1, 1)), self.actor.first_frame
        self.glances.append(Gesture("GLANCE", first - start, last - start, target, subject=subject))


class Ensemble:
    """The plans of all the figures and props in one pass through the beats."""

    def __init__(self, actors: Sequence[Actor], bystanders: Sequence[Presence], forecast: "Ensemble | None") -> None:
        """The `forecast` is the pass before this one. Without it, each figure goes its way as if it were alone."""
        self.parts = {actor.name: Progress(actor) for actor in actors}
        self.props = {name: PropMotion(prop) for actor in actors for name, prop in actor.props.items()}
        self.bystanders, self.forecast = bystanders, forecast
        self.pass_number: int = forecast.pass_number + 1 if forecast else 0

    def moves_for(self, me: Progress) -> dict[frozenset[str], ModelMatrices | None]:
        """Returns how the set has changed by the time of this figure's next beat."""
        moves: dict[frozenset[str], ModelMatrices | None] = dict.fromkeys(me.actor.doors_of_others)
        for name, motion in self.props.items():
            pieces = motion.prop.pieces
            if self.forecast and pieces in moves and not motion.phases:
                motion = self.forecast.props[name]
            if motion.phases:
                moves[pieces] = None if motion.holder else me.actor.local_move(motion.displacement)
        return moves

    def stage_of(self, me: Progress, pillars: Sequence[ModelVectors] = ()) -> Stage:
        return self.stage_without(me, (), pillars)

    def stage_without(self, me: Progress, names: Sequence[str], pillars: Sequence[ModelVectors] = ()) -> Stage:
        """Returns the figure's stage with these props left out."""
        stage, moves = me.actor.stage, self.moves_for(me) | {self.props[name].prop.pieces: None for name in names}
        return replace(stage, world=ChangedWorld(stage.world, moves, pillars)) if moves or pillars else stage
