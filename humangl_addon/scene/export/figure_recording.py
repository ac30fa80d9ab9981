"""Records what a skinned copy of a figure needs: its bones, what each carries, and how they move."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Context, Object

from ...core.actions import quick
from ...core.actions.quick_plans import QuickMotion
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
from ..pose.bake_checks import directable, require_size
from ..retarget.joint_sampling import world_now
from ..world import viewport_meshes
from ..world.viewport_meshes import MeshArrays
from . import bone_layout
from .bone_layout import ROOT, Bone

SHEAR = 1e-3
# Of the figure's size. Less than this is rounding.
SLIP = 1e-4
# In a larger crowd each figure plays more slowly, as their curves no longer fit the processor's cache.
PLAYED_TOGETHER = 10


@dataclass(frozen=True)
class Recording:
    name: str
    placement: WorldMatrices
    # Parents come first.
    bones: list[Bone]
    # By bone, in the space of the root, at rest.
    surfaces: dict[str, list[MeshArrays]]
    frames: range
    # What each bone follows, in the space of the root: now, and then on each of `frames`.
    matrices: ModelMatrices
    warnings: list[str]

    @property
    def size(self) -> float:
        return bone_layout.span(self.bones)

    def scaled(self, factor: float) -> "Recording":
        """In another unit of length."""
        scale = np.diag([factor, factor, factor, 1])
        return replace(
            self,
            placement=with_lengths_times(self.placement, factor),
            bones=[
                replace(bone, rest=with_lengths_times(bone.rest, factor), length=bone.length * factor)
                for bone in self.bones
            ],
            surfaces={name: [each.transformed(scale) for each in group] for name, group in self.surfaces.items()},
            matrices=with_lengths_times(self.matrices, factor),
        )


def with_lengths_times(matrices: Matrices, factor: float) -> Matrices:
    scaled = matrices.copy()
    scaled[..., :3, 3] *= factor
    return scaled


def record(
    context: Context, chosen: Sequence[Figure], progress: Callable[[float], None], is_still: bool = False
) -> list[Recording]:
    """Changes nothing, so that whatever it refuses leaves the scene as it was. `progress` goes from 0 to 1."""
    for figure in chosen:
        figure.require_whole()
    children = figures.children_by_parent()
    carried = [dict(_carried(figure, children)) for figure in chosen]
    # What one viewport leaves out, as in local view, is not hidden.
    with context.temp_override(area=None, region=None):
        shown = viewport_meshes.shown(context, {obj for each in carried for obj in each})
        takes = [_Take(context, figure, each, shown, is_still) for figure, each in zip(chosen, carried)]
    # Figures that need their scene play all of it, so they do that once.
    size = len(takes) if timeline.needs_scene(obj for take in takes for obj in take.followed) else PLAYED_TOGETHER
    for start in range(0, len(takes), size):
        batch = takes[start : start + size]
        for share in _play(context, batch):
            progress((start + share * len(batch)) / len(takes))
    return [take.finished() for take in takes]


def record_loops(context: Context, figure: Figure, motions: Sequence[str]) -> list[Recording]:
    """One for each motion, from frame 0 and at the world's origin. The figure's own keys play no part."""
    poser, fps, recordings = directable(figure), timeline.frame_rate(context.scene), []
    (still,) = record(context, [figure], lambda _done: None, is_still=True)
    scale = poser.metres * rot.length(poser.to_world[:3, :3].T)
    scale[0] *= np.sign(np.linalg.det(poser.to_world))
    for motion in motions:
        take = quick.natural_loop(poser.skeleton, QuickMotion(motion), fps)
        # An engine's loop ends on the pose that it starts on.
        take = replace(take, clip=Pose.joined([take.clip, take.clip.frames(slice(1))]))
        joints = poser.skeleton.joints(take.clip)
        moves = {name: with_lengths_times(matrices, 1 / poser.metres) for name, matrices in joints.items()}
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
    return recordings


def _play(context: Context, takes: Sequence["_Take"]) -> Iterator[float]:
    """Yields the share that is done."""
    frames = sorted({frame for take in takes for frame in take.frames})
    with timeline.playback(context, [obj for take in takes for obj in take.followed]) as play:
        for number, frame in enumerate(frames):
            played, first = play(frame), 0
            for take in takes:
                take.note(frame, played[first : first + len(take.followed)])
                first += len(take.followed)
            yield number / len(frames)


class _Take:
    """One figure, while it is being recorded."""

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
        self.loose = [obj for obj, part in self.carriers.items() if not part or _may_move(obj, figure.joints[part])]
        self.followed = [*(figure.joints[name] for name in self.parts), *self.loose, figure.root]
        self.frames = range(0) if is_still else timeline.animated_frames(context.scene, self.followed)
        self.now, self.fps = context.scene.frame_current, timeline.frame_rate(context.scene)
        require_size(len(self.frames), 1)
        self.placement = world_now(figure.root)
        self.worlds = np.empty((1 + len(self.frames), len(self.followed), 4, 4))
        self.worlds[0] = [world_now(obj) for obj in self.followed]

    def note(self, frame: int, played: Sequence[Object]) -> None:
        if frame in self.frames:
            self.worlds[1 + frame - self.frames.start] = BulkAccess(played).matrices("matrix_world")

    def finished(self) -> Recording:
        warnings = _check_joints(self.figure, self.worlds[:, : len(self.parts)])
        to_model = np.linalg.inv(self.placement)
        tracks = dict(zip(self.followed, (to_model @ self.worlds).swapaxes(0, 1)))
        skeleton = {bone.name: bone for bone in bone_layout.of_body(self.figure)}
        moves = {name: tracks[self.figure.joints[name]] for name in self.parts}
        size = bone_layout.span(list(skeleton.values()))
        moves[ROOT] = self._travel(skeleton, moves, tracks[self.figure.root], size)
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

    def _travel(
        self, skeleton: Mapping[str, Bone], moves: Mapping[str, ModelMatrices], root: ModelMatrices, size: float
    ) -> ModelMatrices:
        """The root object's own motion, and on top of it the way that the body goes from there."""
        played = slice(1 if self.frames else 0, None)
        to_root, heights, rest_heights = np.linalg.pinv(root[played]), [], []
        for name in self.parts:
            bone = skeleton[name]
            ends = np.array([bone.rest[:, 3], (*bone.tail, 1)]).T
            heights.append((to_root @ moves[name][played])[:, 2] @ np.linalg.solve(bone.rest, ends))
            rest_heights.append(ends[2])
        lowest = np.min(heights, axis=(0, 2)) - np.min(rest_heights)
        way = root_motion(to_root @ moves[self.figure.body.top][played], lowest, size, self.fps)
        if self.frames:
            way = way[[np.clip(self.now - self.frames.start, 0, len(way) - 1), *range(len(way))]]
        return np.asarray(root @ way)


