"""Seeded scenes of several figures, and the demo's scene for two."""

import bpy
import numpy as np
import pytest
import scenes
from room_checks import deepest_contact, played
from scene_checks import Film, assert_sound

import support
from inside import demo


def assert_holds(scene):
    film = assert_sound(scene.roots, scene.props)
    for prop, height in scene.rests.items():
        assert film.points(prop, film.frames[-1])[:, 2].min() == pytest.approx(height, abs=0.002)
    return film


@pytest.mark.sweep
def test_a_seeded_scene_holds_after_a_retime_and_after_things_have_moved(scene_seed):
    scene = scenes.build(scene_seed)
    assert_holds(scene)
    row = scene.roots[0].humangl.beats[0]
    row.until = row.frame_end + 30
    assert_holds(scene)
    scenes.move_things(scene, scene_seed)
    edited = np.array(list(assert_holds(scene).matrices.values()))[:, ::10]

    # The same scene, with other names, baked in the other order, and with the two edits swapped.
    until = row.until
    support.clear()
    scene = scenes.build(scene_seed, "ZYXW", is_reversed=True)
    scenes.move_things(scene, scene_seed)
    bpy.context.view_layer.update()
    scene.roots[0].humangl.beats[0].until = until
    bpy.context.view_layer.update()
    differences = np.array(list(Film(scene.roots, scene.props, 10).matrices.values())) - edited
    # The last two samples may be after the scene's end, where the figures' keys have ended.
    assert np.abs(differences[:, :-2]).max() < 1e-3


@pytest.mark.sweep
def test_the_demo_holds_when_the_furniture_moves_and_one_is_slower():
    room = demo.furnish()
    demo.direct(room)
    for obj in (room.table, room.mug, room.sofa):
        obj.location.x += 0.4
    room.ada.humangl.beats[1].seconds = 8
    film = assert_sound([room.ada, room.ben], [room.mug])
    talk, walk = room.ada.humangl.gestures[0], room.ada.humangl.beats[-1]
    assert talk.frame_start == walk.frame_start == room.ben.humangl.gestures[0].frame_start
    hips = [
        film.matrices[film.boxes[root]["hips"]][walk.frame_start + 30 : walk.frame_end, :2, 3] for root in film.roots
    ]
    assert np.linalg.norm(hips[0] - hips[1], axis=1).max() < 1.1 and np.linalg.norm(hips[0][-1] - hips[0][0]) > 1.5
    hand = film.matrices[film.boxes[room.ben]["leftHand"]][-1, :3, 3]
    assert np.linalg.norm(film.points(room.mug, film.frames[-1]).mean(0) - hand) < 0.13
    performance = played(room.ben)
    bpy.data.objects.remove(room.mug)
    assert deepest_contact(performance).depth <= 0.02


@pytest.mark.sweep
@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(6, id="long hands in a handover"),
        pytest.param(20, id="a box taken from behind the shoulder"),
        pytest.param(51, id="no way to the partner's side"),
        pytest.param(104, id="a box that would swing into a bystander"),
    ],
)
def test_a_hard_scene_holds(seed):
    assert_holds(scenes.build(seed))
