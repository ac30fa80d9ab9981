"""Adds, rebuilds and deletes crowds. A crowd's mesh stores the lanes as vertices and the people as attributes."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from math import isfinite
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Mesh, Object

from ...core.crowd import placing, requests, seating
from ...core.crowd.layout import Layout, People
from ...core.crowd.loops import Loop
from ...core.crowd.requests import CrowdRequest
from ...core.errors import HumanGLError
from ...core.math.arrays import Table, WorldMatrices
from .. import units
from ..animation import timeline
from ..figure import meshes, unused_data
from ..figure.crowd_lookup import RECIPE_PROPERTY, is_crowd, modifier_of
from ..figure.figures import Figure, data
from ..figure.scene_sharing import SceneSharing
from ..figure_editing import copy_and_delete
from . import furniture, node_trees, pose_meshes, real_mesh
from .surroundings import CrowdSet

INTEGER_ATTRIBUTES = ("lane_start", "lane_steps", "loop_start", "loop_poses")
# The kind of an attribute, by the shape of one value.
FLOAT_KINDS = {(): "FLOAT", (2,): "FLOAT2", (3,): "FLOAT_VECTOR"}
# A crowd from an earlier release lacks these, and they count as zero.
NEWER_ATTRIBUTES = {"aside", node_trees.SLOPE}


@dataclass(frozen=True)
class CrowdOptions:
    """The settings that the user can change. Lengths are in scene units."""

    # For people who sit, a count of 0 fills every seat.
    count: int
    seed: int
    motion: str
    spacing: float
    width: float
    place: Object | None
    facing: Object | None
    body: str
    groups: float
    density: str


def add(context: Context, options: CrowdOptions, more_places: Sequence[Object]) -> Object:
    """Adds a crowd at the origin of its first place, or else at the 3D cursor."""
    context.view_layer.update()
    to_world = np.eye(4)
    to_world[:3, 3] = np.array(
        options.place.matrix_world.translation if options.place else context.scene.cursor.location
    )
    loops, laid = _laid_out(context, options, more_places, to_world)
    crowd = bpy.data.objects.new("Crowd", _mesh_of(context, laid))
    crowd.location = to_world[:3, 3].tolist()
    # The object is not a crowd until it has its modifier, so setting these does not trigger a rebuild.
    for name, value in vars(replace(options, count=len(laid.people.size))).items():
        setattr(data(crowd).crowd, name, value)
    for obj in more_places:
        data(crowd).crowd.more_places.add().object = obj
    _assign_node_tree(context, crowd.modifiers.new("Crowd", "NODES"), loops)
    SceneSharing(context.scene).collections_for_new_object([context.collection])[0].objects.link(crowd)
    return crowd


def remake(context: Context, crowd: Object) -> None:
    """Rebuilds the crowd from its settings and its current surface or curve. An error leaves it unchanged."""
    require_editable(crowd)
    stored = data(crowd).crowd
    options = CrowdOptions(*(getattr(stored, field.name) for field in fields(CrowdOptions)))
    for obj in (options.place, options.facing):
        if obj and not obj.users_collection:
            raise HumanGLError(f'"{obj.name}" has been deleted: choose another object, or clear its field')
    context.view_layer.update()
    more_places = [each.object for each in stored.more_places if each.object and each.object.users_collection]
    loops, laid = _laid_out(context, options, more_places, np.array(crowd.matrix_world))
    real_mesh.remove(crowd)
    old: Any = crowd.data
    crowd.data = _mesh_of(context, laid)
    unused_data.remove_unused([old], meshes.is_ours)
    _assign_node_tree(context, modifier_of(crowd), loops)
    stored.error = ""


def delete(context: Context, crowds: Sequence[Object]) -> None:
    """Deletes the crowds and the data that only they use. Objects that are parented to them stay where they are."""
    for crowd in crowds:
        require_editable(crowd)
    for crowd in crowds:
        real_mesh.remove(crowd)
    trees = {modifier_of(crowd).node_group for crowd in crowds}
    copy_and_delete.delete(
        [Figure(crowd, [crowd], props=[*crowd.children]) for crowd in crowds], context.scene, lambda _: None
    )
    for tree in trees:
        pose_meshes.release(tree)


def purge_deleted() -> None:
    """Frees the data left behind when Blender's own Delete removes a crowd. It would survive several saves."""
    trees = [tree for tree in bpy.data.node_groups if tree.get(RECIPE_PROPERTY)]
    unused = [mesh for mesh in bpy.data.meshes if not mesh.users and not mesh.library] if trees else []
    # Trees are freed only if a crowd was deleted. The user may want to put back one that was only unassigned.
    if orphans := [mesh for mesh in unused if mesh.name.startswith((pose_meshes.NAME, pose_meshes.POSE_NAME))]:
        bpy.data.batch_remove(orphans)
        for tree in trees:
            pose_meshes.release(tree)


