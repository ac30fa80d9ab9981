"""Leads a dragged hand or foot over the things that it meets, and gets it past them when the user pulls hard."""

from dataclasses import replace

import numpy as np

from ..anim.pose import Pose
from ..ik.whole_body_ik import Target
from ..math import rotations as rot
from ..math.arrays import ModelVectors
from ..world.world import World
from .pulling import MAX_VIOLATION, Pull

# These lengths are for a figure of the standard height.
# A wrist or an ankle that slides over something is about this far from it.
SLIDING_CLEARANCE = 0.05  # metres
MAX_STACKED_PARTS = 4
# A blocked limb looks for a way past when it is this far from the cursor, and again each time that has moved on.
ESCAPE_DISTANCE = 0.18  # metres
ESCAPE_SPACING = 0.04  # metres
# It goes past only if it then comes this near to the cursor.
MAX_ESCAPE_MISS = 0.05  # metres
MIN_FACING = 0.3  # cosine between a surface's normal and the line of sight


class Sliding:
    """Wraps a pull for the length of one drag."""

    def __init__(self, pull: Pull, world: World) -> None:
        self._pull, self._world = pull, world
        self._touched: set[str] = set()
        self._last_clear = pull.unknowns
        self._last_attempt = np.full(3, np.inf)

    def on_visible_side(self, target: Target, eye: ModelVectors, follows_set: bool) -> Target:
        """Moves the target along the line of sight, out of any body that it is in and onto the side that the user sees.

        If it `follows_set`, it also stays in front of the objects that the limb has touched in this drag.
        """
        pull, collision = self._pull, self._pull.collision
        if collision is None or target.place is None or target.slack is None:
            return target
        scale, sight = pull.linkage.scale, rot.unit(target.slack)
        distance = wanted = float((target.place - eye) @ sight)
        origin, clearance = target.place - distance * sight, SLIDING_CLEARANCE / scale
        if follows_set and (objects := frozenset(self._touched - set(collision.names))):
            hits = self._world.raycast(origin[None], sight, distance + clearance, objects)
            facing = max(float(-hits.normals[0] @ sight), MIN_FACING)
            distance = min(distance, float(hits.distances[0]) - clearance / facing)
        # The figure's own trunk is taken where the drag started, or the target would run ahead of it as it leans.
        colliders, moving = collision.colliders(pull.linkage.first), pull.moving_limbs
        rows = np.flatnonzero([name not in moving for name in collision.names])
        enters, leaves = colliders.ray_spans(rows, origin * scale, sight, SLIDING_CLEARANCE)[0].T / scale
        for _ in range(MAX_STACKED_PARTS):
            distance = enters[(enters < distance) & (distance < leaves)].min(initial=distance)
        pull.has_met_something |= distance < wanted
        return replace(target, place=target.place + (distance - wanted) * sight)

    def follow(self, target: Target, pixels: float, pixels_from_start: float, floor: float) -> Pose:
        """Works like `Pull.follow`. A limb that is pulled hard goes through its obstacle, at its usual speed."""
        pull = self._pull
        pose = pull.follow(target, pixels, pixels_from_start, floor)
        if pull.collision is None or target.place is None:
            return pose
        if not pull.is_solid:
            pull.is_solid = pull.miss < ESCAPE_DISTANCE / 2 and not pull.depth(pull.unknowns)
        else:
            self._last_clear, touched = pull.unknowns, pull.touched(pull.unknowns)
            self._touched |= touched
            if touched and pull.miss > ESCAPE_DISTANCE and self._has_a_way_past(target, floor):
                pull.is_solid, self._touched = False, set()
        return pose

    def finish(self, target: Target, floor: float) -> Pose:
        """Returns a pose that is clear, even if the drag ends while the limb is going through something."""
        pull = self._pull
        if pull.collision and not pull.is_solid and pull.depth(pull.unknowns):
            freed = pull.try_from(pull.unknowns, target, floor, is_solid=True)
            pull.unknowns = freed.unknowns if freed.violation < MAX_VIOLATION else self._last_clear
        return pull.pose

    def _has_a_way_past(self, target: Target, floor: float) -> bool:
        pull = self._pull
        assert target.place is not None
        if rot.length(target.place - self._last_attempt) * pull.linkage.scale < ESCAPE_SPACING:
            return False
        self._last_attempt = target.place
        through = pull.try_from(pull.unknowns, target, floor, is_solid=False)
        if through.miss > max(MAX_ESCAPE_MISS, pull.miss - ESCAPE_DISTANCE):
            return False
        freed = pull.try_from(through.unknowns, target, floor, is_solid=True)
        return freed.violation < MAX_VIOLATION and freed.miss < through.miss + MAX_ESCAPE_MISS
