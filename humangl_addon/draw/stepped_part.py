"""Draws the selected part with the factors that the Step slider has applied so far, with its axes and formula."""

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

CURRENT_TEXT_COLOR = (1.0, 0.62, 0.1, 1.0)
APPLIED_TEXT_COLOR = (1.0, 1.0, 1.0, 1.0)
PENDING_TEXT_COLOR = (0.55, 0.55, 0.55, 1.0)
PART_COLOR = (1.0, 0.42, 0.03, 1.0)
PART_FRONT_COLOR = (1.0, 0.62, 0.15, 1.0)
PARENT_COLOR = (0.5, 0.55, 0.62, 1.0)
OUTLINE_COLOR = (0.1, 0.16, 0.2, 0.03)
GOAL_COLOR = (1.0, 0.42, 0.03, 0.1)
ORIGIN_AXIS_LENGTH = 0.45  # fraction of the figure's height
JOINT_AXIS_LENGTH = 0.14  # fraction of the figure's height
LINE_HEIGHT = 22  # pixels at a UI scale of 1
# These ranges of the depth buffer are in front of the scene. With no depth test, a nose would show through its head.
PART_DEPTHS = (0.0, 0.15)
PARENT_DEPTHS = (0.15, 0.3)


class SteppedPart:
    """Draws the part during one redraw. The origin is shown at the root or its twin, where the user is looking."""

    def __init__(self, context: Context, box: Object, result: Comparison, shifts: WorldVectors) -> None:
        self._context, self._box, self._result = context, box, result
        figure_arrays = result.figure_arrays
        root = figure_arrays.tree.roots[figure_arrays.index[box]]
        self.own_boxes: Mask = figure_arrays.root_of_box == root
        self._steps, self._joints = chain.current_steps(context, box), chain.joints_above(box)
        self._height = figures.data(figure_arrays.roots[root]).height
        self._shift = np.array(Matrix.Translation(shifts[root].tolist()))
        # The root's factor adds the root's position, so the origin moves back to its true place as that is applied.
        still_to_apply = min(len(self._steps.factors) - self._steps.step, 1)
        self._origin = self._shift.copy()
        self._origin[:3, 3] += still_to_apply * self._steps.factors[-1].matrix[:3, 3]

    def draw_boxes(self, visible: Mask, is_beside: bool) -> None:
        figure_arrays, built = self._result.figure_arrays, self._origin @ self._steps.product()
        with gpu_state.state("LESS_EQUAL", depth_write=True):
            painter = box_shader.Painter() if is_beside else box_shader.Painter(PARENT_DEPTHS)
            # Each parent's box appears when its first factor is applied, to show what moves the part.
            for depth, joint in enumerate(self._joints[:-1], 1):
                for box in figure_arrays.children[joint]:
                    if figures.role(box) == figures.BOX and self._steps.has_reached(depth):
                        matrix = self._origin @ self._steps.frame(depth) @ np.array(box.matrix_local)
                        painter.one(surface_of(box), Matrix(matrix.tolist()), PARENT_COLOR, PARENT_COLOR)
        with gpu_state.state("NONE"):
            painter = box_shader.Painter()
            for row in np.flatnonzero(self.own_boxes & visible):
                box, matrix = figure_arrays.boxes[row], self._shift @ self._result.blender_matrices[row]
                if box == self._box or is_beside:
                    tint = GOAL_COLOR if box == self._box else OUTLINE_COLOR
                    painter.one(surface_of(box), Matrix(matrix.tolist()), tint, tint)
            if (surface := surface_of(self._box)) is not CUBE:
                painter.one(CUBE, Matrix(built.tolist()), OUTLINE_COLOR, OUTLINE_COLOR)
        with gpu_state.state("LESS_EQUAL", depth_write=True):
            box_shader.Painter(PART_DEPTHS).one(surface, Matrix(built.tolist()), PART_COLOR, PART_FRONT_COLOR)

    def draw_notes(self) -> None:
        """Draws the axes and the formula, in pixel space."""
        with gpu_state.state("NONE"):
            self._draw_axes(self._origin, ORIGIN_AXIS_LENGTH, 1.5, "XYZ")
            current = self._steps.current
            if current and current.kind not in (kinds.SIZE, kinds.OFFSET):
                self._draw_axes(self._origin @ self._steps.frame(current.depth), JOINT_AXIS_LENGTH, 3.5)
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
        steps, line = self._steps, LINE_HEIGHT * gpu_state.ui_scale()
        left, right = view_framing.free_span(viewport.Pane(self._context.area, self._context.region))
        words = [("cube", APPLIED_TEXT_COLOR if steps.number else CURRENT_TEXT_COLOR)]
        for number, factor in enumerate(steps.factors, 1):
            if number == steps.number:
                tint = CURRENT_TEXT_COLOR
            else:
                tint = APPLIED_TEXT_COLOR if number < steps.number else PENDING_TEXT_COLOR
            words.insert(0, (f"{factor.symbol} · ", tint))
        words.insert(0, (f"{self._result.formula.title()}:  ", APPLIED_TEXT_COLOR))
        gpu_state.colored_text(words, (left + right) / 2, 2 * line, right - left - line)
        gpu_state.colored_text([(steps.caption, CURRENT_TEXT_COLOR)], (left + right) / 2, line, right - left - line)
