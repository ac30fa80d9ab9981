"""Clears away what Blender's own Delete leaves of a crowd, which would otherwise stay in the file for several saves."""

from itertools import compress
from typing import Any

import bpy
import numpy as np
from bpy.app import handlers
from bpy.types import Depsgraph, Scene

from .. import app_handlers
from . import poses
from .finding import RECIPE


def _after_update(_scene: Scene, depsgraph: Depsgraph) -> None:
    if depsgraph.mode != "VIEWPORT" or not (
        depsgraph.id_type_updated("COLLECTION") or depsgraph.id_type_updated("SCENE")
    ):
        return
    if trees := [tree for tree in bpy.data.node_groups if tree.get(RECIPE)]:
        users = np.empty(len(bpy.data.meshes), np.int32)
        bpy.data.meshes.foreach_get("users", users)
        unused = compress(bpy.data.meshes, users == 0) if not users.all() else ()
        # A tree that has merely been taken off its object is still the user's to put back.
        if left := [mesh for mesh in unused if mesh.name.startswith(poses.NAME) and not mesh.library]:
            bpy.data.batch_remove(left)
            for tree in trees:
                poses.release(tree)


HANDLERS: Any = [(handlers.depsgraph_update_post, _after_update)]


def register() -> None:
    app_handlers.add(HANDLERS)


def unregister() -> None:
    app_handlers.remove(HANDLERS)
