"""Builds the zip, installs it in a scratch profile and runs all the tests against it.

Other arguments go to pytest, such as `-k orbit`.
"""

from __future__ import annotations

import io
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from host import detour_worker, find, gltf, godot, profile
from host.blender import PROJECT
from host.profile import Profile

NO_TEST_MATCHED = 5
# Small, because a software renderer's time goes by the pixel.
WINDOW_SIZE = (800, 640)
# What a whole run starts side by side: a folder of tests, and options for pytest.
PARTS = [["headless", "--share=1/2"], ["headless", "--share=2/2"], ["window"]]


def main() -> int:
    parser = find.parser(__doc__)
    parser.add_argument("--only", choices=("headless", "window"), help="run one half of the tests")
    parser.add_argument("--gpu-backend", choices=("opengl", "vulkan", "metal"), help="for the window tests")
    arguments, options = parser.parse_known_args()
    blender = find.blender(arguments.blender)
    parts = [[arguments.only]] if arguments.only else PARTS
    with ExitStack() as stack:
        stack.enter_context(detour_worker.running())
        # Each part has a profile of its own, and only the first prints as it goes.
        scratches = [stack.enter_context(profile.installed(blender)) for _ in parts]
        for scratch in scratches:
            scratch.add_tools()
            _add_archive(scratch)
        held_back = [io.StringIO() for _ in parts[1:]]
        for scratch, output in zip(scratches[1:], held_back):
            scratch.output = output
        with ThreadPoolExecutor() as pool:
            statuses = list(pool.map(partial(_run, options=options, backend=arguments.gpu_backend), parts, scratches))
        print(*(output.getvalue() for output in held_back), sep="", end="", flush=True)
        written = sorted(path for scratch in scratches for path in scratch.folder.iterdir())
        invalid = gltf.validate([path for path in written if path.suffix == ".glb"])
        invalid += godot.check([path for path in written if path.suffix in (".glb", ".fbx")])
    ran = [status for status in statuses if status != NO_TEST_MATCHED]
    return 1 if invalid or any(ran) or not ran else 0


def _add_archive(scratch: Profile) -> None:
    """What "Download ZIP" gives, which must install too."""
    if shutil.which("git") and (PROJECT / ".git").exists():
        archive = ["archive", "--prefix=humangl-main/", "-o", str(scratch.folder / "archive.zip"), "HEAD"]
        subprocess.run(["git", *archive], cwd=PROJECT, check=True)


def _run(part: list[str], scratch: Profile, options: list[str], backend: str | None) -> int:
    if part[0] == "headless":
        return scratch.headless("run_tests", *part, *options)
    if reason := scratch.why_no_window():
        return scratch.headless("run_tests", *part, f"--no-window={reason}", *options)
    return scratch.driven_window("run_tests", *part, *options, size=WINDOW_SIZE, backend=backend)


if __name__ == "__main__":
    sys.exit(main())
