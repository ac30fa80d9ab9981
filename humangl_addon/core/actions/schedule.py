"""Goes through the beats of several figures in the order of time, and resolves their cues and shared beats.

The first pass is a rehearsal, in which each figure goes its way as if it were alone. If any two meet in it, further
passes make them give way. Each pass uses the one before it as a forecast of what is not planned yet.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from math import ceil

from ..errors import HumanGLError
from ..locomotion.trips import come_to_rest
from ..math import rotations as rot
from ..world.dead_ends import NoWay, thing_around
from . import avoidance, going, timing
from .actors import Actor
from .avoidance import Meeting
from .beats import draw_chair, give, open_door, pick_up, put_down, shake_hands, to_a_figure, travel, walk_with
from .drafting import LaterBeatError
from .presence import Presence, sample_step
from .progress import Ensemble, Progress
from .script import FOLLOWING_KINDS, BeatError
from .shot import Shot

MAX_AVOIDING_PASSES = 4
# The discs are larger than the body, so a passing overlap is reported only if it is deeper than this.
MIN_REPORTED_OVERLAP = 0.19  # metres

# These beats have several parts. All other beats of one figure have a planner in `drafting.PLANNERS`.
DIRECTORS: dict[str, Callable[[Ensemble, Progress], None]] = {
    "PICK_UP": pick_up.direct,
    "PUT_DOWN": put_down.direct,
    "OPEN": open_door.direct,
    "SIT": draw_chair.direct,
}
# These get the leading figure first.
SHARED_DIRECTORS: dict[str, Callable[[Ensemble, Progress, Progress], None]] = {
    "GIVE": give.direct,
    "SHAKE_HANDS": shake_hands.direct,
    "WALK_WITH": walk_with.direct,
}


class _Circle(Exception):
    """Each of these figures waits for the next, and the last one waits for the first."""

    def __init__(self, members: Sequence[Progress]) -> None:
        super().__init__()
        self.members = members


def rehearse(actors: Sequence[Actor], bystanders: Sequence[Presence] = ()) -> Ensemble:
    return _planned(Ensemble(actors, bystanders, None))


def schedule(actors: Sequence[Actor], bystanders: Sequence[Presence] = (), rehearsal: Ensemble | None = None) -> Shot:
    """Plans all the figures. `bystanders` only stand in the way. A `rehearsal` of the same figures saves a pass."""
    ensemble = rehearsal or rehearse(actors)
    ensemble.bystanders = bystanders
    passes = [(ensemble, avoidance.meetings(ensemble) if len(actors) + len(bystanders) > 1 else [])]
    while passes[-1][1] and len(passes) <= MAX_AVOIDING_PASSES:
        ensemble = _planned(Ensemble(actors, bystanders, ensemble))
        passes.append((ensemble, avoidance.meetings(ensemble)))
        has_changed = [each.depth for each in passes[-1][1]] != [each.depth for each in passes[-2][1]]
        if not (
            has_changed or any(each.depth > MIN_REPORTED_OVERLAP and not each.is_lasting for each in passes[-1][1])
        ):
            break

    ensemble, meetings = min(passes, key=lambda each: _faults(*each))
    reported = [each for each in meetings if each.is_lasting or each.depth > MIN_REPORTED_OVERLAP]
    # Either figure may be the one that the user wants to change.
    for each in [each for each in reported if each.is_lasting and each.other in ensemble.parts]:
        reported.append(each._replace(figure=ensemble.parts[each.other], other=each.figure.name))
    return Shot(ensemble, [_warning(meeting) for meeting in reported if meeting.figure.spans])


def _faults(ensemble: Ensemble, meetings: Sequence[Meeting]) -> tuple[int, float, float]:
    errors = sum(bool(part.error) for part in ensemble.parts.values())
    return errors, round(sum(each.depth for each in meetings), 3), sum(each.total for each in meetings)


def _planned(ensemble: Ensemble) -> Ensemble:
    for me in ensemble.parts.values():
        if me.state.stride and (me.beat.figure or not travel.flows_from_stride(me.actor.stage, me.state, me.beat)):
            stopping, state = come_to_rest(me.actor.stage, me.state)
            me.commit(timing.on_whole_frames(stopping, me.fps), state)
            me.beat_start = me.frame
    while waiting := [part for part in ensemble.parts.values() if not part.is_done]:
        _advance(ensemble, [min(waiting, key=_right_of_way)])
    _stop_partners_of_failed_figures(ensemble)
    return ensemble


def _right_of_way(me: Progress) -> tuple[bool, int, int]:
    """A figure with a door to open comes first, then the earliest one, and then the one that was added first."""
    opens_a_door = any(beat.kind == "OPEN" for beat in me.actor.beats[len(me.spans) :])
    return not opens_a_door, me.frame, me.actor.stage.variation.seed


def _advance(ensemble: Ensemble, chain: list[Progress]) -> None:
    """Plans the next beat of the last figure in the chain. Each figure before it waits for the one after."""
    me = chain[-1]
    try:
        with _errors_on_rows(me):
            _plan_beat(ensemble, chain)
    except _Circle as circle:
        if circle.members[0] is not me:
            raise
        waits = ", which waits for ".join(f'beat {len(each.spans) + 1} of "{each.name}"' for each in circle.members)
        for each in circle.members:
            each.error = BeatError(
                len(each.spans), f"The beats wait in a circle: {waits}, which waits for the first. Change one"
            )


def _plan_beat(ensemble: Ensemble, chain: list[Progress]) -> None:
    me = chain[-1]
    beat, index = me.beat, len(me.spans)
    if beat.kind in FOLLOWING_KINDS and beat.figure:
        to_a_figure.direct(ensemble, me, partial(_look_ahead, ensemble, chain))
    elif beat.kind == "WAIT" and beat.cue is not None:
        cue, other = beat.cue, _partner(ensemble, me)
        _wait_for(ensemble, chain, other, lambda: len(other.spans) > cue)
        me.rest_until(
            max(other.spans[cue][1], me.deadline if me.deadline is not None and beat.until is None else me.frame)
        )
        me.close_span() if beat.until is None else me.end_beat()
    elif beat.kind in SHARED_DIRECTORS:
        other = _partner(ensemble, me)
        _wait_for(ensemble, chain, other, lambda: len(other.spans) >= (beat.cue or 0))
        if len(me.spans) == index and not me.error:
            _do_together(ensemble, *((me, other) if beat.leads else (other, me)))
    elif beat.kind in DIRECTORS and (beat.prop or beat.kind == "PUT_DOWN"):
        while beat.kind == "PICK_UP" and (holder := ensemble.parts.get(ensemble.props[beat.prop].holder)):
            if holder is me or holder.is_done:
                break
            _step(ensemble, chain, holder)
        DIRECTORS[beat.kind](ensemble, me)
    else:
        going.finish_beat(ensemble, me, beat)


def _do_together(ensemble: Ensemble, leader: Progress, other: Progress) -> None:
    if leader.error or other.error:
        raise _failed(leader if leader.error else other)
    kind, pair = leader.beat.kind, (leader, other)
    is_included = [
        kind == "WALK_WITH" and walk_with.ends_with_next_beat(a, b, a is leader) for a, b in (pair, pair[::-1])
    ]
    with _errors_on_rows(leader, other):
        if len({leader.deadline, other.deadline} - {None}) > 1:
            raise HumanGLError(
                f'"{leader.name}" and "{other.name}" have different times for this beat: clear one of them'
            )
        SHARED_DIRECTORS[kind](ensemble, leader, other)
        end = max(me.frame if me.deadline is None else me.deadline for me in pair)
        for me, includes_next in zip(pair, is_included):
            me.rest_until(end)
            me.end_beat()
            if includes_next:
                me.close_span()


def _partner(ensemble: Ensemble, me: Progress) -> Progress:
    if me.beat.figure not in ensemble.parts:
        raise HumanGLError(f'The beats of "{me.beat.figure}" cannot be done: correct them first')
    return ensemble.parts[me.beat.figure]


def _wait_for(ensemble: Ensemble, chain: list[Progress], other: Progress, is_ready: Callable[[], bool]) -> None:
    while not is_ready():
        if other.is_done:
            raise _failed(other)
        _step(ensemble, chain, other)


def _step(ensemble: Ensemble, chain: list[Progress], other: Progress) -> None:
    if other in chain:
        raise _Circle(chain[chain.index(other) :])
    _advance(ensemble, [*chain, other])


def _look_ahead(ensemble: Ensemble, chain: list[Progress], frame: int) -> Presence:
    """Plans the target figure up to this frame. If it waits for this figure, it stays where it is."""
    me = chain[-1]
    other = ensemble.parts.get(me.beat.figure)
    with suppress(_Circle):
        while other and not other.is_done and other.frame <= frame:
            _step(ensemble, chain, other)
    if other and not other.error:
        return other.presence
    assert me.actor.recorded
    return me.actor.recorded(me.beat.figure)


def _failed(other: Progress) -> HumanGLError:
    return HumanGLError(
        f'Beat {other.error.index + 1 if other.error else 1} of "{other.name}" cannot be done: correct it first'
    )


def _stop_partners_of_failed_figures(ensemble: Ensemble) -> None:
    """A failed figure keeps its last motion. Its partners must keep theirs too, or they would not meet it."""
    failed = [part for part in ensemble.parts.values() if part.error]
    for other in failed:
        for me in (part for part in ensemble.parts.values() if not part.error):
            shared = [
                index
                for index, beat in enumerate(me.actor.beats)
                if beat.kind in SHARED_DIRECTORS and beat.figure == other.name
            ]
            if shared:
                me.error = BeatError(shared[0], str(_failed(other)))
                failed.append(me)


@contextmanager
def _errors_on_rows(*figures: Progress) -> Iterator[None]:
    """Stores an error on the present beat of each figure."""
    indexes = [len(me.spans) for me in figures]
    try:
        yield
    except HumanGLError as error:
        offset, cause = (error.offset, error.error) if isinstance(error, LaterBeatError) else (0, error)
        for me, index in zip(figures, indexes):
            me.error = me.error or _beat_error(me, index + offset, cause)


def _beat_error(me: Progress, index: int, error: HumanGLError) -> BeatError:
    beat, stage = me.actor.beats[index], me.actor.stage
    if isinstance(error, timing.TooLittleTime) and beat.until is not None:
        earliest = beat.until + ceil(error.missing_seconds * me.fps)
        return BeatError(index, f"The beat cannot end on frame {beat.until}: choose frame {earliest} or later")
    if isinstance(error, timing.TooLittleTime) and beat.seconds:
        return BeatError(
            index, f"{error}: it needs at least {ceil((beat.seconds + error.missing_seconds) * 10) / 10:.1f} seconds"
        )
    if not isinstance(error, NoWay):
        return BeatError(index, str(error))
    # A figure whose root is inside low furniture has its feet on top of it.
    place = me.state.place if me.segments else stage.world.floor * rot.Z
    if name := thing_around(stage.world, stage.performer.agent, place):
        return BeatError(index, f'The figure stands inside "{name}": move it to a free place')
    return BeatError(index, str(error), error.way)


def _warning(meeting: Meeting) -> tuple[str, int, str]:
    me = meeting.figure
    frame = meeting.sample * sample_step(me.fps)
    index = next((number for number, (_, end) in enumerate(me.spans) if frame <= end), len(me.spans) - 1)
    return me.name, index, f'"{meeting.other}" is in the same place on frame {frame}: change a mark or the timing'
