"""What time it is for the monitor."""

import time
from typing import Literal

from casecast.errors import InputError
from casecast.log.event_log import SECOND
from casecast.log.reading import Reading

Kind = Literal["wall", "events"]

SCORE_LASTS = {"wall": 60 * SECOND, "events": 0}


class Clock:
    def __init__(self, kind: Kind, reading: Reading) -> None:
        if kind not in SCORE_LASTS:
            raise InputError(f'There is no clock "{kind}". Give "wall" or "events".')
        self.kind, self.score_lasts, self._reading = kind, SCORE_LASTS[kind], reading
        self.latest: int | None = None  # the time of the latest event

    def now(self) -> int:
        if self.kind == "events":
            return self.latest or 0
        # Times without a zone are taken to be on this machine's clock.
        offset = 0 if self._reading.has_offsets else time.localtime().tm_gmtoff
        return time.time_ns() // 1000 + offset * SECOND
