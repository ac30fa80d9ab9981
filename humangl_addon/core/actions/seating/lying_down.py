"""Lays a figure on a bed or a sofa. It sits on the edge, swings its legs up and leans back."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...anim import pose_defaults
from ...anim.humanoid_poses import Degrees, from_degrees
from ...anim.joint_turns import distribute_rotation
from ...anim.pose import Pose
from ...body.humanoid import CHEST, HEAD, HIPS, NECK, SPINE
from ...errors import HumanGLError
from ...ik.two_bone_ik import arms
from ...locomotion.segments import MotionState, Segment
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import ModelVectors, Seconds
from ...math.easing import ease
from ...math.headings import forwards, leftwards
from ...pose import stored_poses
from ...pose.library import LIBRARY
from ...pose.limb_contacts import Touch, apply_touch
from ...pose.pose_groups.in_between_poses import HANDS_ON_BELLY, LEGS_UP
from ...world import boxes
from ...world.collision import Obstacles
from ...world.marks import Mark
from ..postures import HeldPosture, Lying
from ..spots import Spot
from .entries import Motion
from .pivoting import Pivot, PivotTiming
from .seats import MAX_HALF_LENGTH, TAKEN_DISTANCE, Seat, level_run, sides_of, top_heights

SWING_TIMING = PivotTiming(
    1.9,
    turning=(0.35, 1.0),
    sliding_sideways=(0.3, 1.0),
    sliding_backwards=(0.3, 1.0),
    stretching=(0.05, 0.55),
    lift=0.04,
)
RECLINING_TIME = 1.7  # seconds
MAX_RECLINING_SPEEDUP = 1.5  # factor on the speed
# The figure lies in the middle of a single bed, and this far from the edge of a double one.
DOUBLE_BED_WIDTH = 5.0  # half widths of the body
EDGE_DISTANCE = 1.45  # half widths of the body
# It keeps this far from the back of a sofa, if that leaves it on the sofa.
ELBOW_ROOM = 1.45  # half widths of the body
# Its head and its feet stay this far from the ends.
END_MARGIN = 0.05  # leg lengths
# Its feet may hang over an open end by this much.
MAX_OVERHANG = 0.25  # leg lengths
# Something at the end of the bed is a pillow if it is no higher than this at these distances from its start.
MAX_PILLOW_HEIGHT = 0.3  # leg lengths
PILLOW_SAMPLES = np.array([0.1, 0.2, 0.3])  # leg lengths
# A tall figure may lie this much further up on the pillow.
MAX_PILLOW_OVERLAP = 0.35  # leg lengths
# The body rests on the highest of these points, which are across it and along it from the hips.
SUPPORT_POINTS = np.mgrid[-0.15:0.16:0.15, -1.1:0.35:0.06].reshape(2, -1).T  # leg lengths
BODY_LINE = np.linspace(-0.8, 1, 5)  # leg lengths from the hips towards the feet
# The head and the upper back curl up by the first of these angles at which they go no deeper into a pillow.
CURL_ANGLES = np.radians(np.arange(0, 100, 4))
NECK_CURL_SHARE = 0.55
# The left and the right hand rest on these points of the spine's box.
HANDS_ON_SPINE = ((0.22, -0.5, -0.3), (-0.22, -0.5, 0.05))
PILLOW_GIVE = 0.012  # metres


@dataclass(frozen=True)
class Berth:
    """One way to lie on a bed."""

    # The figure sits here first.
    seat: Seat
    # This point of the top is under the hips of the lying figure, and the feet point along `heading`.
    place: ModelVectors
    heading: float
    # This is 2 if the head is on a pillow, 1 if it is at a closed end, and otherwise 0.
    comfort: int


def on_the_back(stage: Stage) -> Pose:
    """Returns the pose of a figure that lies on the floor at the origin."""
    skeleton = stage.performer.skeleton
    return stored_poses.fit(LIBRARY["LIE"], skeleton, skeleton.rest()).clamped()


def berths_on(stage: Stage, mark: Mark, start: ModelVectors) -> list[Berth]:
    """Returns the ways to lie on the mark, best first: the free ones, and then the nearest to `start`."""
    if mark.corners is None:
        raise HumanGLError(f'"{mark.name}" is not solid: choose the bed or the sofa itself')
    berths, longest = list[Berth](), 0.0
    for side, _ in sides_of(stage, mark, start):
        berth, length = _berth_along(stage, side, start)
        berths, longest = [*berths, *filter(None, [berth])], max(longest, length)
    if not berths:
        height = stage.performer.skeleton.height()
        raise HumanGLError(
            f'"{mark.name}" is too short to lie on: it has {longest:.2f} m of room, and the figure is {height:.2f} m '
            "tall. Make it longer"
        )

    def is_taken(berth: Berth) -> bool:
        body_line = berth.place + np.outer(BODY_LINE * stage.performer.leg_length, forwards(berth.heading))
        return bool(
            (rot.length(mark.taken[:, None] - body_line) < TAKEN_DISTANCE * stage.performer.agent.half_width).any()
        )

    # Nobody lies across a bed that has a head end.
    berths = [berth for berth in berths if berth.comfort == max(each.comfort for each in berths)]
    return sorted(berths, key=lambda berth: (is_taken(berth), float(rot.length(berth.seat.edge - start))))


def after_sitting(stage: Stage, berth: Berth, sit: Callable[[MotionState], Motion], state: MotionState) -> Motion:
    """Returns the motion of `sit`, and then that of lying down."""
    segments, state = sit(state)
    seated = state.posture
    assert isinstance(seated, HeldPosture)
    heading = seated.pose.heading()
    headings = heading, heading + float(rot.wrap(berth.heading - heading))
    spot = Spot.level(stage, berth.place, headings[1])
    legs_up = _rested(stage, _posed(stage, LEGS_UP))
    swinging = Pivot(stage, seated.pose, spot.put(legs_up), headings, SWING_TIMING).segment
    reclining = _reclining(stage, spot, legs_up, _on_the_pillow(stage, spot))
    lying = reclining.at(np.array([reclining.seconds]))
    assert isinstance(lying, Pose)
    way_down = [*seated.way_down, swinging, reclining]
    posture = Lying(stage, lying.frames(0), way_down, seated.seat, fidgets=False, under=seated)
    return [*segments, swinging, reclining], MotionState(state.feet, posture)


def _berth_along(stage: Stage, side: Seat, start: ModelVectors) -> tuple[Berth | None, float]:
    """Returns the berth that runs along this side, or None if it is too short. Also returns the room that it has."""
    leg, skeleton, mark = stage.performer.leg_length, stage.performer.skeleton, side.mark
    inwards, left = -forwards(side.heading), leftwards(side.heading)
    near_the_edge = side.edge + min(side.depth / 2, END_MARGIN * leg * 2) * inwards
    half_width = stage.performer.agent.half_width
    run, has_a_back = level_run(stage, mark, near_the_edge, inwards, DOUBLE_BED_WIDTH * half_width)
    width, elbow_room = run + 2 * END_MARGIN * leg, has_a_back * ELBOW_ROOM * half_width
    is_double = width > DOUBLE_BED_WIDTH * half_width
    edge_distance = EDGE_DISTANCE * half_width if is_double else min(width / 2, max(width - elbow_room, width / 3))
    middle = side.edge + edge_distance * inwards
    ends = [_End.measured(stage, mark, middle, sign * left) for sign in (1, -1)]
    # The head goes to a pillow, or else to a closed end, or else away from where the figure comes from.
    head, foot = sorted(ends, key=lambda end: (not end.has_pillow, not end.is_closed, (start - middle) @ end.direction))
    hip_height = float(skeleton.offset(HIPS)[2])
    shoulder_height = float(skeleton.joint(skeleton.rest(), NECK if NECK in skeleton.body.parts else HEAD)[2, 3])
    upper_length = (shoulder_height if head.has_pillow else skeleton.height() + END_MARGIN * leg) - hip_height
    lower_length = hip_height + (2 * END_MARGIN if foot.is_closed else -MAX_OVERHANG) * leg
    room = head.distance + foot.distance
    shortfall = max(upper_length + lower_length - room, 0)
    if shortfall > head.has_pillow * MAX_PILLOW_OVERLAP * leg:
        return None, room
    along = (head.distance - upper_length + shortfall) * head.direction
    heading = side.heading + np.copysign(np.pi / 2, foot.direction @ left)
    under = middle + along + leg * SUPPORT_POINTS @ np.array([leftwards(heading), -forwards(heading)])
    place = np.append((middle + along)[:2], top_heights(stage, mark, under).max())
    return Berth(replace(side, edge=side.edge + along), place, heading, head.has_pillow + head.is_closed), room


@dataclass(frozen=True)
class _End:
    """One end of the level top of a bed, as seen from its middle."""

    direction: ModelVectors
    distance: float
    is_closed: bool
    has_pillow: bool

    @classmethod
    def measured(cls, stage: Stage, mark: Mark, middle: ModelVectors, direction: ModelVectors) -> "_End":
        leg = stage.performer.leg_length
        distance, is_closed = level_run(stage, mark, middle, direction, MAX_HALF_LENGTH * leg)
        beyond = top_heights(stage, mark, middle + np.outer(distance + PILLOW_SAMPLES * leg, direction)) - middle[2]
        is_low = (beyond > 0) & (beyond < MAX_PILLOW_HEIGHT * leg)
        return cls(direction, distance, is_closed, bool(is_closed and is_low.all()))


def _posed(stage: Stage, degrees: dict[str, Degrees]) -> Pose:
    return pose_defaults.posed(stage.performer.skeleton.body, from_degrees(degrees))


def _rested(stage: Stage, pose: Pose) -> Pose:
    """Puts the hips over the origin, and the lowest point of the trunk and the legs on the floor."""
    skeleton = stage.performer.skeleton
    centred = pose.moved(-skeleton.joint(pose, HIPS)[..., :3, 3] * (1, 1, 0))
    return skeleton.dropped(centred, skeleton.body.all_but(skeleton.body.arm_parts))


def _on_the_pillow(stage: Stage, spot: Spot) -> Pose:
    """Returns the lying pose in the spot's space, with the head and the upper back raised clear of any pillow."""
    skeleton, body, folded = stage.performer.skeleton, stage.performer.skeleton.body, _posed(stage, HANDS_ON_BELLY)
    flat = _rested(stage, on_the_back(stage).changed({part: folded.rotation(part) for part in body.arm_parts}))
    for arm, point in zip(arms(skeleton), HANDS_ON_SPINE):
        if SPINE in body.parts:
            flat = apply_touch(skeleton, flat, Touch(arm.last, SPINE, point))
    curled = distribute_rotation(flat, (NECK, HEAD), np.outer(NECK_CURL_SHARE * CURL_ANGLES, rot.X))
    curled = distribute_rotation(curled, (SPINE, CHEST), np.outer((1 - NECK_CURL_SHARE) * CURL_ANGLES, rot.X))
    curled = curled.moved(np.zeros((len(CURL_ANGLES), 3)))
    around = boxes.grown(boxes.around(spot.place[None]), stage.performer.agent.headroom)
    upper_body = body.all_but((*body.leg_parts, *body.arm_parts))
    depths = stage.performer.hulls.penetration(
        Obstacles.within(stage.world, around), spot.put(curled), upper_body
    ).depths
    return curled.frames(int(np.argmin(np.maximum(depths, PILLOW_GIVE))))


def _reclining(stage: Stage, spot: Spot, legs_up: Pose, lying: Pose) -> Segment:
    seconds = RECLINING_TIME / np.sqrt(stage.performer.tempo)

    def at(times: Seconds) -> Pose:
        zeros = np.zeros(len(times), int)
        return spot.put(_rested(stage, Pose.stacked([legs_up, lying]).between(zeros, zeros + 1, ease(times / seconds))))

    return Segment(seconds, at, MAX_RECLINING_SPEEDUP, arms_give_way=True)
