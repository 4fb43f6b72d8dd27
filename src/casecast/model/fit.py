"""Fitting every learner on one cohort."""

import time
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
from casecast.learners.deadline import Deadline
from casecast.learners.lstm import fit_lstm
from casecast.learners.stack import assign_folds
from casecast.learners.workers import Job, run_jobs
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

FEWEST_CASES = 300  # that a sample keeps, however long they are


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

    jobs = _tree_jobs(examples, plan, tracker.encoder)
    if preset.lstm:
        jobs["lstm"] = Job(partial(_fit_lstm, cohort, tracker, examples, plan), effort=8)
    seconds: dict[str, float] = {}
    timed = {name: _timed(job, name, seconds) for name, job in jobs.items()}
    done = run_jobs(timed, deadline, on_done)

    lstm, lstm_answers = done.get("lstm") or (None, dict[str, np.ndarray]())
    targets: dict[str, Any] = dict.fromkeys(
        ("outcome", "time", "cost", "next", "usual", "silences")
    )
    for name, sample in examples.samples.items():
        validated = None
        if name in lstm_answers:
            validated = lstm_answers[name][examples.places_in_validation(sample)]
        if name == "outcome":
            fits = {learner: done[f"outcome/{learner}"] for learner in preset.stack.learners}
            targets[name] = assemble_outcome(sample, fits, validated, activities)
            targets["usual"] = fit_usual(sample, tracker.columns, activities, validated)
        elif name == "next":
            targets[name] = assemble_next(sample, done["next/trees"], validated)
        else:
            credits = name == "cost" and plan.cost is not None and plan.cost.credits
            targets[name] = assemble_amount(sample, done[f"{name}/trees"], validated, credits)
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


def _tree_jobs(examples: Examples, plan: Plan, encoder: Encoder) -> dict[str, Job]:
    activities = encoder.fields.activity_codes
    recipe, rate, seed = plan.preset.stack, plan.preset.learning_rate, plan.seed
    jobs = {}
    for name, sample in examples.samples.items():
        if name == "outcome":
            folds = assign_folds(sample.rows, recipe.folds, recipe.folds_by_case, seed)
            columns = bucket_columns(encoder, recipe.bucketing)
            effort = (recipe.folds + 1) / (1 if recipe.search else 2)
            for learner in recipe.learners:
                run = partial(recipe.fit_member, learner, sample.rows, folds, columns, seed)
                jobs[f"outcome/{learner}"] = Job(run, effort)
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


def _timed(job: Job, name: str, seconds: dict[str, float]) -> Job:
    def run(deadline: Deadline) -> Any:
        began = time.perf_counter()
        result = job.run(deadline)
        seconds[name] = time.perf_counter() - began
        return result

    return Job(run, job.effort)
