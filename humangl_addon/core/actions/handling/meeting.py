"""Brings two figures within reach of each other, and finds the point at which their hands meet."""

from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from ...body.humanoid import FEET, LOWER_LEGS
from ...errors import HumanGLError
from ...ik.two_bone_ik import arms
from ...locomotion.segments import total_seconds
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import ModelVectors, Vectors
from ...math.headings import forwards, heading_of
from ...world.marks import Mark
from .. import going
from ..progress import Ensemble, Progress
from ..script import Arrival, Beat
from . import leaning, reaching, stances
from .grips import PropGrip
from .leaning import Leans
from .reaching import ReachFrames

# Each figure likes to reach this far forwards from its hips, at this distance below its shoulders.
EASY_REACH = 0.76  # arm lengths
EASY_DROP = 0.7  # arm lengths
# The distances that are tried between two standing figures, and between a standing and a seated one.
STANDING_DISTANCES = [1.0, 1.15, 1.35, 1.6]  # shares of their two easy reaches
SEATED_DISTANCES = [0.95, 1.1, 1.25, 1.4, 1.6]
# Two figures that already stand this far apart stay where they are.
KEPT_DISTANCES = (0.85, 1.25)  # shares of their two easy reaches
BEARINGS = np.radians(np.arange(-157.5, 181, 22.5))
MAX_SEATED_BEARING = np.radians(115)
BEARING_COST = 0.2  # for each radian
# A standing figure keeps this far from the knees and feet of a seated one.
LEG_ROOM = 0.55  # leg lengths
# It also leaves room around a point in front of that one's feet, if it can.
RISING_LEAD = 0.15  # leg lengths
RISING_ROOM = 1.3  # their two outer radii
RISING_COST = 6.0  # for each metre that the room is short
MAX_TESTED_PLACES = 24
MAX_ARRIVALS = 4
# The meeting point is searched for along the line between the shoulders, and above and below the easy height.
POINT_SHARES = np.linspace(0.2, 0.8, 9)
POINT_RISES = np.array([0, 0.12, -0.12, 0.25, -0.25, 0.4, -0.4])  # the longer arm's lengths
OFF_CENTRE_COST = 0.8  # for each metre from the easy point
# A hand above the shoulder costs this much.
RAISED_HAND_COST = 3.0  # for each metre
MAX_TESTED_POINTS = 4
# The hands stay this far above a table.
TABLE_CLEARANCE = 0.1  # metres

# How each figure holds its hands around the meeting point.
Grips = tuple[PropGrip, PropGrip]


class Party(NamedTuple):
    """One figure's side of a meeting, in its own space."""

    me: Progress
    grip: PropGrip
    point: ModelVectors
    heading: float


def meet(
    ensemble: Ensemble, leader: Progress, other: Progress, grips: Grips, staying_time: float
) -> tuple[Party, Party, ReachFrames]:
    """The figure that is early waits. Both then lean towards the point, and the caller keys their hands."""
    pair, duration = (leader, other), ReachFrames.of(leader, 0, staying_time).end
    until = min((each.deadline - duration for each in pair if each.deadline is not None), default=None)
    stages = going.crowded_stage(ensemble, leader, (), other), going.crowded_stage(ensemble, other, (), leader)

    def leans_now() -> list[Leans]:
        targets = (me.actor.local(you.actor.shared(reaching.hips_of(you))) for me, you in (pair, pair[::-1]))
        return list(map(reaching.leans_of, stages, pair, targets))

    if not (leader.seated and other.seated and _parties(pair, leans_now(), grips)):
        _come_together(ensemble, pair, stages, grips, until)
    if not (parties := _parties(pair, leans_now(), grips)):
        raise HumanGLError(f'"{leader.name}" and "{other.name}" cannot reach each other: make more room between them')
    frames = ReachFrames.of(leader, max(leader.frame, other.frame, until or leader.frame), staying_time)
    for (me, grip, point, heading), stage, you in zip(parties, stages, pair[::-1]):
        reaching.lean(stage, me, grip.wrists(point, heading), grip.sides, frames, you.name)
        me.glance(max(frames.start - me.frames_in(1), me.beat_start), frames.end, subject=you.name)
    return parties[0], parties[1], frames


def _come_together(
    ensemble: Ensemble, pair: tuple[Progress, Progress], stages: tuple[Stage, Stage], grips: Grips, until: int | None
) -> None:
    """The leader goes to the other figure, unless only the leader is seated."""
    moving = int(bool(pair[0].seated and not pair[1].seated))
    mover, host = pair[moving], pair[1 - moving]

    def can_reach_from(arrival: Arrival) -> bool:
        seen = host.actor.local(mover.actor.shared(arrival.place))
        if host.seated:
            host_leans = leaning.seated(stages[1 - moving], host.seated, seen)
        else:
            host_leans = leaning.standing(
                stages[1 - moving], host.state.place, float(heading_of(seen - host.state.place))
            )
        leans = [leaning.standing(stages[moving], *arrival), host_leans]
        return bool(_parties(pair, leans[::-1] if moving else leans, grips))

    places = islice(_places_around(stages[moving], mover, host, grips[0]), MAX_TESTED_PLACES)
    if not (arrivals := list(islice(filter(can_reach_from, places), MAX_ARRIVALS))):
        raise HumanGLError(f'There is no free place from which "{mover.name}" can reach "{host.name}": make more room')
    going.approach(ensemble, mover, host.name, arrivals, until)
    seen = host.actor.local(mover.actor.shared(mover.state.place))
    is_facing = abs(rot.wrap(heading_of(seen - host.state.place) - host.state.heading)) < going.ARRIVED_ANGLE
    if not host.seated and (host.state.posture or not is_facing):
        turn = going.draft_for(ensemble, host, [Beat("TURN", Mark(mover.name, seen[None]))])[0]
        host.rest_until(mover.frame - host.frames_in(total_seconds(turn.segments) + 0.5))
        host.commit(turn.segments, turn.end_state)


