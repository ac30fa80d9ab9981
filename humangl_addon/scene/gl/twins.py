"""Where each figure's twin is drawn."""

import numpy as np

from ...core.gl import layout
from ...core.math.arrays import Mask, Scalars, WorldVectors
from ..figure.figure_arrays import FigureArrays
from .comparison import Comparison


def heights(figure_arrays: FigureArrays) -> Scalars:
    """In the world, so with each root's scale."""
    return np.asarray(figure_arrays.heights * np.linalg.norm(figure_arrays.placements()[:, :3, 2], axis=-1))


def shifts(result: Comparison, visible: Mask) -> WorldVectors:
    """From each figure to its twin."""
    figure_arrays = result.figure_arrays
    owners = figure_arrays.root_of_box
    # Boxes that agree need to be measured only once.
    boxes, astray = result.matrices if visible.all() else result.matrices[visible], visible & result.differs
    owners = np.concatenate([owners[visible], owners[astray]])
    if astray.any():
        boxes = np.concatenate([boxes, result.blender_matrices[astray]])
    roots, bounds = layout.bounds_by_owner(boxes, owners)
    found = np.zeros((len(figure_arrays.roots), 3))
    found[roots, 0] = layout.twin_distances(bounds, heights(figure_arrays)[roots])
    return found
