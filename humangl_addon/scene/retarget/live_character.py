"""Gives a figure the place and the shape of the character that follows it, and gives it its own back."""

import json
from collections.abc import Mapping

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.body.proportions import RestPlacement, Shape
from ...core.math.channels import compose
from ...core.retarget import figure_fitting
from ...core.retarget.character import Character
from ..figure import characters, floor_frame, measurements
from ..figure.figures import Figure, data
from ..figure_editing import resizing
from ..transforms import parent_space_matrix
from ..world.moving_objects import placing_curves
from . import following

ROOT_CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")


def use(figure: Figure, armature: Object, character: Character) -> None:
    """The figure must be whole, and have its own shape."""
    root, fit = figure.root, figure_fitting.fit(character, figure.body)
    shape, place = measurements.shape_of(root), {name: getattr(root, name)[:] for name in ROOT_CHANNELS}
    # Keys and constraints would put the root back, so the character comes to such a figure instead.
    if not (placing_curves(root) or root.constraints):
        _stand_on(figure, character)
    own = {
        "shape": shape._asdict(),
        "sizes": {name: [data(joint).box_size[:], data(joint).base_size[:]] for name, joint in figure.joints.items()},
        "hidden": {name: [box.hide_viewport, box.hide_render] for name, box in figure.boxes.items()},
        "place": place,
        "taken_place": np.array(root.matrix_basis).tolist(),
    }
    applied = _applied_to_meshes(figure)
    with resizing.reshaping([figure]):
        data(root).own_shape, data(root).character = json.dumps(own), armature
        measurements.store_shape(root, shape._replace(height=fit.height))
        for name, fitted in fit.places.items():
            stored = data(figure.joints[name])
            stored.fitted_joint, stored.fitted_offset = fitted.joint.tolist(), fitted.offset.tolist()
            stored.box_size = stored.base_size = fitted.size.tolist()
        _place_boxes(figure, fit.places, applied)
    for box in figure.boxes.values():
        box.hide_viewport = box.hide_render = True
    following.start(armature, character, fit, figure)


def release(figure: Figure) -> None:
    """The root goes back to where it was, unless the user has moved it since."""
    root = figure.root
    own, applied = json.loads(data(root).own_shape), _applied_to_meshes(figure)
    if armature := characters.character_of(root):
        following.stop(armature)
    with resizing.reshaping([figure]):
        for name in ("own_shape", "character"):
            data(root).property_unset(name)
        measurements.store_shape(root, Shape(**own["shape"]))
        for name, joint in figure.joints.items():
            data(joint).box_size, data(joint).base_size = own["sizes"][name]
            for field in ("fitted_joint", "fitted_offset"):
                data(joint).property_unset(field)
        _place_boxes(figure, measurements.places_of(figure), applied)
    for name in own["hidden"].keys() & figure.boxes.keys():
        figure.boxes[name].hide_viewport, figure.boxes[name].hide_render = own["hidden"][name]
    if floor_frame.is_close(root.matrix_basis, Matrix(own["taken_place"])):
        for name, values in own["place"].items():
            setattr(root, name, values)


def _stand_on(figure: Figure, character: Character) -> None:
    """Moves the root, so that the figure's floor is the character's."""
    floor = Matrix(compose(character.stance.end, character.stance.turn, np.ones(3)).tolist())
    to_root = figure.joints[figure.body.top].matrix_parent_inverse.inverted_safe()
    floor_frame.set_basis(figure.root, parent_space_matrix(figure.root).inverted_safe() @ floor @ to_root)


def _applied_to_meshes(figure: Figure) -> dict[str, Matrix | None]:
    return {name: measurements.applied_to_mesh(box) for name, box in figure.boxes.items()}


def _place_boxes(figure: Figure, places: Mapping[str, RestPlacement], applied: Mapping[str, Matrix | None]) -> None:
    for name in places.keys() & figure.boxes.keys():
        measurements.place_box(figure.boxes[name], places[name], applied[name])
