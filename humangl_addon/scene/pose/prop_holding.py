"""Puts a prop in one hand, or in both."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix, Vector
from mathutils.bvhtree import BVHTree
from mathutils.geometry import tessellate_polygon

from ...core.body.humanoid import ARMS, HANDS, SIDES, Side
from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.arrays import Indices, LocalVectors, Matrices, Scalars, WorldVectors
from ...core.math.channels import compose, transform_points
from ...core.pose import grasping, second_grip
from ..animation import actions
from ..figure import figures, versioning
from ..figure.figures import Figure
from ..world import viewport_meshes
from . import attachment_following, attachments, hand_sliders
from .posing import Poser
from .supports import Setting

_TRANSFORM_PATHS = ("location", "rotation_", "scale", "delta_")
MAX_FINGER_GAP = 0.05  # fraction of the palm's length; a finger this close to the prop has reached it


def hand_of(figure: Figure, side: Side) -> Object:
    return figure.joints[HANDS[SIDES.index(side)]]


def selected_prop(context: Context) -> Object:
    """Returns the one selected prop. Its children may be selected too."""
    own = [obj for obj in context.view_layer.objects.selected if not figures.member_for(obj)]
    tops = [obj for obj in own if not any(above in own for above in figures.ancestors(obj))]
    if len(tops) != 1:
        raise HumanGLError(f"Select one prop to hold, not {len(tops)}")
    return tops[0]


def hand_for(context: Context, prop: Object, sides: str) -> tuple[Figure, Side]:
    """Returns the hand of a selected arm, or else the hand nearest to the prop.

    If no figure is selected, the hands of all visible figures are considered.
    """
    shown = (figures.member_for(obj) for obj in context.visible_objects if obj.type == "MESH")
    found = figures.selected(context) or figures.figures_of(obj for obj in shown if obj and not versioning.refusal(obj))
    if not found:
        raise HumanGLError("There is no figure to hold the prop: add one first")
    hands = [
        (figure, side) for figure in found for side in hand_sliders.sides_with_fingers(figure, sides) if figure.is_whole
    ]
    if not hands:
        found[0].require_whole()
        raise HumanGLError(hand_sliders.no_fingers_message(found[0]))
    context.view_layer.update()
    clicked = {figures.joint_of(obj) for obj in context.view_layer.objects.selected}

    def rank(hand: tuple[Figure, Side]) -> tuple[bool, float]:
        figure, side = hand
        arm = {figure.joints[name] for name in figure.body.branch(ARMS[SIDES.index(side)].upper)}
        away = hand_of(figure, side).matrix_world.translation - prop.matrix_world.translation
        return arm.isdisjoint(clicked), away.length

    return min(hands, key=rank)


def hold(context: Context, figure: Figure, sides: Sequence[Side], prop: Object) -> bool:
    """Puts the prop in these hands, and closes their fingers. Returns whether every finger has reached the prop.

    The first hand becomes the prop's parent. A hand that joins it on the prop is attached to the prop.
    """
    first = holding_side(figure, prop) or sides[0]
    second = next((side for side in sides if side != first), None)
    _require_free(prop, hand_of(figure, first))
    if figures.data(figure.root).pivots == "CENTER":
        raise HumanGLError("With Center pivots, fingers come apart as they close. Add a figure with Joint pivots")
    points, triangles = _surface(context, prop)
    poser = Poser(figure)
    context.view_layer.update()
    hand, to_hand = _hand_space(poser, first)
    points, prop_world = transform_points(to_hand, points), np.array(prop.matrix_world, float)
    distances, move, pose, gaps = _distances_to(points, triangles), np.eye(4), poser.start, []
    if first in sides:
        if not grasping.is_in_hand(hand, distances):
            move = grasping.move_to_palm(hand, points, triangles, to_hand @ prop_world, distances)
        pose, gap = grasping.close_on_prop(hand, pose, _seen_through(distances, np.linalg.inv(move)))
        gaps.append(gap)
    if second:
        other, to_other = _hand_space(poser, second)
        other_to_first = to_hand @ np.linalg.inv(to_other)
        if first in sides or not grasping.is_in_hand(other, _seen_through(distances, other_to_first)):
            setting, wrist = (
                Setting(context, poser),
                second_grip.wrist_for(hand, transform_points(move, points)[triangles]),
            )
            situation = replace(setting.situation, pose=pose)
            pose = second_grip.with_both_hands(situation, hand, wrist, setting.surroundings, poser.limited)
            turns = [poser.skeleton.orientation(pose, HANDS[SIDES.index(side)]) for side in (first, second)]
            other_to_first = compose(wrist, rot.multiply(rot.inverse(turns[0]), turns[1]), np.ones(3))
        pose, gap = grasping.close_on_prop(other, pose, _seen_through(distances, np.linalg.inv(move) @ other_to_first))
        gaps.append(gap)

    if first in sides:
        # The move goes into the parent inverse, so the prop's own channels stay as the user set them.
        joint = hand_of(figure, first)
        held = np.linalg.inv(to_hand @ np.array(joint.matrix_world, float)) @ move @ to_hand @ prop_world
        prop.parent, prop.parent_type = joint, "OBJECT"
        prop.matrix_parent_inverse = Matrix((held @ np.linalg.inv(np.array(prop.matrix_basis, float))).tolist())
    poser.write(pose)
    poser.commit(context)
    if second:
        attachments.attach(poser, HANDS[SIDES.index(second)], prop)
    attachment_following.watch(figure.root)
    return max(gaps) < MAX_FINGER_GAP * hand.palm_length


def holding_side(figure: Figure, prop: Object) -> Side | None:
    return next((side for side in SIDES if prop.parent == hand_of(figure, side)), None)


def _hand_space(poser: Poser, side: Side) -> tuple[grasping.Hand, Matrices]:
    """Returns the hand, and the matrix from world space to its own space.

    That space has no non-uniform scale, which would shear the prop as it turned. The SVD separates the rotation from
    that scale (polar decomposition).
    """
    hand_world = np.array(hand_of(poser.figure, side).matrix_world, float)
    left, scales, right = np.linalg.svd(hand_world[:3, :3])
    if scales.min() < 1e-6 * scales.max() or not scales.any():
        raise HumanGLError(f'The hand of "{poser.figure.root.name}" is scaled to nothing: give it a larger scale')
    to_world = hand_world.copy()
    to_world[:3, :3] = left @ right * scales.mean() / poser.metres
    to_hand = np.linalg.inv(to_world)
    return grasping.Hand(poser.skeleton, side, to_hand[:3, :3] @ hand_world[:3, :3] / poser.metres), to_hand


def _seen_through(distances: grasping.Distances, matrix: Matrices) -> grasping.Distances:
    return lambda points: distances(transform_points(matrix, points))


def _require_free(prop: Object, hand: Object) -> None:
    name = f'"{prop.name}"'
    if prop.library or prop.override_library:
        raise HumanGLError(f"{name} is linked from another file: make it local first")
    if prop in figures.ancestors(hand):
        raise HumanGLError(f"The figure is parented to {name}, so it cannot hold it: clear the figure's parent first")
    played = [curve for strip in actions.strips_of(prop) for curve in actions.curves_in(strip)]
    played += [*actions.curves_of(prop), *(prop.animation_data.drivers if prop.animation_data else ())]
    if any(curve.data_path.startswith(_TRANSFORM_PATHS) for curve in played):
        raise HumanGLError(f"{name} has keys or drivers that would move it out of the hand: clear them first")
    if any(constraint.enabled and constraint.influence for constraint in prop.constraints):
        raise HumanGLError(f"{name} has a constraint that would move it out of the hand: disable it first")
    if prop.rigid_body and not prop.rigid_body.kinematic:
        raise HumanGLError(f"{name} is a rigid body, which would not follow the hand: turn on its Animated setting")
    if not all(prop.matrix_basis.to_scale()[:]):
        raise HumanGLError(f"{name} has a scale of zero: give it a larger scale")


def _surface(context: Context, prop: Object) -> tuple[WorldVectors, Indices]:
    """Returns the points and triangles of the prop and its children, as the viewport shows them."""
    points: list[WorldVectors] = []
    triangles: list[Indices] = []
    for shown in viewport_meshes.shown(context, {prop, *prop.children_recursive}).values():
        for surface in shown:
            faces = np.split(surface.corner_points, np.cumsum(surface.face_sizes)[:-1])
            triangles.append(_triangulated(surface.points, faces) + sum(map(len, points)))
            points.append(surface.points)
    if not points:
        raise HumanGLError(f'"{prop.name}" has no faces for the fingers to close on: select a prop with faces')
    return np.concatenate(points), np.concatenate(triangles)


def _triangulated(points: WorldVectors, faces: Sequence[Indices]) -> Indices:
    """Splits faces into triangles. Only a face with over four corners is likely to be concave and need tessellation."""
    triangles = []
    for face in (each.tolist() for each in faces):
        if len(face) > 4:
            pieces = tessellate_polygon([[Vector(point) for point in points[face].tolist()]])
            # Sorting the corners into the face's own order keeps its winding.
            triangles += [[face[corner] for corner in sorted(piece)] for piece in pieces]
        else:
            triangles += [[face[0], a, b] for a, b in pairwise(face[1:])]
    return np.array(triangles)


def _distances_to(points: LocalVectors, triangles: Indices) -> grasping.Distances:
    """Returns a signed distance function for the mesh, which is negative inside it."""
    a, b, c = (points - points.mean(0))[triangles.T]
    is_inside_out = rot.dot(a, rot.cross(b, c)).sum() < 0
    tree: Any = BVHTree.FromPolygons(points.tolist(), (triangles[:, ::-1] if is_inside_out else triangles).tolist())

    def distance(point: Vector) -> float:
        nearest, normal, _, found = tree.find_nearest(point)
        away = point - nearest
        # A point is inside only if there is a far wall. There is none behind a sheet or beside a sharp edge.
        is_inside = away.dot(normal) < 0 and tree.ray_cast(point, away)[0] is not None
        return float(-found if is_inside else found)

    def distances(at: LocalVectors) -> Scalars:
        return np.array([distance(Vector(point)) for point in at.reshape(-1, 3).tolist()]).reshape(at.shape[:-1])

    return distances
