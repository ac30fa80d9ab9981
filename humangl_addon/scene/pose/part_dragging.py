"""Poses a figure as the cursor pulls on one of its parts."""

from dataclasses import replace

import numpy as np
from bpy.types import Context
from mathutils import Quaternion, Vector

from ...core.anim import pose_defaults
from ...core.anim.pose import Pose
from ...core.body.humanoid import FEET, HANDS, label
from ...core.errors import HumanGLError
from ...core.ik.two_bone_ik import legs
from ...core.ik.whole_body_ik import Target
from ...core.math import rotations as rot
from ...core.math.arrays import ModelVectors
from ...core.math.headings import forwards
from ...core.pose import pull_setups, surface_placement
from ...core.pose.pull_setups import DragKind
from ...core.pose.pulling import Pull
from ...core.rotate import channel_rotation
from ...core.rotate.drag import Drag, object_turn
from ..figure import figures
from ..rotate import object_targets
from ..viewport import Pane
from .picking import PartHit, ray, under_the_mouse
from .posing import Poser
from .supports import situation_of, surroundings_of

# The IK weight of an error along the line of sight, for each kind of drag. It is low for the hips, which may move back
# to sit, and zero for a part that swings, which must follow its arc.
DEPTH_WEIGHTS = {
    DragKind.PLACE: 1.0,
    DragKind.MOVE: 0.1,
    DragKind.LEAN: 0.05,
    DragKind.SWING: 0.0,
    DragKind.SWIVEL: 0.0,
}
WHEEL_STEP = 0.02  # fraction of the figure's height for each notch of the mouse wheel
# The solver limits joint rotation by the length of the mouse move. A move of this length has no effective limit.
UNLIMITED_MOVE = 1000.0  # pixels
MIN_SEAT_NORMAL_Z = 0.7  # a surface whose unit normal has a lower Z is too steep to sit on
RAY_CLEARANCE = 0.01  # metres between a surface and the start of a ray
MIN_DOWNWARD_SLOPE = 1e-3  # a unit ray that descends less than this does not hit the floor


