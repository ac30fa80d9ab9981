"""The Pick Up beat: the figure goes to a prop, bends or crouches as far as it must, and takes the prop."""

from ...errors import HumanGLError
from ...math import rotations as rot
from .. import going
from ..handling import holding, reaching
from ..handling.grips import PropGrip
from ..handling.reaching import ReachFrames
from ..progress import Ensemble, Progress


def direct(ensemble: Ensemble, me: Progress) -> None:
    name = me.beat.prop
    motion = ensemble.props[name]
    if motion.holder:
        raise HumanGLError(f'"{motion.holder}" holds "{name}" at that time: add a Put Down or a Give first')
    shape, stage = holding.shape_of(ensemble, me, name, motion.displacement), going.crowded_stage(ensemble, me, [name])
    sides = holding.sides_for(ensemble, me, shape)

    def grip_at(heading: float) -> PropGrip:
        return shape.grip(heading, sides, float(me.state.place[2]))

    heading = reaching.go_within_reach(ensemble, me, stage, name, shape.base, grip_at)
    # Whoever has put the prop down needs time to take the hand away.
    free_from = motion.still_from + me.frames_in(reaching.REACH_TIME)
    grip, frames = grip_at(heading), ReachFrames.of(me, max(me.frame, free_from))
    reaching.lean(stage, me, grip.wrists(shape.base, heading), sides, frames, name)
    reaching.take(me, grip, shape.base, heading, frames)
    reaching.glance_at(me, shape.base + shape.height / 2 * rot.Z, frames)
    holding.start(ensemble, me, shape, grip, heading, motion.displacement, frames.middle)
    me.end_beat()
