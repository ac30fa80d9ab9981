"""Copies and removes whole figures."""

from collections.abc import Iterable, Sequence
from itertools import chain, takewhile

import bpy
import numpy as np
from bpy.types import ID, Action, Collection, Object, Scene
from mathutils import Matrix

from ..rotate.object_targets import parent_frame
from . import materials
from .figures import Figure, ancestors


def duplicate(figure: Figure, scene: Scene) -> Object:
    """Returns the copy's root. Unlike Shift+D, it takes hidden parts along."""
    # The user's own objects come too, where the chain runs through them.
    links = (takewhile(lambda obj: obj != figure.root, ancestors(member)) for member in figure.members[1:])
    copies = {obj: obj.copy() for obj in dict.fromkeys(chain(figure.members, *links))}
    actions = {action: action.copy() for action in _actions_of(copies)}
    here = _collections_of(scene)
    for member, copy in copies.items():
        for collection in here.intersection(member.users_collection) or [scene.collection]:
            collection.objects.link(copy)
        if member.parent in copies:
            # Setting a parent clears the parent inverse.
            copy.parent, copy.matrix_parent_inverse = copies[member.parent], member.matrix_parent_inverse
        _point_at_copies(copy, copies)
        if copy.animation_data and copy.animation_data.action:
            copy.animation_data.action = actions[copy.animation_data.action]
    for member, copy in copies.items():
        if member.hide_get():
            copy.hide_set(True)
    return copies[figure.root]


def delete(figures: Sequence[Figure], scene: Scene) -> None:
    """A figure that another scene has too only leaves this one."""
    for figure in figures:
        figure.require_local()
    here = _collections_of(scene)
    elsewhere = {c for other in bpy.data.scenes if other != scene for c in _collections_of(other)} - here
    shared = [figure for figure in figures if elsewhere and elsewhere.intersection(figure.root.users_collection)]
    for member in (member for figure in shared for member in figure.members):
        for collection in here.intersection(member.users_collection):
            collection.objects.unlink(member)
    doomed = [figure for figure in figures if figure not in shared]
    members = {member for figure in doomed for member in figure.members}
    props = {prop: _frame_of(prop) for figure in doomed for prop in figure.props if prop not in members}
    for prop, frame in props.items():
        _release(prop, frame)
    paints = materials.used_by(members)
    owned: set[ID] = {member.data for member in members if member.data} | _actions_of(members)
    tracks = [track for member in members if member.animation_data for track in member.animation_data.nla_tracks]
    owned |= {strip.action for track in tracks for strip in track.strips if strip.action}
    bpy.data.batch_remove(list(members))
    bpy.data.batch_remove([block for block in owned if block.users == 0])
    materials.remove_unused(paints)


def _collections_of(scene: Scene) -> set[Collection]:
    return {scene.collection, *scene.collection.children_recursive}


def _actions_of(objects: Iterable[Object]) -> set[Action]:
    return {obj.animation_data.action for obj in objects if obj.animation_data and obj.animation_data.action}


def _point_at_copies(copy: Object, copies: dict[Object, Object]) -> None:
    for constraint in copy.constraints:
        if (target := getattr(constraint, "target", None)) in copies:
            constraint.target = copies[target]  # type: ignore[attr-defined]
    for curve in copy.animation_data.drivers if copy.animation_data else ():
        for driver_target in (t for variable in curve.driver.variables for t in variable.targets):
            if driver_target.id in copies:
                driver_target.id = copies[driver_target.id]


def _frame_of(obj: Object) -> Matrix:
    """Blender leaves the world matrix of a disabled or excluded object stale."""
    parent = obj.parent
    if parent is None or (parent.visible_get() and obj.visible_get()):
        return parent_frame(obj)
    above = parent.matrix_world if parent.visible_get() else _frame_of(parent) @ parent.matrix_basis
    return above @ obj.matrix_parent_inverse


def _release(prop: Object, frame: Matrix) -> None:
    """Unparents a prop where it stands."""
    basis = prop.matrix_basis.copy()
    prop.parent = None
    if not (prop.animation_data and (prop.animation_data.action or prop.animation_data.drivers)):
        prop.matrix_basis = frame @ basis
        if np.allclose(np.array(prop.matrix_basis), np.array(frame @ basis), atol=1e-4):
            return
        prop.matrix_basis = basis
    # Its own channels cannot hold a shear, and its keys would overwrite them: an Empty holds it instead.
    holder = bpy.data.objects.new(f"{prop.name} Holder", None)
    holder.empty_display_size = 0.1
    for collection in prop.users_collection:
        collection.objects.link(holder)
    prop.parent, prop.parent_type, prop.matrix_parent_inverse = holder, "OBJECT", frame
