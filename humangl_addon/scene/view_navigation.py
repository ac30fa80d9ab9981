"""Recognises the events that navigate the view, so that a waiting modal operator can pass them through."""

from bpy.types import Context, Event, KeyMapItem
from mathutils import Vector

from . import viewport
from .viewport import Pane

# These events always pass through. Blender's gizmos need the mouse moves to detect a hover or a drag.
NAVIGATION_EVENTS = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "NUMPAD", "TIMER", "MOUSEMOVE")
NAVIGATION_OPERATORS = {
    f"view3d.{name}" for name in ("rotate", "move", "zoom", "dolly", "view_axis", "view_orbit", "view_pan")
}
# Blender's API does not give the position of the navigation gizmo, so its layout is repeated here.
GIZMO_MARGIN = 10  # pixels at a UI scale of 1
BUTTON_SPACING = 30  # pixels at a UI scale of 1
BUTTON_COUNT = 4
BUTTON_INSET = 0.75  # button spacings from the view's edge to the centre of a button
BUTTON_TOP_TOLERANCE = 0.2  # button spacings above the first button that still count as a hit


def is_navigation(context: Context, event: Event) -> bool:
    # A release or a click can only follow a press that was passed through.
    if event.type.startswith(NAVIGATION_EVENTS) or (event.type == "LEFTMOUSE" and event.value != "PRESS"):
        return True
    mouse = event.mouse_x, event.mouse_y
    pane = viewport.under(context, *mouse)
    if pane is None:
        return False
    if event.type == "LEFTMOUSE" and _is_on_gizmo(context, pane, Vector(mouse)):
        return True
    items = context.window_manager.keyconfigs.user.keymaps["3D View"].keymap_items
    return any(item.active and item.idname in NAVIGATION_OPERATORS and _matches(item, event) for item in items)


def _matches(item: KeyMapItem, event: Event) -> bool:
    modifiers = ("shift", "ctrl", "alt", "oskey")
    return item.type == event.type and all(getattr(item, key) in (-1, getattr(event, key)) for key in modifiers)


def _is_on_gizmo(context: Context, pane: Pane, mouse: Vector) -> bool:
    if not (pane.space.show_gizmo and pane.space.show_gizmo_navigate):
        return False
    settings = context.preferences.view
    from_right, from_top = ((_free_corner(pane) - mouse) / context.preferences.system.ui_scale)[:]
    radius = settings.gizmo_size_navigate_v3d / 2
    centre = radius + GIZMO_MARGIN
    if settings.mini_axis_type == "GIZMO" and Vector((from_right - centre, from_top - centre)).length <= radius:
        return True
    # The buttons start below the axis display, whose height in pixels depends on its type.
    first_button = {
        "GIZMO": centre * 2.2,
        "MINIMAL": 50 + settings.mini_axis_size * 2,
        "NONE": BUTTON_SPACING * BUTTON_INSET,
    }
    row = (from_top - first_button[settings.mini_axis_type]) / BUTTON_SPACING + 0.5
    is_in_column = abs(from_right / BUTTON_SPACING - BUTTON_INSET) <= 0.5
    return settings.show_navigate_ui and is_in_column and -BUTTON_TOP_TOLERANCE <= row <= BUTTON_COUNT


def _free_corner(pane: Pane) -> Vector:
    """Returns the top right corner, in window pixels, of the area that the sidebar and the headers do not cover."""
    view = pane.region
    right, top = view.x + view.width, view.y + view.height
    for region in pane.area.regions:
        if region.width > 1 and region.height > 1:
            if region.alignment == "RIGHT" and region.x > view.x:
                right = min(right, region.x)
            elif region.alignment == "TOP" and region.y > view.y:
                top = min(top, region.y)
    return Vector((right, top))
