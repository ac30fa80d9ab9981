"""Chooses the hands for a prop, and keeps the record of who holds it."""

import numpy as np

from ...errors import HumanGLError
from ...math.arrays import Matrices, ModelVectors
from ...math.channels import transform_points
from ..progress import Ensemble, Progress
from .grips import HeldProp, PropGrip, PropShape, placement, require_hands


def shape_of(ensemble: Ensemble, me: Progress, name: str, displacement: Matrices) -> PropShape:
    return PropShape(
        name, me.performer, transform_points(me.actor.to_model @ displacement, ensemble.props[name].prop.triangles)
    )


def sides_for(ensemble: Ensemble, me: Progress, shape: PropShape, preferred: int | None = None) -> list[int]:
    """Returns the hands that take a prop. The right hand stays free if a handshake comes while the prop is held."""
    require_hands(me.performer)
    free, needs_two = me.free_sides, shape.needs_two_hands
    if len(free) < 1 + needs_two:
        hands = "both hands" if needs_two else "a free hand"
        raise HumanGLError(f'"{me.name}" needs {hands} for "{shape.name}": add a Put Down before this beat')
    if needs_two or len(free) == 1:
        return free
    return [0 if _shakes_hands_first(ensemble, me, len(me.spans)) else 1 if preferred is None else preferred]


def newest(me: Progress) -> HeldProp:
    if not me.held:
        raise HumanGLError(f'"{me.name}" holds nothing: add a Pick Up before this beat')
    return me.held[-1]


def start(
    ensemble: Ensemble,
    me: Progress,
    shape: PropShape,
    grip: PropGrip,
    heading: float,
    displacement: Matrices,
    frame: int,
) -> None:
    to_grip = np.linalg.inv(placement(shape.base, heading)) @ me.actor.to_model @ displacement
    me.held.append(HeldProp(shape.name, grip, to_grip))
    ensemble.props[shape.name].take(frame, me.name, grip.sides[-1])


def displacement_of(me: Progress, held: HeldProp, base: ModelVectors, heading: float) -> Matrices:
    """Returns the prop's displacement when the figure holds it with its base at this point."""
    return np.asarray(me.actor.to_shared @ placement(base, heading) @ held.to_grip)


def _shakes_hands_first(ensemble: Ensemble, me: Progress, index: int, depth: int = 2) -> bool:
    """Looks at the beats after `index`. It follows a prop that is given away, `depth` times."""
    newer_props = 0
    for beat in me.actor.beats[index + 1 :]:
        gives = beat.kind == "GIVE" and beat.leads
        if beat.kind == "SHAKE_HANDS":
            return True
        if (beat.kind == "PUT_DOWN" or gives) and not newer_props:
            receiver = ensemble.parts.get(beat.figure) if gives and depth else None
            return bool(
                receiver and beat.cue is not None and _shakes_hands_first(ensemble, receiver, beat.cue, depth - 1)
            )
        newer_props += (beat.kind in ("PICK_UP", "GIVE") and not gives) - (beat.kind == "PUT_DOWN" or gives)
    return False
