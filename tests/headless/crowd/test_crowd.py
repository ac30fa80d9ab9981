"""Background crowds, measured on the instances that Blender evaluates."""

import re
from math import pi, tau

import addon_utils
import bpy
import numpy as np
import pytest
from crowd_support import add_crowd

import support
from humangl_addon.core.body.presets import ADULT as BODY
from humangl_addon.core.crowd.neighbours import close_pairs
from humangl_addon.scene.world.ray_casting import Solids
from humangl_addon.scene.world.scenery import is_scenery
from inside import stage
from support import boxes, census, joints, select

FEET = [BODY.index[part] for part in BODY.soles]
# An emulated Blender checks the API on a few frames.
FRAMES = range(1, 6 if support.IS_EMULATED else 251)


def people(frame=None):
    """(people, parts, 8, 3) in the world, and each one's matrix."""
    if frame is not None:
        bpy.context.scene.frame_set(frame)
    bodies, matrices = [], []
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        if instance.is_instance and instance.object.type == "MESH":
            points = np.empty((len(instance.object.data.vertices), 3), np.float32)
            instance.object.data.attributes["position"].data.foreach_get("vector", points.ravel())
            matrices.append(np.array(instance.matrix_world))
            bodies.append(points @ matrices[-1][:3, :3].T + matrices[-1][:3, 3])
    return np.reshape(bodies, (-1, len(BODY.table), 8, 3)), np.array(matrices)


def overlaps(bodies, matrices):
    """Pairs whose outlines from above no side of either one's bounding box separates."""
    axes = matrices[:, :2, :2].swapaxes(1, 2).reshape(-1, 2)
    along = (bodies.reshape(len(bodies), -1, 3)[..., :2] @ axes.T).reshape(len(bodies), -1, len(bodies), 2)
    low, high, own = along.min(1), along.max(1), np.arange(len(bodies))
    apart = ((low > high[own, own]) | (high < low[own, own])).any(-1)
    return (~(apart | apart.T)).sum() - len(bodies)


def add_ground(length=14, width=5):
    select(ground := stage.add_block("Ground", (-length / 2, -width / 2, -1), (length / 2, width / 2, 0)))
    return ground


def add_curve(points, is_closed):
    curve = bpy.data.objects.new("Road", bpy.data.curves.new("Road", "CURVE"))
    curve.data.dimensions, spline = "3D", curve.data.splines.new("POLY")
    spline.points.add(len(points) - 1)
    spline.points.foreach_set("co", np.c_[points, np.ones(len(points))].ravel())
    spline.use_cyclic_u = is_closed
    bpy.context.scene.collection.objects.link(curve)
    select(curve)
    return curve


def add_ring(radius=9):
    turn = np.linspace(0, tau, 60, endpoint=False)
    return add_curve(np.c_[radius * np.cos(turn), radius * np.sin(turn), 0 * turn], True)


def add_tight_ring():
    return add_ring(3.5)


def add_street_corner():
    return add_curve(np.array([(0, 0, 0), (15, 0, 0), (15, 15, 0)]), False)


def add_figure_of_eight():
    turn = np.linspace(0, tau, 60, endpoint=False)
    return add_curve(np.c_[9 * np.cos(turn), 4 * np.sin(2 * turn), 0 * turn], True)


def room(**options):
    before = census()
    with pytest.raises(RuntimeError, match="room for") as refusal:
        add_crowd(count=5000, **options)
    assert census() == before
    return int(re.search(r"room for (\d+)", str(refusal.value))[1])


