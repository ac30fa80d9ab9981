"""Jumps from a stand on real ground: ahead, to a mark, or onto one."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..body.humanoid import HEAD
from ..errors import HumanGLError
from ..math import rotations as rot
from ..math.arrays import ModelVectors, Seconds
from ..math.easing import arch, ease
from ..math.headings import forwards, heading_of
from ..pose.pose import Pose
from ..pose.two_bone_ik import arms
from . import footing, jumping, walking
from .footing import Foot, Plan
from .ground import HIGHEST_STEP
from .jumping import Jump
from .mover import GRAVITY
from .moves import Move, Stage, State
from .resting import on_its_feet
from .script import Beat, Mark
from .seats import footprint_of, tops

# In legs: the furthest, the highest and the deepest jump, and how far inside an edge it lands.
FURTHEST, HIGHEST, DEEPEST, WELL_ON = 2.1, 0.8, 1.8, 0.4
# In legs: how much higher it tries to fly, until the feet clear what is in the way.
EXTRA_HEIGHTS = (0.0, 0.1, 0.2, 0.35)
# Of the usual, since the push of a high jump is too brief for all of it.
ARM_SWING = 0.65
SAMPLES = 40


def jump(stage: Stage, state: State, beat: Beat, _hurry: float) -> tuple[list[Move], State]:
    mover, leg = stage.mover, stage.mover.leg
    moves, state = on_its_feet(state)
    place = _landing(stage, state, beat.mark)
    reach, climb = float(rot.length((place - state.place)[:2])), float(place[2] - state.place[2])
    name = f'"{beat.mark.name}"' if beat.mark else "The ground ahead"
    for what, amount, most in (("far", reach, FURTHEST), ("high", climb, HIGHEST), ("far down", -climb, DEEPEST)):
        if amount > most * leg:
            measure = f"{amount:.2f} m" if np.isfinite(amount) else "bottomless"
            raise HumanGLError(f"{name} is too {what} to jump to: it is {measure}, and the most is {most * leg:.2f} m")
    if reach > 0.1 * leg:
        journey = walking.turn(stage, state, float(heading_of(place - state.place)))
        moves, state = [*moves, journey.move], journey.state
    end = stage.standing_at(place, state.heading)
    climb, size = float(end.place[2] - state.place[2]), float(np.clip(0.7 + 0.3 * (reach + abs(climb)) / leg, 0, 1))
    for extra in EXTRA_HEIGHTS:
        height = max(jumping.FLIGHT * size**2 * leg + min(climb, 0) / 3, 0.12 * leg, climb + 0.15 * leg) + extra * leg
        leap = Jump.over(mover, size, reach, climb, height)
        at = partial(_planned, stage, state, end, leap)
        dip, recover, _ = leap.unhurried
        obstacle = _obstacle(stage, at(dip + np.linspace(0, leap.push + leap.flight, SAMPLES)))
        if obstacle is None:
            break
    else:
        raise HumanGLError(f'"{obstacle}" is in the way of the jump')
    fall = leap.push + leap.flight + leap.absorb
    return [
        *moves,
        Move(dip, at, can_dawdle=False).eased(last_speed=1),
        Move(fall, lambda times: at(times + dip), 1.0, False, end.feet),
        Move(recover, lambda times: at(times + dip + fall), can_dawdle=False).eased(first_speed=1),
    ], end


def _landing(stage: Stage, state: State, mark: Mark | None) -> ModelVectors:
    leg = stage.mover.leg
    if mark and mark.corners is not None:
        centre, axes, half = footprint_of(mark.corners)
        slack = np.maximum(half - WELL_ON * leg, 0)
        place = centre + np.clip((state.place - centre) @ axes.T, -slack, slack) @ axes
        if np.isfinite(top := tops(stage, mark.corners, place[None])[0]):
            return np.asarray(place + top * rot.Z)
    place = mark.points[-1] if mark else state.place + forwards(state.heading) * jumping.DISTANCE * leg
    near = place * (1, 1, 0) + max(place[2], state.place[2] + (HIGHEST - HIGHEST_STEP) * leg) * rot.Z
    return np.append(place[:2], stage.ground.heights(near, leg))


def _planned(stage: Stage, start: State, end: State, leap: Jump, times: Seconds) -> Plan:
    mover, (dip, recover, _) = stage.mover, leap.unhurried
    body, take_off = jumping.flown(mover, leap, dip, recover, times, ARM_SWING), dip + leap.push
    points = start.place + np.outer(body.ahead, rot.unit((end.place - start.place) * (1, 1, 0)))
    pose = mover.pose(points, np.full(len(times), start.heading), 0, body.rise, **body.degrees)
    seconds = take_off + leap.flight + leap.absorb + recover
    presence = ease(times, 0, dip / 2) * ease(seconds - times, 0, recover / 2)
    pose = Pose(
        pose.body, rot.blend(stage.standing(start, 1).pose.rotations, pose.rotations, presence[:, None]), pose.shift
    )
    # The feet fall as the hips do, and tuck up besides.
    flown = np.clip((times - take_off) / leap.flight, 0, 1)
    lift = GRAVITY * leap.flight**2 / 8 * arch(flown) + jumping.TUCK * mover.leg * leap.size**2 * arch(flown) ** 2
    feet = []
    for before, after in zip(start.feet, end.feet):
        way = after.place - before.place
        prints = before.place + np.outer(body.covered, way * (1, 1, 0)) + np.outer(flown * way[2], rot.Z)
        tilt = rot.blend(before.tilt, after.tilt, body.covered)
        foot = Foot(
            prints, before.heading + (after.heading - before.heading) * body.covered, body.pitch, 0 * lift, tilt
        )
        feet.append(replace(foot, print=prints + np.outer(lift / 2, rot.Z), lift=lift / 2))
    return Plan(pose, (feet[0], feet[1]))


def _obstacle(stage: Stage, flight: Plan) -> str | None:
    """The name of what the toes, the heels, the knees, the hands or the head would hit."""
    skeleton, legs = stage.mover.skeleton, stage.mover.legs
    pose = footing.solve(legs, flight)
    paths = [skeleton.joint(pose, skeleton.body.part_for(HEAD))[:, :3, 3]]
    for arm in arms(skeleton):
        paths.append(rot.transform(skeleton.joint(pose, arm.last) @ skeleton.box(arm.last), (0, -0.5, -0.5, 1))[:, :3])
    for leg in legs:
        soles = skeleton.undersides(skeleton.joints(pose, leg.limb.extremity))
        outermost = {int((leg.corners @ (x, y, -3)).argmax()) for x in (-1, 1) for y in (-3, 3)}
        paths += [skeleton.joint(pose, leg.limb.lower)[:, :3, 3], *(soles[:, point] for point in outermost)]
    points = np.array(paths) + 0.003 * stage.mover.leg * rot.Z
    casts = stage.ground.cast(points[:, :-1].reshape(-1, 3), np.diff(points, axis=1).reshape(-1, 3), 1.0)
    return next((casts.names[ray] for ray in np.flatnonzero(np.isfinite(casts.distances))), None)
