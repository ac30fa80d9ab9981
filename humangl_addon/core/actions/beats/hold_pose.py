"""The Pose beat: the figure takes a pose and holds it, standing, on a seat or on the floor."""

from collections.abc import Sequence

import numpy as np

from ...anim.pose import Pose
from ...anim.skeleton import Skeleton
from ...body.humanoid import UPPER_LEGS
from ...errors import HumanGLError
from ...ik.foot_lock import FootGoal, lock_feet
from ...locomotion.segments import MotionState, Segment
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.headings import heading_by_left
from ...pose import stored_poses
from ..getting_down import to_the_floor
from ..pose_transition import CONTACT_HEIGHT, is_low
from ..postures import HeldPosture, Lying, get_up, standing_pose
from ..script import Beat, PlannedBeats
from ..spots import Spot

NATURAL_HOLD = 1.0  # seconds
# A foot stays where it is if the pose would move it and turn it by less than these.
MIN_STEP_DISTANCE = 0.05  # leg lengths
SAME_TURN_DOT = 0.997  # dot product of two quaternions, which is about 9 degrees
MAX_LEG_STRETCH = 0.999  # share of the leg's length
# In a sitting pose, both thighs slope within this range. A negative value has the knee above the hip.
SITTING_THIGH_SLOPES = (-0.3, 0.35)  # sines of the slope


def plan(stage: Stage, state: MotionState, beats: Sequence[Beat]) -> PlannedBeats:
    beat = beats[0]
    if beat.pose is None:
        raise HumanGLError("Choose a pose to hold")
    skeleton, posture = stage.performer.skeleton, state.posture
    pose = stored_poses.fit(beat.pose, skeleton, skeleton.rest()).clamped()
    if is_low(skeleton, pose):
        segments, state = to_the_floor(stage, state, pose)
    elif isinstance(posture, HeldPosture) and _is_seated(posture) and _is_sitting_pose(skeleton, pose):
        segments, state = _on_the_seat(stage, state, posture, pose)
    else:
        segments, state = get_up(state)
        spot, stand = Spot.under(stage, state), standing_pose(stage, state)
        pose = _placed_on_ground(stage, state, stand, pose)
        segments.append(spot.transition(stage, spot.local(stand), spot.local(pose)))
        state = MotionState(state.feet, HeldPosture(stage, pose, segments[-1:], fidgets=False))
    assert state.posture
    return PlannedBeats([segments if beat.seconds else [*segments, state.posture.held(NATURAL_HOLD)]], state)


def _placed_on_ground(stage: Stage, state: MotionState, stand: Pose, pose: Pose) -> Pose:
    """Moves the pose to the figure's place, and fits its supporting feet to the ground.

    A pose on one foot is moved so that this foot stays where it stood.
    """
    skeleton, leg = stage.performer.skeleton, stage.performer.leg_length
    placed = Spot.level(stage, state.place, state.heading).put(pose)
    grounded = [
        (side, each)
        for side, each in enumerate(stage.performer.legs)
        if skeleton.lowest(pose, each.limb.extremity) < CONTACT_HEIGHT * leg
    ]
    if not grounded or not stage.performer.has_ankles:
        return placed
    gaps = [(each.limb.position(stand) - each.limb.position(placed)) * (1, 1, 0) for _, each in grounded]
    placed = placed.moved(
        min(gaps, key=lambda gap: float(rot.length(gap))) if len(grounded) == 1 else np.mean(gaps, axis=0)
    )
    goals = []
    for side, each in grounded:
        ankle, turn = each.limb.position(placed), skeleton.orientation(placed, each.limb.last)
        under = np.append(ankle[:2], state.place[2])
        (ground,) = stage.world.footprints(each, side, under[None], heading_by_left(rot.rotate(turn, rot.X))[None])
        place, turn = ground.place + rot.rotate(ground.tilt, ankle - under), rot.multiply(ground.tilt, turn)
        standing = each.limb.position(stand), skeleton.orientation(stand, each.limb.last)
        stays = (
            rot.length(place - standing[0]) < MIN_STEP_DISTANCE * leg
            and abs(rot.dot(turn, standing[1])) > SAME_TURN_DOT
        )
        goals.append(FootGoal(each.limb, *(standing if stays else (place, turn))))
    placed = lock_feet(placed, goals, max_stretch=MAX_LEG_STRETCH)
    # On a slope, an ankle may not bend enough to lie flat, and a raised foot may hit the ground.
    slope = Spot.under(stage, state)
    for limb in [each.limb for each in stage.performer.legs] * 3:
        placed = placed.clamped()
        penetration = max(-float(skeleton.lowest(slope.local(placed), limb.extremity)), 0)
        placed = limb.placed(placed, limb.position(placed) + rot.rotate(slope.turn, penetration * rot.Z))
    placed = placed.clamped()
    return placed.moved(rot.rotate(slope.turn, max(-float(skeleton.lowest(slope.local(placed))), 0) * rot.Z))


def _is_seated(posture: HeldPosture) -> bool:
    return posture.seat is not None and not isinstance(posture, Lying)


def _is_sitting_pose(skeleton: Skeleton, pose: Pose) -> bool:
    """Returns whether both thighs are about level, and the knees are not raised as in a squat."""
    low, high = SITTING_THIGH_SLOPES
    return all(low < rot.rotate(skeleton.orientation(pose, thigh), rot.Z)[2] < high for thigh in UPPER_LEGS)


def _on_the_seat(
    stage: Stage, state: MotionState, posture: HeldPosture, pose: Pose
) -> tuple[list[Segment], MotionState]:
    """Takes the pose while seated. The seat fixes the pelvis and the legs, so the spine makes the pose's lean."""
    body, spot = pose.body, Spot.under(stage, state)
    seated = Spot.level(stage, state.place, (posture.under or posture).pose.heading()).local(posture.pose)
    above = {part: pose.rotation(part) for part in body.all_but((body.top, *body.leg_parts))}
    for part in [part for part in above if body.parts[part].parent == body.top]:
        above[part] = rot.multiply(rot.inverse(seated.rotation(body.top)), pose.rotation(body.top), above[part])
    held = posture.pose.changed(above).clamped()
    plain_sitting = posture.under or posture
    segment, from_sitting = (
        spot.transition(stage, spot.local(each.pose), spot.local(held)) for each in (posture, plain_sitting)
    )
    return [segment], MotionState(
        state.feet,
        HeldPosture(stage, held, [*plain_sitting.way_down, from_sitting], posture.seat, False, plain_sitting),
    )
