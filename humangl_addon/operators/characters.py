"""Defines the operators that let the user's own rigged character follow a figure, live or as an action."""

from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, StringProperty
from bpy.types import Context, Object, PropertyGroup

from ..core.body.humanoid import label
from ..core.errors import HumanGLError
from ..core.retarget import bone_matching
from ..core.retarget.character import Character
from ..core.retarget.rig_map import RigMap
from ..scene.animation import timeline
from ..scene.figure import characters, figures
from ..scene.figure.figures import Figure
from ..scene.pose import bake_checks
from ..scene.retarget import character_reading, figure_to_character, following, live_character
from .base import SKIP_SAVE, FigureOperator, SceneOperator, progress

# The redo panel offers these names in its search lists.
_last_bone_names: list[str] = []


class BoneMatch(PropertyGroup):
    """Pairs a body part with a bone. The item's `name` is the name of the part."""

    joint: StringProperty(
        name="Bone",
        description="The bone that this part moves. Clear it to find the bone automatically",
        search=lambda _self, _context, _typed: _last_bone_names,
    )


class CharacterOperator(FigureOperator):
    """Connects the one selected figure to an armature. Its redo panel lets the user correct the bone matches."""

    target: StringProperty(
        name="Target", description="Name of the character's armature", options={"HIDDEN", "SKIP_SAVE"}
    )
    matches: CollectionProperty(type=BoneMatch, options=SKIP_SAVE)

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        column = self.layout.column(align=True)
        for match in self.matches:
            column.prop(match, "joint", text=label(match.name))

    def read(self, context: Context) -> tuple[Figure, Object, Character]:
        armature: Any = bpy.data.objects.get(self.target)
        if armature is None:
            raise HumanGLError(f'There is no armature called "{self.target}"')
        selected = figures.selected(context)
        if len(selected) > 1:
            raise HumanGLError(f"{len(selected)} figures are selected: select the one that the character should follow")
        context.view_layer.update()
        corrections = {each.name: each.joint for each in self.matches if each.joint}
        return selected[0], armature, character_reading.read_character(armature, corrections)

    def show_matches(self, rig: RigMap) -> None:
        _last_bone_names[:] = rig.names
        self.matches.clear()
        for part in bone_matching.PARTS:
            match = self.matches.add()
            match.name, match.joint = part, rig.name_of(part)
        self.report({"INFO"}, "Matched " + ", ".join(f"{match.name} = {match.joint}" for match in self.matches))


class HUMANGL_OT_use_character(CharacterOperator):
    bl_idname = "humangl.use_character"
    bl_label = "Use Character"
    bl_description = "Pose and direct this character live. The figure takes its place and its shape, and moves it"

    def run(self, context: Context) -> None:
        figure, armature, character = self.read(context)
        figure.require_local()
        characters.require_own_shape(figure.root)
        bake_checks.require_directable(figure)
        if armature in timeline.with_dependencies(figure.members) or figure.root in timeline.with_dependencies(
            [armature]
        ):
            raise HumanGLError(
                f'"{armature.name}" and "{figure.root.name}" are tied by a parent or a constraint: remove it first'
            )
        live_character.use(figure, armature, character)
        figures.select_only(context, [figure.root], figure.root)
        self.show_matches(character.rig)
        self.report({"INFO"}, f'"{armature.name}" now follows "{figure.root.name}"')
        for doubt in character.rig.doubts:
            self.report({"WARNING"}, doubt)


class HUMANGL_OT_release_character(SceneOperator):
    bl_idname = "humangl.release_character"
    bl_label = "Release Character"
    bl_description = "Give the character its own pose and animation back, and the figure its own shape"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        has_character = figures.any_selected(context, _has_character)
        return super().obstacle(context) or (None if has_character else "Select a figure that has a character first")

    def run(self, context: Context) -> None:
        selected = [figure for figure in figures.selected(context) if characters.has_character_shape(figure.root)]
        for figure in selected:
            figure.require_local()
        for figure in selected:
            live_character.release(figure)
        # These armatures have lost their figure, or are copies of its character.
        for obj in list(context.view_layer.objects.selected):
            if armature := characters.following_armature_of(obj):
                following.stop(armature)


class HUMANGL_OT_apply_to_armature(CharacterOperator):
    bl_idname = "humangl.apply_to_armature"
    bl_label = "Apply to Armature"
    bl_description = "Copy the figure's motion to this character as an action. A figure with no motion gives its pose"

    own_path: BoolProperty(
        name="Figure's Path",
        description="Follow the figure's exact path, so that the character meets the same marks and stairs. "
        "When this is off, the character starts where it stands and takes steps that fit its legs",
        options=SKIP_SAVE,
    )
    pose_only: BoolProperty(name="Pose Only", description="Key only the pose on the current frame", options=SKIP_SAVE)

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        self.layout.prop(self, "own_path")
        self.layout.prop(self, "pose_only")
        super().draw(context)

    def run(self, context: Context) -> None:
        figure, armature, character = self.read(context)
        with progress(context, 1) as report:
            applied = figure_to_character.apply(
                context, figure, armature, character, self.own_path, self.pose_only, report
            )
        self.show_matches(character.rig)
        first, last = applied.frames[0], applied.frames[-1]
        keyed = f"frames {first} to {last}" if last > first else f"the pose on frame {first}"
        self.report({"INFO"}, f'Keyed {keyed} in the new action "{applied.action.name}"')
        for warning in (*character.rig.doubts, *applied.warnings):
            self.report({"WARNING"}, warning)


def _has_character(obj: Object | None) -> bool:
    root = figures.root_of(obj)
    return bool(characters.following_armature_of(obj) or (root and characters.has_character_shape(root)))
