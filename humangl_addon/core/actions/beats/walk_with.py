"""The Walk With beat: two figures walk side by side, to the mark of the next Walk in either list, or straight on."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...errors import HumanGLError
from ...locomotion.gait_fitting import estimated_gait
from ...locomotion.gaits import GAIT_NAMES
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import ModelVectors
from ...math.headings import forwards, heading_of, leftwards
from ...world.marks import Mark
from .. import going
from ..presence import sample_step
from ..progress import Ensemble, Progress
from ..script import Arrival, Beat
from ..stretches import flowing_stretches, gait_choice_of, line_length

# The hips of the two figures are this far apart.
GAP = 1.32  # their two outer radii
# Without a mark or a time they go this far, if there is room.
DEFAULT_DISTANCE = 5.0  # leg lengths
MIN_DISTANCE = 1.0  # leg lengths
STARTING_AND_STOPPING_TIME = 2.0  # seconds, with a turn
ROOM_SAMPLE_SPACING = 0.1  # leg lengths
# A companion that starts this far from its side of the way goes there first.
MAX_START_OFFSET = 0.7  # gaps
# The companion passes a point beside the guide at the same time as the guide, each time that it has gone this far.
WAYPOINT_SPACING = 2.2  # leg lengths
SIDESTEP = 0.45  # leg lengths
SIDESTEP_BEARINGS = np.radians([90, -90, 45, -45, 180])
# A companion that is slower than this sets the pace.
MIN_SPEED_RATIO = 0.93  # share of the guide's speed


def direct(ensemble: Ensemble, leader: Progress, other: Progress) -> None:
    guide, companion = (other, leader) if _next_walk(other) and not _next_walk(leader) else (leader, other)
    for me in (guide, companion):
        if me.state.posture:
            going.go(ensemble, me, Beat("STAND"))
    gap = GAP * (guide.presence.outer_radius + companion.presence.outer_radius)
    until = min((each.deadline for each in (guide, companion) if each.deadline is not None), default=None)
    stage, later = going.crowded_stage(ensemble, guide, (), companion), _next_walk(guide)
    walk = Beat("WALK", style=leader.beat.style)
    speed = min(estimated_gait(me.performer, gait_choice_of(later or walk)).speed for me in (guide, companion))
    if later:
        walk = replace(later, stop=True)
    else:
        longest = (
            DEFAULT_DISTANCE * guide.performer.leg_length if until is None else _distance_until(guide, until, speed)
        )
        walk = replace(walk, mark=_mark_ahead(stage, guide, companion, gap, longest))
    line = flowing_stretches(stage, guide.state, [walk])[0].line
    side = _line_up(
        ensemble, guide, companion, guide.actor.shared_heading(float(heading_of(line[0] - guide.state.place))), gap
    )
    start = max(guide.frame, companion.frame)
    for me in (guide, companion):
        me.rest_until(start)
    if until is not None:
        walk = replace(walk, until=until)
        if not later:
            # Getting side by side has used some of the time.
            onwards = line[-1] - guide.state.place
            share = min(_distance_until(guide, until, speed) / float(rot.length(onwards)), 1)
            walk = replace(walk, mark=Mark(companion.name, (guide.state.place + share * onwards)[None]))
    elif not walk.seconds and speed < MIN_SPEED_RATIO * estimated_gait(guide.performer, gait_choice_of(walk)).speed:
        walk = replace(walk, seconds=line_length(guide.state.place, line) / speed + STARTING_AND_STOPPING_TIME)
    going.go(ensemble, guide, walk)
    _keep_beside(ensemble, companion, guide, replace(walk, seconds=0.0, until=None), side * gap)
    end = max(guide.frame, companion.frame)
    for me in (guide, companion):
        me.rest_until(end)


def ends_with_next_beat(me: Progress, you: Progress, is_leader: bool) -> bool:
    """Returns whether the two walk to the mark of this figure's next beat, which then has nothing left to do."""
    own, theirs = _next_walk(me), _next_walk(you)
    return bool(own and own.mark and (is_leader or not (theirs and theirs.mark) or theirs.mark.name == own.mark.name))


