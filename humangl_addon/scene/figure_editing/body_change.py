"""Gives a figure another body, and reuses its joints. One of the two bodies must have all the parts of the other."""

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
from ..figure import characters, figures, measurements, meshes
from ..figure.building import Builder
from ..figure.figures import Figure, data
from ..figure.scene_sharing import SceneSharing
from ..keying import beat_strips, clip_keys, keyed_motion, shared_actions
from ..pose.posing import Poser
from . import copy_and_delete, key_refitting

# In the channel's units. Keyed values that differ by less than this count as the same.
VALUE_TOLERANCE = 1e-6


def can_change(old: Body, new: Body) -> bool:
    return old.parts.keys() <= new.parts.keys() or new.parts.keys() <= old.parts.keys()


def require_changeable(figure: Figure, new: Body) -> None:
    old, name = figure.body, figure.root.name
    characters.require_own_shape(figure.root)
    if not can_change(old, new):
        raise HumanGLError(
            f'"{name}" has the body {old.label}, whose joints do not match those of {new.label}: '
            "add a new figure instead"
        )
    for joint in figure.members:
        part = data(joint).part if figures.role(joint) == figures.JOINT else None
        if part in old.parts and joint != figure.joints[part]:
            keeps_its_parent = part in new.parts and new.parts[part].parent == old.parts[part].parent
            if not keeps_its_parent:
                raise HumanGLError(
                    f'"{name}" has a second {label(part)} joint: delete or unparent "{joint.name}" first'
                )


def change(chosen: Sequence[Figure], preset: str, progress: Callable[[int], None]) -> list[str]:
    """Changes the body of these figures, and returns warnings.

    Each stage handles all the figures at once, because every update or removal makes Blender visit the whole file.
    """
    bpy.context.view_layer.update()
    changes = [_Change(figure, preset) for figure in chosen]
    for each in changes:
        each.preserve_user_work()
    if with_orphans := [each for each in changes if each.orphans]:
        with timeline.unkeyed_poses_kept(bpy.context):
            for each in with_orphans:
                each.merge_parent_keys()
    # Removal comes before the many edits below, because Blender searches its queue of edits for each removal.
    copy_and_delete.remove({obj for each in changes for obj in each.detach_removed_parts()}, lambda _fraction: None)
    builders: dict[Hashable, Builder] = {}
    collections = SceneSharing(bpy.context.scene).collections_by_object()
    for number, each in enumerate(changes):
        root = each.figure.root
        key = tuple(collections[root] or root.users_collection), data(root).pivots
        builders[key] = builders.get(key) or Builder(key[0], preset, key[1])
        each.rebuild(builders[key])
        progress(number)
    rebuilt = figures.figures_of(each.figure.root for each in changes)
    key_refitting.refit([(each.old_motion, each.lay_out(figure)) for each, figure in zip(changes, rebuilt)])
    return [warning for each in changes for warning in each.warnings]


