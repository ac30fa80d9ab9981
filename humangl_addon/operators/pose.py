"""Defines the operators that set, save and key a pose."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import compress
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
from ..core.pose.library import LIBRARY
from ..core.pose.stored_poses import StoredPose
from ..scene.animation import rotation_modes
from ..scene.figure import figures
from ..scene.figure_editing import placing
from ..scene.keying import pose_keys
from ..scene.pose import attachment_following, pair_posing, saved_poses
from ..scene.pose.drop_to_floor import RestingSurfaces
from ..scene.pose.posing import Poser
from ..scene.pose.supports import MAX_SOLVED_FIGURES, Setting
from .base import FigureOperator, SceneOperator, Status, progress

# A batch is large enough to hide the cost of a numpy call, and small enough to fit in the processor's cache.
BATCH_SIZE = 128  # figures
Item = TypeVar("Item")
# The clipboard survives a file load, so that a pose can be pasted into another file.
_clipboard: list[StoredPose] = []


def posers(context: Context, report: Callable[[float], None]) -> list[Poser]:
    """Returns a poser for each selected figure. The reported progress goes from 0 to 1."""
    return [Poser(figure) for figure in _with_progress(figures.selected(context), report)]


def _with_progress(items: Sequence[Item], report: Callable[[float], None], start: int = 0) -> Iterator[Item]:
    for number, item in enumerate(items):
        report(start + number / len(items))
        yield item


def repose(context: Context, pose_for: Callable[[Poser], Pose], is_whole: bool = False) -> None:
    repose_in_batches(context, lambda batch: list(map(pose_for, batch)), is_whole)


def repose_in_batches(context: Context, poses_for: Callable[[list[Poser]], list[Pose]], is_whole: bool) -> None:
    """Computes every figure's pose before it changes any. The figures of a batch have the same body."""
    with progress(context, 3) as report:
        by_body = defaultdict(list)
        for poser in posers(context, report):
            by_body[poser.skeleton.body].append(poser)
        batches = [group[at : at + BATCH_SIZE] for group in by_body.values() for at in range(0, len(group), BATCH_SIZE)]
        posed = [pair for batch in _with_progress(batches, report, 1) for pair in zip(batch, poses_for(batch))]
        for poser, pose in _with_progress(posed, report, 2):
            poser.write(pose)
            poser.commit(context, is_whole)
    attachment_following.key_followers(context)


def apply_stored(context: Context, stored: StoredPose, region: Region = Region.WHOLE_BODY, amount: float = 1) -> None:
    ground = RestingSurfaces(context)
    # A saved or copied pose is the user's own work, and stays exactly as it is.
    is_cleared = any(stored is each for each in LIBRARY.values()) and amount > 0
    is_cleared = is_cleared and len(figures.selected(context)) <= MAX_SOLVED_FIGURES

    def fitted(batch: list[Poser]) -> list[Pose]:
        skeletons, start_poses = [poser.skeleton for poser in batch], [poser.start for poser in batch]
        full_poses = ground.rested(stored, batch, stored_poses.fit_all(stored, skeletons, start_poses))
        poses = partial_poses.applied(skeletons, start_poses, full_poses, region, amount)
        if not is_cleared:
            return poses
        parts = list(compress(skeletons[0].body.parts, skeletons[0].body.masks[region]))
        return [Setting(context, poser).cleared(stored, pose, parts) for poser, pose in zip(batch, poses)]

    repose_in_batches(context, fitted, is_whole=region is Region.WHOLE_BODY)


def current_pose(context: Context, name: str) -> StoredPose:
    """Returns the pose of the active figure, or of the first selected figure if the active one is not selected."""
    selected = figures.selected(context)
    active = figures.root_of(context.view_layer.objects.active)
    poser = Poser(next((figure for figure in selected if figure.root == active), selected[0]))
    level = poser.skeleton.lowest(poser.start) - RestingSurfaces(context).gaps([poser], [poser.start])[0]
    return stored_poses.store(name, poser.skeleton, poser.start.moved(-level * rot.Z))


class HUMANGL_OT_apply_pose(FigureOperator):
    bl_idname = "humangl.apply_pose"
    bl_label = "Apply Pose"
    bl_description = "Put the selected figures in this pose. Their keys are kept"

    pose: StringProperty(name="Pose", default="STAND", options={"HIDDEN"})
    region: EnumProperty(
        name="Region",
        description="The part of the body that takes the pose",
        items=[(region.name, region.name.replace("_", " ").title(), "") for region in Region],
        options={"SKIP_SAVE"},
    )
    blend: FloatProperty(
        name="Blend",
        description="How much of the new pose to apply. 0 keeps the current pose",
        default=1,
        min=0,
        max=1,
        subtype="FACTOR",
        options={"SKIP_SAVE"},
    )

    def draw(self, context: Context) -> None:
        self.layout.use_property_split, self.layout.enabled = True, not saved_poses.find_pair(self.pose)
        self.layout.prop(self, "region")
        self.layout.prop(self, "blend")

    def run(self, context: Context) -> None:
        if not np.isfinite(self.blend):
            raise HumanGLError("The blend must be a number from 0 to 1")
        if pair := saved_poses.find_pair(self.pose):
            if not pair_posing.apply(context, pair):
                self.report({"INFO"}, "Not every hand can reach the other figure")
        else:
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
    bl_description = "Copy the figure's pose, so that you can paste it on another figure"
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
            raise HumanGLError("The scene has no camera to look at: add one first")
        point = scene.camera.matrix_world.translation if self.target == "CAMERA" else scene.cursor.location
        repose(
            context,
            lambda poser: head_aiming.look_at(poser.skeleton, poser.start, poser.from_world(point), poser.limited),
        )


class HUMANGL_OT_mirror_pose(FigureOperator):
    bl_idname = "humangl.mirror_pose"
    bl_label = "Mirror Pose"
    bl_description = "Copy the pose of the arm and leg on the selected side to the other side"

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
    bl_description = "Swap the left and right sides of the pose"

    def run(self, context: Context) -> None:
        repose(context, lambda poser: stored_poses.flipped(poser.skeleton, poser.start), is_whole=True)


class HUMANGL_OT_reset_pose(FigureOperator):
    bl_idname = "humangl.reset_pose"
    bl_label = "Reset Pose"
    bl_description = (
        "Stand the figure upright on its root, with its arms down. It keeps its direction, sizes, scales and keys"
    )

    def run(self, context: Context) -> None:
        repose(context, lambda poser: stored_poses.standing(poser.skeleton), is_whole=True)
        placing.stand_upright(context, [figure.root for figure in figures.selected(context)])


class HUMANGL_OT_drop_to_floor(FigureOperator):
    bl_idname = "humangl.drop_to_floor"
    bl_label = "Drop to Floor"
    bl_description = "Raise or lower the body until it rests on what is below it, or else at the height of its root"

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
            for poser in _with_progress(posers(context, report), report, 1):
                poser.key()


class HUMANGL_OT_key_posed_joint(FigureOperator):
    """Handles the I key in the Pose tool. A drag turns more joints than the one it selects, so this keys them all."""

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
    bl_description = (
        "Convert the keys of each joint whose rotation mode has changed, so that the animation plays as before"
    )

    def run(self, context: Context) -> None:
        selected = figures.selected(context)
        for figure in selected:
            figure.require_editable()
        if not any(
            rotation_modes.has_stranded_keys(joint) for each in selected for joint in pose_keys.all_joints(each)
        ):
            raise HumanGLError("No joint has keys for another rotation mode")
        with progress(context, 1) as report:
            for figure in _with_progress(selected, report):
                pose_keys.convert_rotations(figure, {})
