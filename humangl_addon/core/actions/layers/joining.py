"""Starts a motion from wherever earlier keys left the figure.

The body is inertialized. A planted foot stays locked in its place until the new motion lifts it. If that would take too
long, the foot takes a corrective step.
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
from ...locomotion.trips import match_stride
from ...math import rotations as rot
from ...math.arrays import ModelVectors, Seconds, Signal
from ...math.easing import arch, ease
from ...math.headings import forwards, heading_of
from ...math.signals import SMOOTHING_RADIUS, envelope

# The body blends into the new motion in the first time. A corrective step takes the second.
BODY_TIME = 0.5  # seconds, for an adult
STEP_TIME = 0.26  # seconds, for an adult
# A joint that starts past its limit eases back inside it in this time.
LIMIT_RECOVERY_TIME = 1.3 * BODY_TIME  # seconds, for an adult
# No body gains this much speed in one frame, so a larger gain means that the earlier keys have a cut.
CUT_HIP_SPEED_GAIN = 3  # leg lengths per second
CUT_JOINT_SPEED_GAIN = 20  # radians per second
# A foot that is lifted less than this counts as planted.
MAX_PLANTED_LIFT = 1e-3  # metres
# A planted foot waits this long for the new motion to lift it. After that, it takes a corrective step.
MAX_WAIT = 2.5  # step times
# A shorter swing of the new motion is extended to a whole step time, and is lifted by this much more.
MIN_SWING_TIME = 0.5  # step times
EXTENDED_SWING_LIFT = 0.04  # leg lengths
# A corrective step's lift grows quickly from the first height to the second, and grows slowly at every length.
MIN_STEP_LIFT = 0.01  # leg lengths
USUAL_STEP_LIFT = 0.05  # leg lengths
SHORT_STEP_LIFT_GAIN = 2  # leg lengths per leg length of distance
LONG_STEP_LIFT_GAIN = 0.1  # leg lengths per leg length of distance
STEP_TIME_GAIN = 0.5  # step times per leg length of distance
# A foot that is this close to its new place is not lifted.
IN_PLACE_TOLERANCE = 1e-3  # leg lengths plus radians
# If the feet are closer together than this, the figure stands between them. Otherwise it stands under its hips.
FEET_TOGETHER_DISTANCE = 0.5  # leg lengths
# A foot that waits for its step may raise its heel this far, once it is this far behind the hips.
MAX_HEEL_RAISE = np.radians(40)
HEEL_RAISE_DISTANCE = 0.2  # leg lengths


@dataclass(frozen=True)
class Entry:
    """The last two frames of the earlier motion. The second of them is at time 0."""

    pose: Pose
    feet: list[Foot]
    hips: ModelVectors
    # The heading is measured from the feet, because the hips swing from side to side.
    heading: float
    # The speed is along the heading, so it is negative for a figure that is going backwards.
    speed: float
    # The second foot waits for this share of the first foot's step.
    second_foot_delay: float = 1.0

    @classmethod
    def after(cls, stage: Stage, pose: Pose) -> "Entry":
        performer, feet = stage.performer, []
        read = [leg.read(pose) for leg in performer.legs]
        lowest = min(float(foot.lift[1]) for foot in read)
        for foot in read:
            level = stage.world.heights(foot.print[1] + lowest * rot.Z, performer.leg_length)
            feet.append(replace(foot, print=foot.print + level * rot.Z, lift=foot.lift - level))
        heading = float(heading_of(np.sum([forwards(foot.heading[1]) for foot in feet], axis=0)))
        speed = float((pose.shift[1] - pose.shift[0]) @ forwards(heading)) * stage.fps
        return cls(pose, feet, pose.shift[1], heading, speed)

    @property
    def last_feet(self) -> list[Foot]:
        return [foot.frames(1) for foot in self.feet]

    def state(self, stage: Stage, manner: GaitChoice) -> MotionState:
        """Returns a state in stride if the figure is moving forwards, and otherwise the stand nearest to its pose."""
        stride = match_stride(stage, self.hips, self.last_feet, self.heading, self.speed, manner)
        prints = np.array([foot.print for foot in self.last_feet])
        are_together = rot.length(prints[0] - prints[1]) < FEET_TOGETHER_DISTANCE * stage.performer.leg_length
        place = prints.mean(0) if are_together and not stride else self.hips
        return replace(stage.standing_at(np.append(place[:2], prints[:, 2].min()), self.heading), stride=stride)


def last_two_frames_without_cut(last_three: Pose, leg: float, fps: float) -> Pose:
    """Returns the last two frames. If there is a cut between them, it returns the last one twice, as if at rest."""
    hip_speeds = rot.length(np.diff(last_three.shift, axis=0)) * fps / leg
    joint_speeds = rot.length(rotation_offset(last_three.rotations[1:], last_three.rotations[:-1])).max(-1) * fps
    is_cut = (
        hip_speeds[1] - hip_speeds[0] > CUT_HIP_SPEED_GAIN or joint_speeds[1] - joint_speeds[0] > CUT_JOINT_SPEED_GAIN
    )
    return Pose.stacked([last_three.frames(2)] * 2) if is_cut else last_three.frames(slice(1, None))


def _entry_weight(times: Seconds) -> Signal:
    """Returns a weight that fades from 1 to 0. `leg_ik.shortfall` uses it to keep the entry's straight legs."""
    return decay(times, STEP_TIME, np.ones(()))