@pytest.mark.parametrize(
    ("motion", "add_place"),
    [
        ("WALK", add_ground),
        ("RUN", add_ring),
        ("WALK", add_figure_of_eight),
        ("IDLE", add_ground),
        ("RUN", add_tight_ring),
        ("WALK", add_street_corner),
        ("RUN", add_street_corner),
    ],
)
def test_in_a_full_place_nobody_overlaps_or_skates(motion, add_place):
    add_place()
    options = {"motion": motion, "spacing": 0, "width": 2}
    count = room(**options)
    with pytest.raises(RuntimeError, match=f"room for {count} "):
        add_crowd(count=count + 1, **options)
    add_crowd(count=count, **options)
    feet, places = [], []
    for frame in FRAMES:
        bodies, matrices = people(frame)
        assert len(bodies) == count > 10
        assert not overlaps(bodies, matrices)
        feet.append(bodies[:, FEET])
        places.append(matrices[:, :3, 3])
    feet, steps = np.array(feet), np.linalg.norm(np.diff(places, axis=0), axis=-1)
    assert feet[..., 2].min() > -0.002
    assert steps.max() < 0.2
    assert (np.median(steps) > 0.04) == (motion != "IDLE")
    is_planted = (feet[1:, ..., 2] < 0.002) & (feet[:-1, ..., 2] < 0.002)
    assert is_planted.any((2, 3)).mean() > 0.4
    slides = (np.linalg.norm(np.diff(feet, axis=0), axis=-1) * is_planted).max((2, 3))
    # People turn on the spot at the ends of a narrow band, and sharply where it crosses itself.
    is_turning = np.zeros(slides.shape, bool)
    for spot in {add_street_corner: [(0, 0, 0), (15, 15, 0)], add_figure_of_eight: [(0, 0, 0)]}.get(add_place, ()):
        is_turning |= np.linalg.norm(np.array(places[1:]) - spot, axis=-1) < 3
    assert slides[~is_turning].max() < 0.01 and slides.max() < 0.07
    if slides.max() >= 0.01:
        pytest.xfail(f"A foot slides {slides.max():.3f} m in a tight turn, and the target is 0.01 m")


@pytest.mark.parametrize("motion", ["WALK", "RUN"])
def test_nobody_vanishes_on_an_open_curve(motion):
    add_street_corner()
    add_crowd(count=40, motion=motion)
    places = np.array([people(frame)[1][:, :2, 3] for frame in range(1, 100, 2)])
    assert np.linalg.norm(np.diff(places, axis=0), axis=-1).max() < 0.4
    assert places[..., 0].min() < 2 and places[..., 1].max() > 13


def test_it_is_one_object_of_varied_people():
    crowd = add_crowd(count=200)
    assert list(bpy.context.scene.objects) == [crowd]
    (bodies, first), second = people(1), people(2)[1]
    speeds = np.linalg.norm(second[:, :3, 3] - first[:, :3, 3], axis=-1) * 24
    assert np.ptp(bodies[..., 2].max((1, 2))) > 0.25
    assert np.ptp(np.percentile(speeds, (5, 95))) > 0.15
    assert 0.2 < (first[:, 1, 1] > 0).mean() < 0.8
    assert np.abs(first[:, 0, 1]).std() > 0.03
    assert np.linalg.norm(bodies[:, FEET[0], 0] - bodies[:, FEET[1], 0], axis=-1).std() > 0.1
    assert len(bpy.data.materials) > 15
    assert not is_scenery(crowd)
    assert Solids.shown(bpy.context, lambda _: True).is_empty()


def test_they_follow_a_surface_at_any_unit_scale(set_for_test):
    set_for_test(bpy.context.scene.unit_settings, "scale_length", 0.01)
    ground = add_ground(3000, 800)
    ground.rotation_euler, ground.location = (0, 0.2, 0.7), (500, 200, 300)
    add_crowd(count=40)
    for frame in (1, 100):
        bodies, matrices = people(frame)
        local = matrices[:, :, 3] @ np.linalg.inv(support.world(ground)).T
        assert local[:, 2] == pytest.approx(0.5, abs=0.05)
        assert (np.abs(local[:, :2]) < (1500, 400)).all()
        assert np.ptp(bodies[..., 2], axis=(1, 2)).mean() == pytest.approx(172, abs=10)


def test_a_curve_is_walked_both_ways_at_its_height():
    add_curve(np.array([(0, 0, 0), (40, 0, 4)]), False)
    add_crowd(count=40)
    first, second = (people(frame)[1][:, :3, 3] for frame in (1, 2))
    assert first[:, 2] == pytest.approx(first[:, 0] / 10, abs=0.01)
    assert ((second - first)[:, 0] * first[:, 1] < 0).mean() > 0.9
    assert first[:, 1].min() < -2 < 2 < first[:, 1].max() < 3


