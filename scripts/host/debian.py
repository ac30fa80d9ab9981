"""Blenders and other programs from Debian's packages, unpacked into the cache beside the host's own system."""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from .blender import CACHE, Blender, pip_install

BLENDER_PACKAGES = (
    "blender,python3-numpy,python3-requests,python3-cattr,"
    "libgl1,libegl1,libgl1-mesa-dri,libglx-mesa0,libegl-mesa0,mesa-vulkan-drivers"
)
WHEEL_PACKAGES = "python3,libstdc++6,libgomp1,libgl1,libsm6,libxi6,libxfixes3,libxrender1,libxxf86vm1,libxkbcommon0"
WHEEL_PLATFORM = ("--platform", "manylinux_2_28_x86_64", "--platform", "manylinux2014_x86_64")
# bpy version: the Debian suite with its Python, that Python, and the numpy that this Blender ships.
WHEELS = {
    "4.2": ("bookworm", "3.11", "numpy==1.24.*"),
    "4.5": ("bookworm", "3.11", "numpy==1.26.*"),
    "5.3": ("trixie", "3.13", "numpy"),
}
SYSTEM_FOLDERS = ("/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64")


def is_possible() -> bool:
    return sys.platform == "linux" and os.geteuid() == 0 and Path("/etc/debian_version").exists()


def application(suite: str) -> Blender:
    _install_tools({"xvfb-run": "xvfb", "xauth": "xauth"})
    return Blender(program(suite, f"debian-{suite}", BLENDER_PACKAGES, "blender"))


def program(suite: str, folder_name: str, packages: str, name: str) -> list[str]:
    """The command that runs a program of the suite, with the suite's system folders and the host's other folders."""
    _install_tools({"bwrap": "bubblewrap"})
    root = _unpack(suite, folder_name, "--variant=apt", f"--include={packages}")
    if not (root / "etc/mtab").is_symlink():
        (root / "etc/mtab").symlink_to("/proc/self/mounts")
    command = ["bwrap", "--die-with-parent", "--dev-bind", "/dev", "/dev", "--bind", "/proc", "/proc"]
    for folder in map(str, sorted(Path("/").iterdir())):
        if folder in SYSTEM_FOLDERS:
            command += ["--ro-bind-try", f"{root}{folder}", folder]
        elif folder not in ("/dev", "/proc") and Path(folder).is_dir():
            command += ["--bind", folder, folder]
    return [*command, "--setenv", "PATH", "/usr/bin", name]


def wheel(version: str) -> Blender:
    """The official wheel on the Python that it was built for. It is x86-64 only, so Arm emulates it."""
    suite, python, numpy = WHEELS[version]
    extract = ("--variant=extract", "--skip=check/qemu")
    root = _unpack(suite, f"python-{suite}", *extract, "--architectures=amd64", f"--include={WHEEL_PACKAGES}")
    emulator = ""
    if platform.machine() != "x86_64":
        # bpy 5.3 aborts on the memory map that older versions of qemu report.
        emulator = f'"{_unpack("trixie", "qemu", *extract, "--include=qemu-user")}/usr/bin/qemu-x86_64"'
    site = CACHE / f"bpy-{version}"
    options = ["--python-version", python, "--ignore-requires-python", *WHEEL_PLATFORM]
    pip_install(site, [f"bpy=={version}.*", numpy], options)

    loader = next(path for path in root.rglob("ld-linux-x86-64.so.2") if not path.is_symlink())
    libraries = f"{root}/usr/lib/x86_64-linux-gnu:{root}/lib/x86_64-linux-gnu"
    # A file, because Blender starts sys.executable again to install an extension.
    launcher = CACHE / f"bpy-{version}.sh"
    launcher.write_text(
        "#!/bin/sh\nulimit -c 0\nunset PYTHONDONTWRITEBYTECODE\n"
        '[ "$1" = -I ] && shift  # isolated, Python would not see the variables below\n'
        f'export PYTHONHOME="{root}/usr" PYTHONEXECUTABLE="{launcher}" PYTHONPATH="{site}"\n'
        f'exec {emulator} "{loader}" --library-path "{libraries}" "{root}/usr/bin/python{python}" "$@"\n',
        "utf-8",
    )
    launcher.chmod(0o755)
    return Blender(
        [str(launcher)],
        is_module=True,
        environment={"HUMANGL_EMULATED": "1"} if emulator else {},
        pip_options=WHEEL_PLATFORM,
    )


def _install_tools(packages_by_command: dict[str, str]) -> None:
    missing = [package for command, package in packages_by_command.items() if not shutil.which(command)]
    if missing:
        print(f"Installing {', '.join(missing)} with apt-get.", flush=True)
        _output("apt-get", "update", "-qq")
        _output("apt-get", "install", "-y", "-qq", *missing)


def _unpack(suite: str, name: str, *options: str) -> Path:
    root = CACHE / name
    if root.is_dir():
        return root
    print(f"Unpacking Debian {suite} packages into {root}. This takes about a minute, once.", flush=True)
    _install_tools({"mmdebstrap": "mmdebstrap"})
    _output("apt-get", "update", "-qq")
    mirror = _output("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()[0]
    CACHE.mkdir(parents=True, exist_ok=True)
    apt_settings = CACHE / "apt.conf"
    apt_settings.write_text(_output("apt-config", "dump", "Acquire::Check-Valid-Until"), "utf-8")
    partial = root.with_name(f"{name}.{os.getpid()}")
    keyring = "--keyring=/usr/share/keyrings/debian-archive-keyring.gpg"
    common = ("--quiet", "--format=directory", f"--aptopt={apt_settings}", keyring)
    _output("mmdebstrap", *common, *options, suite, str(partial), mirror)
    return partial.rename(root)


def _output(*command: str) -> str:
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", env=environment)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout
