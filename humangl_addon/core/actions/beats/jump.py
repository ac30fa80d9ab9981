"""The Jump beat: a standing jump forwards, to a mark or onto one. A leap out of a run is planned in `travel`."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...errors import HumanGLError
from ...locomotion import jump_flight
from ...locomotion.footstep_planner import turn_on_the_spot
from ...locomotion.jump_planner import clearing_jump
from ...locomotion.segments import MotionState
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import ModelVectors
from ...math.headings import forwards, heading_of
from ...world.marks import Mark
from ...world.outlines import Outline
from ...world.track import Track
from ...world.walkable import MAX_STEP
from ..postures import get_up
from ..script import Beat, PlannedBeats
from ..seating.seats import top_heights

MAX_DISTANCE = 2.1  # leg lengths
MAX_CLIMB = 0.8  # leg lengths
MAX_DROP = 1.8  # leg lengths
# A figure that jumps onto an object lands this far inside its edges.
LANDING_MARGIN = 0.4  # leg lengths
# A figure turns to face its landing place only if that is further away than this.
MIN_FACING_DISTANCE = 0.1  # leg lengths
# The size of a jump on the spot. Distance and change of height raise the size, up to 1.
MIN_SIZE = 0.7
SIZE_PER_DISTANCE = 0.3  # per leg length
# The push of a high jump is too brief for a full swing of the arms.
ARM_SWING = 0.65  # share of the full swing


def plan(stage: Stage, state: MotionState, beats: Sequence[Beat]) -> PlannedBeats:
    beat, leg = beats[0], stage.performer.leg_length
    segments, state = get_up(state)
    place = _landing_place(stage, state, beat.mark)
    reach, climb = float(rot.length((place - state.place)[:2])), float(place[2] - state.place[2])
    name = f'"{beat.mark.name}"' if beat.mark else "The ground ahead"
    for what, amount, limit in (
        ("far", reach, MAX_DISTANCE),
        ("high", climb, MAX_CLIMB),
        ("far down", -climb, MAX_DROP),
    ):
        if amount > limit * leg:
            measure = f"{amount:.2f} m" if np.isfinite(amount) else "bottomless"
            raise HumanGLError(
                f"{name} is too {what} to jump to: it is {measure}, and the limit is {limit * leg:.2f} m"
            )
    if reach > MIN_FACING_DISTANCE * leg:
        trip = turn_on_the_spot(stage, state, float(heading_of(place - state.place)))
        segments, state = [*segments, trip.segment], trip.end_state
    end = stage.standing_at(place, state.heading)
    distance = reach + abs(end.place[2] - state.place[2])
    size = float(np.clip(MIN_SIZE + SIZE_PER_DISTANCE * distance / leg, 0, 1))
    track = Track.straight(state.place, float(heading_of(end.place - state.place)))
    jump, whole, obstacle = clearing_jump(stage, state, end, track, reach, size, ARM_SWING)
    if obstacle is not None:
        raise HumanGLError(f'"{obstacle}" is in the way of the jump: move it, or jump from another place')
    # The crouch and the recovery can be hurried, but not the flight between them.
    crouch_time, recovery_time, _ = jump.unhurried
    cuts = pairwise((0, crouch_time, whole.seconds - recovery_time, whole.seconds))
    crouching, flying, recovering = (whole.part(start, stop) for start, stop in cuts)
    crouching = replace(crouching, max_speedup=2.0).eased(last_speed=1)
    recovering = replace(recovering, max_speedup=2.0).eased(first_speed=1)
    return PlannedBeats([[*segments, crouching, flying, recovering]], end)


def _landing_place(stage: Stage, state: MotionState, mark: Mark | None) -> ModelVectors:
    leg = stage.performer.leg_length
    if mark and mark.corners is not None:
        place = Outline.of_corners(mark.corners).nearest(state.place, LANDING_MARGIN * leg)
        if np.isfinite(top := top_heights(stage, mark, place[None])[0]):
            return np.asarray(place + top * rot.Z)
    place = mark.points[-1] if mark else state.place + forwards(state.heading) * jump_flight.JUMP_DISTANCE * leg
    near = place * (1, 1, 0) + max(place[2], state.place[2] + (MAX_CLIMB - MAX_STEP) * leg) * rot.Z
    return np.append(place[:2], stage.world.heights(near, leg))
