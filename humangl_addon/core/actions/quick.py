"""One motion for a range of frames: what Quick bakes, and the loops that games and crowds play."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..ik import leg_ik
from ..ik.leg_ik import MOST_SLIP
from ..locomotion.gait_fitting import gait_for
from ..locomotion.gaits import GAIT_NAMES
from ..locomotion.idle import IDLE_PERIOD
from ..locomotion.performer import GRAVITY, Performer
from ..locomotion.stage import Stage
from ..math import rotations as rot
from ..world.ground import Ground, Unbroken
from ..world.track import Track
from . import quick_plans
from .layers import joining, stack
from .quick_plans import QuickMotion, Span

# In legs. A figure that is further than this from its curve does not walk over to it.
NEAR_THE_TRACK = 0.7
QUEUE_GAP = 1.6
# Ways to join earlier keys, tried until one is firm and smooth. Each is a nudge to the phase that fits best, in
# cycles, and how much of one foot's step the other waits for.
JOINS = ((0.0, 1.0), (0.04, 0.6), (-0.04, 0.3), (0.09, 0.0), (-0.09, 0.0), (0.15, 0.0))
# A join is firm and smooth within these: metres of slip, radians a second of any joint, and the hips' m/s².
FIRM_SLIP = 0.0018
SMOOTH_SPIN = 18.0
SMOOTH_JOLT = 1.6 * GRAVITY
# In seconds, for an adult: a loop with room for one whole jump and not for two.
JUMP_PERIOD = 2.0
FEWEST_LOOP_FRAMES = 4


@dataclass(frozen=True)
class Take:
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
) -> Take:
    """`before` is the last two frames of earlier keys. They end `skipped` frames before the first one here."""
    leg_length, warnings = stage.performer.leg_length, []
    stage.ground.start_on(leg_length)
    stage = replace(stage, ground=Unbroken(stage.ground))
    entry, start = joining.Entry.after(stage, before) if before else None, 0.0
    if curve:
        start = curve.nearest(entry.hips) if entry else -QUEUE_GAP * leg_length * queue_place
        if entry and rot.length((curve.at(np.array(start))[0] - entry.hips)[:2]) > NEAR_THE_TRACK * leg_length:
            entry, start = None, 0.0
            warnings.append("Earlier keys leave the figure far from the curve, so it jumps to the curve's start")
    span = Span(frame_count / stage.fps, (frame_count + skipped) / stage.fps, curve, start)

    attempts = []
    for nudge, patience in JOINS if entry else JOINS[:1]:
        clip, slip = _attempt(stage, motion, span, entry and replace(entry, patience=patience), nudge)
        attempts.append((max(slip, FIRM_SLIP), max(_roughness(stage, clip), 1) if entry else 1, clip))
        if attempts[-1][:2] == (FIRM_SLIP, 1):
            break
    slip, _, clip = min(attempts, key=lambda attempt: attempt[:2])

    # A whole step can fall between two frames that are far apart.
    if slip > MOST_SLIP and stage.performer.has_ankles and 1 / stage.fps < joining.STEP_TIME / stage.performer.tempo:
        warnings.append(f"A foot slips by up to {slip * 1000:.0f} mm")
    if entry and motion.in_place:
        warnings.append("The motion goes on from earlier keys, so it does not loop")
    travelled = rot.length(np.diff(clip.shift[:, :2], axis=0)).sum()
    if curve and not curve.is_closed and start + travelled > 1.05 * curve.distances[-1]:
        warnings.append("The curve ends before the last frame, so the figure goes straight on")
    return Take(clip.frames(slice(skipped, None)), warnings)


def natural_loop(skeleton: Skeleton, motion: QuickMotion, fps: float) -> Take:
    """One cycle on the spot, at its own pace to the nearest frame."""
    stage = Stage(Performer(skeleton), Ground(), fps)
    if motion.name in GAIT_NAMES:
        period = 2 * gait_for(stage, motion.gait_choice).step_time
    else:
        period = (IDLE_PERIOD if motion.name == "IDLE" else JUMP_PERIOD) / stage.performer.tempo
    return bake(stage, replace(motion, in_place=True), max(round(period * fps), FEWEST_LOOP_FRAMES))


def _attempt(
    stage: Stage, motion: QuickMotion, span: Span, entry: joining.Entry | None, nudge: float
) -> tuple[Pose, float]:
    """Returns the clip, and how far a foot slips in it."""
    segments, start_time = quick_plans.plan(stage, motion, span, entry, nudge)
    # The layers look back and ahead, so they get some frames on each side. That keeps a loop seamless.
    margin = ceil(quick_plans.MARGIN * stage.fps)
    first, count = 0 if entry else margin, round(span.shown_seconds * stage.fps)
    times = start_time + np.arange(-first, count + margin) / stage.fps
    rendered, shown = stack.render(stage, segments, times, entry), slice(first, first + count)
    clip, feet = rendered.clip.frames(shown), rendered.plan.frames(shown).feet
    return clip, 0.0 if motion.in_place else leg_ik.slip(stage.performer.legs, clip, feet)


def _roughness(stage: Stage, clip: Pose) -> float:
    """Of the start, where 1 is the most that passes for smooth."""
    opening = clip.rotations[: max(round(stage.fps), 1) + 1]
    heights = clip.shift[: round(joining.BODY_TIME * stage.fps) + 1, 2]
    spin = 2 * np.arccos(min(np.abs(rot.dot(opening[1:], opening[:-1])).min(), 1)) * stage.fps
    jolt = np.abs(np.diff(heights, 2)).max(initial=0) * stage.fps**2
    return float(max(spin / stage.performer.tempo / SMOOTH_SPIN, jolt / SMOOTH_JOLT))
