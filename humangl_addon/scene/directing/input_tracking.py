"""Keeps one directed figure up to date with its inputs. It keeps the motion, restores an earlier one, or bakes anew."""

from collections.abc import Container
from dataclasses import replace

from bpy.types import Object

from ...core.actions.script import PROP_KINDS
from ...core.errors import HumanGLError
from ..figure import joint_sockets
from ..figure.figures import Figure, data
from ..keying import beat_strips
from ..pose import bake_checks
from . import bake_record, beat_baking, idling, key_snapshots, missing_inputs
from .bake_inputs import Inputs
from .bake_record import BakeRecord
from .figure_ground import FigureGround
from .scheduling import Scheduler
from .undo_history import BakeState, History


class InputReading:
    """What a bake reads now: the figure's beats, joints and placement, and the set around it."""

    def __init__(self, scheduler: Scheduler, figure: Figure) -> None:
        self.scheduler, self.casting, self.figure, self.root = scheduler, scheduler.casting, figure, figure.root
        self.scene_set, self.scene = self.casting.scene_set, self.casting.scene
        self.ground = FigureGround(self.scene_set, figure.root, data(figure.root).start_frame)
        self._by_space: dict[bytes, Inputs] = {}

    @property
    def direction(self) -> str:
        return self.casting.direction_of(self.root)

    def inputs_for(self, record: BakeRecord) -> Inputs:
        """The digests are read each time, because the bakes of other figures can change who is near."""
        if (space := record.searched_space.tobytes()) not in self._by_space:
            self._by_space[space] = Inputs.read(self.ground, record.searched_space, self.casting.door_pieces)
        return replace(self._by_space[space], direction=self.direction, company=self.casting.company_of(self.root))

    def missing_input(self, record: BakeRecord) -> str:
        return missing_inputs.cause(self.scene_set, self.root, record)

    def matches_state(self, state: BakeState) -> bool:
        return self.matches_alone(state) and state.inputs.company == self.casting.company_of(self.root)

    def matches_alone(self, state: BakeState) -> bool:
        """Returns whether all the inputs match, except perhaps the figures that only come near."""
        if (state.bake_count, state.inputs.direction) != (data(self.root).bake_count, self.direction):
            return False
        has_same_set = state.inputs.matches(self.inputs_for(state.record))
        return has_same_set and state.missing_input == self.missing_input(state.record)

    def state(self, record: BakeRecord, missing_input: str = "") -> BakeState:
        results, absent = key_snapshots.results_of(self.root), self.ground.absent_near(record.searched_space)
        inputs, bake_count = self.inputs_for(record), data(self.root).bake_count
        targets = [row.target for row in data(self.root).beats if row.kind in (*PROP_KINDS, "SIT") and row.target]
        props = key_snapshots.keys_of_props({*targets, *bake_record.objects_named(record.props)})
        sketch = self.casting.sketch_of(self.root)
        return BakeState(
            inputs, record, missing_input, bake_count, results, absent, {inputs.switched_off}, sketch, props
        )

    def stored_record(self) -> BakeRecord:
        return bake_record.stored_on(self.root) or BakeRecord.guessed(self.scene_set, self.root)


