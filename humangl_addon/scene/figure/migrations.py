"""The steps that bring a figure from one stored format to the next. `versioning` lists them in order."""

from collections.abc import Iterable
from typing import Any

from bpy.types import Mesh, Object

from . import meshes
from .crowd_lookup import is_crowd

# What format 2 put on each action of a performance, and how it named their tracks.
BEATS_TAG = "humangl_beats"
BEATS_TRACK = "HumanGL Beats"


def unshare_meshes(objects: Iterable[Object]) -> None:
    """In format 1, all the boxes of a figure or a crowd had the same two meshes."""
    for obj in objects:
        mesh, is_linked = obj.data, obj.library or obj.override_library
        if isinstance(mesh, Mesh) and meshes.is_ours(mesh) and mesh.users > 1 and not is_linked:
            obj.data = mesh.copy()


def point_to_beats_actions(objects: Iterable[Any]) -> None:
    """Format 2 knew its actions by a tag, which the user's copies of them have too. Ours is on our own track."""
    for obj in objects:
        if obj.humangl.role == "ROOT":
            # The digest was of other inputs.
            obj.humangl.property_unset("performed")
        elif obj.humangl.role == "JOINT" and obj.animation_data:
            tracks = [track for track in obj.animation_data.nla_tracks if _is_beats_track(track)]
            tracks.sort(key=lambda track: (track.name != BEATS_TRACK, not track.lock))
            actions = [strip.action for track in tracks for strip in track.strips if strip.action]
            if tagged := [action for action in actions if action.get(BEATS_TAG)]:
                obj.humangl.beats_action = tagged[0]


def _is_beats_track(track: Any) -> bool:
    """The user may have renamed it or unlocked it."""
    return bool(track.name.startswith(BEATS_TRACK) or (track.lock and "Beats" in track.strips))


def stop_on_marks(objects: Iterable[Any]) -> None:
    """In format 2, every walk and run came to rest on its mark."""
    for root in (obj for obj in objects if obj.humangl.role == "ROOT"):
        for beat in root.humangl.beats:
            beat.stop = True


def add_crowd_sways(objects: Iterable[Any]) -> None:
    """A crowd from release 2.0 has no attributes for swaying in bends. Zeros leave it as it was."""
    for crowd in (obj for obj in objects if obj.type == "MESH" and is_crowd(obj)):
        for name, kind in (("bend", "FLOAT"), ("sway", "FLOAT_VECTOR")):
            if name not in crowd.data.attributes:
                crowd.data.attributes.new(name, kind, "POINT")
