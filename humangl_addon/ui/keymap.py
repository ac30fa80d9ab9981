"""Registers the shortcut that starts Drag Rotate at once, and the clicks on a GL twin and on a beat's bar."""

import bpy
import rna_keymap_ui
from bpy.types import Context, KeyMap, KeyMapItem, UILayout

KEYMAPS = (
    *("Object Mode", "Pose", "Mesh", "Curve", "Lattice", "Armature", "Metaball"),
    *(["Grease Pencil Edit Mode"] if bpy.app.version >= (4, 3) else []),
)
OPERATOR = "humangl.rotate"

_added: list[tuple[KeyMap, KeyMapItem]] = []


def register() -> None:
    config = bpy.context.window_manager.keyconfigs.addon
    for name in KEYMAPS if config else ():
        keymap = config.keymaps.new(name=name)
        item = keymap.keymap_items.new(OPERATOR, "R", "PRESS", shift=True, alt=True)
        item.properties.begin = "NOW"
        _added.append((keymap, item))
    # The Tweak tool handles the press before the viewport's keymap does, so its keymap needs the item too.
    for name in ("3D View", "3D View Tool: Tweak") if config else ():
        keymap = config.keymaps.new(name=name, space_type="VIEW_3D")
        _added.append((keymap, keymap.keymap_items.new("humangl.select_twin", "LEFTMOUSE", "PRESS")))
    if config:
        keymap = config.keymaps.new(name="Dopesheet", space_type="DOPESHEET_EDITOR")
        _added.append((keymap, keymap.keymap_items.new("humangl.drag_bar", "LEFTMOUSE", "PRESS")))


def unregister() -> None:
    for keymap, item in _added:
        keymap.keymap_items.remove(item)
    _added.clear()


def draw(context: Context, layout: UILayout) -> None:
    """Draws the user's copy of each shortcut for editing, because that is the copy that Blender saves."""
    config = context.window_manager.keyconfigs.user
    for name in KEYMAPS:
        keymap = config.keymaps[name]
        layout.label(text=f"Shortcut in {name}")
        for item in keymap.keymap_items:
            if item.idname == OPERATOR:
                column = layout.column()
                column.context_pointer_set("keymap", keymap)
                rna_keymap_ui.draw_kmi([], config, keymap, item, column, 0)
