"""Rotates the sky: the world's environment texture, or the studio light that a viewport shows instead."""

from dataclasses import replace
from typing import Any

from bpy.types import Context
from mathutils import Quaternion, Vector

from ...core.math import rotations as rot
from ...core.rotate.drag import FRONT_VIEW, Drag, object_turn
from ..viewport import Pane
from . import sky_nodes
from .sky_nodes import SkyMapping

SKY_HIDDEN_MESSAGE = "This view does not show the sky: switch to Rendered shading to see it turn"


def as_sky_drag(drag: Drag) -> Drag:
    """Adapts a drag to the sky, which always uses the View method. A level drag rotates it about the vertical."""
    drag = replace(drag, method="VIEW", from_inside=True)
    return replace(drag, axis="Z", local=False) if drag.level and drag.axis == "FREE" else drag


class WorldTurn:
    def __init__(self, mappings: list[SkyMapping], view: Quaternion, pivot: Vector) -> None:
        self.mappings, self.view, self.pivot = mappings, view, pivot
        self.axes = mappings[0].orientation()

    def apply(self, context: Context, drag: Drag) -> Vector:
        turn = object_turn(drag, self.view, self.axes)
        turn = self.axes @ turn if drag.uses_own_axes else turn
        if turn.length == 0:
            self.restore()
            return turn
        for mapping in self.mappings:
            mapping.turn(turn)
        return turn

    def restore(self) -> None:
        for mapping in self.mappings:
            mapping.restore()

    def commit(self, context: Context) -> bool:
        changed, settings = [each for each in self.mappings if each.has_changed], context.scene.tool_settings
        # Only Insert Available is ignored, as for joints, because the user cannot see whether the node has keys.
        options = {"INSERTKEY_REPLACE"} if settings.auto_keying_mode == "REPLACE_KEYS" else set()
        for mapping in changed if settings.use_keyframe_insert_auto else ():
            if not options or mapping.tree.animation_data:
                mapping.rotation.keyframe_insert("default_value", options=options, keytype=settings.keyframe_type)
        return bool(changed)


class StudioLightTurn:
    """Rotates a studio light, which Blender allows only about the vertical. Like the view, it has no undo."""

    def __init__(self, shading: Any, view: Quaternion, pivot: Vector) -> None:
        self.view, self.pivot, self.axes = view, pivot, Quaternion()
        self._shading, self._start = shading, shading.studiolight_rotate_z

    def apply(self, context: Context, drag: Drag) -> Vector:
        turn = object_turn(replace(drag, axis="Z", local=False), self.view, self.axes)
        # Blender's angle rotates the lookup direction, so the light itself rotates the opposite way.
        self._shading.studiolight_rotate_z = float(rot.wrap(self._start - turn.z))
        return turn

    def restore(self) -> None:
        self._shading.studiolight_rotate_z = self._start

    def commit(self, context: Context) -> bool:
        return False


def begin(context: Context, pane: Pane | None, view: Quaternion | None = None) -> WorldTurn | StudioLightTurn:
    if view is None:
        view = pane.rotation if pane else FRONT_VIEW
    if pane and _shows_studio_light(pane.space.shading):
        return StudioLightTurn(pane.space.shading, view, pane.centre)
    return WorldTurn(sky_nodes.mappings(context.scene), view, pane.centre if pane else Vector((0, 0, 0)))


def shows_world(pane: Pane) -> bool:
    """Returns whether the view can show the world's textures. Solid and Wireframe shading never do."""
    return pane.space.shading.type in ("MATERIAL", "RENDERED")


def _shows_studio_light(shading: Any) -> bool:
    """Returns whether the view has a studio light to rotate. In Solid shading, that needs World Space Lighting."""
    return bool(
        {
            "SOLID": shading.light == "STUDIO" and shading.use_world_space_lighting,
            "MATERIAL": not shading.use_scene_world,
            "RENDERED": not shading.use_scene_world_render,
        }.get(shading.type)
    )
