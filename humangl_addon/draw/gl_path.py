"""Draws every figure from our own matrices, beside or over Blender's."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Area, Context, Object, SpaceView3D
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Matrix

from ..core.math import cube
from ..core.math.arrays import Colors, Mask, WorldVectors
from ..scene import figure_cache
from ..scene.figure import figures
from ..scene.figure.figure_arrays import FigureArrays
from ..scene.figure_cache import SceneCache
from ..scene.gl import comparison, twins
from ..scene.gl.comparison import Comparison
from . import box_shader, chain, drawing_cache, gpu_state, reference
from .drawing_cache import Drawing, DrawSettings, LabelAnchors
from .stepped_part import SteppedPart

OVERLAY_COLOR = (0.05, 0.75, 1.0, 0.12)
MISMATCH_COLOR = (0.9, 1.0, 0.0, 0.25)
MATCH_LABEL_COLOR = (0.6, 0.9, 1.0, 1.0)
MISMATCH_LABEL_COLOR = (0.95, 1.0, 0.3, 1.0)
MAX_LABELS = 12
LABEL_LIFT = 0.52  # fraction of the figure's height, above the top part of the hierarchy
IDENTITY = Matrix.Identity(4)

_handles: list[Any] = []


def shifts(cache: SceneCache, view: str, formula: str, visible: Mask) -> WorldVectors:
    """Returns the offset from each figure to the place where its twin is drawn."""
    if view == "OVERLAY":
        return np.zeros((len(cache.figure_arrays.roots), 3))
    cached = drawing_cache.for_transform_cache(cache.transform_cache).twin_shifts
    key = DrawSettings(view, formula, visible.tobytes())
    if key not in cached:
        cached[key] = twins.shifts(comparison.by_formula(cache, formula), visible)
    return cached[key]


def colors(figure_arrays: FigureArrays, view: str, differs: Mask) -> Colors:
    if view == "OVERLAY":
        return np.repeat(np.where(differs[:, None, None], MISMATCH_COLOR, OVERLAY_COLOR), 2, axis=1)
    shown = figure_arrays.colors.copy()
    shown[differs] = 0.2 * shown[differs] + 0.8 * np.array(MISMATCH_COLOR)
    shown[..., 3] = 1
    return shown


def draw_batched(cache: SceneCache, view: str, formula: str, visible: Mask, left_out: Mask | None = None) -> None:
    """Draws the boxes with one instanced call for each shape. The texture is cached until something moves.

    Boxes in `left_out` are not drawn, but still count when the twins are placed.
    """
    drawn = visible if left_out is None else visible & ~left_out
    if not drawn.any():
        return
    cached = drawing_cache.for_transform_cache(cache.transform_cache).instances
    key = DrawSettings(view, formula, visible.tobytes() + drawn.tobytes())
    if key not in cached:
        figure_arrays, result = cache.figure_arrays, comparison.by_formula(cache, formula)
        matrices = result.matrices.astype(np.float32)
        matrices[:, :3, 3] += shifts(cache, view, formula, visible)[figure_arrays.root_of_box]
        groups = {surface: rows[drawn[rows]] for surface, rows in figure_arrays.boxes_by_surface.items()}
        order = np.concatenate(list(groups.values()))
        cached[key] = box_shader.Instances(
            box_shader.texture_of(matrices[order], colors(figure_arrays, view, result.differs)[order]),
            {surface: len(rows) for surface, rows in groups.items() if len(rows)},
        )
    box_shader.Painter().many(cached[key])


def draw_reference(
    cache: SceneCache, view: str, formula: str, visible: Mask, differs: Mask, left_out: Mask | None = None
) -> None:
    drawn = visible if left_out is None else visible & ~left_out
    figure_arrays, painter = cache.figure_arrays, box_shader.Painter()
    paints = colors(figure_arrays, view, differs).tolist()
    appearances = {
        box: (surface, paint)
        for box, surface, paint, shown in zip(figure_arrays.boxes, figure_arrays.surfaces, paints, drawn)
        if shown
    }

    def draw_box(box: Object, matrix: Matrix) -> None:
        if box in appearances:
            surface, paint = appearances[box]
            painter.one(surface, shift @ matrix @ figure_arrays.applied.get(box, IDENTITY), *paint)

    for root, offset in zip(figure_arrays.roots, shifts(cache, view, formula, visible).tolist()):
        shift = Matrix.Translation(offset)
        reference.draw_figure(root, figure_arrays.children, formula, draw_box)


def _visible_figures(context: Context) -> tuple[SceneCache, Mask] | None:
    """Returns the scene's cache and a mask of the boxes in this viewport, or None if there is nothing to draw."""
    is_on = context.scene.is_property_set("humangl") and figures.data(context.scene).gl_view != "OFF"
    space: Any = context.space_data
    if not ((is_on or figures.data(context.window_manager).gl_stepping) and space.overlay.show_overlays):
        return None
    cache = figure_cache.for_scene(context.scene)
    visible = cache.visible(context, space)
    return (cache, visible) if visible.any() else None


