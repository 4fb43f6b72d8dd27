"""A trained model, and what users do with it."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import polars as pl

from casecast.cohort.audit import Finding
from casecast.cohort.closing import Closing, fit_closing
from casecast.cohort.cohort import label_cases
from casecast.cohort.label_table import verdicts_from_table
from casecast.cohort.labelling import describe_columns
from casecast.errors import InputError
from casecast.evaluation.assessment import NOT_HONEST, Assessment
from casecast.evaluation.verdict import verdict
from casecast.files import check_model_path
from casecast.log.data_set import find_pieces, partition
from casecast.log.event_log import ACTIVITY, EventLog
from casecast.log.parts import in_parts
from casecast.log.read import Source, read_like
from casecast.log.read_options import ReadOptions
from casecast.model.assess import assess
from casecast.model.config import TrainConfig
from casecast.model.drift import DriftReference
from casecast.model.export_days import past_lists
from casecast.model.history import History
from casecast.model.migrations import MIGRATIONS
from casecast.model.predictor import Predictor
from casecast.model.reasons.explain import Driver, explain
from casecast.model.scoring import Scoring, time_to_score
from casecast.rules.rule import UNDECIDED
from casecast.storage.archive import read_model, write_model
from casecast.storage.parts import stored
from casecast.targets import registry  # noqa: F401 (A file may hold any registered target.)
from casecast.workers.cluster import Cluster, connected

logger = logging.getLogger("casecast")


@stored(
    "model", "config read_options closing findings predictor history drift assessment drivers notes"
)
@dataclass(frozen=True, repr=False)
class Model:
    """Made by `casecast.train` or `casecast.load`."""

    config: TrainConfig
    read_options: ReadOptions
    closing: Closing
    findings: dict[str, Finding]
    predictor: Predictor
    history: History
    drift_reference: DriftReference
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
        return describe_columns(self.read_options, self.findings)

    @property
    def verdict(self) -> tuple[str, str, str]:
        """How good the ranking and the dates were on past export days, and how far to trust it."""
        return verdict(self.assessment)

    def read(
        self, log: EventLog | Source, *, cases: Source | None = None, charset: str | None = None
    ) -> EventLog:
        """Read a log as the training log was read, and check that it has what scoring needs."""
        log = read_like(log, self.read_options, cases=cases, charset=charset)
        self._scoring.require_inputs(log)
        return log

    def predict(
        self,
        log: EventLog | Source,
        *,
        as_of: str | datetime | None = None,
        every_event: bool = False,
        within: str | timedelta | None = None,
        cluster: Cluster = None,
    ) -> pl.DataFrame:
        """A row for each open case, the running ones first by falling probability.

        `as_of` is the log's last time unless given; later events are not seen. With `every_event`
        there is instead a row for each event, as it would have been answered then. `within`,
        such as "7d", adds the chances of ending, and of the outcome, in that time. `cluster` is a
        Dask scheduler's address or a client.
        """
        return pl.concat(
            self.predict_in_chunks(
                log, as_of=as_of, every_event=every_event, within=within, cluster=cluster
            )
        )

    def predict_in_chunks(
        self,
        log: EventLog | Source,
        *,
        as_of: str | datetime | None = None,
        every_event: bool = False,
        within: str | timedelta | None = None,
        cases: Source | None = None,
        charset: str | None = None,
        cluster: Cluster = None,
    ) -> Iterator[pl.DataFrame]:
        """The rows of `predict`, a few cases at a time. The ranked list is one chunk."""
        scoring = replace(self._scoring, within=self.predictor.days_within(within))
        with connected(cluster) as client:
            if pieces := find_pieces(log):
                parts = partition(pieces, self.read_options, cases, client, charset)
                self._scoring.require_inputs(parts.sample)
            else:
                log = self.read(log, cases=cases, charset=charset)
                parts = in_parts(log, every_event or client is not None)
            now = time_to_score(parts, as_of)
            if not every_event and (drift := self._drift(parts.sample.until(now))):
                logger.warning("%s%s", "In a sample: " * parts.is_sampled, drift)
            yield from scoring.tables(parts, now, every_event, client)

    def explain(
        self, log: EventLog | Source, *, as_of: str | datetime | None = None
    ) -> pl.DataFrame:
        """The three strongest fields of each running case, and their effects on its log odds."""
        if not self.predictor.outcome:
            raise InputError("Reasons explain an outcome, and this model was trained without one.")
        log = self.read(log)
        now = time_to_score(in_parts(log, split=False), as_of)
        return explain(self.predictor, self._scoring.open_cases(log, now), now)

    def drift(self, log: EventLog | Source) -> str | None:
        """How the log's new cases differ from the training log, if they do."""
        return self._drift(self.read(log))

    def _drift(self, log: EventLog) -> str | None:
        new = log.cases(~self.history.includes(log))
        if signs := self.drift_reference.drift(new, self.predictor.tracker.encoder.fields):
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
            method = f"{NOT_HONEST}: the model was trained on every one of these cases"
            logger.warning("%s. Evaluate on later cases, or see what `train` printed.", method)
        elif seen.any():
            cohort = cohort.cases(~seen)
            method += f"; the other {seen.sum():,} are left out"
        lists = past_lists(self.predictor, cohort, int(cohort.began.min()))
        assessment = assess(self.predictor, lists, cohort, method + ".")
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
                "time": log.read_options.show_times(log.times),
                "weight": tracker.lstm.attention(**tracker.lstm_inputs_of(log)),
            }
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        check_model_path(path)
        write_model(self, path)

    @property
    def _scoring(self) -> Scoring:
        return Scoring(self.predictor, self.closing, self.drift_reference.seen)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model."""
    return read_model(Model, path, MIGRATIONS)
