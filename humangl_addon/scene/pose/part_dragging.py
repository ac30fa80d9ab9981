"""Poses a figure as the cursor pulls on one of its parts."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from bpy.types import Context, Object
from mathutils import Quaternion, Vector

from ...core.anim.pose import Pose
from ...core.body.humanoid import FEET, label
from ...core.body.mannequin import RIGID
from ...core.errors import HumanGLError
from ...core.ik.whole_body_ik import Target
from ...core.math import rotations as rot
from ...core.math.arrays import ModelVectors
from ...core.pose import landing, lift_off, pull_setups, settling
from ...core.pose.landing import Landing, Touchdown
from ...core.pose.pull_setups import DragKind
from ...core.pose.pulling import Pull
from ...core.pose.sliding import Sliding
from ...core.rotate import channel_rotation
from ...core.rotate.drag import Drag, object_turn
from .. import figure_cache
from ..figure import figures
from ..figure.figures import Figure
from ..rotate import object_targets
from ..viewport import Pane
from . import attachment_following, attachments
from .picking import PartHit, ray, under_the_mouse
from .posing import ROUNDING_ERROR, Poser
from .supports import Setting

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
        if skeleton.body.parts[self.part].limit is RIGID:
            joint = joint.parent
            self.part = figures.data(joint).part
        self._subjects = object_targets.from_objects([joint]).subjects
        self._setting, self._scene = Setting(context, poser), context.scene
        situation = self._setting.situation
        self._grabbed = poser.from_world(hit.point)
        self._point = (np.linalg.pinv(skeleton.joint(poser.start, self.part)) @ (*self._grabbed, 1))[:3]
        self.kind = DragKind.TURN if trackball else pull_setups.kind_of_drag(situation, self.part, self._point)
        if self.kind == DragKind.TURN:
            # `channel_rotation` handles this joint's axis locks, so the solver treats it as unlocked.
            situation = replace(situation, locked=[part for part in situation.locked if part != self.part])
        self._dragged_off = pull_setups.dragged_off(situation, self.part, self.kind)
        self._situation = situation = situation.without_attachments_of(self._dragged_off)
        setup = pull_setups.for_drag(situation, self.part, self.kind, keeps_tilt=not hit.is_on_a_prop)
        if self.kind != DragKind.MOVE and set(setup.leading) - set(FEET) <= set(setup.locked):
            poser.require_unlocked(self.part)
        if not hit.is_on_a_prop:
            self._point = pull_setups.drag_handle(skeleton, self.part, self.kind, self._point)
        self._pull = Pull(skeleton, poser.start, self.part, setup, poser.limited, self._setting.surroundings)
        self._sliding = Sliding(self._pull, self._setting.world)
        self._pose, self._pixels, self._pushes, self._last_pushes = poser.start, Vector((0, 0)), 0, 0
        self._has_jumped = False
        self._target: Target | None = None
        self._touchdown: Touchdown | None = None
        can_land = self.kind != DragKind.TURN and not hit.is_on_a_prop
        self._landing_part = landing.landing_part(situation, self.part) if can_land else None

    @property
    def is_placed(self) -> bool:
        """Whether the part goes to a position. The wheel then changes its depth, and Blender's snapping lands it."""
        return self.kind in (DragKind.PLACE, DragKind.MOVE)

    @property
    def can_land(self) -> bool:
        return self._landing_part is not None

    @property
    def stopped_joints(self) -> list[str]:
        """The parts whose joint limits keep the dragged part from the cursor."""
        return [] if self._touchdown else self._pull.stopped_joints()

    def push(self, notches: int) -> None:
        """Moves the target away from the viewer. The pose changes at the next `pull`."""
        self._pushes += notches * self.is_placed

    def pull(self, pixels: Vector, sensitivity: float, lands: bool = False) -> None:
        touchdown = self._landing.touchdown(*self._ray(pixels)) if lands and self.can_land else None
        landed = self._landing.pose_on(touchdown, self._pull.unknowns) if touchdown else None
        # A surface that is out of reach is ignored. The figure would only strain after it.
        touchdown = touchdown if touchdown and self._landing.has_landed else None
        jumps = self._touchdown is not None or self._pushes != self._last_pushes
        moved = UNLIMITED_MOVE if jumps else (pixels - self._pixels).length
        self._has_jumped = self._has_jumped or jumps
        self._pixels, self._last_pushes, self._touchdown = pixels.copy(), self._pushes, touchdown
        if touchdown and landed:
            self._pose = landed
        elif not (any(pixels[:]) or self._pushes):
            self._pose, self._has_jumped, self._target = self._pull.return_to_start(), False, None
        elif moved:
            self._pose = self._followed(pixels, sensitivity, moved)
        self.poser.write(self._pose)

    def finish(self, context: Context) -> bool:
        """Keys the pose and updates the attachments. Returns whether anything has changed."""
        poser = self.poser
        if self._target and not self._touchdown:
            poser.write(self._sliding.finish(self._target, self._floor_height()))
        if not poser.commit(context, dragged=self.part):
            return False
        for part in (*self._dragged_off, *[self._landing_part] * bool(self._touchdown)):
            if part in poser.joints and part not in self._situation.shared_grips:
                attachments.detach(poser.joints[part])
        if self._touchdown and (target := self._attachable(self._touchdown)):
            attachments.attach(poser, self._landing.part, target, self._touchdown.normal)
            if self.kind == DragKind.MOVE and (carrier := figures.root_for(target)) not in (None, poser.figure.root):
                _make_room_for_a_rider(context, figures.figure_of(carrier))
        kept = [each.part for each in self._situation.attachments]
        attachment_following.watch(poser.figure.root, kept)
        attachment_following.key_followers(context)
        return True

    @cached_property
    def _landing(self) -> Landing:
        assert self._landing_part
        setting, arrays = self._setting, figure_cache.for_picking(self._scene).figure_arrays
        figure_parts = frozenset(box.name for box in arrays.boxes)
        return Landing(
            self._situation, self._landing_part, self.poser.limited, setting.world, setting.surroundings, figure_parts
        )

    def _attachable(self, touchdown: Touchdown) -> Object | None:
        """Returns the object that the landed part stays on. A sole that simply stands on something needs none."""
        figure, part = self.poser.figure, self._landing.part
        if part in self._situation.shared_grips:
            return None
        if touchdown.is_own_part:
            return figure.boxes.get(touchdown.name)
        target = self._scene.objects.get(touchdown.name) if touchdown.name else figure.root
        is_sole = part in figure.body.soles and touchdown.normal[2] >= landing.MIN_SEAT_NORMAL_Z
        return None if is_sole and (target == figure.root or not figures.member_for(target)) else target

    def _followed(self, pixels: Vector, sensitivity: float, moved: float) -> Pose:
        from_start, floor = UNLIMITED_MOVE if self._has_jumped else pixels.length, self._floor_height()
        if self.kind == DragKind.TURN:
            return self._pull.follow(self._rotation_target(pixels, sensitivity), moved, from_start, floor)
        target = self._position_target(pixels)
        if self.kind == DragKind.MOVE:
            target, holds = lift_off.lifted(self._situation, target, self._pull.setup.holds)
            return self._pull.follow(target, moved, from_start, floor, holds)
        if self.hit.is_on_a_prop:
            holds = [*self._pull.setup.holds, pull_setups.facing_the_viewer(self._situation, self._pose, target)]
            return self._pull.follow(target, moved, from_start, floor, holds)
        if self.kind == DragKind.PLACE:
            target = self._sliding.on_visible_side(target, self._ray(pixels)[0], follows_set=not self._pushes)
        self._target = target
        return self._sliding.follow(target, moved, from_start, floor)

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
        level = float(self._setting.world.levels_under(middle)[0])
        if level < ROUNDING_ERROR:
            return level
        return min(level, float(skeleton.lowest(self._pose, skeleton.body.branch(self.part))))


def _make_room_for_a_rider(context: Context, carrier: Figure) -> None:
    """A rider's legs take the place of the carrier's hanging arms, which move out of their way."""
    if carrier.is_whole and all(member.is_editable for member in carrier.members):
        poser = Poser(carrier)
        setting = Setting(context, poser)
        if setting.surroundings:
            arms = poser.skeleton.body.arm_parts
            poser.write(settling.pushed_out(setting.situation, setting.surroundings, poser.limited, arms))
            poser.commit(context)
