"""Finds the box under the cursor, and poses its figure as the cursor pulls on it."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Context, Object
from bpy_extras.view3d_utils import region_2d_to_location_3d, region_2d_to_origin_3d, region_2d_to_vector_3d
from mathutils import Quaternion, Vector

from ...core.body.humanoid import label
from ...core.errors import HumanGLError
from ...core.math import cube
from ...core.math import rotations as rot
from ...core.math.arrays import RotationVectors, WorldVectors
from ...core.pose import aiming, moving_hips
from ...core.pose.pose import Pose
from ...core.pose.two_bone_ik import limb_ending_in
from ...core.rotate import turning
from ...core.rotate.drag import Drag, object_turn
from ..figure import figures, scene_cache
from ..rotate import object_targets
from ..viewport import Pane
from .posing import Poser


@dataclass(frozen=True)
class Hit:
    box: Object
    point: WorldVectors


def ray(pane: Pane, mouse: Vector) -> tuple[WorldVectors, WorldVectors]:
    """`mouse` is in the pane's own pixels."""
    eye = region_2d_to_origin_3d(pane.region, pane.view, mouse)
    sight = region_2d_to_vector_3d(pane.region, pane.view, mouse)
    # For an orthographic camera, Blender starts the ray halfway through the clipping range.
    if pane.camera and not pane.view.is_perspective:
        eye -= (eye - pane.camera.matrix_world.translation).project(sight)
    return np.array(eye, float), rot.unit(np.array(sight, float))


def pick(context: Context, pane: Pane, mouse: Vector) -> Hit | None:
    """From cached arrays, where Scene.ray_cast would walk the whole scene."""
    cache = scene_cache.for_picking(context.scene)
    boxes = cache.figure_arrays.boxes
    if not boxes:
        return None
    pickable, visible = cache.pickable(), cache.visible(context, pane.space)
    eye, sight = ray(pane, mouse)
    found = cube.first_hit(pickable.matrices, visible & pickable.selectable, eye, sight)
    return Hit(boxes[found[0]], eye + sight * found[1]) if found else None


class Grab:
    def __init__(self, hit: Hit, pane: Pane, mouse: Vector, trackball: bool) -> None:
        joint = figures.joint_of(hit.box)
        if joint is None:
            raise HumanGLError(f'"{hit.box.name}" has lost its joint')
        self.poser, self.part = Poser(figures.figure_of(joint)), figures.data(joint).part
        self.hit, self.pane, self.mouse = hit, pane, mouse
        skeleton = self.poser.skeleton
        if self.poser.joints.get(self.part) != joint:
            raise HumanGLError(f"This is a second {label(self.part)}: turn it with Drag Rotate")
        self._subjects = object_targets.from_objects([joint]).subjects
        self._limit = skeleton.body.limits.get(self.part) if self.poser.limited else None
        self._limb = limb_ending_in(skeleton, self.part)
        # The trunk and the head have no tip to pull, and turn best as a ball does.
        self.kind = "TURN"
        if not trackball and self._limb:
            self.kind = "REACH"
            self.poser.require_unlocked(self._limb.upper, self._limb.lower, self._limb.last)
        elif not trackball and self.part == skeleton.body.top:
            self.kind = "MOVE"
            self.poser.require_unlocked(*skeleton.body.leg_parts)
        elif not trackball and self.part in skeleton.body.arm_parts + skeleton.body.leg_parts:
            self.kind = "SWING"

    def pull(self, pixels: Vector, sensitivity: float) -> None:
        poser = self.poser
        if not any(pixels[:]):
            poser.restore()
        elif self.kind == "TURN":
            drag = Drag("VIEW", pixels.x, pixels.y, sensitivity)
            poser.write(self._turned(np.array(object_turn(drag, self.pane.rotation, Quaternion()))))
        elif self.kind == "SWING":
            poser.write(self._turned(self._swing(*ray(self.pane, self.mouse + pixels))))
        else:
            at = region_2d_to_location_3d(
                self.pane.region, self.pane.view, self.mouse + pixels, self.hit.point.tolist()
            )
            by = poser.from_world(at) - poser.from_world(self.hit.point)
            if self._limb:
                poser.write(self._limb.reach(poser.start, self._limb.position(poser.start) + by, poser.limited))
            else:
                by[self._subjects.locks.location[0]] = 0
                poser.write(moving_hips.move_hips(poser.skeleton, poser.start, by, poser.limited))

    def _swing(self, eye: WorldVectors, sight: WorldVectors) -> RotationVectors:
        joint = self._subjects.origins[0]
        if not (self._limit and self._limit.is_hinge):
            return aiming.aim(joint, self.hit.point, eye, sight)
        bend = self._limit.angles(self.poser.start.rotation(self.part))[0]
        frame = self._subjects.frames[0]
        axis = frame[:, 0] * np.sign(np.linalg.det(frame))
        return aiming.aim_hinge(
            joint, axis, np.radians(np.linspace(*self._limit.x, 601)) - bend, self.hit.point, eye, sight
        )

    def _turned(self, turn: RotationVectors) -> Pose:
        """By the rotate tool's own code, then held to the joint's limit."""
        rotation = turning.turned(self._subjects, turning.Spin(turn, np.zeros(1, bool), turn)).rotation()[0]
        return self.poser.start.changed({self.part: self._limit.clamp(rotation) if self._limit else rotation})
