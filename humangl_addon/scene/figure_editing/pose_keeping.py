"""Keeps a figure's pins, attachments and seat through a change of its shape or body, and its limbs out of it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import bpy
import numpy as np

from ...core.anim.pose import Pose
from ...core.anim.skeleton import Skeleton
from ...core.body.humanoid import UPPER_LEGS
from ...core.ik.two_bone_ik import legs
from ...core.ik.whole_body_ik import Target
from ...core.math import rotations as rot
from ...core.math.arrays import ModelVectors
from ...core.pose import pull_setups, reshaping
from ...core.pose.body_collision import Surroundings
from ...core.pose.pull_setups import DragContext
from ...core.pose.surface_placement import contact_spot, seat_depth
from ..figure import characters, figures
from ..figure.figures import Figure, data
from ..keying import pose_keys
from ..pose import attachment_following, attachments
from ..pose.posing import Poser
from ..pose.supports import MAX_SOLVED_FIGURES, RESTING_DISTANCE, Setting

# A figure may be seated if its thighs are at least this far from hanging down.
MIN_THIGH_ANGLE = np.radians(35)
# A lower surface under the hips is the floor.
MIN_SEAT_HEIGHT = 0.04  # figure heights


@dataclass
class _Start:
    """A figure before a series of changes, such as the drag of a slider. Each change starts from here again."""

    situation: DragContext
    result: Pose | None = None


# The keys are the roots' session ids. The values refer to no objects, so they outlast an undo.
_starts: dict[int, _Start] = {}


@contextmanager
def kept(changed: Sequence[Figure], holds_only: bool = False) -> Iterator[None]:
    """The `with` block changes these figures, and puts them on their floors again.

    With `holds_only`, a figure that has no pin and no attachment keeps its rotations.
    """
    can_solve = len(changed) <= MAX_SOLVED_FIGURES and not holds_only
    posed = [figure for figure in changed if _is_posed_by_hand(figure) and (can_solve or _has_holds(figure))]
    readings = [(figure.root, *_read(Poser(figure))) for figure in posed]
    with attachment_following.paused_for(figure.root for figure in changed):
        yield
        if any(standoffs for _, _, standoffs in readings):
            # Figures that are attached to these move first, because these may be attached to them too.
            bpy.context.view_layer.update()
        for root, start, standoffs in readings:
            _restore(Poser(figures.figure_of(root)), start, standoffs)
            if standoffs:
                attachment_following.watch(root, standoffs.keys())


def forget() -> None:
    _starts.clear()


def _is_posed_by_hand(figure: Figure) -> bool:
    if not (figure.is_whole and figure.root.is_editable) or characters.has_character_shape(figure.root):
        return False
    return not data(figure.root).beats and (_has_holds(figure) or not pose_keys.is_keyed(figure))


def _has_holds(figure: Figure) -> bool:
    return any(data(joint).pinned or data(joint).attached_to for joint in figure.joints.values())


def _read(poser: Poser) -> tuple[_Start, dict[str, float]]:
    """Also returns how far each attached part now is from the surface that it has landed on."""
    skeleton, uid = poser.skeleton, poser.figure.root.session_uid
    standoffs = {each.part: contact_spot(skeleton, each.part).standoff for each in attachments.in_place(poser.figure)}
    start = _starts.get(uid)
    pinned = [part for part, joint in poser.joints.items() if data(joint).pinned]
    if start is None or start.result is None or not poser.has_pose(start.result) or start.situation.pinned != pinned:
        thighs = (rot.rotate(skeleton.orientation(poser.start, part), rot.Z)[2] for part in UPPER_LEGS)
        needs_the_set = pinned or standoffs or min(thighs) < np.cos(MIN_THIGH_ANGLE)
        situation = Setting(bpy.context, poser).situation if needs_the_set else DragContext(skeleton, poser.start, [])
        start = _starts[uid] = _Start(situation)
    return start, standoffs


def _restore(poser: Poser, start: _Start, standoffs: dict[str, float]) -> None:
    old, new = start.situation, poser.skeleton
    stored = (attachments.stored_on(poser.joints[part]) for part in standoffs if part in poser.joints)
    attached = list(filter(None, stored))
    for each in attached:
        attachments.change_standoff(poser, each, contact_spot(new, each.part).standoff - standoffs[each.part])
    pose = old.pose
    if not old.skeleton.is_like(new):
        seat = next((each for each in attached if each.part == new.body.top), None)
        goals = [attachments.pin_for(poser, each) for each in attached if each is not seat]
        goals += [pin for part in old.pinned if part not in standoffs and (pin := _pin(old, new, part))]
        pose = _solved(poser, old, goals, _seat(old, new, poser.from_world(seat.place) if seat else None))
    poser.write(pose)
    start.result = pose
    for each in attached:
        attachments.store_turn_and_point(poser, each)


def _solved(poser: Poser, old: DragContext, goals: list[Target], seat: reshaping.SeatedPlace | None) -> Pose:
    new, pose = poser.skeleton, poser.start
    if old.skeleton.body is new.body:
        # The last change may have turned some limbs, so the rotations are taken from before it.
        earlier = replace(old.pose, shift=pose.shift)
        pose = earlier if poser.has_pose(earlier) else earlier.moved((new.lowest(pose) - new.lowest(earlier)) * rot.Z)
    has_collision = data(poser.figure.root).use_collision
    surroundings = (
        Setting(bpy.context, poser).surroundings if seat or goals else Surroundings() if has_collision else None
    )
    standing = [
        leg.last
        for leg in legs(new)
        if new.lowest(pose, leg.extremity) < new.lowest(pose) + RESTING_DISTANCE * new.height()
    ]
    situation = DragContext(new, pose, resting=standing, locked=old.locked, locked_shift=old.locked_shift)
    return reshaping.on_its_holds(old.skeleton, situation, seat, goals, surroundings, poser.limited)


def _pin(old: DragContext, new: Skeleton, part: str) -> Target | None:
    """A pinned palm or sole stays where it is, even though the hand or the foot has another size."""
    if part not in new.body.parts:
        return None
    place = (old.skeleton.joint(old.pose, part) @ (*contact_spot(old.skeleton, part).point, 1))[:3]
    return replace(pull_setups.pin(old.skeleton, old.pose, part), place=place, point=contact_spot(new, part).point)


def _seat(old: DragContext, new: Skeleton, attached_hips: ModelVectors | None) -> reshaping.SeatedPlace | None:
    skeleton, top = old.skeleton, new.body.top
    hips, lowest = skeleton.joint(old.pose, top)[:3, 3], float(skeleton.lowest(old.pose))
    is_on_a_seat = top in old.resting and hips[2] - seat_depth(skeleton) > lowest + MIN_SEAT_HEIGHT * skeleton.height()
    if attached_hips is None and not is_on_a_seat:
        return None
    hips = hips + (seat_depth(new) - seat_depth(skeleton)) * rot.Z if attached_hips is None else attached_hips
    has_feet_down = is_on_a_seat and not set(old.resting).isdisjoint(skeleton.body.soles)
    return reshaping.SeatedPlace(hips, lowest if has_feet_down else None)
