"""Gives a figure another body, on the joints that it has. One body must be the other with more parts."""

from collections.abc import Mapping, Sequence
from typing import cast

import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix, Vector

from ...core.body.body import Body, Part
from ...core.body.humanoid import label
from ...core.body.presets import BODIES
from ...core.body.proportions import sizes_for
from ...core.math import rotations as rot
from ...core.math.arrays import LocalRotations
from ...core.pose import natural
from ...core.pose.pose import Pose
from ..animation import actions, curves, keyed_poses, keys, ownership, timeline, travel
from ..animation.rotation_modes import rotation_values
from ..pose.posing import Poser
from ..rotate import object_targets
from . import figures, leftovers, lifecycle, measurements, meshes, shaping
from .building import Builder
from .figures import Figure, data


def can_change(old: Body, new: Body) -> bool:
    return old.parts.keys() <= new.parts.keys() or new.parts.keys() <= old.parts.keys()


def change(figure: Figure, preset: str) -> list[str]:
    """Returns warnings."""
    before, old, new = Poser(figure), figure.body, BODIES[preset]
    places, played = measurements.places_of(figure), travel.read(before)
    spaces = {name: measurements.applied_to_mesh(box) for name, box in figure.boxes.items()}
    box_bases = {box: box.matrix_basis.copy() for box in figure.boxes.values()}
    gone = [name for name in old.parts if name not in new.parts]
    warnings = _keep_remodelled(figure, gone, spaces, new) + _fold_away(before, gone, new)
    data(figure.root).preset = preset
    builder = Builder(figure.root.users_collection, preset, data(figure.root).pivots)
    for name, size in sizes_for(new, measurements.shape_of(figure.root)).items():
        part = new.parts[name]
        if name not in figure.joints:
            builder.add_part(figure, part, size, {name: data(figure.joints[part.parent or ""]).box_color[:]})
            continue
        joint, stored = figure.joints[name], data(figure.joints[name])
        stored.box_size, stored.base_size = np.divide(stored.box_size, stored.base_size) * size, size
        if part.parent and joint.parent != figure.joints[part.parent]:
            joint.parent = figure.joints[part.parent]
        if box := figure.boxes.get(name):
            if _is_as_made(box, old.parts[name], spaces[name]):
                _replace_mesh(box, part)
                spaces[name] = None
            else:
                warnings.append(f"The {label(name)} keeps the mesh that you edited")
    _remove(figure, gone)
    figure = figures.figure_of(figure.root)
    moves = {
        name: np.array(figure.joints[name].delta_location) - place.joint
        for name, place in places.items()
        if name in new.parts
    }
    shaping.lay_out(figure)
    for name, move in moves.items():
        figure.joints[name].delta_location += Vector(move.tolist())
        if space := spaces.get(name):
            box = figure.boxes[name]
            box.delta_scale = np.divide(box.delta_scale[:], space.to_scale()[:]).tolist()
            box.delta_location -= box.delta_scale * space.translation
    for prop in figure.props:
        if prop.parent in box_bases and prop.parent_type == "OBJECT":
            held = box_bases[prop.parent] @ prop.matrix_parent_inverse
            prop.matrix_parent_inverse = prop.parent.matrix_basis.inverted_safe() @ held
    after = Poser(figure)
    relaxed = natural.posed(new, {})
    after.write(after.start.changed({name: relaxed.rotation(name) for name in new.all_but(old.parts)}))
    travel.refit(played, Poser(figure))
    return warnings


def _keep_remodelled(figure: Figure, gone: Sequence[str], spaces: Mapping[str, Matrix | None], new: Body) -> list[str]:
    """A box that the user has worked on becomes a prop when its part goes."""
    parts, warnings = figure.body.parts, []
    for name in gone:
        if (box := figure.boxes.get(name)) and (box.modifiers or not _is_as_made(box, parts[name], spaces[name])):
            figure.members.remove(figure.boxes.pop(name))
            figure.props.append(box)
            box.property_unset("humangl")
            box.lock_location = box.lock_rotation = box.lock_scale = (False, False, False)
            warnings.append(f"{new.label} has no {label(name)}: the mesh that you edited is kept as a prop")
    return warnings


