"""Installs the npm packages that the tests and the benchmarks compare HumanGL with."""

import shutil
import subprocess
from pathlib import Path

from .blender import CACHE

PACKAGES = {"gltf-validator": "2.0.0-dev.3.10", "three": "0.170.0", "recast-navigation": "0.44.0"}


def install() -> Path | None:
    """Returns the folder that has the packages, or None without Node.js and npm."""
    if not (shutil.which("node") and (npm := shutil.which("npm"))):
        return None
    pinned = [f"{name}@{version}" for name, version in PACKAGES.items()]
    folder = CACHE / "+".join(pinned)
    if not all((folder / "node_modules" / name).is_dir() for name in PACKAGES):
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run([npm, "install", "--silent", "--prefix", str(folder), *pinned], check=True)
    return folder
