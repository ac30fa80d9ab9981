"""Builds a crowd's two Geometry Nodes trees. Each person's values come from mesh attributes, not from inputs."""

from typing import Any

import bpy
from bpy.types import Object

from ...core.crowd.layout import MAX_PEOPLE

COLUMN_WIDTH = 220  # node editor units
ROW_HEIGHT = 230  # node editor units
# These attributes hold a layout's `bends` and `sways`.
BEND = "bend"
SWAY = "sway"


class _TreeBuilder:
    def __init__(self, name: str) -> None:
        groups: Any = bpy.data.node_groups
        self.group = groups.new(name, "GeometryNodeTree")
        self.group.is_modifier = True
        for side in ("INPUT", "OUTPUT"):
            self.group.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
        self._columns: dict[Any, int] = {}
        self.geometry = self.add("NodeGroupInput")

    def add(self, kind: str, inputs: dict[Any, Any] | None = None, output: Any = 0, **settings: Any) -> Any:
        """Adds a node and returns one of its outputs. The node goes in the column after the nodes that feed it."""
        node, column = self.group.nodes.new(kind), 0
        for name, value in settings.items():
            setattr(node, name, value)
        for key, value in (inputs or {}).items():
            if isinstance(value, bpy.types.NodeSocket):
                self.group.links.new(value, node.inputs[key])
                column = max(column, self._columns[value.node] + 1)
            else:
                node.inputs[key].default_value = value
        node.location = column * COLUMN_WIDTH, -ROW_HEIGHT * list(self._columns.values()).count(column)
        self._columns[node] = column
        return node.outputs[output] if node.outputs else None

    def math(self, operation: str, *values: Any) -> Any:
        return self.add("ShaderNodeMath", dict(enumerate(values)), operation=operation)

    def vector_math(self, operation: str, *values: Any, output: int = 0) -> Any:
        return self.add("ShaderNodeVectorMath", dict(enumerate(values)), output, operation=operation)

    def attribute(self, name: str, kind: str = "FLOAT") -> Any:
        return self.add("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind)

    def sample(self, value: Any, index: Any, kind: str = "FLOAT_VECTOR") -> Any:
        """Adds a node that reads `value` at one vertex of the input mesh."""
        inputs = {"Geometry": self.geometry, "Value": value, "Index": index}
        return self.add("GeometryNodeSampleIndex", inputs, data_type=kind)


def splitting_tree(name: str, faces_per_pose: int) -> Any:
    """Returns a tree that makes an instance of each pose. It does not depend on time, so Blender runs it once."""
    tree = _TreeBuilder(name)
    pose = tree.math("FLOOR", tree.math("DIVIDE", tree.add("GeometryNodeInputIndex"), faces_per_pose))
    poses = tree.add("GeometryNodeSplitToInstances", {"Geometry": tree.geometry, "Group ID": pose}, domain="FACE")
    tree.add("NodeGroupOutput", {0: poses})
    return tree.group


def playing_tree(name: str, poses: Object) -> Any:
    """Returns a tree that places the people as `Layout.at` does. It reads the fields of `People` as attributes."""
    tree = _TreeBuilder(name)
    frame, steps = tree.add("GeometryNodeInputSceneTime", output="Frame"), tree.attribute("lane_steps")
    travelled = tree.math("MULTIPLY_ADD", tree.attribute("step_rate"), frame, tree.attribute("step"))
    step = tree.math("FLOORED_MODULO", travelled, steps)
    first_index = tree.math("ADD", tree.attribute("lane_start"), tree.math("FLOOR", step))
    fraction, position = tree.math("FRACT", step), tree.add("GeometryNodeInputPosition")
    indices = [first_index, tree.math("ADD", first_index, 1), tree.math("ADD", first_index, 2)]
    points = [tree.sample(position, index) for index in indices]
    behind, ahead = (
        tree.vector_math("MULTIPLY_ADD", tree.vector_math("SUBTRACT", second, first), fraction, first)
        for first, second in (points[:2], points[1:])
    )
    place = tree.vector_math("MULTIPLY", tree.vector_math("ADD", behind, ahead), (0.5, 0.5, 0.5))
    # Y is reversed, because a heading of zero faces −Y.
    facing = tree.vector_math("MULTIPLY", tree.vector_math("SUBTRACT", ahead, behind), (1, -1, 0))
    x = tree.add("ShaderNodeSeparateXYZ", {0: facing})
    heading, size = tree.math("ARCTAN2", x, x.node.outputs["Y"]), tree.attribute("size")
    scale = tree.math("MULTIPLY", size, tree.vector_math("LENGTH", facing, output=1))
    played = tree.math("FLOOR", tree.math("MULTIPLY_ADD", tree.attribute("pose_rate"), frame, tree.attribute("pose")))
    pose = tree.math("FLOORED_MODULO", played, tree.attribute("loop_poses"))
    pose = tree.math("ADD", tree.attribute("loop_start"), pose)

    here, there = (tree.sample(tree.attribute(BEND), index, "FLOAT") for index in indices[:2])
    bend = tree.math("MULTIPLY", size, tree.math("MULTIPLY_ADD", tree.math("SUBTRACT", there, here), fraction, here))
    sway = tree.vector_math("MULTIPLY", tree.sample(tree.attribute(SWAY, "FLOAT_VECTOR"), pose), bend)
    shift = tree.add("ShaderNodeVectorRotate", {"Vector": sway, "Angle": heading}, rotation_type="Z_AXIS")
    place = tree.vector_math("MULTIPLY_ADD", shift, tree.vector_math("MULTIPLY", scale, (1, 1, 0)), place)
    turn = tree.add(
        "ShaderNodeCombineXYZ", {"Z": tree.math("ADD", heading, tree.add("ShaderNodeSeparateXYZ", {0: sway}, "Z"))}
    )

    people = tree.add("GeometryNodeMeshToPoints", {"Mesh": tree.geometry, "Selection": steps, "Position": place})
    # A person who restarts their lane gets another ID. Otherwise motion blur would smear them along the lane.
    is_odd_lap = tree.math("FLOORED_MODULO", tree.math("FLOOR", tree.math("DIVIDE", travelled, steps)), 2)
    identity = tree.math("MULTIPLY_ADD", is_odd_lap, MAX_PEOPLE, tree.add("GeometryNodeInputIndex"))
    instancing = {
        "Points": tree.add("GeometryNodeSetID", {"Geometry": people, "ID": identity}),
        "Instance": tree.add("GeometryNodeObjectInfo", {"Object": poses}, "Geometry"),
        "Pick Instance": True,
        "Instance Index": pose,
        "Rotation": turn,
        "Scale": scale,
    }
    tree.add("NodeGroupOutput", {0: tree.add("GeometryNodeInstanceOnPoints", instancing)})
    return tree.group
