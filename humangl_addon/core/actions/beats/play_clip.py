"""The Clip beat: the figure plays a capture, starting from its place and staying at that height."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...anim.pose import Pose
from ...errors import HumanGLError
from ...locomotion.segments import MotionState, Segment
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import ModelVectors, Seconds
from .. import floor_poses
from ..getting_down import OnTheFloor, poses_down, through_poses
from ..pose_transition import MovingPose, is_low, natural_time
from ..postures import get_up, standing_pose
from ..script import Beat, PlannedBeats
from ..spots import Spot

MAX_CLIP_SPEEDUP = 4.0  # factor on the speed
# The ground may be this much higher or lower where the clip ends.
MAX_LEVEL_CHANGE = 0.12  # leg lengths


def plan(stage: Stage, state: MotionState, beats: Sequence[Beat]) -> PlannedBeats:
    beat = beats[0]
    if beat.clip is None:
        raise HumanGLError("Choose a clip to play")
    skeleton, fps = stage.performer.skeleton, beat.clip.fps
    segments, state = get_up(state)
    spot = Spot.level(stage, state.place, state.heading)
    stand, clip = spot.local(standing_pose(stage, state)), beat.clip.poses
    clip = Pose.joined([clip] * (1 if len(clip.shift) > 1 else 2))
    first, way = MovingPose.on(clip.frames(slice(2)), 0, fps), [stand]
    seconds = natural_time(skeleton, stand, first.pose, stage.performer.tempo)
    # The clip starts further ahead, which gives the figure room to get up to speed.
    offset = first.speed * (1, 1, 0) * seconds / 2
    if is_low(skeleton, first.pose):
        *down, arrived = floor_poses.poses_leading_to(skeleton, poses_down(stage, stand), first.pose)
        way, offset = [stand, *down], arrived.shift - first.pose.shift
    clip = clip.moved(offset)
    segments += through_poses(stage, spot, way)
    segments.append(spot.transition(stage, way[-1], replace(first, pose=clip.frames(0)), seconds))

    def at(times: Seconds) -> Pose:
        return spot.put(clip.sampled(times * fps))

    segments.append(Segment((clip.frame_count - 1) / fps, at, MAX_CLIP_SPEEDUP))
    last = MovingPose.on(clip.frames(slice(-2, None)), 1, fps)
    heading = state.heading + last.pose.heading()
    seconds = natural_time(skeleton, last.pose, last.pose, stage.performer.tempo)
    if not is_low(skeleton, last.pose):
        ankles = np.mean([leg.limb.position(last.pose) for leg in stage.performer.legs], axis=0)
        stand_under_hips = stand.turned(last.pose.heading()).moved(last.pose.shift * (1, 1, 0))
        seconds += natural_time(skeleton, last.pose, stand_under_hips, stage.performer.tempo) / 3
        end = _stand_near(stage, spot.point((ankles + last.speed * seconds / 2) * (1, 1, 0)), heading)
        stopping = spot.transition(stage, last, spot.local(standing_pose(stage, end)), seconds)
        return PlannedBeats([[*segments, stopping]], end)
    # The clip ends on the floor, so the figure stays down. It will get up where the way down to that pose would start.
    local = last.pose.turned(-last.pose.heading())
    arrived = floor_poses.poses_leading_to(skeleton, poses_down(stage, stand), local)[-1]
    back = rot.rotate(rot.about(rot.Z, last.pose.heading()), arrived.shift)
    end = _stand_near(stage, spot.point((last.pose.shift - back) * (1, 1, 0)), heading)
    under = Spot.under(stage, end)
    stand = under.local(standing_pose(stage, end))
    way = [
        stand,
        *floor_poses.poses_leading_to(skeleton, poses_down(stage, stand), local)[:-1],
        under.local(spot.put(last.pose)),
    ]
    rest = OnTheFloor(stage, spot.put(last.pose), through_poses(stage, under, way), fidgets=False, way=way)
    return PlannedBeats([[*segments, spot.transition(stage, last, last.pose, seconds)]], MotionState(end.feet, rest))


def _stand_near(stage: Stage, place: ModelVectors, heading: float) -> MotionState:
    """Returns the standing state at the clip's end. Raises an error if the ground there is at another height."""
    end = stage.standing_at(place, heading)
    if abs(end.place[2] - place[2]) > MAX_LEVEL_CHANGE * stage.performer.leg_length:
        raise HumanGLError("A clip plays on one level, but this one ends on higher or lower ground: start it elsewhere")
    return end
