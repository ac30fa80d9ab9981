"""Adds a figure's own motion to its plan: on time, around the others, and flowing into the next beats if it can."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from ..locomotion.stage import Stage
from ..locomotion.styles import NORMAL
from ..math import rotations as rot
from ..math.arrays import ModelVectors
from ..world.marks import Mark
from . import avoidance, drafting
from .drafting import Draft
from .progress import Ensemble, Progress
from .script import SEATING_KINDS, Arrival, Beat
from .seating import tucked_chairs

# A figure that stands this near to an arrival stays as it is.
ARRIVED_DISTANCE = 0.09  # leg lengths
ARRIVED_ANGLE = np.radians(14)
# A figure that has somebody this near to it turns on the spot before it walks.
STARTING_ROOM = 1.0  # leg lengths


def draft_for(ensemble: Ensemble, me: Progress, beats: Sequence[Beat]) -> tuple[Draft, bool]:
    """Drafts the beats from the figure's last frame. Also returns whether the draft keeps clear of the others."""
    moves = tuple((key, None if move is None else move.tobytes()) for key, move in ensemble.moves_for(me).items())
    placed = [_as_it_is_now(ensemble, me, beat) for beat in beats]
    taken = tuple(beat.mark.taken.tobytes() for beat in placed if beat.mark)

    def attempt(pillars: Sequence[ModelVectors], pause: int) -> Draft:
        stage, plans = ensemble.stage_of(me, pillars), me.actor.plans
        key = id(me.state), tuple(map(id, beats)), moves, taken, tuple(each.tobytes() for each in pillars)
        nearest = min((rot.length((each - me.state.place)[..., :2]).min() for each in pillars), default=np.inf)
        first = replace(placed[0], turns_first=bool(nearest < STARTING_ROOM * me.performer.leg_length))
        if first.seconds and first.until is None and pause:
            first = replace(first, until=me.frame + me.frames_in(first.seconds))
        known: Draft | None
        start, _, _, known = plans.get(key, (None,) * 4)
        if known is None or (known.is_timed and start != me.frame + pause):
            known = drafting.draft(stage, me.state, me.frame + pause, [first, *placed[1:]])
            if not pause:
                # The state and the beats are kept too, so that their ids stay theirs.
                plans[key] = me.frame, me.state, beats, known
        return known.delayed(stage, me.state, pause)

    if beats[0].kind == "WAIT":
        return attempt((), 0), True
    return avoidance.clear_draft(ensemble, me, attempt)


def crowded_stage(
    ensemble: Ensemble, me: Progress, without: Sequence[str] = (), partner: Progress | None = None
) -> Stage:
    """Returns the stage on which the figure chooses where to stand. Those who stay in their places are solid on it."""
    return ensemble.stage_without(me, without, avoidance.standing_figures(ensemble, me, partner))


def finish_beat(ensemble: Ensemble, me: Progress, beat: Beat) -> None:
    """Does `beat` as the last part of the figure's present beat."""
    commit_beats(me, draft_for(ensemble, me, with_later_beats(ensemble, me, beat))[0])


def commit_beats(me: Progress, draft: Draft) -> None:
    for segments in draft.by_beat:
        me.commit(segments, draft.end_state if segments is draft.by_beat[-1] else None)
        me.close_span()
    if draft.warning:
        me.warnings[len(me.spans) - 1] = draft.warning


def with_later_beats(ensemble: Ensemble, me: Progress, beat: Beat) -> list[Beat]:
    """Returns the beat, and the figure's later beats up to the first that needs another figure or a prop."""

    def is_plain(later: Beat) -> bool:
        if later.kind == "SIT" and later.prop:
            return not tucked_chairs.is_at_a_table(ensemble.stage_of(me), _as_it_is_now(ensemble, me, later))
        return later.kind in drafting.PLANNERS and not later.figure

    return [beat, *takewhile(is_plain, me.actor.beats[len(me.spans) + 1 :])]


def go(ensemble: Ensemble, me: Progress, beat: Beat) -> None:
    """Does `beat` as one part of the figure's present beat."""
    draft = draft_for(ensemble, me, [beat])[0]
    me.commit(draft.segments, draft.end_state)


def approach(ensemble: Ensemble, me: Progress, name: str, arrivals: Sequence[Arrival], until: int | None) -> None:
    """Walks to the first of the arrivals that the figure can get to. `name` is what it goes to."""
    distance, angle = rot.length(arrivals[0].place - me.state.place), rot.wrap(arrivals[0].heading - me.state.heading)
    if me.state.posture or distance > ARRIVED_DISTANCE * me.performer.leg_length or abs(angle) > ARRIVED_ANGLE:
        go(ensemble, me, walk_to(me, name, arrivals, until))
    me.rest_until(me.frame if until is None else until)


def walk_to(me: Progress, name: str, arrivals: Sequence[Arrival], until: int | None) -> Beat:
    style = NORMAL if me.beat.style.is_backwards else me.beat.style
    return Beat("WALK", Mark(name, arrivals[0].place[None]), style=style, until=until, arrivals=tuple(arrivals))


def before_deadline(me: Progress, frames: int) -> int | None:
    return None if me.deadline is None else me.deadline - frames


def moved_mark(ensemble: Ensemble, me: Progress, mark: Mark) -> Mark:
    """Returns the mark where it is now. A figure may have moved it."""
    for pieces, matrix in ensemble.moves_for(me).items():
        if matrix is not None and mark.pieces and mark.pieces <= pieces:
            return mark.moved(matrix)
    return mark


def _as_it_is_now(ensemble: Ensemble, me: Progress, beat: Beat) -> Beat:
    if beat.mark is None:
        return beat
    mark = moved_mark(ensemble, me, beat.mark)
    if beat.kind in SEATING_KINDS:
        others = (part for part in ensemble.parts.values() if part is not me)
        seats = [me.actor.local(points) for part in others for points, leaves in part.seats if leaves > me.frame]
        mark = replace(mark, taken=np.concatenate([mark.taken, *seats]))
    return replace(beat, mark=mark)
