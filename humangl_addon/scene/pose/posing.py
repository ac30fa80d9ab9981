"""Reads a figure's skeleton and pose, and writes a pose back to its joints' own channels."""

import numpy as np
from bpy.types import Context, Object

from ...core.body.bodies import label
from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.arrays import Array, ArrayLike
from ...core.math.channels import compose
from ...core.pose.skeleton import Pose, Skeleton
from ..animation import actions, autokey, keys
from ..bulk_access import BulkAccess
from ..figure.figures import Figure, data

UNCHANGED = 1e-7


class Poser:
    """An edit of one figure's pose. Making it changes nothing, and refuses a figure that cannot be posed."""

    def __init__(self, figure: Figure) -> None:
        figure.require_whole()
        figure.require_editable()
        body = figure.body
        self.figure, self.limited = figure, data(figure.root).use_limits
        self.joints = {name: figure.joints[name] for name in body.parts}
        rows = BulkAccess(list(self.joints.values()))
        channels = rows.channels()
        for name, inverse in zip(body.parts, rows.matrices("matrix_parent_inverse")):
            if not np.allclose(inverse, np.eye(4), atol=1e-6):
                remedy = (
                    "if Ctrl+A left it, undo that. Otherwise select the joint and use Object > Apply > Parent Inverse"
                )
                raise HumanGLError(f'The joint "{self.joints[name].name}" has a parent inverse: {remedy}')
        offsets = dict(zip(body.parts, channels.translation()))
        offsets[body.top] = np.array(self.joints[body.top].delta_location)
        # A missing box counts as a point at its joint.
        boxes = dict.fromkeys(body.parts, compose(np.zeros(3), rot.IDENTITY, np.zeros(3)))
        boxes |= {
            name: np.array(box.matrix_parent_inverse @ box.matrix_basis, float) for name, box in figure.boxes.items()
        }
        self.skeleton = Skeleton(body, offsets, dict(zip(body.parts, channels.scaling())), boxes)
        self.start = Pose(dict(zip(body.parts, channels.rotation())), np.array(self.joints[body.top].location, float))
        self.to_world = np.array(figure.root.matrix_world, float)
        self._saved: dict[tuple[Object, str], tuple[float, ...]] = {}

    def from_world(self, point: ArrayLike) -> Array:
        return rot.transform(np.linalg.pinv(self.to_world[:3, :3]), np.array(point) - self.to_world[:3, 3])

    def require_unlocked(self, *names: str) -> None:
        for name in names:
            if any(self.joints[name].lock_rotation):
                raise HumanGLError(f"The rotation of the {label(name)} is locked")

    def write(self, pose: Pose) -> None:
        """Joints that the pose leaves as they were keep their exact values."""
        self.restore()
        for name, joint in self.joints.items():
            before = self.start.rotations[name]
            if np.abs(rot.align(pose.rotations[name], before) - before).max() > UNCHANGED:
                path = actions.rotation_channel(joint)
                self.set(
                    joint,
                    path,
                    keys.rotation_values(joint, pose.rotations[name][None], np.array(getattr(joint, path)))[0],
                )
        if np.abs(pose.shift - self.start.shift).max() > UNCHANGED:
            self.set(self.joints[self.skeleton.body.top], "location", pose.shift)

    def set(self, joint: Object, path: str, values: Array) -> None:
        self._saved.setdefault((joint, path), tuple(getattr(joint, path)))
        setattr(joint, path, values.tolist())

    def restore(self) -> None:
        for (joint, path), values in self._saved.items():
            setattr(joint, path, values)
        self._saved.clear()

    def commit(self, context: Context) -> bool:
        """Auto-keys what has changed, and returns whether anything has."""
        changes = [(joint, path == "location", path != "location") for joint, path in self._saved]
        # Whoever poses a figure does not see which of its Empties have keys already.
        autokey.key_changes(context, changes, is_pose=True)
        return bool(changes)

    def key(self) -> None:
        for name, joint in self.joints.items():
            actions.own_action(joint)
            has_moved = (
                name == self.skeleton.body.top or any(joint.location[:]) or actions.curves_for(joint, "location")
            )
            for path in [actions.rotation_channel(joint), *(["location"] if has_moved else [])]:
                joint.keyframe_insert(path, group="Object Transforms")
