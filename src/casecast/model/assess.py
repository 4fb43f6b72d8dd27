"""Measuring a predictor on cases that it did not learn from."""

from casecast.cohort.cohort import Cohort
from casecast.cohort.moments import event_moments
from casecast.evaluation.assessment import Assessment, Entry, outcome_quality
from casecast.log.walk import take
from casecast.model.predictor import Predictor
from casecast.model.snapshots import case_peaks, replay_mornings
from casecast.model.tracker import part
from casecast.targets.target import Metrics, Prefixes, Target


def assess(predictor: Predictor, cohort: Cohort, method: str, sampled: float = 1) -> Assessment:
    """Score each event and morning of the cases whose answers are known.

    `sampled` is the share of the cases in question that the cohort holds.
    """
    log = cohort.log
    moments = event_moments(log)
    forecast = predictor.forecast_log(log, moments)
    prefixes = Prefixes(cohort, moments, forecast, predictor.tracker.cost)

    leaderboards, quality, backtest, alarms = {}, None, None, None
    for name, target in predictor.targets.items():
        if not (labels := target.test_labels(prefixes)) or not (rows := labels.weight > 0).any():
            continue
        truth, answers = labels.value[rows], take(part(name, forecast), rows)
        leaderboards[name] = _leaderboard(predictor, target, target.metrics(truth, answers))
        if target is predictor.outcome:
            case, length = prefixes.case[rows], forecast["events"][rows]
            quality = outcome_quality(truth, answers["final"], case, length)
            peaks = case_peaks(log.case_count, case, forecast, rows)
            backtest, alarms = replay_mornings(predictor, cohort, peaks, sampled)
    return Assessment(method, leaderboards, quality, backtest, alarms)


def _leaderboard(
    predictor: Predictor, target: Target, figures: dict[str, Metrics]
) -> tuple[Entry, ...]:
    """The row that is marked as used has the figures of the final answers, whatever its name."""
    used = "smoothed" if target is predictor.outcome and predictor.alarms.smoothing else target.used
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
