"""Lays a dragged part on whatever is under the cursor: the set, another figure, the floor or the figure's own body."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..anim import pose_defaults
from ..anim.humanoid_poses import from_degrees
from ..anim.pose import Pose
from ..body.humanoid import CHEST, FEET, HANDS, LOWER_ARMS, LOWER_LEGS, SPINE, UPPER_ARMS, UPPER_LEGS
from ..ik.hands_above_floor import keep_hands_above_floor
from ..ik.linkage import Linkage, Unknowns
from ..ik.two_bone_ik import Limb, legs, limb_ending_in
from ..ik.whole_body_ik import Target
from ..math import rotations as rot
from ..math.arrays import ModelVectors
from ..math.easing import ease
from ..math.headings import forwards, heading_of
from ..world.world import World
from . import pull_setups, settling, surface_placement
from .body_collision import Collision, Surroundings
from .pull_setups import SOFT_TARGET, WEAK_TARGET, DragContext, limb_with_segment
from .pulling import LANDING_TOLERANCE, Pull

MIN_SEAT_NORMAL_Z = 0.7  # a surface whose unit normal has a lower Z is too steep to sit on
RAY_CLEARANCE = 0.01  # metres between a surface and the start of a ray
MIN_DOWNWARD_SLOPE = 1e-3  # a unit ray that descends less than this does not hit the floor
# A part that ends further than this from its place has not landed.
MAX_MISS = 0.03  # metres at the standard height
# A landed elbow or knee holds its wrist or ankle this far off the surface.
END_LIFT = 0.35  # lengths of the forearm or the shin
NEARBY = 0.1  # metres at the standard height
# No part of a figure that stands or sits can get further than this from its hips.
MAX_REACH = 0.95  # figure heights
BALL_OF_FOOT = 0.42  # foot lengths in front of the middle of the sole
SEEDS = 8  # random poses that are tried if the nearest way is blocked
LOW_SEAT_HEIGHT = 0.35  # leg lengths
MAX_SLOUCH = np.radians(22)
# A rider on another figure's back starts from these angles.
RIDING_ANGLES = {
    **dict.fromkeys(UPPER_LEGS, (-58, -46, 12)),
    **dict.fromkeys(LOWER_LEGS, (90, 0, 0)),
    **dict.fromkeys(FEET, (20, 0, 0)),
    **dict.fromkeys(UPPER_ARMS, (-55, -50, 0)),
    **dict.fromkeys(LOWER_ARMS, (-60, 0, 0)),
}  # degrees


class Touchdown(NamedTuple):
    """A point on a surface. `name` is that of an object, or of the figure's own part. It is empty for the floor."""

    place: ModelVectors
    normal: ModelVectors
    name: str = ""
    is_own_part: bool = False


def landing_part(situation: DragContext, dragged: str) -> str | None:
    """Returns the part that a drag on this part lays down. A forearm or a shin stands for its elbow or knee."""
    skeleton = situation.skeleton
    if dragged in (skeleton.body.top, SPINE, CHEST) or limb_ending_in(skeleton, dragged):
        return dragged
    limb = limb_with_segment(skeleton, dragged)
    return limb.lower if limb and limb.has_end else None