class PartDrag:
    """Holds the state of one drag with the Pose tool."""

    def __init__(self, context: Context, hit: PartHit, pane: Pane, mouse: Vector, trackball: bool) -> None:
        joint = figures.joint_of(hit.box)
        if joint is None:
            raise HumanGLError(f'"{hit.box.name}" has lost its joint: undo the change that removed it')
        self.poser, self.part = Poser(figures.figure_of(joint)), figures.data(joint).part
        self.hit, self.pane, self.mouse = hit, pane, mouse
        poser, skeleton = self.poser, self.poser.skeleton
        if poser.joints.get(self.part) != joint:
            raise HumanGLError(f"This is a second {label(self.part)}: turn it with Drag Rotate")
        self._subjects = object_targets.from_objects([joint]).subjects
        self._surroundings = surroundings_of(context, poser)
        self._situation = situation_of(poser, self._surroundings)
        self._grabbed = poser.from_world(hit.point)
        self._point = (np.linalg.pinv(skeleton.joint(poser.start, self.part)) @ (*self._grabbed, 1))[:3]
        self.kind = DragKind.TURN if trackball else pull_setups.kind_of_drag(self._situation, self.part, self._point)
        if self.kind == DragKind.TURN:
            # `channel_rotation` handles this joint's axis locks, so the solver treats it as unlocked.
            self._situation = replace(self._situation, locked=[p for p in self._situation.locked if p != self.part])
        setup = pull_setups.for_drag(self._situation, self.part, self.kind)
        if self.kind != DragKind.MOVE and set(setup.leading) - set(FEET) <= set(setup.locked):
            poser.require_unlocked(self.part)
        self._point = pull_setups.drag_handle(skeleton, self.part, self.kind, self._point)
        self._pull = Pull(skeleton, poser.start, self.part, setup, poser.limited)
        self._pose, self._pixels, self._pushes, self._last_pushes = poser.start, Vector((0, 0)), 0, 0
        self._has_jumped = self._was_landed = False

    @property
    def can_land(self) -> bool:
        return self.kind in (DragKind.PLACE, DragKind.MOVE)

    def push(self, notches: int) -> None:
        """Moves the target away from the viewer. The pose changes at the next `pull`."""
        self._pushes += notches * self.can_land

    def pull(self, pixels: Vector, sensitivity: float, lands: bool = False) -> None:
        landed = self._pose_on_surface(pixels) if lands and self.can_land else None
        jumps = self._was_landed or self._pushes != self._last_pushes
        moved = UNLIMITED_MOVE if jumps else (pixels - self._pixels).length
        self._has_jumped = self._has_jumped or jumps
        self._pixels, self._last_pushes, self._was_landed = pixels.copy(), self._pushes, landed is not None
        if landed:
            self._pose = landed
        elif not (any(pixels[:]) or self._pushes):
            self._pose, self._has_jumped = self._pull.return_to_start(), False
        elif moved:
            target = (
                self._rotation_target(pixels, sensitivity)
                if self.kind == DragKind.TURN
                else self._position_target(pixels)
            )
            from_start = UNLIMITED_MOVE if self._has_jumped else pixels.length
            self._pose = self._pull.follow(target, moved, from_start, self._floor_height())
        self.poser.write(self._pose)

    def _ray(self, pixels: Vector) -> tuple[ModelVectors, ModelVectors]:
        eye, sight = ray(self.pane, self.mouse + pixels)
        start = self.poser.from_world(eye)
        return start, rot.unit(self.poser.from_world(eye + sight) - start)

    def _position_target(self, pixels: Vector) -> Target:
        pane, sight = self.pane, self._ray(pixels)[1]
        cursor_point = under_the_mouse(pane, self.mouse + pixels, self.hit.point)
        pushed = sight * self._pushes * WHEEL_STEP * abs(self.poser.skeleton.height())
        offset = self.poser.from_world(cursor_point) - self._grabbed + pushed
        depth_weight = 1.0 if self._pushes else DEPTH_WEIGHTS[self.kind]
        target = Target(self.part, point=self._point, slack=sight, slack_share=depth_weight)
        return replace(target, place=self._pull.start_position_of(target) + offset)

    def _rotation_target(self, pixels: Vector, sensitivity: float) -> Target:
        turn = np.array(object_turn(Drag("VIEW", pixels.x, pixels.y, sensitivity), self.pane.rotation, Quaternion()))
        spin = channel_rotation.Spin(turn, np.zeros(1, bool), turn)
        rotation = channel_rotation.turned(self._subjects, spin).rotation()[0]
        turned_pose = self.poser.start.changed({self.part: rotation})
        return Target(self.part, turn=self.poser.skeleton.orientation(turned_pose, self.part))

    def _floor_height(self) -> float:
        """Returns the height of the surface under the dragged part, which stops the part as the floor does."""
        skeleton = self.poser.skeleton
        middle = (skeleton.joint(self._pose, self.part) @ skeleton.box(self.part))[None, :3, 3]
        level = float(self._surroundings.levels_under(middle)[0])
        return min(level, float(skeleton.lowest(self._pose, skeleton.body.branch(self.part)))) if level > 0 else level

    def _pose_on_surface(self, pixels: Vector) -> Pose | None:
        """Returns a pose with the part on the surface under the cursor or on the root's floor, if there is one."""
        skeleton, start, (eye, sight) = self.poser.skeleton, self.poser.start, self._ray(pixels)
        hits = self._surroundings.raycast(eye[None], sight)
        distance, normal = hits.distances[0], hits.normals[0]
        if not np.isfinite(distance):
            if not eye[2] > 0 > sight[2] + MIN_DOWNWARD_SLOPE:
                return None
            distance, normal = -eye[2] / sight[2], rot.Z
        place, pull = eye + sight * distance, self._pull
        target = surface_placement.surface_target(skeleton, start, self.part, place, normal)
        if self.kind == DragKind.MOVE:
            if normal[2] < MIN_SEAT_NORMAL_Z:
                return None
            # A ray finds the floor, because the soles are in the air if the figure comes from a higher seat.
            ahead = place + surface_placement.FEET_AHEAD * legs(skeleton)[0].length * forwards(start.heading())
            floor = float(self._surroundings.levels_under(ahead[None] + RAY_CLEARANCE * rot.Z)[0])
            feet = surface_placement.seated_foot_targets(skeleton, start, place, floor)
            ready = surface_placement.initial_seated_pose(skeleton, start, place, feet, self._situation.pinned)
            setup = pull_setups.for_sitting_down(self._situation, feet)
            return Pull(skeleton, ready, self.part, setup, self.poser.limited).settle(target, min(floor, 0))
        # Relaxed fingers would go through the surface, so they are straightened.
        digits = [part for part in skeleton.body.branch(self.part)[1:] if self.part in HANDS]
        relaxed = pose_defaults.posed(skeleton.body, {})
        are_relaxed = all(abs(start.rotation(part) @ relaxed.rotation(part)) > 1 - 1e-6 for part in digits)
        pose = pull.settle(target, min(place[2], 0), self.part)
        return pose.changed(dict.fromkeys(digits * are_relaxed, rot.IDENTITY))
