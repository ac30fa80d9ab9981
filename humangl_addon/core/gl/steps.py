"""Splits one box's matrix into factors that can be applied one at a time, fully or partly, for the Step slider."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np

from ..math import rotations as rot
from ..math.arrays import LocalMatrices, Matrices, WorldMatrices

# The kinds of factor, by their symbols in the formula.
SIZE = "Size"
OFFSET = "offset"
SCALE = "S"
ROTATE = "R"
TRANSLATE = "T"
ROOT = "root"
_MEANINGS = {
    SIZE: "stretches the cube to the box of the {}",
    OFFSET: "puts the joint of the {} at the origin",
    SCALE: "applies the scale of the {}",
    ROTATE: "applies the rotation of the {}",
    TRANSLATE: "moves the {} to its place on its parent",
    ROOT: "places the figure in the world",
}


class Link(NamedTuple):
    """A joint on the path from the root to the box."""

    name: str
    translate: LocalMatrices
    rotate: LocalMatrices
    scale: LocalMatrices


class Factor(NamedTuple):
    kind: str
    # The depth of the factor's joint in the hierarchy. The root has depth 0.
    depth: int
    owner: str
    matrix: Matrices

    @property
    def symbol(self) -> str:
        return f"{self.kind}{self.depth}" if self.kind in (SCALE, ROTATE, TRANSLATE) else self.kind

    @property
    def is_identity(self) -> bool:
        return bool(np.allclose(self.matrix, np.eye(4), atol=1e-6))

    @property
    def meaning(self) -> str:
        note = " (no change here)" if self.is_identity else ""
        return f"{self.symbol} {_MEANINGS[self.kind].format(self.owner)}{note}"

    def partly(self, fraction: float) -> Matrices:
        """Interpolates from the identity at 0 to the whole factor at 1.

        A rotation follows its arc, so that the box keeps its shape.
        """
        full_rotation, partial_rotation = np.eye(4), np.eye(4)
        if self.kind not in (SIZE, SCALE):
            rotation = rot.nearest_rotation(self.matrix[:3, :3])
            full_rotation[:3, :3], partial_rotation[:3, :3] = (
                rot.to_matrix(rotation),
                rot.to_matrix(rot.scaled(rotation, fraction)),
            )
        matrix = partial_rotation @ (np.eye(4) + fraction * (full_rotation.T @ self.matrix - np.eye(4)))
        matrix[:3, 3] = fraction * self.matrix[:3, 3]
        return np.asarray(matrix)


@dataclass(frozen=True)
class Steps:
    """Step 0 is the unit cube, and step n applies the first n factors. A fractional step applies a factor partly."""

    # The factors are in the order in which they apply, which is the formula from right to left.
    factors: list[Factor]
    step: float

    @property
    def number(self) -> int:
        """The number of the step that is in progress or has just ended."""
        # The slider has single precision, so a whole step may be stored as slightly more.
        return ceil(self.step - 1e-4)

    @property
    def current(self) -> Factor | None:
        return self.factors[self.number - 1] if self.number else None

    @property
    def caption(self) -> str:
        meaning = self.current.meaning if self.current else "every part starts as the unit cube"
        return f"Step {round(self.step, 1):g} of {len(self.factors)}: {meaning}"

    def product(self) -> Matrices:
        return self._product(self.factors[: self.number])

    def frame(self, depth: int) -> Matrices:
        """Returns the axes of the joint at this depth, after the factors that are applied so far."""
        return self._product(
            [f for f in self.factors[: self.number] if f.kind not in (SIZE, OFFSET) and f.depth <= depth]
        )

    def has_reached(self, depth: int) -> bool:
        """Returns whether the joint at this depth has changed the box yet, or has had its last factor applied."""
        applied = self.factors[: self.number]
        return any(f.depth == depth and (f.kind == TRANSLATE or not f.is_identity) for f in applied)

    def _product(self, factors: Sequence[Factor]) -> Matrices:
        product, fraction = np.eye(4), min(self.step - self.number + 1, 1)
        for factor in factors:
            product = (factor.partly(fraction) if factor is self.current else factor.matrix) @ product
        return product


def factors_of(
    formula: str, placement: WorldMatrices, links: Sequence[Link], offset: LocalMatrices, size: LocalMatrices
) -> list[Factor]:
    """Lists the factors in the order of the formula. Both formulas use the same ones. `links` start at the root."""
    by_joint = [
        [Factor(kind, depth, name, matrix) for kind, matrix in ((SCALE, s), (ROTATE, r), (TRANSLATE, t))]
        for depth, (name, t, r, s) in enumerate(links, 1)
    ][::-1]
    groups = zip(*by_joint) if formula == "FLAT" else by_joint
    return [
        Factor(SIZE, len(links), links[-1].name, size),
        Factor(OFFSET, len(links), links[-1].name, offset),
        *(factor for group in groups for factor in group),
        Factor(ROOT, 0, "", placement),
    ]
