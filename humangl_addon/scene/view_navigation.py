"""Tells which events are the user's way of moving the view, so that a waiting tool can let them by."""

from bpy.types import Context, Event, KeyMapItem
from mathutils import Vector

from . import viewport
from .viewport import Pane

# Blender's gizmos see neither a hover nor a drag unless they get the mouse's moves.
EVENTS = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "NUMPAD", "TIMER", "MOUSEMOVE")
OPERATORS = {f"view3d.{name}" for name in ("rotate", "move", "zoom", "dolly", "view_axis", "view_orbit", "view_pan")}
# Blender does not tell where its navigation gizmo is. These are its measures, in pixels at a UI scale of 1.
BALL_MARGIN, BUTTON_PITCH, BUTTONS = 10, 30, 4


def claims(context: Context, event: Event) -> bool:
    # What follows a press can only be of one that was let by.
    if event.type.startswith(EVENTS) or (event.type == "LEFTMOUSE" and event.value != "PRESS"):
        return True
    mouse = event.mouse_x, event.mouse_y
    pane = viewport.under(context, *mouse)
    if pane is None:
        return False
    if event.type == "LEFTMOUSE" and _is_on_gizmo(context, pane, Vector(mouse)):
        return True
    items = context.window_manager.keyconfigs.user.keymaps["3D View"].keymap_items
    return any(item.active and item.idname in OPERATORS and _matches(item, event) for item in items)


def _matches(item: KeyMapItem, event: Event) -> bool:
    modifiers = ("shift", "ctrl", "alt", "oskey")
    return item.type == event.type and all(getattr(item, key) in (-1, getattr(event, key)) for key in modifiers)


def _is_on_gizmo(context: Context, pane: Pane, mouse: Vector) -> bool:
    if not (pane.space.show_gizmo and pane.space.show_gizmo_navigate):
        return False
    settings = context.preferences.view
    left, down = ((_free_corner(pane) - mouse) / context.preferences.system.ui_scale)[:]
    radius = settings.gizmo_size_navigate_v3d / 2
    middle = radius + BALL_MARGIN
    if settings.mini_axis_type == "GIZMO" and Vector((left - middle, down - middle)).length <= radius:
        return True
    first = {"GIZMO": middle * 2.2, "MINIMAL": 50 + settings.mini_axis_size * 2, "NONE": BUTTON_PITCH * 0.75}
    row = (down - first[settings.mini_axis_type]) / BUTTON_PITCH + 0.5
    return settings.show_navigate_ui and abs(left / BUTTON_PITCH - 0.75) <= 0.5 and -0.2 <= row <= BUTTONS


def _free_corner(pane: Pane) -> Vector:
    """The top right of what the sidebar and the headers leave of the view, in the window's pixels."""
    view = pane.region
    right, top = view.x + view.width, view.y + view.height
    for region in pane.area.regions:
        if region.width > 1 and region.height > 1:
            if region.alignment == "RIGHT" and region.x > view.x:
                right = min(right, region.x)
            elif region.alignment == "TOP" and region.y > view.y:
                top = min(top, region.y)
    return Vector((right, top))
