"""Works out the in-betweens that keep a figure's planted feet where they are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import FCurve, Object

from ...core.errors import HumanGLError
from ...core.ik.planted_in_betweens import kept_planted
from ...core.ik.two_bone_ik import legs
from ...core.math.arrays import Signal
from ..animation import actions, keyframes, rotation_modes
from ..animation.rotation_modes import rotation_values
from ..figure.figure_model import FigureModel
from ..figure.figures import Figure
from . import keyed_motion


@dataclass(frozen=True)
class Run:
    joint: Object
    curve: FCurve
    frames: Signal
    values: Signal


def runs_for(figure: Figure, gaps: Sequence[tuple[float, float]]) -> list[Run]:
    """None where the curves alone do not tell what plays."""
    if keyed_motion.has_strips(figure):
        return []
    try:
        model = FigureModel(figure)
    except HumanGLError:
        return []
    moving = [model.top, *(model.joints[part] for part in figure.body.leg_parts)]
    played, runs = {joint: actions.curves_of(joint) for joint in moving}, []
    for first, last in gaps:
        frames = np.arange(np.floor(first) + 1, np.ceil(last))
        clip = keyed_motion.from_curves(model, played, np.array([first, *frames, last]))
        for leg in legs(model.skeleton):
            turns = {model.joints[part]: turn for part, turn in kept_planted(leg, clip).items()}
            for joint, turn in turns.items() if all(_takes_keys(each, frames) for each in turns) else ():
                path = actions.rotation_channel(joint)
                values = rotation_values(joint, turn, rotation_modes.value_at(joint, path, first))[1:-1]
                runs += [Run(joint, c, frames, values[:, c.array_index]) for c in actions.curves_for(joint, path)]
    return runs


def _takes_keys(joint: Object, frames: Signal) -> bool:
    """The keys of a converted rotation are there already, and must play as they did."""
    path = actions.rotation_channel(joint)
    plain = [c for c in actions.curves_for(joint, path) if not (len(c.modifiers) or c.lock or c.mute)]
    return len(plain) == len(getattr(joint, path)) and not np.isin(frames, keyframes.frames_of(plain[0])).any()
