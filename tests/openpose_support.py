"""Makes OpenPose files from known joints, with Blender's own projection, and measures a figure against them."""

import json
from itertools import pairwise

import bpy
import numpy as np
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Euler, Vector

from inside import stage
from support import joints, world

# These are the keypoints 2 to 13.
LIMBS = [
    side + part
    for parts in (("UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot"))
    for side in ("right", "left")
    for part in parts
]


def read_png(path):
    """The RGBA bytes from the top down, as Blender reads them."""
    image = bpy.data.images.load(str(path))
    pixels = np.empty((*image.size[:][::-1], 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    bpy.data.images.remove(image)
    return np.round(pixels[::-1] * 255).astype(int)


def limb_points(root):
    found = joints(root)
    return np.array([world(found[name])[:3, 3] for name in LIMBS])


def pixels_of(points):
    scene = bpy.context.scene
    bpy.context.view_layer.update()
    seen = np.array([world_to_camera_view(scene, scene.camera, Vector(point))[:2] for point in points])
    return (seen * (1, -1) + (0, 1)) * (scene.render.resolution_x, scene.render.resolution_y)


def person(limb_pixels):
    """The 18 rows of a person with no face."""
    rows = np.zeros((18, 3))
    rows[2:14, :2], rows[1, :2], rows[1:14, 2] = limb_pixels, limb_pixels[[0, 3]].mean(0), 1
    return rows


def document(*people):
    render = bpy.context.scene.render
    listed = [{"pose_keypoints_2d": rows.ravel().tolist()} for rows in people]
    return {"canvas_width": render.resolution_x, "canvas_height": render.resolution_y, "people": listed}


def import_document(content, folder):
    (folder / "in.json").write_text(json.dumps(content))
    bpy.ops.humangl.import_openpose(filepath=str(folder / "in.json"))


def random_view(random, at):
    """A camera from any side, between 10° below and 30° above the level."""
    if bpy.context.scene.camera:
        bpy.data.objects.remove(bpy.context.scene.camera)
    rotation = Euler((np.radians(90 - random.uniform(-10, 30)), 0, random.uniform(0, 2 * np.pi))).to_quaternion()
    camera = stage.add_camera(rotation, tuple(at), random.uniform(4, 7))
    bpy.context.view_layer.update()
    return camera


def joint_error(found, true):
    """The mean distance between the joints, measured from the middle of the hips, as is usual."""
    found, true = (points - points[[6, 9]].mean(0) for points in (found, true))
    return np.linalg.norm(found - true, axis=1).mean()


def stature(points):
    """Estimates a person's height from the bones: the legs and the trunk are 78% of it (Drillis and Contini)."""
    legs = sum(np.linalg.norm(points[a] - points[b]) for leg in ((6, 7, 8), (9, 10, 11)) for a, b in pairwise(leg)) / 2
    return (legs + np.linalg.norm(points[[0, 3]].mean(0) - points[[6, 9]].mean(0))) / 0.78
