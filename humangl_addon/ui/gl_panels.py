"""Draws the GL Path panel: the two formulas, their comparison, and one part's matrix built factor by factor."""

from typing import Any

from bpy.types import Context, Object, Panel, UILayout

from ..core.gl.steps import OFFSET, ROOT, ROTATE, SCALE, SIZE, TRANSLATE, Steps
from ..core.math.arrays import ArrayLike
from ..draw import chain, reference
from ..scene import viewport
from ..scene.figure import figures
from ..scene.gl import comparison
from .sidebar import TaskPanel, note, task_rows

# These heights are in rows of buttons.
FACTOR_ROWS = 9  # the table of factors, at its largest
MATRIX_ROWS = 3.4  # one matrix
CONTROL_ROWS = 6.5  # the controls above them
STEP_TOLERANCE = 1e-4  # steps; a value this close below a whole step counts as that step
MIN_NONZERO_ENTRY = 5e-4  # a smaller matrix entry shows as 0.000, and is greyed out


class HUMANGL_PT_gl(TaskPanel):
    bl_label = "GL Path"
    task = "GL"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, figures.data(context.scene)
        column = layout.column(align=True)
        row = column.row(align=True)
        row.operator("humangl.add_demonstration", text="Demo", icon="PLAY")
        row.operator("humangl.compare")
        column.row(align=True).prop(settings, "gl_view", expand=True)
        row = column.row(align=True)
        row.prop(settings, "gl_formula", expand=True)
        row.prop(settings, "gl_form", text="")
        if box := chain.selected_box(context):
            _draw_steps(context, layout, box)
        else:
            layout.operator("humangl.start_steps", icon="FORWARD")
            note(context, layout, "Or click any part of a figure or of its twin.")
        if settings.gl_view != "OFF" and not (box and figures.data(context.window_manager).gl_stepping):
            if not viewport.current(context).space.overlay.show_overlays:
                note(context, layout, "This viewport's overlays are off.", "INFO")
            if verdict := comparison.verdict(context):
                note(context, layout, str(verdict), "ERROR" if verdict.differs else "CHECKMARK")


class HUMANGL_PT_factors(Panel):
    """Shows the table of factors in a popover, for a sidebar that is too short for it."""

    bl_label = "Factors"
    bl_description = "Jump to any factor of the formula"
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"

    def draw(self, context: Context) -> None:
        if box := chain.selected_box(context):
            _draw_factors(self.layout, chain.current_steps(context, box))


def _draw_steps(context: Context, layout: UILayout, box: Object) -> None:
    session, steps = figures.data(context.window_manager), chain.current_steps(context, box)
    free_rows = task_rows(context) - CONTROL_ROWS
    shows_table = session.gl_stepping and free_rows >= FACTOR_ROWS + 2 * MATRIX_ROWS
    row = layout.row(align=True)
    row.prop(session, "gl_stepping", text="", icon="HIDE_OFF" if session.gl_stepping else "HIDE_ON")
    row.prop(context.window_manager, "humangl_step", text=f"Step (of {len(steps.factors)})")
    row.operator("humangl.show_step", text="", icon="TRIA_LEFT").step = max(steps.number - 1, 0)
    row.operator("humangl.show_step", text="", icon="TRIA_RIGHT").step = int(steps.step + STEP_TOLERANCE) + 1
    if shows_table:
        _draw_factors(layout, steps)
    else:
        row.popover("HUMANGL_PT_factors", text="", icon="LINENUMBERS_ON")
    if not session.gl_stepping:
        _draw_matrices(context, layout, reference.matrix_factors(box), free_rows)
        return
    factor = {f"{steps.current.symbol}  {steps.current.owner}": steps.current.matrix} if steps.current else {}
    _draw_matrices(context, layout, factor | {"Product so far": steps.product()}, free_rows)


def _draw_matrices(context: Context, layout: UILayout, matrices: dict[str, Any], free_rows: float) -> None:
    """Draws all the matrices if they fit, and otherwise the one whose button is pressed."""
    if free_rows >= MATRIX_ROWS * len(matrices):
        for title, matrix in matrices.items():
            _draw_matrix(layout, matrix, title)
        return
    titles = list(matrices)
    chosen = titles[-1 - min(figures.data(context.window_manager).gl_matrix, len(titles) - 1)]
    row = layout.row(align=True)
    for number, title in enumerate(titles):
        cell = row.row(align=True)
        cell.ui_units_x = len(title) + 2
        button = cell.operator("wm.context_set_int", text=title, depress=title == chosen)
        button.data_path, button.value = "window_manager.humangl.gl_matrix", len(titles) - 1 - number
    _draw_matrix(layout, matrices[chosen])


def _draw_factors(layout: UILayout, steps: Steps) -> None:
    """Draws a table with a row for each joint. Nested applies it row by row, and Flat column by column."""
    numbers = {(factor.kind, factor.depth): number for number, factor in enumerate(steps.factors, 1)}
    owners = {factor.depth: factor.owner for factor in steps.factors}
    deepest = max(owners)
    rows = [("Figure", [numbers[ROOT, 0]])]
    for depth in range(1, deepest + 1):
        rows.append((owners[depth], [numbers[kind, depth] for kind in (TRANSLATE, ROTATE, SCALE)]))
    rows += [("Box", [numbers[OFFSET, deepest], numbers[SIZE, deepest]]), ("Start", [0])]
    column = layout.column(align=True)
    column.scale_y = min(FACTOR_ROWS / len(rows), 1)
    for title, row_numbers in rows:
        split = column.split(factor=0.48, align=True)
        split.label(text=title)
        buttons = split.row(align=True)
        for number in row_numbers:
            cell = buttons.row(align=True)
            cell.active = number <= steps.number
            symbol = steps.factors[number - 1].symbol if number else "cube"
            cell.operator("humangl.show_step", text=symbol, depress=number == steps.number).step = number


def _draw_matrix(layout: UILayout, matrix: ArrayLike, title: str = "") -> None:
    column = layout.column(align=True)
    column.scale_y = 0.6
    if title:
        column.label(text=title)
    for values in matrix:
        row = column.split(align=True)
        for value in map(float, values):
            cell = row.row()
            cell.alignment, cell.active = "RIGHT", abs(value) >= MIN_NONZERO_ENTRY
            # Adding 0 turns −0.0 into 0.0.
            cell.label(text=f"{round(value, 3) + 0:.3f}")
