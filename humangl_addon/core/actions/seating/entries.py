"""The ways onto a seat: from its front, by side steps along a row or a table, and by a pivot from its side."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product

import numpy as np

from ...anim.pose import Pose
from ...body.humanoid import CHEST, HIPS, SPINE
from ...locomotion.footstep_planner import side_steps
from ...locomotion.segments import MotionState, Segment
from ...locomotion.stage import STANCE_WIDTH, Stage
from ...math import rotations as rot
from ...math.arrays import Mask, ModelVectors
from ...math.channels import transform_points
from ...math.headings import forwards
from . import sitting_down
from .pivoting import Pivot, PivotTiming
from .seats import Seat, side_runs

# A figure turns around at least this far in front of a seat, and its toes miss the seat by `TOE_MARGIN`.
MIN_TURNING_ROOM = 0.45  # leg lengths
TOE_MARGIN = 0.08  # leg lengths
# The feet are taken to be this far apart during that turn.
TURNING_STANCE_WIDTH = STANCE_WIDTH + 0.6  # rest stance widths
# The clearance of that place may be this much less, which is the margin for the toes and the error of the grid.
TURNING_TOLERANCE = 0.08  # leg lengths
# Side steps start this far to the side of the seat, and this far behind the line on which they end.
SIDE_STEP_DISTANCES = np.arange(0.5, 4.6, 0.15)  # leg lengths
SIDE_STEP_SETBACKS = (0.0, 0.15, 0.3, 0.45)  # leg lengths
MAX_SIDE_STEP_STARTS = 3  # on each side
# The first side step reaches that line after going this far sideways.
SIDE_STEP_LEAD = 0.12  # leg lengths
# A figure pivots onto a place that is at most this far from an open end of its seat.
MAX_PIVOT_DISTANCE = 0.6  # leg lengths
# It first sits on that end, this far in, and with one of these distances between its hips and the backrest.
PIVOT_INSET = 0.22  # leg lengths
PIVOT_BACK_ROOMS = (0.31, 0.235)  # leg lengths
# It stands this far behind the front edge, to be clear of a table, and sits down no further back.
MAX_PIVOT_DEPTH = 0.3  # leg lengths
# With the smaller back room, it ends up to this much further back, which takes the knees away from a low table.
MAX_EXTRA_INSET = 0.05  # leg lengths
# It may walk to a point this much further from the front edge, and then step up to the seat.
PIVOT_SETBACKS = (0.0, 0.12, 0.24)  # leg lengths
# Its trunk folds less than usual, which keeps the shoulder above the table.
PIVOT_FOLD_SHARE = 0.55
PIVOT_TIMING = PivotTiming(
    1.8,
    turning=(0.1, 0.9),
    sliding_sideways=(0.1, 0.7),
    sliding_backwards=(0.45, 0.9),
    stretching=(0.1, 0.5),
    lift=0.008,
    lean=np.radians(24),
)

Motion = tuple[list[Segment], MotionState]


@dataclass(frozen=True)
class SeatEntry:
    # The figure walks to `approach`, turns to `heading` and steps to `place`, which is near.
    approach: ModelVectors
    place: ModelVectors
    heading: float
    # It gets the figure that stands there, and returns the motion onto the seat.
    perform: Callable[[MotionState], Motion]
    warning: str = ""


def from_the_front(stage: Stage, seat: Seat) -> SeatEntry:
    approach, place = seat.point(0, turning_room(stage)), sitting_down.standing_place(stage, seat)
    return SeatEntry(approach, place, seat.heading, partial(_sit, stage, seat))


def by_side_steps(stage: Stage, seat: Seat, side: int) -> Iterator[SeatEntry]:
    """`side` is 1 for an entry from the seat's left, and −1 for one from its right."""
    leg, goal = stage.performer.leg_length, sitting_down.standing_place(stage, seat)
    ahead = float((goal - seat.edge) @ forwards(seat.heading))
    offsets = np.array(list(product(SIDE_STEP_DISTANCES, SIDE_STEP_SETBACKS))) * leg
    starts = np.array([seat.point(side * distance, ahead - setback) for distance, setback in offsets])
    (free,) = np.nonzero(can_turn_at(stage, starts))
    # Each distance is tried only with its smallest setback.
    for row in islice(free[np.diff(offsets[free, 0], prepend=0) > 0], MAX_SIDE_STEP_STARTS):
        distance, setback = offsets[row]
        corners = [seat.point(side * (distance - SIDE_STEP_LEAD * leg), ahead)] if setback else []
        yield SeatEntry(starts[row], starts[row], seat.heading, partial(_step_in, stage, seat, [*corners, goal]))


