"""Stores where a part is attached to an object, and converts that to a pin for the solver.

An attachment counts only while the part is in its place. So a key, a library pose or Blender's own tools can take the
part away, and it is not pulled back later.
"""

from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object
from mathutils import Vector

from ...core.body.humanoid import FEET, HANDS
from ...core.ik.whole_body_ik import PIN_WEIGHT, Target
from ...core.math import rotations as rot
from ...core.math.arrays import Matrices, ModelMatrices, ModelRotations, ModelVectors
from ...core.pose import surface_placement
from ..figure import figures
from ..figure.figures import Figure, data
from ..transforms import world_matrix
from .posing import Poser

# A part that is further than this from its place is no longer attached.
MAX_DISTANCE = 0.004  # figure heights
ROUNDING_DISTANCE = 1e-4  # figure heights
FIELDS = ("attached_to", "attached_point", "attached_place", "attached_normal", "attached_turn")


@dataclass(frozen=True)
class Attachment:
    joint: Object
    target: Object

    @property
    def part(self) -> str:
        return str(data(self.joint).part)

    @property
    def place(self) -> Vector:
        """Where the part belongs, in world space."""
        return world_matrix(self.target) @ Vector(data(self.joint).attached_place)

    @property
    def point(self) -> Vector:
        """Where the part is, in world space."""
        return world_matrix(self.joint) @ Vector(data(self.joint).attached_point)

    @property
    def is_in_place(self) -> bool:
        return self._distance < MAX_DISTANCE

    @property
    def is_exact(self) -> bool:
        return self._distance < ROUNDING_DISTANCE

    @property
    def _distance(self) -> float:
        height = data(figures.root_of(self.joint)).shape[0] * world_matrix(self.joint).median_scale
        return float((self.point - self.place).length / max(height, rot.TINY))


def stored_on(joint: Object) -> Attachment | None:
    """Returns the joint's attachment, unless its object has been deleted. The part may not be in its place."""
    target = data(joint).attached_to
    return Attachment(joint, target) if target and (target.users_collection or target.library) else None


def in_place(figure: Figure) -> list[Attachment]:
    stored = filter(None, map(stored_on, figure.joints.values()))
    return [each for each in stored if each.is_in_place]


def attach(poser: Poser, part: str, target: Object, normal: ModelVectors | None = None) -> None:
    """Attaches the part where it is now. `normal` is that of the surface, if it has landed on one."""
    joint, stored, to_model = poser.joints[part], data(poser.joints[part]), _to_model(poser, target)
    stored.attached_to = target
    stored.attached_normal = (0, 0, 0) if normal is None else rot.unit(normal @ to_model[:3, :3])
    store_place(poser, Attachment(joint, target))


def store_place(poser: Poser, attachment: Attachment) -> None:
    """Makes the part's present place the one that it keeps."""
    store_turn_and_point(poser, attachment)
    data(attachment.joint).attached_place = world_matrix(attachment.target).inverted_safe() @ attachment.point


def store_turn_and_point(poser: Poser, attachment: Attachment) -> None:
    stored, joint = data(attachment.joint), _rotation(_to_model(poser, attachment.joint))
    stored.attached_point = surface_placement.contact_spot(poser.skeleton, attachment.part).point / poser.metres
    stored.attached_turn = rot.multiply(rot.inverse(rotation_of_target(poser, attachment)), joint)


def change_standoff(poser: Poser, attachment: Attachment, metres: float) -> None:
    """Moves the place away from the surface that the part has landed on, for a part that has become thicker."""
    stored, to_target = data(attachment.joint), np.linalg.pinv(_to_model(poser, attachment.target)[:3, :3])
    normal = rot.unit(np.array(stored.attached_normal) @ to_target)
    stored.attached_place = stored.attached_place + to_target @ normal * metres


def detach(joint: Object) -> None:
    for name in FIELDS:
        data(joint).property_unset(name)


def anchor_of(figure: Figure, target: Object) -> str | None:
    """Returns the figure's own part that carries the object, if there is one. A hand stands for its fingers."""
    for above in (target, *figures.ancestors(target)):
        if figures.role(above) == figures.JOINT and figure.joints.get(part := data(above).part) == above:
            return next((hand for hand in HANDS if part in figure.body.branch(hand)), str(part))
    return None


def is_shared_grip(figure: Figure, attachment: Attachment) -> bool:
    """Returns whether a hand is on a prop that the other hand carries."""
    is_on_a_prop = attachment.part in HANDS and not figures.role(attachment.target)
    return is_on_a_prop and anchor_of(figure, attachment.target) in HANDS


def rotation_of_target(poser: Poser, attachment: Attachment) -> ModelRotations:
    return _rotation(_to_model(poser, attachment.target))


def pin_for(poser: Poser, attachment: Attachment) -> Target:
    """Returns the pin that keeps the part in its place. The joints must have the poser's starting pose."""
    skeleton, part = poser.skeleton, attachment.part
    pin = Target(part, poser.from_world(attachment.place), weight=PIN_WEIGHT)
    pin = replace(pin, point=surface_placement.contact_spot(skeleton, part).point)
    if part in (*HANDS, *FEET):
        # The solver's orientations leave out the scales, which may mirror or shear a joint's matrix.
        correction = rot.inverse(_rotation(_to_model(poser, attachment.joint)))
        correction = rot.multiply(correction, skeleton.orientation(poser.start, part))
        turn = np.array(data(attachment.joint).attached_turn)
        pin = replace(pin, turn=rot.unit(rot.multiply(rotation_of_target(poser, attachment), turn, correction)))
    anchor = anchor_of(poser.figure, attachment.target) or _carrier_of(poser.figure, attachment.target)
    return surface_placement.anchored(skeleton, poser.start, pin, anchor) if anchor else pin


def _carrier_of(figure: Figure, target: Object) -> str | None:
    """If the object belongs to a rider of this figure, returns the part that the rider sits on."""
    joints = [each for each in (target, *figures.ancestors(target)) if figures.role(each) == figures.JOINT]
    seat = stored_on(joints[-1]) if joints else None
    return anchor_of(figure, seat.target) if seat and seat.is_in_place else None


def _to_model(poser: Poser, obj: Object) -> ModelMatrices:
    return np.asarray(np.linalg.pinv(poser.to_world) @ np.array(world_matrix(obj), float))


def _rotation(matrix: Matrices) -> ModelRotations:
    return rot.nearest_rotation(matrix[:3, :3])
