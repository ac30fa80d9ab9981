"""Poses a figure to match points in a camera's picture, and moves its root to where that pose is."""

import numpy as np

from ...core.math.arrays import WorldMatrices
from ...core.math.channels import compose, transform_points
from ...core.math.rotations import IDENTITY
from ...core.picture.camera import Camera, Pixels
from ...core.tracing.pose_fitting import Fit, Fitter
from ...core.tracing.sightlines import Sightlines
from ..figure.figures import Figure, data
from ..pose.posing import Poser


class Matcher:
    """Every write starts from the figure as it was, so `poser.restore` takes all of them back."""

    def __init__(self, figure: Figure, camera: Camera) -> None:
        self.poser, self.camera = Poser(figure), camera
        self.fitter = Fitter(self.poser.skeleton, self.poser.limited, data(figure.root).use_collision)
        self._root_world, self._root_basis = figure.root.matrix_world.copy(), figure.root.matrix_basis.copy()

    def lines_through(self, pixels: Pixels) -> Sightlines:
        return Sightlines.through(self.camera, pixels, np.linalg.pinv(self.poser.to_world))

    def to_scene(self, fit: Fit) -> WorldMatrices:
        """Returns the matrix from the space of the fitted pose to the world."""
        return np.asarray(self.poser.to_world @ np.diag([fit.size] * 3 + [1]))

    def write(self, fit: Fit) -> None:
        """Puts the root under the hips, and under the lowest point if that is below it."""
        poser, root = self.poser, self.poser.figure.root
        offset = np.append(fit.pose.shift[:2], min(float(poser.skeleton.lowest(fit.pose)), 0))
        poser.write(fit.pose.moved(-offset))
        move = self.to_scene(fit) @ compose(offset, IDENTITY, np.ones(3)) @ np.linalg.pinv(poser.to_world)
        place = transform_points(move, np.array(self._root_world.translation))
        to_basis = self._root_basis @ self._root_world.inverted_safe()
        poser.set(root, "location", transform_points(np.array(to_basis), place) - root.delta_location)
        if fit.size != 1:
            poser.set(root, "scale", np.array(root.scale) * fit.size)
