"""Remembers what a figure played for each state of its inputs, so that undo, redo and Esc bring that motion back.

Blender stores an undo step before it reports the edit, so an automatic bake is not in the step that caused it. An
undo also leaves alone any datablock that is the same in both steps, even if a bake has changed it since.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from bpy.types import Object

from ..figure.figures import Figure
from . import beat_anchors, key_snapshots
from .bake_inputs import Inputs
from .bake_record import BakeRecord
from .key_snapshots import JointKeys

# A state that was dropped to stay within these limits is baked again when it comes back.
MAX_STATES = 300  # for one figure
MAX_BYTES = 256 * 2**20  # for all figures together

_clock = count()


@dataclass(eq=False)
class BakeState:
    inputs: Inputs
    record: BakeRecord
    # The message about an input that was unavailable, or an empty string.
    missing_input: str
    # The root's count of the bakes that were made inside undo steps.
    bake_count: int
    results: list[Any]
    # The session ids of the objects that were hidden or switched off, and so did not count as ground.
    absent: frozenset[int]
    # Each group of switched-off objects with which the figure has been in this state.
    seen_switched_off: set[frozenset[int]]
    # The rough way of the figure, and the keys of the props that it moves or may move, by their session ids.
    sketch: str
    prop_keys: dict[int, JointKeys]
    # Each joint's keys. This stays empty for as long as Blender's undo steps hold those keys.
    keys: dict[str, JointKeys] = field(default_factory=dict)
    # The state was reached in the middle of a drag, so no undo step leads to it.
    is_mid_drag: bool = False
    last_used: int = field(default_factory=lambda: next(_clock))


class History:
    def __init__(self, first: BakeState) -> None:
        self.current, self._states = first, [first]
        # The checksums of all the keys that we have copied.
        self._checksums: set[int] = set()

    def most_recent_first(self) -> list[BakeState]:
        return sorted(self._states, key=lambda state: -state.last_used)

    def is_newest(self, state: BakeState) -> bool:
        return state is self._states[-1]

    def copy_keys(self, figure: Figure) -> None:
        """Takes a snapshot of the current state's keys. Call it only while the figure still has those keys."""
        if not self.current.keys:
            self.current.keys = key_snapshots.keys_of(figure)
            self._checksums.update(keys.checksum for keys in self.current.keys.values())

    def add(self, state: BakeState) -> None:
        self._states.append(state)
        self._move_to(state)
        if len(self._states) > MAX_STATES:
            self.drop(min(self.droppable(), key=lambda each: each.last_used))

    def return_to(self, state: BakeState, figure: Figure, props: list[Object], is_undo: bool) -> None:
        """Restores a known state. After an undo, keys that match no snapshot were edited by hand, and they stay."""
        if not is_undo:
            self.copy_keys(figure)
        if state.keys:
            key_snapshots.restore_keys(figure, state.keys, self._checksums if is_undo else None)
        key_snapshots.restore_props(props, state.prop_keys)
        if not is_undo:
            beat_anchors.note_layout(figure)
        key_snapshots.restore_results(figure.root, state.results)
        beat_anchors.move_corrections(figure)
        self._move_to(state)

    def droppable(self) -> list[BakeState]:
        """Returns all states except the current one and the first.

        The first state's keys may come from another release, and then no bake could make them again.
        """
        return [state for state in self._states[1:] if state is not self.current]

    def drop(self, state: BakeState) -> None:
        self._states.remove(state)

    def _move_to(self, state: BakeState) -> None:
        if self.current.is_mid_drag and self.current is not state:
            self.drop(self.current)
        self.current, state.last_used = state, next(_clock)


def limit_memory(histories: Iterable[History]) -> None:
    kept, total = [(state, history) for history in histories for state in history.droppable()], 0
    for state, history in sorted(kept, key=lambda pair: -pair[0].last_used):
        total += sum(keys.byte_count for keys in state.keys.values())
        if total > MAX_BYTES:
            history.drop(state)
