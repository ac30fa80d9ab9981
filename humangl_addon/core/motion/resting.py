"""Staying as it is, and getting up from that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import tau

import numpy as np

from ..body.humanoid import ARMS, CHEST, HEAD, NECK, SPINE
from ..math import rotations as rot
from ..math.arrays import Seconds
from ..math.easing import ease
from ..pose.humanoid_poses import from_degrees
from ..pose.pose import Pose
from ..pose.two_bone_ik import arms
from . import footing, standing
from .bridging import carried_to
from .moves import AT_EASE, Move, Stage, State
from .script import Mark


@dataclass(frozen=True)
class Rest:
    """A posture that is left by the way that it was come to."""

    stage: Stage
    pose: Pose
    way_down: Sequence[Move]
    seat: Mark | None = None
    fidgets: bool = True
    # For a pose that is held on a seat: how it sat before.
    under: "Rest | None" = None

    def held(self, seconds: float) -> Move:
        """It breathes and looks about, and its hands stay where they lie."""
        mover = self.stage.mover

        def at(times: Seconds) -> Pose:
            amount = self.fidgets * ease(times, 0, standing.WAKING) * ease(seconds - times, 0, standing.WAKING)
            degrees = standing.fidget(mover, tau * times * mover.tempo / standing.IDLE_PERIOD, amount)[2]
            moving = [bone for bone in (SPINE, CHEST, NECK, HEAD) if bone in self.pose.body.parts]
            now, usual = from_degrees(degrees), from_degrees(dict.fromkeys(moving, (0, 0, 0)) | AT_EASE)
            pose = self.pose.changed(
                {bone: rot.multiply(self.pose.rotation(bone), rot.inverse(usual[bone]), now[bone]) for bone in moving}
            ).moved(np.zeros((len(times), 3)))
            if not self.fidgets:
                return pose
            for arm in arms(mover.skeleton):
                pose = carried_to(arm, pose, arm.position(self.pose), mover.skeleton.orientation(self.pose, arm.last))
            return pose.clamped([*moving, *(bone for arm in ARMS for bone in arm.bones)])

        return Move(seconds, at)

    def rising(self) -> list[Move]:
        return [_backwards(move) for move in reversed(self.way_down)]


def resting(stage: Stage, state: State, seconds: float) -> Move:
    return state.posture.held(seconds) if state.posture else standing.waiting(stage, state, seconds)


def on_its_feet(state: State) -> tuple[list[Move], State]:
    if state.posture is None:
        return [], state
    return state.posture.rising(), State(state.feet, beside=state.posture.seat)


def at_ease(stage: Stage, state: State) -> Pose:
    return footing.solve(stage.mover.legs, stage.standing(state, 1)).frames(0)


def _backwards(move: Move) -> Move:
    return replace(move, at=lambda times: move.at(move.seconds - times), footprints=())
