"""What is far too large is refused before any of the work."""

import tracemalloc
from contextlib import contextmanager

import bpy
import pytest

from inside import stage
from support import add, empty, snapshot

ops = bpy.ops.humangl


@contextmanager
def with_little_memory():
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", ["WALK", "WAIT", "SIT"])
def test_a_beat_of_a_million_seconds(kind):
    root, before = add(), snapshot()
    with with_little_memory():
        with pytest.raises(RuntimeError, match="100,000 frames"):
            ops.add_beat(kind=kind, seconds=1e6)
        assert snapshot() == before
        root.humangl.beats.add().kind = "WAIT"
        root.humangl.beats[0].seconds = 1e6
        root.humangl.beats[0].kind = kind
    assert "100,000 frames" in root.humangl.beats[0].error


@pytest.mark.parametrize(("kind", "height", "distance"), [("WALK", 1.75, 1e5), ("RUN", 1.75, 1e5), ("WALK", 0.01, 300)])
def test_a_mark_that_is_too_far(kind, height, distance):
    mark, root = empty(location=(0, -distance, 0)), add(height=height)
    with with_little_memory():
        ops.add_beat(kind=kind, target=mark.name)
    assert "too far: the limit is" in root.humangl.beats[0].error


def test_a_gesture_past_the_last_frame():
    root = add()
    with with_little_memory():
        ops.add_gesture(kind="WAVE", frame_start=10**6)
    assert "the most is 100,000" in root.humangl.gestures[0].error


def test_a_huge_openpose_picture(set_for_test, tmp_path):
    add()
    stage.add_camera(stage.THREE_QUARTERS, (0, 0, 1), 5)
    for side in ("resolution_x", "resolution_y"):
        set_for_test(bpy.context.scene.render, side, 65536)
    with with_little_memory(), pytest.raises(RuntimeError, match="100 million pixels"):
        ops.export_openpose(filepath=str(tmp_path / "pose.png"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("place", ["curve", "mesh"])
def test_a_crowd_that_is_too_wide(place):
    bpy.ops.curve.primitive_bezier_circle_add(radius=5) if place == "curve" else bpy.ops.mesh.primitive_plane_add(
        size=1e9
    )
    before = snapshot()
    with pytest.raises(RuntimeError, match="m wide"):
        ops.add_crowd(count=5, width=1e6)
    assert snapshot() == before
