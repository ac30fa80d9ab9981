"""Finds the point that a mouse press grabs: on a surface, on a bone, on the sky, or on a virtual sphere."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Context, Object, PoseBone
from mathutils import Vector

from ...core.math import rotations as rot
from ...core.rotate.grab_point import MIN_LEVER_PIXELS, GrabPoint, ViewProjection
from ..figure import figures
from ..viewport import Pane
from .editing.turn import EditTurn
from .object_targets import joint_or_self
from .target_turn import TargetTurn
from .turns import Turn

BONE_RADIUS = 0.1  # the picking radius of a bone, as a fraction of its length
MIN_BONE_RADIUS_PIXELS = 6  # the smallest picking radius of a bone, in pixels
MAX_SURFACES = 16  # a ray passes through at most this many surfaces
RAY_RESTART_OFFSET = 1e-4  # a ray restarts this far past a hit, in scene units, and further if far from the origin
# A script that has no viewport gets a default camera.
DEFAULT_EYE_DISTANCE = 10  # its distance from the pivot, in scene units
DEFAULT_FOCAL_LENGTH = 1000  # its focal length, in pixels


@dataclass(frozen=True)
class SurfaceHit:
    owner: Object | PoseBone
    point: Vector


def on_surface(context: Context, pane: Pane | None, turn: Turn, press: Vector | None, is_orbit: bool) -> GrabPoint:
    """Returns the grabbed point. An orbit can grab anything visible, but a rotation grabs only what it moves.

    If the press hits nothing suitable, the point lies on a sphere around the selection.
    """
    lens = _lens(pane, turn)
    pixel = lens.pixel_of(turn.pivot) if press is None else press
    selection = _selection(context)
    for hit in _hits(context, pane, lens, pixel):
        if is_orbit or _moves_with(hit.owner, selection):
            grab_point = lens.grip(turn.pivot if is_orbit else _rotation_centre(context, turn, hit), hit.point)
            if rot.length(grab_point.point) > MIN_LEVER_PIXELS * grab_point.pixel:
                return grab_point
    centre = turn.pivot if is_orbit else _rotation_centre(context, turn, None)
    return lens.grip(centre, lens.on_sphere(pixel, centre, _bounding_radius(context, centre)))


def on_sky(pane: Pane | None, turn: Turn, press: Vector | None) -> GrabPoint:
    lens = _lens(pane, turn)
    if pane and not lens.is_perspective:
        # An orthographic view sees only one direction, so it is treated as a perspective view about a radian wide.
        lens = replace(lens, is_perspective=True, focal=pane.region.width)
    lens = replace(lens, eye=Vector((0, 0, 0)))
    return lens.grip(lens.eye, lens.ray(lens.middle if press is None else press)[1])


def is_on_selection(context: Context, pane: Pane, pixel: Vector) -> bool:
    """Returns whether the first thing under this pixel would rotate with the selection."""
    hit = next(_hits(context, pane, pane.lens(), pixel), None)
    if hit and isinstance(hit.owner, PoseBone) and context.mode == "POSE":
        return hit.owner in _selection(context)
    return hit is not None and _moves_with(hit.owner, _selection(context))


def _lens(pane: Pane | None, turn: Turn) -> ViewProjection:
    if pane is None:
        eye = turn.pivot + turn.view @ Vector((0, 0, DEFAULT_EYE_DISTANCE))
        return ViewProjection(turn.view, eye, True, Vector((0, 0)), DEFAULT_FOCAL_LENGTH)
    lens = pane.lens()
    if turn.view == lens.rotation:
        return lens
    # The turn uses another view: one that a script gave, or that of a camera that the user is not looking through.
    view_change = turn.view @ lens.rotation.conjugated()
    return replace(lens, rotation=turn.view, eye=turn.pivot + view_change @ (lens.eye - turn.pivot))


def _selection(context: Context) -> set[Any]:
    if context.mode == "POSE":
        return set(context.selected_pose_bones or ())
    if context.mode != "OBJECT":
        return set(context.objects_in_mode)
    return {joint_or_self(obj) if obj.parent else obj for obj in context.selected_objects}


def _self_and_ancestors(owner: Object | PoseBone) -> Iterator[Any]:
    """Yields the object or bone, and then all its parent objects and parent bones, nearest first."""
    if isinstance(owner, PoseBone):
        yield from (owner, *owner.parent_recursive)
        owner = owner.id_data
    for obj in (owner, *figures.ancestors(owner)):
        yield obj
        if obj.parent_type == "BONE" and obj.parent and obj.parent.pose:
            bone = obj.parent.pose.bones.get(obj.parent_bone)
            yield from (bone, *bone.parent_recursive) if bone else ()


def _moves_with(owner: Object | PoseBone, selection: set[Any]) -> bool:
    if not selection.isdisjoint(_self_and_ancestors(owner)):
        return True
    if isinstance(owner, PoseBone):
        return False
    # A skinned mesh moves with its bones, and an instance moves with the object that instances it.
    rig = owner.find_armature()
    return any(
        each.id_data == rig
        or (getattr(each, "instance_collection", None) and owner in each.instance_collection.all_objects[:])
        for each in selection
    )


def _rotation_centre(context: Context, turn: Turn, hit: SurfaceHit | None) -> Vector:
    """Returns the point that the hit item really rotates about. That is its own origin if the origin cannot move."""
    if hit and isinstance(turn, EditTurn) and turn.is_individual:
        return turn.centre_near(hit.point)
    if not isinstance(turn, TargetTurn):
        return turn.pivot
    items, subjects = turn.targets.access.items, turn.targets.subjects
    rows = {item: row for row, item in enumerate(items)}
    row = next((rows[each] for each in (_self_and_ancestors(hit.owner) if hit else ()) if each in rows), None)
    if row is None and turn.targets.selected_count > 1:
        return turn.pivot
    row = row or 0
    is_connected = isinstance(items[row], PoseBone) and items[row].bone.use_connect
    origin_is_fixed = turn.is_individual or is_connected or subjects.locks.location[row].all()
    return Vector(subjects.origins[row].tolist()) if origin_is_fixed else turn.pivot


def _hits(context: Context, pane: Pane | None, lens: ViewProjection, pixel: Vector) -> Iterator[SurfaceHit]:
    """Yields the hits under the pixel: first bones, because they lie inside their skin, then surfaces front to back."""
    start, direction = lens.ray(pixel)
    yield from sorted(_bone_hits(context, lens, start, direction), key=lambda hit: (hit.point - start).dot(direction))
    scene: Any = context.scene
    depsgraph = context.evaluated_depsgraph_get()
    for _ in range(MAX_SURFACES):
        is_hit, point, _normal, _face, obj, matrix = scene.ray_cast(depsgraph, start, direction)
        if not is_hit:
            return
        is_instance = matrix != obj.matrix_world
        if is_instance or obj.original.visible_get(viewport=pane.space if pane else None):
            yield SurfaceHit(obj.original, point)
        start = point + direction * max(point.length, 1) * RAY_RESTART_OFFSET


def _bone_hits(context: Context, lens: ViewProjection, start: Vector, direction: Vector) -> Iterator[SurfaceHit]:
    """Yields a hit for each bone that the ray passes close to. The hit lies at the depth of the bone's axis."""
    if context.mode == "POSE":
        bones = list(context.visible_pose_bones or ())
    else:
        rigs = [obj for obj in context.selected_objects if obj.pose and obj.mode == "OBJECT"]
        bones = [bone for rig in rigs for bone in rig.pose.bones]
    for bone in bones:
        head, tail = (bone.id_data.matrix_world @ end for end in (bone.head, bone.tail))
        # Seen along the ray, the ray is a point and the bone is a segment. Find the segment's nearest point.
        head_to_ray, head_to_tail = (each - each.project(direction) for each in (start - head, tail - head))
        length_squared = head_to_tail.length_squared
        fraction = min(max(head_to_ray.dot(head_to_tail) / length_squared, 0), 1) if length_squared else 1
        nearest = head.lerp(tail, fraction)
        depth = (nearest - start).dot(direction)
        bone_to_ray = head_to_ray - head_to_tail * fraction
        if depth > 0:
            radius = max(BONE_RADIUS * (tail - head).length, MIN_BONE_RADIUS_PIXELS * lens.pixel_width(depth))
            if bone_to_ray.length <= radius:
                yield SurfaceHit(bone, nearest + bone_to_ray)


def _bounding_radius(context: Context, centre: Vector) -> float:
    """Returns the radius of a sphere around the selection. In Edit Mode it is 0, and the press sizes the sphere."""
    points: list[Any] = []
    if context.mode == "POSE":
        bones = context.selected_pose_bones or ()
        points = [bone.id_data.matrix_world @ end for bone in bones for end in (bone.head, bone.tail)]
    elif context.mode == "OBJECT" and (selection := _selection(context)):
        objects = [obj for obj in context.visible_objects if not selection.isdisjoint(_self_and_ancestors(obj))]
        points = [obj.matrix_world @ Vector(corner) for obj in objects for corner in obj.bound_box]
    return float(rot.length(np.array(points) - centre[:]).max()) if points else 0
