"""The keyframes of one F-curve, as arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core.math.arrays import Signal, Table

# Blender's numbers for an interpolation and for a type of key.
LINEAR, GENERATED = 1, 5
SAME_FRAME = 1e-3
# A channel that moves less than this over a clip is still.
STILL = 1e-7
FEW_KEYS = 100
# All that a keyframe holds: the width and type of each property. Blender copies fastest in its own types.
KEY_FIELDS: dict[str, tuple[int, Any]] = {
    **dict.fromkeys(("co", "handle_left", "handle_right"), (2, np.float32)),
    **dict.fromkeys(("amplitude", "back", "period"), (1, np.float32)),
    **dict.fromkeys(("interpolation", "easing", "type", "handle_left_type", "handle_right_type"), (1, np.uint8)),
}


def read(curve: Any, name: str) -> Table:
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
    """Each column of a channel's frames, and whether it moves."""
    columns = np.ascontiguousarray(values.T)
    return zip(columns, np.ptp(columns, axis=1) > STILL)


def write(curve: Any, frames: Signal, values: Signal) -> int:
    """Linear keys, in place of all from the first frame to the last. Returns how many those were."""
    points, position = curve.keyframe_points, np.empty((len(frames), 2), np.float32)
    position[:, 0], position[:, 1] = frames, values
    columns: dict[str, Table] = {"co": position, "interpolation": np.full((len(frames), 1), LINEAR, np.uint8)}
    replaced, kept = len(points), 0
    if replaced:
        old = {name: read(curve, name) for name in KEY_FIELDS}
        before, after = old["co"][:, 0] < frames[0] - SAME_FRAME, old["co"][:, 0] > frames[-1] + SAME_FRAME
        kept = int(before.sum() + after.sum())
        points.clear()
    if not kept and len(frames) > FEW_KEYS:
        # Smoothing handles that linear keys never use would take most of the time.
        curve.auto_smoothing = "NONE"
    points.add(kept + len(frames))
    for name in KEY_FIELDS if kept else ():
        new = columns[name] if name in columns else read(curve, name)[: len(frames)]
        columns[name] = np.concatenate([old[name][before], new, old[name][after]])
    for name, column in columns.items():
        points.foreach_set(name, column.ravel())
    curve.update()
    return replaced - kept


def replace(curve: Any, frames: Signal, values: Signal) -> None:
    """Linear keys, in place of all that it has."""
    curve.keyframe_points.clear()
    # The unused handles must not depend on what the curve held before.
    curve.auto_smoothing = "CONT_ACCEL"
    write(curve, frames, values)


def rewrite(curve: Any, frames: Signal, values: Signal, handle_ratio: float = 1.0) -> None:
    """Keys that are on just these frames keep their interpolation, and their handles go with them."""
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
    """New values on some of its frames. It gains keys only if it lacks them and would play something else."""
    keyed = read(curve, "co")
    if np.isin(frames, keyed[:, 0]).all():
        keyed[np.searchsorted(keyed[:, 0], frames), 1] = values
        rewrite(curve, keyed[:, 0], keyed[:, 1])
    elif np.abs(sample(curve, frames) - values).max() > 100 * STILL:
        for run in np.split(np.arange(len(frames)), np.flatnonzero(np.diff(frames) > 1) + 1):
            rewrite(curve, frames[run], values[run])
