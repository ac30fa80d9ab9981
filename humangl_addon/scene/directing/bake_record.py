"""The record that a root keeps of its last bake: the space that it searched, what it hit, and the scene's timing."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Object, Scene

from ...core.world import boxes
from ...core.world.boxes import Boxes
from .. import units
from ..animation import timeline
from ..figure.figures import data
from ..transforms import world_matrix
from ..world.ray_casting import FAR
from ..world.scene_set import SceneSet
from ..world.scene_world import CELL_SIZE, MAX_BOXES, SceneWorld
from ..world.scenery import is_scenery
from . import trail

# A scene's frame rate and its Unit Scale.
Timing = tuple[float, float]
# A bake that has no record is assumed to have searched this far beside its footprints, and this far above them.
GUESSED_REACH = 0.6  # figure heights
GUESSED_HEADROOM = 1.3  # figure heights
# An object that is this close to a footprint counts as under it.
SOLE_MARGIN = 0.01  # figure heights

# The session id of the object that last had each recorded name.
_uid_by_name: dict[str, int] = {}


@dataclass(frozen=True)
class BakeRecord:
    # These boxes are in world space.
    searched_space: Boxes
    timing: Timing
    # These are names, because a pointer would keep a deleted set in the file, and would bring the set along on Append.
    objects: list[str]
    libraries: list[str]
    # The names of the props that the figure moves.
    props: list[str] = field(default_factory=list)
    # Figures nearby have changed the motion, or are in its way.
    gives_way: bool = False

    @classmethod
    def of_bake(cls, scene: Scene, worlds: Sequence[SceneWorld]) -> "BakeRecord":
        touched = {obj for world in worlds for obj in world.touched}
        blocks = (block for obj in touched for block in datablocks_in(obj))
        _uid_by_name.update((obj.name, obj.session_uid) for obj in touched)
        libraries = sorted({block.library.name for block in blocks if block.library})
        space = np.concatenate([world.searched_space() for world in worlds])
        space = boxes.merged(space, CELL_SIZE / units.metres_per_unit(scene), MAX_BOXES) if worlds[1:] else space
        return cls(space.round(4), timing_of(scene), sorted(obj.name for obj in touched), libraries)

    def with_motion(self, props: Sequence[Object], gives_way: bool) -> "BakeRecord":
        _uid_by_name.update((obj.name, obj.session_uid) for obj in props)
        return replace(self, props=sorted(obj.name for obj in props), gives_way=gives_way)

    def widened(self, other: "BakeRecord", scene: Scene) -> "BakeRecord":
        """Returns the record with the other one's space added."""
        space = np.concatenate([self.searched_space, other.searched_space])
        return replace(self, searched_space=boxes.merged(space, CELL_SIZE / units.metres_per_unit(scene), MAX_BOXES))

    @classmethod
    def guessed(cls, scene_set: SceneSet, root: Object) -> "BakeRecord":
        """Guesses a record for a figure that has none.

        The bake is assumed to depend on the objects under its footprints, and on every library that is missing.
        """
        found, height, to_world = trail.of(root), data(root).height, np.array(world_matrix(root))
        footprints = np.concatenate([soles.mean(1) for soles in found.soles]) if found else np.zeros((1, 3))
        reach = np.array([(-GUESSED_REACH, -GUESSED_REACH, -FAR), (GUESSED_REACH, GUESSED_REACH, GUESSED_HEADROOM)])
        space = boxes.merged(footprints[:, None] + height * reach, CELL_SIZE * height, MAX_BOXES)
        record = cls(boxes.transformed(space, to_world), timing_of(scene_set.context.scene), [], [])
        if not found:
            return record
        soles = boxes.transformed(boxes.grown(boxes.around(footprints[:, None]), SOLE_MARGIN * height), to_world)
        under = [scene_set.objects[row] for row in np.flatnonzero(boxes.touching(scene_set.world_bounds, soles))]
        objects = [obj.name for obj in under if is_scenery(obj) and _has_faces(obj)]
        return replace(record, objects=objects, libraries=[each.name for each in bpy.data.libraries if each.is_missing])

    def store(self, root: Object) -> None:
        data(root).bake_record = json.dumps(vars(self) | {"searched_space": self.searched_space.tolist()})


def stored_on(root: Object) -> BakeRecord | None:
    """Returns the root's record, or None if it has none, as for a performance from file format 2."""
    return _parsed(text) if (text := data(root).bake_record) else None


def objects_named(names: Sequence[str]) -> list[Object]:
    """Returns a record's objects that are still in the file, even if they were renamed since it was opened."""
    return list(filter(None, map(_object_once_named, names)))


def update_names(root: Object) -> None:
    if record := stored_on(root):
        objects, props = (
            [obj.name if (obj := _object_once_named(name)) else name for name in names]
            for names in (record.objects, record.props)
        )
        if (objects, props) != (record.objects, record.props):
            replace(record, objects=objects, props=props).store(root)


def forget() -> None:
    _uid_by_name.clear()


def timing_of(scene: Scene) -> Timing:
    return round(timeline.frame_rate(scene), 4), float(f"{scene.unit_settings.scale_length:.6g}")


def datablocks_in(obj: Object) -> list[ID]:
    """Returns the object and the datablocks that give it its shape."""
    shown = [obj, *(obj.instance_collection.all_objects if obj.instance_collection else ())]
    trees = [getattr(modifier, "node_group", None) for modifier in obj.modifiers]
    return [block for block in (*shown, *(each.data for each in shown), obj.instance_collection, *trees) if block]


def _object_once_named(name: str) -> Object | None:
    obj: Object | None = bpy.data.objects.get(name)
    if (uid := _uid_by_name.pop(name, None)) and obj is None:
        obj = next((each for each in bpy.data.objects if each.session_uid == uid), None)
    if obj:
        _uid_by_name[name] = obj.session_uid
    return obj


def _has_faces(obj: Any) -> bool:
    return bool(obj.type != "MESH" or obj.modifiers or len(obj.data.polygons))


@lru_cache(maxsize=256)
def _parsed(text: str) -> BakeRecord:
    fields = json.loads(text)
    return BakeRecord(
        **fields | {"searched_space": np.array(fields["searched_space"]), "timing": tuple(fields["timing"])}
    )
