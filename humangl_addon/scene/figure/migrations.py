"""Holds the steps that convert a figure from one stored format to the next. `versioning` lists them in order."""

from collections.abc import Iterable
from typing import Any

from bpy.types import Mesh, Object

from . import meshes
from .crowd_lookup import is_crowd

BEATS_TAG = "humangl_beats"  # the custom property that format 2 put on each action of a performance
BEATS_TRACK = "HumanGL Beats"  # the name that format 2 gave to the NLA tracks of those actions


def unshare_meshes(objects: Iterable[Object]) -> None:
    """Gives each box its own mesh. In format 1, all the boxes of a figure or a crowd shared two meshes."""
    for obj in objects:
        mesh, is_linked = obj.data, obj.library or obj.override_library
        if isinstance(mesh, Mesh) and meshes.is_ours(mesh) and mesh.users > 1 and not is_linked:
            obj.data = mesh.copy()


def point_to_beats_actions(objects: Iterable[Any]) -> None:
    """Stores a pointer from each joint to its beats action.

    Format 2 found these actions by a tag, but the user's copies have the tag too. Use the one on HumanGL's NLA track.
    """
    for obj in objects:
        if obj.humangl.role == "ROOT":
            # Format 2 computed this digest from different inputs, so it is no longer valid.
            obj.humangl.property_unset("performed")
        elif obj.humangl.role == "JOINT" and obj.animation_data:
            tracks = [track for track in obj.animation_data.nla_tracks if _is_beats_track(track)]
            tracks.sort(key=lambda track: (track.name != BEATS_TRACK, not track.lock))
            actions = [strip.action for track in tracks for strip in track.strips if strip.action]
            if tagged := [action for action in actions if action.get(BEATS_TAG)]:
                obj.humangl.beats_action = tagged[0]


def _is_beats_track(track: Any) -> bool:
    """Recognises our track even if the user has renamed it or unlocked it."""
    return bool(track.name.startswith(BEATS_TRACK) or (track.lock and "Beats" in track.strips))


def stop_on_marks(objects: Iterable[Any]) -> None:
    """Turns on Stop for every beat, because in format 2 every walk and run came to rest on its mark."""
    for root in (obj for obj in objects if obj.humangl.role == "ROOT"):
        for beat in root.humangl.beats:
            beat.stop = True


def add_crowd_sways(objects: Iterable[Any]) -> None:
    """Adds the attributes for swaying in bends, which a crowd from release 2.0 lacks. Zeros keep its old motion."""
    for crowd in (obj for obj in objects if obj.type == "MESH" and is_crowd(obj)):
        for name, kind in (("bend", "FLOAT"), ("sway", "FLOAT_VECTOR")):
            if name not in crowd.data.attributes:
                crowd.data.attributes.new(name, kind, "POINT")
