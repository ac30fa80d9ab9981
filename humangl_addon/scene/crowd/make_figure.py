"""Turns one person of a crowd into a full figure."""

from typing import Any

import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix

from ...core.crowd import person
from ...core.crowd.loops import BODY, PRESET, loop_of
from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.channels import transform_points
from ..directing import auto_rebake, crowd_animation
from ..figure import building, figures
from ..figure.crowd_lookup import modifier_of
from ..figure.scene_sharing import SceneSharing
from ..pose import bake_checks
from . import crowds, pose_mesh


def make_figure(context: Context, crowd: Object) -> Object:
    """Replaces the person nearest to the 3D cursor with a figure, and returns its root.

    The figure keeps that person's crowd animation until its own beats take over.
    """
    crowds.require_editable(crowd)
    scene, now, full_layout = context.scene, context.scene.frame_current, crowds.layout_of(crowd)
    frames = np.arange(min(scene.frame_start, now - 1), max(scene.frame_end, now) + 1)
    bake_checks.require_frame_budget(len(frames), 1)
    (present,) = np.nonzero(full_layout.people.lane_steps)
    if not len(present):
        raise HumanGLError(f'"{crowd.name}" has nobody left: press Lay Out Again')
    context.view_layer.update()
    to_world, layout = np.array(crowd.matrix_world), full_layout.only(present)
    places, headings, scales, _ = layout.at(now)
    # Each person counts as a line from the soles to the top of the head, because the cursor may be at either end.
    to_cursor = np.array(scene.cursor.location) - transform_points(to_world, places)
    ups = np.outer(scales * BODY.height, to_world[:3, 2])
    fractions = np.clip(rot.dot(to_cursor, ups) / np.maximum(rot.dot(ups, ups), rot.TINY), 0, 1)
    nearest = int(rot.length(to_cursor - fractions[:, None] * ups).argmin())
    look, motion, fps = pose_mesh.stored_look(modifier_of(crowd).node_group, layout.people.loop_start[nearest])
    animation = person.role_of_person(layout, nearest, loop_of(look, motion, fps), frames, now - frames[0])

    builder = building.Builder(
        SceneSharing(scene).collections_for_new_object([context.collection])[:1], PRESET, "JOINT"
    )
    shape = look.shape._replace(height=look.shape.height * scales[nearest])
    root = builder.build(BODY.label, shape, look.colors)
    placement = Matrix.Translation(places[nearest]) @ Matrix.Rotation(headings[nearest], 4, "Z")
    root.matrix_basis = crowd.matrix_world @ placement
    figures.data(root).start_frame = now
    crowd_animation.store(root, animation, look, motion, fps)

    mesh: Any = crowd.data
    if mesh.users > 1:
        mesh = crowd.data = mesh.copy()
    mesh.attributes["lane_steps"].data[present[nearest]].value = 0
    mesh.update()
    auto_rebake.perform(context, [figures.figure_of(root)])
    return root
