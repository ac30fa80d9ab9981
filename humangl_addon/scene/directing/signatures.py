"""Describes what places an object on every frame: its channels, keys, constraints and parents.

A signature is the same on every frame, and does not change when something is selected, hidden or renamed.
"""

import hashlib
import zlib
from contextlib import suppress
from typing import Any

import numpy as np
from bpy.types import Object

from ..animation import actions, keyframes, timeline
from ..bulk_access import CHANNEL_DEFAULTS
from ..figure import figures
from ..figure.figures import data
from ..keying import beat_strips
from ..transforms import needs_evaluation
from ..world import moving_objects
from . import prop_tracks

DELTA_CHANNELS = ("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale")
STRIP_FIELDS = (
    *("frame_start", "frame_end", "action_frame_start", "action_frame_end", "repeat", "use_reverse"),
    *("mute", "blend_type", "blend_in", "blend_out", "extrapolation"),
)
# These settings only change how a constraint or a modifier is shown.
DISPLAY_FIELDS = {"rna_type", "name", "active", "show_expanded", "enabled"}


def placement_digest(obj: Object) -> str:
    return digest_of(placement_signature(obj))


def placement_signature(obj: Object) -> Any:
    found = [_object_signature(each) for each in timeline.with_dependencies([obj])]
    # A constraint may depend on a mesh or a bone. A change to those shows only in the resulting matrix.
    is_constrained_and_still = needs_evaluation(obj) and not moving_objects.movers_of(obj)
    return found, rounded(obj.matrix_world) if is_constrained_and_still else None


def _object_signature(obj: Object) -> Any:
    role, placing = figures.role(obj), moving_objects.placing_curves(obj)
    keyed = {(curve.data_path, curve.array_index) for curve in placing}
    moved_by_us = prop_tracks.CHANNELS if moving_objects.prop_action_of(obj) else ()
    still_channels = [
        rounded(value)
        for path in (*actions.transform_channels(obj), *DELTA_CHANNELS)
        for index, value in enumerate(CHANNEL_DEFAULTS[path] if path in moved_by_us else getattr(obj, path))
        if (path, index) not in keyed
    ]
    own_strip = beat_strips.strip_of(obj)
    own_action = own_strip.action if own_strip else None
    return (
        still_channels,
        rounded(obj.matrix_parent_inverse) if obj.parent else None,
        [_fcurve_signature(curve) for curve in placing if curve.id_data != own_action],
        [[getattr(strip, name) for name in STRIP_FIELDS] for strip in actions.strips_of(obj) if strip != own_strip],
        [_settings_of(constraint) for constraint in obj.constraints],
        _data_signature(obj),
        # Another figure's trail is read instead of its baked keys, because two figures may be looking at each other.
        data(obj.parent).trail if role and figures.role(obj.parent) == figures.ROOT else None,
    )


def _fcurve_signature(curve: Any) -> Any:
    keys = [zlib.crc32(keyframes.read(curve, name).tobytes()) for name in keyframes.KEY_FIELDS if name != "type"]
    modifiers = [_settings_of(modifier) for modifier in curve.modifiers]
    driver = (curve.driver.expression, _custom_properties_of(curve.driver)) if curve.driver else None
    return curve.data_path, curve.array_index, curve.mute, curve.extrapolation, keys, modifiers, driver


def _custom_properties_of(driver: Any) -> list[Any]:
    """Returns the keys of each custom property that the driver reads, or its value if it has no keys."""
    found = []
    for target in (target for variable in driver.variables for target in variable.targets):
        if target.id and target.data_path.endswith('"]'):
            animating = moving_objects.curves_on(target.id, (target.data_path,))
            found.append([_fcurve_signature(curve) for curve in animating if not curve.driver])
            with suppress(ValueError, TypeError):
                found.append([] if animating else rounded(target.id.path_resolve(target.data_path)))
    return found


def _data_signature(obj: Any) -> Any:
    if obj.type == "CURVE":
        return obj.data.path_duration, [_spline_signature(spline) for spline in obj.data.splines[:1]]
    return obj.data.pose_position if obj.type == "ARMATURE" else None


def _spline_signature(spline: Any) -> Any:
    handles = [point[:] for each in spline.bezier_points for point in (each.handle_left, each.co, each.handle_right)]
    settings = spline.type, spline.use_cyclic_u, spline.use_endpoint_u, spline.order_u
    return settings, handles, [point.co[:] for point in spline.points]


def _settings_of(owner: Any) -> list[Any]:
    """Returns the settings of a constraint or an F-curve modifier, except those that are keyed."""
    keyed = {curve.data_path for curve in actions.curves_of(owner.id_data)}
    return [
        np.ravel(getattr(owner, field.identifier)).tolist()
        for field in owner.bl_rna.properties
        if field.type in ("BOOLEAN", "INT", "FLOAT") or (field.type == "ENUM" and not field.is_enum_flag)
        if not field.is_readonly and field.identifier not in DISPLAY_FIELDS
        if not (keyed and owner.path_from_id(field.identifier) in keyed)
    ]


def rounded(values: Any) -> Any:
    return (np.round(np.array(values, float), 5) + 0).tolist()


def digest_of(*parts: Any) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=12).hexdigest()