def _next_walk(me: Progress) -> Beat | None:
    following = me.actor.beats[len(me.spans) + 1 : len(me.spans) + 2]
    return next((beat for beat in following if beat.kind in GAIT_NAMES and beat.mark and not beat.figure), None)


def _distance_until(me: Progress, frame: int, speed: float) -> float:
    seconds = (frame - me.frame) / me.fps - STARTING_AND_STOPPING_TIME
    return max(speed * seconds, MIN_DISTANCE * me.performer.leg_length)


def _mark_ahead(stage: Stage, guide: Progress, companion: Progress, gap: float, distance: float) -> Mark:
    """Chooses the direction with most room for two. Two figures that stand together go off at a right angle."""
    leg, start = guide.performer.leg_length, guide.state.place
    apart = guide.actor.local(companion.actor.shared(companion.state.place)) - start
    across = float(heading_of(apart)) + np.pi / 2 * np.array([1, -1])
    across = across[np.argsort(np.abs(rot.wrap(across - guide.state.heading)).round(2), kind="stable")]
    headings = np.concatenate(
        [across if rot.length(apart) < 2 * gap else [], guide.state.heading + np.pi * np.arange(16) / 8]
    )
    steps = np.arange(MIN_DISTANCE * leg / 2, max(distance, MIN_DISTANCE * leg) + rot.TINY, ROOM_SAMPLE_SPACING * leg)
    runs = []
    for heading in headings:
        lane = start + np.outer(steps, forwards(heading))
        beside = lane + np.copysign(gap, apart @ leftwards(heading)) * leftwards(heading)
        is_tight = stage.paths.clearances(np.array([lane, beside])).min(0) < guide.performer.agent.walking_clearance
        # A figure that stands on a mesh stays on meshes, because the level floor around them cannot be seen.
        below = stage.world.raycast(np.concatenate([start[None], lane, beside]) + leg * rot.Z, -rot.Z).distances
        is_tight |= np.isfinite(below[0]) & np.isinf(below[1:].reshape(2, -1)).any(0)
        runs.append(steps[is_tight].min(initial=steps[-1] + leg / 2) - leg / 2)
    if max(runs) < MIN_DISTANCE * leg / 2:
        raise HumanGLError("There is no room for two to walk straight on: add a Walk to a mark after this beat")
    best = int(np.argmax(np.array(runs) >= 0.8 * max(runs)))
    return Mark(companion.name, (start + runs[best] * forwards(headings[best]))[None])


def _line_up(ensemble: Ensemble, guide: Progress, companion: Progress, heading: float, gap: float) -> int:
    """Brings the companion beside the guide, if it is not there. Returns 1 for the left side, or else −1."""
    place, facing = companion.actor.local(guide.actor.shared(guide.state.place)), companion.actor.local_heading(heading)
    side = 1 if (companion.state.place - place) @ leftwards(facing) > 0 else -1
    if rot.length(place + side * gap * leftwards(facing) - companion.state.place) > MAX_START_OFFSET * gap:
        arrivals = _places_beside(going.crowded_stage(ensemble, companion, (), guide), place, facing, side * gap)
        # If the guide is in the way to all of those places, the companion stays behind and catches up.
        staying = Arrival(companion.state.place, facing)
        reachable = next((each for each in arrivals if _has_a_clear_way(ensemble, companion, guide, each)), staying)
        going.approach(ensemble, companion, guide.name, [reachable], None)
        side = 1 if (companion.state.place - place) @ leftwards(facing) > 0 else -1
    return side


def _has_a_clear_way(ensemble: Ensemble, me: Progress, guide: Progress, arrival: Arrival) -> bool:
    try:
        return going.draft_for(ensemble, me, [going.walk_to(me, guide.name, [arrival], None)])[1]
    except HumanGLError:
        return False


