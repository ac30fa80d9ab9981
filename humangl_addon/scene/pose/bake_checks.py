"""Checks that a figure can take a motion, and collects what a bake has to report."""

from dataclasses import dataclass, field

import numpy as np

from ...core.actions.timing import MAX_FRAMES
from ...core.errors import HumanGLError
from ...core.ik.two_bone_ik import legs
from ...core.math import rotations as rot
from ..figure.figures import Figure, data
from ..keying import beat_strips, corrections
from .posing import Poser

MAX_FIGURE_FRAMES = 500_000  # figures times frames in one bake


@dataclass
class BakeOutcome:
    """Counts the keys that a bake replaced, and collects its warnings."""

    replaced: int = 0
    warnings: list[str] = field(default_factory=list)


def poser_for_keying(figure: Figure) -> Poser:
    """Returns a poser for a motion that is keyed in the user's own action. Raises if the figure cannot take one."""
    if corrections.exist(figure.joints.values()):
        raise HumanGLError(
            f'"{figure.root.name}" has beats with corrections, which these keys would replace: '
            "add the motion as a beat, or press Clear Keys first"
        )
    return require_directable(figure)


def covered_beat_warnings(figure: Figure) -> list[str]:
    if not (covered := beat_strips.covered_frames(figure.joints.values())):
        return []
    return [f'On frames {covered[0]} to {covered[1]}, the keys of "{figure.root.name}" play in place of its beats']


def require_directable(figure: Figure) -> Poser:
    """Returns a poser for the figure. Raises if the figure cannot be animated."""
    poser = Poser(figure)
    require_no_nla_tweak(figure)
    if data(figure.root).pivots == "CENTER":
        raise HumanGLError(
            f'"{figure.root.name}" has Center pivots, so its limbs would come apart as they swing: '
            "add a figure with Joint pivots"
        )
    if abs(np.linalg.det(rot.unit_columns(poser.to_world[:3, :3]))) < 1e-9 or not poser.skeleton.scales.all():
        raise HumanGLError(f'"{figure.root.name}" has a scale of zero: give its root and joints a larger scale')
    if not all(leg.length > 0 for leg in legs(poser.skeleton)):
        raise HumanGLError(f'A leg of "{figure.root.name}" has no length: use Reset Part on its boxes')
    return poser


def require_no_nla_tweak(figure: Figure) -> None:
    if any(joint.animation_data and joint.animation_data.use_tweak_mode for joint in figure.joints.values()):
        raise HumanGLError(f'An NLA strip of "{figure.root.name}" is being edited: leave Tweak Mode first')


def require_frame_budget(frame_count: int, figure_count: int) -> None:
    if frame_count > MAX_FRAMES:
        raise HumanGLError(f"That is {frame_count:,} frames, and the most is {MAX_FRAMES:,}: use fewer frames")
    if frame_count * figure_count > MAX_FIGURE_FRAMES:
        raise HumanGLError(f"Figures times frames may be at most {MAX_FIGURE_FRAMES:,}: animate fewer at a time")