def by_a_pivot(stage: Stage, seat: Seat, side: int) -> Iterator[SeatEntry]:
    leg, (length, is_closed) = stage.performer.leg_length, side_runs(stage, seat)[side < 0]
    if is_closed or length > MAX_PIVOT_DISTANCE * leg:
        return
    seated = sitting_down.seated_pose(stage, seat, sitting_down.standing_place(stage, seat))
    room_behind = seat.depth - _back_inset(stage, seat, seated)
    spare_depth = 0.0 if seat.inset else float(np.clip(room_behind, 0, MAX_EXTRA_INSET * leg))
    for back_room, extra_inset in zip(PIVOT_BACK_ROOMS, (0, spare_depth)):
        goal = seated.moved(-extra_inset * forwards(seat.heading))
        depth = float(np.clip(seat.depth - back_room * leg, seat.depth / 3, MAX_PIVOT_DEPTH * leg))
        edge = np.append(seat.point(side * length, -depth)[:2], seat.edge[2])
        end = replace(seat, edge=edge, heading=seat.heading + side * np.pi / 2, inset=min(PIVOT_INSET * leg, length))
        sideways = MAX_PIVOT_DEPTH * leg - depth
        place = sitting_down.standing_place(stage, end) - sideways * forwards(seat.heading)
        approaches = np.array(
            [end.point(side * (sideways + setback * leg), turning_room(stage)) for setback in PIVOT_SETBACKS]
        )
        for approach in approaches[can_turn_at(stage, approaches)][:1]:
            pivot = Pivot(
                stage, sitting_down.seated_pose(stage, end, place), goal, (end.heading, seat.heading), PIVOT_TIMING
            )
            perform = partial(_pivot_in, stage, end, pivot.around_obstacles())
            yield SeatEntry(approach, place, end.heading, perform)


def turning_room(stage: Stage) -> float:
    """Returns how far in front of a seat the figure must turn around, so that its toes miss the seat."""
    leg = stage.performer.legs[0]
    outside = stage.performer.stance(0, TURNING_STANCE_WIDTH)[0] + leg.corners[:, 0].max()
    return float(max(MIN_TURNING_ROOM * leg.length, np.hypot(outside, leg.ends[0]) + TOE_MARGIN * leg.length))


def can_turn_at(stage: Stage, points: ModelVectors) -> Mask:
    return stage.paths.clearances(points) >= turning_room(stage) - TURNING_TOLERANCE * stage.performer.leg_length


def _back_inset(stage: Stage, seat: Seat, seated: Pose) -> float:
    """Returns how far the seated figure's back is behind the front edge."""
    joints = stage.performer.skeleton.joints(
        seated, [part for part in (HIPS, SPINE, CHEST) if part in seated.body.parts]
    )
    trunk = np.concatenate(
        [transform_points(joint, stage.performer.hulls.of_part(part)) for part, joint in joints.items()]
    )
    return float(((seat.edge - trunk) @ forwards(seat.heading)).max())


def _sit(stage: Stage, seat: Seat, state: MotionState) -> Motion:
    lowering, seated = sitting_down.onto(stage, state, seat)
    return [lowering], MotionState(state.feet, seated)


def _step_in(stage: Stage, seat: Seat, corners: list[ModelVectors], state: MotionState) -> Motion:
    trip = side_steps(stage, state, corners)
    lowering, seated = sitting_down.onto(stage, trip.end_state, seat)
    way_down = [trip.segment, lowering]
    return way_down, MotionState(state.feet, replace(seated, way_down=way_down, rising_overlap=0.0))


def _pivot_in(stage: Stage, end: Seat, pivot: Pivot, state: MotionState) -> Motion:
    lowering, on_the_end = sitting_down.onto(stage, state, end, PIVOT_FOLD_SHARE)
    # The figure may have made whole turns on its way here.
    headings = state.heading, state.heading + float(rot.wrap(pivot.headings[1] - state.heading))
    pivot = replace(pivot, start=on_the_end.pose, headings=headings)
    way_down = [lowering, pivot.segment]
    return way_down, MotionState(
        state.feet, replace(on_the_end, pose=pivot.at(np.ones(1)).frames(0), way_down=way_down)
    )
