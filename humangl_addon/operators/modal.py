"""Defines a base for modal operators that always cleans up: on confirm, cancel, error, file load and unregister."""

import traceback
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import Any

import bpy
from bpy.types import Area, Context, Event

from ..core.errors import HumanGLError
from .base import SceneOperator, Status

# A hint in the status bar is the icon of a key, or "NONE", and a text that says what the key does.
Hint = tuple[str, str]
WIDE_ICONS = ("EVENT_ESC", "EVENT_CTRL")


class Session:
    """Tracks what a running modal operator shows on screen, and how to revert its changes."""

    live: list["Session"] = []

    def __init__(self, context: Context) -> None:
        self.undo: Callable[[], None] | None = None
        self.cleanup = ExitStack()
        self._workspace = context.workspace
        self._headers: set[Area] = set()
        self.cleanup.callback(self._workspace.status_text_set, None)
        self.cleanup.callback(context.window.cursor_modal_restore)
        Session.live.append(self)

    def show_header(self, area: Area, text: str) -> None:
        if area not in self._headers:
            self._headers.add(area)
            self.cleanup.callback(area.header_text_set, None)
            self.cleanup.callback(area.tag_redraw)
        area.header_text_set(text)
        area.tag_redraw()

    def show_keys(self, hints: Sequence[Hint]) -> None:
        def draw(header: Any, _context: Context) -> None:
            for icon, text in hints:
                header.layout.label(text="   " * (icon in WIDE_ICONS) + text, icon=icon)

        self._workspace.status_text_set(draw)

    def close(self, keep: bool = False) -> None:
        if self in Session.live:
            Session.live.remove(self)
            with self.cleanup:
                if self.undo and not keep:
                    self.undo()


class DragOperator(SceneOperator):
    session: Session

    def start(self, context: Context, event: Event) -> Status | None:
        raise NotImplementedError

    def step(self, context: Context, event: Event) -> Status | None:
        """Handles one event. Returning None consumes the event and keeps the operator running."""
        raise NotImplementedError

    def invoke(self, context: Context, event: Event) -> Status:
        self.session = Session(context)
        status = self._guarded(self.start, context, event)
        if "RUNNING_MODAL" in status:
            context.window_manager.modal_handler_add(self)
        return status

    def modal(self, context: Context, event: Event) -> Status:
        return self._guarded(self.step, context, event)

    def cancel(self, context: Context) -> None:
        self.session.close()

    def _guarded(self, action: Callable[[Context, Event], Status | None], context: Context, event: Event) -> Status:
        try:
            status = action(context, event) or {"RUNNING_MODAL"}
        except Exception as error:
            # Blender does not call cancel() after an exception.
            if not isinstance(error, HumanGLError):
                traceback.print_exc()
            self.session.close()
            return self.refuse(error)
        if status & {"FINISHED", "CANCELLED"}:
            self.session.close(keep="FINISHED" in status)
        return status


def is_cancel(event: Event) -> bool:
    return event.type in ("ESC", "RIGHTMOUSE") and event.value == "PRESS"


def stop_playback(context: Context, dragged: Iterable[Any]) -> None:
    """Stops playback if these objects or bones have keys, which would overwrite the drag on every frame."""
    if context.screen.is_animation_playing and any(each.id_data.animation_data for each in dragged):
        bpy.ops.screen.animation_cancel(restore_frame=False)


def preferences() -> Any:
    return bpy.context.preferences.addons[ADDON].preferences


def close_all() -> None:
    for session in Session.live[:]:
        session.close()


# The preferences belong to the top package, which is above humangl_addon.
ADDON = (__package__ or "").rsplit(".", 2)[0]
