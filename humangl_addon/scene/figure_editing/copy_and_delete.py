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
from ..figure import characters, materials, meshes, unused_data
from ..figure.figures import ROOT, Figure, ancestors, data, role
from ..figure.scene_sharing import SceneSharing
from ..keying import beat_strips
from ..transforms import parent_space_matrix

# A progress callback takes the number of figures that are done.
Progress = Callable[[float], None]
NUMBER_SUFFIX = re.compile(r"\.\d+")  # Blender adds this to a name that is taken, as in "Adult.001"
# These are the fractions of the work that `remove` reports as done.
PROGRESS_AFTER_GATHERING = 0.2
PROGRESS_AFTER_REMOVAL = 0.7
# If a matrix changes by more than this when it is stored in an object's channels, it has a shear.
SHEAR_TOLERANCE = 1e-4
HOLDER_DISPLAY_SIZE = 0.1  # scene units


def duplicate(figures: Sequence[Figure], scene: Scene, progress: Progress) -> list[Object]:
    """Copies the figures and returns the new roots. Unlike Shift+D, it copies hidden parts and characters too."""
    sharing = SceneSharing(scene)
    collections = sharing.collections_by_object()
    copies: dict[Object, Object] = {}
    for number, figure in enumerate(figures):
        copies |= _copy_objects(figure)
        progress(number)
    # This is read before anything is linked, because `hide_get` rebuilds the view layer after each link.
    hidden = [(obj, layer) for layer in scene.view_layers for obj in copies if obj.hide_get(view_layer=layer)]
    for original, copy in copies.items():
        for collection in sharing.collections_for_new_object(collections[original]):
            collection.objects.link(copy)
        if original.parent in copies:
            # Setting a parent clears the parent inverse.
            copy.parent, copy.matrix_parent_inverse = copies[original.parent], original.matrix_parent_inverse
            copy.parent_type, copy.parent_bone = original.parent_type, original.parent_bone
        _remap_targets(copy, copies)
    for original, layer in hidden:
        copies[original].hide_set(True, view_layer=layer)
    return [copies[figure.root] for figure in figures]


def delete(figures: Sequence[Figure], scene: Scene, progress: Progress) -> None:
    """Deletes the figures and unparents their props. A figure that is also used elsewhere only leaves this scene."""
    sharing = SceneSharing(scene)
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
    # A prop stays parented if both it and its figure remain in another scene.
    elsewhere.update(obj for collection in sharing.other_scenes for obj in collection.objects)
    props = [prop for figure in figures for prop in figure.props if prop not in members]
    spaces = {prop: _parent_space_of(prop) for prop in props if not (prop.parent in kept and prop in elsewhere)}
    for prop, parent_space in spaces.items():
        _unparent(prop, parent_space, collections[prop] or prop.users_collection)
    for member in kept:
        for collection in collections[member]:
            collection.objects.unlink(member)
    remove(members - kept, lambda fraction: progress(fraction * len(figures)))


def _copy_objects(figure: Figure) -> dict[Object, Object]:
    # A user's own object is copied too if it lies between two members in the parent chain.
    members = set(figure.members)
    objects_between = (takewhile(lambda obj: obj not in members, ancestors(member)) for member in figure.members[1:])
    armature = characters.character_of(figure.root) if figure.has_root else None
    character = [armature, *characters.meshes_of(armature)] if armature else []
    copies = {obj: obj.copy() for obj in dict.fromkeys(chain(figure.members, *objects_between, character))}
    if armature:
        data(copies[figure.root]).character = copies[armature]
    action_users = _action_users(copies.values())
    actions = {action: action.copy() for action in {user.action for user in action_users}}
    for user in action_users:
        user.action = actions[user.action]
    for copy in copies.values():
        if (action := beat_strips.action_of(copy)) is not None:
            data(copy).beats_action = actions.get(action)
        if copy.data and not copy.data.library:
            copy.data = copy.data.copy()
    return copies


