"""A trained model, and what users do with it."""

import logging
import os
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

from casecast.cohort.audit import Finding
from casecast.cohort.closing import Closing, fit_closing
from casecast.cohort.cohort import label_cases
from casecast.cohort.label_table import verdicts_from_table
from casecast.cohort.moments import event_moments
from casecast.cohort.study import describe_columns
from casecast.errors import InputError
from casecast.evaluation.assessment import Assessment
from casecast.features.fields import Fields, require_columns
from casecast.log.event_log import ACTIVITY, CASE, EventLog
from casecast.log.read import Source, read_like
from casecast.log.reading import Reading
from casecast.log.walk import Moments
from casecast.model.answers import answers, as_frame
from casecast.model.assess import assess
from casecast.model.familiarity import Familiarity
from casecast.model.history import History
from casecast.model.predictor import Predictor
from casecast.model.reasons.explain import Driver, explain, in_one_cell
from casecast.model.store import read_model, write_model
from casecast.rules.rule import UNDECIDED

logger = logging.getLogger("casecast")


@dataclass(frozen=True, repr=False)
class Model:
    """Made by `casecast.train` or `casecast.load`."""

    reading: Reading
    closing: Closing
    findings: dict[str, Finding]
    predictor: Predictor
    history: History
    familiarity: Familiarity
    assessment: Assessment | None  # on the latest cases, before the fit on everything
    drivers: tuple[Driver, ...]  # of the outcome, over the training log
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"Model({self.outcome or 'no rule'}, {self.history.cases:,} cases)"

    @property
    def outcome(self) -> str | None:
        """The rule whose probability is predicted."""
        rule = self.predictor.tracker.rule
        return rule.text if rule else None

    @property
    def columns(self) -> dict[str, dict[str, Any]]:
        """For each column of the training log: its role, whether it is used, and why."""
        return describe_columns(self.reading, self.findings)

    def read(self, log: EventLog | Source, *, cases: Source | None = None) -> EventLog:
        """Read a log as the training log was read, and check that it has what scoring needs."""
        log = read_like(log, self.reading, cases=cases)
        require_columns(log, self.predictor.tracker.sources)
        self.familiarity.require_values(log, self._fields)
        return log

    def predict(
        self,
        log: EventLog | Source,
        *,
        as_of: str | datetime | None = None,
        every_event: bool = False,
    ) -> pl.DataFrame:
        """A row for each open case, the running ones first by falling probability.

        `as_of` is the log's last time unless given; later events are not seen. With `every_event`
        there is instead a row for each event, as it would have been answered then.
        """
        whole = self.read(log)
        log, now = log_as_of(whole, as_of)
        if every_event:
            forecast = self.predictor.forecast_log(log, event_moments(log))
            closed = forecast["closes"] & (not self.closing.only_at_export)
            columns = answers(forecast, self.predictor, closed)
            return as_frame(log.events[CASE], columns, log.reading)

        if drift := self.drift(log):
            logger.warning("%s", drift)
        log = self._open_cases(log, now, whole)
        moments = Moments(log.last_rows, np.full(log.case_count, now))
        columns = answers(self.predictor.forecast_log(log, moments), self.predictor, False)
        ranking = [name for name in ("status", "probability", "remaining_days") if name in columns]
        table = as_frame(log.case_ids, columns, log.reading)
        if self.predictor.outcome:
            reasons = explain(self.predictor, log.cases(columns["status"] == "running"), now)
            table = table.join(in_one_cell(reasons), "case", "left", maintain_order="left")
        table = table.with_columns(unseen=self.familiarity.unseen(log, self._fields))
        return table.sort(ranking, descending=True, maintain_order=True)

    def explain(
        self, log: EventLog | Source, *, as_of: str | datetime | None = None
    ) -> pl.DataFrame:
        """The three strongest fields of each running case, and their effects on its log odds."""
        if not self.predictor.outcome:
            raise InputError("Reasons explain an outcome, and this model was trained without one.")
        whole = self.read(log)
        log, now = log_as_of(whole, as_of)
        return explain(self.predictor, self._open_cases(log, now, whole), now)

    def drift(self, log: EventLog | Source) -> str | None:
        """How the log's new cases differ from the training log, if they do."""
        log = self.read(log)
        new = log.cases(~self.history.includes(log))
        if signs := self.familiarity.drift(new, self._fields):
            return (
                f"The {new.case_count:,} new cases have drifted from the training log: "
                f"{'; '.join(signs)}. Evaluate the model on recent cases, or train it again."
            )
        return None

    def evaluate(
        self, log: EventLog | Source, *, closed: str | None = None, labels: Any = None
    ) -> Assessment:
        """Measure the model on a log's cases, less those that it was trained on.

        `labels` is the table of labels, for a model that was trained from one.
        """
        log = self.read(log)
        tracker = self.predictor.tracker
        outcome = tracker.rule if labels is None else verdicts_from_table(labels, log)
        if closed is not None:
            closing, is_closed = fit_closing(log, closed, tracker.cost)
        elif isinstance(outcome, np.ndarray):
            closing, is_closed = self.closing, outcome != UNDECIDED
        else:
            closing, is_closed = self.closing, self.closing.closed(log, int(log.times.max()))
        cohort = label_cases(log, closing, is_closed, outcome)

        seen = self.history.includes(log)
        method = f"Measured on {np.sum(~seen):,} cases that the model was not trained on"
        if seen.all():
            method = "NOT AN HONEST TEST: the model was trained on every one of these cases"
            logger.warning("%s. Evaluate on later cases, or see what `train` printed.", method)
        elif seen.any():
            cohort = cohort.cases(~seen)
            method += f"; the other {seen.sum():,} are left out"
        assessment = assess(self.predictor, cohort, method + ".")
        if not assessment.leaderboards or (self.predictor.outcome and not assessment.outcome):
            raise InputError(
                f"None of the {cohort.log.case_count:,} cases to measure has a known outcome. "
                "Give a log with finished cases and the columns that the rule reads, or say which "
                "cases are finished with --closed."
            )
        return assessment

    def attention(self, log: EventLog | Source, case: str) -> pl.DataFrame:
        """The LSTM's attention to each of a case's events, as of the last one.

        The weights show where the network looks. They are not reasons for its answers.
        """
        log, tracker = self.read(log), self.predictor.tracker
        if tracker.lstm is None:
            raise InputError('This model has no LSTM. Train it with the preset "balanced".')
        log = log.cases((log.case_ids == str(case)).to_numpy())
        if not len(log):
            raise InputError(f'The log has no case "{case}".')
        return pl.DataFrame(
            {
                "activity": log.events[ACTIVITY],
                "time": log.reading.show_times(log.times),
                "weight": tracker.lstm.attention(**tracker.lstm_inputs_of(log)),
            }
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        write_model(self, path)

    @property
    def _fields(self) -> Fields:
        return self.predictor.tracker.encoder.fields

    def _open_cases(self, log: EventLog, now: int, whole: EventLog) -> EventLog:
        closed = self.closing.closed(log, now)
        if self.closing.only_at_export:  # then a case with events to come was not closed yet
            closed &= log.lengths == whole.lengths[: log.case_count]
        return log.cases(~closed)


def log_as_of(log: EventLog, as_of: str | datetime | None) -> tuple[EventLog, int]:
    """The log as it stood at a time, by default its last, and that time."""
    now = int(log.times.max()) if as_of is None else log.reading.parse_time(as_of)
    if now < log.times.min():
        raise InputError(
            f"The log begins at {log.summary()['first_time']}, after {as_of}. Give a later --as-of."
        )
    return log.until(now), now


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model."""
    return read_model(Model, path)
