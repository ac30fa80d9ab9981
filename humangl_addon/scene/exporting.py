"""Writes figures as .glb or .fbx with Blender's own exporters, from a skinned copy that is then removed."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Context

from ..core.errors import HumanGLError
from . import armatures, figures, timeline
from .figures import Figure

# For each ending: the add-on, its operator and our settings.
EXPORTERS: dict[str, tuple[str, str, dict[str, Any]]] = {
    ".glb": (
        "io_scene_gltf2",
        "gltf",
        {"export_format": "GLB", "export_animation_mode": "ACTIVE_ACTIONS", "use_active_scene": True},
    ),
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


def export(context: Context, chosen: Sequence[Figure], path: Path) -> list[str]:
    """Returns warnings."""
    if path.suffix.lower() not in EXPORTERS:
        raise HumanGLError(f'"{path.name}" must end in .glb or .fbx')
    if not path.parent.is_dir():
        raise HumanGLError(f'There is no folder "{path.parent}"')
    addon, operator, options = EXPORTERS[path.suffix.lower()]
    if addon not in context.preferences.addons:
        raise HumanGLError(f"Turn on Blender's {operator.upper()} format add-on in the preferences first")
    recordings = [_as_clip(armatures.record(context, figure), context.scene.frame_current) for figure in chosen]
    # An engine plays from time zero, and a scene cannot start below it.
    first = min(recording.frames[0] for recording in recordings)
    delay = 0 if first == 0 else first - 1
    recordings = [replace(r, frames=range(r.frames.start - delay, r.frames.stop - delay)) for r in recordings]
    with timeline.preserved(context), ExitStack() as cleanup:
        cleanup.callback(figures.select_only, context, context.selected_objects, context.view_layer.objects.active)
        copies = []
        for recording in recordings:
            copies.append(armatures.build(context, recording))
            cleanup.callback(armatures.remove, copies[-1])
        figures.select_only(context, [obj for copy in copies for obj in (copy.armature, copy.mesh)], copies[0].armature)
        context.scene.frame_start = min(recording.frames[0] for recording in recordings)
        context.scene.frame_end = max(recording.frames[-1] for recording in recordings)
        try:
            getattr(bpy.ops.export_scene, operator)(filepath=str(path), use_selection=True, **options)
        except RuntimeError as error:
            cause = [line for line in str(error).splitlines() if "Error" in line] or [str(error)]
            raise HumanGLError(f"Blender's exporter failed: {cause[-1]}") from None
    return [warning for recording in recordings for warning in recording.warnings]


def _as_clip(recording: armatures.Recording, frame: int) -> armatures.Recording:
    """The formats keep the T-pose as the rest, so a still pose must travel as a clip."""
    if len(recording.frames) > 1:
        return recording
    return replace(recording, frames=range(frame, frame + 2), matrices=recording.matrices[[0, 0, 0]])
