"""Blender's entry point: calls `main(arguments)` of the module named after `--`."""

import importlib
import os
import sys
from pathlib import Path

import bpy

PACKAGE = "bl_ext.user_default.humangl."

name, *arguments = sys.argv[sys.argv.index("--") + 1 :]
sys.path[:0] = filter(None, [str(Path(__file__).resolve().parents[1]), os.environ["HUMANGL_TOOLS"]])
if not bpy.app.binary_path and name != "install":
    # The wheel starts from factory settings, whatever the profile holds.
    bpy.ops.preferences.addon_enable(module=PACKAGE.rstrip("."))
# Lets tests and scripts write `humangl_addon` and get the installed copy.
sys.modules.update(
    {key.removeprefix(PACKAGE): module for key, module in sys.modules.items() if key.startswith(PACKAGE)}
)
status = importlib.import_module(f"inside.{name}").main(arguments)
if status or not bpy.app.binary_path:
    # The wheel can hang or crash while it shuts down, which would hide the result.
    sys.stdout.flush()
    os._exit(status or 0)
