"""Our operators mixed at random with Blender's habits. They may change the selected figure, and nothing else."""

import random

import bpy
import numpy as np
import pytest
from pytest import approx

from support import MODES, add, boxes, joints, material_state, random_vector, select, state_of, viewport, world

ops = bpy.ops.humangl


class Studio:
    def __init__(self, rng):
        self.rng, self.materials = rng, []
        add((3, 0, 0))
        ops.animate(motion="WALK", frame_start=1, frame_end=12)
        self.root = add((0, 1, 0), preset=rng.choice(["ADULT", "ADULT", "CLASSIC"]))
        self.root.rotation_euler.z = rng.uniform(-3, 3)
        # By name, since the figure's own list would go by what is being tested.
        self.parts = self._parts_of(self.root)

    @staticmethod
    def _parts_of(root):
        return {part: (joint, boxes(root)[part]) for part, joint in joints(root).items()}

    @property
    def members(self):
        return [self.root, *(obj for pair in self.parts.values() for obj in pair)]

    def joint(self):
        return self.parts[self.rng.choice(sorted(self.parts))][0]

    def box(self):
        return self.parts[self.rng.choice(sorted(self.parts))][1]

    def frame(self):
        return bpy.context.scene.frame_current

    def copied(self, duplicate):
        """Goes on with a copy, which leaves the original as one more bystander."""
        before = set(bpy.data.objects)
        duplicate()
        (self.root,) = (obj for obj in set(bpy.data.objects) - before if obj.parent is None)
        self.parts = self._parts_of(self.root)


def duplicate(linked):
    def habit(studio):
        select(*studio.members)
        studio.copied(lambda: bpy.ops.object.duplicate(linked=linked))

    return habit


def apply_transform(studio):
    select(studio.rng.choice([studio.root, studio.box()]))
    what = studio.rng.choice([{}, {"location": False}, {"location": False, "rotation": False}])
    bpy.ops.object.transform_apply(isolate_users=True, **what)


def move_root(studio):
    studio.root.location, studio.root.scale = random_vector(studio.rng, -2, 2), [studio.rng.uniform(0.8, 1.3)] * 3


def make_a_sword(studio):
    select(studio.box())
    bpy.ops.object.duplicate()
    sword = bpy.context.active_object
    sword.data.vertices[0].co.z -= 1
    sword.parent = studio.rng.choice([studio.joint(), studio.box()])
    sword.name = "Sword"


def assign_a_material(studio):
    material = bpy.data.materials.new("Mine")
    studio.box().material_slots[0].material = material
    studio.materials.append(material)


def change_rotation_mode(studio):
    studio.joint().rotation_mode = studio.rng.choice(MODES)


def push_down(studio):
    for animation in (joint.animation_data for joint, _ in studio.parts.values()):
        if animation and animation.action:
            animation.nla_tracks.new().strips.new("Take", 1, animation.action)
            animation.action = None


def merge_animation(studio):
    animated = [obj for obj in studio.members if obj.animation_data and obj.animation_data.action]
    if bpy.app.version >= (4, 4) and len({obj.animation_data.action for obj in animated}) > 1:
        select(*animated)
        bpy.ops.anim.merge_animation()


def scrub(studio):
    bpy.context.scene.frame_set(studio.rng.randint(1, 30))


def toggle_auto_keying(_studio):
    bpy.context.scene.tool_settings.use_keyframe_insert_auto ^= True


HABITS = [duplicate(False), duplicate(True), apply_transform, move_root, make_a_sword, assign_a_material]
HABITS += [change_rotation_mode, push_down, merge_animation, scrub, scrub, toggle_auto_keying]


def on_a_box(action):
    def step(studio):
        select(studio.box())
        with viewport():
            action()

    return step


OURS = {
    "pose": lambda s: ops.apply_pose(pose=s.rng.choice(["SIT", "WAVE", "LIE"])),
    "reach": lambda s: ops.reach(part="leftHand", target=random_vector(s.rng, -1, 2)),
    "flip": lambda s: ops.flip_pose(),
    "key": lambda s: ops.key_pose(),
    "walk": lambda s: ops.animate(motion="WALK", frame_start=s.frame(), frame_end=s.frame() + 8),
    "clear": lambda s: ops.clear_animation(),
    "height": lambda s: setattr(s.root.humangl, "height", s.rng.uniform(1, 2)),
    "size": lambda s: setattr(s.joint().humangl, "size", random_vector(s.rng, 0.1, 0.4)),
    "color": lambda s: setattr(s.joint().humangl, "color", random_vector(s.rng, 0, 1)),
    "turn": lambda s: setattr(s.joint().humangl, "rotation", random_vector(s.rng, -1, 1)),
    "scheme": lambda s: ops.set_colors(scheme="WOOD"),
    "rotate": on_a_box(lambda: ops.rotate(drag=(30, 20))),
    "reset": on_a_box(ops.reset_part),
    "armature": lambda s: ops.make_armature(),
    "copy": lambda s: s.copied(ops.copy_figure),
}


def held(obj):
    """A prop follows its part, which may take a new parent inverse."""
    return {name: value for name, value in state_of(obj).items() if name != "matrix_parent_inverse"}


@pytest.mark.parametrize("seed", range(12))
def test_only_the_selected_figure_changes(seed):
    rng = random.Random(seed)
    studio, story = Studio(rng), []
    for _ in range(10):
        for habit in rng.sample(HABITS, 2):
            story.append(habit.__name__)
            habit(studio)
        select(studio.root)
        bpy.context.view_layer.update()
        others = {obj: held(obj) for obj in set(bpy.data.objects) - set(studio.members)}
        materials = [material_state(material) for material in studio.materials]
        story.append(name := rng.choice(sorted(OURS)))
        OURS[name](studio)
        bpy.context.view_layer.update()
        assert not [obj.name for obj, state in others.items() if held(obj) != state], story
        assert [material_state(material) for material in studio.materials] == materials, story
        assert np.isfinite([obj.matrix_world for obj in studio.members]).all(), story

    places = {obj: world(obj) for obj in set(bpy.data.objects) - set(studio.members)}
    meshes = {obj: state_of(obj)["mesh"] for obj in places}
    select(studio.root)
    ops.delete_figure()
    for obj, place in places.items():
        assert (world(obj), state_of(obj)["mesh"]) == (approx(place, abs=1e-4), meshes[obj]), (obj.name, story)
    assert all(material.name for material in studio.materials)
