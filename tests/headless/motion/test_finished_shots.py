"""A performance changes after an edit to something that it depends on, and at no other time."""

import bpy
import numpy as np
import pytest

import support
from humangl_addon.scene.world.ray_casting import Solids
from inside import stage
from support import add, empty, joints, performance_of, select

ops = bpy.ops.humangl
LANDING = 0.6


@pytest.fixture
def collection():
    made = bpy.data.collections.new("Set")
    yield made
    bpy.data.batch_remove([each for each in bpy.data.collections if each.name.startswith("Set")])


def stairs_in(collection, is_shown=True):
    if is_shown:
        bpy.context.scene.collection.children.link(collection)
    steps = stage.add_stairs(-1, steps=4, rise=LANDING / 4, landing=2)
    for step in steps:
        bpy.context.scene.collection.objects.unlink(step)
        collection.objects.link(step)
    return steps


def climber():
    mark, root = empty("Mark", location=(0, -3, LANDING)), add()
    ops.add_beat(kind="WALK", target="Mark")
    return root, mark


def end_of(root):
    """Where the soles are on the last frame."""
    bpy.context.view_layer.update()
    sole = support.film(root, [root.humangl.beats[-1].frame_end], ["leftFoot"])["leftFoot"]
    ankles = [joints(root)[side + "Foot"].matrix_world.translation.x for side in ("left", "right")]
    return np.mean(ankles), sole[..., 2].min()


def ends_at(root, x, z=LANDING):
    return end_of(root) == pytest.approx((x, z), abs=0.02)


def layer_of(collection):
    return bpy.context.view_layer.layer_collection.children[collection.name]


def hide_each(steps, _collection):
    for step in steps:
        step.hide_set(True)


def disable_each(steps, _collection):
    for step in steps:
        step.hide_viewport = True


def hide_collection(_steps, collection):
    layer_of(collection).hide_viewport = True


def disable_collection(_steps, collection):
    collection.hide_viewport = True


def leave_out_of_renders(_steps, collection):
    collection.hide_render = True


def exclude_in_one_of_two_layers(_steps, collection):
    bpy.context.scene.view_layers.new("Other")
    layer_of(collection).exclude = True


@pytest.mark.parametrize("is_reopened", [False, True])
@pytest.mark.parametrize(
    "hide",
    [hide_each, disable_each, hide_collection, disable_collection, leave_out_of_renders, exclude_in_one_of_two_layers],
)
def test_stairs_that_render_or_show_stay_ground(hide, is_reopened, own_file, collection, bakes, tmp_path):
    steps = stairs_in(collection)
    steps[-1].scale.y = 0.5
    steps[-1].location.y += 0.5
    steps[-1].modifiers.new("Longer", "ARRAY").relative_offset_displace = (0, -1, 0)
    keyed = performance_of(climber()[0])
    hide(steps, collection)
    bpy.context.view_layer.update()
    if is_reopened:
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
        bpy.ops.wm.revert_mainfile()
    root = bpy.data.objects["Adult"]
    assert ends_at(root, 0) and performance_of(root) == keyed and len(bakes) == 1
    bpy.data.objects["Mark"].location.x = 0.3
    assert ends_at(root, 0.3) and not root.humangl.direction_error


def test_what_neither_renders_nor_shows_is_left_out_of_the_next_bake(collection):
    steps, (root, mark) = stairs_in(collection), climber()
    hide_each(steps, collection)
    leave_out_of_renders(steps, collection)
    assert ends_at(root, 0)
    mark.location.x = 0.3
    assert ends_at(root, 0.3, 0)


def test_with_its_set_excluded_the_motion_stays_and_an_edit_waits(collection, bakes):
    stairs_in(collection)
    root, mark = climber()
    for is_excluded in (True, False, True):
        layer_of(collection).exclude = is_excluded
        assert ends_at(root, 0) and ("excluded collection" in root.humangl.direction_error) == is_excluded
    mark.location.x = 0.3
    with pytest.raises(RuntimeError, match=r'"Step.*" is in an excluded collection'):
        ops.perform()
    assert ends_at(root, 0) and len(bakes) == 1
    layer_of(collection).exclude = False
    assert ends_at(root, 0.3) and not root.humangl.direction_error
    layer_of(collection).exclude = True
    ops.perform(skip_missing=True)
    assert ends_at(root, 0.3, 0) and not root.humangl.direction_error


