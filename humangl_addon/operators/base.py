"""Defines the operators' base classes, which turn errors into reports and say why a button is disabled."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from bpy.types import Context, LayerCollection, Operator

from ..core.errors import HumanGLError
from ..scene.crowd import crowds
from ..scene.directing import auto_rebake
from ..scene.figure import figures, versioning

# An operator's return value. It uses Any, because the type stubs require their own literal types.
Status = set[Any]
# A property with these options returns to its default each time the operator runs.
SKIP_SAVE = {"SKIP_SAVE"}


@contextmanager
def progress(context: Context, total: float) -> Iterator[Callable[[float], None]]:
    """Shows a percentage at the cursor."""
    context.window_manager.progress_begin(0, total)
    try:
        yield context.window_manager.progress_update
    finally:
        context.window_manager.progress_end()


def require_open_collection(context: Context) -> None:
    """Raises unless the active collection, which receives new objects, is editable and visible."""
    if not context.collection.is_editable or context.collection.override_library:
        raise HumanGLError(
            f'The active collection, "{context.collection.name}", is linked from another file: choose another'
        )
    if context.view_layer.active_layer_collection not in _visible_collections(context.view_layer.layer_collection):
        raise HumanGLError(f'The active collection, "{context.collection.name}", is hidden: show it or choose another')


def _visible_collections(top: LayerCollection) -> Iterator[LayerCollection]:
    """Goes by the stored hide flags, because in Blender 5.3 `is_visible` can be stale after a file load."""
    yield top
    for child in top.children:
        if not (child.hide_viewport or child.collection.hide_viewport):
            yield from _visible_collections(child)


class SceneOperator(Operator):
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        """Returns the reason why the operator cannot run now, or None if it can."""
        return None if context.mode == "OBJECT" else "Switch to Object Mode first"

    @classmethod
    def poll(cls, context: Context) -> bool:
        if reason := cls.obstacle(context):
            cls.poll_message_set(reason)
        return not reason

    def run(self, context: Context) -> Status | None:
        """Does the work. If it raises HumanGLError, it must do so before it changes anything."""
        raise NotImplementedError

    def execute(self, context: Context) -> Status:
        auto_rebake.bake_pending_edits(context)
        try:
            with auto_rebake.paused():
                status = self.run(context) or {"FINISHED"}
        except HumanGLError as error:
            return self.refuse(error)
        if "FINISHED" in status and "UNDO" in self.bl_options:
            crowds.purge_deleted()
            auto_rebake.bake_pending_edits(context, in_undo_step=True)
        return status

    def refuse(self, error: Exception) -> Status:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


def newer_format_error(context: Context) -> str | None:
    """Returns an error if the active figure has a newer format.

    It checks only the active figure, to keep redraws fast. `figures.selected` checks the others.
    """
    active = context.view_layer.objects.active
    return versioning.refusal(figures.root_of(active)) if active and active.select_get() else None


class FigureOperator(SceneOperator):
    """Acts on each figure that has an object selected."""

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return super().obstacle(context) or (
            newer_format_error(context) if figures.any_selected(context) else "Select a figure first"
        )
