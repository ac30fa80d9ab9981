"""A scratch Blender profile with the extension built and installed in it."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from .blender import CACHE, PROJECT, Blender, pip_install

INSIDE = PROJECT / "scripts" / "inside"
# Blender 5.2 now and then dies like this as its window opens, with no add-on loaded.
STARTUP_CRASH = "BLI_mmap: Unhandled SIGBUS"


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


@dataclass
class Profile:
    blender: Blender
    folder: Path
    tools: Path | None = None
    # Where Blender's output goes, if not to the terminal.
    output: TextIO | None = None

    @property
    def package(self) -> Path:
        return self.folder / "humangl.zip"

    def why_no_window(self) -> str | None:
        if self.blender.is_module:
            return "the bpy wheel has no window"
        if not has_display() and not shutil.which("xvfb-run"):
            return "there is no display, and xvfb-run is not installed"
        return None

    def add_tools(self, group: str = "test") -> None:
        """Puts a group of packages from pyproject.toml on Blender's import path."""
        pins = re.findall(
            r'"(.+?)"', re.findall(rf"^{group} = .*", (PROJECT / "pyproject.toml").read_text("utf-8"), re.M)[0]
        )
        options = ["--python-version", (self.folder / "python-version").read_text("utf-8"), *self.blender.pip_options]
        self.tools = CACHE / f"tools-{hashlib.sha256(repr((pins, options)).encode()).hexdigest()[:12]}"
        pip_install(self.tools, pins, options)

    def headless(self, script: str, *arguments: str, quiet: bool = False) -> int:
        if self.blender.is_module:
            command = [*self.blender.command, str(INSIDE / "start.py"), "--", script, *arguments]
        else:
            command = self._command(["--background"], script, arguments)
        return self._run(command, quiet=quiet)

    def window(self, script: str, *arguments: str) -> int:
        """For a person, on their own display."""
        return self._run(self._command([], script, arguments))

    def driven_window(
        self, script: str, *arguments: str, size: tuple[int, int] = (1280, 800), backend: str | None = None
    ) -> int:
        """For a script that simulates events, on a virtual display where there is one."""
        options = ["--enable-event-simulate", "--window-geometry", "0", "0", *map(str, size)]
        command = self._command([*options, *(["--gpu-backend", backend] if backend else [])], script, arguments)
        if not shutil.which("xvfb-run"):
            return self._run(command)
        screen = f"-screen 0 {size[0]}x{size[1]}x24 -nocursor -fbdir {self.folder}"
        virtual = {"HUMANGL_SCREEN": str(self.folder / "Xvfb_screen0"), "WAYLAND_DISPLAY": ""}
        return self._run(["xvfb-run", "-a", "-s", screen, *command], virtual)

    def _command(self, options: list[str], script: str, arguments: Sequence[str]) -> list[str]:
        start = ["--python-exit-code", "1", "--python", str(INSIDE / "start.py")]
        return [*self.blender.command, "--disable-autoexec", *options, *start, "--", script, *arguments]

    def _run(self, command: list[str], extra: dict[str, str] | None = None, quiet: bool = False) -> int:
        environment = {
            # Each BLENDER_USER_* variable would lead back to the user's own profile.
            **{name: value for name, value in os.environ.items() if not name.startswith("BLENDER_USER_")},
            **self.blender.environment,
            **(extra or {}),
            "BLENDER_USER_RESOURCES": str(self.folder / "profile"),
            "HUMANGL_SCRATCH": str(self.folder),
            "HUMANGL_TOOLS": str(self.tools or ""),
            "PYTHONIOENCODING": "utf-8",
            "PYTHONPYCACHEPREFIX": str(CACHE / "pycache"),
            "TMPDIR": str(self.folder),
        }
        for _ in range(3):
            output = []
            with subprocess.Popen(
                command,
                env=environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            ) as process:
                for line in process.stdout or ():
                    output.append(line)
                    if not quiet:
                        print(line, end="", file=self.output, flush=True)
            if not (process.returncode and any(STARTUP_CRASH in line for line in output)):
                break
        if quiet and process.returncode:
            print("".join(output), end="")
        return process.returncode


@contextmanager
def installed(blender: Blender) -> Iterator[Profile]:
    with tempfile.TemporaryDirectory(prefix="humangl-") as folder:
        profile = Profile(blender, Path(folder))
        (profile.folder / "profile").mkdir()
        if profile.headless("install", str(profile.package), quiet=True):
            sys.exit("Blender could not build and install the extension.")
        yield profile
