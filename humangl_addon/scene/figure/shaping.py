"""Changes the sizes of a figure that exists.

Proportions live in the delta channels. The ordinary channels belong to the user and their keys.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.body.humanoid import OPPOSITES
from ...core.body.proportions import Place, Shape, sizes_for
from ...core.math.arrays import Scales
from ..animation import travel
from ..pose.posing import Poser
from .figures import Figure, data, figure_of, root_of
from .measurements import places_of, shape_of, store_shape

ROOT_MARKER = 0.16  # of the height
JOINT_MARKER = 0.56  # of the box's thickness, so that it just shows
INNER_MARKER = 0.22  # of a rounded part's, which shows its own joint and would be buried in wire


def lay_out(figure: Figure) -> None:
    """Puts every joint and box where the parts' sizes say."""
    for name, place in _marked(figure).items():
        figure.joints[name].delta_location = place.joint.tolist()
        if box := figure.boxes.get(name):
            box.delta_location, box.delta_scale = place.offset.tolist(), place.size.tolist()


def set_shape(figures: Sequence[Figure], shape: Shape) -> None:
    """A part that the user has resized keeps its ratio to the size that the shape gives it."""
    with _reshaping(figures):
        for figure in figures:
            store_shape(figure.root, shape)
            for name, size in sizes_for(figure.body, shape).items():
                if joint := figure.joints.get(name):
                    _resize(figure, joint, np.divide(data(joint).box_size, data(joint).base_size) * size)
                    data(joint).base_size = size


def set_size(joint: Object, size: Sequence[float]) -> None:
    figure = figure_of(joint)
    with _reshaping([figure]):
        for each in with_twin(joint, figure):
            _resize(figure, each, np.array(size))


def reset_parts(parts: Sequence[tuple[Figure, list[Object]]]) -> None:
    """Each figure comes with the joints to reset."""
    for figure, joints in parts:
        # Affect Only Parents has held the joints below where they were. After Ctrl+A the box is held too.
        turned_alone = [e for e in joints if all(box.matrix_parent_inverse == Matrix() for box in figure.boxes_of(e))]
        for below in figure.joints.values():
            if below.parent in turned_alone:
                below.matrix_parent_inverse = Matrix()
    with _reshaping([figure for figure, _ in parts]):
        for figure, joints in parts:
            for joint in joints:
                _resize(figure, joint, np.array(data(joint).base_size))
    for joint in (joint for _, joints in parts for joint in joints):
        joint.location = joint.rotation_euler = (0, 0, 0)
        joint.rotation_quaternion, joint.rotation_axis_angle = (1, 0, 0, 0), (0, 0, 1, 0)
        joint.scale = (1, 1, 1)


def with_twin(joint: Object, figure: Figure | None = None) -> list[Object]:
    """The joint and, if the figure is being edited symmetrically, the same one on the other side."""
    if not data(root_of(joint)).symmetric:
        return [joint]
    figure = figure or figure_of(joint)
    twin = figure.joints.get((figure.body.opposites if figure.has_root else OPPOSITES).get(data(joint).part, ""))
    return [joint] if twin in (None, joint) else [joint, twin]


@contextmanager
def _reshaping(figures: Sequence[Figure]) -> Iterator[None]:
    """Moves the joints to fit the sizes that are set inside it, and keeps the figures on their floors."""
    # A cut-off limb has no place in the body's table, but its own box still follows.
    rooted = [figure for figure in figures if figure.has_root]
    readings = [travel.read(Poser(figure)) for figure in rooted if figure.is_whole and figure.root.is_editable]
    old_places = [places_of(figure) for figure in rooted]
    yield
    for figure, places in zip(rooted, old_places):
        for name, place in _marked(figure).items():
            if joint := figure.joints.get(name):
                # Transforms to Deltas leaves the user's own move here.
                own = np.array(joint.delta_location) - places[name].joint
                joint.delta_location = (place.joint + own * (np.abs(own) > 1e-5 * place.size.max())).tolist()
    travel.refit([(before, Poser(before.poser.figure)) for before in readings])


def _marked(figure: Figure) -> dict[str, Place]:
    """Sizes the Empties, and returns the places."""
    places, parts = places_of(figure), figure.body.parts
    figure.root.empty_display_size = ROOT_MARKER * shape_of(figure.root).height
    for name, joint in figure.joints.items():
        if name in places:
            share = INNER_MARKER if parts[name].surface.is_smooth else JOINT_MARKER
            joint.empty_display_size = share * float(places[name].size[:2].min())
    return places


def _resize(figure: Figure, joint: Object, size: Scales) -> None:
    """By the ratio, since Ctrl+A may have moved the old size and offset into the mesh."""
    old = np.array(data(joint).box_size)
    data(joint).box_size = size.tolist()
    for box in figure.boxes_of(joint):
        ratio = np.array(data(joint).box_size) / old
        box.delta_location, box.delta_scale = (ratio * box.delta_location).tolist(), (ratio * box.delta_scale).tolist()
