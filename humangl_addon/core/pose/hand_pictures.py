"""A small picture of each hand pose."""

import numpy as np

from ..anim import hand_poses
from ..anim.hand_poses import HAND_POSES
from ..anim.skeleton import Skeleton
from ..body.humanoid import HANDS, LEFT
from ..body.mannequin import MANNEQUIN
from ..body.proportions import Shape
from ..body.surfaces import Triple
from ..math import rotations as rot
from ..math.arrays import Colors
from . import thumbnail

# For the hanging left hand: the way to the camera, and what is up in the picture.
_PALM: tuple[Triple, Triple] = (-1, -0.4, -0.15), (0, 0, -1)
_THUMB_SIDE: tuple[Triple, Triple] = (-0.3, -1, 0), (0, 0, -1)
_VIEWS = dict.fromkeys(("Relaxed", "Pinch", "Grip", "Cup", "OK", "Pen", "Beckon"), _THUMB_SIDE) | {
    "Thumbs Up": ((-1, -0.1, -0.35), (0, -1, 0))
}


def render(name: str, size: int) -> Colors:
    """RGBA rows from the bottom up, in display colours."""
    skeleton, (towards, up) = Skeleton.of_shape(MANNEQUIN, Shape(1)), _VIEWS.get(name, _PALM)
    back = rot.unit(towards)
    right = rot.unit(rot.cross(up, back))
    view = rot.from_matrix(np.column_stack([right, rot.cross(back, right), back]))
    pose = hand_poses.with_hand(skeleton.rest(), LEFT, HAND_POSES[name])
    return thumbnail.picture(skeleton, pose, size, MANNEQUIN.branch(HANDS[0]), view, least_width=0.115)
