"""Starts a motion from wherever earlier keys left the figure.

The body is inertialized. A planted foot keeps its print until it
next leaves the floor, and is given a step of its own if that would take too long.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...anim.inertialization import decay, inertialize, rotation_offset
from ...anim.pose import Pose
from ...ik import leg_ik
from ...ik.leg_ik import Foot, Leg, Plan
from ...locomotion.gait_fitting import GaitChoice
from ...locomotion.performer import Performer
from ...locomotion.segments import MotionState
from ...locomotion.stage import Stage
from ...locomotion.trips import stride_like
from ...math import rotations as rot
from ...math.arrays import ModelVectors, Seconds, Signal
from ...math.easing import arch, ease
from ...math.headings import forwards, heading_of
from ...math.signals import SMOOTHING, envelope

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
# In legs and radians: a foot that is this near to its place takes no step.
IN_PLACE = 1e-3
# In legs: a figure whose feet are nearer than this to each other stands where they are.
FEET_TOGETHER = 0.5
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
    # Along the heading, so it is negative for a figure that is going backwards.
    speed: float
    # How much of one foot's step the other waits for.
    patience: float = 1.0

    @classmethod
    def after(cls, stage: Stage, pose: Pose) -> "Entry":
        performer, feet = stage.performer, []
        read = [leg.read(pose) for leg in performer.legs]
        lowest = min(float(foot.lift[1]) for foot in read)
        for foot in read:
            level = stage.ground.heights(foot.print[1] + lowest * rot.Z, performer.leg_length)
            feet.append(replace(foot, print=foot.print + level * rot.Z, lift=foot.lift - level))
        heading = float(heading_of(np.sum([forwards(foot.heading[1]) for foot in feet], axis=0)))
        speed = float((pose.shift[1] - pose.shift[0]) @ forwards(heading)) * stage.fps
        return cls(pose, feet, pose.shift[1], heading, speed)

    @property
    def last_feet(self) -> list[Foot]:
        return [foot.frames(1) for foot in self.feet]

    def state(self, stage: Stage, manner: GaitChoice) -> MotionState:
        """In stride if the figure is moving forwards, and otherwise in the stand that is nearest to its pose."""
        stride = stride_like(stage, self.hips, self.last_feet, self.heading, self.speed, manner)
        prints = np.array([foot.print for foot in self.last_feet])
        are_together = rot.length(prints[0] - prints[1]) < FEET_TOGETHER * stage.performer.leg_length
        place = prints.mean(0) if are_together and not stride else self.hips
        return replace(stage.standing_at(np.append(place[:2], prints[:, 2].min()), self.heading), stride=stride)


def without_cut(last_three: Pose, leg: float, fps: float) -> Pose:
    """The last two frames. If the figure jumps from one to the other, as at a seam, it counts as still."""
    segments = rot.length(np.diff(last_three.shift, axis=0)) * fps / leg
    turns = rot.length(rotation_offset(last_three.rotations[1:], last_three.rotations[:-1])).max(-1) * fps
    is_cut = segments[1] - segments[0] > SUDDEN_MOVE or turns[1] - turns[0] > SUDDEN_TURN
    return Pose.stacked([last_three.frames(2)] * 2) if is_cut else last_three.frames(slice(1, None))


def as_it_was(times: Seconds) -> Signal:
    """For `footing.shortfall`."""
    return decay(times, STEP_TIME, np.ones(()))


def solve_from(performer: Performer, entry: Entry, plan: Plan, times: Seconds) -> tuple[Pose, Plan]:
    """Solves the legs of a plan that starts from the entry. Also returns the plan as it was changed for that."""
    plan = _joined(performer, entry, plan, times)
    return _matched(performer, entry, leg_ik.solve(performer.legs, plan, as_it_was(times)), times), plan


def join_clip(performer: Performer, entry: Entry, clip: Pose, times: Seconds) -> Pose:
    """For a finished clip on a level floor. It gets the changes that a plan with the same feet would."""
    level = min(float(foot.print[1, 2]) for foot in entry.feet) * rot.Z
    left, right = (leg.read(clip.moved(-level)) for leg in performer.legs)
    feet = replace(left, print=left.print + level), replace(right, print=right.print + level)
    plan = Plan(clip, feet, np.zeros(len(times)))
    plain = leg_ik.solve(performer.legs, plan)
    changed = leg_ik.solve(performer.legs, _joined(performer, entry, plan, times), as_it_was(times))
    changes = rot.multiply(changed.rotations, rot.inverse(plain.rotations))
    joined = Pose(clip.body, rot.multiply(changes, clip.rotations), clip.shift + changed.shift - plain.shift)
    return _matched(performer, entry, joined, times, keeps_limits=False)


def _joined(performer: Performer, entry: Entry, plan: Plan, times: Seconds) -> Plan:
    old, pose = entry.feet, inertialize(entry.pose, plan.pose, times, BODY_TIME / performer.tempo)
    # The foot that is in the air, or else the one that is further from its place, goes first.
    claims = [
        (bool(a.lift[1] > OFF_THE_FLOOR), float(rot.length(a.print[1] - b.print[0]))) for a, b in zip(old, plan.feet)
    ]
    first = claims.index(max(claims))
    delays = [0.0 if side == first else STEP_TIME * entry.patience / performer.tempo for side in (0, 1)]
    left, right = (_stepped(performer, old[side], plan.feet[side], times, delays[side]) for side in (0, 1))
    if performer.has_ankles:
        left, right = (_heel_raised(leg, pose, foot, times) for leg, foot in zip(performer.legs, (left, right)))
    # The solver would lower the hips just as far as it must, and they would spring up as a foot leaves the floor.
    room = leg_ik.headroom(performer.legs, Plan(pose, (left, right), plan.headings))
    sinking = _eased(leg_ik.shortfall(room, as_it_was(times)), times)
    return Plan(pose.moved(np.outer(-sinking, rot.Z)), (left, right), plan.headings)


def _matched(performer: Performer, entry: Entry, pose: Pose, times: Seconds, keeps_limits: bool = True) -> Pose:
    """Takes up what a plan cannot hold, such as a knee that pointed outwards."""
    before, duration = entry.pose, STEP_TIME / performer.tempo
    gaps = rotation_offset(before.rotations[1], pose.rotations[0])
    rotations = rot.multiply(rot.exp(decay(times, duration, gaps)), pose.rotations)
    shift = pose.shift + decay(times, duration, before.shift[1] - pose.shift[0])
    if not keeps_limits:
        return Pose(pose.body, rotations, shift)
    clamped = Pose(pose.body, rotations, shift).clamped().rotations
    # A joint that was posed past its limit eases back inside it.
    excess = decay(times, 1.3 * BODY_TIME / performer.tempo, rotation_offset(before.rotations[1], clamped[0]))
    return Pose(pose.body, rot.multiply(rot.exp(excess), clamped), shift)


def _heel_raised(leg: Leg, pose: Pose, foot: Foot, times: Seconds) -> Foot:
    """A foot that is left behind goes up on its toes, or it would drag the hips down."""
    tipping = np.maximum(HEEL_UP - foot.pitch, 0)
    flat, tipped = (leg.headroom(pose, replace(foot, pitch=foot.pitch + each)) for each in (0, tipping))
    share = np.minimum(leg_ik.shortfall(flat, as_it_was(times)) / np.maximum(tipped - flat, rot.TINY), 1)
    behind = ease(rot.dot(pose.shift - foot.print, forwards(foot.heading)), 0, BEHIND * leg.length)
    return replace(foot, pitch=foot.pitch + _eased(tipping * share * behind, times))


def _eased(need: Signal, times: Seconds) -> Signal:
    """Smooth, from nothing on the first frame, and only while the motions join."""
    window = ease(times, 0, 1.5 * SMOOTHING) - ease(times, 2 * BODY_TIME, 3 * BODY_TIME)
    return np.asarray(envelope(need, 1 / times[1]) * window)


def _stepped(performer: Performer, old: Foot, new: Foot, times: Seconds, delay: float) -> Foot:
    step = STEP_TIME / performer.tempo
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
        distance = float(rot.length(gap)) / performer.leg_length
        end = start + step * (1 + TIME_SLOPE * distance)
        height = min(USUAL_LIFT, LEAST_LIFT + SHUFFLE_SLOPE * distance) + STRIDE_SLOPE * distance
        height *= distance + abs(float(rot.wrap(old.heading[1] - new.heading[0]))) > IN_PLACE
    since, span, prints, pitches, lifts = times - start, end - start, new.print, new.pitch, new.lift
    if is_up or airborne[0]:
        # Either foot is on the move already, so their speeds must meet too.
        prints, pitches, lifts = (
            ours + decay(times, span, 0 * theirs[1], (theirs[1] - theirs[0] - ours[1] + ours[0]) / times[1])
            for ours, theirs in ((prints, old.print), (pitches, old.pitch), (lifts, old.lift))
        )
    lifts = (
        lifts + height * performer.leg_length * arch(times, start, end) + decay(times, end, old.lift[1] - new.lift[0])
    )
    return Foot(
        prints + decay(since, span, gap),
        new.heading + decay(since, span, rot.wrap(old.heading[1] - new.heading[0])),
        pitches + decay(times, end, old.pitch[1] - new.pitch[0]),
        np.maximum(
            lifts,
            (new.lift + height * performer.leg_length * arch(times, start, end)) / 2 * np.minimum(times / step, 1),
        ),
        new.tilt,
        new.overhang,
    )
