"""Guesses a pose from a picture, by combining the trunks and the limbs of the library poses that look most like it.

A picture has no depths. The library knows which ones are likely: an elbow that is seen below its shoulder is more
often behind the hand than in front of it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..anim import pose_defaults
from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.body import Body
from ..body.humanoid import HANDS, HEAD, NECK
from ..math import rotations as rot
from ..math.arrays import ModelVectors, Scalars, Table
from ..openpose import keypoints
from ..openpose.keypoints import BODY, LIMB_POINTS
from ..pose import stored_poses
from ..pose.library import LIBRARY
from .sightlines import Sightlines

HEADINGS = np.radians(np.arange(0, 360, 15))
# These sizes are tried, as factors on the largest size at which no limb looks longer than it is.
ZOOMS = np.array([0.8, 0.88, 0.96, 1.03, 1.1, 1.18, 1.27])
KEPT_TRUNKS = 200
# A link joins two keypoints. Its spread is how much it usually differs from the best library pose, in figure heights.
TRUNK_LINKS = {(8, 11): 0.02, (2, 5): 0.025, (8, 2): 0.035, (11, 5): 0.035}
HEAD_LINKS = {(1, 0): 0.035, (1, 16): 0.035, (1, 17): 0.035, (0, 16): 0.03, (0, 17): 0.03}
LIMB_SPREAD = 0.035
LIMB_LINKS = [(limb[bone], limb[bone + 1]) for limb in LIMB_POINTS.values() for bone in (0, 1)]
STARTS, ENDS = np.array([*TRUNK_LINKS, *HEAD_LINKS, *LIMB_LINKS]).T
SPREADS = np.array([*TRUNK_LINKS.values(), *HEAD_LINKS.values(), *[LIMB_SPREAD] * len(LIMB_LINKS)])
FIRST_LIMB_LINK = len(TRUNK_LINKS) + len(HEAD_LINKS)
# A pose's own limbs count this much in the choice of its trunk.
OWN_LIMB_WEIGHT = 0.15
# People in pictures are more often upright than the library's poses are.
TILT_COST = 3.0  # for a trunk that is level
# Guesses whose hips differ by less than this are averaged.
SAME_TURN = np.radians(40)


class Guess(NamedTuple):
    pose: Pose
    # The likely position of each body keypoint, from the middle of those that are seen.
    points: ModelVectors
    zoom: float


def has_enough_points(points: Table) -> bool:
    """Returns whether these keypoints say how large the person is and where they face."""
    is_linked = np.isfinite(points[STARTS, 0] + points[ENDS, 0])
    return bool(is_linked.sum() >= 3 and is_linked[: len(TRUNK_LINKS)].any() and np.nanstd(points[BODY], axis=0).any())


def best_guess(skeleton: Skeleton, lines: Sightlines) -> Guess:
    body, library, height = skeleton.body, _library(skeleton.body), abs(skeleton.height())
    seen = (lines.points[ENDS] - lines.points[STARTS]) @ lines.axes[:2].T
    points = keypoints.in_model(skeleton, library, BODY)
    links = points[:, ENDS] - points[:, STARTS]
    is_linked = np.isfinite(seen[:, 0] + links[0, :, 0])
    seen, links, weights = np.nan_to_num(seen), np.nan_to_num(links), is_linked / (SPREADS * height) ** 2 / 2
    # The longest bones give the best measure. The short links of the head would give mostly noise.
    margins = np.where(is_linked, SPREADS * height / 2, np.inf)
    zooms = ZOOMS * ((rot.length(links).max(0) + margins) / np.maximum(rot.length(seen), rot.TINY)).min() / 1.12

    # The costs of the trunks have the axes (zoom, heading, pose).
    turns = rot.to_matrix(rot.about(rot.Z, HEADINGS))
    projected = np.einsum("hai,pli->hpla", lines.axes[:2] @ turns, links, optimize=True)
    link_weights = np.where(np.arange(len(SPREADS)) < FIRST_LIMB_LINK, 1, OWN_LIMB_WEIGHT) * weights
    tilts = 1 - rot.to_matrix(library.rotation(body.top))[:, 2, 2]
    costs = np.array([((projected - zoom * seen) ** 2).sum(-1) @ link_weights for zoom in zooms]) + TILT_COST * tilts
    # A smaller person has smaller errors, which must not count as a better match.
    costs -= 2 * is_linked.sum() * np.log(zooms)[:, None, None]
    kept = np.argpartition(costs.ravel(), KEPT_TRUNKS)[:KEPT_TRUNKS]
    zoom_of, heading_of, pose_of = np.unravel_index(kept, costs.shape)
    totals, guessed = costs.ravel()[kept], points[pose_of] @ turns[heading_of].swapaxes(1, 2)

    # Each kept trunk then tries the limbs of every pose.
    for number, (chain, rows) in enumerate(LIMB_POINTS.items()):
        own = slice(FIRST_LIMB_LINK + 2 * number, FIRST_LIMB_LINK + 2 * number + 2)
        sockets = rot.to_matrix(skeleton.orientation(library, body.parts[chain.upper].parent))
        bones = (links[:, own] @ sockets).reshape(-1, 3) @ (turns[heading_of] @ sockets[pose_of]).swapaxes(1, 2)
        bones = bones.reshape(KEPT_TRUNKS, -1, 2, 3)
        errors = bones @ lines.axes[:2].T - zooms[zoom_of, None, None, None] * seen[own]
        limb_costs = (errors**2).sum(-1) @ weights[own]
        if not is_linked[own].any():
            # A limb that is out of the picture stays as the trunk's pose has it.
            continue
        chances, total = _chances(limb_costs)
        totals = totals + total
        expected = np.einsum("tp,tpbi->tbi", chances, bones)
        guessed[:, rows[1:]] = guessed[:, rows[:1]] + np.cumsum(expected, axis=1)

    hips = rot.multiply(rot.about(rot.Z, HEADINGS[heading_of]), library.rotation(body.top)[pose_of])
    is_alike = np.abs(hips @ hips.T) > np.cos(SAME_TURN / 2)
    chances = _chances(totals)[0]
    chances = chances * is_alike[(is_alike @ chances).argmax()]
    best, chances = chances.argmax(), chances / chances.sum()
    mean = np.einsum("t,tki->ki", chances, guessed)
    trunk = library.frames(int(pose_of[best])).turned(HEADINGS[heading_of[best]])
    return Guess(trunk, mean - np.nanmean(mean[lines.is_seen[BODY]], axis=0), float(chances @ zooms[zoom_of]))


def with_nearest_limbs(skeleton: Skeleton, pose: Pose, places: ModelVectors) -> Pose:
    """Gives each limb the library rotations that bring it nearest to these keypoints. Hands and feet are relaxed."""
    library, body = _library(skeleton.body), skeleton.body
    bones = [bone for chain in LIMB_POINTS for bone in chain.bones[:2]]
    tried = keypoints.in_model(skeleton, pose.changed({bone: library.rotation(bone) for bone in bones}), BODY)
    for chain, rows in LIMB_POINTS.items():
        errors = np.diff(tried[:, rows], axis=1) - np.diff(places[rows], axis=0)
        if np.isfinite(errors).any():
            best = np.nansum(errors**2, axis=(1, 2)).argmin()
            pose = pose.changed({bone: library.rotation(bone)[best] for bone in chain.bones[:2]})
    ends = [part for chain in LIMB_POINTS for part in body.branch(chain.lower)[1:]]
    relaxed = [part for part in (*ends, NECK, HEAD, *HANDS) if part in body.parts]
    return pose.changed({part: library.rotation(part)[0] for part in relaxed})


@cache
def _library(body: Body) -> Pose:
    """Returns each library pose and its mirror image. The first one stands."""
    poses = [pose_defaults.posed(body, stored.rotations).clamped() for stored in LIBRARY.values()]
    return Pose.stacked([*poses, *(stored_poses.copied_across(pose, body.parts) for pose in poses)])


def _chances(costs: Table) -> tuple[Table, Scalars]:
    """Converts costs to probabilities along the last axis. It also returns the cost of all choices together."""
    least = costs.min(-1, keepdims=True)
    odds = np.exp(least - costs)
    total = odds.sum(-1, keepdims=True)
    return odds / total, (least - np.log(total))[..., 0]
