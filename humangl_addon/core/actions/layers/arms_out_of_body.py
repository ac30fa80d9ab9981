"""Keeps the arms that a gesture moves out of the figure's own body."""

import numpy as np

from ...anim.pose import Pose
from ...body.humanoid import ARMS
from ...ik.linkage import Linkage
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import Signal
from ...math.easing import ease
from ...math.signals import blurred
from ...pose import settling
from ...pose.body_collision import Collision, Surroundings
from ...pose.pull_setups import DragContext

SAMPLE_TIME = 0.125  # seconds
# An arm that turns less than this is not part of the gesture.
MIN_TURN = 0.02  # radians
# The correction is complete when the gesture has this much of its weight.
FULL_WEIGHT = 0.3


def apply(stage: Stage, base: Pose, played: Pose, weights: Signal) -> Pose:
    """`base` is the clip without the gesture. Some frames are solved, and the others get a blend of their turns."""
    skeleton, body = stage.performer.skeleton, base.body
    is_turned = (np.abs(rot.dot(base.rotations, played.rotations)) < np.cos(MIN_TURN / 2)).any(0)
    arms = [[part for part in arm.bones if part in body.parts] for arm in ARMS]
    if not (parts := [part for arm in arms if any(is_turned[body.index[part]] for part in arm) for part in arm]):
        return played
    linkage = Linkage(skeleton, played.frames(int(weights.argmax())), [], limited=True)
    collision = Collision(linkage, Surroundings(), pushes_out=True)

    def is_clear(pose: Pose) -> bool:
        return collision.stuck_parts(linkage.state_of(pose)).isdisjoint(parts)

    samples = np.arange(0, played.frame_count, max(round(SAMPLE_TIME * stage.fps), 1))
    turns = np.zeros((len(samples), len(parts), 3))
    for row, frame in enumerate(samples.tolist()):
        if not weights[frame] or is_clear(pose := played.frames(frame)):
            continue
        # A held gesture needs the same turns on many frames.
        turned = pose.changed({p: rot.multiply(rot.exp(by), pose.rotation(p)) for p, by in zip(parts, turns[row - 1])})
        if not (turns[row - 1].any() and is_clear(turned)):
            turned = settling.pushed_out(DragContext(skeleton, turned.clamped(parts)), Surroundings(), True, parts)
        changes = np.array([rot.multiply(turned.rotation(p), rot.inverse(pose.rotation(p))) for p in parts])
        turns[row] = rot.log(rot.align(changes, rot.IDENTITY))
    if not turns.any():
        return played
    frames = np.arange(played.frame_count)
    columns = [blurred(np.interp(frames, samples, column), stage.fps) for column in turns.reshape(len(samples), -1).T]
    by_part = (np.array(columns) * ease(weights, 0, FULL_WEIGHT)).reshape(len(parts), 3, -1).swapaxes(1, 2)
    changed = {part: rot.multiply(rot.exp(by), played.rotation(part)) for part, by in zip(parts, by_part)}
    return played.changed(changed).clamped(parts)
