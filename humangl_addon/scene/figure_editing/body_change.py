"""Gives a figure another body, on the joints that it has. One body must be the other with more parts."""

from collections.abc import Callable, Hashable, Sequence

import bpy
import numpy as np
from bpy.types import Action, Object
from mathutils import Vector

from ...core.anim import pose_defaults
from ...core.anim.pose import Pose
from ...core.body.body import Body, Part
from ...core.body.humanoid import label
from ...core.body.presets import BODIES
from ...core.body.proportions import sizes_for
from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.arrays import LocalRotations
from .. import transforms
from ..animation import actions, keyframes, rotation_modes, timeline
from ..animation.rotation_modes import rotation_values
from ..figure import figures, measurements, meshes
from ..figure.building import Builder
from ..figure.figures import Figure, data
from ..figure.scene_sharing import Sharing
from ..keying import beat_strips, clip_keys, keyed_motion, shared_actions
from ..pose.posing import Poser
from . import copy_and_delete, key_refitting


def can_change(old: Body, new: Body) -> bool:
    return old.parts.keys() <= new.parts.keys() or new.parts.keys() <= old.parts.keys()


def require_changeable(figure: Figure, new: Body) -> None:
    old, name = figure.body, figure.root.name
    if not can_change(old, new):
        raise HumanGLError(f'"{name}" is {old.label}, whose joints are not those of {new.label}')
    for joint in figure.members:
        part = data(joint).part if figures.role(joint) == figures.JOINT else None
        if part in old.parts and joint != figure.joints[part]:
            keeps_its_parent = part in new.parts and new.parts[part].parent == old.parts[part].parent
            if not keeps_its_parent:
                raise HumanGLError(
                    f'"{name}" has a second {label(part)} joint: delete or unparent "{joint.name}" first'
                )


def change(chosen: Sequence[Figure], preset: str, progress: Callable[[int], None]) -> list[str]:
    """Returns warnings. Each stage takes all the figures, since Blender walks the file to update or to remove."""
    bpy.context.view_layer.update()
    changes = [_Change(figure, preset) for figure in chosen]
    for each in changes:
        each.keep_the_user_s_work()
    if folding := [each for each in changes if each.heirs]:
        with timeline.unkeyed_poses_kept(bpy.context):
            for each in folding:
                each.fold_keys()
    # Removing is quickest before the many edits that follow, since Blender searches its queue of them.
    copy_and_delete.remove({obj for each in changes for obj in each.detach_gone_parts()}, lambda _share: None)
    builders: dict[Hashable, Builder] = {}
    homes = Sharing(bpy.context.scene).collections_by_object()
    for number, each in enumerate(changes):
        root = each.figure.root
        key = tuple(homes[root] or root.users_collection), data(root).pivots
        builders[key] = builders.get(key) or Builder(key[0], preset, key[1])
        each.rebuild(builders[key])
        progress(number)
    rebuilt = figures.figures_of(each.figure.root for each in changes)
    key_refitting.refit([(each.played, each.lay_out(figure)) for each, figure in zip(changes, rebuilt)])
    return [warning for each in changes for warning in each.warnings]


