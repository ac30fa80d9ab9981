"""Putting 1,000 frames on a character, against Blender's bake of Copy Rotation constraints."""

import sys
from pathlib import Path

import bpy

from .. import stage
from . import milliseconds, target

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "tests"))
from random_rigs import Rig

FRAMES = 1000


def main(_arguments: list[str]) -> int:
    for preset, source in (("ADULT", "keys"), ("MANNEQUIN", "keys"), ("MANNEQUIN", "beats")):
        compare(preset, source)
    return 0


def compare(preset: str, source: str) -> None:
    stage.clear()
    rig = Rig()
    armature, root = rig.armature(), stage.add(preset=preset)
    if source == "keys":
        bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=FRAMES)
    else:
        bpy.context.scene.collection.objects.link(mark := bpy.data.objects.new("Mark", None))
        mark.location = (0, -50, 0)
        bpy.ops.humangl.add_beat(kind="WALK", target="Mark", seconds=(FRAMES - 1) / bpy.context.scene.render.fps)
    ours = milliseconds(lambda: bpy.ops.humangl.apply_to_armature(target=armature.name), 5)

    # The peer has the least to do: only the rotations, and only of the bones that follow a part.
    armature.animation_data_clear()
    followed = {rig.name_of(part): joint for part, joint in stage.joints(root).items() if part in rig.bones}
    for bone in armature.pose.bones:
        (bone if hasattr(bone, "select") else bone.bone).select = bone.name in followed
        if bone.name in followed:
            bone.constraints.new("COPY_ROTATION").target = followed[bone.name]
    stage.select(armature)
    bpy.ops.object.mode_set(mode="POSE")
    options = {"visual_keying": True, "bake_types": {"POSE"}, "channel_types": {"ROTATION"}}
    theirs = milliseconds(lambda: bpy.ops.nla.bake(frame_start=1, frame_end=FRAMES, **options), 1)
    bpy.ops.object.mode_set(mode="OBJECT")
    print(f"{preset.title()}, from {source}: {ours:.0f} ms with matching; Blender's bake {theirs:.0f} ms")
    target(f"{theirs / ours:.1f}x as fast (10x or more)", theirs >= 10 * ours)
