"""Builds the zip, installs it in a scratch profile and runs all the tests against it.

Other arguments go to pytest, such as `-k orbit`.
"""

import shutil
import subprocess
import sys

from host import find, gltf, profile
from host.blender import PROJECT

NO_TEST_MATCHED = 5


def main() -> int:
    parser = find.parser(__doc__)
    parser.add_argument("--only", choices=("headless", "window"), help="run one half of the tests")
    parser.add_argument("--gpu-backend", choices=("opengl", "vulkan", "metal"), help="for the window tests")
    arguments, options = parser.parse_known_args()
    statuses = []
    with profile.installed(find.blender(arguments.blender)) as scratch:
        scratch.add_tools()
        if shutil.which("git") and (PROJECT / ".git").exists():
            # What "Download ZIP" gives, which must install too.
            archive = ["archive", "--prefix=humangl-main/", "-o", str(scratch.folder / "archive.zip"), "HEAD"]
            subprocess.run(["git", *archive], cwd=PROJECT, check=True)
        no_window = scratch.why_no_window()
        if no_window:
            folders = arguments.only or "headless,window"
            statuses.append(scratch.headless("run_tests", folders, f"--no-window={no_window}", *options))
        else:
            if arguments.only != "window":
                statuses.append(scratch.headless("run_tests", "headless", *options))
            if arguments.only != "headless":
                statuses.append(scratch.driven_window("run_tests", "window", *options, backend=arguments.gpu_backend))
        invalid = gltf.validate(sorted(scratch.folder.glob("*.glb")))
    ran = [status for status in statuses if status != NO_TEST_MATCHED]
    return 1 if invalid or any(ran) or not ran else 0


if __name__ == "__main__":
    sys.exit(main())
