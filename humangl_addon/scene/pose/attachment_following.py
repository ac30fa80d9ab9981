"""Keeps attached parts in their places while the user moves the objects that they are on, or the figure's root.

It changes only the joints' channels. It does nothing on a frame change, and a part that is out of reach lets go.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object

from ...core.anim.pose import Pose
from ...core.errors import HumanGLError
from ...core.ik.whole_body_ik import Target
from ...core.math import rotations as rot
from ...core.math.arrays import Matrices, ModelRotations
from ...core.pose import carrying
from ...core.pose.pull_setups import DragContext
from .. import figure_cache
from ..animation.actions import transform_channels
from ..figure import figures, floor_frame
from ..keying import auto_keying
from ..transforms import world_matrix
from ..updates import Update
from . import attachments, supports
from .attachments import Attachment
from .posing import Poser

# Two figures may hold each other, so all of them are looked at this often in one update.
ROUNDS = 2
MAX_REMEMBERED_STATES = 256
STATE_DECIMALS = 5

Channels = dict[str, dict[str, tuple[float, ...]]]


@dataclass
class _Start:
    """The figure before the moves that it has followed. Each move is solved from here, so going back restores it."""

    situation: DragContext
    channels: Channels
    seat_rotation: ModelRotations | None
    written: Pose


@dataclass
class _Watch:
    root: Object
    attached: list[Attachment] = field(default_factory=list)
    # The matrices of the objects in world space, of the floor, and of the attached joints relative to the floor.
    targets: Matrices = field(default_factory=lambda: np.zeros(0))
    floor: Matrices = field(default_factory=lambda: np.zeros(0))
    joints: Matrices = field(default_factory=lambda: np.zeros(0))
    corners: Matrices = field(default_factory=lambda: np.zeros(0))
    start: _Start | None = None
    is_behind: bool = False
    # Whether the last move was that of the figure's own root, and which parts could not follow it.
    was_own_move: bool = False
    let_go: list[Attachment] = field(default_factory=list)

    @property
    def is_riding(self) -> bool:
        return any(one.joint.parent == self.root for one in self.attached)


class _State:
    # These refer to objects, so an undo drops them.
    watches: dict[Object, _Watch] = {}
    has_had_attachments = False
    is_stale = False
    paused: set[Object] = set()


# Blender may store its undo step before this module writes. This has what was written for each state that it saw.
_written: dict[tuple[int, bytes], Channels] = {}


def watch(root: Object, kept: Collection[str] = ()) -> None:
    """Takes the figure as it is now as the start for later moves. Call this after its attachments have changed.

    The `kept` parts go back to their places, if their objects have moved during a drag of this figure.
    """
    figure = figures.figure_of(root)
    stored = [each for joint in figure.joints.values() if (each := attachments.stored_on(joint))]
    _State.watches.pop(root, None)
    if stored and figure.is_whole:
        _State.has_had_attachments = True
        _State.watches[root] = _restarted(_Watch(root), stored, kept)


@contextmanager
def paused_for(roots: Iterable[Object]) -> Iterator[None]:
    """An operator is posing these figures, so they follow nothing. Other figures still follow them."""
    _State.paused = set(roots)
    try:
        yield
    finally:
        _State.paused = set()


def key_followers(context: Context) -> None:
    """Auto-keys the figures that have followed an operator's edit. A listener may not make the actions for that."""
    _State.paused = set()
    if not _State.watches:
        return
    context.view_layer.update()
    _follow_all(context)
    for each in list(_State.watches.values()):
        if each.start and context.scene.tool_settings.use_keyframe_insert_auto:
            joints = figures.figure_of(each.root).joints
            old = {joints[part]: values for part, values in each.start.channels.items() if part in joints}
            auto_keying.key_changes(
                context, [(joint, values) for joint, values in old.items() if _channels(joint) != values]
            )
            watch(each.root)


def after_load() -> None:
    _watch_figures_of(bpy.data.objects)