def _places_around(stage: Stage, mover: Progress, host: Progress, grip: PropGrip) -> Iterator[Arrival]:
    centre, start = mover.actor.local(host.actor.shared(reaching.hips_of(host))), mover.state.place
    # A large hand reaches far past a small one, so the longer arm counts for more.
    lengths = _arm_length(mover), _arm_length(host)
    easy = EASY_REACH * (sum(lengths) + abs(lengths[0] - lengths[1]) / 2) + float(grip.bounds[1, 1])
    easy = max(easy, 1.2 * (mover.presence.outer_radius + host.presence.outer_radius) + float(grip.bounds[1, 1]))
    if host.seated:
        front = mover.actor.local_heading(host.actor.shared_heading(host.seated.pose.heading()))
        bearings, shares = BEARINGS[np.abs(BEARINGS) < MAX_SEATED_BEARING], SEATED_DISTANCES
        joints = host.performer.skeleton.joints(host.seated.pose, [*LOWER_LEGS, *FEET]).values()
        legs = mover.actor.local(host.actor.shared(np.array([joint[:3, 3] for joint in joints])))
    else:
        front, bearings, shares, legs = (
            float(heading_of(start - centre)),
            BEARINGS,
            STANDING_DISTANCES,
            np.zeros((0, 3)),
        )
    offsets = [
        (front + bearing, share * easy, BEARING_COST * abs(bearing) + share)
        for bearing, share in product(bearings, shares)
    ]
    distance = float(rot.length((start - centre)[:2]))
    if not mover.seated and KEPT_DISTANCES[0] < distance / easy < (shares[-1] if host.seated else KEPT_DISTANCES[1]):
        offsets.append((float(heading_of(start - centre)), distance, 0.0))
    if host.seated:
        # The figure would rather not stand where the seated one gets up.
        rising = mover.actor.local(
            host.actor.shared(host.state.place)
        ) + RISING_LEAD * host.performer.leg_length * forwards(front)
        room = RISING_ROOM * (mover.presence.outer_radius + host.presence.outer_radius)
        offsets = [
            (
                bearing,
                away,
                cost + RISING_COST * max(room - float(rot.length((centre + away * forwards(bearing) - rising)[:2])), 0),
            )
            for bearing, away, cost in offsets
        ]
    for arrival in stances.around(stage, start, centre, offsets):
        if (rot.length((legs - arrival.place)[:, :2]) > LEG_ROOM * mover.performer.leg_length).all():
            yield arrival


def _parties(pair: tuple[Progress, Progress], leans: list[Leans], grips: Grips) -> list[Party]:
    """Returns both sides of the easiest meeting. The list is empty if the two cannot reach each other."""
    upright = [each.spot.point(each.shoulders[each.efforts.argmin()]) for each in leans]
    shoulders = np.array([me.actor.shared(own[grip.sides].mean(0)) for me, own, grip in zip(pair, upright, grips)])
    line = float(heading_of(shoulders[1] - shoulders[0]))
    headings = pair[0].actor.local_heading(line), pair[1].actor.local_heading(line + np.pi)
    lengths = np.array(list(map(_arm_length, pair)))
    hand_level = grips[0].hands[-1].wrist[2]
    easy = shoulders[0] + (shoulders[1] - shoulders[0]) * lengths[0] / lengths.sum()
    easy[2] = np.mean(shoulders[:, 2] - EASY_DROP * lengths) - hand_level
    points: Vectors = np.array(
        [
            np.append((shoulders[0] + share * (shoulders[1] - shoulders[0]))[:2], easy[2] + rise * lengths.max())
            for share, rise in product(POINT_SHARES, POINT_RISES)
        ]
    )
    own_points = [me.actor.local(points) for me in pair]
    by_lean = [
        each.costs(grip.wrists(own, heading), grip.sides)
        for each, grip, own, heading in zip(leans, grips, own_points, headings)
    ]
    costs = by_lean[0].min(1) + by_lean[1].min(1) + OFF_CENTRE_COST * rot.length(points - easy)
    costs += RAISED_HAND_COST * np.maximum(points[:, 2] + hand_level - shoulders[:, 2].min(), 0)
    top = np.maximum(own_points[0][:, 2], upright[0][0, 2])
    origins = own_points[0] * (1, 1, 0) + np.outer(top, rot.Z)
    costs[leans[0].stage.world.levels_under(origins) > own_points[0][:, 2] - TABLE_CLEARANCE] = np.inf
    for row in np.argsort(costs, kind="stable")[:MAX_TESTED_POINTS].tolist():
        if np.isfinite(costs[row]) and all(each.best_clear(own[row]) is not None for each, own in zip(leans, by_lean)):
            return [
                Party(me, grip, own[row], heading) for me, grip, own, heading in zip(pair, grips, own_points, headings)
            ]
    return []


def _arm_length(me: Progress) -> float:
    return arms(me.performer.skeleton)[1].length
