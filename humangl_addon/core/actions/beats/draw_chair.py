"""The Sit beat on a chair that can be moved: the figure draws it out from under a table, sits, and pulls it in."""

from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np

from ...errors import HumanGLError
from ...locomotion.segments import MotionState, total_seconds
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import Indices, Matrices, ModelMatrices, ModelVectors
from ...math.channels import compose
from ...math.easing import ease
from ...math.headings import forwards, heading_of, leftwards
from ...world.changed_world import ChangedWorld
from ...world.marks import Mark
from .. import going, timing
from ..handling import handles, leaning
from ..handling.reaching import ReachFrames
from ..progress import Ensemble, Progress
from ..script import Arrival, Beat
from ..seating import seats, tucked_chairs
from ..seating.entry_choice import entries_for
from ..seating.seats import Seat

# A chair that is further under the table than this is always drawn out. Any other is, if the figure cannot get in.
TUCKED_DEPTH = 0.06  # leg lengths
# The chair is drawn out until it has one of these gaps to the table.
GAPS = (0.48, 0.62, 0.78, 0.34)  # leg lengths
DRAWING_TIME = 1.1  # seconds
# A beat with a given time keeps this much of it for the way around the chair, sitting down and pulling in.
SITTING_TIME = 7.5  # seconds
# The figure stands beside the chair's way, at one of these distances from the hand, and one of these behind it.
SIDE_DISTANCES = (0.4, 0.47, 0.56)  # leg lengths
SETBACKS = (0.0, 0.08, 0.16, 0.3)  # leg lengths
# The hand takes the top of the chair this far in from its side.
HAND_INSET = 0.04  # leg lengths
FINGER_DISTANCES = np.array([0, 0.08, 0.16])  # leg lengths
SAME_HEIGHT = 0.02  # leg lengths


def direct(ensemble: Ensemble, me: Progress) -> None:
    beat, stage = me.beat, ensemble.stage_of(me)
    assert beat.mark
    mark, leg = going.moved_mark(ensemble, me, beat.mark), me.performer.leg_length
    is_on_it = bool(me.seated and me.seated.seat and me.seated.seat.name == mark.name)
    is_at_a_table = not is_on_it and tucked_chairs.is_at_a_table(stage, replace(beat, mark=mark))
    if is_at_a_table and _draw_out_and_sit(ensemble, me, mark, -TUCKED_DEPTH * leg):
        return
    try:
        draft = going.draft_for(ensemble, me, [beat])[0]
    except timing.TooLittleTime:
        raise
    except HumanGLError:
        if not _draw_out_and_sit(ensemble, me, mark, np.inf):
            raise
    else:
        if not (draft.warning and _draw_out_and_sit(ensemble, me, mark, np.inf)):
            going.commit_beats(me, draft)


