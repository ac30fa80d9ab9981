"""Finds or adds the Mapping nodes that rotate a world's environment textures."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene
from mathutils import Euler, Matrix, Quaternion, Vector

from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.rotate.channel_rotation import EULER_STEP, MAX_EULER_STEPS
from ...core.rotate.drag import exp

# By node type, these outputs give the view direction in world space, or its opposite.
DIRECTION_OUTPUTS = {
    "TEX_COORD": ("Generated", "Normal", "Object", "Reflection"),
    "NEW_GEOMETRY": ("Position", "Normal", "Incoming"),
}
NODE_SPACING = 200  # node editor units
MIN_NODE_DISTANCE = NODE_SPACING * 0.9  # a new node moves down until every other node is this far away


class SkyMapping:
    """Controls the first Mapping node before a texture. If none is suitable, it adds one, which `restore` removes."""

    def __init__(self, tree: Any, entry: Any) -> None:
        """`entry` is the input socket that receives the view direction."""
        self.tree, self._entry_socket = tree, entry
        self._source = entry.links[0].from_socket if entry.links else None
        self._added: list[Any] = []
        self.node = entry.node if _can_turn(entry.node) else None
        self._start = Euler(self.node.inputs["Rotation"].default_value if self.node else (0, 0, 0))

    @property
    def rotation(self) -> Any:
        return self.node.inputs["Rotation"] if self.node else None

    @property
    def has_changed(self) -> bool:
        return bool(self.node) and self.rotation.default_value[:] != self._start[:]

    def orientation(self) -> Quaternion:
        """Returns the sky's orientation at the mouse press."""
        start = self._start.to_quaternion()
        return start if self.node and self.node.vector_type == "TEXTURE" else start.conjugated()

    def turn(self, turn: Vector) -> None:
        """Applies a rotation vector in small steps, so that the Euler angles stay continuous."""
        node = self.node = self.node or self._add()
        mirror = Matrix.Diagonal([1 if size > 0 else -1 for size in node.inputs["Scale"].default_value])
        start, angles = self._start.to_matrix(), self._start
        steps = min(int(turn.length / EULER_STEP) + 1, MAX_EULER_STEPS)
        for step in range(1, steps + 1):
            partial = exp(turn * step / steps).to_matrix()
            # Every type except Texture rotates the lookup direction, which rotates the sky the opposite way.
            matrix = (
                partial @ start if node.vector_type == "TEXTURE" else start @ mirror @ partial.transposed() @ mirror
            )
            angles = Euler(rot.to_euler(np.array(matrix, float), near=np.array(angles)).tolist())
        self.rotation.default_value = angles

    def restore(self) -> None:
        if self._added:
            while self._added:
                self.tree.nodes.remove(self._added.pop())
            self.node = None
            if self._source:
                self.tree.links.new(self._source, self._entry_socket)
        elif self.has_changed:
            self.rotation.default_value = self._start

    def _add(self) -> Any:
        mapping = self._new("ShaderNodeMapping", self._entry_socket.node)
        source = self._source or self._new("ShaderNodeTexCoord", mapping).outputs["Generated"]
        self.tree.links.new(source, mapping.inputs["Vector"])
        self.tree.links.new(mapping.outputs["Vector"], self._entry_socket)
        return mapping

    def _new(self, kind: str, before: Any) -> Any:
        node = self.tree.nodes.new(kind)
        self._added.append(node)
        node.parent, node.select = before.parent, False
        node.location = before.location - Vector((NODE_SPACING, 0))
        others = [other for other in self.tree.nodes if other != node and other.parent == node.parent]
        while any((other.location - node.location).length < MIN_NODE_DISTANCE for other in others):
            node.location.y -= NODE_SPACING
        return node


def mappings(scene: Scene) -> list[SkyMapping]:
    """Returns a mapping for each environment texture that shows or lights the scene. Textures may share one."""
    world = scene.world
    if world is None:
        raise HumanGLError("There is no sky to turn: the scene has no world. Add one in the World properties")
    # From Blender 5.0 a world always uses its nodes.
    tree = world.node_tree if bpy.app.version >= (5, 0) or world.use_nodes else None
    outputs = [tree.get_output_node(target) for target in ("EEVEE", "CYCLES")] if tree else []
    textures = dict.fromkeys(texture for output in outputs if output for texture in _textures(output, set()))
    if not textures:
        raise HumanGLError(
            f'There is no sky to turn: the world "{world.name}" shows no Environment Texture. '
            "Add one as its Color in the World properties"
        )
    entries = dict.fromkeys(map(_entry_socket, textures))
    for owner in (world, *(entry.id_data for entry in entries)):
        if owner.library or owner.override_library:
            raise HumanGLError(f'The sky in "{owner.name}" is linked from another file: make it local first')
    return [SkyMapping(entry.id_data, entry) for entry in entries]


def _links(node: Any) -> list[Any]:
    return [link for socket in node.inputs for link in socket.links if not link.is_muted]


def _textures(node: Any, seen: set[Any]) -> Iterator[Any]:
    """Yields the Environment Texture nodes that feed this node, including those inside node groups."""
    if node in seen:
        return
    seen.add(node)
    if node.type == "TEX_ENVIRONMENT":
        yield from () if node.mute else (node,)
        return
    inside = node.node_tree.nodes if node.type == "GROUP" and node.node_tree and not node.mute else ()
    for earlier in [*(link.from_node for link in _links(node)), *(n for n in inside if n.type == "GROUP_OUTPUT")]:
        yield from _textures(earlier, seen)


def _entry_socket(texture: Any) -> Any:
    """Returns the first socket that the view direction enters on its way to the texture.

    The rotation must be applied there, before any other node changes the direction.
    """
    entry = socket = texture.inputs["Vector"]
    if not _links(texture):
        return entry
    while socket.links[0].is_valid and (links := _links(earlier := socket.links[0].from_node)):
        socket = links[0].to_socket
        if earlier.type != "REROUTE":
            entry = socket
    source = socket.links[0]
    is_direction = source.from_socket.name in DIRECTION_OUTPUTS.get(source.from_node.type, ())
    if source.from_node.type != "GROUP_INPUT" and not is_direction:
        raise HumanGLError(
            f'"{texture.name}" cannot turn: connect its Vector to the Generated output of a Texture Coordinate node'
        )
    return entry


def _can_turn(node: Any) -> bool:
    """Returns whether this is a Mapping node whose Rotation we can set without distorting the sky."""
    if node.type != "MAPPING" or node.mute or any(socket.is_linked for socket in node.inputs[1:]):
        return False
    animation = node.id_data.animation_data
    path = node.inputs["Rotation"].path_from_id("default_value")
    if animation and any(driver.data_path == path for driver in animation.drivers):
        return False
    if node.vector_type == "TEXTURE":
        return not any(node.inputs["Location"].default_value)
    return len({abs(size) for size in node.inputs["Scale"].default_value}) == 1
