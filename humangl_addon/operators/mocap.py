"""Defines the operators that retarget motion capture to a figure, from a .bvh file or from an armature."""

from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, StringProperty
from bpy.types import Context, Event, FileHandler, PropertyGroup
from mathutils import Vector

from ..core.anim.skeleton import Skeleton
from ..core.body.humanoid import label
from ..core.body.presets import ADULT
from ..core.body.proportions import Shape
from ..core.errors import HumanGLError
from ..core.ik.leg_ik import legs_of
from ..core.retarget import actor_motion, actor_splitting, bone_matching, bvh
from ..core.retarget.actor_motion import ActorMotion
from ..core.retarget.capture import Capture
from ..core.retarget.neutral_pose import UP_AXES
from ..core.retarget.rig_map import RigMap
from ..scene import units
from ..scene.animation import timeline
from ..scene.figure import figures
from ..scene.pose import bake_checks
from ..scene.pose.posing import Poser
from ..scene.retarget import capture_to_figure
from .base import SceneOperator, Status, progress
from .figure import add_at_cursor
from .motion import report_outcome

UP_CHOICES = [("AUTO", "Automatic", "Find the up axis from the actor's body"), *((name, name, "") for name in UP_AXES)]
# The redo panel offers these names in its search lists.
_last_joint_names: list[str] = []


class JointMatch(PropertyGroup):
    """Pairs a body part with a joint of the capture. The item's `name` is the name of the part."""

    joint: StringProperty(
        name="Joint",
        description="The joint that moves this part. Clear it to find the joint automatically",
        search=lambda _self, _context, _typed: _last_joint_names,
    )


class CaptureOptions:
    """Holds shared properties. It is a plain class, because Blender inherits properties only from plain classes."""

    travel: BoolProperty(
        name="Travel",
        description="Move across the floor as the actor did. When this is off, the figure stays in place",
        default=True,
        options={"SKIP_SAVE"},
    )
    up: EnumProperty(
        name="Up", description="The axis that points up in the motion capture", items=UP_CHOICES, options={"SKIP_SAVE"}
    )
    matches: CollectionProperty(type=JointMatch, options={"SKIP_SAVE"})


class CaptureOperator(SceneOperator):
    def capture(self, context: Context, report: Callable[[float], None]) -> tuple[Capture, list[str]]:
        raise NotImplementedError

    def draw(self, context: Context) -> None:
        options: Any = self
        self.layout.use_property_split = True
        self.layout.prop(self, "travel")
        self.layout.prop(self, "up")
        column = self.layout.column(align=True)
        for match in options.matches:
            column.prop(match, "joint", text=label(match.name))

    def run(self, context: Context) -> None:
        options: Any = self
        posers = [bake_checks.poser_for_keying(figure) for figure in figures.selected(context)]
        fps, first = timeline.frame_rate(context.scene), context.scene.frame_current
        with progress(context, 1) as report:
            capture, warnings = self.capture(context, lambda share: report(share / 2))
            report(0.5)
            count = actor_motion.frame_count(capture, fps)
            people = actor_splitting.split(capture)
            bake_checks.require_frame_budget(count, max(len(posers), len(people)))
            rig_maps = _match_joints(people, {match.name: match.joint for match in options.matches if match.joint})
            up = None if options.up == "AUTO" else options.up
            motions = [actor_motion.analyse(person, rig_map, fps, up) for person, rig_map in zip(people, rig_maps)]
            posers += _add_missing_figures(context, motions, len(posers))
            outcome = bake_checks.BakeOutcome(warnings=warnings + [doubt for each in rig_maps for doubt in each.doubts])
            for number, (poser, motion) in enumerate(zip(posers, cycle(motions))):
                # Keying takes the last 30% of the progress bar.
                report(0.7 + 0.3 * number / len(posers))
                replaced, seams = capture_to_figure.key(motion, poser, first, options.travel)
                outcome.replaced += replaced
                outcome.warnings += seams
                outcome.warnings += bake_checks.covered_beat_warnings(poser.figure)

        _last_joint_names[:] = rig_maps[0].names
        options.matches.clear()
        for part in bone_matching.PARTS:
            match = options.matches.add()
            match.name, match.joint = part, rig_maps[0].name_of(part)
        self.report({"INFO"}, "Matched " + ", ".join(f"{match.name} = {match.joint}" for match in options.matches))
        skipped = ", without the calibration pose" if motions[0].skipped_calibration else ""
        report_outcome(self, f"Keyed frames {first} to {first + count - 1}{skipped}", outcome)


def _match_joints(people: list[Capture], corrections: dict[str, str]) -> list[RigMap]:
    """Matches each person's joints to body parts.

    A correction by the user applies to each person who has a joint of that name. If nobody has, matching the first
    person raises the error.
    """
    joints = [bone_matching.joint_names(person) for person in people]
    unknown = set(corrections.values()).difference(*joints)
    return [
        bone_matching.match(
            person, {part: name for part, name in corrections.items() if name in names or name in unknown}
        )
        for person, names in zip(people, joints)
    ]


def _add_missing_figures(context: Context, motions: list[ActorMotion], selected: int) -> list[Poser]:
    """Adds a figure for each actor who has none. The figures stand relative to each other as the actors did."""
    posers, roots = [], []
    for motion in motions[selected:]:
        (root,) = add_at_cursor(context, "ADULT", "JOINT", units.from_metres(context.scene, ADULT.height))
        if motion is not motions[0]:
            place, root.rotation_euler.z = motion.start_relative_to(motions[0])
            leg = legs_of(Skeleton.of_shape(ADULT, Shape(ADULT.height)))[0].length
            root.location += Vector(place.tolist()) * units.from_metres(context.scene, leg)
            context.view_layer.update()
        roots.append(root)
        posers.append(bake_checks.poser_for_keying(figures.figure_of(root)))
    if len(roots) > 1:
        figures.select_only(context, roots, roots[0])
    return posers


class HUMANGL_OT_import_bvh(CaptureOptions, CaptureOperator):
    bl_idname = "humangl.import_bvh"
    bl_label = "Import BVH on Figure"
    bl_description = "Play a motion capture file on the selected figure, or on a new one, from the current frame"

    filepath: StringProperty(subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE"})
    filter_glob: StringProperty(default="*.bvh", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> Status:
        if self.filepath:  # dropped on the viewport
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def capture(self, context: Context, report: Callable[[float], None]) -> tuple[Capture, list[str]]:
        return bvh.read(Path(bpy.path.abspath(self.filepath)), 1 / timeline.frame_rate(context.scene))


class HUMANGL_OT_retarget(CaptureOptions, CaptureOperator):
    bl_idname = "humangl.retarget"
    bl_label = "Retarget to Figure"
    bl_description = "Play this armature's animation on the selected figure, or on a new one, from the current frame"

    source: StringProperty(
        name="Source", description="Name of the armature whose animation is copied", options={"HIDDEN", "SKIP_SAVE"}
    )

    def capture(self, context: Context, report: Callable[[float], None]) -> tuple[Capture, list[str]]:
        armature: bpy.types.Object | None = bpy.data.objects.get(self.source)
        if armature is None:
            raise HumanGLError(f'There is no armature called "{self.source}"')
        return capture_to_figure.record(context, armature, report), []


class HUMANGL_FH_bvh(FileHandler):
    bl_idname = "HUMANGL_FH_bvh"
    bl_label = "Motion Capture on a HumanGL Figure"
    bl_import_operator = HUMANGL_OT_import_bvh.bl_idname
    bl_file_extensions = ".bvh"

    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        return context.area is not None and context.area.type == "VIEW_3D"
