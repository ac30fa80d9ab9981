"""Finds the point that a press takes hold of: on a surface, on a bone, on the sky, or on a sphere."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Context, Object, PoseBone
from mathutils import Vector

from ...core.math import rotations as rot
from ...core.rotate.grab_point import LEAST_LEVER, GrabPoint, Lens
from ..figure import figures
from ..viewport import Pane
from .editing.turn import EditTurn
from .object_targets import stand_in
from .target_turn import TargetTurn
from .turns import Turn

# A bone is as thick as this part of its length, and never thinner than so many pixels.
BONE_RADIUS, BONE_PIXELS = 0.1, 6
MOST_SURFACES = 16
# For a script with no viewport at all: the distance to the pivot, and the focal length in pixels.
STAND_IN_DISTANCE, STAND_IN_FOCAL = 10, 1000


@dataclass(frozen=True)
class SurfaceHit:
    owner: Object | PoseBone
    point: Vector


def on_surface(context: Context, pane: Pane | None, turn: Turn, press: Vector | None, is_orbit: bool) -> GrabPoint:
    """An orbit can hold anything in sight. A turn holds only what it moves."""
    lens = _lens(pane, turn)
    pixel = lens.pixel_of(turn.pivot) if press is None else press
    chosen = _chosen(context)
    for hit in _hits(context, pane, lens, pixel):
        if is_orbit or _is_carried(hit.owner, chosen):
            grip = lens.grip(turn.pivot if is_orbit else _centre(context, turn, hit), hit.point)
            if rot.length(grip.point) > LEAST_LEVER * grip.pixel:
                return grip
    centre = turn.pivot if is_orbit else _centre(context, turn, None)
    return lens.grip(centre, lens.on_sphere(pixel, centre, _radius(context, centre)))


def on_sky(pane: Pane | None, turn: Turn, press: Vector | None) -> GrabPoint:
    lens = _lens(pane, turn)
    if pane and not lens.is_perspective:
        # An orthographic view sees one direction only. Let its width stand for a radian.
        lens = replace(lens, is_perspective=True, focal=pane.region.width)
    lens = replace(lens, eye=Vector((0, 0, 0)))
    return lens.grip(lens.eye, lens.ray(lens.middle if press is None else press)[1])


def is_on_selection(context: Context, pane: Pane, pixel: Vector) -> bool:
    """Whether the first thing under this pixel would turn with the selection."""
    hit = next(_hits(context, pane, pane.lens(), pixel), None)
    if hit and isinstance(hit.owner, PoseBone) and context.mode == "POSE":
        return hit.owner in _chosen(context)
    return hit is not None and _is_carried(hit.owner, _chosen(context))


def _lens(pane: Pane | None, turn: Turn) -> Lens:
    if pane is None:
        eye = turn.pivot + turn.view @ Vector((0, 0, STAND_IN_DISTANCE))
        return Lens(turn.view, eye, True, Vector((0, 0)), STAND_IN_FOCAL)
    lens = pane.lens()
    if turn.view == lens.rotation:
        return lens
    # The turn goes by another view: a script's, or that of a camera that is orbited from outside.
    swing = turn.view @ lens.rotation.conjugated()
    return replace(lens, rotation=turn.view, eye=turn.pivot + swing @ (lens.eye - turn.pivot))


def _chosen(context: Context) -> set[Any]:
    if context.mode == "POSE":
        return set(context.selected_pose_bones or ())
    if context.mode != "OBJECT":
        return set(context.objects_in_mode)
    return {stand_in(obj) if obj.parent else obj for obj in context.selected_objects}


def _carriers(owner: Object | PoseBone) -> Iterator[Any]:
    """Itself and all that it turns with, nearest first."""
    if isinstance(owner, PoseBone):
        yield from (owner, *owner.parent_recursive)
        owner = owner.id_data
    for obj in (owner, *figures.ancestors(owner)):
        yield obj
        if obj.parent_type == "BONE" and obj.parent and obj.parent.pose:
            bone = obj.parent.pose.bones.get(obj.parent_bone)
            yield from (bone, *bone.parent_recursive) if bone else ()


def _is_carried(owner: Object | PoseBone, chosen: set[Any]) -> bool:
    if not chosen.isdisjoint(_carriers(owner)):
        return True
    if isinstance(owner, PoseBone):
        return False
    # A skin goes with its bones, and an instance with what instances it.
    rig = owner.find_armature()
    return any(
        each.id_data == rig
        or (getattr(each, "instance_collection", None) and owner in each.instance_collection.all_objects[:])
        for each in chosen
    )


def _centre(context: Context, turn: Turn, hit: SurfaceHit | None) -> Vector:
    """The point that what was hit really goes around: its own origin, if that cannot move."""
    if hit and isinstance(turn, EditTurn) and turn.is_individual:
        return turn.centre_near(hit.point)
    if not isinstance(turn, TargetTurn):
        return turn.pivot
    items, subjects = turn.targets.access.items, turn.targets.subjects
    rows = {item: row for row, item in enumerate(items)}
    row = next((rows[each] for each in (_carriers(hit.owner) if hit else ()) if each in rows), None)
    if row is None and turn.targets.selected_count > 1:
        return turn.pivot
    row = row or 0
    is_connected = isinstance(items[row], PoseBone) and items[row].bone.use_connect
    stays = turn.is_individual or is_connected or subjects.locks.location[row].all()
    return Vector(subjects.origins[row].tolist()) if stays else turn.pivot


def _hits(context: Context, pane: Pane | None, lens: Lens, pixel: Vector) -> Iterator[SurfaceHit]:
    """Bones first, since they lie inside their skin, and then surfaces from front to back."""
    start, sight = lens.ray(pixel)
    yield from sorted(_bone_hits(context, lens, start, sight), key=lambda hit: (hit.point - start).dot(sight))
    scene: Any = context.scene
    depsgraph = context.evaluated_depsgraph_get()
    for _ in range(MOST_SURFACES):
        is_hit, point, _normal, _face, obj, matrix = scene.ray_cast(depsgraph, start, sight)
        if not is_hit:
            return
        is_instance = matrix != obj.matrix_world
        if is_instance or obj.original.visible_get(viewport=pane.space if pane else None):
            yield SurfaceHit(obj.original, point)
        start = point + sight * max(point.length, 1) * 1e-4


def _bone_hits(context: Context, lens: Lens, start: Vector, sight: Vector) -> Iterator[SurfaceHit]:
    """Each at the depth of the bone's axis."""
    if context.mode == "POSE":
        bones = list(context.visible_pose_bones or ())
    else:
        rigs = [obj for obj in context.selected_objects if obj.pose and obj.mode == "OBJECT"]
        bones = [bone for rig in rigs for bone in rig.pose.bones]
    for bone in bones:
        head, tail = (bone.id_data.matrix_world @ end for end in (bone.head, bone.tail))
        aside, span = (each - each.project(sight) for each in (start - head, tail - head))
        part = min(max(aside.dot(span) / span.length_squared, 0), 1) if span.length_squared else 1
        nearest = head.lerp(tail, part)
        depth = (nearest - start).dot(sight)
        miss = aside - span * part
        if depth > 0 and miss.length <= max(BONE_RADIUS * (tail - head).length, BONE_PIXELS * lens.pixel_width(depth)):
            yield SurfaceHit(bone, nearest + miss)


def _radius(context: Context, centre: Vector) -> float:
    """Of the sphere that holds the selection. In Edit Mode the press alone sizes it."""
    points: list[Any] = []
    if context.mode == "POSE":
        bones = context.selected_pose_bones or ()
        points = [bone.id_data.matrix_world @ end for bone in bones for end in (bone.head, bone.tail)]
    elif context.mode == "OBJECT" and (chosen := _chosen(context)):
        objects = [obj for obj in context.visible_objects if not chosen.isdisjoint(_carriers(obj))]
        points = [obj.matrix_world @ Vector(corner) for obj in objects for corner in obj.bound_box]
    return float(rot.length(np.array(points) - centre[:]).max()) if points else 0
