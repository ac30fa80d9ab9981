"""Copies shared actions, such as those left by Alt+D, so that a key on one figure changes nothing else."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Object

from ..animation.actions import HAS_SLOTS, all_strips_of, strips_of
from ..figure.figures import Figure, data


def unshare_actions(figure: Figure) -> None:
    """Ensures that nothing else plays the curves of any member. Members that shared one action still share one."""
    _make_single_user(figure.members)


def unshare_strips(obj: Object) -> None:
    """Ensures that no other object plays the curves of this object's NLA strips."""
    by_action: dict[Any, list[Any]] = defaultdict(list)
    for strip in all_strips_of(obj):
        # The action of a performance is left to `beat_strips`.
        if strip.action and strip.action != data(obj).beats_action:
            by_action[strip.action].append(strip)
    for action, strips in by_action.items():
        if HAS_SLOTS:
            is_shared = any(user != obj for strip in strips if strip.action_slot for user in strip.action_slot.users())
        else:
            is_shared = action.users - action.use_fake_user > len(strips)
        if is_shared or not action.is_editable:
            copy = action.copy()
            for strip in strips:
                slot, strip.action = getattr(strip, "action_slot", None), copy
                if slot:
                    strip.action_slot = copy.slots[slot.identifier]


def ensure_actions(objects: Iterable[Object], family: Iterable[Object] = ()) -> None:
    """Gives each object its own curves to key.

    If several objects of `family` use one merged action, an object that has no action gets a slot in that one.
    """
    objects = list(objects)
    family = list(dict.fromkeys([*family, *objects]))
    _make_single_user(family)
    merged = [action for action, users in _by_action(family).items() if len(users) > 1]
    for obj in objects:
        animation: Any = obj.animation_data or obj.animation_data_create()
        is_new = animation.action is None and not merged
        if animation.action is None:
            animation.action = merged[0] if merged else bpy.data.actions.new(f"{obj.name}Action")
            if merged:
                # Blender would reuse a slot with the same name, which may belong to another object.
                animation.action_slot = None
            # With Hold, the action's first key would hide the strips on earlier frames.
            if strips_of(obj) and animation.action_extrapolation == "HOLD":
                animation.action_extrapolation = "HOLD_FORWARD"
        # A new action needs no slot yet. It gets one with its first curve, which is many times faster.
        if HAS_SLOTS and animation.action_slot is None and not is_new:
            animation.action_slot = animation.action.slots.new("OBJECT", obj.name)


def drop_actions(objects: Iterable[Object]) -> None:
    """Unassigns the objects' actions, and deletes their curves unless something else or a fake user keeps them."""
    unused = []
    for action, users in _by_action(objects).items():
        slots = {_slot(obj) for obj in users} - {None}
        for obj in users:
            obj.animation_data.action = None
        if action.users == 0:
            unused.append(action)
        elif action.is_editable and not action.use_fake_user:
            for slot in slots:
                if not slot.users():
                    action.slots.remove(slot)
    bpy.data.batch_remove(unused)


def _make_single_user(objects: Iterable[Object]) -> None:
    for action, users in _by_action(objects).items():
        waiting = [obj for obj in users if obj.is_editable and not obj.animation_data.use_tweak_mode]
        while any(map(_is_shared, waiting)):
            # Two joints that play the same slot need separate copies, so each pass takes one object for each slot.
            by_slot = {_slot(obj): obj for obj in waiting}
            waiting = [obj for obj in waiting if obj not in by_slot.values()]
            _assign_copy(by_slot, action.copy())


def _assign_copy(by_slot: dict[Any, Object], copy: Any) -> None:
    """Makes the objects play their slots in the copied action, and removes the copy's other slots."""
    for slot, obj in by_slot.items():
        animation: Any = obj.animation_data
        animation.action = copy
        if HAS_SLOTS:
            animation.action_slot = slot and copy.slots[slot.identifier]
    if HAS_SLOTS:
        for slot in set(copy.slots) - set(map(_slot, by_slot.values())):
            copy.slots.remove(slot)


def _is_shared(obj: Object) -> bool:
    action, slot = obj.animation_data.action, _slot(obj)
    if not action.is_editable:
        return True
    if action.users - action.use_fake_user == 1:
        return False
    if not HAS_SLOTS:
        return True
    strips: list[Any] = [strip for track in obj.animation_data.nla_tracks for strip in track.strips]
    return bool(slot) and (any(user != obj for user in slot.users()) or any(s.action_slot == slot for s in strips))


def _slot(obj: Object) -> Any:
    return getattr(obj.animation_data, "action_slot", None)


def _by_action(objects: Iterable[Object]) -> dict[Any, list[Object]]:
    users = defaultdict(list)
    for obj in objects:
        if obj.animation_data and obj.animation_data.action:
            users[obj.animation_data.action].append(obj)
    return users
