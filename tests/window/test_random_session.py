"""A random session of our operators and Blender's habits, with real undo and redo.

After any number of undos, each figure must play as it did at that step. `--session-steps` makes it longer.
"""

from contextlib import suppress
from random import Random

import bpy
import numpy as np

import support
from humangl_addon.scene.directing import auto_rebake
from humangl_addon.scene.figure import figures
from inside import driver, stage
from support import add, empty, select

ops = bpy.ops.humangl
# With these, an operator stores its undo step before the update that follows it, as it does for a user.
AS_A_USER = ("EXEC_DEFAULT", True)
STEPS_IN_A_FILE = 75
MAX_UNDOS = 12
FRAMES = (30, 14, 1)


def roots():
    found = (obj for obj in bpy.context.scene.objects if figures.role(obj) == figures.ROOT)
    return sorted(found, key=lambda root: root.name)


def settle():
    bpy.context.view_layer.update()
    while bpy.app.timers.is_registered(auto_rebake._on_debounce_timer):
        driver.tick()


def keys():
    return {obj.name: support._animation_state(obj) for obj in bpy.context.scene.objects if obj.animation_data}


def record():
    """The keys, and where Blender shows each box that it evaluates."""
    settle()
    boxes = [obj for obj in bpy.context.scene.objects if figures.role(obj) == "BOX" and figures.is_evaluated(obj)]
    places = {box.name: [] for box in boxes}
    for frame in FRAMES:
        bpy.context.scene.frame_set(frame)
        for box in boxes:
            places[box.name].append(box.matrix_world @ box.data.vertices[0].co)
    settle()
    return keys(), places


def require_same(then, now, log):
    moved = [name for name in then[1].keys() & now[1].keys() if not np.allclose(then[1][name], now[1][name], atol=1e-3)]
    rekeyed = [name for name in then[0].keys() | now[0].keys() if then[0].get(name) != now[0].get(name)]
    assert (sorted(moved)[:3], sorted(rekeyed)[:3]) == ([], []), " ".join(log)


class User:
    """Each action returns whether it stored an undo step."""

    def __init__(self, random):
        self.random = random

    def pick(self, objects):
        shown = sorted((obj for obj in objects if obj.visible_get()), key=lambda obj: obj.name)
        if shown:
            select(chosen := self.random.choice(shown))
            return chosen
        raise LookupError

    def pick_thing(self):
        return self.pick(obj for obj in bpy.context.scene.objects if figures.role(obj) in (None, "ROOT"))

    def pick_figure(self):
        return self.pick(roots())

    def pick_whole(self):
        root = self.pick_figure()
        figures.select_only(bpy.context, [root, *root.children_recursive], root)

    def offset(self):
        return self.random.uniform(-0.6, 0.6), self.random.uniform(-0.6, 0.6), 0

    def run(self, operator, **options):
        with driver.in_viewport():
            return "FINISHED" in operator(*AS_A_USER, **options)

    def push(self):
        with driver.in_viewport():
            bpy.ops.ed.undo_push()
        return True

    def ours(self, operator, **options):
        """It may refuse, or report an error and finish."""
        self.pick_figure()
        with driver.in_viewport(), suppress(RuntimeError):
            operator(**options)
        return self.push()

    # Edits.

    def move(self):
        self.pick_thing()
        return self.run(bpy.ops.transform.translate, value=self.offset())

    def move_mark(self):
        self.pick(obj for obj in bpy.context.scene.objects if obj.name.startswith("Mark"))
        return self.run(bpy.ops.transform.translate, value=self.offset())

    def drag(self, key="G", ending="RET", **modifiers):
        if key == "G":
            self.pick_thing()
        driver.move(driver.middle())
        driver.tap(key, **modifiers)
        for _ in range(2):
            driver.move_by(self.random.randint(-25, 25), self.random.randint(-25, 25))
        driver.tap(ending)
        return ending == "RET" or key == "D"

    def shift_d(self):
        self.require_room()
        self.pick_whole()
        return self.drag("D", self.random.choice(("RET", "ESC")), shift=True)

    def duplicate_figure(self):
        self.require_room()
        self.pick_whole()
        return self.run(bpy.ops.object.duplicate, linked=self.random.random() < 0.3)

    def duplicate_part(self):
        self.pick(self.pick_figure().children_recursive)
        return self.run(bpy.ops.object.duplicate)

    def require_room(self):
        if len(roots()) > 2:
            raise LookupError

    def add_empty(self):
        return self.run(bpy.ops.object.empty_add, location=self.offset())

    def add_wall(self):
        return self.run(bpy.ops.mesh.primitive_cube_add, size=0.8, location=np.add(self.offset(), (0.8, -1, 0.4)))

    def delete(self):
        self.pick(obj for obj in bpy.context.scene.objects if not figures.role(obj))
        return self.run(bpy.ops.object.delete)

    def apply_transform(self):
        self.random.choice((self.pick_figure, self.pick_whole))()
        if any(obj.data and obj.data.users > 1 for obj in bpy.context.selected_objects):
            raise LookupError
        return self.run(bpy.ops.object.transform_apply)

    def add_beat(self):
        if len(self.pick_figure().humangl.beats) > 2:
            return self.ours(ops.remove_beat)
        marks = [obj.name for obj in bpy.context.scene.objects if obj.name.startswith("Mark")]
        kind = self.random.choice(("WALK", "RUN", "WAIT", "TURN"))
        return self.ours(ops.add_beat, kind=kind, target=self.random.choice([*marks, ""]))

    def add_shared_beat(self):
        """It uses another figure, or a small cube as a prop."""
        root, kind = (
            self.pick_figure(),
            self.random.choice(("SHAKE_HANDS", "WAIT", "WALK", "PICK_UP", "PICK_UP", "GIVE")),
        )
        if len(root.humangl.beats) > 2:
            return self.ours(ops.remove_beat)
        if kind == "PICK_UP" and "Mug" not in bpy.data.objects:
            with driver.in_viewport():
                bpy.ops.mesh.primitive_cube_add(size=0.1, location=(1.5, 0.5, 0.05))
            bpy.context.view_layer.objects.active.name = "Mug"
            return self.push()
        return self.ours(
            ops.add_beat, kind=kind, target="Mug" if kind == "PICK_UP" else self.random.choice(roots()).name
        )

    def other_operator(self):
        operator, options = self.random.choice(
            [
                (ops.remove_beat, {}),
                (ops.perform, {}),
                (ops.add_gesture, {"kind": "LOOK", "frame_end": 20, "target": roots()[0].name if roots() else ""}),
                (ops.set_shape, {"shape": self.random.choice(("CHILD", "MAN"))}),
                (ops.set_body, {"preset": self.random.choice(("ADULT", "ADULT", "MANNEQUIN"))}),
                (ops.animate, {"frame_end": 12}),
                (ops.key_pose, {}),
                (ops.clear_animation, {"keep_beats": self.random.random() < 0.7}),
                (ops.delete_figure if len(roots()) > 1 else ops.copy_figure, {}),
            ]
        )
        return self.ours(operator, **options)

    def set_property(self):
        stored = self.pick_figure().humangl
        if stored.beats and self.random.random() < 0.7:
            stored.beats[0].seconds = self.random.choice((0, 0.2, 4))
        else:
            stored.auto_perform = not stored.auto_perform
        return self.push()

    # These must change no key.

    def cancelled_drag(self):
        return self.drag(ending="ESC")

    def hide(self):
        self.pick_thing()
        return self.run(bpy.ops.object.hide_view_set, unselected=self.random.random() < 0.2)

    def reveal(self):
        return self.run(bpy.ops.object.hide_view_clear)

    def disable(self):
        collection = bpy.data.collections["Set"]
        collection.hide_viewport = not collection.hide_viewport
        return self.push()

    def change_layer(self):
        driver.window().view_layer = self.random.choice(bpy.context.scene.view_layers[:])
        driver.tick()
        return False

    def click(self):
        self.pick_thing()
        return self.push()

    # An edit that has waited may be baked when its set comes back.

    def exclude(self):
        layer = bpy.context.view_layer.layer_collection.children["Set"]
        layer.exclude = not layer.exclude
        return self.push()


