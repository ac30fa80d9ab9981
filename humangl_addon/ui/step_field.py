"""Registers the Step field, which counts factors. The stored value is a fraction, so that it suits any part."""

from typing import Any

import bpy
from bpy.props import FloatProperty

from ..draw import chain
from ..scene.figure.figures import data


def _factor_count() -> int:
    box = chain.selected_box(bpy.context)
    return len(chain.current_steps(bpy.context, box).factors) if box else 1


def _set_step(manager: Any, step: float) -> None:
    data(manager).gl_step = step / _factor_count()


def register() -> None:
    owner: Any = bpy.types.WindowManager
    owner.humangl_step = FloatProperty(
        name="Step",
        description="How many factors of the selected part's formula are applied. Drag to apply one gradually",
        min=0,
        step=10,
        precision=1,
        get=lambda manager: data(manager).gl_step * _factor_count(),
        set=_set_step,
    )


def unregister() -> None:
    owner: Any = bpy.types.WindowManager
    del owner.humangl_step