@pytest.mark.parametrize("is_instanced", [False, True])
def test_with_its_library_missing_the_motion_stays(is_instanced, own_file, collection, tmp_path):
    steps, library = stairs_in(collection, is_shown=False), tmp_path / "stairs.blend"
    bpy.data.libraries.write(str(library), {collection})
    bpy.data.batch_remove([collection, *steps])
    with bpy.data.libraries.load(str(library), link=True) as (_, loaded):
        loaded.collections = ["Set"]
    if is_instanced:
        empty(instance_type="COLLECTION", instance_collection=loaded.collections[0])
    else:
        bpy.context.scene.collection.children.link(loaded.collections[0])
    keyed = performance_of(climber()[0])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    library.unlink()
    bpy.ops.wm.revert_mainfile()
    root = bpy.data.objects["Adult"]
    assert "stairs.blend" in root.humangl.direction_error
    bpy.data.objects["Mark"].location.x = 0.3
    assert ends_at(root, 0) and performance_of(root) == keyed and "stairs.blend" in root.humangl.direction_error


def test_a_figure_that_is_appended_alone_keeps_its_keys(collection, tmp_path):
    stairs_in(collection)
    root, mark = climber()
    keyed, path = performance_of(root), str(tmp_path / "figure.blend")
    bpy.data.libraries.write(path, {root, mark, *root.children_recursive})
    support.clear()
    with bpy.data.libraries.load(path) as (source, loaded):
        loaded.objects = source.objects
    for obj in loaded.objects:
        bpy.context.scene.collection.objects.link(obj)
    root = bpy.data.objects["Adult"]
    bpy.context.view_layer.update()
    add((5, 0, 0))
    assert ends_at(root, 0) and performance_of(root) == keyed


@pytest.mark.parametrize("difference", ["frame rate", "no stairs", "a wall"])
def test_another_scene_does_not_change_the_keys_of_the_first(difference, collection, bakes):
    stairs_in(collection)
    (root, mark), window = climber(), bpy.context.window_manager.windows[0]
    first, other, keyed = window.scene, window.scene.copy(), performance_of(root)
    try:
        if difference == "no stairs":
            other.collection.children.unlink(collection)
        window.scene = other
        other.render.fps = 60 if difference == "frame rate" else 24
        bpy.context.view_layer.update()
        if difference == "a wall":
            window.scene = first
            bpy.context.view_layer.update()
            other.collection.objects.link(wall := stage.add_block("Wall", (-1, -0.8, 0), (1, -0.7, 2)))
            first.collection.objects.unlink(wall)
            bpy.context.view_layer.update()
            window.scene = other
        else:
            mark.location.x = 0.3
        bpy.context.view_layer.update()
        assert performance_of(root) == keyed and len(bakes) == 1
        assert (f'"{first.name}"' in root.humangl.direction_error) == (difference != "a wall")
    finally:
        window.scene = first
    assert ends_at(root, mark.location.x) and not root.humangl.direction_error


