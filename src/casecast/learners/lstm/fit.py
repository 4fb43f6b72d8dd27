"""From sequences and questions to a trained network and its honest predictions."""

import math
import time

import numpy as np
import safetensors.numpy

from casecast.learners.lstm import network
from casecast.learners.lstm.fitted import Lstm
from casecast.learners.lstm.inputs import Questions, Sequences, Settings
from casecast.learners.lstm.packing import Packer
from casecast.learners.lstm.scaling import fit_bins
from casecast.learners.lstm.tasks import Tasks, balance
from casecast.log.walk import Arrays, Moments, walk
lazy from casecast.learners.lstm.trainer import Trainer

COMPILE_SECONDS = 5.0  # Compiling cannot be interrupted, so it is not begun with less time left.
CATCH_UP_STEPS = 100  # kept for the validation cases when the deadline cuts training short
NO_CLASS = -30.0  # the logit of a class that only pads the head


def fit_lstm(
    sequences: Sequences,
    questions: Questions,
    validation: np.ndarray,
    *,
    settings: Settings = Settings(),  # noqa: B008 (frozen)
    seed: int = 0,
    deadline: float | None = None,
) -> tuple[Lstm, Arrays] | None:
    """Train on the cases outside `validation`, and stop early on those in it.

    Returns the network and the answers to the validation cases' questions, given before those
    cases were trained on. Returns None if there is nothing to learn from, or no time to do so
    before `deadline`, a value of `time.monotonic()`.
    """
    deadline = math.inf if deadline is None else deadline
    if deadline - time.monotonic() < COMPILE_SECONDS:
        return None
    held_out = validation[sequences.case_of_row[questions.row]]
    if not any((weight[~held_out] > 0).any() for weight in questions.weights.values()):
        return None
    rng = np.random.default_rng(seed)
    tasks = balance(questions, ~held_out)
    fixed = {
        "first_levels": np.cumsum([0, *sequences.levels[:-1]], dtype=np.int32),
        "number_bins": fit_bins(
            sequences.numbers[~validation[sequences.case_of_row]], settings.bins
        ),
        "clock_bins": fit_bins(questions.clock[~held_out], settings.bins),
    }

    def finished(weights: Arrays) -> Lstm:
        tensors = weights | fixed | tasks.ranges
        tensors["embedding"] = tensors["embedding"][: sum(sequences.levels)]
        for name, bias in tasks.biases.items():
            for key in f"{name}_head", f"{name}_bias":
                tensors[key] = np.ascontiguousarray(tensors[key][..., : len(bias)])
        return Lstm(safetensors.numpy.save(tensors), tuple(questions.targets))

    weights = _padded_weights(sequences, tasks, fixed, settings, rng)
    trainer = Trainer(Packer(sequences, tasks.questions, settings), weights, fixed, validation, rng)
    # Answering costs about a step for every 200 questions, and for every 10 events in a row.
    longest = np.diff(sequences.offsets)[validation].max(initial=0)
    best = trainer.train(deadline, spare_steps=held_out.sum() / 200 + longest / 10 + CATCH_UP_STEPS)
    if best is None:
        return None
    answers = answers_of(finished(best), sequences, questions, validation)
    return finished(trainer.catch_up(deadline)), answers


def _padded_weights(
    sequences: Sequences, tasks: Tasks, fixed: Arrays, settings: Settings, rng: np.random.Generator
) -> Arrays:
    """Vocabularies are rounded up, so that a fit on more cases mostly reuses the compiled step."""
    biases = {
        name: np.pad(bias, (0, -len(bias) % 32 if len(bias) > 1 else 0), constant_values=NO_CLASS)
        for name, bias in tasks.biases.items()
    }
    levels = max(256, 1 << (sum(sequences.levels) - 1).bit_length())
    outputs = {name: len(bias) for name, bias in biases.items()}
    weights = network.initial_weights(settings, fixed, levels, outputs, rng)
    return weights | {f"{name}_bias": bias for name, bias in biases.items()}


def answers_of(lstm: Lstm, sequences: Sequences, questions: Questions, cases: np.ndarray) -> Arrays:
    rows = cases[sequences.case_of_row]
    asked = rows[questions.row]
    events = {"codes": sequences.codes[rows], "numbers": sequences.numbers[rows]}
    offsets = np.concatenate([[0], np.cumsum(np.diff(sequences.offsets)[cases])])
    moments = Moments((np.cumsum(rows) - 1)[questions.row[asked]], questions.clock[asked])
    return walk(lstm, events, offsets, moments, lstm.read)[0]
