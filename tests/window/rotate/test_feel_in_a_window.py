"""Grab, Accumulate and the sky with the mouse, measured by Blender's own projection."""

import bmesh
import bpy
import numpy as np
import pytest
from bpy_extras import view3d_utils
from mathutils import Matrix, Quaternion, Vector
from pytest import approx
from sky_support import nodes_of

import support
from inside import driver, stage
from support import ADDON, FRONT, angle_between, channels, euler, select, world

VIEW = euler(70, 0, 25)
ON_CUBE = Vector((0.2, -1, 0.3))


def cube():
    with driver.in_viewport():
        bpy.ops.mesh.primitive_cube_add()
    return bpy.context.view_layer.objects.active


def press_at(at, method="VIEW", feel="GRAB", **options):
    with driver.in_viewport():
        bpy.ops.humangl.rotate("INVOKE_DEFAULT", True, method=method, feel=feel, **options)
    driver.move(at)
    driver.press()


def slip(where, method="VIEW", moves=((-25, -12), (8, -20)), **options):
    """Drags the point that `where` gives, and returns its furthest distance from the cursor, in pixels."""
    x, y = driver.on_screen(where())
    press_at((x, y), method, **options)
    misses = []
    for dx, dy in moves:
        driver.move((x + dx, y + dy))
        bpy.context.view_layer.update()
        driver.region().data.update()
        misses.append(np.hypot(*np.subtract(driver.on_screen(where()), (x + dx, y + dy))))
    driver.tap("ESC")
    driver.release()
    return max(misses)


def point_of(obj, local):
    return lambda: Matrix(world(obj)) @ Vector(local)


def redo():
    with driver.in_viewport():
        bpy.ops.ed.undo_redo()
    driver.tick(2)


