"""Testing a predictor as it is used: on the lists of open cases of past export days."""

from collections.abc import ItemsView
from dataclasses import replace
from typing import Any

import numpy as np

from casecast.cohort.cohort import Cohort
from casecast.cohort.moments import export_moments
from casecast.evaluation.assessment import TABLE
from casecast.log.walk import take
from casecast.model.predictor import Predictor
from casecast.model.tracker import part
from casecast.targets.calibration import Calibration
from casecast.targets.target import Prefixes

MOST_MOMENTS = 10_000
STAGES = 4  # at which the calibration is renewed

Calibrations = dict[str, dict[str, Any]]
"""For each target, the values of its calibrated fields."""


def past_lists(predictor: Predictor, cohort: Cohort, since: int) -> Prefixes:
    """The open cases on days from `since` on, and at the log's end. The facts are the forecasts."""
    moments = export_moments(cohort, since, MOST_MOMENTS)
    forecast = predictor.forecast_log(cohort.log, moments)
    return Prefixes(cohort, moments, forecast, predictor.tracker.cost)


def calibrate(trial: Predictor, lists: Prefixes) -> tuple[Calibrations, Prefixes]:
    """What all the lists teach, and the lists as that method would have made them on their days.

    Each of those is calibrated only by earlier lists, and by what had come of them by then.
    """
    time = lists.moments.time
    days = np.unique(time)
    firsts = np.unique(days[len(days) * np.arange(STAGES) // STAGES]).tolist()
    learned = [_learn(trial, lists, day) for day in (*firsts, lists.cohort.end)]
    stage = np.searchsorted(firsts, time, side="right") - 1
    replayed = _replayed(trial, lists, learned, stage)
    if _table_wins(trial, replayed):
        assert trial.time_left
        table = {"shares": {TABLE: 1.0}, "calibration": Calibration()}
        learned = [it | {trial.time_left.name: table} for it in learned]
        replayed = _replayed(trial, lists, learned, stage)
    return learned[-1], replayed


def with_calibrations(predictor: Predictor, calibrations: Calibrations) -> Predictor:
    targets: ItemsView[str, Any] = predictor.targets.items()  # each is a dataclass
    return replace(
        predictor, targets={name: replace(it, **calibrations.get(name, {})) for name, it in targets}
    )


def _learn(trial: Predictor, lists: Prefixes, until: int) -> Calibrations:
    if not (lists.moments.time < until).any():
        return {}
    known = lists[lists.moments.time <= until]
    return {name: target.calibrate(known, until) for name, target in trial.targets.items()}


def _replayed(
    trial: Predictor, lists: Prefixes, learned: list[Calibrations], stage: np.ndarray
) -> Prefixes:
    forecast = {name: array.copy() for name, array in lists.facts.items()}
    for at in np.unique(stage):
        settled = with_calibrations(trial, learned[at]).settle(take(lists.facts, stage == at))
        for name, array in settled.items():
            forecast[name][stage == at] = array
    return replace(lists, facts=forecast)


def _table_wins(trial: Predictor, lists: Prefixes) -> bool:
    if not (time := trial.time_left) or not (labels := time.test_labels(lists)).weight.any():
        return False
    facts = take(lists.facts, labels.weight > 0)
    figures = time.metrics(labels.value[labels.weight > 0], part(time.name, facts), facts)
    return (figures["final"]["mae"] or 0) >= (figures[TABLE]["mae"] or 0)
