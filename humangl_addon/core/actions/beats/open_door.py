"""The Open beat: the figure takes a door by its handle side, swings it about its origin, and goes through."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from ...errors import HumanGLError
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import Angles, Indices, Matrices, ModelMatrices, ModelVectors
from ...math.channels import compose
from ...math.easing import monotone_spline
from ...math.headings import forwards, heading_of, leftwards
from ...world.dead_ends import NoWay
from ...world.marks import Mark
from .. import going
from ..handling import handles
from ..handling.reaching import ReachFrames
from ..presence import Presence, sample_step
from ..progress import Ensemble, Progress
from ..script import Arrival, Beat

# The origin is at the hinge if the door reaches no further than this behind it.
MAX_HINGE_INSET = 0.3  # door widths
MIN_DOOR_WIDTH = 0.3  # metres
OPENING_ANGLES = np.radians(np.arange(20, 91, 5))
MIN_OPENING = np.radians(65)
# A figure pulls the door only if it cannot push it this far.
EASY_OPENING = np.radians(79)
# Rays along the open door look for obstacles at these heights, from this far out from the hinge.
FEELER_HEIGHTS = np.array([0.15, 0.4, 0.8])  # door heights
FEELER_START = 0.35  # door widths
HANDLE_PLACE = 0.88  # door widths from the hinge
HANDLE_HEIGHT = 1.2  # leg lengths
# The palm stays this far from the door, which leaves room for the fingers.
HANDLE_GAP = 0.1  # leg lengths
# The hand moves the handle this far in this time. The door then swings on by itself.
HANDLE_TRAVEL = 0.17  # leg lengths
HANDLING_TIME = 0.6  # seconds
SWING_TIME = 1.0  # seconds
# A figure that pushes stands this far in front of the door, and this far from the handle towards the hinge.
PUSHING_OFFSETS = ((0.45, -0.26), (0.56, -0.3), (0.5, 0.0))  # leg lengths
# A figure that pulls stands beyond the door's edge, where the swing misses it.
PULLING_OFFSETS = ((0.48, 0.42), (0.42, 0.5), (0.62, 0.36))  # leg lengths
# The figure goes this far beyond the door's frame, or beyond a door that it has pushed open.
PASSING_DISTANCE = 0.6  # leg lengths
PASSING_TIME = 2.6  # seconds
# Other figures keep clear of this many discs along the door.
DISC_COUNT = 6
DISC_RADIUS = 0.05  # metres


@dataclass(frozen=True)
class _Door:
    """The closed door. A positive angle turns it towards its `normal`."""

    name: str
    pieces: frozenset[str]
    # It is at the height of the door's lower edge.
    hinge: ModelVectors
    along: ModelVectors
    width: float
    height: float

    @property
    def normal(self) -> ModelVectors:
        return rot.cross(rot.Z, self.along)

    def swung(self, angles: Angles) -> ModelMatrices:
        turns = rot.about(rot.Z, angles)
        return compose(self.hinge - rot.rotate(turns, self.hinge), turns, np.ones(3))


def direct(ensemble: Ensemble, me: Progress) -> None:
    door, motion = _measured(ensemble, me), ensemble.props[me.beat.prop]
    side = 1 if (me.state.place - door.hinge) @ door.normal > 0 else -1
    if motion.door is None:
        try:
            _open(ensemble, me, door, side)
        except NoWay as failure:
            # The way to the door may lead around to its other side.
            try:
                _open(ensemble, me, door, side := -side)
            except NoWay:
                raise failure from None
    is_ahead = side * (me.actor.local_move(motion.displacement)[:3, :3] @ door.along) @ door.normal < 0
    distance = PASSING_DISTANCE * me.performer.leg_length + 0.6 * door.width * is_ahead
    beyond = door.hinge + 0.55 * door.width * door.along - side * distance * door.normal
    going.finish_beat(ensemble, me, Beat("WALK", Mark(door.name, beyond[None]), until=me.deadline))


def _measured(ensemble: Ensemble, me: Progress) -> _Door:
    prop = ensemble.props[me.beat.prop].prop
    points, origin = me.actor.local(prop.triangles.reshape(-1, 3)), me.actor.local(prop.origin)
    directions = forwards(np.radians(np.arange(180)))
    along = rot.cross(directions[np.argmin([np.ptp(points @ each) for each in directions])], rot.Z)
    reaches = (points - origin) @ along
    along, reaches = (along, reaches) if reaches.max() > -reaches.min() else (-along, -reaches)
    if reaches.max() < MIN_DOOR_WIDTH or -reaches.min() > MAX_HINGE_INSET * reaches.max():
        raise HumanGLError(f'"{prop.name}" must be a door with its origin on the hinge: move its origin to one edge')
    hinge = np.append(origin[:2], points[:, 2].min())
    return _Door(prop.name, prop.pieces, hinge, along, float(reaches.max()), float(np.ptp(points[:, 2])))


def _open(ensemble: Ensemble, me: Progress, door: _Door, side: int) -> None:
    """Opens the door from the side to which `side` times its normal points. The figure pushes if there is room."""
    stage, leg, outwards = ensemble.stage_without(me, [door.name]), me.performer.leg_length, side * door.normal
    (pushed, obstacle), (pulled, _) = (_widest_angle(stage, door, sign) for sign in (-side, side))
    if max(pushed, pulled) < MIN_OPENING:
        raise HumanGLError(f'"{door.name}" cannot swing open: "{obstacle}" is in the way. Move it')
    pushes = pushed >= min(pulled, EASY_OPENING)
    handle = door.hinge + HANDLE_PLACE * door.width * door.along + min(HANDLE_HEIGHT * leg, 0.8 * door.height) * rot.Z
    thickness = (
        door.width
        - ensemble.stage_of(me)
        .world.raycast((handle + door.width * outwards)[None], -outwards, door.width, door.pieces)
        .distances[0]
    )
    surface = handle + max(thickness, 0) * outwards
    arrivals, facing = [], float(heading_of(-outwards))
    for ahead, aside in PUSHING_OFFSETS if pushes else PULLING_OFFSETS:
        place = np.append((surface + leg * (ahead * outwards + aside * door.along))[:2], door.hinge[2])
        place[2] = stage.world.heights(place, leg)
        arrivals.append(Arrival(place, facing if pushes else float(heading_of(surface - place))))
    hand = handles.free_side(me, int((door.along @ leftwards(facing) > 0) != pushes), door.name)
    frames = ReachFrames.of(me, 0, HANDLING_TIME)
    going.approach(
        ensemble, me, door.name, arrivals, going.before_deadline(me, frames.end + me.frames_in(PASSING_TIME))
    )

    frames = ReachFrames.of(me, me.frame, HANDLING_TIME)
    knots = np.array([frames.touch, frames.leave, frames.leave + max(me.frames_in(SWING_TIME), 1)])
    angles = np.array([0, HANDLE_TRAVEL * leg / (HANDLE_PLACE * door.width), pushed if pushes else pulled]) * (
        -side if pushes else side
    )

    def path(numbers: Indices) -> ModelMatrices:
        return door.swung(monotone_spline(np.clip(numbers, knots[0], knots[-1]), knots, angles))

    def shared_path(numbers: Indices) -> Matrices:
        return me.actor.shared_move(path(numbers))

    handles.move(stage, me, hand, surface + HANDLE_GAP * leg * outwards, path, frames, door.name, "Cup")
    motion, step = ensemble.props[door.name], sample_step(me.fps)
    motion.move(int(knots[0]), int(knots[-1]), me.name, shared_path)
    samples = np.arange(knots[0] // step, ceil(knots[-1] / step) + 1)
    discs = np.array(
        [
            (*door.hinge + share * door.width * door.along + leg * rot.Z, 1)
            for share in np.linspace(0.95, 0.2, DISC_COUNT)
        ]
    )
    points = me.actor.shared(rot.transform(path(samples * step)[:, None], discs)[..., :3])
    motion.door, motion.opener = (
        Presence(door.name, int(samples[0]), points, np.full(DISC_COUNT, DISC_RADIUS), 0.0 * samples),
        me.name,
    )


def _widest_angle(stage: Stage, door: _Door, sign: int) -> tuple[float, str]:
    """Returns how far the door can open in one direction, and the name of what stops it."""
    leaves = door.width * rot.rotate(rot.about(rot.Z, sign * OPENING_ANGLES), door.along)
    origins = door.hinge + FEELER_START * leaves[:, None] + np.outer(FEELER_HEIGHTS * door.height, rot.Z)
    hits = stage.world.raycast(origins.reshape(-1, 3), leaves.repeat(len(FEELER_HEIGHTS), 0), 1 - FEELER_START)
    for ray in np.flatnonzero(np.isfinite(hits.distances))[:1]:
        return float(np.append(0, OPENING_ANGLES)[ray // len(FEELER_HEIGHTS)]), hits.names[ray]
    return float(OPENING_ANGLES[-1]), ""
