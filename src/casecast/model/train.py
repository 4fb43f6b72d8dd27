"""Training: an honest estimate on the latest cases, then a fit on everything."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from casecast.cohort.cohort import Cohort
from casecast.cohort.labelling import Labelling, Outcome, label_log
from casecast.cohort.maturity import old_enough
from casecast.cohort.split import Split, require_enough, split_by_time
from casecast.evaluation.alarms import Alarms
from casecast.evaluation.assessment import Assessment
from casecast.log.event_log import EventLog
from casecast.log.read import Source, read_log
from casecast.model.assess import assess
from casecast.model.config import TrainConfig
from casecast.model.drift import fit_drift_reference
from casecast.model.export_days import Calibrations, calibrate, past_lists, with_calibrations
from casecast.model.fit import Plan, fit_predictor, sample_cases
from casecast.model.history import record_history
from casecast.model.model import Model
from casecast.model.predictor import Predictor
from casecast.model.presets import Preset
from casecast.model.reasons.explain import find_drivers
from casecast.rules.rule import UNDECIDED
from casecast.workers.cluster import Cluster, connected
from casecast.workers.deadline import Deadline
from casecast.workers.threads import one_thread_a_product

DRIVER_EVENTS = 6000

Progress = Callable[[str, float], None]
"""Told the name of a stage, and each further share of it that is done."""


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
    config = TrainConfig(
        outcome if isinstance(outcome, str) else None,
        preset,
        time_limit,
        seed,
        encoding,
        bucketing,
        balance,
        search,
        learners,
        closed,
        cost,
        _texts(use),
        _texts(ignore),
        working_hours,
        _texts(holidays),
        pause,
        alarms,
    )
    return _train(log, outcome, config, cluster, progress)


@one_thread_a_product()
def _train(
    source: EventLog | Source,
    outcome: Outcome | None,
    config: TrainConfig,
    cluster: Cluster,
    progress: Progress,
) -> Model:
    """Prepare, split, fit, assess, refit."""
    with_outcome, preset, seed = outcome is not None, config.settings, config.seed
    config.check(with_outcome)
    deadline = Deadline.after(config.time_limit)

    log = (source if isinstance(source, EventLog) else read_log(source)).without_cells()
    labelling = label_log(
        log,
        outcome,
        closed=config.closed,
        cost=config.cost,
        working_hours=config.working_hours,
        holidays=config.holidays,
        pause=config.pause,
    )
    cohort, rules = labelling.cohort, (labelling.rule, labelling.closing.rule, labelling.cost)
    require_enough(cohort, with_outcome, labelling.advice)
    split = split_by_time(cohort, with_outcome)

    def plan_for(cases: Cohort) -> Plan:
        findings = replace(labelling, cohort=cases).audit(config.use, config.ignore)
        return Plan(findings, *rules, preset, seed, config.alarms)

    # The final audit and the assessment fill the core that preparing a fit leaves idle.
    with connected(cluster, preload=__name__) as client, ThreadPoolExecutor(1) as beside:
        planning, assessing = beside.submit(plan_for, cohort), None
        if split:
            trial_plan = plan_for(_without_held_out(cohort, split))
            testing = partial(progress, "Testing on the latest cases")
            trial = fit_predictor(split.earlier, trial_plan, deadline.share(0.35), testing, client)
            method = split.method + _other_columns(trial_plan, planning.result())
            assessing = beside.submit(_test, trial, split, method, trial_plan)
        plan, fitting = planning.result(), partial(progress, "Fitting on all cases")
        predictor = fit_predictor(cohort, plan, deadline.share(0.78), fitting, client)
        calibrations, assessment = assessing.result() if assessing else ({}, None)

    predictor = with_calibrations(predictor, calibrations)
    if with_outcome:
        tested = assessment.alarms if assessment else None
        threshold = tested.best_threshold if tested else config.alarms.untested_threshold()
        predictor = replace(predictor, threshold=threshold)
    tracker = predictor.tracker
    closing = labelling.closing.with_dormancy(log, tracker.encoder.fields.columns)
    learned_from = sample_cases(cohort, preset.most_events, seed).log
    return Model(
        replace(config, learners=()),
        log.read_options,
        closing,
        plan.findings,
        predictor,
        record_history(log),
        fit_drift_reference(log, learned_from, tracker.encoder.fields, tracker.sources),
        assessment,
        find_drivers(predictor, sample_cases(cohort, DRIVER_EVENTS, seed)) if with_outcome else (),
        (closing.explanation, *_notes(labelling, predictor, preset, is_tested=bool(split))),
    )


def _test(
    trial: Predictor, split: Split, method: str, plan: Plan
) -> tuple[Calibrations, Assessment]:
    """Calibrate on past export days, and measure that method."""
    listed, later = (
        sample_cases(it, plan.preset.most_events // 4, plan.seed)
        for it in (split.listed, split.later)
    )
    calibrations, lists = calibrate(trial, past_lists(trial, listed, split.since))
    sampled = len(later.log) / len(split.later.log)
    return calibrations, assess(
        with_calibrations(trial, calibrations), lists, later, method, sampled
    )


def _texts(given: Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, given))


def _without_held_out(cohort: Cohort, split: Split) -> Cohort:
    """The earlier cases, and the later ones that have no label: open ones show hindsight best."""
    has_label = cohort.closed | (cohort.outcome != UNDECIDED)
    is_later = cohort.log.case_ids.is_in(split.later.log.case_ids.implode()).to_numpy()
    return cohort.cases(~(is_later & has_label))


def _other_columns(tested: Plan, final: Plan) -> str:
    dropped = [name for name, it in tested.findings.items() if it.used > final.findings[name].used]
    names = ", ".join(f'"{name}"' for name in dropped)
    return names and f" That model used {names}, which the audit of all cases then left out."


def _notes(
    labelling: Labelling, predictor: Predictor, preset: Preset, is_tested: bool
) -> Iterator[str]:
    cohort = labelling.cohort
    young = np.sum(~old_enough(cohort, cohort.decided_at))
    if young and predictor.outcome and cohort.window_start is None:
        yield (
            f"The {young:,} youngest cases teach the time left, but not the outcome: "
            "of cases that young, only the quick ones can have been decided."
        )
    if (start := cohort.window_start) is not None:
        day = cohort.log.read_options.show_times(np.array([start])).dt.date()[0]
        yield (
            f"The log seems to lack the cases that ended before {day}. Of the cases before that "
            "day only the slow ones are in it, so everything is learned from that day on."
        )
        if predictor.time_left and predictor.time_left.share_unseen > 0.5:
            yield (
                "That is too short a time to see most cases end, so dates and chances may be far "
                "off. Export the closed cases of a longer period."
            )
    if len(cohort.log) > preset.most_events:
        yield (
            f"Training takes whole cases at random, about {preset.most_events:,} of the "
            f"{len(cohort.log):,} events."
        )
    if not is_tested:
        yield "There are too few cases to hold any out, so the quality is unknown."
    if len(cohort.log) > (most_rows := preset.most_rows(len(predictor.tracker.columns))):
        yield f"The trees learn from up to {most_rows:,} prefixes, drawn at random."
    if "remaining_days" not in predictor.targets:
        yield "Too few cases are closed to learn the remaining time or the cost from."
    if labelling.cost:
        yield labelling.cost.description
    if preset.lstm and not predictor.tracker.lstm:
        yield "The time limit left no room for the LSTM."
