"""Describes what one update of Blender's dependency graph has changed. All the listeners share one reading."""

from dataclasses import dataclass, field
from functools import cached_property

from bpy.types import ID, Depsgraph, Object


@dataclass
class Update:
    depsgraph: Depsgraph
    # Nothing was edited: only the frame has changed.
    is_playback: bool = False
    # Blender is showing the step that an undo or a redo has brought back.
    is_after_undo: bool = False
    # Objects may have been added or removed, or changed their collections, parents, modifiers or visibility.
    is_structural: bool = False
    # The objects that were not in the file at the last update.
    added: list[Object] = field(default_factory=list)
    # The added objects that are new, and not restored by an undo. The redo panel makes some right after an undo.
    created: list[Object] = field(default_factory=list)

    @cached_property
    def _entries(self) -> list[tuple[ID, bool]]:
        """Blender lists every object after a structural change, so only entries with an update flag count then."""
        entries = []
        for entry in self.depsgraph.updates:
            has_new_geometry = entry.is_updated_geometry
            if has_new_geometry or not self.is_structural or entry.is_updated_transform:
                entries.append((entry.id.original, has_new_geometry))
        return entries

    @cached_property
    def changed(self) -> dict[int, ID]:
        """The original datablocks that have changed, by `session_uid`."""
        return {block.session_uid: block for block, _ in self._entries}

    @cached_property
    def reshaped(self) -> set[Object]:
        """The objects whose geometry was evaluated again. Apply Transform gives an Empty this flag too."""
        return {block for block, has_new_geometry in self._entries if has_new_geometry and isinstance(block, Object)}
