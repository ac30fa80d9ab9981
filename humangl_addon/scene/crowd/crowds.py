"""Adds, rebuilds and deletes crowds. A crowd's mesh stores the lanes as vertices and the people as attributes."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from math import isfinite
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Mesh, Object

from ...core.crowd import layout
from ...core.crowd.layout import Layout, People
from ...core.crowd.loops import loops_for
from ...core.errors import HumanGLError
from ...core.math.arrays import WorldMatrices
from .. import units
from ..animation import timeline
from ..figure import meshes, unused_data
from ..figure.crowd_lookup import RECIPE_PROPERTY, is_crowd, modifier_of
from ..figure.figures import Figure, data
from ..figure.scene_sharing import SceneSharing
from ..figure_editing import copy_and_delete
from . import node_trees, places, pose_mesh

INTEGER_ATTRIBUTES = ("lane_start", "lane_steps", "loop_start", "loop_poses")


@dataclass(frozen=True)
class CrowdOptions:
    """The settings that the user can change. Lengths are in scene units."""

    count: int
    seed: int
    motion: str
    spacing: float
    width: float
    place: Object | None
    facing: Object | None


def add(context: Context, options: CrowdOptions) -> Object:
    """Adds a crowd at the origin of its surface or curve, or else at the 3D cursor."""
    context.view_layer.update()
    to_world = np.eye(4)
    to_world[:3, 3] = np.array(
        options.place.matrix_world.translation if options.place else context.scene.cursor.location
    )
    mesh = _mesh_for(context, options, to_world)
    crowd = bpy.data.objects.new("Crowd", mesh)
    crowd.location = to_world[:3, 3].tolist()
    # The object is not a crowd until it has its modifier, so setting these does not trigger a rebuild.
    for name, value in vars(options).items():
        setattr(data(crowd).crowd, name, value)
    _assign_node_tree(context, crowd.modifiers.new("Crowd", "NODES"), options.motion)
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
    old: Any = crowd.data
    crowd.data = _mesh_for(context, options, np.array(crowd.matrix_world))
    unused_data.remove_unused([old], meshes.is_ours)
    _assign_node_tree(context, modifier_of(crowd), options.motion)
    stored.error = ""


def delete(context: Context, crowds: Sequence[Object]) -> None:
    """Deletes the crowds and the data that only they use. Objects that are parented to them stay where they are."""
    for crowd in crowds:
        require_editable(crowd)
    trees = {modifier_of(crowd).node_group for crowd in crowds}
    copy_and_delete.delete(
        [Figure(crowd, [crowd], props=[*crowd.children]) for crowd in crowds], context.scene, lambda _: None
    )
    for tree in trees:
        pose_mesh.release(tree)


def purge_deleted() -> None:
    """Frees the data left behind when Blender's own Delete removes a crowd. It would survive several saves."""
    trees = [tree for tree in bpy.data.node_groups if tree.get(RECIPE_PROPERTY)]
    unused = [mesh for mesh in bpy.data.meshes if not mesh.users and not mesh.library] if trees else []
    # Trees are freed only if a crowd was deleted. The user may want to put back one that was only unassigned.
    if orphans := [mesh for mesh in unused if mesh.name.startswith(pose_mesh.NAME)]:
        bpy.data.batch_remove(orphans)
        for tree in trees:
            pose_mesh.release(tree)


def require_editable(crowd: Object) -> None:
    if crowd.library or crowd.override_library:
        raise HumanGLError(f'"{crowd.name}" is linked from another file: make it local first')
    if crowd.mode != "OBJECT":
        raise HumanGLError("Switch to Object Mode first")


def layout_of(crowd: Object) -> Layout:
    """Reads the layout from the crowd's mesh, in the crowd's own units. A vertex with no `lane_steps` has no person."""
    mesh: Any = crowd.data
    points, columns = np.empty((len(mesh.vertices), 3), np.float32), []
    mesh.vertices.foreach_get("co", points.ravel())
    if any(
        name not in mesh.attributes
        for name in (node_trees.BEND, node_trees.SWAY, *(each.name for each in fields(People)))
    ):
        raise HumanGLError(f'The mesh of "{crowd.name}" has lost its people: press Lay Out Again')
    for field in fields(People):
        columns.append(np.empty(len(points), int if field.name in INTEGER_ATTRIBUTES else float))
        mesh.attributes[field.name].data.foreach_get("value", columns[-1])
    people = People(*columns)
    pose_count = (people.loop_start + people.loop_poses).max()
    bends, sways = np.zeros(len(points)), np.zeros((max(len(points), pose_count), 3))
    mesh.attributes[node_trees.BEND].data.foreach_get("value", bends)
    mesh.attributes[node_trees.SWAY].data.foreach_get("vector", sways[: len(points)].ravel())
    return Layout(points.astype(float), people, bends, sways)


def _mesh_for(context: Context, options: CrowdOptions, to_world: WorldMatrices) -> Mesh:
    layout.require_count(options.count)
    if not isfinite(options.spacing + options.width):
        raise HumanGLError("The spacing and the width must be numbers")
    if not abs(np.linalg.det(to_world)) > 0:
        raise HumanGLError("The crowd has a scale of zero: give it a larger scale")
    if is_crowd(options.place):
        raise HumanGLError("A crowd cannot stand on a crowd: choose a mesh or a curve")
    metres = units.metres_per_unit(context.scene)
    from_world = np.diag([metres, metres, metres, 1]) @ np.linalg.inv(to_world)
    place = places.place_of(context, options.place, from_world, options.width * metres) if options.place else None
    facing = (from_world @ np.array(options.facing.matrix_world))[:3, 3] if options.facing else None
    loops = loops_for(options.motion, timeline.frame_rate(context.scene))
    laid = layout.lay_out(loops, place, options.count, options.seed, options.spacing * metres, facing)

    mesh: Any = bpy.data.meshes.new(pose_mesh.NAME)
    size = max(len(laid.points), options.count, len(laid.sways))
    mesh.vertices.add(size)
    mesh.vertices.foreach_set("co", np.resize(laid.points / metres, (size, 3)).astype(np.float32).ravel())
    for name, column in {**vars(laid.people), node_trees.BEND: laid.bends, node_trees.SWAY: laid.sways}.items():
        kind = "INT" if name in INTEGER_ATTRIBUTES else "FLOAT" if column.ndim == 1 else "FLOAT_VECTOR"
        values = np.zeros((size, *column.shape[1:]), np.int32 if kind == "INT" else np.float32)
        values[: len(column)] = column
        attribute = mesh.attributes.new(name, kind, "POINT")
        attribute.data.foreach_set("value" if column.ndim == 1 else "vector", values.ravel())
    return mesh  # type: ignore[no-any-return]


def _assign_node_tree(context: Context, modifier: Any, motion: str) -> None:
    """Gives the modifier a node tree that plays this motion. It keeps the old tree if that has the right loops."""
    fps, old = timeline.frame_rate(context.scene), modifier.node_group
    loops = loops_for(motion, fps)
    if old is None or old[RECIPE_PROPERTY] != pose_mesh.recipe(loops, motion, fps):
        modifier.node_group = pose_mesh.new_tree(loops, motion, fps, old)
    if old:
        pose_mesh.release(old)
