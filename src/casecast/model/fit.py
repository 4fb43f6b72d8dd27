"""Fitting every learner on one cohort."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from casecast.cohort.audit import Finding
from casecast.cohort.cohort import Cohort
from casecast.evaluation.alarms import Alarms
from casecast.features.encoder import Encoder
from casecast.features.encodings import make_encoder
from casecast.features.fields import fit_fields
from casecast.learners.lstm import fit_lstm
from casecast.model.buckets import bucket_columns, with_buckets
from casecast.model.examples import Examples, make_examples, make_sequences
from casecast.model.predictor import Predictor
from casecast.model.presets import Preset
from casecast.model.reasons.usual import fit_usual
from casecast.model.targets.amount import assemble_amount, grow_amount_trees
from casecast.model.targets.next_activity import assemble_next, grow_next_trees
from casecast.model.targets.outcome import assemble_outcome
from casecast.model.targets.silences import fit_silences
from casecast.model.tracker import Tracker
from casecast.rules.cost import Cost
from casecast.rules.rule import Rule
from casecast.workers.cluster import Cluster
from casecast.workers.deadline import Deadline
from casecast.workers.jobs import Job, run_jobs
from casecast.workers.threads import one_thread_for_jax

FEWEST_CASES = 300  # that a sample keeps, however long they are
SHARE_TO_TUNE = 0.3  # of the time


@dataclass(frozen=True)
class Plan:
    """What to fit, on whichever cases."""

    findings: Mapping[str, Finding]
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
    if plan.outcome_only:
        examples = replace(examples, samples={"outcome": examples.samples["outcome"]})
    activities = tracker.encoder.fields.activity_codes

    jobs = _tree_jobs(examples, plan, tracker.encoder, deadline.share(SHARE_TO_TUNE), cluster)
    if preset.lstm:
        one_thread_for_jax()
        jobs["lstm"] = Job(partial(_fit_lstm, cohort, tracker, examples, plan), effort=8)
    done = run_jobs(jobs, deadline, on_done, cluster)
    results = {name: it.result for name, it in done.items()}
    seconds = {name: it.seconds for name, it in done.items() if "/fold" not in name}

    lstm, lstm_answers = results.get("lstm") or (None, dict[str, np.ndarray]())
    targets: dict[str, Any] = dict.fromkeys(
        ("outcome", "time", "cost", "next", "usual", "silences")
    )
    for name, sample in examples.samples.items():
        validated = None
        if name in lstm_answers:
            validated = lstm_answers[name][examples.places_in_validation(sample)]
        if name == "outcome":
            targets[name] = assemble_outcome(sample, preset.stack.fits(done), validated, activities)
            targets["usual"] = fit_usual(sample, tracker.columns, activities, validated)
        elif name == "next":
            targets[name] = assemble_next(sample, results["next/trees"], validated)
        else:
            credits = name == "cost" and plan.cost is not None and plan.cost.credits
            targets[name] = assemble_amount(sample, results[f"{name}/trees"], validated, credits)
    if plan.rule and plan.rule.has_deadline:
        targets["silences"] = fit_silences(cohort, tracker.encoder.fields)
    tracker = replace(tracker, lstm=lstm)
    return Predictor(tracker, examples.classes, seconds=seconds, alarms=plan.alarms, **targets)


def make_tracker(cohort: Cohort, plan: Plan) -> Tracker:
    fields, preset = fit_fields(cohort.log, plan.findings), plan.preset
    encoder = make_encoder(
        fields, preset.encoding, preset.encoding_size, with_clock=preset.idle_share > 0
    )
    return Tracker(with_buckets(encoder, preset.stack.bucketing), plan.rule, plan.closer, plan.cost)


def sample_cases(cohort: Cohort, most_events: int, seed: int) -> Cohort:
    """Whole cases at random, of about `most_events` events in all."""
    if len(cohort.log) <= most_events:
        return cohort
    draw = np.random.default_rng(seed).random(cohort.log.case_count)
    return cohort.cases(draw < max(most_events / len(cohort.log), FEWEST_CASES / len(draw)))


def _tree_jobs(
    examples: Examples, plan: Plan, encoder: Encoder, tuned_by: Deadline, cluster: Cluster
) -> dict[str, Job]:
    activities = encoder.fields.activity_codes
    recipe, rate, seed = plan.preset.stack, plan.preset.learning_rate, plan.seed
    jobs: dict[str, Job] = {}
    for name, sample in examples.samples.items():
        if name == "outcome":
            columns = bucket_columns(encoder, recipe.bucketing)
            jobs |= recipe.jobs(sample.rows, seed, columns, tuned_by, cluster)
        elif name == "next":
            classes = len(examples.classes)
            run_next = partial(grow_next_trees, sample, activities, classes, rate, seed)
            jobs["next/trees"] = Job(run_next, effort=1.5)
        else:
            run_amount = partial(grow_amount_trees, sample, activities, rate, seed)
            jobs[f"{name}/trees"] = Job(run_amount, effort=1)
    return jobs


def _fit_lstm(
    cohort: Cohort, tracker: Tracker, examples: Examples, plan: Plan, deadline: Deadline
) -> Any:
    assert plan.preset.lstm is not None
    return fit_lstm(
        make_sequences(cohort, tracker),
        examples.questions,
        examples.validation,
        classes=len(examples.classes),
        settings=plan.preset.lstm,
        seed=plan.seed,
        deadline=deadline.at,
    )
