"""Finds, or adds, the Mapping nodes that turn a world's environment textures."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene
from mathutils import Euler, Matrix, Quaternion, Vector

from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.rotate.channel_rotation import EULER_STEP, MOST_STEPS
from ...core.rotate.drag import exp

# The outputs that give the direction of sight in the world, or its opposite.
DIRECTIONS = {
    "TEX_COORD": ("Generated", "Normal", "Object", "Reflection"),
    "NEW_GEOMETRY": ("Position", "Normal", "Incoming"),
}
NODE_SPACING = 200


class SkyMapping:
    """The first Mapping node on the way to a texture. If none will do, one exists while the sky is turned."""

    def __init__(self, tree: Any, entry: Any) -> None:
        """`entry` is the socket by which the direction comes in."""
        self.tree, self._entry = tree, entry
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
        """Of the sky, at the press."""
        start = self._start.to_quaternion()
        return start if self.node and self.node.vector_type == "TEXTURE" else start.conjugated()

    def turn(self, turn: Vector) -> None:
        node = self.node = self.node or self._add()
        mirror = Matrix.Diagonal([1 if size > 0 else -1 for size in node.inputs["Scale"].default_value])
        start, angles = self._start.to_matrix(), self._start
        steps = min(int(turn.length / EULER_STEP) + 1, MOST_STEPS)
        for step in range(1, steps + 1):
            part = exp(turn * step / steps).to_matrix()
            # Every type but Texture turns the direction that is looked up, and so the sky the other way.
            matrix = part @ start if node.vector_type == "TEXTURE" else start @ mirror @ part.transposed() @ mirror
            angles = Euler(rot.to_euler(np.array(matrix, float), near=np.array(angles)).tolist())
        self.rotation.default_value = angles

    def restore(self) -> None:
        if self._added:
            while self._added:
                self.tree.nodes.remove(self._added.pop())
            self.node = None
            if self._source:
                self.tree.links.new(self._source, self._entry)
        elif self.has_changed:
            self.rotation.default_value = self._start

    def _add(self) -> Any:
        mapping = self._new("ShaderNodeMapping", self._entry.node)
        source = self._source or self._new("ShaderNodeTexCoord", mapping).outputs["Generated"]
        self.tree.links.new(source, mapping.inputs["Vector"])
        self.tree.links.new(mapping.outputs["Vector"], self._entry)
        return mapping

    def _new(self, kind: str, before: Any) -> Any:
        node = self.tree.nodes.new(kind)
        self._added.append(node)
        node.parent, node.select = before.parent, False
        node.location = before.location - Vector((NODE_SPACING, 0))
        others = [other for other in self.tree.nodes if other != node and other.parent == node.parent]
        while any((other.location - node.location).length < NODE_SPACING * 0.9 for other in others):
            node.location.y -= NODE_SPACING
        return node


def mappings(scene: Scene) -> list[SkyMapping]:
    """One for each environment texture that shows or lights the scene, or for several that share it."""
    world = scene.world
    if world is None:
        raise HumanGLError("There is no sky to turn: the scene has no world")
    # From Blender 5.0 a world always uses its nodes.
    tree = world.node_tree if bpy.app.version >= (5, 0) or world.use_nodes else None
    outputs = [tree.get_output_node(target) for target in ("EEVEE", "CYCLES")] if tree else []
    textures = dict.fromkeys(texture for output in outputs if output for texture in _textures(output, set()))
    if not textures:
        raise HumanGLError(f'There is no sky to turn: the world, "{world.name}", shows no Environment Texture')
    entries = dict.fromkeys(map(_entry, textures))
    for owner in (world, *(entry.id_data for entry in entries)):
        if owner.library or owner.override_library:
            raise HumanGLError(f'The sky in "{owner.name}" is linked from another file: make it local first')
    return [SkyMapping(entry.id_data, entry) for entry in entries]


def _links(node: Any) -> list[Any]:
    return [link for socket in node.inputs for link in socket.links if not link.is_muted]


def _textures(node: Any, seen: set[Any]) -> Iterator[Any]:
    """Those that feed this node, inside groups too."""
    if node in seen:
        return
    seen.add(node)
    if node.type == "TEX_ENVIRONMENT":
        yield from () if node.mute else (node,)
        return
    inside = node.node_tree.nodes if node.type == "GROUP" and node.node_tree and not node.mute else ()
    for earlier in [*(link.from_node for link in _links(node)), *(n for n in inside if n.type == "GROUP_OUTPUT")]:
        yield from _textures(earlier, seen)


def _entry(texture: Any) -> Any:
    """The turn must come before all else that is done to the direction."""
    entry = socket = texture.inputs["Vector"]
    if not _links(texture):
        return entry
    while socket.links[0].is_valid and (links := _links(earlier := socket.links[0].from_node)):
        socket = links[0].to_socket
        if earlier.type != "REROUTE":
            entry = socket
    source = socket.links[0]
    if source.from_node.type != "GROUP_INPUT" and source.from_socket.name not in DIRECTIONS.get(
        source.from_node.type, ()
    ):
        raise HumanGLError(f'"{texture.name}" cannot turn: its Vector does not come from Generated coordinates')
    return entry


def _can_turn(node: Any) -> bool:
    """Whether its Rotation is free to set, and turns the sky without bending it."""
    if node.type != "MAPPING" or node.mute or any(socket.is_linked for socket in node.inputs[1:]):
        return False
    animation = node.id_data.animation_data
    path = node.inputs["Rotation"].path_from_id("default_value")
    if animation and any(driver.data_path == path for driver in animation.drivers):
        return False
    if node.vector_type == "TEXTURE":
        return not any(node.inputs["Location"].default_value)
    return len({abs(size) for size in node.inputs["Scale"].default_value}) == 1
