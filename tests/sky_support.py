"""A world whose colour tells the direction that it was looked up in."""

import bpy
import numpy as np


def direction_world():
    height, width = 64, 128
    up, around = np.meshgrid((np.arange(height) + 0.5) / height - 0.5, (np.arange(width) + 0.5) / width, indexing="ij")
    up, around = up * np.pi, around * 2 * np.pi
    colors = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up), np.ones_like(up)], -1)
    image = bpy.data.images.new("Directions", width, height, float_buffer=True)
    image.pixels = ((colors + 1) / 2).ravel()
    world = bpy.data.worlds.new("Directions")
    if bpy.app.version < (5, 0):
        world.use_nodes = True
    world.cycles.sampling_method = "NONE"
    tree = world.node_tree
    texture = tree.nodes.new("ShaderNodeTexEnvironment")
    texture.name, texture.image = "Sky", image
    tree.links.new(texture.outputs["Color"], tree.nodes["Background"].inputs["Color"])
    return world


def nodes_of(tree):
    nodes = {node.name: (node.location[:], node.select) for node in tree.nodes}
    return nodes, sorted((link.from_socket.path_from_id(), link.to_socket.path_from_id()) for link in tree.links)