@pytest.mark.parametrize("ui_scale", [1, 2])
@pytest.mark.parametrize("projection", ["PERSP", "ORTHO"])
def test_a_grabbed_point_stays_under_the_cursor(projection, ui_scale, set_for_test):
    set_for_test(bpy.context.preferences.view, "ui_scale", ui_scale)
    where = point_of(cube(), ON_CUBE)
    for distance in (3.5, 8, 20):
        driver.look(VIEW, (0.3, 0, 0), distance, projection)
        for method in ("VIEW", "ORBIT"):
            assert slip(where, method, moves=[(400 // int(distance), -200 // int(distance))]) <= 2


def test_grab_holds_in_a_level_orbit_and_through_a_shifted_camera(set_for_test):
    where = point_of(cube(), ON_CUBE)
    driver.look(VIEW, (0, 0, 0), 6)
    assert slip(where, "ORBIT", level=True) <= 2
    driver.area().spaces.active.camera = camera = stage.add_camera(VIEW, (0, 0, 0), 7)
    camera.data.shift_x = 0.1
    for camera.data.type in ("PERSP", "ORTHO"):
        driver.look(VIEW, (0, 0, 0), 6, "CAMERA")
        assert slip(where) <= 2
        assert slip(where, "ORBIT", orbit="CAMERA") <= 2


def test_grab_holds_a_figure_a_box_whatever_the_pivot_and_a_bone():
    root = support.add()
    arm = support.boxes(root)["leftUpperArm"]
    corners = support.corners(arm)
    front = np.append(corners[np.argsort(corners[:, 1])[:4]].mean(0), 1)
    where = point_of(arm, (np.linalg.inv(world(arm)) @ front)[:3])
    driver.look(FRONT, (0, 0, 1.2), 2)
    assert slip(where, moves=[(-20, -10)], level=False) <= 2
    select(arm)
    bpy.context.scene.tool_settings.transform_pivot_point = "CURSOR"
    assert slip(where, moves=[(10, 12)]) <= 2
    with driver.in_viewport():
        bpy.ops.object.armature_add(location=(-0.6, 0, 0.6))
        bpy.ops.object.mode_set(mode="POSE")
    bpy.context.scene.tool_settings.transform_pivot_point = "MEDIAN_POINT"
    rig = bpy.data.objects["Armature"]
    bone = rig.pose.bones[0]
    support.select_bones(rig, bone)
    assert slip(lambda: Matrix(world(rig)) @ bone.head.lerp(bone.tail, 0.7), moves=[(40, -30)]) <= 2


@pytest.mark.parametrize("projection", ["PERSP", "ORTHO"])
def test_nothing_jumps_as_the_cursor_leaves_the_outline(projection):
    thing = cube()
    driver.look(FRONT, (0, 0, 0), 10, projection)
    x, y = driver.on_screen(Vector((0, -1, 0)))
    radius = driver.on_screen(Vector((1, 0, 0)))[0] - x
    press_at((x, y))
    angles = []
    for dx in range(radius - 4, radius + 5):
        driver.move((x + dx, y))
        angles.append(thing.rotation_euler.z)
    driver.tap("ESC")
    # The last pixel of a sphere spans this angle.
    assert np.abs(np.diff(angles)).max() <= np.arccos(1 - 1 / radius) * 1.05
    assert angles[-1] == approx(angles[-2], abs=0.01) and angles[-1] > 1.4


@pytest.mark.parametrize("feel", ["GRAB", "ACCUMULATE"])
def test_shift_ctrl_an_axis_esc_and_redo(feel, undo_point):
    def turned():
        return np.degrees(angle_between(world(bpy.data.objects["Cube"]), np.eye(4)))

    before = channels([cube()])
    undo_point()
    driver.look(VIEW, (0, 0, 0), 6)
    press_at(driver.on_screen(ON_CUBE), feel=feel)
    driver.move_by(-60, 0, shift=True)
    assert 0.1 < turned() < 1.5
    driver.move_by(-40, 0, ctrl=True)
    assert turned() > 4 and turned() == approx(round(turned() / 5) * 5, abs=0.02)
    driver.move_by(0, -30)
    driver.tap("Z")
    angles = bpy.data.objects["Cube"].rotation_euler
    assert angles[:2] == approx((0, 0), abs=1e-5) and angles.z < -0.1
    driver.tap("ESC")
    driver.release()
    assert channels([bpy.data.objects["Cube"]]) == before
    press_at(driver.on_screen(ON_CUBE), feel=feel)
    driver.move_by(-60, 0)
    driver.move_by(0, -50)
    driver.release()
    result = world(bpy.data.objects["Cube"])
    driver.look(FRONT, (1, 0, 0), 12)
    redo()
    assert turned() > 10 and world(bpy.data.objects["Cube"]) == approx(result, abs=1e-5)


@pytest.mark.parametrize(("method", "invert"), [("VIEW", False), ("VIEW", True), ("FIXED", False), ("ORBIT", False)])
def test_accumulate_equals_one_drag_for_each_move(method, invert):
    thing, moves, results = cube(), [(90, 0), (0, 70), (-90, 0), (0, -70)], []
    for is_one_drag in (True, False):
        thing.rotation_euler = (0.1, 0.2, 0.3)
        driver.look(VIEW, (0, 0, 0), 8)
        if is_one_drag:
            press_at(driver.middle(), method, "ACCUMULATE", invert=invert)
            for move in moves:
                driver.move_by(*move)
            driver.release()
        else:
            for move in moves:
                with driver.in_viewport():
                    bpy.ops.humangl.rotate(method=method, drag=move, invert=invert)
        results.append(np.array([world(thing)[:3, :3], driver.region().data.view_rotation.to_matrix()]))
    assert results[0] == approx(results[1], abs=1e-4)


def test_the_preferences_choose_the_feel_and_g_changes_it(set_for_test):
    set_for_test(bpy.context.preferences.addons[ADDON].preferences, "feel", "ACCUMULATE")
    thing = cube()
    driver.look(FRONT, (0, 0, 0), 6)
    x, y = driver.on_screen(ON_CUBE)
    driver.move((x, y))
    driver.tap("R", shift=True, alt=True)
    driver.move_by(0, -40)
    driver.move_by(50, 40)
    assert abs(thing.rotation_euler.y) > 0.05
    driver.tap("G")
    assert thing.rotation_euler[:] == approx((0, 0, 0.5), abs=1e-5)
    driver.tap("G")
    assert driver.on_screen(point_of(thing, ON_CUBE)()) == approx((x + 50, y), abs=2)
    driver.tap("ESC")


def test_the_sky_starts_level_leaves_no_node_on_esc_and_is_one_undo_step(sky, undo_point):
    undo_point()
    before = nodes_of(sky)
    for ending in ("ESC", "RET"):
        press_at(driver.middle(), feel="TRACKBALL", target="SKY")
        driver.move_by(50, 30)
        assert sky.nodes["Mapping"].inputs["Rotation"].default_value[:] == approx((0, 0, 0.5), abs=1e-5)
        driver.tap(ending)
        driver.release()
        assert (nodes_of(sky) == before) == (ending == "ESC")
    driver.tap("Z", ctrl=True)
    assert nodes_of(bpy.context.scene.world.node_tree) == before


def test_a_grabbed_sky_stays_under_the_cursor(sky):
    def sight(x, y):
        region = driver.region()
        return view3d_utils.region_2d_to_vector_3d(region, region.data, (x - region.x, y - region.y))

    driver.look(VIEW, (0, 0, 0), 6)
    x, y = driver.middle()
    press_at((x - 100, y + 50), target="SKY", level=False)
    driver.move((x + 150, y - 80))
    driver.release()
    lookup = sky.nodes["Mapping"].inputs["Rotation"].default_value.to_quaternion()
    assert (lookup @ sight(x + 150, y - 80))[:] == approx(sight(x - 100, y + 50)[:], abs=1e-3)


def test_material_preview_s_studio_light_follows_the_cursor(screen, set_for_test):
    def horizon():
        pixels = screen()
        return pixels[len(pixels) // 2 - 40 : len(pixels) // 2 + 40].astype(float)

    space = driver.area().spaces.active
    set_for_test(bpy.context.scene.eevee, "taa_samples", 1)
    set_for_test(space.overlay, "show_overlays", False)
    set_for_test(space.shading, "type", "MATERIAL")
    for name, value in (("rotate_z", 0), ("background_alpha", 1), ("background_blur", 0)):
        set_for_test(space.shading, f"studiolight_{name}", value)
    # Its shaders compile in the background.
    before = next(pixels for pixels in (horizon() for _ in range(100)) if pixels[:, 100:-100].std((0, 1)).min() > 10)
    x = before.shape[1] // 2
    support.rotate("VIEW", (40, 0), target="SKY", feel="GRAB")
    after = horizon()
    misses = {
        dx: np.abs(after[:, x + dx - 50 : x + dx + 50] - before[:, x - 50 : x + 50]).mean() for dx in range(-60, 61)
    }
    assert min(misses, key=misses.get) == approx(40, abs=2)


def test_orbit_camera_starts_level():
    camera = stage.add_camera(VIEW, (0, 0, 1), 5)
    press_at(driver.middle(), "ORBIT", "TRACKBALL", orbit="CAMERA")
    driver.move_by(80, 40)
    driver.release()
    assert camera.rotation_euler[:] == approx(Quaternion(euler(70 + 22.918, 0, 25 - 45.837)).to_euler()[:], abs=1e-3)


@pytest.mark.parametrize("projection", ["PERSP", "ORTHO"])
def test_grab_holds_a_mesh_in_edit_mode(projection):
    thing = cube()
    with driver.in_viewport():
        bpy.ops.object.mode_set(mode="EDIT")

    def where():
        """A point of the front face, from the three edges of one corner."""
        corners = [vertex.co for vertex in bmesh.from_edit_mesh(thing.data).verts]
        return corners[0] + (corners[4] - corners[0]) * 0.6 + (corners[1] - corners[0]) * 0.65

    driver.look(VIEW, (0, 0, 0), 6, projection)
    assert slip(where) <= 2
    assert slip(where, "ORBIT") <= 2
    with driver.in_viewport():
        bpy.ops.mesh.primitive_cube_add(location=(0, 5, 0))
        bpy.ops.mesh.select_all(action="SELECT")
    bpy.context.scene.tool_settings.transform_pivot_point = "INDIVIDUAL_ORIGINS"
    assert slip(where) <= 2


def test_a_sideways_grab_on_a_figure_s_chest_spins_it_on_its_feet():
    root = support.add(preset="MANNEQUIN")
    driver.look(VIEW, (0, 0, 1), 3)
    press_at(driver.on_screen(Vector((0, -0.1, 1.3))))
    driver.move_by(15, 0)
    driver.release()
    assert root.rotation_euler[:2] == approx((0, 0), abs=1e-5) and root.rotation_euler.z > 0.3