def after_update(update: Update) -> None:
    if _State.is_stale or update.is_after_undo:
        _State.is_stale = False
        if _State.has_had_attachments:
            _write_again_after_undo()
            _watch_figures_of(bpy.data.objects)
        return
    if update.is_playback or update.is_structural:
        _drop_deleted()
    _watch_figures_of(update.added)
    if update.is_playback:
        for each in _State.watches.values():
            _restarted(each, _stored_attachments(each))
    elif _State.watches:
        _follow_all(bpy.context)


def forget_objects() -> None:
    _State.watches, _State.paused, _State.is_stale = {}, set(), True


def forget() -> None:
    _State.has_had_attachments = _State.is_stale = False
    _written.clear()


def _watch_figures_of(objects: Iterable[Object]) -> None:
    attached = (obj for obj in objects if figures.role(obj) == figures.JOINT and figures.data(obj).attached_to)
    for root in dict.fromkeys(map(figures.root_of, attached)):
        watch(root)


def _drop_deleted() -> None:
    watches, _State.watches = list(_State.watches.values()), {}
    for each in watches:
        try:
            is_intact = each.root.users_collection and all(attachments.stored_on(a.joint) == a for a in each.attached)
            if is_intact:
                _State.watches[each.root] = each
            elif each.root.users_collection:
                watch(each.root)
        except ReferenceError:  # the user has deleted the figure, or one of its joints
            continue


def _stored_attachments(each: _Watch) -> list[Attachment]:
    joints = figure_cache.shown_figure(each.root).joints.values()
    return [one for joint in joints if (one := attachments.stored_on(joint))]


def _restarted(each: _Watch, stored: list[Attachment], kept: Collection[str] = ()) -> _Watch:
    each.attached, each.start = [one for one in stored if one.is_in_place or one.part in kept], None
    each.let_go, each.is_behind = [], any(one.part in kept and not one.is_exact for one in each.attached)
    each.targets, each.floor, each.joints = _matrices(each)
    each.corners = _corners(each)
    return each


def _matrices(each: _Watch) -> tuple[Matrices, Matrices, Matrices]:
    floor = np.array(world_matrix(each.root))
    joints = [np.linalg.pinv(floor) @ np.array(world_matrix(one.joint)) for one in each.attached]
    return np.array([np.array(world_matrix(one.target)) for one in each.attached]), floor, np.array(joints)


def _corners(each: _Watch) -> Matrices:
    """Returns where a vertex of each mesh is. It stays in its place when Ctrl+A or Set Origin changes the matrix."""
    meshes: list[Any] = [one.target for one in each.attached]
    points = [(obj, obj.data.vertices[0].co) if obj.type == "MESH" and obj.data.vertices else None for obj in meshes]
    return np.array([(*(world_matrix(p[0]) @ p[1]), *p[1]) if p else np.zeros(6) for p in points])


def _follow_all(context: Context) -> None:
    _drop_deleted()
    for _ in range(ROUNDS):
        # A rider comes first, because its carrier's hands may be on it.
        for each in sorted(_State.watches.values(), key=lambda each: not each.is_riding):
            if each.root not in _State.paused:
                _follow(context, each)


def _follow(context: Context, each: _Watch) -> None:
    targets, floor, joints = _matrices(each)
    has_moved, has_own_move = not np.array_equal(targets, each.targets), not np.array_equal(floor, each.floor)
    if not np.allclose(joints, each.joints, atol=floor_frame.ROUNDING_TOLERANCE * max(1, np.abs(floor).max())):
        _restarted(each, _stored_attachments(each))
    elif has_moved or has_own_move or each.is_behind:
        each.is_behind = False
        try:
            poser = Poser(figures.figure_of(each.root))
        except HumanGLError:
            return
        _store_places_on_applied_objects(poser, each)
        is_own_move = has_own_move and not has_moved
        if is_own_move != each.was_own_move:
            # Another kind of move starts from the result of the last one.
            is_held = [one not in each.let_go for one in each.attached]
            each.attached, each.targets = list(compress(each.attached, is_held)), each.targets[is_held]
            each.start, each.was_own_move = None, is_own_move
        if each.start or not all(one.is_exact for one in each.attached):
            _solve(context, poser, each, is_seat_left=is_own_move)
        each.let_go = [one for one in each.attached if not one.is_in_place]
        each.targets, each.floor, each.joints = _matrices(each)
        each.corners = _corners(each)


