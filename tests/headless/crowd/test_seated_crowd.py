"""A crowd that sits."""

import bpy
import numpy as np
import pytest
import rooms
from crowd_support import Shot, add_crowd, depths_in, heights_above, set_tree

import support
from inside import furniture, stage
from support import select


def assert_seated(shot, tree):
    bodies = shot.bodies(0)
    # The first part is the hips.
    hips = bodies[:, :8]
    assert np.abs(heights_above(tree, hips).min(1)).max() < 0.04
    assert depths_in(tree, bodies).max() < 0.03
    assert shot.touching_pairs() == 0


@pytest.mark.parametrize("body", ["MANNEQUIN", "ADULT"])
def test_each_person_has_a_place_and_faces_the_right_way(body):
    stage.add_block("Floor", (-9, -9, -1), (9, 9, 0))
    turns, heights = (0, 1, 2.5, 4), (0.45, 0.45, 0.4, 0.5)
    chairs = [furniture.add_chair((2 * n, 0, 0), turn, height) for n, (turn, height) in enumerate(zip(turns, heights))]
    sofa = furniture.add_sofa((0, -4, 0), 0, 2.1)
    furniture.add_chair((-4, 0, 0), 0)
    select(*chairs, sofa)
    crowd = add_crowd(motion="SIT", body=body)
    shot = Shot.of([1, 60])
    assert crowd.humangl.crowd.count == shot.shown.shape[1] == 7
    assert_seated(shot, set_tree())
    # On the highest chair, a short person's feet do not reach the floor.
    soles = np.sort(shot.bodies(0)[..., 2].min(1))
    assert np.abs(soles[:-1]).max() < 0.01 and soles[-1] < 0.06
    for piece, count in (*((chair, 1) for chair in chairs), (sofa, 3)):
        is_on_it = np.linalg.norm(shot.places[0] - piece.location, axis=-1) < 1
        front = -support.world(piece)[:2, 1]
        assert shot.aheads[0, is_on_it] == pytest.approx(np.tile(front, (count, 1)), abs=1e-3)
    assert 0.001 < np.abs(shot.bodies(1) - shot.bodies(0)).max() < 0.1

    crowd.humangl.crowd.count = 8
    assert "room for 7 " in crowd.humangl.crowd.error
    crowd.humangl.crowd.count = 5
    assert Shot.of([1]).shown.shape[1] == 5


def test_an_array_of_chairs_and_a_long_bench_are_filled():
    chair = furniture.add_chair((0, 0, 0), 0.3)
    for offset, count in (((0.65, 0, 0), 5), ((0, 1.2, 0), 3)):
        array = chair.modifiers.new("Array", "ARRAY")
        array.use_relative_offset, array.use_constant_offset = False, True
        array.count, array.constant_offset_displace = count, offset
    bench = stage.add_block("Bench", (-10, -5.2, 0), (10, -4.8, 0.45))
    support.empty("Stage", location=(0, 20, 0))
    select(chair, bench)
    add_crowd(motion="SIT", facing="Stage", body="MANNEQUIN")
    shot = Shot.of([1])
    is_on_bench = shot.places[0, :, 1] < -4
    assert (is_on_bench.sum(), (~is_on_bench).sum(), shot.touching_pairs()) == (30, 15, 0)
    assert shot.aheads[0, is_on_bench, 1] == pytest.approx(1) and (shot.aheads[0, ~is_on_bench, 1] < -0.9).all()


def test_real_furniture():
    names = ("chair_A", "chair_B_wood", "armchair", "couch", "bench")
    select(
        *(rooms.real_piece(name, (3 * n, 0, 0), 0.4, 4.5 if name == "bench" else None) for n, name in enumerate(names))
    )
    add_crowd(motion="SIT", body="MANNEQUIN")
    shot = Shot.of([1])
    assert set(np.rint(shot.places[0, :, 0] / 3)) == set(range(5))
    assert shot.aheads[0] @ (np.sin(0.4), -np.cos(0.4)) == pytest.approx(1, abs=1e-3)
    assert np.abs(heights_above(set_tree(), shot.bodies(0)[:, :26]).min(1)).max() < 0.04


def test_a_seat_that_a_figure_is_on_stays_free_and_a_seated_person_becomes_a_figure():
    chairs = [furniture.add_chair((2 * n, 0, 0), 0) for n in range(3)]
    stage.add((0, -2, 0))
    bpy.ops.humangl.add_beat(kind="SIT", target=chairs[0].name)
    select(*chairs)
    add_crowd(motion="SIT", body="MANNEQUIN")
    shot = Shot.of([1])
    assert sorted(np.rint(shot.places[0, :, 0])) == [2, 4]
    person = shot.bodies(0)[0]
    bpy.context.scene.cursor.location = person[person[:, 2].argmax()]
    bpy.ops.humangl.make_figure()
    root = bpy.context.object
    assert root.humangl.preset == "MANNEQUIN"
    assert support.world(support.boxes(root)["hips"])[:3, 3] == pytest.approx(person[:26].mean(0), abs=0.03)


def test_what_cannot_be_sat_on_is_refused():
    with pytest.raises(RuntimeError, match="nothing to sit on"):
        add_crowd(motion="SIT")
    select(stage.add_block("Wardrobe", (0, 0, 0), (1, 0.6, 2)))
    before = support.snapshot()
    with pytest.raises(RuntimeError, match='"Wardrobe" is too high'):
        add_crowd(motion="SIT")
    assert support.snapshot() == before
