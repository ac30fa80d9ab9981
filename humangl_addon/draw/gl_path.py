"""Draws every figure from our own matrices, beside or over Blender's."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object, SpaceView3D
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Matrix

from ..core.math.arrays import Colors, Indices, Mask, WorldVectors
from ..scene.figure import figures, scene_cache
from ..scene.figure.figure_arrays import FigureArrays
from ..scene.figure.scene_cache import SceneCache
from ..scene.gl import comparison
from . import box_shader, gpu_state, reference

TWIN_DISTANCE = 1.15  # of the height, along the figure's own X
GHOST, DIFFERENT = (0.05, 0.75, 1.0, 0.12), (1.0, 0.02, 0.45, 0.25)
MOST_LABELS = 12

_handles: list[Any] = []


def shifts(arrays: FigureArrays, view: str) -> WorldVectors:
    """From each figure to where we draw it."""
    distances = arrays.heights[:, None] * (TWIN_DISTANCE if view == "BESIDE" else 0)
    return np.asarray(arrays.placements()[:, :3, 0] * distances)


def colors(arrays: FigureArrays, view: str, differs: Mask) -> Colors:
    if view == "OVERLAY":
        return np.repeat(np.where(differs[:, None, None], DIFFERENT, GHOST), 2, axis=1)
    shown = np.where(differs[:, None, None], 0.2 * arrays.colors + 0.8 * np.array(DIFFERENT), arrays.colors)
    shown[..., 3] = 1
    return shown


def draw_batched(cache: SceneCache, view: str, formula: str, visible: Mask) -> None:
    """One draw call. Its texture is kept until something moves."""

    def upload() -> Any:
        result = comparison.of(cache, formula)
        matrices = result.matrices.astype(np.float32)
        matrices[:, :3, 3] += shifts(result.arrays, view)[result.arrays.root_of_box]
        return box_shader.texture_of(matrices[visible], colors(result.arrays, view, result.differs)[visible])

    texture = cache.until_moved((view, formula, visible.tobytes()), upload)
    box_shader.Painter(instanced=True).many(texture, int(visible.sum()))


def draw_reference(cache: SceneCache, view: str, formula: str, visible: Mask, differs: Mask) -> None:
    arrays, painter = cache.arrays, box_shader.Painter(instanced=False)
    paints = {
        box: paint for box, paint, shown in zip(arrays.boxes, colors(arrays, view, differs).tolist(), visible) if shown
    }

    def draw_box(box: Object, matrix: Matrix) -> None:
        if box in paints:
            painter.one(shift @ matrix, *paints[box])

    for root, offset in zip(arrays.roots, shifts(arrays, view).tolist()):
        shift = Matrix.Translation(offset)
        reference.draw_figure(root, arrays.children, formula, draw_box)


def _to_draw(context: Context) -> tuple[SceneCache, Mask] | None:
    """The figures, and which boxes this viewport shows, if any. Each `scene_cache.of` is a pass over all objects."""
    is_on = context.scene.is_property_set("humangl") and figures.data(context.scene).gl_view != "OFF"
    space: Any = context.space_data
    if not (is_on and space.overlay.show_overlays):
        return None
    cache = scene_cache.of(context.scene)
    visible = cache.visible(context, space)
    return (cache, visible) if visible.any() else None


def _draw_boxes() -> None:
    context = bpy.context
    if (found := _to_draw(context)) is None:
        return
    (cache, visible), settings = found, figures.data(context.scene)
    view, formula = settings.gl_view, settings.gl_formula
    is_solid = view == "BESIDE"
    with gpu_state.state("LESS_EQUAL" if is_solid else "NONE", depth_write=is_solid):
        if settings.gl_form == "BATCHED":
            draw_batched(cache, view, formula, visible)
        else:
            draw_reference(cache, view, formula, visible, comparison.of(cache, formula).differs)


def _draw_labels() -> None:
    context = bpy.context
    if (found := _to_draw(context)) is None:
        return
    (cache, visible), settings = found, figures.data(context.scene)
    result = comparison.of(cache, settings.gl_formula)
    arrays, view = result.arrays, context.region_data

    def find_anchors() -> tuple[Indices, WorldVectors]:
        """Over the top part, which travels, and not over the root, which stays behind."""
        roots, first_boxes = np.unique(arrays.root_of_box[visible], return_index=True)
        anchors = result.matrices[visible][first_boxes, :3, 3] + shifts(arrays, settings.gl_view)[roots]
        anchors[:, 2] += 0.52 * (arrays.heights * np.linalg.norm(arrays.placements()[:, :3, 2], axis=-1))[roots]
        return roots, anchors

    roots, anchors = cache.until_moved(
        ("labels", settings.gl_view, settings.gl_formula, visible.tobytes()), find_anchors
    )
    for row in np.argsort(np.linalg.norm(anchors - view.view_location[:], axis=-1))[:MOST_LABELS]:
        if at := location_3d_to_region_2d(context.region, view, anchors[row].tolist()):
            verdict = result.verdict(arrays.root_of_box == roots[row])
            outcome = f"off by {verdict.distance:.2g} m" if verdict.differs else "matches"
            tint = (1.0, 0.55, 0.75, 1.0) if verdict.differs else (0.6, 0.9, 1.0, 1.0)
            gpu_state.text(f"GL {settings.gl_formula.title()}: {outcome}", at.x, at.y, tint)
    # Playback leaves the sidebar alone, and the readout is in it.
    cache.until_moved(("sidebar", context.area.as_pointer()), _redraw_sidebar)


def _redraw_sidebar() -> None:
    for region in bpy.context.area.regions:
        if region.type == "UI":
            region.tag_redraw()


def register() -> None:
    _handles.append(SpaceView3D.draw_handler_add(_draw_boxes, (), "WINDOW", "POST_VIEW"))
    _handles.append(SpaceView3D.draw_handler_add(_draw_labels, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    while _handles:
        SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    box_shader.release()
    gpu_state.redraw_viewports()
