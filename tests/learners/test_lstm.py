import itertools
import subprocess
import sys
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy
from pydantic import ConfigDict, TypeAdapter

from casecast.errors import InputError
from casecast.learners.lstm import (
    Head,
    Lstm,
    Questions,
    Sequences,
    Settings,
    descent,
    fit_lstm,
    network,
)
from casecast.learners.lstm.packing import Packer
from casecast.learners.lstm.tasks import balance
from casecast.log.walk import Moments, take, walk

CLASSES = 8
SMALL = Settings(width=16, head_width=32, lanes=8, span=32, steps=3000)
HEADS = {
    "outcome": Head("binary", 0.5),
    "next": Head("classes", 4, CLASSES),
    "time": Head("amount"),
    "cost": Head("amount"),
}


def planted(lengths, seed=0):
    """Activity 2 or 3 opens a case and settles its outcome and cost; 4 to 7 then go round."""
    rng = np.random.default_rng(seed)
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    case = np.repeat(np.arange(len(lengths)), lengths)
    events = len(case)
    position = np.arange(events) - offsets[case]
    outcome = rng.integers(2, size=len(lengths))[case]
    activity = np.where(position == 0, 2 + outcome, 4 + position % 4)
    codes = np.stack([activity, rng.integers(5, size=events)], axis=1).astype(np.int32)
    patchy = np.where(rng.random(events) < 0.3, np.nan, rng.standard_cauchy(events))
    numbers = np.stack([patchy, np.ones(events), np.full(events, np.nan)], axis=1)
    row = rng.permutation(
        np.concatenate([np.arange(events), rng.integers(events, size=events // 8)])
    )
    left = rng.uniform(0, 10, len(row))
    targets = {
        "outcome": outcome[row].astype(float),
        "next": 4 + (position[row] + 1) % 4,
        "time": 3 * left,
        "cost": np.where(outcome[row], -50.0, 0),
    }
    weights = {name: np.ones(len(row)) for name in targets}
    # Taught only far from its cause.
    weights["outcome"] = (position[row] >= 15).astype(float)
    targets["outcome"][position[row] < 15] = np.nan
    return (
        Sequences(offsets, codes, (CLASSES, 5), numbers.astype(np.float32)),
        Questions(row, left[:, None].astype(np.float32), targets, weights, HEADS),
    )


SEQUENCES, QUESTIONS = planted(np.random.default_rng(0).integers(1, 40, size=300))
VALIDATION = np.arange(300) >= 240
HELD_OUT = VALIDATION[SEQUENCES.case_of_row[QUESTIONS.row]]


def fit(sequences=SEQUENCES, questions=QUESTIONS, validation=VALIDATION, **options):
    return fit_lstm(sequences, questions, validation, **{"settings": SMALL} | options)


def stepped(lstm, sequences, questions, read=None):
    events = {"codes": sequences.codes, "numbers": sequences.numbers}
    moments = Moments(questions.row, questions.clock)
    return walk(lstm, events, sequences.offsets, moments, read or lstm.read)[0]


@pytest.fixture(scope="module")
def fitted():
    return fit()


@pytest.fixture
def lstm(fitted):
    return fitted[0]


def test_every_head_learns_and_the_outcome_from_far_back(fitted):
    answers, truth = fitted[1], take(QUESTIONS.targets, HELD_OUT)
    far = QUESTIONS.weights["outcome"][HELD_OUT] > 0
    assert np.mean((answers["outcome"] > 0)[far] == truth["outcome"][far]) > 0.98
    assert answers["next"].shape == (HELD_OUT.sum(), CLASSES)
    np.testing.assert_allclose(answers["next"].sum(axis=1), 1)
    assert np.mean(answers["next"].argmax(axis=1) == truth["next"]) > 0.98
    assert np.abs(answers["time"] - truth["time"]).mean() < 1.5  # a constant loses 7.5
    assert np.abs(answers["cost"] - truth["cost"]).mean() < 4  # a constant loses 25


def test_stepping_equals_the_packed_pass(lstm):
    """Cases share lanes, cross batches and end in padding, and none of that shows."""
    sequences, questions = planted([1, 1814, 32, 33, 1, 31, *range(1, 30)], seed=1)
    questions = balance(questions, np.ones(len(questions.row), bool)).questions
    # The cost carries each question's number through the packing.
    numbered = questions.targets | {"cost": np.arange(len(questions.row), dtype=np.float32)}
    packer = Packer(sequences, replace(questions, targets=numbered), SMALL)
    params = safetensors.numpy.load(lstm.tensors)
    expected = stepped(
        lstm,
        sequences,
        questions,
        lambda state, clock: network.heads(
            np, lstm.params, network.summary(np, state), clock, lstm.targets
        ),
    )
    forward = descent.jax.jit(descent.forward)
    state, compared = network.empty_state(params, SMALL.lanes), []
    for batch in packer.once(np.arange(len(sequences.offsets) - 1), np.random.default_rng(0)):
        outputs, state = forward(params, state, batch)
        real = batch["weights"]["cost"] > 0
        asked = batch["targets"]["cost"][real].astype(int)
        compared.extend(asked)
        for name, output in outputs.items():
            np.testing.assert_allclose(np.asarray(output)[real], expected[name][asked], atol=2e-3)
    assert sorted(compared) == list(range(len(questions.row)))


def test_a_prefix_alone_is_answered_as_among_others_with_later_events(lstm):
    sequences, questions = planted([5] * 700, seed=2)
    together = stepped(lstm, sequences, questions)
    for asked in range(40):
        row, state = questions.row[asked], lstm.start(1)
        for at in range(row - row % 5, row + 1):
            lstm.advance(
                state, {"codes": sequences.codes[[at]], "numbers": sequences.numbers[[at]]}
            )
        for name, alone in lstm.read(state, questions.clock[[asked]]).items():
            np.testing.assert_allclose(alone[0], together[name][asked], rtol=1e-9, atol=1e-9)


def test_attention_equals_a_direct_softmax(lstm):
    sequences, _ = planted([60])
    state, hidden = lstm.start(1), []
    for at in range(60):
        lstm.advance(state, {"codes": sequences.codes[[at]], "numbers": sequences.numbers[[at]]})
        hidden.append(state["hidden"][0].copy())
    odds = np.exp(8 * np.tanh(np.array(hidden) @ lstm.params["query"] / 8))
    weights = odds / odds.sum()
    assert weights.max() > 1.5 * weights.min()
    np.testing.assert_allclose(lstm.attention(sequences.codes, sequences.numbers), weights)
    np.testing.assert_allclose(state["pooled"][0] / state["mass"][0], weights @ hidden)


def test_wild_numbers_give_answers_within_range(lstm):
    wild = np.array([np.nan, np.inf, -np.inf, 3e38, -3e38], np.float32)[:, None]
    state = lstm.start(5)
    lstm.advance(state, {"codes": np.ones((5, 2), np.int32), "numbers": wild.repeat(3, axis=1)})
    answers = lstm.read(state, wild)
    assert all(np.isfinite(answer).all() for answer in answers.values())
    assert ((answers["time"] >= 0) & (answers["time"] <= 30)).all()


def test_a_seed_repeats(lstm):
    assert fit()[0] == lstm
    assert fit(seed=1)[0] != lstm


def test_validation_answers_are_given_before_those_cases_are_trained_on():
    # Only validation cases show values 3 and 4 of the attribute, which give the cost away.
    late = VALIDATION[SEQUENCES.case_of_row]
    coin = np.random.default_rng(5).integers(2, size=len(late))
    codes = SEQUENCES.codes.copy()
    codes[:, 1] = np.where(late, 3 + coin, 2)
    questions = replace(QUESTIONS, targets=QUESTIONS.targets | {"cost": 10.0 * coin[QUESTIONS.row]})
    sequences = replace(SEQUENCES, codes=codes)
    lstm, honest = fit(sequences, questions, settings=replace(SMALL, last_passes=15))
    truth = questions.targets["cost"][HELD_OUT]
    assert np.abs(honest["cost"] - truth).mean() > 4
    assert np.abs(stepped(lstm, sequences, questions)["cost"][HELD_OUT] - truth).mean() < 3


def test_a_passed_deadline_or_nothing_to_learn_gives_none():
    assert fit(deadline=time.monotonic()) is None
    assert fit(validation=np.ones(300, bool)) is None


def test_a_deadline_cuts_an_endless_budget(monkeypatch):
    ticks = itertools.count(step=0.01)
    for module in ("fit", "trainer"):
        clock = SimpleNamespace(monotonic=lambda: next(ticks))
        monkeypatch.setattr(f"casecast.learners.lstm.{module}.time", clock)
    _, answers = fit(settings=replace(SMALL, steps=10**9), deadline=12)
    assert 10 < next(ticks) < 12.02
    assert np.mean(answers["next"].argmax(axis=1) == QUESTIONS.targets["next"][HELD_OUT]) > 0.9


def test_plain_lstm_with_one_task_and_no_validation_numbers_or_clock():
    sequences = replace(SEQUENCES, numbers=SEQUENCES.numbers[:, :0])
    questions = Questions(
        QUESTIONS.row,
        QUESTIONS.clock[:, :0],
        {"next": QUESTIONS.targets["next"]},
        {"next": QUESTIONS.weights["next"]},
        HEADS,
    )
    plain = replace(SMALL, attention=False)
    lstm, answers = fit(sequences, questions, np.zeros(300, bool), settings=plain)
    assert {name: answer.shape for name, answer in answers.items()} == {"next": (0, CLASSES)}
    guessed = stepped(lstm, sequences, questions)["next"].argmax(axis=1)
    assert np.mean(guessed == questions.targets["next"]) > 0.98
    with pytest.raises(InputError, match="without attention"):
        lstm.attention(sequences.codes[:3], sequences.numbers[:3])


def test_saving_round_trips(lstm):
    config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
    adapter = TypeAdapter(list[Lstm], config=config)
    before = stepped(lstm, SEQUENCES, QUESTIONS)
    [loaded] = adapter.validate_json(adapter.dump_json([lstm]))
    assert loaded == lstm
    np.testing.assert_equal(stepped(loaded, SEQUENCES, QUESTIONS), before)


def test_importing_leaves_jax_alone():
    script = "import sys, casecast.learners.lstm; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