EDITS = {
    **{"move": 6, "move_mark": 8, "drag": 1, "shift_d": 1, "duplicate_figure": 2, "duplicate_part": 1},
    **{"add_empty": 1, "add_wall": 1, "delete": 1, "apply_transform": 2, "add_beat": 4, "other_operator": 5},
    **{"set_property": 3, "exclude": 3, "add_shared_beat": 5},
}
HARMLESS = {"cancelled_drag": 1, "hide": 2, "reveal": 3, "disable": 1, "change_layer": 2, "click": 2}


def new_file():
    support.clear()
    scene = bpy.context.scene
    bpy.data.batch_remove([each for each in bpy.data.collections if each.name == "Set"])
    scene.collection.children.link(collection := bpy.data.collections.new("Set"))
    if len(scene.view_layers) == 1:
        scene.view_layers.new("Other")
    scene.render.fps = 8
    kerb = stage.add_block("Kerb", (-3, -4, 0), (3, -1, 0.15))
    scene.collection.objects.unlink(kerb)
    collection.objects.link(kerb)
    empty("Mark", location=(0, -1.8, 0))
    empty("Mark", location=(1, -0.4, 0))
    add((-0.3, 0.2, 0))
    ops.add_beat(kind="WALK", target="Mark")


def run_session(random, count):
    user, log = User(random), []
    new_file()
    user.push()
    # What each undo step played, which of them is shown, and the oldest that is still in reach.
    steps, position, oldest = [record()], 0, 0
    while len(log) < count:
        if random.random() < 0.3:
            goal = random.randint(max(oldest, position - random.choice((1, 2, MAX_UNDOS))), len(steps) - 1)
            while position != goal:
                is_undo = goal < position
                position += -1 if is_undo else 1
                log.append("undo" if is_undo else "redo")
                with driver.in_viewport():
                    bpy.ops.ed.undo() if is_undo else bpy.ops.ed.redo()
                if position == goal or random.random() < 0.5:
                    require_same(steps[position], record(), log)
            continue
        (name,) = random.choices(*zip(*(EDITS | HARMLESS).items()))
        try:
            has_pushed = getattr(user, name)()
        except LookupError:
            continue
        log.append(name)
        now = record()
        if name in HARMLESS:
            require_same(steps[position], now, log)
        if has_pushed:
            steps[position + 1 :], position = [now], position + 1
            oldest = max(oldest, position - MAX_UNDOS)
        if random.random() < 0.1:
            driver.redraw()


def test_after_any_undo_every_figure_plays_as_it_did(request):
    first, total = request.config.getoption("--session-seed"), request.config.getoption("--session-steps")
    driver.look(support.euler(30, 0, 0), (0, -1, 0), 8)
    try:
        for seed in range(first, first + total // STEPS_IN_A_FILE):
            print(f"--session-seed={seed}")
            run_session(Random(seed), STEPS_IN_A_FILE)
    finally:
        scene = bpy.context.scene
        driver.window().view_layer = scene.view_layers[0]
        scene.view_layers.remove(scene.view_layers["Other"])
        bpy.data.collections.remove(bpy.data.collections["Set"])
