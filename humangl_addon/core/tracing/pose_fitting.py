"""Poses a figure so that its keypoints lie on their rays, with the whole-body solver."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import FEET, HANDS
from ..ik import whole_body_ik
from ..ik.constraints import Balance, Constraint, Floor, ShoulderRange
from ..ik.linkage import STANDARD_HEIGHT, Linkage
from ..ik.whole_body_ik import Problem, Target
from ..math import rotations as rot
from ..math.arrays import ModelVectors, Scalars
from ..openpose import keypoints
from ..openpose.keypoints import BODY, FACE, LIMB_POINTS, TOES
from ..pose import settling
from ..pose.body_collision import Collision, Surroundings
from ..pose.pull_setups import DragContext
from . import hand_fitting, library_match
from .sightlines import Sightlines

# An error in depth counts this much, beside an error across the ray. A depth that the user chose counts more.
DEPTH_SHARE = 0.2
CHOSEN_DEPTH_SHARE = 0.7
POINT_WEIGHT = 1.0
# A point that is further from its ray than this is probably a detector's mistake, and pulls no harder.
MAX_PULL_DISTANCE = 0.06  # metres at the standard height
# The pull of each joint towards the library's pose.
LIMB_STIFFNESS = 3e-4
TRUNK_STIFFNESS = 4e-3
# A figure that is this near to the floor stands on it, and so does a foot that is this near to the lowest point.
FLOOR_DISTANCE = 0.025  # figure heights
FOOT_DISTANCE = 0.035  # figure heights
FOOT_WEIGHT = 0.03
# A level foot's height counts this many times more than its place.
FOOT_HEIGHT_GAIN = 4
# To reach the floor, a figure may look this much smaller or larger, or slide this far along parallel rays.
MAX_FLOOR_ZOOM = 0.06  # fraction
MAX_SLIDE = 2.0  # figure heights
# The centre of mass of a standing figure is at most this far in front of its feet or behind them.
BALANCE_MARGIN = 0.05  # figure heights
# A flipped bone leaves the picture's plane by at least this much.
MIN_FLIPPED_DEPTH = 0.25  # fraction of its length
# Parallel rays fix a person's size. A figure that is this near to that size keeps its own, if it then matches well.
SIZE_TOLERANCE = 0.15  # fraction
MAX_MISS_AT_OWN_SIZE = 0.012  # figure heights
FULL_STEPS = 14
QUICK_STEPS = 5
# For each elbow, wrist, knee and ankle, this has the keypoints of its limb from the one before it.
FLIPPABLE = {rows[bone + 1]: rows[bone:] for rows in LIMB_POINTS.values() for bone in (0, 1)}
# This maps a keypoint to 1 if its bone points away from the viewer, and to −1 if it points towards the viewer.
DepthSigns = Mapping[int, int]


@dataclass(frozen=True)
class Fit:
    pose: Pose
    # The figure matches parallel rays only if it is scaled by this factor, about its root.
    size: float = 1.0


@dataclass(frozen=True)
class Fitter:
    skeleton: Skeleton
    limited: bool = True
    is_solid: bool = True

    def fit(self, lines: Sightlines, signs: DepthSigns | None = None) -> Fit:
        """Finds the most likely pose. The rays must pass `library_match.has_enough_points`."""
        guess = library_match.best_guess(self.skeleton, lines)
        if lines.eye is None and abs(guess.zoom - 1) < SIZE_TOLERANCE:
            at_own_size = self._from_guess(guess, lines, signs or {})
            if self._mean_miss(at_own_size.pose, lines) < MAX_MISS_AT_OWN_SIZE:
                return at_own_size
        return self._from_guess(guess, lines.zoomed(guess.zoom), signs or {})

    def _mean_miss(self, pose: Pose, lines: Sightlines) -> float:
        offsets = keypoints.in_model(self.skeleton, pose, BODY) - lines.points[BODY]
        return float(np.nanmean(rot.length(rot.cross(offsets, lines.directions[BODY]))) / abs(self.skeleton.height()))

    def _from_guess(self, guess: library_match.Guess, lines: Sightlines, signs: DepthSigns) -> Fit:
        skeleton = self.skeleton
        depths = self._with_signs(lines, guess.points @ lines.axes[2], signs)
        places = lines.at_depths(_padded(depths, lines))[BODY]
        pose = library_match.with_nearest_limbs(skeleton, guess.pose, places)
        pose = pose.moved(np.nanmean(places - keypoints.in_model(skeleton, pose, BODY), axis=0))
        pose = self._solved(pose, self._targets(lines, pose, depths, BODY, signs), FULL_STEPS)
        return self._finished(pose, lines, depths, signs)

    def follow(self, pose: Pose, lines: Sightlines) -> Fit:
        """Brings a pose to rays that have moved a little. It is quick, and it keeps the depths."""
        depths = lines.depths_of(keypoints.in_model(self.skeleton, pose, BODY))
        return Fit(self._solved(pose, self._targets(lines, pose, depths, BODY, {}), QUICK_STEPS), lines.size)

    def flipped(self, pose: Pose, lines: Sightlines, signs: DepthSigns) -> Fit:
        """Points the bones of `signs` the given way, and keeps the other depths."""
        points = keypoints.in_model(self.skeleton, pose, BODY)
        depths = self._with_signs(lines, lines.depths_of(points), signs)
        seed = library_match.with_nearest_limbs(self.skeleton, pose, lines.at_depths(_padded(depths, lines))[BODY])
        limbs = [chain for chain, rows in LIMB_POINTS.items() if signs.keys() & set(rows)]
        pose = pose.changed({bone: seed.rotation(bone) for chain in limbs for bone in chain.bones[:2]})
        return Fit(self._solved(pose, self._targets(lines, pose, depths, BODY, signs), FULL_STEPS), lines.size)

    def _finished(self, pose: Pose, lines: Sightlines, depths: Scalars, signs: DepthSigns) -> Fit:
        """Stands the pose on its floor, takes its limbs out of each other, and poses its hands."""
        skeleton = self.skeleton
        body, height = skeleton.body, abs(skeleton.height())
        pose, lines = self._slid_to_floor(pose, lines)
        lowest = float(skeleton.lowest(pose))
        floor = 0.0 if abs(lowest) < FLOOR_DISTANCE * height else lowest
        planted = [foot for foot in FEET if foot in body.parts and self._is_planted(pose, foot, lowest)]
        targets = [
            *self._targets(lines, pose, depths, BODY, signs),
            *self._targets(lines, pose, depths, TOES, signs),
            *(self._flat_on_floor(pose, foot, floor) for foot in planted),
        ]
        pose = self._solved(pose, targets, FULL_STEPS, floor, planted, lines.axes[2])
        if self.is_solid:
            pose = settling.pushed_out(
                DragContext(skeleton, pose.moved(-floor * rot.Z)),
                Surroundings(),
                self.limited,
                max_turn=settling.MAX_CORRECTION,
            ).moved(floor * rot.Z)
            pose = self._solved(pose, targets, QUICK_STEPS, floor, planted, lines.axes[2], is_solid=True)
        pose = hand_fitting.with_hands(skeleton, pose, lines, self.limited)
        gap = float(skeleton.lowest(pose)) - floor
        return Fit(pose.moved(-gap * rot.Z) if abs(gap) < FOOT_DISTANCE * height / 2 else pose, lines.size)

    def _slid_to_floor(self, pose: Pose, lines: Sightlines) -> tuple[Pose, Sightlines]:
        """Moves the pose along the rays until it stands on the floor, if its size in the picture allows that."""
        lowest, height = float(self.skeleton.lowest(pose)), abs(self.skeleton.height())
        if lines.eye is None:
            away = lines.axes[2]
            if abs(lowest) >= MAX_SLIDE * height * abs(away[2]):
                return pose, lines
            slide = -away * lowest / away[2]
            return pose.moved(slide), replace(lines, points=lines.points + slide)
        if abs(lowest) >= MAX_FLOOR_ZOOM * abs(lines.eye[2] - lowest):
            return pose, lines
        zoom, middle = lines.eye[2] / (lines.eye[2] - lowest), np.nanmean(lines.points, axis=0)
        slide = (zoom - 1) * (middle - lines.eye)
        return pose.moved(np.append(slide[:2], -lowest)), lines.zoomed(zoom)

    def _is_planted(self, pose: Pose, foot: str, floor: float) -> bool:
        """Returns whether the foot is near the floor, under a shin that stands up."""
        skeleton = self.skeleton
        lift = skeleton.joint(pose, foot)[2, 3] - skeleton.joint(skeleton.rest(), foot)[2, 3] - floor
        shin_up = rot.rotate(skeleton.orientation(pose, skeleton.body.parts[foot].parent), rot.Z)
        return bool(lift < FOOT_DISTANCE * abs(skeleton.height()) and shin_up[2] > 0.6)

    def _flat_on_floor(self, pose: Pose, foot: str, floor: float) -> Target:
        skeleton, turn = self.skeleton, self.skeleton.orientation(pose, foot)
        level = rot.multiply(rot.between(rot.rotate(turn, rot.Z), rot.Z), turn)
        place = skeleton.joint(pose, foot)[:3, 3].copy()
        place[2] = floor + skeleton.joint(skeleton.rest(), foot)[2, 3]
        sole = Target(foot, place, level, weight=FOOT_WEIGHT, max_pull_distance=MAX_PULL_DISTANCE, turn_slack=rot.Z)
        return replace(sole, slack=rot.Z, slack_share=FOOT_HEIGHT_GAIN)

    def _with_signs(self, lines: Sightlines, depths: Scalars, signs: DepthSigns) -> Scalars:
        depths, at_rest = depths.copy(), keypoints.in_model(self.skeleton, self.skeleton.rest(), BODY)
        for point, sign in sorted(signs.items()):
            parent, *moved = FLIPPABLE[point]
            length = rot.length(at_rest[point] - at_rest[parent])
            across = np.nan_to_num(rot.length(lines.points[point] - lines.points[parent]))
            along = np.sqrt(max(length**2 - across**2, (MIN_FLIPPED_DEPTH * length) ** 2))
            depths[moved] += depths[parent] + sign * along - depths[point]
        return depths

    def _targets(self, lines: Sightlines, pose: Pose, depths: Scalars, rows: slice, signs: DepthSigns) -> list[Target]:
        places, directions, targets = lines.at_depths(_padded(depths, lines)), lines.directions, []
        chosen = {row for point in signs for row in FLIPPABLE[point][:2]}
        for row, anchor in list(enumerate(keypoints.anchors(pose.body)))[rows]:
            if anchor and lines.is_seen[row]:
                share = CHOSEN_DEPTH_SHARE if row in chosen else DEPTH_SHARE
                targets.append(
                    Target(
                        anchor.part,
                        places[row],
                        point=anchor.in_joint(self.skeleton),
                        weight=POINT_WEIGHT,
                        max_pull_distance=MAX_PULL_DISTANCE,
                        slack=directions[row],
                        # The guess knows little about the head, and nothing about the toes.
                        slack_share=0 if row in FACE or rows is TOES else share,
                    )
                )
        return targets

    def _solved(
        self,
        pose: Pose,
        targets: Sequence[Target],
        steps: int,
        floor: float | None = None,
        planted: Sequence[str] = (),
        sight: ModelVectors = rot.Y,
        is_solid: bool = False,
    ) -> Pose:
        linkage, body = Linkage(self.skeleton, pose, (), self.limited), pose.body
        constraints: list[Constraint] = [ShoulderRange(linkage)]
        if floor is not None:
            constraints.append(Floor(linkage, np.full(len(linkage.parts), floor * linkage.scale)))
        if len(planted) == len(FEET) and rot.length(sight[:2]) > 0.5:
            constraints.append(_balance_in_depth(linkage, sight))
        if is_solid:
            constraints.append(Collision(linkage, Surroundings()))
        is_loose = linkage.unknowns_of({*body.arm_parts, *body.leg_parts, body.top}.intersection(linkage.parts))
        stiffness = np.where(is_loose, LIMB_STIFFNESS, TRUNK_STIFFNESS)
        stiffness[-3:] = 0
        free = ~linkage.unknowns_of(hand for hand in HANDS if hand in body.parts)
        friction = np.zeros_like(stiffness)
        problem = Problem(
            targets, free, linkage.low, linkage.high, stiffness, friction, lambda _: linkage.start, constraints
        )
        return linkage.pose_at(whole_body_ik.solve(linkage, problem, linkage.start, steps).unknowns)


def _balance_in_depth(linkage: Linkage, sight: ModelVectors) -> Balance:
    """Keeps the centre of mass over the feet along the line of sight. Across it, the picture decides."""
    away, margin = rot.unit(sight[:2]), BALANCE_MARGIN * STANDARD_HEIGHT
    feet = linkage.first.joints[[linkage.index[foot] for foot in FEET], :2, 3] @ away
    support = np.array([(*away, margin - feet.min()), (*-away, margin + feet.max())])
    return Balance(linkage, support, np.ones(len(linkage.start), bool))


def _padded(depths: Scalars, lines: Sightlines) -> Scalars:
    return np.pad(np.nan_to_num(depths), (0, len(lines.points) - len(depths)))
