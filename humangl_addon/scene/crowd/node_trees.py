"""Builds a crowd's Geometry Nodes trees. Each person's values come from mesh attributes, not from inputs."""

from dataclasses import fields
from math import pi
from typing import Any

import bpy
from bpy.types import Collection

from ...core.crowd.layout import People

COLUMN_WIDTH = 220  # node editor units
ROW_HEIGHT = 230  # node editor units
# These attributes hold a layout's `bends`, `slopes` and `sways`.
BEND = "bend"
SLOPE = "slope"
SWAY = "sway"
# A larger crowd renders as instances, which take far less memory.
MAX_RENDERED_AS_MESH = 1000  # people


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

    def components(self, vector: Any) -> list[Any]:
        return list(self.add("ShaderNodeSeparateXYZ", {0: vector}).node.outputs)

    def attribute(self, name: str, kind: str = "FLOAT") -> Any:
        return self.add("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind)

    def sample(self, value: Any, index: Any, kind: str = "FLOAT_VECTOR") -> Any:
        """Adds a node that reads `value` at one vertex of the input mesh."""
        inputs = {"Geometry": self.geometry, "Value": value, "Index": index}
        return self.add("GeometryNodeSampleIndex", inputs, data_type=kind)


def playing_tree(name: str, poses: Collection) -> Any:
    """Returns a tree that places the people as `Layout.at` does. It reads the fields of `People` as attributes."""
    tree = _TreeBuilder(name)
    frame = tree.add("GeometryNodeInputSceneTime", output="Frame")
    played = tree.math("FLOOR", tree.math("MULTIPLY_ADD", tree.attribute("pose_rate"), frame, tree.attribute("pose")))
    pose = tree.math("FLOORED_MODULO", played, tree.attribute("loop_poses"))
    pose = tree.math("ADD", tree.attribute("loop_start"), pose)
    instancing = {
        "Points": tree.geometry,
        "Selection": tree.attribute("lane_steps"),
        "Instance": tree.add("GeometryNodeCollectionInfo", {"Collection": poses, "Separate Children": True}),
        "Pick Instance": True,
        "Instance Index": pose,
    }
    people = tree.add("GeometryNodeInstanceOnPoints", instancing)
    people = tree.add("GeometryNodeSetInstanceTransform", {0: people, "Transform": _transform(tree, frame, pose)})

    # USD and Alembic export what renders, and they cannot follow an instance that changes its object on every frame.
    count = tree.add("GeometryNodeAttributeDomainSize", {0: people}, "Instance Count", component="INSTANCES")
    is_small = tree.math("LESS_THAN", count, MAX_RENDERED_AS_MESH + 0.5)
    is_one_mesh = tree.math("GREATER_THAN", is_small, tree.add("GeometryNodeIsViewport"))
    choices = {"Switch": is_one_mesh, "False": people, "True": _realized(tree, people)}
    tree.add("NodeGroupOutput", {0: tree.add("GeometryNodeSwitch", choices, input_type="GEOMETRY")})
    return tree.group


def realizing_tree(name: str) -> Any:
    tree = _TreeBuilder(name)
    tree.add("NodeGroupOutput", {0: _realized(tree, tree.geometry)})
    return tree.group


def _realized(tree: _TreeBuilder, people: Any) -> Any:
    """Adds nodes that join the instances into one mesh, without the attributes that placed them."""
    for attribute in (*(field.name for field in fields(People)), BEND, SLOPE, SWAY):
        people = tree.add("GeometryNodeRemoveAttribute", {"Geometry": people, "Name": attribute})
    return tree.add("GeometryNodeRealizeInstances", {0: people})


def _transform(tree: _TreeBuilder, frame: Any, pose: Any) -> Any:
    """Adds the nodes for a person's matrix. It is sheared, so that the soles lie on a slope under an upright body."""
    travelled = tree.math("MULTIPLY_ADD", tree.attribute("step_rate"), frame, tree.attribute("step"))
    step = tree.math("FLOORED_MODULO", travelled, tree.attribute("lane_steps"))
    lane_start, size, fraction = tree.attribute("lane_start"), tree.attribute("size"), tree.math("FRACT", step)
    first_index = tree.math("ADD", lane_start, tree.math("FLOOR", step))
    indices = [first_index, tree.math("ADD", first_index, 1), tree.math("ADD", first_index, 2)]

    def between(first: Any, second: Any) -> Any:
        return tree.vector_math("MULTIPLY_ADD", tree.vector_math("SUBTRACT", second, first), fraction, first)

    def on_lane(name: str) -> Any:
        return between(*(tree.sample(tree.attribute(name, "FLOAT_VECTOR"), index) for index in indices[:2]))

    def turned(vector: Any, angle: Any) -> Any:
        return tree.add("ShaderNodeVectorRotate", {"Vector": vector, "Angle": angle}, rotation_type="Z_AXIS")

    def angle_of(vector: Any) -> Any:
        x, y, _ = tree.components(vector)
        return tree.math("ARCTAN2", y, x)

    position = tree.add("GeometryNodeInputPosition")
    points = [tree.sample(position, index) for index in indices]
    behind, ahead = between(*points[:2]), between(*points[1:])
    middle = tree.vector_math("MULTIPLY", tree.vector_math("ADD", behind, ahead), (0.5, 0.5, 0.5))
    # A heading of zero faces −Y.
    heading = tree.math("ADD", angle_of(tree.vector_math("SUBTRACT", ahead, behind)), pi / 2)
    ends = tree.sample(position, tree.math("ADD", lane_start, 1)), tree.sample(position, lane_start)
    first_step = tree.vector_math("MULTIPLY", tree.vector_math("SUBTRACT", *ends), (1, 1, 0))
    scale = tree.math("MULTIPLY", size, tree.vector_math("LENGTH", first_step, output=1))
    uphill = turned(on_lane(SLOPE), angle_of(first_step))

    def on_slope(vector: Any, angle: Any) -> Any:
        level = tree.vector_math("MULTIPLY", turned(vector, angle), scale)
        return tree.vector_math(
            "MULTIPLY_ADD", tree.vector_math("DOT_PRODUCT", level, uphill, output=1), (0, 0, 1), level
        )

    bend = tree.vector_math("MULTIPLY", on_lane(BEND), size)
    sway = tree.vector_math("MULTIPLY", tree.sample(tree.attribute(SWAY, "FLOAT_VECTOR"), pose), bend)
    sway_x, sway_y, sway_turn = tree.components(sway)
    offset = tree.add("ShaderNodeCombineXYZ", {0: tree.math("ADD", sway_x, tree.attribute("aside")), 1: sway_y})
    place, turn = tree.vector_math("ADD", middle, on_slope(offset, heading)), tree.math("ADD", heading, sway_turn)
    columns = {0: on_slope((1, 0, 0), turn), 1: on_slope((0, 1, 0), turn), 3: place}
    cells = {
        4 * column + row: cell for column, each in columns.items() for row, cell in enumerate(tree.components(each))
    }
    return tree.add("FunctionNodeCombineMatrix", cells | {10: scale})
