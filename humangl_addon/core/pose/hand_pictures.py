"""Renders a thumbnail of each hand pose."""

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

# Each view of the hanging left hand is the direction to the camera, and the direction that is up in the picture.
_PALM_VIEW: tuple[Triple, Triple] = (-1, -0.4, -0.15), (0, 0, -1)
_THUMB_SIDE_VIEW: tuple[Triple, Triple] = (-0.3, -1, 0), (0, 0, -1)
_VIEWS = dict.fromkeys(("Relaxed", "Pinch", "Grip", "Cup", "OK", "Pen", "Beckon"), _THUMB_SIDE_VIEW) | {
    "Thumbs Up": ((-1, -0.1, -0.35), (0, -1, 0))
}
_MIN_WIDTH = 0.115  # figure heights that the picture spans


def render(name: str, size: int) -> Colors:
    """Returns the picture as RGBA rows from the bottom up, in display colours."""
    skeleton, (towards, up) = Skeleton.of_shape(MANNEQUIN, Shape(1)), _VIEWS.get(name, _PALM_VIEW)
    back = rot.unit(towards)
    right = rot.unit(rot.cross(up, back))
    view = rot.from_matrix(np.column_stack([right, rot.cross(back, right), back]))
    pose = hand_poses.with_hand(skeleton.rest(), LEFT, HAND_POSES[name])
    return thumbnail.picture(skeleton, pose, size, MANNEQUIN.branch(HANDS[0]), view, min_width=_MIN_WIDTH)
