"""Computes in-between keys that lock a figure's planted feet in place between keyed poses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import FCurve, Object

from ...core.errors import HumanGLError
from ...core.ik.planted_in_betweens import keep_foot_planted
from ...core.ik.two_bone_ik import legs
from ...core.math.arrays import Signal
from ..animation import actions, keyframes, rotation_modes
from ..animation.rotation_modes import rotation_values
from ..figure.figure_model import FigureModel
from ..figure.figures import Figure
from . import keyed_motion


@dataclass(frozen=True)
class KeyRun:
    """Holds the in-between keys for one curve, on the frames between two keyed poses."""

    joint: Object
    curve: FCurve
    frames: Signal
    values: Signal


def runs_for(figure: Figure, gaps: Sequence[tuple[float, float]]) -> list[KeyRun]:
    """Returns the in-between keys for these gaps. Each gap is the pair of frames of two keyed poses.

    The list is empty if the figure cannot be posed. It is also empty if the figure has NLA strips, because its curves
    are then only part of its motion.
    """
    if keyed_motion.has_strips(figure):
        return []
    try:
        model = FigureModel(figure)
    except HumanGLError:
        return []
    moving = [model.top, *(model.joints[part] for part in figure.body.leg_parts)]
    curves_by_joint, runs = {joint: actions.curves_of(joint) for joint in moving}, []
    for first, last in gaps:
        frames = np.arange(np.floor(first) + 1, np.ceil(last))
        clip = keyed_motion.from_curves(model, curves_by_joint, np.array([first, *frames, last]))
        for leg in legs(model.skeleton):
            rotations = {model.joints[part]: rotation for part, rotation in keep_foot_planted(leg, clip).items()}
            if not all(_can_take_keys(joint, frames) for joint in rotations):
                continue
            for joint, rotation in rotations.items():
                path = actions.rotation_channel(joint)
                values = rotation_values(joint, rotation, rotation_modes.value_at(joint, path, first))[1:-1]
                runs += [KeyRun(joint, c, frames, values[:, c.array_index]) for c in actions.curves_for(joint, path)]
    return runs


def _can_take_keys(joint: Object, frames: Signal) -> bool:
    """Returns whether all the joint's rotation curves are writable and have no keys on these frames.

    A converted rotation mode leaves keys on every frame, and those must keep playing as they do.
    """
    path = actions.rotation_channel(joint)
    writable = [c for c in actions.curves_for(joint, path) if not (len(c.modifiers) or c.lock or c.mute)]
    return len(writable) == len(getattr(joint, path)) and not np.isin(frames, keyframes.frames_of(writable[0])).any()
