"""Works out where each figure's twin is drawn. The twin is the copy that the GL path draws beside the figure."""

import numpy as np

from ...core.gl import layout
from ...core.math.arrays import Mask, Scalars, WorldVectors
from ..figure.figure_arrays import FigureArrays
from .comparison import Comparison


def heights(figure_arrays: FigureArrays) -> Scalars:
    """Returns each figure's height in world space, which includes its root's scale."""
    return np.asarray(figure_arrays.heights * np.linalg.norm(figure_arrays.placements()[:, :3, 2], axis=-1))


def shifts(result: Comparison, visible: Mask) -> WorldVectors:
    """Returns the offset from each figure to its twin."""
    figure_arrays = result.figure_arrays
    owners = figure_arrays.root_of_box
    boxes = result.matrices if visible.all() else result.matrices[visible]
    # The bounds must hold Blender's boxes too, but only those that differ from ours add anything.
    differing = visible & result.differs
    owners = np.concatenate([owners[visible], owners[differing]])
    if differing.any():
        boxes = np.concatenate([boxes, result.blender_matrices[differing]])
    roots, bounds = layout.bounds_by_owner(boxes, owners)
    offsets = np.zeros((len(figure_arrays.roots), 3))
    offsets[roots, 0] = layout.twin_distances(bounds, heights(figure_arrays)[roots])
    return offsets
