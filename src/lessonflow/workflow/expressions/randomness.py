"""The source of an expression's random values, which is a pure function of the run's seed and history."""

from dataclasses import dataclass
from random import Random

RANDOM = "(random)"
"""The key of the `RandomSource` in an expression's variables. It is no identifier, so no expression can read it."""


@dataclass(slots=True)
class RandomSource:
    seed: int
    epoch: int
    """The number of completed steps that have drawn a value. A step that is rendered again draws the same values."""
    is_used: bool = False

    def create_generator(self, salt: str) -> Random:
        """`salt` distinguishes the expressions of one step, so that their order of evaluation does not matter."""
        self.is_used = True
        return Random(f"{self.seed}:{self.epoch}:{salt}".encode(errors="replace"))
