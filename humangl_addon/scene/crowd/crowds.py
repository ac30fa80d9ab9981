"""Makes, remakes and removes a crowd. Its mesh holds the lanes as vertices, and its people as their attributes."""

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
from ..figure.crowd_lookup import RECIPE, is_crowd, modifier_of
from ..figure.figures import Figure, data
from ..figure.scene_sharing import Sharing
from ..figure_editing import copy_and_delete
from . import node_trees, places, pose_mesh

WHOLE_NUMBERS = ("lane_start", "lane_steps", "loop_start", "loop_poses")


@dataclass(frozen=True)
class Wish:
    """What the user can change. Lengths are in scene units."""

    count: int
    seed: int
    motion: str
    spacing: float
    width: float
    place: Object | None
    facing: Object | None


def add(context: Context, wish: Wish) -> Object:
    """At its place's origin, or else at the 3D cursor."""
    context.view_layer.update()
    to_world = np.eye(4)
    to_world[:3, 3] = np.array(wish.place.matrix_world.translation if wish.place else context.scene.cursor.location)
    mesh = _mesh_for(context, wish, to_world)
    crowd = bpy.data.objects.new("Crowd", mesh)
    crowd.location = to_world[:3, 3].tolist()
    # It is no crowd yet, so these start nothing.
    for name, value in vars(wish).items():
        setattr(data(crowd).crowd, name, value)
    _play(context, crowd.modifiers.new("Crowd", "NODES"), wish.motion)
    Sharing(context.scene).homes_like([context.collection])[0].objects.link(crowd)
    return crowd


def remake(context: Context, crowd: Object) -> None:
    """From its settings, and its place as that is now. If that cannot be done, it stays as it was."""
    require_editable(crowd)
    stored = data(crowd).crowd
    wish = Wish(*(getattr(stored, field.name) for field in fields(Wish)))
    for obj in (wish.place, wish.facing):
        if obj and not obj.users_collection:
            raise HumanGLError(f'"{obj.name}" has been deleted')
    context.view_layer.update()
    old: Any = crowd.data
    crowd.data = _mesh_for(context, wish, np.array(crowd.matrix_world))
    unused_data.clear_away([old], meshes.is_ours)
    _play(context, modifier_of(crowd), wish.motion)
    stored.error = ""


def delete(context: Context, crowds: Sequence[Object]) -> None:
    """With all that only they use. What the user has parented to one stays where it is."""
    for crowd in crowds:
        require_editable(crowd)
    trees = {modifier_of(crowd).node_group for crowd in crowds}
    copy_and_delete.delete(
        [Figure(crowd, [crowd], props=[*crowd.children]) for crowd in crowds], context.scene, lambda _: None
    )
    for tree in trees:
        pose_mesh.release(tree)


def clear_away_deleted() -> None:
    """Frees what Blender's own Delete has left of any crowd, which would stay in the file for several saves."""
    trees = [tree for tree in bpy.data.node_groups if tree.get(RECIPE)]
    unused = [mesh for mesh in bpy.data.meshes if not mesh.users and not mesh.library] if trees else []
    # A tree that has merely been taken off its object is still the user's to put back.
    if left := [mesh for mesh in unused if mesh.name.startswith(pose_mesh.NAME)]:
        bpy.data.batch_remove(left)
        for tree in trees:
            pose_mesh.release(tree)


def require_editable(crowd: Object) -> None:
    if crowd.library or crowd.override_library:
        raise HumanGLError(f'"{crowd.name}" is linked from another file: make it local first')
    if crowd.mode != "OBJECT":
        raise HumanGLError("Switch to Object Mode first")


def layout_of(crowd: Object) -> Layout:
    """In its own units. Vertices with no `lane_steps` hold nobody."""
    mesh: Any = crowd.data
    points, columns = np.empty((len(mesh.vertices), 3), np.float32), []
    mesh.vertices.foreach_get("co", points.ravel())
    if any(
        name not in mesh.attributes
        for name in (node_trees.BEND, node_trees.SWAY, *(each.name for each in fields(People)))
    ):
        raise HumanGLError(f'The mesh of "{crowd.name}" has lost its people: press Lay Out Again')
    for field in fields(People):
        columns.append(np.empty(len(points), int if field.name in WHOLE_NUMBERS else float))
        mesh.attributes[field.name].data.foreach_get("value", columns[-1])
    people = People(*columns)
    bends, sways = np.zeros(len(points)), np.zeros((max(len(points), (people.loop_start + people.loop_poses).max()), 3))
    mesh.attributes[node_trees.BEND].data.foreach_get("value", bends)
    mesh.attributes[node_trees.SWAY].data.foreach_get("vector", sways[: len(points)].ravel())
    return Layout(points.astype(float), people, bends, sways)


def _mesh_for(context: Context, wish: Wish, to_world: WorldMatrices) -> Mesh:
    layout.require_count(wish.count)
    if not isfinite(wish.spacing + wish.width):
        raise HumanGLError("The spacing and the width must be numbers")
    if not abs(np.linalg.det(to_world)) > 0:
        raise HumanGLError("The crowd has a scale of zero")
    if is_crowd(wish.place):
        raise HumanGLError("A crowd cannot stand on a crowd")
    metres = units.metres_per_unit(context.scene)
    from_world = np.diag([metres, metres, metres, 1]) @ np.linalg.inv(to_world)
    place = places.place_of(context, wish.place, from_world, wish.width * metres) if wish.place else None
    facing = (from_world @ np.array(wish.facing.matrix_world))[:3, 3] if wish.facing else None
    loops = loops_for(wish.motion, timeline.frame_rate(context.scene))
    laid = layout.lay_out(loops, place, wish.count, wish.seed, wish.spacing * metres, facing)

    mesh: Any = bpy.data.meshes.new(pose_mesh.NAME)
    size = max(len(laid.points), wish.count, len(laid.sways))
    mesh.vertices.add(size)
    mesh.vertices.foreach_set("co", np.resize(laid.points / metres, (size, 3)).astype(np.float32).ravel())
    for name, column in {**vars(laid.people), node_trees.BEND: laid.bends, node_trees.SWAY: laid.sways}.items():
        kind = "INT" if name in WHOLE_NUMBERS else "FLOAT" if column.ndim == 1 else "FLOAT_VECTOR"
        values = np.zeros((size, *column.shape[1:]), np.int32 if kind == "INT" else np.float32)
        values[: len(column)] = column
        attribute = mesh.attributes.new(name, kind, "POINT")
        attribute.data.foreach_set("value" if column.ndim == 1 else "vector", values.ravel())
    return mesh  # type: ignore[no-any-return]


def _play(context: Context, modifier: Any, motion: str) -> None:
    """Keeps the tree if it has the right loops."""
    fps, old = timeline.frame_rate(context.scene), modifier.node_group
    loops = loops_for(motion, fps)
    if old is None or old[RECIPE] != pose_mesh.recipe(loops, motion, fps):
        modifier.node_group = pose_mesh.new_tree(loops, motion, fps, old)
    if old:
        pose_mesh.release(old)
