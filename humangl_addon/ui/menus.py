"""Defines HumanGL's menus, and its entries in Blender's own menus."""

from typing import Any

import bpy
from bpy.types import Context, Menu

from ..core.body.humanoid import label
from ..core.body.presets import BODIES
from ..draw import hover
from ..operators.rotate_options import METHODS
from ..scene.crowd.settings import BUTTON_BODY
from ..scene.figure import figures
from ..scene.pose import attachments


class HUMANGL_MT_add(Menu):
    bl_label = "HumanGL Figure"

    def draw(self, context: Context) -> None:
        for name, body in BODIES.items():
            entry = self.layout.operator("humangl.add_figure", text=body.label, icon="OUTLINER_OB_ARMATURE")
            entry.preset, entry.step_aside, entry.variety = name, True, True
        self.layout.separator()
        self.layout.operator("humangl.add_crowd", text="Crowd", icon="COMMUNITY").body = BUTTON_BODY


class HUMANGL_MT_rotate(Menu):
    bl_label = "Drag Rotate"

    def draw(self, context: Context) -> None:
        self.layout.operator_context = "INVOKE_REGION_WIN"
        for name, title, _, icon, _ in METHODS:
            entry = self.layout.operator("humangl.rotate", text=title, icon=icon)
            entry.method, entry.orbit = name, "VIEWPORT"
        camera = self.layout.operator("humangl.rotate", text="Orbit Camera", icon="CAMERA_DATA")
        camera.method, camera.orbit = "ORBIT", "CAMERA"
        self.layout.operator("humangl.rotate", text="Sky", icon="WORLD").target = "SKY"


class ArmatureMenu(Menu):
    """Lists the scene's armatures. Each entry runs `operator` with the armature's name in its property `field`."""

    operator: str
    field = "target"

    def draw(self, context: Context) -> None:
        armatures = [obj for obj in context.scene.objects if obj.type == "ARMATURE"]
        for armature in armatures:
            entry = self.layout.operator(self.operator, text=armature.name, icon="ARMATURE_DATA")
            setattr(entry, self.field, armature.name)
        if not armatures:
            self.layout.label(text="The scene has no armature: import or append a rigged character first")


class HUMANGL_MT_retarget(ArmatureMenu):
    bl_label = "Retarget from Armature"
    bl_description = "Play an armature's animation on the selected figure, or on a new one"
    operator = "humangl.retarget"
    field = "source"


class HUMANGL_MT_use_character(ArmatureMenu):
    bl_label = "Use Character"
    bl_description = "Pose and direct your own rigged character live, in place of the selected figure's boxes"
    operator = "humangl.use_character"


class HUMANGL_MT_apply_to_armature(ArmatureMenu):
    bl_label = "Apply to Armature"
    bl_description = "Copy the selected figure's pose or motion to your own rigged character"
    operator = "humangl.apply_to_armature"


def _import_entry(menu: Any, _context: Context) -> None:
    menu.layout.operator("humangl.import_bvh", text="Motion Capture on HumanGL Figure (.bvh)")
    menu.layout.operator("humangl.import_openpose", text="OpenPose on HumanGL Figures (.json)")


def _export_entry(menu: Any, _context: Context) -> None:
    menu.layout.operator("humangl.export_picture", text="Picture of HumanGL Figures (.png)")
    menu.layout.operator("humangl.export_openpose", text="OpenPose of HumanGL Figures (.png/.json)")


def _add_entry(menu: Any, _context: Context) -> None:
    menu.layout.menu("HUMANGL_MT_add", icon="OUTLINER_OB_ARMATURE")


def _rotate_entry(menu: Any, _context: Context) -> None:
    menu.layout.separator()
    menu.layout.menu("HUMANGL_MT_rotate")


def _pin_entries(menu: Any, context: Context) -> None:
    """Adds the pin entries for the part that the Pose tool highlights, or else for the active part."""
    if joint := figures.joint_of(hover.highlighted_box(context) or context.view_layer.objects.active):
        part, attachment = figures.data(joint), attachments.stored_on(joint)
        action = "Unpin" if part.pinned else "Detach" if attachment and attachment.is_in_place else "Pin"
        text = f"{action} {label(part.part)}"
        menu.layout.separator()
        menu.layout.operator("humangl.toggle_pin", text=text, icon="PINNED").joint = joint.name
        menu.layout.operator("humangl.unpin_all", icon="UNPINNED")


ROTATE_MENUS = (
    *("object", "pose", "edit_mesh", "edit_curve", "edit_surface", "edit_lattice", "edit_armature", "edit_meta"),
    *(["edit_greasepencil"] if bpy.app.version >= (4, 3) else []),
)
ENTRIES = (
    ("VIEW3D_MT_object_context_menu", _pin_entries),
    ("TOPBAR_MT_file_import", _import_entry),
    ("TOPBAR_MT_file_export", _export_entry),
    ("VIEW3D_MT_add", _add_entry),
    *((f"VIEW3D_MT_{name}", _rotate_entry) for name in ROTATE_MENUS),
)


def register() -> None:
    for menu, entry in ENTRIES:
        getattr(bpy.types, menu).append(entry)


def unregister() -> None:
    for menu, entry in reversed(ENTRIES):
        getattr(bpy.types, menu).remove(entry)
