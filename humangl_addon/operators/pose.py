"""Operators that set a whole pose, or a part of one."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty
from bpy.types import Context, Event

from ..core.anim.pose import Pose
from ..core.body.body import Region
from ..core.body.humanoid import LEFT, RIGHT
from ..core.errors import HumanGLError
from ..core.math import rotations as rot
from ..core.pose import head_aiming, partial_poses, stored_poses
from ..core.pose.stored_poses import StoredPose
from ..scene.animation import rotation_modes
from ..scene.figure import figures
from ..scene.figure_editing import placing
from ..scene.keying import pose_keys
from ..scene.pose import saved_poses
from ..scene.pose.drop_to_floor import RestingSurfaces
from ..scene.pose.posing import Poser
from .base import FigureOperator, SceneOperator, Status, progress

# Enough figures to hide the cost of a call to numpy, and few enough to stay in the cache.
BATCH = 128
Item = TypeVar("Item")
# It outlives the file, so that a pose can be pasted into another.
_clipboard: list[StoredPose] = []


def posers(context: Context, report: Callable[[float], None]) -> list[Poser]:
    """The progress goes from 0 to 1."""
    return [Poser(figure) for figure in _counted(figures.selected(context), report)]


def _counted(items: Sequence[Item], report: Callable[[float], None], start: int = 0) -> Iterator[Item]:
    for number, item in enumerate(items):
        report(start + number / len(items))
        yield item


def repose(context: Context, pose_for: Callable[[Poser], Pose], is_whole: bool = False) -> None:
    repose_in_batches(context, lambda batch: list(map(pose_for, batch)), is_whole)


def repose_in_batches(context: Context, poses_for: Callable[[list[Poser]], list[Pose]], is_whole: bool) -> None:
    """Works out every figure's pose before it changes any. The figures of a batch have the same body."""
    with progress(context, 3) as report:
        by_body = defaultdict(list)
        for poser in posers(context, report):
            by_body[poser.skeleton.body].append(poser)
        batches = [alike[at : at + BATCH] for alike in by_body.values() for at in range(0, len(alike), BATCH)]
        posed = [pair for batch in _counted(batches, report, 1) for pair in zip(batch, poses_for(batch))]
        for poser, pose in _counted(posed, report, 2):
            poser.write(pose)
            poser.commit(context, is_whole)


def apply_stored(context: Context, stored: StoredPose, region: Region = Region.WHOLE_BODY, amount: float = 1) -> None:
    ground = RestingSurfaces(context)

    def fitted(batch: list[Poser]) -> list[Pose]:
        skeletons, befores = [poser.skeleton for poser in batch], [poser.start for poser in batch]
        wholes = ground.rested(stored, batch, stored_poses.fit_all(stored, skeletons, befores))
        return partial_poses.applied(skeletons, befores, wholes, region, amount)

    repose_in_batches(context, fitted, is_whole=region is Region.WHOLE_BODY)


def current_pose(context: Context, name: str) -> StoredPose:
    """Of the active figure, if it is among the selected."""
    selected = figures.selected(context)
    active = figures.root_of(context.view_layer.objects.active)
    poser = Poser(next((figure for figure in selected if figure.root == active), selected[0]))
    level = poser.skeleton.lowest(poser.start) - RestingSurfaces(context).gaps([poser], [poser.start])[0]
    return stored_poses.store(name, poser.skeleton, poser.start.moved(-level * rot.Z))


class HUMANGL_OT_apply_pose(FigureOperator):
    bl_idname = "humangl.apply_pose"
    bl_label = "Apply Pose"
    bl_description = "Put the selected figures in this pose. Their keys stay"

    pose: StringProperty(name="Pose", default="STAND", options={"HIDDEN"})
    region: EnumProperty(
        name="Region",
        description="The part of the body that takes the pose",
        items=[(region.name, region.name.replace("_", " ").title(), "") for region in Region],
        options={"SKIP_SAVE"},
    )
    blend: FloatProperty(
        name="Blend",
        description="How far to go from the present pose to this one",
        default=1,
        min=0,
        max=1,
        subtype="FACTOR",
        options={"SKIP_SAVE"},
    )

    def run(self, context: Context) -> None:
        if not np.isfinite(self.blend):
            raise HumanGLError("The blend must be a number from 0 to 1")
        apply_stored(context, saved_poses.find(self.pose), Region[self.region], self.blend)


