import bpy
import pytest


@pytest.fixture(autouse=True)
def no_node_trees():
    bpy.data.batch_remove(list(bpy.data.node_groups))
    yield
    bpy.data.batch_remove(list(bpy.data.node_groups))
