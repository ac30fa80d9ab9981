"""Jump: from a stand, ahead, to a mark, or onto one. A leap out of a run is part of that run's trip."""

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
from ...world.ground import HIGHEST_STEP
from ...world.marks import Mark
from ...world.track import Track
from ..postures import get_up
from ..script import Beat, PlannedBeats
from ..seats import footprint_of, tops

# In legs: the furthest, the highest and the deepest jump, and how far inside an edge it lands.
FURTHEST, HIGHEST, DEEPEST, WELL_ON = 2.1, 0.8, 1.8, 0.4
# Of the usual, since the push of a high jump is too brief for all of it.
ARM_SWING = 0.65


def plan(stage: Stage, state: MotionState, beats: Sequence[Beat]) -> PlannedBeats:
    beat, leg = beats[0], stage.performer.leg_length
    segments, state = get_up(state)
    place = _landing(stage, state, beat.mark)
    reach, climb = float(rot.length((place - state.place)[:2])), float(place[2] - state.place[2])
    name = f'"{beat.mark.name}"' if beat.mark else "The ground ahead"
    for what, amount, most in (("far", reach, FURTHEST), ("high", climb, HIGHEST), ("far down", -climb, DEEPEST)):
        if amount > most * leg:
            measure = f"{amount:.2f} m" if np.isfinite(amount) else "bottomless"
            raise HumanGLError(f"{name} is too {what} to jump to: it is {measure}, and the most is {most * leg:.2f} m")
    if reach > 0.1 * leg:
        trip = turn_on_the_spot(stage, state, float(heading_of(place - state.place)))
        segments, state = [*segments, trip.segment], trip.end_state
    end = stage.standing_at(place, state.heading)
    size = float(np.clip(0.7 + 0.3 * (reach + abs(end.place[2] - state.place[2])) / leg, 0, 1))
    track = Track.straight(state.place, float(heading_of(end.place - state.place)))
    jump, whole, obstacle = clearing_jump(stage, state, end, track, reach, size, ARM_SWING)
    if obstacle is not None:
        raise HumanGLError(f'"{obstacle}" is in the way of the jump')
    # The crouch and the recovery can be hurried, but not the fall between them.
    dip, recover, _ = jump.unhurried
    cuts = pairwise((0, dip, whole.seconds - recover, whole.seconds))
    crouching, flying, recovering = (whole.part(start, stop) for start, stop in cuts)
    crouching = replace(crouching, max_speedup=2.0).eased(last_speed=1)
    recovering = replace(recovering, max_speedup=2.0).eased(first_speed=1)
    return PlannedBeats([[*segments, crouching, flying, recovering]], end)


def _landing(stage: Stage, state: MotionState, mark: Mark | None) -> ModelVectors:
    leg = stage.performer.leg_length
    if mark and mark.corners is not None:
        centre, axes, half = footprint_of(mark.corners)
        slack = np.maximum(half - WELL_ON * leg, 0)
        place = centre + np.clip((state.place - centre) @ axes.T, -slack, slack) @ axes
        if np.isfinite(top := tops(stage, mark.corners, place[None])[0]):
            return np.asarray(place + top * rot.Z)
    place = mark.points[-1] if mark else state.place + forwards(state.heading) * jump_flight.DISTANCE * leg
    near = place * (1, 1, 0) + max(place[2], state.place[2] + (HIGHEST - HIGHEST_STEP) * leg) * rot.Z
    return np.append(place[:2], stage.ground.heights(near, leg))