class Tracker:
    """Tracks one figure's inputs over time. It holds no Blender data, so it stays valid after an undo."""

    def __init__(self, reading: InputReading) -> None:
        """The motion that the figure has now is assumed to match its inputs."""
        self.history = History(self._current_state(reading, reading.stored_record()))
        self._scene, self._scene_end = reading.scene.session_uid, reading.scene.frame_end
        # A figure that is first seen with `auto_perform` off may have missed earlier edits.
        self.may_be_behind = not data(reading.root).auto_perform

    @property
    def state(self) -> BakeState:
        return self.history.current

    def follow(self, reading: InputReading, is_undo: bool, in_undo_step: bool) -> bool:
        """Keeps, restores or bakes the motion to match the reading. Returns whether the motion may have changed."""
        history, has_other_scene = self.history, self._scene != reading.scene.session_uid
        self._scene = reading.scene.session_uid
        # Switching scenes changes the set, but is not an edit. The exception is a bake that waits for a missing input.
        if has_other_scene and not is_undo and not self.state.missing_input:
            self._scene_end = reading.scene.frame_end
            history.copy_keys(reading.figure)
            history.add(replace(self._current_state(reading, self.state.record), keys=self.state.keys))
            return False
        has_grown, self._scene_end = reading.scene.frame_end > self._scene_end, reading.scene.frame_end
        if has_grown and not is_undo and idling.is_too_brief(reading.figure, reading.scene):
            self.bake(reading, in_undo_step)
            return True
        known = self._known_state(reading, is_undo)
        if known is self.state and not is_undo:
            known.seen_switched_off.add(reading.ground.switched_off)
            known.inputs = reading.inputs_for(known.record)
            return False
        # A new edit can also lead back to a known state. That motion is valid only if the same objects are ground.
        is_going_back = is_undo or self.state.is_mid_drag
        if known and (is_going_back or known.absent == reading.ground.absent_near(known.record.searched_space)):
            history.return_to(known, reading.figure, reading.scene_set.moved_props, is_undo)
        elif is_undo or not self._keep_clear_motion(reading):
            self.bake(reading, in_undo_step, is_forced=is_undo)
        return True

    def bake(
        self,
        reading: InputReading,
        in_undo_step: bool,
        is_forced: bool = True,
        skips_missing: bool = False,
        together: Container[Object] = (),
    ) -> None:
        """Bakes the figure. Unless `is_forced`, the bake is skipped if the stored keys came from the same inputs.

        The figures in `together` are baked now too, even if they are locked.
        """
        figure, stored, record = reading.figure, data(reading.root), self.state.record
        self.history.copy_keys(figure)
        self._scene = reading.scene.session_uid
        stored.bake_count += in_undo_step
        missing_input = "" if skips_missing else reading.missing_input(record)
        obstacle = missing_input or _locked_partner(reading, together)
        if obstacle := obstacle or ("" if in_undo_step else _why_not_automatic(figure)):
            stored.direction_error = obstacle
        elif not is_forced and stored.performed == reading.inputs_for(record).digest():
            beat_baking.clear_errors(reading.root)
        else:
            record = beat_baking.perform(reading.scheduler, figure, record, in_undo_step)
            # The bake has tied new gestures to their beats.
            reading.casting.forget_digests([reading.root])
            if not stored.direction_error and beat_baking.is_directed(reading.root):
                stored.performed = reading.inputs_for(record).digest()
        self.history.add(reading.state(record, reading.missing_input(record) if skips_missing else missing_input))
        if not in_undo_step:
            self.history.copy_keys(figure)

    def recall_sketch(self, reading: InputReading) -> bool:
        """Brings back the sketch that belongs to the figure's present inputs. Returns whether there is one."""
        known = next(filter(reading.matches_alone, self.history.most_recent_first()), None)
        if known:
            reading.casting.set_sketch(reading.root, known.sketch)
        return known is not None

    def _keep_clear_motion(self, reading: InputReading) -> bool:
        """Keeps the keys if only the figures nearby have changed, and they make no difference."""
        is_same_alone = reading.matches_alone(self.state) and not self.state.missing_input
        record = is_same_alone and beat_baking.keep_clear_motion(reading.scheduler, reading.figure, self.state.record)
        if not record:
            return False
        self.history.copy_keys(reading.figure)
        data(reading.root).performed = reading.inputs_for(record).digest()
        self.history.add(replace(reading.state(record), keys=self.state.keys))
        return True

    def _known_state(self, reading: InputReading, is_undo: bool) -> BakeState | None:
        """Returns the most recent state that matches the reading.

        The bake that follows the return of a missing input may no longer use that input. Its state then also matches
        when an undo takes the input away again, but that undo leads back to the state that was waiting.
        """
        matching = filter(reading.matches_state, self.history.most_recent_first())
        known = next(matching, None)
        if known and is_undo and reading.ground.switched_off not in known.seen_switched_off:
            return known if known.missing_input else next((each for each in matching if each.missing_input), known)
        return known

    @staticmethod
    def _current_state(reading: InputReading, record: BakeRecord) -> BakeState:
        if missing_input := reading.missing_input(record):
            data(reading.root).direction_error = missing_input
        return reading.state(record, missing_input)


def is_trackable(root: Object) -> bool:
    """Returns whether the figure is directed and local. A linked or overridden one is directed in its own file."""
    return beat_baking.is_directed(root) and not (root.library or root.override_library)


def _locked_partner(reading: InputReading, together: Container[Object]) -> str:
    """A figure keeps its motion while a partner cannot follow, or their hands and their prop would miss each other."""
    locked = (each for each in reading.casting.partners_of(reading.root) if not data(each).auto_perform)
    name = next((each.name for each in locked if each not in together), None)
    return (
        f'"{name}" shares a beat or a prop, and is locked: unlock it, or select both and press Perform' if name else ""
    )


def _why_not_automatic(figure: Figure) -> str:
    """Returns why the figure cannot be baked automatically, or an empty string if it can.

    An automatic bake may rewrite only the keys in our own strips.
    """
    try:
        figure.require_whole()
        bake_checks.require_no_nla_tweak(figure)
    except HumanGLError as error:
        return str(error)
    if not joint_sockets.joints_are_in_sockets(figure):
        return "The figure's joints have been moved out of their sockets: press Perform"
    if not all(map(beat_strips.can_rewrite, figure.joints.values())):
        return f'The "{beat_strips.TRACK}" strips are missing, or something else uses their actions: press Perform'
    return ""