def solve_from(performer: Performer, entry: Entry, plan: Plan, times: Seconds) -> tuple[Pose, Plan]:
    """Solves the legs of a plan that starts from the entry. Also returns the plan as it was changed for that."""
    plan = _joined_plan(performer, entry, plan, times)
    return _matched_to_entry(performer, entry, leg_ik.solve(performer.legs, plan, _entry_weight(times)), times), plan


def join_clip(performer: Performer, entry: Entry, clip: Pose, times: Seconds) -> Pose:
    """Joins a finished clip on a level floor to the entry.

    The clip gets the same changes that a plan with the same feet would get.
    """
    level = min(float(foot.print[1, 2]) for foot in entry.feet) * rot.Z
    left, right = (leg.read(clip.moved(-level)) for leg in performer.legs)
    feet = replace(left, print=left.print + level), replace(right, print=right.print + level)
    plan = Plan(clip, feet, np.zeros(len(times)))
    plain = leg_ik.solve(performer.legs, plan)
    changed = leg_ik.solve(performer.legs, _joined_plan(performer, entry, plan, times), _entry_weight(times))
    changes = rot.multiply(changed.rotations, rot.inverse(plain.rotations))
    joined = Pose(clip.body, rot.multiply(changes, clip.rotations), clip.shift + changed.shift - plain.shift)
    return _matched_to_entry(performer, entry, joined, times, keeps_limits=False)


def _joined_plan(performer: Performer, entry: Entry, plan: Plan, times: Seconds) -> Plan:
    old, pose = entry.feet, inertialize(entry.pose, plan.pose, times, BODY_TIME / performer.tempo)
    # The foot that is in the air, or else the one that is further from its place, goes first.
    priorities = [
        (bool(a.lift[1] > MAX_PLANTED_LIFT), float(rot.length(a.print[1] - b.print[0]))) for a, b in zip(old, plan.feet)
    ]
    first = priorities.index(max(priorities))
    delays = [0.0 if side == first else STEP_TIME * entry.second_foot_delay / performer.tempo for side in (0, 1)]
    left, right = (_joined_foot(performer, old[side], plan.feet[side], times, delays[side]) for side in (0, 1))
    if performer.has_ankles:
        left, right = (_heel_raised(leg, pose, foot, times) for leg, foot in zip(performer.legs, (left, right)))
    # The hips are lowered smoothly here. Leg IK alone would let them spring up as soon as a foot leaves the floor.
    room = leg_ik.headroom(performer.legs, Plan(pose, (left, right), plan.headings))
    sinking = _smoothed_correction(leg_ik.shortfall(room, _entry_weight(times)), times)
    return Plan(pose.moved(np.outer(-sinking, rot.Z)), (left, right), plan.headings)


