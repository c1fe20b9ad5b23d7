"""A bound on an enumeration. It counts steps, never time, so results repeat on any machine."""

from dataclasses import dataclass


@dataclass
class Budget:
    # A step takes about a microsecond.
    steps: int
    reached: bool = False

    def spend(self, steps: int) -> bool:
        """Whether the work may go ahead."""
        self.steps -= steps
        self.reached |= self.steps < 0
        return not self.reached
