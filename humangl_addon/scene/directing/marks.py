"""Adds marks on the floor. A mark is a plain Empty, and belongs to the user once it is added."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Context, Object

from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.arrays import WorldVectors
from ...core.world.walkable import MAX_SLOPE
from ..figure.figures import data
from ..pose.posing import Poser
from ..world.scene_set import SceneSet
from ..world.scene_world import SceneWorld
from .figure_ground import FigureGround

DISPLAY_SIZE = 0.1  # figure heights


def add(context: Context, root: Object, location: Sequence[float]) -> Object:
    mark = bpy.data.objects.new("Mark", None)
    mark.location, mark.empty_display_type, mark.show_name = location, "PLAIN_AXES", True
    mark.empty_display_size = DISPLAY_SIZE * data(root).height * root.matrix_world.median_scale
    context.collection.objects.link(mark)
    return mark


def floor_point_on_ray(context: Context, poser: Poser, eye: WorldVectors, sight: WorldVectors) -> WorldVectors:
    """Returns the point where a ray hits the scenery, or the root's floor if it misses the scenery."""
    start = poser.from_world(eye)
    step = poser.from_world(eye + sight) - start
    root = poser.figure.root
    ground = FigureGround(SceneSet(context), root, data(root).start_frame)
    hits = SceneWorld(ground.solids, ground.to_world(poser)).raycast(start[None], step)
    distance = float(hits.distances[0])
    if np.isfinite(distance):
        if abs(hits.normals[0, 2]) < np.cos(MAX_SLOPE):
            raise HumanGLError(f'"{hits.names[0]}" is too steep there to stand on: click a flatter place')
    elif abs(step[2]) < 1e-3 * rot.length(step) or (distance := -start[2] / step[2]) < 0:
        raise HumanGLError("There is no floor there: look down on it from above")
    return eye + sight * distance
