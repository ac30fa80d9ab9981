"""What the scripts need to know about one Blender, and where downloads are kept."""

from __future__ import annotations

import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "humangl"


@dataclass(frozen=True)
class Blender:
    command: list[str]
    # The official wheel is a Python that can import bpy: it has no window and no command line.
    is_module: bool = False
    environment: dict[str, str] = field(default_factory=dict)
    # Set where the wheel's Python is for another processor than this script's.
    pip_options: tuple[str, ...] = ()


def pip_install(folder: Path, requirements: list[str], options: list[str]) -> None:
    """Fills `folder` once. It appears only when complete, so an interrupted run starts afresh."""
    if folder.is_dir():
        return
    partial = folder.with_name(f"{folder.name}.{os.getpid()}")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-warn-conflicts", "--no-compile"]
    done = subprocess.run(
        [*pip, "--only-binary=:all:", "--target", str(partial), *options, *requirements],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        sys.exit(f"pip could not install {', '.join(requirements)}:\n{done.stderr}")
    partial.rename(folder)
