"""From a log's parts to the rows that `predict` gives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import numpy as np
import polars as pl

from casecast.cohort.closing import Closing
from casecast.cohort.moments import event_moments
from casecast.errors import InputError
from casecast.features.fields import require_columns
from casecast.log.event_log import CASE, EventLog
from casecast.log.parts import Parts
from casecast.log.walk import Moments
from casecast.model.answers import answers, as_frame, frozen_at_close
from casecast.model.predictor import Predictor
from casecast.model.reasons.explain import explain, in_one_cell
from casecast.model.unseen import SeenValues
from casecast.workers.cluster import Cluster
from casecast.workers.jobs import in_order


@dataclass(frozen=True)
class Scoring:
    """As much of a model as a worker needs."""

    predictor: Predictor
    closing: Closing
    seen: SeenValues
    within: float | None = None  # days

    def require_inputs(self, log: EventLog) -> None:
        require_columns(log, self.predictor.tracker.sources)
        self.seen.require_values(log, self.predictor.tracker.encoder.fields)
        if (rule := self.predictor.tracker.rule) and rule.calendar.holidays:
            rule.calendar.check_years(log)

    def tables(
        self, parts: Parts, now: int, every_event: bool, cluster: Cluster
    ) -> Iterator[pl.DataFrame]:
        """The rows of each part's events, or one ranked table of all open cases."""
        calls = [partial(self._rows, read, now, every_event) for read in parts.readers]
        alone = len(calls) == 1 and cluster is None  # Then it may spread over the cores itself.
        results = [calls[0]()] if alone else in_order(calls, cluster)
        tables = (table for table in results if table is not None)
        if every_event:
            yield from tables
        else:
            table = pl.concat(tables)
            ranking = [it for it in ("status", "probability", "remaining_days") if it in table]
            yield table.sort(~pl.col("dormant"), *ranking, descending=True, maintain_order=True)

    def open_cases(self, whole: EventLog, now: int) -> EventLog:
        log = whole.until(now)
        closed = self.closing.closed(log, now)
        if self.closing.only_at_export:  # then a case with events to come was not closed yet
            closed &= ~log.case_ids.is_in(
                whole.events[CASE].filter(whole.starts > now).implode()
            ).to_numpy()
        return log.cases(~closed)

    def _rows(
        self, read: Callable[[], EventLog], now: int, every_event: bool
    ) -> pl.DataFrame | None:
        log = read()
        if now < log.starts.min():
            return None
        if every_event:
            return self._event_rows(log.until(now))
        return self._case_rows(self.open_cases(log, now), now)

    def _event_rows(self, log: EventLog) -> pl.DataFrame:
        forecast = self.predictor.forecast_log(log, event_moments(log), self.within)
        forecast = frozen_at_close(forecast, log, self.closing)
        columns = answers(forecast, self.predictor, forecast["closed"])
        return as_frame(log.events[CASE], columns, log.read_options)

    def _case_rows(self, log: EventLog, now: int) -> pl.DataFrame:
        moments = Moments(log.last_rows, np.full(log.case_count, now))
        forecast = self.predictor.forecast_log(log, moments, self.within)
        columns = answers(forecast, self.predictor, False, self.closing.dormancy.passed(log, now))
        table = as_frame(log.case_ids, columns, log.read_options)
        if self.predictor.outcome:
            reasons = explain(self.predictor, log.cases(columns["status"] == "running"), now)
            table = table.join(in_one_cell(reasons), "case", "left", maintain_order="left")
        tracker = self.predictor.tracker
        ruled = [name for it in (tracker.rule, self.closing.rule) if it for name in it.columns]
        unseen = self.seen.unseen(log, tracker.encoder.fields, ruled)
        return table.with_columns(unseen=unseen)


def time_to_score(parts: Parts, as_of: str | datetime | None) -> int:
    """The time that is asked for, by default the log's last."""
    options = parts.sample.read_options
    now = parts.last_time if as_of is None else options.parse_time(as_of)
    if now < parts.first_time:
        first = options.show_times(np.array([parts.first_time]))[0].isoformat()
        raise InputError(f"The log begins at {first}, after {as_of}. Give a later --as-of.")
    return now