class _Change:
    """Of one figure. Its methods are the stages, in order."""

    def __init__(self, figure: Figure, preset: str) -> None:
        self.figure, self.preset, self.old, self.new = figure, preset, figure.body, BODIES[preset]
        self.before = Poser(figure)
        self.places, self.played = measurements.places_of(figure), key_refitting.read(self.before)
        self.spaces = {name: measurements.applied_to_mesh(box) for name, box in figure.boxes.items()}
        self.box_bases = {box: box.matrix_basis.copy() for box in figure.boxes.values()}
        self.gone = [name for name in self.old.parts if name not in self.new.parts]
        # What hangs from a part that goes takes over that part's turn.
        self.heirs = [part for part in self.old.table if part.parent in self.gone and part.name not in self.gone]
        self.warnings: list[str] = []

    def keep_the_user_s_work(self) -> None:
        """On the parts that go: an edited box becomes a prop, props move up, and keys get a fake user."""
        figure, folded, keyed = self.figure, {part.parent for part in self.heirs}, []
        for name in self.gone:
            box = figure.boxes.get(name)
            if box and (box.modifiers or not meshes.is_as_made(box, self.old.parts[name], self.spaces[name])):
                figure.members.remove(figure.boxes.pop(name))
                figure.props.append(box)
                box.property_unset("humangl")
                box.lock_location = box.lock_rotation = box.lock_scale = (False, False, False)
                self.warnings.append(
                    f"{self.new.label} has no {label(name)}: the mesh that you edited is kept as a prop"
                )
            self._move_props_up(name)
            for action in _actions_to_keep(figure.joints[name], figure.boxes.get(name), name in folded):
                action.use_fake_user = True
                keyed.append(name)
        if keyed:
            self.warnings.append(
                f"{self.new.label} has no {label(keyed[0])}: its keys are kept in an action with a fake user"
            )

    def fold_keys(self) -> None:
        shared_actions.own_actions(self.figure)
        for part in self.heirs:
            _fold_keys(self.before, part)

    def detach_gone_parts(self) -> list[Object]:
        """Returns their joints and boxes, which nothing hangs from any more."""
        joints, boxes, start = self.figure.joints, self.figure.boxes, self.before.start
        self.before.write(start.changed({part.name: _with_its_parent(start, part) for part in self.heirs}))
        for part in self.heirs:
            joints[part.name].parent = joints[self.new.parts[part.name].parent or ""]
        gone = [obj for name in self.gone for obj in (joints.pop(name), boxes.pop(name, None)) if obj]
        for obj in gone:
            self.box_bases.pop(obj, None)
        return gone

    def rebuild(self, builder: Builder) -> None:
        figure = self.figure
        data(figure.root).preset = self.preset
        for name, size in sizes_for(self.new, measurements.shape_of(figure.root)).items():
            part = self.new.parts[name]
            if name not in figure.joints:
                builder.add_part(figure, part, size, {name: data(figure.joints[part.parent or ""]).box_color[:]})
                continue
            joint, stored = figure.joints[name], data(figure.joints[name])
            stored.box_size, stored.base_size = np.divide(stored.box_size, stored.base_size) * size, size
            if part.parent and joint.parent != figure.joints[part.parent]:
                joint.parent = figure.joints[part.parent]
            if (box := figure.boxes.get(name)) is None:
                continue
            if meshes.is_as_made(box, self.old.parts[name], self.spaces[name]):
                meshes.remake(box, part)
                self.spaces[name] = None
            else:
                self.warnings.append(f"The {label(name)} keeps the mesh that you edited")

    def lay_out(self, figure: Figure) -> Poser:
        """`figure` has been gathered again since parts came and went."""
        kept = self.places.keys() & self.new.parts.keys()
        moves = {name: np.array(figure.joints[name].delta_location) - self.places[name].joint for name in kept}
        measurements.lay_out(figure)
        for name, move in moves.items():
            figure.joints[name].delta_location += Vector(move.tolist())
            if space := self.spaces.get(name):
                box = figure.boxes[name]
                box.delta_scale = np.divide(box.delta_scale[:], space.to_scale()[:]).tolist()
                box.delta_location -= box.delta_scale * space.translation
        for prop in figure.props:
            if prop.parent in self.box_bases and prop.parent_type == "OBJECT":
                held = self.box_bases[prop.parent] @ prop.matrix_parent_inverse
                prop.matrix_parent_inverse = prop.parent.matrix_basis.inverted_safe() @ held
        after, relaxed = Poser(figure), pose_defaults.posed(self.new, {})
        after.write(after.start.changed({name: relaxed.rotation(name) for name in self.new.all_but(self.old.parts)}))
        return Poser(figure)

    def _move_props_up(self, name: str) -> None:
        """To the nearest part that stays."""
        figure, heir = self.figure, self.old.parts[name].parent
        while heir and heir not in self.new.parts:
            heir = self.old.parts[heir].parent
        for prop in figure.props:
            if prop.parent in (figure.joints[name], figure.boxes.get(name)):
                held, joint = transforms.parent_frame(prop), figure.joints[heir or ""]
                prop.parent, prop.parent_type = joint, "OBJECT"
                prop.matrix_parent_inverse = joint.matrix_world.inverted_safe() @ held


def _actions_to_keep(joint: Object, box: Object | None, is_folded: bool) -> list[Action]:
    """Those of the user's strips, and any other that moves the part."""
    owners = [joint, box] if box else [joint]
    pushed_down = [strip.action for obj in owners for strip in actions.all_strips_of(obj)]
    moving = [obj.animation_data.action for obj in owners if _moves(obj) and not (is_folded and obj == joint)]
    found = (*pushed_down, *moving)
    return [action for action in found if action and action.is_editable and action != beat_strips.action_of(joint)]


def _with_its_parent(pose: Pose, part: Part) -> LocalRotations:
    return rot.multiply(pose.rotation(part.parent or ""), pose.rotation(part.name))


def _fold_keys(poser: Poser, part: Part) -> None:
    joint, above = poser.joints[part.name], poser.joints[part.parent or ""]
    path = actions.rotation_channel(joint)
    shared_actions.own_strips(joint)
    for number, take in enumerate(key_refitting.takes(poser, joint)):
        turning = [c for each in (joint, above) for c in take.get(each, ()) if c.data_path.startswith("rotation")]
        if not turning:
            continue
        frames = np.unique(np.concatenate([keyframes.frames_of(curve) for curve in turning]))
        played = keyed_motion.from_curves(poser, take, frames)
        if np.abs(played.rotation(part.parent or "")[:, 1:]).max() < 1e-6:
            continue
        values = rotation_values(joint, _with_its_parent(played, part), rotation_modes.value_at(joint, path, frames[0]))
        if number == 0 and not actions.curves_for(joint, path):
            clip_keys.key_channel(joint, path, frames, values)
        for curve in (curve for curve in take[joint] if curve.data_path == path):
            keyframes.rewrite(curve, frames, values[:, curve.array_index])


def _moves(joint: Object) -> bool:
    return any(np.ptp(keyframes.read(c, "co")[:, 1]) > 1e-6 for c in actions.curves_of(joint) if len(c.keyframe_points))
