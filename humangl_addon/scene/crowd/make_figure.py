"""Turns one person of a crowd into a full figure."""

from math import ceil, floor
from typing import Any

import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix

from ...core.body.presets import BODIES
from ...core.crowd import person
from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.channels import transform_points
from ..directing import auto_rebake, crowd_animation
from ..figure import building, figures
from ..figure.crowd_lookup import modifier_of
from ..figure.scene_sharing import SceneSharing
from ..pose import bake_checks
from . import crowds, pose_meshes, real_mesh

PERSON_HEIGHT = 1.75  # metres


def make_figure(context: Context, crowd: Object) -> Object:
    """Replaces the person nearest to the 3D cursor with a figure, and returns its root.

    The figure keeps that person's crowd animation until its own beats take over.
    """
    crowds.require_editable(crowd)
    scene, full_layout = context.scene, crowds.layout_of(crowd)
    # With Time Stretching, the crowd and the keys are on another frame than the scene shows.
    stretch, now = scene.render.frame_map_old / scene.render.frame_map_new, round(scene.frame_current_final)
    frames = np.arange(min(floor(scene.frame_start * stretch), now - 1), max(ceil(scene.frame_end * stretch), now) + 1)
    bake_checks.require_frame_budget(len(frames), 1)
    (present,) = np.nonzero(full_layout.people.lane_steps)
    if not len(present):
        raise HumanGLError(f'"{crowd.name}" has nobody left: press Lay Out Again')
    context.view_layer.update()
    to_world, layout = np.array(crowd.matrix_world), full_layout.only(present)
    places, headings, scales, _ = layout.at(now)
    # Each person counts as a line from the soles to the top of the head, because the cursor may be at either end.
    to_cursor = np.array(scene.cursor.location) - transform_points(to_world, places)
    ups = np.outer(scales * PERSON_HEIGHT, to_world[:3, 2])
    fractions = np.clip(rot.dot(to_cursor, ups) / np.maximum(rot.dot(ups, ups), rot.TINY), 0, 1)
    nearest = int(rot.length(to_cursor - fractions[:, None] * ups).argmin())
    loop, fps = pose_meshes.stored_loop(modifier_of(crowd).node_group, layout.people.loop_start[nearest])
    look, animation = loop.look, person.role_of_person(layout, nearest, loop, frames, now - frames[0])

    builder = building.Builder(
        SceneSharing(scene).collections_for_new_object([context.collection])[:1], look.body, "JOINT"
    )
    shape = look.shape._replace(height=look.shape.height * scales[nearest])
    root = builder.build(BODIES[look.body].label, shape, look.colors)
    placement = Matrix.Translation(places[nearest]) @ Matrix.Rotation(headings[nearest], 4, "Z")
    root.matrix_basis = crowd.matrix_world @ placement
    figures.data(root).start_frame = now
    crowd_animation.store(root, animation, loop, fps)

    real_mesh.remove(crowd)
    mesh: Any = crowd.data
    if mesh.users > 1:
        mesh = crowd.data = mesh.copy()
    mesh.attributes["lane_steps"].data[present[nearest]].value = 0
    mesh.update()
    auto_rebake.perform(context, [figures.figure_of(root)])
    return root
