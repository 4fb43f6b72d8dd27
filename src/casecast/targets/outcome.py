"""The probability that the rule holds in the end."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import logit

from casecast.cohort.cohort import Cohort
from casecast.cohort.maturity import case_weights
from casecast.evaluation.metrics import outcome_metrics
from casecast.learners.lstm import Head
from casecast.learners.stack import Stack, combine
from casecast.log.walk import Arrays
from casecast.rules.rule import UNDECIDED
from casecast.storage.parts import stored
from casecast.targets.blend import SUREST, best_share, mix, probability
from casecast.targets.calibration import Calibration, fit_calibration
from casecast.targets.idle_tail import IdleTail, fit_idle_tail
from casecast.targets.imputation import imputed
from casecast.targets.sample import Sample
from casecast.targets.target import FitContext, Labels, Metrics, Prefixes, Target
from casecast.targets.usual import Usual, fit_usual
from casecast.workers.jobs import Done, Job

PRIOR_ROWS = 10
CASES_TO_RIVAL = 10_000  # from about which the LSTM is as good as the stack
MISSING_CASES = 8  # of the other kind, that an activity should have had if it told nothing


@stored(
    "target/outcome",
    "stack lstm_share base_rate by_last_activity bounds usual idle_tail calibration",
)
@dataclass(frozen=True)
class Outcome(Target):
    name = "outcome"
    title = "Outcome"
    trees_name = "stack"
    needs_validation = False

    stack: Stack
    lstm_share: float
    base_rate: float
    by_last_activity: tuple[float, ...]
    bounds: tuple[tuple[float, float], ...]  # on the log odds, by last activity
    usual: Usual
    idle_tail: IdleTail | None  # where the rule has a deadline
    calibration: Calibration = Calibration()  # noqa: RUF009 (frozen)

    @classmethod
    def labels(cls, prefixes: Prefixes) -> Labels:
        """The outcome is learned while it is undecided."""
        known = known_outcomes(prefixes)
        return known if prefixes.cohort.window_start is None else imputed(prefixes, known)

    def test_labels(self, prefixes: Prefixes) -> Labels:
        return known_outcomes(prefixes)

    @classmethod
    def head(cls, prefixes: Prefixes) -> Head:
        return Head("binary", importance=0.5)

    @classmethod
    def jobs(cls, sample: Sample, context: FitContext) -> dict[str, Job]:
        return context.recipe.jobs(
            sample.rows, context.seed, context.bucket_columns, context.tuned_by, context.cluster
        )

    @classmethod
    def assemble(
        cls, sample: Sample, done: Mapping[str, Done], lstm: np.ndarray | None, context: FitContext
    ) -> Self:
        """Stack the learners, and blend in the LSTM by its log odds for the validation rows."""
        rows, held_out, activities = (
            sample.rows,
            sample.held_out.rows,
            context.fields.activity_codes,
        )
        stack, out_of_fold = combine(context.recipe.fits(done), rows)

        def log_loss(log_odds: np.ndarray) -> np.ndarray:
            return np.logaddexp(0, log_odds) - held_out.target * log_odds

        # An outcome is one label for each case, so on a small log the trees are far ahead.
        expected = 0.1 + 0.4 * rows.groups / (rows.groups + CASES_TO_RIVAL)
        base_rate = float(np.average(rows.target, weights=rows.weight))
        true = np.bincount(sample.last, rows.weight * rows.target * sample.at_event, activities)
        seen = np.bincount(sample.last, rows.weight * sample.at_event, activities)
        has_deadline = context.rule and context.rule.has_deadline
        return cls(
            stack,
            best_share(out_of_fold[sample.validation], lstm, held_out, log_loss, expected),
            base_rate,
            tuple(((true + PRIOR_ROWS * base_rate) / (seen + PRIOR_ROWS)).tolist()),
            _bounds(sample, activities),
            fit_usual(sample, context.columns, activities, lstm),
            fit_idle_tail(context.prefixes.cohort, context.fields) if has_deadline else None,
        )

    def predict(self, readings: Arrays) -> Arrays:
        """Probabilities, which are NaN where the outcome is decided."""
        running = readings["verdict"] == UNDECIDED
        last, scores = readings["last"][running], self.stack.scores(readings["table"][running])
        if "lstm/outcome" in readings:
            scores["lstm"] = readings["lstm/outcome"][running]
        blended = mix(scores["stack"], scores.get("lstm"), self.lstm_share)
        scores["final"] = self.bounded(blended, last)
        chances = np.full((len(scores) + 2, len(running)), np.nan)
        chances[:-2, running] = probability(np.array(list(scores.values())))
        chances[-2, running], chances[-1, running] = self._rates[last], self.base_rate
        answers = dict(zip([*scores, "last activity", "base rate"], chances, strict=True))
        if self.idle_tail:
            answers["final"] = self.idle_tail.bounded(answers["final"], readings)
        return answers

    def settle(self, forecast: Arrays) -> Arrays:
        chance = forecast.get("uncalibrated", forecast["outcome/final"])
        final = probability(self.calibration(logit(chance)))
        return {"uncalibrated": chance, "outcome/final": final}

    def calibrate(self, lists: Prefixes, until: int) -> dict[str, Any]:
        chance = lists.facts["uncalibrated"]
        truth = came_of(lists, chance, until)
        rows = ~np.isnan(chance + truth) & (lists.moments.time < until)
        return {"calibration": fit_calibration(logit(chance[rows]), truth[rows], lists.case[rows])}

    def columns(self, answers: Arrays, facts: Arrays) -> Arrays:
        verdict = facts["verdict"]
        return {"probability": np.where(verdict == UNDECIDED, answers["final"], verdict)}

    def metrics(self, truth: np.ndarray, answers: Arrays, facts: Arrays) -> dict[str, Metrics]:
        return {learner: outcome_metrics(truth, chance) for learner, chance in answers.items()}

    def bounded(self, log_odds: np.ndarray, last: np.ndarray) -> np.ndarray:
        low, high = self._bounds[last].T
        return np.minimum(np.maximum(log_odds, low), high)

    @cached_property
    def _rates(self) -> np.ndarray:
        return np.array(self.by_last_activity)

    @cached_property
    def _bounds(self) -> np.ndarray:
        return np.array(self.bounds)


def known_outcomes(prefixes: Prefixes) -> Labels:
    """At the undecided moments of the cases that have been decided since."""
    cohort, weight = prefixes.cohort, prefixes.weights(prefixes.cohort.decided_at)
    return Labels(cohort.outcome[prefixes.case], weight * (prefixes.facts["verdict"] == UNDECIDED))


def came_of(lists: Prefixes, chance: np.ndarray, until: int) -> np.ndarray:
    """Each row's outcome at `until`, the last list's day, or while undecided its chance then.

    Leaving out the undecided cases would count the quick outcomes too often.
    """
    cohort, is_last = lists.cohort, lists.moments.time == until
    latest = np.full(cohort.log.case_count, np.nan)
    latest[lists.case[is_last]] = chance[is_last]
    return np.where(cohort.decided_at <= until, cohort.outcome, latest)[lists.case]


def outcome_rows(cohort: Cohort, facts: Arrays) -> np.ndarray:
    """The events at which the outcome is measured: it is known in the end, and undecided then."""
    log = cohort.log
    # A finished case's last event shows how it ended: scoring that would flatter the model.
    # A case that meets the closing rule from its start has the export day's status on every row.
    finished = facts["closes"] & ~facts["closes"][log.first_rows][log.case_of_row]
    finished[log.last_rows[cohort.closed]] = True
    known = case_weights(cohort, cohort.decided_at) > 0
    in_window = log.times >= (cohort.window_start or log.times)
    return known[log.case_of_row] & (facts["verdict"] == UNDECIDED) & ~finished & in_window


def _bounds(sample: Sample, activities: int) -> tuple[tuple[float, float], ...]:
    """After some activities, such as a last one, every case went the same way.

    Learners that are held back by a small log do not get that sure. The rule of three does.
    """
    rows = sample.rows
    _, firsts = np.unique(rows.group * activities + sample.last, return_index=True)
    cases = np.bincount(sample.last[firsts], minlength=activities)
    true = np.bincount(sample.last[firsts], rows.target[firsts], activities)
    expected = cases * rows.target[np.unique(rows.group, return_index=True)[1]].mean()
    sure = np.minimum(np.log(np.maximum(cases, 3) / 3), SUREST)
    low = np.where((true == cases) & (cases - expected >= MISSING_CASES), sure, -SUREST)
    high = np.where((true == 0) & (expected >= MISSING_CASES), -sure, SUREST)
    return tuple(zip(low.tolist(), high.tolist(), strict=True))
