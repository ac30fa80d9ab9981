"""Draws the clicked part as far as the Step slider has built it, with its axes and its formula."""

import numpy as np
from bpy.types import Context, Object
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Matrix

from ..core.body.surfaces import CUBE
from ..core.gl import steps as kinds
from ..core.math import rotations as rot
from ..core.math.arrays import Mask, WorldMatrices, WorldVectors
from ..scene import view_framing, viewport
from ..scene.figure import figures
from ..scene.figure.figure_arrays import surface_of
from ..scene.gl.comparison import Comparison
from . import box_shader, chain, gpu_state

LIT, APPLIED, WAITING = (1.0, 0.62, 0.1, 1.0), (1.0, 1.0, 1.0, 1.0), (0.55, 0.55, 0.55, 1.0)
PART, PART_FRONT, CARRIER = (1.0, 0.42, 0.03, 1.0), (1.0, 0.62, 0.15, 1.0), (0.5, 0.55, 0.62, 1.0)
OUTLINE, GOAL = (0.1, 0.16, 0.2, 0.03), (1.0, 0.42, 0.03, 0.1)
FIXED_AXES, CARRIED_AXES = 0.45, 0.14  # of the figure's height
LINE = 22  # pixels
# Depths nearer than the scene's. With no depth test at all, a nose would show through the back of its head.
FOREMOST, IN_FRONT = (0.0, 0.15), (0.15, 0.3)


class SteppedPart:
    """For one redraw. The origin is drawn at the root or its twin, where the user is looking."""

    def __init__(self, context: Context, box: Object, result: Comparison, shifts: WorldVectors) -> None:
        self._context, self._box, self._result = context, box, result
        figure_arrays = result.figure_arrays
        root = figure_arrays.tree.roots[figure_arrays.index[box]]
        self.own_boxes: Mask = figure_arrays.root_of_box == root
        self._steps, self._joints = chain.current_steps(context, box), chain.joints_above(box)
        self._height = figures.data(figure_arrays.roots[root]).height
        self._shift = np.array(Matrix.Translation(shifts[root].tolist()))
        # The root's factor brings the root's position with it, so the origin goes home as that is applied.
        still_to_apply = min(len(self._steps.factors) - self._steps.step, 1)
        self._origin = self._shift.copy()
        self._origin[:3, 3] += still_to_apply * self._steps.factors[-1].matrix[:3, 3]

    def draw_boxes(self, visible: Mask, is_beside: bool) -> None:
        figure_arrays, built = self._result.figure_arrays, self._origin @ self._steps.product()
        with gpu_state.state("LESS_EQUAL", depth_write=True):
            painter = box_shader.Painter() if is_beside else box_shader.Painter(IN_FRONT)
            # Each parent's box joins in when it first acts, to show what is carrying the part.
            for depth, joint in enumerate(self._joints[:-1], 1):
                for box in figure_arrays.children[joint]:
                    if figures.role(box) == figures.BOX and self._steps.has_reached(depth):
                        matrix = self._origin @ self._steps.frame(depth) @ np.array(box.matrix_local)
                        painter.one(surface_of(box), Matrix(matrix.tolist()), CARRIER, CARRIER)
        with gpu_state.state("NONE"):
            painter = box_shader.Painter()
            for row in np.flatnonzero(self.own_boxes & visible):
                box, matrix = figure_arrays.boxes[row], self._shift @ self._result.blender_matrices[row]
                if box == self._box or is_beside:
                    tint = GOAL if box == self._box else OUTLINE
                    painter.one(surface_of(box), Matrix(matrix.tolist()), tint, tint)
            if (surface := surface_of(self._box)) is not CUBE:
                painter.one(CUBE, Matrix(built.tolist()), OUTLINE, OUTLINE)
        with gpu_state.state("LESS_EQUAL", depth_write=True):
            box_shader.Painter(FOREMOST).one(surface, Matrix(built.tolist()), PART, PART_FRONT)

    def draw_notes(self) -> None:
        """In pixels."""
        with gpu_state.state("NONE"):
            self._draw_axes(self._origin, FIXED_AXES, 1.5, "XYZ")
            current = self._steps.current
            if current and current.kind not in (kinds.SIZE, kinds.OFFSET):
                self._draw_axes(self._origin @ self._steps.frame(current.depth), CARRIED_AXES, 3.5)
        self._draw_formula()

    def _draw_axes(self, matrix: WorldMatrices, length: float, width: float, letters: str = "") -> None:
        region, view = self._context.region, self._context.region_data
        theme = self._context.preferences.themes[0].user_interface
        ends = matrix[:3, 3] + rot.unit(matrix[:3, :3].T) * length * self._height
        start = location_3d_to_region_2d(region, view, matrix[:3, 3].tolist())
        for axis, tint in enumerate((theme.axis_x, theme.axis_y, theme.axis_z)):
            end = location_3d_to_region_2d(region, view, ends[axis].tolist())
            if start is not None and end is not None:
                gpu_state.lines("LINES", [start.to_3d(), end.to_3d()], (*tint[:], 1), width)
                if letters:
                    gpu_state.text(letters[axis], end.x, end.y + 4, (*tint[:], 1))

    def _draw_formula(self) -> None:
        steps, line = self._steps, LINE * gpu_state.ui_scale()
        left, right = view_framing.free_span(viewport.Pane(self._context.area, self._context.region))
        words = [("cube", APPLIED if steps.number else LIT)]
        for number, factor in enumerate(steps.factors, 1):
            tint = LIT if number == steps.number else APPLIED if number < steps.number else WAITING
            words.insert(0, (f"{factor.symbol} · ", tint))
        words.insert(0, (f"{self._result.formula.title()}:  ", APPLIED))
        gpu_state.colored_text(words, (left + right) / 2, 2 * line, right - left - line)
        gpu_state.colored_text([(steps.caption, LIT)], (left + right) / 2, line, right - left - line)
