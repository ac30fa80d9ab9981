"""Writes figures as glTF or FBX with Blender's own exporters, from a skinned copy that is then removed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object

from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.channels import compose
from .. import units
from ..animation import timeline
from ..figure.figures import Figure
from . import armature_building
from .figure_recording import record, record_loops
from .recording import Recording, scale_translations

# These are fractions of the progress bar. Blender's exporter takes the rest.
RECORDING_PROGRESS = 0.3
KEYING_PROGRESS = 0.1
# A motion is a loop if the jump from its last frame to its first is under this multiple of the steps beside it.
MAX_LOOP_SEAM_RATIO = 1.5

GLTF_OPTIONS = {"use_active_scene": True}
# For each file extension, this gives the exporter's add-on, its operator and our settings.
EXPORTERS: dict[str, tuple[str, str, dict[str, Any]]] = {
    ".glb": ("io_scene_gltf2", "gltf", {"export_format": "GLB", **GLTF_OPTIONS}),
    ".gltf": ("io_scene_gltf2", "gltf", {"export_format": "GLTF_SEPARATE", **GLTF_OPTIONS}),
    ".fbx": (
        "io_scene_fbx",
        "fbx",
        {
            "add_leaf_bones": False,
            "apply_scale_options": "FBX_SCALE_ALL",
            "bake_anim_use_all_actions": False,
            "bake_anim_simplify_factor": 0,
        },
    ),
}
# The FBX exporter turns each top object from Z up to Y up. An armature that has these axes ends with no rotation.
Y_UP_AXES = compose(np.zeros(3), rot.between(rot.Y, rot.Z), np.ones(3))
# Blender's FBX importer connects a bone to a parent that points exactly at it, and then loses that bone's location.
FBX_BONE_TILT = rot.about((1, 0, 1), 3e-5)

# Godot makes a clip loop if its name ends with this, and then removes the ending.
GODOT_LOOP_SUFFIX = "-loop"
ONE_TIME_MOTIONS = ("JUMP",)
# Unreal makes an extra root bone of the armature's object, unless that object has this name, in any letter case.
# See `FFbxImporter::GetRootSkeleton` in its source.
UNREAL_ARMATURE_NAME = "Armature"


def export(
    context: Context,
    chosen: Sequence[Figure],
    path: Path,
    loops: Mapping[str, str],
    engine: str,
    progress: Callable[[float], None],
) -> list[str]:
    """Writes the file and returns any warnings.

    `loops` maps each clip's name to a motion. If it is empty, the figures' own motion is the only clip.
    """
    if loops and len(chosen) > 1:
        raise HumanGLError(f"A set of clips is for one figure, and {len(chosen)} are selected: select only one")
    if path.suffix.lower() not in EXPORTERS:
        raise HumanGLError(f'"{path.name}" must end in .glb, .gltf or .fbx')
    if not path.parent.is_dir():
        raise HumanGLError(f'There is no folder "{path.parent}": create it, or choose another')
    addon, operator, options = EXPORTERS[path.suffix.lower()]
    if addon not in context.preferences.addons:
        raise HumanGLError(f"Turn on Blender's {operator.upper()} format add-on in the preferences first")
    suffix, render = GODOT_LOOP_SUFFIX * (engine == "GODOT"), context.scene.render
    if loops:
        recordings = record_loops(context, chosen[0], list(loops.values()))
        names = [name + suffix * (motion not in ONE_TIME_MOTIONS) for name, motion in loops.items()]
    else:
        recordings = record(context, chosen, lambda done: progress(RECORDING_PROGRESS * done))
        # A game engine plays a clip from time zero.
        first = min((recording.frames[0] for recording in recordings if len(recording.frames) > 1), default=0)
        names = [path.stem.removesuffix(suffix) + suffix if all(map(_is_loop, recordings)) else path.stem]
        recordings = [_as_clip(recording, first) for recording in recordings]
    recordings = [each.scaled(units.metres_per_unit(context.scene)) for each in recordings]
    if len(chosen) == 1:
        recordings = [each.at_the_origin() for each in recordings]
    if operator == "fbx":
        recordings = [_for_fbx(each) for each in recordings]
    clip_sets = [dict(zip(names, recordings))] if loops else [{names[0]: recording} for recording in recordings]
    options = {**options, **_clip_options(operator, names[0], bool(loops))}
    # The exporters play every frame, so the copies get a scene of their own.
    with timeline.scratch_scene(names[0]) as scene, ExitStack() as cleanup:
        scene.frame_start, scene.frame_end = 0, max(recording.frames[-1] for recording in recordings)
        # An .fbx loads in the pose of the current frame. Before frame 0, the copies are in their rest pose.
        scene.frame_set(-1)
        scene.render.fps, scene.render.fps_base = render.fps, render.fps_base
        if operator == "gltf":
            # Invert `fps_base`, because the glTF exporter multiplies by it instead of dividing.
            scene.render.fps_base = 1 / render.fps_base
            cleanup.enter_context(_window_preserved(context))
        if options.get("export_format") == "GLTF_SEPARATE":
            # The textures get their own folder, or they could overwrite the images that they were made from.
            textures = path.with_name(f"{path.stem}_textures")
            options = {**options, "export_texture_dir": textures.name}
            if not textures.exists():
                cleanup.callback(_remove_if_empty, textures)
        with context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            copies = list(armature_building.at_rest(context, recordings[: len(clip_sets)], scene.collection))
            cleanup.callback(armature_building.remove, copies)
            for number, (copy, clips) in enumerate(zip(copies, clip_sets)):
                if engine == "UNREAL":
                    _name_for_unreal(copy.armature)
                armature_building.key_clips(copy.armature, clips, as_strips=bool(loops) or operator == "fbx")
                progress(RECORDING_PROGRESS + KEYING_PROGRESS * number / len(copies))
            try:
                getattr(bpy.ops.export_scene, operator)(filepath=str(path), **options)
            except RuntimeError as error:
                cause = [line for line in str(error).splitlines() if "Error" in line] or [str(error)]
                raise HumanGLError(f"Blender's exporter failed: {cause[-1]}") from None
    return list(dict.fromkeys(warning for recording in recordings for warning in recording.warnings))


def _clip_options(operator: str, name: str, is_set: bool) -> dict[str, Any]:
    """Returns the exporter options for one clip per NLA track, or else for one clip with all the figures.

    The FBX exporter names a single clip after the scene.
    """
    if operator == "fbx":
        return {"bake_anim_use_nla_strips": is_set}
    if is_set:
        return {"export_animation_mode": "NLA_TRACKS"}
    return {"export_animation_mode": "ACTIVE_ACTIONS", "export_nla_strips_merged_animation_name": name}


def _for_fbx(recording: Recording) -> Recording:
    bones = [replace(bone, turn=rot.multiply(bone.turn, FBX_BONE_TILT)) for bone in recording.bones]
    return replace(recording, bones=bones).with_axes(Y_UP_AXES)


def _name_for_unreal(armature: Object) -> None:
    """Chooses a letter case that no other object has, so that none of the user's objects is renamed."""
    letters = ((letter, letter.swapcase()) for letter in UNREAL_ARMATURE_NAME)
    spellings = map("".join, product(*letters))
    armature.name = next((name for name in spellings if name not in bpy.data.objects), armature.name)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _window_preserved(context: Context) -> Iterator[None]:
    """Restores the window after a glTF export.

    The exporter shows its scene in the window, which ends any camera view. Switching back evaluates the keys, which
    would discard poses that are not keyed.
    """
    window = context.window
    scene, layer = window.scene, window.view_layer
    areas = [area for each in context.window_manager.windows for area in each.screen.areas]
    spaces: list[Any] = [space for area in areas for space in area.spaces if space.type == "VIEW_3D"]
    views = [view for space in spaces for view in (space.region_3d, *space.region_quadviews) if view]
    saved = [(space, "camera", space.camera) for space in spaces]
    saved += [(view, "view_perspective", view.view_perspective) for view in views]
    with timeline.unkeyed_poses_kept(context):
        try:
            yield
        finally:
            window.scene = scene
            window.view_layer = layer
            for owner, name, value in saved:
                if getattr(owner, name) != value:
                    setattr(owner, name, value)


def _as_clip(recording: Recording, first: int) -> Recording:
    """Shifts the recording so that `first` is frame 0.

    A still pose becomes a clip of two frames, because the file's rest pose is always the T-pose.
    """
    present, played = recording.matrices[:1], recording.matrices[1:]
    if len(played) < 2:
        return replace(recording, frames=range(2), matrices=present[[0, 0, 0]])
    delay = recording.frames.start - first
    # A game engine jumps from the last key to time zero, so a loop needs the same pose at both.
    if not delay and _is_loop(recording):
        played = np.concatenate([played, played[:1]])
    played = np.concatenate([played[:1].repeat(delay, axis=0), played])
    return replace(recording, frames=range(len(played)), matrices=np.concatenate([present, played]))


def _is_loop(recording: Recording) -> bool:
    """Returns whether the step from the last frame to the first is like the steps on either side of it."""
    if len(recording.frames) <= 3:
        return False
    played = scale_translations(recording.matrices[1:], 1 / recording.size)
    before, seam, after = np.abs(np.diff(played[[-2, -1, 0, 1]], axis=0)).max(axis=(1, 2, 3))
    return bool(1e-6 < seam < MAX_LOOP_SEAM_RATIO * max(before, after))
