"""Plays figures and records them, for their skinned copies."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Context, Object

from ...core.actions import quick
from ...core.actions.quick_plans import QuickMotion
from ...core.actions.script import PROP_KINDS
from ...core.anim.pose import Pose
from ...core.anim.root_motion import root_motion
from ...core.body.humanoid import label
from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.arrays import Matrices, ModelMatrices, WorldMatrices
from ..animation import timeline
from ..bulk_access import BulkAccess
from ..figure import figures
from ..figure.figures import Figure
from ..pose.bake_checks import require_directable, require_frame_budget
from ..retarget.joint_sampling import current_world_matrix
from ..world import viewport_meshes
from ..world.moving_objects import prop_action_of
from ..world.viewport_meshes import MeshArrays
from . import bone_layout
from .bone_layout import ROOT, Bone
from .character_recording import with_character
from .recording import Recording, scale_translations

MAX_SHEAR = 1e-3  # cosine of the angle between two axes of a joint; more gives a warning
MAX_PROP_SLIP = 1e-4  # fraction of the figure's size; a prop that moves more against its part gets its own bone
# Larger batches play more slowly per figure, because their curves no longer fit in the processor's cache.
BATCH_SIZE = 10  # figures


def record(context: Context, chosen: Sequence[Figure], progress: Callable[[float], None]) -> list[Recording]:
    """Records the figures. It changes nothing, so an error leaves the scene as it was. `progress` goes from 0 to 1."""
    recordings = _record_parts(context, chosen, progress, is_still=False)
    return [
        with_character(context, figure, recording, plays_timeline=True) for figure, recording in zip(chosen, recordings)
    ]


def _record_parts(
    context: Context, chosen: Sequence[Figure], progress: Callable[[float], None], is_still: bool
) -> list[Recording]:
    for figure in chosen:
        figure.require_whole()
    children = figures.children_by_parent()
    carried = [dict(_carried(figure, children)) for figure in chosen]
    for prop, number in () if is_still else _moved_props(chosen).items():
        carried[number] |= dict.fromkeys([prop, *prop.children_recursive])
    # The override keeps objects that only one viewport hides, for example in local view.
    with context.temp_override(area=None, region=None):
        shown = viewport_meshes.shown(context, {obj for each in carried for obj in each})
        recorders = [_Recorder(context, figure, each, shown, is_still) for figure, each in zip(chosen, carried)]
    # If playback needs the whole scene, all the figures go in one batch, so that the scene plays only once.
    needs_scene = timeline.needs_scene(obj for recorder in recorders for obj in recorder.followed)
    size = len(recorders) if needs_scene else BATCH_SIZE
    for start in range(0, len(recorders), size):
        batch = recorders[start : start + size]
        for share in _play(context, batch):
            progress((start + share * len(batch)) / len(recorders))
    return [recorder.finished() for recorder in recorders]


def record_loops(context: Context, figure: Figure, motions: Sequence[str]) -> list[Recording]:
    """Records a loop of each motion, from frame 0 and at the world's origin. The figure's own keys are ignored."""
    poser, fps, recordings = require_directable(figure), timeline.frame_rate(context.scene), []
    (still,) = _record_parts(context, [figure], lambda _done: None, is_still=True)
    scale = poser.metres * rot.length(poser.to_world[:3, :3].T)
    scale[0] *= np.sign(np.linalg.det(poser.to_world))
    for motion in motions:
        take = quick.natural_loop(poser.skeleton, QuickMotion(motion), fps)
        # A game engine expects a loop to end on the pose that it starts on.
        take = replace(take, clip=Pose.joined([take.clip, take.clip.frames(slice(1))]))
        joints = poser.skeleton.joints(take.clip)
        moves = {name: scale_translations(matrices, 1 / poser.metres) for name, matrices in joints.items()}
        played = bone_layout.followed(still.bones, moves | {ROOT: np.tile(np.eye(4), (take.clip.frame_count, 1, 1))})
        recordings.append(
            replace(
                still,
                placement=np.diag([*scale, 1]),
                frames=range(len(played)),
                matrices=np.concatenate([played[:1], played]),
                warnings=[*still.warnings, *take.warnings],
            )
        )
    return [with_character(context, figure, recording, plays_timeline=False) for recording in recordings]


def _play(context: Context, recorders: Sequence["_Recorder"]) -> Iterator[float]:
    """Plays the frames into the recorders, and yields the fraction that is done."""
    frames = sorted({frame for recorder in recorders for frame in recorder.frames})
    with timeline.playback(context, [obj for recorder in recorders for obj in recorder.followed]) as play:
        for number, frame in enumerate(frames):
            played, first = play(frame), 0
            for recorder in recorders:
                recorder.record_frame(frame, played[first : first + len(recorder.followed)])
                first += len(recorder.followed)
            yield number / len(frames)


class _Recorder:
    """Collects the world matrices of one figure, frame by frame."""

    def __init__(
        self,
        context: Context,
        figure: Figure,
        carried: Mapping[Object, str | None],
        shown: Mapping[Object, list[MeshArrays]],
        is_still: bool,
    ) -> None:
        self.figure, self.parts = figure, list(figure.body.parts)
        self.carriers = {obj: part for obj, part in carried.items() if obj in shown}
        self.shown = shown
        self.moving_props = [
            obj for obj, part in self.carriers.items() if not part or _may_move(obj, figure.joints[part])
        ]
        self.followed = [*(figure.joints[name] for name in self.parts), *self.moving_props, figure.root]
        self.frames = range(0) if is_still else timeline.animated_frames(context.scene, self.followed)
        self.now, self.fps = context.scene.frame_current, timeline.frame_rate(context.scene)
        require_frame_budget(len(self.frames), 1)
        self.placement = current_world_matrix(figure.root)
        self.worlds = np.empty((1 + len(self.frames), len(self.followed), 4, 4))
        self.worlds[0] = [current_world_matrix(obj) for obj in self.followed]

    def record_frame(self, frame: int, played: Sequence[Object]) -> None:
        if frame in self.frames:
            self.worlds[1 + frame - self.frames.start] = BulkAccess(played).matrices("matrix_world")

    def finished(self) -> Recording:
        warnings = _check_joints(self.figure, self.worlds[:, : len(self.parts)])
        to_model = np.linalg.inv(self.placement)
        tracks = dict(zip(self.followed, (to_model @ self.worlds).swapaxes(0, 1)))
        skeleton = {bone.name: bone for bone in bone_layout.of_body(self.figure)}
        moves = {name: tracks[self.figure.joints[name]] for name in self.parts}
        size = bone_layout.span(list(skeleton.values()))
        moves[ROOT] = self._root_bone_motion(skeleton, moves, tracks[self.figure.root], size)
        skin: dict[str, list[MeshArrays]] = {}
        for obj, part in self.carriers.items():
            to_rest = skeleton[part].rest @ np.linalg.inv(moves[part][0]) if part else np.eye(4)
            if not part or (obj in tracks and _slips(np.linalg.inv(moves[part]) @ tracks[obj], size)):
                bone = bone_layout.of_prop(obj.name, part or ROOT, to_rest @ tracks[obj][0], skeleton, size)
                part, skeleton[bone.name], moves[bone.name] = bone.name, bone, tracks[obj]
            skin.setdefault(part, []).extend(each.transformed(to_rest @ to_model) for each in self.shown[obj])
        matrices = bone_layout.followed(list(skeleton.values()), moves)
        name = self.figure.root.name
        return Recording(name, self.placement, list(skeleton.values()), skin, self.frames, matrices, warnings)

    def _root_bone_motion(
        self, skeleton: Mapping[str, Bone], moves: Mapping[str, ModelMatrices], root: ModelMatrices, size: float
    ) -> ModelMatrices:
        """Returns the root motion: the root object's own motion, combined with the body's travel relative to it."""
        played = slice(1 if self.frames else 0, None)
        to_root, heights, rest_heights = np.linalg.pinv(root[played]), [], []
        for name in self.parts:
            bone = skeleton[name]
            ends = np.array([bone.rest[:, 3], (*bone.tail, 1)]).T
            heights.append((to_root @ moves[name][played])[:, 2] @ np.linalg.solve(bone.rest, ends))
            rest_heights.append(ends[2])
        lowest = np.min(heights, axis=(0, 2)) - np.min(rest_heights)
        travel = root_motion(to_root @ moves[self.figure.body.top][played], lowest, size, self.fps)
        if self.frames:
            travel = travel[[np.clip(self.now - self.frames.start, 0, len(travel) - 1), *range(len(travel))]]
        return np.asarray(root @ travel)


def _carried(figure: Figure, children: Mapping[Object, list[Object]]) -> Iterator[tuple[Object, str | None]]:
    """Yields every object under the root except other figures, each with the nearest part above it."""
    parts = {figure.joints[name]: name for name in figure.body.parts}
    queue: list[tuple[Object, str | None]] = [(figure.root, None)]
    for obj, part in queue:
        yield obj, part
        queue += [(each, parts.get(each, part)) for each in children.get(obj, ()) if figures.role(each) != figures.ROOT]


def _moved_props(chosen: Sequence[Figure]) -> dict[Object, int]:
    """Returns the props that the figures' beats move, each with the number of the first such figure."""
    moved: dict[Object, int] = {}
    for number, figure in enumerate(chosen):
        for prop in filter(prop_action_of, _props_in_record(figure)):
            moved.setdefault(prop, number)
    return moved


