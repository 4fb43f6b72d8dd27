"""The time that a case has used: durations and due dates, with working hours and pauses."""

from typing import NamedTuple

import numpy as np
import polars as pl

from casecast.log.event_log import DAY, SECOND, START, TIME, UTC_OFFSET
from casecast.rules.calendar import NEVER, Calendar
from casecast.rules.conditions import column_values, expression
from casecast.rules.counters import CaseCounter
from casecast.rules.formula import OPERATORS, Formula, Overrun, Test, columns_in

FAR = 1 << 60  # Beyond any real time, yet safe to add to one
MISSING = -NEVER


class Pending(NamedTuple):
    """The next deadline of each case."""

    time: np.ndarray
    days_left: np.ndarray
    share_used: np.ndarray

    @staticmethod
    def none(cases: int) -> Pending:
        return Pending(np.full(cases, NEVER), np.full(cases, np.nan), np.full(cases, np.nan))

    def sooner(self, other: Pending) -> Pending:
        only_other = np.isnan(self.days_left) & ~np.isnan(other.share_used)
        take_other = (other.time < self.time) | only_other
        return Pending(*(np.where(take_other, *pair) for pair in zip(other, self, strict=True)))


class _Clock(NamedTuple):
    """The columns of the counter's array. Offsets turn UTC into the calendar's time."""

    level: np.ndarray
    limit: np.ndarray  # The allowance or due date in force
    began: np.ndarray
    began_offset: np.ndarray
    last: np.ndarray
    offset: np.ndarray
    paused: np.ndarray
    stood: np.ndarray  # Time on this clock that pauses have taken


class DeadlineClock(CaseCounter):
    """Level 0 is a case with no limit yet; each deadline that passes adds one to level 1.

    The level never falls, so a limit that is raised after it has passed stays missed.
    """

    def __init__(
        self, overrun: Overrun, tests: list[Test], calendar: Calendar, pause: Formula | None
    ) -> None:
        self.calendar = calendar if overrun.working else None
        self.is_date = overrun.unit is None
        self.day = calendar.working_day if overrun.working else DAY
        # `> x` and `<= x` turn one microsecond later than `>= x` and `< x`.
        marks = sorted({(test.value, test.operator in (">", "<=")) for test in tests})
        self.marks, self.strict = np.array(marks, np.int64).T
        self.turns = self.marks + self.strict
        self.levels = len(marks) + 2

        self.columns = (overrun.column,) if overrun.column else ()
        self.pauses = pause is not None and not self.is_date
        self.local = overrun.working and calendar.zone is None
        self.inputs = [pl.col(TIME), pl.col(START)]
        if self.local:
            self.inputs.append(pl.col(UTC_OFFSET).cast(pl.Int64) * SECOND)
        if pause and self.pauses:
            self.inputs.append(expression(pause))
            self.columns += columns_in(pause)
        self.limit_column = overrun.column
        if overrun.column:
            limit = column_values(overrun.column).to_physical()
            if overrun.unit:
                limit = (limit * float(overrun.unit)).round()
            self.inputs.append(limit.clip(-FAR, FAR).cast(pl.Int64).fill_null(MISSING))

        clock = " in working days" if overrun.working else " in days"
        allowed = overrun.column or "the deadline"
        self.progress_names = (f"time left to {allowed}{clock}", f"share of {allowed} used")
        if self.pauses:
            self.progress_names += ("clock is paused",)

    def truth(self, test: Test) -> np.ndarray:
        overruns = np.concatenate([[-FAR], self.turns])
        return np.concatenate([[False], OPERATORS[test.operator](overruns, test.value)])

    def start(self, cases: int) -> np.ndarray:
        own = np.zeros((cases, len(_Clock._fields)), np.int64)
        clock = _Clock(*own.T)
        clock.began[:] = FAR
        clock.limit[:] = MISSING if self.limit_column else 0
        return own

    def advance(self, own: np.ndarray, inputs: list[np.ndarray]) -> None:
        clock = _Clock(*own.T)
        time, start, *rest = inputs
        offset = rest.pop(0) if self.local else 0
        has_begun, runs_until = clock.began != FAR, time
        if self.pauses:
            # A row with a start and an end pauses, or runs, for the time between them.
            pauses = rest.pop(0)
            turn = np.where(has_begun, np.maximum(start, clock.last), start)
            runs_until = np.where(pauses, turn, time)
        if self.limit_column or self.local:
            # What passed in the wait, by the limit and the offset that were known then.
            np.copyto(clock.level, self._level(clock, runs_until), where=has_begun)
        if self.pauses:
            at_turn = self._read(turn + offset)
            clock.stood[:] += clock.paused * (at_turn - self._read(clock.last + clock.offset))
            clock.stood[:] += pauses * (self._read(time + offset) - at_turn)
            clock.paused[:] = pauses & (start == time)
        if self.limit_column:
            np.copyto(clock.limit, rest[0], where=rest[0] != MISSING)
        if self.local:
            np.copyto(clock.began_offset, offset, where=start < clock.began)
            clock.offset[:] = offset
        np.minimum(clock.began, start, out=clock.began)
        clock.last[:] = time
        clock.level[:] = self._level(clock, time)

    def level(self, own: np.ndarray, now: np.ndarray | None) -> np.ndarray:
        clock = _Clock(*own.T)
        return clock.level if now is None else self._level(clock, now)

    def pending(self, own: np.ndarray, now: np.ndarray | None) -> Pending:
        clock = _Clock(*own.T)
        now = clock.last if now is None else now
        level, used = self._level(clock, now), self._used(clock, now)
        mark = np.minimum(np.maximum(level - 1, 0), len(self.marks) - 1)
        allowed = self._allowance(clock) + self.marks[mark]
        waiting = (level > 0) & (level < self.levels - 1)

        strict = self.strict[mark]
        time = self._read(clock.began + clock.began_offset) + clock.stood + allowed + strict
        if self.calendar:
            time = self.calendar.time_when(time)
        comes = waiting & (clock.paused == 0) & (time != NEVER)
        return Pending(
            np.where(comes, time - clock.offset - strict, NEVER),
            np.where(waiting, (allowed - used) / self.day, np.nan),
            np.where(level > 0, np.where(allowed > 0, used / np.maximum(allowed, 1), 1), np.nan),
        )

    def progress(self, own: np.ndarray, now: np.ndarray) -> list[np.ndarray]:
        _, *left_and_used = self.pending(own, now)
        return [*left_and_used, _Clock(*own.T).paused] if self.pauses else left_and_used

    def _read(self, times: np.ndarray) -> np.ndarray:
        return self.calendar.worked(times) if self.calendar else times

    def _used(self, clock: _Clock, now: np.ndarray) -> np.ndarray:
        until = np.where(clock.paused, clock.last, np.minimum(now, FAR)) + clock.offset
        return self._read(until) - self._read(clock.began + clock.began_offset) - clock.stood

    def _allowance(self, clock: _Clock) -> np.ndarray:
        return clock.limit - clock.began if self.is_date else clock.limit

    def _level(self, clock: _Clock, now: np.ndarray) -> np.ndarray:
        passed = self.turns.searchsorted(self._used(clock, now) - self._allowance(clock), "right")
        return np.maximum(clock.level, (passed + 1) * (clock.limit != MISSING))
