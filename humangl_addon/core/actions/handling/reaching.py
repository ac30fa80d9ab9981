"""Plans one reach of a figure at rest: the lean, and the keys of the hands as they take, carry and let go."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...anim.hand_poses import HAND_POSES
from ...anim.humanoid_poses import BoneRotations
from ...anim.pose import Pose
from ...body.humanoid import HANDS, LOWER_ARMS, LOWER_LEGS, SIDES, UPPER_ARMS, UPPER_LEGS
from ...errors import HumanGLError
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import Indices, ModelRotations, ModelVectors, Signal, Vectors
from ...math.easing import ease
from ...math.headings import forwards, heading_by_left, heading_of
from ...math.signals import envelope
from ...world.dead_ends import NoWay
from .. import going
from ..layers import hand_layer
from ..layers.hand_layer import HandGoal, HandKey, HandTransforms
from ..progress import Ensemble, Progress
from . import leaning, stances
from .grips import NO_POINTS, PropGrip
from .leaning import Leans

REACH_TIME = 0.95  # seconds, for an adult
# The fingers close or open in half of this time.
GRIP_TIME = 0.42  # seconds
# A figure may stop a little off the place that was chosen for it, and then stretch this much further.
REACH_SLACK = 0.03  # arm lengths
# A hand makes its last approach to a handle or another hand in this share of its reach.
HOVERING_SHARE = 0.3
HANDOVER_RETREAT = 0.12  # leg lengths
# The head turns to the thing this long before the hand starts.
GLANCE_LEAD = 0.4  # seconds
# The elbow of a carrying arm is this far in front of the shoulder, and this far outside it.
ELBOW_LEAD = 0.12  # upper arm lengths
ELBOW_SPREAD = 0.1  # upper arm lengths
# A prop that is held out of the way has the elbow this much further back, and the forearm turned out by this angle.
ASIDE_SETBACK = 0.4  # upper arm lengths
ASIDE_ANGLE = np.radians(28)
# The hand and its prop need this much room beyond the wrist. Without it, the forearm turns in by up to this angle.
PROP_ROOM = 0.25  # leg lengths
MAX_TUCK = np.radians(65)
# The near side of a prop in both hands is this far in front of the shoulders, and its base no lower than the hips.
BELLY_ROOM = 0.24  # leg lengths
# A carried prop is lifted to stay this far above a table, or above the axis of a level thigh.
TABLE_CLEARANCE = 0.03  # leg lengths
MAX_LIFT = 0.35  # leg lengths
LAP_CLEARANCE = 0.13  # leg lengths
# Rays look for a table this far around the prop.
TABLE_SEARCH_RADIUS = 0.1  # leg lengths


class ReachFrames(NamedTuple):
    start: int
    touch: int
    # The prop changes hands, or leaves or meets its surface, on this frame.
    middle: int
    leave: int
    end: int

    @classmethod
    def of(cls, me: Progress, start: int, staying_time: float = GRIP_TIME) -> "ReachFrames":
        reach, half = max(me.frames_in(REACH_TIME / me.performer.tempo**0.5), 1), max(me.frames_in(staying_time / 2), 1)
        return cls(*np.cumsum([start, reach, half, half, reach]).tolist())

    @property
    def hovering(self) -> int:
        """The number of frames of the last approach."""
        return int(HOVERING_SHARE * (self.touch - self.start))

    def lean_seconds(self, fps: float) -> tuple[float, float, float]:
        return (self.touch - self.start) / fps, (self.leave - self.touch) / fps, (self.end - self.leave) / fps


def leans_of(stage: Stage, me: Progress, target: ModelVectors) -> Leans:
    if me.seated:
        return leaning.seated(stage, me.seated, target)
    return leaning.standing(stage, me.state.place, me.state.heading, me.state)


def hips_of(me: Progress) -> ModelVectors:
    """Returns where the hips are, or where they will be once a figure that is not on a seat has got up."""
    if me.seated:
        return np.asarray(me.seated.occupied_points()[0])
    return np.asarray(me.state.place + me.performer.skeleton.offset(me.performer.skeleton.body.top)[2] * rot.Z)


def heading_from_seat(me: Progress, base: ModelVectors, sides: list[int]) -> float | None:
    """Returns the direction from a seated figure's shoulders to the base. It is None if the figure is not seated."""
    if not me.seated:
        return None
    shoulders = [me.performer.skeleton.joint(me.seated.pose, UPPER_ARMS[side])[:3, 3] for side in sides]
    return float(heading_of(base - np.mean(shoulders, axis=0)))


