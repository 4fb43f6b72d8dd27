"""A time by which work must stop."""

import math
import time
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Deadline:
    at: float = math.inf  # on the clock of `time.monotonic`

    @classmethod
    def after(cls, seconds: float | None) -> Self:
        return cls() if seconds is None else cls(time.monotonic() + seconds)

    def __reduce__(self) -> tuple:
        return self.after, (self.left,)  # Another machine has another clock.

    @property
    def left(self) -> float:
        return self.at - time.monotonic()

    def share(self, fraction: float) -> Self:
        """The deadline of a step that may take this fraction of the time that is left."""
        return self.after(self.left * min(fraction, 1))
