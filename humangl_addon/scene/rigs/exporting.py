"""Writes figures as .glb or .fbx with Blender's own exporters, from a skinned copy that is then removed."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Context

from ...core.errors import HumanGLError
from ...core.math.arrays import ModelMatrices
from ..animation import timeline
from ..figure import figures
from ..figure.figures import Figure
from . import armatures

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
    recordings = [armatures.record(context, figure) for figure in chosen]
    # An engine plays from time zero, and a scene cannot start below it.
    first = min((recording.frames[0] for recording in recordings if len(recording.frames) > 1), default=1)
    recordings = [_as_clip(recording, 0 if first == 0 else first - 1) for recording in recordings]
    with timeline.preserved(context), ExitStack() as cleanup:
        cleanup.callback(figures.select_only, context, context.selected_objects, context.view_layer.objects.active)
        # By collection, since the user's settings may keep the copies from being selected.
        collection = bpy.data.collections.new(path.stem)
        cleanup.callback(bpy.data.collections.remove, collection)
        context.scene.collection.children.link(collection)
        for recording in recordings:
            cleanup.callback(armatures.remove, armatures.build(context, recording, collection))
        context.scene.frame_start = min(recording.frames[0] for recording in recordings)
        context.scene.frame_end = max(recording.frames[-1] for recording in recordings)
        try:
            getattr(bpy.ops.export_scene, operator)(filepath=str(path), collection=collection.name, **options)
        except RuntimeError as error:
            cause = [line for line in str(error).splitlines() if "Error" in line] or [str(error)]
            raise HumanGLError(f"Blender's exporter failed: {cause[-1]}") from None
    return [warning for recording in recordings for warning in recording.warnings]


def _as_clip(recording: armatures.Recording, delay: int) -> armatures.Recording:
    """The formats keep the T-pose as the rest, so a still pose must travel as a clip."""
    present, played = recording.matrices[:1], recording.matrices[1:]
    if len(played) < 2:
        return replace(recording, frames=range(1, 3), matrices=present[[0, 0, 0]])
    start = recording.frames.start - delay
    # An engine wraps from the last key to time zero, so a loop needs the same pose at both.
    if start <= 1 and _is_loop(played):
        start, played = 0, np.concatenate([played[-1:], played] if start else [played, played[:1]])
    return replace(recording, frames=range(start, start + len(played)), matrices=np.concatenate([present, played]))


def _is_loop(played: ModelMatrices) -> bool:
    """Whether the step from the last frame to the first is like the steps on either side of it."""
    before, seam, after = np.abs(np.diff(played[[-2, -1, 0, 1]], axis=0)).max(axis=(1, 2, 3))
    return len(played) > 3 and bool(1e-6 < seam < 1.5 * max(before, after))
