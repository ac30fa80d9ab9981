"""The GL path, in pixels. Blender's own boxes are painted black on black when only ours should show."""

import sys

import addon_utils
import bpy
import gpu
import numpy as np
import pytest
from mathutils import Color, Vector

from humangl_addon.core.math import cube
from humangl_addon.draw import drawing_cache, gl_path
from humangl_addon.scene import figure_cache
from inside import driver, stage
from support import ADDON, add, bend, boxes, joints, select, snapshot

LOOK_AT, DISTANCE = (0, 0, 0.9), 2.6
TWIN = 1.15 * 1.75


def shade(grey):
    driver.area().spaces.active.shading.single_color = (grey,) * 3


def show(view, formula="NESTED", form="BATCHED"):
    settings = bpy.context.scene.humangl
    settings.gl_view, settings.gl_formula, settings.gl_form = view, formula, form


@pytest.fixture
def preset():
    return "ADULT"


@pytest.fixture
def picture(screen, set_for_test, preset):
    """The middle of a black viewport that holds one bent figure, below its label."""
    space = driver.area().spaces.active
    changes = [(space.shading, "background_type", "VIEWPORT"), (space.shading, "background_color", (0, 0, 0))]
    changes += [(space.shading, "show_object_outline", False)]
    changes += [
        (space.overlay, f"show_{name}", False) for name in ("cursor", "extras", "relationship_lines", "object_origins")
    ]
    changes += [(space.shading, "light", "FLAT"), (space.shading, "color_type", "SINGLE")]
    for owner, name, value in changes:
        set_for_test(owner, name, value)
    bend(
        add(preset=preset),
        leftUpperArm=(-40, -50, 0),
        leftLowerArm=(-70, 0, 0),
        rightUpperLeg=(-60, 15, 0),
        rightLowerLeg=(70, 0, 0),
        spine=(15, 0, 20),
    )
    select()
    shade(0)
    driver.look(stage.THREE_QUARTERS, LOOK_AT, DISTANCE)

    top = driver.on_screen((0, 0, 1.79))[1] - driver.region().y

    def take():
        pixels = screen()
        return pixels[40:top, pixels.shape[1] // 2 - 220 : pixels.shape[1] // 2 + 220]

    return take


def silhouette(pixels):
    return pixels.max(-1) > 20


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


@pytest.mark.parametrize("preset", ["ADULT", "MANNEQUIN"])
@pytest.mark.parametrize("view", ["BESIDE", "OVERLAY"])
def test_the_silhouette_is_blender_s_and_flat_s_is_not(picture, view):
    shade(1)
    blenders = silhouette(picture())
    assert blenders.sum() > 20000
    shade(0)
    driver.look(stage.THREE_QUARTERS, (TWIN * (view == "BESIDE"), *LOOK_AT[1:]), DISTANCE)
    show(view)
    ours = picture()
    assert overlap(blenders, silhouette(ours)) >= 0.99
    show(view, form="REFERENCE")
    assert (np.abs(picture().astype(int) - ours).max(-1) > 3).sum() < 0.002 * blenders.sum()
    show(view, "FLAT")
    assert overlap(blenders, silhouette(picture())) < 0.9


@pytest.mark.parametrize("preset", ["MANNEQUIN"])
def test_a_sheared_and_mirrored_head_is_lit_as_its_mesh_s_normals_say_and_shows_its_face(picture):
    root = bpy.data.objects["Mannequin"]
    head, joint = boxes(root)["head"], joints(root)["head"]
    for each in boxes(root).values():
        each.hide_set(each != head)
    joint.humangl.color, joint.humangl.face_color = (1, 1, 1), (1, 0, 0)
    joint.rotation_quaternion, joint.parent.scale = (1, 0, 0.35, 0), (-1.8, 1, 1)
    show("BESIDE")
    driver.redraw()
    cache = figure_cache.for_scene(bpy.context.scene)
    shift = Vector(gl_path.shifts(cache, "BESIDE", "NESTED", cache.evaluated())[0])
    driver.look(stage.THREE_QUARTERS, head.matrix_world.translation + shift, 0.8, "ORTHO")
    pixels, (x, y) = driver.screenshot() / 255, driver.middle()
    to_eye = (driver.region().data.view_matrix @ head.matrix_world).to_3x3().inverted().transposed()
    errors = []
    for face in head.data.polygons:
        normal = (to_eye @ face.normal).normalized()
        column, row = driver.on_screen(head.matrix_world @ face.center + shift)
        red, green, _ = pixels[row, column]
        if normal.z > 0.4 and red == green:
            light = 0.16 + 0.5 * max(normal.dot((-0.35, 0.5, 0.79)), 0)
            errors.append(abs(Color((red,) * 3).from_srgb_to_scene_linear().r - light))
    assert len(errors) > 40 and np.median(errors) < 0.02
    red, green, _ = np.moveaxis(pixels[y - 150 : y + 150, x - 150 : x + 150], -1, 0)
    assert 200 < (red > green + 0.3).sum() < 0.1 * (green > 0.3).sum()


@pytest.mark.parametrize("preset", ["MANNEQUIN"])
def test_both_forms_agree_on_mixed_bodies_with_a_part_hidden(picture):
    boxes(bpy.data.objects["Mannequin"])["chest"].hide_set(True)
    add().location = (0.3, 0.5, 0)
    add(preset="MANNEQUIN").location = (-0.6, 0.5, 0)
    select()
    shade(1)
    blenders = silhouette(picture())
    shade(0)
    for form in ("BATCHED", "REFERENCE"):
        show("OVERLAY", form=form)
        assert overlap(blenders[:-120], silhouette(picture())[:-120]) >= 0.99


@pytest.mark.parametrize("form", ["BATCHED", "REFERENCE"])
def test_differing_parts_are_highlighted(picture, form):
    def yellow_pixels():
        pixels = picture().astype(int)
        return (pixels[..., :2].min(-1) > pixels[..., 2] + 60).sum()

    show("OVERLAY", form=form)
    assert yellow_pixels() == 0
    joints(bpy.data.objects["Adult"])["leftHand"].constraints.new("LIMIT_ROTATION").use_limit_x = True
    assert yellow_pixels() > 200


def test_the_twin_is_depth_tested(picture):
    driver.look(stage.THREE_QUARTERS, (TWIN, *LOOK_AT[1:]), DISTANCE)
    show("BESIDE")
    assert silhouette(picture()).any()
    with driver.in_viewport():
        bpy.ops.mesh.primitive_cube_add(location=(TWIN, -0.8, 1), scale=(3, 0.01, 3))
    select()
    assert not silhouette(picture()).any()


def test_it_follows_edits_undo_and_playback_and_changes_nothing(picture, undo_point):
    show("OVERLAY")
    undo_point()
    before, first = snapshot(), picture()
    assert snapshot() == before
    arm = joints(bpy.data.objects["Adult"])["rightUpperArm"]
    arm.keyframe_insert("rotation_quaternion", frame=1)
    arm.rotation_quaternion = (1, 0, 0.5, 0)
    arm.keyframe_insert("rotation_quaternion", frame=9)
    bpy.context.scene.frame_set(9)
    raised = picture()
    bpy.context.scene.frame_set(1)
    assert (raised != first).any() and (picture() == first).all()
    arm.humangl.size = (0.3, 0.3, 0.3)
    undo_point()
    assert (picture() != first).any()
    driver.tap("Z", ctrl=True)
    assert (picture() == first).all()


@pytest.mark.parametrize("how", ["hide", "overlays", "local view", "delete", "disable"])
def test_nothing_stale_is_drawn(picture, how):
    show("OVERLAY")
    root, space = bpy.data.objects["Adult"], driver.area().spaces.active
    assert silhouette(picture()).any()
    with driver.in_viewport():
        if how == "hide":
            for each in boxes(root).values():
                each.hide_set(True)
        elif how == "overlays":
            space.overlay.show_overlays = False
        elif how == "local view":
            select(joints(root)["head"])
            bpy.ops.view3d.localview(frame_selected=False)
        elif how == "delete":
            select(root)
            bpy.ops.humangl.delete_figure()
        else:
            addon_utils.disable(ADDON, default_set=True)
    left = silhouette(picture()).sum()
    space.overlay.show_overlays = True
    if how == "disable":
        addon_utils.enable(ADDON, default_set=True)
    if space.local_view:
        with driver.in_viewport():
            bpy.ops.view3d.localview(frame_selected=False)
    assert left == 0


def test_a_saved_file_reopens_with_the_view_on(picture, tmp_path):
    show("OVERLAY")
    before = silhouette(picture())
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "on.blend"))
    show("OFF")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "on.blend"), load_ui=False)
    driver.tick(3)
    assert overlap(before, silhouette(picture())) == 1