def reaches_from_seat(stage: Stage, me: Progress, base: ModelVectors, grip_at: Callable[[float], PropGrip]) -> bool:
    if (heading := heading_from_seat(me, base, grip_at(0.0).sides)) is None:
        return False
    grip, leans = grip_at(heading), leans_of(stage, me, base)
    return leans.best_clear(leans.costs(grip.wrists(base, heading), grip.sides)) is not None


def go_within_reach(
    ensemble: Ensemble, me: Progress, stage: Stage, name: str, base: ModelVectors, grip_at: Callable[[float], PropGrip]
) -> float:
    """Brings the figure to where it can reach the base, in time for one reach. Returns the heading of its grip."""
    until = going.before_deadline(me, ReachFrames.of(me, 0).end)
    if reaches_from_seat(stage, me, base, grip_at):
        me.rest_until(until or me.frame)
        return heading_from_seat(me, base, grip_at(0.0).sides) or 0.0
    arrivals = stances.for_reaching(stage, me.state.place, base, grip_at)
    out_of_reach = HumanGLError(
        f'The figure cannot reach "{name}" from any free place: move it lower, or nearer to an edge'
    )
    if not arrivals:
        raise out_of_reach
    try:
        going.approach(ensemble, me, name, arrivals, until)
    except NoWay:
        # The only places may be on top of a large table.
        if abs(arrivals[0].place[2] - me.state.place[2]) > me.performer.agent.max_step:
            raise out_of_reach from None
        raise
    return me.state.heading


def lean(stage: Stage, me: Progress, wrists: ModelVectors, sides: list[int], frames: ReachFrames, name: str) -> None:
    """Leans so that the wrists are within reach. They are (..., hands, 3) if the hands move while they hold on."""
    leans = leans_of(stage, me, wrists.reshape(-1, 3).mean(0))
    options = (leans.costs(wrists, sides, slack).reshape(-1, len(leans.efforts)).max(0) for slack in (0, REACH_SLACK))
    if (costs := next((each for each in options if np.isfinite(each.min())), None)) is None:
        raise HumanGLError(f'The figure cannot reach "{name}" from where it stops: make more room there')
    chosen = leans.best_clear(costs)
    me.rest_until(frames.start)
    me.commit([leans.segment(int(costs.argmin()) if chosen is None else chosen, frames.lean_seconds(me.fps))])


def take(
    me: Progress,
    grip: PropGrip,
    base: ModelVectors,
    heading: float,
    frames: ReachFrames,
    other_hands: Vectors = NO_POINTS,
) -> None:
    for hand, *place in zip(grip.hands, grip.wrists(base, heading), grip.orientations(heading)):
        contact = hand_layer.fixed(*place)
        touching, closed = grip.fingers(me.performer, hand, other_hands), grip.fingers(me.performer, hand)
        keys = [HandKey(frames.start)]
        if len(other_hands):
            keys.append(_drawn_back(me, contact, heading, frames.touch - frames.hovering))
        keys += [HandKey(frames.touch, contact, HAND_POSES["Flat"]), HandKey(frames.middle, contact, touching)]
        if hand is grip.hands[-1]:
            keys += [HandKey(frames.leave, contact, touching), HandKey(frames.end, _carrying(grip), closed)]
        else:
            following = _following(grip)
            keys += [HandKey(frames.middle, following, touching), HandKey(frames.end, following, closed)]
        me.hand_keys[hand.side].extend(keys)


