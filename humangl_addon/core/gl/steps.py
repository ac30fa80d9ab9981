"""One box's matrix as a list of factors, which can be applied one at a time and part of the way."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np

from ..math import rotations as rot
from ..math.arrays import LocalMatrices, Matrices, WorldMatrices

SIZE, OFFSET, SCALE, ROTATE, TRANSLATE, ROOT = "Size", "offset", "S", "R", "T", "root"
_MEANINGS = {
    SIZE: "stretches the cube to the box of the {}",
    OFFSET: "puts the joint of the {} at the origin",
    SCALE: "applies the scale of the {}",
    ROTATE: "applies the rotation of the {}",
    TRANSLATE: "moves the {} to its place on its parent",
    ROOT: "places the figure in the world",
}


class Link(NamedTuple):
    """A joint on the way from the root to the box."""

    name: str
    translate: LocalMatrices
    rotate: LocalMatrices
    scale: LocalMatrices


class Factor(NamedTuple):
    kind: str
    # Whose it is: 0 for the root, and counting the joints from there.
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
        idle = " (no change here)" if self.is_identity else ""
        return f"{self.symbol} {_MEANINGS[self.kind].format(self.owner)}{idle}"

    def partly(self, fraction: float) -> Matrices:
        """From no change at 0 to all of it at 1. A turn goes round its arc, so the box keeps its shape."""
        turn, part_turn = np.eye(4), np.eye(4)
        if self.kind not in (SIZE, SCALE):
            rotation = rot.nearest_rotation(self.matrix[:3, :3])
            turn[:3, :3], part_turn[:3, :3] = rot.to_matrix(rotation), rot.to_matrix(rot.scaled(rotation, fraction))
        matrix = part_turn @ (np.eye(4) + fraction * (turn.T @ self.matrix - np.eye(4)))
        matrix[:3, 3] = fraction * self.matrix[:3, 3]
        return np.asarray(matrix)


@dataclass(frozen=True)
class Steps:
    """Step 0 is the unit cube, and step n has the first n factors. Between two, a factor is under way."""

    # In the order in which they act: the formula from right to left.
    factors: list[Factor]
    step: float

    @property
    def number(self) -> int:
        """Of the step that is under way or has just ended."""
        # A slider holds single precision.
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
        """Where the factors so far have taken the axes of the joint at this depth."""
        return self._product(
            [f for f in self.factors[: self.number] if f.kind not in (SIZE, OFFSET) and f.depth <= depth]
        )

    def has_reached(self, depth: int) -> bool:
        """Whether that joint has had any effect yet, or its last chance."""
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
    """`links` go from the root down. The two formulas have the same factors, in another order."""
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
