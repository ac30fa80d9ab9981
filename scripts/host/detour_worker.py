"""Runs Recast and Detour in Node.js for `inside/detour.py`. They exchange files, as Blender may not see Node.js."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from . import node

SCRIPT = """
import fs from "fs";
import { setTimeout as sleep } from "timers/promises";
import { init, NavMeshQuery } from "recast-navigation";
import { generateSoloNavMesh } from "recast-navigation/generators";

function answer(job) {
  const { config, trips } = JSON.parse(fs.readFileSync(`${job}/job.json`, "utf8"));
  const positions = new Float32Array(new Uint8Array(fs.readFileSync(`${job}/triangles`)).buffer);
  const indices = Uint32Array.from({ length: positions.length / 3 }, (_, index) => index);
  const start = performance.now();
  const { navMesh } = generateSoloNavMesh(positions, indices, config);
  const milliseconds = performance.now() - start;
  const query = new NavMeshQuery(navMesh, { maxNodes: 60000 });
  const options = { halfExtents: { x: 0.1, y: 0.4, z: 0.1 }, maxPathPolys: 4096, maxStraightPathPoints: 4096 };
  const paths = trips.map((trip) => {
    const [from, to] = trip.map(([x, y, z]) => ({ x, y, z }));
    return query.computePath(from, to, options).path.map(({ x, y, z }) => [x, y, z]);
  });
  query.destroy();
  navMesh.destroy();
  return { milliseconds, paths };
}

await init();
for (const folder = process.argv[1]; fs.existsSync(folder); await sleep(50)) {
  for (const job of fs.readdirSync(folder).map((name) => `${folder}/${name}`)) {
    if (!fs.existsSync(`${job}/asked`)) continue;
    fs.rmSync(`${job}/asked`);
    fs.writeFileSync(`${job}/answer.json`, JSON.stringify(answer(job)));
    fs.writeFileSync(`${job}/answered`, "");
  }
}
"""


@contextmanager
def running() -> Iterator[None]:
    """Sets $HUMANGL_DETOUR_JOBS to the folder in which the worker looks for jobs. Without Node.js it does nothing."""
    if not (packages := node.install()):
        yield
        return
    with (
        TemporaryDirectory() as jobs,
        subprocess.Popen(["node", "--input-type=module", "-e", SCRIPT, jobs], cwd=packages) as worker,
    ):
        os.environ["HUMANGL_DETOUR_JOBS"] = jobs
        try:
            yield
        finally:
            worker.kill()
