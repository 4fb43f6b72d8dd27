"""What attention, the extra tasks and the LSTM as a whole add to the outcome, on later cases."""

import time
from dataclasses import replace

import numpy as np
from scipy.special import expit

from benchmarks.tasks import TASKS, print_table, resumable
from casecast.cohort.moments import event_moments
from casecast.evaluation import metrics
from casecast.evaluation.assessment import EARLY_AUC, LONGEST_PREFIX_SHOWN
from casecast.learners.lstm import Settings, fit_lstm
from casecast.model.examples import make_examples, make_sequences
from casecast.model.fit import fit_context, make_tracker
from casecast.targets.outcome import Outcome, outcome_rows
from casecast.workers.jobs import run_jobs
from casecast.workers.threads import one_thread_a_product

NAMES = (
    "Helpdesk, wait",
    "Sepsis, intensive care",
    "Production, rejects",
    "BPIC 2013, push to front",
    "BPIC 2015-1, missing data",
    "BPIC 2012, cancelled",
)
SEEDS = (0, 1, 2)
NETWORKS = {  # whether each has attention, and the extra tasks
    "plain LSTM": (False, False),
    "with attention": (True, False),
    "with extra tasks": (False, True),
    "with both": (True, True),
}
VARIANTS = (*NETWORKS, "stack alone", "stack and LSTM")


def outcome_only(questions):
    kept = {
        part: {"outcome": getattr(questions, part)["outcome"]} for part in ("targets", "weights")
    }
    return replace(questions, **kept)


@resumable
@one_thread_a_product()
def ablation(name, seed):
    earlier, later, plan = TASKS[name].split(seed=seed)
    tracker = make_tracker(earlier, plan)
    examples = make_examples(earlier, tracker, plan.preset, np.random.default_rng(seed))
    sequences, moments = make_sequences(earlier, tracker), event_moments(later.log)
    facts = tracker.run(later.log, moments, tracker.facts)
    rows = outcome_rows(later, facts)
    truth, length = later.outcome[later.log.case_of_row[rows]], facts["events"][rows]

    def figures(probability, seconds):
        by_length = metrics.auc_by_length(truth, probability, length, LONGEST_PREFIX_SHOWN)
        earliness = metrics.earliness(by_length, EARLY_AUC)
        found = metrics.outcome_metrics(truth, probability)
        return found | {"earliness": earliness, "seconds": seconds}

    results = {}
    for variant, (attention, extra_tasks) in NETWORKS.items():
        began = time.process_time()
        lstm, validated = fit_lstm(
            sequences,
            examples.questions if extra_tasks else outcome_only(examples.questions),
            examples.validation,
            settings=Settings(attention=attention),
            seed=seed,
        )
        seconds = time.process_time() - began
        with_lstm = replace(tracker, lstm=lstm)
        readings = with_lstm.run(later.log, moments[rows], with_lstm.read)
        results[variant] = figures(expit(readings["lstm/outcome"]), seconds)

    began, sample = time.process_time(), examples.samples["outcome"]
    context = fit_context(examples, tracker, plan)
    done = run_jobs(Outcome.jobs(sample, context))
    trees_seconds = time.process_time() - began
    held_out = validated["outcome"][examples.places_in_validation(sample)]
    answers = Outcome.assemble(sample, done, held_out, context).predict(readings)
    results["stack alone"] = figures(answers["stack"], trees_seconds)
    results["stack and LSTM"] = figures(answers["final"], trees_seconds + seconds)
    return results


def over_seeds(name, variant, figure):
    return [ablation(name, seed)[variant][figure] for seed in SEEDS]


def auc_row(name):
    aucs = (over_seeds(name, variant, "auc") for variant in VARIANTS)
    return name, *(f"{np.mean(it):.3f} ± {np.std(it, ddof=1):.3f}" for it in aucs)


def earliness_row(name):
    def median(variant):
        middle = np.median([it or np.inf for it in over_seeds(name, variant, "earliness")])
        return "never" if middle == np.inf else int(middle)

    return name, *map(median, VARIANTS)


def mean_row(figure):
    means = (np.mean([over_seeds(name, it, figure) for name in NAMES]) for it in VARIANTS)
    return f"Mean {figure}", *(f"{mean:.{1 if figure == 'seconds' else 3}f}" for mean in means)


if __name__ == "__main__":
    print_table(("AUC", *VARIANTS), map(auc_row, NAMES))
    print_table(("", *VARIANTS), map(mean_row, ("auc", "accuracy", "brier", "seconds")))
    print_table(("Earliness", *VARIANTS), map(earliness_row, NAMES))