def _store_places_on_applied_objects(poser: Poser, each: _Watch) -> None:
    for one, old, new in zip(each.attached, each.corners, _corners(each)):
        if np.allclose(old[:3], new[:3], atol=1e-4 * max(1, np.abs(old).max())) and not np.array_equal(
            old[3:], new[3:]
        ):
            attachments.store_place(poser, one)


def _solve(context: Context, poser: Poser, each: _Watch, is_seat_left: bool) -> None:
    state, top = _state_of(poser.figure.root, poser.joints.values(), each.attached), poser.skeleton.body.top
    setting, seat = (
        supports.Setting(context, poser, is_updated=True),
        next((a for a in each.attached if a.part == top), None),
    )
    if each.start is None or not poser.has_pose(each.start.written):
        channels = {part: _channels(joint) for part, joint in poser.joints.items()}
        row = each.attached.index(seat) if seat else 0
        old_seat = np.linalg.pinv(poser.to_world) @ _as_if_it_had_stayed(each, row)
        rotation = rot.nearest_rotation(old_seat[:3, :3]) if seat else None
        each.start = _Start(replace(setting.situation, attachments=()), channels, rotation, poser.start)
    start = each.start
    pins: list[Target] = [attachments.pin_for(poser, one) for one in each.attached if one is not seat]
    ride = None
    if seat and start.seat_rotation is not None and not is_seat_left:
        turn = rot.multiply(attachments.rotation_of_target(poser, seat), rot.inverse(start.seat_rotation))
        ride = carrying.Ride(poser.from_world(seat.place), turn)
    situation = replace(start.situation, skeleton=poser.skeleton)
    pose = carrying.followed(situation, pins, ride, lambda: setting.surroundings, poser.limited)
    if pose is situation.pose:
        _set_channels(poser.joints, start.channels)
    else:
        poser.write(pose)
    start.written = pose
    _written[state] = {part: _channels(joint) for part, joint in poser.joints.items()}
    if len(_written) > MAX_REMEMBERED_STATES:
        del _written[next(iter(_written))]


def _as_if_it_had_stayed(each: _Watch, row: int) -> Matrices:
    """Returns where an object would be now, if it had stayed in its place relative to the figure's root."""
    return np.asarray(np.array(world_matrix(each.root)) @ np.linalg.pinv(each.floor) @ each.targets[row])


def _write_again_after_undo() -> None:
    known = {uid for uid, _ in _written}
    for figure in figures.figures_of(obj for obj in bpy.data.objects if obj.session_uid in known) if known else ():
        stored = filter(None, map(attachments.stored_on, figure.joints.values()))
        joints = [figure.joints[part] for part in figure.body.parts] if figure.is_whole else []
        if channels := _written.get(_state_of(figure.root, joints, stored)):
            _set_channels(figure.joints, channels)


def _state_of(root: Object, joints: Iterable[Object], attached: Iterable[Attachment]) -> tuple[int, bytes]:
    objects = [root, *sorted({one.target for one in attached}, key=lambda obj: obj.session_uid)]
    matrices = [*(joint.matrix_basis for joint in joints), *map(world_matrix, objects)]
    return root.session_uid, (np.array([np.array(each) for each in matrices]).round(STATE_DECIMALS) + 0).tobytes()


def _channels(joint: Object) -> dict[str, tuple[float, ...]]:
    return {path: getattr(joint, path)[:] for path in transform_channels(joint)}


def _set_channels(joints: dict[str, Object], channels: Channels) -> None:
    for part, joint in joints.items():
        for path, values in channels.get(part, {}).items():
            if getattr(joint, path)[:] != values:
                setattr(joint, path, values)
