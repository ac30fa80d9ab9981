"""Writes figures as glTF or FBX with Blender's own exporters, from a skinned copy that is then removed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Context

from ...core.errors import HumanGLError
from ...core.math.arrays import ModelMatrices
from .. import units
from ..animation import timeline
from ..figure.figures import Figure
from . import armature_building
from .figure_recording import Recording, record, record_loops, with_lengths_times

GLTF = {"use_active_scene": True}
# For each ending: the add-on, its operator and our settings.
EXPORTERS: dict[str, tuple[str, str, dict[str, Any]]] = {
    ".glb": ("io_scene_gltf2", "gltf", {"export_format": "GLB", **GLTF}),
    ".gltf": ("io_scene_gltf2", "gltf", {"export_format": "GLTF_SEPARATE", **GLTF}),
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


def export(
    context: Context, chosen: Sequence[Figure], path: Path, loops: Mapping[str, str], progress: Callable[[float], None]
) -> list[str]:
    """Returns warnings. `loops` has a motion for each clip's name; with none, the figures' own motion is the clip."""
    if loops and len(chosen) > 1:
        raise HumanGLError(f"A set of clips is for one figure, and {len(chosen)} are selected")
    if path.suffix.lower() not in EXPORTERS:
        raise HumanGLError(f'"{path.name}" must end in .glb, .gltf or .fbx')
    if not path.parent.is_dir():
        raise HumanGLError(f'There is no folder "{path.parent}"')
    addon, operator, options = EXPORTERS[path.suffix.lower()]
    if addon not in context.preferences.addons:
        raise HumanGLError(f"Turn on Blender's {operator.upper()} format add-on in the preferences first")
    metres, render = units.metres_per_unit(context.scene), context.scene.render
    if loops:
        recordings = [each.scaled(metres) for each in record_loops(context, chosen[0], list(loops.values()))]
        clip_sets = [dict(zip(loops, recordings))]
    else:
        recordings = [each.scaled(metres) for each in record(context, chosen, lambda done: progress(0.3 * done))]
        # An engine plays from time zero.
        first = min((recording.frames[0] for recording in recordings if len(recording.frames) > 1), default=0)
        recordings = [_as_clip(recording, first) for recording in recordings]
        clip_sets = [{path.stem: recording} for recording in recordings]
    options = {**options, **_clip_options(operator, path.stem, bool(loops))}
    # The exporters play every frame, so the copies get a scene of their own.
    with timeline.scratch_scene(path.stem) as scene, ExitStack() as cleanup:
        scene.frame_start, scene.frame_end = 0, max(recording.frames[-1] for recording in recordings)
        # An .fbx loads in the pose of the current frame, and before its strips a copy is at rest.
        scene.frame_set(-1)
        scene.render.fps, scene.render.fps_base = render.fps, render.fps_base
        if operator == "gltf":
            # Its exporter multiplies by the base where it should divide.
            scene.render.fps_base = 1 / render.fps_base
            cleanup.enter_context(_window_preserved(context))
        if options.get("export_format") == "GLTF_SEPARATE":
            # Beside the file, they could overwrite the pictures that they were made from.
            textures = path.with_name(f"{path.stem}_textures")
            options = {**options, "export_texture_dir": textures.name}
            if not textures.exists():
                cleanup.callback(_remove_if_empty, textures)
        with context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            copies = list(armature_building.at_rest(context, recordings[: len(clip_sets)], scene.collection))
            cleanup.callback(armature_building.remove, copies)
            for number, (copy, clips) in enumerate(zip(copies, clip_sets)):
                armature_building.key_clips(copy.armature, clips, as_strips=bool(loops) or operator == "fbx")
                progress(0.3 + 0.1 * number / len(copies))
            try:
                getattr(bpy.ops.export_scene, operator)(filepath=str(path), **options)
            except RuntimeError as error:
                cause = [line for line in str(error).splitlines() if "Error" in line] or [str(error)]
                raise HumanGLError(f"Blender's exporter failed: {cause[-1]}") from None
    return list(dict.fromkeys(warning for recording in recordings for warning in recording.warnings))


def _clip_options(operator: str, name: str, is_set: bool) -> dict[str, Any]:
    """A clip for each track of a set, or else one for all the figures. An .fbx names that after the scene."""
    if operator == "fbx":
        return {"bake_anim_use_nla_strips": is_set}
    if is_set:
        return {"export_animation_mode": "NLA_TRACKS"}
    return {"export_animation_mode": "ACTIVE_ACTIONS", "export_nla_strips_merged_animation_name": name}


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _window_preserved(context: Context) -> Iterator[None]:
    """The glTF exporter shows its scene in the window, which ends camera views. Coming back plays the keys."""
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
    """With `first` as frame 0. The formats keep the T-pose as the rest, so a still pose must travel as a clip."""
    present, played = recording.matrices[:1], recording.matrices[1:]
    if len(played) < 2:
        return replace(recording, frames=range(2), matrices=present[[0, 0, 0]])
    wait = recording.frames.start - first
    # An engine wraps from the last key to time zero, so a loop needs the same pose at both.
    if not wait and _is_loop(with_lengths_times(played, 1 / recording.size)):
        played = np.concatenate([played, played[:1]])
    played = np.concatenate([played[:1].repeat(wait, axis=0), played])
    return replace(recording, frames=range(len(played)), matrices=np.concatenate([present, played]))


def _is_loop(played: ModelMatrices) -> bool:
    """Whether the step from the last frame to the first is like the steps on either side of it."""
    before, seam, after = np.abs(np.diff(played[[-2, -1, 0, 1]], axis=0)).max(axis=(1, 2, 3))
    return len(played) > 3 and bool(1e-6 < seam < 1.5 * max(before, after))