def instancing_tree(collection):
    tree = bpy.data.node_groups.new("Instance", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    source, output = tree.nodes.new("GeometryNodeCollectionInfo"), tree.nodes.new("NodeGroupOutput")
    source.inputs["Collection"].default_value = collection
    tree.links.new(source.outputs[0], output.inputs[0])
    return tree


@pytest.mark.parametrize("is_hidden", [False, True])
@pytest.mark.parametrize("way", ["collection", "nodes"])
def test_instanced_stairs_are_seen_and_an_edit_inside_them_is_followed(way, is_hidden, own_file, collection):
    top = stairs_in(collection, is_shown=False)[-1]
    if way == "nodes":
        holder = stage.add_block("Holder", (0, 0, 0), (0, 0, 0))
        holder.modifiers.new("Stairs", "NODES").node_group = instancing_tree(collection)
    else:
        holder = empty(instance_type="COLLECTION", instance_collection=collection)
    holder.hide_set(is_hidden)
    root, _ = climber()
    assert ends_at(root, 0)
    for vertex in top.data.vertices:
        vertex.co.z += 0.05
    assert ends_at(root, 0, LANDING + 0.05)
    top.location.z -= 0.1
    assert ends_at(root, 0, LANDING - 0.05)


def test_instances_of_a_mesh_that_nodes_have_made_are_ground(own_file):
    tree = instancing_tree(None)
    cube, instance = tree.nodes.new("GeometryNodeMeshCube"), tree.nodes.new("GeometryNodeGeometryToInstance")
    tree.links.new(cube.outputs[0], instance.inputs[0])
    tree.links.new(instance.outputs[0], tree.nodes["Group Output"].inputs[0])
    cube.inputs["Size"].default_value = (2, 2, 0.2)
    stage.add_block("Holder", (0, -3, 0), (0, -3, 0)).modifiers.new("Kerb", "NODES").node_group = tree
    root, _ = climber()
    assert ends_at(root, 0, 0.1)
    cube.inputs["Size"].default_value[2] = 0.4
    assert ends_at(root, 0, 0.2)


def test_a_target_s_interpolation_is_followed():
    bird, root = empty("Bird", location=(2, -2, 1.6)), add()
    for frame, bird.location.x in ((1, 2), (60, -2)):
        bird.keyframe_insert("location", frame=frame)
    ops.add_gesture(kind="LOOK", frame_start=1, frame_end=80, target="Bird")
    for interpolation, side in (("LINEAR", -1), ("CONSTANT", 1)):
        support.fcurves(bird)[0].keyframe_points[0].interpolation = interpolation
        bpy.context.view_layer.update()
        bpy.context.scene.frame_set(55)
        assert -joints(root)["head"].matrix_world.col[1].x * side > 0.4


def test_what_is_far_away_or_only_plays_bakes_nothing(bakes, tmp_path):
    floor = stage.add_block("Floor", (-300, -300, -1), (300, 300, 0))
    far = stage.add_block("Far", (280, 0, 0), (281, 1, 1))
    for place in ((-0.5, -2, -0.1), (200, 0, 3)):
        flag = stage.add_block("Flag", place, (place[0] + 1, place[1] + 1, place[2] + 0.12))
        flag.modifiers.new("Wave", "WAVE").height = 0.02
    root, mark = climber()
    root.name, mark.name, floor.name = "Walker", "Door", "Ground"
    feet = support.film(root, range(1, 90, 4))["leftFoot"]
    for frame in (12, 40):
        far.location.y += 1
        bpy.context.scene.frame_set(frame)
        select(far)
        bpy.ops.object.duplicate()
    bpy.context.scene.frame_end = 10
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "shot"))
    assert len(bakes) == 1
    select(root)
    bpy.context.scene.frame_set(40)
    ops.perform()
    assert support.film(root, range(1, 90, 4))["leftFoot"] == pytest.approx(feet, abs=1e-5)


def test_only_the_figure_that_depends_on_an_edit_is_baked_and_other_handlers_run_once(bakes):
    (root, mark), other, updates = climber(), add((30, 0, 0)), []
    ops.add_beat(kind="WALK")
    bakes.clear()
    bpy.app.handlers.depsgraph_update_post.append(lambda *_: updates.append(1))
    try:
        mark.location.x = 1
        bpy.context.view_layer.update()
    finally:
        bpy.app.handlers.depsgraph_update_post.pop()
    stage.add_block("Kerb", (29, -3, 0), (31, -1, 0.1))
    bpy.context.view_layer.update()
    assert (bakes, updates) == ([root.name, other.name], [1])


@pytest.mark.parametrize("is_reopened", [False, True])
def test_a_locked_shot_changes_only_with_perform_or_when_it_is_unlocked(is_reopened, own_file, tmp_path):
    root, mark = climber()
    root.humangl.auto_perform, keyed = False, performance_of(root)
    mark.location.x, root.humangl.beats[0].seconds = 0.5, 5
    ops.add_gesture(kind="WAVE")
    ops.set_shape(shape="DEFAULT")
    assert ends_at(root, 0, 0) and performance_of(root) == keyed
    ops.perform()
    mark.location.x = 1
    assert ends_at(root, 0.5, 0)
    if is_reopened:
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
        bpy.ops.wm.revert_mainfile()
        root = bpy.data.objects["Adult"]
    root.humangl.auto_perform = True
    assert ends_at(root, 1, 0)


