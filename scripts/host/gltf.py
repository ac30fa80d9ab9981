"""Runs Khronos's glTF validator on the files that the tests exported."""

import shutil
import subprocess
from pathlib import Path

from .blender import CACHE

VALIDATOR = "gltf-validator@2.0.0-dev.3.10"
SCRIPT = """
const validator = require("gltf-validator"), fs = require("fs"), path = require("path");
for (const file of process.argv.slice(1)) {
  validator.validateBytes(new Uint8Array(fs.readFileSync(file))).then(({ issues }) => {
    console.log(`glTF validator: ${path.basename(file)} has ${issues.numErrors} errors`);
    for (const issue of issues.messages.filter((issue) => issue.severity === 0)) console.log(issue);
    if (issues.numErrors) process.exitCode = 1;
  });
}
"""


def validate(files: list[Path]) -> int:
    if not files:
        return 0
    node, npm = shutil.which("node"), shutil.which("npm")
    if not (node and npm):
        print("SKIPPED the glTF validator: it needs Node.js and npm.")
        return 0
    return subprocess.run([node, "-e", SCRIPT, *map(str, files)], cwd=install(npm)).returncode


def install(npm: str) -> Path:
    folder = CACHE / VALIDATOR
    if not (folder / "node_modules" / "gltf-validator").is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run([npm, "install", "--silent", "--prefix", str(folder), VALIDATOR], check=True)
    return folder