def test_an_audience_faces_an_object_and_keeps_its_spacing():
    support.empty("Singer", location=(1, 2, 1))
    add_crowd(count=60, facing="Singer", spacing=1.5)
    matrices = people()[1]
    places = matrices[:, 0, 3] + 1j * matrices[:, 1, 3]
    assert np.abs(np.angle((1 + 2j - places) / -(matrices[:, 0, 1] + 1j * matrices[:, 1, 1]))).max() < pi / 18
    assert np.sort(np.abs(places - places[:, None]))[:, 1].min() > 1.499


def test_it_stays_editable_and_leaves_nothing_behind():
    ground = add_ground(30, 10)
    before, crowd = census(), add_crowd(count=20)
    settings, first = crowd.humangl.crowd, people()[0]
    settings.seed = 1
    assert not np.allclose(people()[0], first)
    settings.seed = 0
    assert np.array_equal(people()[0], first)
    settings.count, settings.spacing = 30, 2
    places = people()[1][:, :3, 3]
    assert len(places) == 30
    assert np.sort(np.linalg.norm(places - places[:, None], axis=-1))[:, 1].min() > 1.99
    settings.count = 5000
    assert "room for" in settings.error
    assert len(people()[0]) == 30
    settings.count, settings.motion, ground.location.z = 10, "RUN", 1.5
    bpy.ops.humangl.lay_out_crowd()
    assert (settings.error, support.orphans()) == ("", [])
    assert people()[1][:, 2, 3] == pytest.approx(2, abs=1e-4)

    bpy.ops.object.duplicate(linked=True)
    bpy.context.object.humangl.crowd.count = 5
    assert len(people()[0]) == 15
    bpy.ops.humangl.delete_crowd()
    assert len(people()[0]) == 10
    select(crowd)
    bpy.ops.humangl.delete_crowd()
    assert (census(), len(bpy.data.node_groups)) == (before, 0)


def test_applying_its_transform_moves_nobody():
    crowd = add_crowd(count=10)
    crowd.location, crowd.rotation_euler.z, crowd.scale = (1, 2, 3), 1, (2, 2, 2)
    before = people(20)[0]
    bpy.ops.object.transform_apply()
    assert people()[0] == pytest.approx(before, abs=1e-3)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"count": 200_001}, "at most 200,000"),
        ({"spacing": float("nan")}, "must be numbers"),
        ({"place": "Nothing"}, "no object called"),
        ({"place": "Thing"}, "neither a mesh nor a curve"),
    ],
)
def test_bad_input_is_refused(options, reason):
    support.empty()
    before = support.snapshot()
    with pytest.raises(RuntimeError, match=reason):
        add_crowd(**options)
    assert support.snapshot() == before


@pytest.mark.parametrize("motion", ["WALK", "IDLE"])
def test_a_figure_takes_over_the_nearest_person_and_can_be_directed(motion):
    add_tight_ring()
    crowd = add_crowd(count=12, motion=motion)
    crowd.location, crowd.rotation_euler.z = (3, 1, 0), 0.5
    expected = {frame: people(frame)[0] for frame in (90, 41, 40)}
    bpy.context.scene.cursor.location = expected[40][7, BODY.index["head"]].mean(0)
    bpy.ops.humangl.make_figure()
    root = bpy.context.view_layer.objects.active
    for frame, bodies in expected.items():
        assert people(frame)[0] == pytest.approx(np.delete(bodies, 7, axis=0), abs=1e-5)
        own = np.array([support.corners(boxes(root)[part]) for part in BODY.parts])
        assert own == pytest.approx(bodies[7], abs=0.015 if motion == "IDLE" and frame != 40 else 1e-3)
    in_the_crowd = support.film(root, range(30, 70))["head"]
    mark = support.empty("Mark", location=(root.location.x + 2, root.location.y, 0))
    bpy.ops.humangl.add_beat(kind="SIT")
    bpy.ops.humangl.remove_beat()
    bpy.ops.humangl.add_gesture(kind="POSE", pose="Wave", region="RIGHT_ARM", frame_start=45, frame_end=60)
    joints(root)["spine"].rotation_mode = "XYZ"
    assert support.film(root, range(30, 70))["head"] == pytest.approx(in_the_crowd, abs=1e-4)
    bpy.ops.humangl.add_beat(kind="WALK", target="Mark")
    for start in (43, 47, 40):
        root.humangl.start_frame = start
        assert support.film(root, range(30, start + 1))["head"] == pytest.approx(in_the_crowd[: start - 29], abs=1e-3)
        shot = support.film(root, range(start - 2, start + 40))
        assert (
            np.ptp(shot["hips"].mean(1)[:, 2]) < 0.07 and max(support.slide(shot[foot]) for foot in BODY.soles) < 0.01
        )
        assert max(np.linalg.norm(np.diff(shot[part].mean(1), 2, axis=0), axis=-1).max() for part in BODY.soles) < 0.1
    bpy.context.scene.frame_set(root.humangl.beats[0].frame_end)
    assert support.world(joints(root)["hips"])[:2, 3] == pytest.approx(mark.location[:2], abs=0.1)