def twin_on_ray(context: Context, eye: WorldVectors, sight: WorldVectors) -> tuple[Object, float] | None:
    """Returns the box whose twin the ray hits first, and the distance to that hit."""
    if (found := _visible_figures(context)) is None or figures.data(context.scene).gl_view != "BESIDE":
        return None
    (cache, visible), formula = found, figures.data(context.scene).gl_formula
    matrices, arrays = comparison.by_formula(cache, formula).matrices.copy(), cache.figure_arrays
    matrices[:, :3, 3] += shifts(cache, "BESIDE", formula, visible)[arrays.root_of_box]
    hits = cube.hits_in_order(matrices, visible & cache.pickable().selectable, eye, sight)
    return (arrays.boxes[hits[0][0]], hits[0][1]) if hits else None


def _stepped_part(context: Context, cache: SceneCache, visible: Mask) -> SteppedPart | None:
    box = chain.selected_box(context) if figures.data(context.window_manager).gl_stepping else None
    space: Any = context.space_data
    if box is None or not box.visible_get(viewport=space):
        return None
    view, formula = figures.data(context.scene).gl_view, figures.data(context.scene).gl_formula
    return SteppedPart(context, box, comparison.by_formula(cache, formula), shifts(cache, view, formula, visible))


def _draw_boxes() -> None:
    drawing_cache.release_stale()
    context = bpy.context
    if (found := _visible_figures(context)) is None:
        return
    (cache, visible), settings = found, figures.data(context.scene)
    view, formula = settings.gl_view, settings.gl_formula
    stepped, is_solid = _stepped_part(context, cache, visible), view != "OVERLAY"
    left_out = stepped.own_boxes if stepped else None
    if view != "OFF":
        with gpu_state.state("LESS_EQUAL" if is_solid else "NONE", depth_write=is_solid):
            if settings.gl_form == "BATCHED":
                draw_batched(cache, view, formula, visible, left_out)
            else:
                draw_reference(cache, view, formula, visible, comparison.by_formula(cache, formula).differs, left_out)
    if stepped:
        stepped.draw_boxes(visible, is_solid)


def _draw_labels() -> None:
    context = bpy.context
    if (found := _visible_figures(context)) is None:
        return
    (cache, visible), settings = found, figures.data(context.scene)
    result = comparison.by_formula(cache, settings.gl_formula)
    figure_arrays, view = result.figure_arrays, context.region_data
    drawing = drawing_cache.for_transform_cache(cache.transform_cache)
    _refresh_sidebar(context.area, drawing)
    if stepped := _stepped_part(context, cache, visible):
        stepped.draw_notes()
    if stepped or settings.gl_view == "OFF":
        return
    key = DrawSettings(settings.gl_view, settings.gl_formula, visible.tobytes())
    if key not in drawing.label_anchors:
        drawing.label_anchors[key] = _label_anchors(result, shifts(cache, key.view, key.formula, visible), visible)
    roots, anchors = drawing.label_anchors[key]
    for row in np.argsort(np.linalg.norm(anchors - view.view_location[:], axis=-1))[:MAX_LABELS]:
        if at := location_3d_to_region_2d(context.region, view, anchors[row].tolist()):
            verdict = result.verdict(figure_arrays.root_of_box == roots[row])
            outcome = f"off by {verdict.metres:.2g} m" if verdict.differs else "matches"
            tint = MISMATCH_LABEL_COLOR if verdict.differs else MATCH_LABEL_COLOR
            gpu_state.text(f"GL {settings.gl_formula.title()}: {outcome}", at.x, at.y, tint)


def _label_anchors(result: Comparison, shifts: WorldVectors, visible: Mask) -> LabelAnchors:
    """Places each label above the top part of the hierarchy, which moves with the body while the root stays behind."""
    figure_arrays = result.figure_arrays
    roots, first_boxes = np.unique(figure_arrays.root_of_box[visible], return_index=True)
    points = result.matrices[visible][first_boxes, :3, 3] + shifts[roots]
    points[:, 2] += LABEL_LIFT * twins.heights(figure_arrays)[roots]
    return LabelAnchors(roots, points)


def _refresh_sidebar(area: Area, drawing: Drawing) -> None:
    """Redraws the sidebar once after each move. It shows the comparison, and playback does not redraw it."""
    if area.as_pointer() in drawing.refreshed_areas:
        return
    drawing.refreshed_areas.add(area.as_pointer())
    for region in area.regions:
        if region.type == "UI":
            region.tag_redraw()


def register() -> None:
    _handles.append(SpaceView3D.draw_handler_add(_draw_boxes, (), "WINDOW", "POST_VIEW"))
    _handles.append(SpaceView3D.draw_handler_add(_draw_labels, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    while _handles:
        SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    drawing_cache.release()
    box_shader.release()
    gpu_state.redraw_viewports()
