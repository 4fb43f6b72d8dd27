"""What the targets that learn a wait have in common."""

from functools import partial

import numpy as np

from casecast.features import timing
from casecast.features.running import FeatureColumn
from casecast.learners.survival.curves import Bins
from casecast.learners.survival.hazard_trees import HazardLearner, Layout
from casecast.learners.survival.life_table import fit_bins
from casecast.log.event_log import DAY
from casecast.rules.rule import NEVER
from casecast.targets.sample import Sample
from casecast.targets.target import FitContext, Labels
from casecast.workers.jobs import Job

CENTURY = 36_500
CALENDAR = (*timing.CLOCK[2:], *timing.FIELDS[timing.HOUR_OF_DAY :])


def waits_until(ends: np.ndarray, now: np.ndarray, watched_until: int) -> np.ndarray:
    """For each moment, the days until its end or infinity, and the days that the log watched."""
    days = np.where(ends == NEVER, np.inf, np.maximum(ends - now, 0) / DAY)
    return np.column_stack([days, (watched_until - now) / DAY])


def bins_for(labels: Labels, evenly: np.ndarray) -> Bins:
    """Cut for the moments that a list holds, if there are any."""
    known = labels.weight > 0
    return fit_bins(labels.value[known & evenly if (known & evenly).any() else known])


def hazard_job(sample: Sample, labels: Labels, context: FitContext, share: float = 1) -> Job:
    """`share` is that of the rows that the preset allows."""
    columns = context.columns
    learner = HazardLearner(
        bins_for(labels, context.prefixes.evenly),
        _layout(columns),
        tuple(at for at, it in enumerate(columns) if it.field.kind == "activity"),
        context.fields.activity_codes + 1,  # No case has the last, so that one stands for all.
        context.learning_rate,
        round(share * context.most_trials),
        context.seed,
    )
    is_listed = context.prefixes.evenly[sample.moment]
    return Job(partial(learner.fit, sample.rows, sample.last, is_listed), effort=share)


def longest_waits(context: FitContext) -> tuple[float, ...]:
    """The days of the longest wait after each activity. A century, where cases may end there."""
    cohort = context.prefixes.cohort
    log, longest = cohort.log, np.zeros(context.fields.activity_codes)
    days = np.diff(log.times, append=0) / DAY
    days[log.last_rows] = cohort.closed * CENTURY
    np.maximum.at(longest, context.fields.activities(log), days)
    return tuple(np.maximum(longest, np.quantile(days, 0.5) + 1 / DAY).tolist())


def _layout(columns: tuple[FeatureColumn, ...]) -> Layout:
    """The hours and days of past events are left out: they tell cases apart, and little else."""
    clock = tuple(at for at, it in enumerate(columns) if it.field in timing.CLOCK)
    return Layout(
        tuple(at for at, it in enumerate(columns) if it.field not in CALENDAR),
        (*clock[:2], *(at for at, it in enumerate(columns) if it.measure == "since")),
        clock,
    )
