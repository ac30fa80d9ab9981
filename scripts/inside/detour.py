"""Runs Recast and Detour on the scene's meshes, as an oracle for the tests and a peer for the benchmarks."""

import json
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import bpy
import numpy as np

from humangl_addon.core.world.heightfield import CELL_SIZE
from humangl_addon.core.world.walkable import MAX_SLOPE, Agent

CELL_HEIGHT = 0.03  # metres
# Detour may answer with a path that ends near the goal. One whose ends are further off than this has failed.
MAX_MISS = (0.02, 0.02, 0.2)  # metres
TIMEOUT = 300  # seconds
# Recast has Y up.
TO_RECAST = np.array([(1, 0, 0), (0, 0, -1), (0, 1, 0)])


class Result(NamedTuple):
    build_milliseconds: float
    # Each trip has the corners of its path, or None if it has no path.
    paths: list[np.ndarray | None]


def is_available() -> bool:
    return "HUMANGL_DETOUR_JOBS" in os.environ


def scene_triangles() -> np.ndarray:
    found = []
    for obj in bpy.context.scene.objects:
        if obj.type == "MESH" and obj.humangl.role != "BOX":
            mesh, matrix = obj.data, np.array(obj.matrix_world)
            vertices, corners = (
                np.empty((len(mesh.vertices), 3), np.float32),
                np.empty(3 * len(mesh.loop_triangles), np.int32),
            )
            mesh.vertices.foreach_get("co", vertices.ravel())
            mesh.loop_triangles.foreach_get("vertices", corners)
            found.append((vertices @ matrix[:3, :3].T + matrix[:3, 3])[corners])
    return np.concatenate(found).reshape(-1, 3, 3)


def find_paths(agent: Agent, radius: float, trips: np.ndarray) -> Result:
    """`trips` is (trips, 2, 3), with a start and a goal on the floor."""
    config = {
        "cs": CELL_SIZE,
        "ch": CELL_HEIGHT,
        "walkableSlopeAngle": float(np.degrees(MAX_SLOPE)),
        "walkableHeight": int(np.ceil(agent.headroom / CELL_HEIGHT)),
        "walkableClimb": int(agent.easy_step / CELL_HEIGHT),
        "walkableRadius": int(np.ceil(radius / CELL_SIZE)),
    }
    with TemporaryDirectory(dir=os.environ["HUMANGL_DETOUR_JOBS"]) as job:
        Path(job, "job.json").write_text(json.dumps({"config": config, "trips": (trips @ TO_RECAST).tolist()}))
        (scene_triangles() @ TO_RECAST).astype(np.float32).tofile(Path(job, "triangles"))
        Path(job, "asked").touch()
        deadline = time.monotonic() + TIMEOUT
        while not Path(job, "answered").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        answer = json.loads(Path(job, "answer.json").read_text())
    paths = [np.reshape(path, (-1, 3)) @ TO_RECAST.T for path in answer["paths"]]
    return Result(answer["milliseconds"], [path if _joins(path, trip) else None for path, trip in zip(paths, trips)])


def _joins(path: np.ndarray, trip: np.ndarray) -> bool:
    return bool(len(path) and (np.abs(path[[0, -1]] - trip) < MAX_MISS).all())
