"""Records an armature as a capture, and keys a capture on figures."""

from collections.abc import Callable

import numpy as np
from bpy.types import Context, Object

from ...core.actions.layers import splicing
from ...core.actions.layers.joining import Entry
from ...core.errors import HumanGLError
from ...core.locomotion.performer import Performer
from ...core.locomotion.stage import Stage
from ...core.retarget.actor_motion import ActorMotion
from ...core.retarget.capture import Capture
from ...core.retarget.retarget_to_figure import fit
from ...core.world.world import World
from ..animation import timeline
from ..figure import figures
from ..keying import keyed_motion
from ..pose import bake_checks
from ..pose.posing import Poser
from . import armature_reading

MAX_BONE_FRAMES = 10_000_000  # bones times frames


def record(context: Context, armature: Object, progress: Callable[[float], None]) -> Capture:
    """Records the armature as Blender plays it, including its constraints. `progress` is called with 0 to 1."""
    armature_reading.require_readable(armature)
    if getattr(armature.data, "pose_position", "") == "REST":
        raise HumanGLError(f'"{armature.name}" is in Rest Position: switch it to Pose Position')
    if not figures.is_evaluated(armature):
        raise HumanGLError(f'"{armature.name}" is disabled or not in this scene: enable it, or link it to the scene')
    frames, all_bones = timeline.animated_frames(context.scene, [armature]), armature.pose.bones
    if not frames:
        raise HumanGLError(f'"{armature.name}" has no animation: give it an action first')
    bake_checks.require_frame_budget(len(frames), 1)
    if len(frames) * len(all_bones) > MAX_BONE_FRAMES:
        raise HumanGLError(
            f"The animation is too large: shorten it, so that bones times frames is at most {MAX_BONE_FRAMES:,}"
        )

    worlds = np.tile(np.eye(4, dtype=np.float32), (len(frames), len(all_bones) + 1, 1, 1))
    with timeline.playback(context, [armature]) as play:
        for number, frame in enumerate(frames):
            (played,) = play(frame)
            played.pose.bones.foreach_get("matrix", worlds[number, :-1].ravel())
            worlds[number] = np.array(played.matrix_world) @ worlds[number].swapaxes(1, 2)
            progress(number / len(frames))
    if not np.isfinite(worlds).all():
        raise HumanGLError(f'"{armature.name}" has a pose that is not finite: check its keys, drivers and constraints')

    return armature_reading.as_capture(armature, worlds, 1 / timeline.frame_rate(context.scene))


def key(motion: ActorMotion, poser: Poser, first_frame: int, travels: bool) -> tuple[int, list[str]]:
    """Keys the motion on a figure, and returns the number of keys that were replaced and any warnings.

    The motion starts at the root, or where earlier keys left the figure.
    """
    start, heading = np.zeros(3), 0.0
    if anchor := keyed_motion.earlier_keys_of(poser, first_frame, motion.fps):
        entry = Entry.after(Stage(Performer(poser.skeleton), World(), motion.fps), anchor.last_two)
        start, heading = entry.hips, entry.heading
    clip, warnings = fit(motion, poser.skeleton, start, heading, travels), list[str]()
    if anchor:
        earlier = splicing.NeighbouringKeys(anchor.last_two, first_frame - anchor.frame)
        clip, warnings = splicing.join_to_earlier_keys(poser.skeleton, clip, earlier, motion.fps)
    clip, more = keyed_motion.into_later_keys(poser, clip, first_frame, motion.fps)
    return poser.key_clip(clip, first_frame), warnings + more