def _fold_away(poser: Poser, gone: Sequence[str], new: Body) -> list[str]:
    """What hung from a part that goes takes over that part's turn, or moves to the nearest part that stays."""
    figure, body = poser.figure, poser.skeleton.body
    bpy.context.view_layer.update()
    for name in gone:
        heir = body.parts[name].parent
        while heir and heir not in new.parts:
            heir = body.parts[heir].parent
        for prop in figure.props:
            if prop.parent in (figure.joints[name], figure.boxes.get(name)):
                held, joint = object_targets.parent_frame(prop), figure.joints[heir or ""]
                prop.parent, prop.parent_type = joint, "OBJECT"
                prop.matrix_parent_inverse = joint.matrix_world.inverted_safe() @ held
    heirs = [part for part in body.table if part.parent in gone and part.name not in gone]
    if heirs:
        with timeline.unkeyed_poses_kept(bpy.context):
            ownership.own_actions(figure)
            for part in heirs:
                _fold_keys(poser, part)
            bpy.context.view_layer.update()
        poser.write(poser.start.changed({part.name: _with_its_parent(poser.start, part) for part in heirs}))
    kept = [name for name in gone if _moves(figure.joints[name]) and not any(part.parent == name for part in heirs)]
    for name in kept:
        figure.joints[name].animation_data.action.use_fake_user = True
    return [f"{new.label} has no {label(name)}: its keys are kept in an action with a fake user" for name in kept[:1]]


def _with_its_parent(pose: Pose, part: Part) -> LocalRotations:
    return rot.multiply(pose.rotation(part.parent or ""), pose.rotation(part.name))


def _fold_keys(poser: Poser, part: Part) -> None:
    joint, above = poser.joints[part.name], poser.joints[part.parent or ""]
    path = actions.rotation_channel(joint)
    ownership.own_strips(joint)
    for number, take in enumerate(travel.takes(poser, joint)):
        turning = [c for each in (joint, above) for c in take.get(each, ()) if c.data_path.startswith("rotation")]
        if not turning:
            continue
        frames = np.unique(np.concatenate([curves.frames_of(curve) for curve in turning]))
        played = keyed_poses.from_curves(poser, take, frames)
        if np.abs(played.rotation(part.parent or "")[:, 1:]).max() < 1e-6:
            continue
        values = rotation_values(joint, _with_its_parent(played, part), keys.value_at(joint, path, frames[0]))
        if number == 0 and not actions.curves_for(joint, path):
            keys.key_channel(joint, path, frames, values)
        for curve in (curve for curve in take[joint] if curve.data_path == path):
            curves.rewrite(curve, frames, values[:, curve.array_index])


def _moves(joint: Object) -> bool:
    return any(np.ptp(curves.read(c, "co")[:, 1]) > 1e-6 for c in actions.curves_of(joint) if len(c.keyframe_points))


def _is_as_made(box: Object, part: Part, applied: Matrix | None) -> bool:
    mesh, made = cast(Mesh, box.data), part.surface.vertices
    if not meshes.is_ours(mesh) or mesh.uv_layers or mesh.shape_keys or len(mesh.vertices) != len(made):
        return False
    back = (applied or Matrix()).inverted_safe()
    return bool(np.allclose([(back @ vertex.co)[:] for vertex in mesh.vertices], made, atol=1e-4))


def _replace_mesh(box: Object, part: Part) -> None:
    old, new = cast(Mesh, box.data), meshes.new_mesh(part)
    for slot, material in enumerate(old.materials[: len(new.materials)]):
        new.materials[slot] = material
    box.data, name = new, old.name
    leftovers.clear_away([old], meshes.is_ours)
    new.name = name


def _remove(figure: Figure, gone: Sequence[str]) -> None:
    doomed = {obj for name in gone for obj in (figure.joints[name], figure.boxes.get(name)) if obj}
    lifecycle.remove(doomed, lambda _share: None)