def _places_beside(stage: Stage, place: ModelVectors, heading: float, offset: float) -> list[Arrival]:
    """Returns the free places beside a figure, on the side of the offset first, and then those behind it."""
    bearings = np.sign(offset) * np.radians([90, 120, -90, 150, -120, 180])
    places = place + abs(offset) * np.where(np.abs(bearings) > np.pi / 2, 1.2, 1)[:, None] * forwards(
        heading + bearings
    )
    places[:, 2] = stage.world.heights(places, stage.performer.leg_length)
    has_room = stage.paths.clearances(places) >= stage.performer.agent.standing_clearance
    return [Arrival(each, heading) for each in places[has_room]]


def _keep_beside(ensemble: Ensemble, me: Progress, guide: Progress, walk: Beat, offset: float) -> None:
    """Walks beside the guide's planned way, in time with it. Where that fails, the companion follows as it can."""
    stage, step, leg = going.crowded_stage(ensemble, me, (), guide), sample_step(me.fps), me.performer.leg_length
    way = guide.presence.over(me.frame // step, guide.frame // step)
    floors = (
        me.actor.local(way.points[:, 0]) - guide.performer.skeleton.offset(guide.performer.skeleton.body.top)[2] * rot.Z
    )
    travel = np.cumsum(rot.length(np.diff(floors[:, :2], axis=0, prepend=floors[:1, :2])))
    end, heading = me.actor.local(guide.actor.shared(guide.state.place)), me.actor.local_heading(way.headings[-1])
    if not (arrivals := _places_beside(stage, end, heading, offset)):
        raise HumanGLError(f'There is no room for "{me.name}" beside "{guide.name}" at the end of their way')
    beats = []
    for distance in np.linspace(0, travel[-1], round(travel[-1] / (WAYPOINT_SPACING * leg)) + 1)[1:-1]:
        before, row, after = np.searchsorted(travel, distance + leg / 2 * np.array([-1, 0, 1])).clip(0, len(travel) - 1)
        point = floors[row] + offset * leftwards(heading_of(floors[after] - floors[before]))
        point[2] = stage.world.heights(point, leg)
        if stage.paths.clearances(point) >= me.performer.agent.walking_clearance:
            beats.append(
                replace(walk, mark=Mark(guide.name, point[None]), stop=False, until=int(way.first + row) * step)
            )
    last = replace(walk, mark=Mark(guide.name, end[None]), arrivals=tuple(arrivals))
    beats.append(replace(last, until=guide.frame))
    while beats:
        try:
            draft, is_clear = going.draft_for(ensemble, me, beats)
        except HumanGLError:
            # The companion cannot be at the first point in time, so it catches up by a later one.
            beats = beats[1:]
            continue
        if not is_clear:
            break
        me.commit(draft.segments, draft.end_state)
        if not (beats := beats[len(draft.by_beat) :]):
            return
    _make_room(ensemble, me, last)
    going.go(ensemble, me, last)


def _make_room(ensemble: Ensemble, me: Progress, walk: Beat) -> None:
    """Steps aside first if only that clears the walk, as when a carried prop would swing into a bystander."""
    if me.state.stride or going.draft_for(ensemble, me, [walk])[1]:
        return
    stage = going.crowded_stage(ensemble, me)
    for bearing in SIDESTEP_BEARINGS:
        place = me.state.place + SIDESTEP * me.performer.leg_length * forwards(me.state.heading + bearing)
        if stage.paths.clearances(place) < me.performer.agent.standing_clearance:
            continue
        step = going.walk_to(me, me.name, [Arrival(place, me.state.heading)], None)
        with suppress(HumanGLError):
            if going.draft_for(ensemble, me, [replace(step, stop=True), walk])[1]:
                going.go(ensemble, me, step)
                return