class Landing:
    """`world` has everything that rays can hit. `figure_parts` has the names of its objects that are other figures."""

    def __init__(
        self,
        situation: DragContext,
        part: str,
        limited: bool,
        world: World,
        surroundings: Surroundings | None,
        figure_parts: frozenset[str],
        pushes_out: bool = False,
    ) -> None:
        skeleton, body = situation.skeleton, situation.skeleton.body
        self.part, self._limited, self._world, self._surroundings = part, limited, world, surroundings
        self._figure_parts, self._pushes_out = figure_parts, pushes_out
        situation = situation.without_attachments_of({part} - set(situation.shared_grips))
        self._situation = replace(situation, pose=_with_flat_hand(situation.pose, part))
        self._limb = body.branch(pull_setups.own_chain(body, part)[-1]) if body.parts[part].side else ()
        self._linkage = Linkage(skeleton, situation.pose, [], limited)
        self._own_body = Collision(self._linkage, Surroundings()) if self._limb else None
        self._pulls: dict[str | None, Pull] = {}
        self.has_landed, self._last_place = False, np.zeros(3)

    def touchdown(self, eye: ModelVectors, sight: ModelVectors) -> Touchdown | None:
        """Returns the first surface on the ray. The figure's own body is taken as it was when the drag started."""
        hits = self._world.raycast(eye[None], sight)
        distance, normal, name, is_own = float(hits.distances[0]), hits.normals[0], hits.names[0], False
        if own := self._own_body:
            rows, scale = np.flatnonzero([each not in self._limb for each in own.names]), self._linkage.scale
            spans, normals = own.colliders(self._linkage.first).ray_spans(rows, eye * scale, sight, 0)
            enters = np.where((spans[:, 0] < spans[:, 1]) & (spans[:, 0] > 0), spans[:, 0] / scale, np.inf)
            if enters.min(initial=np.inf) < distance:
                row = int(enters.argmin())
                distance, normal, name, is_own = float(enters[row]), normals[row], own.names[rows[row]], True
        if not np.isfinite(distance):
            if not eye[2] > 0 > sight[2] + MIN_DOWNWARD_SLOPE:
                return None
            distance, normal = -eye[2] / sight[2], rot.Z
        is_seat = normal[2] >= MIN_SEAT_NORMAL_Z or name in self._figure_parts
        skeleton, place = self._situation.skeleton, eye + sight * distance
        hips = skeleton.joint(self._situation.pose, skeleton.body.top)[:3, 3]
        is_possible = (
            is_seat if self.part == skeleton.body.top else rot.length(place - hips) < MAX_REACH * skeleton.height()
        )
        return Touchdown(place, normal, name, is_own) if is_possible else None

    def pose_on(self, touchdown: Touchdown, dragged: Unknowns) -> Pose:
        """`dragged` has the unknowns that the drag had reached."""
        situation = self._situation
        if self.part == situation.skeleton.body.top:
            return self._seated(touchdown) if touchdown.normal[2] >= MIN_SEAT_NORMAL_Z else self._riding(touchdown)
        skeleton, pose, (place, normal, name, is_own) = situation.skeleton, situation.pose, touchdown
        target, extras = surface_placement.surface_target(skeleton, pose, self.part, place, normal), []
        if (limb := limb_with_segment(skeleton, self.part)) and limb.has_end:
            extras = self._end_targets(limb, target, normal)
        elif self.part in (SPINE, CHEST):
            orientation = skeleton.orientation(pose, self.part)
            flat = rot.multiply(rot.between(rot.rotate(orientation, -rot.Y), normal), orientation)
            extras = [Target(self.part, turn=flat, **WEAK_TARGET)]
        others = self._surroundings.other_parts if self._surroundings else ()
        # A part of a figure that this one carries moves with this one too.
        if anchor := name if is_own else next((each.carrier for each in others if each.name == name), None):
            target, *extras = (surface_placement.anchored(skeleton, pose, each, anchor) for each in (target, *extras))
        pull, floor = self._pull_for(target.anchor), min(float(place[2]), 0)
        # The last pose is a good start only for a place that is close to the last one.
        if not self.has_landed or rot.length(place - self._last_place) * self._linkage.scale > NEARBY:
            is_a_good_start = len(dragged) == len(pull.unknowns) and limb_ending_in(skeleton, self.part)
            pull.unknowns = dragged if is_a_good_start else pull.linkage.start
        self._last_place = place
        seeds = pull.random_seeds(SEEDS) if self._limb and self._surroundings else []
        # A wrist can seldom lay the palm quite flat on a body, and the trunk should not twist to help it.
        must_be_flat = target.turn is not None and not is_own and name not in self._figure_parts
        if must_be_flat:
            pull.settle(target, floor, seeds, extras)
        if must_be_flat and self.part in FEET and pull.miss > LANDING_TOLERANCE:
            # On a ladder or a steep stair, the shin has room only if the figure stands on the ball of its foot.
            target = replace(target, point=target.point - BALL_OF_FOOT * skeleton.box(self.part)[:3, 1])
            pull.settle(target, floor, seeds, extras)
        if not must_be_flat or pull.miss > LANDING_TOLERANCE:
            extras += [replace(target, place=None, **SOFT_TARGET)] * (target.turn is not None)
            pull.settle(replace(target, turn=None), floor, seeds, extras)
        self.has_landed = pull.miss < MAX_MISS
        return pull.pose

    def _pull_for(self, anchor: str | None) -> Pull:
        if anchor not in self._pulls:
            situation, body = self._situation, self._situation.skeleton.body
            moving = replace(situation, resting=[part for part in situation.resting if part not in self._limb])
            setup = pull_setups.for_moving(moving, self.part, whole_body=True, keeps_tilt=False)
            extremity = [
                part for part in body.branch(self.part)[1:2] if limb_with_segment(situation.skeleton, self.part)
            ]
            setup = replace(
                setup,
                leading=[*setup.leading, *extremity],
                # The surface carries the weight of a figure that leans its back or an elbow on it.
                standing_on=setup.standing_on if limb_ending_in(situation.skeleton, self.part) else (),
                helpers=[anchor] if anchor and not body.parts[anchor].side else [],
                lands=True,
                pushes_out=self._pushes_out,
            )
            pull = Pull(situation.skeleton, situation.pose, self.part, setup, self._limited, self._surroundings)
            self._pulls[anchor] = pull
        return self._pulls[anchor]

    def _end_targets(self, limb: Limb, joint: Target, normal: ModelVectors) -> list[Target]:
        """A forearm lies forwards from its elbow and a shin backwards from its knee, unless their end is held."""
        situation = self._situation
        if limb.end in (*situation.pinned, *(each.part for each in situation.attachments)):
            return []
        assert joint.place is not None
        ahead = forwards(situation.pose.heading()) * (-1 if limb.chain.is_leg else 1) + rot.Z * (not limb.chain.is_leg)
        along = rot.unit(ahead - normal * (ahead @ normal)) + END_LIFT * normal
        return [Target(limb.end, joint.place + float(rot.length(limb.tip)) * rot.unit(along), **WEAK_TARGET)]

    def _seated(self, seat: Touchdown) -> Pose:
        situation, place = self._situation, seat.place
        skeleton, start = situation.skeleton, situation.pose
        # A ray finds the floor, because the soles are in the air if the figure comes from a higher seat.
        ahead = place + surface_placement.FEET_AHEAD * legs(skeleton)[0].length * forwards(start.heading())
        floor = float(self._world.levels_under(ahead[None] + RAY_CLEARANCE * rot.Z)[0])
        feet = surface_placement.seated_foot_targets(skeleton, start, place, floor)
        held = [*situation.pinned, *(each.part for each in situation.attachments if each.is_fixed)]
        ready = surface_placement.initial_seated_pose(skeleton, start, place, feet, held)
        target = surface_placement.surface_target(skeleton, start, self.part, place, seat.normal)
        # On a low seat the pelvis rolls back and the spine bends forwards. That leaves the hips room to move.
        lowness = 1 - ease((place[2] - floor) / legs(skeleton)[0].length, 0, LOW_SEAT_HEIGHT)
        if lowness and target.turn is not None and SPINE in skeleton.body.parts and SPINE not in situation.locked:
            slouch = rot.about(rot.X, lowness * MAX_SLOUCH)
            turn = rot.multiply(target.turn, rot.inverse(slouch))
            target, ready = (
                replace(target, turn=turn),
                ready if held else ready.changed({self.part: turn, SPINE: slouch}),
            )
        if not held:
            ready = keep_hands_above_floor(skeleton, ready, (floor, floor))
        return self._with_hips_on(target, ready, feet, min(floor, 0), self._surroundings)

    def _riding(self, back: Touchdown) -> Pose:
        """The figure faces the surface, with its legs on both sides of it."""
        situation, skeleton = self._situation, self._situation.skeleton
        facing = rot.about(rot.Z, heading_of(-back.normal))
        turn = rot.multiply(rot.between(rot.rotate(facing, rot.Y), back.normal), facing)
        thickest = max(
            float(rot.length(skeleton.box(part)[:3, 1])) for part in (self.part, skeleton.body.part_for(CHEST))
        )
        target = Target(self.part, back.place + back.normal * thickest / 2, turn)
        held = {*situation.pinned, *(each.part for each in situation.attachments)}
        angles = {
            part: rotation
            for part, rotation in from_degrees(RIDING_ANGLES).items()
            if part in skeleton.body.parts and held.isdisjoint(skeleton.body.branch(part))
        }
        # The thighs keep their angle to the ground, however far the pelvis tips forwards.
        angles |= {part: rot.multiply(rot.inverse(turn), facing, angles[part]) for part in UPPER_LEGS if part in angles}
        ready = situation.pose.changed(angles).clamped(angles)
        if not held:
            move = target.place - skeleton.joint(ready, self.part)[:3, 3]
            ready = ready.changed({self.part: turn}).moved(move)
        # The carrier's arms make room afterwards.
        solid = self._surroundings
        solid = solid and replace(solid, other_parts=[each for each in solid.other_parts if not each.is_of_an_arm])
        return self._with_hips_on(target, ready, [], 0.0, solid)

    def _with_hips_on(
        self, target: Target, ready: Pose, feet: list[Target], floor: float, solid: Surroundings | None
    ) -> Pose:
        situation = self._situation
        setup = pull_setups.for_sitting_down(situation, feet)
        pull = Pull(situation.skeleton, ready, self.part, setup, self._limited)
        pose = pull.settle(target, floor)
        self.has_landed = pull.miss < MAX_MISS
        if solid is None:
            return pose
        standing = [foot.part for foot in feet if settling.miss_of(situation, pose, foot) < RAY_CLEARANCE]
        landed = replace(situation, pose=pose, resting=standing)
        return settling.pushed_out(landed, solid, self._limited, moves_hips=True)


def _with_flat_hand(pose: Pose, part: str) -> Pose:
    """Relaxed fingers would go through the surface, so they are straightened. Any other hand pose is the user's."""
    digits = pose.body.branch(part)[1:] if part in HANDS else ()
    relaxed = pose_defaults.posed(pose.body, {})
    are_relaxed = all(abs(pose.rotation(digit) @ relaxed.rotation(digit)) > 1 - 1e-6 for digit in digits)
    return pose.changed(dict.fromkeys(digits * are_relaxed, rot.IDENTITY))
