"""Keeps the two rows of a shared beat, or of a Talk, together. Only operators and edits in the panel call this."""

from collections.abc import Sequence
from typing import Any

from bpy.types import Object, Scene

from ..figure import figures
from ..figure.figures import Figure, data
from ..keying import beat_strips
from . import row_links
from .row_links import PARTNER_KINDS

# This maps each list on a root to the property that holds the index of its active row.
ACTIVE_INDEX_PROPERTIES = {"beats": "active_beat", "gestures": "active_gesture"}


def insert(scene: Scene, figure: Figure, list_name: str, index: int | None = None, **values: Any) -> Any:
    """Adds a row at this index, or at the end, and makes it the active one."""
    stored = data(figure.root)
    # A figure from a crowd already has strips, and keeps the start frame on which it was taken from the crowd.
    if not (stored.beats or stored.gestures or any(map(beat_strips.strip_of, figure.joints.values()))):
        stored.start_frame = scene.frame_start
    rows = getattr(stored, list_name)
    row = rows.add()
    for field, value in values.items():
        setattr(row, field, value)
    row_links.id_of(row)
    index = len(rows) - 1 if index is None else min(index, len(rows) - 1)
    rows.move(len(rows) - 1, index)
    setattr(stored, ACTIVE_INDEX_PROPERTIES[list_name], index)
    return rows[index]


def relink(scene: Scene, row: Any) -> list[Object]:
    """Call this when a row is new, or has a new kind or target. Returns the roots whose lists have changed."""
    if row_links.partner_of(row):
        return []
    changed = unlink(scene, row)
    other = row.target if figures.role(row.target) == figures.ROOT and row.target != row.id_data else None
    row.linked_id, row.is_partner = 0, False
    if other is None or other.library or other.override_library:
        return changed
    if row.kind == "WAIT" and data(other).beats:
        row.linked_id = row_links.id_of(data(other).beats[-1])
    elif row.kind in PARTNER_KINDS and row.kind != "LISTEN":
        values = {
            "kind": PARTNER_KINDS[row.kind],
            "target": row.id_data,
            "linked_id": row_links.id_of(row),
            "is_partner": True,
        }
        if row_links.is_beat(row):
            partner = insert(scene, figures.figure_of(other), "beats", _matching_index(row), **values)
        else:
            partner = insert(
                scene,
                figures.figure_of(other),
                "gestures",
                frame_start=row.frame_start,
                frame_end=row.frame_end,
                **values,
            )
        row.linked_id = partner.row_id
        changed.append(other)
    return changed


def unlink(scene: Scene, row: Any) -> list[Object]:
    """Removes the row that was paired with this one, and returns its root. A Talk stays when its Listen goes."""
    roots = (
        [obj for obj in scene.objects if obj.type == "EMPTY" and figures.role(obj) == figures.ROOT]
        if row.linked_id
        else []
    )
    for root in (each for each in roots if each != row.id_data and each.is_editable):
        for index, other in enumerate(row_links.list_of(row, root)):
            is_paired = (other.target, other.linked_id, other.row_id) == (row.id_data, row.row_id, row.linked_id)
            if is_paired and other.kind in PARTNER_KINDS and other.kind != "TALK":
                remove(root, "beats" if row_links.is_beat(row) else "gestures", index)
                return [root]
    return []


def remove(root: Object, list_name: str, index: int) -> None:
    stored, active = data(root), ACTIVE_INDEX_PROPERTIES[list_name]
    rows = getattr(stored, list_name)
    rows.remove(index)
    setattr(stored, active, max(min(getattr(stored, active) - (getattr(stored, active) > index), len(rows) - 1), 0))


def match_order(root: Object) -> list[Object]:
    """Puts the partners' rows in the order of this figure's, so that nobody waits in a circle. Returns their roots."""
    changed = []
    for other in dict.fromkeys(row.target for row in data(root).beats if row_links.partner_of(row)):
        wanted = [row.linked_id for row in data(root).beats if row.target == other and row_links.partner_of(row)]
        rows = data(other).beats
        order = [row.row_id for row in rows]
        for slot, row_id in zip(sorted(map(order.index, wanted)), wanted):
            if (index := [row.row_id for row in rows].index(row_id)) != slot:
                _swap(rows, slot, index)
                changed.append(other)
    return changed


def _swap(rows: Any, earlier: int, later: int) -> None:
    rows.move(later, earlier)
    rows.move(earlier + 1, later)


def _matching_index(row: Any) -> int | None:
    """Returns the place for a new partner row: before the first later beat that the two figures share."""
    rows: Sequence[Any] = list(row_links.list_of(row))
    later = (each for each in rows[rows.index(row) + 1 :] if each.target == row.target and row_links.partner_of(each))
    return next(map(row_links.linked_index, later), None)