@pytest.mark.parametrize("view_after", ["OVERLAY", "OFF"])
def test_a_frame_change_frees_no_texture_and_the_next_draw_does(picture, view_after):
    """Blender changes frames on its render thread too, which has no GPU context."""
    show("OVERLAY")
    picture()
    (texture,) = (each.texture for drawing in drawing_cache._drawings for each in drawing.instances.values())
    held = sys.getrefcount(texture)
    picture()
    assert sys.getrefcount(texture) == held, "a still scene keeps its texture"
    bpy.context.scene.frame_set(2)
    assert sys.getrefcount(texture) == held
    show(view_after)
    picture()
    assert sys.getrefcount(texture) == held - 1


def test_gpu_state_is_restored(picture):
    states = []

    def note_state():
        states.append((gpu.state.blend_get(), gpu.state.depth_test_get(), gpu.state.depth_mask_get()))

    def around_ours():
        gpu.state.blend_set("ADDITIVE")
        note_state()
        gl_path._draw_boxes()
        note_state()
        gpu.state.blend_set("NONE")

    show("BESIDE")
    handle = bpy.types.SpaceView3D.draw_handler_add(around_ours, (), "WINDOW", "POST_VIEW")
    picture()
    bpy.types.SpaceView3D.draw_handler_remove(handle, "WINDOW")
    assert states and states[0] == states[1]