def _matched_to_entry(
    performer: Performer, entry: Entry, pose: Pose, times: Seconds, keeps_limits: bool = True
) -> Pose:
    """Fades out the differences from the entry that a plan cannot express, such as a knee that points outwards."""
    before, duration = entry.pose, STEP_TIME / performer.tempo
    gaps = rotation_offset(before.rotations[1], pose.rotations[0])
    rotations = rot.multiply(rot.exp(decay(times, duration, gaps)), pose.rotations)
    shift = pose.shift + decay(times, duration, before.shift[1] - pose.shift[0])
    if not keeps_limits:
        return Pose(pose.body, rotations, shift)
    clamped = Pose(pose.body, rotations, shift).clamped().rotations
    # A joint that was posed past its limit eases back inside it.
    excess = decay(times, LIMIT_RECOVERY_TIME / performer.tempo, rotation_offset(before.rotations[1], clamped[0]))
    return Pose(pose.body, rot.multiply(rot.exp(excess), clamped), shift)


def _heel_raised(leg: Leg, pose: Pose, foot: Foot, times: Seconds) -> Foot:
    """Raises the heel of a foot that is left behind. A flat foot would drag the hips down."""
    tipping = np.maximum(MAX_HEEL_RAISE - foot.pitch, 0)
    flat, tipped = (leg.headroom(pose, replace(foot, pitch=foot.pitch + each)) for each in (0, tipping))
    share = np.minimum(leg_ik.shortfall(flat, _entry_weight(times)) / np.maximum(tipped - flat, rot.TINY), 1)
    behind = ease(rot.dot(pose.shift - foot.print, forwards(foot.heading)), 0, HEEL_RAISE_DISTANCE * leg.length)
    return replace(foot, pitch=foot.pitch + _smoothed_correction(tipping * share * behind, times))


def _smoothed_correction(correction: Signal, times: Seconds) -> Signal:
    """Smooths a correction, fades it in from the first frame, and fades it out after the join."""
    window = ease(times, 0, 1.5 * SMOOTHING_RADIUS) - ease(times, 2 * BODY_TIME, 3 * BODY_TIME)
    return np.asarray(envelope(correction, 1 / times[1]) * window)


def _joined_foot(performer: Performer, old: Foot, new: Foot, times: Seconds, delay: float) -> Foot:
    """Returns the foot of the new motion, changed so that it starts where the old foot is and does not slide."""
    step = STEP_TIME / performer.tempo
    gap, is_up = old.print[1] - new.print[0], old.lift[1] > MAX_PLANTED_LIFT
    airborne = (new.lift > MAX_PLANTED_LIFT) & (times < MAX_WAIT * step)
    height = 0.0
    if airborne.any() and (airborne[0] or not is_up):
        # The new motion lifts the foot soon, so the foot closes the gap during that swing.
        start = times[max(int(airborne.argmax()) - 1, 0)]
        landed = (new.lift <= MAX_PLANTED_LIFT) & (times > times[airborne.argmax()])
        end = times[landed.argmax() - 1] if landed.any() else start + step
        if end < start + MIN_SWING_TIME * step:
            end, height = start + step, EXTENDED_SWING_LIFT
    else:
        # The foot takes a corrective step.
        start = 0.0 if is_up else delay
        distance = float(rot.length(gap)) / performer.leg_length
        end = start + step * (1 + STEP_TIME_GAIN * distance)
        height = min(USUAL_STEP_LIFT, MIN_STEP_LIFT + SHORT_STEP_LIFT_GAIN * distance) + LONG_STEP_LIFT_GAIN * distance
        height *= distance + abs(float(rot.wrap(old.heading[1] - new.heading[0]))) > IN_PLACE_TOLERANCE
    since, span, prints, pitches, lifts = times - start, end - start, new.print, new.pitch, new.lift
    if is_up or airborne[0]:
        # The foot is already moving in the old motion or in the new one, so the velocities are matched too.
        prints, pitches, lifts = (
            new_values
            + decay(
                times,
                span,
                0 * old_values[1],
                (old_values[1] - old_values[0] - new_values[1] + new_values[0]) / times[1],
            )
            for new_values, old_values in ((prints, old.print), (pitches, old.pitch), (lifts, old.lift))
        )
    step_lift = height * performer.leg_length * arch(times, start, end)
    lifts = lifts + step_lift + decay(times, end, old.lift[1] - new.lift[0])
    min_lifts = (new.lift + step_lift) / 2 * np.minimum(times / step, 1)
    return Foot(
        prints + decay(since, span, gap),
        new.heading + decay(since, span, rot.wrap(old.heading[1] - new.heading[0])),
        pitches + decay(times, end, old.pitch[1] - new.pitch[0]),
        np.maximum(lifts, min_lifts),
        new.tilt,
        new.overhang,
    )
