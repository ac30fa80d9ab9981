"""Writes figures as glTF or FBX with Blender's own exporters, from a skinned copy that is then removed."""

from collections.abc import Callable, Iterator, Sequence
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
from . import armatures
from .recording import Recording, record, with_lengths_times

GLTF = {"export_animation_mode": "ACTIVE_ACTIONS", "use_active_scene": True}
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
            "bake_anim_use_nla_strips": False,
            "bake_anim_simplify_factor": 0,
        },
    ),
}


def export(context: Context, chosen: Sequence[Figure], path: Path, progress: Callable[[float], None]) -> list[str]:
    """Returns warnings. `progress` goes from 0 to 1."""
    if path.suffix.lower() not in EXPORTERS:
        raise HumanGLError(f'"{path.name}" must end in .glb, .gltf or .fbx')
    if not path.parent.is_dir():
        raise HumanGLError(f'There is no folder "{path.parent}"')
    addon, operator, options = EXPORTERS[path.suffix.lower()]
    if addon not in context.preferences.addons:
        raise HumanGLError(f"Turn on Blender's {operator.upper()} format add-on in the preferences first")
    metres, render = units.metres_per_unit(context.scene), context.scene.render
    recordings = [each.scaled(metres) for each in record(context, chosen, lambda done: progress(0.3 * done))]
    # An engine plays from time zero, and a scene cannot start below it.
    first = min((recording.frames[0] for recording in recordings if len(recording.frames) > 1), default=1)
    recordings = [_as_clip(recording, 0 if first == 0 else first - 1) for recording in recordings]
    # The exporters play every frame, so the copies get a scene of their own.
    with timeline.scratch_scene(path.stem) as scene, ExitStack() as cleanup:
        scene.frame_start = min(recording.frames[0] for recording in recordings)
        scene.frame_end = max(recording.frames[-1] for recording in recordings)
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
            copies = armatures.build(context, recordings, scene.collection, lambda done: progress(0.3 + 0.1 * done))
            cleanup.callback(armatures.remove, copies)
            try:
                getattr(bpy.ops.export_scene, operator)(filepath=str(path), **options)
            except RuntimeError as error:
                cause = [line for line in str(error).splitlines() if "Error" in line] or [str(error)]
                raise HumanGLError(f"Blender's exporter failed: {cause[-1]}") from None
    return [warning for recording in recordings for warning in recording.warnings]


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


def _as_clip(recording: Recording, delay: int) -> Recording:
    """The formats keep the T-pose as the rest, so a still pose must travel as a clip."""
    present, played = recording.matrices[:1], recording.matrices[1:]
    if len(played) < 2:
        return replace(recording, frames=range(1, 3), matrices=present[[0, 0, 0]])
    start = recording.frames.start - delay
    # An engine wraps from the last key to time zero, so a loop needs the same pose at both.
    if start <= 1 and _is_loop(with_lengths_times(played, 1 / recording.size)):
        start, played = 0, np.concatenate([played[-1:], played] if start else [played, played[:1]])
    return replace(recording, frames=range(start, start + len(played)), matrices=np.concatenate([present, played]))


def _is_loop(played: ModelMatrices) -> bool:
    """Whether the step from the last frame to the first is like the steps on either side of it."""
    before, seam, after = np.abs(np.diff(played[[-2, -1, 0, 1]], axis=0)).max(axis=(1, 2, 3))
    return len(played) > 3 and bool(1e-6 < seam < 1.5 * max(before, after))
