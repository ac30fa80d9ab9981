"""The keyframes of one F-curve, as arrays."""

from typing import Any

import numpy as np

from ...core.math.arrays import Signal, Table

# Blender's numbers for an interpolation and for a type of key.
LINEAR, GENERATED = 1, 5
SAME_FRAME = 1e-3
# A channel that moves less than this over a clip is still.
STILL = 1e-7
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


def write(curve: Any, frames: Signal, values: Signal) -> int:
    """Linear keys, in place of all from the first frame to the last. Returns how many those were."""
    points = curve.keyframe_points
    old = {name: read(curve, name) for name in KEY_FIELDS} if len(points) else {}
    times = old["co"][:, 0] if old else np.zeros(0)
    before, after = times < frames[0] - SAME_FRAME, times > frames[-1] + SAME_FRAME
    kept = int(before.sum() + after.sum())
    points.clear()
    points.add(kept + len(frames))
    position = np.stack([frames, values], axis=-1, dtype=np.float32)
    ours: dict[str, Table] = {"co": position, "interpolation": np.full((len(frames), 1), LINEAR, np.uint8)}
    for name in KEY_FIELDS if kept else ours:
        column = ours.get(name)
        if kept:
            new = read(curve, name)[: len(frames)] if column is None else column
            column = np.concatenate([old[name][before], new, old[name][after]])
        points.foreach_set(name, column.ravel())
    curve.update()
    return len(times) - kept


def replace(curve: Any, frames: Signal, values: Signal) -> None:
    """Linear keys, in place of all that it has."""
    curve.keyframe_points.clear()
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
