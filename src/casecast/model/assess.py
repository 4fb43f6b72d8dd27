"""Measuring a predictor on cases that it did not learn from."""

import numpy as np

from casecast.cohort.cohort import Cohort
from casecast.cohort.moments import event_moments
from casecast.evaluation.assessment import Assessment, Entry, ListQuality, outcome_quality
from casecast.log.walk import take
from casecast.model.predictor import Predictor
from casecast.model.snapshots import case_peaks, replay_mornings
from casecast.model.tracker import part
from casecast.rules.rule import UNDECIDED
from casecast.targets.outcome import came_of, outcome_rows
from casecast.targets.target import Metrics, Prefixes, Target


def assess(
    predictor: Predictor, lists: Prefixes, cohort: Cohort, method: str, sampled: float = 1
) -> Assessment:
    """Score the past lists, and the outcome at each event and morning of the cohort's cases.

    `sampled` is the share of the cases in question that the cohort holds.
    """
    quality, backtest, alarms = None, None, None
    if predictor.outcome:
        log = cohort.log
        forecast = predictor.outcome_alone.forecast_log(log, event_moments(log))
        if (rows := outcome_rows(cohort, forecast)).any():
            case, chance = log.case_of_row[rows], forecast["outcome/final"][rows]
            quality = outcome_quality(cohort.outcome[case], chance, case, forecast["events"][rows])
            peaks = case_peaks(log.case_count, case, forecast, rows)
            backtest, alarms = replay_mornings(predictor, cohort, peaks, sampled)
    boards = leaderboards(predictor, lists[lists.moments.time < lists.cohort.end])
    return Assessment(method, boards, quality, backtest, alarms, _list_quality(lists))


def leaderboards(predictor: Predictor, prefixes: Prefixes) -> dict[str, tuple[Entry, ...]]:
    """For each target that has answers to test. The prefixes' facts are the forecasts."""
    boards = {}
    for name, target in predictor.targets.items():
        if (labels := target.test_labels(prefixes)) and (rows := labels.weight > 0).any():
            facts = take(prefixes.facts, rows)
            figures = target.metrics(labels.value[rows], part(name, facts), facts)
            boards[name] = _leaderboard(predictor, target, figures)
    return boards


def _list_quality(lists: Prefixes) -> ListQuality:
    cohort, is_past = lists.cohort, lists.moments.time < lists.cohort.end
    days, cases = (len(np.unique(it[is_past])) for it in (lists.moments.time, lists.case))
    ended = float(cohort.closed[lists.case[is_past]].mean()) if cases else 0.0
    if (chance := lists.facts.get("outcome/final")) is None:
        return ListQuality(days, cases, ended)
    truth = came_of(lists, chance, cohort.end)
    if not (rows := is_past & ~np.isnan(chance + truth)).any():
        return ListQuality(days, cases, ended, running=0)
    decided = cohort.outcome[lists.case] != UNDECIDED
    shares = (float(it[rows].mean()) for it in (chance, truth, decided))
    return ListQuality(days, cases, ended, len(np.unique(lists.case[rows])), *shares)


def _leaderboard(
    predictor: Predictor, target: Target, figures: dict[str, Metrics]
) -> tuple[Entry, ...]:
    """The row that is marked as used has the figures of the final answers, whatever its name."""
    used = target.used
    if target is predictor.outcome and "time left" in figures:
        used = "blend"
    if target is predictor.outcome and predictor.alarms.smoothing:
        used = "smoothed"
    named = {(used if name == "final" else name): own for name, own in figures.items()}
    return tuple(
        Entry(
            name,
            own,
            predictor.seconds.get(name if name == "lstm" else f"{target.name}/{name}"),
            name == used,
        )
        for name, own in named.items()
    )
