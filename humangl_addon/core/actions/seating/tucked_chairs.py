"""Finds out how far a chair is tucked under a table, and slides a seated figure towards the table."""

from dataclasses import replace
from itertools import product

import numpy as np

from ...locomotion.segments import Segment
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import Mask, ModelVectors
from ...math.headings import forwards
from ...world import boxes
from ...world.collision import Obstacles
from ...world.marks import Mark
from ...world.outlines import Outline
from ..postures import HeldPosture
from ..script import Beat
from .pivoting import LEG_REACH, Pivot, PivotTiming
from .seats import Seat

# A table top is between these heights above the foot of a chair.
TABLE_HEIGHTS = (0.55, 1.5)  # leg lengths
# Rays look for it over the chair's outline and this far around it.
TABLE_MARGIN = 0.05  # leg lengths
# They then look along the middle of the seat, from behind its front edge to far in front of it.
EDGE_DISTANCES = np.arange(-0.6, 0.5, 0.025)  # leg lengths
# A figure that pulls its chair in keeps this far from the table.
TABLE_GAP = 0.07  # leg lengths
SLIDE_STEP = 0.03  # leg lengths
MAX_DEPTH = 0.008  # metres
SLIDE_TIMING = PivotTiming(
    1.0, (0, 1), (0, 1), sliding_backwards=(0.12, 0.88), stretching=(0, 1), lift=0.008, lean=np.radians(12)
)


def is_at_a_table(stage: Stage, beat: Beat) -> bool:
    """Returns whether something is above the beat's chair, or almost so."""
    assert beat.mark and beat.mark.corners is not None
    (centre, axes, half), shares = Outline.of_corners(beat.mark.corners), np.array(list(product((-1, 0, 1), repeat=2)))
    return bool(
        _is_under_a_table(
            stage, beat.mark, centre + shares * (half + TABLE_MARGIN * stage.performer.leg_length) @ axes
        ).any()
    )


def gap_to_table(stage: Stage, seat: Seat) -> float:
    """Returns how far a table is in front of the seat's edge. It is negative for a tucked chair."""
    distances = EDGE_DISTANCES * stage.performer.leg_length
    is_under = _is_under_a_table(stage, seat.mark, seat.edge + np.outer(distances, forwards(seat.heading)))
    return float(distances[is_under].min(initial=np.inf))


def pulled_in(
    stage: Stage, posture: HeldPosture, heading: float, limit: float, name: str
) -> tuple[list[Segment], HeldPosture]:
    """Slides the seated figure forwards as far as its body fits, up to `limit`. The stage must lack the chair."""
    performer, pose, leg = stage.performer, posture.pose, stage.performer.leg_length
    distances = np.arange(0, limit + TABLE_GAP * leg + SLIDE_STEP * leg, SLIDE_STEP * leg)
    slid = pose.moved(np.outer(distances, forwards(heading)))
    hips = slid.shift + performer.skeleton.offset(pose.body.top)
    obstacles = Obstacles.within(stage.world, boxes.grown(boxes.around(hips), LEG_REACH * leg))
    is_blocked = performer.hulls.penetration(obstacles, slid, pose.body.all_but(pose.body.arm_parts)).depths > MAX_DEPTH
    distance = min(distances[is_blocked].min(initial=np.inf) - TABLE_GAP * leg, limit)
    if distance < SLIDE_STEP * leg:
        return [], posture
    end = pose.moved(distance * forwards(heading))
    slide = replace(Pivot(stage, pose, end, (heading, heading), SLIDE_TIMING).segment, drags=name)
    return [slide], replace(posture, pose=end, way_down=[*posture.way_down, slide])


def _is_under_a_table(stage: Stage, mark: Mark, points: ModelVectors) -> Mask:
    assert mark.corners is not None
    low, high = np.array(TABLE_HEIGHTS) * stage.performer.leg_length
    hits = stage.world.raycast(points * (1, 1, 0) + (mark.corners[:, 2].min() + high) * rot.Z, -rot.Z, high - low)
    return np.array([bool(name) and name not in mark.pieces for name in hits.names])
