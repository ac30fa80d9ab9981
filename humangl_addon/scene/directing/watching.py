"""Tells quickly which directed figures an update may concern. Most updates concern none."""

from dataclasses import dataclass

import numpy as np
from bpy.types import ID, Context, Object

from ...core.world import boxes
from ...core.world.boxes import Boxes
from ..updates import Update
from ..world import scenery, shapes
from ..world.scene_set import world_bounds_of
from . import inputs
from .history import State
from .tracking import Reading


@dataclass(frozen=True)
class Watch:
    """What one figure's motion depends on."""

    # Session ids: of all of it, and of what is no part of the figure itself.
    datablocks: set[int]
    other_datablocks: set[int]
    # It is None for a figure that rides on something, since its space is then elsewhere on each frame.
    space: Boxes | None
    # Blender does not name an object that it does not evaluate.
    has_unevaluated: bool

    @classmethod
    def of_figure(cls, reading: Reading, state: State) -> "Watch":
        others = inputs.datablocks_of(reading.root) | state.inputs.solids.keys()
        datablocks = others | {joint.session_uid for joint in reading.figure.joints.values()}
        unevaluated = reading.scene_set.unevaluated_uids
        space = None if reading.ground.movers - {reading.root} else state.record.searched_space
        return cls(datablocks, others, space, not unevaluated.isdisjoint(datablocks))


def concerned(context: Context, update: Update, watches: dict[int, Watch]) -> set[int]:
    """Returns those keys of `watches`. The update must not be a structural one, which may concern them all."""
    if update.is_playback:
        return set()
    if not (changed := update.changed):
        return {key for key, watch in watches.items() if watch.has_unevaluated}
    found = {key for key, watch in watches.items() if not watch.datablocks.isdisjoint(changed)}
    solids = [block for block in changed.values() if isinstance(block, Object) and _is_solid(block)]
    solids += _instancers_of(context, changed)
    if solids and len(found) < len(watches):
        bounds = world_bounds_of(context, solids)
        found |= {key for key, watch in watches.items() if watch.space is None or _reaches(bounds, watch.space)}
    return found


def _reaches(bounds: Boxes, space: Boxes) -> bool:
    return bool(np.any(boxes.touching(bounds, space)))


def _is_solid(obj: Object) -> bool:
    return scenery.has_surface(obj) and scenery.is_scenery(obj)


def _instancers_of(context: Context, changed: dict[int, ID]) -> list[Object]:
    uids = shapes.instancers_of(changed) - changed.keys()
    return [obj for obj in context.scene.objects if obj.session_uid in uids] if uids else []
