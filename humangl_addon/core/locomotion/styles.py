"""Walking styles. To add one, add a row to `STYLES`.

Speeds, arm swings, elbows and leans follow measurements of Bandai Namco Research's acted motion clips.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    """How a style differs from the normal walk. A run takes half of each difference, except for feet and elbows."""

    label: str
    description: str
    # Files store this number, so it must never change.
    number: int
    # These multiply the gait's own values.
    speed: float = 1.0
    step: float = 1.0
    width: float = 1.0
    bounce: float = 1.0
    sway: float = 1.0
    foot_lift: float = 1.0
    toe_off: float = 1.0
    pelvis_turn: float = 1.0
    arm_swing: float = 1.0
    elbow_swing: float = 1.0
    # These multiply too. A negative value makes the toes land first, or the shoulders turn with the hips.
    heel_strike: float = 1.0
    shoulder_turn: float = 1.0
    # These add degrees. Positive is forwards for the trunk, down for the head, and backwards for the arms.
    lean: float = 0.0
    head_pitch: float = 0.0
    arm_middle: float = 0.0
    arm_spread: float = 0.0
    elbow_middle: float = 0.0
    # The hips go lower by this many leg lengths.
    crouch: float = 0.0
    # The walk plays in reverse, which is very nearly how people walk backwards (Grasso, Bianchi and Lacquaniti, 1998).
    is_backwards: bool = False


# fmt: off
STYLES = {
    "NORMAL": Style("Normal", "An easy, upright walk", 0),
    "TIRED": Style(
        "Tired", "Heavy steps, with the head down and the arms hanging", 1,
        speed=0.77, step=0.89, width=1.15, bounce=2.1, sway=1.7, foot_lift=0.9, toe_off=0.85, heel_strike=0.6,
        pelvis_turn=1.1, shoulder_turn=1.2, arm_swing=1.04, elbow_swing=0.85,
        lean=8, head_pitch=24, arm_middle=-1, arm_spread=-1, elbow_middle=-2,
    ),
    "ELDERLY": Style(
        "Elderly", "Short, careful steps on bent knees", 2,
        speed=0.54, step=0.58, width=1.25, bounce=0.9, sway=1.1, foot_lift=0.9, toe_off=0.55, heel_strike=0.4,
        pelvis_turn=0.75, shoulder_turn=-0.85, arm_swing=0.47, elbow_swing=0.7,
        lean=8, head_pitch=9, arm_middle=1, arm_spread=1, elbow_middle=5, crouch=0.035,
    ),
    "PROUD": Style(
        "Proud", "Slow, long steps, with the chest out and the elbows bent", 3,
        speed=0.54, step=0.85, width=0.8, bounce=0.6, sway=1.4, foot_lift=1.5, toe_off=0.9, heel_strike=1.2,
        pelvis_turn=0.8, shoulder_turn=2.3, arm_swing=0.87, elbow_swing=0.65,
        lean=-2.5, head_pitch=-9, arm_middle=12, arm_spread=12, elbow_middle=60,
    ),
    "SNEAK": Style(
        "Sneak", "Low and slow, on the toes", 4,
        speed=0.45, step=0.76, width=1.1, bounce=0.7, sway=1.8, foot_lift=3.2, toe_off=0.8, heel_strike=-0.8,
        pelvis_turn=0.8, shoulder_turn=0.8, arm_swing=0.4, elbow_swing=0.5,
        lean=24, head_pitch=-6, arm_middle=-16, arm_spread=9, elbow_middle=62, crouch=0.11,
    ),
    "BACKWARDS": Style(
        "Backwards", "Walk or run backwards", 5,
        speed=0.76, step=0.74, width=1.2, bounce=0.8, toe_off=0.65, heel_strike=0.6, arm_swing=0.45, elbow_swing=0.5,
        lean=5, arm_spread=3, crouch=0.01, is_backwards=True,
    ),
}
# fmt: on
NORMAL = STYLES["NORMAL"]
