"""Runs pytest in this Blender: the headless tests, or the window tests if it has a window."""

import os
from pathlib import Path

import bpy
import pytest

from . import driver

TESTS = Path(__file__).resolve().parents[2] / "tests"


def main(arguments: list[str]) -> int:
    folder, *options = arguments
    os.chdir(os.environ["HUMANGL_SCRATCH"])

    def run() -> int:
        # The project's root holds an __init__.py, which pytest must not take for a package.
        roots = ["--rootdir", str(TESTS), "--confcutdir", str(TESTS)]
        # Hypothesis works without its plugin, which parses every loaded module first: minutes, when emulated.
        plugins = ["-p", "no:cacheprovider", "-p", "no:hypothesispytest"]
        return int(pytest.main([str(TESTS / folder), *roots, *plugins, "-q", "-rsfE", "--tb=short", *options]))

    if bpy.app.background:
        return run()
    driver.start(run)
    return 0
