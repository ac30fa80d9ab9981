"""Reads a figure's skeleton and its current pose from its objects."""

import bpy
import numpy as np

from ...core.anim.pose import Pose
from ...core.anim.skeleton import Skeleton
from ...core.math import rotations as rot
from ...core.math.arrays import ArrayLike, ModelVectors
from .. import units
from ..bulk_access import BulkAccess
from . import floor_frame, joint_sockets, measurements
from .figures import Figure, data


class FigureModel:
    """Holds a figure's skeleton and pose. Creating a model moves nothing, and fails if the figure cannot be posed.

    The skeleton and the poses are in real metres, whatever the scene's Unit Scale and the root's scale.
    """

    def __init__(self, figure: Figure) -> None:
        figure.require_whole()
        figure.require_editable()
        body = figure.body
        self.figure, self.limited = figure, data(figure.root).use_limits
        self.joints = {name: figure.joints[name] for name in body.parts}
        self.top = self.joints[body.top]
        joint_sockets.refit(figure)
        floor = np.array(floor_frame.floor_of(self.top), float)
        # This is the length in metres of one unit of the joints' location channels.
        self.metres = units.metres_per_unit(bpy.context.scene) * (float(rot.length(floor[:3, 2])) or 1)
        self.to_world = floor / (self.metres, self.metres, self.metres, 1)
        channels = BulkAccess(list(self.joints.values())).channels()
        offsets = channels.translation()
        offsets[0] = self.top.delta_location
        # A missing box counts as a point at its joint.
        boxes = np.tile(np.diag([0.0, 0, 0, 1]), (len(offsets), 1, 1))
        for name in body.parts.keys() & figure.boxes.keys():
            boxes[body.index[name]] = measurements.unit_cube_in_joint(figure.boxes[name])
        boxes[:, :3] *= self.metres
        self.skeleton = Skeleton(body, offsets * self.metres, channels.scaling(), boxes)
        self.start = Pose(body, channels.rotation(), np.array(self.top.location, float) * self.metres)

    def from_world(self, point: ArrayLike) -> ModelVectors:
        return rot.transform(np.linalg.pinv(self.to_world[:3, :3]), np.array(point) - self.to_world[:3, 3])
