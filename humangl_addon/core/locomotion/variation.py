"""Gives each figure small differences of its own, so that no two move alike. They never change its speed of travel."""

from dataclasses import dataclass
from math import sin, tau

# These are the largest differences, in either direction.
MAX_STEP_CHANGE = 0.04  # share of the step length
MAX_STEP_DRIFT = 0.08  # share of the step length
MAX_ARM_CHANGE = 0.16  # share of the arm swing
MAX_LEAN = 1.5  # degrees
MAX_ELBOW = 5.0  # degrees
MAX_IDLE_CHANGE = 0.18  # share of the idle's rate


@dataclass(frozen=True)
class Variation:
    """Seed 0 has no differences at all."""

    seed: int = 0

    @property
    def phase(self) -> float:
        """The starting phase, in cycles. Multiples of the golden ratio spread any number of phases evenly."""
        return self.seed * 0.618034 % 1

    @property
    def first_side(self) -> int:
        """The foot that starts a walk straight ahead."""
        return self.seed % 2

    @property
    def step_length(self) -> float:
        return 1 + MAX_STEP_CHANGE * self._signed(2)

    @property
    def step_drift(self) -> float:
        """How much longer than their mean the last steps of a walk are, and how much shorter the first."""
        return MAX_STEP_DRIFT * self._signed(3)

    @property
    def arm_swing(self) -> float:
        return 1 + MAX_ARM_CHANGE * self._signed(5)

    @property
    def arm_imbalance(self) -> float:
        """How much more the left arm swings, and how much less the right."""
        return MAX_ARM_CHANGE * self._signed(7)

    @property
    def lean(self) -> float:
        return MAX_LEAN * self._signed(11)

    @property
    def elbow(self) -> float:
        return MAX_ELBOW * self._signed(13)

    @property
    def idle_rate(self) -> float:
        return 1 + MAX_IDLE_CHANGE * self._signed(17)

    def _signed(self, prime: int) -> float:
        """Returns a value from −1 to 1. Each prime gives values that are unrelated to those of the others."""
        return sin(tau * self.seed * prime**0.5)
