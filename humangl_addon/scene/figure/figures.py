"""Finds figures by the properties on their objects and by parenting, never by name."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.types import Context, Object

from ...core.body.body import Body
from ...core.body.humanoid import OPPOSITES, label
from ...core.body.presets import BODIES
from ...core.errors import HumanGLError
from . import characters, versioning

# The roles that an object can have in a figure. Saved files hold these.
ROOT = "ROOT"
JOINT = "JOINT"
BOX = "BOX"


def data(owner: Any) -> Any:
    """Returns our properties on an object, a scene or the window manager. The type stubs do not know them."""
    return owner.humangl


def role(obj: Object | None) -> str | None:
    """Returns ROOT, JOINT or BOX, or None for an object that is not part of a figure."""
    # Merely reading `humangl` would store an empty group on the user's own objects.
    if obj is None or not obj.is_property_set("humangl"):
        return None
    found: str = data(obj).role
    return None if found == "NONE" else found


def ancestors(obj: Object) -> Iterator[Object]:
    while obj.parent:
        obj = obj.parent
        yield obj


def is_evaluated(obj: Object) -> bool:
    """Returns whether Blender updates the object's world matrix. It does not for a disabled or excluded object."""
    return obj.visible_get() or (obj.hide_get() and not obj.hide_viewport)


def joint_of(obj: Object | None) -> Object | None:
    """Returns the joint of a box, or the object itself if it is a joint."""
    if obj and role(obj) == BOX:
        obj = obj.parent
    return obj if role(obj) == JOINT else None


def root_of(obj: Object | None) -> Object | None:
    """Returns the figure's root. For a piece that was cut off from its figure, it returns the top of that piece."""
    if obj is None or not role(obj):
        return None
    top = obj
    for above in ancestors(obj):
        if role(top) == ROOT:
            break
        if role(above):
            top = above
    return top


@dataclass
class Figure:
    root: Object
    # Parents come before their children, and the root first.
    members: list[Object] = field(default_factory=list)
    joints: dict[str, Object] = field(default_factory=dict)
    boxes: dict[str, Object] = field(default_factory=dict)
    # These are the objects and the other figures that the user has parented to a member.
    props: list[Object] = field(default_factory=list)

    @property
    def has_root(self) -> bool:
        return role(self.root) == ROOT

    @property
    def body(self) -> Body:
        if not self.has_root:
            raise HumanGLError(
                f'"{self.root.name}" is cut off from its figure, because the joint or root above it is missing: '
                "undo that change, or parent it to the figure again"
            )
        return BODIES[data(self.root).preset].with_only(self.joints)

    def boxes_of(self, joint: Object) -> list[Object]:
        """Returns the joint's boxes. It also works for a joint of a duplicated limb, which `boxes` leaves out."""
        return [member for member in self.members if member.parent == joint and role(member) == BOX]

    def structure_error(self) -> str | None:
        """Returns a message if a joint is missing or has the wrong parent. The figure must have its root."""
        for name, part in self.body.parts.items():
            if name not in self.joints:
                return f'"{self.root.name}" is missing its {label(name)} joint: undo its removal, or add a new figure'
            if self.joints[name].parent != self.joints.get(part.parent or "", self.root):
                return f'The {label(name)} of "{self.root.name}" has been given another parent: restore its old parent'
        return None

    @property
    def is_whole(self) -> bool:
        return self.has_root and not self.structure_error()

    def require_whole(self) -> None:
        if reason := self.structure_error():
            raise HumanGLError(reason)

    def require_editable(self) -> None:
        versioning.require_current(self.members)
        if not all(member.is_editable for member in self.members):
            raise HumanGLError(f'"{self.root.name}" is linked from another file: make it local or override it first')

    def require_local(self) -> None:
        """Refuses overrides too. An override can be posed, but loses other changes when its file is reopened."""
        versioning.require_current(self.members)
        if any(member.library or member.override_library for member in self.members):
            raise HumanGLError(f'"{self.root.name}" is linked from another file: make it local first')


def children_by_parent() -> dict[Object, list[Object]]:
    """Finds the children of all objects in one pass. `Object.children` takes a whole pass for each object."""
    children = defaultdict(list)
    for obj in bpy.data.objects:
        if parent := obj.parent:
            children[parent].append(obj)
    return children


def figures_of(objects: Iterable[Object]) -> list[Figure]:
    roots = dict.fromkeys(root for obj in objects if (root := root_of(obj)))
    children = children_by_parent() if roots else {}
    return [gather(root, children) for root in roots]


def figure_of(obj: Object) -> Figure:
    return figures_of([obj])[0]


def member_for(obj: Object | None) -> Object | None:
    """Returns the object if it is part of a figure. For a character or its skin, it is the root that it follows."""
    if role(obj):
        return obj
    armature = characters.following_armature_of(obj)
    return root_of(characters.leading_joint_of(armature)) if armature else None


def root_for(obj: Object | None) -> Object | None:
    """Works like `root_of`, but also for a character that follows the figure, and for its skin."""
    return root_of(member_for(obj))


def selected_members(context: Context) -> list[Object]:
    return list(filter(None, map(member_for, context.view_layer.objects.selected)))


def any_selected(context: Context, test: Callable[[Object], object] = member_for) -> bool:
    objects = context.view_layer.objects
    # Every button calls this on every redraw. The active object comes first, because the selection is slow to list.
    return bool(test(objects.active) and objects.active.select_get()) or any(map(test, objects.selected))


def selected(context: Context) -> list[Figure]:
    """Returns the selected figures for an operator. Older formats are migrated, and newer ones raise an error."""
    found = figures_of(selected_members(context))
    versioning.require_current(member for figure in found for member in figure.members)
    return found


def select_only(context: Context, objects: Iterable[Object], active: Object | None) -> None:
    """Replaces the selection with these objects, skipping those that are not visible."""
    layer = context.view_layer
    # An object that has just been removed is still listed, as None.
    for obj in list(filter(None, layer.objects.selected)):
        obj.select_set(False)
    for obj in objects:
        if obj.visible_get():
            obj.select_set(True)
    if active and active.visible_get():
        layer.objects.active = active


def gather(root: Object, children: dict[Object, list[Object]]) -> Figure:
    """Collects the members and the props under `root`. `children` comes from `children_by_parent`."""
    figure = Figure(root)
    queue = [root]
    for obj in queue:
        kind = role(obj)
        if kind is None or (kind == ROOT and obj != root):
            if obj.parent in figure.members:
                figure.props.append(obj)
            if kind == ROOT:
                continue
        else:
            figure.members.append(obj)
        # Where the user has duplicated a limb, the original's name sorts first.
        if kind == JOINT:
            figure.joints.setdefault(data(obj).part, obj)
        elif kind == BOX and (joint := joint_of(obj)) and figure.joints[data(joint).part] == joint:
            figure.boxes.setdefault(data(joint).part, obj)
        queue.extend(children.get(obj, ()))
    return figure


def with_mirror_joint(joint: Object, figure: Figure | None = None) -> list[Object]:
    """Returns the joint and, if the figure is edited symmetrically, the matching joint on the other side."""
    if not data(root_of(joint)).symmetric:
        return [joint]
    figure = figure or figure_of(joint)
    opposites = figure.body.opposites if figure.has_root else OPPOSITES
    twin = figure.joints.get(opposites.get(data(joint).part, ""))
    return [joint] if twin in (None, joint) else [joint, twin]
