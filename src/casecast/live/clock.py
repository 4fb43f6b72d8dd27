"""What time it is for the monitor, and which events are dated too far from it."""

import time
from datetime import UTC, datetime
from typing import Literal

import numpy as np

from casecast.errors import InputError
from casecast.live.records import EventReader
from casecast.log.event_log import DAY, SECOND
from casecast.model.history import History

Kind = Literal["wall", "events"]

SCORE_LASTS = {"wall": 60 * SECOND, "events": 0}
LEEWAY = 7 * DAY  # by which a sender's clock may be ahead of this machine's
LONGEST_GAP = 5 * 365 * DAY  # between one event and the next, on the events' clock
LONGEST_GAP_INTO_THE_FUTURE = 300 * DAY  # less than a mistyped year
LONGEST_GAP_BACK = 8 * 365 * DAY  # as for one early time in a file


class Clock:
    def __init__(
        self, kind: Kind, reader: EventReader, has_deadline: bool, trained_on: History
    ) -> None:
        if kind not in SCORE_LASTS:
            raise InputError(f'There is no clock "{kind}". Give "wall" or "events".')
        if (
            kind == "wall"
            and has_deadline
            and not (reader.read_options.has_offsets or reader.time_zone)
        ):
            raise InputError(
                "The model has a deadline, and its training log's times had no zone. Say where "
                "they are with --time-zone (`time_zone=` in Python), such as Europe/Berlin."
            )
        self.kind, self.score_lasts, self._reader = kind, SCORE_LASTS[kind], reader
        self.latest: int | None = None  # the time of the latest event
        days = np.array([trained_on.first_time[:10], trained_on.last_time[:10]], "datetime64[us]")
        self._trained_from, self._trained_until = days.astype(np.int64).tolist()

    def now(self) -> int:
        return self.latest or 0 if self.kind == "events" else self._wall_time()

    def first_too_far_ahead(self, times: list[int], from_log: bool) -> int | None:
        """The position of the first time that cannot be right, if there is one.

        Events `from_log` were checked when the whole log was read, so any gap in the past is real.
        """
        present = self._wall_time() + LEEWAY
        limit = present if self.kind == "wall" else self._reach(sorted(times), present, from_log)
        return next((at for at, time in enumerate(times) if time > limit), None)

    def first_too_far_back(self, times: list[int]) -> int | None:
        """The position of the first time that is years before both the training log and now."""
        now = self._trained_from if self.latest is None else self.now()
        limit = min(self._trained_from, now) - LONGEST_GAP_BACK
        return next((at for at, time in enumerate(times) if time < limit), None)

    def _reach(self, times: list[int], present: int, from_log: bool) -> int:
        """How far the events' clock gets through rising times, without an unlikely jump."""
        reached = self.latest
        if reached is None:
            # A lone first event has only the present and the training log to be checked against.
            ahead = 2 * LONGEST_GAP if from_log or len(times) > 2 else DAY
            reached = min(times[(len(times) - 1) // 2], max(present + ahead, self._trained_until))
        for later in times:
            # The training log's years stay in reach, or one early event would shut out the rest.
            is_known = from_log or self._trained_from <= later <= self._trained_until + LONGEST_GAP
            longest = np.inf if is_known and later <= present else LONGEST_GAP
            if later - reached > (
                LONGEST_GAP_INTO_THE_FUTURE if reached <= present < later else longest
            ):
                break
            reached = max(reached, later)
        return reached

    def _wall_time(self) -> int:
        """Microseconds in UTC, or on the local clock if the training log's times had no zone."""
        offset = 0
        if self._reader.time_zone:
            offset = self._reader.zoned.time_of([datetime.now(UTC).isoformat()], "")[1]  # type: ignore[index]
        elif not self._reader.read_options.has_offsets:
            offset = time.localtime().tm_gmtoff
        return time.time_ns() // 1000 + offset * SECOND
