"""The truth is an actor's own joints, as Blender's importer plays them. The Mannequin has other proportions."""

import bpy
import numpy as np
import pytest
from mocap_support import blender_import, bone_paths
from openpose_support import (
    LIMBS,
    document,
    import_document,
    joint_error,
    limb_points,
    person,
    pixels_of,
    random_view,
    stature,
)
from test_real_clips import CLIPS, MIXAMO, path_of

from support import add, joints, limit_excess, select

HEIGHT = 1.75


def actor_frames(name, count):
    """The joints of evenly spread frames, at the figure's height, with the lowest ankle at an ankle's height."""
    up, _, first, stems = CLIPS.get(name, ("Y", 0, 2, MIXAMO))
    rig = blender_import(path_of(name), up)
    names = [side + stem for limb in (stems[:3], stems[3:]) for side in ("Right", "Left") for stem in limb]
    frames = np.linspace(first + 1, rig.animation_data.action.frame_range[1], count).round()
    points = np.stack(list(bone_paths(rig, dict(zip(LIMBS, names)), frames).values()), axis=1)
    bpy.data.objects.remove(rig)
    points *= HEIGHT / np.median([stature(each) for each in points])
    return points - (0, 0, np.quantile(points[:, [8, 11], 2].min(1), 0.2) - 0.07)


@pytest.mark.sweep
def test_poses_from_the_real_clips(request, tmp_path):
    random, errors, misses = np.random.default_rng(29), {}, []
    names = [*CLIPS, "cmu_climb"]
    clips = {name: actor_frames(name, request.config.getoption("--pictures") // len(names)) for name in names}
    root = add(preset="MANNEQUIN", height=HEIGHT)
    for name, true in ((name, true) for name, frames in clips.items() for true in frames):
        camera = random_view(random, true.mean(0))
        top, bottom = pixels_of([true.mean(0) + camera.matrix_world.col[1].xyz * side * HEIGHT / 2 for side in (1, -1)])
        height_in_pixels = np.linalg.norm(top - bottom)
        pixels = pixels_of(true) + random.normal(0, 0.01 * height_in_pixels, (12, 2))
        root.location = 0, 0, 0
        select(root)
        import_document(document(person(pixels)), tmp_path)
        found = limb_points(root)
        errors.setdefault(name, []).append(joint_error(found, true))
        misses.append(np.linalg.norm(pixels_of(found) - pixels, axis=1) / height_in_pixels)
        assert limit_excess(root) < 0.1
        for side in ("left", "right"):
            knee, elbow = (joints(root)[side + part] for part in ("LowerLeg", "LowerArm"))
            assert knee.matrix_basis.col[2].y < 1e-3 and elbow.matrix_basis.col[2].y > -1e-3
    print({name: round(float(np.mean(each)), 3) for name, each in errors.items()})
    print(
        f"joints {np.mean(list(errors.values())):.3f}, miss {np.mean(misses):.4f}, worst {np.mean(misses, 1).max():.4f}"
    )
    assert np.mean(list(errors.values())) < 0.12 and np.mean(misses) < 0.02
