"""Finds figures by the data on their objects and by parenting, never by name."""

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
from . import versioning

ROOT, JOINT, BOX = "ROOT", "JOINT", "BOX"


def data(owner: Any) -> Any:
    """Our properties on an object, a scene or the window manager. The type stubs cannot know them."""
    return owner.humangl


def role(obj: Object | None) -> str | None:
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
    """Whether Blender keeps its world matrix up, which it does not for one that is disabled or excluded."""
    return obj.visible_get() or (obj.hide_get() and not obj.hide_viewport)


def joint_of(obj: Object | None) -> Object | None:
    """The joint that a clicked box or joint stands for."""
    if obj and role(obj) == BOX:
        obj = obj.parent
    return obj if role(obj) == JOINT else None


def root_of(obj: Object | None) -> Object | None:
    """The figure's root or, for a piece that was cut off from it, the top of that piece."""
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
    # What the user parented to a member: their own objects, or other figures.
    props: list[Object] = field(default_factory=list)

    @property
    def has_root(self) -> bool:
        return role(self.root) == ROOT

    @property
    def body(self) -> Body:
        if not self.has_root:
            raise HumanGLError(f'"{self.root.name}" is cut off from its figure: the joint or root above it is missing')
        return BODIES[data(self.root).preset].with_only(self.joints)

    def boxes_of(self, joint: Object) -> list[Object]:
        """Also for a joint of a duplicated limb, which `boxes` leaves out."""
        return [member for member in self.members if member.parent == joint and role(member) == BOX]

    def flaw(self) -> str | None:
        """Why a figure that has its root is not whole."""
        for name, part in self.body.parts.items():
            if name not in self.joints:
                return f'"{self.root.name}" is missing its {label(name)} joint'
            if self.joints[name].parent != self.joints.get(part.parent or "", self.root):
                return f'The {label(name)} of "{self.root.name}" has been given another parent'
        return None

    @property
    def is_whole(self) -> bool:
        return self.has_root and not self.flaw()

    def require_whole(self) -> None:
        if reason := self.flaw():
            raise HumanGLError(reason)

    def require_editable(self) -> None:
        versioning.require_current(self.members)
        if not all(member.is_editable for member in self.members):
            raise HumanGLError(f'"{self.root.name}" is linked from another file: make it local or override it first')

    def require_local(self) -> None:
        """An override can be posed, but keeps no other change when its file is opened again."""
        versioning.require_current(self.members)
        if any(member.library or member.override_library for member in self.members):
            raise HumanGLError(f'"{self.root.name}" is linked from another file: make it local first')


def children_by_parent() -> dict[Object, list[Object]]:
    """One pass for any number of figures, where `Object.children` takes a pass for each object."""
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


def any_selected(context: Context, test: Callable[[Object], object] = role) -> bool:
    objects = context.view_layer.objects
    # Every button asks this on every redraw, and the second test walks the whole scene.
    return bool(test(objects.active) and objects.active.select_get()) or any(map(test, objects.selected))


def selected(context: Context) -> list[Figure]:
    """For an operator to work on: migrated if they are older, and refused if they are newer."""
    found = figures_of(context.view_layer.objects.selected)
    versioning.require_current(member for figure in found for member in figure.members)
    return found


def select_only(context: Context, objects: Iterable[Object], active: Object | None) -> None:
    """Leaves out what Blender cannot select."""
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


def with_twin(joint: Object, figure: Figure | None = None) -> list[Object]:
    """The joint and, if the figure is being edited symmetrically, the same one on the other side."""
    if not data(root_of(joint)).symmetric:
        return [joint]
    figure = figure or figure_of(joint)
    twin = figure.joints.get((figure.body.opposites if figure.has_root else OPPOSITES).get(data(joint).part, ""))
    return [joint] if twin in (None, joint) else [joint, twin]