class HUMANGL_OT_save_pose(FigureOperator):
    bl_idname = "humangl.save_pose"
    bl_label = "Save Pose"
    bl_description = "Add the figure's pose to your library, for use in any file"
    bl_options = set()

    name: StringProperty(name="Name", default="My Pose")
    overwrite: BoolProperty(name="Overwrite", description="Replace your pose of the same name", options={"SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> Status:
        return set(context.window_manager.invoke_props_dialog(self))

    def run(self, context: Context) -> None:
        saved_poses.save(current_pose(context, self.name.strip()), self.overwrite)
        self.report({"INFO"}, f'Saved the pose "{self.name.strip()}" in the Saved group')


class HUMANGL_OT_delete_pose(SceneOperator):
    bl_idname = "humangl.delete_pose"
    bl_label = "Delete Saved Pose"
    bl_description = "Remove this pose from your library. This cannot be undone"
    bl_options = set()

    pose: StringProperty(options={"HIDDEN", "SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> Status:
        return set(context.window_manager.invoke_confirm(self, event))

    def run(self, context: Context) -> None:
        saved_poses.remove(self.pose)


class HUMANGL_OT_copy_pose(FigureOperator):
    bl_idname = "humangl.copy_pose"
    bl_label = "Copy Pose"
    bl_description = "Remember the figure's pose, to paste on any other"
    bl_options = set()

    def run(self, context: Context) -> None:
        _clipboard[:] = [current_pose(context, "Copied")]
        self.report({"INFO"}, "Copied the pose")


class HUMANGL_OT_paste_pose(FigureOperator):
    bl_idname = "humangl.paste_pose"
    bl_label = "Paste Pose"
    bl_description = "Put the selected figures in the copied pose"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return super().obstacle(context) or (None if _clipboard else "Copy a pose first")

    def run(self, context: Context) -> None:
        apply_stored(context, _clipboard[0])


class HUMANGL_OT_look_at(FigureOperator):
    bl_idname = "humangl.look_at"
    bl_label = "Look At"
    bl_description = "Turn the head towards the 3D cursor or the camera"

    target: EnumProperty(name="Target", items=[("CURSOR", "3D Cursor", ""), ("CAMERA", "Camera", "")])

    def run(self, context: Context) -> None:
        scene = context.scene
        if self.target == "CAMERA" and scene.camera is None:
            raise HumanGLError("The scene has no camera to look at")
        point = scene.camera.matrix_world.translation if self.target == "CAMERA" else scene.cursor.location
        repose(
            context,
            lambda poser: head_aiming.look_at(poser.skeleton, poser.start, poser.from_world(point), poser.limited),
        )


class HUMANGL_OT_mirror_pose(FigureOperator):
    bl_idname = "humangl.mirror_pose"
    bl_label = "Mirror Pose"
    bl_description = "Give one side's arm and leg the pose of the other's. The clicked side is the one that is copied"

    source: EnumProperty(
        name="Copy", items=[("LEFT", "Left to Right", ""), ("RIGHT", "Right to Left", "")], options={"SKIP_SAVE"}
    )

    def run(self, context: Context) -> None:
        joint = figures.joint_of(context.view_layer.objects.active)
        if not self.properties.is_property_set("source") and joint:
            part = figures.figure_of(joint).body.parts.get(figures.data(joint).part)
            self.source = "RIGHT" if part and part.side == RIGHT else "LEFT"
        repose(context, lambda poser: stored_poses.mirrored(poser.start, RIGHT if self.source == "RIGHT" else LEFT))


class HUMANGL_OT_flip_pose(FigureOperator):
    bl_idname = "humangl.flip_pose"
    bl_label = "Flip Pose"
    bl_description = "Swap left and right"

    def run(self, context: Context) -> None:
        repose(context, lambda poser: stored_poses.flipped(poser.skeleton, poser.start), is_whole=True)


class HUMANGL_OT_reset_pose(FigureOperator):
    bl_idname = "humangl.reset_pose"
    bl_label = "Reset Pose"
    bl_description = "Stand upright on the root with the arms down. The heading, sizes, scales and keys stay"

    def run(self, context: Context) -> None:
        repose(context, lambda poser: stored_poses.standing(poser.skeleton), is_whole=True)
        placing.stand_upright(context, [figure.root for figure in figures.selected(context)])


class HUMANGL_OT_drop_to_floor(FigureOperator):
    bl_idname = "humangl.drop_to_floor"
    bl_label = "Drop to Floor"
    bl_description = "Raise or lower the body until it rests on what is below it, or else on the floor of its root"

    def run(self, context: Context) -> None:
        ground = RestingSurfaces(context)

        def dropped(batch: list[Poser]) -> list[Pose]:
            poses = [poser.start for poser in batch]
            return [pose.moved(-gap * rot.Z) for pose, gap in zip(poses, ground.gaps(batch, poses))]

        repose_in_batches(context, dropped, is_whole=False)


class HUMANGL_OT_key_pose(FigureOperator):
    bl_idname = "humangl.key_pose"
    bl_label = "Key Pose"
    bl_description = "Key every joint on the current frame"

    def run(self, context: Context) -> None:
        with progress(context, 2) as report:
            for poser in _counted(posers(context, report), report, 1):
                poser.key()


class HUMANGL_OT_key_posed_joint(FigureOperator):
    """The Pose tool's I. A pull turns more joints than the one that it selects, so this keys them all."""

    bl_idname = "humangl.key_posed_joint"
    bl_label = "Key Pose"
    bl_description = HUMANGL_OT_key_pose.bl_description
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        is_part = figures.joint_of(context.view_layer.objects.active)
        return super().obstacle(context) or (None if is_part else "Select a part of a figure first")

    def run(self, context: Context) -> None:
        for poser in posers(context, lambda _share: None):
            poser.key()


class HUMANGL_OT_convert_rotation_keys(FigureOperator):
    bl_idname = "humangl.convert_rotation_keys"
    bl_label = "Convert Keys"
    bl_description = "Convert the keys of each joint whose rotation mode has changed, so that it plays as it did"

    def run(self, context: Context) -> None:
        selected = figures.selected(context)
        for figure in selected:
            figure.require_editable()
        if not any(rotation_modes.is_frozen(joint) for each in selected for joint in pose_keys.all_joints(each)):
            raise HumanGLError("No joint has keys for another rotation mode")
        with progress(context, 1) as report:
            for figure in _counted(selected, report):
                pose_keys.convert_rotations(figure, {})
