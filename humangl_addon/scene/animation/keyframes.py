"""Reads and writes the keyframes of one F-curve as arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core.math.arrays import Signal, Table

# Blender's enum values, as `foreach_get` and `foreach_set` use them.
LINEAR = 1  # an interpolation
BEZIER = 2  # an interpolation
AUTO_EASING = 0  # an easing
EASE_IN_OUT = 3  # an easing
KEYFRAME = 0  # a key type
GENERATED = 5  # a key type

# In frames. Keys that are closer than this count as being on the same frame.
FRAME_TOLERANCE = 1e-3
# In the channel's units. A channel that changes less than this over a clip is constant.
STILL_TOLERANCE = 1e-7
# In the channel's units. `update` adds no keys for a smaller change than this.
MIN_CHANGE_FOR_NEW_KEYS = 100 * STILL_TOLERANCE
# Handle smoothing is turned off on a curve that is filled with more keys than this.
MAX_SMOOTHED_KEYS = 100
# The width and the dtype of each property of a keyframe. Blender copies fastest when the dtype matches its own.
KEY_FIELDS: dict[str, tuple[int, Any]] = {
    **dict.fromkeys(("co", "handle_left", "handle_right"), (2, np.float32)),
    **dict.fromkeys(("amplitude", "back", "period"), (1, np.float32)),
    **dict.fromkeys(("interpolation", "easing", "type", "handle_left_type", "handle_right_type"), (1, np.uint8)),
}


def read(curve: Any, name: str) -> Table:
    """Returns one property of all the keyframes, with one row for each key."""
    width, dtype = KEY_FIELDS[name]
    column = np.empty((len(curve.keyframe_points), width), dtype)
    curve.keyframe_points.foreach_get(name, column.ravel())
    return column


def frames_of(curve: Any) -> Signal:
    return read(curve, "co")[:, 0]


def sample(curve: Any, frames: Signal) -> Signal:
    keyed = read(curve, "co")
    if np.array_equal(keyed[:, 0], frames) and not len(curve.modifiers):
        return keyed[:, 1].astype(float)
    return np.fromiter(map(curve.evaluate, frames.tolist()), float, len(frames))


def columns_of(values: Table) -> Iterator[tuple[Signal, bool]]:
    """Yields each component of a (frames, components) table, and whether it changes over time."""
    columns = np.ascontiguousarray(values.T)
    return zip(columns, np.ptp(columns, axis=1) > STILL_TOLERANCE)


def write(curve: Any, frames: Signal, values: Signal) -> int:
    """Writes linear keys, which replace all keys from the first frame to the last. Returns how many it replaced."""
    points, position = curve.keyframe_points, np.empty((len(frames), 2), np.float32)
    position[:, 0], position[:, 1] = frames, values
    columns: dict[str, Table] = {"co": position, "interpolation": np.full((len(frames), 1), LINEAR, np.uint8)}
    old_count, kept_count = len(points), 0
    if old_count:
        old = {name: read(curve, name) for name in KEY_FIELDS}
        before = old["co"][:, 0] < frames[0] - FRAME_TOLERANCE
        after = old["co"][:, 0] > frames[-1] + FRAME_TOLERANCE
        kept_count = int(before.sum() + after.sum())
        points.clear()
    if not kept_count and len(frames) > MAX_SMOOTHED_KEYS:
        # Linear keys never use their handles, and smoothing them would take most of the time.
        curve.auto_smoothing = "NONE"
    points.add(kept_count + len(frames))
    for name in KEY_FIELDS if kept_count else ():
        new = columns[name] if name in columns else read(curve, name)[: len(frames)]
        columns[name] = np.concatenate([old[name][before], new, old[name][after]])
    for name, column in columns.items():
        points.foreach_set(name, column.ravel())
    curve.update()
    return old_count - kept_count


def replace(curve: Any, frames: Signal, values: Signal) -> None:
    """Replaces all the curve's keys with linear keys."""
    curve.keyframe_points.clear()
    # The unused handles must not depend on what the curve held before.
    curve.auto_smoothing = "CONT_ACCEL"
    write(curve, frames, values)


def rewrite(curve: Any, frames: Signal, values: Signal, handle_ratio: float = 1.0) -> None:
    """Sets the curve's values on these frames.

    If the curve has keys on exactly these frames, they keep their interpolation, and their handles move with them.
    `handle_ratio` scales the height of each handle above its key. Otherwise this writes linear keys.
    """
    old = read(curve, "co")
    if np.array_equal(old[:, 0], frames):
        for name in ("co", "handle_left", "handle_right"):
            points = read(curve, name)
            points[:, 1] = values + (points[:, 1] - old[:, 1]) * handle_ratio
            curve.keyframe_points.foreach_set(name, points.ravel())
        curve.update()
    else:
        write(curve, frames, values)
    curve.id_data.update_tag()


def update(curve: Any, frames: Signal, values: Signal) -> None:
    """Sets new values on some frames. Keys are added only if some are missing and the curve plays other values."""
    keyed = read(curve, "co")
    if np.isin(frames, keyed[:, 0]).all():
        keyed[np.searchsorted(keyed[:, 0], frames), 1] = values
        rewrite(curve, keyed[:, 0], keyed[:, 1])
    elif np.abs(sample(curve, frames) - values).max() > MIN_CHANGE_FOR_NEW_KEYS:
        # Each run of consecutive frames is written separately, so that the keys between the runs stay.
        run_starts = np.flatnonzero(np.diff(frames) > 1) + 1
        for run in np.split(np.arange(len(frames)), run_starts):
            rewrite(curve, frames[run], values[run])
