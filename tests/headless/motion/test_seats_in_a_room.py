"""Chairs at tables, places on sofas, Empties as seats, and beds, judged on Blender's meshes."""

import bpy
import numpy as np
import pytest
import rooms
from room_checks import assert_clear, degrees_between, hips_on
from rooms import directed

import support
from inside import furniture
from inside.stage import add_block
from support import add, empty

ops = bpy.ops.humangl
START = (2.6, 1.2, 0)
# The real table is a slab whose underside is 3 to 9 cm above these seats, so no thigh fits under it. A figure draws out
# a chair, but not a bench or a couch. The couch's arms leave no way in from the side. docs/accuracy.md lists these.
KNOWN_MISSES = [("bench", 0), ("couch", 0), ("couch", 0.2)]


def front_edge_of(seat):
    bpy.context.view_layer.update()
    return min((seat.matrix_world @ vertex.co).y for vertex in seat.data.vertices)


def assert_sits_well(root, seat):
    """The seat faces −Y."""
    assert_clear(root)
    hips, facing = hips_on(root, root.humangl.beats[0].frame_end)
    assert degrees_between(facing, (0, -1, 0)) < 10 and hips[1] - front_edge_of(seat) >= 0.15


@pytest.mark.sweep
@pytest.mark.parametrize("gap", [None, 0.6, 0.4, 0.2, 0])
@pytest.mark.parametrize("name", rooms.REAL_SEATS)
def test_a_real_seat_alone_and_at_a_real_table(name, gap, request):
    seat = rooms.real_piece(name)
    if gap is not None:
        rooms.real_piece("table_medium", (0, front_edge_of(seat) - gap - 0.8, 0))
    # A stool or a bench that stands alone faces the side that the figure comes from.
    root = directed((0.3, -3, 0) if gap is None else START, ("SIT", seat))
    if (name, gap) in KNOWN_MISSES:
        beat = root.humangl.beats[0]
        assert '"table_medium" is in the way' in beat.error or beat.warning.startswith("The legs go")
        request.applymarker(pytest.mark.xfail(reason="the legs do not fit", strict=True))
    assert_sits_well(root, seat)


@pytest.mark.parametrize(("gap", "height"), [(0.1, 0.45), (0.45, 0.5), (0.8, 0.47), (0, 0.43), (0.25, 0.56)])
@pytest.mark.parametrize("preset", ["MANNEQUIN", "ADULT"])
@pytest.mark.sweep
def test_a_chair_at_a_table_is_taken_and_left(preset, gap, height):
    chair = furniture.add_chair((0, 0, 0), 0, height)
    furniture.add_table((0, -0.62 - gap, 0), 0, (1.5, 0.8), height + 0.3)
    root = directed(START, ("SIT", chair), ("WALK", empty("Mark", location=(-1, -3, 0))), preset=preset)
    assert_sits_well(root, chair)
    assert hips_on(root)[0][:2] == pytest.approx((-1, -3), abs=0.04)


@pytest.mark.sweep
def test_the_middle_of_a_row_is_entered_by_side_steps():
    chairs = [furniture.add_chair((0.55 * x, 0.95 * y, 0), 0) for y in (0, -1) for x in (0, -2, -1, 1, 2)]
    root = directed(START, ("SIT", chairs[0]))
    assert_sits_well(root, chairs[0])
    hips, facing = hips_on(root, root.humangl.beats[0].frame_end - 90)
    assert 0.3 < hips[0] < 1.2 and degrees_between(facing, (0, -1, 0)) < 10


@pytest.mark.sweep
def test_a_seat_with_no_way_in_names_what_is_in_the_way():
    sofa = furniture.add_sofa((0, 0, 0), 0)
    add_block("Cabinet", (-1.5, -1, 0), (1.5, -0.45, 1))
    assert (
        'no room to get onto "Sofa": "Cabinet" is in the way' in directed(START, ("SIT", sofa)).humangl.direction_error
    )


@pytest.mark.sweep
def test_a_taken_place_is_left_and_its_figure_never_moves():
    sofa = furniture.add_sofa((0, 0, 0), 0, 2)
    sitter = add((0.67, -0.1, 0), preset="MANNEQUIN")
    ops.apply_pose(pose="SIT")
    first = directed((2, -2, 0), ("SIT", sofa))
    keys = support.film(first, [60])["hips"]
    second = directed((2.5, -2, 0), ("SIT", sofa))
    assert (support.film(first, [60])["hips"] == keys).all()
    sofa.location.y = sitter.location.y = 0.3
    bpy.context.view_layer.update()
    assert [hips_on(root)[0][0] for root in (first, second)] == pytest.approx([0, -0.67], abs=0.05)
    third = directed((-2, -2, 0), ("SIT", sofa))
    assert "is in the same place on frame" in third.humangl.beats[0].warning


