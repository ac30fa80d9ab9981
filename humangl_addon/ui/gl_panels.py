"""The GL path's settings, its readout, and the active part's chain of matrices."""

from bpy.types import Context, UILayout

from ..core.gl.steps import OFFSET, ROOT, ROTATE, SCALE, SIZE, TRANSLATE, Steps
from ..core.math.arrays import ArrayLike
from ..draw import chain, reference
from ..scene import viewport
from ..scene.figure import figures
from ..scene.gl import comparison
from .sidebar import TaskPanel, note

# The table of factors is squeezed into the height of this many rows.
FACTOR_ROWS = 9


class HUMANGL_PT_gl(TaskPanel):
    bl_label = "GL Path"
    task = "GL"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, figures.data(context.scene)
        layout.row().prop(settings, "gl_view", expand=True)
        layout.row().prop(settings, "gl_formula", expand=True)
        layout.row().prop(settings, "gl_form", expand=True)
        if settings.gl_view != "OFF":
            if not viewport.current(context).space.overlay.show_overlays:
                note(context, layout, "This viewport's overlays are off.", "INFO")
            if verdict := comparison.verdict(context):
                note(context, layout, str(verdict), "ERROR" if verdict.differs else "CHECKMARK")
        row = layout.row(align=True)
        row.operator("humangl.compare")
        row.operator("humangl.add_demonstration", text="Demo", icon="PLAY")


class HUMANGL_PT_chain(TaskPanel):
    bl_label = "Matrix Chain"
    task = "CHAIN"

    def draw(self, context: Context) -> None:
        layout, session = self.layout, figures.data(context.window_manager)
        if (box := chain.clicked_box(context)) is None:
            note(context, layout, "Click a figure's box to see how its matrix is made.")
            return
        steps = chain.current_steps(context, box)
        row = layout.row(align=True)
        row.prop(session, "gl_stepping", text="", icon="HIDE_OFF" if session.gl_stepping else "HIDE_ON")
        row.prop(session, "gl_step", slider=True)
        row.operator("humangl.show_step", text="", icon="TRIA_LEFT").step = max(steps.number - 1, 0)
        row.operator("humangl.show_step", text="", icon="TRIA_RIGHT").step = int(steps.step + 1e-4) + 1
        if not session.gl_stepping:
            column = layout.column(align=True)
            for title, matrix in reference.chain_of(box).items():
                _draw_matrix(column, title, matrix)
            return
        layout.row().prop(figures.data(context.scene), "gl_formula", expand=True)
        _draw_factors(layout, steps)
        if factor := steps.current:
            _draw_matrix(layout, f"{factor.symbol}  {factor.owner}", factor.matrix)
        _draw_matrix(layout, "The product so far", steps.product())


def _draw_factors(layout: UILayout, steps: Steps) -> None:
    """A row for each joint. Nested climbs it row by row, and Flat column by column."""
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


def _draw_matrix(layout: UILayout, title: str, matrix: ArrayLike) -> None:
    column = layout.column(align=True)
    column.scale_y = 0.6
    column.label(text=title)
    # The last row is always 0 0 0 1.
    for values in matrix[:3]:
        row = column.split(align=True)
        for value in map(float, values):
            cell = row.row()
            cell.alignment, cell.active = "RIGHT", abs(value) >= 5e-4
            cell.label(text=f"{round(value, 3) + 0:.3f}")
