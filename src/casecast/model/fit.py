"""Fitting every learner on one cohort."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from casecast.cohort.audit import Finding
from casecast.cohort.cohort import Cohort
from casecast.evaluation.alarms import Alarms
from casecast.features.encodings import make_encoder
from casecast.features.fields import fit_fields
from casecast.learners.lstm import fit_lstm
from casecast.log.walk import Arrays
from casecast.model.buckets import bucket_columns, with_buckets
from casecast.model.examples import Examples, make_examples, make_sequences
from casecast.model.predictor import Predictor
from casecast.model.presets import Preset
from casecast.model.tracker import Tracker
from casecast.rules.cost import Cost
from casecast.rules.rule import Rule
from casecast.targets.outcome import Outcome
from casecast.targets.registry import TARGETS
from casecast.targets.target import FitContext
from casecast.workers.cluster import Cluster
from casecast.workers.deadline import Deadline
from casecast.workers.jobs import Job, run_jobs

FEWEST_CASES = 300  # that a sample keeps, however long they are
SHARE_TO_TUNE = 0.3  # of the time


@dataclass(frozen=True)
class Plan:
    """What to fit, on whichever cases."""

    findings: dict[str, Finding]
    rule: Rule | None
    closer: Rule | None
    cost: Cost | None
    preset: Preset
    seed: int
    alarms: Alarms = Alarms()  # noqa: RUF009 (frozen)
    outcome_only: bool = False  # no trees for the other targets; the LSTM still learns them all
    taught: str | None = None  # a column that marks the only events to learn the outcome at


def fit_predictor(
    cohort: Cohort,
    plan: Plan,
    deadline: Deadline = Deadline(),  # noqa: B008 (frozen)
    on_done: Callable[[float], None] = lambda share: None,
    cluster: Cluster = None,
) -> Predictor:
    """Everything fitted, vocabularies included, comes from this cohort alone."""
    on_done(0)
    preset = plan.preset
    cohort = sample_cases(cohort, preset.most_events, plan.seed)
    tracker = make_tracker(cohort, plan)
    examples = make_examples(cohort, tracker, preset, np.random.default_rng(plan.seed), plan.taught)
    samples = examples.samples
    learned = [
        it for it in TARGETS if it.name in samples and (it is Outcome or not plan.outcome_only)
    ]
    context = fit_context(examples, tracker, plan, deadline.share(SHARE_TO_TUNE), cluster)

    jobs: dict[str, Job] = {}
    for target in learned:
        jobs |= target.jobs(samples[target.name], context)
    if preset.lstm:
        jobs["lstm"] = Job(partial(_fit_lstm, cohort, tracker, examples, plan), effort=8)
    done = run_jobs(jobs, deadline, on_done, cluster)

    lstm, lstm_answers = ("lstm" in done and done["lstm"].result) or (None, Arrays())
    fitted = {}
    for target in learned:
        name, sample = target.name, samples[target.name]
        own = lstm_answers.get(name)
        validated = None if own is None else own[examples.places_in_validation(sample)]
        fitted[name] = target.assemble(sample, done, validated, context)
    seconds = {name: it.seconds for name, it in done.items() if "/fold" not in name}
    return Predictor(replace(tracker, lstm=lstm), fitted, seconds, plan.alarms)


def make_tracker(cohort: Cohort, plan: Plan) -> Tracker:
    fields, preset = fit_fields(cohort.log, plan.findings), plan.preset
    encoder = make_encoder(
        fields, preset.encoding, preset.encoding_size, with_clock=preset.idle_share > 0
    )
    return Tracker(with_buckets(encoder, preset.stack.bucketing), plan.rule, plan.closer, plan.cost)


def fit_context(
    examples: Examples,
    tracker: Tracker,
    plan: Plan,
    tuned_by: Deadline = Deadline(),  # noqa: B008 (frozen)
    cluster: Cluster = None,
) -> FitContext:
    preset = plan.preset
    return FitContext(
        examples.prefixes,
        tracker.encoder.fields,
        tracker.columns,
        bucket_columns(tracker.encoder, preset.stack.bucketing),
        plan.rule,
        preset.stack,
        preset.learning_rate,
        preset.most_trials,
        plan.seed,
        tuned_by,
        cluster,
    )


def sample_cases(cohort: Cohort, most_events: int, seed: int) -> Cohort:
    """Whole cases at random, of about `most_events` events in all."""
    if len(cohort.log) <= most_events:
        return cohort
    draw = np.random.default_rng(seed).random(cohort.log.case_count)
    return cohort.cases(draw < max(most_events / len(cohort.log), FEWEST_CASES / len(draw)))


def _fit_lstm(
    cohort: Cohort, tracker: Tracker, examples: Examples, plan: Plan, deadline: Deadline
) -> Any:
    assert plan.preset.lstm is not None
    return fit_lstm(
        make_sequences(cohort, tracker),
        examples.questions,
        examples.validation,
        settings=plan.preset.lstm,
        seed=plan.seed,
        deadline=deadline.at,
    )
