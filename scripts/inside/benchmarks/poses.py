"""Applying each pose of the library to a crowd, against adding that crowd."""

import bpy

from humangl_addon.core.pose.library import LIBRARY

from .. import stage
from . import milliseconds, target

COUNT = 1000


def main(_arguments: list[str]) -> int:
    adding = milliseconds(lambda: bpy.ops.humangl.add_figure(count=COUNT), 1, stage.clear)
    times = {
        pose.name: milliseconds(lambda key=key: bpy.ops.humangl.apply_pose(pose=key), 1)
        for key, pose in LIBRARY.items()
    }
    print(f"{COUNT} figures: added in {adding:.0f} ms;", ", ".join(f"{name} {ms:.0f}" for name, ms in times.items()))
    slowest = max(times.values())
    target(f"the slowest pose takes {slowest / adding:.2f}x the time to add them (1x or less)", slowest <= adding)
    bpy.ops.mesh.primitive_plane_add(size=1000)
    bpy.ops.object.select_all(action="SELECT")
    sitting = milliseconds(lambda: bpy.ops.humangl.apply_pose(pose="SIT"), 1)
    target(f"sitting down on a ground mesh takes {sitting / adding:.2f}x (1x or less)", sitting <= adding)
    return 0