class _Change:
    """Changes the body of one figure. Its public methods are the stages, in order."""

    def __init__(self, figure: Figure, preset: str) -> None:
        self.figure, self.preset, self.old, self.new = figure, preset, figure.body, BODIES[preset]
        self.before = Poser(figure)
        self.places, self.old_motion = measurements.places_of(figure), key_refitting.read(self.before)
        self.applied_to_meshes = {name: measurements.applied_to_mesh(box) for name, box in figure.boxes.items()}
        self.box_bases = {box: box.matrix_basis.copy() for box in figure.boxes.values()}
        self.removed = [name for name in self.old.parts if name not in self.new.parts]
        # An orphan is a part that stays while its parent is removed. It takes over its parent's rotation.
        self.orphans = [
            part for part in self.old.table if part.parent in self.removed and part.name not in self.removed
        ]
        self.warnings: list[str] = []

    def preserve_user_work(self) -> None:
        """Saves the user's work on the parts that will be removed.

        An edited box becomes a prop, props move to a part that stays, and actions get a fake user.
        """
        figure, merged, keyed = self.figure, {part.parent for part in self.orphans}, []
        for name in self.removed:
            box = figure.boxes.get(name)
            if box and (
                box.modifiers or not meshes.is_unedited(box, self.old.parts[name], self.applied_to_meshes[name])
            ):
                figure.members.remove(figure.boxes.pop(name))
                figure.props.append(box)
                box.property_unset("humangl")
                box.lock_location = box.lock_rotation = box.lock_scale = (False, False, False)
                self.warnings.append(
                    f"{self.new.label} has no {label(name)}: the mesh that you edited is kept as a prop"
                )
            self._move_props_up(name)
            for action in _actions_to_keep(figure.joints[name], figure.boxes.get(name), name in merged):
                action.use_fake_user = True
                keyed.append(name)
        if keyed:
            self.warnings.append(
                f"{self.new.label} has no {label(keyed[0])}: its keys are kept in an action with a fake user"
            )

    def merge_parent_keys(self) -> None:
        """Adds the keyed rotation of each removed parent to the keys of its orphans."""
        shared_actions.unshare_actions(self.figure)
        for part in self.orphans:
            _merge_parent_keys(self.before, part)

    def detach_removed_parts(self) -> list[Object]:
        """Reparents the orphans, and returns the joints and boxes that can now be removed."""
        joints, boxes, start = self.figure.joints, self.figure.boxes, self.before.start
        self.before.write(start.changed({part.name: _combined_with_parent(start, part) for part in self.orphans}))
        for part in self.orphans:
            joints[part.name].parent = joints[self.new.parts[part.name].parent or ""]
        removed = [obj for name in self.removed for obj in (joints.pop(name), boxes.pop(name, None)) if obj]
        for obj in removed:
            self.box_bases.pop(obj, None)
        return removed

    def rebuild(self, builder: Builder) -> None:
        """Adds the new parts, and gives the existing ones their new sizes, parents and meshes."""
        figure = self.figure
        data(figure.root).preset = self.preset
        for name, size in sizes_for(self.new, measurements.shape_of(figure.root)).items():
            part = self.new.parts[name]
            if name not in figure.joints:
                builder.add_part(figure, part, size, {name: data(figure.joints[part.parent or ""]).box_color[:]})
                continue
            joint, stored = figure.joints[name], data(figure.joints[name])
            # A part that the user has resized keeps its ratio to its base size.
            stored.box_size = np.divide(stored.box_size, stored.base_size) * size
            stored.base_size = size
            if part.parent and joint.parent != figure.joints[part.parent]:
                joint.parent = figure.joints[part.parent]
            if (box := figure.boxes.get(name)) is None:
                continue
            if meshes.is_unedited(box, self.old.parts[name], self.applied_to_meshes[name]):
                meshes.remake(box, part)
                self.applied_to_meshes[name] = None
            else:
                self.warnings.append(f"The {label(name)} keeps the mesh that you edited")

    def lay_out(self, figure: Figure) -> Poser:
        """Positions the joints, boxes and props. `figure` must have been gathered again after `rebuild`."""
        kept = self.places.keys() & self.new.parts.keys()
        user_offsets = {name: np.array(figure.joints[name].delta_location) - self.places[name].joint for name in kept}
        measurements.lay_out(figure)
        for name, offset in user_offsets.items():
            figure.joints[name].delta_location += Vector(offset.tolist())
            if applied := self.applied_to_meshes.get(name):
                measurements.place_box(figure.boxes[name], measurements.places_of(figure)[name], applied)
        for prop in figure.props:
            if prop.parent in self.box_bases and prop.parent_type == "OBJECT":
                prop_space = self.box_bases[prop.parent] @ prop.matrix_parent_inverse
                prop.matrix_parent_inverse = prop.parent.matrix_basis.inverted_safe() @ prop_space
        after, relaxed = Poser(figure), pose_defaults.posed(self.new, {})
        after.write(after.start.changed({name: relaxed.rotation(name) for name in self.new.all_but(self.old.parts)}))
        return Poser(figure)

    def _move_props_up(self, name: str) -> None:
        """Reparents the props of this part to the nearest ancestor that stays, without moving them."""
        figure, ancestor = self.figure, self.old.parts[name].parent
        while ancestor and ancestor not in self.new.parts:
            ancestor = self.old.parts[ancestor].parent
        for prop in figure.props:
            if prop.parent in (figure.joints[name], figure.boxes.get(name)):
                parent_space, joint = transforms.parent_space_matrix(prop), figure.joints[ancestor or ""]
                prop.parent, prop.parent_type = joint, "OBJECT"
                prop.matrix_parent_inverse = joint.matrix_world.inverted_safe() @ parent_space


def _actions_to_keep(joint: Object, box: Object | None, is_merged: bool) -> list[Action]:
    """Returns the actions of the user's NLA strips, and any active action that moves the part.

    If `is_merged`, the joint's active action is left out, because its rotation goes into the keys of an orphan.
    """
    owners = [joint, box] if box else [joint]
    pushed_down = [strip.action for obj in owners for strip in actions.all_strips_of(obj)]
    moving = [
        obj.animation_data.action for obj in owners if _has_changing_keys(obj) and not (is_merged and obj == joint)
    ]
    found = (*pushed_down, *moving)
    return [action for action in found if action and action.is_editable and action != beat_strips.action_of(joint)]


def _combined_with_parent(pose: Pose, part: Part) -> LocalRotations:
    return rot.multiply(pose.rotation(part.parent or ""), pose.rotation(part.name))


def _merge_parent_keys(poser: Poser, part: Part) -> None:
    joint, parent = poser.joints[part.name], poser.joints[part.parent or ""]
    path = actions.rotation_channel(joint)
    shared_actions.unshare_strips(joint)
    for number, take in enumerate(key_refitting.takes(poser, joint)):
        rotation_curves = [
            c for each in (joint, parent) for c in take.get(each, ()) if c.data_path.startswith("rotation")
        ]
        if not rotation_curves:
            continue
        frames = np.unique(np.concatenate([keyframes.frames_of(curve) for curve in rotation_curves]))
        played = keyed_motion.from_curves(poser, take, frames)
        parent_is_unrotated = np.abs(played.rotation(part.parent or "")[:, 1:]).max() < VALUE_TOLERANCE
        if parent_is_unrotated:
            continue
        first_value = rotation_modes.value_at(joint, path, frames[0])
        values = rotation_values(joint, _combined_with_parent(played, part), first_value)
        if number == 0 and not actions.curves_for(joint, path):
            clip_keys.key_channel(joint, path, frames, values)
        for curve in (curve for curve in take[joint] if curve.data_path == path):
            keyframes.rewrite(curve, frames, values[:, curve.array_index])


def _has_changing_keys(joint: Object) -> bool:
    keyed = (curve for curve in actions.curves_of(joint) if len(curve.keyframe_points))
    return any(np.ptp(keyframes.read(curve, "co")[:, 1]) > VALUE_TOLERANCE for curve in keyed)
