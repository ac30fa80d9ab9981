"""Computes the box matrices of many figures at once, by the correct NESTED formula or the wrong FLAT formula."""

from dataclasses import dataclass

import numpy as np

from ..math import cube
from ..math import rotations as rot
from ..math.arrays import Indices, LocalMatrices, Mask, Matrices, Scalars, WorldMatrices
from ..math.channels import Channels

# Blender computes in single precision, so its matrices have rounding errors of up to this size.
TOLERANCE = 1e-5  # fraction of the size of the coordinates
_CORNERS = np.vstack([cube.CORNERS.T, np.ones(8)])


@dataclass(frozen=True)
class Hierarchy:
    """Nodes are sorted by depth, so each level is a slice. Level 0 is the roots."""

    parents: Indices
    levels: list[slice]
    # The index of each node's root, and the nodes that are boxes.
    roots: Indices
    boxes: Indices

    def chain(self, placements: Matrices, steps: LocalMatrices) -> Matrices:
        """Returns each node's product of its root's placement and all the local matrices down to the node."""
        products = np.empty_like(steps)
        products[self.levels[0]] = placements
        for level in self.levels[1:]:
            np.matmul(products[self.parents[level]], steps[level], out=products[level])
        return products


def nested(
    tree: Hierarchy, placements: WorldMatrices, channels: Channels, parent_inverses: LocalMatrices
) -> WorldMatrices:
    """box = root · (T1·R1·S1) · (T2·R2·S2)… · offset · Size"""
    return np.asarray(tree.chain(placements, parent_inverses @ channels.matrices())[tree.boxes])


def flat(
    tree: Hierarchy, placements: WorldMatrices, channels: Channels, parent_inverses: LocalMatrices
) -> WorldMatrices:
    """box = root · (T1·T2…) · (R1·R2…) · (S1·S2…) · offset · Size"""
    translations, rotations, scales = np.tile(np.eye(4), (3, len(tree.parents), 1, 1))
    translations[:, :3, 3] = channels.translation()
    rotations[:, :3, :3] = rot.to_matrix(channels.rotation())
    scales[:, :3, :3] *= channels.scaling()[:, None, :]
    translations = parent_inverses @ translations
    joints, boxes = tree.parents[tree.boxes], tree.boxes
    product = tree.chain(placements, translations)[joints]
    for steps in (rotations, scales):
        product = product @ tree.chain(np.eye(4), steps)[joints]
    return np.asarray(product @ translations[boxes] @ rotations[boxes] @ scales[boxes])


def differences(ours: WorldMatrices, reference: WorldMatrices) -> tuple[Scalars, Mask]:
    """Returns each box's largest corner distance between the two matrices, and whether it exceeds rounding error."""
    # One large product is several times as fast as a small one for each box.
    gaps = ((ours[:, :3] - reference[:, :3]).reshape(-1, 4) @ _CORNERS).reshape(-1, 3, 8)
    distances = np.sqrt(np.einsum("nik,nik->nk", gaps, gaps).max(-1))
    sizes = np.maximum(np.einsum("nij->ni", np.abs(reference[:, :3])).max(-1), 1)
    return distances, distances > TOLERANCE * sizes
