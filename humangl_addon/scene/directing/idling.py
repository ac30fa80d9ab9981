"""Decides how long a figure idles after its beats."""

from bpy.types import Object, Scene

from ..animation import actions, timeline
from ..figure.figures import Figure, data
from ..figure.motion_seeds import UNSET
from ..keying import beat_strips

# After its beats, a figure idles until the scene ends, within these limits.
MIN_IDLE_TIME = 1  # seconds
MAX_IDLE_TIME = 120  # seconds


def last_frame(root: Object) -> int:
    """Returns the last frame of the beats and gestures, without the idling after them."""
    stored = data(root)
    return int(max([stored.start_frame, *(row.frame_end for row in (*stored.beats, *stored.gestures))]))


def end_of(figure: Figure, scene: Scene, last: int) -> int:
    """Returns the frame on which the idling after frame `last` ends. It ends before the user's own strips."""
    fps = timeline.frame_rate(scene)
    end = min(max(scene.frame_end, last + round(MIN_IDLE_TIME * fps)), last + round(MAX_IDLE_TIME * fps))
    for joint in figure.joints.values():
        for strip in actions.strips_of(joint):
            if strip != beat_strips.strip_of(joint) and strip.frame_end > last:
                end = min(end, max(int(strip.frame_start) - 1, last))
    return int(end)


def is_too_brief(figure: Figure, scene: Scene) -> bool:
    """Returns whether the scene outlasts the figure's keys, and a new bake would make them longer.

    A performance from file format 2 had no idling, and is left as it is.
    """
    strips_found = filter(None, map(beat_strips.strip_of, figure.joints.values()))
    if (strip := next(strips_found, None)) is None or data(figure.root).motion_seed == UNSET:
        return False
    return bool(strip.frame_end < min(scene.frame_end, end_of(figure, scene, last_frame(figure.root))))