def test_a_take_that_the_user_has_copied_is_never_touched():
    root, mark = climber()
    for joint in joints(root).values():
        take = joint.animation_data.nla_tracks[0].strips[0].action.copy()
        take.name = f"Take {joint.name}"
        track = joint.animation_data.nla_tracks.new()
        track.strips.new("Take", 1, take)
        track.mute = True

    def takes():
        return [
            state["strips"][[mute for mute, *_ in state["strips"]].index(True)]
            for state in performance_of(root).values()
        ]

    before = takes()
    mark.location.x = 1
    ops.remove_beat()
    ops.add_beat(kind="RUN")
    ops.remove_beat()
    assert takes() == before and len(bpy.data.actions) == len(joints(root))


def test_an_automatic_bake_makes_no_datablock_and_says_when_it_would_need_one():
    root, mark = climber()
    animation = joints(root)["head"].animation_data
    animation.nla_tracks.remove(animation.nla_tracks[0])
    counts = support.census()
    mark.location.x = 1
    assert ends_at(root, 0, 0) and support.census() == counts and "press Perform" in root.humangl.direction_error
    ops.perform()
    assert ends_at(root, 1, 0) and support.census() == counts


def test_a_first_beat_that_failed_is_baked_once_the_wall_has_gone():
    wall = stage.add_block("Wall", (-2, -5, 0), (2, -1, 2.5))
    root, _ = climber()
    assert "Wall" in root.humangl.direction_error
    wall.location.x = 9
    bpy.context.view_layer.update()
    assert not root.humangl.direction_error and support.film(root, [200], ["hips"])["hips"][..., 1].max() < -2.8


def test_a_copy_that_arrives_moved_goes_to_the_same_mark():
    root, _ = climber()
    keyed = performance_of(root)
    ops.select_figure()
    support.set_up_regions()
    with support.viewport():
        bpy.ops.object.duplicate_move(TRANSFORM_OT_translate={"value": (1, 0, 0)})
    copy = bpy.data.objects["Adult.001"]
    # The original stands on the mark, so the copy stops beside it.
    hips = support.film(copy, [copy.humangl.beats[-1].frame_end], ["hips"])["hips"][0].mean(0)
    assert (
        0.5 < np.linalg.norm(hips[:2] - copy.humangl.beats[-1].target.location[:2]) < 0.9
        and performance_of(root) == keyed
    )


def test_a_mesh_in_edit_mode_is_still_solid():
    kerb = stage.add_block("Kerb", (-1, -4, 0), (1, -2, 0.1))
    select(kerb)
    bpy.ops.object.mode_set(mode="EDIT")
    assert Solids.shown(bpy.context, bool).cast(np.array([[0, -3, 1.0]]), (0, 0, -1)).distances == pytest.approx([0.9])


def deck():
    return stage.add_block("Deck", (-2, -5, 0), (2, -1, 0.3))


def deck_walker():
    mark, root = empty("Mark", location=(0, -3, 0.3)), add()
    ops.add_beat(kind="WALK", target="Mark")
    return root, mark


def instance_of(collection):
    instancer = empty("Instance")
    instancer.instance_type, instancer.instance_collection = "COLLECTION", collection
    return instancer


def move_into(collection, obj):
    bpy.context.scene.collection.objects.unlink(obj)
    collection.objects.link(obj)
    return obj


def deck_by_array(_collection):
    array = stage.add_block("Deck", (-2, -2, 0), (2, -1, 0.3)).modifiers.new("Longer", "ARRAY")
    array.count, array.relative_offset_displace = 4, (0, -1, 0)
    return lambda: setattr(array, "show_viewport", False)


def deck_in_instance(collection):
    inner = move_into(collection, deck())
    instance_of(collection)
    return lambda: setattr(inner, "hide_viewport", True)


def deck_in_instanced_collection(collection):
    deck_in_instance(collection)
    return lambda: setattr(collection, "hide_viewport", True)


def subdivided_deck(_collection):
    deck().modifiers.new("Rounder", "SUBSURF").levels = 2
    bpy.context.scene.render.simplify_subdivision = 0
    return lambda: setattr(bpy.context.scene.render, "use_simplify", True)


def deck_as_bounds(_collection):
    block = deck()
    return lambda: setattr(block, "display_type", "BOUNDS")


def deck_that_slides_away(_collection):
    block = deck()
    block.shape_key_add()
    key = block.shape_key_add()
    for point in key.data:
        point.co.x += 20
    for key.value, frame in ((0, 80), (1, 120)):
        key.keyframe_insert("value", frame=frame)
    bpy.context.scene.frame_set(1)
    return lambda: bpy.context.scene.frame_set(150)


