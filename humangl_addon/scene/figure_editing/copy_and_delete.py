"""Copies and removes whole figures."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, takewhile
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Collection, Mesh, Object, Scene
from mathutils import Matrix

from ...core.errors import HumanGLError
from ..figure import materials, meshes, unused_data
from ..figure.figures import Figure, ancestors, data
from ..figure.scene_sharing import Sharing
from ..keying import beat_strips
from ..transforms import parent_frame

# Takes the number of figures that are done.
Progress = Callable[[float], None]
NUMBERING = re.compile(r"\.\d+")


def duplicate(figures: Sequence[Figure], scene: Scene, progress: Progress) -> list[Object]:
    """Returns the copies' roots. Unlike Shift+D, it takes hidden parts along."""
    sharing = Sharing(scene)
    collections = sharing.collections_by_object()
    copies: dict[Object, Object] = {}
    for number, figure in enumerate(figures):
        copies |= _copy_objects(figure)
        progress(number)
    # Asked before anything is linked, since each question after a link rebuilds the view layer.
    hidden = [(obj, layer) for layer in scene.view_layers for obj in copies if obj.hide_get(view_layer=layer)]
    for original, copy in copies.items():
        for collection in sharing.homes_like(collections[original]):
            collection.objects.link(copy)
        if original.parent in copies:
            # Setting a parent clears the parent inverse.
            copy.parent, copy.matrix_parent_inverse = copies[original.parent], original.matrix_parent_inverse
        _point_at_copies(copy, copies)
    for original, layer in hidden:
        copies[original].hide_set(True, view_layer=layer)
    return [copies[figure.root] for figure in figures]


def delete(figures: Sequence[Figure], scene: Scene, progress: Progress) -> None:
    """A figure that another scene has too only leaves this one."""
    sharing = Sharing(scene)
    collections, elsewhere = sharing.collections_by_object(), sharing.kept_elsewhere()
    for figure in figures:
        figure.require_local()
        for collection in {each for member in figure.members for each in collections[member]}:
            if other := sharing.other_scenes.get(collection):
                raise HumanGLError(
                    f'The scene "{other.name}" would lose "{figure.root.name}" too, as it shows the collection '
                    f'"{collection.name}": move the figure to a collection that only this scene has'
                )
    members = {member for figure in figures for member in figure.members}
    kept = {member for figure in figures if not elsewhere.isdisjoint(figure.members) for member in figure.members}
    # A prop that goes on with its figure in another scene stays on it.
    elsewhere.update(obj for collection in sharing.other_scenes for obj in collection.objects)
    props = [prop for figure in figures for prop in figure.props if prop not in members]
    frames = {prop: _frame_of(prop) for prop in props if not (prop.parent in kept and prop in elsewhere)}
    for prop, frame in frames.items():
        _release(prop, frame, collections[prop] or prop.users_collection)
    for member in kept:
        for collection in collections[member]:
            collection.objects.unlink(member)
    remove(members - kept, lambda share: progress(share * len(figures)))


def _copy_objects(figure: Figure) -> dict[Object, Object]:
    # The user's own objects come too, where the chain runs through them.
    members = set(figure.members)
    links = (takewhile(lambda obj: obj not in members, ancestors(member)) for member in figure.members[1:])
    copies = {obj: obj.copy() for obj in dict.fromkeys(chain(figure.members, *links))}
    players = _players(copies.values())
    actions = {action: action.copy() for action in {player.action for player in players}}
    for player in players:
        player.action = actions[player.action]
    for copy in copies.values():
        if (action := beat_strips.action_of(copy)) is not None:
            data(copy).beats_action = actions.get(action)
        if copy.data and not copy.data.library:
            copy.data = copy.data.copy()
    return copies


def remove(members: set[Object], progress: Callable[[float], None]) -> None:
    shapes = {member.data for member in members if isinstance(member.data, Mesh)}
    paints = materials.used_by(members) | {paint for mesh in shapes for paint in mesh.materials if paint}
    performed = set(filter(None, map(beat_strips.action_of, members)))
    actions = {player.action for player in _players(members)} | performed
    names = {NUMBERING.sub("", member.name) for member in members}
    endings = tuple({f" {part}Action" for member in members if (part := data(member).part)})

    def is_the_figure_s(action: Action) -> bool:
        """Keying names an action after its object. The user named any other, or made it for something else."""
        name = NUMBERING.sub("", action.name)
        is_keyed = name.endswith(endings) or (name.endswith("Action") and name.removesuffix("Action") in names)
        return is_keyed or action in performed

    progress(0.2)
    bpy.data.batch_remove(list(members))
    progress(0.7)
    unused_data.clear_away(shapes, meshes.is_ours)
    unused_data.clear_away(actions, is_the_figure_s)
    materials.release(paints)


def _players(objects: Iterable[Object]) -> list[Any]:
    """Whatever holds an action for these objects: their animation data, and their NLA strips."""
    animations = [obj.animation_data for obj in objects if obj.animation_data]
    held = [strip for animation in animations for track in animation.nla_tracks for strip in track.strips]
    for strip in held:
        held += strip.strips
    players: list[Any] = [*animations, *held]
    return [player for player in players if player.action]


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


def _release(prop: Object, frame: Matrix, collections: Iterable[Collection]) -> None:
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
    for collection in collections:
        collection.objects.link(holder)
    prop.parent, prop.parent_type, prop.matrix_parent_inverse = holder, "OBJECT", frame
