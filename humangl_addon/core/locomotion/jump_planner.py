"""Chooses how high a jump must fly to clear what is in its way."""

import numpy as np

from ..body.humanoid import HEAD
from ..ik import leg_ik
from ..ik.leg_ik import Plan
from ..ik.two_bone_ik import arms
from ..math import rotations as rot
from ..world.track import Track
from .jump_flight import JUMP_HEIGHT, Jump, jump_segment
from .segments import MotionState, Segment
from .stage import Stage

# These extra heights are tried in turn, until the jump hits nothing.
EXTRA_HEIGHTS = (0.0, 0.1, 0.2, 0.35)  # leg lengths
MIN_JUMP_HEIGHT = 0.12  # leg lengths
# In a jump onto something higher, the hips rise at least this much more than the climb.
LANDING_CLEARANCE = 0.15  # leg lengths
# The checked paths are raised by this much, so that a sole on the ground is not a hit.
GROUND_MARGIN = 0.003  # leg lengths
FLIGHT_SAMPLES = 40  # poses that are checked for hits


def clearing_jump(
    stage: Stage, start: MotionState, end: MotionState, track: Track, reach: float, size: float, arm_swing: float
) -> tuple[Jump, Segment, str | None]:
    """Returns the lowest jump that hits nothing, its segment, and None.

    If even the highest jump hits something, the third value is the name of that obstacle.
    """
    leg_length, climb = stage.performer.leg_length, float(end.place[2] - start.place[2])
    usual_height = JUMP_HEIGHT * size**2 * leg_length + min(climb, 0) / 3
    min_height = max(usual_height, MIN_JUMP_HEIGHT * leg_length, climb + LANDING_CLEARANCE * leg_length)
    for extra in EXTRA_HEIGHTS:
        jump = Jump.over(stage.performer, size, reach, climb, min_height + extra * leg_length)
        segment = jump_segment(stage, start, end, jump, track, arm_swing)
        flight = segment.at(jump.unhurried[0] + np.linspace(0, jump.push + jump.flight, FLIGHT_SAMPLES))
        assert isinstance(flight, Plan)
        if (obstacle := _obstacle(stage, flight)) is None:
            break
    return jump, segment, obstacle


def _obstacle(stage: Stage, flight: Plan) -> str | None:
    """Returns the name of an object that the toes, the heels, the knees, the hands or the head would hit."""
    skeleton, legs = stage.performer.skeleton, stage.performer.legs
    pose = leg_ik.solve(legs, flight)
    paths = [skeleton.joint(pose, skeleton.body.part_for(HEAD))[:, :3, 3]]
    for arm in arms(skeleton):
        hand_box = skeleton.joint(pose, arm.last) @ skeleton.box(arm.last)
        paths.append(rot.transform(hand_box, (0, -0.5, -0.5, 1))[:, :3])
    for leg in legs:
        soles = skeleton.undersides(skeleton.joints(pose, leg.limb.extremity))
        # These four directions pick the sole's corners at the heel and at the toe.
        outermost = {int((leg.corners @ (x, y, -3)).argmax()) for x in (-1, 1) for y in (-3, 3)}
        paths += [skeleton.joint(pose, leg.limb.lower)[:, :3, 3], *(soles[:, point] for point in outermost)]
    points = np.array(paths) + GROUND_MARGIN * stage.performer.leg_length * rot.Z
    casts = stage.world.raycast(points[:, :-1].reshape(-1, 3), np.diff(points, axis=1).reshape(-1, 3), 1.0)
    return next((casts.names[ray] for ray in np.flatnonzero(np.isfinite(casts.distances))), None)