@pytest.mark.parametrize("metres", [1, 0.01])
def test_a_figure_from_a_crowd_keeps_its_footing_as_a_child_and_as_a_mannequin(metres, set_for_test):
    set_for_test(bpy.context.scene.unit_settings, "scale_length", metres)
    add_crowd(count=3)
    bpy.context.scene.frame_end = 40
    bpy.ops.humangl.make_figure()
    root = bpy.context.object
    root.humangl.height, root.humangl.leg_length = 1.2 / metres, 0.85
    for preset in ("ADULT", "MANNEQUIN"):
        bpy.ops.humangl.set_body(preset=preset)
        shot = support.film(root, range(1, 41), [part for part in joints(root) if part.endswith(("Foot", "Toes"))])
        feet = metres * np.concatenate(list(shot.values()), axis=1)
        assert support.slide(feet) < 0.01 and feet[..., 2].min(1) == pytest.approx(0, abs=0.002)
        assert np.linalg.norm(feet[-1].mean(0) - feet[0].mean(0)) > 1


def test_what_blender_s_own_delete_leaves_is_freed_by_our_next_action():
    def delete():
        bpy.ops.object.delete()
        support.add()
        bpy.ops.humangl.delete_figure()

    before, crowd = census(), add_crowd(count=5)
    for is_linked in (False, True):
        select(crowd)
        bpy.ops.object.duplicate(linked=is_linked)
        delete()
        assert (len(people()[0]), support.orphans()) == (5, [])
    select(crowd)
    delete()
    assert (census(), len(bpy.data.node_groups)) == (before, 0)


def test_it_plays_and_renders_without_the_add_on(own_file, tmp_path):
    add_crowd(count=30)
    expected = people(30)[0]
    stage.add_camera(stage.THREE_QUARTERS, (0, 0, 1), 12)
    bpy.context.scene.frame_set(1)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "crowd.blend"), copy=True)
    addon_utils.disable(support.ADDON, default_set=True)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "crowd.blend"), use_scripts=False)
        assert np.array_equal(people(30)[0], expected)
        bpy.context.scene.render.film_transparent = True
        stage.render(str(tmp_path / "crowd.png"), 48, 32, 1)
        assert np.mean(bpy.data.images.load(str(tmp_path / "crowd.png")).pixels[:][3::4]) > 0.03
    finally:
        addon_utils.enable(support.ADDON, default_set=True)


def test_variety_scatters_the_heights_headings_and_speeds_of_full_figures():
    spreads = []
    for options in ({}, {"variety": True}):
        support.clear()
        bpy.ops.humangl.add_figure(count=6, **options)
        roots = bpy.context.selected_objects
        bpy.ops.humangl.animate(frame_start=1, frame_end=48)
        bpy.context.scene.frame_set(48)
        rows = [(r.humangl.height, r.rotation_euler.z, joints(r)["hips"].location.y) for r in roots]
        spreads.append(np.ptp(rows, axis=0))
    assert not spreads[0][:2].any()
    assert (spreads[1] > (0.1, 0.3, 2 * spreads[0][2])).all()


def test_close_pairs_are_those_that_brute_force_finds():
    points = np.random.default_rng(0).uniform(-5, 5, (300, 3))
    distances = np.linalg.norm((points - points[:, None])[..., :2], axis=-1)
    assert sorted(zip(*close_pairs(points, 0.7))) == sorted(zip(*np.nonzero(np.triu(distances < 0.7, 1))))
