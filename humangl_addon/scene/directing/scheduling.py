"""Reads directed figures as actors and schedules them. Each figure is read once, and each cast is scheduled once."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from bpy.types import Object

from ...core.actions import schedule
from ...core.actions.actors import Actor, Spans
from ...core.actions.presence import Presence
from ...core.actions.progress import Ensemble
from ...core.actions.script import PROP_KINDS, Gesture
from ...core.actions.shot import Shot
from ...core.anim.pose import Pose
from ...core.errors import HumanGLError
from ...core.locomotion.performer import Performer
from ...core.locomotion.stage import Stage
from ...core.locomotion.variation import Variation
from ..animation import timeline
from ..figure import joint_sockets
from ..figure.figures import data
from ..pose import bake_checks
from . import beat_anchors, crowd_animation, idling, row_links, sketches
from .beat_reading import BeatReader
from .casting import Casting
from .figure_ground import FigureGround

Read = TypeVar("Read")


class RowError(HumanGLError):
    """A beat or a gesture that cannot be done. The message names the row, and `cause` is for the row itself."""

    def __init__(self, row: Any, cause: HumanGLError) -> None:
        number = list(row_links.list_of(row)).index(row) + 1
        super().__init__(
            f"{'Beat' if row_links.is_beat(row) else 'Gesture'} {number}, {row_links.kind_name(row)}: {cause}"
        )
        self.row, self.cause = row, str(cause)


class ReadActor(NamedTuple):
    actor: Actor
    reader: BeatReader
    # A figure from a crowd plays this before its beats.
    earlier: Pose | None


class Scheduler:
    def __init__(self, casting: Casting) -> None:
        self.casting = casting
        # These are kept after an error too, because they know where the figure has looked.
        self.readers: dict[Object, BeatReader] = {}
        self._actors: dict[Object, ReadActor | HumanGLError] = {}
        self._rehearsals: dict[frozenset[Object], Ensemble] = {}
        self._shots: dict[frozenset[Object], Shot] = {}

    def read(self, root: Object) -> ReadActor:
        if root not in self._actors:
            try:
                self._actors[root] = self._read(root)
            except HumanGLError as error:
                self._actors[root] = error
        if isinstance(found := self._actors[root], HumanGLError):
            raise found
        return found

    def rehearse(self, root: Object) -> Ensemble:
        """Plans the figure with only those that it needs, and takes its sketch from that."""
        if (needed := self.casting.needed_by(root)) not in self._rehearsals:
            self._rehearsals[needed] = schedule.rehearse(self._actors_of(needed))
        me = self._rehearsals[needed].parts.get(root.name_full)
        if me and not me.error:
            self.casting.set_sketch(root, sketches.of_rehearsal(me))
        return self._rehearsals[needed]

    def shot_of(self, root: Object) -> Shot:
        """The cast is final only when all its members have new sketches."""
        rehearsed: set[Object] = set()
        while unsure := ({root} if not rehearsed else self.casting.cast_of(root)) - rehearsed:
            for member in unsure:
                self.rehearse(member)
            rehearsed |= unsure
            if self.casting.cast_of(root) in self._shots:
                break
        if (cast := self.casting.cast_of(root)) not in self._shots:
            self._shots[cast] = schedule.schedule(
                self._actors_of(cast), self.casting.standing_by(cast), self._rehearsals.get(cast)
            )
        return self._shots[cast]

    def forget(self, roots: Iterable[Object]) -> None:
        """Reads these figures again, because they aim at a part of a figure that has just been baked."""
        changed = set(roots)
        self.casting.forget_digests(changed)
        self._actors = {root: each for root, each in self._actors.items() if root not in changed}
        self._rehearsals = {cast: each for cast, each in self._rehearsals.items() if changed.isdisjoint(cast)}
        self._shots = {cast: each for cast, each in self._shots.items() if changed.isdisjoint(cast)}

    def _actors_of(self, roots: Iterable[Object]) -> list[Actor]:
        """Leaves out the figures that cannot be read. The order does not depend on the names."""
        actors = []
        for root in roots:
            with suppress(HumanGLError):
                actors.append(self.read(root).actor)
        return sorted(actors, key=lambda actor: (actor.stage.variation.seed, actor.to_shared.tolist()))

    def _read(self, root: Object) -> ReadActor:
        casting, stored = self.casting, data(root)
        figure, scene, first = casting.figures[root], casting.scene, stored.start_frame
        figure.require_whole()
        if not joint_sockets.joints_are_in_sockets(figure):
            raise HumanGLError("The figure's joints have been moved out of their sockets: press Perform")
        poser = bake_checks.require_directable(figure)
        reader = self.readers[root] = BeatReader(FigureGround(casting.scene_set, root, first), poser, casting)
        beats = [_on_row(row, partial(reader.beat, row)) for row in stored.beats]
        for row in stored.gestures:
            _on_row(row, partial(reader.check_gesture, row))
        fps, seed = timeline.frame_rate(scene), casting.scene_set.motion_seeds.seed_of(root)
        earlier, lead_in = crowd_animation.split_at(poser, first, fps) if stored.crowd_part else (None, None)
        doors = (door for door in casting.used_as("OPEN") if "OPEN" not in casting.users[door].get(root, ()))
        actor = Actor(
            Stage(Performer(poser.skeleton), reader.world, fps, Variation(seed)),
            beats,
            root.name_full,
            first,
            reader.to_shared,
            partial(self._gestures, reader),
            lead_in,
            lambda last: idling.end_of(figure, scene, first + last) - first - last,
            {prop.name: prop for prop in reader.props.values()},
            [reader.pieces_of(door) for door in doors],
            partial(self._recorded, root),
        )
        return ReadActor(actor, reader, earlier)

    def _gestures(self, reader: BeatReader, spans: Spans) -> Sequence[Gesture]:
        carried = self.casting.used_as(*PROP_KINDS)
        scheduled = {
            *spans,
            *(prop.name_full for prop in carried if all(user.name_full in spans for user in self.casting.users[prop])),
        }
        rows = data(reader.root).gestures
        return [_on_row(row, partial(reader.gesture, row, gesture_span(row, spans), scheduled)) for row in rows]

    def _recorded(self, root: Object, name: str) -> Presence:
        other = next(row.target for row in data(root).beats if row.target and row.target.name_full == name)
        return self.casting.bystanders.recorded(other)


def gesture_span(row: Any, spans: Spans) -> tuple[int, int]:
    """Returns the gesture's frames for these spans of the beats."""
    source = row_links.timing_row_of(row)
    return beat_anchors.gesture_frames(source, spans.get(source.id_data.name_full))


def _on_row(row: Any, read: Callable[[], Read]) -> Read:
    try:
        return read()
    except HumanGLError as error:
        raise RowError(row, error) from None