@pytest.mark.parametrize(
    ("preset", "view"), [("ADULT", "BESIDE"), ("ADULT", "OVERLAY"), ("ADULT", "OFF"), ("MANNEQUIN", "OVERLAY")]
)
def test_the_last_step_is_drawn_on_the_part_and_flat_s_is_not(picture, set_for_test, preset, view):
    def orange():
        red, green, blue = np.moveaxis(picture().astype(int), -1, 0)
        found = (red > green) & (green > blue + 25)
        # The formula is written there.
        found[:30] = False
        return found

    root, session = bpy.data.objects[preset.title()], bpy.context.window_manager.humangl
    root.location.y, root.rotation_euler.z = 0.1, 0.3
    for name, each in boxes(root).items():
        each.hide_set(name != "leftLowerArm")
    shade(1)
    blenders = silhouette(picture())
    shade(0)
    set_for_test(driver.area().spaces.active.overlay, "show_outline_selected", False)
    set_for_test(session, "gl_stepping", True)
    select(boxes(root)["leftLowerArm"])
    driver.look(stage.THREE_QUARTERS, (TWIN * (view != "OVERLAY"), *LOOK_AT[1:]), DISTANCE)
    show(view)
    session.gl_step = 1
    assert overlap(blenders, orange()) > 0.97
    show(view, "FLAT")
    assert overlap(blenders, orange()) < 0.7


def test_demo_frames_the_figure_and_its_twin_clear_of_the_sidebar():
    driver.show_sidebar()
    with driver.in_viewport():
        bpy.ops.mesh.primitive_cube_add(size=8)
        bpy.ops.humangl.add_demonstration()
    driver.redraw()
    scene, tools, region = bpy.context.scene, driver.region("TOOLS"), driver.region()
    for frame in range(1, 90, 6):
        scene.frame_set(frame)
        cache = figure_cache.for_scene(scene)
        points = cube.corners_of(cache.figure_arrays.blender_matrices()).reshape(-1, 3)
        assert points[:, 0].min() > 4
        twin = points + gl_path.shifts(cache, "BESIDE", "NESTED", cache.evaluated())
        x, y = np.transpose([driver.on_screen(point.tolist()) for point in (*points, *twin)])
        assert tools.x + tools.width < x.min() and x.max() < driver.region("UI").x
        assert region.y < y.min() and y.max() < region.y + region.height
