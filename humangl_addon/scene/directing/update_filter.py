"""Finds out quickly which directed figures an update may affect. Most updates affect none."""

from dataclasses import dataclass

import numpy as np
from bpy.types import ID, Context, Object

from ...core.world import boxes
from ...core.world.boxes import Boxes
from .. import bulk_access
from ..figure import figures
from ..updates import Update
from ..world import moving_objects, scenery, shape_cache
from ..world.scene_set import world_bounds_of
from .input_tracking import InputReading
from .undo_history import BakeState


@dataclass(frozen=True)
class Watch:
    """What one figure's motion depends on."""

    # These are session ids. `other_datablocks` leaves out the figure's own joints.
    datablocks: set[int]
    other_datablocks: set[int]
    space: Boxes
    # The motion depends on an object that Blender does not evaluate, and so never lists in an update.
    has_unevaluated: bool

    @classmethod
    def of_figure(cls, reading: InputReading, state: BakeState) -> "Watch":
        others = reading.casting.datablocks_of(reading.root) | state.inputs.solids.keys()
        datablocks = others | {joint.session_uid for joint in reading.figure.joints.values()}
        # Blender does not report where these have moved to, so any of them may have come into the way.
        datablocks |= reading.scene_set.unevaluated_scenery_uids
        has_unevaluated = not reading.scene_set.unevaluated_uids.isdisjoint(datablocks)
        return cls(datablocks, others, state.record.searched_space, has_unevaluated)


def concerned(context: Context, update: Update, watches: dict[int, Watch]) -> set[int]:
    """Returns the keys of the watches that the update may affect. It must not be structural, which may affect all."""
    if update.is_playback:
        return set()
    if not (changed := update.changed):
        return {key for key, watch in watches.items() if watch.has_unevaluated}
    found = {key for key, watch in watches.items() if not watch.datablocks.isdisjoint(changed)}
    solids = [block for block in changed.values() if isinstance(block, Object) and _is_solid(block)]
    solids += _instancers_of(context, changed)
    if solids and len(found) < len(watches):
        bounds = world_bounds_of(context, solids)
        found |= {key for key, watch in watches.items() if _reaches(bounds, watch.space)}
        # An animated object may reach any figure on another frame.
        found |= watches.keys() if any(map(moving_objects.movers_of, solids)) else set()
    # A figure that has been moved or posed may now stand in the way.
    members = [
        block
        for block in changed.values()
        if isinstance(block, Object) and figures.role(block) in (figures.ROOT, figures.JOINT)
    ]
    if members and len(found) < len(watches):
        places = boxes.around(bulk_access.for_objects(members).matrices("matrix_world")[:, None, :3, 3])
        found |= {key for key, watch in watches.items() if _reaches(places, watch.space)}
    return found


def _reaches(bounds: Boxes, space: Boxes) -> bool:
    return bool(np.any(boxes.touching(bounds, space)))


def _is_solid(obj: Object) -> bool:
    return scenery.has_surface(obj) and scenery.is_scenery(obj)


def _instancers_of(context: Context, changed: dict[int, ID]) -> list[Object]:
    uids = shape_cache.instancers_of(changed) - changed.keys()
    return [obj for obj in context.scene.objects if obj.session_uid in uids] if uids else []