def _props_in_record(figure: Figure) -> list[Object | None]:
    stored = figures.data(figure.root)
    targets = [row.target for row in stored.beats if row.kind in PROP_KINDS]
    return [*targets, *map(bpy.data.objects.get, json.loads(stored.bake_record or "{}").get("props", ()))]


def _may_move(obj: Object, joint: Object) -> bool:
    while obj != joint:
        if obj.animation_data or obj.constraints or obj.rigid_body or obj.parent_type != "OBJECT":
            return True
        obj = obj.parent
    return False


def _slips(relative: Matrices, size: float) -> bool:
    return bool(np.ptp(scale_translations(relative, 1 / size), axis=0).max() > MAX_PROP_SLIP)


def _check_joints(figure: Figure, worlds: WorldMatrices) -> list[str]:
    """Raises if a joint has a scale of zero. Returns a warning for the first joint that is sheared."""
    names, axes = list(figure.body.parts), rot.unit_columns(worlds[..., :3, :3])
    for name, is_flat in zip(names, (np.abs(np.linalg.det(axes)) < 1e-6).any(0)):
        if is_flat:
            raise HumanGLError(
                f"The {label(name)} has a scale of zero, which a bone cannot have: give it a larger scale"
            )
    shear = np.abs(axes.swapaxes(-1, -2) @ axes - np.eye(3)).max(axis=(0, 2, 3))
    return [_shear_warning(figure, name) for name, amount in zip(names, shear) if amount > MAX_SHEAR][:1]


def _shear_warning(figure: Figure, name: str) -> str:
    above = figures.ancestors(figure.joints[name])
    uneven = (obj for obj in above if np.ptp(np.abs(obj.scale[:])) > MAX_SHEAR * np.abs(obj.scale[:]).max())
    cause = next((f' by the uneven scale of "{obj.name}"' for obj in uneven), "")
    return f"The {label(name)} is sheared{cause}. Bones in game engines cannot be sheared: change the Size instead"
