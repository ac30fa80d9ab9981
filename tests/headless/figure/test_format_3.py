"""Files of format 3 open whole, and work goes on in them."""

import gzip
import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from fixtures.record import record

import support

FILES = Path(support.__file__).parent / "fixtures" / "format_3"


def test_a_released_shot_is_as_it_was_and_follows_its_sofa_once_it_is_unlocked(own_file):
    bpy.ops.wm.open_mainfile(filepath=str(FILES / "room.blend"), load_ui=False)
    bpy.context.view_layer.update()
    expected = json.loads(gzip.decompress((FILES / "expected.json.gz").read_bytes()))["room"]
    found = record(list(bpy.context.scene.objects))
    assert found.keys() == expected.keys()
    for what, value in expected.items():
        assert found[what] == value if isinstance(value, str) else np.allclose(found[what], value, 0, 1e-4), what

    root = bpy.data.objects["Adult"]
    assert [(beat.kind, beat.style, beat.stop) for beat in root.humangl.beats] == [
        ("WALK", "TIRED", True),
        ("LIE", "NORMAL", False),
    ]

    def hips_at_the_end():
        bpy.context.view_layer.update()
        return support.film(root, [root.humangl.beats[-1].frame_end], ["hips"])["hips"][0].mean(0)

    before = hips_at_the_end()
    bpy.data.objects["Sofa"].location.y -= 1
    assert hips_at_the_end() == pytest.approx(before)
    root.humangl.auto_perform = True
    assert hips_at_the_end() == pytest.approx(before - (0, 1, 0), abs=0.01)