def require_editable(crowd: Object) -> None:
    if crowd.library or crowd.override_library:
        raise HumanGLError(f'"{crowd.name}" is linked from another file: make it local first')
    if crowd.mode != "OBJECT":
        raise HumanGLError("Switch to Object Mode first")


def layout_of(crowd: Object) -> Layout:
    """Reads the layout from the crowd's mesh, in the crowd's own units. A vertex with no `lane_steps` has no person."""
    mesh: Any = crowd.data
    count, names = len(mesh.vertices), [each.name for each in fields(People)]
    if any(name not in mesh.attributes for name in {node_trees.BEND, node_trees.SWAY, *names} - NEWER_ATTRIBUTES):
        raise HumanGLError(f'The mesh of "{crowd.name}" has lost its people: press Lay Out Again')

    def read(name: str, *width: int) -> Table:
        values = np.zeros((count, *width), int if name in INTEGER_ATTRIBUTES else float)
        if name in mesh.attributes:
            mesh.attributes[name].data.foreach_get("vector" if width else "value", values.ravel())
        return values

    people = People(*map(read, names))
    pose_count = (people.loop_start + people.loop_poses).max()
    sways = np.pad(read(node_trees.SWAY, 3), ((0, max(pose_count - count, 0)), (0, 0)))
    return Layout(read("position", 3), people, read(node_trees.BEND), read(node_trees.SLOPE, 2), sways)


def _laid_out(
    context: Context, options: CrowdOptions, more_places: Sequence[Object], to_world: WorldMatrices
) -> tuple[Sequence[Loop], Layout]:
    requests.require_count(options.count)
    if not isfinite(options.spacing + options.width + options.groups):
        raise HumanGLError("The spacing, the width and the share in groups must be numbers")
    if not abs(np.linalg.det(to_world)) > 0:
        raise HumanGLError("The crowd has a scale of zero: give it a larger scale")
    if is_crowd(options.place):
        raise HumanGLError("A crowd cannot stand on a crowd: choose a mesh or a curve")
    metres, fps = units.metres_per_unit(context.scene), timeline.frame_rate(context.scene)
    from_world = np.diag([metres, metres, metres, 1]) @ np.linalg.inv(to_world)
    facing = (from_world @ np.array(options.facing.matrix_world))[:3, 3] if options.facing else None
    request = CrowdRequest(
        options.count, options.seed, options.body, options.motion, fps, options.spacing * metres, options.groups, facing
    )
    crowd_set = CrowdSet(context, [options.place, *more_places] if options.place else [], from_world)
    if options.motion == "SIT":
        return seating.lay_out(furniture.pieces_of(crowd_set), crowd_set.surroundings, request)
    place = crowd_set.place(options.width * metres, options.density, request)
    return placing.lay_out(place, crowd_set.surroundings, request)


def _mesh_of(context: Context, laid: Layout) -> Mesh:
    mesh: Any = bpy.data.meshes.new(pose_meshes.NAME)
    size, metres = max(len(laid.points), len(laid.people.size), len(laid.sways)), units.metres_per_unit(context.scene)
    mesh.vertices.add(size)
    mesh.vertices.foreach_set("co", np.resize(laid.points / metres, (size, 3)).astype(np.float32).ravel())
    lanes = {node_trees.BEND: laid.bends, node_trees.SLOPE: laid.slopes, node_trees.SWAY: laid.sways}
    for name, column in (vars(laid.people) | lanes).items():
        kind = "INT" if name in INTEGER_ATTRIBUTES else FLOAT_KINDS[column.shape[1:]]
        values = np.zeros((size, *column.shape[1:]), np.int32 if kind == "INT" else np.float32)
        values[: len(column)] = column
        attribute = mesh.attributes.new(name, kind, "POINT")
        attribute.data.foreach_set("value" if column.ndim == 1 else "vector", values.ravel())
    return mesh  # type: ignore[no-any-return]


def _assign_node_tree(context: Context, modifier: Any, loops: Sequence[Loop]) -> None:
    """Gives the modifier a node tree that plays these loops. It keeps the old tree if that has them."""
    fps, old = timeline.frame_rate(context.scene), modifier.node_group
    if old is None or old[RECIPE_PROPERTY] != pose_meshes.recipe(loops, fps):
        modifier.node_group = pose_meshes.new_tree(loops, fps, old)
    # The USD exporter writes only as many materials as the object has slots. The user can also edit them there.
    for material in pose_meshes.materials_of(modifier.node_group).values():
        modifier.id_data.data.materials.append(material)
    if old:
        pose_meshes.release(old)
