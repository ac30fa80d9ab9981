"""Lets the feet leave the floor when the hips are pulled well above the reach of the legs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..ik.foot_lock import hip_room
from ..ik.two_bone_ik import legs
from ..ik.whole_body_ik import Target
from ..math import rotations as rot
from ..math.easing import ease
from .pull_setups import DragContext

# The feet stay down for the first of these distances beyond the legs' reach, and have caught up by the second.
LIFT_OFF_RANGE = (0.06, 0.2)  # leg lengths
MAX_STRETCH = 0.9995  # share of the leg's length


def lifted(situation: DragContext, hips: Target, holds: Sequence[Target]) -> tuple[Target, list[Target]]:
    """Returns the hips' target and the holds, with the feet raised as far as they must be. A pinned foot stays."""
    skeleton, pose = situation.skeleton, situation.pose
    assert hips.place is not None
    move = hips.place - skeleton.joint(pose, hips.part)[:3, 3]
    kept = {*situation.pinned, *(each.part for each in situation.attachments)}
    standing = [leg for leg in legs(skeleton) if any(hold.part == leg.last and hold.is_fixed for hold in holds)]
    shortfalls = {}
    for leg in (leg for leg in standing if leg.last not in kept):
        socket = skeleton.joint(pose, leg.upper)[:3, 3] + move * (1, 1, 0)
        room = max(float(hip_room(socket, leg.position(pose), MAX_STRETCH * leg.length)), 0)
        shortfalls[leg.last] = max(float(move[2]) - room, 0)
    if not (largest := max(shortfalls.values(), default=0)):
        return hips, list(holds)
    # Until the feet come up, the hips wait. They would otherwise tip over to get nearer to the cursor.
    waiting = largest * float(1 - ease(largest / standing[0].length, *LIFT_OFF_RANGE))
    lifts = {part: max(shortfall - waiting, 0) * rot.Z for part, shortfall in shortfalls.items()}
    raised = [
        replace(hold, place=hold.place + lifts[hold.part]) if hold.part in lifts and hold.place is not None else hold
        for hold in holds
    ]
    return replace(hips, place=np.asarray(hips.place - waiting * rot.Z)), raised