def car_on_a_path(_collection):
    deck()
    car = stage.add_block("Car", (-0.5, -0.5, 0), (0.5, 0.5, 1.5))
    bpy.ops.curve.primitive_bezier_circle_add(radius=3, location=(0, -5, 0))
    car.constraints.new("FOLLOW_PATH").target = path = bpy.context.object
    for path.data.eval_time in (1, 100):
        path.data.keyframe_insert("eval_time", frame=path.data.eval_time)
    bpy.context.scene.frame_set(1)
    return lambda: [bpy.context.scene.frame_set(frame) or empty("Far", location=(99, 0, 0)) for frame in (26, 51, 76)]


@pytest.mark.parametrize(
    "build",
    [
        deck_by_array,
        deck_in_instance,
        deck_in_instanced_collection,
        subdivided_deck,
        deck_as_bounds,
        deck_that_slides_away,
        car_on_a_path,
    ],
)
def test_what_only_changes_the_viewport_changes_no_bake(build, collection, set_for_test):
    set_for_test(bpy.context.scene.render, "use_simplify", False)
    change_the_viewport = build(collection)
    root, _ = deck_walker()
    keyed = performance_of(root)
    change_the_viewport()
    empty("Far", location=(300, 0, 0))
    bpy.context.view_layer.update()
    assert performance_of(root) == keyed
    select(root)
    ops.perform()
    assert performance_of(root) == keyed and end_of(root)[1] > 0.15


def test_an_empty_that_starts_to_show_a_collection_is_ground(collection):
    move_into(collection, deck())
    instancer, (root, _) = empty("Instance"), deck_walker()
    instancer.instance_type = "COLLECTION"
    assert ends_at(root, 0, 0)
    instancer.instance_collection = collection
    assert ends_at(root, 0, 0.3)


def test_a_disabled_deck_is_followed_into_the_way_by_its_parent_and_its_constraint(own_file, tmp_path):
    block, parent = deck(), empty("Parent", location=(50, 0, 0))
    block.parent, block.hide_viewport = parent, True
    root, _ = deck_walker()
    assert ends_at(root, 0, 0)
    parent.location.x = 0
    assert ends_at(root, 0, 0.3)
    limit = block.constraints.new("LIMIT_LOCATION")
    limit.use_max_z, limit.max_z = True, block.location.z - 0.1
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.data.objects["Mark"].location.x = 0.5
    assert ends_at(bpy.data.objects["Adult"], 0.5, 0.2)


def test_a_mark_that_a_custom_property_drives_is_followed():
    (root, mark), control = deck_walker(), empty("Control")
    control["x"], driver = 0.0, mark.driver_add("location", 0).driver
    target = driver.variables.new().targets[0]
    driver.type, target.id, target.data_path = "SUM", control, '["x"]'
    assert ends_at(root, 0, 0)
    control["x"] = 2.0
    control.update_tag()
    assert ends_at(root, 2, 0)


def test_a_renamed_deck_is_still_missed_when_it_is_excluded(collection, own_file, tmp_path):
    bpy.context.scene.collection.children.link(collection)
    block = move_into(collection, deck())
    deck_walker()
    block.name = "Stage"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    layer_of(bpy.data.collections["Set"]).exclude, bpy.data.objects["Mark"].location.x = True, 0.5
    assert ends_at(root := bpy.data.objects["Adult"], 0, 0.3) and '"Stage"' in root.humangl.direction_error


def test_a_mark_that_comes_back_to_an_old_place_gets_the_ground_of_today():
    block, (root, mark) = deck(), deck_walker()
    for is_off, x, height in ((True, 0.5, 0), (False, 0, 0.3), (False, 0.5, 0.3)):
        block.hide_render = is_off
        block.hide_set(is_off)
        bpy.context.view_layer.update()
        mark.location.x = x
        assert ends_at(root, x, height)


def test_a_file_that_is_saved_in_edit_mode_holds_the_edit_s_motion(own_file, tmp_path):
    block = deck()
    deck_walker()
    select(block)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.transform.translate(value=(0, 0, -0.2))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert ends_at(bpy.data.objects["Adult"], 0, 0.1)
