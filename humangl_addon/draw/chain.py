"""Reads the factors of the selected part's matrix as `reference.py` does, and applies the Step slider to them."""

from itertools import takewhile

import numpy as np
from bpy.types import Context, Object

from ..core.body.humanoid import label
from ..core.gl.steps import Link, Steps, factors_of
from ..scene import figure_cache
from ..scene.figure import figures
from .reference import local_transform


def selected_box(context: Context) -> Object | None:
    """Returns the active box, or the box of the active joint, if it belongs to a figure that has a root."""
    active = context.view_layer.objects.active
    joint = figures.joint_of(active) if active and active.select_get() else None
    root = figures.root_of(joint)
    if joint is None or root is None or figures.role(root) != figures.ROOT:
        return None
    if figures.role(active) == figures.BOX:
        return active
    members = figure_cache.shown_figure(root).members
    return next((box for box in members if figures.role(box) == figures.BOX and box.parent == joint), None)


def joints_above(box: Object) -> list[Object]:
    """Returns the joints from the root down to the box, including any of the user's own objects between them."""
    return list(takewhile(lambda obj: figures.role(obj) != figures.ROOT, figures.ancestors(box)))[::-1]


def steps_of(box: Object, formula: str, progress: float) -> Steps:
    """`progress` is 0 at the unit cube and 1 at the last step."""
    joints = joints_above(box)
    links = [
        Link(
            label(figures.data(joint).part) if figures.role(joint) else joint.name,
            *map(np.array, local_transform(joint)),
        )
        for joint in joints
    ]
    offset, turn, size = map(np.array, local_transform(box))
    factors = factors_of(formula, np.array(joints[0].parent.matrix_world), links, offset @ turn, size)
    return Steps(factors, progress * len(factors))


def current_steps(context: Context, box: Object) -> Steps:
    return steps_of(box, figures.data(context.scene).gl_formula, figures.data(context.window_manager).gl_step)
