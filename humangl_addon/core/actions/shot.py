"""Turns the plans of the schedule into clips for the figures and tracks for the props, each when it is asked for."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ..anim.pose import Pose
from ..body.body import Region
from ..body.humanoid import HANDS, HEAD
from ..locomotion import idle
from ..locomotion.stage import Stage
from ..math import rotations as rot
from ..math.arrays import Indices, Matrices, Vectors
from ..math.channels import compose
from ..math.easing import ease
from ..world import boxes
from . import timing
from .actors import Spans
from .handling.prop_motion import PropPhase
from .layers import hand_layer, stack
from .postures import resting
from .progress import Ensemble, Progress
from .script import Gesture, Performance, PropTrack

# A prop that is put down makes up for any error of the hand over this time, so that it rests exactly.
SETTLING_TIME = 0.5  # seconds
# These gestures use one arm, and choose the free one if the other is busy.
ONE_ARM_GESTURES = ("WAVE", "POINT", "REACH")


class Shot:
    def __init__(self, ensemble: Ensemble, warnings: Sequence[tuple[str, int, str]]) -> None:
        """Each of the warnings has a figure's name, the index of its beat, and a text."""
        self.ensemble, self._warnings = ensemble, warnings
        self.spans: Spans = {name: part.spans for name, part in ensemble.parts.items() if not part.error}
        self._gestures, self._base, self._clip = cache(self._read_gestures), cache(self._render), cache(self._finish)

    def performance_of(self, name: str) -> Performance:
        """Raises `BeatError` if one of the figure's beats cannot be done."""
        me = self.ensemble.parts[name]
        if me.error:
            raise me.error
        first, warnings = me.actor.first_frame, dict(me.warnings)
        for _, index, text in (each for each in self._warnings if each[0] == name):
            warnings[index] = ". ".join(filter(None, (warnings.get(index), text)))
        footprints = [*me.actor.first_state.feet, *(each for segment in me.segments for each in segment.footprints)]
        moved = [prop for prop in self.ensemble.props if any(phase.figure == name for phase in self._phases(prop))]
        return Performance(
            self._clip(name, True),
            [(start - first, end - first) for start, end in me.spans],
            [] if me.actor.lead_in and not me.spans else footprints,
            warnings,
            {prop: self._track(prop, True) for prop in moved},
        )

    def differs_from(self, rehearsal: Ensemble) -> bool:
        """Returns whether any figure of the rehearsal has given way here, or is still in another's way."""
        for name, rehearsed in rehearsal.parts.items():
            planned = self.ensemble.parts[name]
            if any(warning[0] == name for warning in self._warnings):
                return True
            if planned is not rehearsed and not np.array_equal(planned.presence.points, rehearsed.presence.points):
                return True
        return False

    def _read_gestures(self, name: str) -> Sequence[Gesture]:
        me = self.ensemble.parts[name]
        return () if me.error else me.actor.gestures(self.spans)

    def _stage(self, me: Progress) -> Stage:
        """The props are left out, because the arms must not avoid what they hold or move."""
        moved = [name for name, motion in self.ensemble.props.items() if motion.phases]
        return self.ensemble.stage_without(me, moved)

    def _render(self, name: str) -> Pose:
        """Returns the figure's clip without its gestures and the keys of its hands."""
        me = self.ensemble.parts[name]
        actor, frame = me.actor, me.frame - me.actor.first_frame
        if actor.lead_in and not actor.beats:
            return actor.lead_in.frames(slice(1, None))
        last = max([frame, *(gesture.last for gesture in self._gestures(name))])
        last = min(last + actor.idle_frames(last), timing.MAX_FRAMES)
        # The idle lasts past the clip's end. It would otherwise fade out there, and so depend on the scene's length.
        timeline = [*me.segments, resting(actor.stage, me.state, max(last - frame, 1) / me.fps + idle.FADE_TIME)]
        return stack.render(
            self._stage(me), timeline, np.arange(max(last, 1) + 1) / me.fps, actor.entry, starts_still=True
        ).clip

    def _finish(self, name: str, with_gestures: bool) -> Pose:
        me, clip = self.ensemble.parts[name], self._base(name)
        stage = self._stage(me)
        if with_gestures:
            gestures = [self._aimed(me, gesture) for gesture in (*me.glances, *self._gestures(name))]
            clip = stack.with_gestures(stage, clip, gestures)
        return hand_layer.apply(stage, clip, me.hand_keys, me.actor.first_frame)

    def _aimed(self, me: Progress, gesture: Gesture) -> Gesture:
        frames = me.actor.first_frame + np.arange(gesture.first, gesture.last + 1)
        busy = [hand_layer.is_busy(keys, frames[0], frames[-1]) for keys in me.hand_keys]
        if gesture.kind in ONE_ARM_GESTURES and gesture.region is None and sum(busy) == 1:
            gesture = replace(gesture, region=Region.RIGHT_ARM if busy[0] else Region.LEFT_ARM)
        return (
            replace(gesture, target=me.actor.local(self._places_of(gesture.subject, frames)))
            if gesture.subject
            else gesture
        )

    def _places_of(self, subject: str, frames: Indices) -> Vectors:
        """Returns a figure's face or a prop's middle. Gestures are left out, since two may aim at each other."""
        if other := self.ensemble.parts.get(subject):
            skeleton, clip = other.performer.skeleton, self._on(other, self._base(subject), frames)
            return other.actor.shared((skeleton.joint(clip, HEAD) @ skeleton.box(HEAD))[:, :3, 3])
        first, displacements = self._track(subject, False)
        middle = boxes.around(self.ensemble.props[subject].prop.triangles.reshape(-1, 3)).mean(0)
        return rot.transform(displacements[np.clip(frames - first, 0, len(displacements) - 1)], (*middle, 1))[:, :3]

    def _phases(self, name: str) -> list[PropPhase]:
        """Returns the prop's phases in the order of time, with those in which a seated figure slides it."""
        phases = list(self.ensemble.props[name].phases)
        for me in self.ensemble.parts.values() if phases else ():
            ends = me.actor.first_frame + me.fps * np.cumsum([0, *(segment.seconds for segment in me.segments)])
            for number in (number for number, segment in enumerate(me.segments) if segment.drags == name):
                phases.append(PropPhase(int(np.ceil(ends[number])), int(ends[number + 1]), me.name))
        return sorted(phases, key=lambda phase: phase.first)

    def _track(self, name: str, with_gestures: bool) -> PropTrack:
        phases = self._phases(name)
        first, pieces = phases[0].first if phases else 0, [np.eye(4)[None]]
        frame = first
        for phase in phases:
            me, start = self.ensemble.parts[phase.figure], pieces[-1][-1]
            last = me.actor.first_frame + self._base(me.name).frame_count - 1 if phase.last is None else phase.last
            frames = np.arange(max(phase.first, frame), max(last, frame) + 1)
            moved = phase.path(frames) if phase.path else self._carried(me, phase, frames, start, with_gestures)
            pieces += [np.tile(start, (frames[0] - frame + 1, 1, 1))[1:], moved[1:]]
            pieces, frame = [piece for piece in pieces if len(piece)], int(frames[-1])
        return PropTrack(first, np.concatenate(pieces))

    def _carried(
        self, me: Progress, phase: PropPhase, frames: Indices, start: Matrices, with_gestures: bool
    ) -> Matrices:
        """Returns the displacements of a prop that follows a hand or the hips, from the displacement `start` on."""
        clip = self._on(me, self._clip(me.name, with_gestures), frames)
        if phase.side is None:
            carrier = compose(clip.shift * (1, 1, 0), rot.IDENTITY, np.ones(3))
        else:
            skeleton, hand = me.performer.skeleton, HANDS[phase.side]
            carrier = compose(skeleton.joint(clip, hand)[:, :3, 3], skeleton.orientation(clip, hand), np.ones(3))
        moved = me.actor.shared_move(carrier @ np.linalg.inv(carrier[0])) @ start
        if phase.resting is None:
            return np.asarray(moved)
        shares = ease(frames, max(frames[-1] - SETTLING_TIME * me.fps, frames[0] - rot.TINY), frames[-1])
        return np.asarray(moved + shares[:, None, None] * (phase.resting - moved[-1]))

    @staticmethod
    def _on(me: Progress, clip: Pose, frames: Indices) -> Pose:
        return clip.frames(np.clip(frames - me.actor.first_frame, 0, clip.frame_count - 1))
