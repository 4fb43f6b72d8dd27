"""Training: an honest estimate on the latest cases, then a fit on everything."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from casecast.cohort.cohort import Cohort
from casecast.cohort.maturity import old_enough, window_start
from casecast.cohort.split import Split, require_enough, split_by_time
from casecast.cohort.study import Outcome, prepare_study
from casecast.errors import InputError
from casecast.evaluation.alarms import Alarms
from casecast.log.event_log import EventLog
from casecast.log.read import Source, read_log
from casecast.model.assess import assess
from casecast.model.familiarity import fit_familiarity
from casecast.model.fit import Plan, fit_predictor, sample_cases
from casecast.model.history import record_history
from casecast.model.model import Model
from casecast.model.presets import Preset, find_preset
from casecast.model.reasons.explain import find_drivers
from casecast.workers.cluster import Cluster, connected
from casecast.workers.deadline import Deadline
from casecast.workers.threads import one_thread_a_product

DRIVER_EVENTS = 6000

Progress = Callable[[str, float], None]
"""Told the name of a stage, and each further share of it that is done."""


@one_thread_a_product()
def train(
    log: EventLog | Source,
    outcome: Outcome | None = None,
    *,
    preset: str = "balanced",
    time_limit: float | None = None,
    seed: int = 0,
    encoding: str | None = None,
    bucketing: str | None = None,
    balance: str | None = None,
    search: str | None = None,
    learners: Sequence[Any] = (),
    closed: str | None = None,
    cost: str | None = None,
    use: Sequence[str] = (),
    ignore: Sequence[str] = (),
    working_hours: str | None = None,
    holidays: Sequence[str] = (),
    pause: str | None = None,
    alarms: Alarms = Alarms(),  # noqa: B008 (frozen)
    cluster: Cluster = None,
    progress: Progress = lambda stage, share: None,
) -> Model:
    """Learn the outcome, remaining time, next activity and cost of running cases.

    `outcome` is a rule or a table of labels by case; without it only the others are learned.
    `learners` are scikit-learn classifiers that join the outcome's stack.
    The other arguments are the options of `casecast train`.
    """
    settings = find_preset(
        preset,
        time_limit,
        encoding=encoding,
        bucketing=bucketing,
        balance=balance,
        search=search,
        learners=learners,
    )
    deadline = Deadline.after(time_limit)
    if not 0 <= seed < 2**30:
        raise InputError(f"The seed must be from 0 to {2**30 - 1:,}, not {seed}.")
    if outcome is None and alarms != Alarms():
        raise InputError("Alarms are raised on an outcome. Give --outcome too.")
    if outcome is None and learners:
        raise InputError("Learners join the stack for an outcome. Give an outcome too.")
    log = (log if isinstance(log, EventLog) else read_log(log)).without_cells()
    study = prepare_study(
        log,
        outcome,
        closed=closed,
        cost=cost,
        working_hours=working_hours,
        holidays=holidays,
        pause=pause,
    )
    cohort, with_outcome = study.cohort, outcome is not None
    require_enough(cohort, with_outcome)
    findings = study.audit(use, ignore)
    plan = Plan(findings, study.rule, study.closing.rule, study.cost, settings, seed, alarms)
    notes = [study.closing.explanation, *_notes(cohort, with_outcome, settings)]

    # Measuring, beside the second fit, fills the core that preparing leaves idle.
    with connected(cluster) as client, ThreadPoolExecutor(1) as beside:
        measuring = None
        if split := split_by_time(cohort, with_outcome):
            testing = partial(progress, "Testing on the latest cases")
            trial = fit_predictor(split.earlier, plan, deadline.share(0.35), testing, client)
            later = sample_cases(split.later, settings.most_events // 4, seed)
            sampled = len(later.log) / len(split.later.log)
            measuring = beside.submit(assess, trial, later, _method(split), sampled)
        else:
            notes.append("There are too few cases to hold any out, so the quality is unknown.")
        fitting = partial(progress, "Fitting on all cases")
        predictor = fit_predictor(cohort, plan, deadline.share(0.78), fitting, client)
        assessment = measuring.result() if measuring else None
    if len(cohort.log) > (most_rows := settings.most_rows(len(predictor.tracker.columns))):
        notes.append(f"The trees learn from up to {most_rows:,} prefixes, drawn at random.")
    if not predictor.time:
        notes.append("Too few cases are closed to learn the remaining time or the cost from.")
    if study.cost:
        notes.append(study.cost.description)
    if settings.lstm and not predictor.tracker.lstm:
        notes.append("The time limit left no room for the LSTM.")
    if with_outcome:
        tested = assessment.alarms if assessment else None
        threshold = tested.best_threshold if tested else alarms.untested_threshold()
        predictor = replace(predictor, threshold=threshold)
    tracker = predictor.tracker
    learned_from = sample_cases(cohort, settings.most_events, seed).log
    return Model(
        log.reading,
        study.closing,
        findings,
        predictor,
        record_history(log, preset, seed),
        fit_familiarity(log, learned_from, tracker.encoder.fields, tracker.sources),
        assessment,
        find_drivers(predictor, sample_cases(cohort, DRIVER_EVENTS, seed)) if with_outcome else (),
        tuple(notes),
    )


def _notes(cohort: Cohort, with_outcome: bool, preset: Preset) -> list[str]:
    notes = []
    resolved_at = cohort.resolved_at(with_outcome)
    if young := np.sum(~old_enough(cohort, resolved_at)):
        notes.append(
            f"The {young:,} youngest cases are not learned from: "
            "of cases that young, only the quick ones can have ended."
        )
    if (start := window_start(cohort)) is not None:
        day = cohort.log.reading.show_times(np.array([start])).dt.date()[0]
        notes.append(
            f"The log seems to lack the cases that ended before {day}, "
            "so time and cost are learned from that day on."
        )
    if len(cohort.log) > preset.most_events:
        notes.append(
            f"Training takes whole cases at random, about {preset.most_events:,} of the "
            f"{len(cohort.log):,} events."
        )
    return notes


def _method(split: Split) -> str:
    cut = split.later.log.summary()["first_time"][:10]
    if split.overlaps:
        return (
            f"Measured on the cases that began from {cut} on, by a model of the earlier cases. "
            "Too few of those had ended by that day, so their later events were used too."
        )
    return (
        f"Measured on the cases that began from {cut} on, by a model that knew only what was "
        "known by then."
    )