def remove(members: set[Object], progress: Callable[[float], None]) -> None:
    """Removes the objects from the file, with the meshes, actions and materials that we made and nothing else uses."""
    box_meshes = {member.data for member in members if isinstance(member.data, Mesh)}
    box_materials = materials.used_by(members) | {
        material for mesh in box_meshes for material in mesh.materials if material
    }
    beats_actions = set(filter(None, map(beat_strips.action_of, members)))
    actions = {user.action for user in _action_users(members)} | beats_actions
    names = {NUMBER_SUFFIX.sub("", member.name) for member in members}
    name_endings = tuple({f" {part}Action" for member in members if (part := data(member).part)})

    def belongs_to_figure(action: Action) -> bool:
        """Keying names an action after its object. Any other name means that the action is the user's own."""
        name = NUMBER_SUFFIX.sub("", action.name)
        is_keyed = name.endswith(name_endings) or (name.endswith("Action") and name.removesuffix("Action") in names)
        return is_keyed or action in beats_actions

    progress(PROGRESS_AFTER_GATHERING)
    bpy.data.batch_remove(list(members))
    progress(PROGRESS_AFTER_REMOVAL)
    unused_data.remove_unused(box_meshes, meshes.is_ours)
    unused_data.remove_unused(actions, belongs_to_figure)
    materials.release(box_materials)


def _action_users(objects: Iterable[Object]) -> list[Any]:
    """Returns everything that holds an action for these objects: their animation data and their NLA strips."""
    animations = [obj.animation_data for obj in objects if obj.animation_data]
    strips = [strip for animation in animations for track in animation.nla_tracks for strip in track.strips]
    # The list grows during the loop, so that it also reaches the strips inside meta strips.
    for strip in strips:
        strips += strip.strips
    users: list[Any] = [*animations, *strips]
    return [user for user in users if user.action]


def _remap_targets(copy: Object, copies: dict[Object, Object]) -> None:
    """Redirects the copy's constraints, modifiers, beats, attachments and drivers to the other copies."""
    owners: list[Any] = [copy, *(copy.pose.bones if copy.pose else ())]
    constraints = [constraint for owner in owners for constraint in owner.constraints]
    further_targets = [target for each in constraints for target in getattr(each, "targets", ())]
    for user in (*constraints, *further_targets, *copy.modifiers):
        for name in ("target", "pole_target", "space_object", "object"):
            if (target := getattr(user, name, None)) in copies:
                setattr(user, name, copies[target])
    for row in (*data(copy).beats, *data(copy).gestures) if role(copy) == ROOT else ():
        if row.target in copies:
            row.target = copies[row.target]
    if role(copy) and data(copy).attached_to in copies:
        data(copy).attached_to = copies[data(copy).attached_to]
    for curve in copy.animation_data.drivers if copy.animation_data else ():
        for driver_target in (t for variable in curve.driver.variables for t in variable.targets):
            if driver_target.id in copies:
                driver_target.id = copies[driver_target.id]


def _parent_space_of(obj: Object) -> Matrix:
    """Works like `parent_space_matrix`, but also for an excluded object, whose world matrix is out of date."""
    parent = obj.parent
    if parent is None or (parent.visible_get() and obj.visible_get()):
        return parent_space_matrix(obj)
    parent_world = parent.matrix_world if parent.visible_get() else _parent_space_of(parent) @ parent.matrix_basis
    return parent_world @ obj.matrix_parent_inverse


def _unparent(prop: Object, parent_space: Matrix, collections: Iterable[Collection]) -> None:
    """Unparents a prop without moving it."""
    basis = prop.matrix_basis.copy()
    prop.parent = None
    if not (prop.animation_data and (prop.animation_data.action or prop.animation_data.drivers)):
        prop.matrix_basis = parent_space @ basis
        if np.allclose(np.array(prop.matrix_basis), np.array(parent_space @ basis), atol=SHEAR_TOLERANCE):
            return
        prop.matrix_basis = basis
    # The prop's channels cannot hold a shear, and its keys would overwrite them. So an Empty becomes its parent.
    holder = bpy.data.objects.new(f"{prop.name} Holder", None)
    holder.empty_display_size = HOLDER_DISPLAY_SIZE
    for collection in collections:
        collection.objects.link(holder)
    prop.parent, prop.parent_type, prop.matrix_parent_inverse = holder, "OBJECT", parent_space
