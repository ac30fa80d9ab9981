"""Defines the operator that retargets a figure's motion to the user's own rigged character."""

from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, StringProperty
from bpy.types import Context, PropertyGroup

from ..core.body.humanoid import label
from ..core.errors import HumanGLError
from ..core.retarget import bone_matching
from ..scene.figure import figures
from ..scene.retarget import figure_to_character
from .base import SKIP_SAVE, FigureOperator, progress

# The redo panel offers these names in its search lists.
_last_bone_names: list[str] = []


class BoneMatch(PropertyGroup):
    """Pairs a body part with a bone. The item's `name` is the name of the part."""

    joint: StringProperty(
        name="Bone",
        description="The bone that this part moves. Clear it to find the bone automatically",
        search=lambda _self, _context, _typed: _last_bone_names,
    )


class HUMANGL_OT_apply_to_armature(FigureOperator):
    bl_idname = "humangl.apply_to_armature"
    bl_label = "Apply to Armature"
    bl_description = (
        "Copy the figure's motion to this character as a new action. A figure with no motion gives its pose"
    )

    target: StringProperty(
        name="Target", description="Name of the armature to animate", options={"HIDDEN", "SKIP_SAVE"}
    )
    own_path: BoolProperty(
        name="Figure's Path",
        description="Follow the figure's exact path, so that the character meets the same marks and stairs. "
        "When this is off, the character starts where it stands and takes steps that fit its legs",
        options=SKIP_SAVE,
    )
    pose_only: BoolProperty(name="Pose Only", description="Key only the pose on the current frame", options=SKIP_SAVE)
    matches: CollectionProperty(type=BoneMatch, options=SKIP_SAVE)

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        self.layout.prop(self, "own_path")
        self.layout.prop(self, "pose_only")
        column = self.layout.column(align=True)
        for match in self.matches:
            column.prop(match, "joint", text=label(match.name))

    def run(self, context: Context) -> None:
        armature: Any = bpy.data.objects.get(self.target)
        if armature is None:
            raise HumanGLError(f'There is no armature called "{self.target}"')
        selected = figures.selected(context)
        if len(selected) > 1:
            raise HumanGLError(f"{len(selected)} figures are selected: select the one that the character should follow")
        context.view_layer.update()
        character = figure_to_character.read_character(
            armature, {each.name: each.joint for each in self.matches if each.joint}
        )
        with progress(context, 1) as report:
            applied = figure_to_character.apply(
                context, selected[0], armature, character, self.own_path, self.pose_only, report
            )

        rig = character.rig
        _last_bone_names[:] = rig.names
        self.matches.clear()
        for part in bone_matching.PARTS:
            match = self.matches.add()
            match.name, match.joint = part, rig.name_of(part)
        self.report({"INFO"}, "Matched " + ", ".join(f"{match.name} = {match.joint}" for match in self.matches))
        first, last = applied.frames[0], applied.frames[-1]
        keyed = f"frames {first} to {last}" if last > first else f"the pose on frame {first}"
        self.report({"INFO"}, f'Keyed {keyed} in the new action "{applied.action.name}"')
        for warning in (*rig.doubts, *applied.warnings):
            self.report({"WARNING"}, warning)
