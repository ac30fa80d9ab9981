"""Pose: takes a pose and holds it, standing, on a seat or on the floor."""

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
from ..pose_transition import DOWN, is_low
from ..postures import HeldPosture, get_up, standing_pose
from ..script import Beat, PlannedBeats
from ..spots import Spot

NATURAL_HOLD = 1.0  # seconds
# In legs: a foot that is this near to its place is spared a step.
NEAR_ENOUGH = 0.05


def plan(stage: Stage, state: MotionState, beats: Sequence[Beat]) -> PlannedBeats:
    beat = beats[0]
    if beat.pose is None:
        raise HumanGLError("Choose a pose to hold")
    skeleton, rest = stage.performer.skeleton, state.posture
    pose = stored_poses.fit(beat.pose, skeleton, skeleton.rest()).clamped()
    if is_low(skeleton, pose):
        segments, state = to_the_floor(stage, state, pose)
    elif isinstance(rest, HeldPosture) and rest.seat and _sits(skeleton, pose):
        segments, state = _on_the_seat(stage, state, rest, pose)
    else:
        segments, state = get_up(state)
        spot, stand = Spot.under(stage, state), standing_pose(stage, state)
        pose = _standing_in(stage, state, stand, pose)
        segments.append(spot.transition(stage, spot.local(stand), spot.local(pose)))
        state = MotionState(state.feet, HeldPosture(stage, pose, segments[-1:], fidgets=False), state.beside)
    assert state.posture
    return PlannedBeats([segments if beat.seconds else [*segments, state.posture.held(NATURAL_HOLD)]], state)


def _standing_in(stage: Stage, state: MotionState, stand: Pose, pose: Pose) -> Pose:
    """Over the figure's place, with the feet that are down on the ground. The one that bears its weight stays put."""
    skeleton, leg = stage.performer.skeleton, stage.performer.leg_length
    placed = Spot.level(stage, state.place, state.heading).put(pose)
    down = [
        (side, each)
        for side, each in enumerate(stage.performer.legs)
        if skeleton.lowest(pose, each.limb.extremity) < DOWN * leg
    ]
    if not down or not stage.performer.has_ankles:
        return placed
    gaps = [(each.limb.position(stand) - each.limb.position(placed)) * (1, 1, 0) for _, each in down]
    placed = placed.moved(
        min(gaps, key=lambda gap: float(rot.length(gap))) if len(down) == 1 else np.mean(gaps, axis=0)
    )
    goals = []
    for side, each in down:
        ankle, turn = each.limb.position(placed), skeleton.orientation(placed, each.limb.last)
        under = np.append(ankle[:2], state.place[2])
        (ground,) = stage.ground.footprints(each, side, under[None], heading_by_left(rot.rotate(turn, rot.X))[None])
        place, turn = ground.place + rot.rotate(ground.tilt, ankle - under), rot.multiply(ground.tilt, turn)
        had = each.limb.position(stand), skeleton.orientation(stand, each.limb.last)
        stays = rot.length(place - had[0]) < NEAR_ENOUGH * leg and abs(rot.dot(turn, had[1])) > 0.997
        goals.append(FootGoal(each.limb, *(had if stays else (place, turn))))
    placed = lock_feet(placed, goals, max_stretch=0.999)
    # On a slope, an ankle may not bend enough to lie flat, and a foot that is up may meet the ground.
    slope = Spot.under(stage, state)
    for limb in [each.limb for each in stage.performer.legs] * 3:
        placed = placed.clamped()
        sunk = max(-float(skeleton.lowest(slope.local(placed), limb.extremity)), 0)
        placed = limb.placed(placed, limb.position(placed) + rot.rotate(slope.turn, sunk * rot.Z))
    placed = placed.clamped()
    return placed.moved(rot.rotate(slope.turn, max(-float(skeleton.lowest(slope.local(placed))), 0) * rot.Z))


def _sits(skeleton: Skeleton, pose: Pose) -> bool:
    """Both thighs are about level, and the knees are not up as in a squat."""
    return all(-0.3 < rot.rotate(skeleton.orientation(pose, thigh), rot.Z)[2] < 0.35 for thigh in UPPER_LEGS)


def _on_the_seat(stage: Stage, state: MotionState, rest: HeldPosture, pose: Pose) -> tuple[list[Segment], MotionState]:
    """The seat decides where the pelvis and the legs are, so the spine makes up the pose's lean."""
    body, spot = pose.body, Spot.under(stage, state)
    seated = Spot.level(stage, state.place, state.heading).local(rest.pose)
    above = {part: pose.rotation(part) for part in body.all_but((body.top, *body.leg_parts))}
    for part in [part for part in above if body.parts[part].parent == body.top]:
        above[part] = rot.multiply(rot.inverse(seated.rotation(body.top)), pose.rotation(body.top), above[part])
    held = rest.pose.changed(above).clamped()
    sat = rest.under or rest
    segment, from_sitting = (spot.transition(stage, spot.local(each.pose), spot.local(held)) for each in (rest, sat))
    return [segment], MotionState(
        state.feet, HeldPosture(stage, held, [*sat.way_down, from_sitting], rest.seat, False, sat)
    )