def _draw_out_and_sit(ensemble: Ensemble, me: Progress, mark: Mark, max_gap: float) -> bool:
    """Returns False, and plans nothing, if the table is further away than `max_gap` or there is no room."""
    stage = ensemble.stage_of(me)
    seat = seats.seats_on(stage, mark, me.state.place)[0]
    if (gap := tucked_chairs.gap_to_table(stage, seat)) >= max_gap or not me.free_sides:
        return False
    name, leg, backwards = me.beat.prop, me.performer.leg_length, -forwards(seat.heading)
    empty, hand = ensemble.stage_without(me, [name]), handles.free_side(me, 1, name)
    for distance in (each * leg - gap for each in GAPS if each * leg > gap):
        move = compose(distance * backwards, rot.IDENTITY, np.ones(3))
        drawn = replace(stage, world=ChangedWorld(stage.world, {seat.mark.pieces: move}))
        stances = _stances(me, (stage, drawn), seat, distance * backwards, hand)
        if (
            stances
            and _has_room_behind(empty, seat, distance)
            and _gets_in(drawn, Beat("SIT", seat.mark.moved(move)), stances[0][0])
        ):
            break
    else:
        return False
    frames = ReachFrames.of(me, 0, DRAWING_TIME)
    until = going.before_deadline(me, frames.end + me.frames_in(SITTING_TIME))
    going.approach(ensemble, me, name, [arrival for arrival, _ in stances], until)
    handle = min(stances, key=lambda stance: float(rot.length(stance[0].place - me.state.place)))[1]
    frames, motion = ReachFrames.of(me, me.frame, DRAWING_TIME), ensemble.props[name]
    before = motion.displacement

    def path(numbers: Indices) -> ModelMatrices:
        return compose(
            np.outer(ease(numbers, frames.touch, frames.leave), distance * backwards), rot.IDENTITY, np.ones(3)
        )

    def shared_path(numbers: Indices) -> Matrices:
        return np.asarray(me.actor.shared_move(path(numbers)) @ before)

    handles.move(empty, me, hand, handle, path, frames, name, "Flat")
    motion.move(frames.touch, frames.leave, me.name, shared_path)
    slide_frames = me.frames_in(tucked_chairs.SLIDE_TIMING.seconds / me.performer.tempo**0.5)
    going.go(ensemble, me, replace(me.beat, seconds=0.0, until=going.before_deadline(me, slide_frames)))
    assert me.seated
    slides, posture = tucked_chairs.pulled_in(empty, me.seated, seat.heading, distance, name)
    if total_seconds(slides):
        me.commit(timing.on_whole_frames(slides, me.fps), MotionState(me.state.feet, posture))
    me.end_beat()
    return True


def _stances(
    me: Progress, stages: tuple[Stage, Stage], seat: Seat, travel: ModelVectors, hand: int
) -> list[tuple[Arrival, ModelVectors]]:
    """Returns the places that are free before and after the chair moves, each with the point that the hand takes."""
    assert seat.mark.corners is not None
    leg, corners, ahead, left = (
        me.performer.leg_length,
        seat.mark.corners,
        forwards(seat.heading),
        leftwards(seat.heading),
    )
    grip, found = handles.grip_of(me, hand), []
    for sign in (1, -1) if (me.state.place - seat.edge) @ left > 0 else (-1, 1):
        aside = ((corners - seat.edge) @ (sign * left)).max() - HAND_INSET * leg
        line = (
            seat.edge + sign * aside * left + np.outer(np.linspace(((corners - seat.edge) @ ahead).min(), 0, 24), ahead)
        )
        # The fingers lie further in, where the chair may be higher.
        tops = seats.top_heights(
            stages[0], seat.mark, line[:, None] - np.outer(FINGER_DISTANCES * leg, sign * left)
        ).max(1)
        row = int((tops >= tops.max() - SAME_HEIGHT * leg).argmax())
        handle = np.append(line[row, :2], max(tops.max(), seat.edge[2]) + SAME_HEIGHT * leg / 2)
        for distance, setback in product(SIDE_DISTANCES, SETBACKS):
            middle = handle + travel / 2
            place = np.append((middle + leg * (sign * distance * left - setback * ahead))[:2], seat.floor)
            heading = float(heading_of(middle - place))
            costs = leaning.standing(stages[0], place, heading).costs(
                grip.wrists(np.array([handle, handle + travel]), heading), [hand]
            )
            has_room = all(each.paths.clearances(place) >= me.performer.agent.standing_clearance for each in stages)
            if has_room and np.isfinite(costs.max(0).min()):
                found.append((Arrival(place, heading), handle))
    return found


def _has_room_behind(stage: Stage, seat: Seat, distance: float) -> bool:
    assert seat.mark.corners is not None
    corners, backwards = seat.mark.corners, -forwards(seat.heading)
    middle = corners.mean(0)
    origins = np.concatenate([middle + 0.8 * (corners - middle), middle[None]])
    reach = distance + 0.2 * ((corners - middle) @ backwards).max()
    return bool(
        np.isinf(stage.world.raycast(origins[(origins - middle) @ backwards >= 0], backwards, reach).distances).all()
    )


def _gets_in(stage: Stage, beat: Beat, start: Arrival) -> bool:
    with suppress(HumanGLError):
        return not next(entries_for(stage, beat, start.place)).warning
    return False
