"""Walk, Run and Turn with a figure as their target. They use the place where that figure is at the time."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice, product

import numpy as np

from ...errors import HumanGLError
from ...locomotion.gait_fitting import estimated_gait
from ...locomotion.gaits import GAIT_NAMES
from ...locomotion.segments import total_seconds
from ...math import rotations as rot
from ...math.arrays import ModelVectors
from ...math.headings import heading_of
from ...world.marks import Mark
from .. import going
from ..drafting import Draft
from ..handling import stances
from ..presence import DISC_RADII, SAMPLE_RATE, Presence, sample_step
from ..progress import Ensemble, Progress
from ..stretches import MAX_ENTRIES, gait_choice_of

# Two people talk with their hips this far apart. The legs of a seated one add to that.
TALKING_DISTANCE = 0.58  # share of their mean height
DISTANCES = (1.0, 1.25, 0.85, 1.6)  # talking distances
BEARINGS = np.radians(np.arange(-157.5, 181, 22.5))
# The figure would rather stand in front of the other than take the shortest way.
BEARING_COST = 0.16  # for each radian
# A figure stands still if its hips move less than this in half a second.
STILL_DISTANCE = 0.06  # metres
# The beat is planned again, up to this many times, if the other figure has moved this far by the time that it ends.
MAX_ROUNDS = 4
MOVED_DISTANCE = 0.1  # metres

# It plans the other figure up to a frame, as far as that is possible, and returns where that figure is.
LookAhead = Callable[[int], Presence]


def direct(ensemble: Ensemble, me: Progress, look_ahead: LookAhead) -> None:
    """If the other figure is walking when this one would arrive, this one goes to where the other stops."""
    beat, step, other = me.beat, sample_step(me.fps), ensemble.parts.get(me.beat.figure)
    is_walk = beat.kind in GAIT_NAMES
    if is_walk and other and not other.is_done and other.beat.kind in GAIT_NAMES and other.beat.figure == me.name:
        going.commit_beats(me, _walk_halfway(ensemble, me, other.presence))
        return
    distance = float(rot.length(me.actor.local(look_ahead(me.frame).at(me.frame // step)[0]) - me.state.place))
    seconds = distance / estimated_gait(me.performer, gait_choice_of(beat)).speed / 2 if is_walk else 0.0
    frame = me.frame + me.frames_in(seconds) if me.deadline is None else me.deadline
    for _ in range(MAX_ROUNDS):
        if is_walk and me.deadline is None:
            frame = _next_stop(look_ahead, frame, step)
        target = look_ahead(frame).over(frame // step, frame // step)
        hips = me.actor.local(target.points[0, 0])
        if is_walk:
            draft = _walk_up_to(ensemble, me, target, hips, me.actor.local_heading(target.headings[0]))
        else:
            draft = going.draft_for(ensemble, me, [replace(beat, mark=Mark(beat.figure, hips[None]))])[0]
        end = max(me.frame + me.frames_in(total_seconds(draft.segments)), frame if is_walk else me.frame)
        planned = [part.frame for part in ensemble.parts.values()]
        if rot.length(look_ahead(end).at(end // step)[0] - target.points[0, 0]) >= MOVED_DISTANCE:
            frame = end
        # Looking ahead may have planned new motion, which the draft has not given way to.
        elif planned == [part.frame for part in ensemble.parts.values()]:
            break
    me.commit(draft.segments, draft.end_state)
    me.rest_until(end)
    me.close_span()


def _next_stop(look_ahead: LookAhead, frame: int, step: int) -> int:
    """Returns the first frame, from this one on, after which the figure stands still for a moment."""
    moment = SAMPLE_RATE // 2
    while True:
        presence = look_ahead(frame + 2 * moment * step)
        hips = presence.over(frame // step, max(presence.last, frame // step) + moment).points[:, 0]
        later = int((rot.length(hips[moment:] - hips[:-moment]) < STILL_DISTANCE).argmax())
        if not later:
            return frame
        frame = (frame // step + later) * step


def _walk_halfway(ensemble: Ensemble, me: Progress, other: Presence) -> Draft:
    """Two figures that walk to each other meet in the middle."""
    hips = me.actor.local(other.points[-1, 0])
    towards = (me.state.place - hips) * (1, 1, 0)
    onwards = max(float(rot.length(towards)) - _talking_distance(me, other), 0) / 2
    return _walk_up_to(ensemble, me, other, hips + onwards * rot.unit(towards), float(heading_of(towards)))


def _walk_up_to(ensemble: Ensemble, me: Progress, other: Presence, hips: ModelVectors, front: float) -> Draft:
    distance, name = _talking_distance(me, other), me.beat.figure
    offsets = [
        (front + turn, share * distance, BEARING_COST * abs(turn) + abs(share - 1))
        for turn, share in product(BEARINGS, DISTANCES)
    ]
    discs, room = me.actor.local(other.points[-1]), other.radii + 1.6 * me.presence.outer_radius
    places = stances.around(
        going.crowded_stage(ensemble, me, (), ensemble.parts.get(name)), me.state.place, hips, offsets
    )
    free = (each for each in places if (rot.length((discs - each.place)[:, :2]) > room).all())
    if not (arrivals := tuple(islice(free, MAX_ENTRIES))):
        raise HumanGLError(f'There is no free place near "{name}": make more room there')
    walk = replace(going.walk_to(me, name, arrivals, me.deadline), kind=me.beat.kind)
    return going.draft_for(ensemble, me, [walk])[0]


def _talking_distance(me: Progress, other: Presence) -> float:
    return float(TALKING_DISTANCE * (me.performer.agent.headroom + other.radii[1] / DISC_RADII[1]) / 2)
