"""Measures how far the boxes that the GL path computes are from Blender's boxes."""

from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Context, Object, Scene

from ...core.body.humanoid import label
from ...core.gl import hierarchy
from ...core.math.arrays import Mask
from .. import figure_cache, units
from ..figure import figures
from ..figure.figure_arrays import FigureArrays
from ..figure_cache import SceneCache
from ..transforms import live_constraints


@dataclass(frozen=True)
class Verdict:
    """Describes the box that differs most: its distance in scene units, its part, and the cause if that is known."""

    distance: float
    part: str
    differs: bool
    cause: str

    @property
    def metres(self) -> float:
        return self.distance * units.metres_per_unit(bpy.context.scene)

    def __str__(self) -> str:
        if not self.differs:
            return f"Matches Blender, to {self.metres:.1e} m at the {self.part}"
        return f"Differs by {self.metres:.3g} m at the {self.part}{self.cause and f', because of {self.cause}'}"


class Comparison:
    def __init__(self, figure_arrays: FigureArrays, formula: str, counted: Mask) -> None:
        self.figure_arrays, self.formula = figure_arrays, formula
        self.matrices = figure_arrays.computed_matrices(formula)
        self.blender_matrices = figure_arrays.blender_matrices()
        distances, differs = hierarchy.differences(self.matrices, self.blender_matrices)
        self.distances, self.differs = distances * counted, differs & counted

    def verdict(self, among: Mask) -> Verdict:
        """Returns the verdict for the boxes that `among` marks."""
        # A real difference comes first, even if a figure far from the origin has a larger rounding error.
        counted = among & self.differs if (among & self.differs).any() else among
        worst = int(np.where(counted, self.distances, -1).argmax())
        box = self.figure_arrays.boxes[worst]
        joint = figures.joint_of(box)
        part = label(figures.data(joint).part) if joint else box.name
        cause = "the Flat formula" if self.formula == "FLAT" else _constraint_above(box)
        return Verdict(float(self.distances[worst]), part, bool(self.differs[worst]), cause)


def current(scene: Scene) -> Comparison | None:
    return by_formula(figure_cache.for_scene(scene), figures.data(scene).gl_formula)


def by_formula(cache: SceneCache, formula: str) -> Comparison | None:
    if not cache.figure_arrays.boxes:
        return None
    comparisons: dict[str, Comparison] = cache.transform_cache.comparisons
    if formula not in comparisons:
        comparisons[formula] = Comparison(cache.figure_arrays, formula, cache.evaluated())
    return comparisons[formula]


def verdict(context: Context) -> Verdict | None:
    """Returns the verdict for the selected figures, or for all figures if none is selected."""
    comparison = current(context.scene)
    if comparison is None:
        return None
    figure_arrays = comparison.figure_arrays
    nodes = [figure_arrays.index[obj] for obj in context.view_layer.objects.selected if obj in figure_arrays.index]
    among = np.isin(figure_arrays.root_of_box, figure_arrays.tree.roots[nodes])
    return comparison.verdict(among if among.any() else ~among)


def _constraint_above(box: Object) -> str:
    """Describes the nearest active constraint between the box and its root, or returns "" if there is none."""
    for obj in (box, *figures.ancestors(box)):
        if figures.role(obj) == figures.ROOT:
            break
        for constraint in live_constraints(obj):
            return f'the constraint "{constraint.name}" on "{obj.name}"'
    return ""
