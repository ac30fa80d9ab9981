"""Tries the ways onto a seat or a bed, and keeps those on which the body touches nothing else."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...anim.pose import Pose
from ...errors import HumanGLError
from ...ik import leg_ik
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import ModelVectors
from ...math.headings import forwards, leftwards
from ...world import boxes
from ...world.collision import Obstacles
from ...world.dead_ends import cause_of
from ...world.marks import Mark
from ...world.world import LevelWorld
from .. import getting_down
from ..postures import standing_pose
from ..script import Beat
from . import entries, lying_down, seats, sitting_down
from .entries import SeatEntry
from .seats import Seat

# An entry is clear if no part goes deeper into anything than this.
MAX_DEPTH = 0.018  # metres
# If no entry is clear, the legs may go this deep into the seat, or into something else, with a warning.
MAX_LEG_DEPTH_IN_SEAT = 0.05  # leg lengths
MAX_LEG_DEPTH = 0.11  # leg lengths
# An entry is tested at this rate.
SAMPLE_RATE = 10  # samples per second
# The body reaches no further than this from the hips, sideways or upwards.
BODY_REACH = 1.1  # leg lengths
# Sitting down from the front needs no test if this space is empty: to each side, in front of the edge, and upwards.
FRONT_SPACE = ((-0.3, 0.3), (0.06, 0.8), (0.04, 2.05))  # leg lengths


class _Contact(NamedTuple):
    depth: float = 0.0
    name: str = ""
    # The entry can be used, although it may need a warning.
    is_bearable: bool = True


def entries_for(stage: Stage, beat: Beat, start: ModelVectors) -> Iterator[SeatEntry]:
    """Yields the entries onto the mark of a Sit or a Lie, best first. Raises an error if there is none."""
    mark = beat.mark
    assert mark
    sitting_down.require_ankles(stage)
    if beat.kind == "LIE":
        berths = lying_down.berths_on(stage, mark, start)
        for seat, entry in _clear_entries(stage, [berth.seat for berth in berths], start, may_pivot=False):
            berth = next(each for each in berths if each.seat is seat)
            yield replace(entry, perform=partial(lying_down.after_sitting, stage, berth, entry.perform))
    elif mark.corners is not None:
        yield from (entry for _, entry in _clear_entries(stage, seats.seats_on(stage, mark, start), start))
    elif marked := seats.seat_under(stage, mark):
        yield from (entry for _, entry in _clear_entries(stage, [marked], start))
    else:
        yield _on_the_floor(stage, mark)


def _clear_entries(
    stage: Stage, places: list[Seat], start: ModelVectors, may_pivot: bool = True
) -> Iterator[tuple[Seat, SeatEntry]]:
    tight, obstacle, has_any = list[tuple[float, Seat, SeatEntry]](), "", False
    for seat in places:
        for entry, contact in _candidates(stage, seat, start, may_pivot):
            obstacle = contact.name if obstacle in ("", *seat.mark.pieces) and contact.name else obstacle
            if contact.depth <= MAX_DEPTH:
                has_any = True
                yield seat, entry
            elif contact.is_bearable:
                warning = (
                    f'The legs go {100 * contact.depth:.0f} cm into "{contact.name}": make more room around the seat'
                )
                tight.append((contact.depth, seat, replace(entry, warning=warning)))
    yield from (each[1:] for each in sorted(tight, key=lambda each: each[0]))
    if not (has_any or tight):
        seat, agent = places[0], stage.performer.agent
        cause = cause_of(stage.world, agent, seat.point(0, agent.half_width / 10), seat.point(0, 1))
        cause = f'"{obstacle}" is in the way. Move it, or make a wider gap' if obstacle else cause
        raise HumanGLError(f'There is no room to get onto "{seat.mark.name}": {cause}')


def _candidates(stage: Stage, seat: Seat, start: ModelVectors, may_pivot: bool) -> Iterator[tuple[SeatEntry, _Contact]]:
    """Yields each entry with its deepest contact. The side that is nearer to `start` comes first."""
    front = entries.from_the_front(stage, seat)
    lowering = _deepest_contact(stage, seat, front) if _has_something_in_front(stage, seat) else _Contact()
    if entries.can_turn_at(stage, front.approach):
        yield front, lowering
    sides = (1, -1) if (start - seat.edge) @ leftwards(seat.heading) > 0 else (-1, 1)
    stepping = chain.from_iterable(entries.by_side_steps(stage, seat, side) for side in sides)
    pivoting = chain.from_iterable(entries.by_a_pivot(stage, seat, side) for side in sides if may_pivot)
    # Side steps end with the same lowering as the entry from the front, so they cannot be any better than that.
    if lowering.depth <= MAX_DEPTH:
        others = chain(stepping, pivoting)
    else:
        others = chain(pivoting, stepping if lowering.is_bearable else ())
    yield from ((entry, _deepest_contact(stage, seat, entry)) for entry in others)
    if not lowering.is_bearable:
        # This entry cannot be used, but its contact names the obstacle.
        yield front, lowering


def _has_something_in_front(stage: Stage, seat: Seat) -> bool:
    """Returns whether any object but the seat has a triangle near the space in front of it."""
    offsets = np.stack(np.meshgrid(*FRONT_SPACE), axis=-1).reshape(-1, 3) * stage.performer.leg_length
    box = boxes.around(seat.point(0, 0) + offsets @ np.array([leftwards(seat.heading), forwards(seat.heading), rot.Z]))
    stage.world.note_searched(box[None])
    own = seat.mark.pieces if seat.mark.corners is not None else frozenset()
    return any(len(triangles) for name, triangles in stage.world.triangles_in(box).items() if name not in own)


def _deepest_contact(stage: Stage, seat: Seat, entry: SeatEntry) -> _Contact:
    """The arms are left out, because a later layer moves them out of the way."""
    performer, body = stage.performer, stage.performer.skeleton.body
    samples = []
    for segment in entry.perform(stage.standing_at(entry.place, entry.heading))[0]:
        piece = segment.at(np.linspace(0, segment.seconds, round(SAMPLE_RATE * segment.seconds) + 2))
        samples.append(piece if isinstance(piece, Pose) else leg_ik.solve(performer.legs, piece))
    clip = Pose.joined(samples)
    hips = clip.shift + performer.skeleton.offset(body.top)
    obstacles = Obstacles.within(stage.world, boxes.grown(boxes.around(hips), BODY_REACH * performer.leg_length))
    trunk_parts = body.all_but((*body.arm_parts, *body.leg_parts))
    trunk, legs = (performer.hulls.penetration(obstacles, clip, parts) for parts in (trunk_parts, body.leg_parts))
    depth, name = max(trunk.deepest, legs.deepest)
    limit = MAX_LEG_DEPTH_IN_SEAT if name in seat.mark.pieces else MAX_LEG_DEPTH
    return _Contact(
        depth, name, trunk.deepest[0] <= MAX_DEPTH and depth <= max(limit * performer.leg_length, MAX_DEPTH)
    )


def _on_the_floor(stage: Stage, mark: Mark) -> SeatEntry:
    """Returns the entry after which the figure sits on the floor, with its hips on the mark."""
    level = replace(stage, world=LevelWorld(0.0))
    seated = getting_down.poses_down(level, standing_pose(level, level.standing_at(np.zeros(3), 0.0)))[-1]
    place = mark.points[0] - rot.rotate(rot.about(rot.Z, mark.heading), seated.shift * (1, 1, 0))
    return SeatEntry(place, place, mark.heading, partial(getting_down.to_the_floor, stage, pose=None))