def let_go(
    me: Progress,
    grip: PropGrip,
    base: ModelVectors,
    heading: float,
    frames: ReachFrames,
    other_hands: Vectors = NO_POINTS,
) -> None:
    for hand, *place in zip(grip.hands, grip.wrists(base, heading), grip.orientations(heading)):
        keys, contact = me.hand_keys[hand.side], hand_layer.fixed(*place)
        carrying, touching = keys[-1], grip.fingers(me.performer, hand, other_hands)
        keys.append(carrying._replace(frame=frames.start))
        if hand is not grip.hands[-1]:
            keys.append(HandKey(frames.touch, carrying.goal, touching))
        keys += [HandKey(frame, contact, touching) for frame in (frames.touch, frames.middle)]
        keys.append(HandKey(frames.leave, contact, HAND_POSES["Flat"]))
        if len(other_hands):
            keys.append(_drawn_back(me, contact, heading, frames.leave + frames.hovering))
        keys.append(HandKey(frames.end))


def _drawn_back(me: Progress, contact: HandGoal, heading: float, frame: int) -> HandKey:
    """An empty hand comes to a handover straight from behind, and leaves that way, so it misses the other's fingers."""
    away = -HANDOVER_RETREAT * me.performer.leg_length * forwards(heading)
    return HandKey(frame, hand_layer.shifted(contact, away), HAND_POSES["Flat"])


def touch(
    me: Progress, side: int, goal: HandGoal, away: ModelVectors, fingers: BoneRotations, frames: ReachFrames
) -> None:
    """Keys a hand that holds on to something and lets go. It comes from the offset `away`, and leaves that way."""
    flat, hovering = HAND_POSES["Flat"], hand_layer.shifted(goal, away)
    closing = max(me.frames_in(GRIP_TIME / 2), 1)
    me.hand_keys[side].extend(
        [
            HandKey(frames.start),
            HandKey(frames.touch - frames.hovering, hovering, flat),
            HandKey(frames.touch, goal, flat),
            HandKey(min(frames.touch + closing, frames.middle), goal, fingers),
            HandKey(max(frames.leave - closing, frames.middle), goal, fingers),
            HandKey(frames.leave, goal, flat),
            HandKey(frames.leave + frames.hovering, hovering, flat),
            HandKey(frames.end),
        ]
    )


def hold_aside(me: Progress, frames: ReachFrames) -> None:
    """Keeps a prop out of the way while the other hand reaches for somebody."""
    for held in me.held:
        keys = me.hand_keys[held.grip.sides[-1]]
        carrying, aside = keys[-1], keys[-1]._replace(goal=_carrying(held.grip, is_aside=True))
        early, late = (frames.start + frames.touch) // 2, (frames.leave + frames.end) // 2
        keys += [
            key._replace(frame=frame)
            for key, frame in ((carrying, frames.start), (aside, early), (aside, late), (carrying, frames.end))
        ]


def glance_at(me: Progress, point: ModelVectors, frames: ReachFrames) -> None:
    me.glance(max(frames.start - me.frames_in(GLANCE_LEAD), me.beat_start), frames.end, point=point)


