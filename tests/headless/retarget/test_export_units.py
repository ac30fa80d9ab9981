"""Files hold metres and seconds, by their own numbers."""

import struct

import bpy
import numpy as np
import pytest
from export_support import clip_seconds, document_of, fbx_values
from pytest import approx

from support import add, joints

FBX_TICKS = 46186158000


def glb_lengths(path):
    """The mesh's height, and how far the root bone goes."""
    document, content = document_of(path), path.read_bytes()
    assert all(node.get("scale", [1] * 3) == approx([1] * 3, abs=1e-4) for node in document["nodes"])
    bounds = [document["accessors"][each["attributes"]["POSITION"]] for each in document["meshes"][0]["primitives"]]
    (clip,), root = document["animations"], [node["name"] for node in document["nodes"]].index("root")
    (channel,) = (each for each in clip["channels"] if each["target"] == {"node": root, "path": "translation"})
    accessor = document["accessors"][clip["samplers"][channel["sampler"]]["output"]]
    start = (
        28 + struct.unpack_from("<I", content, 12)[0] + document["bufferViews"][accessor["bufferView"]]["byteOffset"]
    )
    places = np.frombuffer(content, "<f4", 3 * accessor["count"], start).reshape(-1, 3)
    return max(each["max"][1] for each in bounds) - min(each["min"][1] for each in bounds), np.ptp(places, axis=0).max()


def fbx_lengths(path):
    properties = fbx_values(path, b"P")
    (metres,) = (each[-1] / 100 for each in properties if each[0] == b"UnitScaleFactor")
    assert all(each[-3:] == approx([1] * 3, abs=1e-4) for each in properties if each[0] == b"Lcl Scaling")
    points = np.reshape(fbx_values(path, b"Vertices")[0][0], (-1, 3))
    # The travel is the one curve that goes steadily one way on every frame.
    curves = [np.array(values) for (values,) in fbx_values(path, b"KeyValueFloat")]
    (travel,) = (each for each in curves if abs(np.sign(np.diff(each)).sum()) == len(each) - 1 and np.ptp(each) > 0.1)
    return metres * np.ptp(points[:, 1]), metres * np.ptp(travel)


@pytest.mark.parametrize("ending", ["glb", "fbx"])
@pytest.mark.parametrize("unit", [1, 0.01, 10])
def test_a_file_is_in_metres_at_any_unit_scale(unit, ending, tmp_path, set_for_test):
    scene, path = bpy.context.scene, tmp_path / f"figure.{ending}"
    set_for_test(scene.unit_settings, "scale_length", unit)
    root = add(height=1.75 / unit)
    hips = joints(root)["hips"]
    for frame in (1, 9):
        hips.location.y = -(frame - 1) / 4 / unit
        hips.keyframe_insert("location", frame=frame)
    bpy.ops.humangl.export_figure(filepath=str(path))
    assert (glb_lengths if ending == "glb" else fbx_lengths)(path) == approx((1.75, 2), abs=1e-3)
    assert scene.unit_settings.scale_length == approx(unit)


@pytest.mark.parametrize("ending", ["glb", "gltf", "fbx"])
@pytest.mark.parametrize(("fps", "base"), [(24, 2), (30, 1.001)])
def test_a_clip_lasts_as_long_as_in_the_scene(fps, base, ending, tmp_path):
    render, path = bpy.context.scene.render, tmp_path / f"walk.{ending}"
    render.fps, render.fps_base = fps, base
    add()
    bpy.ops.humangl.animate(motion="WALK", frame_start=0, frame_end=12)
    bpy.ops.humangl.export_figure(filepath=str(path))
    if ending == "fbx":
        ticks = np.concatenate([times for (times,) in fbx_values(path, b"KeyTime")])
        seconds = ticks.min() / FBX_TICKS, ticks.max() / FBX_TICKS
    else:
        seconds = clip_seconds(path)
    assert seconds == approx((0, 12 * base / fps), abs=1e-6)
    assert (render.fps, render.fps_base) == approx((fps, base))
