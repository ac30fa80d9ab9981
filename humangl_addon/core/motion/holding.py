"""Takes a pose and holds it, sits on the floor, or plays a clip, from wherever the figure is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..body.humanoid import UPPER_LEGS
from ..errors import HumanGLError
from ..math import rotations as rot
from ..math.arrays import ModelVectors, Seconds
from ..math.headings import heading_by_left
from ..pose import stored_poses
from ..pose.pose import Pose
from ..pose.skeleton import Skeleton
from ..rigs.capture import neighbours
from ..rigs.fitting import fit
from . import floor_work
from .bridging import DOWN, Passing, carried_to, is_low, natural_time
from .moves import Move, Stage, State
from .resting import Rest, at_ease, on_its_feet
from .script import Beat
from .spots import Spot

NATURAL_HOLD = 1.0  # seconds
# In legs: how far from a plane the ground may be, to get down on it, and how far a foot is spared a step.
UNEVENNESS, NEAR_ENOUGH = 0.04, 0.05
# How many times as fast a clip can be played.
FASTEST = 4.0


@dataclass(frozen=True)
class _OnTheFloor(Rest):
    """`way` is the poses that it came by, from its stand to this one, as the spot under its feet sees them."""

    way: Sequence[Pose] = ()


def sit_on_the_floor(stage: Stage, state: State) -> tuple[list[Move], State]:
    return _got_down(stage, state, None)


def hold(stage: Stage, state: State, beat: Beat, _hurry: float) -> tuple[list[Move], State]:
    if beat.pose is None:
        raise HumanGLError("Choose a pose to hold")
    skeleton, rest = stage.mover.skeleton, state.posture
    pose = stored_poses.fit(beat.pose, skeleton, skeleton.rest()).clamped()
    if is_low(skeleton, pose):
        moves, state = _got_down(stage, state, pose)
    elif isinstance(rest, Rest) and rest.seat and _sits(skeleton, pose):
        moves, state = _on_the_seat(stage, state, rest, pose)
    else:
        moves, state = on_its_feet(state)
        spot, stand = Spot.under(stage, state), at_ease(stage, state)
        pose = _stood(stage, state, stand, pose)
        moves.append(spot.bridge(stage, spot.local(stand), spot.local(pose)))
        state = State(state.feet, Rest(stage, pose, moves[-1:], fidgets=False), state.beside)
    assert state.posture
    return moves if beat.seconds else [*moves, state.posture.held(NATURAL_HOLD)], state


def play(stage: Stage, state: State, beat: Beat, _hurry: float) -> tuple[list[Move], State]:
    if beat.clip is None:
        raise HumanGLError("Choose a clip to play")
    skeleton, fps = stage.mover.skeleton, beat.clip.fps
    moves, state = on_its_feet(state)
    spot = Spot.level(stage, state.place, state.heading)
    stand, clip = spot.local(at_ease(stage, state)), fit(beat.clip, skeleton, np.zeros(3), 0.0, True)
    clip = Pose.joined([clip] * (1 if len(clip.shift) > 1 else 2))
    first, way = Passing.on(clip.frames(slice(2)), 0, fps), [stand]
    seconds = natural_time(skeleton, stand, first.pose, stage.mover.tempo)
    # It takes some room to get up to speed, and to stop.
    offset = first.speed * (1, 1, 0) * seconds / 2
    if is_low(skeleton, first.pose):
        *down, arrived = floor_work.way_to(skeleton, _way_down(stage, stand), first.pose)
        way, offset = [stand, *down], arrived.shift - first.pose.shift
    clip = clip.moved(offset)
    moves += _along(stage, spot, way)
    moves.append(spot.bridge(stage, way[-1], replace(first, pose=clip.frames(0)), seconds))

    def at(times: Seconds) -> Pose:
        return spot.put(clip.between(*neighbours(times * fps, clip.frame_count)))

    moves.append(Move((clip.frame_count - 1) / fps, at, FASTEST))
    last = Passing.on(clip.frames(slice(-2, None)), 1, fps)
    heading, seconds = (
        state.heading + last.pose.heading(),
        natural_time(skeleton, last.pose, last.pose, stage.mover.tempo),
    )
    if not is_low(skeleton, last.pose):
        ankles = np.mean([leg.limb.position(last.pose) for leg in stage.mover.legs], axis=0)
        seconds += (
            natural_time(
                skeleton,
                last.pose,
                stand.turned(last.pose.heading()).moved(last.pose.shift * (1, 1, 0)),
                stage.mover.tempo,
            )
            / 3
        )
        end = _stand_near(stage, spot.point((ankles + last.speed * seconds / 2) * (1, 1, 0)), heading)
        return [*moves, spot.bridge(stage, last, spot.local(at_ease(stage, end)), seconds)], end
    # It stays down, and will get up wherever the way down to that pose starts.
    local = last.pose.turned(-last.pose.heading())
    arrived = floor_work.way_to(skeleton, _way_down(stage, stand), local)[-1]
    back = rot.rotate(rot.about(rot.Z, last.pose.heading()), arrived.shift)
    end = _stand_near(stage, spot.point((last.pose.shift - back) * (1, 1, 0)), heading)
    under = Spot.under(stage, end)
    stand = under.local(at_ease(stage, end))
    way = [stand, *floor_work.way_to(skeleton, _way_down(stage, stand), local)[:-1], under.local(spot.put(last.pose))]
    rest = _OnTheFloor(stage, spot.put(last.pose), _along(stage, under, way), fidgets=False, way=way)
    return [*moves, spot.bridge(stage, last, last.pose, seconds)], State(end.feet, rest)


def _stand_near(stage: Stage, place: ModelVectors, heading: float) -> State:
    """A clip is played on one level, so it must end on that level."""
    end = stage.standing_at(place, heading)
    if abs(end.place[2] - place[2]) > 3 * UNEVENNESS * stage.mover.leg:
        raise HumanGLError("A clip is played on one level, and this one ends where the ground is on another")
    return end


def _way_down(stage: Stage, stand: Pose) -> list[Pose]:
    if not stage.mover.has_ankles:
        raise HumanGLError("This body has no hands or ankles, so it cannot get down to the floor")
    return floor_work.way_down(stage.mover.skeleton, stand)


def _got_down(stage: Stage, state: State, pose: Pose | None) -> tuple[list[Move], State]:
    """To a pose on the floor, or else to sit there. From another such pose, it gets up no further than it must."""
    spot, stand = Spot.under(stage, state), at_ease(stage, state)
    down = _way_down(stage, spot.local(stand))
    way = [spot.local(stand), *(floor_work.way_to(stage.mover.skeleton, down, pose) if pose else down)]
    _require_room(stage, spot, way)
    way_down = _along(stage, spot, way)
    if isinstance(rest := state.posture, _OnTheFloor):
        shared = sum(np.allclose(a.rotations, b.rotations) for a, b in zip(rest.way, way))
        moves = [*rest.rising()[: len(rest.way) - shared], *way_down[shared - 1 :]]
    else:
        moves = [*on_its_feet(state)[0], *way_down]
    return moves, State(state.feet, _OnTheFloor(stage, spot.put(way[-1]), way_down, fidgets=pose is None, way=way))


def _along(stage: Stage, spot: Spot, way: Sequence[Pose]) -> list[Move]:
    return [spot.bridge(stage, start, end) for start, end in pairwise(way)]


def _require_room(stage: Stage, spot: Spot, way: Sequence[Pose]) -> None:
    skeleton, leg = stage.mover.skeleton, stage.mover.leg
    parts = [part.name for part in skeleton.body.table if part.is_required]
    places = np.concatenate([joint[:, :3, 3] for joint in skeleton.joints(Pose.stacked(way), parts).values()])
    floor = spot.point(places * (1, 1, 0))
    misses = np.abs(stage.ground.heights(floor, leg) - floor[:, 2]) > UNEVENNESS * leg
    eye = spot.point(0.3 * leg * rot.Z)
    sights = stage.ground.cast(np.tile(eye, (len(floor), 1)), floor - spot.place, 1.0)
    names = [name for name in sights.names if name] + stage.ground.cast(floor[misses] + leg / 2 * rot.Z, -rot.Z).names
    if np.isfinite(sights.distances).any() or misses.any():
        cause = f'"{names[0]}" is in the way' if names[0] else "the ground drops away"
        raise HumanGLError(f"There is no room to get down on the floor here: {cause}")


def _stood(stage: Stage, state: State, stand: Pose, pose: Pose) -> Pose:
    """Over the figure's place, with the feet that are down on the ground. The one that bears its weight stays put."""
    skeleton, leg = stage.mover.skeleton, stage.mover.leg
    placed = Spot.level(stage, state.place, state.heading).put(pose)
    down = [
        (side, each)
        for side, each in enumerate(stage.mover.legs)
        if skeleton.lowest(pose, each.limb.extremity) < DOWN * leg
    ]
    if not down or not stage.mover.has_ankles:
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
        goals.append((each.limb, *(had if stays else (place, turn))))
    for limb, place, _ in goals:
        gap = skeleton.joint(placed, limb.upper)[:3, 3] - place
        placed = placed.moved(-max(gap[2] - np.sqrt(max((0.999 * limb.length) ** 2 - gap[:2] @ gap[:2], 0)), 0) * rot.Z)
    for limb, place, turn in goals:
        placed = carried_to(limb, placed, place, turn)
    # On a slope, an ankle may not bend enough to lie flat, and a foot that is up may meet the ground.
    slope = Spot.under(stage, state)
    for limb in [each.limb for each in stage.mover.legs] * 3:
        placed = placed.clamped()
        sunk = max(-float(skeleton.lowest(slope.local(placed), limb.extremity)), 0)
        placed = carried_to(limb, placed, limb.position(placed) + rot.rotate(slope.turn, sunk * rot.Z))
    placed = placed.clamped()
    return placed.moved(rot.rotate(slope.turn, max(-float(skeleton.lowest(slope.local(placed))), 0) * rot.Z))


def _sits(skeleton: Skeleton, pose: Pose) -> bool:
    """Both thighs are about level, and the knees are not up as in a squat."""
    return all(-0.3 < rot.rotate(skeleton.orientation(pose, thigh), rot.Z)[2] < 0.35 for thigh in UPPER_LEGS)


def _on_the_seat(stage: Stage, state: State, rest: Rest, pose: Pose) -> tuple[list[Move], State]:
    """The seat decides where the pelvis and the legs are, so the spine makes up the pose's lean."""
    body, spot = pose.body, Spot.under(stage, state)
    seated = Spot.level(stage, state.place, state.heading).local(rest.pose)
    above = {part: pose.rotation(part) for part in body.all_but((body.top, *body.leg_parts))}
    for part in [part for part in above if body.parts[part].parent == body.top]:
        above[part] = rot.multiply(rot.inverse(seated.rotation(body.top)), pose.rotation(body.top), above[part])
    held = rest.pose.changed(above).clamped()
    sat = rest.under or rest
    move, from_sitting = (spot.bridge(stage, spot.local(each.pose), spot.local(held)) for each in (rest, sat))
    return [move], State(state.feet, Rest(stage, held, [*sat.way_down, from_sitting], rest.seat, False, sat))
