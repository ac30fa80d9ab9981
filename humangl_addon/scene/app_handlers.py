"""Hooks functions to Blender's events, for as long as the add-on is enabled."""

from collections.abc import Callable, Iterable
from typing import Any

from bpy.app import handlers

# One of the lists in `bpy.app.handlers`, and what it should call.
Hook = tuple[Any, Callable[..., None]]


def add(hooks: Iterable[Hook]) -> None:
    for events, handler in hooks:
        events.append(handlers.persistent(handler))


def remove(hooks: Iterable[Hook]) -> None:
    for events, handler in hooks:
        events.remove(handler)
