"""Imports the files that the tests exported into Godot, and plays them there with root motion."""

import json
import shutil
import subprocess
from math import dist
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from . import debian

MAX_DISTANCE = 0.05  # metres
MIN_UPRIGHTNESS = 0.999  # cosine of the body's lean
# Beside NAME.glb or NAME.fbx, NAME.godot.json says which clips must loop, and where root motion must end.
EXPECTATION_SUFFIX = ".godot.json"
# It moves a body as Godot's manual does in its page on AnimationMixer, and prints one line of JSON for each file.
PLAYER = """
extends SceneTree

const STEP = 1.0 / 60

func _initialize():
    await process_frame
    for file in OS.get_cmdline_user_args():
        print("RESULT ", JSON.stringify(play(file)))
    quit()

func play(file):
    var body = load("res://" + file).instantiate()
    root.add_child(body)
    var player = body.find_children("*", "AnimationPlayer")[0]
    var skeleton = body.find_children("*", "Skeleton3D")[0]
    var loops = {}
    for name in player.get_animation_list():
        if name != "RESET":
            loops[name] = player.get_animation(name).loop_mode != Animation.LOOP_NONE
    var clip = loops.keys()[0]
    player.root_motion_track = NodePath(str(body.get_path_to(skeleton)) + ":root")
    player.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_MANUAL
    player.play(clip)
    player.advance(0)
    for step in int(player.get_animation(clip).length / STEP):
        player.advance(STEP)
        body.quaternion *= player.get_root_motion_rotation()
        var turn = player.get_root_motion_rotation_accumulator().inverse() * body.quaternion
        body.position += turn * player.get_root_motion_position()
    var bones = {}
    for bone in skeleton.get_bone_count():
        var place = skeleton.global_transform * skeleton.get_bone_global_pose(bone).origin
        bones[skeleton.get_bone_name(bone)] = [place.x, -place.z, place.y]
    return {"file": file, "loops": loops, "upright": body.basis.y.y, "bones": bones}
"""


def check(files: list[Path]) -> int:
    """Returns the number of files that Godot plays wrongly."""
    files = [file for file in files if file.with_suffix(EXPECTATION_SUFFIX).exists()]
    if not files:
        return 0
    if not (command := find()):
        print("SKIPPED Godot: it is not installed.")
        return 0
    with TemporaryDirectory() as project:
        for file in files:
            shutil.copy(file, project)
        Path(project, "project.godot").write_text("config_version=5\n", "utf-8")
        Path(project, "play.gd").write_text(PLAYER, "utf-8")
        godot = [*command, "--headless", "--path", project]
        subprocess.run([*godot, "--import"], capture_output=True, timeout=600, check=True)
        names = [file.name for file in files]
        played = subprocess.run([*godot, "-s", "play.gd", "--", *names], capture_output=True, text=True, timeout=120)
    results = [json.loads(line[7:]) for line in played.stdout.splitlines() if line.startswith("RESULT ")]
    if len(results) != len(files) or not all(results):
        print(f"Godot failed:\n{played.stdout}{played.stderr}")
        return len(files)
    return sum(not _is_as_expected(file, result) for file, result in zip(files, results))


def find() -> list[str] | None:
    """Returns the command of the Godot on the PATH, or else of Debian's."""
    if installed := shutil.which("godot"):
        return [installed]
    return debian.program("sid", "godot-sid", "godot", "godot") if debian.is_possible() else None


def _is_as_expected(file: Path, result: dict[str, Any]) -> bool:
    expected = json.loads(file.with_suffix(EXPECTATION_SUFFIX).read_text("utf-8"))
    distance = max((dist(result["bones"][bone], place) for bone, place in expected["bones"].items()), default=0)
    print(f"Godot: {file.name} has the clips {result['loops']}, and ends within {100 * distance:.1f} cm of Blender")
    return bool(
        result["loops"] == expected["loops"] and distance < MAX_DISTANCE and result["upright"] > MIN_UPRIGHTNESS
    )
