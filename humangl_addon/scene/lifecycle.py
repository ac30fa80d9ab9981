"""Copies and removes whole figures."""

from collections.abc import Iterable, Sequence

import bpy
import numpy as np
from bpy.types import ID, Action, Object

from . import materials
from .figures import Figure


def duplicate(figure: Figure) -> Object:
    """Returns the copy's root. Unlike Shift+D, it takes hidden parts along."""
    copies = {member: member.copy() for member in figure.members}
    actions = {action: action.copy() for action in _actions_of(figure.members)}
    for member, copy in copies.items():
        for collection in member.users_collection:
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


def delete(figures: Sequence[Figure]) -> None:
    members = {member for figure in figures for member in figure.members}
    for figure in figures:
        figure.require_editable()
    for figure in figures:
        for prop in set(figure.props) - members:
            _release(prop)
    paints = materials.used_by(members)
    owned: set[ID] = {member.data for member in members if member.data} | _actions_of(members)
    bpy.data.batch_remove(list(members))
    bpy.data.batch_remove([block for block in owned if block.users == 0])
    materials.remove_unused(paints)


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


def _release(prop: Object) -> None:
    """Unparents a prop where it stands."""
    assert prop.parent
    frame = prop.parent.matrix_world @ prop.matrix_parent_inverse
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
    prop.parent, prop.matrix_parent_inverse = holder, frame
