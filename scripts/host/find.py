"""Chooses the Blender to use: the one asked for, one that is installed, or one that we fetch."""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from . import debian
from .blender import CACHE, Blender, pip_install

OLDEST = (4, 2)
NAMED = ("debian-sid", "debian-trixie", *(f"bpy-{version}" for version in debian.WHEELS))
INSTALL_FOLDERS = (
    ("/opt", "[bB]lender*/blender"),
    ("/usr/local", "[bB]lender*/blender"),
    ("/snap/bin", "blender"),
    ("~", "[bB]lender*/blender"),
    ("~/.local/share/Steam/steamapps/common", "Blender/blender"),
    ("/Applications", "Blender*.app/Contents/MacOS/Blender"),
    ("~/Applications", "Blender*.app/Contents/MacOS/Blender"),
    (os.environ.get("PROGRAMFILES", "C:/Program Files"), "Blender Foundation/Blender*/blender.exe"),
    (os.environ.get("PROGRAMFILES(X86)", "C:/Program Files (x86)"), "Steam/steamapps/common/Blender/blender.exe"),
)


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--blender", choices=NAMED, help="fetch and use this Blender (root on Debian)")
    return arguments


def blender(name: str | None) -> Blender:
    if name:
        if not debian.is_possible():
            sys.exit(f"--blender {name} needs root on Debian. Set $BLENDER to use one that you installed.")
        source, version = name.split("-")
        return debian.application(version) if source == "debian" else debian.wheel(version)
    if chosen := os.environ.get("BLENDER"):
        if not _is_supported(chosen):
            sys.exit(f"$BLENDER is {chosen}, which does not run as Blender 4.2 or later.")
        return Blender([chosen])
    for path in _installed():
        if _is_supported(path):
            return Blender([path])
    if debian.is_possible():
        print(f"Found no Blender 4.2 or later, so using Debian's (1.4 GB in {CACHE}).", flush=True)
        return debian.application("sid")
    print(f"Found no Blender 4.2 or later, so using the official bpy wheel (1 GB in {CACHE}).", flush=True)
    print("The wheel has no window. If pip has none for this Python, install Blender instead.", flush=True)
    site = CACHE / f"bpy-for-python-{sys.version_info.major}.{sys.version_info.minor}"
    pip_install(site, ["bpy>=4.2,<5.4"], [])
    return Blender([sys.executable], is_module=True, environment={"PYTHONPATH": str(site)})


def _installed() -> Iterator[str]:
    if on_path := shutil.which("blender"):
        yield on_path
    for folder, pattern in INSTALL_FOLDERS:
        yield from map(str, sorted(Path(folder).expanduser().glob(pattern), reverse=True))


def _is_supported(path: str) -> bool:
    try:
        banner = subprocess.run([path, "--version"], capture_output=True, encoding="utf-8", errors="replace").stdout
    except OSError:
        return False
    version = re.search(r"Blender (\d+)\.(\d+)", banner)
    return version is not None and (int(version[1]), int(version[2])) >= OLDEST
