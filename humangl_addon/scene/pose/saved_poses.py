"""Stores the user's own poses. They are kept with Blender's presets, so they survive an update or an uninstall."""

import hashlib
import re
from pathlib import Path

import bpy

from ...core.errors import HumanGLError
from ...core.pose import pose_files
from ...core.pose.library import LIBRARY, PAIRS, key_for
from ...core.pose.pair_poses import PairPose
from ...core.pose.stored_poses import StoredPose

MAX_NAME_LENGTH = 60  # characters


def folder() -> Path:
    return Path(bpy.utils.user_resource("SCRIPTS", path="presets/humangl/poses"))


def files() -> list[Path]:
    return sorted(path for path in folder().glob("*") if path.suffix.lower() == ".json")


def read(path: Path) -> StoredPose:
    try:
        with path.open("rb") as file:
            return pose_files.from_bytes(file.read(pose_files.MAX_BYTES + 1))
    except (HumanGLError, OSError) as error:
        raise HumanGLError(f'Cannot read the pose in "{path.name}": {error}') from None


def find(name: str) -> StoredPose:
    """Finds a pose by a built-in pose's identifier or name, or by a saved pose's name or file name.

    If a built-in pose has been given the name of an older saved pose, the saved pose wins.
    """
    if _is_built_in(name):
        return LIBRARY[key_for(name)]
    return read(_require_file(name))


def find_pair(name: str) -> PairPose | None:
    """Finds a built-in pose for two. A saved pose with the same name wins, as in `find`."""
    return PAIRS.get(name) or (None if _file_of(name) else PAIRS.get(key_for(name)))


def save(pose: StoredPose, overwrite: bool) -> None:
    if len(pose.name) > MAX_NAME_LENGTH or not pose_files.is_valid_name(pose.name):
        raise HumanGLError(f"Give the pose a name of 1 to {MAX_NAME_LENGTH} characters")
    path = _file_of(pose.name)
    if key_for(pose.name) in LIBRARY | PAIRS and not path:
        raise HumanGLError(f'"{pose.name}" is one of the built-in poses: choose another name')
    if path and not overwrite:
        raise HumanGLError(f'You have a pose called "{pose.name}" already: choose another name, or turn on Overwrite')
    # The substitution makes the file name safe, and the hash makes it unique.
    stem = re.sub(r"\W+", "_", pose.name, flags=re.ASCII) + "-" + hashlib.sha256(pose.name.encode()).hexdigest()[:8]
    path = path or folder() / f"{stem}.json"
    try:
        folder().mkdir(parents=True, exist_ok=True)
        # A temporary file is written first, so that a full disk does not destroy the old pose.
        draft = path.with_suffix(".draft")
        draft.write_text(pose_files.to_text(pose), encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        raise HumanGLError(f"Cannot save the pose: {error}") from None


def remove(name: str) -> None:
    if _is_built_in(name):
        raise HumanGLError("The built-in poses cannot be deleted")
    try:
        _require_file(name).unlink()
    except OSError as error:
        raise HumanGLError(f"Cannot delete the pose: {error}") from None


def _is_built_in(name: str) -> bool:
    return name in LIBRARY or (key_for(name) in LIBRARY and not _file_of(name))


def _require_file(name: str) -> Path:
    if path := _file_of(name):
        return path
    raise HumanGLError(f'There is no pose called "{name}": choose one from the pose library')


def _file_of(name: str) -> Path | None:
    for path in files():
        if path.name == name or name_in(path).casefold() == name.strip().casefold():
            return path
    return None


def name_in(path: Path) -> str:
    """Returns the pose's name. A damaged file gives its file name, so that the user can pick it and see the error."""
    try:
        return read(path).name
    except HumanGLError:
        return path.name
