"""One causal pass over each case, against the same network with a padded sample for each prefix.

The usual way trains until it is as good on the validation cases as the one-pass network, at each
of two learning rates. Seconds are CPU time. Compiling counts on both sides.
"""

import time
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import optax
import safetensors.numpy

from benchmarks.ablation import outcome_only
from benchmarks.tasks import TASKS, print_table
from casecast.evaluation.metrics import auc
from casecast.learners.lstm import Settings, fit_lstm, network
from casecast.learners.lstm.fit import answers_of
from casecast.model.examples import make_examples, make_sequences
from casecast.model.fit import make_tracker
from casecast.workers.threads import one_thread_a_product

BATCH = 64
RATES = (0.001, 0.003)
CLOSE_ENOUGH = 0.002
GIVE_UP = 15  # times the seconds of one pass
FIXED = ("first_levels", "number_bins", "clock_bins")


def loss(weights, fixed, codes, numbers, real, clock, truth):
    params = weights | fixed

    def one_event(state, event):
        projected, is_real = event
        after = network.cell(jnp, params, state, projected)
        sums = network.attend(jnp, params, after["hidden"])
        after |= {name: state[name] + term for name, term in sums.items()}
        return {name: jnp.where(is_real[:, None], after[name], state[name]) for name in state}, None

    projected = network.project(jnp, params, codes, numbers).reshape(*real.shape, -1)
    state, _ = jax.lax.scan(one_event, network.empty_state(params, BATCH), (projected, real))
    logits = network.heads(jnp, params, network.summary(jnp, state), clock, ("outcome",))
    return optax.sigmoid_binary_cross_entropy(logits["outcome"][:, 0], truth).mean()


def usual_way(sequences, questions, training, lstm, rate):
    """Yields the network, averaged as the product's is, and the seconds so far."""
    random, began = np.random.default_rng(0), time.process_time()
    fixed = {name: safetensors.numpy.load(lstm.tensors)[name] for name in FIXED}
    weights = network.initial_weights(
        Settings(), fixed, sum(sequences.levels), {"outcome": 1}, random
    )
    optimiser = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(rate))
    first_rows = sequences.offsets[sequences.case_of_row[questions.row]]
    back = np.arange((questions.row - first_rows)[training].max(), -1, -1)[:, None]

    @jax.jit
    def step(weights, averaged, moments, done, *batch):
        updates, moments = optimiser.update(
            jax.grad(loss)(weights, fixed, *batch), moments, weights
        )
        weights = optax.apply_updates(weights, updates)
        return (
            weights,
            optax.incremental_update(weights, averaged, jnp.minimum(1, 8 / done)),
            moments,
        )

    averaged, moments, seconds = weights, optimiser.init(weights), 0.0
    for done in range(1, 10**9):
        asked = random.choice(training, BATCH)
        rows = questions.row[asked] - back
        real, rows = rows >= first_rows[asked], rows.clip(0).ravel()
        batch = sequences.codes[rows], sequences.numbers[rows], real, questions.clock[asked]
        truth = questions.targets["outcome"][asked].astype(np.float32)
        weights, averaged, moments = step(weights, averaged, moments, done, *batch, truth)
        if done % 200 == 0:
            tensors = safetensors.numpy.save(jax.device_get(averaged) | fixed)
            seconds += time.process_time() - began
            yield replace(lstm, tensors=tensors), seconds, done * BATCH / len(training)
            began = time.process_time()


@one_thread_a_product()
def rows():
    earlier, _, plan = TASKS["BPIC 2012, cancelled"].split()
    tracker = make_tracker(earlier, plan)
    examples = make_examples(earlier, tracker, plan.preset, np.random.default_rng(0))
    sequences, questions = make_sequences(earlier, tracker), outcome_only(examples.questions)
    known = questions.weights["outcome"] > 0
    training = np.setdiff1d(np.flatnonzero(known), examples.asked)

    def validated(answers):
        measured = known[examples.asked]
        truth = questions.targets["outcome"][examples.asked]
        return auc(truth[measured], answers["outcome"][measured])

    began = time.process_time()
    settings = Settings(last_passes=0)
    lstm, answers = fit_lstm(sequences, questions, examples.validation, settings=settings)
    ours, goal = time.process_time() - began, validated(answers)
    yield "One pass", goal, round(ours, 1), "", 1.0
    for rate in RATES:
        best = 0.0
        for usual, seconds, passes in usual_way(sequences, questions, training, lstm, rate):
            best = max(
                best, validated(answers_of(usual, sequences, questions, examples.validation))
            )
            if best >= goal - CLOSE_ENOUGH or seconds > GIVE_UP * ours:
                yield (
                    f"Padded prefixes, rate {rate}",
                    best,
                    round(seconds, 1),
                    passes,
                    seconds / ours,
                )
                break


if __name__ == "__main__":
    print_table(("Training", "Best AUC", "Seconds", "Passes", "Ratio"), rows())
