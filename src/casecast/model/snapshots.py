"""Replaying past mornings' lists, for the backtest and the alarms."""

import numpy as np

from casecast.cohort.cohort import Cohort
from casecast.cohort.maturity import case_weights, old_enough
from casecast.cohort.moments import morning_moments
from casecast.evaluation.alarms import AlarmQuality, Peaks, alarm_quality
from casecast.evaluation.backtest import MODEL, Backtest, Lists, backtest
from casecast.log.event_log import DAY
from casecast.log.walk import Arrays
from casecast.model.predictor import Predictor
from casecast.rules.rule import SATISFIED, UNDECIDED

MOST_MOMENTS = 30_000
IN_TIME = 0.75  # of a deadline


def case_peaks(cases: int, case: np.ndarray, forecast: Arrays, rows: np.ndarray) -> np.ndarray:
    """Each case's highest score in the chosen rows, and its highest in time; -1 if it has none."""
    score, peaks = forecast["outcome/final"][rows], np.full((cases, 2), -1.0)
    late = forecast["share_used"][rows] > IN_TIME if "share_used" in forecast else False
    np.maximum.at(peaks, case, np.column_stack([score, np.where(late, -1, score)]))
    return peaks


def replay_mornings(
    predictor: Predictor, cohort: Cohort, event_peaks: np.ndarray, sampled: float
) -> tuple[Backtest | None, AlarmQuality | None]:
    """On the cases whose outcomes are known. `sampled` is the cohort's share of all cases.

    `event_peaks` are the `case_peaks` at events.
    """
    weight, counted = case_weights(cohort, cohort.decided_at), old_enough(cohort, cohort.decided_at)
    days = len(np.unique(cohort.began[counted] // DAY))
    a_day = weight / weight.sum() * counted.sum() / sampled / days
    cohort, a_day, peak = cohort.cases(weight > 0), a_day[weight > 0], event_peaks[weight > 0]
    log, truth = cohort.log, cohort.outcome == SATISFIED
    moments = morning_moments(cohort, MOST_MOMENTS)
    forecast = predictor.outcome_alone.forecast_log(log, moments)
    running = forecast["verdict"] == UNDECIDED
    time, case = moments.time[running], log.case_of_row[moments.row[running]]
    days_ahead = np.maximum(cohort.decided_at[case] - time, 0) / DAY
    scores = {MODEL: forecast["outcome/final"][running], "oldest first": time - cohort.began[case]}
    if "share_used" in forecast:
        scores["share of the deadline used"] = np.nan_to_num(forecast["share_used"][running])
    capacity = predictor.alarms.capacity
    top = capacity and max(1, round(capacity * sampled))
    tested = backtest(Lists(time, case, truth[case], days_ahead), scores, top)

    np.maximum(peak, case_peaks(log.case_count, case, forecast, running), out=peak)
    at_risk = peak[:, 0] >= 0
    if at_risk.sum() < 2:
        return tested, None
    peaks = Peaks(peak[at_risk, 0], peak[at_risk, 1], truth[at_risk], a_day[at_risk])
    return tested, alarm_quality(peaks, predictor.alarms, predictor.threshold)
