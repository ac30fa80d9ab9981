"""Builds the zip with Blender's own builder, installs it and saves the profile."""

import os
import subprocess
import sys
from pathlib import Path

import bpy

PROJECT = Path(__file__).resolve().parents[2]


def main(arguments: list[str]) -> int:
    (package,) = arguments
    # This is the program behind `blender --command extension`, which the wheel lacks.
    builder = Path(bpy.utils.system_resource("SCRIPTS"), "addons_core/bl_pkg/cli/blender_ext.py")
    build = ["build", "--source-dir", str(PROJECT), "--output-filepath", package]
    subprocess.run([sys.executable, str(builder), *build], check=True)
    bpy.ops.extensions.package_install_files(filepath=package, repo="user_default", enable_on_install=True)
    bpy.context.preferences.view.show_splash = False
    bpy.ops.wm.save_userpref()
    Path(os.environ["HUMANGL_SCRATCH"], "python-version").write_text("{}.{}".format(*sys.version_info), "utf-8")
    return 0 if "bl_ext.user_default.humangl" in bpy.context.preferences.addons else 1
