"""Builds the zip, installs it in a scratch profile and opens Blender on a directed shot in a furnished room.

With no display, it saves that scene and a render of it instead.
"""

import shutil
import sys

from host import find, profile
from host.blender import PROJECT

OUTPUT = PROJECT / "build"


def main() -> int:
    arguments = find.parser(__doc__).parse_args()
    with profile.installed(find.blender(arguments.blender)) as scratch:
        OUTPUT.mkdir(exist_ok=True)
        print(f"Extension: {shutil.copy(scratch.package, OUTPUT)}", flush=True)
        if profile.has_display() and not scratch.blender.is_module:
            return scratch.window("demo")
        scene, picture = OUTPUT / "demo.blend", OUTPUT / "demo.png"
        print("No window can open here, so the scene is being saved and rendered.", flush=True)
        status = scratch.headless("demo", str(scene), str(picture), quiet=True)
        if not status:
            print(f"Scene: {scene}\nRender: {picture}")
        return status


if __name__ == "__main__":
    sys.exit(main())
