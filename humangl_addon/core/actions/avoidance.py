"""Keeps figures out of each other. A figure gives way to those that were planned before it, by a pause or a detour."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from ..errors import HumanGLError
from ..locomotion.segments import total_seconds
from ..math import rotations as rot
from ..math.arrays import ModelVectors, Scalars, Signal, Vectors
from ..world.changed_world import pillar
from . import presence
from .drafting import Draft
from .presence import Presence, sample_step
from .progress import Ensemble, Progress

# The discs are larger than the body, so this much overlap is no contact.
MAX_OVERLAP = 0.02  # metres
# If nothing is clear, a pause counts as good if it overlaps only this much more than the best one.
OVERLAP_SLACK = 0.02  # metres
MAX_RESTING_OVERLAP = 0.08  # metres
# A figure would rather pause this long than go around somebody.
SHORT_PAUSE = 1.25  # seconds
MAX_PAUSE = 40  # seconds
# A figure is expected to stay in its place for this much longer than it did in the pass before. Each pass adds more.
STAY_MARGIN = 0.5  # seconds
# A figure does not plan to stand where another will still be after this time.
LONG_STAY = 6.0  # seconds
# A timed beat changes its speed when it starts later, so its pause is chosen again this often.
MAX_RETIMINGS = 4
# A detour goes around where the other figure is, from this long before the contact to this long after it.
BLOCKED_TIME = (0.6, 0.6)  # seconds
# A way may come nearer to a pillar than the figure's discs allow, so each pillar is wider than its disc.
# Each further try for a detour takes the next of these margins.
PILLAR_MARGINS = (0.45, 0.45, 0.8, 0.8, 1.3)  # outer radii
PILLAR_HALF_HEIGHT = 1.3  # metres
# Two figures whose hips start nearer than this were put in one place on purpose, and do not avoid each other.
SAME_START = 0.5  # share of their two outer radii

# It gets pillars to go around, and a pause in frames.
Attempt = Callable[[Sequence[ModelVectors], int], Draft]


class Meeting(NamedTuple):
    """Two figures, or a figure and a door, that are inside each other."""

    depth: float
    sample: int
    figure: Progress
    other: str
    # The two are still inside each other when both have finished.
    is_lasting: bool
    # The sum of the depths on all samples. It falls when any one of several overlaps is avoided.
    total: float


class _Other(NamedTuple):
    presence: Presence
    # Nothing is known about it after this sample.
    leaves: float = np.inf


class _Option(NamedTuple):
    draft: Draft
    overlap: float


def clear_draft(ensemble: Ensemble, me: Progress, attempt: Attempt) -> tuple[Draft, bool]:
    """Returns the draft that keeps clear of the others best, and whether it does keep clear."""
    direct = attempt((), 0)
    if ensemble.forecast is None:
        return direct, True
    traffic = _Traffic(ensemble, me)
    best = traffic.with_pause(attempt, (), direct, SHORT_PAUSE)
    if best.overlap <= MAX_OVERLAP:
        return best.draft, True
    options = [traffic.with_pause(attempt, (), direct, MAX_PAUSE), *traffic.detours(attempt, direct)]

    def cost(option: _Option) -> tuple[float, bool, float]:
        falls_short = rot.length(option.draft.end_state.place - direct.end_state.place) > traffic.radius
        return max(round(option.overlap, 2), MAX_OVERLAP), bool(falls_short), total_seconds(option.draft.segments)

    best = min(options, key=cost)
    return best.draft, best.overlap <= MAX_OVERLAP


def standing_figures(ensemble: Ensemble, me: Progress, partner: Progress | None = None) -> list[ModelVectors]:
    """Returns pillars for those who will stay where they are for some time, so that no place beside them is chosen."""
    return (
        _Traffic(ensemble, me).pillars_of_those_who_stay(partner.name if partner else "") if ensemble.forecast else []
    )


def meetings(ensemble: Ensemble) -> list[Meeting]:
    """Returns the deepest overlap of each pair that has one. The figure that it names is the one that moves there."""
    parts, found = [part for part in ensemble.parts.values() if not part.error], []
    pairs: list[tuple[Progress, Progress | Presence]] = list(combinations(parts, 2))
    pairs += product(parts, ensemble.bystanders)
    pairs += [(me, door) for me in parts for door in _doors(ensemble, me)]
    for me, partner in pairs:
        own, other = me.presence, partner.presence if isinstance(partner, Progress) else partner
        own = own.over(min(own.first, other.first), max(own.last, other.last))
        if _start_together(own, other):
            continue
        rows, _, depths = _overlaps_after_start(own, _Other(other), 1)
        if depths.max(initial=0) > MAX_OVERLAP + OVERLAP_SLACK:
            sample = own.first + int(rows[depths > depths.max() - OVERLAP_SLACK][0])
            is_lasting = bool(depths[rows == len(own.points) - 1].max(initial=0) > MAX_RESTING_OVERLAP)
            total = float(np.maximum(depths - MAX_OVERLAP, 0).sum())
            meeting = Meeting(float(depths.max()), sample, me, other.name, is_lasting, total)
            if isinstance(partner, Progress) and _speed(other, sample) > _speed(own, sample):
                meeting = meeting._replace(figure=partner, other=me.name)
            found.append(meeting)
    return found


class _Traffic:
    """Everything that one figure's next motion must keep clear of."""

    def __init__(self, ensemble: Ensemble, me: Progress) -> None:
        self._ensemble, self._me, self._step = ensemble, me, sample_step(me.fps)
        self.radius = me.presence.outer_radius
        figures = (part for part in ensemble.parts.values() if part is not me and not part.error)
        others = [_Other(part.presence, self._leaves(part, part.presence)) for part in figures]
        others += map(_Other, [*ensemble.bystanders, *_doors(ensemble, me)])
        self._others = [other for other in others if not _start_together(me.presence, other.presence)]
        self._presences: dict[int, tuple[Draft, Presence]] = {}

    def with_pause(self, attempt: Attempt, pillars: Sequence[ModelVectors], draft: Draft, limit: float) -> _Option:
        """Returns the draft with the pause before it that overlaps least, up to `limit` seconds."""
        best, pause = _Option(draft, float(self._overlap_by_delay(draft, 1)[0])), 0
        for _ in range(0 if self._me.state.stride else MAX_RETIMINGS):
            if best.overlap <= MAX_OVERLAP:
                break
            overlaps = self._overlap_by_delay(draft, max(self._samples_in(limit) - pause // self._step, 0) + 1)
            is_good = overlaps <= (MAX_OVERLAP if overlaps.min() <= MAX_OVERLAP else overlaps.min() + OVERLAP_SLACK)
            if is_good[0]:
                break
            pause += int(is_good.argmax()) * self._step
            try:
                draft = attempt(pillars, pause)
            except HumanGLError:
                break
            best = min(best, _Option(draft, float(self._overlap_by_delay(draft, 1)[0])), key=lambda each: each.overlap)
        return best

    def detours(self, attempt: Attempt, draft: Draft) -> Iterator[_Option]:
        """Yields ways around more and more of the places where the others are in the way."""
        pillars: list[ModelVectors] = []
        for margin in PILLAR_MARGINS:
            known = {each.tobytes() for each in pillars}
            if not (new := [each for each in self._pillars_at_contacts(draft, margin) if each.tobytes() not in known]):
                continue
            pillars += new
            try:
                draft = attempt(pillars, 0)
            except HumanGLError:
                return
            option = self.with_pause(attempt, pillars, draft, SHORT_PAUSE)
            if option.overlap <= MAX_OVERLAP:
                yield option
                return
            yield self.with_pause(attempt, pillars, draft, MAX_PAUSE)

    def pillars_of_those_who_stay(self, partner: str) -> list[ModelVectors]:
        until = self._me.frame // self._step + self._samples_in(LONG_STAY)
        staying = [other.presence for other in self._others if other.leaves > until and other.presence.name != partner]
        return [
            each for other in staying for each in self._pillars(other.points[-1], other.radii, other.points[-1, 0, 2])
        ]

    def _overlap_by_delay(self, draft: Draft, count: int) -> Signal:
        own, worst = self._presence_of(draft), np.zeros(count)
        for other in self._others:
            rows, delays, depths = _overlaps_after_start(own, other, count)
            np.maximum.at(worst, delays, depths)
            # During the pause, the figure stays where it starts.
            at_the_start = np.zeros(count)
            at_the_start[delays[rows == 0]] = depths[rows == 0]
            worst = np.maximum(worst, np.maximum.accumulate(at_the_start))
        return worst

    def _pillars_at_contacts(self, draft: Draft, margin: float) -> list[ModelVectors]:
        """Returns pillars where the draft first meets each of the others, and where it is deepest in each."""
        own, pillars = self._presence_of(draft), []
        for other in self._others:
            rows, _, depths = _overlaps_after_start(own, other, 1)
            if depths.max(initial=0) > MAX_OVERLAP:
                for row in {rows[depths > MAX_OVERLAP][0], rows[depths.argmax()]}:
                    pillars += self._pillars_around(other.presence, own.first + int(row), margin)
        return list({each.tobytes(): each for each in pillars}.values())

    def _pillars_around(self, blocker: Presence, sample: int, margin: float) -> list[ModelVectors]:
        before, after = map(self._samples_in, BLOCKED_TIME)
        passing = blocker.at(np.arange(sample - before, sample + after + 1))[:, 0]
        travel = np.cumsum(rot.length(np.diff(passing, axis=0, prepend=passing[:1]))) // blocker.outer_radius
        centres = np.concatenate([passing[np.diff(travel, prepend=-1) > 0], blocker.at(sample)])
        radii = np.append(np.full(len(centres) - len(blocker.radii), blocker.outer_radius), blocker.radii)
        return self._pillars(centres, radii, blocker.at(sample)[0, 2], margin)

    def _pillars(
        self, centres: Vectors, radii: Scalars, level: float, margin: float = PILLAR_MARGINS[0]
    ) -> list[ModelVectors]:
        # A pillar must leave the figure room to start in.
        room = rot.length((centres - self._me.actor.shared(self._me.state.place))[:, :2]) - self.radius
        radii = np.minimum(radii + margin * self.radius, room)
        places = self._me.actor.local(centres * (1, 1, 0) + level * rot.Z)
        return [
            pillar(place, radius, PILLAR_HALF_HEIGHT) for place, radius in zip(places, radii.tolist()) if radius > 0
        ]

    def _presence_of(self, draft: Draft) -> Presence:
        """Returns the draft's presence, and then the time for which the figure is expected to stay at its end."""
        if id(draft) not in self._presences:
            own = self._me.sampler(draft.segments, self._me.frame)()
            busy_until = max([own.last, *(other.presence.last for other in self._others)])
            self._presences[id(draft)] = draft, own.over(own.first, int(min(self._leaves(self._me, own), busy_until)))
        return self._presences[id(draft)][1]

    def _leaves(self, part: Progress, planned: Presence) -> float:
        """Returns the sample on which the figure is expected to have left the place where `planned` ends."""
        assert self._ensemble.forecast
        earlier = self._ensemble.forecast.parts[part.name]
        if self._waits_for_me(part) or part.is_done or len(earlier.spans) <= len(part.spans):
            return np.inf
        start = earlier.spans[len(part.spans)][0]
        lateness = max(part.beat_start - start, 0) // self._step
        leaves = earlier.presence.leaving_sample(planned.points[-1, 0], start // self._step) + lateness
        margin = self._samples_in(STAY_MARGIN * self._ensemble.pass_number**2)
        return max(leaves, planned.last + self._samples_in(STAY_MARGIN)) + margin

    def _waits_for_me(self, part: Progress) -> bool:
        beat = None if part.is_done else part.beat
        return bool(beat and beat.figure == self._me.name and beat.cue is not None and beat.cue >= len(self._me.spans))

    def _samples_in(self, seconds: float) -> int:
        return round(seconds * self._me.fps / self._step)


def _doors(ensemble: Ensemble, me: Progress) -> list[Presence]:
    """Returns the doors that other figures open. One that is not planned yet is taken from the forecast."""
    motions = (ensemble.forecast.props if ensemble.forecast else {}) | {
        name: motion for name, motion in ensemble.props.items() if motion.door
    }
    return [motion.door for motion in motions.values() if motion.door and motion.opener != me.name]


def _overlaps_after_start(own: Presence, other: _Other, delay_count: int) -> tuple[Signal, Signal, Signal]:
    """Works like `near_pairs`. A figure that starts too near to the other may leave, if it comes no nearer."""
    rows, delays, depths = presence.near_pairs(own, other.presence, delay_count, other.leaves)
    at_the_start = depths[(rows == 0) & (delays == 0)].max(initial=0)
    has_left = np.maximum.accumulate(rot.length(own.points[:, 0] - own.points[0, 0]) > 2 * own.outer_radius)
    return rows, delays, depths - at_the_start * ~has_left[rows]


def _start_together(own: Presence, other: Presence) -> bool:
    return bool(
        rot.length(own.points[0, 0] - other.points[0, 0]) < SAME_START * (own.outer_radius + other.outer_radius)
    )


def _speed(each: Presence, sample: int) -> float:
    """Returns how far the hips have come in the last second."""
    return float(rot.length(each.at(sample)[0] - each.at(sample - presence.SAMPLE_RATE)[0]))
