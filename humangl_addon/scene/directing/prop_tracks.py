"""Keys the motion of a prop on its delta transform, in a track of our own. The user's channels stay the user's."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.actions.script import PropTrack
from ...core.errors import HumanGLError
from ...core.math import continuity
from ...core.math import rotations as rot
from ...core.math.arrays import Matrices, Signal
from .. import units
from ..animation import actions, keyframes
from ..bulk_access import CHANNEL_DEFAULTS
from ..figure.figures import role
from ..keying import beat_strips
from ..transforms import needs_evaluation
from ..world import moving_objects, scenery

CHANNELS = ("delta_location", "delta_rotation_euler", "delta_rotation_quaternion")
SCALE_TOLERANCE = 1e-3  # share by which a parent's scale may differ between its axes


def conflict_of(prop: Object) -> str:
    """Returns why HumanGL cannot move the object, or an empty string."""
    if role(prop):
        return "is a figure or a part of one: choose another object"
    if not scenery.is_scenery(prop):
        return "is part of a character, or is parented to a figure: clear its parent, or choose another object"
    if prop.library or prop.override_library:
        return "is linked from another file: make it local first"
    if prop.constraints or (prop.rigid_body and prop.rigid_body.type == "ACTIVE"):
        return f"is moved by {'a constraint' if prop.constraints else 'a rigid body simulation'}: remove that first"
    own_curves, movers = moving_objects.placing_curves(prop), moving_objects.movers_of(prop)
    if not moving_objects.is_keyed_in_place(prop) or any(curve.data_path in CHANNELS for curve in own_curves):
        return "has its own keys, drivers or strips: remove them, or choose another object"
    if prop.parent and (needs_evaluation(prop) or not all(map(moving_objects.is_keyed_in_place, movers))):
        return f'follows its parent "{prop.parent.name}", which may move: clear its parent'
    scales = np.linalg.svd(_parent_space(prop)[:3, :3], compute_uv=False)
    if not np.ptp(scales) < SCALE_TOLERANCE * scales.max():
        return "has a parent with an uneven scale, which would shear it: apply that scale"
    if prop.rotation_mode == "AXIS_ANGLE":
        return "uses Axis Angle: choose another rotation mode"
    if not beat_strips.strip_of(prop) and any(
        getattr(prop, name)[:] != tuple(CHANNEL_DEFAULTS[name]) for name in CHANNELS
    ):
        return "has a delta transform, which its motion needs: reset it in the Object properties"
    return ""


def require_track(prop: Object, in_undo_step: bool) -> None:
    if prop.animation_data and prop.animation_data.use_tweak_mode:
        raise HumanGLError(f'An NLA strip of "{prop.name}" is being edited: leave Tweak Mode, and press Perform')
    if in_undo_step:
        beat_strips.add_to_prop(prop)
    elif not beat_strips.can_rewrite(prop):
        raise HumanGLError(f'"{prop.name}" must now be moved, and needs an NLA track for that: press Perform')


def write(prop: Object, track: PropTrack, metres_per_unit: float) -> None:
    to_parent = np.linalg.inv(units.scaling(metres_per_unit) @ _parent_space(prop))
    moves = to_parent @ track.displacements @ np.linalg.inv(to_parent)
    place, mode = np.array(prop.location), prop.rotation_mode
    rotation_path = CHANNELS[2] if mode == "QUATERNION" else CHANNELS[1]
    start = np.array(CHANNEL_DEFAULTS[rotation_path], float)
    channels = {
        CHANNELS[0]: rot.transform(moves, (*place, 1))[:, :3] - place,
        rotation_path: continuity.to_channel_values(rot.nearest_rotation(moves[:, :3, :3]), mode, start),
    }
    is_moving = np.abs(np.diff(moves, axis=0)).max((1, 2)) > keyframes.STILL_TOLERANCE
    (rows,) = np.nonzero(np.append(True, is_moving) | np.append(is_moving, True))
    frames: Signal = track.first_frame + rows
    keys = {
        (path, index): (frames, column)
        for path, values in channels.items()
        for index, column in enumerate(values[rows].T)
    }
    reset(prop)
    beat_strips.replace_keys(prop, keys, (track.first_frame, max(int(frames[-1]), track.first_frame + 1)))


def put_back(props: Iterable[Object], removes_tracks: bool) -> None:
    """Leaves the props where the user has put them. Tracks may be removed only inside an undo step."""
    for prop in props:
        if not removes_tracks:
            if beat_strips.can_rewrite(prop) and len(actions.curves_in(beat_strips.strip_of(prop))):
                beat_strips.replace_keys(prop, {}, (1, 2))
                reset(prop)
        elif not (prop.animation_data and prop.animation_data.use_tweak_mode):
            beat_strips.remove([prop])
            reset(prop)
            prop.property_unset("humangl")
            animation: Any = prop.animation_data
            if animation and not (animation.action or animation.nla_tracks or animation.drivers):
                prop.animation_data_clear()


def reset(prop: Object) -> None:
    """A channel keeps its last value when its keys are gone."""
    for name in CHANNELS:
        if getattr(prop, name)[:] != tuple(CHANNEL_DEFAULTS[name]):
            setattr(prop, name, CHANNEL_DEFAULTS[name])


def _parent_space(prop: Object) -> Matrices:
    return (
        np.array(moving_objects.resting_matrix(prop.parent) @ prop.matrix_parent_inverse) if prop.parent else np.eye(4)
    )