@pytest.mark.sweep
def test_a_chair_that_its_first_user_has_left_is_free():
    chair = furniture.add_chair((0, 0, 0), 0)
    directed((0, -1, 0), ("SIT", chair), ("WALK", empty("Mark", location=(-3, 0, 0))))
    later = directed((9, -2, 0), ("SIT", chair))
    assert not later.humangl.beats[0].warning and hips_on(later)[0][0] == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize(("height", "turn"), [(0.45, 0.25), (0, 2)], ids=["wall", "floor"])
def test_an_empty_marks_the_hips_and_the_heading(height, turn):
    if height:
        add_block("Low Wall", (-3, -0.22, 0), (3, 0.6, height))
    root = directed(START, ("SIT", empty("Seat", location=(1, 0, height), rotation_euler=(0, 0, turn))))
    assert_clear(root)
    hips, facing = hips_on(root)
    assert hips - (1, 0, height) == pytest.approx((0, 0, 0.09), abs=0.035)
    assert degrees_between(facing, (np.sin(turn), -np.cos(turn), 0)) < 5


@pytest.mark.parametrize(
    ("name", "preset"), [("Bed", "MANNEQUIN"), ("Sofa", "ADULT"), ("bed_single_A", "MANNEQUIN"), ("couch", "MANNEQUIN")]
)
@pytest.mark.sweep
def test_it_lies_down_and_gets_up_again(name, preset):
    made = {"Bed": lambda: furniture.add_bed((0, 0, 0), 0), "Sofa": lambda: furniture.add_sofa((0, 0, 0), 0, 2)}
    bed = made[name]() if name in made else rooms.real_piece(name)
    root = directed(START, ("LIE", bed), ("WALK", empty("Mark", location=(2, -3, 0))), preset=preset)
    assert_clear(root)
    lying = support.film(root, [root.humangl.beats[0].frame_end])
    low, high = np.array(bed.bound_box)[[0, 6]] * bed.scale
    for part in ("head", "hips", "leftFoot"):
        assert 0.38 < lying[part][..., 2].min() < 0.68 and (low < lying[part].mean(1)).all()
        assert (lying[part].mean(1)[:, :2] < high[:2]).all()
    assert "bed" not in name.lower() or lying["head"][..., 1].mean() > 0.3, "the head is not on the pillow"
    assert hips_on(root)[0] == pytest.approx((2, -3, 0.91), abs=0.04)


@pytest.mark.sweep
def test_it_sits_up_on_its_bed_and_lies_on_the_floor_with_no_bed():
    bed = furniture.add_bed((0, 0, 0), 0)
    root = directed(START, ("LIE", bed), ("SIT", bed), ("WALK", empty("Mark", location=(3, -3, 0))), ("LIE", None))
    heads = support.film(root, [beat.frame_end for beat in root.humangl.beats], ["head"])["head"][..., 2].max(1)
    assert heads == pytest.approx([0.8, 1.35, 1.75, 0.2], abs=0.12)


def test_a_chair_is_too_short_to_lie_on():
    assert (
        '"Chair" is too short to lie on'
        in directed(START, ("LIE", furniture.add_chair((0, 0, 0), 0))).humangl.direction_error
    )


@pytest.mark.sweep
def test_two_figures_lie_side_by_side_on_a_double_bed():
    bed = furniture.add_piece("Bed", (0, 0, 0), 0, [((-0.8, -1, 0), (0.8, 1, 0.5)), ((-0.8, 1, 0), (0.8, 1.1, 1))])
    roots = [directed((2, y, 0), ("LIE", bed)) for y in (-3, -4)]
    heads = np.array([support.film(root, [330], ["head"])["head"][0].mean(0) for root in roots])
    assert heads[:, :2] == pytest.approx(np.array([(0.4, 0.83), (-0.4, 0.83)]), abs=0.08)


@pytest.mark.sweep
def test_sitting_on_the_legs_of_a_lying_figure_is_reported():
    sofa = furniture.add_sofa((0, 0, 0), 0, 1.95)
    directed(START, ("LIE", sofa))
    assert "is in the same place" in directed((2, -4, 0), ("SIT", sofa)).humangl.beats[0].warning


def test_a_chair_with_one_key_is_sat_on_and_one_that_moves_is_named():
    chair = furniture.add_chair((0, 0, 0), 0)
    chair.keyframe_insert("location", frame=1)
    root = directed(START, ("SIT", chair))
    assert_sits_well(root, chair)
    chair.location.x = 1
    chair.keyframe_insert("location", frame=50)
    bpy.context.view_layer.update()
    assert '"Chair" is animated' in root.humangl.direction_error


def test_a_start_inside_furniture_is_named():
    root = directed((0, 0, 0), ("SIT", furniture.add_sofa((0, 0, 0), 0)))
    assert 'stands inside "Sofa"' in root.humangl.direction_error
