"""Says what a beat or a gesture refers to: another figure, one of that figure's rows, or a prop."""

from typing import Any

import bpy
from bpy.types import Object

from ...core.actions.script import FOLLOWING_KINDS, SHARED_KINDS
from ..figure import figures
from ..figure.figures import data

# These kinds can have a target.
BEATS_WITH_TARGET = (
    *FOLLOWING_KINDS,
    *SHARED_KINDS,
    "WAIT",
    "SIT",
    "LIE",
    "JUMP",
    "CLIP",
    "PICK_UP",
    "PUT_DOWN",
    "OPEN",
)
GESTURES_WITH_TARGET = ("WAVE", "POINT", "LOOK", "REACH", "TALK", "LISTEN")
# These gestures must have a target.
AIMED_GESTURES = ("POINT", "LOOK", "REACH", "LISTEN")
# Each of these kinds comes in a pair, with a row of the other kind in the list of its target.
PARTNER_KINDS = {kind: kind for kind in SHARED_KINDS} | {"TALK": "LISTEN", "LISTEN": "TALK"}
PREPOSITIONS = {"GIVE": "to", "WAIT": "for", "PUT_DOWN": "on", "TALK": "to", "LISTEN": "to"}


def is_beat(row: Any) -> bool:
    return hasattr(row, "seconds")


def list_of(row: Any, root: Object | None = None) -> Any:
    """Returns the list that holds the row, or the same list of another root."""
    stored = data(root or row.id_data)
    return stored.beats if is_beat(row) else stored.gestures


def has_target(row: Any) -> bool:
    """Returns whether the row uses its target. A Wait may still have one from before its kind was changed."""
    return (
        bool(row.linked_id)
        if row.kind == "WAIT"
        else row.kind in (BEATS_WITH_TARGET if is_beat(row) else GESTURES_WITH_TARGET)
    )


def figure_of(row: Any) -> Object | None:
    """Returns the root of the other figure that the row goes to, waits for, meets or aims at."""
    takes_a_figure = not is_beat(row) or row.kind in (*FOLLOWING_KINDS, *SHARED_KINDS, "WAIT")
    target: Object | None = row.target if takes_a_figure and has_target(row) else None
    return target if figures.role(target) == figures.ROOT and target != row.id_data else None


def id_of(row: Any) -> int:
    """Returns the number that stays with a row when its list changes. A row gets it when it is first needed."""
    if not row.row_id:
        stored = data(row.id_data)
        row.row_id = stored.last_row_id = stored.last_row_id + 1
    return int(row.row_id)


def linked_index(row: Any) -> int | None:
    """Returns the index, in the target's list, of the row that this one waits for or is paired with."""
    other = figure_of(row) if row.linked_id else None
    return next(
        (index for index, each in enumerate(list_of(row, other) if other else ()) if each.row_id == row.linked_id), None
    )


def partner_of(row: Any) -> Any:
    """Returns the other row of a pair. A copy of one figure of the two has none."""
    if row.kind not in PARTNER_KINDS or (index := linked_index(row)) is None:
        return None
    other = list_of(row, row.target)[index]
    return (
        other
        if (other.kind, other.target, other.linked_id) == (PARTNER_KINDS[row.kind], row.id_data, row.row_id)
        else None
    )


def timing_row_of(row: Any) -> Any:
    """Returns the row that sets this one's frames. A Listen has the frames of its Talk."""
    return (row.kind == "LISTEN" and partner_of(row)) or row


def kind_name(row: Any) -> str:
    """Returns the name of the row's kind, as the lists show it."""
    return (
        "Take"
        if row.kind == "GIVE" and row.is_partner
        else str(row.bl_rna.properties["kind"].enum_items[row.kind].name)
    )


def title_of(row: Any) -> str:
    if row.kind == "POSE":
        subject = row.pose
    elif row.target and has_target(row):
        preposition = "from" if row.kind == "GIVE" and row.is_partner else PREPOSITIONS.get(row.kind, "")
        subject = f"{preposition} {row.target.name}".lstrip()
    else:
        subject = bpy.path.basename(row.filepath) if row.kind == "CLIP" else ""
    return f"{kind_name(row)} {subject}".strip()