def _carrying(grip: PropGrip, is_aside: bool = False) -> HandGoal:
    """Returns the goal that keeps the prop upright in front of the body."""
    hand = grip.hands[-1]
    sign = SIDES[hand.side].sign

    def goal(stage: Stage, clip: Pose, _frames: Indices) -> HandTransforms:
        skeleton, leg = stage.performer.skeleton, stage.performer.leg_length
        shoulders = [joint[:, :3, 3] for joint in skeleton.joints(clip, UPPER_ARMS).values()]
        facing = rot.about(rot.Z, heading_by_left(shoulders[0] - shoulders[1]))
        upper, lower = (float(rot.length(skeleton.offset(part[hand.side]))) for part in (LOWER_ARMS, HANDS))
        elbows = shoulders[hand.side] + rot.rotate(
            facing, upper * np.array([sign * ELBOW_SPREAD, ASIDE_SETBACK * is_aside - ELBOW_LEAD, -1])
        )
        forearm = rot.rotate(hand.turn, -lower * rot.Z)
        if len(grip.hands) == 1:
            tucks = _tucks(stage, elbows, facing, forearm) - ASIDE_ANGLE * is_aside
            facing = rot.multiply(facing, rot.about(rot.Z, -sign * tucks))
            wrists = elbows + rot.rotate(facing, forearm)
        else:
            hips_drop = skeleton.joint(skeleton.rest(), UPPER_ARMS[0])[2, 3] - leg
            height = min(max(forearm[2] - upper, hand.wrist[2] - hips_drop), -upper / 2)
            offset = np.array([hand.wrist[0], hand.wrist[1] - grip.bounds[1, 1] - BELLY_ROOM * leg, height])
            wrists = np.mean(shoulders, axis=0) + rot.rotate(facing, offset)
        lifts = _lifts(stage, clip, wrists - rot.rotate(facing, hand.wrist))
        return wrists + np.outer(lifts, rot.Z), rot.multiply(facing, hand.turn)

    return goal


def _tucks(stage: Stage, elbows: ModelVectors, facing: ModelRotations, forearm: ModelVectors) -> Signal:
    """Returns how far the forearm turns in front of the belly, to keep its prop away from a wall."""
    room = float(rot.length(forearm)) + PROP_ROOM * stage.performer.leg_length
    ahead = rot.rotate(facing, -rot.Y)
    distances = np.minimum(stage.world.raycast(elbows, ahead, room).distances, room)
    angles = np.minimum(1.5 * np.arccos(distances / room), MAX_TUCK)
    return envelope(envelope(envelope(angles, stage.fps), stage.fps), stage.fps)


def _lifts(stage: Stage, clip: Pose, bases: ModelVectors) -> Signal:
    """Returns how far the prop must be raised on each frame to clear a table, or the lap of a seated figure."""
    leg, limit = stage.performer.leg_length, MAX_LIFT * stage.performer.leg_length
    around = TABLE_SEARCH_RADIUS * leg * np.array([rot.X, -rot.X, rot.Y, -rot.Y])
    origins = (bases[:, None] + around + limit * rot.Z).reshape(-1, 3)
    reach = limit + TABLE_CLEARANCE * leg
    over_tables = reach - stage.world.raycast(origins, -rot.Z, reach).distances.reshape(len(bases), -1).min(-1)
    joints = np.array(
        [joint[:, 2, 3] for joint in stage.performer.skeleton.joints(clip, [*UPPER_LEGS, *LOWER_LEGS]).values()]
    )
    is_seated = 1 - ease(joints[:2].mean(0) - joints[2:].mean(0), 0.1 * leg, 0.35 * leg)
    over_lap = is_seated * (joints.max(0) + LAP_CLEARANCE * leg - bases[:, 2])
    lifts = np.clip(np.maximum(over_tables, over_lap), 0, limit)
    return envelope(envelope(lifts, stage.fps), stage.fps)


def _following(grip: PropGrip) -> HandGoal:
    """Returns the goal that keeps the first hand in its place on a prop that the second hand carries."""
    own, leading = grip.hands

    def goal(stage: Stage, clip: Pose, _frames: Indices) -> HandTransforms:
        skeleton, part = stage.performer.skeleton, HANDS[leading.side]
        facing = rot.multiply(skeleton.orientation(clip, part), rot.inverse(leading.turn))
        wrists = skeleton.joint(clip, part)[:, :3, 3] + rot.rotate(facing, own.wrist - leading.wrist)
        return wrists, rot.multiply(facing, own.turn)

    return goal
