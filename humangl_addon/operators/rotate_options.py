"""The choices that Drag Rotate offers."""

from typing import Any

from ..core.rotate.drag import AXES

METHODS: Any = [
    (
        "FIXED",
        "Fixed",
        "Turn the selection about its own axes, as if the camera never left Front view",
        "ORIENTATION_LOCAL",
        0,
    ),
    ("ORBIT", "Orbit", "Carry the eye around the selection, which stays as it is", "ORIENTATION_GIMBAL", 1),
    ("VIEW", "View", "Turn the selection as the screen shows it, wherever the camera is", "ORIENTATION_VIEW", 2),
]
HOLDS = [
    ("FREE", "Free", "Turn about any axis"),
    *((axis, axis, f"Turn about {axis} only") for axis in AXES),
    ("ROLL", "Roll", "Turn about the line of sight"),
]
STARTS = [
    ("WAIT", "On Press", "Wait for a left press in the viewport, and confirm on release"),
    ("HELD", "Held", "The button is down already: confirm on its release"),
    ("NOW", "At Once", "Follow the mouse at once, and confirm on a click"),
]
FEELS = [
    ("TRACKBALL", "Trackball", "Turn by the distance from the press, as Blender's trackball does"),
    ("GRAB", "Grab", "Keep the point that you pressed under the cursor"),
    ("ACCUMULATE", "Accumulate", "Follow the mouse's path, as when rolling a ball"),
]
TARGETS = [
    ("SELECTION", "Selection", "Turn the selection, or orbit it"),
    ("SKY", "Sky", "Turn the world's environment texture, or the studio light that the viewport shows"),
]


def level_setting(target: str, orbit: str) -> str:
    """The name of the session's Level switch for such a drag. Each has its own, since their defaults differ."""
    return "sky_level" if target == "SKY" else "camera_level" if orbit == "CAMERA" else "level"
