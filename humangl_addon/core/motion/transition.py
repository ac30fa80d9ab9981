"""Starts a motion from wherever the one before it ended.

The difference between the two, and its speed, fades out. A planted foot keeps its print until it
next leaves the floor, and is given a step of its own if that would take too long.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..math import rotations as rot
from ..math.arrays import LocalRotations, ModelVectors, RotationVectors, Scalars, Seconds, Signal
from ..math.easing import arch, ease
from ..math.headings import forwards, heading_of
from ..math.signals import SMOOTHING, envelope
from ..pose.pose import Pose
from . import footing
from .footing import Foot, Leg, Plan
from .mover import Mover

# Seconds, for an adult.
BODY_TIME, STEP_TIME = 0.5, 0.26
# More speed than a body gains in a frame: in legs a second for the hips, and radians a second for a joint.
SUDDEN_MOVE, SUDDEN_TURN = 3, 20
# A foot that is lifted by less than this counts as planted.
OFF_THE_FLOOR = 1e-3
# In steps: how long a foot waits for the new motion to lift it, and the shortest swing that is worth using.
LONGEST_WAIT, SHORTEST_SWING = 2.5, 0.5
# In legs: how high a swing that had to be drawn out goes, and the least and the usual height of a step of our own.
DRAWN_OUT_LIFT, LEAST_LIFT, USUAL_LIFT = 0.04, 0.01, 0.05
# For each leg's length that such a step covers: the height that it gains below the usual, the height that it
# gains throughout, and the steps of time that it gains.
SHUFFLE_SLOPE, STRIDE_SLOPE, TIME_SLOPE = 2, 0.1, 0.5
# How far a foot tips while it waits for its step, and in legs how far it is behind the hips by then.
HEEL_UP, BEHIND = np.radians(40), 0.2


@dataclass(frozen=True)
class Entry:
    """The last two frames of the motion before. The second is at time 0."""

    pose: Pose
    feet: list[Foot]
    hips: ModelVectors
    # From the feet, since the hips swing from side to side.
    heading: float
    speed: float

    @classmethod
    def after(cls, legs: tuple[Leg, Leg], pose: Pose, frame_time: float) -> "Entry":
        feet = [leg.read(pose) for leg in legs]
        heading = float(heading_of(np.sum([forwards(foot.heading[1]) for foot in feet], axis=0)))
        speed = float((pose.shift[1] - pose.shift[0]) @ forwards(heading)) / frame_time
        return cls(pose, feet, pose.shift[1], heading, max(speed, 0))


def without_cut(last_three: Pose, leg: float, fps: float) -> Pose:
    """The last two frames. If the figure jumps from one to the other, as at a seam, it counts as still."""
    moves = rot.length(np.diff(last_three.shift, axis=0)) * fps / leg
    turns = rot.length(_gap(last_three.rotations[1:], last_three.rotations[:-1])).max(-1) * fps
    is_cut = moves[1] - moves[0] > SUDDEN_MOVE or turns[1] - turns[0] > SUDDEN_TURN
    return Pose.stacked([last_three.frames(2)] * 2) if is_cut else last_three.frames(slice(1, None))


def fade(times: Seconds, duration: float, gap: Scalars, speed: Scalars | float = 0.0) -> Scalars:
    """Starts at `gap` with that speed, and comes to rest at zero."""
    u = np.clip(times / duration, 0, 1).reshape(-1, *[1] * np.ndim(gap))
    return np.asarray(gap * (1 - ease(u)) + speed * duration * u * (1 - u) ** 2)


def as_it_was(times: Seconds) -> Signal:
    """For `footing.shortfall`."""
    return fade(times, STEP_TIME, np.ones(()))


def join(mover: Mover, entry: Entry, plan: Plan, times: Seconds, patience: float) -> Plan:
    before, old = entry.pose, entry.feet
    step, duration = times[1], BODY_TIME / mover.tempo
    shifts = plan.pose.shift
    speed = (before.shift[1] - before.shift[0] - shifts[1] + shifts[0]) / step
    # A landing's speed, carried on for long, would go through the floor.
    falling = fade(times, duration / 2, before.shift[1, 2] - shifts[0, 2], speed[2])
    shifts = shifts + fade(times, duration, before.shift[1] - shifts[0], speed) * (1, 1, 0) + falling[:, None] * rot.Z
    rotations = _turned(before.rotations, plan.pose.rotations, times, duration)

    # The foot that is in the air, or else the one that is further from its place, goes first.
    claims = [
        (bool(a.lift[1] > OFF_THE_FLOOR), float(rot.length(a.print[1] - b.print[0]))) for a, b in zip(old, plan.feet)
    ]
    first = claims.index(max(claims))
    delays = [0.0 if side == first else STEP_TIME * patience / mover.tempo for side in (0, 1)]
    left, right = (_stepped(mover, old[side], plan.feet[side], times, delays[side]) for side in (0, 1))
    pose = Pose(before.body, rotations, shifts)
    if mover.has_ankles:
        left, right = (_heel_raised(leg, pose, foot, times) for leg, foot in zip(mover.legs, (left, right)))
    # The solver would lower the hips just as far as it must, and they would spring up as a foot leaves the floor.
    room = footing.headroom(mover.legs, Plan(pose, (left, right)))
    sinking = _eased(footing.shortfall(room, as_it_was(times)), times)
    return Plan(pose.moved(np.outer(-sinking, rot.Z)), (left, right))


def match(mover: Mover, entry: Entry, pose: Pose, times: Seconds) -> Pose:
    """Takes up what a plan cannot hold, such as a knee that pointed outwards."""
    before, duration = entry.pose, STEP_TIME / mover.tempo
    gaps = _gap(before.rotations[1], pose.rotations[0])
    rotations = rot.multiply(rot.exp(fade(times, duration, gaps)), pose.rotations)
    shift = pose.shift + fade(times, duration, before.shift[1] - pose.shift[0])
    clamped = Pose(pose.body, rotations, shift).clamped().rotations
    # A joint that was posed past its limit eases back inside it.
    excess = fade(times, BODY_TIME / mover.tempo, _gap(before.rotations[1], clamped[0]))
    return Pose(pose.body, rot.multiply(rot.exp(excess), clamped), shift)


def _heel_raised(leg: Leg, pose: Pose, foot: Foot, times: Seconds) -> Foot:
    """A foot that is left behind goes up on its toes, or it would drag the hips down."""
    tipping = np.maximum(HEEL_UP - foot.pitch, 0)
    flat, tipped = (leg.headroom(pose, replace(foot, pitch=foot.pitch + each)) for each in (0, tipping))
    share = np.minimum(footing.shortfall(flat, as_it_was(times)) / np.maximum(tipped - flat, rot.TINY), 1)
    behind = ease(rot.dot(pose.shift - foot.print, forwards(foot.heading)), 0, BEHIND * leg.length)
    return replace(foot, pitch=foot.pitch + _eased(tipping * share * behind, times))


def _eased(need: Signal, times: Seconds) -> Signal:
    """Smooth, from nothing on the first frame, and only while the motions join."""
    window = ease(times, 0, 1.5 * SMOOTHING) - ease(times, 2 * BODY_TIME, 3 * BODY_TIME)
    return np.asarray(envelope(need, 1 / times[1]) * window)


def _gap(old: LocalRotations, new: LocalRotations) -> RotationVectors:
    return rot.log(rot.align(rot.multiply(old, rot.inverse(new)), rot.IDENTITY))


def _turned(old: LocalRotations, new: LocalRotations, times: Seconds, duration: float) -> LocalRotations:
    speed = (_gap(old[1], old[0]) - _gap(new[1], new[0])) / times[1]
    return rot.multiply(
        rot.exp(fade(times, duration, _gap(old[1], new[0])) + fade(times, duration / 2, 0 * speed, speed)), new
    )


def _stepped(mover: Mover, old: Foot, new: Foot, times: Seconds, delay: float) -> Foot:
    step = STEP_TIME / mover.tempo
    gap, is_up = old.print[1] - new.print[0], old.lift[1] > OFF_THE_FLOOR
    airborne = (new.lift > OFF_THE_FLOOR) & (times < LONGEST_WAIT * step)
    height = 0.0
    if airborne.any() and (airborne[0] or not is_up):
        start = times[max(int(airborne.argmax()) - 1, 0)]
        landed = (new.lift <= OFF_THE_FLOOR) & (times > times[airborne.argmax()])
        end = times[landed.argmax() - 1] if landed.any() else start + step
        if end < start + SHORTEST_SWING * step:
            end, height = start + step, DRAWN_OUT_LIFT
    else:
        start = 0.0 if is_up else delay
        distance = float(rot.length(gap)) / mover.leg
        end = start + step * (1 + TIME_SLOPE * distance)
        height = min(USUAL_LIFT, LEAST_LIFT + SHUFFLE_SLOPE * distance) + STRIDE_SLOPE * distance
    since, span, prints, pitches, lifts = times - start, end - start, new.print, new.pitch, new.lift
    if is_up or airborne[0]:
        # Either foot is on the move already, so their speeds must meet too.
        prints, pitches, lifts = (
            ours + fade(times, span, 0 * theirs[1], (theirs[1] - theirs[0] - ours[1] + ours[0]) / times[1])
            for ours, theirs in ((prints, old.print), (pitches, old.pitch), (lifts, old.lift))
        )
    lifts = lifts + height * mover.leg * arch(times, start, end) + fade(times, end, old.lift[1] - new.lift[0])
    return Foot(
        prints + fade(since, span, gap),
        new.heading + fade(since, span, rot.wrap(old.heading[1] - new.heading[0])),
        pitches + fade(times, end, old.pitch[1] - new.pitch[0]),
        np.maximum(lifts, (new.lift + height * mover.leg * arch(times, start, end)) / 2 * np.minimum(times / step, 1)),
    )
