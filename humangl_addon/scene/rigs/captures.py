"""Records an armature as a capture, and keys a capture on figures."""

from collections.abc import Callable, Sequence

import numpy as np
from bpy.types import Context, Object

from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.arrays import Indices, Signal, WorldMatrices
from ...core.motion import splicing
from ...core.motion.footing import legs_of
from ...core.motion.transition import Entry
from ...core.rigs.actor_motion import ActorMotion
from ...core.rigs.capture import MOST_DEPTH, MOST_JOINTS, Capture, Frames, neighbours
from ...core.rigs.fitting import fit
from ..animation import animating, keyed_poses, keys, timeline
from ..figure import figures
from ..pose.posing import Poser

MOST_BONE_FRAMES = 10_000_000


def record(context: Context, armature: Object, progress: Callable[[float], None]) -> Capture:
    """As Blender plays it, constraints and all. `progress` goes from 0 to 1."""
    if armature.type != "ARMATURE":
        raise HumanGLError(f'"{armature.name}" is not an armature')
    if getattr(armature.data, "pose_position", "") == "REST":
        raise HumanGLError(f'"{armature.name}" is in Rest Position: switch it to Pose Position')
    if not figures.is_evaluated(armature):
        raise HumanGLError(f'"{armature.name}" is disabled or not in this scene, so Blender does not play it')
    frames, all_bones = timeline.animated_frames(context.scene, [armature]), armature.pose.bones
    if not frames:
        raise HumanGLError(f'"{armature.name}" has no animation')
    if not 0 < len(all_bones) <= MOST_JOINTS or any(len(bone.parent_recursive) >= MOST_DEPTH for bone in all_bones):
        raise HumanGLError(f'"{armature.name}" must have 1 to {MOST_JOINTS:,} bones, at most {MOST_DEPTH} deep')
    animating.require_size(len(frames), 1)
    if len(frames) * len(all_bones) > MOST_BONE_FRAMES:
        raise HumanGLError(f"Bones times frames may be at most {MOST_BONE_FRAMES:,}")

    worlds = np.tile(np.eye(4, dtype=np.float32), (len(frames), len(all_bones) + 1, 1, 1))
    with timeline.playback(context, [armature]) as play:
        for number, frame in enumerate(frames):
            (played,) = play(frame)
            played.pose.bones.foreach_get("matrix", worlds[number, :-1].ravel())
            worlds[number] = np.array(played.matrix_world) @ worlds[number].swapaxes(1, 2)
            progress(number / len(frames))
    if not np.isfinite(worlds).all():
        raise HumanGLError(f'"{armature.name}" has a pose that is not finite')

    # A control rig shows the body in its deforming bones, and in those that carry them.
    deforming = [bone for bone in all_bones if bone.bone.use_deform]
    kept = (
        {each for bone in deforming for each in (bone, *bone.parent_recursive)} if len(deforming) >= 12 else all_bones
    )
    bones = sorted(kept, key=lambda bone: (len(bone.parent_recursive), bone.name))
    # As in a BVH file, there is one root, which is the object, and each last bone has a tip.
    with_children = {bone.parent for bone in bones}
    last = [bone for bone in bones if bone not in with_children]
    rows = np.array([-1] + [all_bones.find(bone.name) for bone in bones + last])
    points = np.array([(0, 0, 0, 1)] * (1 + len(bones)) + [(0, bone.bone.length, 0, 1) for bone in last], float)
    joints = {None: 0} | {bone: number for number, bone in enumerate(bones, 1)}

    def frames_of(matrices: WorldMatrices, wanted: Indices) -> Frames:
        chosen = matrices[:, rows[wanted]].astype(float)
        return Frames(rot.transform(chosen, points[wanted])[..., :3], rot.nearest_rotation(chosen[..., :3, :3]))

    def sample(at: Signal, wanted: Sequence[int]) -> Frames:
        # Each of the armature's frames is one of the scene's, so there is nothing between them to find.
        return frames_of(worlds[neighbours(at.round(), len(frames))[0]], np.array(wanted))

    rest = np.array([[*(armature.matrix_world @ bone.bone.matrix_local for bone in all_bones), armature.matrix_world]])
    return Capture(
        [f"{armature.name} (object)", *(bone.name for bone in bones), *(f"{bone.name} End" for bone in last)],
        [-1, *(joints[bone.parent] for bone in bones), *(joints[bone] for bone in last)],
        [False] * (1 + len(bones)) + [True] * len(last),
        1 / keys.frame_rate(context.scene),
        len(frames),
        frames_of(rest, np.arange(len(rows))),
        sample,
    )


def key(motion: ActorMotion, poser: Poser, first_frame: int, travels: bool) -> tuple[int, list[str]]:
    """From the root, or from where earlier keys left the figure. Returns how many keys were replaced, and warnings."""
    start, heading = np.zeros(3), 0.0
    if anchor := keyed_poses.anchor_for(poser, first_frame, motion.fps):
        entry = Entry.after(legs_of(poser.skeleton), anchor.last_two, 1 / motion.fps)
        start, heading = entry.hips, entry.heading
    clip, warnings = fit(motion, poser.skeleton, start, heading, travels), list[str]()
    if anchor:
        earlier = splicing.Neighbour(anchor.last_two, first_frame - anchor.frame)
        clip, warnings = splicing.from_earlier(poser.skeleton, clip, earlier, motion.fps)
    clip, more = keyed_poses.into_later_keys(poser, clip, first_frame, motion.fps)
    return poser.key_clip(clip, first_frame), warnings + more