def _carried(figure: Figure, children: Mapping[Object, list[Object]]) -> Iterator[tuple[Object, str | None]]:
    """Everything under the root but other figures, each with the nearest part above it."""
    parts = {figure.joints[name]: name for name in figure.body.parts}
    queue: list[tuple[Object, str | None]] = [(figure.root, None)]
    for obj, part in queue:
        yield obj, part
        queue += [(each, parts.get(each, part)) for each in children.get(obj, ()) if figures.role(each) != figures.ROOT]


def _may_move(obj: Object, joint: Object) -> bool:
    while obj != joint:
        if obj.animation_data or obj.constraints or obj.rigid_body or obj.parent_type != "OBJECT":
            return True
        obj = obj.parent
    return False


def _slips(relative: Matrices, size: float) -> bool:
    return bool(np.ptp(with_lengths_times(relative, 1 / size), axis=0).max() > SLIP)


def _check_joints(figure: Figure, worlds: WorldMatrices) -> list[str]:
    """Refuses a flat joint, and warns of the first sheared one."""
    names, axes = list(figure.body.parts), rot.unit_columns(worlds[..., :3, :3])
    for name, is_flat in zip(names, (np.abs(np.linalg.det(axes)) < 1e-6).any(0)):
        if is_flat:
            raise HumanGLError(f"The {label(name)} has a scale of zero, which a bone cannot pass on")
    shear = np.abs(axes.swapaxes(-1, -2) @ axes - np.eye(3)).max(axis=(0, 2, 3))
    return [_shear_warning(figure, name) for name, amount in zip(names, shear) if amount > SHEAR][:1]


def _shear_warning(figure: Figure, name: str) -> str:
    above = figures.ancestors(figure.joints[name])
    uneven = (obj for obj in above if np.ptp(np.abs(obj.scale[:])) > SHEAR * np.abs(obj.scale[:]).max())
    cause = next((f' by the uneven scale of "{obj.name}"' for obj in uneven), "")
    return f"The {label(name)} is sheared{cause}. Bones in game engines cannot hold that: change the Size instead"
