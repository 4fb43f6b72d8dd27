"""The contenders: casecast's own pipeline, and any scikit-learn classifier."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from casecast.cohort.moments import event_moments
from casecast.errors import InputError, one_of
from casecast.features.encodings import make_encoder
from casecast.features.fields import Field, Fields, activity_pair, fit_fields
from casecast.learners.paper_settings import learners_of
from casecast.learners.scikit_learn import fit_clone
from casecast.log.event_log import EventLog
from casecast.log.walk import Arrays
from casecast.model.fit import Plan, fit_predictor
from casecast.model.presets import PRESETS, Preset, find_preset
from casecast.model.tracker import Tracker, part
from casecast.rules.rule import SATISFIED
from casecast.study.protocols import OPEN_CASES, TAUGHT, Trial

FEWEST_EVENTS_A_LEVEL = 10
OPTIONS = ("encoding", "bucketing", "balance", "search")
FINAL = "final"  # among a method's learners, its own answer

Answer = Callable[[], Arrays]
"""The probabilities for a trial's tested rows, by learner."""


@dataclass(frozen=True)
class Casecast:
    """A preset, with any of the `OPTIONS`, and `learners` that join its stack as in `train`."""

    preset: str = "balanced"
    options: dict[str, str] = field(default_factory=dict)
    learners: Sequence[Any] = ()

    def __post_init__(self) -> None:
        for name in self.options:
            one_of(OPTIONS, "option", name)
        self._preset()

    @property
    def name(self) -> str:
        options = (f"{key}={it}" for key, it in sorted(self.options.items()))
        added = list(self._preset().stack.learners)[len(PRESETS[self.preset].stack.learners) :]
        return " + ".join([" ".join([self.preset, *options]), *added])

    @property
    def settings(self) -> object:
        given = [it[1] if isinstance(it, tuple | list) else it for it in self.learners]
        return self.name, [it.get_params() if hasattr(it, "get_params") else it for it in given]

    def _preset(self) -> Preset:
        return find_preset(self.preset, None, learners=self.learners, **self.options)

    def fit(self, trial: Trial) -> Answer:
        preset, task = self._preset(), trial.task
        if self.preset == "paper":
            learners = {**preset.stack.learners, **learners_of(task.appendix)}
            preset = replace(preset, stack=replace(preset.stack, learners=learners))
            if "encoding" not in self.options:
                preset = replace(preset, encoding="window", encoding_size=task.window)
        plan = Plan(trial.findings, trial.rule, None, None, preset, trial.seed)
        predictor = fit_predictor(
            trial.training, replace(plan, outcome_only=True, taught=trial.taught)
        )

        def answer() -> Arrays:
            forecast = predictor.forecast_log(trial.test, event_moments(trial.test)[trial.tested])
            decided = forecast["verdict"] == SATISFIED
            return {
                learner: np.where(np.isnan(chance), decided, chance)
                for learner, chance in part("outcome", forecast).items()
                if learner != "base rate"
            }

        return answer


@dataclass(frozen=True)
class Classifier:
    """A scikit-learn classifier on one bucket of prefixes, prepared as is usual in the field.

    Rare levels are pooled, categories are one-hot, and a missing number is 0. If its `fit` takes
    `groups`, it gets each row's case.
    """

    name: str
    estimator: Any
    encoding: str = "aggregation"

    def __post_init__(self) -> None:
        if not hasattr(self.estimator, "predict_proba"):
            raise InputError(f'"{self.name}" has no predict_proba. Give a classifier that has.')

    @property
    def settings(self) -> object:
        return self.encoding, type(self.estimator), self.estimator.get_params()

    def fit(self, trial: Trial) -> Answer:
        log = trial.training.log
        taught = log.events[TAUGHT].to_numpy()
        tracker = Tracker(make_encoder(_fields(trial), self.encoding, with_clock=False))
        case = log.case_of_row[taught]
        truth = trial.training.outcome[case] == SATISFIED
        estimator = fit_clone(self.estimator, _table(tracker, log, taught), truth, case, trial.seed)
        return lambda: {
            FINAL: estimator.predict_proba(_table(tracker, trial.test, trial.tested))[:, 1]
        }


Method = Casecast | Classifier


def _fields(trial: Trial) -> Fields:
    log = trial.training.log
    fields = fit_fields(log, trial.findings)

    def with_levels(it: Field) -> Field:
        if not it.is_categorical:
            return it
        value = activity_pair(fields.lifecycle) if it.kind == "activity" else log.events[it.source]
        counts = log.events.select(level=value.cast(pl.String)).drop_nulls().group_by("level").len()
        common = counts.filter(pl.col("len") >= FEWEST_EVENTS_A_LEVEL)
        return replace(it, levels=tuple(common["level"].sort()))

    return replace(fields, plain=(*map(with_levels, fields.plain), Field(OPEN_CASES, "number")))


def _table(tracker: Tracker, log: EventLog, rows: np.ndarray) -> np.ndarray:
    table = tracker.run(log, event_moments(log)[rows], tracker.read)["table"]
    coded = [column.is_categorical for column in tracker.columns]
    one_hot = (
        table[:, [at]] == np.arange(len(tracker.columns[at].field.levels) + 1)
        for at in np.flatnonzero(coded)
    )
    numbers = np.nan_to_num(table[:, np.logical_not(coded)], copy=False)
    return np.hstack([numbers, *one_hot], dtype=np.float32)
