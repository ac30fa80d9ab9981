"""HumanGL. Layers import only from those before them: core, scene, draw, operators, ui."""

from typing import Any

import bpy

from .draw import beat_bars, gl_path, hover, stopped_joints, trails
from .draw import pins as pin_marks
from .operators import (
    bar_dragging,
    characters,
    crowd,
    directing,
    export,
    figure,
    gl,
    grab,
    hands,
    marks,
    mocap,
    modal,
    motion,
    openpose,
    pins,
    pose,
    reach,
    rotate,
    rotate_tool,
    shape,
)
from .scene import dispatcher, properties
from .ui import (
    beat_lists,
    crowd_panel,
    figure_panels,
    gl_panels,
    hand_panel,
    keymap,
    menus,
    motion_panels,
    pose_gallery,
    pose_panels,
    preferences,
    rotate_panel,
    shape_panel,
    sidebar,
    step_field,
    thumbnails,
    tools,
)

CLASSES: tuple[Any, ...] = (
    *properties.GROUPS,
    preferences.Preferences,
    figure.HUMANGL_OT_add_figure,
    figure.HUMANGL_OT_delete_figure,
    figure.HUMANGL_OT_select_figure,
    figure.HUMANGL_OT_copy_figure,
    figure.HUMANGL_OT_move_figure,
    figure.HUMANGL_OT_duplicate_figure,
    figure.HUMANGL_OT_select_joint,
    figure.HUMANGL_OT_reset_part,
    crowd.HUMANGL_OT_add_crowd,
    crowd.HUMANGL_OT_lay_out_crowd,
    crowd.HUMANGL_OT_delete_crowd,
    crowd.HUMANGL_OT_make_figure,
    rotate.HUMANGL_OT_rotate,
    rotate_tool.HUMANGL_OT_use_rotate_tool,
    grab.HUMANGL_OT_hover,
    grab.HUMANGL_OT_grab,
    pins.HUMANGL_OT_toggle_pin,
    pins.HUMANGL_OT_unpin_all,
    pins.HUMANGL_OT_attach,
    pins.HUMANGL_OT_detach,
    reach.HUMANGL_OT_reach,
    pose.HUMANGL_OT_apply_pose,
    pose.HUMANGL_OT_save_pose,
    pose.HUMANGL_OT_delete_pose,
    pose.HUMANGL_OT_copy_pose,
    pose.HUMANGL_OT_paste_pose,
    pose.HUMANGL_OT_look_at,
    pose.HUMANGL_OT_mirror_pose,
    pose.HUMANGL_OT_flip_pose,
    pose.HUMANGL_OT_reset_pose,
    pose.HUMANGL_OT_drop_to_floor,
    pose.HUMANGL_OT_key_pose,
    pose.HUMANGL_OT_key_posed_joint,
    pose.HUMANGL_OT_convert_rotation_keys,
    hands.HUMANGL_OT_set_hand,
    hands.HUMANGL_OT_hold,
    shape.HUMANGL_OT_set_shape,
    shape.HUMANGL_OT_set_body,
    shape.HUMANGL_OT_set_colors,
    motion.HUMANGL_OT_animate,
    motion.HUMANGL_OT_clear_animation,
    directing.HUMANGL_OT_add_beat,
    directing.HUMANGL_OT_remove_beat,
    directing.HUMANGL_OT_move_beat,
    directing.HUMANGL_OT_add_gesture,
    directing.HUMANGL_OT_remove_gesture,
    directing.HUMANGL_OT_perform,
    bar_dragging.HUMANGL_OT_drag_bar,
    marks.HUMANGL_OT_add_mark,
    marks.HUMANGL_OT_place_marks,
    mocap.JointMatch,
    mocap.HUMANGL_OT_import_bvh,
    mocap.HUMANGL_OT_retarget,
    mocap.HUMANGL_FH_bvh,
    characters.BoneMatch,
    characters.HUMANGL_OT_use_character,
    characters.HUMANGL_OT_release_character,
    characters.HUMANGL_OT_apply_to_armature,
    export.HUMANGL_OT_make_armature,
    export.HUMANGL_OT_export_figure,
    openpose.HUMANGL_OT_export_openpose,
    gl.HUMANGL_OT_compare,
    gl.HUMANGL_OT_show_step,
    gl.HUMANGL_OT_start_steps,
    gl.HUMANGL_OT_select_twin,
    gl.HUMANGL_OT_add_demonstration,
    menus.HUMANGL_MT_add,
    menus.HUMANGL_MT_rotate,
    menus.HUMANGL_MT_retarget,
    menus.HUMANGL_MT_use_character,
    menus.HUMANGL_MT_apply_to_armature,
    beat_lists.HUMANGL_MT_add_beat,
    beat_lists.HUMANGL_MT_add_gesture,
    beat_lists.HUMANGL_UL_beats,
    figure_panels.HUMANGL_PT_figure,
    rotate_panel.HUMANGL_PT_rotate,
    sidebar.HUMANGL_PT_tasks,
    pose_panels.HUMANGL_PT_pose,
    hand_panel.HUMANGL_PT_hands,
    shape_panel.HUMANGL_PT_shape,
    figure_panels.HUMANGL_PT_part,
    motion_panels.HUMANGL_PT_motion,
    motion_panels.HUMANGL_PT_export,
    crowd_panel.HUMANGL_PT_crowd,
    gl_panels.HUMANGL_PT_gl,
    gl_panels.HUMANGL_PT_factors,
)
MODULES: tuple[Any, ...] = (
    properties,
    dispatcher,
    gl_path,
    hover,
    stopped_joints,
    trails,
    beat_bars,
    thumbnails,
    pin_marks,
    pose_gallery,
    hand_panel,
    step_field,
    menus,
    tools,
    keymap,
)
_make_registration: Any = bpy.utils.register_classes_factory
_register_classes, _unregister_classes = _make_registration(CLASSES)


def register() -> None:
    _register_classes()
    figure.define_macros()
    for module in MODULES:
        module.register()


def unregister() -> None:
    modal.close_all()
    for module in reversed(MODULES):
        module.unregister()
    _unregister_classes()
