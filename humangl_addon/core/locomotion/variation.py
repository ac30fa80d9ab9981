"""Each figure's own small differences, so that no two move alike. They never change how fast it travels."""

from dataclasses import dataclass
from math import sin, tau

# The largest differences. The first three are shares of the usual value, and the others are degrees.
MAX_STEP_CHANGE = 0.04
MAX_STEP_DRIFT = 0.08
MAX_ARM_CHANGE = 0.16
MAX_LEAN = 1.5
MAX_ELBOW = 5.0
MAX_IDLE_CHANGE = 0.18


@dataclass(frozen=True)
class Variation:
    """Seed 0 has no differences at all."""

    seed: int = 0

    @property
    def phase(self) -> float:
        """In cycles. The golden ratio spreads any number of phases evenly."""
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
        """From −1 to 1. The square roots of primes keep the differences unrelated to each other."""
        return sin(tau * self.seed * prime**0.5)
