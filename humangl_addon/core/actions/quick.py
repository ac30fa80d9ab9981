"""Makes one motion for a range of frames. Quick bakes use it, and so do the loops that games and crowds play."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..ik import leg_ik
from ..ik.leg_ik import MAX_FOOT_SLIP
from ..locomotion.gait_fitting import gait_for
from ..locomotion.gaits import GAIT_NAMES
from ..locomotion.idle import IDLE_PERIOD
from ..locomotion.performer import GRAVITY, Performer
from ..locomotion.stage import Stage
from ..math import rotations as rot
from ..world.track import Track
from ..world.world import ObstacleFreeWorld, World
from . import quick_plans
from .layers import joining, stack
from .quick_plans import QuickMotion, Span

# If earlier keys leave a figure further than this from its curve, it starts at the curve's start instead.
MAX_CURVE_DISTANCE = 0.7  # leg lengths
# Figures that share a curve start this far behind each other.
QUEUE_GAP = 1.6  # leg lengths
# A figure may go this far along an open curve before it gets a warning.
MAX_CURVE_OVERRUN = 1.05  # share of the curve's length
# These ways to join earlier keys are tried in turn, until one is good. Each has an offset to the best matching phase,
# in cycles, and the share of the first foot's step for which the second foot waits.
JOIN_ATTEMPTS = ((0.0, 1.0), (0.04, 0.6), (-0.04, 0.3), (0.09, 0.0), (-0.09, 0.0), (0.15, 0.0))
# A join is good if it stays within these three limits.
MAX_JOIN_SLIP = 0.0018  # metres
MAX_JOIN_JOINT_SPEED = 18.0  # radians per second, for an adult
MAX_JOIN_HIP_ACCELERATION = 1.6 * GRAVITY  # m/s²
# A loop of this length has room for one whole jump, but not for two.
JUMP_PERIOD = 2.0  # seconds, for an adult
MIN_LOOP_FRAMES = 4


@dataclass(frozen=True)
class QuickResult:
    clip: Pose
    warnings: list[str]


def bake(
    stage: Stage,
    motion: QuickMotion,
    frame_count: int,
    before: Pose | None = None,
    skipped: int = 0,
    curve: Track | None = None,
    queue_place: int = 0,
) -> QuickResult:
    """Makes `frame_count` frames of the motion.

    `before` has the last two frames of any earlier keys, which end `skipped` frames before the first frame here.
    """
    leg_length, warnings = stage.performer.leg_length, []
    stage.world.choose_floor(leg_length)
    stage = replace(stage, world=ObstacleFreeWorld(stage.world))
    entry, start = joining.Entry.after(stage, before) if before else None, 0.0
    if curve:
        start = curve.nearest(entry.hips) if entry else -QUEUE_GAP * leg_length * queue_place
        if entry and rot.length((curve.at(np.array(start))[0] - entry.hips)[:2]) > MAX_CURVE_DISTANCE * leg_length:
            entry, start = None, 0.0
            warnings.append("Earlier keys leave the figure far from the curve, so it jumps to the curve's start")
    span = Span(frame_count / stage.fps, (frame_count + skipped) / stage.fps, curve, start)

    attempts = []
    for phase_offset, second_foot_delay in JOIN_ATTEMPTS if entry else JOIN_ATTEMPTS[:1]:
        clip, slip = _attempt(
            stage, motion, span, entry and replace(entry, second_foot_delay=second_foot_delay), phase_offset
        )
        attempts.append((max(slip, MAX_JOIN_SLIP), max(_roughness(stage, clip), 1) if entry else 1, clip))
        if attempts[-1][:2] == (MAX_JOIN_SLIP, 1):
            break
    slip, _, clip = min(attempts, key=lambda attempt: attempt[:2])

    # At a very low frame rate, a whole step can fall between two frames and would be measured as a slip.
    if (
        slip > MAX_FOOT_SLIP
        and stage.performer.has_ankles
        and 1 / stage.fps < joining.STEP_TIME / stage.performer.tempo
    ):
        warnings.append(f"A foot slips by up to {slip * 1000:.0f} mm")
    if entry and motion.in_place:
        warnings.append("The motion continues from earlier keys, so it does not loop")
    travelled = rot.length(np.diff(clip.shift[:, :2], axis=0)).sum()
    if curve and not curve.is_closed and start + travelled > MAX_CURVE_OVERRUN * curve.distances[-1]:
        warnings.append("The curve ends before the last frame, so the figure goes straight on")
    return QuickResult(clip.frames(slice(skipped, None)), warnings)


def natural_loop(skeleton: Skeleton, motion: QuickMotion, fps: float) -> QuickResult:
    """Returns one cycle on the spot, whose natural length is rounded to whole frames."""
    stage = Stage(Performer(skeleton), World(), fps)
    if motion.name in GAIT_NAMES:
        period = 2 * gait_for(stage, motion.gait_choice).step_time
    else:
        period = (IDLE_PERIOD if motion.name == "IDLE" else JUMP_PERIOD) / stage.performer.tempo
    return bake(stage, replace(motion, in_place=True), max(round(period * fps), MIN_LOOP_FRAMES))


def _attempt(
    stage: Stage, motion: QuickMotion, span: Span, entry: joining.Entry | None, phase_offset: float
) -> tuple[Pose, float]:
    """Returns the clip, and how far a foot slips in it."""
    segments, start_time = quick_plans.plan(stage, motion, span, entry, phase_offset)
    # The layers look back and ahead, so they get some frames on each side. That keeps a loop seamless.
    margin = ceil(quick_plans.MARGIN * stage.fps)
    first, count = 0 if entry else margin, round(span.shown_seconds * stage.fps)
    times = start_time + np.arange(-first, count + margin) / stage.fps
    rendered, shown = stack.render(stage, segments, times, entry), slice(first, first + count)
    clip, feet = rendered.clip.frames(shown), rendered.plan.frames(shown).feet
    return clip, 0.0 if motion.in_place else leg_ik.slip(stage.performer.legs, clip, feet)


def _roughness(stage: Stage, clip: Pose) -> float:
    """Measures how abruptly the clip starts. A value of up to 1 counts as smooth."""
    opening = clip.rotations[: max(round(stage.fps), 1) + 1]
    heights = clip.shift[: round(joining.BODY_TIME * stage.fps) + 1, 2]
    joint_speed = 2 * np.arccos(min(np.abs(rot.dot(opening[1:], opening[:-1])).min(), 1)) * stage.fps
    hip_acceleration = np.abs(np.diff(heights, 2)).max(initial=0) * stage.fps**2
    return float(
        max(joint_speed / stage.performer.tempo / MAX_JOIN_JOINT_SPEED, hip_acceleration / MAX_JOIN_HIP_ACCELERATION)
    )
