"""Performs beats on the scene's meshes, and judges the result with none of the engine's code."""

import boxes
import bpy
import joint_ranges
import numpy as np
from ground_support import TOUCH, contacts, sole_points, turns

from humangl_addon.core.anim.skeleton import Skeleton
from humangl_addon.core.body.presets import BODIES
from humangl_addon.core.body.proportions import Shape
from humangl_addon.core.world.marks import Mark
from humangl_addon.scene.world.ray_casting import Solids
from humangl_addon.scene.world.scene_world import SceneWorld
from humangl_addon.scene.world.scenery import is_scenery

FOOT_PARTS = ("leftFoot", "leftToes", "rightFoot", "rightToes")
# In seconds. A running stride is in the air for less than this, and a leap or a jump for less than a second.
LONGEST_FLIGHT = 0.25


def at(*points):
    return Mark("Mark", np.array(points, float).reshape(-1, 3))


def solid(obj):
    corners = np.array([obj.matrix_world @ vertex.co for vertex in obj.data.vertices])
    return Mark(obj.name, corners.mean(0)[None], corners[[0, 1, 3, 2, 4, 5, 7, 6]], frozenset({obj.name}))


def performed(beats, body="MANNEQUIN", height=1.75, fps=24, seed=0, **sliders):
    skeleton = Skeleton.of_shape(BODIES[body], Shape(height, **sliders))
    ground = SceneWorld(Solids.shown(bpy.context, is_scenery), np.eye(4))
    return skeleton, boxes.performed(skeleton, beats, ground, fps, seed)


def points_on(skeleton, clip, parts, chosen=sole_points):
    placed = []
    for part, joint in skeleton.joints(clip, [part for part in parts if part in skeleton.body.parts]).items():
        box = joint @ skeleton.box(part)
        placed.append(chosen(skeleton.body.parts[part].surface.vertices) @ box[..., :3, :3].swapaxes(-1, -2))
        placed[-1] += box[..., None, :3, 3]
    return np.concatenate(placed, axis=-2)


def between_the_ankles(skeleton, pose):
    return np.mean([joint[:3, 3] for joint in skeleton.joints(pose, ["leftFoot", "rightFoot"]).values()], axis=0)


def longest_flight(depths, fps):
    """In seconds: the longest time for which no foot is within 5 mm of the ground."""
    landings = np.flatnonzero(np.r_[True, depths > -5 * TOUCH, True])
    return (np.diff(landings).max() - 1) / fps


def assert_sound(course, beats, body="MANNEQUIN", height=1.75, fps=24, seed=0, **sliders):
    skeleton, performance = performed(beats, body, height, fps, seed, **sliders)
    judge(course, beats, skeleton, performance, fps, max(sliders.get("build", 1), sliders.get("hip_width", 1)) > 1)
    return skeleton, performance


def judge(course, beats, skeleton, performance, fps, has_thick_thighs=False):
    clip, soles = performance.clip, points_on(skeleton, performance.clip, FOOT_PARTS)
    slide, depths = contacts(course.depth(soles), soles)
    assert slide <= 0.002
    assert depths.max() < 0.005
    assert joint_ranges.worst_in_clip(clip.frames(slice(None, None, fps // 12))) < 0.05
    steps, velocities = turns(clip.rotations).max(-1), np.diff(clip.shift, axis=0) * fps
    for number, (beat, (first, last)) in enumerate(zip(beats, performance.spans)):
        end, own_depths, neighbours = (
            clip.frames(last),
            depths[first : last + 1],
            beats[max(number - 1, 0) : number + 2],
        )
        if number and beats[number - 1].kind == "SIT":
            # The feet may hang from a high seat.
            own_depths = own_depths[np.argmax(own_depths > -TOUCH) :]
        # A walk beside a run has a part of their blend.
        if beat.kind in ("WALK", "TURN") and all(each.kind != "RUN" for each in neighbours):
            assert own_depths.min() > -0.005, "no foot is down"
            assert fps != 24 or steps[first:last].max() <= 35
        elif beat.kind in ("WALK", "RUN"):
            assert longest_flight(own_depths, fps) <= LONGEST_FLIGHT, "it runs in the air"
        if beat.kind == "SIT":
            hips = boxes.skin(skeleton, clip.frames([last]), ["hips", "leftUpperLeg", "rightUpperLeg"], every=1)[0]
            assert abs(course.depth(hips[None]).max()) < 0.02
            lowest = points_on(skeleton, end, ["hips"], np.asarray)[:, 2].min()
            # Thick thighs hold the pelvis off the seat.
            assert abs(lowest - beat.mark.corners[:, 2].max()) < 0.02 or has_thick_thighs
        if beat.seconds:
            assert last - first == round(beat.seconds * fps)
        join = slice(max(last - 1, 0), last + 1)
        if _may_flow(beat, beats[number + 1 : number + 2]):
            # The frames at the mark must be as smooth as those around them.
            jolts = np.linalg.norm(np.diff(velocities[max(last - fps, 0) : last + fps], axis=0), axis=-1) * fps
            at_the_mark = np.linalg.norm(np.diff(velocities[join], axis=0), axis=-1).max() * fps
            assert at_the_mark <= max(1.2 * np.sort(jolts)[-2], 9.81), f"it pops after {beat.kind}"
            if beat.mark:
                assert (
                    np.linalg.norm(clip.shift[first : last + fps, :2] - beat.mark.points[-1, :2], axis=1).min() < 0.15
                )
            continue
        if beat.kind in ("WALK", "RUN") and beat.mark and not _leaps(beat, beats[number + 1 : number + 2]):
            assert np.linalg.norm((between_the_ankles(skeleton, end) - beat.mark.points[-1])[:2]) < 0.02
        if not _leaps(beat, beats[number + 1 : number + 2]):
            speed = np.linalg.norm(velocities[join], axis=-1).max()
            assert steps[join].max() * fps < 120 and speed < 0.25, f"it pops after {beat.kind}"


def _may_flow(beat, following):
    goes_on = any(each.kind in ("WALK", "RUN") or (each.kind == "SIT" and beat.kind != "STAND") for each in following)
    return goes_on and beat.kind in ("WALK", "RUN", "STAND") and not beat.stop


def _leaps(beat, following):
    return beat.kind == "RUN" and any(each.kind == "JUMP" for each in following)
