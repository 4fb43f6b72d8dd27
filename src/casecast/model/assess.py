"""Measuring a predictor on cases that it did not learn from."""

import numpy as np

from casecast.cohort.cohort import Cohort
from casecast.cohort.maturity import case_weights
from casecast.cohort.moments import event_moments
from casecast.evaluation.assessment import Assessment, Entry, outcome_quality
from casecast.evaluation.metrics import outcome_metrics
from casecast.log.walk import Arrays, take
from casecast.model.mornings import case_peaks, replay_mornings
from casecast.model.predictor import Predictor
from casecast.model.tracker import part
from casecast.model.truth import find_truth
from casecast.rules.rule import UNDECIDED

TITLES = {"outcome": "outcome", "time": "remaining_days", "next": "next_activity", "cost": "cost"}


def assess(predictor: Predictor, cohort: Cohort, method: str, sampled: float = 1) -> Assessment:
    """Score each event and morning of the cases whose answers are known.

    `sampled` is the share of the cases in question that the cohort holds.
    """
    log = cohort.log
    moments = event_moments(log)
    forecast = predictor.forecast_log(log, moments)
    truth = find_truth(cohort, moments, forecast, predictor.classes, predictor.tracker.cost)

    leaderboards, quality, backtest, alarms = {}, None, None, None
    for name, target in truth.targets.items():
        rows = outcome_rows(cohort, forecast) if name == "outcome" else truth.weights[name] > 0
        answers = take(part(name, forecast), rows)
        if not answers or not rows.any():
            continue
        leaderboards[TITLES[name]] = _leaderboard(predictor, name, target[rows], answers)
        if name == "outcome":
            case, length = log.case_of_row[rows], forecast["events"][rows]
            quality = outcome_quality(target[rows], answers["final"], case, length)
            peaks = case_peaks(log.case_count, case, forecast, rows)
            backtest, alarms = replay_mornings(predictor, cohort, peaks, sampled)
    return Assessment(method, leaderboards, quality, backtest, alarms)


def outcome_rows(cohort: Cohort, facts: Arrays) -> np.ndarray:
    """The events at which the outcome is measured: it is known in the end, and undecided then."""
    log = cohort.log
    # A finished case's last event shows how it ended: scoring that would flatter the model.
    # A case that meets the closing rule from its start has the export day's status on every row.
    finished = facts["closes"] & ~facts["closes"][log.first_rows][log.case_of_row]
    finished[log.last_rows[cohort.closed]] = True
    known = case_weights(cohort, cohort.decided_at) > 0
    return known[log.case_of_row] & (facts["verdict"] == UNDECIDED) & ~finished


def _leaderboard(
    predictor: Predictor, target: str, truth: np.ndarray, answers: Arrays
) -> tuple[Entry, ...]:
    share = getattr(predictor, target).lstm_share
    used = {0: "stack" if target == "outcome" else "trees", 1: "lstm"}.get(share, "blend")
    if target == "outcome" and predictor.alarms.smoothing:
        used = "smoothed"
    low, high = answers.pop("low", None), answers.pop("high", None)
    entries = []
    for learner, answer in answers.items():
        if learner == "final" and used in answers:
            continue
        name = used if learner == "final" else learner
        figures = _metrics(target, truth, answer)
        if low is not None and high is not None and name == used:
            figures |= _coverage(truth, low, high)
        seconds = predictor.seconds.get(name if name == "lstm" else f"{target}/{name}")
        entries.append(Entry(name, figures, seconds, name == used))
    return tuple(entries)


def _metrics(target: str, truth: np.ndarray, answer: np.ndarray) -> dict[str, float | None]:
    if target == "outcome":
        return outcome_metrics(truth, answer)
    if target == "next":
        return {"accuracy": float(np.mean(answer == truth))}
    return {"mae": float(np.mean(np.abs(answer - truth)))}


def _coverage(truth: np.ndarray, low: np.ndarray, high: np.ndarray) -> dict[str, float | None]:
    covered = (low <= truth + 1e-9) & (truth - 1e-9 <= high)
    return {"coverage": float(covered.mean()), "width": float(np.mean(high - low))}
